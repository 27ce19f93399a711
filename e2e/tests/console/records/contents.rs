use super::*;

#[test]
fn contents_are_shown_as_they_are_in_every_codec() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[0])?;
    let json = r#"{"z":18446744073709551616,"a":[0.10],"z":"<b>"}"#;
    let long = "é".repeat(2000);
    let records = [
        Exact::new("ключ", json)
            .header("h", "1")
            .header("h", [0xff])
            .null_header("n")
            .header("e", ""),
        Exact::default().key(""),
        Exact::default().value(""),
        Exact::new(5_u32.to_be_bytes(), &long),
    ];
    for codec in Codec::ALL {
        let first = scene.kafka.write_compressed(&topic, codec, &records)?[0];
        let page = page(&scene, &topic, json!({ "start": { "offset": first } }))?;
        let of = |pointer| column(&page["records"], pointer);
        assert_eq!(of("/key/text"), json!(["ключ", "", null, "00 00 00 05"]), "{codec:?}");
        assert_eq!(of("/value/text"), json!([json, null, "", long[..1000]]));
        assert_eq!(of("/value/format"), json!(["json", null, "text", "text"]));
        assert_eq!(of("/value/size"), json!([json.len(), null, 0, 4000]));
        assert_eq!(of("/value/clipped"), json!([false, null, false, true]));
        let headers = &page["records"][0]["headers"];
        assert_eq!(column(headers, "/name"), json!(["h", "h", "n", "e"]));
        assert_eq!(column(headers, "/value/text"), json!(["1", "ff", null, ""]));
    }

    let one = |rest: &str| scene.get(&format!("/topics/{topic}/record{rest}&partition=0"));
    let indented =
        "{\n  \"z\": 18446744073709551616,\n  \"a\": [\n    0.10\n  ],\n  \"z\": \"<b>\"\n}";
    assert_eq!(one("?offset=0")?.success()?["value"]["text"], indented);
    assert_eq!(one("?offset=3")?.success()?["value"]["text"], long);
    assert_eq!(one("?offset=0&hex=true")?.success()?["key"]["text"], "d0 ba d0 bb d1 8e d1 87");
    let file = one("/value?offset=0")?;
    assert_eq!(file.text, json);
    let disposition = format!("attachment; filename=\"{topic}-0-0.value.bin\"");
    for (name, value) in [
        ("content-type", "application/octet-stream"),
        ("content-disposition", &disposition),
        ("x-content-type-options", "nosniff"),
        ("cache-control", "no-store"),
    ] {
        assert_eq!(file.header(name), Some(value));
    }
    assert_eq!(one("/key?offset=3")?.text, "\0\0\0\x05");
    assert_problem(&one("/value?offset=1")?, 404, "not-found", &["null"]);
    assert_problem(&one("?offset=20")?, 404, "not-found", &["next record will have offset 20"]);
    Ok(())
}

#[test]
fn a_header_name_that_is_not_utf_8_costs_only_that_header() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[0])?;
    scene
        .kafka
        .write(&topic, &[Exact::new("k", "v").header("nasty", "1").header("good", "needle")])?;
    // Java writes no such name. Adding CRC-32C's own polynomial leaves the batch's checksum right.
    let spoilt = b"nasty".iter().zip([0xf1, 0x76, 0xec, 0x05, 0x01]).map(|(a, b)| a ^ b);
    scene.proxy.rewrite(b"nasty", &spoilt.collect::<Vec<_>>());

    let record = &page(&scene, &topic, json!({}))?["records"][0];
    assert_eq!(column(&record["headers"], "/name"), json!(["good"]));
    assert_eq!(record["remark"], "Left out: 1 header whose name is not UTF-8.");
    let (found, _) = drain(open(&scene.console, &topic, json!({ "search": "needle" }))?);
    assert_eq!(places(&found), [(0, 0)]);
    assert!(!scene.console.log().contains("panicked"));
    Ok(())
}

#[test]
fn each_read_is_audited_without_contents_and_no_entry_means_no_contents() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[0])?;
    scene
        .kafka
        .write(&topic, &[Exact::new("private", "private"), Exact::new("private", "private")])?;
    let group = scene.group(&topic, &[1])?;
    let plan = scene.plan(delete_before(&topic, 1))?;
    let (records, one) = (format!("{API}/topics/{topic}/records"), "partition=0&offset=1");
    let next = json!({ "partitions": [{ "topic": topic, "partition": 0 }] });
    let read_all = || -> Result<Vec<Reply>> {
        Ok(vec![
            scene.console.post(&records, json!({}))?,
            scene.console.post(&format!("{records}/stream"), json!({ "search": "private" }))?,
            scene.get(&format!("/topics/{topic}/record?{one}"))?,
            scene.get(&format!("/topics/{topic}/record/key?{one}"))?,
            scene.get(&format!("/topics/{topic}/record/value?{one}"))?,
            scene.api_get(&format!("/plans/{}/boundaries", plan.id()))?,
            scene.console.post(&format!("{API}/groups/{group}/records"), &next)?,
        ])
    };
    for reply in read_all()? {
        assert_mentions(&reply.text, &["private"]);
        assert_eq!(reply.header("cache-control"), Some("no-store"));
    }
    let trail = scene.api_get("/audit?event=records-read")?.success()?;
    assert_eq!(
        column(&trail["items"], "/title"),
        json!(vec![format!("Read records of {topic}"); 7])
    );
    assert_mentions(
        &trail.to_string(),
        &["Up to 50 records before 0@2", "Search from 0@0", plan.id(), &group],
    );
    assert!(!(trail.to_string() + &scene.console.log()).contains("private"));

    scene.sql(
        "CREATE TRIGGER full BEFORE INSERT ON audit BEGIN SELECT raise(FAIL, 'full'); END",
        &[],
    )?;
    for reply in read_all()? {
        assert_problem(&reply, 500, "internal", &["full"]);
    }
    Ok(())
}
