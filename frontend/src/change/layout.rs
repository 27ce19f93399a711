//! How each kind of subject, and each kind of value, is drawn.

use weir_shared::{
    ids::Offset,
    plan::{Item, Subject, Value},
    text,
};

use crate::{
    ui::{self, Cell, Column, Draw},
    widgets::{self, Chips, Ruler},
};

/// The table for one kind of subject, but for the columns that all tables share.
pub struct Layout {
    pub label: &'static str,
    pub columns: &'static [Column],
    pub cells: fn(&Item) -> Vec<Cell>,
    /// The column of what was read back.
    pub proof: Column,
}

pub fn of(subject: &Subject) -> &'static Layout {
    match subject {
        Subject::Log(_) => &LOGS,
        Subject::Commit { .. } => &COMMITS,
        Subject::Replicas(_) => &REPLICAS,
        Subject::Setting { .. } => &SETTINGS,
        Subject::Topic(_) | Subject::Group(_) => &WHOLE,
    }
}

pub fn value(value: Option<&Value>) -> Cell {
    match value {
        None => widgets::none(),
        Some(Value::Absent) => ui::muted("none"),
        Some(Value::LogStart(offset)) => ui::figure(offset.0),
        Some(Value::Commit(commit)) => ui::figure(commit.offset.0),
        Some(Value::Replicas(brokers)) => Chips::of(brokers).cell(),
        Some(Value::Moving(moving)) => Chips::moving(moving).cell(),
        Some(Value::Setting(value)) => ui::name(value),
    }
}

fn subject(subject: &Subject) -> Cell {
    match subject {
        Subject::Log(at) | Subject::Replicas(at) => widgets::partition(at),
        Subject::Commit { group, partition } => {
            ui::inline(vec![widgets::partition(partition), ui::styled("name muted", &**group)])
        }
        Subject::Setting { resource, key } => {
            ui::inline(vec![ui::name(key), ui::muted(format!("on {resource}"))])
        }
        Subject::Topic(name) => ui::inline(vec![ui::muted("topic"), ui::name(&**name)]),
        Subject::Group(id) => ui::inline(vec![ui::muted("group"), ui::name(&**id)]),
    }
}

fn before_and_after(item: &Item) -> Vec<Cell> {
    vec![subject(&item.subject), value(item.before.as_ref()), value(item.after.as_ref())]
}

const LOGS: Layout = Layout {
    label: "Partitions",
    columns: &[
        Column::text("Partition"),
        Column::figure("Start"),
        Column::figure("New start"),
        Column::figure("Deleted"),
        Column::wide("Log"),
    ],
    proof: Column::figure("Read back"),
    cells: |item| {
        let (_, cut) = item.offsets();
        let ruler = |log| Ruler::of(log).cut(cut).read_by(&item.readers).cell();
        let mut cells = before_and_after(item);
        cells.push(cut.map_or_else(widgets::none, |_| ui::figure(item.advance())));
        cells.push(item.log.map_or_else(widgets::none, ruler));
        cells
    },
};

const COMMITS: Layout = Layout {
    label: "Offsets",
    columns: &[
        Column::text("Partition"),
        Column::figure("Offset"),
        Column::figure("New offset"),
        Column::figure("Lag"),
        Column::figure("New lag"),
        Column::text("Effect"),
        Column::wide("Log"),
    ],
    proof: Column::figure("Read back"),
    cells: |item| {
        let (before, after) = item.offsets();
        let lag = |at: Option<Offset>| {
            widgets::count(item.log.zip(at).map(|(log, at)| log.lag(at)), None)
        };
        let effect = match (item.rewind(), item.advance()) {
            (0, 0) => widgets::none(),
            (0, skipped) => ui::styled("nowrap", format!("{} skipped", text::number(skipped))),
            (again, _) => ui::styled("nowrap", format!("{} read again", text::number(again))),
        };
        let ruler = |log| Ruler::of(log).at(after.or(before)).coming_from(before).cell();
        let mut cells = before_and_after(item);
        cells.extend([lag(before), lag(after), effect, item.log.map_or_else(widgets::none, ruler)]);
        cells
    },
};

const REPLICAS: Layout = Layout {
    label: "Replicas",
    columns: &[Column::text("Partition"), Column::text("Before"), Column::text("After")],
    proof: Column::text("Read back"),
    cells: before_and_after,
};

const SETTINGS: Layout = Layout {
    label: "Settings",
    columns: &[Column::text("Setting"), Column::text("Before"), Column::text("After")],
    ..REPLICAS
};

const WHOLE: Layout = Layout {
    label: "Topics and groups",
    columns: &[Column::text("Name"), Column::text("Before"), Column::text("After")],
    ..REPLICAS
};
