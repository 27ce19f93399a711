use weir_e2e::{Codec, Exact};

use super::*;

pub fn looking_at_an_untouched_cluster_creates_no_offsets_topic(scene: &Scene) -> Result<()> {
    let topic = scene.topic(&[3])?;
    assert_eq!(scene.read("/groups")?["items"], json!([]));
    assert_eq!(scene.get("/groups/missing")?.status, 404);
    assert_eq!(scene.read(&format!("/topics/{topic}"))?["groups"], json!([]));
    assert_eq!(scene.plan(delete_all(&[&topic]))?.each("/after/log-start"), json!([3]));
    scene.cluster.settle()?;
    assert_eq!(scene.kafka.topics()?, [topic]);
    Ok(())
}

pub fn records_are_listed_and_searched(scene: &Scene) -> Result<()> {
    let topic = scene.topic(&[0])?;
    let record = |n: usize| Exact::new(format!("key-{n}"), format!("value-{n}")).header("h", "1");
    for (n, codec) in Codec::ALL.into_iter().enumerate() {
        scene.kafka.write_compressed(&topic, codec, &[record(n)])?;
    }
    let values = |flags: &str| -> Result<Vec<String>> {
        let output = scene.cli(&format!("records --topic {topic} {flags}"))?.success()?;
        let rest = |line: &str| line.split('\t').skip(2).collect::<Vec<_>>().join(" ");
        Ok(output.stdout.lines().map(rest).collect())
    };
    let all = Vec::from_iter((0..Codec::ALL.len()).map(|n| format!("key-{n} value-{n} h=1")));
    assert_eq!(values("--from-beginning")?, all);
    assert_eq!(values("--search value-3")?, all[3..4]);
    let page = scene.api_post(&format!("/clusters/default/topics/{topic}/records"), json!({}))?;
    assert_eq!(elements(&page.success()?["records"]).len(), all.len());
    Ok(())
}

pub fn lists_and_lag_are_right(scene: &Scene) -> Result<()> {
    let topic = scene.topic_on(&[&[1, 2], &[2, 3], &[3, 1]])?;
    scene.fill(&topic, &[10, 20, 30])?;
    // Several for each coordinator, which an old broker takes one request at a time.
    let stem = unique("lagging");
    let groups = Vec::from_iter((0..9).map(|n| format!("{stem}-{n}")));
    for (n, group) in (0..).zip(&groups) {
        scene.kafka.commit(group, &topic, &[n, 5, 30])?;
    }
    let lags = json!(Vec::from_iter((0..9).map(|n| 25 - n)));

    let shown = scene.read(&format!("/topics/{topic}"))?;
    assert_eq!(shown["id"], scene.kafka.topic(&topic)?.id);
    assert_eq!(column(&shown["partitions"], "/log/end"), json!([10, 20, 30]));
    assert_eq!(column(&shown["partitions"], "/replicas"), json!([[1, 2], [2, 3], [3, 1]]));
    eventually("the lists to show them", || {
        let listed = scene.read(&format!("/groups?search={stem}"))?;
        let topics = scene.read(&format!("/topics?search={topic}"))?;
        let readers = &scene.read(&format!("/topics/{topic}"))?["groups"];
        Ok(column(&listed["items"], "/lag") == lags
            && column(readers, "/lag") == lags
            && column(&topics["items"], "/records") == json!([60]))
    })?;
    // A new process, which has to find each coordinator.
    let named = groups.join(" --group ");
    let output = scene.cli(&format!("consumer-groups --describe --group {named}"))?.success()?;
    for (n, group) in groups.iter().enumerate() {
        let expected = [n.to_string(), "10".into(), (10 - n).to_string()];
        assert_eq!(printed_row(&output, &[group, &topic, "0"])[3..6], expected);
    }
    Ok(())
}

pub fn any_broker_leads_to_the_controller(scene: &Scene) -> Result<()> {
    for broker in 1..=3 {
        let (address, topic) = (scene.cluster.broker_address(broker)?, unique("topic"));
        let weir = |line: &str| {
            let line = format!("{line} --bootstrap-server {address}");
            scene.console.weir().run(line.split(' '))?.success()?;
            scene.cluster.settle()
        };
        weir(&format!(
            "topics --create --topic {topic} --partitions 2 --replication-factor 3 --yes"
        ))?;
        assert_eq!(Vec::from_iter(scene.kafka.assignment(&topic)?.iter().map(Vec::len)), [3, 3]);
        weir(&format!("topics --delete --topic {topic} --yes"))?;
        assert!(!scene.kafka.topics()?.contains(&topic));
    }
    Ok(())
}

pub fn the_newest_record_is_found(scene: &Scene) -> Result<()> {
    let (topic, output) = look_up_the_newest(scene)?;
    assert_exit(&output, 0, &[&format!("{topic}:0:1")]);
    assert_eq!(scene.plan(purge(&topic))?.says("future-record"), "");
    Ok(())
}

pub fn the_newest_record_is_unknown_with_the_reason(scene: &Scene) -> Result<()> {
    let (topic, output) = look_up_the_newest(scene)?;
    assert_exit(&output, 1, &["needs Kafka 3.0"]);
    assert_eq!(output.stdout, "");
    let warning = scene.plan(purge(&topic))?.says("future-record");
    assert_mentions(&warning, &["could not be checked", "needs Kafka 3.0"]);
    Ok(())
}

fn look_up_the_newest(scene: &Scene) -> Result<(String, Output)> {
    let topic = scene.topic(&[0])?;
    scene.stamp(&topic, 0, &[100, 900, 200])?;
    let output = scene.cli(&format!("get-offsets --topic {topic} --time max-timestamp"))?;
    Ok((topic, output))
}
