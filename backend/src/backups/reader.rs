//! Reading a part, on a blocking thread.

use std::io::{self, BufRead, BufReader, Read};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use object_store::path::Path;
use openssl::sha::Sha256;
use prost::Message;
use tokio_util::sync::CancellationToken;
use weir_shared::backup::Part;

use super::{
    format::{Record, empty_part, hex},
    storage::Storage,
};

const BUFFER: usize = 128 << 10;

/// A part's records, in order.
pub struct PartReader {
    decoded: BufReader<zstd::Decoder<'static, BufReader<Summed>>>,
    /// What has been read so far.
    tally: Part,
}

impl PartReader {
    pub fn open(storage: &Storage, file: &Path, part: &Part) -> Result<Self> {
        let decoder = zstd::Decoder::new(Summed::new(storage.read(file)?))?;
        let decoded = BufReader::with_capacity(BUFFER, decoder);
        Ok(Self { decoded, tally: empty_part(part.span) })
    }

    fn read(&mut self) -> Result<Option<Record>> {
        let Some(length) = self.length()? else { return Ok(None) };
        // A damaged length must not be what decides an allocation.
        let mut encoded = Vec::with_capacity(length.min(16 << 20));
        self.decoded.by_ref().take(length as u64).read_to_end(&mut encoded)?;
        ensure!(encoded.len() == length, "it ends inside a record");
        let record = Record::decode(Bytes::from(encoded))?;
        record.count_in(&mut self.tally);
        Ok(Some(record))
    }

    /// The record with this number, from 0, which must not have been passed.
    pub fn seek(&mut self, number: u64, stop: &CancellationToken) -> Result<Record> {
        loop {
            ensure!(!stop.is_cancelled(), "stopped");
            let record = self.read()?.context("it has fewer records than its manifest says")?;
            if self.tally.records > number {
                return Ok(record);
            }
        }
    }

    /// Decodes all of `file`, and compares its checksum and every count with `part`'s.
    pub fn verify(
        storage: &Storage,
        file: &Path,
        part: &Part,
        stop: &CancellationToken,
    ) -> Result<()> {
        let mut reader = Self::open(storage, file, part)?;
        while reader.read()?.is_some() {
            ensure!(!stop.is_cancelled(), "stopped");
        }
        let Summed { sha256, bytes, .. } = reader.decoded.into_inner().finish().into_inner();
        let found = Part { bytes, sha256: hex(sha256.finish()), ..reader.tally };
        ensure!(found.sha256 == part.sha256, "its checksum is wrong");
        ensure!(found == *part, "its records are not those that were counted");
        Ok(())
    }

    fn length(&mut self) -> Result<Option<usize>> {
        if self.decoded.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let mut varint = [0; 5];
        for byte in &mut varint {
            self.decoded.read_exact(std::slice::from_mut(byte))?;
            if *byte < 0x80 {
                break;
            }
        }
        Ok(Some(prost::decode_length_delimiter(&varint[..])?))
    }
}

/// Counts and hashes what passes through.
struct Summed {
    file: Box<dyn Read + Send>,
    sha256: Sha256,
    bytes: u64,
}

impl Summed {
    fn new(file: Box<dyn Read + Send>) -> Self {
        Self { file, sha256: Sha256::new(), bytes: 0 }
    }
}

impl Read for Summed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.file.read(buffer)?;
        self.sha256.update(&buffer[..length]);
        self.bytes += length as u64;
        Ok(length)
    }
}
