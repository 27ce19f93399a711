//! A real Kafka cluster on loopback: in KRaft mode or, before Kafka 3, with ZooKeeper.

mod builder;

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;
use std::thread;

use anyhow::{Context, Result};

pub use self::builder::ClusterBuilder;
use crate::jars::{self, kafka_tool};
use crate::node::{Host, Node};
use crate::sandbox::Process;
use crate::secured::Listener;
use crate::witness::Witness;

/// Brokers numbered from 1, each with two log directories, and a controller in a process of its
/// own, so that any broker may be stopped. It may be shared between threads or kept in a `static`:
/// its processes and data go when it is dropped, or when this process ends in any way.
pub struct Cluster {
    id: String,
    witness: Witness,
    brokers: Vec<Node>,
    /// Or ZooKeeper, where one of the brokers is the controller.
    controller: Node,
    host: Host,
}

impl Cluster {
    /// Kafka's cluster id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Every broker's address, comma-separated.
    pub fn bootstrap(&self) -> String {
        bootstrap(&self.brokers)
    }

    /// Every broker's address on one of the [`ClusterBuilder::listeners`], comma-separated.
    pub(crate) fn bootstrap_on(&self, listener: Listener) -> String {
        let all = self.brokers.iter().flat_map(|broker| &broker.listeners);
        let ports = all.filter(|(candidate, _)| *candidate == listener);
        ports.map(|(_, port)| listener.address(port)).collect::<Vec<_>>().join(",")
    }

    pub fn broker_address(&self, id: i32) -> Result<String> {
        Ok(self.broker(id)?.port.to_string())
    }

    /// The ids of the brokers whose process runs.
    pub fn running_brokers(&self) -> Vec<i32> {
        (1..)
            .zip(&self.brokers)
            .filter_map(|(id, broker)| broker.process().is_running().then_some(id))
            .collect()
    }

    pub fn witness(&self) -> &Witness {
        &self.witness
    }

    /// One of Kafka's own tools, such as `kafka-consumer-groups`, aimed at this cluster.
    pub fn tool(&self, name: &str, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<Command> {
        let mut command = kafka_tool(name)?;
        self.host.sandbox.confine(&mut command);
        // A tool that picks a stopped broker first loses time, which would flatter Weir.
        let running = self.running_brokers().into_iter().map(|id| self.broker_address(id));
        let bootstrap = running.collect::<Result<Vec<_>>>()?.join(",");
        command.args(["--bootstrap-server", &bootstrap]).args(args);
        Ok(command)
    }

    /// A directory for `PATH` that holds Kafka's scripts.
    pub fn tools_dir(&self) -> PathBuf {
        self.host.sandbox.dir().join("bin")
    }

    /// Starts a Kafka Streams application that reads `topic` with `group.protocol=streams`, and
    /// returns once its group is stable. [`Process::stop`] makes it leave the group.
    pub fn start_streams_app(&self, group: &str, topic: &str) -> Result<Process> {
        let mut command = jars::streams_app()?;
        command.args([&self.bootstrap(), group, topic]).arg(self.host.sandbox.dir().join("state"));
        let mut app = self.host.sandbox.spawn(&format!("streams-{group}"), &mut command)?;
        app.await_ready(|| {
            let mut groups = self.witness.groups().into_iter().flatten();
            groups.any(|one| one.name == group && one.state == "Stable")
        })?;
        Ok(app)
    }

    /// Shuts a broker down gracefully, and returns once the others know that it is gone.
    pub fn stop_broker(&self, id: i32) -> Result<()> {
        self.broker(id)?.process().stop()?;
        self.settle()
    }

    /// Kills a broker. Kafka takes some seconds to notice: [`Self::settle`] waits for that.
    pub fn kill_broker(&self, id: i32) -> Result<()> {
        self.broker(id)?.process().kill()
    }

    /// Starts a broker again on its data and port, stopping it first if it runs, and returns once
    /// the others know that it is back. Its replicas may still be catching up, and it leads nothing
    /// that another broker took over until [`Witness::elect_preferred_leaders`].
    pub fn restart_broker(&self, id: i32) -> Result<()> {
        self.broker(id)?.restart(&self.host)?;
        self.settle()
    }

    /// Stops every node gracefully, so that a kept cluster need not recover its logs next time.
    pub fn shut_down(self) -> Result<()> {
        thread::scope(|scope| {
            let stops =
                Vec::from_iter(self.brokers.iter().map(|it| scope.spawn(|| it.process().stop())));
            stops.into_iter().try_for_each(|stop| stop.join().ok().context("a thread panicked")?)
        })?;
        self.controller.process().stop()
    }

    /// Kills every node, for a cluster that cannot be dropped and is of no more use.
    pub fn kill(&self) -> Result<()> {
        self.brokers.iter().chain([&self.controller]).try_for_each(|node| node.process().kill())
    }

    pub fn kill_controller(&self) -> Result<()> {
        self.controller.process().kill()
    }

    pub fn restart_controller(&self) -> Result<()> {
        self.controller.restart(&self.host)
    }

    /// Waits until Kafka counts as alive exactly the brokers that are running.
    pub fn settle(&self) -> Result<()> {
        let running = self.running_brokers();
        if running.is_empty() { Ok(()) } else { self.witness.await_brokers(&running) }
    }

    fn broker(&self, id: i32) -> Result<&Node> {
        let found = (1..).zip(&self.brokers).find(|(candidate, _)| *candidate == id);
        Ok(found.with_context(|| format!("the cluster has no broker {id}"))?.1)
    }
}

fn bootstrap(brokers: &[Node]) -> String {
    brokers.iter().map(|broker| broker.port.to_string()).collect::<Vec<_>>().join(",")
}
