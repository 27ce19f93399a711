//! Tapes and tracks as they are stored: Protobuf's variable-length numbers, under zstd.

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use prost::Message;
use weir_shared::{
    history::{Coverage, Lane, Moment, Presence, Reel, Tape, Track},
    ids::Timestamp,
    kafka::GroupKind,
};

use super::columns::{Columns, next, next_size};
use crate::store::TapeRow;

/// What is stored is a place in these lists, so add to their ends.
const KINDS: [GroupKind; 4] =
    [GroupKind::Classic, GroupKind::Consumer, GroupKind::Streams, GroupKind::Share];
const COVERAGES: [Coverage; 3] = [Coverage::Whole, Coverage::Limited, Coverage::Failed];

#[derive(Message)]
struct Stored {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(string, optional, tag = "2")]
    topic_id: Option<String>,
    #[prost(sint64, repeated, tag = "3")]
    numbers: Vec<i64>,
}

/// The tape's row, then one for each track.
pub fn rows(reel: &Reel, topic_key: i64, group_key: impl Fn(&str) -> i64) -> Result<Vec<TapeRow>> {
    let (first_at, last_at) = reel.tape.span();
    let row = |group_key, stored: Stored| {
        Ok(TapeRow { reel: (topic_key, first_at), group_key, last_at, data: pack(&stored)? })
    };
    let tracks = reel.tracks.values();
    let tracks = tracks.map(|track| row(group_key(&track.group), write_track(&reel.tape, track)));
    [row(0, write_tape(&reel.tape))].into_iter().chain(tracks).collect()
}

fn write_tape(tape: &Tape) -> Stored {
    let mut numbers = vec![tape.moments.len() as i64, tape.ends.len() as i64];
    let (mut before, mut step) = (0, 0);
    for Moment { at, .. } in &tape.moments {
        numbers.push(at.0 - before - step);
        (before, step) = (at.0, if before == 0 { 0 } else { at.0 - before });
    }
    numbers.extend(tape.moments.iter().map(|moment| moment_code(*moment)));
    let mut columns = Columns::new(tape.moments.len());
    tape.ends.iter().for_each(|ends| columns.write(ends, None, &mut numbers));
    let topic_id = tape.topic_id.as_ref().map(ToString::to_string);
    Stored { name: tape.topic.to_string(), topic_id, numbers }
}

pub fn read_tape(data: &[u8]) -> Result<Tape> {
    let Stored { name, topic_id, numbers } = unpack(data)?;
    let numbers = &mut numbers.into_iter();
    let (length, partitions) = (next_size(numbers)?, next_size(numbers)?);
    ensure!(length > 0, "a piece of the history is empty");
    let (mut before, mut step) = (0_i64, 0_i64);
    let time = |change: i64| {
        let at = before.wrapping_add(step).wrapping_add(change);
        (before, step) = (at, if before == 0 { 0 } else { at.wrapping_sub(before) });
        Timestamp(at)
    };
    let times = numbers.take(length).map(time).collect_vec();
    ensure!(times.len() == length, "a piece of the history is cut short");
    let moments = times.into_iter().map(|at| moment(at, next(numbers)?)).try_collect()?;
    let mut columns = Columns::new(length);
    let ends = (0..partitions).map(|_| columns.read(None, numbers)).try_collect()?;
    Ok(Tape { topic: name.into(), topic_id: topic_id.map(Into::into), moments, ends })
}

fn write_track(tape: &Tape, track: &Track) -> Stored {
    let length = tape.moments.len();
    let mut numbers = (0..length).map(|index| presence_code(track.presence(index))).collect_vec();
    let (mut commits, mut spared) = (Columns::new(length), Columns::new(length));
    for (partition, lane) in &track.lanes {
        numbers.push(*partition as i64);
        commits.write(&lane.commits, tape.ends.get(*partition), &mut numbers);
        spared.write(&lane.spared, None, &mut numbers);
    }
    Stored { name: track.group.to_string(), topic_id: None, numbers }
}

pub fn read_track(tape: &Tape, data: &[u8]) -> Result<Track> {
    let (Stored { name, numbers, .. }, length) = (unpack(data)?, tape.moments.len());
    let numbers = &mut numbers.into_iter();
    let presences = numbers.take(length).map(presence).collect();
    let mut track = Track { group: name.into(), presences, lanes: Default::default() };
    let (mut commits, mut spared) = (Columns::new(length), Columns::new(length));
    while numbers.len() > 0 {
        let partition = next_size(numbers)?;
        let commits = commits.read(tape.ends.get(partition), numbers)?;
        track.lanes.insert(partition, Lane { commits, spared: spared.read(None, numbers)? });
    }
    Ok(track)
}

pub fn moment_code(moment: Moment) -> i64 {
    let coverage = COVERAGES.iter().position(|one| *one == moment.coverage).unwrap_or_default();
    coverage as i64 * 2 + i64::from(moment.resumed)
}

pub fn moment(at: Timestamp, code: i64) -> Result<Moment> {
    let coverage = COVERAGES.get(usize::try_from(code / 2)?);
    let coverage = *coverage.context("a piece of the history is damaged")?;
    Ok(Moment { at, resumed: code % 2 == 1, coverage })
}

pub fn presence_code(presence: Option<Presence>) -> i64 {
    let code = |Presence { kind, attended }| {
        Some(KINDS.iter().position(|one| *one == kind)? as i64 * 2 + i64::from(attended))
    };
    presence.and_then(code).unwrap_or(-2)
}

pub fn presence(code: i64) -> Option<Presence> {
    Some(Presence { kind: *KINDS.get(usize::try_from(code / 2).ok()?)?, attended: code % 2 == 1 })
}

/// With a checksum, so that a damaged row is an error and never a wrong offset.
pub fn pack(message: &impl Message) -> Result<Vec<u8>> {
    let mut compressor = zstd::bulk::Compressor::new(1)?;
    compressor.include_checksum(true)?;
    Ok(compressor.compress(&message.encode_to_vec())?)
}

pub fn unpack<M: Message + Default>(data: &[u8]) -> Result<M> {
    let plain = zstd::decode_all(data).context("a piece of the history is damaged")?;
    Ok(M::decode(&*plain)?)
}
