//! How a group, or each group of a topic, stands by the server's history.

use leptos::prelude::*;
use weir_shared::{
    ids::{GroupId, TopicName, TopicPartition},
    text,
    views::{Health, Status, Trend},
};

use crate::{
    address,
    api::Call,
    remote::Remote,
    ui::{self, Cell, Live, Tone},
    widgets,
};

/// How many warnings about retention are spelt out.
const WARNINGS: usize = 5;

#[derive(Clone)]
pub enum Of {
    Group(GroupId),
    Topic(TopicName),
}

#[derive(Clone, Copy)]
pub struct Standing {
    pub of: StoredValue<Of>,
    trend: Remote<Trend>,
}

impl Of {
    pub fn has_trend(&self) -> bool {
        address::fits_a_path(self.path()[1])
    }

    pub fn trend(&self, query: &[(&str, &str)]) -> Call {
        Call::cluster(&self.path(), query)
    }

    fn path(&self) -> [&str; 3] {
        match self {
            Self::Group(id) => ["groups", id, "trend"],
            Self::Topic(name) => ["topics", name, "trend"],
        }
    }
}

impl Standing {
    pub fn new(of: Of) -> Self {
        // How it stands does not depend on the window, and a short one costs least.
        let call = of.has_trend().then(|| of.trend(&[("seconds", "60")]));
        Self { of: StoredValue::new(of), trend: Remote::new(move || call.clone()?.live()) }
    }

    /// The status, the lag in time, and the time to catch up.
    pub fn facts(self) -> [Cell; 3] {
        let health = self.trend.value.get().map(|trend| trend.health.clone()).unwrap_or_default();
        let catch_up = health.catch_up_seconds.map(|it| format!("about {}", text::duration(it)));
        [
            ui::fact("Status", status(health.status)),
            ui::fact("Behind by", behind(&health)),
            catch_up.map_or_else(ui::nothing, |it| ui::fact("Catches up in", ui::text(it))),
        ]
    }

    /// The status and the lag in time of one partition of a group, or of one group of a topic.
    pub fn cells(self, is_it: &dyn Fn(&Health) -> bool) -> [Cell; 2] {
        let trend = self.trend.value.get();
        match trend.iter().flat_map(|trend| &trend.parts).find(|part| is_it(part)) {
            Some(part) => [status(part.status), behind(part)],
            None => [widgets::none(), widgets::none()],
        }
    }

    /// The partitions on which a group is stuck.
    pub fn stuck(self) -> Vec<TopicPartition> {
        let trend = self.trend.value.get();
        let parts = trend.iter().flat_map(|trend| &trend.parts);
        let stuck = parts.filter(|part| part.status == Status::Stuck);
        stuck.filter_map(|part| Some(part.topic.as_ref()?.partition(part.partition?))).collect()
    }

    /// A group's topics, or a topic's groups.
    pub fn names(self) -> Vec<String> {
        let Some(trend) = self.trend.value.get() else { return vec![] };
        let is_group = matches!(*self.of.read_value(), Of::Group(_));
        let name = |part: &Health| match is_group {
            true => part.topic.as_deref().map(String::from),
            false => part.group.as_deref().map(String::from),
        };
        let mut names: Vec<_> = trend.parts.iter().filter_map(name).collect();
        names.dedup();
        names
    }

    /// Of unread records that retention is about to remove, or has removed.
    pub fn warnings(self) -> AnyView {
        let notice = move || {
            let trend = self.trend.value.get();
            let all = trend.as_ref().map_or(&[][..], |trend| &trend.warnings);
            if all.is_empty() {
                return ui::nothing();
            }
            let more = all.len().checked_sub(WARNINGS + 1);
            let more =
                more.map(|it| ui::muted(format!("And {} more.", text::number(it as u64 + 1))));
            let lines = all.iter().take(WARNINGS).map(ui::text).chain(more);
            ui::notice(Tone::Warning, "Retention", ui::stack(lines.collect()))
        };
        Live::new(notice).view()
    }
}

pub fn status(status: Status) -> Cell {
    let tone = match status {
        Status::Unknown => {
            return ui::hinted("unknown", "There is too little history to tell.".into());
        }
        Status::CaughtUp | Status::CatchingUp => Tone::Active,
        Status::Stopped => Tone::Neutral,
        Status::FallingBehind => Tone::Warning,
        Status::Stuck => Tone::Bad,
    };
    ui::badge(tone, status.to_string())
}

/// How long the oldest unread record has waited.
fn behind(health: &Health) -> Cell {
    let bound = if health.at_least { "over " } else { "" };
    let words = health.lag_seconds.map(|seconds| format!("{bound}{}", text::duration(seconds)));
    words.map_or_else(widgets::none, ui::text)
}
