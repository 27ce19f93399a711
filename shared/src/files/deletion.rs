//! The JSON file of `kafka-delete-records`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;

use super::json::{self, Number};
use crate::{
    ids::{Offset, TopicPartition},
    input::{self, Invalid},
    ops::delete_records::{Boundary, Cut, DeleteRecords},
};

#[derive(Deserialize)]
struct Row<'a> {
    topic: String,
    #[serde(borrow)]
    partition: Number<'a>,
    #[serde(borrow)]
    offset: Number<'a>,
}

/// Reads `{"version":1,"partitions":[{"topic":…,"partition":…,"offset":…}]}`, where an offset of
/// -1 means everything.
pub fn parse(text: &str) -> Result<DeleteRecords, Invalid> {
    let mut boundaries = BTreeMap::new();
    json::rows(text, "partition", |row: Row| {
        let (at, before) = row.read()?;
        match boundaries.insert(at.clone(), before).is_some_and(|earlier| earlier != before) {
            true => Err(Invalid::new(at, "is listed twice with different offsets")),
            false => Ok(()),
        }
    })?;
    let cut = |(at, before): (TopicPartition, _)| Cut {
        topic: at.topic,
        partitions: Some([at.partition].into()),
        before,
    };
    Ok(DeleteRecords { cuts: boundaries.into_iter().map(cut).collect(), backup: false })
}

/// The file that deletes each partition's records before an offset, or with `None` all of them.
pub fn write(cuts: &[(TopicPartition, Option<Offset>)]) -> String {
    let row = |(at, before): &(TopicPartition, Option<Offset>)| {
        let offset = before.map_or(-1, |offset| offset.0);
        json!({ "topic": at.topic, "partition": at.partition, "offset": offset })
    };
    json::line(&json!({ "version": 1, "partitions": cuts.iter().map(row).collect::<Vec<_>>() }))
}

impl Row<'_> {
    fn read(&self) -> Result<(TopicPartition, Boundary), Invalid> {
        let partition = self.partition.partition()?;
        let before = match input::whole_number("offset", self.offset.text())? {
            -1 => Boundary::End,
            offset @ 0.. => Boundary::Offset(Offset(offset)),
            other => {
                let cause = format!("{other} is negative, and only -1 (everything) may be");
                return Err(Invalid::new("offset", cause));
            }
        };
        Ok((input::topic(&self.topic)?.partition(partition), before))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ids::PartitionId;

    fn file(rows: &[(&str, &str)]) -> String {
        let row = |(partition, offset): &(_, _)| {
            format!("\r\n{{\"topic\":\"orders\",\"partition\":{partition},\"offset\":{offset}}}")
        };
        format!("{{\"partitions\":[{}]}}", rows.iter().map(row).collect::<Vec<_>>().join(","))
    }

    #[test]
    fn offsets_stay_exact_and_minus_one_means_everything() {
        let cuts = parse(&file(&[("1", "-1"), ("0", "9007199254740993")])).unwrap().cuts;
        let boundaries: Vec<_> = cuts.iter().map(|cut| cut.before).collect();
        assert_eq!(boundaries, [Boundary::Offset(Offset(9_007_199_254_740_993)), Boundary::End]);
    }

    #[test]
    fn a_written_file_reads_back() {
        let at = |partition| input::topic("orders").unwrap().partition(PartitionId(partition));
        let written = write(&[(at(0), Some(Offset(5))), (at(1), None)]);
        assert_eq!(parse(&written).unwrap(), parse(&file(&[("0", "5"), ("1", "-1")])).unwrap());
    }
}
