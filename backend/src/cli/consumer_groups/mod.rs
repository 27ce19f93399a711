//! `weir consumer-groups`.

mod reset;
mod show;
mod status;

use clap::ArgGroup;
use weir_shared::{
    ids::GroupId,
    input::{Groups, Invalid, Selection},
    ops::{delete_groups::DeleteGroups, delete_offsets::DeleteOffsets},
};

use super::{Exit, Session, change::Consent};
use crate::error::Result;

const ACTIONS: [&str; 5] = ["list", "describe", "delete", "delete_offsets", "reset_offsets"];

/// The actions that a flag conflicts with, given those that it goes with.
fn only(actions: &[&str]) -> Vec<&'static str> {
    ACTIONS.into_iter().filter(|action| !actions.contains(action)).collect()
}

#[derive(clap::Args)]
#[command(
    group = ArgGroup::new("action").required(true).args(ACTIONS),
    group = ArgGroup::new("groups").conflicts_with("list"),
    group = ArgGroup::new("scope"),
    after_help = EXAMPLES,
)]
pub struct Args {
    /// List the groups' names
    #[arg(long, help_heading = "Action", conflicts_with_all = Consent::FLAGS)]
    list: bool,
    /// Show commits and lag, members, or state
    #[arg(long, help_heading = "Action", requires = "groups", conflicts_with_all = Consent::FLAGS)]
    describe: bool,
    /// Choose where stopped groups resume. A dry run unless --execute is given
    #[arg(long, help_heading = "Action", requires_all = ["groups", "to"])]
    reset_offsets: bool,
    /// Delete stopped groups
    #[arg(long, help_heading = "Action", requires = "groups")]
    delete: bool,
    /// Delete the groups' commits on --topic
    #[arg(long, help_heading = "Action", requires_all = ["groups", "topic"])]
    delete_offsets: bool,

    /// A group; repeat it for more. Write --group=-name for one that begins with a dash
    #[arg(long, group = "groups", help_heading = "Scope")]
    group: Vec<String>,
    /// Every group
    #[arg(long, group = "groups", help_heading = "Scope")]
    all_groups: bool,
    /// A topic, or some of its partitions; repeat it for more
    #[arg(long, value_name = "TOPIC[:0,1]", group = "scope", help_heading = "Scope")]
    #[arg(conflicts_with_all = only(&["reset_offsets", "delete_offsets"]))]
    topic: Vec<Selection>,
    /// Every partition on which the group has a commit
    #[arg(long, group = "scope", help_heading = "Scope")]
    #[arg(conflicts_with_all = only(&["reset_offsets"]))]
    all_topics: bool,

    #[command(flatten)]
    show: show::Show,
    #[command(flatten)]
    reset: reset::Reset,

    /// Apply the change, as in Kafka's tool
    #[arg(long, conflicts_with_all = ["dry_run", "list", "describe"], help_heading = "Consent")]
    execute: bool,
    #[command(flatten)]
    consent: Consent,
    /// Accepted for Kafka's sake, with a warning: Weir has time limits of its own
    #[arg(long, value_name = "MILLIS", help_heading = "Connection")]
    timeout: Option<u64>,
}

const EXAMPLES: &str = "Examples:
  weir consumer-groups --list --state stable
  weir consumer-groups --describe --group billing --members
  weir consumer-groups --reset-offsets --group billing --topic orders --shift-by -100 --execute
  weir consumer-groups --reset-offsets --group billing --all-topics --to-current --export";

impl Args {
    pub async fn run(self, session: &Session) -> Result<Exit> {
        session.out.note_timeout(self.timeout);
        let groups = match self.all_groups {
            true => Groups::All,
            false => Groups::Named(self.group.into_iter().map(GroupId::from).collect()),
        };
        let consent = Consent { yes: self.execute || self.consent.yes, ..self.consent };
        match () {
            () if self.list => self.show.list(session).await,
            () if self.show.status => status::show(session, &groups).await,
            () if self.describe => self.show.describe(session, &groups).await,
            () if self.delete => session.change(DeleteGroups { groups }, &consent).await,
            () if self.delete_offsets => {
                session.change(DeleteOffsets { groups, topics: self.topic }, &consent).await
            }
            () if self.topic.is_empty() && !self.all_topics && self.reset.from_file.is_none() => {
                Err(Invalid::new("--reset-offsets", "needs --topic or --all-topics").into())
            }
            () => self.reset.run(session, groups, self.topic, consent).await,
        }
    }
}
