//! Why a person may not do something. The rules are `shared`'s, and the server applies them again.
//! Each answer follows the person's roles as they change.

use leptos::prelude::*;
use weir_shared::{
    access::{self, Access, Right},
    api::Problem,
    ids::{GroupId, TopicName},
    plan::Plan,
};

use crate::{
    console::console,
    ui::{self, Cell, Icon},
};

/// For want of `right` on the page's cluster: anywhere on it, or else `throughout`.
pub fn refusal(right: Right, throughout: bool) -> Option<String> {
    let cluster = console().cluster.get();
    check(&|access| access.holds(right, &cluster, throughout))
}

/// For want of `right` on this topic and group together.
pub fn refusal_on(right: Right, topic: Option<&str>, group: Option<&str>) -> Option<String> {
    let names = [group, topic].into_iter().flatten().collect::<Vec<_>>().join(" in ");
    let (topic, group) = (topic.map(TopicName::from), group.map(GroupId::from));
    let cluster = console().cluster.get();
    check(&|access| match access.allows(right, &cluster, topic.as_ref(), group.as_ref()) {
        true => Ok(()),
        false => Err(access::lacking(right, &format!(" on {names}"))),
    })
}

/// For want of `right` on all that `plan` may change.
pub fn refusal_of(right: Right, plan: &Plan) -> Option<String> {
    check(&|access| access.require_on(right, plan))
}

pub fn refusal_everywhere(right: Right) -> Option<String> {
    check(&|access| access.require_everywhere(right))
}

pub fn read_only() -> Option<String> {
    let status = console().status().filter(|status| status.read_only)?;
    Some(format!("The cluster {} is read-only, so Weir applies nothing to it.", status.name))
}

fn check(rule: &dyn Fn(&Access) -> Result<(), Problem>) -> Option<String> {
    rule(&console().person.read().as_ref()?.access).err().map(|problem| problem.message)
}

/// A refusal, for beside the button that it disables.
pub fn reason(refusal: String) -> Cell {
    ui::aside(Icon::LOCK, refusal)
}
