//! `weir consumer-groups`.

use clap::ArgGroup;
use weir_shared::{
    api::Page,
    facts::Gap,
    ids::GroupId,
    input::{self, Groups, Selection},
    ops::reset_offsets::{ResetOffsets, Scope, Target},
    views::{GroupDetail, GroupRow},
};

use super::{Exit, Session, change::Consent, output::cell};
use crate::error::Result;

#[derive(clap::Args)]
#[command(
    group = ArgGroup::new("action").required(true),
    group = ArgGroup::new("groups"),
    group = ArgGroup::new("scope").conflicts_with_all(["list", "describe"]),
    group = ArgGroup::new("to").conflicts_with_all(["list", "describe"]),
)]
pub struct Args {
    /// List the groups' names
    #[arg(long, group = "action", conflicts_with = "groups")]
    list: bool,
    /// Show commits, lag and members
    #[arg(long, group = "action", requires = "groups")]
    describe: bool,
    /// Choose where stopped groups resume. A dry run unless --execute is given
    #[arg(long, group = "action", requires_all = ["groups", "scope", "to"])]
    reset_offsets: bool,

    /// A group; repeat it for more
    #[arg(long, group = "groups", allow_hyphen_values = true)]
    group: Vec<String>,
    /// Every group
    #[arg(long, group = "groups")]
    all_groups: bool,
    /// A topic, or some of its partitions; repeat it for more
    #[arg(long, value_name = "TOPIC[:0,1]", group = "scope")]
    topic: Vec<Selection>,
    /// Every partition on which the group has a commit
    #[arg(long, group = "scope")]
    all_topics: bool,

    /// To the start of the log
    #[arg(long, group = "to", help_heading = "Reset")]
    to_earliest: bool,
    /// To the end of the log
    #[arg(long, group = "to", help_heading = "Reset")]
    to_latest: bool,
    /// Forwards, or with a negative number back, but not out of the log
    #[arg(
        long,
        value_name = "N",
        group = "to",
        help_heading = "Reset",
        allow_hyphen_values = true
    )]
    #[arg(value_parser = |text: &str| input::whole_number("shift", text))]
    shift_by: Option<i64>,

    /// Apply the reset, as in Kafka's tool
    #[arg(long, conflicts_with = "dry_run", help_heading = "Consent")]
    execute: bool,
    #[command(flatten)]
    consent: Consent,
}

impl Args {
    pub async fn run(self, session: &Session) -> Result<Exit> {
        let groups = match self.all_groups {
            true => Groups::All,
            false => Groups::Named(self.group.into_iter().map(GroupId::from).collect()),
        };
        if self.list {
            return list(session).await;
        }
        if self.describe {
            return describe(session, &groups).await;
        }
        let scope = if self.all_topics { Scope::AllTopics } else { Scope::Topics(self.topic) };
        let to = match self.shift_by {
            Some(shift) => Target::ShiftBy(shift),
            None if self.to_latest => Target::Latest,
            None => Target::Earliest,
        };
        let yes = self.execute || self.consent.yes;
        let consent = Consent { yes, dry_run: !yes, ..self.consent };
        session.change(ResetOffsets { groups, scope, to, when_empty: None }, &consent).await
    }
}

async fn list(session @ Session { client, out }: &Session) -> Result<Exit> {
    let route = client.on_cluster(&format!("groups?live=true&limit={}", u32::MAX))?;
    let page: Page<GroupRow> = client.get(&route).await?;
    page.items.iter().for_each(|group| out.say(&*group.name));
    out.document(&page);
    Ok(Exit::done_if(!report_gap(session, page.gap.as_ref())))
}

async fn describe(session @ Session { client, out }: &Session, groups: &Groups) -> Result<Exit> {
    let page: Page<GroupDetail> =
        client.post(&client.on_cluster("describe-groups")?, groups).await?;
    let mut complete = !report_gap(session, page.gap.as_ref());
    for group in &page.items {
        let rows = group.partitions.iter().map(|row| {
            let member = row.member.and_then(|index| group.members.get(index));
            let remark = row.log.zip(row.commit).and_then(|(log, commit)| log.remark(commit));
            [
                group.name.to_string(),
                row.topic.to_string(),
                row.partition.to_string(),
                cell(row.commit),
                cell(row.log.map(|log| log.end)),
                cell(row.lag),
                cell(member.map(|member| &member.id)),
                cell(member.map(|member| &member.host)),
                cell(member.map(|member| &member.client_id)),
                row.gap.as_ref().map(Gap::to_string).or(remark).unwrap_or_default(),
            ]
        });
        let members = weir_shared::text::count(group.members.len(), "member");
        out.say("");
        out.say(format!(
            "Group {} ({}) is {}, with {members}.",
            group.name, group.kind, group.state
        ));
        out.table(
            [
                "GROUP",
                "TOPIC",
                "PARTITION",
                "CURRENT-OFFSET",
                "LOG-END-OFFSET",
                "LAG",
                "CONSUMER-ID",
                "HOST",
                "CLIENT-ID",
                "NOTE",
            ],
            rows,
        );
        complete &= group.gap.is_none();
    }
    if let (Groups::Named(asked), None) = (groups, &page.gap) {
        for missing in asked.iter().filter(|id| page.items.iter().all(|group| group.name != **id)) {
            out.warn(format!("error: There is no group {missing}."));
            complete = false;
        }
    }
    out.document(&page);
    Ok(Exit::done_if(complete))
}

fn report_gap(session: &Session, gap: Option<&Gap>) -> bool {
    gap.inspect(|gap| session.out.warn(format!("error: Some groups may be missing: {gap}")))
        .is_some()
}
