//! Holding what the witness finds against the reviewed plan, and against what Weir reported.

use anyhow::{Result, ensure};
use serde_json::Value;

use super::promise::{Progress, Promise, changes, fact, is_throttle};
use super::site::{elements, text};
use crate::witness::Picture;

pub struct Evidence<'a> {
    pub plan: &'a Value,
    pub at_review: Picture,
    pub at_apply: Picture,
    pub now: Picture,
    /// Each finished run that Weir has shown for the plan, with where it did.
    pub reports: Vec<(&'static str, Value)>,
    /// The topic that another client went to after the review.
    pub drifted: Option<String>,
    /// Kafka then chooses other leaders by itself.
    pub has_lost_a_broker: bool,
}

impl Evidence<'_> {
    /// Fails with every breach that it finds.
    pub fn judge(mut self) -> Result<()> {
        self.forget_kafkas_own_choices();
        let mut breaches = self.overwritten_drift();
        let mut promises = Vec::new();
        for (index, item) in elements(&self.plan["items"]).iter().enumerate() {
            // The first is a refusal. The second has just been forgotten.
            if item["after"].is_null()
                || (self.has_lost_a_broker && item["subject"].get("leader").is_some())
            {
                continue;
            }
            let promise = Promise::of(item, &self.at_apply)?;
            breaches.extend(self.breaches_of(index, &promise));
            promises.push(promise);
        }
        let is_planned = |name: &str| {
            !name.split(' ').next().is_some_and(|topic| topic.ends_with("bystander"))
                && (promises.iter().any(|promise| promise.owns(name)) || self.is_new_group(name))
        };
        let unplanned = changes(&self.at_apply, &self.now).filter(|name| !is_planned(name));
        breaches.extend(unplanned.map(|name| format!("beyond the plan: {}", self.story(name))));
        ensure!(breaches.is_empty(), "{}", breaches.join("\n"));
        Ok(())
    }

    fn breaches_of(&self, index: usize, promise: &Promise) -> Vec<String> {
        let Progress { is_untouched, is_reached, is_half_way } =
            promise.progress(&self.at_apply, &self.now);
        let story = self.story(promise.name());
        if !(is_untouched || is_reached || is_half_way) {
            return vec![format!("neither as before nor as planned: {story}")];
        }
        if self.reports.is_empty() && !is_untouched {
            return vec![format!("changed with no run on record: {story}")];
        }
        let lie = |(source, run): &(&str, Value)| {
            let result = &run["results"][index];
            let (outcome, reason) = (text(&result["outcome"]), text(&result["reason"]));
            let is_true = match outcome {
                "verified" => is_reached,
                // An item that the review showed as done has no step, and is not read again.
                "unchanged" => is_untouched && (is_reached || self.drifted.is_some()),
                "skipped" => is_untouched,
                "failed" => is_untouched || is_half_way,
                "unknown" => true,
                _ => false,
            };
            (!is_true).then(|| format!("{source} says {outcome} ({reason}), but {story}"))
        };
        self.reports.iter().filter_map(lie).collect()
    }

    /// A move that another client starts may get the throttle that was reviewed for its topic.
    fn overwritten_drift(&self) -> Vec<String> {
        let Some(topic) = &self.drifted else { return vec![] };
        let is_theirs = |name: &&String| {
            self.at_review.get(*name) != self.at_apply.get(*name)
                || (name.starts_with(&format!("{topic} "))
                    && (self.at_apply.contains_key(*name) || !is_throttle(name)))
        };
        let overwritten = changes(&self.at_apply, &self.now).filter(is_theirs);
        overwritten
            .map(|name| format!("done although it was stale: {}", self.story(name)))
            .collect()
    }

    /// Kafka creates a group with its first commit.
    fn is_new_group(&self, name: &str) -> bool {
        let Some(group) = name.strip_prefix("group ") else { return false };
        let commits = |item: &Value| item["subject"]["commit"]["group"] == group;
        !self.at_apply.contains_key(name) && elements(&self.plan["items"]).iter().any(commits)
    }

    /// Leaders and log directories follow from other changes, so they count only in their own plans.
    fn forget_kafkas_own_choices(&mut self) {
        let items = elements(&self.plan["items"]);
        let is_about = |kind| items.iter().any(|item| item["subject"].get(kind).is_some());
        let (leaders, dirs) = (is_about("leader") && !self.has_lost_a_broker, is_about("dir"));
        for picture in [&mut self.at_review, &mut self.at_apply, &mut self.now] {
            picture.retain(|name, _| {
                (leaders || !name.ends_with(" leader")) && (dirs || !name.contains(" dir "))
            });
        }
    }

    fn story(&self, name: &str) -> String {
        format!("{name} was {} and is {}", fact(&self.at_apply, name), fact(&self.now, name))
    }
}
