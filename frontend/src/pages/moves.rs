//! The moves in flight, between brokers and between disks.

use leptos::prelude::*;
use weir_shared::{
    access::Right,
    ids::TopicPartition,
    kafka::Move,
    text,
    views::{self, DiskMoveRow, MoveRow, Overview},
};

use super::list::List;
use crate::{
    api::Call,
    change::Sender,
    ops::{
        cancel_all, cancel_moves, clear_throttles, elect_leaders, generate_moves, start_moves,
        throttle_moves,
    },
    remote::Remote,
    rights,
    ui::{self, Cell, Column, Draw, Frame, Progress, Row, Tab, Tone},
    widgets::{self, Chips},
};

pub const COLUMNS: &[Column] = &columns("Replicas");
const DISK_COLUMNS: &[Column] = &columns("Log dir");

const BETWEEN_BROKERS: List = List {
    label: "Moves",
    noun: "move",
    search_label: "Search by topic",
    columns: COLUMNS,
    cards: true,
    default_sort: "name",
    empty: ("No partition is being moved", "A reassignment appears here whichever tool starts it."),
};

const BETWEEN_DISKS: List = List {
    label: "Disk moves",
    noun: "disk move",
    columns: DISK_COLUMNS,
    empty: ("No replica is changing disks", "A file with log_dirs starts such a move."),
    ..BETWEEN_BROKERS
};

type Ticked = RwSignal<Vec<TopicPartition>>;

pub fn page() -> AnyView {
    let (ticked, sender): (Ticked, _) = (RwSignal::new(vec![]), Sender::new());
    let tick = move |at: &TopicPartition| {
        ui::group("ticked", vec![Tick { at: at.clone(), ticked }.cell(), widgets::partition(at)])
    };
    let tabs = ui::tabs(vec![
        Tab::new("Between brokers", move || BETWEEN_BROKERS.view(move |it| row_headed(it, &tick))),
        Tab::new("Between disks", move || BETWEEN_DISKS.view(move |it| disk_row(it, &tick))),
    ]);
    let label = Signal::derive(move || match ticked.read().len() {
        0 => "Cancel ticked".into(),
        count => format!("Cancel {} ticked", text::number(count as u64)),
    });
    let idle = Signal::derive(move || ticked.read().is_empty() || sender.busy.get());
    let cancel = move || sender.plan(&cancel_moves::of(ticked.get()));
    let mut tools = vec![
        ui::unless_refused(
            "button",
            "Cancel ticked",
            Box::new(|| rights::refusal(Right::CancelMoves, false)),
            Box::new(move || ui::button("button", label, idle, cancel)),
        ),
        cancel_moves::FORM.link_as("Cancel from a file", "button", &[("which", "file")]).view(),
    ];
    let forms = [throttle_moves::FORM, clear_throttles::FORM, elect_leaders::FORM];
    tools.extend(forms.map(|form| form.link("button", &[]).view()));
    let tools = view! { <div class="actions">{tools}</div> }.into_any();
    Frame::new("Moves")
        .action(start_moves::FORM.link("button", &[]).view())
        .action(generate_moves::FORM.link("button", &[]).view())
        .action(cancel_all::button("button primary"))
        .around(vec![totals(), tools, sender.failure(), tabs].into_any())
}

pub fn row(it: &MoveRow) -> Row {
    row_headed(it, &widgets::partition)
}

const fn columns(places: &'static str) -> [Column; 7] {
    [
        Column::text("Partition").sorted("name"),
        Column::text(places),
        Column::figure("Copied").sorted("-bytes_copied"),
        Column::figure("To copy").sorted("-bytes_to_copy"),
        Column::figure("Rate").sorted("-rate"),
        Column::figure("Time left").sorted("-seconds_left"),
        Column::wide("Progress"),
    ]
}

fn totals() -> AnyView {
    let overview = Remote::<Overview>::new(|| Call::cluster(&[], &[]).live());
    overview.show(|data| {
        ui::facts("tiles", move || {
            let it = data.get();
            let idle = it.moves + it.disk_moves == 0;
            let [copied, to_copy, rate, left] =
                figures(&it.progress).map(|cell| if idle { widgets::none() } else { cell });
            let stalled = it.progress.stalled.as_ref();
            let moves =
                it.moves_gap.as_ref().map_or_else(|| ui::figure(it.moves), widgets::missing);
            vec![
                ui::fact("Between brokers", moves),
                ui::fact("Between disks", ui::figure(it.disk_moves)),
                ui::fact("Copied", copied),
                ui::fact("To copy", to_copy),
                ui::fact("Rate", rate),
                ui::fact(
                    "Time left",
                    stalled.map_or(left, |it| ui::inline(vec![ui::badge(Tone::Warning, it)])),
                ),
            ]
        })
    })
}

fn row_headed(it: &MoveRow, head: &dyn Fn(&TopicPartition) -> Cell) -> Row {
    let at = it.topic.partition(it.partition);
    let moving = Move {
        replicas: it.replicas.clone(),
        adding: it.adding.clone(),
        removing: it.removing.clone(),
    };
    let chips = Chips::moving(&moving).mark("down", &it.down).cell();
    Row::keyed(&at.to_string(), cells(head(&at), chips, &it.progress))
}

fn disk_row(it: &DiskMoveRow, head: &dyn Fn(&TopicPartition) -> Cell) -> Row {
    let at = it.topic.partition(it.partition);
    let head = ui::inline(vec![head(&at), Chips::of(&[it.broker]).cell()]);
    let places = widgets::dirs(&it.from, &it.to);
    Row::keyed(&format!("{at} on broker {}", it.broker), cells(head, places, &it.progress))
}

fn cells(head: Cell, places: Cell, it: &views::Progress) -> Vec<Cell> {
    let progress = match (&it.stalled, it.bytes_copied, it.bytes_to_copy) {
        (Some(cause), ..) => ui::stack(vec![
            ui::inline(vec![ui::badge(Tone::Warning, "stalled")]),
            ui::styled("cause", cause),
        ]),
        (_, Some(done), Some(total @ 1..)) => {
            Progress { label: "Copied", done, total }.with_share()
        }
        (_, _, Some(0)) => ui::muted("nothing to copy"),
        _ => widgets::unknown(),
    };
    [head, places].into_iter().chain(figures(it)).chain([progress]).collect()
}

/// Copied, to copy, rate and time left.
fn figures(it: &views::Progress) -> [Cell; 4] {
    let size = |bytes: Option<u64>| bytes.map(text::bytes).map_or_else(widgets::unknown, ui::text);
    [
        size(it.bytes_copied),
        size(it.bytes_to_copy),
        it.rate.map_or_else(widgets::none, |rate| ui::text(text::bytes(rate) + "/s")),
        it.seconds_left.map(text::duration).map_or_else(widgets::none, ui::text),
    ]
}

#[derive(PartialEq)]
struct Tick {
    at: TopicPartition,
    ticked: Ticked,
}

impl Draw for Tick {
    fn draw(&self) -> AnyView {
        let (at, own, ticked) = (self.at.clone(), self.at.clone(), self.ticked);
        let label = ui::styled("unseen", format!("Tick {at}")).view();
        let set = move |on: bool| {
            ticked.update(|all| {
                all.retain(|one| *one != own);
                all.extend(on.then(|| own.clone()));
            });
        };
        ui::checkbox(label, Signal::derive(move || ticked.read().contains(&at)), Box::new(set))
    }
}
