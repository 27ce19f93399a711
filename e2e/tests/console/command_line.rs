//! What scripts rely on: consent, exit statuses, output, and going through a console.

use crate::support::*;

#[test]
fn a_change_prints_its_plan_and_needs_consent() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[10, 10])?;
    let cases =
        [("--dry-run", 0, [0, 0]), ("", 2, [0, 0]), ("--yes", 0, [0, 10]), ("", 0, [0, 10])];
    for (consent, status, starts) in cases {
        let output = scene.cli(&format!("delete-records --topic {topic}:1 --all {consent}"))?;
        assert_exit(&output, status, &["NEW-START"]);
        assert_eq!(scene.kafka.start_offsets(&topic)?, starts, "{consent}");
    }
    Ok(())
}

#[test]
fn any_item_that_is_not_done_gives_exit_status_1() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[10, 3])?;
    // First one partition is past the end, then both, for which Kafka's own tool exits 0.
    for offset in [5, 11] {
        let line = format!("delete-records --topic {topic} --before-offset {offset} --yes");
        assert_exit(&scene.cli(&line)?, 1, &["past the end"]);
        assert_eq!(scene.kafka.start_offsets(&topic)?, [5, 0]);
    }
    Ok(())
}

#[test]
fn bad_usage_names_the_flag_and_gives_exit_status_2() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[10])?;
    let group = scene.group(&topic, &[4])?;
    let delete = format!("delete-records --yes --topic {topic}");
    let reset = format!("consumer-groups --reset-offsets --execute --group {group}");
    let cancel = "reassign-partitions --cancel-all --yes";
    let cases = [
        (delete.clone(), "--all"),
        (format!("{delete} --all --before-offset 3"), "--before-offset"),
        (format!("{delete} --before-offset -1"), "--before-offset"),
        (format!("{delete} --before-offset 1.5"), "--before-offset"),
        (format!("{delete}: --all"), "--topic"),
        (format!("{delete}:0,x --all"), "--topic"),
        (format!("{delete} --all --dry-run"), "--dry-run"),
        (format!("{delete} --all --accept-risk all"), "--accept-risk"),
        (format!("{delete} --all --command-config absent.properties"), "absent.properties"),
        ("delete-records --yes --offset-json-file absent.json".into(), "absent.json"),
        (format!("{reset} --to-earliest"), "--all-topics"),
        (format!("{reset} --all-topics"), "--to-earliest"),
        (format!("{reset} --all-topics --to-earliest --to-latest"), "--to-latest"),
        (format!("{reset} --all-topics --shift-by ten"), "--shift-by"),
        (format!("{reset} --all-topics --to-earliest --dry-run"), "--dry-run"),
        (format!("{cancel} --list"), "--list"),
        (format!("{cancel} --execute"), "--execute"),
        (format!("{cancel} --reassignment-json-file moves.json"), "--reassignment-json-file"),
        (format!("{cancel} --throttle 1000"), "--throttle"),
        (format!("{cancel} --reassignment-batch-size 5"), "--reassignment-batch-size"),
    ];
    for (line, culprit) in cases {
        assert_exit(&scene.cli(&line)?, 2, &[culprit]);
    }
    assert_exit(&weir_e2e::weir(["consumer-groups", "--list"])?, 2, &["--bootstrap-server"]);
    assert_eq!(scene.kafka.start_offsets(&topic)?, [0]);
    assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(4)]);
    assert_eq!(scene.read("/runs")?["total"], 0);
    Ok(())
}

#[test]
fn json_output_is_the_apis_own_document_alone() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[10])?;
    let line = format!("delete-records --topic {topic} --all --output json");
    let api = |path: String| scene.console.get(&format!("/api/v1/{path}"))?.success();

    let plan = Plan(scene.cli(&format!("{line} --dry-run"))?.success()?.json()?);
    assert_eq!(*plan, api(format!("plans/{}", plan.id()))?["plan"]);
    assert_eq!(scene.cli(&line)?.json()?["code"], "invalid");

    let output = scene.cli(&format!("{line} --yes"))?.success()?;
    assert_mentions(&output.stderr, &["10 records"]);
    let run = Run(output.json()?);
    run.assert("succeeded", &["verified"]);
    assert_eq!(*run, api(format!("runs/{}", run.id()))?);
    assert_eq!(*run, scene.cli(&format!("runs show {} --output json", run.id()))?.json()?);
    Ok(())
}

#[test]
fn through_a_console_a_change_has_its_token_and_its_audit() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[10])?;
    let line = format!("delete-records --topic {topic} --all --yes");
    let url = scene.console.url();

    let without_token = weir_e2e::weir(line.split(' ').chain(["--console", &url]))?;
    assert_exit(&without_token, 1, &["WEIR_TOKEN"]);
    let elsewhere = scene.console.cli(line.split(' ').chain(["--cluster", "staging"]))?;
    assert_ne!(elsewhere.status, 0);
    assert_mentions(&elsewhere.stderr, &["staging"]);
    assert_eq!(scene.kafka.start_offsets(&topic)?, [0]);

    let output = scene.console.cli(line.split(' ').chain(["--cluster", "default"]))?;
    assert_eq!(scene.kafka.start_offsets(&topic)?, [10]);
    let runs = scene.read("/runs")?;
    assert_exit(&output, 0, &[&url, &format!("/runs/{}", text(&runs["items"][0]["id"]))]);
    Ok(())
}

#[test]
fn the_version_is_printed() -> Result<()> {
    assert_exit(&weir_e2e::weir(["--version"])?, 0, &[env!("CARGO_PKG_VERSION")]);
    Ok(())
}
