//! Every group's lag, read afresh by the command line and by what it is compared with.

use std::collections::BTreeMap;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use weir_e2e::witness::Lags;
use weir_e2e::{Weir, kafka_tool, run};

use super::floor;
use super::race::timed;
use super::report::{Line, Target};
use super::site::Site;

pub const DESCRIBE_ALL: &str = "consumer-groups --describe --all-groups";
const WORK: &str = "Fresh lag of every group, from the CLI";

pub fn rows(site: &Site, with_tool: bool) -> Result<()> {
    let (weir, bootstrap) = (Weir::new()?, &site.bootstrap);
    let java = || checked(site, site.kafka.lags()?).context("Java's admin client");
    // Its compiler needs more rounds than a race that it shares would give it.
    site.pace.race([&java])?;
    let (floor, cli) = (|| by_floor(site, bootstrap), || by_cli(site, &weir, bootstrap));
    let [floor, cli, java] = site.pace.race([&floor, &cli, &java])?;
    site.floor.get_or_init(|| floor);
    Line::new(WORK, cli).beside("The floor", floor).print(Target::Within(2.0));
    Line::new(WORK, cli).beside("Java's AdminClient, warm and batched", java).print(Target::None);
    if with_tool {
        let (time, text) = command(tool(DESCRIBE_ALL)?, bootstrap)?;
        site.layout.check(&lags_printed(&text)?).context("Kafka's tool")?;
        Line::new(WORK, cli).beside("`kafka-consumer-groups`, once", time).print(Target::None);
    }
    Ok(())
}

/// The floor's median. Ask before starting a console, whose refreshes would slow it.
pub fn floor(site: &Site) -> Result<Duration> {
    if let Some(floor) = site.floor.get() {
        return Ok(*floor);
    }
    let [floor] = site.pace.race([&|| by_floor(site, &site.bootstrap)])?;
    Ok(*site.floor.get_or_init(|| floor))
}

pub fn by_floor(site: &Site, bootstrap: &str) -> Result<Duration> {
    checked(site, floor::read(bootstrap)?).context("the floor")
}

pub fn by_cli(site: &Site, weir: &Weir, bootstrap: &str) -> Result<Duration> {
    let (time, text) = command(cli(weir, DESCRIBE_ALL), bootstrap)?;
    site.layout.check(&lags_printed(&text)?).context("Weir's command line")?;
    Ok(time)
}

pub fn cli(weir: &Weir, line: &str) -> Command {
    let mut command = weir.command();
    command.args(line.split(' '));
    command
}

/// Kafka's own tool for one of Weir's command lines.
pub fn tool(line: &str) -> Result<Command> {
    let (name, flags) = line.split_once(' ').context("the line has no flags")?;
    let mut command = kafka_tool(&format!("kafka-{name}"))?;
    command.args(flags.split(' '));
    Ok(command)
}

/// The time of a whole process that must succeed, and what it prints.
pub fn command(mut command: Command, bootstrap: &str) -> Result<(Duration, String)> {
    let (time, output) = timed(|| run(command.args(["--bootstrap-server", bootstrap])))?;
    let (status, stderr) = (output.status, &output.stderr);
    ensure!(status == 0, "exit status {status}: {stderr:.1000}\n{:.500}", output.stdout);
    Ok((time, output.stdout))
}

fn checked(site: &Site, (time, Lags { groups, members }): (Duration, Lags)) -> Result<Duration> {
    site.layout.check(&groups)?;
    let wanted = site.layout.member_count();
    ensure!(members == wanted, "there are {members} members, not {wanted}");
    Ok(time)
}

/// Sums the table that Weir and Kafka's tool both print.
fn lags_printed(text: &str) -> Result<BTreeMap<String, i64>> {
    let mut lags = BTreeMap::new();
    for line in text.lines() {
        let cells = Vec::from_iter(line.split_whitespace().take(6));
        if let [group, _, partition, _, _, lag] = cells[..]
            && partition.parse::<i32>().is_ok()
        {
            let lag: i64 = lag.parse().with_context(|| format!("no lag in: {line}"))?;
            *lags.entry(group.to_owned()).or_default() += lag;
        }
    }
    Ok(lags)
}
