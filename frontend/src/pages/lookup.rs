//! Which offset each partition had reached at a time, as `kafka-get-offsets` tells.

use leptos::prelude::*;
use weir_shared::{
    api::{OffsetFound, OffsetQuery, Page},
    input::Invalid,
    kafka::Position,
};

use crate::{
    address::{self, Place},
    api::Call,
    console::cluster,
    ops::form::{Choice, Form},
    remote::Remote,
    ui::{self, Column, Frame, Live, Row, Table},
    widgets,
};

pub const TITLE: &str = "Look up offsets";

const POSITIONS: &[Choice] = &[
    Choice::new("time", "At a time", "The first record stamped then or later."),
    Choice::new("newest", "Largest timestamp", "The record that is dated last."),
    Choice::new("start", "Earliest", "Where the log starts."),
    Choice::new("end", "Latest", "Where the next record goes."),
];

const COLUMNS: &[Column] =
    &[Column::text("Partition"), Column::figure("Offset"), Column::text("Record's timestamp")];

pub fn page() -> AnyView {
    let form = Form::restore();
    let (asked, fault) = (RwSignal::new(None::<OffsetQuery>), RwSignal::new(None::<Invalid>));
    let submit = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        let query = form.attempt(query(form));
        fault.set(query.as_ref().err().cloned());
        asked.set(query.ok());
    };
    let entered = Memo::new(move |_| query(form).ok());
    // An answer never stands under fields that ask something else.
    let answers = move || asked.get().filter(|it| entered.read().as_ref() == Some(it)).map(answer);
    let time = move || form.time_field("As the records' timestamps have it.");
    let failure = move || fault.get().map_or_else(ui::nothing, |it| ui::failure(&it.into()));
    let content = view! {
        <p class="muted">"Reads Kafka, and changes nothing."</p>
        <form class="form" aria-label=TITLE on:submit=submit>
            <div class="fields">
                {form.selection_picker()}
                {form.choices("at", "Position", POSITIONS)}
                {ui::when(move || form.choice("at", POSITIONS) == "time", time)}
            </div>
            <div class="action-bar">
                {Live::new(failure).view()}
                <div class="actions"><button class="button primary">"Look up"</button></div>
            </div>
            {answers}
        </form>
    };
    Frame::new(TITLE).crumb("Topics", Place::Topics.href(&cluster())).around(content.into_any())
}

fn query(form: Form) -> Result<OffsetQuery, Invalid> {
    let topics = form.selections()?;
    let at = match form.choice("at", POSITIONS) {
        "newest" => Position::MaxTimestamp,
        "start" => Position::Start,
        "end" => Position::End,
        _ => Position::Time(form.time()?),
    };
    Ok(OffsetQuery { topics, at })
}

fn answer(query: OffsetQuery) -> AnyView {
    let call = Call::post(address::cluster_api(&cluster(), &["offsets"]), &query);
    Remote::<Page<OffsetFound>>::new(move || Some(call.clone())).show(|page| {
        request_animation_frame(|| {
            let answer = document().query_selector(".form > .table").ok().flatten();
            _ = answer.map(|answer| answer.scroll_into_view_with_bool(false));
        });
        let gap = widgets::incomplete("partitions", page.get_untracked().gap.as_ref());
        (gap.view(), Table::new("Offsets", COLUMNS).of(page, |it| &it.items, row)).into_any()
    })
}

fn row(_: &Page<OffsetFound>, it: &OffsetFound) -> Row {
    Row::new(vec![
        widgets::partition(&it.topic.partition(it.partition)),
        match (it.offset, &it.gap) {
            (Some(offset), _) => ui::figure(offset.0),
            (None, Some(gap)) => widgets::missing(gap),
            (None, None) => ui::muted("no such record"),
        },
        it.timestamp.map_or_else(widgets::none, |time| ui::time(time.0)),
    ])
}
