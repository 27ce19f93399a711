//! The real `weir serve`, and a client for its API.

use std::ffi::OsStr;
use std::io::Write;
use std::net::TcpStream;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;
use ureq::Agent;
use ureq::http::Request;

use crate::cli::{Output, Weir, run};
use crate::http::{self, Reply};
use crate::port::Port;
use crate::sandbox::Process;

const CONFIG: &str = "weir.toml";

/// A console with a fresh store. Like a cluster, it cannot outlive this process.
pub struct Console {
    process: Process,
    port: Port,
    settings: ConsoleBuilder,
    agent: Agent,
    weir: Weir,
}

pub struct ConsoleBuilder {
    args: Vec<String>,
    env: Vec<(String, String)>,
    token: Option<String>,
    preferred_port: Option<u16>,
    config: Option<String>,
}

impl Console {
    pub fn start(bootstrap: &str) -> Result<Self> {
        Self::builder(bootstrap).start()
    }

    pub fn builder(bootstrap: &str) -> ConsoleBuilder {
        ConsoleBuilder {
            args: vec!["--bootstrap-server".to_owned(), bootstrap.to_owned()],
            env: Vec::new(),
            token: Some((0..32).map(|_| fastrand::alphanumeric()).collect()),
            preferred_port: None,
            config: None,
        }
    }

    /// A console with this `weir.toml`, in which `{url}` stands for its own address.
    pub fn configured(config: &str) -> ConsoleBuilder {
        let args = vec!["--config".to_owned(), CONFIG.to_owned()];
        ConsoleBuilder { args, config: Some(config.to_owned()), ..Self::builder("") }
    }

    /// Replaces the `weir.toml` of a [`Self::configured`] console.
    pub fn reconfigure(&self, config: &str) -> Result<()> {
        write_config(&self.weir, &self.port, config)
    }

    /// `http://127.0.0.1:PORT`
    pub fn url(&self) -> String {
        format!("http://{}", self.port)
    }

    pub fn token(&self) -> Option<&str> {
        self.settings.token.as_deref()
    }

    /// Has later requests and commands carry this token.
    pub fn use_token(&mut self, token: &str) {
        self.settings.token = Some(token.to_owned());
    }

    /// A GET with the token. `path` starts at the root, as in `/api/v1/runs`.
    pub fn get(&self, path: &str) -> Result<Reply> {
        self.with_token("GET", path, "")
    }

    /// A POST of JSON with the token.
    pub fn post(&self, path: &str, body: impl Serialize) -> Result<Reply> {
        self.with_token("POST", path, &serde_json::to_string(&body)?)
    }

    /// A request with exactly these headers, and so without the token unless they hold it.
    pub fn request(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: &str,
    ) -> Result<Reply> {
        let mut request = Request::builder().method(method).uri(self.url() + path);
        for (name, value) in headers {
            request = request.header(*name, *value);
        }
        Reply::read(match (method, body) {
            ("GET" | "HEAD", "") => self.agent.run(request.body(())?)?,
            _ => self.agent.run(request.body(body)?)?,
        })
    }

    /// Sends a request with the token and no body, and leaves the reply to be read, or not.
    pub fn open(&self, method: &str, path: &str) -> Result<TcpStream> {
        let mut stream = TcpStream::connect(self.port.to_string())?;
        stream.set_read_timeout(Some(Duration::from_secs(60)))?;
        let (host, token) = (&self.port, self.token().unwrap_or_default());
        let head = format!("Host: {host}\r\nAuthorization: Bearer {token}\r\nContent-Length: 0");
        stream.write_all(format!("{method} {path} HTTP/1.1\r\n{head}\r\n\r\n").as_bytes())?;
        Ok(stream)
    }

    /// Runs `weir ARGS --console URL` with the token.
    pub fn cli(&self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<Output> {
        let client = Weir::new()?;
        let token = self.token().map(|token| ("WEIR_TOKEN", token));
        run(client.command().args(args).args(["--console", &self.url()]).envs(token))
    }

    /// The command line on this console's own store.
    pub fn weir(&self) -> &Weir {
        &self.weir
    }

    pub fn data_dir(&self) -> PathBuf {
        self.weir.data_dir()
    }

    /// All that the console has printed, across restarts.
    pub fn log(&self) -> String {
        self.process.log()
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    /// `kill -9`.
    pub fn kill(&mut self) -> Result<()> {
        self.process.kill()
    }

    /// SIGTERM, and a wait for the exit.
    pub fn stop(&mut self) -> Result<()> {
        self.process.stop()
    }

    /// Starts it again on the same store and port, killing it first if it runs.
    pub fn restart(&mut self) -> Result<()> {
        self.kill()?;
        self.agent = http::agent();
        self.process = self.settings.spawn(&self.weir, &self.port)?;
        self.await_ready()
    }

    fn await_ready(&mut self) -> Result<()> {
        let url = self.url() + "/readyz";
        self.process
            .await_ready(|| self.agent.get(&url).call().is_ok_and(|reply| reply.status() == 200))
    }

    fn with_token(&self, method: &str, path: &str, json: &str) -> Result<Reply> {
        let bearer = self.token().map(|token| format!("Bearer {token}"));
        let mut headers = Vec::from_iter(bearer.as_deref().map(|value| ("Authorization", value)));
        if !json.is_empty() {
            headers.push(("Content-Type", "application/json"));
        }
        self.request(method, path, &headers, json)
    }
}

impl ConsoleBuilder {
    /// A further argument for `weir serve`.
    pub fn arg(mut self, arg: &str) -> Self {
        self.args.push(arg.to_owned());
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Leaves `WEIR_TOKEN` unset: for `--no-auth`, or to have the console make its own.
    pub fn without_token(self) -> Self {
        Self { token: None, ..self }
    }

    /// Listens on this port if it is free.
    pub fn prefer_port(self, port: u16) -> Self {
        Self { preferred_port: Some(port), ..self }
    }

    /// Returns once `/readyz` answers 200.
    pub fn start(self) -> Result<Console> {
        let port = self.preferred_port.and_then(Port::claim).map_or_else(Port::free, Ok)?;
        let weir = Weir::new()?;
        self.config.iter().try_for_each(|config| write_config(&weir, &port, config))?;
        let process = self.spawn(&weir, &port)?;
        let mut console = Console { process, port, settings: self, agent: http::agent(), weir };
        console.await_ready()?;
        Ok(console)
    }

    fn spawn(&self, weir: &Weir, port: &Port) -> Result<Process> {
        let mut command = weir.command();
        command.args(["serve", "--listen", &port.to_string(), "--data-dir"]).arg(weir.data_dir());
        command.args(&self.args).envs(self.token.iter().map(|token| ("WEIR_TOKEN", token)));
        weir.sandbox.spawn("console", command.envs(self.env.iter().cloned()))
    }
}

fn write_config(weir: &Weir, port: &Port, config: &str) -> Result<()> {
    weir.file(CONFIG, config.replace("{url}", &format!("http://{port}"))).map(drop)
}
