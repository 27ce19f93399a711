//! The backup of a deletion: the choice on its review, and the way to it from its result.

use leptos::prelude::*;
use weir_shared::{run::Run, text};

use super::review::Review;
use crate::{
    address::{Place, with_query},
    ops::restore_records,
    ui::{self, Cell, Live, Tone},
};

/// Nothing, unless the plan deletes records.
pub fn offer(review: Review) -> AnyView {
    let Some(offer) = review.with(|plan| plan.backup_offer(&[])) else { return ().into_any() };
    let flip = move || {
        review
            .with(|plan| review.sender.replan(&plan.request.clone().with_backup(!offer.is_chosen)));
    };
    // Accepting a risk lets more records go.
    let size = move || {
        let offer = review.with(|plan| plan.backup_offer(&review.accepted.read()));
        match offer.and_then(|offer| offer.bytes) {
            Some(0) => ui::nothing(),
            Some(bytes) => ui::badge(Tone::Neutral, format!("about {}", text::bytes(bytes))),
            None => ui::badge(Tone::Neutral, "size unknown"),
        }
    };
    let meaning = match offer.is_chosen {
        true => {
            "Nothing is deleted unless its backup can be read back. Undo then restores the records."
        }
        false => "Without a backup, the records are gone for good.",
    };
    let parts = vec![
        ui::switch("Back up first", offer.is_chosen, review.sender.busy.into(), Box::new(flip)),
        Live::new(size).view(),
        ui::muted(meaning).view(),
    ];
    ui::block("toolbar offer", parts)
}

/// Nothing, until the run has a backup.
pub fn of_run(run: &Run) -> Cell {
    let (words, label) = match run.backups.len() {
        0 => return ui::nothing(),
        1 => ("A backup was taken and read back.".into(), "See the backup"),
        count => (
            format!("{count} backups, one for each topic, were taken and read back."),
            "See the backups",
        ),
    };
    let list = with_query(Place::Backups.href(&run.plan.cluster), &[("search", &run.id)]);
    let mut cells = vec![ui::aside(ui::Icon::BOX, words), ui::link("button small", label, list)];
    if let ([only], true) = (&run.backups[..], run.can_be_undone()) {
        let preset = [("backup", &**only), ("to", "other")];
        cells.push(restore_records::FORM.link_as(
            "Restore to another topic",
            "button small",
            &preset,
        ));
    }
    ui::group("toolbar offer", cells)
}
