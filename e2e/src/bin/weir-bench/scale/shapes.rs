//! Clusters of other shapes, a slow network, and how cost grows with size.

use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use weir_e2e::Weir;
use weir_e2e::proxy::Proxy;

use super::lag::{self, DESCRIBE_ALL};
use super::race::Pace;
use super::report::{Figure, Line, Target};
use super::serving::{delete_all, peak_memory, time_list, time_start};
use super::site::Site;
use super::viewer::{Viewer, length};
use crate::team;

const DELAY: Duration = Duration::from_millis(20);

pub fn direct(site: &Site, name: &str) -> Result<()> {
    let members = &site.layout.members;
    let _members = (!members.is_empty()).then(|| site.kafka.start_members(members)).transpose()?;
    rows(site, &site.bootstrap, name)
}

pub fn delayed(site: &Site, name: &str) -> Result<()> {
    let proxy = Proxy::before(&site.bootstrap)?;
    proxy.delay(DELAY);
    rows(site, &proxy.bootstrap(), name)
}

fn rows(site: &Site, bootstrap: &str, name: &str) -> Result<()> {
    let (weir, topic, group) = (Weir::new()?, &site.layout.topics[0], &site.layout.groups[0]);
    let by_floor = || lag::by_floor(site, bootstrap);
    let [floor, cli] = site.pace.race([&by_floor, &|| lag::by_cli(site, &weir, bootstrap)])?;
    let print = |work: &str, time: Duration, target| {
        Line::new(format!("{name}: {work}"), time).beside("Its floor", floor).print(target);
    };
    print("fresh lag of every group", cli, Target::Within(2.0));

    let console = team::console(bootstrap)?;
    print("a list page sorted by lag", time_list(site, &console)?, Target::TimesFaster(25.0));
    let viewer = Viewer::new(&console.url(), console.token())?;
    let partitions = usize::try_from(topic.partitions)?;
    let readers = site.layout.groups_in_scope().filter(|it| it.commits[0].topic == topic.name);
    let (readers, members) = (readers.count(), site.layout.members.first());
    let topic_page = || {
        let (time, reply) = viewer.get(&format!("/topics/{}", topic.name))?;
        let page = reply.success()?;
        let found = (length(&page["partitions"]), length(&page["groups"]));
        ensure!(found == (partitions, readers), "the topic has {found:?} partitions and groups");
        Ok(time)
    };
    let group_page = || {
        let (time, reply) = viewer.get(&format!("/groups/{}", group.name))?;
        let page = reply.success()?;
        ensure!(page["lag"] == group.lag, "the lag is {}, not {}", page["lag"], group.lag);
        let found = length(&page["members"]);
        ensure!(found == members.map_or(0, |it| it.count), "the group has {found} members");
        Ok(time)
    };
    let reset =
        json!({ "groups": { "named": [group.name] }, "scope": "all-topics", "to": "earliest" });
    let (reset, delete) = (json!({ "reset-offsets": reset }), delete_all(&site.layout.topics[..1]));
    let plan = |request| Ok(viewer.plan(request, partitions)?.0);
    let times = site.pace.race([&topic_page, &group_page, &|| plan(&reset), &|| plan(&delete)])?;
    let works =
        ["a topic's page", "a group's page", "the plan of a reset", "the plan of a deletion"];
    works.iter().zip(times).for_each(|(work, time)| print(work, time, Target::None));
    Line::new(format!("{name}: the console's peak memory"), peak_memory(console.pid())?)
        .print(Target::None);
    Ok(())
}

/// The costs that must grow no faster than the cluster.
pub struct Costs(Vec<(&'static str, Figure)>);

impl Costs {
    pub fn on(site: &Site) -> Result<Self> {
        let (weir, bootstrap) = (Weir::new()?, &site.bootstrap);
        let by_floor = || lag::by_floor(site, bootstrap);
        let [floor, cli] = site.pace.race([&by_floor, &|| lag::by_cli(site, &weir, bootstrap)])?;
        let cli_memory = cli_memory(site, &weir)?;
        let start = time_start(site, team::console(bootstrap)?)?;

        let console = team::console(bootstrap)?;
        let list = time_list(site, &console)?;
        let memory = peak_memory(console.pid())?;
        let viewer = Viewer::new(&console.url(), console.token())?;
        let request = delete_all(&site.layout.topics);
        let plan = || Ok(viewer.plan(&request, site.layout.partitions())?.0);
        let [plan] = Pace { warm_up: Duration::ZERO, ..site.pace }.race([&plan])?;
        Ok(Self(vec![
            ("the floor, for comparison", floor.into()),
            ("fresh lag of every group", cli.into()),
            ("that command's peak memory", cli_memory),
            ("start to the first list", start.into()),
            ("a list page sorted by lag", list.into()),
            ("the console's peak memory", memory),
            ("a plan with every partition", plan.into()),
            ("the console's peak memory with such plans", peak_memory(console.pid())?),
        ]))
    }

    pub fn print_beside(&self, tenth: &Self) {
        for (index, ((work, whole), (_, tenth))) in self.0.iter().zip(&tenth.0).enumerate() {
            let line = Line::new(format!("Ten times the cluster: {work}"), *whole);
            let target = if index == 0 { Target::None } else { Target::Within(10.0) };
            line.beside("On a tenth", *tenth).print(target);
        }
    }
}

/// Read every millisecond until the process ends, so a rise in its last one is missed.
fn cli_memory(site: &Site, weir: &Weir) -> Result<Figure> {
    let args = DESCRIBE_ALL.split(' ').chain(["--bootstrap-server", &site.bootstrap]);
    let (mut process, mut peak) = (weir.spawn(args)?, None);
    while let Ok(so_far) = peak_memory(process.id()) {
        peak = Some(so_far);
        sleep(Duration::from_millis(1));
    }
    process.await_success()?;
    peak.context("the command's memory could not be read")
}
