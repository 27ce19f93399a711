//! The processes of a cluster.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;

use crate::jars::Jars;
use crate::port::Port;
use crate::sandbox::{Process, Sandbox};
use crate::secured::Listener;

/// What the nodes of a cluster run on.
pub struct Host {
    pub jars: Jars,
    pub jvm_flags: Vec<String>,
    pub sandbox: Sandbox,
}

impl Host {
    pub fn config(&self, node: &str) -> PathBuf {
        self.sandbox.dir().join(format!("{node}.properties"))
    }

    fn spawn(&self, program: Program, node: &str) -> Result<Process> {
        // Compression libraries unpack themselves into the temporary directory.
        let tmp = format!("-Djava.io.tmpdir={}", self.sandbox.dir().display());
        let class = match program {
            Program::Kafka => "kafka.Kafka",
            Program::ZooKeeper => "org.apache.zookeeper.server.ZooKeeperServerMain",
        };
        let mut command = self.jars.java(&[&self.jvm_flags[..], &[tmp]].concat(), class);
        self.sandbox.spawn(node, command.arg(self.config(node)))
    }
}

#[derive(Clone, Copy)]
pub enum Program {
    Kafka,
    ZooKeeper,
}

/// A broker, the controller or ZooKeeper.
pub struct Node {
    program: Program,
    name: String,
    process: Mutex<Process>,
    pub port: Port,
    pub listeners: Vec<(Listener, Port)>,
}

impl Node {
    pub fn start(
        host: &Host,
        program: Program,
        name: String,
        port: Port,
        listeners: Vec<(Listener, Port)>,
    ) -> Result<Self> {
        let process = Mutex::new(host.spawn(program, &name)?);
        Ok(Self { program, name, process, port, listeners })
    }

    pub fn restart(&self, host: &Host) -> Result<()> {
        self.process().stop()?;
        *self.process() = host.spawn(self.program, &self.name)?;
        self.await_ready()
    }

    pub fn await_ready(&self) -> Result<()> {
        let ports = || self.listeners.iter().map(|(_, port)| port).chain([&self.port]);
        self.process().await_ready(|| ports().all(Port::is_listening))
    }

    pub fn process(&self) -> MutexGuard<'_, Process> {
        self.process.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
