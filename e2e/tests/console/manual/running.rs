//! Each block of commands runs in bash, on a cluster that has the manual's topics and groups.

use std::time::Duration;

use anyhow::{Context, ensure};
use weir_e2e::{SchemaRegistry, password_hash};

use super::*;
use crate::teams::Person;

const PASSWORD: &str = "a password for the manual";

/// These ask first, which takes a terminal.
const ASKING: [&str; 8] = [
    "weir delete-records",
    "weir runs undo",
    "weir backups restore",
    "weir backups delete",
    "weir plans approve",
    "weir plans apply",
    "weir topics",
    "weir reassign-partitions",
];

/// A command with no connection of its own gets the cluster's, and any failure ends the script.
const PRELUDE: &str = r#"
set -eo pipefail
weir() {
  case " $* " in
    *" --console "* | *" --bootstrap-server "* | *" --config "*) ;;
    *) set -- "$@" --bootstrap-server "$KAFKA" ;;
  esac
  "$binary" "$@" <<<"$PASSWORD"
}
curl() { command curl -qsS --fail --noproxy '*' "$@"; }
newest() { weir "$@" --output json | jq -er '.items[0] | .id // .approval.plan_id'; }
"#;

#[test]
fn the_manuals_commands_run() -> Result<()> {
    let hash = password_hash(PASSWORD)?;
    let scene = Scene::exclusive_from(|kafka| {
        let config = format!(
            "history.interval_seconds = 1\n\
             sign_in.proxy = {{ from = ['127.0.0.1'], user_header = 'X-User', groups_header = 'X-Groups' }}\n\
             sign_in.user = [{{ name = 'on-call', password_hash = '{hash}', groups = ['admin'] }}]\n\
             roles.admin.user_groups = ['admin']\n\
             [[cluster]]\nname = 'default'\nbootstrap_server = '{kafka}'\napproval = ['delete-records']\n"
        );
        Console::configured(&config).without_token()
    })?;
    let (registry, weir) = (SchemaRegistry::start()?, scene.console.weir());
    let (kafka, console) = (scene.cluster.bootstrap(), scene.console.url());
    let [first, second] =
        ["operator", "approver"].map(|it| Person::new(&scene.console, it, "admin"));
    stock(&scene)?;
    eventually("the history", || Ok(first.look("/groups/billing/trend")?["last_seen"].is_i64()))?;
    let settings = format!(
        "export KAFKA={kafka} PASSWORD='{PASSWORD}' WEIR_TOKEN={} SECOND={} binary",
        first.new_token()?["secret"],
        second.new_token()?["secret"],
    );
    let registry = registry.url();
    let addresses = [
        ("localhost:9092", &kafka),
        ("kafka-1:9093", &kafka),
        ("http://localhost:8081", &registry),
        ("http://127.0.0.1:8080", &console),
        ("https://weir.example.com", &console),
        ("https://tools.example.com/kafka", &console),
        ("--console URL", &format!("--console {console}")),
    ];

    let blocks = Vec::from_iter(blocks()?.into_iter().filter(Block::can_run));
    assert!(blocks.len() > 15);
    for block in blocks {
        let here = |line: &String| {
            addresses.iter().fold(line.clone(), |it, (from, to)| it.replace(from, to))
        };
        let lines = Vec::from_iter(block.lines().iter().map(here));
        lines.iter().try_for_each(|line| check_addresses(line, &[&kafka, &console, &registry]))?;
        if block.text.contains("--older-than") {
            add_old_orders(&scene)?;
        }
        let every = Duration::from_millis(100);
        let follows = block.text.contains("--follow");
        let _producer =
            follows.then(|| scene.kafka.start_producer("orders", every, &[])).transpose()?;

        let (servers, lines): (Vec<_>, Vec<_>) =
            lines.iter().partition(|it| it.starts_with("weir serve"));
        servers.into_iter().try_for_each(|line| serve(line))?;
        let script = String::from_iter(lines.into_iter().map(|line| scripted(line, &console)));
        weir.file("script", format!("{PRELUDE}{script}"))?;
        let output = weir.shell(&format!("{settings}; bash script"), "".as_ref())?;
        output.success().with_context(|| format!("{}:\n{script}", block.page))?;
    }
    assert_eq!(scene.kafka.end_offsets("orders-copy")?, [10, 10]);
    assert_eq!(scene.kafka.start_offsets("clicks")?, [3]);
    assert_eq!(scene.kafka.end_offsets("inventory")?, [0]);
    Ok(())
}

/// `orders` has twenty old records in each partition, around offset 14,000.
fn stock(scene: &Scene) -> Result<()> {
    let topics =
        [("orders", 2), ("orders-copy", 2), ("clicks", 1), ("inventory", 1), ("customers", 1)];
    scene.kafka.create_topics(&topics.map(|(name, partitions)| NewTopic::new(name, partitions)))?;
    topics[2..].iter().try_for_each(|(name, _)| scene.fill(name, &[3]))?;
    scene.kafka.produce_each("orders", 13_990)?;
    add_old_orders(scene)?;
    scene.kafka.commit("billing", "orders", &[14_005, 14_005])?;
    let weir = scene.console.weir();
    weir.file(
        "offsets.json",
        r#"{"partitions":[{"topic":"orders","partition":0,"offset":14000}]}"#,
    )?;
    weir.file("client.properties", "security.protocol=PLAINTEXT").map(drop)
}

fn add_old_orders(scene: &Scene) -> Result<()> {
    for (partition, end) in (0..).zip(scene.kafka.end_offsets("orders")?) {
        scene.kafka.delete_records("orders", partition, end)?;
        scene.stamp("orders", partition, &[now() - 200 * HOUR; 20])?;
    }
    Ok(())
}

/// Nothing is run that would connect to anything but the test's own servers.
fn check_addresses(line: &str, own: &[&String]) -> Result<()> {
    let words = Vec::from_iter(line.split_whitespace());
    let given =
        words.windows(2).filter(|pair| pair[0] == "--bootstrap-server").map(|pair| &pair[1]);
    for word in words.iter().filter(|word| word.contains("://")).chain(given) {
        ensure!(own.iter().any(|it| word.contains(*it)), "{word} stands for no server of the test");
    }
    Ok(())
}

fn serve(line: &str) -> Result<()> {
    let weir = Weir::new()?;
    let mut server =
        weir.spawn(line.split_whitespace().skip(1).chain(["--listen", "127.0.0.1:0"]))?;
    eventually(line, || Ok(server.log().contains("Weir is at") || !server.is_running()))?;
    assert_eq!(server.signal("TERM")?, Some(0), "{line}\n{}", server.log());
    Ok(())
}

/// With what its reader would fill in, and held to what its comment says.
fn scripted(line: &str, console: &str) -> String {
    let (command, comment) = line.split_once(" # ").unwrap_or((line, ""));
    let list = command.split(' ').nth(1).unwrap_or_default();
    let whose = match list {
        "tokens" => format!(" --console {console} --user on-call"),
        "plans" => format!(" --console {console}"),
        _ => String::new(),
    };
    let mut command = format!("{} ", command.trim_end());
    for name in [" RUN ", " ID "] {
        command = command.replace(name, &format!(" \"$(newest {list} list{whose})\" "));
    }
    if let Some((before, rest)) = command.split_once("--to-position-at ") {
        let after = rest.split_once(' ').unwrap_or_default().1;
        command = format!("{before}--to-position-at \"$(jq -nr 'now | todate')\" {after}");
    }
    if ASKING.iter().any(|start| command.starts_with(start)) && !command.contains("--yes") {
        command += "--yes ";
    }
    if command.contains("--follow") {
        command += "--max-messages 1";
    }
    match comment.strip_prefix("exits ") {
        Some(status) => format!("if {command}; then exit 1; else [ $? = {status} ]; fi\n"),
        None if comment == "the second person" => format!("WEIR_TOKEN=$SECOND {command}\n"),
        None => command + "\n",
    }
}
