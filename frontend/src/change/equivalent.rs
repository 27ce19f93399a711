//! A plan as command lines: Weir's own, and Kafka's tools with the files that they read.

use leptos::prelude::*;
use weir_shared::{
    api::{Apply, Equivalent, TextFile},
    ids::PlanId,
    note::Risk,
};

use crate::{
    address,
    api::Call,
    remote::Remote,
    ui::{self, Cell, Copyable, Draw, Live},
};

pub fn view(plan: &PlanId, accepted: Signal<Vec<Risk>>) -> AnyView {
    let (url, opened) = (address::api(&["plans", plan, "equivalent"]), RwSignal::new(false));
    let remote = Remote::<Equivalent>::new(move || {
        opened.get().then(|| {
            Call::post(url.clone(), &Apply { accept_risks: accepted.get(), break_glass: None })
        })
    });
    view! {
        <details class="equivalent" on:toggle=move |_| opened.set(true)>
            <summary>"The same from the command line"</summary>
            {remote.show(|it| Live::new(move || content(&it.get())).view())}
        </details>
    }
    .into_any()
}

fn content(it: &Equivalent) -> Cell {
    let part = |heading, label, lines: &[String]| match lines {
        [] => ui::fact(heading, ui::muted("There is no command for this plan.")),
        _ => ui::fact(heading, Copyable { label, lines: lines.into() }.cell()),
    };
    let parts = vec![
        part("With Weir", "Copy Weir's command", &it.weir),
        part("With Kafka's own tools, which check less", "Copy Kafka's commands", &it.kafka),
        ui::inline(it.files.iter().map(|file| Download(file.clone()).cell()).collect()),
    ];
    ui::group("commands", parts)
}

#[derive(PartialEq)]
struct Download(TextFile);

impl Draw for Download {
    fn draw(&self) -> AnyView {
        let TextFile { name, text } = self.0.clone();
        ui::button("button", format!("Download {name}"), false, move || ui::download(&name, &text))
    }
}
