//! Sending one record whole, which can be megabytes that a stalled client must not keep in memory.

use bytes::Bytes;
use futures::{Stream, stream};
use tokio::{sync::mpsc, time::timeout};

use super::{DOWNLOADS, LONGEST_STALL};
use crate::error::Result;

const PIECE: usize = 256 << 10;

/// The pieces end early if the client stalls, so send the length with them.
pub async fn paced(whole: Vec<u8>) -> Result<impl Stream<Item = Bytes>> {
    let place = DOWNLOADS.enter().await?;
    let (pieces, mut queue) = mpsc::channel(1);
    tokio::spawn(async move {
        let _place = place;
        for piece in whole.chunks(PIECE) {
            // A copy, since a slice would keep the whole alive.
            let sent = timeout(LONGEST_STALL, pieces.send(Bytes::copy_from_slice(piece))).await;
            if !matches!(sent, Ok(Ok(()))) {
                break;
            }
        }
    });
    Ok(stream::poll_fn(move |context| queue.poll_recv(context)))
}
