//! One group on one partition, observed every 30 seconds.

use super::*;
use crate::{
    access::Sight,
    ids::{Offset, Timestamp},
    kafka::GroupKind,
    views::Status::{self, *},
};

const INTERVAL: Interval = Interval(30_000);
const START: i64 = 1_800_000_000_000;

fn at(index: usize) -> Timestamp {
    Timestamp(START + index as i64 * INTERVAL.0)
}

fn topic(end: i64, commit: Option<i64>, attended: bool) -> TopicSample {
    let group = |commit| GroupSample {
        name: "billing".into(),
        presence: Presence { kind: GroupKind::Classic, attended },
        places: vec![Place { partition: 0, commit: Offset(commit), spared: 0 }],
    };
    let (ends, groups) = (vec![Some(Offset(end))], commit.map(group).into_iter().collect());
    TopicSample { name: "orders".into(), id: Some("first".into()), ends, groups }
}

/// `each` gives the end, the commit and whether there is a member.
fn reel(length: usize, each: impl Fn(i64) -> (i64, Option<i64>, bool)) -> Reel {
    let mut reel = Reel::new("orders".into(), Some("first".into()));
    for index in 0..length {
        let (end, commit, attended) = each(index as i64);
        let moment = Moment { at: at(index), resumed: false, coverage: Coverage::Whole };
        reel.push(moment, &topic(end, commit, attended));
    }
    reel
}

fn traced(about: About, reels: &[&Reel]) -> Traced {
    let mut moments = Vec::new();
    reels.iter().for_each(|reel| reel.play(&mut moments));
    let now = moments.last().unwrap().at;
    let chart = Chart::new(&moments, at(0), now);
    let mut trace = Trace::new(about, chart, INTERVAL, Sight::full(), vec![], Some(now));
    reels.iter().for_each(|reel| reel.play(&mut trace));
    trace.finish()
}

fn recalled(reel: &Reel, moment: Timestamp) -> Past {
    let mut recall = Recall::new(moment, &reel.tape.moments);
    reel.play(&mut recall);
    recall.finish()
}

#[test]
fn the_status_is_the_same_in_a_trend_and_in_the_list() {
    type Life = fn(i64) -> (i64, Option<i64>, bool);
    let cases: [(&str, usize, Life, Status); 13] = [
        ("idle", 1, |_| (9, Some(9), true), CaughtUp),
        ("a marker is left", 20, |_| (10, Some(9), true), CaughtUp),
        ("busy", 20, |n| (900 * n + 200, Some(900 * n), true), CaughtUp),
        ("a burst has just come", 20, |n| (n / 19 * 500, Some(0), true), CaughtUp),
        ("new", 1, |_| (500, Some(9), true), Unknown),
        ("new and empty", 2, |_| (500, Some(9), false), Unknown),
        ("fast", 20, |n| (90_000 + 100 * n, Some(400 * n), true), CatchingUp),
        ("slow", 20, |n| (400 * n, Some(100 * n), true), FallingBehind),
        ("poisoned", 20, |n| (100 * n, Some(100 * n.min(12)), true), Stuck),
        ("just stopped", 20, |n| (100 * n, Some(100 * n.min(18)), n < 19), Stopped),
        ("never ran", 20, |_| (500, Some(9), false), Stopped),
        ("reset while stopped", 20, |n| (500, Some(9 + n / 19 * 90), false), Stopped),
        ("assigns itself", 20, |n| (900 * n + 200, Some(900 * n), false), CaughtUp),
    ];
    for (name, length, life, status) in cases {
        assert_eq!(traced(About::Group, &[&reel(length, life)]).health.status, status, "{name}");
        let (mut board, mut statuses) = (Board::default(), Statuses::default());
        for index in 0..length {
            let (end, commit, attended) = life(index as i64);
            let (coverage, topics) = (Coverage::Whole, vec![topic(end, commit, attended)]);
            let sample = Sample { cluster: "one".into(), at: at(index), coverage, topics };
            statuses = board.update(&sample, INTERVAL);
        }
        let listed = |now| statuses.of(&"billing".into(), &Sight::full(), at(now));
        assert_eq!([listed(length), listed(length + 9)], [Some(status), None], "{name}");
    }
}

#[test]
fn lag_is_told_in_time_and_as_a_lower_bound_before_the_history() {
    let health = |life: fn(i64) -> _| traced(About::Group, &[&reel(21, life)]).health;
    let slow = health(|n| (300 * n, Some((150 * n - 1).max(0)), true));
    assert_eq!((slow.lag, slow.lag_seconds, slow.at_least), (Some(3001), Some(300), false));
    let fast = health(|n| (9000 + 30 * n, Some(330 * n), true));
    assert_eq!((fast.lag_seconds, fast.at_least), (Some(600), true));
    assert_eq!((fast.lag, fast.catch_up_seconds), (Some(3000), Some(300)));
}

#[test]
fn old_writes_are_remembered_in_bounded_room_and_roughly_right() {
    let mut writes = writes::Writes::default();
    for n in 0..20_000 {
        writes.push(at(n), Offset((n * n) as i64));
        writes.forget_detail();
    }
    for n in [1, 5_000, 19_000, 19_990] {
        let (age, truth) = (writes.age(Offset(n * n), at(19_999)).unwrap().0, (19_999 - n) * 30);
        assert!(age.abs_diff(truth as u64) <= truth as u64 / 20, "{age} for {truth}");
    }
}

#[test]
fn a_reset_either_way_or_a_new_topic_makes_no_spike() {
    let commit = |n| match n {
        ..5 => 30 * n,
        5..8 => 120,
        8..11 => 90_000,
        _ => 60,
    };
    let first = reel(14, |n| (100_000 + 60 * n, Some(commit(n)), n < 5));
    let mut second = reel(3, |n| (900_000 + 60 * n, Some(800_000 + 30 * n), true));
    second.tape.topic_id = Some("second".into());
    (14..).zip(&mut second.tape.moments).for_each(|(index, moment)| moment.at = at(index));
    for about in [About::Group, About::Topic] {
        let points = traced(about, &[&first, &second]).points;
        let unknown = (0..17).filter(|index| points[*index].consumed.is_none());
        assert_eq!(unknown.collect::<Vec<_>>(), [0, 8, 11, 14]);
        assert!(points.iter().all(|point| point.consumed <= Some(1.0)));
        assert!(points.iter().all(|point| point.produced.is_none_or(|rate| rate == 2.0)));
        assert_eq!(points[16].produced, Some(2.0));
    }
}

#[test]
fn what_was_not_observed_is_a_gap_and_never_zero() {
    let mut reel = reel(9, |n| (60 * n + 60, (n != 2).then_some(30 * n), true));
    reel.tape.moments[2].coverage = Coverage::Failed;
    reel.tape.ends[0].0[4] = Column::ABSENT;
    reel.tape.moments[7].resumed = true;
    let points = traced(About::Group, &[&reel]).points;
    let lags: Vec<_> = points.iter().map(|point| point.lag.unwrap_or(u64::MAX) as i64).collect();
    assert_eq!(lags, [60, 90, -1, 150, -1, 210, 240, -1, 270, 300]);
    assert_eq!([3, 8, 9].map(|index| points[index].consumed), [Some(1.0), None, Some(1.0)]);
    assert!(matches!(recalled(&reel, at(2)), Past::Stood(stood) if stood.at == at(1)));
}

#[test]
fn a_week_is_a_few_hundred_points() {
    let points = traced(About::Group, &[&reel(20_160, |n| (90 * n, Some(60 * n), true))]).points;
    assert!((240..=243).contains(&points.len()), "{}", points.len());
    assert!(points[1..].iter().all(|it| (it.produced, it.consumed) == (Some(3.0), Some(2.0))));
}

#[test]
fn thinning_keeps_the_last_position_before_a_rewind_or_a_deletion() {
    let full = reel(120, |n| (9000, (3..73).contains(&n).then_some(n % 45), true));
    let mut thin = Reel::new("orders".into(), full.tape.topic_id.clone());
    thin.append_thinned(&full);
    assert_eq!((thin.tape.moments[0].at, thin.tape.moments.len()), (at(0), 1 + 6 + 3 * 2));
    for reel in [&full, &thin] {
        for (index, offset) in [(44, 44), (45, 0), (72, 27)] {
            let past = recalled(reel, Timestamp(at(index + 1).0 - 1));
            let Past::Stood(stood) = past else { panic!("{past:?}") };
            let offsets: Vec<_> = stood.commits.values().map(|commit| commit.offset.0).collect();
            assert_eq!((stood.at, offsets), (at(index), vec![offset]));
        }
        assert_eq!(recalled(reel, at(2)), Past::Absent(None));
        assert_eq!(recalled(reel, at(73)), Past::Absent(Some(at(72))));
    }
    assert_eq!(recalled(&full, Timestamp(START - 1)), Past::TooEarly(Some(at(0))));
}
