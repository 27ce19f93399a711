//! Signing in. These consoles have no Kafka behind them, since nothing here needs one.

mod floods;
mod guessing;
mod oidc;
mod passwords;
mod provider;
mod proxy;
mod settings;
mod tokens;

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::Context;
use rusqlite::Connection;
use weir_e2e::{Port, password_hash, weir_with_input};

use crate::support::*;

const PASSWORD: &str = "tern-kelp-ébb-4";

static HASH: LazyLock<String> = LazyLock::new(|| password_hash(PASSWORD).expect("a hash is made"));

/// Nothing listens there.
static NO_KAFKA: LazyLock<Port> = LazyLock::new(|| Port::free().expect("a port is free"));

/// `more`, after a cluster, two roles, and the local user `admin`.
fn config(more: &str) -> String {
    format!(
        "[[cluster]]\nname = 'payments'\nbootstrap_server = '{}'\n\
         [roles.admin]\nusers = ['admin']\n\
         [roles.operator]\nuser_groups = ['platform']\n{}{more}\n",
        *NO_KAFKA,
        user("admin", &HASH, "[]"),
    )
}

fn user(name: &str, hash: &str, groups: &str) -> String {
    format!("[[sign_in.user]]\nname = '{name}'\npassword_hash = '{hash}'\ngroups = {groups}\n")
}

fn operator() -> String {
    user("operator", &HASH, "['platform']")
}

fn start(more: &str) -> Result<Console> {
    Console::configured(&config(more)).start()
}

/// Someone who sends the same headers with every request.
#[derive(Clone)]
struct Visitor<'a> {
    console: &'a Console,
    headers: Vec<(&'static str, String)>,
}

impl<'a> Visitor<'a> {
    fn at(console: &'a Console) -> Self {
        Self { console, headers: Vec::new() }
    }

    fn signed_in(console: &'a Console, name: &str) -> Result<Self> {
        Self::at(console).keeping(&Self::at(console).sign_in(name, PASSWORD)?)
    }

    fn with(&self, name: &'static str, value: &str) -> Self {
        let headers = [&self.headers[..], &[(name, value.to_owned())]].concat();
        Self { headers, ..*self }
    }

    /// With the cookie that a reply sets.
    fn keeping(&self, reply: &Reply) -> Result<Self> {
        Ok(self.with("Cookie", set_cookie(reply)?.split(';').next().unwrap_or_default()))
    }

    /// The same headers, to another replica.
    fn moved_to<'b>(&self, console: &'b Console) -> Visitor<'b> {
        Visitor { console, headers: self.headers.clone() }
    }

    fn get(&self, route: &str) -> Result<Reply> {
        self.send("GET", route, "")
    }

    fn post(&self, route: &str, body: Value) -> Result<Reply> {
        self.send("POST", route, &body.to_string())
    }

    fn send(&self, method: &str, route: &str, body: &str) -> Result<Reply> {
        let headers: Vec<_> = self.headers.iter().map(|(name, value)| (*name, &**value)).collect();
        self.console.request(method, &format!("/api/v1{route}"), &headers, body)
    }

    fn sign_in(&self, name: &str, password: &str) -> Result<Reply> {
        self.post("/sign-in", json!({ "name": name, "password": password }))
    }

    /// Such as `operator by password: operator`, with the roles last; or `nobody`.
    fn standing(&self) -> Result<String> {
        let reply = self.get("/session")?;
        if reply.status == 401 {
            return Ok("nobody".into());
        }
        let session = reply.success()?;
        let roles = elements(&session["access"]["grants"]).iter().map(|one| text(&one["role"]));
        let roles = roles.collect::<Vec<_>>().join(", ");
        Ok(format!("{} by {}: {roles}", text(&session["actor"]), text(&session["via"])))
    }

    fn becomes(&self, standing: &str) -> Result<()> {
        eventually(standing, || Ok(self.standing()? == standing))
    }

    /// A script with a new token of this person's, and the token's id.
    fn script(&self) -> Result<(Self, String)> {
        let issued = self.post("/tokens", json!({ "name": "report", "days": 1 }))?.success()?;
        let bearer = format!("Bearer {}", text(&issued["secret"]));
        let id = text(&issued["token"]["id"]).to_owned();
        Ok((Self::at(self.console).with("Authorization", &bearer), id))
    }

    /// The secret in the last header.
    fn secret(&self) -> &str {
        self.headers.last().and_then(|(_, value)| value.rsplit('_').next()).unwrap_or_default()
    }

    /// An open event stream. Reading from it fails after ten seconds of silence.
    fn listen(&self) -> Result<TcpStream> {
        let mut stream = TcpStream::connect(self.console.url().trim_start_matches("http://"))?;
        stream.set_read_timeout(Some(Duration::from_secs(10)))?;
        let lines = self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n"));
        let head = "GET /api/v1/events HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n";
        stream.write_all(format!("{head}{}\r\n", lines.collect::<String>()).as_bytes())?;
        let mut status = [0; 12];
        stream.read_exact(&mut status)?;
        anyhow::ensure!(&status == b"HTTP/1.1 200", "{}", status.escape_ascii());
        Ok(stream)
    }
}

fn await_end(mut stream: TcpStream) -> Result<()> {
    let limit = Duration::from_secs(10);
    weir_e2e::eventually_within(limit, "the stream's end", || Ok(stream.read(&mut [0; 4096])? == 0))
}

/// The cookie that a reply sets, rather than removes.
fn set_cookie(reply: &Reply) -> Result<&str> {
    let mut all = reply.headers.get_all("set-cookie").iter().filter_map(|one| one.to_str().ok());
    all.find(|one| !one.contains("Max-Age=0")).with_context(|| format!("no cookie in {reply:?}"))
}

fn sql(console: &Console, statement: &str) -> Result<Vec<String>> {
    let store = Connection::open(console.data_dir().join("weir.db"))?;
    let mut statement = store.prepare(statement)?;
    let rows = statement.query_map([], |row| row.get(0))?;
    Ok(rows.collect::<Result<_, _>>()?)
}

/// `ACTOR: DETAIL` of each audit entry for an event, oldest first.
fn audited(console: &Console, event: &str) -> Result<Vec<String>> {
    let select = "SELECT actor || ': ' || detail FROM audit";
    sql(console, &format!("{select} WHERE event = '{event}' ORDER BY rowid"))
}

/// Looks through the log and through the bytes of the store.
fn assert_kept_nowhere(console: &Console, secrets: &[&str]) -> Result<()> {
    let mut kept = console.log().into_bytes();
    for file in ["weir.db", "weir.db-wal"] {
        kept.extend(fs::read(console.data_dir().join(file))?);
    }
    let holds = |part: &str| memchr::memmem::find(&kept, part.as_bytes()).is_some();
    assert!(holds("CREATE TABLE sessions"));
    secrets.iter().for_each(|secret| assert!(!holds(secret), "{secret} is kept"));
    Ok(())
}
