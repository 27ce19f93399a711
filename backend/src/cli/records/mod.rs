//! `weir records`.

mod print;

use std::{num::NonZeroUsize, pin::pin};

use futures::StreamExt;
use weir_shared::{
    api::{Problem, ProblemCode},
    ids::{GroupId, Offset, Timestamp},
    input::{self, Selection},
    records::{MAX_PAGE, Record, RecordPage, RecordQuery, Start},
};

use self::print::Printer;
pub use self::print::columns;
use super::{Exit, Session, client::segment, values};
use crate::error::Result;

/// How many of the newest records are printed unless asked otherwise.
const NEWEST: usize = 20;

#[derive(clap::Args)]
#[command(
    after_help = "Prints partition@offset, time, key, value and headers, separated by tabs. \
                        With no start, it prints the newest records, follows from the end, or \
                        searches from the beginning."
)]
pub struct Args {
    /// The topic, or some of its partitions
    #[arg(long, value_name = "TOPIC[:0,1]")]
    topic: Selection,
    /// Start at the oldest record
    #[arg(long, group = "start")]
    from_beginning: bool,
    /// Start at this offset, in each partition
    #[arg(long, group = "start", value_name = "N", value_parser = input::offset)]
    from_offset: Option<Offset>,
    /// Start at the first record stamped at or after this time, in UTC unless it has a zone
    #[arg(long, group = "start", value_name = "TIME", value_parser = values::time)]
    from_datetime: Option<Timestamp>,
    /// Start at this group's commits, which stay as they are
    #[arg(long, group = "start", value_name = "GROUP")]
    from_group: Option<String>,
    /// Start at the `newer` cursor of an earlier --output json
    #[arg(long, group = "start", value_name = "CURSOR")]
    from_cursor: Option<String>,
    /// Leave out this offset and all later ones
    #[arg(long, value_name = "N", value_parser = input::offset, conflicts_with = "follow")]
    before_offset: Option<Offset>,
    /// Stop after so many records [default: 20 of the newest, otherwise all]
    #[arg(long, value_name = "N")]
    max_messages: Option<NonZeroUsize>,
    /// Only records with this text, in any case, in their key, value or headers
    #[arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    search: Option<String>,
    /// Go on with new records until stopped
    #[arg(long)]
    follow: bool,
    /// With read_committed, leave out aborted and open transactions
    #[arg(long, value_parser = ["read_uncommitted", "read_committed"], default_value = "read_uncommitted")]
    #[arg(value_name = "LEVEL")]
    isolation_level: String,
}

impl Args {
    pub async fn run(self, session: &Session) -> Result<Exit> {
        let route = format!("topics/{}/records", segment(&self.topic.topic));
        let route = session.client.on_cluster(&route)?;
        let query = self.query();
        let mut printer = Printer::new(session.out, query.follow);
        let read = if query.start == Start::Newest && !query.follow && query.search.is_empty() {
            newest(session, &route, query, &mut printer).await
        } else {
            stream(session, &route, query, |page| printer.print(page)).await
        };
        printer.finish(read)
    }

    fn query(self) -> RecordQuery {
        let start = (self.from_beginning.then_some(Start::Oldest))
            .or(self.from_offset.map(Start::Offset))
            .or(self.from_datetime.map(Start::Time))
            .or(self.from_group.map(GroupId::from).map(Start::Group))
            .or(self.from_cursor.map(Start::Cursor));
        RecordQuery {
            partitions: self.topic.partitions.into_iter().flatten().collect(),
            start: start.unwrap_or_default(),
            end: self.before_offset,
            limit: self.max_messages.map(usize::from),
            committed: self.isolation_level == "read_committed",
            search: self.search.unwrap_or_default(),
            follow: self.follow,
            whole: true,
        }
    }
}

/// A page, in the order of time. What it has clipped is fetched whole.
async fn newest(
    session: &Session,
    route: &str,
    query: RecordQuery,
    printer: &mut Printer,
) -> Result<()> {
    let limit = query.limit.unwrap_or(NEWEST);
    if limit > MAX_PAGE {
        let cause = format!("is at most {MAX_PAGE} for the newest records; give a start for more");
        return Err(input::Invalid::new("--max-messages", cause).into());
    }
    let listing = RecordQuery { limit: Some(limit), whole: false, ..query.clone() };
    let mut page: RecordPage = session.client.post(route, &listing).await?;
    for mut record in std::mem::take(&mut page.records) {
        if is_partial(&record) {
            let (start, end) = (Start::Offset(record.offset), Some(Offset(record.offset.0 + 1)));
            let one =
                RecordQuery { partitions: vec![record.partition], start, end, ..query.clone() };
            stream(session, route, one, |line| {
                if let Some(whole) = line.records.into_iter().next() {
                    record = Record { remark: record.remark.take(), ..whole };
                }
                true
            })
            .await?;
        }
        printer.print(RecordPage { records: vec![record], ..RecordPage::default() });
    }
    printer.print(page);
    Ok(())
}

fn is_partial(record: &Record) -> bool {
    let values = record.headers.iter().map(|header| &header.value);
    record.remark.is_some()
        || values.chain([&record.key, &record.value]).flatten().any(|it| it.clipped)
}

/// Gives each line to `take` until that says no more. A stream that is cut off is taken up again.
pub async fn stream(
    session: &Session,
    route: &str,
    mut query: RecordQuery,
    mut take: impl FnMut(RecordPage) -> bool,
) -> Result<()> {
    let route = format!("{route}/stream");
    while query.limit != Some(0) {
        let asked = query.clone();
        let mut lines = pin!(session.client.lines::<RecordPage>(&route, &asked).await?);
        // The first line comes at once and holds no record, so it shows no more than an answer.
        let mut count = 0;
        while let Some(mut page) = lines.next().await {
            count += 1;
            query.start = Start::Cursor(page.newer.clone());
            query.limit = query.limit.map(|limit| limit.saturating_sub(page.records.len()));
            let (is_last, error) = (page.is_last, page.error.take());
            if !take(page) || is_last {
                let failure = |why| {
                    Problem::new(ProblemCode::KafkaUnavailable, format!("Reading stopped: {why}."))
                };
                return error.map_or(Ok(()), |why| Err(failure(why).into()));
            }
        }
        if count < 2 {
            return Err(
                Problem::new(ProblemCode::Internal, "The console broke off its answer.").into()
            );
        }
    }
    Ok(())
}
