//! The commands that a review shows for deleting and resetting, run in a real shell.

use crate::support::*;

const TOOLS: [&str; 2] = ["weir", "kafka"];

#[test]
fn the_commands_for_a_deletion_of_records_do_the_same() -> Result<()> {
    let scene = Scene::shared()?;
    for tool in TOOLS {
        let [a, b] = [scene.topic(&[5, 5])?, scene.topic(&[0])?];
        scene.stamp(&b, 0, &[NOON - 1, NOON, NOON + 1])?;
        let cuts = json!([
            { "topic": a, "partitions": [1], "before": "end" },
            { "topic": b, "before": { "time": NOON + 1 } },
        ]);
        run_equivalent(&scene, delete(cuts), tool)?;
        assert_eq!(scene.kafka.start_offsets(&a)?, [0, 5], "{tool}");
        assert_eq!(scene.kafka.start_offsets(&b)?, [2], "{tool}");
    }
    Ok(())
}

#[test]
fn the_commands_for_a_topic_do_the_same() -> Result<()> {
    let scene = Scene::shared()?;
    let settings = json!({ "cleanup.policy": "compact,delete", "retention.ms": "604800000" });
    for tool in TOOLS {
        // Kafka's tool reads a name as a pattern, in which a dot matches anything.
        let topic = unique("dotted.topic");
        let lookalike = topic.replace('.', "-");
        scene.kafka.create_topic(NewTopic::new(&lookalike, 1))?;
        run_equivalent(&scene, with(create_topic(&topic, 2, 2), "settings", &settings), tool)?;
        assert_eq!(json!(scene.topic_overrides(&topic)?), settings, "{tool}");
        let assignment = scene.kafka.assignment(&topic)?;
        assert_eq!(Vec::from_iter(assignment.iter().map(Vec::len)), [2, 2], "{tool}");

        scene.fill(&topic, &[5, 5])?;
        run_equivalent(&scene, recreate(&topic), tool)?;
        assert_eq!(json!(scene.topic_overrides(&topic)?), settings, "{tool}");
        assert_eq!(scene.kafka.assignment(&topic)?, assignment, "{tool}");
        assert_eq!(scene.kafka.end_offsets(&topic)?, [0, 0], "{tool}");

        run_equivalent(&scene, delete_topic(&topic), tool)?;
        let topics = scene.kafka.topics()?;
        assert!(!topics.contains(&topic) && topics.contains(&lookalike), "{tool}");
    }
    Ok(())
}

#[test]
fn the_commands_for_a_purge_do_the_same() -> Result<()> {
    let scene = Scene::shared()?;
    for tool in TOOLS {
        let topic = scene.topic(&[5])?;
        // The script's remarks ask a person to repeat the look-up until the log is empty.
        let repeat = |line: String| match line.starts_with("kafka-get-offsets") {
            true => format!("for _ in $(seq 20); do {line} | grep :5$ && break; done"),
            false => line,
        };
        run_lines(
            &scene,
            equivalent(&scene, purge(&topic), tool)?.into_iter().map(repeat).collect(),
        )?;
        assert_eq!(scene.kafka.start_offsets(&topic)?, [5], "{tool}");
        assert_eq!(scene.topic_overrides(&topic)?, [].into(), "{tool}");
    }
    Ok(())
}

#[test]
fn the_commands_for_a_group_do_the_same_whatever_its_name() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[9, 9])?;
    for tool in TOOLS {
        let group = unique("-group") + r#" it's "$HOME", `x` * \"#;
        scene.kafka.commit(&group, &topic, &[4, 5])?;

        run_equivalent(&scene, reset(&group, &[&topic], shift(-2)), tool)?;
        assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(2), Some(3)], "{tool}");

        let one_partition = json!([{ "topic": topic, "partitions": [1] }]);
        run_equivalent(&scene, with(delete_offsets(&group, &[]), "topics", one_partition), tool)?;
        assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(2), None], "{tool}");

        run_equivalent(&scene, delete_groups(&[&group]), tool)?;
        assert_eq!(scene.kafka.group(&group)?, None, "{tool}");
    }
    Ok(())
}

#[test]
fn the_weir_command_for_every_target_does_the_same() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[0])?;
    scene.stamp(&topic, 0, &[NOON, NOON + 1, now() - 2 * HOUR, now(), now(), now(), now()])?;
    let source = scene.group(&topic, &[4])?;
    let cases = [
        (json!("earliest"), 0),
        (json!({ "time": NOON + 1 }), 1),
        (json!({ "offset": 2 }), 2),
        (json!({ "ago": HOUR }), 3),
        (json!({ "group": source }), 4),
        (json!({ "offsets": [{ "topic": topic, "partition": 0, "offset": 5 }] }), 5),
        (json!("current"), 6),
        (json!("latest"), 7),
    ];
    for (to, offset) in cases {
        let group = scene.group(&topic, &[6])?;
        run_equivalent(&scene, reset(&group, &[&topic], &to), "weir")?;
        assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(offset)], "{to}");
    }
    Ok(())
}

/// Plans a request and, instead of applying it, runs the review's commands.
fn run_equivalent(scene: &Scene, request: Value, tool: &str) -> Result<()> {
    run_lines(scene, equivalent(scene, request, tool)?)
}

/// Saves the review's files, and gives its commands.
fn equivalent(scene: &Scene, request: Value, tool: &str) -> Result<Vec<String>> {
    let path = format!("/api/v1/plans/{}/equivalent", scene.plan(request)?.id());
    let shown = scene.console.post(&path, json!({}))?.success()?;
    for file in elements(&shown["files"]) {
        scene.console.weir().file(text(&file["name"]), text(&file["text"]))?;
    }
    // Weir's commands ask before they act, and there is no terminal here.
    let consent = if tool == "weir" { " --yes" } else { "" };
    Ok(elements(&shown[tool]).iter().map(|line| format!("{}{consent}", text(line))).collect())
}

fn run_lines(scene: &Scene, lines: Vec<String>) -> Result<()> {
    let script = lines.join("\n");
    let output = scene.console.weir().shell(&script, &scene.cluster.tools_dir())?;
    assert_eq!(output.status, 0, "{script}\n{}{}", output.stdout, output.stderr);
    scene.cluster.settle()
}
