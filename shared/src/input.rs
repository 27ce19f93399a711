//! What people type, in a form or on a command line, and how it is checked.

use std::{collections::BTreeSet, fmt, str::FromStr};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::{
    api::Problem,
    audit::clip,
    facts::{Facts, Gap},
    ids::{BrokerId, GroupId, Offset, PartitionId, Timestamp, TopicName},
    plan::MAX_ITEMS,
    text::{count, is_steering},
};

/// Bad input. Nothing was changed because of it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {cause}")]
pub struct Invalid {
    /// The field or line.
    pub place: String,
    pub cause: String,
}

impl Invalid {
    pub fn new(place: impl ToString, cause: impl ToString) -> Self {
        Self { place: place.to_string(), cause: cause.to_string() }
    }

    /// The same fault, found in another place.
    pub fn at(self, place: impl ToString) -> Self {
        Self::new(place, self.cause)
    }
}

/// A topic, whole or in part.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Selection {
    pub topic: TopicName,
    /// Absent means all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub partitions: Option<BTreeSet<PartitionId>>,
}

impl Selection {
    pub fn whole(topic: TopicName) -> Self {
        Self { topic, partitions: None }
    }

    pub fn check(&self) -> Result<(), Invalid> {
        check_topic_name(&self.topic)?;
        match self.partitions.as_ref().map(BTreeSet::first) {
            Some(None) => Err(Invalid::new("partitions", "is empty; leave it out to mean all")),
            Some(Some(lowest)) if lowest.0 < 0 => {
                Err(Invalid::new("partitions", format!("{lowest} is negative")))
            }
            _ => Ok(()),
        }
    }
}

/// Each selection once, checked. Repeats and long lists could otherwise make a short request dear.
pub fn distinct(selections: &[Selection]) -> Result<Vec<&Selection>, Invalid> {
    if selections.is_empty() {
        return Err(Invalid::new("topics", "choose at least one"));
    }
    check_partition_count(
        selections.iter().flat_map(|it| &it.partitions).map(BTreeSet::len).sum(),
    )?;
    selections.iter().unique().map(|one| one.check().map(|()| one)).collect()
}

pub fn check_partition_count(partitions: usize) -> Result<(), Invalid> {
    let cause = || format!("names more than {}; split it", count(MAX_ITEMS, "partition"));
    if partitions > MAX_ITEMS { Err(Invalid::new("request", cause())) } else { Ok(()) }
}

/// Kafka's `topic` or `topic:0,1`.
impl FromStr for Selection {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let Some((name, list)) = text.split_once(':') else {
            return Ok(Self::whole(topic(text)?));
        };
        // An unset shell variable after the colon must not widen the choice to every partition.
        let chosen =
            partitions(list)?.ok_or_else(|| Invalid::new("partitions", "none follow the colon"))?;
        Ok(Self { topic: topic(name)?, partitions: Some(chosen) })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Groups {
    All,
    Named(BTreeSet<GroupId>),
}

impl fmt::Display for Groups {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::All => f.write_str("all groups"),
            Self::Named(ids) => f.write_str(&crate::text::list(ids)),
        }
    }
}

impl Groups {
    /// The groups meant. Fails where some may be missing: a change must not pass them over.
    pub fn resolve_all<'a>(&'a self, facts: &'a Facts) -> Result<Vec<&'a GroupId>, Problem> {
        let (groups, gap) = self.resolve(facts)?;
        gap.map_or(Ok(groups), |gap| Err(gap.into()))
    }

    /// The groups meant and, for all of them, why some may be missing.
    pub fn resolve<'a>(
        &'a self,
        facts: &'a Facts,
    ) -> Result<(Vec<&'a GroupId>, Option<Gap>), Problem> {
        match self {
            Self::All => {
                let list = facts.group_list()?;
                Ok((list.groups.keys().collect(), list.gap.clone()))
            }
            Self::Named(ids) if ids.is_empty() => {
                Err(Invalid::new("groups", "name at least one").into())
            }
            Self::Named(ids) => {
                ids.iter().try_for_each(check_group_id)?;
                Ok((ids.iter().collect(), None))
            }
        }
    }
}

pub fn check_group_id(id: &GroupId) -> Result<(), Invalid> {
    match id.len() {
        1..=32_767 => Ok(()),
        _ => Err(Invalid::new("group", "a name has 1 to 32,767 bytes")),
    }
}

pub fn check_time(time: Timestamp) -> Result<(), Invalid> {
    if time.0 < 0 { Err(Invalid::new("time", "is before 1970")) } else { Ok(()) }
}

/// A length of time in seconds, from one second to a week.
pub fn check_deadline(seconds: u64) -> Result<(), Invalid> {
    match seconds {
        1..=604_800 => Ok(()),
        _ => Err(Invalid::new("deadline", "must be from one second to seven days")),
    }
}

pub fn check_topic_names(names: &BTreeSet<TopicName>) -> Result<(), Invalid> {
    if names.is_empty() {
        return Err(Invalid::new("topics", "choose at least one"));
    }
    names.iter().try_for_each(|name| check_topic_name(name))
}

pub fn check_topic_name(name: &str) -> Result<(), Invalid> {
    let allowed = |c: char| c.is_ascii_alphanumeric() || ".-_".contains(c);
    if (1..=249).contains(&name.len()) && name.chars().all(allowed) && !matches!(name, "." | "..") {
        return Ok(());
    }
    let rule = "1 to 249 letters, digits, dots, dashes and underscores";
    Err(Invalid::new("topic", format!("{} is not a topic name, which has {rule}", quoted(name))))
}

pub fn topic(text: &str) -> Result<TopicName, Invalid> {
    check_topic_name(tidy(text))?;
    Ok(tidy(text).into())
}

/// A list of topic names.
pub fn topics(text: &str) -> Result<Vec<TopicName>, Invalid> {
    entries(text).map(topic).collect()
}

/// A list of partition numbers. A blank field means all, and gives `None`.
pub fn partitions(text: &str) -> Result<Option<BTreeSet<PartitionId>>, Invalid> {
    if text.trim().is_empty() {
        return Ok(None);
    }
    let read = |entry: &str| match entry.as_bytes() {
        // `1,000` must not pass for partitions 1 and 0.
        [b'0', _, _] => Err(Invalid::new("partitions", "write thousands without a separator")),
        _ => partition(entry),
    };
    let words = entries(text).flat_map(str::split_whitespace);
    let chosen = words.map(read).collect::<Result<BTreeSet<_>, _>>()?;
    if chosen.is_empty() {
        return Err(Invalid::new("partitions", format!("{} names no partition", quoted(text))));
    }
    Ok(Some(chosen))
}

pub fn partition(text: &str) -> Result<PartitionId, Invalid> {
    id("partitions", "a partition number", text).map(PartitionId)
}

pub fn broker(text: &str) -> Result<BrokerId, Invalid> {
    id("brokers", "a broker's id", text).map(BrokerId)
}

fn id(place: &str, kind: &str, text: &str) -> Result<i32, Invalid> {
    let id = whole_number(place, text).ok().and_then(|id| id.try_into().ok()).filter(|id| *id >= 0);
    id.ok_or_else(|| Invalid::new(place, format!("{} is not {kind}", quoted(text))))
}

pub fn offset(text: &str) -> Result<Offset, Invalid> {
    match whole_number("offset", text)? {
        negative @ ..0 => Err(Invalid::new("offset", format!("{negative} is negative"))),
        offset => Ok(Offset(offset)),
    }
}

/// A signed integer, plain or in groups of three: `14,000` as Weir shows it, `14 000` or `14'000`.
/// `14.000` could be either of two numbers, and is refused.
pub fn whole_number(place: &str, text: &str) -> Result<i64, Invalid> {
    // The apostrophe keeps a spreadsheet from rounding it.
    let typed = tidy(text).trim_start_matches('\'');
    // A data frame's `.0`. A float of over 15 digits may have been rounded, so it is refused.
    let whole = typed.strip_suffix(".0").filter(|digits| digits.len() <= 15).unwrap_or(typed);
    let separators = [' ', '\u{a0}', '\u{2009}', '\u{202f}', '\'', '’', '_'];
    let grouped = whole.replace(['−', '–'], "-").replace(separators, ",");
    let in_threes = |value: &i64| crate::text::number(*value) == grouped.trim_start_matches('+');
    let value = grouped.replace(',', "").parse().ok();
    value.filter(|value| !grouped.contains(',') || in_threes(value)).ok_or_else(|| {
        let hint = match typed.starts_with(|c: char| c.is_ascii_digit()) {
            true if typed.contains(['e', 'E']) || whole.ends_with(".0") => {
                "; a spreadsheet may have rounded it"
            }
            true if typed.contains('.') => "; write it without a point",
            _ => "",
        };
        Invalid::new(place, format!("{} is not a whole 64-bit number{hint}", quoted(typed)))
    })
}

/// What stands between commas, semicolons, tabs or line ends, as cells of a spreadsheet are pasted.
pub fn entries(text: &str) -> impl Iterator<Item = &str> {
    text.split([',', ';', '\t', '\r', '\n']).map(tidy).filter(|entry| !entry.is_empty())
}

/// Without the spaces and the invisible marks that come along when something is copied.
pub fn tidy(text: &str) -> &str {
    let is_mark = |c: char| matches!(c, '\u{200b}'..='\u{200d}' | '\u{2060}' | '\u{feff}');
    text.trim_matches(|c: char| c.is_whitespace() || is_steering(c) || is_mark(c))
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", clip(text, 300))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn selections_read_as_in_kafkas_tools() {
        let chosen: Selection = " orders : 2, 0,".parse().unwrap();
        assert_eq!(&*chosen.topic, "orders");
        assert_eq!(chosen.partitions, Some([PartitionId(0), PartitionId(2)].into()));
        assert_eq!("orders".parse(), Ok(Selection::whole("orders".into())));
    }

    #[test]
    fn a_slip_never_means_every_partition() {
        for text in ["orders:", "orders:,", "orders:-1", "orders:one", "orders 1", ":1", ""] {
            assert!(text.parse::<Selection>().is_err(), "{text}");
        }
    }
}
