//! Embeds the built page in the binary, precompressed.

mod page;

use std::{
    env,
    error::Error,
    fmt::Write as _,
    fs,
    io::{Read, Write as _},
    path::{Path, PathBuf},
};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() {
    if let Err(error) = run() {
        error.to_string().lines().for_each(|line| println!("cargo::error={line}"));
    }
}

fn run() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let is_release = env::var("PROFILE")? == "release";
    embed(&page::find_or_build(&out, is_release)?, &out, if is_release { 11 } else { 4 })
}

fn embed(page: &Path, out: &Path, quality: u32) -> Result<()> {
    fs::copy(page.join("index.html"), out.join("index.html"))
        .map_err(|error| format!("{} holds no built page: {error}", page.display()))?;

    let mut assets = String::from("&[");
    for entry in fs::read_dir(page)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if name == "index.html" || !entry.file_type()?.is_file() {
            continue;
        }
        let plain = fs::read(entry.path())?;
        let mut brotli = Vec::new();
        brotli::CompressorReader::new(&plain[..], 4096, quality, 22).read_to_end(&mut brotli)?;
        let mut gzip =
            flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::new(quality.min(9)));
        gzip.write_all(&plain)?;

        let kind = mime_guess::from_path(&name).first_or_octet_stream().to_string();
        write!(assets, "Asset {{ name: {name:?}, content_type: {kind:?}, ")?;
        for (field, bytes) in [("gzip", gzip.finish()?), ("brotli", brotli), ("plain", plain)] {
            let path = out.join(format!("{name}.{field}"));
            fs::write(&path, bytes)?;
            write!(assets, "{field}: include_bytes!({path:?}), ")?;
        }
        assets.push_str("},");
    }
    Ok(fs::write(out.join("assets.rs"), assets + "]")?)
}
