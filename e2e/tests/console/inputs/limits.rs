//! Past a limit the refusal is clear, and comes within a cap on memory and on processor time.

use std::{fs, process::Command};

use crate::support::*;

const MOST: usize = 200_000;
/// Of writable address space, which counts threads' stacks and what is only reserved.
const MEMORY_KIB: u64 = 2 << 20;
const SECONDS: u64 = 60;

#[test]
fn a_console_refuses_what_is_too_large_and_takes_real_use() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[1])?;
    let pid = scene.console.pid();
    let caps = format!("--pid={pid} --data={} --cpu={SECONDS}", MEMORY_KIB << 10);
    weir_e2e::run(Command::new("prlimit").args(caps.split(' ')))?.success()?;

    let some = |from: usize, count| json!({ "topic": topic, "partitions": Vec::from_iter(from..from + count) });
    let names = |count| Vec::from_iter((0..count).map(|n| format!("{topic}-{n}")));
    let reset = |groups, topics: Value| {
        let (groups, scope) = (json!({ "named": names(groups) }), json!({ "topics": topics }));
        json!({ "reset-offsets": { "groups": groups, "scope": scope, "to": "earliest" } })
            .to_string()
    };
    let halves = json!([some(0, MOST / 2), some(MOST, MOST / 2 + 1)]);
    let search = "x".repeat(1001);
    let records = format!("topics/{topic}/records/stream");
    for (route, body, status, cause) in [
        ("plans", " ".repeat((16 << 20) + 1), 413, "16.0 MiB"),
        ("plans", reset(1, json!([some(0, MOST + 1)])), 413, "200,000 entries"),
        (
            "describe-groups",
            json!({ "named": names(MOST + 1) }).to_string(),
            413,
            "200,000 entries",
        ),
        ("plans", reset(1, halves.clone()), 400, "200,000 partitions"),
        (
            "offsets",
            json!({ "topics": halves, "at": "end" }).to_string(),
            400,
            "200,000 partitions",
        ),
        // A request of 100 kB for ten million items.
        ("plans", reset(1000, json!([some(0, 10_000)])), 413, "200,000 items"),
        ("plans", "[".repeat(1 << 20), 400, "body"),
        (&records, json!({ "search": search }).to_string(), 400, "1,000 bytes"),
    ] {
        let bearer = format!("Bearer {}", scene.console.token().unwrap_or_default());
        let route = format!("/api/v1/clusters/default/{route}");
        let reply = scene.console.request("POST", &route, &[("Authorization", &bearer)], &body)?;
        assert_problem(
            &reply,
            status,
            if status == 413 { "too-large" } else { "invalid" },
            &[cause],
        );
    }
    for list in ["/clusters/default/topics", "/runs", "/audit"] {
        let reply = scene.api_get(&format!("{list}?search={search}"))?;
        assert_problem(&reply, 400, "invalid", &["1,000 bytes"]);
    }

    let plan = scene.plan(serde_json::from_str(&reset(39, json!([some(0, 1000)])))?)?;
    assert_eq!(elements(&plan["items"]).len(), 39_000);
    let status = fs::read_to_string(format!("/proc/{pid}/status"))?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or_default();
    assert!(peak.trim_end_matches("kB").trim().parse::<u64>()? < 600 << 10, "it held {peak}");
    Ok(())
}

#[test]
fn a_command_refuses_a_file_that_is_too_large() -> Result<()> {
    let (scene, weir) = (Scene::shared()?, Weir::new()?);
    weir.file("rows.csv", String::from_iter((0..=MOST).map(|n| format!("t,{n},0\n"))))?;
    weir.file("wide.csv", "t,0,0".to_owned() + &",".repeat(1 << 20) + "1")?;
    weir.file("rows.json", format!("{{\"partitions\":[{}0]}}", "0,".repeat(MOST)))?;
    weir.file("many.json", "{}".repeat(1 << 20))?;
    weir.file("deep.json", "{\"a\":".repeat(1 << 20))?;
    let (reset, delete) = (
        "consumer-groups --reset-offsets --group g --from-file",
        "delete-records --offset-json-file",
    );
    for (command, file, cause) in [
        (delete, "/dev/zero", "limit of 16.0 MiB"),
        ("consumer-groups --list --command-config", "/dev/zero", "limit of 16.0 MiB"),
        (reset, "rows.csv", "200,000 rows"),
        (reset, "wide.csv", "row"),
        (delete, "rows.json", "200,000 rows"),
        (delete, "many.json", "another JSON document"),
        (delete, "deep.json", "line 1"),
    ] {
        let kafka = scene.cluster.bootstrap();
        let script = format!(
            "ulimit -d {MEMORY_KIB}; ulimit -t {SECONDS}; weir {command} {file} --bootstrap-server {kafka}"
        );
        assert_exit(&weir.shell(&script, "".as_ref())?, 2, &[file, cause]);
    }
    Ok(())
}
