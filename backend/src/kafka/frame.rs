//! Taking in a broker's reply, within limits. No length in it is believed.

use std::ops::Range;

use anyhow::{Result, anyhow, ensure};
use bytes::{Buf, Bytes};
use kafka_protocol::protocol::{
    Decodable,
    buf::{ByteBuf, NotEnoughBytesError},
};
use tokio::io::{AsyncRead, AsyncReadExt};
use weir_shared::text;

pub const MAX_REPLY_BYTES: u32 = 256 << 20;
/// In any one list of a reply, such as its topics, or one topic's partitions.
const MAX_ENTRIES: usize = 1_000_000;

#[derive(Debug, thiserror::Error)]
#[error("it is a TLS alert")]
pub struct TlsAlert;

/// Reads one message. A longer one is refused at its first four bytes.
pub async fn read(stream: &mut (impl AsyncRead + Unpin), max_bytes: u32) -> Result<Bytes> {
    let length = stream.read_u32().await?;
    ensure!(length >> 16 != 0x1503, TlsAlert);
    let size = |bytes: u32| text::bytes(bytes.into());
    ensure!(length <= max_bytes, "it has {}, and the limit is {}", size(length), size(max_bytes));
    let mut frame = vec![0; length as usize];
    stream.read_exact(&mut frame).await?;
    Ok(frame.into())
}

pub fn decode<M: Decodable>(body: Bytes, version: i16) -> Result<M> {
    M::decode(&mut Bounded(body), version).map_err(|error| {
        let limit = text::count(MAX_ENTRIES, "item");
        anyhow!("it is damaged, or has a list of more than {limit} ({error})")
    })
}

/// The decoder reserves room for as many entries as a list claims, if that many bytes remain. An
/// entry can take a hundred bytes, so it is told of no more than [`MAX_ENTRIES`].
struct Bounded(Bytes);

impl Buf for Bounded {
    #[inline]
    fn remaining(&self) -> usize {
        self.0.len().min(MAX_ENTRIES)
    }

    #[inline]
    fn chunk(&self) -> &[u8] {
        &self.0
    }

    #[inline]
    fn advance(&mut self, count: usize) {
        self.0.advance(count);
    }
}

impl ByteBuf for Bounded {
    fn peek_bytes(&mut self, range: Range<usize>) -> Bytes {
        self.0.peek_bytes(range)
    }

    fn get_bytes(&mut self, size: usize) -> Bytes {
        self.0.get_bytes(size)
    }

    /// Strings and bytes are slices of the reply, so they may be of any length.
    fn try_get_bytes(&mut self, size: usize) -> Result<Bytes, NotEnoughBytesError> {
        self.0.try_get_bytes(size)
    }
}
