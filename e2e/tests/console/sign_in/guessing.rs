//! The limits on guessing, and what replicas share.

use weir_e2e::Postgres;

use super::*;

/// Of `quick`, by the reference `argon2` program at its least cost, so that many guesses are cheap.
const CHEAP: &str =
    "$argon2id$v=19$m=8,t=1,p=1$c2FsdHNhbHQ$IW8VS4oZQVuwj6Wiiw2Vfpw2dKeh/f5dgBmb6y/83C4";

fn behind_proxy(more: &str) -> Result<Console> {
    let config = config(&format!("[server]\ntrusted_proxies = ['127.0.0.0/8']\n{more}"));
    Console::configured(&config.replace(&*HASH, CHEAP)).start()
}

fn from<'a>(console: &'a Console, address: &str) -> Visitor<'a> {
    Visitor::at(console).with("X-Forwarded-For", address)
}

fn guesses(visitor: &Visitor, name: &str, count: usize) -> Result<Vec<u16>> {
    (0..count).map(|_| Ok(visitor.sign_in(name, "wrong")?.status)).collect()
}

#[test]
fn a_guesser_is_stopped_and_the_real_user_is_not() -> Result<()> {
    let console = behind_proxy("")?;
    let (guesser, owner) = (from(&console, "192.0.2.1"), from(&console, "198.51.100.1"));
    for name in ["admin", "stranger"] {
        assert_eq!(guesses(&guesser, name, 6)?, [401, 401, 401, 401, 401, 429]);
    }
    assert_problem(&guesser.sign_in("ADMIN", "quick")?, 429, "too-many-attempts", &["Try again"]);
    // Only what the listed proxy added counts.
    assert_eq!(guesses(&from(&console, "203.0.113.9, 192.0.2.1, 127.0.0.2"), "admin", 1)?, [429]);
    owner.sign_in("admin", "quick")?.success()?;

    // From many addresses, the name itself is closed, except where its owner signed in last.
    for host in 2..9 {
        assert_eq!(guesses(&from(&console, &format!("192.0.2.{host}")), "admin", 5)?, [401; 5]);
    }
    let elsewhere = from(&console, "192.0.2.99");
    assert_eq!(elsewhere.sign_in("admin", "quick")?.status, 429);
    owner.sign_in("admin", "quick")?.success()?;

    let entries = audited(&console, "sign-in-failed")?;
    let entries: Vec<_> = entries.iter().filter(|entry| entry.starts_with("admin")).collect();
    assert_eq!(entries.len(), 20);
    assert_mentions(entries[4], &["from 192.0.2.1", "further attempts must wait"]);
    assert_mentions(entries[19], &["only in the log"]);
    assert_mentions(&console.log(), &["from 192.0.2.8"]);

    sql(&console, "UPDATE attempts SET expires_at = expires_at - 300000")?;
    assert_eq!(guesses(&guesser, "admin", 2)?, [401, 401]);
    elsewhere.sign_in("admin", "quick")?.success().map(drop)
}

#[test]
fn one_network_cannot_try_many_names_or_fill_the_store() -> Result<()> {
    let console = behind_proxy("")?;
    let guess = |n| from(&console, &format!("2001:db8::{n}")).sign_in(&format!("name{n}"), "x");
    let rows = || sql(&console, "SELECT counter || failures FROM attempts ORDER BY 1");
    for n in 0..30 {
        assert_eq!(guess(n)?.status, 401);
    }
    let before = rows()?;
    for n in 30..40 {
        assert_eq!(guess(n)?.status, 429);
    }
    assert_eq!(rows()?, before);
    Ok(())
}

#[test]
fn neither_a_burst_nor_a_made_up_address_outruns_the_limit() -> Result<()> {
    let console = start("")?;
    let guess = |n: u8| from(&console, &format!("192.0.2.{n}")).sign_in("admin", "wrong");
    let statuses = at_once(0..20, |n| Ok(guess(n)?.status))?;
    let count = |status| statuses.iter().filter(|one| **one == status).count();
    // Two are checked at a time, so one may already be under way at the limit.
    assert!(matches!((count(401), count(429)), (5, 15) | (6, 14)), "{statuses:?}");
    assert_mentions(&console.log(), &["server.trusted_proxies"]);
    Ok(())
}

#[test]
fn replicas_share_sessions_tokens_and_limits() -> Result<()> {
    let database = Postgres::start()?;
    let more = format!("[store]\nurl = '{}'\n{}", database.url(), proxy::LISTED);
    let (one, other) = (behind_proxy(&more)?, behind_proxy(&more)?);
    let person = Visitor::at(&one).keeping(&Visitor::at(&one).sign_in("admin", "quick")?)?;
    let (script, id) = person.moved_to(&other).script()?;
    assert_eq!(script.moved_to(&one).standing()?, "admin by token: admin");
    assert!(person.get("/tokens")?.success()?["items"][0]["last_used_at"].is_i64());
    person.post(&format!("/tokens/{id}/revoke"), json!({}))?.success()?;
    assert_eq!(script.standing()?, "nobody");

    let (script, _) = person.script()?;
    person.moved_to(&other).post("/sign-out", json!({}))?.success()?;
    assert_eq!(person.standing()?, "nobody");

    assert_eq!(guesses(&Visitor::at(&one), "admin", 3)?, [401; 3]);
    assert_eq!(guesses(&Visitor::at(&other), "admin", 3)?, [401, 401, 429]);
    assert_eq!(guesses(&Visitor::at(&other), "nul\0", 1)?, [401]);

    for console in [&one, &other] {
        assert_eq!(Visitor::at(console).with("X-User", "viewer").standing()?, "viewer by proxy: ");
    }
    let count =
        |event| database.sql(&format!("SELECT COUNT(*) FROM audit WHERE event = '{event}'"));
    assert_eq!(count("signed-in")?, ["2"]);

    one.reconfigure(&config(&more).replace("name = 'admin'", "name = 'successor'"))?;
    script.moved_to(&other).becomes("nobody")?;
    assert_eq!(count("token-revoked")?, ["2"]);
    Ok(())
}
