//! A server on a cluster with thousands of topics and groups, and over many refreshes.

use weir_e2e::peak_memory;

use super::*;

const CLUSTER: &str = "/api/v1/clusters/default";

#[test]
fn thousands_of_topics_and_groups_add_no_request_to_a_page_and_hold_up_no_list() -> Result<()> {
    let cluster = Cluster::builder().brokers(1).start()?;
    let (kafka, proxy) = (cluster.witness(), Proxy::before(&cluster.bootstrap())?);
    kafka.create_topic(NewTopic::new("opened", 1))?;
    kafka.commit("reader", "opened", &[0])?;
    let mut console = Console::start(&proxy.bootstrap())?;
    let read = |console: &Console, path: &str| console.get(&format!("{CLUSTER}{path}"))?.success();
    // The least of several, since a refresh may be under way in the background.
    let cost = |console: &Console, path: &str| {
        let once = |_| {
            let before = proxy.requests().len();
            read(console, path).unwrap();
            proxy.requests().len() - before
        };
        (0..10).map(once).min().unwrap()
    };
    let among_few = cost(&console, "/topics/opened");
    assert!(among_few > 0);

    stock(kafka, 2_000, &[&[1]])?;
    console.restart()?;
    assert_eq!(cost(&console, "/topics/opened"), among_few);
    for list in ["", "/topics", "/groups", "/moves"] {
        assert_eq!(cost(&console, list), 0, "{list}");
    }

    // An open page keeps the refreshes coming, and the next one is kept from ending.
    let _page =
        proxy.hold(Api::ListOffsets, Leg::Reply, || console.open("GET", "/api/v1/events"))?;
    let held_since = now();
    for (list, lag) in [("/topics?search=t*", Value::Null), ("/groups?search=g*", json!(5))] {
        let page = read(&console, list)?;
        assert_eq!((&page["total"], &page["items"][0]["lag"]), (&json!(2_000), &lag), "{list}");
        assert!(page["read_at"].as_i64().unwrap() <= held_since, "{list}");
    }
    proxy.release();
    Ok(())
}

#[test]
fn memory_levels_off_over_hours_of_refreshes() -> Result<()> {
    /// A console that nobody looks at refreshes so often in an hour, and then seals its history.
    const AN_HOUR: usize = 130;
    let cluster = Cluster::builder().brokers(1).start()?;
    stock(cluster.witness(), 100, &[&[1], &[1], &[1]])?;
    let console = Console::start(&cluster.bootstrap())?;
    // Every run is followed by a refresh and a sample.
    let refresh = |index: usize| -> Result<()> {
        let request = reset("g0", &["t0"], json!({ "offset": index % 20 }));
        let plan = console.post(&format!("{CLUSTER}/plans"), request)?.success()?;
        let apply = format!("/api/v1/plans/{}/apply?wait=60", text(&plan["id"]));
        let finished_at = console.post(&apply, json!({}))?.success()?["finished_at"].as_i64();
        eventually("the refresh", || {
            Ok(console.get(CLUSTER)?.success()?["read_at"].as_i64() >= finished_at)
        })
    };
    (0..AN_HOUR + 10).try_for_each(refresh)?;
    let before = peak_memory(console.pid())?;
    (0..2 * AN_HOUR).try_for_each(refresh)?;
    let grown = (peak_memory(console.pid())? - before) >> 20;
    assert!(grown < 12, "it grew by {grown} MiB");
    Ok(())
}
