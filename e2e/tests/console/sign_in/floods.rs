//! Someone who has signed in cannot fill the store, the log or the server.

use super::*;

#[test]
fn refusals_streams_and_long_values_have_limits() -> Result<()> {
    let console = start(proxy::LISTED)?;
    let person = Visitor::at(&console).with("X-User", "newcomer");
    let admin = Visitor::signed_in(&console, "admin")?;

    let recover = |who: &Visitor| who.post("/clusters/payments/recover", json!({}));
    assert_eq!(recover(&person)?.status, 404);
    sql(&console, "UPDATE attempts SET failures = 299")?;
    assert_eq!(recover(&person)?.status, 404);
    let plan = person.post("/clusters/payments/plans", delete_all(&["orders"]))?;
    for reply in [plan, recover(&person)?, recover(&person)?] {
        assert_problem(&reply, 429, "too-many-attempts", &["300 times"]);
    }
    let entries = audited(&console, "refused")?;
    assert_eq!(entries.len(), 3);
    assert_mentions(&entries[2], &["newcomer: Refused more than 300 times"]);
    assert_eq!(recover(&Visitor::at(&console).with("X-User", "viewer"))?.status, 404);
    let log = console.log();
    let line = log.lines().find(|line| line.contains("status=429")).unwrap_or_default();
    assert_mentions(line, &["127.0.0.1", "newcomer"]);

    let streams = (0..32).map(|_| person.listen()).collect::<Result<Vec<_>>>()?;
    assert!(person.listen().is_err_and(|refusal| refusal.to_string().contains("429")));
    admin.listen()?;
    drop(streams);
    eventually("room for a stream", || Ok(person.listen().is_ok()))?;

    let reply = person.post("/tokens", json!({ "name": "a", "days": "x".repeat(100_000) }))?;
    assert_problem(&reply, 400, "invalid", &["days"]);
    assert!(reply.text.len() < 3000 && console.log().len() < 50_000);
    Ok(())
}
