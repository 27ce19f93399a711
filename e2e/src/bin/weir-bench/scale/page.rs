//! The page in Chromium. `e2e/bench/page.ts` drives it.

use std::fs;
use std::process::Command;

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;
use weir_e2e::run;

use super::report::{Figure, Line, Target};
use super::serving::delete_all;
use super::site::Site;
use super::viewer::Viewer;
use crate::team;

/// Times are in milliseconds.
#[derive(Deserialize)]
struct Measured {
    bytes: f64,
    load: f64,
    review: f64,
    inputs: Vec<Input>,
}

/// The slowest input of one kind in one place.
#[derive(Deserialize)]
struct Input {
    place: String,
    kind: String,
    /// Until the next paint.
    painted: f64,
    /// Until the paint that shows its result.
    shown: f64,
}

pub fn rows(site: &Site) -> Result<()> {
    let (console, layout) = (team::console(&site.bootstrap)?, &site.layout);
    let viewer = Viewer::new(&console.url(), console.token())?;
    let (planning, plan) = viewer.plan(&delete_all(&layout.topics), layout.partitions())?;
    let file = console.weir().file("measured.json", "")?;
    let job = json!({
        "url": console.url(),
        "plan": plan,
        "items": layout.partitions(),
        "greatestLag": layout.groups_in_scope().map(|group| group.lag).max(),
        "runs": site.pace.runs,
        "file": file,
    });
    let mut playwright = Command::new("npm");
    playwright.args(["test", "--silent", "--", "--config", "bench"]);
    run(playwright.current_dir(env!("CARGO_MANIFEST_DIR")).env("WEIR_BENCH", job.to_string()))?
        .success()?;

    let Measured { bytes, load, review, inputs } = serde_json::from_slice(&fs::read(file)?)?;
    let size = Figure::Kilobytes(bytes / 1000.0);
    Line::new("The page: size as served", size).print(Target::AtMost(450.0));
    let line = Line::new("The page: cold load to the groups by lag", Figure::Millis(load));
    line.print(Target::AtMost(1000.0));
    let line = Line::new("The page: cold load to a review of 39,000 items", Figure::Millis(review));
    line.beside("Making its plan", planning).print(Target::None);
    for Input { place, kind, painted, shown } in inputs {
        let work = format!("The page: slowest {kind} in {place}");
        Line::new(format!("{work}, to the next paint"), Figure::Millis(painted))
            .print(Target::AtMost(100.0));
        if kind != "scroll" {
            Line::new(format!("{work}, to its result"), Figure::Millis(shown))
                .print(Target::AtMost(100.0));
        }
    }
    Ok(())
}
