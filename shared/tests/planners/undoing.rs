use proptest::{collection::vec, prelude::*, sample::subsequence};
use weir_shared::{
    ids::*,
    input::{Groups, Selection},
    kafka::*,
    ops::{
        delete_groups::DeleteGroups,
        delete_offsets::DeleteOffsets,
        start_moves::{Assignment, StartMoves},
    },
    plan::Subject,
};

use crate::{
    resetting::{apply, group, positions},
    world::*,
};

fn replicas() -> impl Strategy<Value = Vec<BrokerId>> {
    subsequence(Vec::from_iter((1..5).map(BrokerId)), 1..4).prop_shuffle()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn an_undo_brings_back_deleted_offsets((logs, before) in positions()) {
        prop_assume!(!before.is_empty());
        let mut world = World::with_logs(&logs);
        world.set_group(&group(), before.clone());
        let request = DeleteOffsets { groups: Groups::Named([group()].into()), topics: vec![Selection::whole(topic())] };
        let draft = world.plan(&request);
        prop_assert!(apply(&mut world, &draft).is_empty());

        let undo = world.undo(request, &draft);
        prop_assert_eq!(apply(&mut world, &undo), before);
    }

    #[test]
    fn an_undo_brings_back_a_deleted_group((logs, before) in positions()) {
        prop_assume!(!before.is_empty());
        let mut world = World::with_logs(&logs);
        world.set_group(&group(), before.clone());
        let request = DeleteGroups { groups: Groups::Named([group()].into()) };
        let draft = world.plan(&request);
        world.set_group(&group(), Commits::new());
        world.0.groups.answer(group(), Ok(None));

        let undo = world.undo(request, &draft);
        prop_assert_eq!(apply(&mut world, &undo), before);
    }

    #[test]
    fn an_undo_returns_moved_replicas_in_their_order(partitions in vec((replicas(), replicas()), 1..5)) {
        let (before, after): (Vec<_>, Vec<_>) = partitions.into_iter().unzip();
        prop_assume!(before != after);
        let assignment = |(index, replicas): (usize, &Vec<BrokerId>)| {
            Assignment { topic: topic(), partition: at(index).partition, replicas: replicas.clone(), log_dirs: vec![] }
        };
        let request = StartMoves { assignments: after.iter().enumerate().map(assignment).collect(), ..StartMoves::default() };
        let draft = World::new(&[0; 4], &before).plan(&request);

        let (mut world, mut now) = (World::new(&[0; 4], &after), after);
        let undo = world.undo(request, &draft);
        prop_assert!(undo.items.iter().all(|item| matches!(item.subject, Subject::Replicas(_))));
        for (_, write) in world.prepare(&undo) {
            match write {
                Ok(Some(Write::StartMove { partition, replicas })) => now[partition.partition.0 as usize] = replicas,
                other => panic!("not a move: {other:?}"),
            }
        }
        prop_assert_eq!(now, before);
    }
}
