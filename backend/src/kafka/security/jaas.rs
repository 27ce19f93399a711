//! `sasl.jaas.config`: `module flag name=value …;`, in the words that Java's `StreamTokenizer` cuts.
//! Any word may be part of a password, so no error quotes one.

use std::{iter::Peekable, str::Chars};

use weir_shared::input::Invalid;

use crate::kafka::properties::Properties;

pub const KEY: &str = "sasl.jaas.config";

#[derive(Default)]
pub struct Jaas {
    pub module: Option<String>,
    pub options: Properties,
}

#[derive(PartialEq)]
enum Token {
    Text(String),
    Equals,
    End,
}

impl Jaas {
    pub fn of(properties: &Properties) -> Result<Self, Invalid> {
        let jaas = properties.get(KEY).map(Self::parse).transpose();
        jaas.map(Option::unwrap_or_default).map_err(|cause| Invalid::new(KEY, cause))
    }

    fn parse(text: &str) -> Result<Self, &'static str> {
        use Token::*;
        const FLAGS: [&str; 4] = ["required", "requisite", "sufficient", "optional"];
        let tokens = tokens(text)?;
        let (module, mut rest) = match &tokens[..] {
            [Text(module), Text(flag), rest @ ..] if FLAGS.contains(&&*flag.to_lowercase()) => {
                (module.clone(), rest)
            }
            _ => return Err("must begin with a login module and the word \"required\""),
        };
        let mut options = Properties::default();
        while let [Text(name), Equals, Text(value), more @ ..] = rest {
            options.extend([(name.clone(), value.clone())]);
            rest = more;
        }
        match rest {
            [End] => Ok(Self { module: Some(module), options }),
            [End, ..] => Err("goes on after its semicolon; it takes one login module"),
            [] => Err("must end with a semicolon; if it has several lines, end the others with \\"),
            _ => Err("has an option that is not name=\"value\""),
        }
    }
}

fn tokens(text: &str) -> Result<Vec<Token>, &'static str> {
    let (mut chars, mut tokens) = (text.chars().peekable(), Vec::new());
    while let Some(first) = chars.next() {
        match first {
            ..=' ' => {}
            '=' => tokens.push(Token::Equals),
            ';' => tokens.push(Token::End),
            '"' | '\'' => tokens.push(Token::Text(quoted(&mut chars, first)?)),
            '/' if chars.next_if_eq(&'*').is_some() => {
                while chars.next().is_some_and(|c| c != '*' || chars.next_if_eq(&'/').is_none()) {}
            }
            '/' => while chars.next().is_some_and(|c| c != '\n') {},
            _ if is_in_word(&first) => {
                let rest = std::iter::from_fn(|| chars.next_if(is_in_word));
                tokens.push(Token::Text([first].into_iter().chain(rest).collect()));
            }
            _ => return Err("has punctuation outside quotes; put each value in double quotes"),
        }
    }
    Ok(tokens)
}

fn is_in_word(c: &char) -> bool {
    c.is_ascii_alphanumeric() || ".-_$".contains(*c) || !c.is_ascii()
}

fn quoted(chars: &mut Peekable<Chars>, quote: char) -> Result<String, &'static str> {
    const UNCLOSED: &str = "has a quote that is never closed";
    let mut text = String::new();
    loop {
        let next = match chars.next().ok_or(UNCLOSED)? {
            '\\' => escaped(chars).ok_or(UNCLOSED)?,
            c if c == quote => return Ok(text),
            c => c,
        };
        if next == '\0' {
            return Err("contains a NUL character");
        }
        text.push(next);
    }
}

fn escaped(chars: &mut Peekable<Chars>) -> Option<char> {
    Some(match chars.next()? {
        'a' => '\x07',
        'b' => '\x08',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0b',
        first @ '0'..='7' => {
            let more = std::iter::from_fn(|| chars.next_if(|c| c.is_digit(8)));
            let more = more.take(if first <= '3' { 2 } else { 1 });
            let digits: String = [first].into_iter().chain(more).collect();
            u8::from_str_radix(&digits, 8).ok()?.into()
        }
        other => other,
    })
}
