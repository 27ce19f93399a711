//! What the drill has found.

use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use anyhow::Result;

use super::case::{Case, Fault};
use super::trial::Ending;

/// Weir's verdicts after recovery, and then the drill's own.
const COLUMNS: [&str; 8] =
    ["succeeded", "partial", "nothing-done", "failed", "unknown", NO_RUN, BREACH, NOT_FIRED];
const NO_RUN: &str = "no run";
const BREACH: &str = "BREACH";
const NOT_FIRED: &str = "not fired";

pub struct Report {
    seed: u64,
    wanted: usize,
    /// How many there are to draw from.
    cases: usize,
    began: Instant,
    entries: Mutex<Vec<Entry>>,
}

struct Entry {
    fault: Fault,
    column: String,
    breach: Option<String>,
}

impl Report {
    pub(super) fn new(seed: u64, wanted: usize, cases: usize) -> Self {
        println!("Seed {seed}: drawing {} of {cases} cases", wanted.min(cases));
        Self { seed, wanted, cases, began: Instant::now(), entries: Mutex::default() }
    }

    /// Whether some fault fired, and no guarantee was broken.
    pub fn has_passed(&self) -> bool {
        self.total() > 0 && self.count(|entry| entry.column == BREACH) == 0
    }

    pub fn fired(&self, fault: Fault) -> usize {
        self.count(|entry| entry.fault == fault && entry.column != NOT_FIRED)
    }

    /// A case that could not be carried out is a breach too, since nothing vouches for it.
    pub(super) fn add(&self, case: &Case, ending: Result<Ending>) {
        let (column, breach) = match ending {
            Ok(Ending { has_fired: false, .. }) => (NOT_FIRED.into(), None),
            Ok(Ending { verdict, .. }) => (verdict.unwrap_or(NO_RUN.into()), None),
            Err(error) => (BREACH.into(), Some(format!("{error:#}\nReplay: ./dev drill {case}"))),
        };
        let (seconds, Case { operation, fault, moment, .. }) =
            (self.began.elapsed().as_secs(), case);
        let details = breach.as_ref().map(|breach| format!("\n{breach}")).unwrap_or_default();
        println!("{seconds:4} s  {column:12}  {fault:16}  {} at {moment}{details}", operation.name);
        self.entries().push(Entry { fault: *fault, column, breach });
    }

    /// How many more faults are to fire.
    pub(super) fn shortfall(&self) -> usize {
        self.wanted.saturating_sub(self.total())
    }

    fn total(&self) -> usize {
        self.count(|entry| entry.column != NOT_FIRED)
    }

    fn count(&self, is_it: impl Fn(&Entry) -> bool) -> usize {
        self.entries().iter().filter(|entry| is_it(entry)).count()
    }

    fn entries(&self) -> MutexGuard<'_, Vec<Entry>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Every breach, and a Markdown table of counts.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for breach in self.entries().iter().filter_map(|entry| entry.breach.as_ref()) {
            writeln!(f, "{breach}\n")?;
        }
        writeln!(f, "| {:16} | {} |", "Fault", COLUMNS.join(" | "))?;
        writeln!(
            f,
            "|{:-<18}|{}|",
            "",
            COLUMNS.map(|it| "-".repeat(it.len() + 1) + ":").join("|")
        )?;
        for fault in Fault::all().map(Some).chain([None]) {
            let cell = |column: &str| {
                let is_in_row = |entry: &Entry| fault.is_none_or(|fault| entry.fault == fault);
                let count = self.count(|entry| is_in_row(entry) && entry.column == column);
                format!("{count:width$}", width = column.len())
            };
            let name = fault.map_or("all".into(), |fault| fault.to_string());
            writeln!(f, "| {name:16} | {} |", COLUMNS.map(cell).join(" | "))?;
        }
        let Self { seed, cases, .. } = self;
        let (fired, seconds) = (self.total(), self.began.elapsed().as_secs());
        let breaches = self.count(|entry| entry.column == BREACH);
        write!(f, "\nSeed {seed}: {fired} faults of {cases} in {seconds} s. Breaches: {breaches}.")
    }
}
