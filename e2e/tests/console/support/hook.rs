//! A webhook's receiver.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::Instant;

use anyhow::Result;
use serde_json::Value;
use weir_e2e::eventually;

pub struct Hook {
    /// Its path is the secret.
    pub url: String,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    answers: VecDeque<&'static str>,
    posts: Vec<(Instant, Value)>,
    unanswered: Vec<TcpStream>,
}

impl Hook {
    pub const SECRET: &str = "T0-B0-hush";
    /// As an answer: none, until [`Self::hang_up`].
    pub const SILENCE: &str = "";

    pub fn start() -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let url = format!("http://{}/{}", listener.local_addr()?, Self::SECRET);
        let hook = Self { url, state: Arc::default() };
        let state = hook.state.clone();
        thread::spawn(move || {
            listener.incoming().flatten().for_each(|stream| drop(receive(stream, &state)));
        });
        Ok(hook)
    }

    /// The next answers, each a status and any headers. After them it answers 200.
    pub fn answer(&self, answers: &[&'static str]) {
        lock(&self.state).answers = answers.iter().copied().collect();
    }

    pub fn hang_up(&self) {
        lock(&self.state).unanswered.clear();
    }

    /// The bodies of all posts, however they were answered, once there are so many.
    pub fn posts(&self, at_least: usize) -> Result<Value> {
        eventually("posts to the webhook", || Ok(self.times().len() >= at_least))?;
        Ok(lock(&self.state).posts.iter().map(|(_, body)| body.clone()).collect())
    }

    pub fn times(&self) -> Vec<Instant> {
        lock(&self.state).posts.iter().map(|(at, _)| *at).collect()
    }
}

/// Anything but a POST of JSON counts too, with null for its body.
fn receive(mut stream: TcpStream, state: &Mutex<State>) -> Result<()> {
    let mut reader = BufReader::new(&stream);
    let head = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let head: Vec<_> = head.map(|line| line.to_lowercase()).collect();
    let header = |name: &str| head.iter().find_map(|line| line.strip_prefix(name));
    let mut body = vec![0; header("content-length: ").unwrap_or("0").parse()?];
    reader.read_exact(&mut body)?;
    let is_json =
        header("post /").is_some() && header("content-type: ") == Some("application/json");
    let body = if is_json { serde_json::from_slice(&body)? } else { Value::Null };
    let mut state = lock(state);
    state.posts.push((Instant::now(), body));
    match state.answers.pop_front().unwrap_or("200 OK") {
        Hook::SILENCE => state.unanswered.push(stream),
        answer => write!(stream, "HTTP/1.1 {answer}\r\nConnection: close\r\n\r\n{}", Hook::SECRET)?,
    }
    Ok(())
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().expect("no receiver has panicked")
}
