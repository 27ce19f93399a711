use std::collections::BTreeSet;

use itertools::Itertools;
use proptest::{collection::vec, prelude::*, sample::subsequence};
use weir_shared::{
    ids::BrokerId,
    kafka::Move,
    ops::generate_moves::{GenerateMoves, Purpose},
    plan::{Subject, Value},
};

use crate::world::*;

type Assignment = Vec<Vec<BrokerId>>;

/// Each broker's rack, and a topic with fewer replicas than there are brokers.
fn clusters() -> impl Strategy<Value = (Vec<u8>, Assignment)> {
    (vec(0..3u8, 4..7), 1..4usize).prop_flat_map(|(racks, factor)| {
        let replicas = subsequence(brokers(racks.len()), factor).prop_shuffle();
        (Just(racks), vec(replicas, 1..25))
    })
}

fn brokers(count: usize) -> Vec<BrokerId> {
    (1..).map(BrokerId).take(count).collect()
}

fn generate(racks: &[u8], before: &Assignment, purpose: Purpose, ignore_racks: bool) -> Assignment {
    let draft =
        World::new(racks, before).plan(&GenerateMoves { purpose, throttle: None, ignore_racks });
    let mut after = before.clone();
    for item in draft.items {
        match (item.subject, item.after) {
            (Subject::Replicas(at), Some(Value::Replicas(replicas))) => {
                after[at.partition.0 as usize] = replicas
            }
            other => panic!("not a move: {other:?}"),
        }
    }
    after
}

fn copies(before: &Assignment, after: &Assignment) -> usize {
    before.iter().zip(after).map(|(before, after)| Move::between(before, after).adding.len()).sum()
}

fn racks_of(racks: &[u8], replicas: &[BrokerId]) -> usize {
    replicas.iter().map(|broker| racks[broker.0 as usize - 1]).unique().count()
}

fn spread(onto: &[BrokerId]) -> Purpose {
    Purpose::Spread { topics: [topic()].into(), brokers: onto.iter().copied().collect() }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_drain_moves_that_brokers_replicas_alone_and_costs_no_rack((racks, before) in clusters()) {
        let drained = BrokerId(1);
        let after = generate(&racks, &before, Purpose::Drain([drained].into()), false);
        let racks_left = racks[1..].iter().unique().count();
        for (before, after) in before.iter().zip(&after) {
            prop_assert!(after.iter().all_unique() && !after.contains(&drained) && after.len() == before.len());
            prop_assert!(before.iter().zip(after).all(|(before, after)| before == after || *before == drained));
            prop_assert!(racks_of(&racks, after) >= racks_of(&racks, before).min(racks_left));
        }
    }

    #[test]
    fn a_new_replication_factor_only_adds_or_only_removes((racks, before) in clusters(), replicas in 1..5usize) {
        let purpose = Purpose::ReplicationFactor { topics: [topic()].into(), replicas };
        let all_racks = racks.iter().unique().count();
        for (before, after) in before.iter().zip(generate(&racks, &before, purpose, false)) {
            let added = replicas.saturating_sub(before.len());
            prop_assert_eq!((after.iter().unique().count(), after[0]), (replicas, before[0]));
            prop_assert_eq!(Move::between(before, &after).adding.len(), added);
            prop_assert_eq!(racks_of(&racks, &after), (racks_of(&racks, before) + added).min(replicas).min(all_racks));
        }
    }

    #[test]
    fn a_spread_is_even_with_the_fewest_copies((racks, before) in clusters(), left_out in 0..2usize) {
        let onto = &brokers(racks.len())[left_out..];
        let after = generate(&racks, &before, spread(onto), true);
        let held = |assignment: &Assignment| {
            onto.iter().map(|id| assignment.iter().flatten().filter(|one| *one == id).count()).sorted().collect_vec()
        };
        let (was, is) = (held(&before), held(&after));
        prop_assert!(after.iter().all(|replicas| replicas.iter().all_unique()));
        prop_assert_eq!(is.iter().sum::<usize>(), before.iter().flatten().count());
        prop_assert!(is[is.len() - 1] - is[0] <= 1, "{is:?}");
        // Every broker that must gain replicas needs a copy for each. When none leaves, no more are made.
        let needed: usize = was.iter().zip(&is).map(|(was, is)| is.saturating_sub(*was)).sum();
        prop_assert!(left_out > 0 || copies(&before, &after) == needed, "{was:?} to {is:?}");
    }

    #[test]
    fn a_spread_uses_every_rack_that_it_can_and_is_then_at_rest((racks, before) in clusters()) {
        let onto = brokers(racks.len());
        let after = generate(&racks, &before, spread(&onto), false);
        let all_racks = BTreeSet::from_iter(&racks).len();
        prop_assert!(after.iter().all(|replicas| racks_of(&racks, replicas) == replicas.len().min(all_racks)));
        prop_assert_eq!(&generate(&racks, &after, spread(&onto), false), &after);
    }
}
