//! How each kind of subject, and each kind of value, is drawn.

use weir_shared::{
    backup::Span,
    ids::Offset,
    kafka::TopicSpec,
    plan::{Item, Plan, Subject, Value},
    text,
};

use crate::{
    ui::{self, Cell, Column, Draw, Tone},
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

pub fn of(plan: &Plan, item: &Item) -> &'static Layout {
    match item.subject {
        Subject::Log(_) => &LOGS,
        Subject::Records(_) => &RESTORES,
        Subject::Commit { .. } => &COMMITS,
        Subject::Replicas(_) if plan.brokers.is_empty() => &REPLICAS,
        Subject::Replicas(_) => &MOVES,
        Subject::Dir { .. } if plan.brokers.is_empty() => &DIRS,
        Subject::Dir { .. } => &DIR_MOVES,
        Subject::Leader(_) => &LEADERS,
        Subject::Setting { .. } => &SETTINGS,
        Subject::Topic(_) | Subject::Group(_) => &WHOLE,
    }
}

pub fn value(value: Option<&Value>) -> Cell {
    match value {
        None => widgets::none(),
        Some(Value::Absent) => ui::muted("none"),
        Some(Value::LogStart(offset)) => ui::figure(offset.0),
        Some(Value::Records(records)) => ui::figure(*records),
        Some(Value::Commit(commit)) => ui::figure(commit.offset.0),
        Some(Value::Replicas(brokers)) => Chips::of(brokers).cell(),
        Some(Value::Moving(moving)) => Chips::moving(moving).cell(),
        Some(Value::Setting(value)) => ui::name(value),
        Some(Value::Dir(dir)) => widgets::path(dir),
        Some(Value::MovingDir { from, to }) => widgets::dirs(from, to),
        Some(Value::Leader(broker)) => Chips::of(&[*broker]).cell(),
        Some(Value::Temporarily(value)) => {
            ui::inline(vec![ui::name(value), ui::muted("then as before")])
        }
        Some(Value::Topic(spec)) => topic(spec, None),
        Some(Value::NewTopic(spec)) => topic(spec, Some(ui::badge(Tone::Neutral, "new, empty"))),
        Some(group @ Value::Group(_)) => ui::text(group.to_string()),
    }
}

fn topic(spec: &TopicSpec, badge: Option<Cell>) -> Cell {
    let (partitions, replicas) = spec.layout.counts();
    let counts =
        format!("{} of {}", text::count(partitions, "partition"), text::count(replicas, "replica"));
    let counts = ui::styled("nowrap", counts);
    let overrides = spec
        .overrides
        .iter()
        .map(|(key, value)| ui::styled("name muted", format!("{key}={value}")));
    ui::stack(
        [ui::inline([counts].into_iter().chain(badge).collect())]
            .into_iter()
            .chain(overrides)
            .collect(),
    )
}

fn subject(subject: &Subject) -> Cell {
    match subject {
        Subject::Log(at) | Subject::Records(at) | Subject::Replicas(at) | Subject::Leader(at) => {
            widgets::partition(at)
        }
        Subject::Dir { partition, broker } => {
            ui::inline(vec![widgets::partition(partition), Chips::of(&[*broker]).cell()])
        }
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

fn with_bytes(item: &Item) -> Vec<Cell> {
    let mut cells = before_and_after(item);
    cells.push(widgets::size(item.bytes_to_copy(), None));
    cells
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

const RESTORES: Layout = Layout {
    label: "Records",
    columns: &[
        Column::text("Partition"),
        Column::figure("Old offsets"),
        Column::figure("Restored earlier"),
        Column::figure("To restore"),
        Column::figure("New offsets"),
    ],
    cells: |item| {
        let range = |span: Span| {
            ui::text(format!("{} – {}", text::number(span.start.0), text::number(span.end.0 - 1)))
        };
        // Producers may write meanwhile, so only the least is known. A new topic has no log yet.
        let first = item.log.map_or(0, |log| log.end.0);
        let [count, offsets] = match item.is_change() {
            true => [
                ui::figure(item.records_to_restore()),
                ui::text(format!("{} or later", text::number(first))),
            ],
            false => [widgets::none(), widgets::none()],
        };
        let old = item.span.map_or_else(widgets::none, range);
        vec![subject(&item.subject), old, value(item.before.as_ref()), count, offsets]
    },
    ..LOGS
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

const MOVES: Layout = Layout {
    label: "Moves",
    columns: &[
        Column::text("Partition"),
        Column::text("Before"),
        Column::text("After"),
        Column::figure("To copy"),
    ],
    cells: |item| {
        let mut cells = with_bytes(item);
        if let (Some(moving), Some(after)) = (item.movement(), cells.get_mut(2)) {
            *after = Chips::of(&moving.target()).mark("arriving", &moving.adding).cell();
        }
        cells
    },
    ..REPLICAS
};

const DIRS: Layout = Layout { label: "Log dirs", ..REPLICAS };

const DIR_MOVES: Layout = Layout { label: "Disk moves", cells: with_bytes, ..MOVES };

const LEADERS: Layout = Layout {
    label: "Leaders",
    columns: &[Column::text("Partition"), Column::text("Leader"), Column::text("New leader")],
    ..REPLICAS
};

const SETTINGS: Layout = Layout {
    label: "Settings",
    columns: &[Column::text("Setting"), Column::text("Before"), Column::text("After")],
    cells: |item| {
        let is_rate = matches!(&item.subject, Subject::Setting { key, .. }
            if key.ends_with(".throttled.rate") || key.ends_with(".bytes.per.second"));
        let setting = |it: &Option<Value>| match it {
            Some(Value::Setting(rate)) if is_rate => {
                let rounded = rate
                    .parse()
                    .map(|bytes| ui::styled("muted nowrap", format!("({}/s)", text::bytes(bytes))));
                ui::inline([ui::name(rate)].into_iter().chain(rounded).collect())
            }
            other => value(other.as_ref()),
        };
        vec![subject(&item.subject), setting(&item.before), setting(&item.after)]
    },
    ..REPLICAS
};

const WHOLE: Layout = Layout {
    label: "Topics and groups",
    columns: &[Column::text("Name"), Column::text("Before"), Column::text("After")],
    ..REPLICAS
};
