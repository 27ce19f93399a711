//! Mutations of cursors, and of the JSON that records hold.

use serde_json::Value;

use super::{cursor::Cursor, json};
use crate::mutation::fuzz;

#[test]
fn a_cursor_reads_back_and_holds_none_of_kafkas_markers() {
    fuzz(&["a.Qx-_3w.0-15.1.2-9223372036854775807", "b..7-0"], |bytes| {
        let Ok(cursor) = String::from_utf8_lossy(bytes).parse::<Cursor>() else { return false };
        assert!(cursor.offsets.iter().all(|(id, at)| id.0 >= 0 && at.is_none_or(|at| at.0 >= 0)));
        assert_eq!(cursor.to_string().parse(), Ok(cursor));
        true
    });
}

#[test]
fn indenting_changes_only_the_space_between_tokens() {
    fuzz(&[r#"{"a b": [1.10, {}, [], null], "\\": "\", {é"}"#], |bytes| {
        let text = String::from_utf8_lossy(bytes);
        let Some(indented) = json::indent(&text).filter(|_| json::is_document(&text)) else {
            return false;
        };
        let [before, after] = [&*text, &indented].map(|it| serde_json::from_str::<Value>(it).ok());
        assert_eq!(before, after);
        let bare = |it: &str| it.replace([' ', '\t', '\r', '\n'], "");
        assert_eq!(bare(&text), bare(&indented));
        true
    });
}
