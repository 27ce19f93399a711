//! Kafka lets a group be called anything.

use crate::support::*;

const NAMES: [&str; 14] = [
    ".",
    "..",
    "...",
    "../a/./b/",
    "100% %2F?x=1&y#z+",
    " \"two\" 'words' ",
    "-x",
    "--help",
    "=1+1",
    "a;@b,c\td",
    "one\ntwo",
    "größe 注文 🦫",
    "$(id) `id` \\ *",
    "\u{1b}[2J\u{9b}2J\u{202e}txt",
];

fn steers(text: &str) -> bool {
    text.contains(['\u{1b}', '\u{9b}', '\u{202e}'])
}

#[test]
fn any_name_works_in_addresses_commands_and_exports_and_stays_text() -> Result<()> {
    // These names cannot be made unique, and other tests list all groups.
    let scene = Scene::exclusive()?;
    let topic = scene.topic(&[9])?;
    let flags = NAMES.map(|name| format!("--group={name}"));
    let weir = |line: &str| {
        let flags = flags.iter().map(String::as_str);
        scene.console.cli(line.split(' ').chain(flags))
    };
    let commits = || -> Result<Vec<_>> {
        NAMES.iter().map(|name| Ok(scene.kafka.committed(name, &topic)?[0])).collect()
    };
    for name in NAMES {
        scene.kafka.commit(name, &topic, &[4])?;
        let dots = if name.bytes().all(|byte| byte == b'.') { ".." } else { "" };
        let route = String::from_iter(name.bytes().map(|byte| format!("%{byte:02X}"))) + dots;
        assert_eq!(scene.read(&format!("/groups/{route}"))?["name"], name);
    }
    // It asks for each group's own address. Its status depends on when the history saw them.
    let trends = weir("consumer-groups --describe --status --output json")?.json()?;
    assert!(NAMES.iter().all(|name| trends[name]["points"].is_array()), "{trends}");

    let reset = "consumer-groups --reset-offsets --all-topics";
    let export = weir(&format!("{reset} --to-current --export"))?.success()?.stdout;
    let moved = weir(&format!("{reset} --to-latest --execute --show-commands"))?.success()?;
    assert_eq!(commits()?, [Some(9); NAMES.len()]);
    let file = scene.console.weir().file("offsets.csv", &export)?;
    weir(&format!("{reset} --from-file {file} --execute"))?.success()?;
    assert_eq!(commits()?, [Some(4); NAMES.len()]);

    let audit = scene.console.get("/api/v1/audit/export?format=csv")?.text;
    for sheet in [&export, &audit] {
        let mut rows = csv::ReaderBuilder::new().has_headers(false).from_reader(sheet.as_bytes());
        let rows = rows.records().collect::<Result<Vec<_>, _>>()?;
        let cells = Vec::from_iter(rows.iter().flatten());
        assert!(cells.iter().all(|cell| !cell.starts_with(['=', '+', '@'])), "{sheet}");
        let is_there =
            |name: &&str| cells.iter().any(|cell| cell.trim_start_matches('\'') == *name);
        assert!(NAMES.iter().all(is_there), "{sheet}");
    }

    for output in [moved, weir("consumer-groups --describe")?, scene.cli("consumer-groups --list")?]
    {
        assert_exit(&output, 0, &["one\\ntwo", "größe 注文 🦫"]);
        assert!(!steers(&output.stdout) && !steers(&output.stderr), "{output:?}");
    }
    let (kafka, all) = (scene.cluster.bootstrap(), format!("--all-groups --topic {topic}"));
    let shown =
        format!("consumer-groups --reset-offsets {all} --to-current --bootstrap-server {kafka}");
    // Each adds to the same log.
    let mut seen = 0;
    for line in [
        &format!("{shown} --export"),
        &format!("{shown} --output json"),
        "audit export --format csv",
    ] {
        let mut terminal = scene.console.weir().spawn_on_terminal(line)?;
        terminal.await_exit()?;
        let screen = terminal.log();
        assert!(!steers(&screen) && screen[seen..].contains("\\u009b"), "{screen}");
        seen = screen.len();
    }

    weir("consumer-groups --delete --yes")?.success()?;
    assert_eq!(commits()?, [None; NAMES.len()]);
    Ok(())
}
