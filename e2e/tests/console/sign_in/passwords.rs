//! Local users, and sessions.

use super::*;

#[test]
fn a_session_lasts_from_sign_in_to_sign_out_or_expiry() -> Result<()> {
    let mut console = start(&format!("{}[sign_in]\nsession_hours = 2", operator()))?;
    let nobody = Visitor::at(&console);
    assert_eq!(nobody.get("/sign-in")?.success()?, json!({ "password": true, "provider": null }));
    assert_problem(&nobody.get("/runs")?, 401, "unauthenticated", &["Sign in"]);

    let reply = nobody.sign_in(" Operator ", PASSWORD)?;
    let cookie = set_cookie(&reply)?;
    assert_mentions(cookie, &["HttpOnly", "SameSite=Strict", "Path=/;", "Max-Age=7200"]);
    assert!(!cookie.contains("Secure"), "{cookie}");
    let first = nobody.keeping(&reply)?;
    nobody.with("Cookie", &format!("theirs=é; {}", first.headers[0].1)).listen()?;
    assert_eq!(first.standing()?, "operator by password: operator");

    // Signing in again ends the session that the browser had.
    let second = nobody.keeping(&first.sign_in("admin", PASSWORD)?)?;
    assert_eq!([first.standing()?, second.standing()?], ["nobody", "admin by password: admin"]);

    let foreign = second.with("Origin", "http://elsewhere.test").post("/sign-out", json!({}))?;
    assert_problem(&foreign, 403, "forbidden", &["another site"]);
    let (stream, other) = (second.listen()?, Visitor::signed_in(&console, "admin")?);
    let signed_out = second.post("/sign-out", json!({}))?;
    assert_mentions(signed_out.header("set-cookie").unwrap(), &["weir-session=;", "Max-Age=0"]);
    assert_eq!([second.standing()?, other.standing()?], ["nobody", "admin by password: admin"]);
    await_end(stream)?;

    assert_eq!(audited(&console, "signed-in")?[0], "operator: By password, from 127.0.0.1");
    assert_eq!(audited(&console, "signed-out")?, ["admin: "]);
    assert_kept_nowhere(&console, &[PASSWORD, &HASH, first.secret(), other.secret()])?;

    let headers = other.headers;
    console.restart()?;
    let other = Visitor { console: &console, headers };
    assert_eq!(other.standing()?, "admin by password: admin");
    sql(&console, "UPDATE sessions SET expires_at = expires_at - 7200000")?;
    assert_problem(&other.get("/session")?, 401, "unauthenticated", &["has ended"]);
    Ok(())
}

#[test]
fn a_failure_says_nothing_of_the_name_and_records_no_password() -> Result<()> {
    let console = start("")?;
    let nobody = Visitor::at(&console);
    for (name, password) in [("admin", "wrong-guess"), (PASSWORD, ""), ("stranger\0", PASSWORD)] {
        let reply = nobody.sign_in(name, password)?;
        assert_problem(&reply, 401, "unauthenticated", &["The name or the password is wrong."]);
        assert_eq!(reply.header("set-cookie"), None);
    }
    let long = json!({ "name": "admin", "password": "x".repeat(20_000) });
    for body in [json!({ "name": "admin", "password": 918273645 }), json!(PASSWORD), long] {
        assert_problem(&nobody.post("/sign-in", body)?, 400, "invalid", &["16 KiB"]);
    }
    let unknown = "anonymous: By password, from 127.0.0.1: unknown name";
    let wrong = "admin: By password, from 127.0.0.1: wrong password";
    assert_eq!(audited(&console, "sign-in-failed")?, [wrong, unknown, unknown]);
    assert_kept_nowhere(&console, &[PASSWORD, "wrong-guess", "918273645"])
}

#[test]
fn the_token_of_a_console_without_sign_in_admits_nobody() -> Result<()> {
    let console = start("")?;
    for path in ["/api/v1/session", "/metrics"] {
        assert_problem(&console.get(path)?, 401, "unauthenticated", &[]);
    }
    let link = console.get(&format!("/?token={}", console.token().unwrap()))?;
    assert_eq!(link.header("set-cookie"), None);
    assert!(!console.log().contains("token="), "{}", console.log());
    Ok(())
}

#[test]
fn changes_to_a_user_reach_their_sessions_streams_and_tokens() -> Result<()> {
    let console = start(&operator())?;
    let person = Visitor::signed_in(&console, "operator")?;
    let ((script, _), stream) = (person.script()?, person.listen()?);

    console.reconfigure(&config(&user("operator", &HASH, "[]")))?;
    person.becomes("operator by password: ")?;
    assert_eq!(script.standing()?, "operator by token: ");
    await_end(stream)?;

    let another = password_hash("another password")?;
    console.reconfigure(&config(&user("operator", &another, "['platform']")))?;
    person.becomes("nobody")?;
    assert_eq!(script.standing()?, "operator by token: operator");

    console.reconfigure(&config(""))?;
    script.becomes("nobody")?;
    eventually("the revocation", || Ok(audited(&console, "token-revoked")?.len() == 1))?;

    // The same entry, put back, revives nothing.
    console.reconfigure(&config(&format!("{}[sign_in]\ntoken_days = 7", operator())))?;
    let admin = Visitor::signed_in(&console, "admin")?;
    let no_days = || admin.post("/tokens", json!({ "name": "report", "days": 0 }));
    eventually("the reload", || Ok(no_days()?.text.contains("between 1 and 7")))?;
    assert_eq!([person.standing()?, script.standing()?], ["nobody", "nobody"]);
    assert_eq!(Visitor::signed_in(&console, "operator")?.get("/tokens")?.success()?["total"], 0);
    Ok(())
}

#[test]
fn under_https_the_cookie_is_secure_and_keeps_to_the_sub_path() -> Result<()> {
    for (base, parts) in [
        ("", ["__Host-weir-session=", "; Secure", "Path=/;"]),
        ("/tools/kafka", ["__Secure-weir-session=", "; Secure", "Path=/tools/kafka/;"]),
    ] {
        let console = start(&format!("[server]\npublic_url = 'https://tools.test{base}'"))?;
        let body = json!({ "name": "admin", "password": PASSWORD }).to_string();
        let reply = console.request("POST", &format!("{base}/api/v1/sign-in"), &[], &body)?;
        assert_mentions(set_cookie(&reply)?, &parts);
        // As a proxy that strips the prefix would send it.
        let stripped = Visitor::at(&console).keeping(&reply)?;
        assert_eq!(stripped.standing()?, "admin by password: admin");
    }
    Ok(())
}

#[test]
fn a_password_gives_a_working_hash_however_its_file_was_saved() -> Result<()> {
    let line = format!("\u{feff}{PASSWORD}\r\n");
    let utf16: Vec<_> = line.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let hashes =
        [password_hash(format!("{PASSWORD}\n"))?, password_hash(&line)?, password_hash(utf16)?];
    assert!(hashes[0].starts_with("$argon2id$v=19$m=19456,t=2,p=1$"), "{}", hashes[0]);
    assert_ne!(hashes[0], hashes[1]);
    let names = ["unix", "notepad", "powershell"];
    let users: String = names.iter().zip(&hashes).map(|(n, hash)| user(n, hash, "[]")).collect();
    let console = start(&users)?;
    for name in names {
        Visitor::signed_in(&console, name)?;
    }
    for bad in ["", "\n", "two\nlines", &"x".repeat(5000)] {
        assert_exit(&weir_with_input(&["hash-password"], bad)?, 2, &["password", "one line"]);
    }
    assert_exit(&weir_with_input(&["hash-password"], "short")?, 0, &["easy to guess"]);
    Ok(())
}

#[test]
fn a_start_on_an_older_file_loses_no_token_unless_the_name_passes_to_another() -> Result<()> {
    let mut console = start(&operator())?;
    let headers = Visitor::signed_in(&console, "operator")?.script()?.0.headers;
    let successor = user("operator", &password_hash("another password")?, "[]");
    for (entry, standing, missing) in [
        (String::new(), "nobody", &["true"][..]),
        (operator(), "operator by token: operator", &["false"]),
        (String::new(), "nobody", &["true"]),
        (successor, "nobody", &[]),
    ] {
        console.reconfigure(&config(&entry))?;
        console.restart()?;
        assert_eq!(Visitor { console: &console, headers: headers.clone() }.standing()?, standing);
        let marks = || sql(&console, "SELECT document -> 'was_missing' FROM accounts");
        eventually("the sweep", || Ok(marks()? == missing))?;
    }
    assert_mentions(&audited(&console, "token-revoked")?.concat(), &["passed to a new user"]);
    Ok(())
}
