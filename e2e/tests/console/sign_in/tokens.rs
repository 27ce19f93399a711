//! API tokens.

use super::*;

#[test]
fn a_token_acts_as_its_owner_until_it_is_revoked_or_expires() -> Result<()> {
    let console = start(&operator())?;
    let owner = Visitor::signed_in(&console, "operator")?;
    let admin = Visitor::signed_in(&console, "admin")?;
    let ((script, id), (admins, admins_id)) = (owner.script()?, admin.script()?);
    assert_eq!(owner.get("/tokens")?.success()?["items"][0]["last_used_at"], Value::Null);
    assert_eq!(script.standing()?, "operator by token: operator");

    let used = |who: &Visitor| anyhow::Ok(who.get("/tokens")?.success()?["items"].clone());
    let listed = used(&owner)?;
    assert_eq!(column(&listed, "/id"), json!([id]));
    assert!(listed[0]["last_used_at"].is_i64());
    assert_eq!(used(&script)?, listed, "a second use within the minute writes nothing");
    assert_eq!(column(&used(&admin)?, "/owner"), json!(["admin", "operator"]));

    let minted = script.post("/tokens", json!({ "name": "more", "days": 1 }))?;
    assert_problem(&minted, 403, "forbidden", &["cannot make tokens"]);
    let revoke = |who: &Visitor, id: &str| who.post(&format!("/tokens/{id}/revoke"), json!({}));
    assert_problem(&revoke(&owner, &admins_id)?, 404, "not-found", &[]);
    assert_eq!(audited(&console, "refused")?.len(), 2);
    let pasted = format!("weir_{}", script.secret());
    assert_problem(&revoke(&owner, &pasted)?, 404, "not-found", &["not its secret"]);

    let stream = script.listen()?;
    revoke(&admin, &id)?.success()?;
    assert_problem(&script.get("/session")?, 401, "unauthenticated", &["revoked"]);
    assert_eq!(owner.with("Authorization", &format!("Bearer {pasted}")).standing()?, "nobody");
    await_end(stream)?;
    let revoked = format!("admin: Token {id} (report) of operator");
    assert_eq!(audited(&console, "token-revoked")?, [revoked]);
    assert_mentions(&audited(&console, "token-created")?[0], &["operator: Token", &id, "until"]);

    assert_eq!(admins.standing()?, "admin by token: admin");
    sql(&console, "UPDATE tokens SET expires_at = expires_at - 86400000")?;
    assert_eq!((admins.standing()?, used(&admin)?), ("nobody".into(), json!([])));

    for (name, days, field) in
        [(" ", 1, "name"), ("a\nb", 1, "name"), ("a", 0, "days"), ("a", 91, "days")]
    {
        let reply = owner.post("/tokens", json!({ "name": name, "days": days }))?;
        assert_problem(&reply, 400, "invalid", &[field]);
    }
    assert_kept_nowhere(&console, &[script.secret(), admins.secret()])
}

#[test]
fn the_command_line_makes_lists_and_revokes_tokens() -> Result<()> {
    let console = start("")?;
    let url = console.url();
    let create = ["tokens", "create", "nightly", "--user", "admin", "--console", &url];
    assert_exit(&weir_with_input(&create, "wrong")?, 1, &["password is wrong"]);
    let secret = weir_with_input(&create, PASSWORD)?.success()?.stdout;
    assert!(secret.starts_with("weir_") && secret.lines().count() == 1, "{secret}");
    assert_eq!(sql(&console, "SELECT digest FROM sessions")?, [""; 0]);

    let run = |args: &[&str]| {
        let mut command = console.weir().command();
        weir_e2e::run(command.args(args).args(["--console", &url]).env("WEIR_TOKEN", &secret))
    };
    assert_exit(&run(&["tokens", "list"])?, 0, &["1 token.", "admin", "nightly"]);
    assert_exit(&run(&["tokens", "create", "more"])?, 1, &["cannot make tokens"]);
    let listed = run(&["tokens", "list", "--output", "json"])?.json()?;
    assert_exit(&run(&["tokens", "revoke", text(&listed["items"][0]["id"])])?, 0, &["Revoked"]);
    assert_exit(&run(&["tokens", "list"])?, 1, &["revoked"]);
    assert_exit(&weir_e2e::weir(["tokens", "list"])?, 2, &["--console"]);
    Ok(())
}
