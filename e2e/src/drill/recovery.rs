//! Letting Weir recover from a fault, and what must be so in the end.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::operations::{Operation, Records};
use super::promise::is_throttle;
use super::site::{FOREIGN_RATE, RECORDS, Site, elements, text};
use crate::witness::Picture;
use crate::{Port, Process, Reply, agent, eventually};

impl Site<'_> {
    /// Gives the plan's one run, finished, unless none was ever begun.
    pub fn recover(&self, plan: &Value, by_server: bool) -> Result<Option<Value>> {
        let runs = self.run("runs list")?.success()?.json()?;
        let runs = elements(&runs["items"]).iter().filter(|run| run["plan_id"] == plan["id"]);
        let runs = Vec::from_iter(runs.map(|run| text(&run["id"])));
        ensure!(runs.len() <= 1, "the plan has {} runs", runs.len());
        let Some(id) = runs.first() else { return Ok(None) };
        let run = if by_server {
            let (_server, port) = self.serve()?;
            let url = format!("http://{port}/api/v1/runs/{id}?wait=60");
            Reply::read(agent().get(url).call()?)?.success()?
        } else {
            let recovery = self.run("runs recover")?;
            ensure!(recovery.json()?["items"].is_array(), "recovery failed: {}", recovery.stderr);
            self.run(&format!("runs show {id}"))?.success()?.json()?
        };
        ensure!(run["state"] == "finished", "after recovery the run is {}", run["state"]);
        Ok(Some(run))
    }

    /// Once the moves have ended, a server must leave no throttle of Weir's, and must give back
    /// those of other tools that it had replaced.
    pub fn check_throttles(&self, before: &Picture, now: &Picture) -> Result<()> {
        let is_foreign = |value: &&Value| *value == "*" || text(value).starts_with(FOREIGN_RATE);
        let foreign = |(name, value): (&String, &Value)| {
            let value = Some(value).filter(is_foreign).or(before.get(name).filter(is_foreign))?;
            Some((name.clone(), value.clone()))
        };
        let mut left = throttles(now.clone());
        let expected = Picture::from_iter(left.iter().filter_map(foreign));
        if left == expected {
            return Ok(());
        }
        self.cancel_moves()?;
        let _server = self.serve()?;
        let waited = eventually("the throttles to be put back", || {
            left = throttles(self.picture()?);
            Ok(left == expected)
        });
        waited.with_context(|| format!("stray throttles: {left:?} in place of {expected:?}"))
    }

    /// Takes the way back that the operation offers, after which `a` must hold each record once.
    pub fn check_records(&self, operation: &Operation, run: Option<&Value>) -> Result<()> {
        let way_back = match (operation.records, run) {
            (Records::Saved, Some(run)) => format!("runs undo {}", text(&run["id"])),
            (Records::Restored, _) => operation.line.to_owned(),
            (Records::Saved | Records::AsPlanned, _) => return Ok(()),
        };
        // It is refused where nothing was deleted, so the records alone decide.
        let said = self.run(&format!("{way_back} --yes"))?.stderr;
        let expected = Vec::from_iter((0..RECORDS).map(|number| format!("value-{number}")));
        for partition in 0..2 {
            let records = self.kafka.read(&self.name("a"), partition)?.into_iter();
            let values = Vec::from_iter(records.filter_map(|record| record.value));
            ensure!(values == expected, "partition {partition} holds {values:?} after:\n{said}");
        }
        Ok(())
    }

    fn serve(&self) -> Result<(Process, Port)> {
        let port = Port::free()?;
        let line = format!("serve --no-auth --listen {port}");
        let mut server = self.weir.spawn(self.args(&line, &self.ground.bootstrap))?;
        server.await_ready(|| port.is_listening())?;
        Ok((server, port))
    }
}

fn throttles(mut picture: Picture) -> Picture {
    picture.retain(|name, _| is_throttle(name));
    picture
}
