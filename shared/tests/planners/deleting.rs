use proptest::{collection::vec, prelude::*};
use weir_shared::{
    facts::Gap,
    ids::*,
    kafka::*,
    ops::delete_records::{Boundary, Cut, DeleteRecords},
    steps::Action,
};

use crate::world::*;

fn delete(before: Boundary) -> DeleteRecords {
    DeleteRecords { cuts: vec![Cut { topic: topic(), partitions: None, before }], backup: false }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_deletion_takes_only_what_was_reviewed_however_the_log_grows(
        logs in vec(logs(), 1..4),
        offset in proptest::option::of(offsets()),
        growth in offsets(),
    ) {
        let mut world = World::with_logs(&logs);
        let draft = world.plan(&delete(offset.map_or(Boundary::End, |at| Boundary::Offset(Offset(at)))));
        for (index, log) in logs.iter().enumerate() {
            prop_assert_eq!(draft.items[index].is_refused(), offset.is_some_and(|at| at > log.end.0));
            world.set_log(index, Log { end: Offset(log.end.0.saturating_add(growth)), ..*log });
        }
        for (item, write) in world.prepare(&draft) {
            let before = Offset(offset.unwrap_or(logs[item].end.0)).max(logs[item].start);
            prop_assert_eq!(draft.items[item].offsets().1, Some(before));
            prop_assert_eq!(write, Ok(Some(Write::DeleteRecords { partition: at(item), before })));
        }
    }

    #[test]
    fn whatever_the_log_has_become_nothing_goes_beyond_the_review(reviewed in logs(), later in logs(), offset in offsets(), is_namesake: bool) {
        let mut world = World::with_logs(&[reviewed]);
        let draft = world.plan(&delete(Boundary::Offset(Offset(offset.min(reviewed.end.0)))));
        world.set_log(0, later);
        if is_namesake {
            let namesake = world.0.topic(&topic()).unwrap().map(|it| Topic { id: Some("second".into()), ..it.clone() });
            world.0.topics.answer(topic(), Ok(namesake));
        }
        let step = &draft.steps[0].action;
        if let Ok(Some(write)) = step.look(&world.0).and(step.prepare(&world.0)) {
            let before = draft.items[0].offsets().1.unwrap();
            prop_assert!(!is_namesake && before <= later.end);
            prop_assert_eq!(write, Write::DeleteRecords { partition: at(0), before });
        }
    }

    #[test]
    fn a_cut_by_time_never_costs_a_newer_record(stamps in vec(0..10i64, 0..8), unseen in vec(0..10i64, 0..3), time in 0..11i64) {
        // The unseen records arrive between the read of the log's end and the look-up of the time.
        let mut world = World::with_logs(&[Log { start: Offset(0), end: Offset(stamps.len() as i64) }]);
        let first_newer = stamps.iter().chain(&unseen).position(|stamp| *stamp >= time);
        let mark = first_newer.map(|index| Mark { offset: Offset(index as i64), timestamp: None });
        world.0.marks.answer((at(0), Position::Time(Timestamp(time))), Ok(mark));

        let deleted = world.plan(&delete(Boundary::Time(Timestamp(time)))).items[0].advance();
        prop_assert_eq!(deleted as usize, stamps.iter().take_while(|stamp| **stamp < time).count());
    }
}

#[test]
fn a_failed_look_up_refuses_its_partition_alone() {
    let log = Log { start: Offset(0), end: Offset(9) };
    let (mut world, time) = (World::with_logs(&[log, log]), Timestamp(5));
    let found = Mark { offset: Offset(4), timestamp: None };
    world.0.marks.answer((at(0), Position::Time(time)), Err(Gap::unknown("no leader")));
    world.0.marks.answer((at(1), Position::Time(time)), Ok(Some(found)));

    let draft = world.plan(&delete(Boundary::Time(time)));
    assert!(draft.items[0].is_refused());
    let write = Write::DeleteRecords { partition: at(1), before: Offset(4) };
    assert_eq!(world.prepare(&draft), [(1, Ok(Some(write)))]);
}

#[test]
fn a_time_is_looked_up_only_once_the_end_is_known() {
    let mut world = World::new(&[0], &[vec![BrokerId(1)]]);
    let request = delete(Boundary::Time(Timestamp(5)));
    let asks_for_time = |world: &mut World| {
        world.plan(&request);
        world
            .0
            .marks
            .take_questions()
            .iter()
            .any(|(_, position)| matches!(position, Position::Time(_)))
    };
    assert!(!asks_for_time(&mut world));
    world.set_log(0, Log { start: Offset(0), end: Offset(9) });
    assert!(asks_for_time(&mut world));
}
