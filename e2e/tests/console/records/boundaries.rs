use super::*;

/// For each boundary: its item, its partition, the offset before and those after.
fn summary(boundaries: &Value) -> Value {
    let row = |one: &Value| {
        assert_eq!(one["problem"], Value::Null);
        let after = column(&one["after"], "/offset");
        json!([one["item"], one["partition"]["partition"], one["before"]["offset"], after])
    };
    elements(boundaries).iter().map(row).collect()
}

#[test]
fn a_plan_shows_the_last_record_that_goes_the_first_that_stays_and_a_groups_next() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[10, 3, 0])?;
    // Partition 1 then has a marker at 4, and its next record at 5.
    scene.kafka.begin(&topic, &[Exact::new("k", "v").partition(1)])?.commit()?;
    scene.fill(&topic, &[0, 1])?;
    let of = |plan: &Plan, slice| {
        scene.api_get(&format!("/plans/{}/boundaries{slice}", plan.id()))?.success()
    };

    let cuts = json!([{ "topic": topic, "partitions": [0, 1], "before": { "offset": 5 } }]);
    let cut = scene.plan(delete(cuts))?;
    assert_eq!(summary(&of(&cut, "")?), json!([[0, 0, 4, [5]], [1, 1, 3, [5]]]));
    assert_eq!(summary(&of(&cut, "?offset=1&limit=1")?), json!([[1, 1, 3, [5]]]));
    let whole = scene.plan(delete_topic(&topic))?;
    assert_eq!(summary(&of(&whole, "")?), json!([[0, 0, 9, []], [0, 1, 5, []]]));

    let groups = [scene.group(&topic, &[2, 3])?, scene.group(&topic, &[9, 3])?];
    let reset = scene.plan(reset_in(&[&groups[0], &groups[1]], json!("all-topics"), shift(1)))?;
    let firsts = json!([[0, 0, null, [3]], [1, 1, null, [5]], [2, 0, null, []], [3, 1, null, [5]]]);
    assert_eq!(summary(&of(&reset, "")?), firsts);

    let partitions = [1, 0, 2].map(|partition| json!({ "topic": topic, "partition": partition }));
    let route = format!("{API}/groups/{}/records", groups[0]);
    let mut next = scene.console.post(&route, json!({ "partitions": partitions }))?.success()?;
    let uncommitted = next.as_array_mut().and_then(Vec::pop).unwrap();
    assert_eq!(uncommitted["problem"], "the group has no commit here");
    assert_eq!(summary(&next), json!([[0, 1, null, [3, 5]], [1, 0, null, [2, 3, 4]]]));

    scene.kafka.delete_topic(&topic)?;
    scene.kafka.create_topic(NewTopic::new(&topic, 2))?;
    scene.fill(&topic, &[10, 10])?;
    for plan in [&cut, &whole, &reset] {
        let first = &of(plan, "")?[0];
        assert_mentions(text(&first["problem"]), &["created again"]);
        assert_eq!((&first["before"], &first["after"]), (&Value::Null, &json!([])));
    }
    Ok(())
}

#[test]
fn the_command_lines_review_shows_them_where_someone_looks_and_always_for_a_skip() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[0])?;
    scene.kafka.write(
        &topic,
        &["zero", "one", "two", "three", "four"].map(|it| Exact::new("k", format!("<{it}>"))),
    )?;
    let group = scene.group(&topic, &[1])?;

    let delete = format!("delete-records --topic {topic} --before-offset 1");
    let dry_run = scene.cli(&format!("{delete} --dry-run"))?;
    assert_exit(&dry_run, 0, &["last that goes: 0@0", "<zero>", "first that stays: 0@1", "<one>"]);
    let reset = format!("consumer-groups --reset-offsets --group {group} --topic {topic}:0");
    assert_exit(
        &scene.cli(&format!("{reset} --to-offset 4"))?,
        0,
        &[&format!("{group} reads first: 0@4")],
    );
    assert!(!scene.cli(&format!("{delete} --yes"))?.success()?.stdout.contains("<one>"));

    let skip = scene.cli(&format!("{reset} --skip-record 3 --execute"))?;
    assert_exit(&skip, 0, &["passes over", "<one>", "<two>", "<three>", "3 records in all"]);
    assert!(!skip.stdout.contains("<four>"));
    Ok(())
}
