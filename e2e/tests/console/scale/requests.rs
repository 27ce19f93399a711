//! How many requests Kafka gets for each command and for a refresh. Each job here has hundreds of
//! partitions or many groups, so one more request for each of them cannot pass.

use super::*;

const API_VERSIONS: i16 = 18;
/// The keys of the requests that change something.
const WRITES: [i16; 10] = [8, 19, 20, 21, 34, 42, 43, 44, 45, 47];

/// What is read before the first write, and the writes. The reads that verify are left out: how
/// many there are depends on how soon the brokers catch up.
type Cost = (usize, usize);

/// `{topics}` stands for a flag for each of 50 topics. In order, since some act on what others left.
#[rustfmt::skip]
const BUDGETS: &[(&str, Cost)] = &[
    ("get-offsets", (5, 0)),
    ("consumer-groups --list", (3, 0)),
    ("consumer-groups --describe --all-groups", (11, 0)),
    ("consumer-groups --describe --group wide", (11, 0)),
    ("consumer-groups --reset-offsets --group wide --all-topics --to-earliest --execute", (19, 1)),
    ("runs undo {run} --yes", (20, 1)),
    ("consumer-groups --reset-offsets --group wide --all-topics --by-duration PT1H --execute", (21, 1)),
    ("consumer-groups --reset-offsets --all-groups --all-topics --to-latest --execute", (24, 61)),
    ("consumer-groups --delete-offsets --group wide {topics} --yes", (13, 1)),
    ("delete-records {topics} --before-offset 5 --yes", (23, 2)),
    ("delete-records {topics} --older-than PT0S --yes", (25, 2)),
    // Each topic gets its retention back as soon as it is empty, which need not be together.
    ("delete-records --topic t50 --topic t51 --topic t52 --all --method retention --yes", (24, 4)),
    ("delete-records --topic t53 --topic t54 --topic t55 --all --method recreate --yes", (26, 2)),
    ("topics --delete --topic t56 --topic t57 --topic t58 --yes", (25, 1)),
    ("topics --create --topic new --partitions 50 --replication-factor 1 --yes", (3, 1)),
    ("consumer-groups --delete --all-groups --yes", (22, 2)),
    ("reassign-partitions --generate {topics} --broker-list 1,2", (5, 0)),
    ("reassign-partitions --execute {moves} --throttle 1000 --accept-risk offline-broker", (11, 4)),
    ("reassign-partitions --list", (8, 0)),
    ("reassign-partitions --cancel-all --yes", (8, 4)),
    ("leader-election --topic reordered --yes", (2, 1)),
];
const REFRESH: usize = 13;

#[test]
fn no_command_or_refresh_makes_more_requests_than_its_budget() -> Result<()> {
    let cluster = Cluster::builder().brokers(3).start()?;
    let kafka = cluster.witness();
    cluster.stop_broker(3)?;
    stock(kafka, 60, &[&[1], &[2], &[1], &[2]])?;
    let places =
        Vec::from_iter((0..50).flat_map(|it| (0..4).map(move |at| (format!("t{it}"), at))));
    kafka.commit_all(
        "wide",
        &Vec::from_iter(places.iter().map(|(topic, at)| Commit::new(topic, *at, 9))),
    )?;
    kafka.create_topic(NewTopic::on("reordered", &[&[1, 2][..]; 50]))?;
    kafka.start_moves(&Vec::from_iter((0..50).map(|at| Move::new("reordered", at, &[2, 1]))))?;

    let weir = Weir::new()?;
    let moves = places.iter().map(|(topic, at)| crate::moves::to(topic, *at, &[3]));
    let moves = json!({ "version": 1, "partitions": Vec::from_iter(moves) }).to_string();
    let moves = format!("--reassignment-json-file {}", weir.file("moves.json", moves)?);
    let topics = String::from_iter((0..50).map(|index| format!("--topic t{index} ")));

    let mut over = Vec::new();
    let mut compare = |what: &str, proxy: &Proxy, budget: Cost| {
        let (keys, trials) = (proxy.requests(), proxy.trials());
        // One greeting for each connection, and how many are opened depends on timing.
        let counted = (0..keys.len()).filter(|at| keys[*at] != API_VERSIONS);
        let is_write = |at: &usize| WRITES.contains(&keys[*at]) && !trials.contains(at);
        let reads = counted.clone().take_while(|at| !is_write(at)).count();
        let writes = counted.filter(is_write).count();
        assert!(reads > 0, "{what} went past the proxy");
        if reads > budget.0 || writes > budget.1 {
            over.push(format!("{what}: {:?} against {budget:?}, in {keys:?}", (reads, writes)));
        }
    };

    cluster.settle()?;
    let proxy = Proxy::before(&cluster.bootstrap())?;
    let mut console = Console::builder(&proxy.bootstrap()).arg("--read-only").start()?;
    console.stop()?;
    compare("a refresh", &proxy, (REFRESH, 0));

    let mut run = String::new();
    for (pattern, budget) in BUDGETS {
        let line =
            pattern.replace("{topics}", &topics).replace("{moves}", &moves).replace("{run}", &run);
        cluster.settle()?;
        let proxy = Proxy::before(&cluster.bootstrap())?;
        let output =
            weir.run(line.split_whitespace().chain(["--bootstrap-server", &proxy.bootstrap()]))?;
        assert_exit(&output, 0, &[]);
        if let Some((_, id)) = output.stdout.split_once("weir runs undo ") {
            run = id.trim().into();
        }
        compare(pattern, &proxy, *budget);
    }
    assert!(over.is_empty(), "{}", over.join("\n"));
    Ok(())
}
