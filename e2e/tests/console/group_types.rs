//! Classic, consumer, streams and share groups.

use crate::support::*;

#[test]
fn a_classic_or_consumer_group_is_listed_and_reset() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[5])?;
    let protocols = [Consumer::classic, Consumer::consumer_protocol];
    for (consumer, kind) in protocols.into_iter().zip(["classic", "consumer"]) {
        let group = unique("group");
        let member = scene.kafka.start_consumer(consumer(&group, &[&topic]))?;
        let subject = Subject { scene: &scene, kind, group: &group, topic: &topic };
        subject.check(|| member.stop())?;
    }
    Ok(())
}

#[test]
fn a_streams_group_is_listed_and_reset() -> Result<()> {
    let scene = Scene::shared()?;
    let (topic, group) = (scene.topic(&[5])?, unique("group"));
    let mut app = scene.cluster.start_streams_app(&group, &topic)?;
    Subject { scene: &scene, kind: "streams", group: &group, topic: &topic }.check(|| app.stop())
}

#[test]
fn a_share_group_is_listed_and_reset() -> Result<()> {
    let scene = Scene::shared()?;
    let (topic, group) = (scene.topic(&[5])?, unique("group"));
    scene.kafka.set_share_starts(&group, &topic, &[5])?;
    let member = scene.kafka.start_consumer(Consumer::share(&group, &[&topic]))?;
    Subject { scene: &scene, kind: "share", group: &group, topic: &topic }.check(|| member.stop())
}

/// Kafka stores a share group's start offset a batch late, so its lag is not the distance to the end.
#[test]
fn a_share_group_that_has_acknowledged_everything_has_no_lag() -> Result<()> {
    let scene = Scene::shared()?;
    let (topic, group) = (scene.topic(&[5])?, unique("group"));
    scene.kafka.set_share_starts(&group, &topic, &[0])?;
    let lag = || anyhow::Ok(scene.read(&format!("/groups/{group}"))?["lag"].clone());
    assert_eq!(lag()?, 5);

    let _member = scene.kafka.start_consumer(Consumer::share(&group, &[&topic]))?;
    eventually("no lag", || Ok(lag()? == 0))
}

/// Kafka deletes a share group's offsets only for a whole topic.
#[test]
fn removing_one_offset_of_a_share_group_never_costs_the_topics_others() -> Result<()> {
    let scene = Scene::shared()?;
    let (topic, group) = (scene.topic(&[5, 5])?, unique("group"));
    scene.kafka.set_share_starts(&group, &topic, &[2])?;
    let second = json!([{ "topic": topic, "partitions": [1] }]);
    let run = scene.change(reset_in(&[&group], json!({ "topics": second }), "latest"))?;
    run.assert("succeeded", &["verified"]);

    let reply = scene.try_plan(with(delete_offsets(&group, &[]), "topics", second))?;
    assert_problem(&reply, 400, "invalid", &["whole topics"]);
    let plan = scene.plan(undo_of(&run))?;
    let undo = scene.apply(&plan)?;
    assert_eq!(
        scene.kafka.share_starts(&group, &topic)?,
        [Some(2), Some(5)],
        "{}",
        undo["results"]
    );
    assert!(plan.notes()[0].starts_with('!'), "the review promised it: {}", undo["results"]);
    Ok(())
}

/// A group whose one member reads a topic of five records.
struct Subject<'a> {
    scene: &'a Scene,
    kind: &'a str,
    group: &'a str,
    topic: &'a str,
}

impl Subject<'_> {
    /// Takes the group through its life: running, stopped, reset, and deleted, with each undo.
    fn check(&self, stop_member: impl FnOnce() -> Result<()>) -> Result<()> {
        let Self { scene, group, topic, .. } = *self;
        eventually("it to catch up", || Ok(self.position()? == Some(5)))?;
        self.assert_shown("Stable", 1)?;
        let changes = [
            (reset(group, &[topic], shift(-2)), "!group-has-members", Some(3)),
            (delete_offsets(group, &[topic]), "!group-reads-topic", None),
            (delete_groups(&[group]), "!group-has-members", None),
        ];
        for (request, refusal, _) in &changes {
            assert_eq!(scene.plan(request.clone())?.notes(), [*refusal]);
        }
        assert_mentions(&scene.plan(delete_topic(topic))?.says("active-consumers"), &[group]);

        stop_member()?;
        eventually("it to empty", || {
            Ok(self.listing()?.is_some_and(|(_, state)| state == "Empty"))
        })?;
        self.assert_shown("Empty", 0)?;
        for (request, _, position) in changes {
            let run = scene.change(request.clone())?;
            assert_eq!(run["verdict"], "succeeded", "{request}: {}", run["results"]);
            assert_eq!(self.position()?, position, "{request}");
            assert_eq!(self.listing()?.is_none(), request.get("delete-groups").is_some());

            scene.change(undo_of(&run))?.assert("succeeded", &["verified"]);
            assert_eq!(self.position()?, Some(5), "{request}");
        }
        Ok(())
    }

    fn assert_shown(&self, state: &str, members: usize) -> Result<()> {
        let Self { scene, kind, group, topic } = *self;
        assert_eq!(self.listing()?, Some((kind.into(), state.into())));
        let listed = scene.read(&format!("/groups?search={group}&live=true"))?;
        let row = json!({
            "name": group, "type": kind, "state": state, "members": members,
            "topics": [topic], "lag": 0, "gap": null,
        });
        assert_eq!(listed["items"], json!([row]));
        let shown = scene.read(&format!("/groups/{group}"))?;
        assert_eq!([&shown["type"], &shown["state"]], [kind, state]);
        assert_eq!(elements(&shown["members"]).len(), members);
        assert_eq!(column(&shown["partitions"], "/commit"), json!([5]));
        assert_eq!(column(&shown["partitions"], "/member"), json!([members.checked_sub(1)]));
        Ok(())
    }

    /// Its type and state, as the witness sees them.
    fn listing(&self) -> Result<Option<(String, String)>> {
        let listing = self.scene.kafka.groups()?.into_iter().find(|one| one.name == self.group);
        Ok(listing.map(|one| (one.kind.to_lowercase(), one.state)))
    }

    fn position(&self) -> Result<Option<i64>> {
        Ok(match self.kind {
            "share" => self.scene.kafka.share_starts(self.group, self.topic)?[0],
            _ => self.scene.kafka.committed(self.group, self.topic)?[0],
        })
    }
}
