//! What Weir takes from an OIDC provider, and what it refuses.

use weir_e2e::Nginx;
use weir_e2e::secured::Secured;

use super::provider::{CLIENT_SECRET, Key, Provider};
use super::*;

const OPERATOR: &str = "operator@example.com by oidc: operator";

fn settings(issuer: &str, more: &str) -> String {
    format!(
        "[server]\npublic_url = 'http://tools.test/kafka'\n[sign_in.oidc]\nissuer = '{issuer}'\n\
         client_id = 'weir'\nclient_secret = '{CLIENT_SECRET}'\n{more}"
    )
}

fn start_both(more: &str) -> Result<(Provider, Console)> {
    let provider = Provider::start(Port::free()?)?;
    let console = start(&settings(&format!("http://{}", provider.port), more))?;
    Ok((provider, console))
}

fn location(reply: &Reply) -> &str {
    reply.header("location").unwrap_or_else(|| panic!("no redirect: {reply:?}"))
}

/// A browser on its way back from the provider, and the route that it is sent to.
fn begin<'a>(
    console: &'a Console,
    provider: &Provider,
    next: &str,
    claims: &Value,
) -> Result<(Visitor<'a>, String)> {
    let begun = Visitor::at(console).get(&format!("/sign-in/oidc?next={next}"))?;
    assert_mentions(set_cookie(&begun)?, &["HttpOnly", "SameSite=Lax", "Path=/kafka/;"]);
    let route = format!("/sign-in/oidc/callback?{}", provider.grant(location(&begun), claims)?);
    Ok((Visitor::at(console).keeping(&begun)?, route))
}

fn attempt(console: &Console, provider: &Provider, claims: Value) -> Result<Reply> {
    let (browser, callback) = begin(console, provider, "/", &claims)?;
    browser.get(&callback)
}

fn sign_in<'a>(console: &'a Console, provider: &Provider, claims: Value) -> Result<Visitor<'a>> {
    Visitor::at(console).keeping(&attempt(console, provider, claims)?).context(console.log())
}

#[track_caller]
fn assert_failed(console: &Console, reply: &Reply, code: &str, cause: &str) -> Result<()> {
    assert_eq!(location(reply), format!("/kafka/?sign-in-error={code}"), "{cause}");
    assert!(set_cookie(reply).is_err(), "{cause}");
    assert_mentions(&audited(console, "sign-in-failed")?.pop().unwrap_or_default(), &[cause]);
    Ok(())
}

#[test]
fn only_the_browser_that_began_can_finish_and_only_once() -> Result<()> {
    let (provider, console) = start_both("")?;
    let (browser, callback) = begin(&console, &provider, "/plans/1%3Ftab%3Da", &json!({}))?;
    let (other, others) = begin(&console, &provider, "//elsewhere.test", &json!({}))?;
    for stranger in [&Visitor::at(&console), &other] {
        assert_failed(&console, &stranger.get(&callback)?, "expired", "began no such sign-in")?;
    }
    // Any replica can finish it.
    let replica = start(&settings(&format!("http://{}", provider.port), ""))?;
    let reply = browser.moved_to(&replica).get(&callback)?;
    assert_eq!(location(&reply), "/kafka/plans/1?tab=a");
    assert_eq!(Visitor::at(&replica).keeping(&reply)?.standing()?, OPERATOR);
    assert_failed(&console, &browser.get(&callback)?, "provider", "invalid_grant")?;
    assert_eq!(location(&other.get(&others)?), "/kafka/");

    // A code that was given to another browser does not go with this one's verifier.
    let (_, stolen) = begin(&console, &provider, "/", &json!({}))?;
    let (thief, own) = begin(&console, &provider, "/", &json!({}))?;
    let (code, state) = (stolen.split_once('&').unwrap().0, own.split_once('&').unwrap().1);
    assert_failed(&console, &thief.get(&format!("{code}&{state}"))?, "provider", "invalid_grant")?;
    let denial = thief.get(&format!("/sign-in/oidc/callback?error=access_denied&{state}"))?;
    assert_failed(&console, &denial, "denied", "access_denied")?;
    assert_kept_nowhere(&console, &[CLIENT_SECRET])
}

#[test]
fn a_faulty_id_token_or_an_unsafe_name_is_refused() -> Result<()> {
    let (provider, console) = start_both("")?;
    provider.books().userinfo = json!({ "sub": "1", "email_verified": true });
    for (claims, code, cause) in [
        (json!({ "nonce": "another" }), "provider", "nonce"),
        (json!({ "aud": "another" }), "provider", "audience"),
        (json!({ "aud": ["weir", "another"] }), "provider", "another client"),
        (json!({ "azp": "another" }), "provider", "another client"),
        (json!({ "iss": "https://login.test" }), "provider", "issuer"),
        (json!({ "exp": 1 }), "provider", "expired"),
        (json!({ "alg": "none" }), "provider", "ignature"),
        (json!({ "alg": "HS256" }), "provider", "ignature"),
        (json!({ "sub": "2", "groups": null }), "provider", "userinfo"),
        (json!({ "email_verified": false }), "account", "has not verified"),
        (json!({ "email_verified": null }), "account", "has not verified"),
        (json!({ "email": null, "name": "operator" }), "account", "no claim email"),
        (json!({ "email": "Admin" }), "account", "belongs to a local user"),
        (json!({ "email": "weir" }), "account", "is reserved"),
    ] {
        assert_failed(&console, &attempt(&console, &provider, claims)?, code, cause)?;
    }
    let shared = json!({ "aud": ["weir", "another"], "azp": "weir", "email_verified": "true" });
    assert_eq!(sign_in(&console, &provider, shared)?.standing()?, OPERATOR);

    // A new key counts as soon as the provider publishes it, and not before.
    let key = Key::new()?;
    provider.books().signing = key.clone();
    assert_failed(&console, &attempt(&console, &provider, json!({}))?, "provider", "ignature")?;
    provider.books().published = key;
    assert_eq!(sign_in(&console, &provider, json!({}))?.standing()?, OPERATOR);
    Ok(())
}

#[test]
fn a_name_has_one_holder_whose_groups_are_those_of_the_latest_sign_in() -> Result<()> {
    let (provider, console) = start_both("")?;
    provider.books().userinfo = json!({ "sub": "1", "groups": "platform" });
    let person = sign_in(&console, &provider, json!({ "groups": null }))?;
    let (script, _) = person.script()?;
    assert_eq!(script.standing()?, "operator@example.com by token: operator");
    sign_in(&console, &provider, json!({ "groups": [] }))?;
    assert_eq!(script.standing()?, "operator@example.com by token: ");
    assert_eq!(person.standing()?, "operator@example.com by oidc: ");

    // The address passes to another account.
    let heir = sign_in(&console, &provider, json!({ "sub": "2" }))?;
    assert_eq!([person.standing()?, script.standing()?], ["nobody"; 2]);

    // That account changes its address.
    let (script, _) = heir.script()?;
    let renamed = sign_in(&console, &provider, json!({ "sub": "2", "email": "new@example.com" }))?;
    assert_eq!(renamed.standing()?, "new@example.com by oidc: operator");
    assert_eq!([heir.standing()?, script.standing()?], ["nobody"; 2]);
    assert_eq!(audited(&console, "token-revoked")?.len(), 2);

    console.reconfigure(&config(&settings(&format!("http://{}", *NO_KAFKA), "")))?;
    renamed.becomes("nobody")
}

#[test]
fn a_new_address_cannot_approve_the_plan_of_the_old_one() -> Result<()> {
    let (scene, provider) = (Scene::shared()?, Provider::start(Port::free()?)?);
    let cluster = format!("{}'\napproval = true", scene.cluster.bootstrap());
    let config = config(&settings(&format!("http://{}", provider.port), ""));
    let console =
        Console::configured(&config.replace(&format!("{}'", *NO_KAFKA), &cluster)).start()?;
    let author = sign_in(&console, &provider, json!({}))?;
    let plan = author.post("/clusters/payments/plans", delete_all(&[&scene.topic(&[1])?]))?;
    let route = format!("/plans/{}", text(&plan.success()?["id"]));
    author.post(&format!("{route}/request-approval"), json!({ "reason": "test" }))?.success()?;

    let own = author.script()?.0.post(&format!("{route}/approve"), json!({}))?;
    assert_problem(&own, 403, "forbidden", &["own"]);
    let renamed = || attempt(&console, &provider, json!({ "email": "new@example.com" }));
    assert_failed(&console, &renamed()?, "account", "awaits approval")?;
    author.post(&format!("{route}/reject"), json!({}))?.success()?;
    assert_eq!(location(&renamed()?), "/kafka/");
    Ok(())
}

#[test]
fn other_claims_can_give_the_name_and_the_groups() -> Result<()> {
    let (provider, console) =
        start_both("name_claim = 'upn'\ntrust_name_claim = true\ngroups_claim = 'realm.roles'")?;
    let claims = json!({ "upn": "operator", "groups": [], "realm": { "roles": ["platform"] } });
    assert_eq!(sign_in(&console, &provider, claims)?.standing()?, "operator by oidc: operator");
    Ok(())
}

#[test]
fn a_provider_that_is_down_stops_nothing_else() -> Result<()> {
    let port = Port::free()?;
    let console = start(&settings(&format!("http://{port}"), "label = 'Company account'"))?;
    let nobody = Visitor::at(&console);
    assert_eq!(nobody.get("/sign-in")?.success()?["provider"], "Company account");
    assert_failed(&console, &nobody.get("/sign-in/oidc")?, "provider", "cannot discover")?;
    Visitor::signed_in(&console, "admin")?;

    let provider = Provider::start(port)?;
    eventually(
        "discovery",
        || Ok(location(&nobody.get("/sign-in/oidc")?).contains("/authorize?")),
    )?;
    assert_eq!(sign_in(&console, &provider, json!({}))?.standing()?, OPERATOR);
    Ok(())
}

#[test]
fn a_private_authority_is_trusted_only_when_it_is_named() -> Result<()> {
    let (authority, port) = (&Secured::shared()?.authority, Port::free()?);
    let (provider, pem) = (Provider::start(Port::free()?)?, authority.server()?);
    let (pem, issuer) = (pem.display(), format!("https://localhost:{}", port.number()));
    let site = format!(
        "listen {port} ssl; ssl_certificate {pem}; ssl_certificate_key {pem};\n\
         location / {{ proxy_pass http://{}; }}",
        provider.port
    );
    let _nginx = Nginx::start(Port::free()?, &site)?;
    provider.books().issuer = issuer.clone();

    let wary = start(&settings(&issuer, ""))?;
    assert_failed(&wary, &Visitor::at(&wary).get("/sign-in/oidc")?, "provider", "certificate")?;
    let pem = fs::read_to_string(&authority.certificate)?.replace('\n', "\r\n");
    let saved_on_windows = wary.weir().file("authority.pem", format!("\u{feff}{pem}"))?;
    let console = start(&settings(&issuer, &format!("ca_file = '{saved_on_windows}'")))?;
    assert_eq!(sign_in(&console, &provider, json!({}))?.standing()?, OPERATOR);
    Ok(())
}
