//! `weir reassign-partitions`.

mod documents;
mod list;
mod verify;

use std::{collections::BTreeSet, path::PathBuf};

use clap::{ArgGroup, value_parser};
use weir_shared::{
    files,
    ids::{BrokerId, TopicName},
    input::{Invalid, Selection},
    ops::{
        Request,
        cancel_moves::{CancelAll, CancelMoves},
        clear_throttles::ClearThrottles,
        generate_moves::{GenerateMoves, Purpose},
        start_moves::{Assignment, StartMoves},
        throttle_moves::ThrottleMoves,
        verify_moves::VerifyMoves,
    },
};

use super::{
    Exit, Session,
    change::Consent,
    read_file,
    values::{self, Rate},
    whole_topics,
};
use crate::error::Result;

const ACTIONS: [&str; 11] = [
    "list",
    "generate",
    "execute",
    "verify",
    "cancel",
    "cancel_all",
    "drain",
    "spread",
    "set_replication_factor",
    "set_throttle",
    "clear_throttles",
];

/// The actions that a flag conflicts with, given those that it goes with.
fn only(actions: &[&str]) -> Vec<&'static str> {
    ACTIONS.into_iter().filter(|action| !actions.contains(action)).collect()
}

const KAFKAS: &str = "Kafka's actions";
const WEIRS: &str = "Weir's actions";
const WHAT: &str = "What to move";
const HOW: &str = "How";

#[derive(clap::Args)]
#[command(
    group = ArgGroup::new("action").required(true).args(ACTIONS),
    group = ArgGroup::new("what"),
    group = ArgGroup::new("rates").multiple(true),
    after_help = EXAMPLES,
)]
pub struct Args {
    /// List the moves in flight, between brokers and between log dirs
    #[arg(long, help_heading = KAFKAS, conflicts_with_all = Consent::FLAGS)]
    list: bool,
    /// Print the current assignment of topics, and one on --broker-list. Changes nothing
    #[arg(long, help_heading = KAFKAS, requires = "broker_list", conflicts_with_all = Consent::FLAGS)]
    generate: bool,
    /// Start the moves of --reassignment-json-file without asking, and print the way back
    #[arg(long, help_heading = KAFKAS)]
    execute: bool,
    /// Check that the moves of the file have ended, and then release their throttles
    #[arg(long, help_heading = KAFKAS)]
    verify: bool,
    /// Cancel the moves of the file or of --topic, log-dir moves included
    #[arg(long, help_heading = KAFKAS)]
    cancel: bool,

    /// Cancel every move between brokers. It takes no file
    #[arg(long, help_heading = WEIRS)]
    cancel_all: bool,
    /// Move every replica off these brokers
    #[arg(long, help_heading = WEIRS, value_name = "ID,…", value_delimiter = ',', value_parser = broker)]
    drain: Vec<BrokerId>,
    /// Spread topics evenly over --broker-list: --generate and --execute in one
    #[arg(long, help_heading = WEIRS, requires = "broker_list")]
    spread: bool,
    /// Give topics this many replicas
    #[arg(long, help_heading = WEIRS, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    set_replication_factor: Option<u16>,
    /// Change the throttles of the moves in flight
    #[arg(long, help_heading = WEIRS, requires = "rates")]
    set_throttle: bool,
    /// Clear the throttles that no move needs
    #[arg(long, help_heading = WEIRS)]
    clear_throttles: bool,

    /// Kafka's assignment file, or the whole saved output of --generate
    #[arg(long, help_heading = WHAT, value_name = "FILE", group = "what")]
    #[arg(conflicts_with_all = only(&["execute", "verify", "cancel"]))]
    reassignment_json_file: Option<PathBuf>,
    /// Kafka's list of topics: {"topics":[{"topic":"orders"}]}
    #[arg(long, help_heading = WHAT, value_name = "FILE", group = "what")]
    #[arg(conflicts_with_all = only(&["generate", "spread", "set_replication_factor"]))]
    topics_to_move_json_file: Option<PathBuf>,
    /// A topic, instead of a file; repeat it for more. With --cancel, TOPIC:0,1 picks partitions
    #[arg(long, help_heading = WHAT, group = "what")]
    #[arg(conflicts_with_all = only(&["generate", "spread", "set_replication_factor", "cancel"]))]
    topic: Vec<Selection>,
    /// The brokers that are to hold the topics
    #[arg(long, help_heading = WHAT, value_name = "ID,…", value_delimiter = ',', value_parser = broker)]
    #[arg(conflicts_with_all = only(&["generate", "spread"]))]
    broker_list: Vec<BrokerId>,

    /// Limit copying between brokers, in bytes a second
    #[arg(long, help_heading = HOW, value_name = "RATE", group = "rates")]
    #[arg(value_parser = values::rate, allow_negative_numbers = true)]
    #[arg(conflicts_with_all = only(&["execute", "drain", "spread", "set_replication_factor", "set_throttle"]))]
    throttle: Option<Rate>,
    /// Limit copying between the log dirs of a broker, in bytes a second
    #[arg(long, help_heading = HOW, value_name = "RATE", group = "rates")]
    #[arg(value_parser = values::rate, allow_negative_numbers = true)]
    #[arg(conflicts_with_all = only(&["execute", "set_throttle"]))]
    replica_alter_log_dirs_throttle: Option<Rate>,
    /// With --execute: start although other moves are in flight
    #[arg(long, help_heading = HOW, conflicts_with_all = only(&["execute"]))]
    additional: bool,
    /// With --execute: refuse a partition whose number of replicas would change
    #[arg(long, help_heading = HOW, conflicts_with_all = only(&["execute"]))]
    disallow_replication_factor_change: bool,
    /// Place replicas without regard to racks
    #[arg(long, help_heading = HOW)]
    #[arg(conflicts_with_all = only(&["generate", "drain", "spread", "set_replication_factor"]))]
    disable_rack_aware: bool,
    /// With --verify or a cancel: leave the throttles as they are
    #[arg(long, help_heading = HOW, conflicts_with_all = only(&["verify", "cancel", "cancel_all"]))]
    preserve_throttles: bool,
    /// With --clear-throttles: only put back those that Weir set
    #[arg(long, help_heading = HOW, conflicts_with_all = only(&["clear_throttles"]))]
    set_by_weir: bool,
    /// Accepted for Kafka's sake, with a warning: Weir has time limits of its own
    #[arg(long, help_heading = HOW, value_name = "MILLIS")]
    #[arg(conflicts_with_all = only(&["execute", "cancel"]))]
    timeout: Option<u64>,

    #[command(flatten)]
    consent: Consent,
}

const EXAMPLES: &str = "Examples:
  weir reassign-partitions --generate --topic orders --broker-list 1,2,3 > moves.json
  weir reassign-partitions --execute --reassignment-json-file moves.json --throttle 50000000
  weir reassign-partitions --verify --reassignment-json-file moves.json
  weir reassign-partitions --drain 3 --throttle 50000000
  weir reassign-partitions --cancel-all";

fn broker(text: &str) -> Result<BrokerId, &'static str> {
    text.trim().parse().ok().filter(|id: &BrokerId| id.0 >= 0).ok_or("it is not a broker's id")
}

impl Args {
    pub async fn run(self, session: &Session) -> Result<Exit> {
        session.out.note_timeout(self.timeout);
        if self.list {
            return list::run(session).await;
        }
        let request = self.request()?;
        if self.generate {
            return documents::generate(session, request).await;
        }
        if self.verify {
            return verify::run(session, request, self.consent).await;
        }
        let starts_moves = matches!(request, Request::StartMoves(_) | Request::GenerateMoves(_));
        let consent = Consent { yes: self.execute || self.consent.yes, ..self.consent };
        let plan = session.review(request, &consent).await?;
        if starts_moves && !consent.dry_run {
            documents::print_rollback(&session.out, &plan, &consent.accept_risk);
        }
        session.carry_out(&plan, &consent).await
    }

    fn request(&self) -> Result<Request, Invalid> {
        let [throttle, log_dir_throttle] =
            [self.throttle, self.replica_alter_log_dirs_throttle].map(|rate| rate?.0);
        let preserve_throttles = self.preserve_throttles;
        Ok(match () {
            () if self.execute => Request::from(StartMoves {
                assignments: self.assignments()?,
                throttle,
                log_dir_throttle,
                additional: self.additional,
                keep_replication_factor: self.disallow_replication_factor_change,
            }),
            () if self.verify => {
                VerifyMoves { assignments: self.assignments()?, preserve_throttles }.into()
            }
            () if self.cancel => {
                CancelMoves { topics: self.selections()?, preserve_throttles }.into()
            }
            () if self.cancel_all => CancelAll { preserve_throttles }.into(),
            () if self.set_throttle => ThrottleMoves { throttle, log_dir_throttle }.into(),
            () if self.clear_throttles => ClearThrottles { only_weirs: self.set_by_weir }.into(),
            () => {
                let (purpose, ignore_racks) = (self.purpose()?, self.disable_rack_aware);
                GenerateMoves { purpose, throttle, ignore_racks }.into()
            }
        })
    }

    fn purpose(&self) -> Result<Purpose, Invalid> {
        let set = |brokers: &[BrokerId]| brokers.iter().copied().collect();
        Ok(match self.set_replication_factor {
            Some(replicas) => {
                Purpose::ReplicationFactor { topics: self.topics()?, replicas: replicas.into() }
            }
            None if !self.drain.is_empty() => Purpose::Drain(set(&self.drain)),
            None => Purpose::Spread { topics: self.topics()?, brokers: set(&self.broker_list) },
        })
    }

    fn assignments(&self) -> Result<Vec<Assignment>, Invalid> {
        let missing = || Invalid::new("--reassignment-json-file", "is needed");
        read_file(
            self.reassignment_json_file.as_ref().ok_or_else(missing)?,
            files::reassignment::parse,
        )
    }

    fn selections(&self) -> Result<Vec<Selection>, Invalid> {
        if !self.topic.is_empty() {
            return Ok(self.topic.clone());
        }
        let select = |one: Assignment| Selection {
            topic: one.topic,
            partitions: Some([one.partition].into()),
        };
        Ok(self.assignments()?.into_iter().map(select).collect())
    }

    fn topics(&self) -> Result<BTreeSet<TopicName>, Invalid> {
        match &self.topics_to_move_json_file {
            Some(path) => read_file(path, files::topics::parse),
            None if self.topic.is_empty() => {
                Err(Invalid::new("--topics-to-move-json-file", "is needed, or --topic"))
            }
            None => whole_topics(&self.topic, "--topic"),
        }
    }
}
