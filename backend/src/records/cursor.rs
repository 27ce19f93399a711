//! A cut through a topic, as text that fits an address: `a.TOPICID.0-15.1-7`.

use std::{collections::BTreeMap, fmt, str::FromStr};

use weir_shared::{
    ids::{Offset, PartitionId, TopicId},
    input::Invalid,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    Newer,
    Older,
}

#[derive(Debug, PartialEq)]
pub struct Cursor {
    pub direction: Direction,
    pub topic_id: Option<TopicId>,
    /// None for a partition that could not be read, so that every page can say so.
    pub offsets: BTreeMap<PartitionId, Option<Offset>>,
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let direction = if self.direction == Direction::Newer { 'a' } else { 'b' };
        write!(f, "{direction}.{}", self.topic_id.as_deref().unwrap_or_default())?;
        self.offsets.iter().try_for_each(|(partition, offset)| match offset {
            Some(offset) => write!(f, ".{partition}-{offset}"),
            None => write!(f, ".{partition}"),
        })
    }
}

impl FromStr for Cursor {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        parse(text).ok_or_else(|| Invalid::new("cursor", "is not one that Weir gave"))
    }
}

fn parse(text: &str) -> Option<Cursor> {
    let mut parts = text.split('.');
    let direction = match parts.next()? {
        "a" => Direction::Newer,
        "b" => Direction::Older,
        _ => return None,
    };
    let topic_id = Some(parts.next()?).filter(|id| !id.is_empty()).map(TopicId::from);
    let place = |part: &str| match part.split_once('-') {
        Some((partition, offset)) => Some((
            partition.parse().ok()?,
            Some(offset.parse().ok().filter(|at| *at >= Offset(0))?),
        )),
        None => Some((part.parse().ok()?, None)),
    };
    let offsets: BTreeMap<_, _> = parts.map(place).collect::<Option<_>>()?;
    (!offsets.is_empty()).then_some(Cursor { direction, topic_id, offsets })
}
