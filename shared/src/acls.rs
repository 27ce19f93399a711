//! Saying in the review what Kafka's ACLs will not allow.
//!
//! Brokers tell the principal's rights along with what a planner reads anyway, so this asks for
//! nothing of its own. Where they have not told, nothing is refused.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::{
    api::Problem,
    facts::Facts,
    kafka::Acl,
    note::{Level, Note},
    ops::{Draft, Operation, Request, reset_offsets::Scope},
    plan::{Item, Subject},
    steps::{Action, SetCommit, When},
    text,
};

const FORBIDDEN: &str = "forbidden";

/// The forbidden items, by index, each with its refusal.
type Refusals = BTreeMap<usize, Note>;

/// Refuses each item of which a step would be forbidden, and whatever stands or falls with it.
///
/// It takes the planner's result, since it must also run in rounds in which that is still a gap.
pub fn refuse_forbidden(
    facts: &Facts,
    request: &Request,
    planned: Result<Draft, Problem>,
) -> Result<Draft, Problem> {
    facts.want_rights();
    let hidden = hidden_commits(facts, request);
    let mut draft = planned?;
    draft.notes.extend(hidden);

    let mut refusals = own_refusals(facts, request, &draft);
    let mut settled = 0;
    while refusals.len() > settled {
        settled = refusals.len();
        spread_along_steps(&draft, &mut refusals);
        spread_over_units(request, &draft, &mut refusals);
    }
    draft.steps.retain(|step| !refusals.contains_key(&step.item));
    for (index, refusal) in refusals {
        let item = &mut draft.items[index];
        if !item.is_refused() {
            item.refuse(refusal);
        }
    }
    Ok(draft)
}

/// The warning for a request that means all of a group's commits, of which Kafka may omit some.
fn hidden_commits(facts: &Facts, request: &Request) -> Option<Note> {
    let fate = match request {
        Request::ResetOffsets(reset) if reset.scope == Scope::AllTopics => "stay as they are",
        Request::DeleteGroups(_) => "go too, and an undo cannot bring them back",
        _ => return None,
    };
    let gap = facts.hidden_topics()?;
    let message = format!("Commits on hidden topics ({gap}) are not listed here. They {fate}.");
    Some(Note::warning("hidden-commits", message))
}

/// The items that the planner was forbidden to read, and those whose own steps lack an ACL.
fn own_refusals(facts: &Facts, request: &Request, draft: &Draft) -> Refusals {
    let items = || draft.items.iter().enumerate();
    // An item that is already as asked sends nothing.
    let changes = draft.steps.iter().filter(|step| draft.items[step.item].is_change());
    let changes = changes.filter(|step| !step.action.may_do_without_acls(facts));
    let of_steps = changes.map(|step| (step.item, step.action.acls()));
    // A rule has no steps until its moment has come.
    let is_rule = request.longest_wait().is_some();
    let of_rule = items().filter(|_| is_rule).filter_map(|(index, item)| match &item.subject {
        Subject::Commit { group, partition } => {
            Some((index, SetCommit::acls_to_set(group, &partition.topic)))
        }
        _ => None,
    });
    let mut lacking = BTreeMap::<usize, Vec<Acl>>::new();
    for (item, needed) in of_steps.chain(of_rule) {
        for acl in needed.into_iter().filter(|acl| facts.lacks(acl)) {
            lacking.entry(item).or_default().push(acl);
        }
    }
    let unread = items().filter_map(|(index, item)| Some((index, forbidden(item)?.clone())));
    lacking.into_iter().map(|(item, acls)| (item, refusal(&acls))).chain(unread).collect()
}

fn forbidden(item: &Item) -> Option<&Note> {
    item.notes.iter().find(|note| note.level == Level::Refusal && note.code == FORBIDDEN)
}

fn refusal(lacking: &[Acl]) -> Note {
    let acls = text::list(lacking.iter().unique());
    let message = format!("Kafka forbids this. Grant Weir's principal {acls}, then review again.");
    Note::refusal(FORBIDDEN, message)
}

/// Refuses what would follow a forbidden item, and a throttle that only forbidden moves need.
///
/// These refusals do not name their cause, which the reader's roles may hide.
fn spread_along_steps(draft: &Draft, refusals: &mut Refusals) {
    let mut followers = BTreeMap::<usize, Vec<usize>>::new();
    for step in &draft.steps {
        let falls = match &step.when {
            When::AfterAll(first) => {
                first.iter().for_each(|item| followers.entry(*item).or_default().push(step.item));
                first.iter().any(|item| refusals.contains_key(item))
            }
            When::AfterAny(first) => are_all_refused(first, refusals),
            When::InTurn | When::Finally => false,
        };
        if falls {
            refuse(step.item, "It depends on another item, which Kafka forbids.", refusals);
        }
    }
    for (item, followers) in followers {
        let is_throttle = matches!(draft.items[item].subject, Subject::Setting { .. });
        if is_throttle && are_all_refused(&followers, refusals) {
            refuse(item, "A throttle is set only with its moves, which Kafka forbids.", refusals);
        }
    }
}

/// Half a reset is worse than none, and half a throttle slows nothing.
fn spread_over_units(request: &Request, draft: &Draft, refusals: &mut Refusals) {
    let refused = refusals.keys().map(|item| &draft.items[*item].subject).collect_vec();
    let groups: FxHashSet<_> = refused.iter().filter_map(|subject| subject.unit()).collect();
    // A topic that was asked for and is hidden has one item, and not one for each group.
    let lacks_topic = refused.iter().any(|subject| matches!(subject, Subject::Topic(_)));
    for (index, item) in draft.items.iter().enumerate() {
        let why = match (item.subject.unit(), request) {
            (Some(group), _) if lacks_topic || groups.contains(group) => {
                "A group is changed whole or not at all, and Kafka forbids a part."
            }
            (_, Request::ThrottleMoves(_)) if !refused.is_empty() => {
                "A throttle is set whole or not at all, and Kafka forbids a part."
            }
            _ => continue,
        };
        refuse(index, why, refusals);
    }
}

fn are_all_refused(items: &[usize], refusals: &Refusals) -> bool {
    !items.is_empty() && items.iter().all(|item| refusals.contains_key(item))
}

fn refuse(item: usize, why: &str, refusals: &mut Refusals) {
    refusals.entry(item).or_insert_with(|| Note::refusal(FORBIDDEN, why));
}
