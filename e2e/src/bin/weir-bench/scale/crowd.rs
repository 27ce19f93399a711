//! A hundred viewers, each with an event stream open and asking for a list once a second.

use std::io::{self, BufRead, BufReader};
use std::net::{Shutdown, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use weir_e2e::Console;
use weir_e2e::proxy::Proxy;

use super::floor::join;
use super::lag;
use super::race::percentile;
use super::report::{Figure, Line, Target};
use super::serving::peak_memory;
use super::site::Site;
use super::viewer::{Lists, Viewer};
use crate::team;

const VIEWERS: u32 = 100;
const SECOND: Duration = Duration::from_secs(1);
/// The pause between refreshes follows how long they take, so their rate is never quite the same.
const RATE_NOISE: f64 = 1.1;

/// What happened over a whole number of refreshes.
struct Visit {
    answers: Vec<Result<Duration>>,
    /// When each refresh ended, and how many requests Kafka had had by then.
    refreshes: Vec<(Instant, usize)>,
}

pub fn rows(site: &Site) -> Result<()> {
    let floor = lag::floor(site)?;
    let (proxy, lists) = (Proxy::before(&site.bootstrap)?, Lists::of(&site.layout));
    let console = team::console(&proxy.bootstrap())?;
    let runs = u32::try_from(site.pace.runs)?;
    let one = Visit::pay(&console, &proxy, &lists, 1, SECOND * 2 * runs)?;
    let many = Visit::pay(&console, &proxy, &lists, VIEWERS, SECOND * 4 * runs)?;
    let memory = peak_memory(console.pid())?;

    let errors =
        Vec::from_iter(one.answers.iter().chain(&many.answers).filter_map(|it| it.as_ref().err()));
    errors.iter().take(3).for_each(|error| eprintln!("A viewer: {:.500}", format!("{error:#}")));
    let times = Vec::from_iter(many.answers.iter().flatten().copied());
    ensure!(!times.is_empty(), "no viewer got an answer");
    let (answers, refreshes) = (many.answers.len(), many.refreshes.len() - 1);
    let work =
        format!("100 viewers: 95th percentile of {answers} lists over {refreshes} refreshes");
    let line = Line::new(work, percentile(times.clone(), 95));
    line.beside("The floor", floor).print(Target::TimesFaster(5.0));
    Line::new("100 viewers: the slowest list", percentile(times, 100)).print(Target::None);
    Line::new("100 viewers: errors", Figure::Count(errors.len() as f64)).print(Target::AtMost(0.0));
    let line = Line::new("100 viewers: Kafka requests a refresh", many.requests_a_refresh());
    line.beside("One viewer", one.requests_a_refresh()).print(Target::Within(1.0));
    let line = Line::new("100 viewers: Kafka requests a second", many.requests_a_second());
    line.beside("One viewer", one.requests_a_second()).print(Target::Within(RATE_NOISE));

    let viewer = Viewer::new(&console.url(), console.token())?;
    let (_, trend) = viewer.get(&format!("/groups/{}/trend", site.layout.groups[0].name))?;
    let has_history = super::viewer::length(&trend.success()?["points"]) > 0;
    ensure!(has_history, "no history was recorded: {}", trend.text);
    Line::new("Peak memory with 100 viewers and history on", memory).print(Target::AtMost(100.0));
    Ok(())
}

impl Visit {
    fn pay(
        console: &Console,
        proxy: &Proxy,
        lists: &Lists,
        viewers: u32,
        least: Duration,
    ) -> Result<Self> {
        let open = || console.open("GET", "/api/v1/events");
        let streams = (0..viewers).map(|_| open()).collect::<Result<Vec<_>>>()?;
        let (watched, others) = streams.split_first().context("there is no viewer")?;
        let (url, token, over) = (&console.url(), console.token(), &AtomicBool::new(false));
        thread::scope(|scope| {
            let follow = |mut stream: &TcpStream| {
                let events = io::copy(&mut stream, &mut io::sink())?;
                ensure!(over.load(Ordering::Relaxed) && events > 0, "an event stream ended early");
                Ok(())
            };
            // An event that reaches a stream which was closed at the end resets it.
            let follow = move |events| match follow(events) {
                Err(_) if over.load(Ordering::Relaxed) => Ok(()),
                followed => followed,
            };
            let followers = Vec::from_iter(others.iter().map(|it| scope.spawn(move || follow(it))));
            let askers = Vec::from_iter((0..viewers).map(|index| {
                let first = Instant::now() + SECOND * index / viewers;
                scope.spawn(move || Ok(ask(&Viewer::new(url, token)?, lists, index, first, over)))
            }));
            let refreshes = watch(watched, proxy, least);
            over.store(true, Ordering::Relaxed);
            // Shutting down fails only where the stream has ended, which its reader reports.
            streams.iter().for_each(|stream| drop(stream.shutdown(Shutdown::Both)));
            let mut answers = Vec::new();
            for asker in askers {
                answers.extend(join(asker)?);
            }
            answers.extend(followers.into_iter().filter_map(|it| join(it).err().map(Err)));
            Ok(Self { answers, refreshes: refreshes? })
        })
    }

    /// The median, since now and then a refresh also reads the replicas' sizes.
    fn requests_a_refresh(&self) -> Figure {
        let counts = self.refreshes.windows(2).map(|pair| pair[1].1 - pair[0].1);
        Figure::Count(percentile(counts.collect(), 50) as f64)
    }

    fn requests_a_second(&self) -> Figure {
        let (first, last) = (self.refreshes[0], self.refreshes[self.refreshes.len() - 1]);
        Figure::Count((last.1 - first.1) as f64 / (last.0 - first.0).as_secs_f64())
    }
}

/// Notes the end of each refresh, for `least` from the first and at least two more.
fn watch(events: &TcpStream, proxy: &Proxy, least: Duration) -> Result<Vec<(Instant, usize)>> {
    let mut refreshes = Vec::new();
    let is_event =
        |line: &io::Result<String>| line.as_ref().map_or(true, |it| it.starts_with("data:"));
    // The first event tells how things stand.
    for event in BufReader::new(events).lines().filter(is_event).skip(1) {
        event?;
        refreshes.push((Instant::now(), proxy.requests().len()));
        if refreshes.len() > 2 && refreshes[0].0.elapsed() >= least {
            return Ok(refreshes);
        }
    }
    bail!("the event stream ended")
}

/// Three viewers in four look at pages of the groups, and the fourth at the topics.
fn ask(
    viewer: &Viewer,
    lists: &Lists,
    index: u32,
    first: Instant,
    over: &AtomicBool,
) -> Vec<Result<Duration>> {
    let seconds = (0..).map(|second| first + SECOND * second);
    let once = |due: Instant| {
        // The wait behind an earlier, slow answer counts too.
        let late = if due == first { Duration::ZERO } else { due.elapsed() };
        sleep(due.saturating_duration_since(Instant::now()));
        let time = match index % 4 {
            3 => viewer.topics_by_records(lists),
            page => viewer.groups_by_lag(lists, page as usize),
        };
        Ok(late + time?)
    };
    seconds.take_while(|_| !over.load(Ordering::Relaxed)).map(once).collect()
}
