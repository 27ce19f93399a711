//! Electing preferred leaders.

use super::*;

#[test]
fn an_election_hands_chosen_or_all_partitions_to_their_first_replica_if_in_sync() -> Result<()> {
    let scene = Scene::exclusive()?;
    scene.kafka.elect_preferred_leaders()?;
    let topic = scene.topic_on(&[&[1, 2], &[1, 3], &[1, 4], &[1, 2]])?;
    // A new order leaves the leader where it is.
    let orders = [(0, [2, 1]), (1, [3, 1]), (2, [4, 1])];
    scene.kafka.start_moves(&orders.map(|(at, order)| Move::new(&topic, at, &order)))?;
    let await_leaders = |expected: [i32; 4]| {
        eventually(&format!("the leaders {expected:?}"), || {
            let partitions = scene.kafka.topic(&topic)?.partitions;
            Ok(partitions.iter().map(|one| one.leader).eq(expected.map(Some)))
        })
    };

    let chosen = json!([{ "topic": topic, "partitions": [0, 2, 3] }]);
    let plan = scene.plan(json!({ "elect-leaders": { "topics": chosen } }))?;
    assert_eq!(plan.notes(), ["", "!not-in-sync"]);
    await_leaders([1, 1, 1, 1])?;
    scene.apply(&plan)?.assert("partial", &["verified", "skipped: not in sync"]);
    await_leaders([2, 1, 1, 1])?;

    let run = scene.change(json!({ "elect-leaders": {} }))?;
    assert_eq!(run["tally"]["verified"], 1, "{}", run["results"]);
    await_leaders([2, 3, 1, 1])
}
