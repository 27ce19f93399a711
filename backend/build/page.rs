//! Finds the page that `./dev` has built, or builds it, as `cargo install` needs.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
    process::Command,
};

use crate::Result;

const WASM: &str = "wasm32-unknown-unknown";

/// All that the page is made from.
const SOURCES: &[&str] =
    &["frontend", "shared", "Cargo.lock", "Cargo.toml", "Trunk.toml", ".cargo/config.toml"];

/// Variables that describe the outer build, and would mislead the page's.
const OUTER_BUILD: &[&str] = &[
    "CARGO_CFG_",
    "CARGO_FEATURE_",
    "CARGO_ENCODED_RUSTFLAGS",
    "RUSTFLAGS",
    "RUSTC_WORKSPACE_WRAPPER",
    "TRUNK_",
    // Trunk rejects NO_COLOR=1.
    "NO_COLOR",
];

/// The folder that holds the page. Only a debug build takes one that it merely finds there, which
/// may be older than its sources: editors and tests cannot wait for Trunk after every change.
pub fn find_or_build(out: &Path, is_release: bool) -> Result<PathBuf> {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("..").canonicalize()?;
    let found = Some(root.join("frontend/dist")).filter(|dist| !is_release && dist.exists());
    println!("cargo::rerun-if-env-changed=WEIR_PAGE");
    if let Some(page) = env::var_os("WEIR_PAGE").map(|page| root.join(page)).or(found) {
        println!("cargo::rerun-if-changed={}", page.display());
        return Ok(page);
    }
    for source in SOURCES {
        println!("cargo::rerun-if-changed={}", root.join(source).display());
    }
    require_tools(&root)?;
    build(&root, out)
}

/// Writes nothing into the sources.
fn build(root: &Path, out: &Path) -> Result<PathBuf> {
    let (page, target) = (out.join("page"), out.join("target"));
    let run = |command: &mut Command| -> Result<()> {
        for (name, _) in env::vars_os() {
            if OUTER_BUILD.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
                command.env_remove(name);
            }
        }
        // The outer cargo holds the locks on its own folders, and reads our standard output.
        command.env("CARGO_TARGET_DIR", &target).env("CARGO_BUILD_BUILD_DIR", &target);
        let status = command.current_dir(root).stdout(io::stderr()).status()?;
        let program = command.get_program().display();
        let failure = format!("The page could not be built: {program} ended with {status}.");
        if status.success() { Ok(()) } else { Err(failure.into()) }
    };
    // Trunk runs offline, so that it downloads no programs, and then fetches no crates either.
    run(Command::new(env::var("CARGO")?).args(["fetch", "--locked"]))?;
    run(Command::new("trunk")
        .args(["build", "--release", "--locked", "--offline", "--skip-version-check", "--dist"])
        .arg(&page))?;
    Ok(page)
}

/// Names every missing tool at once.
fn require_tools(root: &Path) -> Result<()> {
    let lock = fs::read_to_string(root.join("Cargo.lock"))?;
    let mut entry = lock.lines().skip_while(|line| *line != r#"name = "wasm-bindgen""#);
    let bindgen = entry.nth(1).and_then(|line| line.split('"').nth(1));
    let bindgen = bindgen.ok_or("Cargo.lock does not name wasm-bindgen.")?;
    let library = printed(&env::var("RUSTC")?, &["--print", "target-libdir", "--target", WASM]);

    let tools = [
        (
            Path::new(library.trim()).is_dir(),
            format!("Rust's {WASM} target: rustup target add {WASM}"),
        ),
        (
            version("trunk") >= vec![0, 21],
            "trunk 0.21 or later: cargo install --locked trunk".to_owned(),
        ),
        (
            version("wasm-bindgen") == numbers(bindgen),
            format!("wasm-bindgen {bindgen}: cargo install --locked wasm-bindgen-cli@{bindgen}"),
        ),
        (
            version("wasm-opt") >= vec![116],
            "wasm-opt 116 or later: cargo install --locked wasm-opt".to_owned(),
        ),
    ];
    let missing = tools.iter().filter(|(is_there, _)| !is_there);
    let missing: String = missing.flat_map(|(_, remedy)| ["\n  ", remedy]).collect();
    if missing.is_empty() {
        return Ok(());
    }
    Err(format!("Weir's page cannot be built without these. Install them and try again:{missing}")
        .into())
}

/// Empty, and so older than any, if the program cannot be run.
fn version(program: &str) -> Vec<u32> {
    let printed = printed(program, &["--version"]);
    printed.split_whitespace().map(numbers).find(|numbers| !numbers.is_empty()).unwrap_or_default()
}

fn numbers(version: &str) -> Vec<u32> {
    version.split('.').map_while(|number| number.parse().ok()).collect()
}

fn printed(program: &str, args: &[&str]) -> String {
    let output = Command::new(program).args(args).output();
    String::from_utf8_lossy(&output.map(|output| output.stdout).unwrap_or_default()).into_owned()
}
