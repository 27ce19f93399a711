//! What another client can do to topic `a` between a review and its apply. Weir must then leave
//! `a` as that client left it.

use anyhow::Result;

use super::ground::{COORDINATOR, LEADER, STOPPED};
use super::site::{RECORDS, Site};
use crate::{Move, NewTopic, Resource, eventually};

#[derive(Clone, Copy, Debug)]
pub enum Drift {
    /// A namesake takes its place, or takes the name if it is free.
    Replaced,
    Deleted,
    Written,
    Configured,
    /// Group `g` commits on it.
    Committed,
    /// Group `g` gains a member that reads it.
    Joined,
    Moved,
    Throttled,
}

impl Drift {
    pub fn happen(self, site: &mut Site) -> Result<()> {
        let (kafka, a) = (site.kafka, site.name("a"));
        match self {
            Self::Replaced => {
                if kafka.topics()?.contains(&a) {
                    Self::Deleted.happen(site)?;
                }
                let replicas = [COORDINATOR, LEADER];
                kafka.create_topic(NewTopic::on(&a, &[&replicas, &replicas]))?;
                kafka.produce_each(&a, RECORDS)
            }
            Self::Deleted => {
                kafka.delete_topic(&a)?;
                let of_a = format!("{a} ");
                eventually("its commits to go", || {
                    Ok(!site.picture()?.keys().any(|fact| fact.starts_with(&of_a)))
                })
            }
            Self::Written => kafka.produce(&a, 1, 1),
            Self::Configured => kafka.set_config(Resource::Topic(&a), "retention.ms", "7200000"),
            Self::Committed => kafka.commit(&site.name("g"), &a, &[4, 7]),
            Self::Joined => site.join(),
            Self::Moved => {
                kafka.start_moves(&[0, 1].map(|at| Move::new(&a, at, &[STOPPED, LEADER])))
            }
            Self::Throttled => site.throttle("999"),
        }
    }
}
