//! `weir delete-records`.

use std::path::PathBuf;

use clap::ArgGroup;
use weir_shared::{
    files,
    ids::{Offset, Timestamp},
    input::{self, Invalid, Selection},
    ops::{
        Request,
        delete_records::{Boundary, Cut, DeleteRecords},
        delete_topics::RecreateTopics,
        methods::Method,
        purge_topics::PurgeTopics,
    },
};

use super::{Exit, Session, change::Consent, named, read_file, values, whole_topics};
use crate::error::Result;

#[derive(clap::Args)]
#[command(group = ArgGroup::new("what").required(true), group = ArgGroup::new("boundary"))]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The JSON file of kafka-delete-records
    #[arg(long, value_name = "FILE", group = "what", conflicts_with = "boundary")]
    offset_json_file: Option<PathBuf>,
    /// A topic, or some of its partitions; repeat it for more
    #[arg(long, value_name = "TOPIC[:0,1]", group = "what", requires = "boundary")]
    topic: Vec<Selection>,

    /// Every record that is there at the review
    #[arg(long, group = "boundary", help_heading = "What goes")]
    all: bool,
    /// The records before this offset, which itself stays
    #[arg(long, value_name = "N", group = "boundary", help_heading = "What goes")]
    #[arg(value_parser = input::offset, allow_negative_numbers = true)]
    before_offset: Option<Offset>,
    /// Up to the first record stamped at or after this time, which is UTC unless it has a zone
    #[arg(long, value_name = "TIME", group = "boundary", help_heading = "What goes")]
    #[arg(value_parser = values::time)]
    before_datetime: Option<Timestamp>,
    /// Up to the first record that is younger than this, such as P7D or PT12H
    #[arg(long, value_name = "DURATION", group = "boundary", help_heading = "What goes")]
    #[arg(value_parser = values::millis)]
    older_than: Option<u64>,

    /// retention and recreate empty whole topics, and so need --all
    #[arg(long, help_heading = "How", default_value = "delete-records")]
    #[arg(value_parser = named::<Method>())]
    method: Method,
    /// Save the records first, so that `weir runs undo` can restore them
    #[arg(long, help_heading = "How")]
    backup: bool,
    /// With retention: when to stop waiting and put it back [default: PT15M]
    #[arg(long, value_name = "DURATION", help_heading = "How", value_parser = values::deadline)]
    deadline: Option<u64>,
    /// With recreate: the number of partitions [default: as now]
    #[arg(long, value_name = "N", help_heading = "How")]
    new_partitions: Option<i32>,
    /// With recreate: the number of replicas [default: as now]
    #[arg(long, value_name = "N", help_heading = "How")]
    replication_factor: Option<i16>,

    #[command(flatten)]
    consent: Consent,
}

const EXAMPLES: &str = "Examples:
  weir delete-records --topic orders:0,1 --before-offset 14000
  weir delete-records --topic orders --older-than P7D --dry-run
  weir delete-records --topic orders --before-datetime 2027-01-02T14:05:00Z --backup
  weir delete-records --topic customers --all --method recreate";

impl Args {
    pub async fn run(self, session: &Session) -> Result<Exit> {
        session.change(self.request()?, &self.consent).await
    }

    fn request(&self) -> Result<Request, Invalid> {
        for (flag, given, method) in [
            ("--deadline", self.deadline.is_some(), Method::Retention),
            ("--new-partitions", self.new_partitions.is_some(), Method::Recreate),
            ("--replication-factor", self.replication_factor.is_some(), Method::Recreate),
        ] {
            if given && self.method != method {
                return Err(Invalid::new(flag, format!("goes only with --method {method}")));
            }
        }
        let topics = || {
            let flag = format!("--method {}", self.method);
            match self.all {
                true => whole_topics(&self.topic, &flag),
                false => Err(Invalid::new(flag, "empties whole topics, so it needs --all")),
            }
        };
        let (expect_writes, backup) = (self.consent.expects_writes(), self.backup);
        Ok(match self.method {
            Method::DeleteRecords => DeleteRecords { cuts: self.cuts()?, backup }.into(),
            Method::Retention => {
                let deadline_seconds = self.deadline.unwrap_or(PurgeTopics::usual_deadline());
                PurgeTopics { topics: topics()?, deadline_seconds, expect_writes, backup }.into()
            }
            Method::Recreate => {
                let (partitions, replication_factor) =
                    (self.new_partitions, self.replication_factor);
                RecreateTopics {
                    topics: topics()?,
                    partitions,
                    replication_factor,
                    expect_writes,
                    backup,
                }
                .into()
            }
        })
    }

    fn cuts(&self) -> Result<Vec<Cut>, Invalid> {
        if let Some(path) = &self.offset_json_file {
            return Ok(read_file(path, files::deletion::parse)?.cuts);
        }
        let before = (self.all.then_some(Boundary::End))
            .or(self.before_offset.map(Boundary::Offset))
            .or(self.before_datetime.map(Boundary::Time))
            .or(self.older_than.map(Boundary::OlderThan))
            .ok_or_else(|| Invalid::new("--topic", "needs --all or a boundary"))?;
        Ok(self.topic.iter().map(|topic| Cut::new(topic.clone(), before)).collect())
    }
}
