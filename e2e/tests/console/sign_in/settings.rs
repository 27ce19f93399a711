//! What in `[sign_in]` stops the start.

use super::*;

#[test]
fn an_unsafe_or_unusable_setting_stops_the_start_and_is_named() -> Result<()> {
    let weir = Weir::new()?;
    let serve = |more: &str, flags: &[&str]| {
        let file = weir.file("weir.toml", config(more))?;
        weir.run(["serve", "--listen", "127.0.0.1:0", "--config", &file].iter().chain(flags))
    };
    assert_exit(&serve("", &["--no-auth"])?, 2, &["--no-auth", "[sign_in]"]);

    let oidc = |issuer: &str| format!("[sign_in.oidc]\nissuer = '{issuer}'\nclient_id = 'weir'\n");
    let (local, public) =
        (format!("http://{}", *NO_KAFKA), "[server]\npublic_url = 'http://x.test'");
    let saltless = HASH.rsplitn(3, '$').last().unwrap();
    for (more, cause) in [
        (user("operator", PASSWORD, "[]"), "not an Argon2 hash"),
        (user("operator", saltless, "[]"), "not an Argon2 hash"),
        (user("operator", &HASH.replace("argon2id", "scrypt"), "[]"), "not an Argon2 hash"),
        (user("operator", &HASH.replace("m=19456", "m=4194304"), "[]"), "at most 128 MiB"),
        (user("ADMIN", &HASH, "[]"), "is there twice"),
        (user("weir", &HASH, "[]"), "is reserved"),
        ("[sign_in]\nsession_hours = 0".into(), "session_hours"),
        ("[sign_in]\nsesion_hours = 1".into(), "sesion_hours"),
        (proxy::LISTED.replace("127.0.0.1", "0.0.0.0/0"), "is everyone"),
        (proxy::LISTED.replace("127.0.0.1", "gateway"), "not an IP address"),
        (proxy::LISTED.replace("X-User", "X User"), "not the name of a header"),
        (oidc("http://login.test") + public, "must begin with https://"),
        (oidc(&local), "needs public_url"),
        (oidc(&local) + "name_claim = 'nickname'\n" + public, "trust_name_claim"),
    ] {
        let output = serve(&more, &[])?;
        assert_exit(&output, 2, &[cause]);
        assert!(!output.stderr.contains(PASSWORD), "{}", output.stderr);
    }
    Ok(())
}

#[test]
fn a_published_console_without_sign_in_keeps_its_token_safe() -> Result<()> {
    let weir = Weir::new()?;
    let published = format!(
        "[server]\npublic_url = 'https://tools.test/kafka'\n\
         [[cluster]]\nname = 'payments'\nbootstrap_server = '{}'",
        *NO_KAFKA
    );
    let serve = ["serve", "--listen", "127.0.0.1:0", "--config", &weir.file("w.toml", &published)?];
    for (flags, token, cause) in [
        (&["--no-auth"][..], "", "does not go with public_url"),
        (&["--base-path", "/other"], "", "differs from public_url"),
        (&[], "fifteen-letters", "at least 16 characters"),
    ] {
        let output =
            weir_e2e::run(weir.command().args(serve).args(flags).env("WEIR_TOKEN", token))?;
        assert_exit(&output, 2, &[cause]);
    }
    let console = Console::configured(&published).start()?;
    let link = console.get(&format!("/kafka/?token={}", console.token().unwrap()))?;
    assert_mentions(set_cookie(&link)?, &["__Secure-weir-", "; Secure", "Path=/kafka/"]);
    let key = link.header("location").unwrap().strip_prefix("/kafka/#").unwrap();
    let session = Visitor::at(&console).keeping(&link)?.get(&format!("/session?{key}"))?;
    assert_eq!(session.success()?["via"], "local");
    Ok(())
}
