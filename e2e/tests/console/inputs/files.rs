//! Each flag that takes a file, with the file as editors and shells leave it. The parsers' own
//! tests have many more forms.

use crate::support::*;

fn saved(text: &str) -> [Vec<u8>; 4] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let powershell = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    [text.into(), windows.into(), powershell, text.replace('\n', " \n\n\t").into()]
}

#[test]
fn a_file_gives_the_same_plan_however_it_was_saved_and_a_doubtful_one_gives_none() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic_on(&[&[1], &[1]])?;
    scene.fill(&topic, &[9, 9])?;
    let group = scene.group(&topic, &[3, 3])?;
    let rows = |rows: &[&str]| {
        let rows = rows.iter().map(|row| format!("\n{{\"topic\":\"T\",{row}}}"));
        format!("{{\"version\":1,\"partitions\":[{}]}}\n", Vec::from_iter(rows).join(","))
    };
    let cut = rows(&[r#""partition":0,"offset":5"#]);
    let [stay, go] = ["[1]", "[2]"].map(|to| rows(&[&format!(r#""partition":0,"replicas":{to}"#)]));
    let generated = format!(
        "Current partition replica assignment\n{stay}\n\
         Proposed partition reassignment configuration\n{go}"
    );
    let (leaders, topics) = (rows(&[r#""partition":1"#]), "{\"topics\":[\n{\"topic\":\"T\"}]}\n");
    let reset = format!("consumer-groups --reset-offsets --group {group} --from-file F");
    let twice = rows(&[r#""partition":0,"offset":5"#, r#""partition":0,"offset":6"#]);
    // The command, its consent, files that mean the same, and a doubtful one with its fault.
    let cases: [(&str, &str, &[&str], [&str; 2]); 5] = [
        (
            "delete-records --offset-json-file F",
            "--yes",
            &[&cut, &format!("Ticket 7\n{cut}")],
            [&twice, "line 3: T-0: is listed twice"],
        ),
        (
            &reset,
            "--execute",
            &[
                "T,0,5\nT,1,7\n",
                "Billing\n\nTopic;Partition;Offset\nT; 0; 5\n;;\nT; 1; 7",
                "T\t0\t5\nT\t1\t7",
            ],
            ["T,0,5\nT,1,1.2E+15\n", "line 2: offset: \"1.2E+15\""],
        ),
        (
            "reassign-partitions --execute --additional --reassignment-json-file F",
            "--yes",
            &[&go, &generated],
            [&format!("{go}{stay}"), "line 3: another JSON document"],
        ),
        (
            "reassign-partitions --generate --broker-list 2 --topics-to-move-json-file F",
            "",
            &[topics],
            [&topics.replace('T', "a b"), "line 2: topic"],
        ),
        (
            "leader-election --path-to-json-file F",
            "--yes",
            &[&leaders],
            [&leaders.replace(":1}", ":-1}"), "line 2: partition"],
        ),
    ];
    // A `T` stands alone where it is the topic.
    let named = |text: &str| {
        ["T\"", "T,", "T;", "T\t", "T-"]
            .iter()
            .fold(text.to_owned(), |text, place| text.replace(place, &place.replace('T', &topic)))
    };
    for (command, consent, alike, [doubtful, fault]) in cases {
        let run = |file: &[u8], flags: &str| {
            scene.console.weir().file("F", file)?;
            scene.cli(&format!("{command} {flags}"))
        };
        let look = if consent.is_empty() { "--output json" } else { "--output json --dry-run" };
        let others = alike[1..].iter().map(|text| named(text).into_bytes());
        let mut plans = Vec::new();
        for file in saved(&named(alike[0])).into_iter().chain(others) {
            let plan = Plan(run(&file, look)?.success()?.json()?);
            plans.push([plan["request"].clone(), plan.each("/subject"), plan.each("/after")]);
            assert_eq!(plans.last(), plans.first(), "{}", file.escape_ascii());
        }
        assert_mentions(&plans[0][0].to_string(), &[&topic]);
        assert_exit(&run(named(doubtful).as_bytes(), consent)?, 2, &["F: ", &named(fault)]);
    }
    assert_eq!(scene.kafka.start_offsets(&topic)?, [0, 0]);
    assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(3), Some(3)]);
    assert_eq!(scene.kafka.assignment(&topic)?, [[1], [1]]);
    Ok(())
}

/// A key that went unrecognised would be ignored, as Kafka ignores it, and the line left in clear.
#[test]
fn no_way_of_saving_properties_hides_the_protocol() -> Result<()> {
    let scene = Scene::shared()?;
    let list = |file: &[u8]| {
        scene.console.weir().file("client.properties", file)?;
        scene.cli("consumer-groups --list --command-config client.properties")
    };
    for file in saved("# Zürich\nsecurity.protocol=PLAINTEXT\n") {
        list(&file)?.success()?;
    }
    let clean = "security.protocol=SASL_SSL\nsasl.mechanism=GSSAPI\n";
    let pasted =
        [clean.replace('=', "\u{a0}="), format!("\u{200b}{clean}")].map(String::into_bytes);
    for file in saved(clean).into_iter().chain(pasted) {
        assert_exit(&list(&file)?, 2, &["GSSAPI"]);
    }
    assert_exit(&list(clean.replace('=', "\u{a0}").as_bytes())?, 2, &["no-break space"]);
    let unmarked = Vec::from_iter(clean.encode_utf16().flat_map(u16::to_le_bytes));
    assert_exit(&list(&unmarked)?, 2, &["UTF-16"]);
    assert_exit(&list(b"\n# Z\xfcrich\n")?, 2, &["line 2", "UTF-8"]);
    Ok(())
}
