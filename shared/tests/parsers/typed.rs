//! What people type or paste into a field or a flag.

use weir_shared::{ids::PartitionId, input};

#[test]
fn a_number_is_exact_in_any_usual_spelling() {
    for (value, spellings) in [
        (14_000, &["14000", " +14,000\t", "14 000", "14\u{202f}000", "14'000", "14_000"][..]),
        (14_000, &["14000.0", "\u{202a}14000\u{202c}", "\u{feff}14000\r\n", "'14000"]),
        (-1_000, &["-1,000", "−1000", "–1000"]),
        ((1 << 53) + 1, &["9007199254740993", "9,007,199,254,740,993"]),
        (i64::MAX, &["9223372036854775807"]),
    ] {
        for text in spellings {
            assert_eq!(input::whole_number("n", text), Ok(value), "{text:?}");
        }
    }
}

#[test]
fn a_number_that_could_be_another_is_refused() {
    let rounded = ["1.2E+15", "1e3", "9007199254740992.0", "9223372036854775808"];
    let others = ["1,5", "14.000", "1.5", "14 0", "1,00,000", "14k", "0x10", "", "-1", "1-"];
    for text in rounded.into_iter().chain(others) {
        assert!(input::offset(text).is_err(), "{text}");
    }
    assert!(input::offset(&"9".repeat(100_000)).unwrap_err().cause.len() < 400);
}

#[test]
fn a_list_may_be_pasted_from_a_row_or_a_column() {
    for text in ["0,2,10", "0; 2; 10;", "0 2 10", "0\t2\t10", "10\r\n2\r\n0\r\n", "0,2,2,10"] {
        assert_eq!(input::partitions(text), Ok(Some([0, 2, 10].map(PartitionId).into())), "{text}");
    }
    for text in ["1,000", "1 024", "0-3", "1.5", "all", ",", "\u{200b}", "2147483648"] {
        assert!(input::partitions(text).is_err(), "{text}");
    }
    for text in ["a,b.c", "a; b.c", "a\tb.c", "a\r\nb.c\r\n", "\u{200b}a\u{a0},\u{200e}b.c"] {
        assert_eq!(input::topics(text), Ok(vec!["a".into(), "b.c".into()]), "{text}");
    }
}
