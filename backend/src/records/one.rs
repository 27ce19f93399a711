//! One record, whole.

use tokio_util::sync::CancellationToken;
use weir_shared::{
    api::{Problem, ProblemCode},
    ids::Offset,
    records::{OneRecord, Record, RecordQuery, Start},
};

use super::{
    Reader, aborted,
    content::{Extent, Renderer},
    logs::Logs,
};
use crate::{
    cluster::Cluster,
    error::Result,
    kafka::{Flow, Pace, Raw, Seen},
};

/// As much text as a browser lays out without stalling.
const CLIP: usize = 1 << 20;

#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Half {
    Key,
    Value,
}

impl Reader {
    pub async fn record(&self, one: OneRecord) -> Result<Record> {
        let logs = self.around(&one).await?;
        let asked = format!("The record {}@{}", one.partition, one.offset);
        self.read(&asked, move |cluster, cancel| {
            let room = if one.whole { usize::MAX } else { CLIP };
            let extent = if one.hex { Extent::Hex(room) } else { Extent::Indented(room) };
            let renderer = Renderer::new(cluster, extent);
            let mut record = find(cluster, &logs, &one, cancel, |raw| renderer.record(raw))?;
            aborted::mark(cluster, &logs, std::slice::from_mut(&mut record), cancel);
            Ok(record)
        })
        .await
    }

    pub async fn bytes(&self, one: OneRecord, half: Half) -> Result<Vec<u8>> {
        let logs = self.around(&one).await?;
        let asked = format!("The {half} of {}@{}, as a file", one.partition, one.offset);
        self.read(&asked, move |cluster, cancel| {
            let bytes = find(cluster, &logs, &one, cancel, |raw| match half {
                Half::Key => raw.key.map(Vec::from),
                Half::Value => raw.value.map(Vec::from),
            })?;
            let null = format!("This record's {half} is null, which no file can stand for.");
            Ok(bytes.ok_or_else(|| Problem::new(ProblemCode::NotFound, null))?)
        })
        .await
    }

    async fn around(&self, one: &OneRecord) -> Result<Logs> {
        let query = RecordQuery {
            partitions: vec![one.partition],
            start: Start::Offset(one.offset),
            end: Some(Offset(one.offset.0.saturating_add(1))),
            ..RecordQuery::default()
        };
        Ok(self.locate(&query).await?.0)
    }
}

fn find<T>(
    cluster: &Cluster,
    logs: &Logs,
    OneRecord { partition, offset, .. }: &OneRecord,
    cancel: &CancellationToken,
    take: impl Fn(&Raw<'_>) -> T,
) -> Result<T> {
    let mut found = None;
    cluster.kafka.scanner().scan(
        &logs.scan(Pace::Page, logs.ahead().collect()),
        cancel,
        |seen| {
            if let Seen::Record(record) = seen {
                found = Some(take(record));
            }
            Flow::Continue
        },
    )?;
    found.ok_or_else(|| {
        let why = match logs.parts.get(partition).map(|part| part.log) {
            Some(log) if *offset < log.start => format!("its log starts at {}", log.start),
            Some(log) if *offset >= log.end => {
                format!("its next record will have offset {}", log.end)
            }
            _ => "it is a transaction's marker, or its record has been removed".into(),
        };
        let message = format!("Partition {partition} has no record at offset {offset}: {why}.");
        Problem::new(ProblemCode::NotFound, message).into()
    })
}
