//! The one way in which a file of text is read.

use std::{fs::File, io::Read, path::Path};

use weir_shared::{api::MAX_UPLOAD, files, input::Invalid};

/// Reads a file as text and parses it. A fault names the file.
pub fn read<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T, Invalid>) -> Result<T, Invalid> {
    let named = |cause: String| Invalid::new(path.display(), cause);
    parse(&text(path).map_err(named)?).map_err(|invalid| named(invalid.to_string()))
}

/// The text, or what is wrong with the file, for a caller that may not show its name.
pub fn text(path: &Path) -> Result<String, String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_UPLOAD as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| format!("cannot be read: {error}"))?;
    Ok(files::decode(&bytes).map_err(|invalid| invalid.cause)?.into_owned())
}
