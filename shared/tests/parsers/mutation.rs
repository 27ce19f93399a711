//! Seeded mutations of valid inputs. `WEIR_ROUNDS` says how many, and `WEIR_SEED` which.

use std::{env, thread};

use fastrand::Rng;

/// What parsers trip over.
#[rustfmt::skip]
const PIECES: &[&[u8]] = &[
    b"\"", b"'", b"\\", b"\\u", b",", b";", b":", b"=", b".", b"-", b"/", b"/*", b"#", b" ", b"\t",
    b"\n", b"\r", b"\r\n", b"{", b"}", b"[", b"]", b"${", b"```", b"null", b"0", b"-1", b".0", b"e9",
    b"2147483648", b"9007199254740993", b"9223372036854775807", b"9223372036854775808", b"\0",
    b"\xc2\xa0", b"\xc3\xa9", b"\xe2\x80\x9c", b"\xef\xbb\xbf", b"\xf0\x9f\xa6\xab", b"\xff\xfe",
    b"\x7f\xff\xff\xff", b"\xff\xff\xff\xff\x0f", b"\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01",
];

/// `accepts` parses an input, asserts what must hold of the result, and says whether it was taken.
/// Every seed must be, and of the mutations some and not all: or they try nothing.
pub fn fuzz(seeds: &[impl AsRef<[u8]>], mut accepts: impl FnMut(&[u8]) -> bool) {
    let setting = |name| env::var(name).ok().map(|text| text.parse::<u64>().expect(name));
    let rounds = setting("WEIR_ROUNDS").unwrap_or(3_000);
    let mut random = Rng::with_seed(setting("WEIR_SEED").unwrap_or(1));
    let mut attempt = |input: &[u8]| {
        let _culprit = Culprit(input);
        accepts(input)
    };
    let mut corpus: Vec<_> = seeds.iter().map(|seed| seed.as_ref().to_vec()).collect();
    corpus.iter().for_each(|seed| assert!(attempt(seed), "refused: {}", seed.escape_ascii()));
    let mut taken = 0;
    for _ in 0..rounds {
        let mut input = corpus[random.usize(..corpus.len())].clone();
        for _ in 0..random.usize(1..4) {
            let other = &corpus[random.usize(..corpus.len())];
            mutate(&mut input, other, &mut random);
        }
        if attempt(&input) {
            taken += 1;
            // What is still valid leads further from the seeds, which stay.
            match corpus.len() < 8 * seeds.len() {
                _ if input.len() > 4096 => {}
                true => corpus.push(input),
                false => corpus[random.usize(seeds.len()..8 * seeds.len())] = input,
            }
        }
    }
    assert!((1..rounds).contains(&taken), "{taken} of {rounds} mutations were taken");
}

fn mutate(input: &mut Vec<u8>, other: &[u8], random: &mut Rng) {
    let mut stretch = |length: usize, longest: usize| {
        let start = random.usize(..=length);
        start..length.min(start + random.usize(..=longest))
    };
    let (here, there) = (stretch(input.len(), 4), stretch(other.len(), 40));
    let new = match random.u8(..10) {
        0 => return input.truncate(here.start),
        1 => vec![],
        2 => vec![random.u8(..)],
        3 | 4 => input[here.clone()].iter().map(|byte| byte ^ (1 << random.u8(..8))).collect(),
        5 => other[there].to_vec(),
        6 => input[here.clone()].repeat(random.usize(2..50)),
        _ => PIECES[random.usize(..PIECES.len())].to_vec(),
    };
    input.splice(here, new);
}

/// Prints the input on which a test panics.
struct Culprit<'a>(&'a [u8]);

impl Drop for Culprit<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("the input: b\"{}\"", self.0.escape_ascii());
        }
    }
}
