//! `weir tokens`: the API tokens of a hosted console.

use std::time::Duration;

use anyhow::Context;
use axum_extra::extract::cookie::Cookie;
use reqwest::{Url, header::SET_COOKIE, redirect::Policy};
use weir_shared::{
    api::{Page, Problem},
    input::Invalid,
    people::{ApiToken, Credentials, IssuedToken, NewToken},
    text,
};

use super::{
    Exit,
    client::{Client, home, segment, unreached},
    connect::{self, Target},
    output::{Output, cell, local_time},
    password,
};
use crate::{auth::session, error::Result};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    /// Sign in as this local user, whose password is asked for or read from standard input
    #[arg(long, global = true, value_name = "NAME")]
    user: Option<String>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List your tokens or, with the right manage-tokens, everyone's
    List,
    /// Make a token, and print it this once. A token cannot make another, so give --user
    Create {
        /// What it is for
        name: String,
        /// How long it lasts
        #[arg(long, value_name = "N", default_value_t = 30)]
        days: u32,
    },
    /// End a token at once
    Revoke {
        /// The token's id, from `weir tokens list`
        id: String,
    },
}

impl Args {
    pub async fn run(self, target: &Target, out: Output) -> Result<Exit> {
        let console = target.console.as_ref();
        let console = console.ok_or_else(|| Invalid::new("--console", "is needed for tokens"))?;
        // A cluster is named only so that the client does not look for one.
        let connect = |token| Client::over_http(console, token, Some("any"));
        let Some(name) = self.user else {
            return self.command.run(&connect(connect::token()).await?, out).await;
        };
        let password = password::read(&format!("Password for {name}: "))?;
        let session = sign_in(console, &Credentials { name, password }).await;
        let client = connect(Some(session.map_err(unreached)??)).await?;
        let outcome = self.command.run(&client, out).await;
        if let Err(error) = client.post::<()>("/sign-out", &()).await {
            out.warn(format!("warning: The session was not ended: {error}"));
        }
        outcome
    }
}

/// The id of a new session, or the console's refusal. The password follows no redirect.
async fn sign_in(console: &Url, given: &Credentials) -> anyhow::Result<Result<String, Problem>> {
    let http = reqwest::Client::builder().redirect(Policy::none()).timeout(Duration::from_secs(60));
    let home = home(console);
    let answer = http.build()?.post(format!("{home}/api/v1/sign-in")).json(given).send().await?;
    let status = answer.status();
    // A proxy may have added cookies of its own.
    let cookies = answer.headers().get_all(SET_COOKIE).iter();
    let cookies = cookies.filter_map(|line| Cookie::parse(line.to_str().ok()?).ok());
    match cookies.map(|one| one.value().to_owned()).find(|id| id.starts_with(session::PREFIX)) {
        Some(id) => Ok(Ok(id)),
        None => Ok(Err(answer.json().await.with_context(|| format!("it answered {status}"))?)),
    }
}

impl Command {
    async fn run(self, client: &Client, out: Output) -> Result<Exit> {
        match self {
            Self::List => {
                let page: Page<ApiToken> = client.get("/tokens").await?;
                out.say(format!("{}.", text::count(page.total, "token")));
                out.table(["ID", "OWNER", "EXPIRES", "USED", "NAME"], page.items.iter().map(row));
                out.document(&page);
            }
            Self::Create { name, days } => {
                let issued: IssuedToken = client.post("/tokens", &NewToken { name, days }).await?;
                let ApiToken { id, owner, expires_at, .. } = &issued.token;
                let until = local_time(*expires_at);
                out.warn(format!("Token {id} acts as {owner} until {until}. It is shown once."));
                if let Ok(out) = out.for_data("tokens") {
                    out.data(&format!("{}\n", issued.secret));
                }
                out.document(&issued);
            }
            Self::Revoke { id } => {
                let route = format!("/tokens/{}/revoke", segment(id.trim()));
                let token: ApiToken = client.post(&route, &()).await?;
                out.say(format!("Revoked token {} ({}) of {}.", token.id, token.name, token.owner));
                out.document(&token);
            }
        }
        Ok(Exit::Done)
    }
}

fn row(token: &ApiToken) -> [String; 5] {
    let (expires, used) = (local_time(token.expires_at), cell(token.last_used_at.map(local_time)));
    [token.id.clone(), token.owner.to_string(), expires, used, token.name.clone()]
}
