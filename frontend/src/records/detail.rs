//! One record, whole, in a panel over the page.

use leptos::{html::Dialog, prelude::*};
use weir_shared::{
    ids::GroupId,
    records::{Content, Format, Header, Record},
    text,
};

use super::{
    actions, content,
    spot::{OPEN, Spot},
};
use crate::{
    address,
    api::Call,
    key,
    remote::Remote,
    rights, router,
    ui::{self, Cell, Draw, Icon, Live, Tone},
    widgets,
};

/// Shows whichever record the address names. `group` is the one that the page is about.
pub fn view(group: Option<GroupId>) -> AnyView {
    let (dialog, open) = (NodeRef::<Dialog>::new(), router::param(OPEN));
    let spot = move || Spot::parse(&open.read());
    Effect::new(move || match (dialog.get(), spot()) {
        (Some(dialog), Some(_)) => _ = dialog.show_modal(),
        (Some(dialog), None) => dialog.close(),
        (None, _) => {}
    });
    let close = || router::set_params(&[(OPEN, "")]);
    let panel = Live::new(move || {
        spot().map_or_else(ui::nothing, |spot| Panel { spot, group: group.clone() }.cell())
    });
    view! {
        <dialog
            class="record"
            aria-label="Record"
            node_ref=dialog
            on:close=move |_: web_sys::Event| close()
            on:mousedown=move |press| if press.target() == press.current_target() { close() }
        >
            <button type="button" class="icon-button" aria-label="Close" on:click=move |_| close()>
                {Icon::CROSS.view()}
            </button>
            {panel.view()}
        </dialog>
    }
    .into_any()
}

#[derive(PartialEq)]
struct Panel {
    spot: Spot,
    group: Option<GroupId>,
}

impl Draw for Panel {
    fn draw(&self) -> AnyView {
        let (spot, group) = (self.spot.clone(), self.group.clone());
        let title = vec![
            ui::name(spot.at.to_string()).view(),
            ui::text(format!("offset {}", text::number(spot.offset.0))).view(),
            ui::copy_button("Copy the record's address", address::absolute(&spot.href())),
        ];
        let topic = spot.at.topic.clone();
        let body = Box::new(move || body(spot.clone(), group.clone()));
        ui::block(
            "panel",
            vec![ui::block("title", title), super::guarded(topic, rights::reason, body)],
        )
    }
}

fn body(spot: Spot, group: Option<GroupId>) -> AnyView {
    let (as_hex, url) = (RwSignal::new(false), spot.api(&[]));
    let remote =
        Remote::<Record>::new(move || Some(Call::get(format!("{url}&hex={}", as_hex.get()))));
    remote.show(move |record| {
        let label = ui::text("Show as hex").view();
        let hex = ui::checkbox(label, as_hex.into(), Box::new(move |on| as_hex.set(on)));
        let at = spot.clone();
        let parts = Live::new(move || parts(&at, &record.get()));
        let head = ui::toolbar(vec![facts(&record.get_untracked()).view(), hex]);
        vec![ui::block("parts", vec![head, parts.view()]), actions::view(&spot, group.clone())]
            .into_any()
    })
}

fn facts(record: &Record) -> Cell {
    let time = record.timestamp.map_or_else(widgets::none, |time| {
        ui::inline(vec![ui::time(time.0), ui::styled("name muted", format!("{time} ms"))])
    });
    ui::fact("Timestamp", time)
}

fn parts(spot: &Spot, record: &Record) -> Cell {
    let tombstone = ui::inline(vec![
        content::tombstone(),
        ui::muted("The value is null. Under compaction, that deletes the key."),
    ]);
    let headers = match &record.headers[..] {
        [] => ui::muted("None"),
        all => ui::group("headers", all.iter().flat_map(header).collect()),
    };
    let mut cells = Vec::from_iter(
        record.remark.as_ref().map(|it| ui::notice(Tone::Warning, "Note", ui::text(it))),
    );
    cells.extend([
        part("Key", record.key.as_ref(), content::null(), spot.api(&["key"])),
        ui::group("part", vec![ui::styled("strong", "Headers"), headers]),
        part("Value", record.value.as_ref(), tombstone, spot.api(&["value"])),
    ]);
    ui::group("contents", cells)
}

fn part(name: &'static str, content: Option<&Content>, null: Cell, href: String) -> Cell {
    let heading = ui::styled("strong", name);
    let Some(it) = content else { return ui::group("part", vec![heading, null]) };
    let format = match it.format {
        Format::Text => "text",
        Format::Json => "JSON",
        Format::Hex => "hex",
    };
    let head = vec![
        heading,
        ui::badge(Tone::Neutral, it.schema.as_deref().unwrap_or(format)),
        ui::muted(text::bytes(it.size)),
        Takeaway { name, href, text: (!it.clipped).then(|| it.text.clone()) }.cell(),
    ];
    let (shown, is_cut) = content::whole(it);
    let mut cells = vec![ui::inline(head)];
    cells.extend(
        it.problem.as_ref().map(|problem| {
            ui::notice(Tone::Warning, "Not decoded", content::words("words", problem))
        }),
    );
    cells.extend(is_cut.then(|| {
        ui::aside(Icon::INFO, "Only the beginning is shown. The download has every byte.")
    }));
    cells.push(shown);
    ui::group("part", cells)
}

fn header(Header { name, value }: &Header) -> [Cell; 2] {
    let value = value.as_ref().map_or_else(content::null, |value| match content::whole(value) {
        (shown, false) => shown,
        (shown, true) => ui::stack(vec![
            shown,
            ui::muted(format!("The beginning of {}", text::bytes(value.size))),
        ]),
    });
    [content::words("content muted", name), value]
}

/// Copies the text as it is shown, or saves the bytes as they are in Kafka.
#[derive(PartialEq)]
struct Takeaway {
    name: &'static str,
    href: String,
    text: Option<String>,
}

impl Draw for Takeaway {
    fn draw(&self) -> AnyView {
        let (copy, save) = match self.name {
            "Key" => ("Copy the key", "Download the key"),
            _ => ("Copy the value", "Download the value"),
        };
        let href = key::signed(self.href.clone());
        let save = view! {
            <a class="icon-button" download="" href=href aria-label=save title=save>
                {Icon::DOWNLOAD.view()}
            </a>
        };
        let copy = self.text.clone().map(|text| ui::copy_button(copy, text));
        ui::block("takeaway", copy.into_iter().chain([save.into_any()]).collect())
    }
}
