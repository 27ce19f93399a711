//! The one way in which a file of text is read.

use std::{fs::File, io::Read, path::Path};

use weir_shared::{api::MAX_UPLOAD, files, input::Invalid};

/// Reads a file as text and parses it. A fault names the file.
pub fn read<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T, Invalid>) -> Result<T, Invalid> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_UPLOAD as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| Invalid::new(path.display(), error))?;
    let text = files::decode(&bytes).map_err(|invalid| invalid.at(path.display()))?;
    parse(&text).map_err(|invalid| Invalid::new(path.display(), invalid))
}
