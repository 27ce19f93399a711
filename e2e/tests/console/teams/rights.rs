//! A role with one right: only what matches it succeeds.

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::*;
use crate::moves::{LEADER_LIST, LEADER_RATE};

const RIGHTS: [&str; 18] = [
    "view",
    "read-records",
    "delete-records",
    "restore-records",
    "delete-topics",
    "create-topics",
    "reset-offsets",
    "delete-offsets",
    "delete-groups",
    "move-partitions",
    "cancel-moves",
    "cancel-all",
    "throttle",
    "elect-leaders",
    "recover-runs",
    "break-glass",
    "read-audit",
    "manage-tokens",
];

#[test]
fn each_kind_of_request_is_for_the_holder_of_its_right_alone() -> Result<()> {
    let team = Team::exclusive(&a_role_for_each_right())?;
    let trial = Trial { team: &team, tried: RefCell::default() };
    on_topics(&trial)?;
    on_groups(&trial)?;
    on_moves(&trial)?;

    let schemas = &team.the("view").read("/openapi.json")?["components"]["schemas"];
    let names = |schema: &str, pointer| -> BTreeSet<String> {
        let variants = elements(&schemas[schema]["oneOf"]).iter();
        let names = variants.flat_map(|one| match one["enum"].as_array() {
            Some(names) => names.clone(),
            None => Vec::from_iter(one.pointer(pointer).cloned()),
        });
        names.map(|name| text(&name).to_owned()).collect()
    };
    assert_eq!(names("Request", "/required/0"), *trial.tried.borrow(), "a request is not tried");
    assert_eq!(names("Right", "/const"), RIGHTS.map(String::from).into(), "a right is not tried");
    Ok(())
}

fn on_topics(trial: &Trial) -> Result<()> {
    let Team { kafka, names: Names { own, .. }, .. } = trial.team;
    let topic = trial.team.topic(own, &[10])?;
    let starts_at = |offset| Ok(kafka.start_offsets(&topic)? == [offset]);
    let exists = || Ok(kafka.topics()?.contains(&topic));
    let ends_at = |offset| Ok(kafka.end_offsets(&topic)? == [offset]);
    let saving = |offset| with(delete_before(&topic, offset), "backup", true);
    let restore = |run: &Run| json!({ "restore-records": { "backup": run["backups"][0] } });
    let run = trial.only("delete-records", saving(2), || starts_at(2))?;
    trial.only("restore-records", undo_of(&run), || ends_at(12))?;
    let run = trial.only("delete-records", saving(4), || starts_at(4))?;
    trial.only("restore-records", restore(&run), || ends_at(14))?;

    let other = trial.team.topic(own, &[0])?;
    for copy in [undo_of(&run), restore(&run)].map(|request| with(request, "into", &other)) {
        let restorer = trial.team.the("restore-records");
        assert_problem(&restorer.try_plan(copy.clone())?, 403, "forbidden", &["read-records"]);
        let plan = trial.team.person("reader", "restore-records,read-records").plan(copy)?;
        assert_problem(&restorer.try_apply(&plan, &[])?, 403, "forbidden", &["read-records"]);
    }

    trial.only("delete-records", purge(&topic), || starts_at(14))?;
    let id = kafka.topic(&topic)?.id;
    trial.only("delete-topics", recreate(&topic), || Ok(kafka.topic(&topic)?.id != id))?;
    trial.only("delete-topics", delete_topic(&topic), || Ok(!exists()?))?;
    trial.only("create-topics", create_topic(&topic, 1, 1), exists).map(drop)
}

fn on_groups(trial: &Trial) -> Result<()> {
    let team @ Team { kafka, names: Names { own, .. }, .. } = trial.team;
    let (topic, other) = (team.topic(own, &[10])?, team.topic(own, &[10])?);
    let group = team.group(own, &[(&topic, 5), (&other, 5)])?;
    let is_at = |offset| Ok(team.commit(&group, &topic)? == offset);
    let run = trial.only("reset-offsets", reset(&group, &[&topic], shift(2)), || is_at(Some(7)))?;
    trial.only("reset-offsets", undo_of(&run), || is_at(Some(5)))?;
    trial.only("reset-offsets", reset_when_empty(&group, &topic), || is_at(Some(0)))?;
    trial.only("delete-offsets", delete_offsets(&group, &[&topic]), || is_at(None))?;
    let is_gone = || Ok(kafka.group(&group)?.is_none());
    trial.only("delete-groups", delete_groups(&[&group]), is_gone).map(drop)
}

fn on_moves(trial: &Trial) -> Result<()> {
    let team @ Team { kafka, names: Names { own, .. }, .. } = trial.team;
    let topic = team.topic_on(own, &[1])?;
    let in_flight = |count| Ok(kafka.moves()?.len() == count);
    let has = |resource, key| anyhow::Ok(kafka.overrides(resource)?.contains_key(key));
    let (on_topic, on_broker) = (Resource::Topic(&topic), Resource::Broker(1));

    kafka.set_config(on_topic, LEADER_LIST, "0:1")?;
    trial.only("throttle", verify_move(&topic, &[1]), || Ok(!has(on_topic, LEADER_LIST)?))?;
    kafka.set_config(on_broker, LEADER_RATE, "1000")?;
    let clear = json!({ "clear-throttles": {} });
    trial.only("throttle", clear, || Ok(!has(on_broker, LEADER_RATE)?))?;

    trial.only("move-partitions", start_moves(&[&topic], &[4]), || in_flight(1))?;
    let cancel = trial.only("cancel-moves", cancel_moves(&[&topic]), || in_flight(0))?;
    trial.only("move-partitions", undo_of(&cancel), || in_flight(1))?;
    let slow = json!({ "throttle-moves": { "throttle": 1000 } });
    trial.only("throttle", slow, || has(on_broker, LEADER_RATE))?;
    trial.only("cancel-all", cancel_all(), || in_flight(0))?;

    let purpose = json!({ "spread": { "topics": [topic], "brokers": [2] } });
    let spread = json!({ "generate-moves": { "purpose": purpose } });
    trial.only("move-partitions", spread, || Ok(kafka.assignment(&topic)? == [[2]]))?;

    // A new order leaves the leader where it is.
    let topic = team.topic_on(own, &[1, 2])?;
    kafka.start_moves(&[Move::new(&topic, 0, &[2, 1])])?;
    let elect = json!({ "elect-leaders": { "topics": [{ "topic": topic }] } });
    let is_led_by_2 = || Ok(kafka.topic(&topic)?.partitions[0].leader == Some(2));
    trial.only("elect-leaders", elect, is_led_by_2).map(drop)
}

#[test]
fn each_other_route_is_for_the_holder_of_its_right_alone() -> Result<()> {
    let team = Team::shared(&format!("approval = true\n{}", a_role_for_each_right()))?;
    let topic = team.topic(&team.names.own, &[10])?;
    let group = team.group(&team.names.own, &[(&topic, 5)])?;
    let only = |right: &str, send: &dyn Fn(&Person) -> Result<Reply>| {
        for other in RIGHTS.into_iter().filter(|other| *other != right) {
            let reply = send(&team.person("holder", other))?;
            assert_problem(&reply, 403, "forbidden", &[right]);
        }
        send(&team.person("holder", right))?.success()
    };
    let (author, request) = (team.the("operator"), reset(&group, &[&topic], "earliest"));

    let own = team.person("holder", "reset-offsets").plan(request.clone())?;
    only("reset-offsets", &|person| person.ask(&own, "It is needed", &[]))?;
    for act in ["approve", "reject"] {
        let plan = author.propose(request.clone())?;
        only("reset-offsets", &|person| person.act(&plan, act, json!({})))?;
    }
    assert_eq!(team.commit(&group, &topic)?, Some(5));
    let run = team.the("admin").act(&own, "apply", json!({ "break_glass": "An incident" }))?;
    let run = author.finished(&Run(run.success()?))?;
    only("reset-offsets", &|person| {
        person.api_post(&format!("/runs/{}/abort", run.id()), json!({}))
    })?;
    only("recover-runs", &|person| person.api_post("/clusters/default/recover", json!({})))?;
    for route in ["/audit", "/audit/export?format=jsonl&limit=1"] {
        only("read-audit", &|person| person.api_get(route))?;
    }

    let token = author.new_token()?;
    let revoke = format!("/tokens/{}/revoke", text(&token["token"]["id"]));
    for right in RIGHTS {
        let (holder, manages) = (team.person("holder", right), right == "manage-tokens");
        let listed = holder.api_get("/tokens")?.text.contains(text(&token["token"]["id"]));
        let revoked = holder.api_post(&revoke, json!({}))?.status < 300;
        assert_eq!((listed, revoked), (manages, manages), "{right}");
    }
    Ok(())
}

fn a_role_for_each_right() -> String {
    RIGHTS.map(|right| role(right, &format!("rights = [\"{right}\"]"))).concat()
}

struct Trial<'a> {
    team: &'a Team,
    /// The kinds of request so far.
    tried: RefCell<BTreeSet<String>>,
}

impl Trial<'_> {
    /// Has every other right try to plan `request`, apply its plan and abort its run.
    fn only(&self, right: &str, request: Value, is_done: impl Fn() -> Result<bool>) -> Result<Run> {
        let kinds = request.as_object().into_iter().flatten().map(|(kind, _)| kind.clone());
        self.tried.borrow_mut().extend(kinds);
        let other_rights: Vec<_> = RIGHTS.into_iter().filter(|other| *other != right).collect();
        let is_refused = |reply| assert_problem(&reply, 403, "forbidden", &[right]);
        self.team.scene.cluster.settle()?;
        let holder = self.team.the(right);
        let plan = holder.plan(request.clone())?;
        for other in other_rights.iter().map(|other| self.team.the(other)) {
            is_refused(other.try_plan(request.clone())?);
            is_refused(other.try_apply(&plan, &["offline-broker"])?);
        }
        assert!(!is_done()?, "done without the right: {request}");

        let run = holder.apply_accepting(&plan, &["offline-broker"])?;
        assert_eq!(run["verdict"], "succeeded", "{request}: {}", run["results"]);
        eventually(&format!("Kafka to show {request}"), is_done)?;
        let all_but_one = self.team.person("all-but-one", &other_rights.join(","));
        is_refused(all_but_one.api_post(&format!("/runs/{}/abort", run.id()), json!({}))?);
        holder.ask_to_abort(&run)?;
        Ok(run)
    }
}
