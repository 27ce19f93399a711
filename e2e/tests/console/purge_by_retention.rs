//! Purging by retention: whatever happens, the retention ends as it was.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::support::*;

const RETENTION: &str = "retention.ms";
const LOCAL_RETENTION: &str = "local.retention.ms";
const WEEK: &str = "604800000";

#[test]
fn it_empties_the_topics_and_puts_back_an_override_or_none() -> Result<()> {
    let scene = Scene::shared()?;
    let topics = Pair::new(&scene)?;
    let plan = scene.plan(topics.request())?;
    assert_eq!(plan.each("/before")[0], json!({ "setting": WEEK }));
    assert_eq!(plan.each("/before")[2], "absent");
    assert_mentions(&plan.says("purge"), &["written during the purge", "steady writes", "future"]);

    scene.apply(&plan)?.assert("succeeded", &["verified"; 4]);
    topics.assert_restored(&scene, 5)?;

    let writes = scene.proxy.count(Api::IncrementalAlterConfigs);
    scene.change(topics.request())?.assert("succeeded", &["unchanged"; 2]);
    assert_eq!(scene.proxy.count(Api::IncrementalAlterConfigs), writes);
    Ok(())
}

#[test]
fn the_command_line_purges_whole_topics_only() -> Result<()> {
    let scene = Scene::shared()?;
    // Here it is the log cleaner that applies the retention.
    let topic = scene.topic_with(&[("cleanup.policy", "compact,delete")], &[5, 5])?;
    let before = scene.topic_overrides(&topic)?;
    for method in ["retention", "recreate"] {
        for part in [":0 --all", " --before-offset 3", " --older-than P1D"] {
            let line = format!("delete-records --method {method} --yes --topic {topic}{part}");
            assert_exit(&scene.cli(&line)?, 2, &[]);
        }
    }
    assert_eq!(scene.kafka.start_offsets(&topic)?, [0, 0]);

    let line = format!("delete-records --topic {topic} --all --method retention --yes");
    assert_exit(&scene.cli(&line)?, 0, &["3 verified"]);
    assert_eq!(scene.kafka.start_offsets(&topic)?, [5, 5]);
    assert_eq!(scene.topic_overrides(&topic)?, before);
    Ok(())
}

#[test]
fn the_run_shows_each_start_offset_as_it_advances() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[5, 5])?;
    hold_up(&scene, &topic)?;
    let run = scene.begin(&scene.plan(purge(&topic))?)?;

    let run = scene.run_when(&run, |run| run.each("/found/log-start") == json!([null, 0, 5]))?;
    assert_eq!(run["state"], "waiting");
    assert_eq!(scene.kafka.start_offsets(&topic)?, [0, 5]);
    scene.ask_to_abort(&run)?;
    scene.finished(&run)?.assert("partial", &["verified", "failed: aborted", "verified"]);
    Ok(())
}

#[test]
fn the_retention_is_put_back_at_the_deadline() -> Result<()> {
    let scene = Scene::shared()?;
    let topics = Pair::new(&scene)?;
    let request = with(with(topics.request(), "deadline_seconds", 2), "expect_writes", true);
    let plan = scene.plan(request)?;
    topics.hold_up(&scene)?;

    let run = scene.apply_accepting(&plan, &["live-writes"])?;
    assert_stopped(&run, "deadline");
    topics.assert_restored(&scene, 0)
}

#[test]
fn the_retention_is_put_back_on_abort_on_stop_and_at_the_start_after_a_kill() -> Result<()> {
    let mut scene = Scene::shared()?;
    let topics = Pair::held_up(&scene)?;
    for ending in ["aborted", "stopped", "interrupted"] {
        let run = scene.begin_waiting(&scene.plan(topics.request())?)?;
        topics.await_lowered(&scene)?;
        match ending {
            "aborted" => scene.ask_to_abort(&run)?,
            "stopped" => {
                scene.console.stop()?;
                topics.assert_restored(&scene, 0)?;
                scene.console.restart()?;
            }
            _ => scene.console.restart()?,
        }
        assert_stopped(&scene.finished(&run)?, ending);
        topics.assert_restored(&scene, 0)?;
    }
    Ok(())
}

#[test]
fn a_kill_just_as_the_retention_is_lowered_is_mended_even_once_the_plan_has_expired() -> Result<()>
{
    let mut scene = Scene::shared()?;
    let topics = Pair::held_up(&scene)?;
    for leg in [Leg::Request, Leg::Reply] {
        let plan = scene.plan(topics.request())?;
        let run = scene.kill_console_during(&plan, Api::IncrementalAlterConfigs, leg)?;
        scene.expire(&plan)?;

        scene.console.restart()?;
        assert_ne!(scene.finished(&run)?["verdict"], "succeeded");
        topics.assert_restored(&scene, 0)?;
    }
    Ok(())
}

#[test]
fn ctrl_c_puts_the_retention_back_before_the_command_ends() -> Result<()> {
    let mut scene = Scene::shared()?;
    scene.console.stop()?;
    let topics = Pair::held_up(&scene)?;
    for signal in ["INT", "TERM"] {
        let mut command = scene.spawn_cli(&topics.command())?;
        topics.await_lowered(&scene)?;
        assert_eq!(command.signal(signal)?, Some(1), "{signal}: {}", command.log());
        topics.assert_restored(&scene, 0)?;
    }
    Ok(())
}

#[test]
fn a_terminal_that_closes_puts_the_retention_back() -> Result<()> {
    let mut scene = Scene::shared()?;
    scene.console.stop()?;
    let topics = Pair::held_up(&scene)?;
    let line = format!("{} --bootstrap-server {}", topics.command(), scene.cluster.bootstrap());
    let mut terminal = scene.console.weir().spawn_on_terminal(&line)?;
    topics.await_lowered(&scene)?;

    terminal.kill()?;
    eventually("the run to end", || {
        Ok(scene.sql("SELECT id FROM runs WHERE finished_at IS NULL", &[])?.is_empty())
    })?;
    topics.assert_restored(&scene, 0)
}

#[test]
fn an_emptied_topic_gets_its_retention_back_while_another_is_still_awaited() -> Result<()> {
    let scene = Scene::shared()?;
    let topics = Pair::new(&scene)?;
    hold_up(&scene, &topics.inheriting)?;
    let run = scene.begin(&scene.plan(topics.request())?)?;

    let run = scene.run_when(&run, |run| run["results"][0]["outcome"] == "verified")?;
    assert_eq!(scene.topic_overrides(&topics.overriding)?[RETENTION], WEEK);
    assert_eq!(scene.kafka.start_offsets(&topics.overriding)?, [5]);
    scene.ask_to_abort(&run)?;
    scene
        .finished(&run)?
        .assert("partial", &["verified", "verified", "verified", "failed: aborted"]);
    assert_eq!(scene.topic_overrides(&topics.inheriting)?, BTreeMap::new());
    Ok(())
}

#[test]
fn after_a_kill_every_command_reports_the_run_until_runs_recover_mends_it() -> Result<()> {
    let mut scene = Scene::shared()?;
    scene.console.stop()?;
    let topics = Pair::held_up(&scene)?;
    let mut command = scene.spawn_cli(&topics.command())?;
    topics.await_lowered(&scene)?;
    command.kill()?;
    let id = scene.sql("SELECT id FROM runs", &[])?.concat();

    let get_offsets = format!("get-offsets --topic {}", topics.inheriting);
    for line in ["consumer-groups --list", "reassign-partitions --list", "runs list", &get_offsets]
    {
        assert_mentions(&scene.cli(line)?.success()?.stderr, &[&id, "runs recover"]);
    }
    assert_exit(&scene.cli(&topics.command())?, 1, &[&id, "only a purge sets"]);
    topics.await_lowered(&scene)?;

    assert_mentions(&scene.cli("runs recover")?.stdout, &[&id]);
    topics.assert_restored(&scene, 0)?;
    assert!(!scene.cli(&get_offsets)?.success()?.stderr.contains(&id));
    Ok(())
}

#[test]
fn a_second_purge_from_another_store_never_takes_the_lowered_value_for_the_original() -> Result<()>
{
    let (scene, other) = (Scene::shared()?, Scene::shared()?);
    let topics = Pair::held_up(&scene)?;
    let reviewed_earlier = other.plan(topics.request())?;
    let run = scene.begin_waiting(&scene.plan(topics.request())?)?;
    topics.await_lowered(&scene)?;

    for request in [purge(&topics.inheriting), recreate(&topics.inheriting)] {
        assert_eq!(other.plan(request)?.notes(), ["!already-purging"]);
    }
    other.apply(&reviewed_earlier)?.assert("nothing-done", &["skipped"; 4]);
    assert_eq!(other.proxy.count(Api::IncrementalAlterConfigs), 0);

    scene.ask_to_abort(&run)?;
    scene.finished(&run)?;
    topics.assert_restored(&scene, 0)
}

#[test]
fn a_retention_that_someone_else_sets_before_or_during_the_purge_stays() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic_with(&[(RETENTION, WEEK)], &[5])?;
    hold_up(&scene, &topic)?;

    let plan = scene.plan(purge(&topic))?;
    scene.kafka.set_config(Resource::Topic(&topic), RETENTION, "111111111")?;
    scene.apply(&plan)?.assert("nothing-done", &["skipped: changed after the review", "skipped"]);
    assert_eq!(scene.topic_overrides(&topic)?[RETENTION], "111111111");

    let run = scene.begin_waiting(&scene.plan(purge(&topic))?)?;
    scene.kafka.set_config(Resource::Topic(&topic), RETENTION, "222222222")?;
    scene.ask_to_abort(&run)?;
    let run = scene.finished(&run)?;
    assert_mentions(text(&run.each("/reason")[0]), &["someone else"]);
    assert_eq!(scene.topic_overrides(&topic)?[RETENTION], "222222222");
    Ok(())
}

#[test]
fn a_namesake_made_during_the_purge_does_not_get_the_old_retention() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic_with(&[(RETENTION, WEEK)], &[5])?;
    hold_up(&scene, &topic)?;
    let run = scene.begin_waiting(&scene.plan(purge(&topic))?)?;
    scene.kafka.delete_topic(&topic)?;
    scene.kafka.create_topic(NewTopic::new(&topic, 1))?;

    assert_ne!(scene.finished(&run)?["verdict"], "succeeded");
    assert_eq!(scene.topic_overrides(&topic)?, BTreeMap::new());
    Ok(())
}

#[test]
fn a_policy_without_delete_or_a_record_that_outlasts_the_deadline_is_refused() -> Result<()> {
    let scene = Scene::shared()?;
    for policy in ["compact", ""] {
        let plan = scene.plan(purge(&scene.topic_with(&[("cleanup.policy", policy)], &[5])?))?;
        assert_eq!(plan.notes(), ["!no-delete-policy"], "{policy:?}");
        scene.apply(&plan)?.assert("nothing-done", &["skipped: recreate"]);
    }

    let topic = scene.topic(&[5])?;
    scene.stamp(&topic, 0, &[now() + 50 * MINUTE, now()])?;
    let plan = scene.plan(purge(&topic))?;
    assert_eq!(plan.notes(), ["!future-record"]);
    scene.apply(&plan)?.assert("nothing-done", &["skipped: outlasts the deadline"]);
    assert_eq!(scene.proxy.count(Api::IncrementalAlterConfigs), 0);

    let patient = scene.plan(with(purge(&topic), "deadline_seconds", 3600))?;
    assert_eq!(patient.notes(), ["future-record", ""]);
    Ok(())
}

#[test]
fn records_being_written_or_still_unread_go_only_with_the_risk_accepted() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[5])?;
    for request in [purge(&topic), recreate(&topic), delete_topic(&topic)] {
        let plan = scene.plan(request.clone())?;
        scene.fill(&topic, &[1])?;
        let run = scene.apply_accepting(&plan, &["live-writes"])?;
        assert_eq!(run["verdict"], "nothing-done");
        assert_mentions(text(&run.each("/reason")[0]), &["written after the review"]);
    }

    let writer = scene.kafka.start_producer(&topic, Duration::from_millis(10), &[])?;
    assert_mentions(&scene.plan(recreate(&topic))?.notes()[0], &["?live-writes"]);
    let plan = scene.plan(purge(&topic))?;
    assert_eq!(plan.notes(), ["?live-writes"; 2]);
    scene.apply(&plan)?.assert("nothing-done", &["skipped: live-writes"; 2]);

    let group = scene.group(&topic, &[1])?;
    let _reader = scene.kafka.start_consumer(Consumer::classic(&group, &[&topic]).paused())?;
    let plan = scene.plan(purge(&topic))?;
    let run = scene.apply_accepting(&plan, &["live-writes"])?;
    run.assert("nothing-done", &["skipped: unread-records"; 2]);
    assert_eq!(scene.kafka.start_offsets(&topic)?, [0]);

    let plan = scene.plan(purge(&topic))?;
    writer.stop()?;
    let run = scene.apply_accepting(&plan, &["live-writes", "unread-records"])?;
    run.assert("succeeded", &["verified"; 2]);
    assert_eq!(scene.kafka.start_offsets(&topic)?, scene.kafka.end_offsets(&topic)?);
    Ok(())
}

#[test]
fn a_record_written_during_the_purge_stops_it_and_stays() -> Result<()> {
    let scene = Scene::shared()?;
    let topics = Pair::held_up(&scene)?;
    let run = scene.begin_waiting(&scene.plan(topics.request())?)?;
    scene.fill(&topics.overriding, &[1])?;

    let run = scene.run_when(&run, |run| run["results"][0]["outcome"] == "verified")?;
    assert_eq!(scene.topic_overrides(&topics.overriding)?[RETENTION], WEEK);
    assert_eq!(run["results"][3]["outcome"], "pending", "the other topic's purge goes on");
    scene.ask_to_abort(&run)?;
    let written = "failed: written after the review";
    scene.finished(&run)?.assert("partial", &["verified", written, "verified", "failed: aborted"]);
    topics.assert_restored(&scene, 0)
}

#[test]
fn where_new_records_go_too_a_running_group_is_at_risk_although_caught_up() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[5])?;
    let group = scene.group(&topic, &[5])?;
    let _reader = scene.kafka.start_consumer(Consumer::classic(&group, &[&topic]).paused())?;
    assert_eq!(scene.plan(purge(&topic))?.notes(), [""; 2]);

    let plan = scene.plan(with(purge(&topic), "expect_writes", true))?;
    scene.fill(&topic, &[3])?;
    let run = scene.apply_accepting(&plan, &["live-writes"])?;
    run.assert("nothing-done", &["skipped: unread-records"; 2]);
    assert_eq!(scene.kafka.start_offsets(&topic)?, [0]);

    let plan = scene.plan(with(purge(&topic), "expect_writes", true))?;
    scene.fill(&topic, &[2])?;
    let run = scene.apply_accepting(&plan, &["live-writes", "unread-records"])?;
    run.assert("succeeded", &["verified", "verified: 2 records written after the review went too"]);
    Ok(())
}

#[test]
fn a_partition_whose_leader_stops_is_awaited_and_not_reported_as_untouched() -> Result<()> {
    let scene = Scene::exclusive()?;
    let topic = scene.topic_on(&[&[1], &[3]])?;
    scene.fill(&topic, &[5, 5])?;
    let plan = scene.plan(purge(&topic))?;
    let run = scene.proxy.hold(Api::IncrementalAlterConfigs, Leg::Reply, || scene.begin(&plan))?;
    scene.cluster.stop_broker(3)?;
    scene.proxy.release();

    let run = scene.run_when(&run, |run| run["results"][1]["outcome"] == "verified")?;
    assert_eq!(run["results"][2]["outcome"], "pending");
    scene.ask_to_abort(&run)?;
    scene.finished(&run)?.assert("unknown", &["verified", "verified", "unknown: not verified"]);
    assert_eq!(scene.topic_overrides(&topic)?, BTreeMap::new());
    Ok(())
}

#[test]
fn the_retention_is_put_back_once_kafka_can_be_reached_again() -> Result<()> {
    let scene = Scene::shared()?;
    let topics = Pair::held_up(&scene)?;
    let run = scene.begin_waiting(&scene.plan(topics.request())?)?;
    scene.proxy.cut(true);
    scene.ask_to_abort(&run)?;
    scene.run_when(&run, |run| run["state"] == "compensating")?;
    topics.await_lowered(&scene)?;

    scene.proxy.cut(false);
    assert_stopped(&scene.finished(&run)?, "aborted");
    topics.assert_restored(&scene, 0)
}

#[test]
fn the_retention_is_put_back_even_if_the_store_can_no_longer_be_written() -> Result<()> {
    let mut scene = Scene::shared()?;
    let topics = Pair::new(&scene)?;
    let plan = scene.plan(topics.request())?;
    let run = scene.proxy.hold(Api::IncrementalAlterConfigs, Leg::Reply, || scene.begin(&plan))?;
    for (name, write) in [("a", "INSERT ON journal"), ("b", "UPDATE ON runs")] {
        let fail = "BEGIN SELECT RAISE(ABORT, 'disk is full'); END";
        scene.sql(&format!("CREATE TRIGGER {name} BEFORE {write} {fail}"), &[])?;
    }
    scene.proxy.release();

    let run = scene.finished(&run)?;
    run.assert("succeeded", &["verified"; 4]);
    assert_mentions(&run["notes"].to_string(), &["disk is full"]);
    topics.assert_restored(&scene, 5)?;

    // The next process finds only the journal's first entry, and must not call the purge skipped.
    scene.console.kill()?;
    for name in ["a", "b"] {
        scene.sql(&format!("DROP TRIGGER {name}"), &[])?;
    }
    scene.console.restart()?;
    let recovered = scene.finished(&run)?;
    assert_eq!(recovered.each("/outcome"), json!(["unknown", "verified", "unknown", "verified"]));
    topics.assert_restored(&scene, 5)
}

#[test]
fn a_tiered_topic_loses_both_tiers_and_gets_its_local_retention_back_too() -> Result<()> {
    let scene = Scene::peculiar()?;
    let tiered = ("remote.storage.enable", "true");
    let offloaded =
        scene.topic_with(&[tiered, (RETENTION, WEEK), (LOCAL_RETENTION, "500")], &[5])?;
    let inheriting = scene.topic_with(&[tiered], &[5])?;
    eventually("the records to be in the remote tier alone", || {
        Ok(scene.kafka.local_start_offsets(&offloaded)? == [5])
    })?;
    assert_eq!(scene.kafka.start_offsets(&offloaded)?, [0]);
    let before = [scene.topic_overrides(&offloaded)?, scene.topic_overrides(&inheriting)?];

    let plan = scene.plan(with(purge(&offloaded), "topics", [&offloaded, &inheriting]))?;
    assert_mentions(&plan.to_string(), &[LOCAL_RETENTION]);
    let run = scene.apply(&plan)?;
    assert_eq!(run["verdict"], "succeeded", "{}", run["results"]);
    for (topic, before) in [offloaded, inheriting].iter().zip(before) {
        assert_eq!(scene.kafka.start_offsets(topic)?, [5]);
        assert_eq!(scene.topic_overrides(topic)?, before);
    }
    Ok(())
}

/// Two topics of five records: one with a retention of its own, and one that inherits it.
struct Pair {
    overriding: String,
    inheriting: String,
}

impl Pair {
    const OVERRIDES: [(&str, &str); 2] = [(RETENTION, WEEK), ("segment.ms", "86400000")];

    fn new(scene: &Scene) -> Result<Self> {
        let overriding = scene.topic_with(&Self::OVERRIDES, &[5])?;
        Ok(Self { overriding, inheriting: scene.topic(&[5])? })
    }

    fn held_up(scene: &Scene) -> Result<Self> {
        let pair = Self::new(scene)?;
        pair.hold_up(scene)?;
        Ok(pair)
    }

    fn hold_up(&self, scene: &Scene) -> Result<()> {
        hold_up(scene, &self.overriding).and(hold_up(scene, &self.inheriting))
    }

    fn request(&self) -> Value {
        json!({ "purge-topics": { "topics": [self.overriding, self.inheriting] } })
    }

    fn command(&self) -> String {
        let Self { overriding: a, inheriting: b } = self;
        format!("delete-records --topic {a} --topic {b} --all --method retention --yes")
    }

    fn await_lowered(&self, scene: &Scene) -> Result<()> {
        [&self.overriding, &self.inheriting].into_iter().try_for_each(|topic| {
            eventually("a retention under a second", || {
                Ok(scene.topic_overrides(topic)?.get(RETENTION).is_some_and(|ms| ms.len() <= 3))
            })
        })
    }

    fn assert_restored(&self, scene: &Scene, start: i64) -> Result<()> {
        let own = Self::OVERRIDES.map(|(key, value)| (key.to_owned(), value.to_owned()));
        for (topic, expected) in [(&self.overriding, own.into()), (&self.inheriting, [].into())] {
            assert_eq!(scene.topic_overrides(topic)?, expected, "{topic}");
            assert_eq!(scene.kafka.start_offsets(topic)?, [start], "{topic}");
        }
        Ok(())
    }
}

/// Keeps retention off partition 0 for ten minutes, which is within the usual deadline.
fn hold_up(scene: &Scene, topic: &str) -> Result<()> {
    scene.stamp(topic, 0, &[now() + 10 * MINUTE])
}

/// Checks a run on a [`Pair`] that purged nothing, and put both retentions back.
#[track_caller]
fn assert_stopped(run: &Run, why: &str) {
    let failed = format!("failed: {why}");
    run.assert("partial", &["verified", &failed, "verified", &failed]);
}
