//! The JSON file of `kafka-delete-records`.

use std::collections::{BTreeMap, btree_map::Entry};

use serde::Deserialize;
use serde_json::{json, value::RawValue};

use super::{check_version, json_error, json_line};
use crate::{
    ids::{Offset, TopicPartition},
    input::{self, Invalid},
    ops::delete_records::{Boundary, Cut, DeleteRecords},
};

#[derive(Deserialize)]
struct File<'a> {
    version: Option<i64>,
    #[serde(borrow)]
    partitions: Vec<Row<'a>>,
}

/// The numbers stay raw, so that they are read exactly and their line can be named.
#[derive(Deserialize)]
struct Row<'a> {
    topic: String,
    #[serde(borrow)]
    partition: &'a RawValue,
    #[serde(borrow)]
    offset: &'a RawValue,
}

/// Reads `{"version":1,"partitions":[{"topic":…,"partition":…,"offset":…}]}`, where an offset of
/// -1 means everything.
pub fn parse(text: &str) -> Result<DeleteRecords, Invalid> {
    let text = text.trim_start_matches('\u{feff}');
    let file: File = serde_json::from_str(text).map_err(json_error)?;
    check_version(file.version)?;
    if file.partitions.is_empty() {
        return Err(Invalid::new("partitions", "lists no partition"));
    }
    let mut boundaries = BTreeMap::new();
    for row in &file.partitions {
        let line = || super::line_of(text, row.offset.get());
        let (at, before) = row.read().map_err(|fault| Invalid::new(line(), fault))?;
        match boundaries.entry(at) {
            Entry::Occupied(earlier) if *earlier.get() != before => {
                let cause = format!("{} is listed twice with different offsets", earlier.key());
                return Err(Invalid::new(line(), cause));
            }
            entry => entry.or_insert(before),
        };
    }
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
    json_line(&json!({ "version": 1, "partitions": cuts.iter().map(row).collect::<Vec<_>>() }))
}

impl Row<'_> {
    fn read(&self) -> Result<(TopicPartition, Boundary), Invalid> {
        let partition = input::partition(self.partition.get().trim_matches('"'))?;
        let before = match input::whole_number("offset", self.offset.get().trim_matches('"'))? {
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
    use crate::{files::decode, ids::PartitionId};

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

    #[test]
    fn a_file_from_powershell_reads_the_same() {
        let clean = file(&[("0", "5")]);
        let units = format!("\u{feff}{clean}");
        let bytes: Vec<u8> = units.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(parse(&decode(&bytes).unwrap()).unwrap(), parse(&clean).unwrap());
    }

    #[test]
    fn a_doubtful_file_names_the_line_and_the_cause() {
        let cases = [
            (file(&[("0", "5"), ("0", "6")]), "line 3: orders-0 is listed twice"),
            (file(&[("0", "1.2E+15")]), "line 2: offset: \"1.2E+15\" is not a whole"),
            (file(&[("0", "1"), ("1", "-2")]), "line 3: offset: -2 is negative"),
            (file(&[("-1", "1")]), "line 2: partitions: \"-1\" is not a partition"),
            (file(&[]), "partitions: lists no partition"),
            ("{\"version\":2,\"partitions\":[]}".into(), "version: is 2"),
            ("{\n}".into(), "line 2 column 1: missing field `partitions`"),
        ];
        for (text, start) in cases {
            let message = parse(&text).unwrap_err().to_string();
            assert!(message.starts_with(start), "{message}");
        }
    }
}
