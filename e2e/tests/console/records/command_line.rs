use super::*;

#[test]
fn weir_records_prints_the_same_in_process_and_through_a_console() -> Result<()> {
    let scene = Scene::shared()?;
    let (topic, long) = (scene.topic(&[0, 0])?, "x".repeat(5000));
    let records = [
        Exact::new("a", "\x1b[2Jforged\nline").header("h", "1").at(NOON),
        Exact::default().key([0xff]).partition(1).at(NOON + 1),
        Exact::new("", &long).at(NOON + 2),
    ];
    scene.kafka.set_config(Resource::Topic(&topic), "retention.ms", "-1")?;
    scene.kafka.write(&topic, &records)?;
    let group = scene.group(&topic, &[1])?;
    let without_times = |output: Output| -> Vec<String> {
        let rows = output.stdout.lines().map(|line| line.split('\t').collect::<Vec<_>>());
        rows.map(|row| [&row[..1], &row[2..]].concat().join("|")).collect()
    };
    let rows =
        [r"0@0|a|\u{1b}[2Jforged\nline|h=1", "1@0|(hex) ff|(null)", &format!("0@1|(empty)|{long}")];
    for (flags, expected) in [
        ("", &rows[..]),
        (" --max-messages 2", &rows[1..]),
        (":0 --from-beginning --max-messages 1", &rows[..1]),
        (" --search FORGED", &rows[..1]),
        (" --from-offset 1", &rows[2..]),
        (&format!(" --from-group {group}"), &rows[2..]),
    ] {
        let line = format!("records --topic {topic}{flags}");
        assert_eq!(without_times(scene.cli(&line)?.success()?), expected, "{line}");
        assert_eq!(
            without_times(scene.console.cli(line.split(' '))?.success()?),
            expected,
            "{line}"
        );
    }

    let json = |flags: &str| {
        scene.cli(&format!("records --topic {topic}{flags} --output json"))?.success()?.json()
    };
    let all = json(":0 --from-beginning")?;
    assert_eq!(column(&all["records"], "/value/text"), json!(["\x1b[2Jforged\nline", long]));
    assert_eq!(json(&format!(" --from-cursor {}", text(&all["newer"])))?["records"], json!([]));
    assert_eq!(places(&json("")?["records"]), [(0, 0), (1, 0), (0, 1)]);
    assert_exit(&scene.cli(&format!("records --topic {topic}:5"))?, 2, &["no partition 5"]);
    assert_exit(&scene.cli("records --topic no-such-topic")?, 1, &["There is no topic"]);

    let mut follower = scene.spawn_cli(&format!(
        "records --topic {topic}:1 --from-beginning --follow --max-messages 2"
    ))?;
    eventually("the first record", || Ok(follower.log().contains("1@0")))?;
    scene.kafka.write(&topic, &[Exact::new("k", "live").partition(1)])?;
    follower.await_success()?;
    assert_mentions(&follower.log(), &["1@1", "live"]);
    Ok(())
}
