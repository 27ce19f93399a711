//! The settings of a cluster's nodes.

use std::path::{Path, PathBuf};

use crate::port::Port;
use crate::secured::Listener;

pub const CONTROLLER_ID: i32 = 100;

/// What every node of a KRaft cluster has.
pub fn with_kraft(controller: &Port, brokers: i32) -> String {
    format!(
        "controller.quorum.voters={CONTROLLER_ID}@{controller}
controller.listener.names=CONTROLLER
listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=6000
{}",
        common(brokers)
    )
}

/// What every broker of a cluster with ZooKeeper has.
pub fn with_zookeeper(zookeeper: &Port, brokers: i32) -> String {
    format!(
        "zookeeper.connect={zookeeper}
zookeeper.connection.timeout.ms=60000
controlled.shutdown.retry.backoff.ms=200
{}",
        common(brokers)
    )
}

/// Short waits in place of long ones. A release ignores the settings that it does not know.
fn common(brokers: i32) -> String {
    let copies = brokers.min(3);
    format!(
        "# Leaders move only when a test moves them.
auto.leader.rebalance.enable=false

# Records with old timestamps stay, unless their topic says otherwise.
log.retention.ms=-1
log.retention.check.interval.ms=1000
log.initial.task.delay.ms=100
log.segment.delete.delay.ms=1000
log.cleaner.backoff.ms=1000
log.cleaner.dedupe.buffer.size=8388608

# Small, yet replicated so that groups and transactions survive a stopped broker.
offsets.topic.num.partitions=6
offsets.topic.replication.factor={copies}
transaction.state.log.num.partitions=2
transaction.state.log.replication.factor={copies}
transaction.state.log.min.isr=1
share.coordinator.state.topic.num.partitions=2
share.coordinator.state.topic.replication.factor={copies}
share.coordinator.state.topic.min.isr=1

group.initial.rebalance.delay.ms=0
group.streams.initial.rebalance.delay.ms=0
group.consumer.min.heartbeat.interval.ms=500
group.consumer.heartbeat.interval.ms=500
group.streams.min.heartbeat.interval.ms=500
group.streams.heartbeat.interval.ms=500
group.share.min.heartbeat.interval.ms=500
group.share.heartbeat.interval.ms=500
"
    )
}

pub fn zookeeper(port: &Port, dir: &Path) -> String {
    format!(
        "clientPortAddress=127.0.0.1
clientPort={}
dataDir={}
admin.enableServer=false
forceSync=no
preAllocSize=1024
",
        port.number(),
        dir.display()
    )
}

pub fn controller(port: &Port, dir: &Path) -> String {
    format!(
        "process.roles=controller
node.id={CONTROLLER_ID}
listeners=CONTROLLER://{port}
log.dirs={}
",
        dir.display()
    )
}

/// `more` are the listeners beside the plain one, which brokers and the witness use.
pub fn broker(port: &Port, more: &[(Listener, Port)], [first, second]: &[PathBuf; 2]) -> String {
    let each = |text: fn(&(Listener, Port)) -> String| more.iter().map(text).collect::<String>();
    let bound = each(|(listener, port)| format!(",{}://{port}", listener.name()));
    let advertised =
        each(|(listener, port)| format!(",{}://{}", listener.name(), listener.address(port)));
    let protocols = each(|(listener, _)| format!(",{}:{}", listener.name(), listener.protocol()));
    format!(
        "listeners=PLAINTEXT://{port}{bound}
advertised.listeners=PLAINTEXT://{port}{advertised}
listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT{protocols}
log.dirs={},{}
",
        first.display(),
        second.display()
    )
}

/// `plugin` is the directory that holds the class `MemoryStorage`.
pub fn tiered_storage(plugin: &Path) -> String {
    format!(
        "remote.log.storage.system.enable=true
remote.log.storage.manager.class.name=MemoryStorage
remote.log.storage.manager.class.path={}
remote.log.manager.task.interval.ms=300
remote.log.metadata.manager.listener.name=PLAINTEXT
rlmm.config.remote.log.metadata.topic.num.partitions=1
rlmm.config.remote.log.metadata.topic.replication.factor=1
rlmm.config.remote.log.metadata.topic.min.isr=1
",
        plugin.display()
    )
}
