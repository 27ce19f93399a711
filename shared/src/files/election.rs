//! The JSON file of `kafka-leader-election`.

use serde::Deserialize;

use super::json::{self, Number};
use crate::{
    ids::TopicPartition,
    input::{self, Invalid, Selection},
};

#[derive(Deserialize)]
struct Row<'a> {
    topic: String,
    #[serde(borrow)]
    partition: Number<'a>,
}

/// Reads `{"partitions":[{"topic":…,"partition":…}]}`.
pub fn parse(text: &str) -> Result<Vec<Selection>, Invalid> {
    let mut selections = Vec::new();
    json::rows(text, "partition", |row: Row| {
        let partitions = Some([row.partition.partition()?].into());
        selections.push(Selection { topic: input::topic(&row.topic)?, partitions });
        Ok(())
    })?;
    Ok(selections)
}

pub fn write<'a>(partitions: impl Iterator<Item = &'a TopicPartition>) -> String {
    #[derive(serde::Serialize)]
    struct File<'a> {
        partitions: Vec<&'a TopicPartition>,
    }
    json::line(&File { partitions: partitions.collect() })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ids::PartitionId;

    #[test]
    fn partitions_survive_a_round_trip_and_a_bad_one_names_its_line() {
        let at = input::topic("orders").unwrap().partition(PartitionId(2));
        assert_eq!(parse(&write([&at].into_iter())), Ok(vec!["orders:2".parse().unwrap()]));
        let fault = parse("{\"partitions\":[\n{\"topic\":\"a\",\"partition\":-1}]}").unwrap_err();
        assert_eq!(fault.to_string(), "line 2: partition: \"-1\" is not a partition number");
    }
}
