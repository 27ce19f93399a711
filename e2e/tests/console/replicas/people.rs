//! Sessions, tokens, approvals and the audit trail, whichever replica answers.

use anyhow::Context;
use weir_e2e::password_hash;

use super::*;

const PASSWORD: &str = "a long enough password";

#[test]
fn what_a_person_does_on_one_replica_counts_on_the_other() -> Result<()> {
    let (database, scene) = (Postgres::start()?, Scene::shared()?);
    let hash = password_hash(PASSWORD)?;
    let config = |users: &[&str]| {
        let user = |name| format!("{{ name = '{name}', password_hash = '{hash}' }}");
        format!(
            "store.url = '{}'
             cluster = [{{ name = 'default', bootstrap_server = '{}', approval = true }}]
             sign_in.user = [{}]
             roles.admin.users = ['approver']
             roles.operator = {{ topics = ['topic-*'], groups = [], users = ['author'] }}",
            database.url(),
            scene.cluster.bootstrap(),
            users.iter().map(user).collect::<Vec<_>>().join(", ")
        )
    };
    let start = || Console::configured(&config(&["author", "approver"])).start();
    let (a, b) = (&start()?, &start()?);
    let (author, approver) = (&sign_in(a, "author")?, &sign_in(b, "approver")?);

    a_plan_is_asked_for_approved_and_applied(&scene, [a, b], author, approver)?;
    a_token_works_until_it_is_revoked([a, b], author)?;

    let (script, second) = (new_token(a, author)?, sign_in(a, "author")?);
    assert!(send(b, author, "POST /sign-out", json!({}))?.status < 300);
    assert_eq!(get(a, author, "/runs")?.status, 401);
    assert_eq!(get(b, &second, "/runs")?.status, 200);
    a.reconfigure(&config(&["approver"]))?;
    eventually("the removal", || Ok(get(b, &second, "/runs")?.status == 401))?;
    assert_eq!(get(b, text(&script["secret"]), "/runs")?.status, 401);

    let guesses = [a, b].repeat(3).into_iter().map(|to| Ok(guess(to, "approver", "wrong")?.status));
    assert_eq!(guesses.collect::<Result<Vec<_>>>()?, [401, 401, 401, 401, 401, 429]);
    for log in [a.log(), b.log()] {
        assert!(!log.contains("ERROR") && !log.contains(database.password()), "{log}");
    }
    Ok(())
}

fn a_plan_is_asked_for_approved_and_applied(
    scene: &Scene,
    [a, b]: [&Console; 2],
    author: &str,
    approver: &str,
) -> Result<()> {
    let topic = scene.topic(&[10])?;
    let plan = send(b, author, "POST /clusters/default/plans", delete_all(&[&topic]))?.success()?;
    let act = |console, who, act: &str, body| {
        send(console, who, &format!("POST /plans/{}/{act}", text(&plan["id"])), body)
    };
    act(a, author, "request-approval", json!({ "reason": "Test DATA" }))?.success()?;
    let waiting = get(b, approver, "/approvals")?.success()?;
    assert_eq!(column(&waiting["items"], "/approval/plan_id"), json!([plan["id"]]));
    at_once([a, b], |console| act(console, approver, "approve", json!({})))?;
    let run = Run(act(a, author, "apply?wait=60", json!({}))?.success()?);
    run.assert("succeeded", &["verified"]);
    assert_eq!(scene.kafka.start_offsets(&topic)?, [10]);
    assert_eq!(column(&get(b, author, "/runs")?.success()?["items"], "/id"), json!([run.id()]));

    let events = |query: &str| {
        let found = get(b, approver, &format!("/audit?{query}"))?.success()?;
        anyhow::Ok(column(&found["items"], "/event"))
    };
    assert_eq!(events("search=test+data")?, json!(["approval-requested"]));
    assert_eq!(events(&format!("event=approved&search={topic}"))?, json!(["approved"]));
    assert_eq!(events("event=signed-in&search=a%00")?, json!([]));
    let export = get(a, approver, &format!("/audit/export?format=csv&search={}", run.id()))?;
    assert_mentions(&export.text, &[&topic, "started", "finished"]);
    let bearer = format!("Bearer {approver}");
    let metrics = b.request("GET", "/metrics", &[("Authorization", &bearer)], "")?;
    assert_mentions(&metrics.text, &["weir_store_up 1", "succeeded"]);
    Ok(())
}

fn a_token_works_until_it_is_revoked([a, b]: [&Console; 2], session: &str) -> Result<()> {
    let issued = new_token(a, session)?;
    let (secret, id) = (text(&issued["secret"]), text(&issued["token"]["id"]));
    assert_eq!(get(b, secret, "/runs")?.status, 200);
    assert!(get(a, session, "/tokens")?.success()?["items"][0]["last_used_at"].is_i64());
    send(a, session, &format!("POST /tokens/{id}/revoke"), json!({}))?.success()?;
    assert_eq!(get(b, secret, "/runs")?.status, 401);
    Ok(())
}

fn new_token(console: &Console, session: &str) -> Result<Value> {
    send(console, session, "POST /tokens", json!({ "name": "script", "days": 1 }))?.success()
}

/// Gives the session's id.
fn sign_in(console: &Console, name: &str) -> Result<String> {
    let reply = guess(console, name, PASSWORD)?;
    let id = reply.header("set-cookie").and_then(|cookie| cookie.split(['=', ';']).nth(1));
    Ok(id.with_context(|| reply.text.clone())?.to_owned())
}

fn guess(console: &Console, name: &str, password: &str) -> Result<Reply> {
    let body = json!({ "name": name, "password": password }).to_string();
    console.request("POST", "/api/v1/sign-in", &[("Content-Type", "application/json")], &body)
}

fn get(console: &Console, secret: &str, path: &str) -> Result<Reply> {
    send(console, secret, &format!("GET {path}"), Value::Null)
}

fn send(console: &Console, secret: &str, line: &str, body: Value) -> Result<Reply> {
    let (method, path) = line.split_once(' ').context("no method")?;
    let bearer = format!("Bearer {secret}");
    let headers = [("Authorization", &*bearer), ("Content-Type", "application/json")];
    let body = if body.is_null() { String::new() } else { body.to_string() };
    console.request(method, &format!("/api/v1{path}"), &headers, &body)
}
