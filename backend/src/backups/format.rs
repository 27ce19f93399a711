//! What a backup consists of, and where each piece lies. `docs/backups.md` describes the same.

use anyhow::{Result, ensure};
use bytes::Bytes;
use object_store::path::Path;
use serde::{Deserialize, Serialize};
use weir_shared::{
    backup::{Backup, Part, Span},
    ids::{BackupId, ClusterId, PartitionId, Timestamp},
};

use crate::kafka::{BadHeader, Raw};

pub const VERSION: u32 = 1;
const NO_TIMESTAMP: i64 = -1;

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    #[serde(flatten)]
    pub backup: Backup,
    /// Where its parts are. Each attempt at a backup has its own, so that a process which has lost
    /// its run can neither overwrite nor remove what the run's new owner wrote.
    pub folder: String,
}

impl Manifest {
    pub fn parse(json: &[u8], cluster: &ClusterId, id: &BackupId) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let Versioned { format } = serde_json::from_slice(json)?;
        ensure!(format <= VERSION, "a newer Weir wrote it; upgrade this one");
        let manifest: Self = serde_json::from_slice(json)?;
        let Self { backup, folder } = &manifest;
        ensure!(backup.id == *id && backup.cluster_id == *cluster, "its manifest is another's");
        let is_sorted = backup.parts.is_sorted_by(|a, b| a.span.partition < b.span.partition);
        ensure!(is_sorted && is_hex_id(folder), "its manifest is damaged");
        Ok(manifest)
    }
}

/// A part is zstd frames of these, each with its length before it, in the order of their offsets.
#[derive(Clone, PartialEq, prost::Message)]
#[prost(skip_debug)]
pub struct Record {
    #[prost(int64, tag = 1)]
    pub offset: i64,
    #[prost(int64, tag = 2)]
    pub timestamp: i64,
    #[prost(bytes = "bytes", optional, tag = 3)]
    pub key: Option<Bytes>,
    #[prost(bytes = "bytes", optional, tag = 4)]
    pub value: Option<Bytes>,
    #[prost(message, repeated, tag = 5)]
    pub headers: Vec<Header>,
}

#[derive(Clone, PartialEq, Hash, prost::Message)]
#[prost(skip_debug)]
pub struct Header {
    #[prost(string, tag = 1)]
    pub name: String,
    #[prost(bytes = "bytes", optional, tag = 2)]
    pub value: Option<Bytes>,
}

impl Record {
    pub fn of(raw: &Raw<'_>) -> Result<Self, BadHeader> {
        let copy = |bytes: Option<&[u8]>| bytes.map(Bytes::copy_from_slice);
        let header = |(name, value): (&str, _)| Header { name: name.into(), value: copy(value) };
        Ok(Self {
            offset: raw.offset.0,
            timestamp: raw.timestamp.map_or(NO_TIMESTAMP, |at| at.0),
            key: copy(raw.key),
            value: copy(raw.value),
            headers: raw.each_header().map(|one| one.map(header)).collect::<Result<_, _>>()?,
        })
    }

    /// librdkafka cannot write 0, for which it puts the time of writing.
    pub fn restored_timestamp(&self) -> i64 {
        if self.timestamp == 0 { 1 } else { self.timestamp }
    }

    /// The bytes in its key, value and headers.
    pub fn size(&self) -> usize {
        let length = |bytes: &Option<Bytes>| bytes.as_ref().map_or(0, Bytes::len);
        let headers = self.headers.iter().map(|header| header.name.len() + length(&header.value));
        length(&self.key) + length(&self.value) + headers.sum::<usize>()
    }

    pub fn count_in(&self, part: &mut Part) {
        part.records += 1;
        if self.timestamp != NO_TIMESTAMP {
            let at = Timestamp(self.timestamp);
            part.oldest = Some(part.oldest.map_or(at, |oldest| oldest.min(at)));
            part.newest = part.newest.max(Some(at));
        }
        part.keyless += u64::from(self.key.is_none());
        part.largest = part.largest.max(self.size() as u64);
    }
}

pub fn empty_part(span: Span) -> Part {
    let (records, bytes, sha256, oldest, newest, keyless, largest) = Default::default();
    Part { span, records, bytes, sha256, oldest, newest, keyless, largest }
}

/// The folder of one backup.
#[derive(Clone)]
pub struct Home(pub Path);

impl Home {
    /// `None` for what is no backup's id.
    pub fn of(cluster: &ClusterId, id: &BackupId) -> Option<Self> {
        is_backup_id(id).then(|| Self(shelf(cluster).join(&**id)))
    }

    pub fn manifest(&self) -> Path {
        self.0.clone().join("manifest.json")
    }

    pub fn folder(&self, name: &str) -> Path {
        self.0.clone().join(name)
    }

    pub fn part(&self, folder: &str, partition: PartitionId) -> Path {
        self.folder(folder).join(format!("{partition}.zst"))
    }

    /// `topic` is the target's id or, where topics have none, its name.
    pub fn ledger(&self, from: PartitionId, topic: &str, into: PartitionId) -> Path {
        self.folder("restores").join(topic).join(format!("{from}-to-{into}.json"))
    }
}

/// The folder of a cluster's backups.
pub fn shelf(cluster: &ClusterId) -> Path {
    Path::default().join(&**cluster)
}

/// `<plan id>-<number>`. Nothing by any other name is ever read or removed.
pub fn is_backup_id(text: &str) -> bool {
    text.split_once('-').is_some_and(|(plan, number)| {
        is_hex_id(plan) && number.parse::<u32>().is_ok_and(|parsed| parsed.to_string() == number)
    })
}

pub fn is_hex_id(text: &str) -> bool {
    text.len() == 16 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

pub fn hex(digest: [u8; 32]) -> String {
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}
