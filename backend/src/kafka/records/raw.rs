//! A record as librdkafka lends it.

use std::{
    cell::Cell,
    panic::{self, AssertUnwindSafe},
    sync::Once,
};

use rdkafka::{
    Message,
    message::{BorrowedHeaders, BorrowedMessage, Headers},
};
use weir_shared::ids::{Offset, PartitionId, Timestamp};

pub struct Raw<'a> {
    pub partition: PartitionId,
    pub offset: Offset,
    pub timestamp: Option<Timestamp>,
    pub key: Option<&'a [u8]>,
    pub value: Option<&'a [u8]>,
    message: &'a BorrowedMessage<'a>,
}

type Header<'a> = (&'a str, Option<&'a [u8]>);

#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("a header's name is not UTF-8")]
pub struct BadHeader;

impl<'a> Raw<'a> {
    pub(super) fn new(message: &'a BorrowedMessage<'a>) -> Self {
        Self {
            partition: PartitionId(message.partition()),
            offset: Offset(message.offset()),
            timestamp: message.timestamp().to_millis().map(Timestamp),
            key: message.key(),
            value: message.payload(),
            message,
        }
    }

    /// Whether its timestamp is the broker's `LogAppendTime`.
    pub fn is_stamped_by_broker(&self) -> bool {
        matches!(self.message.timestamp(), rdkafka::Timestamp::LogAppendTime(_))
    }

    /// All of them in order, or none.
    pub fn headers(&self) -> Result<Vec<Header<'a>>, BadHeader> {
        self.each_header().collect()
    }

    /// librdkafka ends a name at its first zero byte.
    pub fn each_header(&self) -> impl Iterator<Item = Result<Header<'a>, BadHeader>> + use<'a> {
        let all = self.message.headers().into_iter();
        all.flat_map(|all| (0..all.count()).map(move |index| header(all, index)))
    }
}

/// rdkafka panics on a name that is not UTF-8, which any producer can write, and has no other way
/// to a header. The panic is caught, and kept out of the log, which a topic of them would flood.
fn header(all: &BorrowedHeaders, index: usize) -> Result<Header<'_>, BadHeader> {
    thread_local!(static IS_EXPECTED: Cell<bool> = const { Cell::new(false) });
    static QUIETEN: Once = Once::new();
    QUIETEN.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !IS_EXPECTED.get() {
                report(info);
            }
        }));
    });
    IS_EXPECTED.set(true);
    let header = panic::catch_unwind(AssertUnwindSafe(|| all.try_get(index)));
    IS_EXPECTED.set(false);
    header.ok().flatten().map(|header| (header.key, header.value)).ok_or(BadHeader)
}
