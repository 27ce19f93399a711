//! Mutations of a backup's files.

use std::fs;

use prost::Message;
use serde_json::json;
use tokio_util::sync::CancellationToken;
use weir_shared::{
    backup::{Part, Span},
    ids::{Offset, PartitionId},
};

use super::{
    format::{Header, Manifest, Record, empty_part, hex, is_hex_id},
    ledger::Ledger,
    reader::PartReader,
    storage::Place,
};
use crate::mutation::fuzz;

/// A part's manifest, its records, and its file.
fn part() -> (Part, Vec<u8>, Vec<u8>) {
    let mut part = empty_part(Span { partition: PartitionId(0), start: Offset(0), end: Offset(3) });
    let mut plain = Vec::new();
    for offset in 0..3 {
        let headers = vec![Header { name: "trace".into(), value: None }];
        let (key, value) = ((offset > 0).then(|| "key".into()), Some("value".into()));
        let record = Record { offset, timestamp: offset - 1, key, value, headers };
        record.count_in(&mut part);
        plain.extend(record.encode_length_delimited_to_vec());
    }
    let file = zstd::bulk::compress(&plain, 1).unwrap();
    (
        Part { bytes: file.len() as u64, sha256: hex(openssl::sha::sha256(&file)), ..part },
        plain,
        file,
    )
}

#[test]
fn a_part_verifies_only_as_it_was_written() {
    let (runtime, dir) = (tokio::runtime::Runtime::new().unwrap(), tempfile::tempdir().unwrap());
    let _entered = runtime.enter();
    let storage = Place::Directory(dir.path().into()).open().unwrap();
    let ((part, plain, file), stop) = (part(), CancellationToken::new());
    let verifies = |bytes: &[u8], part: &Part| {
        fs::write(dir.path().join("0.zst"), bytes).unwrap();
        PartReader::verify(&storage, &"0.zst".into(), part, &stop).is_ok()
    };
    fuzz(&[&file], |bytes| {
        assert_eq!(verifies(bytes, &part), bytes == file);
        bytes == file
    });
    // With a checksum that holds, the records themselves are decoded.
    fuzz(&[plain], |bytes| {
        let file = zstd::bulk::compress(bytes, 1).unwrap();
        let sha256 = hex(openssl::sha::sha256(&file));
        verifies(&file, &Part { bytes: file.len() as u64, sha256, ..part.clone() })
    });
}

#[test]
fn a_manifest_leads_nowhere_but_into_its_own_folder() {
    let id = "0123456789abcdef-0";
    let manifest = json!({
        "format": 1, "id": id, "cluster_id": "c", "topic": "t", "topic_id": null, "run": "r",
        "actor": "a", "created_at": 1, "expires_at": 2, "parts": [part().0], "folder": &id[..16],
    });
    fuzz(&[manifest.to_string()], |bytes| {
        let Ok(Manifest { backup, folder }) = Manifest::parse(bytes, &"c".into(), &id.into())
        else {
            return false;
        };
        assert!(backup.format <= 1 && is_hex_id(&folder) && &*backup.row().id == id);
        assert!(backup.parts.iter().all(|part| backup.part(part.span.partition) == Some(part)));
        true
    });
}

#[test]
fn a_ledger() {
    let seed = r#"{"placed":[{"record":0,"offset":7,"count":2}],"in_doubt":{"from":9,"count":1}}"#;
    fuzz(&[seed], |bytes| {
        let Ok(mut ledger) = serde_json::from_slice::<Ledger>(bytes) else { return false };
        let (written, end) = (ledger.written(), ledger.end().unwrap_or(Offset(0)));
        ledger.record_at(end);
        ledger.place(written, end);
        assert!(ledger.written() >= written);
        true
    });
}
