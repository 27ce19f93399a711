use weir_e2e::{Nginx, Port};

use super::*;

#[test]
fn a_search_finds_keys_values_and_headers_in_all_partitions_and_can_be_taken_up() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[0; 20])?;
    scene.kafka.produce_each(&topic, 300)?;
    let plain = || Exact::new("k", "v");
    let records = [
        Exact::new("a Née.dle", "v"),
        plain().value([b"\xff", "NÉE.DLE".as_bytes()].concat()).partition(7),
        plain().header("née.dle", "").partition(12),
        plain().header("h", "née.dle").partition(19),
        plain().value("néexdle").partition(3),
    ];
    scene.kafka.write(&topic, &records)?;
    let search = |query| anyhow::Ok(drain(open(&scene.console, &topic, query)?));
    let expected = [(0, 300), (7, 300), (12, 300), (19, 300)];

    let (first, stop) = search(json!({ "search": "née.dle", "limit": 1 }))?;
    assert_eq!((places(&first).len(), stop["remaining"] == 0), (1, false));
    let (rest, end) = search(json!({ "search": "née.dle", "start": { "cursor": stop["newer"] } }))?;
    let mut found = [places(&first), places(&rest)].concat();
    found.sort_unstable();
    assert_eq!(found, expected);
    let scanned = [&stop, &end].map(|line| line["scanned"].as_u64().unwrap());
    assert_eq!((scanned[0] + scanned[1], &end["remaining"]), (6005, &json!(0)));
    Ok(())
}

#[test]
fn a_follower_gets_new_records_at_once_through_nginx_until_weir_stops() -> Result<()> {
    let mut scene = Scene::shared()?;
    let topic = scene.topic(&[3, 3])?;
    let site = include_str!("../../../../deploy/nginx.conf").replace("/tools/kafka/", "/");
    let nginx =
        Nginx::start(Port::free()?, &site.replace("http://127.0.0.1:8080", &scene.console.url()))?;
    let token = scene.console.token().unwrap();
    let mut lines = open_at(&nginx.url(), token, &topic, json!({ "follow": true }))?;
    assert_eq!(offsets(&lines.next().unwrap()), json!([]));
    for (partition, offset) in [(1, 3), (0, 3), (1, 4)] {
        scene.kafka.write(&topic, &[Exact::new("k", "v").partition(partition)])?;
        assert_eq!(places(&lines.next().unwrap()["records"]), [(partition.into(), offset)]);
    }
    scene.console.stop()?;
    assert_eq!(lines.count(), 0);
    Ok(())
}

#[test]
fn one_stream_too_many_is_refused_and_a_client_that_goes_frees_its_place() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[1])?;
    let follow = || open(&scene.console, &topic, json!({ "follow": true }));
    let mut followers = (0..16).map(|_| follow()).collect::<Result<Vec<_>>>()?;
    let search = || scene.console.post(&format!("{API}/topics/{topic}/records/stream"), json!({}));
    assert_problem(&search()?, 429, "too-many-attempts", &["16 searches and followers"]);
    assert_eq!(offsets(&page(&scene, &topic, json!({}))?), json!([0]));
    followers.pop();
    eventually("a free place", || Ok(search()?.status == 200))
}
