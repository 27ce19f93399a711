//! A real Kafka cluster in KRaft mode, on loopback.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;

use anyhow::{Context, Result, ensure};

use crate::jars::{self, Jars, KAFKA_VERSION, LIGHT_JVM};
use crate::node::{Host, Node};
use crate::port::Port;
use crate::properties;
use crate::sandbox::{Process, Sandbox};
use crate::secured::Listener;
use crate::witness::Witness;

/// Brokers numbered from 1, each with two log directories, and a controller in a process of its
/// own, so that any broker may be stopped. It may be shared between threads or kept in a `static`:
/// its processes and data go when it is dropped, or when this process ends in any way.
pub struct Cluster {
    id: String,
    witness: Witness,
    brokers: Vec<Node>,
    controller: Node,
    host: Host,
}

pub struct ClusterBuilder {
    version: String,
    brokers: i32,
    racks: Vec<String>,
    listeners: &'static [Listener],
    properties: String,
    jvm_flags: Vec<String>,
    kept_in: Option<PathBuf>,
}

impl Cluster {
    /// Three brokers of [`KAFKA_VERSION`] without racks, until told otherwise.
    pub fn builder() -> ClusterBuilder {
        ClusterBuilder {
            version: KAFKA_VERSION.to_owned(),
            brokers: 3,
            racks: Vec::new(),
            listeners: &[],
            properties: String::new(),
            jvm_flags: LIGHT_JVM.iter().map(ToString::to_string).collect(),
            kept_in: None,
        }
    }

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
        let mut command = self.host.jars.tool(name)?;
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

    /// The warnings and errors that a broker has logged.
    pub fn broker_log(&self, id: i32) -> Result<String> {
        Ok(self.broker(id)?.process().log())
    }

    fn broker(&self, id: i32) -> Result<&Node> {
        let found = (1..).zip(&self.brokers).find(|(candidate, _)| *candidate == id);
        Ok(found.with_context(|| format!("the cluster has no broker {id}"))?.1)
    }
}

impl ClusterBuilder {
    /// A Kafka release that runs in KRaft mode. It is fetched on first use.
    pub fn version(self, version: &str) -> Self {
        Self { version: version.to_owned(), ..self }
    }

    pub fn brokers(self, brokers: i32) -> Self {
        Self { brokers, ..self }
    }

    /// Racks, dealt to the brokers in turn.
    pub fn racks(self, racks: &[&str]) -> Self {
        Self { racks: racks.iter().map(ToString::to_string).collect(), ..self }
    }

    /// A setting for every broker and the controller. It overrides the launcher's own.
    pub fn property(mut self, key: &str, value: &str) -> Self {
        self.properties += &format!("{key}={value}\n");
        self
    }

    /// Listeners beside the plain one, and the settings that they need.
    pub(crate) fn listeners(mut self, listeners: &'static [Listener], settings: &str) -> Self {
        self.properties += settings;
        Self { listeners, ..self }
    }

    /// Lets topics set `remote.storage.enable`. For one broker, in whose memory the remote tier is.
    pub fn tiered_storage(mut self) -> Result<Self> {
        self.properties += &properties::tiered_storage(&jars::fixtures()?.0);
        Ok(self)
    }

    /// Replaces the nodes' JVM flags, whose defaults favour a quick start and a 512 MB heap.
    pub fn jvm_flags(self, flags: &[&str]) -> Self {
        Self { jvm_flags: flags.iter().map(ToString::to_string).collect(), ..self }
    }

    /// Has the nodes' data outlive them in `dir`, and starts from what is there.
    pub fn kept_in(self, dir: &Path) -> Self {
        Self { kept_in: Some(dir.to_owned()), ..self }
    }

    /// Returns once every broker serves requests and groups have a coordinator.
    pub fn start(self) -> Result<Cluster> {
        ensure!(self.brokers > 0, "a cluster needs a broker");
        let host = Host {
            jars: Jars::of(&self.version)?,
            jvm_flags: self.jvm_flags.clone(),
            sandbox: Sandbox::new("kafka")?,
        };
        let id = cluster_id(self.data_dir(&host))?;
        let controller_port = Port::free()?;
        let common = properties::common(&controller_port, self.brokers);

        let controller = self.start_controller(&host, &id, &common, controller_port)?;
        let brokers = (1..=self.brokers)
            .map(|broker| self.start_broker(&host, &id, &common, broker))
            .collect::<Result<Vec<_>>>()?;
        let witness = Witness::start(&bootstrap(&brokers), LIGHT_JVM)?;
        controller.await_ready()?;
        brokers.iter().try_for_each(Node::await_ready)?;

        let cluster = Cluster { id, witness, brokers, controller, host };
        cluster.settle()?;
        fs::create_dir(cluster.tools_dir())?;
        cluster.host.jars.install_tools(&cluster.tools_dir())?;
        // Asking for commits makes Kafka create its offsets topic, now that all brokers are up.
        cluster.witness.commits("no-such-group")?;
        Ok(cluster)
    }

    fn data_dir<'a>(&'a self, host: &'a Host) -> &'a Path {
        self.kept_in.as_deref().unwrap_or(host.sandbox.dir())
    }

    fn start_controller(
        &self,
        host: &Host,
        cluster_id: &str,
        common: &str,
        port: Port,
    ) -> Result<Node> {
        let dir = self.data_dir(host).join("controller");
        let own = properties::controller(&port, &dir);
        let config = host.config("controller");
        fs::write(&config, [common, &own, &self.properties].concat())?;
        if !dir.exists() {
            let mut format = host.jars.java(LIGHT_JVM, "kafka.tools.StorageTool");
            format.args(["format", "--cluster-id", cluster_id, "--config"]).arg(config);
            host.sandbox.spawn("format", &mut format)?.await_success()?;
        }
        Node::start(host, "controller".to_owned(), port, Vec::new())
    }

    fn start_broker(&self, host: &Host, cluster_id: &str, common: &str, id: i32) -> Result<Node> {
        let name = format!("broker-{id}");
        let port = Port::free()?;
        let log_dirs = ["disk-a", "disk-b"].map(|disk| self.data_dir(host).join(&name).join(disk));
        // A broker's storage needs only this file, and writing it saves starting a JVM.
        for dir in log_dirs.iter().filter(|dir| !dir.exists()) {
            fs::create_dir_all(dir)?;
            let identity = format!("version=1\ncluster.id={cluster_id}\nnode.id={id}\n");
            fs::write(dir.join("meta.properties"), identity)?;
        }
        let listeners = self.listeners.iter().map(|&listener| Ok((listener, Port::free()?)));
        let listeners = listeners.collect::<Result<Vec<_>>>()?;
        let mut own = properties::broker(id, &port, &listeners, &log_dirs);
        if let Some(rack) = self.racks.iter().cycle().nth(usize::try_from(id - 1)?) {
            own += &format!("broker.rack={rack}\n");
        }
        fs::write(host.config(&name), [common, &own, &self.properties].concat())?;
        Node::start(host, name, port, listeners)
    }
}

/// The id of the cluster whose data is in `dir`, which is drawn on first use.
fn cluster_id(dir: &Path) -> Result<String> {
    let file = dir.join("cluster-id");
    if !file.exists() {
        fs::create_dir_all(dir)?;
        // Sixteen bytes in Base64, whose last character has only two bits to carry.
        let id: String = (0..21).map(|_| fastrand::alphanumeric()).chain(['A']).collect();
        fs::write(&file, id)?;
    }
    Ok(fs::read_to_string(file)?)
}

fn bootstrap(brokers: &[Node]) -> String {
    brokers.iter().map(|broker| broker.port.to_string()).collect::<Vec<_>>().join(",")
}
