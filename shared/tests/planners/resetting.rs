use proptest::{collection::vec, option, prelude::*};
use weir_shared::{
    ids::*,
    input::{Groups, Selection},
    kafka::*,
    ops::{
        Draft,
        reset_offsets::{OffsetRow, ResetOffsets, Scope, Target},
    },
    steps::Halt,
};

use crate::world::*;

pub fn group() -> GroupId {
    "billing".into()
}

fn targets() -> impl Strategy<Value = Target> {
    let shifts = prop_oneof![-20..20i64, any::<i64>(), Just(i64::MIN)];
    prop_oneof![
        Just(Target::Earliest),
        Just(Target::Latest),
        shifts.prop_map(Target::ShiftBy),
        offsets().prop_map(|offset| Target::Offset(Offset(offset))),
    ]
}

/// Logs, each with a commit anywhere or none.
pub fn positions() -> impl Strategy<Value = (Vec<Log>, Commits)> {
    vec((logs(), option::of((offsets(), "[a-z]{0,2}"))), 1..4).prop_map(|partitions| {
        let commit = |(index, (_, commit)): (usize, &(_, Option<_>))| {
            commit
                .clone()
                .map(|(offset, metadata)| (at(index), Commit::new(Offset(offset), metadata)))
        };
        let commits = partitions.iter().enumerate().filter_map(commit).collect();
        (partitions.iter().map(|(log, _)| *log).collect(), commits)
    })
}

fn reset(to: Target) -> ResetOffsets {
    let scope = Scope::Topics(vec![Selection::whole(topic())]);
    ResetOffsets { groups: Groups::Named([group()].into()), scope, to, when_empty: None }
}

/// Plays the coordinator, and gives the commits afterwards.
pub fn apply(world: &mut World, draft: &Draft) -> Commits {
    let mut commits = world.0.commits.peek(&group()).cloned().unwrap_or_default();
    for (_, write) in world.prepare(draft) {
        match write {
            Ok(Some(Write::Commit { partition, commit, .. })) => commits.insert(partition, commit),
            Ok(Some(Write::DeleteCommit { partition, .. })) => commits.remove(&partition),
            other => panic!("not a commit: {other:?}"),
        };
    }
    world.set_group(&group(), commits.clone());
    commits
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_reset_commits_what_it_showed_inside_the_log_and_keeps_metadata((logs, before) in positions(), to in targets()) {
        let mut world = World::with_logs(&logs);
        world.set_group(&group(), before.clone());
        let draft = world.plan(&reset(to.clone()));
        let after = apply(&mut world, &draft);
        for (index, (log, item)) in logs.iter().zip(&draft.items).enumerate() {
            let (before, after) = (before.get(&at(index)), after.get(&at(index)));
            let wanted = match (&to, before) {
                (Target::ShiftBy(_), None) => {
                    prop_assert!(item.is_refused() && after.is_none());
                    continue;
                }
                (Target::ShiftBy(shift), Some(from)) => i128::from(from.offset.0) + i128::from(*shift),
                (Target::Offset(offset), _) => offset.0.into(),
                (Target::Earliest, _) => log.start.0.into(),
                _ => log.end.0.into(),
            };
            let offset = Offset(wanted.clamp(log.start.0.into(), log.end.0.into()) as i64);
            let metadata = before.map(|commit| commit.metadata.clone()).unwrap_or_default();
            prop_assert_eq!(after, Some(&Commit::new(offset, metadata)));
            prop_assert_eq!(item.offsets().1, Some(offset));
        }
    }

    #[test]
    fn a_target_from_elsewhere_stays_inside_the_log((logs, before) in positions(), wanted in offsets(), source in 0..3) {
        let (mut world, wanted, time) = (World::with_logs(&logs), Offset(wanted), Timestamp(5));
        world.set_group(&group(), before);
        let partitions = || (0..logs.len()).map(at);
        world.set_group(&"other".into(), partitions().map(|at| (at, Commit::new(wanted, String::new()))).collect());
        for at in partitions() {
            world.0.marks.answer((at, Position::Time(time)), Ok(Some(Mark { offset: wanted, timestamp: None })));
        }
        let row = |at: TopicPartition| OffsetRow { group: None, topic: at.topic, partition: at.partition, offset: wanted };
        let to = match source {
            0 => Target::Group("other".into()),
            1 => Target::Time(time),
            _ => Target::Offsets(partitions().map(row).collect()),
        };
        let draft = world.plan(&reset(to));
        let after = apply(&mut world, &draft);
        for (at, log) in partitions().zip(&logs) {
            prop_assert_eq!(after[&at].offset, wanted.clamp(log.start, log.end));
        }
    }

    #[test]
    fn an_undo_inverts_a_reset((logs, before) in positions(), to in targets()) {
        let mut world = World::with_logs(&logs);
        world.set_group(&group(), before.clone());
        let request = reset(to);
        let draft = world.plan(&request);
        prop_assume!(apply(&mut world, &draft) != before);

        let undo = world.undo(request, &draft);
        prop_assert_eq!(apply(&mut world, &undo), before);
    }
}

#[test]
fn a_target_that_retention_has_passed_is_stale() {
    let mut world = World::with_logs(&[Log { start: Offset(5), end: Offset(9) }]);
    world.set_group(&group(), Commits::new());
    let draft = world.plan(&reset(Target::Earliest));
    world.set_log(0, Log { start: Offset(6), end: Offset(9) });
    assert!(matches!(&world.prepare(&draft)[..], [(0, Err(Halt::Stale(_)))]));
}
