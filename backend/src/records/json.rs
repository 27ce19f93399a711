//! Indents JSON without parsing its values, which would round numbers and drop repeated keys.

use std::iter::repeat_n;

use serde::de::IgnoredAny;

/// Whether `text` is an object or an array.
pub fn is_document(text: &str) -> bool {
    text.trim_start().starts_with(['{', '[']) && serde_json::from_str::<IgnoredAny>(text).is_ok()
}

/// Changes only the space between the tokens of valid JSON. None where it is nested so deeply that
/// the space would swamp it.
pub fn indent(json: &str) -> Option<String> {
    let most = 3 * json.len() + (64 << 10);
    let mut out = String::with_capacity(json.len());
    let (mut depth, mut in_string, mut is_escaped, mut last) = (0_usize, false, false, ' ');
    for c in json.chars() {
        if in_string {
            (in_string, is_escaped) = (is_escaped || c != '"', !is_escaped && c == '\\');
            out.push(c);
            continue;
        } else if c.is_ascii_whitespace() {
            continue;
        }
        let (has_opened, closes) = (matches!(last, '{' | '['), matches!(c, '}' | ']'));
        depth = (depth + usize::from(has_opened)).saturating_sub(closes.into());
        if last == ',' || has_opened != closes {
            out.push('\n');
            out.extend(repeat_n("  ", depth));
        } else if last == ':' {
            out.push(' ');
        }
        out.push(c);
        (in_string, last) = (c == '"', c);
        if out.len() > most {
            return None;
        }
    }
    Some(out)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_space_changes() {
        for (json, indented) in [
            (r#" { "a" : [ ] , "a":{}}"#, "{\n  \"a\": [],\n  \"a\": {}\n}"),
            ("[1.10,[1e999]]", "[\n  1.10,\n  [\n    1e999\n  ]\n]"),
            (r#"["\\","\",{ é"]"#, "[\n  \"\\\\\",\n  \"\\\",{ é\"\n]"),
        ] {
            assert!(is_document(json), "{json}");
            assert_eq!(indent(json).as_deref(), Some(indented));
        }
    }

    #[test]
    fn deep_nesting_is_left_as_it_is() {
        let deep = "[".repeat(100_000) + &"]".repeat(100_000);
        assert!(is_document(&deep));
        assert_eq!(indent(&deep), None);
    }
}
