//! Kafka's ACLs, and what a broker says that they leave to Weir's principal.

use derive_more::Display;

use super::Resource;
use crate::ids::{GroupId, TopicName};

/// As in an ACL, the name that stands for every topic. No topic can have it.
pub const ANY_TOPIC: &str = "*";

/// Something that a principal must be allowed.
#[derive(Clone, Debug, Display, PartialEq, Eq, Hash)]
#[display("{operation} on {on}")]
pub struct Acl {
    pub operation: AclOperation,
    pub on: AclResource,
}

/// Spelt as `kafka-acls` does, and numbered as the protocol does.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Hash)]
pub enum AclOperation {
    Read = 3,
    Write = 4,
    Create = 5,
    Delete = 6,
    Alter = 7,
    Describe = 8,
    ClusterAction = 9,
    DescribeConfigs = 10,
    AlterConfigs = 11,
}

#[derive(Clone, Debug, Display, PartialEq, Eq, Hash)]
pub enum AclResource {
    #[display("the cluster")]
    Cluster,
    #[display("topic {_0}")]
    Topic(TopicName),
    #[display("group {_0}")]
    Group(GroupId),
}

impl AclOperation {
    pub fn on_cluster(self) -> Acl {
        Acl { operation: self, on: AclResource::Cluster }
    }

    pub fn on_topic(self, name: &TopicName) -> Acl {
        Acl { operation: self, on: AclResource::Topic(name.clone()) }
    }

    pub fn on_group(self, id: &GroupId) -> Acl {
        Acl { operation: self, on: AclResource::Group(id.clone()) }
    }

    /// A broker's settings belong to the cluster.
    pub fn on_settings_of(self, resource: &Resource) -> Acl {
        match resource {
            Resource::Topic(name) => self.on_topic(name),
            Resource::Broker(_) | Resource::ClusterDefault => self.on_cluster(),
        }
    }

    fn bit(self) -> i32 {
        1 << self as i32
    }
}

/// What the principal is known not to be allowed on one resource. By default, nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rights {
    lacking: i32,
}

impl Rights {
    /// From the authorized operations of a topic or group. Whoever gets those may describe it, so
    /// a field that says otherwise was not filled in.
    pub fn told(authorized: i32) -> Self {
        let is_filled_in = authorized & AclOperation::Describe.bit() != 0;
        Self { lacking: if is_filled_in { !authorized } else { 0 } }
    }

    /// Without Describe, Kafka tells no operations. Alter would have implied Describe, so it is
    /// lacking too; of the others nothing is known.
    pub fn hidden() -> Self {
        Self { lacking: AclOperation::Describe.bit() | AclOperation::Alter.bit() }
    }

    pub fn told_of_cluster(authorized: i32) -> Self {
        if authorized == 0 { Self::hidden() } else { Self::told(authorized) }
    }

    pub fn lacks(self, operation: AclOperation) -> bool {
        self.lacking & operation.bit() != 0
    }
}

#[cfg(test)]
mod tests {
    use super::{AclOperation::*, *};

    #[test]
    fn only_what_the_broker_has_told_is_lacking() {
        let lacking = |rights: Rights| [Describe, Alter, AlterConfigs].map(|one| rights.lacks(one));
        assert_eq!(lacking(Rights::told(0b1_1000_0000)), [false, false, true]);
        assert_eq!(lacking(Rights::told_of_cluster(0)), [true, true, false]);
        for untold in [Rights::told(i32::MIN), Rights::told(0), Rights::told_of_cluster(i32::MIN)] {
            assert_eq!(lacking(untold), [false; 3]);
        }
    }
}
