//! The commands and the settings that the README and `docs/` show are run and loaded from there.

mod parsing;
mod running;
mod settings;

use std::fs;
use std::path::Path;

use crate::support::*;

/// A fenced block, or with no language the prose between two.
struct Block {
    page: String,
    language: String,
    text: String,
}

fn read(path: &str) -> Result<String> {
    Ok(fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path))?)
}

/// Of the pages in the order of their names, and then of the README.
fn blocks() -> Result<Vec<Block>> {
    let docs = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs"))?.flatten();
    let names = docs.map(|entry| format!("docs/{}", entry.file_name().display()));
    let mut pages = Vec::from_iter(names.filter(|name| name.ends_with(".md")));
    pages.sort();
    let mut blocks = Vec::new();
    for page in pages.into_iter().chain(["README.md".into()]) {
        for piece in read(&page)?.split("\n```") {
            let (language, text) = piece.split_once('\n').unwrap_or_default();
            let language = if language.starts_with('#') { "" } else { language }.to_owned();
            blocks.push(Block { page: page.clone(), language, text: text.to_owned() });
        }
    }
    Ok(blocks)
}

impl Block {
    /// With continued lines joined, and no prompt.
    fn lines(&self) -> Vec<String> {
        let text = self.text.replace("\\\n", "").replace("\n  ", " ");
        let lines = text.lines().map(|line| line.trim_start_matches("$ ").to_owned());
        lines.filter(|line| !line.is_empty()).collect()
    }

    /// Whether it only uses Weir. The others build or install it, and are only parsed.
    fn can_run(&self) -> bool {
        let starts = ["weir ", "curl ", "api", "url=", "plan=", "export WEIR_TOKEN="];
        matches!(&*self.language, "sh" | "console")
            && self.lines().iter().all(|line| starts.iter().any(|start| line.starts_with(start)))
    }
}
