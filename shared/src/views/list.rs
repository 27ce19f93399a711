//! Searching, sorting and paging, for every list.

use wildmatch::WildMatch;

use crate::{api::ListQuery, input::Invalid, text};

pub trait Listed: Clone {
    /// What it can be sorted by. The first is the default.
    const COLUMNS: &[&str];

    /// Whether any of its searchable texts matches.
    fn matches(&self, is_match: &dyn Fn(&str) -> bool) -> bool;

    /// `None` where the value is unknown.
    fn key(&self, column: &str) -> Option<SortKey<'_>>;
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum SortKey<'a> {
    Number(u64),
    Text(&'a str),
}

impl ListQuery {
    pub fn limit(&self) -> usize {
        self.limit.unwrap_or(100)
    }

    /// The column among `columns`, and whether it descends.
    pub fn order<'a>(&self, columns: &[&'a str]) -> Result<(&'a str, bool), Invalid> {
        let name = self.sort.trim_start_matches('-');
        let column = columns.iter().find(|column| name.is_empty() || **column == name);
        let choices = || format!("\"{name}\" is not one of {}", columns.join(", "));
        Ok((column.ok_or_else(|| Invalid::new("sort", choices()))?, self.sort.starts_with('-')))
    }

    /// The search as a pattern that a whole name must match.
    pub fn pattern(&self) -> Result<String, Invalid> {
        const LONGEST: usize = 1000;
        match self.search.trim() {
            search if search.len() > LONGEST => {
                Err(Invalid::new("search", format!("is over {}", text::count(LONGEST, "byte"))))
            }
            search if search.contains(['*', '?']) => Ok(search.into()),
            search => Ok(format!("*{search}*")),
        }
    }

    /// One page of `rows`, and how many match in all. Ties keep the order of `rows`, and unknown
    /// values come last either way.
    pub fn select<T: Listed>(&self, rows: &[T]) -> Result<(Vec<T>, usize), Invalid> {
        let (column, descending) = self.order(T::COLUMNS)?;
        let pattern = WildMatch::new_case_insensitive(&self.pattern()?);
        let is_match = |name: &str| self.search.is_empty() || pattern.matches(name);
        let found = rows.iter().filter(|row| row.matches(&is_match));
        let mut found: Vec<_> = found.map(|row| (row.key(column), row)).collect();
        found.sort_by(|(left, _), (right, _)| match (left, right) {
            (Some(left), Some(right)) if !descending => left.cmp(right),
            _ => right.cmp(left),
        });
        let page = found.iter().skip(self.offset).take(self.limit());
        Ok((page.map(|(_, row)| (*row).clone()).collect(), found.len()))
    }
}
