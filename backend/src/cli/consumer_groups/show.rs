//! `weir consumer-groups --list` and `--describe`.

use clap::builder::PossibleValuesParser;
use itertools::Itertools;
use weir_shared::{
    api::Page,
    facts::Gap,
    input::{Groups, Invalid},
    kafka::Member,
    text::count,
    views::{GroupDetail, GroupRow},
};

use super::only;
use crate::{
    cli::{
        Exit, Session,
        output::Output,
        table::{self, Cell, harmless},
    },
    error::Result,
};

const PRINTED_AT_ONCE: usize = 32 << 10;

const STATES: [&str; 9] = [
    "Stable",
    "Empty",
    "PreparingRebalance",
    "CompletingRebalance",
    "Assigning",
    "Reconciling",
    "NotReady",
    "Dead",
    "Unknown",
];

#[derive(clap::Args)]
#[command(next_help_heading = "List and describe")]
pub struct Show {
    /// Show the state. With --list, a value keeps only the groups in those states
    #[arg(long, value_name = "STATE,…", num_args = 0..=1, value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(STATES), hide_possible_values = true)]
    #[arg(conflicts_with_all = only(&["list", "describe"]))]
    state: Option<Vec<String>>,
    /// With --list: show the type. A value keeps only the groups of those types
    #[arg(long = "type", value_name = "TYPE,…", num_args = 0..=1, value_delimiter = ',')]
    #[arg(value_parser = ["classic", "consumer", "streams", "share"], ignore_case = true)]
    #[arg(conflicts_with_all = only(&["list"]))]
    kind: Option<Vec<String>>,
    /// With --describe: show each partition's commit and lag, which is the default
    #[arg(long, conflicts_with_all = only(&["describe"]), conflicts_with_all = ["state", "members"])]
    offsets: bool,
    /// With --describe: show the members
    #[arg(long, conflicts_with_all = only(&["describe"]), conflicts_with = "state")]
    members: bool,
    /// With --describe: show whether it keeps up, and its lag in time, from a server's history
    #[arg(long, conflicts_with_all = only(&["describe"]))]
    #[arg(conflicts_with_all = ["state", "members", "offsets", "verbose"])]
    pub status: bool,
    /// With --members: add each one's partitions
    #[arg(long, conflicts_with_all = only(&["describe"]))]
    verbose: bool,
}

impl Show {
    pub async fn list(&self, Session { client, out }: &Session) -> Result<Exit> {
        let (brief, all) = (!out.is_json(), u32::MAX);
        let route = client.on_cluster(&format!("groups?live=true&brief={brief}&limit={all}"))?;
        let mut page: Page<GroupRow> = client.get(&route).await?;
        let admits = |filter: &Option<Vec<String>>, value: &str| {
            let wanted = filter.as_deref().unwrap_or_default();
            wanted.is_empty() || wanted.iter().any(|one| one.eq_ignore_ascii_case(value))
        };
        page.items.retain(|group| {
            admits(&self.state, &group.state) && admits(&self.kind, &group.kind.to_string())
        });
        page.total = page.items.len();
        let rows = page.items.iter();
        let rows = rows.map(|one| [one.name.to_string(), one.kind.to_string(), one.state.clone()]);
        match (&self.kind, &self.state) {
            (None, None) => rows.for_each(|[name, ..]| out.say(name)),
            (Some(_), None) => {
                out.table(["GROUP", "TYPE"], rows.map(|[name, kind, _]| [name, kind]))
            }
            (None, Some(_)) => {
                out.table(["GROUP", "STATE"], rows.map(|[name, _, state]| [name, state]))
            }
            (Some(_), Some(_)) => out.table(["GROUP", "TYPE", "STATE"], rows),
        }
        out.document(&page);
        out.note_scope("groups", page.hidden);
        Ok(Exit::done_if(out.report_gap("groups", page.gap.as_ref())))
    }

    pub async fn describe(
        &self,
        Session { client, out }: &Session,
        groups: &Groups,
    ) -> Result<Exit> {
        if self.state.as_ref().is_some_and(|states| !states.is_empty()) {
            return Err(Invalid::new("--state", "takes no value with --describe").into());
        }
        if self.verbose && !self.members {
            return Err(Invalid::new("--verbose", "goes only with --members").into());
        }
        let page: Page<GroupDetail> =
            client.post(&client.on_cluster("describe-groups")?, groups).await?;
        out.note_scope("groups", page.hidden);
        let mut complete = out.report_gap("groups", page.gap.as_ref());
        if self.state.is_some() {
            print_states(out, &page.items);
        } else {
            let mut text = String::new();
            for group in &page.items {
                let GroupDetail { name, kind, state, members, gap, .. } = group;
                let (name, members) = (harmless(name), count(members.len(), "member"));
                text +=
                    &format!("\nGroup {name} ({kind}) is {}, with {members}.\n", harmless(state));
                match self.members {
                    true => write_members(&mut text, group, self.verbose),
                    false => write_offsets(&mut text, group),
                }
                // A gap is told right after its group.
                if text.len() > PRINTED_AT_ONCE || gap.is_some() {
                    out.print(&text);
                    text.clear();
                    complete &= self.members || out.report_gap("offsets", gap.as_ref());
                }
            }
            out.print(&text);
        }
        if let (Groups::Named(asked), None) = (groups, &page.gap) {
            for missing in asked.iter().filter(|id| page.items.iter().all(|one| one.name != **id)) {
                out.warn(format!("error: There is no group {missing}."));
                complete = false;
            }
        }
        out.document(&page);
        Ok(Exit::done_if(complete))
    }
}

fn print_states(out: &Output, groups: &[GroupDetail]) {
    let row = |GroupDetail { name, kind, state, members, .. }: &GroupDetail| {
        [name.to_string(), kind.to_string(), state.clone(), members.len().to_string()]
    };
    out.table(["GROUP", "TYPE", "STATE", "#MEMBERS"], groups.iter().map(row));
}

fn write_members(text: &mut String, group: &GroupDetail, verbose: bool) {
    let row = |Member { id, host, client_id, assigned, .. }: &Member| {
        let by_topic = assigned.iter().sorted().chunk_by(|at| &at.topic);
        let mut topics = by_topic.into_iter().map(|(topic, partitions)| {
            format!("{topic}:{}", partitions.map(|at| at.partition).join(","))
        });
        let assignment = if verbose { topics.join(";") } else { String::new() };
        let (name, partitions) = (group.name.to_string(), assigned.len().to_string());
        [name, id.clone(), host.clone(), client_id.clone(), partitions, assignment]
    };
    let last = if verbose { "ASSIGNMENT" } else { "" };
    let headings = ["GROUP", "CONSUMER-ID", "HOST", "CLIENT-ID", "#PARTITIONS", last];
    table::write(text, headings, group.members.iter().map(row));
}

fn write_offsets(text: &mut String, group: &GroupDetail) {
    let rows = group.partitions.iter().map(|row| {
        let member = row.member.and_then(|index| group.members.get(index));
        let remark = row.log.zip(row.commit).and_then(|(log, commit)| log.remark(commit));
        let figure = |figure: Option<i64>| figure.map_or("-".into(), Cell::Number);
        let of_member = |field: fn(&Member) -> &str| member.map_or("-", field).into();
        [
            Cell::from(&*group.name),
            Cell::from(&*row.topic),
            Cell::Number(row.partition.0.into()),
            figure(row.commit.map(|commit| commit.0)),
            figure(row.log.map(|log| log.end.0)),
            figure(row.lag.map(u64::cast_signed)),
            of_member(|member| &member.id),
            of_member(|member| &member.host),
            of_member(|member| &member.client_id),
            row.gap.as_ref().map(Gap::to_string).or(remark).unwrap_or_default().into(),
        ]
    });
    let headings = [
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
    ];
    table::write(text, headings, rows);
}
