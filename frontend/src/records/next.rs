//! For a group's page: what it will read next where it is stuck, or on a partition that is asked for.

use std::sync::Arc;

use leptos::prelude::*;
use weir_shared::{
    ids::{GroupId, TopicPartition},
    ops::reset_offsets::Target,
    records::{Boundary, NextRecords, Record},
    views::{GroupDetail, GroupPartition},
};

use super::{
    actions, detail,
    rows::{self, Listing},
    spot::{self, Spot},
};
use crate::{
    address,
    api::Call,
    change::Sender,
    console::cluster,
    remote::Remote,
    router,
    ui::{self, Cell, Column, Draw, Live, Row},
};

const LABEL: &str = "Next records";
/// The parameter of the address that names the partition asked for.
const ASKED: &str = "next";
const PARTITIONS: usize = 2;
const RECORDS: usize = 5;

/// For a partition's row: a button that shows its next records, if it has any.
pub fn ask_next(group: &GroupId, it: &GroupPartition) -> Cell {
    match it.lag {
        Some(1..) if address::fits_a_path(group) => Ask(it.topic.partition(it.partition)).cell(),
        _ => ui::nothing(),
    }
}

#[derive(PartialEq)]
struct Ask(TopicPartition);

impl Draw for Ask {
    fn draw(&self) -> AnyView {
        let at = spot::partition_param(&self.0);
        ui::button("button small", LABEL, false, move || {
            router::set_params(&[(ASKED, &at)]);
            window().scroll_to_with_x_and_y(0.0, 0.0);
        })
    }
}

/// They are read again when the list of partitions changes, and never because a commit moves.
pub fn next(
    group: Signal<Arc<GroupDetail>>,
    stuck: Box<dyn Fn() -> Vec<TopicPartition> + Send + Sync>,
) -> AnyView {
    let (id, asked) = (group.get_untracked().name.clone(), router::param(ASKED));
    let wanted = Memo::new(move |_| {
        let asked = spot::partition(&asked.read());
        let others = stuck().into_iter().filter(|at| Some(at) != asked.as_ref());
        let (mut readable, mut refusal) = (Vec::new(), None);
        for at in asked.clone().into_iter().chain(others) {
            match super::refusal(&at.topic) {
                None => readable.push(at),
                lack => refusal = lack,
            }
        }
        (readable, refusal)
    });
    let remark =
        Live::new(move || wanted.read().1.as_deref().map_or_else(ui::nothing, super::quietly));
    let (detail, has_route) = (detail::view(Some(id.clone())), address::fits_a_path(&id));
    let content = move || section(id.clone(), wanted, asked);
    let has_any = move || has_route && !wanted.read().0.is_empty();
    vec![ui::when(has_any, content), remark.view(), detail].into_any()
}

fn section(
    id: GroupId,
    wanted: Memo<(Vec<TopicPartition>, Option<String>)>,
    asked: Memo<String>,
) -> AnyView {
    let (page, again, sender) = (RwSignal::new(0), Trigger::new(), Sender::new());
    let pages = Signal::derive(move || wanted.read().0.len().div_ceil(PARTITIONS));
    Effect::new(move || {
        asked.track();
        if page.get_untracked() > 0 {
            page.set(0);
        }
    });
    let url = address::cluster_api(&cluster(), &["groups", &id, "records"]);
    let remote = Remote::<Vec<Boundary>>::new(move || {
        again.track();
        let page = page.get().min(pages.get().saturating_sub(1));
        let partitions = wanted.read().0.chunks(PARTITIONS).nth(page)?.to_vec();
        Some(Call::post(url.clone(), &NextRecords { partitions, limit: Some(RECORDS) }))
    });
    let rows = move |boundary: &Boundary| rows(&id, boundary, sender);
    let pager = ui::when(move || pages.get() > 1, move || rows::partition_pager(page, pages));
    let listing =
        Listing::of_boundaries(LABEL, Column::figure("Action"), remote, Box::new(rows), pager);
    let hint = "A commit often stands some way before the record that fails. \
                A partition's name leads further on.";
    let again = ui::button("button small", "Read again", false, move || again.notify());
    let parts =
        vec![sender.failure(), listing.view(), ui::toolbar(vec![ui::muted(hint).view(), again])];
    ui::section(LABEL, None, parts.into_any())
}

fn rows(group: &GroupId, boundary: &Boundary, sender: Sender) -> Vec<Row> {
    let at = &boundary.partition;
    let query = [("partitions", &*at.partition.to_string()), ("from", "group"), ("at", group)];
    let place = ui::link("name", at.to_string(), super::href(&at.topic, &query));
    let row = |record: &Record| {
        let spot = Spot { at: at.clone(), offset: record.offset };
        let skip = Skip { spot, group: group.to_string(), sender }.cell();
        rows::row(place.clone(), &at.topic, record, "", skip)
    };
    match &boundary.after[..] {
        [] => {
            let reason = boundary.problem.as_deref().unwrap_or("None: it has read them all");
            vec![rows::vacant(place, reason, ui::nothing())]
        }
        records => records.iter().map(row).collect(),
    }
}

struct Skip {
    spot: Spot,
    group: String,
    sender: Sender,
}

/// A table has one group and one sender.
impl PartialEq for Skip {
    fn eq(&self, other: &Self) -> bool {
        self.spot == other.spot
    }
}

impl Draw for Skip {
    fn draw(&self) -> AnyView {
        let (spot, group) = (self.spot.clone(), self.group.clone().into());
        actions::reset("button small", "Skip", spot, group, Target::Past, self.sender)
    }
}
