//! Choosing a cluster's shape, and starting it.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use super::{Cluster, bootstrap};
use crate::jars::{self, Jars, KAFKA_VERSION, LIGHT_JVM};
use crate::node::{Host, Node, Program};
use crate::port::Port;
use crate::properties;
use crate::sandbox::Sandbox;
use crate::secured::Listener;
use crate::witness::Witness;

pub struct ClusterBuilder {
    version: String,
    brokers: i32,
    racks: Vec<String>,
    listeners: &'static [Listener],
    properties: String,
    jvm_flags: Vec<String>,
    kept_in: Option<PathBuf>,
    has_offsets_topic: bool,
}

impl Cluster {
    /// Three brokers without racks, until told otherwise. They run the release that
    /// `WEIR_TEST_KAFKA` names, or else [`KAFKA_VERSION`].
    pub fn builder() -> ClusterBuilder {
        ClusterBuilder {
            version: env::var("WEIR_TEST_KAFKA").unwrap_or_else(|_| KAFKA_VERSION.to_owned()),
            brokers: 3,
            racks: Vec::new(),
            listeners: &[],
            properties: String::new(),
            jvm_flags: LIGHT_JVM.iter().map(ToString::to_string).collect(),
            kept_in: None,
            has_offsets_topic: true,
        }
    }
}

impl ClusterBuilder {
    /// A Kafka release, which is fetched on first use. The witness and the tools stay the newest.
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

    /// Leaves it as no consumer has ever touched it: without the offsets topic.
    pub fn untouched(self) -> Self {
        Self { has_offsets_topic: false, ..self }
    }

    /// Returns once every broker serves requests and groups have a coordinator.
    pub fn start(self) -> Result<Cluster> {
        ensure!(self.brokers > 0, "a cluster needs a broker");
        let host = Host {
            jars: Jars::of(&self.version)?,
            jvm_flags: self.jvm_flags.clone(),
            sandbox: Sandbox::new("kafka")?,
        };
        let port = Port::free()?;
        let (common, controller) = if self.has_zookeeper() {
            (properties::with_zookeeper(&port, self.brokers), self.start_zookeeper(&host, port)?)
        } else {
            let common = properties::with_kraft(&port, self.brokers);
            let controller = self.start_controller(&host, &common, port)?;
            (common, controller)
        };
        let brokers = (1..=self.brokers)
            .map(|broker| self.start_broker(&host, &common, broker))
            .collect::<Result<Vec<_>>>()?;
        let mode = format!("-Dwitness.zookeeper={}", self.has_zookeeper());
        let witness = Witness::start(&bootstrap(&brokers), &[LIGHT_JVM, &[&mode]].concat())?;
        controller.await_ready()?;
        brokers.iter().try_for_each(Node::await_ready)?;

        let mut cluster = Cluster { id: String::new(), witness, brokers, controller, host };
        cluster.settle()?;
        cluster.id = stored_id(&self.log_dirs(&cluster.host, 1)[0])?;
        fs::create_dir(cluster.tools_dir())?;
        Jars::of(KAFKA_VERSION)?.install_tools(&cluster.tools_dir())?;
        if self.has_offsets_topic {
            // Asking for commits makes Kafka create it, now that all brokers are up.
            cluster.witness.commits("no-such-group")?;
        }
        Ok(cluster)
    }

    fn has_zookeeper(&self) -> bool {
        self.version.starts_with("2.")
    }

    fn data_dir<'a>(&'a self, host: &'a Host) -> &'a Path {
        self.kept_in.as_deref().unwrap_or(host.sandbox.dir())
    }

    fn log_dirs(&self, host: &Host, id: i32) -> [PathBuf; 2] {
        ["disk-a", "disk-b"].map(|disk| self.data_dir(host).join(format!("broker-{id}/{disk}")))
    }

    fn start_zookeeper(&self, host: &Host, port: Port) -> Result<Node> {
        let dir = self.data_dir(host).join("zookeeper");
        fs::write(host.config("zookeeper"), properties::zookeeper(&port, &dir))?;
        let node = Node::start(host, Program::ZooKeeper, "zookeeper".to_owned(), port, Vec::new())?;
        // A broker gives up on it after some seconds.
        node.await_ready()?;
        Ok(node)
    }

    fn start_controller(&self, host: &Host, common: &str, port: Port) -> Result<Node> {
        let dir = self.data_dir(host).join("controller");
        let own = properties::controller(&port, &dir);
        let config = host.config("controller");
        fs::write(&config, [common, &own, &self.properties].concat())?;
        if !dir.exists() {
            let cluster_id = drawn_id(self.data_dir(host))?;
            let mut format = host.jars.java(LIGHT_JVM, "kafka.tools.StorageTool");
            format.args(["format", "--cluster-id", &cluster_id, "--config"]).arg(config);
            host.sandbox.spawn("format", &mut format)?.await_success()?;
        }
        Node::start(host, Program::Kafka, "controller".to_owned(), port, Vec::new())
    }

    fn start_broker(&self, host: &Host, common: &str, id: i32) -> Result<Node> {
        let name = format!("broker-{id}");
        let port = Port::free()?;
        let log_dirs = self.log_dirs(host, id);
        // A KRaft broker's storage needs only this file, and writing it saves starting a JVM.
        for dir in log_dirs.iter().filter(|dir| !self.has_zookeeper() && !dir.exists()) {
            fs::create_dir_all(dir)?;
            let cluster_id = drawn_id(self.data_dir(host))?;
            let identity = format!("version=1\ncluster.id={cluster_id}\nnode.id={id}\n");
            fs::write(dir.join("meta.properties"), identity)?;
        }
        let listeners = self.listeners.iter().map(|&listener| Ok((listener, Port::free()?)));
        let listeners = listeners.collect::<Result<Vec<_>>>()?;
        let mut own = match self.has_zookeeper() {
            true => format!("broker.id={id}\n"),
            false => format!("process.roles=broker\nnode.id={id}\n"),
        };
        own += &properties::broker(&port, &listeners, &log_dirs);
        if let Some(rack) = self.racks.iter().cycle().nth(usize::try_from(id - 1)?) {
            own += &format!("broker.rack={rack}\n");
        }
        fs::write(host.config(&name), [common, &own, &self.properties].concat())?;
        Node::start(host, Program::Kafka, name, port, listeners)
    }
}

/// The cluster id in a broker's log directory. With ZooKeeper, the first broker chooses it.
fn stored_id(log_dir: &Path) -> Result<String> {
    let identity = fs::read_to_string(log_dir.join("meta.properties"))?;
    let id = identity.lines().find_map(|line| line.strip_prefix("cluster.id="));
    Ok(id.context("the broker has stored no cluster id")?.to_owned())
}

/// The id of the KRaft cluster whose data is in `dir`, which is drawn on first use.
fn drawn_id(dir: &Path) -> Result<String> {
    let file = dir.join("cluster-id");
    if !file.exists() {
        fs::create_dir_all(dir)?;
        // Sixteen bytes in Base64, whose last character has only two bits to carry.
        let id: String = (0..21).map(|_| fastrand::alphanumeric()).chain(['A']).collect();
        fs::write(&file, id)?;
    }
    Ok(fs::read_to_string(file)?)
}
