//! A console with roles on: its start, its lists and its memory.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use weir_e2e::witness::Stock;
use weir_e2e::{Console, Port};

use super::lag;
use super::race::{Pace, percentile};
use super::report::{Figure, Line, Target};
use super::site::Site;
use super::viewer::{Lists, Viewer};
use crate::team;

pub fn list(site: &Site) -> Result<()> {
    let floor = lag::floor(site)?;
    let time = time_list(site, &team::console(&site.bootstrap)?)?;
    let line = Line::new("A list page sorted by lag, with roles on", time);
    line.beside("The floor", floor).print(Target::TimesFaster(25.0));
    Ok(())
}

pub fn start(site: &Site) -> Result<()> {
    let floor = lag::floor(site)?;
    let time = time_start(site, team::console(&site.bootstrap)?)?;
    let line = Line::new("Start to the first list with lag", time);
    line.beside("The floor", floor).print(Target::Within(3.0));
    Ok(())
}

pub fn time_list(site: &Site, console: &Console) -> Result<Duration> {
    let (viewer, lists) = (Viewer::new(&console.url(), console.token())?, Lists::of(&site.layout));
    let times = (0..site.pace.runs * 40).map(|_| viewer.groups_by_lag(&lists, 0));
    Ok(percentile(times.collect::<Result<_>>()?, 50))
}

/// From starting the process, on the store that `console` leaves, to a list that is right.
pub fn time_start(site: &Site, mut console: Console) -> Result<Duration> {
    console.stop()?;
    let lists = Lists::of(&site.layout);
    let once = || {
        let port = Port::free()?;
        let viewer = Viewer::new(&format!("http://{port}"), console.token())?;
        let started = Instant::now();
        let args = ["serve", "--config", "weir.toml", "--listen", &port.to_string()];
        let mut process = console.weir().spawn(args)?;
        while !port.is_listening() {
            let may_yet = process.is_running() && started.elapsed() < Duration::from_secs(60);
            ensure!(may_yet, "the console did not start:\n{}", process.log());
            sleep(Duration::from_millis(1));
        }
        let (_, reply) = viewer.ask_for_groups(0)?;
        let time = started.elapsed();
        lists.check_groups(0, &reply)?;
        process.stop()?;
        Ok(time)
    };
    // The start of `console` was the warm-up.
    let [time] = Pace { warm_up: Duration::ZERO, ..site.pace }.race([&once])?;
    Ok(time)
}

/// The request that deletes every record of these topics.
pub fn delete_all(topics: &[Stock]) -> Value {
    let cuts = topics.iter().map(|topic| json!({ "topic": topic.name, "before": "end" }));
    json!({ "delete-records": { "cuts": Vec::from_iter(cuts) } })
}

pub fn peak_memory(pid: u32) -> Result<Figure> {
    Ok(Figure::Mebibytes(weir_e2e::peak_memory(pid)? as f64 / f64::from(1 << 20)))
}
