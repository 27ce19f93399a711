//! The offset ruler: a partition's log as a bar, the part that goes hatched, each group's position
//! a marker, and a reset an arrow from the old position to the new.

use itertools::Itertools;
use leptos::prelude::*;
use weir_shared::{ids::Offset, kafka::Log, readers::Reader, text};

use crate::ui::Draw;

/// Markers closer than this, in per cent of the bar, share a label.
const LABEL_ROOM: u64 = 30;

#[derive(PartialEq)]
pub struct Ruler {
    log: Log,
    /// Everything before it goes.
    cut: Option<Offset>,
    /// One group's position, with what it has yet to read drawn darker.
    position: Option<Offset>,
    /// Where that group was before.
    from: Option<Offset>,
    /// By offset.
    readers: Vec<(Offset, String)>,
}

impl Ruler {
    pub fn of(log: Log) -> Self {
        Self { log, cut: None, position: None, from: None, readers: vec![] }
    }

    pub fn cut(self, cut: Option<Offset>) -> Self {
        Self { cut: cut.filter(|cut| *cut > self.log.start), ..self }
    }

    pub fn at(self, position: Option<Offset>) -> Self {
        Self { position, ..self }
    }

    pub fn coming_from(self, from: Option<Offset>) -> Self {
        Self { from: from.filter(|from| Some(*from) != self.position), ..self }
    }

    pub fn read_by(self, readers: &[Reader]) -> Self {
        let placed = readers.iter().filter_map(|one| Some((one.commit?, one.group.to_string())));
        Self { readers: placed.sorted_by_key(|(at, _)| *at).collect(), ..self }
    }

    /// In whole per cent, but at an end only when it is exactly there.
    fn place(&self, offset: Offset) -> u64 {
        let (along, length) = (self.log.start.distance_to(offset), self.log.records());
        match along {
            _ if along >= length => 100,
            0 => 0,
            _ => ((u128::from(along) * 100 / u128::from(length)) as u64).max(1),
        }
    }

    fn part(&self, class: &'static str, from: Offset, to: Offset) -> AnyView {
        let (left, right) = (self.place(from.min(to)), self.place(from.max(to)));
        let (left, width) = (format!("{left}%"), format!("{}%", right - left));
        view! { <i class=class style:left=left style:width=width></i> }.into_any()
    }

    fn labels(&self) -> Vec<AnyView> {
        let mut clusters = Vec::<(u64, &str, usize)>::new();
        for (offset, group) in &self.readers {
            match clusters.last_mut() {
                Some((at, _, more)) if self.place(*offset) - *at < LABEL_ROOM => *more += 1,
                _ => clusters.push((self.place(*offset), group, 0)),
            }
        }
        let label = |(at, group, more): (u64, &str, usize)| {
            let text = if more == 0 { group.into() } else { format!("{group} +{more}") };
            // Sliding a label back by its own place keeps it within the bar at both ends.
            view! { <small style:left=format!("{at}%") style:translate=format!("-{at}%")>{text}</small> }
                .into_any()
        };
        clusters.into_iter().map(label).collect()
    }

    fn description(&self) -> String {
        let number = |offset: Offset| text::number(offset.0);
        let mut parts =
            vec![format!("Log from {} to {}", number(self.log.start), number(self.log.end))];
        parts.extend(self.cut.map(|cut| format!("cut before {}", number(cut))));
        parts.extend(self.from.map(|from| format!("position before {}", number(from))));
        parts.extend(self.position.map(|at| format!("position {}", number(at))));
        if !self.readers.is_empty() {
            let readers =
                self.readers.iter().map(|(at, group)| format!("{group} at {}", number(*at)));
            parts.push(text::list(readers));
        }
        parts.join("; ")
    }
}

impl Draw for Ruler {
    fn draw(&self) -> AnyView {
        let Log { start, end } = self.log;
        let mut parts = Vec::new();
        parts.extend(self.position.map(|at| self.part("unread", at, end)));
        parts.extend(self.cut.map(|cut| self.part("cut", start, cut)));
        if let (Some(from), Some(to)) = (self.from, self.position) {
            parts.push(self.part(if to < from { "arrow back" } else { "arrow forth" }, from, to));
            parts.push(self.part("marker old", from, from));
        }
        let readers = self.readers.iter().map(|(at, _)| *at);
        let markers =
            readers.dedup_by(|a, b| self.place(*a) == self.place(*b)).chain(self.position);
        parts.extend(markers.map(|at| self.part("marker", at, at)));
        parts.extend(self.labels());
        let description = self.description();
        view! {
            <div class="ruler" role="img" aria-label=description.clone() title=description>
                <div class=if start < end { "bar" } else { "bar hollow" }>{parts}</div>
                <span>{text::number(end.0)}</span>
            </div>
        }
        .into_any()
    }
}
