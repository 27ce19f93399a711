//! Rights, checked on the request, on every item as it is planned, and again as it is applied.

use std::collections::BTreeSet;

use super::{Access, Claim, Right, Sight, lacking};
use crate::{
    api::Problem,
    ids::{ClusterName, GroupId},
    note::Note,
    ops::Draft,
    plan::{Item, Plan, Subject},
    text::count,
};

impl Access {
    /// Refuses a request as a whole: for want of its right, or for naming what is out of sight.
    pub fn admit(
        &self,
        cluster: &ClusterName,
        sight: &Sight,
        claim @ Claim { right, reach, .. }: &Claim,
    ) -> Result<(), Problem> {
        self.holds(*right, cluster, reach.whole_cluster)?;
        reach.topics.iter().try_for_each(|topic| sight.require_topic(topic))?;
        reach.groups.iter().try_for_each(|group| sight.require_group(group))?;
        self.may_copy(cluster, claim)
    }

    fn may_copy(&self, cluster: &ClusterName, claim: &Claim) -> Result<(), Problem> {
        let mut topics = claim.reach.topics.iter().filter(|_| claim.copies_records);
        topics.try_for_each(|topic| self.require_reading(cluster, topic))
    }

    /// Refuses the items on which `right` is lacking, and leaves out those that are out of sight.
    pub fn confine(&self, cluster: &ClusterName, right: Right, draft: &mut Draft) {
        let is_barred = |item: &Item| !self.allows_on(right, cluster, &item.subject);
        if !draft.items.iter().any(is_barred) {
            return;
        }
        // Deleting a group deletes every commit that it has.
        let barred =
            draft.items.iter().filter(|item| right == Right::DeleteGroups && is_barred(item));
        let kept: BTreeSet<GroupId> =
            barred.filter_map(|item| item.subject.group().cloned()).collect();
        for item in &mut draft.items {
            let place = match item.subject.group() {
                Some(group) if kept.contains(group) => " on this group and all of its topics",
                _ if is_barred(item) => " on this",
                _ => continue,
            };
            // Its values stay, so that the review and the audit trail show what was asked for.
            item.notes = vec![Note::refusal("no-right", lacking(right, place).message)];
        }
        // A broker's throttle is there for the moves, and stays as it is if none of them is left.
        let is_brokers =
            |item: &Item| item.subject.topic().is_none() && item.subject.group().is_none();
        if draft.items.iter().all(|item| is_brokers(item) || item.is_refused()) {
            let refusal =
                Note::refusal("no-right", lacking(right, " on the topics it is for").message);
            let brokers = draft.items.iter_mut().filter(|item| is_brokers(item));
            brokers.for_each(|item| item.notes = vec![refusal.clone()]);
        }
        let sight = self.sight(cluster);
        let hidden = draft.retain(|item| sight.as_ref().is_some_and(|sight| sight.shows(item)));
        if hidden > 0 {
            let items = count(hidden, "item");
            let message = format!("Left out, being outside the scope of your roles: {items}.");
            draft.notes.push(Note::warning(Note::OUT_OF_SCOPE, message));
        }
    }

    /// Whether `right` holds on all that the plan may change.
    pub fn require_on(&self, right: Right, plan: &Plan) -> Result<(), Problem> {
        self.holds(right, &plan.cluster, plan.claim.reach.whole_cluster)?;
        self.may_copy(&plan.cluster, &plan.claim)?;
        let mut open = plan.items.iter().filter(|item| !item.is_refused());
        match open.find(|item| !self.allows_on(right, &plan.cluster, &item.subject)) {
            Some(item) => Err(lacking(right, &format!(" on {}", item.subject))),
            None => Ok(()),
        }
    }

    pub fn holds(
        &self,
        right: Right,
        cluster: &ClusterName,
        throughout: bool,
    ) -> Result<(), Problem> {
        match throughout {
            true if !self.allows_throughout(right, cluster) => {
                Err(lacking(right, &format!(" on every topic of {cluster}")))
            }
            false if !self.allows(right, cluster, None, None) => {
                Err(lacking(right, &format!(" on {cluster}")))
            }
            _ => Ok(()),
        }
    }

    fn allows_on(&self, right: Right, cluster: &ClusterName, subject: &Subject) -> bool {
        match subject.topic() {
            // A broker's rate holds for every topic on it.
            None if right == Right::Throttle => self.allows_throughout(right, cluster),
            topic => self.allows(right, cluster, topic, subject.group()),
        }
    }
}

impl Sight {
    fn shows(&self, Item { subject, .. }: &Item) -> bool {
        subject.topic().is_none_or(|topic| self.topics.matches(topic))
            && subject.group().is_none_or(|group| self.groups.matches(group))
    }
}
