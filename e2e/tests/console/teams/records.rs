//! Reading records is a right of its own.

use super::*;

fn reader(rights: &str) -> String {
    role(
        "reader",
        &format!("rights = [{rights}]\ntopics = [\"{{own}}.*\"]\ngroups = [\"{{own}}.*\"]"),
    )
}

#[test]
fn only_the_right_shows_contents_only_in_its_scope_and_refusals_are_audited() -> Result<()> {
    let deleter = role("deleter", r#"rights = ["delete-records"]"#);
    let team = Team::shared(&(reader(r#""read-records""#) + &deleter))?;
    let Names { own, secret, .. } = &team.names;
    let (topic, hidden) = (team.topic(own, &[3])?, team.topic(secret, &[3])?);
    let commits = [(&*topic, 1), (&*hidden, 1)];
    let (group, hidden_group) = (team.group(own, &commits)?, team.group(secret, &commits)?);
    let plan = team.the("deleter").plan(delete_before(&topic, 2))?;
    let on = |topic| format!("/clusters/default/topics/{topic}/record");
    let next = |topics: &[&str]| json!({ "partitions": Value::from_iter(topics.iter().map(|it| json!({ "topic": it, "partition": 0 }))) });
    let of_group = |group| format!("/clusters/default/groups/{group}/records");
    let read_all = |person: Person| -> Result<Vec<u16>> {
        let (record, one) = (on(&topic), "?partition=0&offset=1");
        let replies = [
            person.api_post(&format!("{record}s"), json!({}))?,
            person.api_post(&format!("{record}s/stream"), json!({}))?,
            person.api_get(&format!("{record}{one}"))?,
            person.api_get(&format!("{record}/key{one}"))?,
            person.api_get(&format!("{record}/value{one}"))?,
            person.api_get(&format!("/plans/{}/boundaries", plan.id()))?,
            person.api_post(&of_group(&group), next(&[&topic]))?,
        ];
        Ok(replies.map(|reply| reply.status).into())
    };
    assert_eq!(read_all(team.the("reader"))?, [200; 7]);
    assert_eq!(read_all(team.the("deleter"))?, [403; 7]);
    assert_eq!((team.refusals("reader")?, team.refusals("deleter")?), (0, 7));

    // A review without the right has no records, and is no refusal.
    let review =
        team.the("deleter").cli(&["delete-records", "--topic", &topic, "--all", "--dry-run"])?;
    assert!(!review.success()?.stdout.contains("last that goes"));
    assert_eq!(team.refusals("deleter")?, 7);

    // Seeing a topic is not reading it.
    let both = team.person("both", "reader,viewer");
    let mixed = both.api_post(&of_group(&group), next(&[&hidden, &topic]))?.success()?;
    assert_eq!(column(&mixed, "/partition/topic"), json!([topic]));
    assert_problem(
        &both.api_post(&format!("{}s", on(&hidden)), json!({}))?,
        403,
        "forbidden",
        &["read-records"],
    );
    for reply in [
        team.the("reader")
            .api_post(&format!("{}s", on(&topic)), json!({ "start": { "group": hidden_group } }))?,
        team.the("reader").api_post(&of_group(&hidden_group), next(&[&topic]))?,
    ] {
        assert_problem(&reply, 403, "forbidden", &["outside the scope"]);
    }
    assert_eq!(team.refusals("reader")?, 2);
    Ok(())
}

#[test]
fn a_follower_is_cut_off_when_the_right_is_taken_away() -> Result<()> {
    let team = Team::shared(&reader(r#""read-records""#))?;
    let topic = team.topic(&team.names.own, &[1])?;
    let route = format!("/clusters/default/topics/{topic}/records/stream");
    let mut lines =
        team.the("reader").open("POST", &route, r#"{"follow": true, "start": "oldest"}"#)?;
    assert!(lines.any(|line| line.contains(r#""offset":0"#)));
    let began = std::time::Instant::now();
    team.reconfigure(&reader(r#""view""#))?;
    assert!(lines.all(|line| !line.contains(r#""is_last":true"#)));
    // A proxy's word lapses after a minute anyway.
    assert!(began.elapsed().as_secs() < 40);
    Ok(())
}
