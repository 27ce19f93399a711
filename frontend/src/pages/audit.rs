//! The audit trail: who did what, who was refused, and who signed in.

use std::sync::Arc;

use js_sys::Date;
use leptos::{html::Input, prelude::*};
use strum::VariantArray;
use weir_shared::{
    access::Right,
    api::Page,
    audit::{AuditEntry, AuditEvent},
    text,
};

use crate::{
    address::{self, Address},
    api::Call,
    console::console,
    key,
    remote::Remote,
    rights, router,
    ui::{self, Column, Frame, Live, PAGE, Row, Rows, Table, Tone},
    widgets,
};

pub const TITLE: &str = "Audit trail";

/// The page's parameters, which are also the API's.
const FILTERS: [&str; 5] = ["search", "event", "cluster", "since", "until"];

const COLUMNS: &[Column] = &[
    Column::text("Time"),
    Column::text("Person"),
    Column::text("Event"),
    Column::text("Cluster"),
    Column::wide("What"),
    Column::figure("Values"),
];

type Filters = [Memo<String>; FILTERS.len()];

pub fn page() -> AnyView {
    let refusal = Memo::new(|_| rights::refusal_everywhere(Right::ReadAudit));
    let forbidden = move || {
        let notice =
            ui::empty("You may not read the audit trail", &refusal.get().unwrap_or_default());
        Frame::new(TITLE).around(notice.view())
    };
    let is_refused = move || refusal.read().is_some();
    vec![ui::when(is_refused, forbidden), ui::when(move || !is_refused(), trail)].into_any()
}

fn trail() -> AnyView {
    let (console, filters, offset) =
        (console(), FILTERS.map(router::param), router::param("offset"));
    let offset = Signal::derive(move || offset.read().parse().unwrap_or(0usize));
    let asked = move || {
        let paging = [("limit", &*PAGE.to_string()), ("offset", &offset.get().to_string())];
        address::with_query(filtered(&["audit"], filters), &paging)
    };
    let remote = Remote::<Page<AuditEntry>>::new(move || {
        console.run_changed.track();
        console.approval_changed.track();
        Some(Call::get(asked()))
    });
    let table = remote.show(move |page| {
        let rows = move || Rows {
            asked: untrack(asked),
            rows: page.get().items.iter().map(row).collect(),
        };
        let turn = |to: usize| router::set_params(&[("offset", &to.to_string())]);
        let pager =
            ui::pager(TITLE, offset, Signal::derive(move || page.get().total), Arc::new(turn));
        let table = Table::new(TITLE, COLUMNS).cards();
        let table =
            table.or_else(|| ui::empty("No entry matches", "Try fewer filters, or a longer time."));
        ui::block("audit", vec![table.view(Box::new(rows), pager)])
    });
    let export = |label: &'static str, format: &'static str| {
        let href = move || {
            let route = filtered(&["audit", "export"], filters);
            key::signed(address::with_query(route, &[("format", format)]))
        };
        view! { <a class="button" download="" href=href>{label}</a> }.into_any()
    };
    let total = Live::new(move || match remote.value.get().map(|page| page.total as u64) {
        None => ui::nothing(),
        Some(1) => ui::muted("1 entry"),
        Some(total) => ui::muted(format!("{} entries", text::number(total))),
    });
    Frame::new(TITLE)
        .action(export("Export CSV", "csv"))
        .action(export("Export JSON Lines", "jsonl"))
        .around(vec![toolbar(filters, total), table].into_any())
}

fn filtered(route: &[&str], filters: Filters) -> String {
    let add = |href, (name, value): (&str, Memo<String>)| {
        address::with_query(href, &[(name, &value.get())])
    };
    FILTERS.into_iter().zip(filters).fold(address::api(route), add)
}

fn toolbar([search, event, cluster, since, until]: Filters, total: Live) -> AnyView {
    let any = |words: &str| [(String::new(), words.to_owned())].into_iter();
    let events = AuditEvent::VARIANTS.iter().map(|event| (event.to_string(), words(*event)));
    let clusters =
        console().clusters().into_iter().map(|it| (it.name.to_string(), it.name.to_string()));
    let tools = vec![
        ui::search_box("Search people, topics, groups", search.into(), setter("search")),
        ui::select(
            "Event",
            any("any event").chain(events).collect(),
            event.into(),
            setter("event"),
        ),
        ui::select(
            "Cluster",
            any("any cluster").chain(clusters).collect(),
            cluster.into(),
            setter("cluster"),
        ),
        moment("From", "since", since),
        moment("Until", "until", until),
        total.view(),
    ];
    ui::block("toolbar filters", tools)
}

fn setter(name: &'static str) -> Box<dyn Fn(String)> {
    Box::new(move |value| router::set_params(&[(name, &value), ("offset", "")]))
}

/// Entered in the browser's zone, as the table shows times. The address holds milliseconds, so that
/// it means the same to a reader elsewhere.
fn moment(label: &'static str, name: &'static str, millis: Memo<String>) -> AnyView {
    let (input, set) = (NodeRef::<Input>::new(), setter(name));
    let instant =
        |local: String| Some(Date::parse(&local)).filter(|it| it.is_finite()).map(|it| it as i64);
    Effect::new(move || {
        let (Some(input), wanted) = (input.get(), millis.read().parse().ok()) else { return };
        // Setting it while a date is half typed would wipe that half.
        if instant(input.value()) != wanted {
            let ahead = |at: f64| at - Date::new(&at.into()).get_timezone_offset() * 60_000.0;
            input.set_value_as_number(wanted.map_or(f64::NAN, |at: i64| ahead(at as f64)));
        }
    });
    let change = move |event| {
        set(instant(event_target_value(&event)).map(|it| it.to_string()).unwrap_or_default())
    };
    ui::labelled(
        label,
        view! { <input type="datetime-local" node_ref=input on:change=change /> }.into_any(),
    )
}

fn row(entry: &AuditEntry) -> Row {
    let tone = match entry.event {
        AuditEvent::Refused | AuditEvent::SignInFailed | AuditEvent::BrokeGlass => Tone::Bad,
        AuditEvent::Aborted | AuditEvent::Adopted | AuditEvent::Noticed | AuditEvent::Rejected => {
            Tone::Warning
        }
        AuditEvent::Started
        | AuditEvent::Finished
        | AuditEvent::ApprovalRequested
        | AuditEvent::Approved => Tone::Active,
        AuditEvent::Withdrawn
        | AuditEvent::RecordsRead
        | AuditEvent::BackupDownloaded
        | AuditEvent::BackupDeleted
        | AuditEvent::SignedIn
        | AuditEvent::SignedOut
        | AuditEvent::TokenCreated
        | AuditEvent::TokenRevoked
        | AuditEvent::RolesReloaded => Tone::Neutral,
    };
    let what = [("strong", &entry.title), ("muted", &entry.detail)];
    let what = what.into_iter().filter(|(_, words)| !words.is_empty());
    let plan = entry.plan_id.clone().map(|id| ui::link("", "Plan", Address::Plan(id).href()));
    let run = entry.run_id.clone().map(|id| ui::link("", "Run", Address::Run(id).href()));
    let cells = vec![
        ui::time(entry.at.0),
        ui::styled("person", &*entry.actor),
        ui::badge(tone, words(entry.event)),
        entry.cluster.as_ref().map_or_else(ui::nothing, widgets::any_cluster),
        ui::stack(what.map(|(class, words)| ui::styled(class, words)).collect()),
        ui::inline(plan.into_iter().chain(run).collect()),
    ];
    Row::keyed(&entry.id, cells)
}

fn words(event: AuditEvent) -> String {
    event.to_string().replace('-', " ").replace("sign in", "sign-in")
}
