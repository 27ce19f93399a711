//! A broker stores any commit, and a float cannot hold these.

use crate::support::*;

const HUGE: [i64; 2] = [(1 << 53) + 1, i64::MAX];

#[test]
fn a_64_bit_offset_stays_exact_everywhere() -> Result<()> {
    let every_second = "[history]\ninterval_seconds = 1\n";
    let scene = Scene::shared_from(|kafka| {
        Console::configured(every_second).arg("--bootstrap-server").arg(kafka)
    })?;
    let topic = scene.topic(&[9, 9])?;
    let (group, since) = (scene.group(&topic, &HUGE)?, now());
    let assert_exact = |shown: &str| {
        let plain = shown.replace(',', "");
        assert_mentions(&plain, &HUGE.map(|it| it.to_string()).each_ref().map(String::as_str));
    };
    let weir =
        |flags: &str| scene.cli(&format!("consumer-groups --group {group} {flags}"))?.success();

    let detail = scene.read(&format!("/groups/{group}"))?;
    assert_eq!(column(&detail["partitions"], "/commit"), json!(HUGE));
    assert_exact(&weir("--describe")?.stdout);
    assert_exact(&weir("--describe --output json")?.stdout);
    let export = weir("--reset-offsets --all-topics --to-current --export")?.stdout;
    assert_eq!(export, format!("{topic},0,{}\n{topic},1,{}\n", HUGE[0], HUGE[1]));

    let mut moment = None;
    eventually("the history to see it", || {
        std::thread::sleep(std::time::Duration::from_millis(200));
        moment = scene.read(&format!("/groups/{group}/trend?seconds=200"))?["last_seen"].as_i64();
        Ok(moment > Some(since))
    })?;

    let run = scene.change(reset(&group, &[&topic], "earliest"))?;
    run.assert("succeeded", &["verified"; 2]);
    assert_eq!(column(&run["plan"]["items"], "/before/commit/offset"), json!(HUGE));
    assert_exact(&scene.cli(&format!("runs show {}", run.id()))?.success()?.stdout);

    // A reset stops at the end of the log, so only an undo can commit them again.
    scene.console.weir().file("offsets.csv", export)?;
    assert_exact(&weir("--reset-offsets --from-file offsets.csv --output json")?.stdout);
    let back = scene.plan(reset(&group, &[&topic], json!({ "position-at": moment })))?;
    assert_eq!(back.each("/after/commit/offset"), json!([9, 9]));

    scene.change(undo_of(&run))?.assert("succeeded", &["verified"; 2]);
    assert_eq!(scene.kafka.committed(&group, &topic)?, HUGE.map(Some));
    let audit =
        |format| scene.console.get(&format!("/api/v1/audit/export?format={format}&limit=1"));
    assert_eq!(column(&audit("jsonl")?.json()?["items"], "/found/commit/offset"), json!(HUGE));
    // As text, of which a spreadsheet keeps every digit.
    let cells = HUGE.map(|offset| format!(",0,'{offset},'{offset},verified"));
    assert_mentions(&audit("csv")?.text, &[&cells[0], &cells[1]]);

    scene.read(&format!("/topics/{topic}/trend?seconds=200"))?;
    assert!(!scene.console.log().contains("panicked"), "{}", scene.console.log());
    Ok(())
}
