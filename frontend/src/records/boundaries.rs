//! For a review: the last record that goes and the first that stays, or the first that a group
//! will read. They are read after the review is up, a few partitions at a time.

use std::sync::Arc;

use leptos::prelude::*;
use weir_shared::{
    api::PlanStatus,
    ids::TopicName,
    note::Risk,
    plan::{Item, Plan, Subject, Value},
    records::{Boundary, MAX_BOUNDARIES, Record},
};

use super::rows::{self, Listing};
use crate::{
    address,
    api::Call,
    remote::Remote,
    rights,
    ui::{self, Column, Live, Row, Tone},
};

const LABEL: &str = "Boundary records";
const ROWS: usize = 6;

/// Some of a plan's items, by their indexes, and the rows that they are expected to fill.
#[derive(Clone, Copy, PartialEq)]
struct Slice {
    first: usize,
    last: usize,
    rows: usize,
}

pub fn view(status: Arc<PlanStatus>, accepted: Signal<Vec<Risk>>) -> AnyView {
    let source = status.clone();
    let found = Memo::new(move |_| slices(&source.plan));
    let remark = Live::new(move || match &*found.read() {
        (_, None) => ui::nothing(),
        (slices, Some(refusal)) if slices.is_empty() => super::quietly(refusal),
        (_, Some(refusal)) => {
            rights::reason(format!("Some topics' records are not shown. {refusal}"))
        }
    });
    let slice = move |page: usize| found.read().0.get(page).copied();
    let content = move || {
        let all = &found.read_untracked().0;
        let tallest = all.iter().map(|it| it.rows).max().unwrap_or(1);
        section(status.clone(), accepted, Arc::new(slice), all.len(), tallest)
    };
    vec![ui::when(move || slice(0).is_some(), content), remark.view()].into_any()
}

/// The pages of those items that the person may read, and why there are others.
fn slices(plan: &Plan) -> (Vec<Slice>, Option<String>) {
    let (mut slices, mut refusal) = (Vec::<Slice>::new(), None);
    let mut checked = None::<(&TopicName, bool)>;
    for (index, item) in plan.items.iter().enumerate() {
        let (Some(rows), Some(topic)) = (height(item), item.subject.topic()) else { continue };
        if checked.is_none_or(|(last, _)| last != topic) {
            let lack = super::refusal(topic);
            checked = Some((topic, lack.is_none()));
            refusal = refusal.or(lack);
        }
        match slices.last_mut() {
            _ if checked.is_some_and(|(_, may)| !may) => {}
            Some(slice) if slice.rows + rows <= ROWS && index - slice.first < MAX_BOUNDARIES => {
                (slice.last, slice.rows) = (index, slice.rows + rows);
            }
            _ => slices.push(Slice { first: index, last: index, rows }),
        }
    }
    (slices, refusal)
}

/// The rows for an item that has a boundary.
fn height(item: &Item) -> Option<usize> {
    match (&item.subject, &item.before) {
        _ if !item.is_change() || !item.has_boundary() => None,
        (Subject::Log(_), _) => Some(2),
        (Subject::Commit { .. }, _) => Some(1),
        (Subject::Topic(_), Some(Value::Topic(spec))) => {
            Some((spec.layout.counts().0 as usize).min(ROWS))
        }
        _ => None,
    }
}

fn section(
    status: Arc<PlanStatus>,
    accepted: Signal<Vec<Risk>>,
    slice: Arc<dyn Fn(usize) -> Option<Slice> + Send + Sync>,
    pages: usize,
    tallest: usize,
) -> AnyView {
    let (page, url) = (RwSignal::new(0), address::api(&["plans", &status.plan.id, "boundaries"]));
    let remote = Remote::<Vec<Boundary>>::new(move || {
        let Slice { first, last, .. } = slice(page.get())?;
        Some(Call::get(format!("{url}?offset={first}&limit={}", last - first + 1)))
    });
    let is_capped =
        move || remote.value.read().as_ref().is_some_and(|all| all.len() == MAX_BOUNDARIES);
    let cap =
        || ui::muted(format!("At most {MAX_BOUNDARIES} partitions of a topic are shown.")).view();
    let rows = move |boundary: &Boundary| {
        let item = status.plan.items.get(boundary.item).filter(|item| height(item).is_some());
        item.map(|item| sides(boundary, item, &accepted.get())).unwrap_or_default()
    };
    let pager = || rows::partition_pager(page, Signal::stored(pages));
    let footer = vec![ui::when(is_capped, cap), (pages > 1).then(pager).into_any()].into_any();
    let listing =
        Listing::of_boundaries(LABEL, Column::text("Side"), remote, Box::new(rows), footer);
    ui::section(LABEL, None, listing.reserving(tallest))
}

fn sides(boundary: &Boundary, item: &Item, accepted: &[Risk]) -> Vec<Row> {
    let (subject, runs) = (&item.subject, item.blocker(accepted).is_none());
    let Boundary { partition, before, after, problem, .. } = boundary;
    let mut place = vec![ui::name(partition.to_string())];
    place.extend(subject.group().map(|group| ui::styled("name muted", &**group)));
    let side = |record: Option<&Record>, tone, side: &str, lack: &str| {
        let side = if runs { ui::badge(tone, side) } else { ui::badge(Tone::Warning, "left out") };
        let place = ui::inline(place.clone());
        match record {
            Some(record) => rows::row(place, &partition.topic, record, "", side),
            None => rows::vacant(place, problem.as_deref().unwrap_or(lack), side),
        }
    };
    let goes = || side(before.as_ref(), Tone::Bad, "last to go", "None: no record goes from here");
    match subject {
        Subject::Commit { .. } => {
            vec![side(after.first(), Tone::Active, "first to read", "The next to be written")]
        }
        Subject::Log(_) => {
            vec![
                goes(),
                side(after.first(), Tone::Neutral, "first to stay", "None: it is left empty"),
            ]
        }
        _ => vec![goes()],
    }
}
