//! Signing in by a proxy's header.

use super::*;

pub const LISTED: &str =
    "[sign_in.proxy]\nfrom = ['127.0.0.1']\nuser_header = 'X-User'\ngroups_header = 'X-Groups'\n";

#[test]
fn a_listed_proxy_names_the_person_and_their_groups() -> Result<()> {
    let console = start(LISTED)?;
    let nobody = Visitor::at(&console);
    let named = nobody.with("X-User", "operator").with("X-Forwarded-For", "192.0.2.7:4711");
    let person = named.with("X-Groups", "staff, platform").with("Authorization", "Bearer eyJ.x.y");
    for _ in 0..3 {
        assert_eq!(person.standing()?, "operator by proxy: operator");
    }
    assert_eq!([nobody.standing()?, nobody.with("X-User", "").standing()?], ["nobody"; 2]);
    assert_problem(&person.post("/sign-out", json!({}))?, 400, "invalid", &["at the proxy"]);

    // A token has the groups that the proxy gave last.
    let (script, _) = person.script()?;
    assert_eq!(script.standing()?, "operator by token: operator");
    assert_eq!(named.standing()?, "operator by proxy: ");
    assert_eq!(script.standing()?, "operator by token: ");
    assert_eq!(audited(&console, "signed-in")?, ["operator: By proxy, from 192.0.2.7"]);

    for (visitor, cause) in [
        (named.with("X-User", "viewer"), "X-User was sent more than once"),
        (person.with("X-Groups", "platform"), "X-Groups was sent more than once"),
        (nobody.with("X-User", "viewer, operator"), "more than one name"),
        (nobody.with("X-User", "Admin"), "belongs to a local user"),
        (nobody.with("X-User", "weir"), "is reserved"),
    ] {
        assert_problem(&visitor.get("/session")?, 401, "unauthenticated", &[cause]);
        assert_mentions(&audited(&console, "sign-in-failed")?.concat(), &[cause]);
    }

    nobody.with("X-User", "opérateur").listen()?;
    assert_eq!(audited(&console, "signed-in")?[1], "opérateur: By proxy, from 127.0.0.1");

    console.reconfigure(&config(""))?;
    script.becomes("nobody")
}

#[test]
fn the_header_means_nothing_from_any_other_peer() -> Result<()> {
    let more =
        LISTED.replace("127.0.0.1", "192.0.2.5") + "[server]\ntrusted_proxies = ['127.0.0.1']";
    let console = start(&more)?;
    let claimant = Visitor::at(&console).with("X-User", "viewer");
    assert_eq!(claimant.standing()?, "nobody");
    assert_eq!(claimant.with("X-Forwarded-For", "192.0.2.5").standing()?, "nobody");
    Ok(())
}
