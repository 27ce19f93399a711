//! A page of records.

use weir_shared::{
    input::Invalid,
    records::{MAX_PAGE, RecordPage, RecordQuery},
    text::count,
};

use super::{
    Reader,
    cursor::Direction,
    nearest::{Limit, nearest},
};
use crate::error::Result;

impl Reader {
    pub async fn page(&self, query: RecordQuery) -> Result<RecordPage> {
        if query.follow || query.whole || !query.search.is_empty() {
            return Err(Invalid::new("body", "search, follow and whole are for a stream").into());
        }
        let limit = check_limit(query.limit.unwrap_or(50), MAX_PAGE)?;
        let (from, direction) = self.locate(&query).await?;
        let side = if direction == Direction::Newer { "from" } else { "before" };
        let asked = format!("Up to {} {side} {}", count(limit, "record"), from.places());
        self.read(&asked, move |cluster, cancel| {
            let mut to = from.clone();
            let records = nearest(cluster, &mut to, direction, Limit::InAll(limit), cancel)?;
            let notes = std::mem::take(&mut to.notes);
            let (first, last) = if direction == Direction::Newer { (from, to) } else { (to, from) };
            let has_older = first.parts.values().any(|part| part.at > part.log.start);
            Ok(RecordPage {
                records,
                older: has_older.then(|| first.cursor(Direction::Older)),
                newer: last.cursor(Direction::Newer),
                remaining: last.remaining(),
                notes,
                is_partial: last.is_partial(),
                is_last: true,
                ..RecordPage::default()
            })
        })
        .await
    }
}

pub fn check_limit(limit: usize, most: usize) -> Result<usize, Invalid> {
    match (1..=most).contains(&limit) {
        true => Ok(limit),
        false => Err(Invalid::new("limit", format!("must be from 1 to {most}"))),
    }
}
