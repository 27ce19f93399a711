//! The backups that deletions have taken, until they expire.

use leptos::prelude::*;
use weir_shared::{access::Right, backup::BackupRow, text};

use super::list::List;
use crate::{
    address::{self, Address},
    api::Call,
    change::Sender,
    console::{cluster, console},
    key,
    ops::restore_records,
    rights,
    ui::{self, Column, Draw, Frame, Live, Row},
    widgets,
};

const COLUMNS: &[Column] = &[
    Column::text("Topic").sorted("topic"),
    Column::figure("Records").sorted("-records"),
    Column::figure("Size").sorted("-bytes"),
    Column::text("Taken").sorted("-created"),
    Column::text("Expires").sorted("expires"),
    Column::figure("Action"),
];

pub fn page() -> AnyView {
    let list = List {
        label: "Backups",
        noun: "backup",
        search_label: "Search backups",
        columns: COLUMNS,
        cards: true,
        default_sort: "-created",
        empty: (
            "This cluster has no backups",
            "Turn on “Back up first” in the review of a deletion.",
        ),
    };
    let (sender, refusal) = (Sender::new(), || rights::refusal(Right::ReadRecords, false));
    let forbidden = Live::new(move || refusal().map_or_else(ui::nothing, rights::reason));
    let table = ui::when(move || refusal().is_none(), move || list.view(move |it| row(it, sender)));
    Frame::new("Backups").around(vec![forbidden.view(), sender.failure(), table].into_any())
}

fn row(backup: &BackupRow, sender: Sender) -> Row {
    let run = ui::link("", "Run", Address::Run(backup.run.clone()).href());
    let by = ui::inline(vec![run, ui::muted(format!("by {}", backup.actor))]);
    let left = ui::text(format!("in {}", console().time_until(backup.expires_at)));
    let cells = vec![
        ui::stack(vec![widgets::topic(&backup.topic), ui::styled("name muted", &*backup.id)]),
        ui::figure(backup.records),
        ui::text(text::bytes(backup.bytes)),
        ui::stack(vec![ui::time(backup.created_at.0), by]),
        ui::stack(vec![left, ui::styled("time muted", ui::time_text(backup.expires_at.0))]),
        Actions { id: backup.id.to_string(), sender }.cell(),
    ];
    Row::keyed(&backup.id, cells)
}

struct Actions {
    id: String,
    sender: Sender,
}

impl PartialEq for Actions {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Draw for Actions {
    fn draw(&self) -> AnyView {
        let (id, sender, console) = (self.id.clone(), self.sender, console());
        let restore = restore_records::FORM.link_as("Restore", "button small", &[("backup", &id)]);
        let file = key::signed(address::cluster_api(&cluster(), &["backups", &id, "download"]));
        let download = view! { <a class="button small" href=file download="">"Download"</a> };
        let delete = move || {
            let call = Call::act(&["clusters", &cluster(), "backups", &id, "delete"]);
            let refresh_lists = move |_: &str| {
                console.run_changed.notify();
                Ok(())
            };
            sender.call(call, Box::new(refresh_lists));
        };
        let delete = ui::twice("Delete", "Delete for good", sender.busy.into(), Box::new(delete));
        ui::block("inline", vec![restore.view(), download.into_any(), delete])
    }
}
