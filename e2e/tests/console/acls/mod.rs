//! A cluster with Kafka's ACLs on.

mod listeners;
