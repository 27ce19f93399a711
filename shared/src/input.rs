//! What people type, in a form or on a command line, and how it is checked.

use std::{collections::BTreeSet, fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::{
    api::Problem,
    facts::{Facts, Gap},
    ids::{GroupId, Offset, PartitionId, Timestamp, TopicName},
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
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
    Err(Invalid::new("topic", format!("\"{name}\" is not a topic name, which has {rule}")))
}

pub fn topic(text: &str) -> Result<TopicName, Invalid> {
    check_topic_name(text.trim())?;
    Ok(text.trim().into())
}

/// Comma-separated topic names.
pub fn topics(text: &str) -> Result<Vec<TopicName>, Invalid> {
    entries(text).map(topic).collect()
}

/// Comma-separated partition numbers. A blank field means all, and gives `None`.
pub fn partitions(text: &str) -> Result<Option<BTreeSet<PartitionId>>, Invalid> {
    if text.trim().is_empty() {
        return Ok(None);
    }
    let chosen = entries(text).map(partition).collect::<Result<BTreeSet<_>, _>>()?;
    if chosen.is_empty() {
        return Err(Invalid::new("partitions", format!("\"{text}\" names no partition")));
    }
    Ok(Some(chosen))
}

pub fn partition(text: &str) -> Result<PartitionId, Invalid> {
    let id = text.trim().parse().ok().filter(|id: &PartitionId| id.0 >= 0);
    id.ok_or_else(|| Invalid::new("partitions", format!("\"{text}\" is not a partition number")))
}

pub fn offset(text: &str) -> Result<Offset, Invalid> {
    match whole_number("offset", text)? {
        negative @ ..0 => Err(Invalid::new("offset", format!("{negative} is negative"))),
        offset => Ok(Offset(offset)),
    }
}

/// A signed integer, plain or with commas between thousands, as Weir itself shows them.
pub fn whole_number(place: &str, text: &str) -> Result<i64, Invalid> {
    let text = text.trim().replace('−', "-");
    let value = text.replace(',', "").parse::<i64>().ok();
    let unsigned = text.trim_start_matches('+');
    value.filter(|value| !text.contains(',') || crate::text::number(*value) == unsigned).ok_or_else(
        || {
            let rounded = text.contains(['e', 'E']) && text.starts_with(|c: char| c.is_numeric());
            let hint = if rounded { "; a spreadsheet may have rounded it" } else { "" };
            Invalid::new(place, format!("\"{text}\" is not a whole 64-bit number{hint}"))
        },
    )
}

fn entries(text: &str) -> impl Iterator<Item = &str> {
    text.split([',', '\n']).map(str::trim).filter(|entry| !entry.is_empty())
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

    #[test]
    fn numbers_are_exact_or_refused() {
        for (text, value) in [("+5", 5), (" -1,000 ", -1000), ("−7", -7), ("14,000", 14_000)] {
            assert_eq!(whole_number("n", text), Ok(value));
        }
        assert_eq!(offset("9223372036854775807"), Ok(Offset(i64::MAX)));
        for text in ["1,5", "1.000", "1.2E+15", "9223372036854775808", "", "-1"] {
            assert!(offset(text).is_err(), "{text}");
        }
    }
}
