//! Works a trend out from the tapes of a group's topics, or of one topic.

use std::{collections::BTreeMap, mem};

use super::{
    Backlog, Chart, Coverage, Interval, Player, Tape, Track,
    chart::Meter,
    pulse::{Beat, LONE_COMMITS, MARKER, Pulse, Verdict},
    writes::Writes,
};
use crate::{
    access::Sight,
    facts::Gap,
    ids::{GroupId, Offset, PartitionId, Timestamp, TopicId, TopicName},
    run::RunRow,
    views::{Health, Status, TrendPoint},
};

/// A run has sent its commits within so many milliseconds of its start.
const RUN_LENGTH: i64 = 2_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum About {
    Group,
    Topic,
}

pub struct Trace {
    about: About,
    chart: Chart,
    interval: Interval,
    sight: Sight,
    runs: Vec<RunRow>,
    /// The cluster's latest observation, unless that is too old to say how things stand.
    present: Option<Timestamp>,
    topic: Option<(TopicName, Option<TopicId>)>,
    /// The chart's slot for each moment of the tape that is being played.
    slots: Vec<Option<usize>>,
    logs: Vec<Growth>,
    readers: BTreeMap<(GroupId, usize), Reader>,
    parts: Vec<(Health, Verdict)>,
    backlogs: Vec<Backlog>,
    last_seen: Option<Timestamp>,
    gap: Option<Gap>,
}

pub struct Traced {
    pub points: Vec<TrendPoint>,
    pub health: Health,
    pub parts: Vec<Health>,
    pub backlogs: Vec<Backlog>,
    pub last_seen: Option<Timestamp>,
    pub gap: Option<Gap>,
}

#[derive(Clone, Default)]
struct Growth {
    writes: Writes,
    last: Option<(Timestamp, Offset)>,
    produced: Meter,
}

struct Reader {
    pulse: Pulse,
    produced: Meter,
    consumed: Meter,
    /// The latest moment at which it had a commit, even if the end was not read.
    seen: Timestamp,
}

impl Trace {
    /// `runs` are all those since [`Self::reach`], whether in sight or not.
    pub fn new(
        about: About,
        chart: Chart,
        interval: Interval,
        sight: Sight,
        runs: Vec<RunRow>,
        present: Option<Timestamp>,
    ) -> Self {
        let (topic, slots, logs, readers, parts, backlogs, last_seen, gap) = Default::default();
        Self {
            about,
            chart,
            interval,
            sight,
            runs,
            present,
            topic,
            slots,
            logs,
            readers,
            parts,
            backlogs,
            last_seen,
            gap,
        }
    }

    /// Since when tracks are needed for a window. Tapes are needed from the very first.
    pub fn reach(from: Timestamp) -> Timestamp {
        from.minus_millis(LONE_COMMITS.unsigned_abs())
    }

    pub fn finish(mut self) -> Traced {
        self.end_topic();
        let (health, parts) = match self.about {
            About::Group => (total(&self.parts), self.parts.into_iter().map(|it| it.0).collect()),
            About::Topic => {
                let groups = self.parts.chunk_by(|one, other| one.0.group == other.0.group);
                let named = |parts: &[(Health, _)]| Health {
                    group: parts[0].0.group.clone(),
                    ..total(parts)
                };
                let groups: Vec<_> = groups.map(named).collect();
                let worst = groups.iter().max_by_key(|one| (one.status, one.lag));
                (worst.cloned().unwrap_or_default(), groups)
            }
        };
        Traced {
            points: self.chart.points(),
            health,
            parts,
            backlogs: self.backlogs,
            last_seen: self.last_seen,
            gap: self.gap,
        }
    }

    /// Notes how the groups stand on the topic that has been played.
    fn end_topic(&mut self) {
        let (logs, readers) = (mem::take(&mut self.logs), mem::take(&mut self.readers));
        let (Some((topic, _)), Some(present)) = (self.topic.take(), self.present) else { return };
        for ((group, index), Reader { pulse, seen, .. }) in readers {
            let (true, Ok(partition)) = (seen >= present, index.try_into().map(PartitionId)) else {
                continue;
            };
            let mut health = Health {
                group: (self.about == About::Topic).then(|| group.clone()),
                topic: Some(topic.clone()),
                partition: Some(partition),
                ..Health::default()
            };
            let (beat, mut verdict) = (pulse.last, Verdict::default());
            if beat.at < present {
                self.gap = Some(Gap::unknown("the end of a partition could not be read"));
            } else {
                verdict = pulse.verdict(self.interval);
                let age = age(&logs, index, beat);
                (health.status, health.lag) = (verdict.status(), Some(beat.lag));
                (health.lag_seconds, health.at_least) =
                    (age.map(|age| age.0), age.is_some_and(|age| age.1));
                health.catch_up_seconds = verdict.catch_up_seconds();
                if health.status != Status::CaughtUp || beat.commit < beat.position() {
                    let (at, growth) = (topic.partition(partition), verdict.growth);
                    self.backlogs.push(Backlog { group, at, growth });
                }
            }
            self.parts.push((health, verdict));
        }
    }
}

impl Player for Trace {
    fn tape(&mut self, tape: &Tape) {
        let topic = Some((tape.topic.clone(), tape.topic_id.clone()));
        if self.topic != topic {
            self.end_topic();
            self.topic = topic;
        }
        self.slots = self.chart.slots_of(&tape.moments);
        self.logs.resize(tape.ends.len().max(self.logs.len()), Growth::default());
        for (log, ends) in self.logs.iter_mut().zip(&tape.ends) {
            log.writes.forget_detail();
            let is_never_read = ends.0.iter().all(|end| *end < 0);
            for (index, moment) in tape.moments.iter().enumerate() {
                let slot = self.slots[index].filter(|_| self.about == About::Topic);
                let Some(end) = ends.get(index).map(Offset) else {
                    // A partition that has yet to be added lacks nothing.
                    let lacks = slot.filter(|_| log.last.is_some() || is_never_read);
                    lacks.into_iter().for_each(|slot| self.chart.slot(slot).lacks_end = true);
                    continue;
                };
                log.writes.push(moment.at, end);
                if let Some((then, before)) = log.last.replace((moment.at, end))
                    && !moment.resumed
                    && moment.at >= self.chart.from
                {
                    log.produced.count(before.distance_to(end), moment.at.0 - then.0);
                }
                if let Some(slot) = slot {
                    log.produced.read_into(&mut self.chart.slot(slot).point.produced);
                }
            }
        }
    }

    fn track(&mut self, tape: &Tape, track: &Track) {
        if !self.sight.groups.matches(&track.group) {
            self.gap = Some(Gap::OutOfScope);
            return;
        }
        if self.about == About::Group {
            let seen = tape.moments.iter().zip(&track.presences).filter(|(_, it)| it.is_some());
            let window = self.chart.from..=self.chart.until;
            let last = seen.map(|(moment, _)| moment.at).rfind(|at| window.contains(at));
            self.last_seen = self.last_seen.max(last);
        }
        let resets = self.runs.iter().filter(|run| run.reach.groups.contains(&track.group));
        let resets: Vec<_> = resets.map(|run| run.started_at).collect();
        let mut lags = vec![None::<u64>; tape.moments.len()];
        for (&partition, lane) in &track.lanes {
            let key = (track.group.clone(), partition);
            let mut reader = self.readers.remove(&key);
            for (index, moment) in tape.moments.iter().enumerate() {
                let (Some(presence), Some(commit)) =
                    (track.presence(index), lane.commits.get(index))
                else {
                    reader = reader.filter(|_| moment.coverage == Coverage::Failed);
                    let lacks = self.slots[index].filter(|_| reader.is_some());
                    lacks.into_iter().for_each(|slot| self.chart.slot(slot).lacks_commit = true);
                    continue;
                };
                reader.iter_mut().for_each(|reader| reader.seen = moment.at);
                let Some(end) = tape.end(partition, index) else {
                    self.slots[index]
                        .into_iter()
                        .for_each(|at| self.chart.slot(at).lacks_end = true);
                    continue;
                };
                let spared = lane.spared.get(index).unwrap_or(0);
                let beat = Beat::new(moment.at, end, Offset(commit), spared, presence.attended);
                let reader = reader.get_or_insert_with(|| Reader::new(beat));
                let counts = !moment.resumed && moment.at >= self.chart.from;
                reader.follow(beat, counts, &resets, self.interval);
                let Some(slot) = self.slots[index] else { continue };
                let point = &mut self.chart.slot(slot).point;
                lags[index] = Some(lags[index].unwrap_or(0).saturating_add(beat.lag));
                point.lag_seconds =
                    point.lag_seconds.max(age(&self.logs, partition, beat).map(|age| age.0));
                reader.consumed.read_into(&mut point.consumed);
                if self.about == About::Group {
                    reader.produced.read_into(&mut point.produced);
                }
            }
            self.readers.extend(reader.map(|reader| (key, reader)));
        }
        for (slot, lag) in self.slots.iter().zip(lags).filter_map(|(slot, lag)| slot.zip(lag)) {
            let total = self.chart.slot(slot).point.lag.get_or_insert(0);
            *total = match self.about {
                About::Group => total.saturating_add(lag),
                About::Topic => lag.max(*total),
            };
        }
    }
}

impl Reader {
    fn new(beat: Beat) -> Self {
        let (produced, consumed) = Default::default();
        Self { pulse: Pulse::new(beat), produced, consumed, seen: beat.at }
    }

    fn follow(&mut self, beat: Beat, counts: bool, resets: &[Timestamp], interval: Interval) {
        let last = self.pulse.last;
        let was_reset = resets.iter().any(|at| *at <= beat.at && last.at.0 < at.0 + RUN_LENGTH);
        let read = self.pulse.beat(beat, was_reset, interval);
        if counts {
            let millis = beat.at.0 - last.at.0;
            self.produced.count(last.end.distance_to(beat.end), millis);
            read.into_iter().for_each(|read| self.consumed.count(read, millis));
        }
    }
}

fn age(logs: &[Growth], partition: usize, beat: Beat) -> Option<(u64, bool)> {
    if beat.lag <= MARKER {
        return Some((0, false));
    }
    logs.get(partition)?.writes.age(beat.position(), beat.at)
}

fn total(parts: &[(Health, Verdict)]) -> Health {
    let verdict = parts.iter().map(|part| part.1).fold(Verdict::default(), Verdict::and);
    let each = parts.iter().map(|part| &part.0);
    Health {
        status: verdict.status(),
        lag: each.clone().filter_map(|one| one.lag).reduce(u64::saturating_add),
        lag_seconds: each.clone().filter_map(|one| one.lag_seconds).max(),
        at_least: each.clone().any(|one| one.at_least),
        catch_up_seconds: verdict.catch_up_seconds(),
        ..Health::default()
    }
}
