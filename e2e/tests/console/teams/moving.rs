//! Moves and throttles, which reach beyond one topic, under scopes and approval.

use super::*;
use crate::moves::{LEADER_LIST, LEADER_RATE, throttles};

#[test]
fn a_scope_confines_moves_cancels_and_throttles() -> Result<()> {
    let mut team = Team::exclusive("")?;
    let (kafka, Names { own, near, secret }) = (team.kafka, &team.names);
    let topics =
        [team.topic_on(near, &[1])?, team.topic_on(own, &[1])?, team.topic_on(secret, &[1])?];
    let [theirs, mine, hidden] = &topics;
    let moving = || anyhow::Ok(json!(Vec::from_iter(kafka.moves()?.iter().map(|one| &one.topic))));

    // A standing limit on a broker is not for one team to clear.
    kafka.set_config(Resource::Broker(3), LEADER_RATE, "5000")?;
    team.scene.cluster.settle()?;
    team.the("scoped").change(verify_move(mine, &[1]))?;
    team.scene.cluster.settle()?;
    assert_eq!(throttles(kafka)?[&format!("3 {LEADER_RATE}")], "5000");

    let both = team.person("both", "scoped,neighbour");
    let plan = both.plan(start_moves(&[theirs, mine], &[4]))?;
    both.apply_accepting(&plan, &["offline-broker"])?
        .assert("partial", &["skipped: move-partitions", "verified"]);
    assert_eq!(moving()?, json!([mine]));

    let slow = with(start_moves(&[theirs, mine, hidden], &[4]), "throttle", 1000);
    let operator = team.the("operator");
    operator.apply_accepting(&operator.plan(slow)?, &["offline-broker"])?;
    let on_disk = team.topic_on(secret, &[2])?;
    kafka.stall_log_dir_move(&on_disk, 0, 2)?;
    team.scene.refresh()?;
    let scoped = team.the("scoped");
    for live in [false, true] {
        let moves = scoped.look(&format!("/moves?live={live}"))?;
        assert_eq!(
            (column(&moves["items"], "/topic"), &moves["hidden"]),
            (json!([mine]), &json!(true))
        );
        let on_disks = format!("/disk-moves?live={live}");
        assert_eq!(team.the("viewer").look(&on_disks)?["items"][0]["topic"], on_disk);
        assert_eq!(scoped.look(&on_disks)?["items"], json!([]));
    }
    let overview = scoped.look("")?;
    assert_eq!(
        (&overview["moves"], column(&overview["first_moves"], "/topic")),
        (&json!(1), json!([mine]))
    );
    assert_eq!(scoped.read("/session")?["clusters"][0]["moves"], 1);
    assert_eq!(scoped.events()?.next().unwrap()["cluster"]["moves"], 1);
    assert_eq!(team.the("viewer").read("/session")?["clusters"][0]["moves"], 3);

    for (request, right) in [
        (cancel_all(), "cancel-all"),
        (json!({ "throttle-moves": { "throttle": 1 } }), "throttle"),
        (json!({ "clear-throttles": {} }), "throttle"),
        (json!({ "generate-moves": { "purpose": { "drain": [1] } } }), "move-partitions"),
    ] {
        for person in [&scoped, &team.person("both", "scoped,viewer")] {
            let reply = person.try_plan(request.clone())?;
            assert_problem(&reply, 403, "forbidden", &[right, "every topic"]);
        }
    }

    let run = team.person("both", "scoped,neighbour").change(cancel_moves(&[theirs, mine]))?;
    assert_no_secret(&run.0);
    assert_eq!(moving()?, json!([theirs, hidden]), "{}", run["results"]);
    team.scene.cluster.settle()?;
    let left = throttles(kafka)?;
    for kept in [format!("1 {LEADER_RATE}"), format!("{theirs} {LEADER_LIST}")] {
        assert!(left.contains_key(&kept), "{kept} is missing from {left:?}");
    }
    Ok(())
}

#[test]
fn a_throttle_that_a_hidden_move_has_come_to_need_stays_and_does_not_name_it() -> Result<()> {
    let team = Team::exclusive("")?;
    let (kafka, Names { own, secret, .. }) = (team.kafka, &team.names);
    let (mine, hidden) = (team.topic_on(own, &[1])?, team.topic_on(secret, &[1])?);
    let start = |topic: &str| {
        kafka.set_config(Resource::Topic(topic), LEADER_LIST, "0:1")?;
        kafka.set_config(Resource::Broker(1), LEADER_RATE, "5000")?;
        kafka.start_moves(&[Move::new(topic, 0, &[4])])
    };
    start(&mine)?;
    let plan = team.the("scoped").plan(cancel_moves(&[&mine]))?;
    start(&hidden)?;

    let run = team.the("scoped").apply(&plan)?;
    run.assert("partial", &["verified", "verified", "skipped: a move still needs it"]);
    let in_full = team.the("operator").read(&format!("/runs/{}", run.id()))?;
    assert_mentions(&in_full["results"].to_string(), &[&hidden]);
    assert_no_secret(run.0);
    assert_eq!(throttles(kafka)?[&format!("1 {LEADER_RATE}")], "5000");
    Ok(())
}

#[test]
fn cancels_and_throttles_need_no_approval_unless_they_are_listed() -> Result<()> {
    let strict = cluster("strict", r#"approval = ["cancel-all", "cancel-moves", "throttle"]"#);
    let team = Team::exclusive(&format!("approval = true\n{strict}"))?;
    let (one, other) =
        (team.topic_on(&team.names.own, &[1])?, team.topic_on(&team.names.own, &[1])?);
    let operator = team.the("operator");
    let is_held_up = |person: &Person, request| {
        let reply = person.try_apply(&person.plan(request)?, &["offline-broker"])?;
        assert_problem(&reply, 403, "approval-needed", &[]);
        anyhow::Ok(())
    };
    is_held_up(&operator, start_moves(&[&one, &other], &[4]))?;
    assert_eq!(team.kafka.moves()?.len(), 0);
    team.kafka.start_moves(&[Move::new(&one, 0, &[4]), Move::new(&other, 0, &[4])])?;
    team.scene.cluster.settle()?;

    let slow = json!({ "throttle-moves": { "throttle": 1000 } });
    for (request, moves) in [(slow, 2), (cancel_moves(&[&one]), 1), (cancel_all(), 0)] {
        is_held_up(&operator.on("strict"), request.clone())?;
        let run = operator.change(request)?;
        assert_eq!(run["verdict"], "succeeded", "{}", run["results"]);
        assert_eq!(team.kafka.moves()?.len(), moves);
        if moves == 0 {
            // Undoing a cancel starts a move.
            is_held_up(&operator, undo_of(&run))?;
        }
    }
    Ok(())
}
