//! What each broker holds before a plan's moves, and after them.

use std::sync::Arc;

use leptos::prelude::*;
use weir_shared::{api::PlanStatus, note::Risk, plan::BrokerLoad, text};

use crate::ui::{self, Column, Progress, Row, Table};

const COLUMNS: &[Column] = &[
    Column::text("Broker"),
    Column::figure("Replicas"),
    Column::figure("Replicas after"),
    Column::figure("Size"),
    Column::figure("Size after"),
    Column::wide("Share of the data after"),
];

pub fn view(status: Arc<PlanStatus>, accepted: Signal<Vec<Risk>>) -> AnyView {
    if status.plan.brokers.is_empty() {
        return ().into_any();
    }
    let count = Signal::stored(status.plan.brokers.len());
    let rows = move |range: std::ops::Range<usize>| {
        let after = status.plan.loads_after(&accepted.read());
        let total = after.iter().fold(0, |sum: u64, load| sum.saturating_add(load.bytes));
        let loads = status.plan.brokers.iter().zip(&after).skip(range.start).take(range.len());
        loads.map(|(before, after)| row(before, after, total)).collect()
    };
    Table::new("Load", COLUMNS).cards().paged(count, Box::new(rows))
}

fn row(before: &BrokerLoad, after: &BrokerLoad, total: u64) -> Row {
    let class = if before == after { "muted" } else { "strong" };
    Row::new(vec![
        ui::name(before.id.to_string()),
        ui::figure(before.replicas),
        ui::styled(class, text::number(after.replicas)),
        ui::text(text::bytes(before.bytes)),
        ui::styled(class, text::bytes(after.bytes)),
        Progress { label: "Share", done: after.bytes, total }.with_share(),
    ])
}
