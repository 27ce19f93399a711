//! For the review of a skip: every record that the group passes over.

use leptos::prelude::*;
use weir_shared::{
    ids::{Offset, TopicPartition},
    ops::{
        Request,
        reset_offsets::{ResetOffsets, Target},
    },
    plan::{Plan, Subject},
    records::{Record, RecordPage, RecordQuery, Start},
    text,
};

use super::rows::{self, Listing, Turn};
use crate::{
    address,
    api::Call,
    console::cluster,
    remote::Remote,
    ui::{self, Column, Live, Tone},
};

const LABEL: &str = "Records passed over";
const AT_A_TIME: u64 = 10;

#[derive(Clone)]
struct Skip {
    at: TopicPartition,
    /// Where the group stands.
    from: Offset,
    named: Offset,
}

pub fn view(plan: &Plan) -> AnyView {
    let Some(skip) = Skip::of(plan) else { return ().into_any() };
    // The boundaries, which follow, say why nothing is shown.
    super::guarded(skip.at.topic.clone(), |_| ui::nothing(), Box::new(move || skip.clone().view()))
}

impl Skip {
    /// Also for a skip that is refused until the group has stopped.
    fn of(plan: &Plan) -> Option<Self> {
        let Request::ResetOffsets(ResetOffsets { to: Target::Past(named), .. }) = plan.request
        else {
            return None;
        };
        let item = plan.items.first()?;
        let Subject::Commit { partition, .. } = &item.subject else { return None };
        let (log, commit) = (item.log?, item.offsets().0?);
        let from = log.clamp(commit);
        (from <= named && named < log.end).then(|| Self { at: partition.clone(), from, named })
    }

    /// It opens on the last page, which has the record that was named.
    fn view(self) -> AnyView {
        let Self { at, from, named } = self;
        let offsets = from.distance_to(named) + 1;
        let (start, limit) = (RwSignal::new(Start::Newest), offsets.min(AT_A_TIME) as usize);
        let url = address::cluster_api(&cluster(), &["topics", &at.topic, "records"]);
        let query = RecordQuery {
            partitions: vec![at.partition],
            end: Some(Offset(named.0 + 1)),
            limit: Some(limit),
            ..RecordQuery::default()
        };
        let Remote { value, problem } = Remote::<RecordPage>::new(move || {
            Some(Call::post(url.clone(), &RecordQuery { start: start.get(), ..query.clone() }))
        });
        let page = move || value.get().filter(|_| problem.read().is_none());
        let row = move |record: &Record| {
            let effect = match record.offset == named {
                true => ui::badge(Tone::Active, "the one named"),
                false => ui::badge(Tone::Warning, "also skipped"),
            };
            rows::row(ui::name(at.to_string()), &at.topic, record, "", effect)
        };
        let rows = move || {
            let Some(page) = page() else { return vec![] };
            page.records.iter().filter(|it| it.offset >= from).map(&row).collect()
        };
        let turn = |label, cursor: fn(&RecordPage, Offset) -> Option<String>| -> Turn {
            let cursor = move || cursor(&*value.get()?, from);
            let go = move || _ = cursor().map(|cursor| start.set(Start::Cursor(cursor)));
            (label, Box::new(move || cursor().is_some()), Box::new(go))
        };
        let older = turn("Older", |page, from| {
            page.older.clone().filter(|_| page.records.first().is_none_or(|it| it.offset > from))
        });
        let newer = turn("Newer", |page, _| (page.remaining > 0).then(|| page.newer.clone()));
        let notes = move || page().map(|page| page.notes.join(" ")).unwrap_or_default();
        let otherwise = move || {
            let empty =
                ui::inline(vec![ui::muted("These offsets hold no record."), ui::text(notes())]);
            rows::state(problem.read().as_ref(), value.read().is_some(), empty)
        };
        let pager = || rows::pager(Live::new(move || ui::text(notes())).view(), [older, newer]);
        let listing = Listing {
            label: LABEL,
            last: Column::text("Effect"),
            rows: Box::new(rows),
            otherwise: Box::new(otherwise),
            footer: (offsets > AT_A_TIME).then(pager).into_any(),
        };
        let [first, last] = [from, named].map(|it| text::number(it.0));
        let extent = match offsets {
            1 => format!("Offset {last} alone"),
            _ => format!("Offsets {first} to {last}: the group stands before the one named"),
        };
        ui::section(LABEL, Some(ui::muted(extent)), listing.reserving(limit))
    }
}
