//! Real Kafka and the real `weir` binary, for the demo, the tests and the benchmarks.
//!
//! [`Cluster`] runs the brokers, its [`Witness`] arranges and reads their state through Kafka's own
//! Java client, and [`Console`] and [`weir`] run the product. Nothing here shares code with Weir,
//! so a fault in Weir's client cannot hide itself.
//!
//! ```no_run
//! use weir_e2e::{Cluster, NewTopic};
//!
//! let cluster = Cluster::builder().brokers(3).start()?;
//! let kafka = cluster.witness();
//! kafka.create_topic(NewTopic::new("orders", 2))?;
//! kafka.produce("orders", 0, 10)?;
//! assert_eq!(kafka.end_offsets("orders")?, [10, 0]);
//! # anyhow::Ok(())
//! ```

mod cli;
mod cluster;
mod console;
pub mod drill;
mod encoded;
mod http;
mod jars;
mod memory;
mod nginx;
mod node;
mod port;
mod postgres;
mod properties;
pub mod proxy;
mod recipes;
mod registry;
mod sandbox;
mod seaweed;
pub mod secured;
mod wait;
pub mod witness;

pub use cli::{Output, Weir, password_hash, run, weir, weir_binary, weir_with_input};
pub use cluster::{Cluster, ClusterBuilder};
pub use console::{Console, ConsoleBuilder};
pub use encoded::Encoded;
pub use http::{Reply, agent};
pub use jars::{KAFKA_VERSION, kafka_tool};
pub use memory::peak_memory;
pub use nginx::Nginx;
pub use port::Port;
pub use postgres::Postgres;
pub use registry::{SchemaRegistry, SchemaType};
pub use sandbox::Process;
pub use seaweed::Seaweed;
pub use wait::{eventually, eventually_within};
pub use witness::{
    Codec, Commit, Consumer, Exact, Isolation, Move, NewTopic, Record, Resource, Witness,
};
