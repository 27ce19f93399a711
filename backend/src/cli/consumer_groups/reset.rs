//! `weir consumer-groups --reset-offsets`.

use std::path::PathBuf;

use clap::ArgGroup;
use weir_shared::{
    equivalent, files,
    ids::{Offset, Timestamp},
    input::{self, Groups, Invalid, Selection},
    ops::reset_offsets::{ResetOffsets, Scope, Target},
};

use super::only;
use crate::{
    cli::{Exit, Session, change::Consent, read_file, values},
    error::Result,
};

/// How long `--when-empty` waits unless told, in seconds.
const USUAL_DEADLINE: u64 = 15 * 60;

#[derive(clap::Args)]
#[command(next_help_heading = "Reset")]
#[command(group = ArgGroup::new("to").conflicts_with_all(only(&["reset_offsets"])))]
pub struct Reset {
    /// To the start of the log
    #[arg(long, group = "to")]
    to_earliest: bool,
    /// To the end of the log
    #[arg(long, group = "to")]
    to_latest: bool,
    /// Forwards, or with a negative number back, but not out of the log
    #[arg(long, value_name = "N", group = "to", allow_hyphen_values = true)]
    #[arg(value_parser = |text: &str| input::whole_number("shift", text))]
    shift_by: Option<i64>,
    /// To this offset, or the nearest in the log
    #[arg(long, value_name = "N", group = "to", allow_negative_numbers = true)]
    #[arg(value_parser = input::offset)]
    to_offset: Option<Offset>,
    /// Just past this record of --topic T:P, unless the group is beyond it already
    #[arg(long, value_name = "OFFSET", group = "to", allow_negative_numbers = true)]
    #[arg(value_parser = input::offset)]
    skip_record: Option<Offset>,
    /// To where the group is; on a partition with no commit, to the end
    #[arg(long, group = "to")]
    to_current: bool,
    /// To the first record stamped at or after this time, which is UTC unless it has a zone
    #[arg(long, value_name = "TIME", group = "to", value_parser = values::time)]
    to_datetime: Option<Timestamp>,
    /// The same, this long ago, such as PT30M or P1D
    #[arg(long, value_name = "DURATION", group = "to", value_parser = values::millis)]
    by_duration: Option<u64>,
    /// To where another group is
    #[arg(long, value_name = "GROUP", group = "to")]
    to_group: Option<String>,
    /// To where the group itself stood at this time, by a server's history. Brings a deleted one back
    #[arg(long, value_name = "TIME", group = "to", value_parser = values::time)]
    to_position_at: Option<Timestamp>,
    /// To the offsets of a CSV file: [group,]topic,partition,offset. Needs no --topic
    #[arg(long, value_name = "FILE", group = "to")]
    pub from_file: Option<PathBuf>,

    /// Print the new offsets as that CSV, alone on standard output
    #[arg(long, conflicts_with_all = only(&["reset_offsets"]), conflicts_with = "when_empty")]
    export: bool,
    /// Wait for the consumers to stop, and reset at that moment
    #[arg(long, conflicts_with_all = only(&["reset_offsets"]))]
    when_empty: bool,
    /// With --when-empty: when to give up [default: PT15M]
    #[arg(long, value_name = "DURATION", value_parser = values::deadline)]
    #[arg(conflicts_with_all = only(&["reset_offsets"]))]
    deadline: Option<u64>,
}

impl Reset {
    /// With no `topics`, every partition that has a commit or is in the file.
    pub async fn run(
        self,
        session: &Session,
        groups: Groups,
        topics: Vec<Selection>,
        consent: Consent,
    ) -> Result<Exit> {
        if self.deadline.is_some() && !self.when_empty {
            return Err(Invalid::new("--deadline", "goes only with --when-empty").into());
        }
        let out = if self.export { session.out.for_data("--export")? } else { session.out };
        let session = Session { client: session.client.clone(), out };
        let one_group = matches!(&groups, Groups::Named(ids) if ids.len() == 1);
        let request = ResetOffsets {
            groups,
            scope: if topics.is_empty() { Scope::AllTopics } else { Scope::Topics(topics) },
            to: self.target()?,
            when_empty: self.when_empty.then_some(self.deadline.unwrap_or(USUAL_DEADLINE)),
        };
        let plan = session.review(request, &consent).await?;
        if self.export {
            let items =
                plan.items.iter().filter(|item| item.blocker(&consent.accept_risk).is_none());
            out.data(&files::offsets::write(&equivalent::offset_rows(items, !one_group)));
        }
        session.carry_out(&plan, &Consent { dry_run: !consent.yes, ..consent }).await
    }

    fn target(&self) -> Result<Target, Invalid> {
        let file = self.from_file.as_ref().map(|path| read_file(path, files::offsets::parse));
        (file.transpose()?.map(Target::Offsets))
            .or(self.to_earliest.then_some(Target::Earliest))
            .or(self.to_latest.then_some(Target::Latest))
            .or(self.to_current.then_some(Target::Current))
            .or(self.shift_by.map(Target::ShiftBy))
            .or(self.to_offset.map(Target::Offset))
            .or(self.skip_record.map(Target::Past))
            .or(self.to_datetime.map(Target::Time))
            .or(self.to_position_at.map(Target::PositionAt))
            .or(self.by_duration.map(Target::Ago))
            .or(self.to_group.as_deref().map(|group| Target::Group(group.into())))
            .ok_or_else(|| Invalid::new("--reset-offsets", "needs a target, such as --to-earliest"))
    }
}
