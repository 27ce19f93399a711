//! Someone at the console.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::time::Duration;

use crate::support::*;

#[derive(Clone)]
pub struct Person<'a> {
    console: &'a Console,
    /// What says who this is.
    headers: Vec<(&'static str, String)>,
    cluster: &'static str,
}

impl<'a> Person<'a> {
    pub fn new(console: &'a Console, name: &str, roles: &str) -> Self {
        let headers = vec![("X-User", name.into()), ("X-Groups", roles.into())];
        Self { headers, ..Self::nobody(console) }
    }

    pub fn nobody(console: &'a Console) -> Self {
        Self { console, headers: vec![], cluster: "default" }
    }

    /// The same person, planning on another cluster.
    pub fn on(&self, cluster: &'static str) -> Self {
        Self { cluster, ..self.clone() }
    }

    /// A script with a new token of this person's.
    pub fn by_token(&self) -> Result<Self> {
        let bearer = format!("Bearer {}", text(&self.new_token()?["secret"]));
        Ok(Self { headers: vec![("Authorization", bearer)], ..self.clone() })
    }

    pub fn new_token(&self) -> Result<Value> {
        let request = json!({ "name": unique("script"), "days": 1 }).to_string();
        let body = self.open("POST", "/tokens", &request)?.last().unwrap_or_default();
        Ok(serde_json::from_str(&body)?)
    }

    /// Runs `weir ARGS --console URL` with a token of this person's.
    pub fn cli(&self, args: &[&str]) -> Result<Output> {
        let (weir, token) = (Weir::new()?, self.new_token()?);
        let mut command = weir.command();
        command.args(args).args(["--console", &self.console.url()]);
        weir_e2e::run(command.env("WEIR_TOKEN", text(&token["secret"])))
    }

    /// The body of a GET that must succeed.
    pub fn read(&self, path: &str) -> Result<Value> {
        self.api_get(path)?.success()
    }

    /// [`Self::read`] under the cluster's address.
    pub fn look(&self, path: &str) -> Result<Value> {
        self.read(&format!("/clusters/{}{path}", self.cluster))
    }

    pub fn ask(&self, plan: &Plan, reason: &str, risks: &[&str]) -> Result<Reply> {
        self.act(plan, "request-approval", json!({ "reason": reason, "accept_risks": risks }))
    }

    /// Plans, and asks for approval with no risk accepted.
    pub fn propose(&self, request: Value) -> Result<Plan> {
        let plan = self.plan(request)?;
        self.ask(&plan, "It is needed", &[])?.success()?;
        Ok(plan)
    }

    pub fn approve(&self, plan: &Plan) -> Result<Reply> {
        self.act(plan, "approve", json!({}))
    }

    pub fn act(&self, plan: &Plan, act: &str, body: Value) -> Result<Reply> {
        self.api_post(&format!("/plans/{}/{act}", plan.id()), body)
    }

    /// The event stream, from the moment that the console has answered until it ends the stream.
    pub fn events(&self) -> Result<impl Iterator<Item = Value> + use<>> {
        let lines = self.open("GET", "/events", "")?;
        Ok(lines.filter_map(|line| serde_json::from_str(line.strip_prefix("data:")?).ok()))
    }

    /// The lines of a successful reply as they come. Unlike `send`, it takes any name in a header.
    pub fn open(
        &self,
        method: &str,
        path: &str,
        body: &str,
    ) -> Result<impl Iterator<Item = String> + use<>> {
        let host = self.console.url().replace("http://", "");
        let mut stream = TcpStream::connect(&host)?;
        stream.set_read_timeout(Some(Duration::from_secs(60)))?;
        let headers = self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n"));
        let headers = format!("{}Content-Length: {}", String::from_iter(headers), body.len());
        // HTTP/1.0, so that the body comes without chunks and ends with the connection.
        let head = format!("{method} /api/v1{path} HTTP/1.0\r\nHost: {host}\r\n{headers}");
        stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes())?;
        let mut lines = BufReader::new(stream).lines().map(|line| line.expect("a line in time"));
        assert_mentions(&lines.next().unwrap_or_default(), &[" 200 "]);
        Ok(lines)
    }

    pub fn send(&self, method: &str, path: &str, body: &str) -> Result<Reply> {
        let headers = self.headers.iter().map(|(name, value)| (*name, value.as_str()));
        let headers: Vec<_> = headers.chain([("Content-Type", "application/json")]).collect();
        self.console.request(method, &format!("/api/v1{path}"), &headers, body)
    }
}

impl ApiUser for Person<'_> {
    fn api_get(&self, path: &str) -> Result<Reply> {
        self.send("GET", path, "")
    }

    fn api_post(&self, path: &str, body: Value) -> Result<Reply> {
        self.send("POST", path, &body.to_string())
    }

    fn cluster_name(&self) -> &str {
        self.cluster
    }
}
