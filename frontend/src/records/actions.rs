//! What can be done from a record. Each act leads to the usual review.

use std::sync::Arc;

use leptos::prelude::*;
use weir_shared::{
    access::Right,
    ids::{GroupId, Offset},
    input::Groups,
    ops::{
        Request,
        delete_records::{Boundary, Cut, DeleteRecords},
        reset_offsets::{ResetOffsets, Scope, Target},
    },
    readers::Reader,
    text,
    views::TopicDetail,
};

use super::spot::Spot;
use crate::{api::Call, change::Sender, ops::form::selection, remote::Remote, rights, ui};

/// `preferred` is offered first among the topic's groups.
pub fn view(spot: &Spot, preferred: Option<GroupId>) -> AnyView {
    let (sender, group) = (Sender::new(), RwSignal::new(String::new()));
    let name = spot.at.topic.clone();
    let topic = Remote::<TopicDetail>::new(move || Some(Call::cluster(&["topics", &name], &[])));
    let here = spot.clone();
    let for_groups = topic.show(move |topic| {
        let options = groups(&topic.get_untracked(), &here, preferred.as_ref());
        group.set(options.first().map(|(name, _)| name.clone()).unwrap_or_default());
        let choice = match options.is_empty() {
            true => ui::muted(NO_GROUP).view(),
            false => ui::select("Group", options, group.into(), Box::new(move |to| group.set(to))),
        };
        let button = |class, label, to| reset(class, label, here.clone(), group.into(), to, sender);
        let skip = button("button primary", "Skip this record", Target::Past);
        ui::toolbar(vec![choice, button("button", "Resume a group here", Target::Offset), skip])
    });
    let scope = format!("Each acts on partition {} alone, after a review.", spot.at.partition);
    let rest = ui::toolbar(vec![ui::muted(scope).view(), delete(spot.clone(), sender)]);
    ui::block("acts", vec![sender.failure(), for_groups, rest])
}

const NO_GROUP: &str = "No group is known to read this topic.";

/// A button that reviews a move of `group` to the record, or past it.
pub fn reset(
    class: &'static str,
    label: &'static str,
    spot: Spot,
    group: Signal<String>,
    to: fn(Offset) -> Target,
    sender: Sender,
) -> AnyView {
    let topic = spot.at.topic.clone();
    let refusal = move || match &*group.get() {
        "" => Some(NO_GROUP.into()),
        group => rights::refusal_on(Right::ResetOffsets, Some(&topic), Some(group)),
    };
    let request = move || {
        let groups = Groups::Named([group.get_untracked().into()].into());
        let scope = Scope::Topics(vec![selection(spot.at.clone())]);
        ResetOffsets { groups, scope, to: to(spot.offset), when_empty: None }.into()
    };
    act(class, label, Box::new(refusal), Box::new(request), sender)
}

fn delete(spot: Spot, sender: Sender) -> AnyView {
    let topic = spot.at.topic.clone();
    let refusal = move || rights::refusal_on(Right::DeleteRecords, Some(&topic), None);
    let cut = Cut::new(selection(spot.at), Boundary::Offset(spot.offset));
    let request = move || DeleteRecords { cuts: vec![cut.clone()], backup: false }.into();
    act("button", "Delete everything before this", Box::new(refusal), Box::new(request), sender)
}

fn act(
    class: &'static str,
    label: &'static str,
    refusal: Box<dyn Fn() -> Option<String> + Send + Sync>,
    request: Box<dyn Fn() -> Request + Send + Sync>,
    sender: Sender,
) -> AnyView {
    let request = Arc::new(request);
    let button = move || {
        let request = request.clone();
        ui::button(class, label, sender.busy, move || sender.plan(&request()))
    };
    ui::unless_refused(class, label, refusal, Box::new(button))
}

/// The topic's groups with where each stands, beginning with the nearest that has yet to pass.
fn groups(topic: &TopicDetail, spot: &Spot, preferred: Option<&GroupId>) -> Vec<(String, String)> {
    let partition = topic.partitions.iter().find(|it| it.id == spot.at.partition);
    let readers: &[Reader] = partition.map_or(&[], |it| &it.readers);
    let mut ranked = Vec::new();
    for group in &topic.groups {
        let commit = readers.iter().find(|it| it.group == group.name).and_then(|it| it.commit);
        let (rank, place) = match commit {
            None => (u64::MAX, "no commit here".into()),
            Some(commit) if commit > spot.offset => (u64::MAX - 1, "already past it".into()),
            Some(commit) if commit == spot.offset => (1, "at this record".into()),
            Some(commit) => {
                let distance = commit.distance_to(spot.offset);
                (distance + 1, format!("{} before it", text::number(distance)))
            }
        };
        let rank = (if preferred == Some(&group.name) { 0 } else { rank }, !group.live);
        let state = if group.live { "running" } else { "stopped" };
        let option = (group.name.to_string(), format!("{}: {place}, {state}", group.name));
        ranked.insert(ranked.partition_point(|(other, _)| *other <= rank), (rank, option));
    }
    ranked.into_iter().map(|(_, option)| option).collect()
}
