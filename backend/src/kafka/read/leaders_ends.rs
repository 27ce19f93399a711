//! Where a leader's log ends, counting the records that its followers lack and no consumer sees yet.

use itertools::Itertools;
use weir_shared::{
    ids::{Offset, TopicPartition},
    kafka::Position,
};

use super::marks::FindMark;
use crate::kafka::{
    Kafka,
    call::left_out,
    round::{Purpose, Round},
    routes::Route,
};

/// The protocol's id for a tool that looks at a replica.
const DEBUGGING_REPLICA: i32 = -2;

impl Kafka {
    pub async fn leaders_ends(&self, of: &[TopicPartition]) -> Vec<Result<Offset, String>> {
        let end = |at: &TopicPartition| FindMark::<DEBUGGING_REPLICA>((at.clone(), Position::End));
        let (items, round) = (of.iter().map(end).collect_vec(), Round::new(self, Purpose::Read));
        // A former leader would answer this with its own end, and not say that it leads no more.
        round.locate(of.iter().map(Route::Leader).enumerate(), true).await;
        let ends = round.call(&items).await.into_iter().map(|end| end?.ok_or_else(left_out));
        ends.map(|end| end.map(|mark| mark.offset).map_err(|why| why.text.to_string())).collect()
    }
}
