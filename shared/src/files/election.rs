//! The JSON file of `kafka-leader-election`.

use serde::{Deserialize, Serialize};

use super::{json_error, json_line, line_of};
use crate::{
    ids::{PartitionId, TopicPartition},
    input::{self, Invalid, Selection},
};

#[derive(Serialize, Deserialize)]
struct File<'a> {
    #[serde(borrow)]
    partitions: Vec<Row<'a>>,
}

/// The name is borrowed, so that its line can be named.
#[derive(Serialize, Deserialize)]
struct Row<'a> {
    topic: &'a str,
    partition: PartitionId,
}

/// Reads `{"partitions":[{"topic":…,"partition":…}]}`.
pub fn parse(text: &str) -> Result<Vec<Selection>, Invalid> {
    let text = text.trim_start_matches('\u{feff}');
    let file: File = serde_json::from_str(text).map_err(json_error)?;
    if file.partitions.is_empty() {
        return Err(Invalid::new("partitions", "lists no partition"));
    }
    let read = |row: &Row| -> Result<_, Invalid> {
        let partitions = Some([row.partition].into());
        let selection = Selection { topic: input::topic(row.topic)?, partitions };
        selection.check().map(|()| selection)
    };
    let rows = file.partitions.iter();
    rows.map(|row| read(row).map_err(|fault| Invalid::new(line_of(text, row.topic), fault)))
        .collect()
}

pub fn write<'a>(partitions: impl Iterator<Item = &'a TopicPartition>) -> String {
    let rows = partitions.map(|at| Row { topic: &at.topic, partition: at.partition });
    json_line(&File { partitions: rows.collect() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn partitions_survive_a_round_trip_and_a_bad_one_names_its_line() {
        let at = input::topic("orders").unwrap().partition(PartitionId(2));
        assert_eq!(parse(&write([&at].into_iter())), Ok(vec!["orders:2".parse().unwrap()]));
        let fault = parse("{\"partitions\":[\n{\"topic\":\"a\",\"partition\":-1}]}").unwrap_err();
        assert_eq!(fault.to_string(), "line 2: partitions: -1 is negative");
    }
}
