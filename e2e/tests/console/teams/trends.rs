//! Trends within a role's scope.

use super::*;

#[test]
fn a_trend_holds_no_hidden_lag_group_or_run() -> Result<()> {
    let team = Team::shared("[history]\ninterval_seconds = 1\n")?;
    let (topic, hidden) =
        (team.topic(&team.names.own, &[9])?, team.topic(&team.names.secret, &[90])?);
    let group = team.group(&team.names.own, &[(&topic, 7), (&hidden, 0)])?;
    team.group(&team.names.secret, &[(&topic, 0)])?;
    team.the("operator").change(reset(&group, &[&hidden], shift(10)))?;

    let trend = |role, of: &str| team.the(role).read(&format!("/clusters/default/{of}/trend"));
    let (of_group, of_topic) = (format!("groups/{group}"), format!("topics/{topic}"));
    eventually("a sample", || Ok(trend("viewer", &of_group)?["health"]["lag"] == 82))?;
    assert_eq!(elements(&trend("viewer", &of_group)?["runs"]).len(), 1);
    assert_eq!(trend("viewer", &of_topic)?["health"]["lag"], 9);
    for of in [&of_group, &of_topic] {
        let seen = trend("scoped", of)?;
        assert_eq!(
            [&seen["health"]["lag"], &seen["gap"], &seen["runs"]],
            [&json!(2), &json!("out-of-scope"), &json!([])]
        );
        assert_eq!(elements(&seen["points"]).last().unwrap()["lag"], 2);
        assert_no_secret(seen);
    }
    let only = format!("/clusters/default/{of_group}/trend?only={hidden}");
    assert_problem(&team.the("scoped").api_get(&only)?, 403, "forbidden", &[]);
    Ok(())
}
