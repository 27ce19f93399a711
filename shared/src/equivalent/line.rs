//! Command lines for a POSIX shell, and the files that they read.

use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet},
    fmt::Display,
};

use itertools::Itertools;

use crate::{api::TextFile, input::Selection};

pub struct Script<'a> {
    /// The flags, with their values, that say where each command is aimed.
    target: &'a [(&'a str, &'a str)],
    pub lines: Vec<String>,
    pub files: Vec<TextFile>,
}

impl<'a> Script<'a> {
    pub fn new(target: &'a [(&'a str, &'a str)]) -> Self {
        Self { target, lines: vec![], files: vec![] }
    }

    pub fn run(&mut self, line: Line) {
        let line = self.target.iter().fold(line, |line, (flag, value)| line.value(flag, value));
        // No quoting keeps a terminal from acting on a control character that is pasted into it.
        let quote = |word: &String| {
            shlex::try_quote(word)
                .ok()
                .filter(|_| !word.contains(char::is_control))
                .map(Cow::into_owned)
        };
        match line.0.iter().map(quote).collect::<Option<Vec<_>>>() {
            Some(words) => self.lines.push(words.join(" ")),
            None => {
                self.remark("A command is left out, since a name in it holds a control character.")
            }
        }
    }

    /// A comment. It is never built from a name, so nothing in it needs quoting.
    pub fn remark(&mut self, text: &'static str) {
        self.lines.push(format!("# {text}"));
    }

    /// Adds a file, and gives its name.
    pub fn file(&mut self, name: &'static str, text: String) -> &'static str {
        self.files.push(TextFile { name: name.into(), text });
        name
    }
}

#[derive(Clone)]
pub struct Line(Vec<String>);

impl Line {
    /// Begins with fixed words, such as `kafka-topics --delete`.
    pub fn new(words: &'static str) -> Self {
        Self(words.split(' ').map(Into::into).collect())
    }

    pub fn word(mut self, word: impl Display) -> Self {
        self.0.push(word.to_string());
        self
    }

    pub fn flag_if(self, flag: &str, condition: bool) -> Self {
        if condition { self.word(flag) } else { self }
    }

    /// A value that begins with a dash is joined to its flag, lest it be taken for another.
    pub fn value(self, flag: &str, value: impl Display) -> Self {
        match value.to_string() {
            value if value.starts_with('-') => self.word(format!("{flag}={value}")),
            value => self.word(flag).word(value),
        }
    }

    /// The flag once for each value, and so not at all for `None`.
    pub fn values(self, flag: &str, values: impl IntoIterator<Item = impl Display>) -> Self {
        values.into_iter().fold(self, |line, value| line.value(flag, value))
    }

    /// `--topic name:0,1`, once for each topic.
    pub fn topics(self, selections: impl IntoIterator<Item = Selection>) -> Self {
        let mut by_topic = BTreeMap::new();
        for Selection { topic, partitions } in selections {
            match (by_topic.entry(topic).or_insert(Some(BTreeSet::new())), partitions) {
                (Some(chosen), Some(more)) => chosen.extend(more),
                (whole, _) => *whole = None,
            }
        }
        let words = by_topic.iter().map(|(topic, chosen)| match chosen {
            Some(chosen) => format!("{topic}:{}", chosen.iter().join(",")),
            None => topic.to_string(),
        });
        self.values("--topic", words)
    }
}
