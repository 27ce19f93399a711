//! Which names people may have. Roles, approvals and the audit trail all go by the name.

use super::anonymous;
use crate::{caller::Caller, config::SignIn};

pub const LONGEST: usize = 254;

pub fn check_name(name: &str) -> Result<(), &'static str> {
    // Anything else could be invisible, or turn the text around it.
    let is_plain = |c: char| c.is_ascii_graphic() || c.is_alphanumeric() || c == ' ';
    if name.is_empty() || name.len() > LONGEST {
        Err("is empty or too long")
    } else if !name.chars().all(is_plain) || name.trim() != name {
        Err("has a character that cannot be seen")
    } else if name == "*" || Caller::weir().actor.is(name) || anonymous().is(name) {
        Err("is reserved")
    } else {
        Ok(())
    }
}

/// For a name that a provider or a proxy gives.
pub fn check_outside_name(sign_in: &SignIn, name: &str) -> Result<(), String> {
    let is_free = || sign_in.user(name).map_or(Ok(()), |_| Err("belongs to a local user"));
    let shown = || name.chars().take(LONGEST).collect::<String>();
    check_name(name).and_then(|()| is_free()).map_err(|why| format!("the name {:?} {why}", shown()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_can_pass_neither_for_weir_nor_for_another() {
        for good in ["on-call", "operator@example.com", "opérateur", "CORP\\viewer", "a b"] {
            assert_eq!(check_name(good), Ok(()), "{good}");
        }
        let long = "a".repeat(LONGEST + 1);
        for bad in
            ["", "Weir", "weir ", "we\u{200b}ir", "anonymous", "*", "a\nb", "\u{202e}a", &long]
        {
            assert!(check_name(bad).is_err(), "{bad:?}");
        }
    }
}
