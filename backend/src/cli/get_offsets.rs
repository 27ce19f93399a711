//! `weir get-offsets`.

use std::ops::RangeInclusive;

use regex::Regex;
use weir_shared::{
    api::{OffsetFound, OffsetQuery, Page, Problem, ProblemCode},
    ids::{PartitionId, Timestamp},
    input::{self, Invalid, Selection},
    kafka::Position,
    views::TopicOutline,
};

use super::{Exit, Session, values};
use crate::error::Result;

#[derive(clap::Args)]
#[command(
    after_help = "Prints topic:partition:offset, and nothing for a partition where no record matches the time."
)]
pub struct Args {
    /// A regular expression for whole names [default: every topic]
    #[arg(long, value_name = "PATTERN", value_parser = pattern)]
    topic: Option<Regex>,
    /// Only these partitions
    #[arg(long, value_name = "0,1", value_delimiter = ',', value_parser = input::partition)]
    partitions: Vec<PartitionId>,
    /// Patterns, each with a partition or a range whose end is excluded: a:1,b:0-3,c,d:5-,:-3
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = rule)]
    #[arg(conflicts_with_all = ["topic", "partitions"])]
    topic_partitions: Vec<Rule>,
    /// Leave out Kafka's own topics
    #[arg(long)]
    exclude_internal_topics: bool,
    /// latest or -1, earliest or -2, max-timestamp or -3, milliseconds since 1970, or a date and time
    #[arg(long, default_value = "latest", value_parser = position, allow_negative_numbers = true)]
    time: Position,
    /// The older name of --bootstrap-server
    #[arg(long, value_name = "HOST:PORT,…", help_heading = "Connection")]
    pub broker_list: Option<String>,
}

#[derive(Clone)]
struct Rule {
    topic: Regex,
    partitions: RangeInclusive<i32>,
}

impl Args {
    pub async fn run(self, Session { client, out }: &Session) -> Result<Exit> {
        let all: Page<TopicOutline> = client.get(&client.on_cluster("partitions")?).await?;
        let topics: Vec<_> = all.items.iter().filter_map(|topic| self.select(topic)).collect();
        // A pattern that is just the name of a topic that was found leaves nothing to be missed.
        let is_pattern = |one: &Selection| {
            Some(whole_name(&one.topic).as_str()) == self.topic.as_ref().map(Regex::as_str)
        };
        let is_named = topics.iter().any(is_pattern);
        out.note_scope("topics", all.hidden && !is_named);
        if topics.is_empty() {
            if let Some(gap) = all.gap {
                return Err(Problem::from(gap).into());
            }
            let patterns =
                self.topic.iter().chain(self.topic_partitions.iter().map(|rule| &rule.topic));
            let patterns = patterns.map(|one| format!(" {}", as_typed(one))).collect::<String>();
            let message = format!("No partition matches{patterns}.");
            return Err(Problem::new(ProblemCode::NotFound, message).into());
        }
        let query = OffsetQuery { topics, at: self.time };
        let page: Page<OffsetFound> = client.post(&client.on_cluster("offsets")?, &query).await?;
        for OffsetFound { topic, partition, offset, gap, .. } in &page.items {
            match (offset, gap) {
                (_, Some(gap)) => out.warn(format!("error: {topic}:{partition}: {gap}")),
                (Some(offset), None) => out.say(format!("{topic}:{partition}:{offset}")),
                (None, None) => {}
            }
        }
        out.document(&page);
        let listed_all = is_named || out.report_gap("topics", all.gap.as_ref());
        Ok(Exit::done_if(listed_all && page.items.iter().all(|found| found.gap.is_none())))
    }

    fn select(&self, topic: &TopicOutline) -> Option<Selection> {
        let is_named = self.topic.as_ref().is_none_or(|pattern| pattern.is_match(&topic.name));
        if !is_named || (topic.internal && self.exclude_internal_topics) {
            return None;
        }
        let rules = self.topic_partitions.iter().filter(|rule| rule.topic.is_match(&topic.name));
        let ranges: Vec<_> = rules.map(|rule| &rule.partitions).collect();
        let is_chosen = |id: &PartitionId| match self.topic_partitions.is_empty() {
            true => self.partitions.is_empty() || self.partitions.contains(id),
            false => ranges.iter().any(|range| range.contains(&id.0)),
        };
        let chosen = topic.partitions.iter().copied().filter(is_chosen).collect();
        let selection = Selection { topic: topic.name.clone(), partitions: Some(chosen) };
        selection.check().is_ok().then_some(selection)
    }
}

/// As in Kafka's tool, a comma separates alternatives and spaces mean nothing.
fn pattern(text: &str) -> Result<Regex, regex::Error> {
    let alternatives = text.replace(',', "|").replace(' ', "");
    Regex::new(&whole_name(alternatives.trim_matches(['"', '\''])))
}

fn whole_name(pattern: &str) -> String {
    format!("^(?:{pattern})$")
}

fn as_typed(pattern: &Regex) -> &str {
    let inner = pattern.as_str().strip_prefix("^(?:").and_then(|rest| rest.strip_suffix(")$"));
    inner.unwrap_or(pattern.as_str())
}

fn rule(text: &str) -> Result<Rule, Invalid> {
    let (topic, partitions) = text.split_once(':').unwrap_or((text, ""));
    let topic = pattern(if topic.is_empty() { ".*" } else { topic });
    let bound = |text: &str| (!text.is_empty()).then(|| input::partition(text)).transpose();
    let (first, last) = match partitions.split_once('-') {
        Some((from, to)) => (bound(from)?, bound(to)?.map(|end| PartitionId(end.0 - 1))),
        None => (bound(partitions)?, bound(partitions)?),
    };
    let partitions = first.map_or(0, |id| id.0)..=last.map_or(i32::MAX, |id| id.0);
    Ok(Rule { topic: topic.map_err(|error| Invalid::new("pattern", error))?, partitions })
}

fn position(text: &str) -> Result<Position, &'static str> {
    match text.trim() {
        "latest" | "-1" => Ok(Position::End),
        "earliest" | "-2" => Ok(Position::Start),
        "max-timestamp" | "-3" => Ok(Position::MaxTimestamp),
        "earliest-local" | "-4" | "latest-tiered" | "-5" | "earliest-pending-upload" | "-6" => {
            Err("Weir does not look up the offsets of tiered storage")
        }
        other => match other.parse() {
            Ok(millis @ 0..) => Ok(Position::Time(Timestamp(millis))),
            _ => values::time(other).map(Position::Time).map_err(|_| {
                "write latest, earliest, max-timestamp, milliseconds since 1970, or a time such as \
                 2026-03-01T14:30Z"
            }),
        },
    }
}
