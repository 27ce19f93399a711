//! Many partitions, groups and viewers.

mod requests;
mod serving;

use weir_e2e::witness::Stock;
use weir_e2e::{Cluster, Witness};

use crate::support::*;

#[test]
fn cancel_all_reverts_more_moves_than_the_controller_takes_at_once() -> Result<()> {
    const PARTITIONS: i32 = 3_340;
    let scene = Scene::exclusive()?;
    let mut moves = Vec::new();
    for _ in 0..3 {
        let topic = unique("topic");
        scene.kafka.create_topic(NewTopic::new(&topic, PARTITIONS))?;
        moves.extend((0..PARTITIONS).map(|partition| Move::new(&topic, partition, &[4])));
    }
    scene.kafka.start_moves(&moves)?;
    assert_eq!(scene.kafka.moves()?.len(), 10_020);

    assert_exit(&scene.cli("reassign-partitions --cancel-all --yes")?, 0, &["10,020 verified"]);
    assert_eq!(scene.kafka.moves()?, []);
    Ok(())
}

/// Topics `t0`, `t1`, … with 20 records in each partition, and a group `g0`, `g1`, … on each.
fn stock(kafka: &Witness, count: usize, replicas: &[&[i32]]) -> Result<()> {
    let partitions = replicas.len().try_into()?;
    let topics = Vec::from_iter((0..count).map(|index| Stock {
        name: format!("t{index}"),
        partitions,
        records: 20,
    }));
    for chunk in topics.chunks(250) {
        kafka.create_topics(&Vec::from_iter(
            chunk.iter().map(|it| NewTopic::on(&it.name, replicas)),
        ))?;
        kafka.produce_stock(chunk)?;
    }
    let commits =
        |topic: &Stock| Vec::from_iter((0..partitions).map(|at| Commit::new(&topic.name, at, 15)));
    let groups =
        Vec::from_iter((0..).zip(&topics).map(|(index, it)| (format!("g{index}"), commits(it))));
    kafka.commit_groups(groups.iter().map(|(name, commits)| (&**name, &**commits)))
}
