//! Many partitions, groups and viewers.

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

#[test]
fn neither_other_groups_nor_more_viewers_add_requests() -> Result<()> {
    let mut scene = Scene::shared()?;
    let (topic, other) = (scene.topic(&[1])?, scene.topic(&[1])?);
    scene.group(&topic, &[0])?;
    scene.refresh()?;
    // The least of several, since a refresh may be under way in the background.
    let cost = |scene: &Scene, path: &str| {
        let once = |_| {
            let before = scene.proxy.requests().len();
            scene.read(path).unwrap();
            scene.proxy.requests().len() - before
        };
        (0..10).map(once).min().unwrap()
    };
    let among_few = cost(&scene, &format!("/topics/{topic}"));
    assert!(among_few > 0);

    for _ in 0..50 {
        scene.group(&other, &[0])?;
    }
    scene.refresh()?;
    assert_eq!(cost(&scene, &format!("/topics/{topic}")), among_few);
    for list in ["", "/topics", "/groups", "/moves"] {
        assert_eq!(cost(&scene, list), 0, "{list}");
    }
    Ok(())
}
