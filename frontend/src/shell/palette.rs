//! Ctrl-K: jump to any topic, group, cluster, page or form.

use leptos::{ev, html::Dialog, prelude::*};
use web_sys::KeyboardEvent;
use weir_shared::{
    api::Page,
    views::{GroupRow, TopicRow},
};

use super::{clusters, sidebar};
use crate::{
    address::{Address, Place},
    api::Call,
    console::console,
    ops,
    pages::{lookup, tokens},
    remote::Remote,
    router,
    ui::{self, Icon},
};

/// How many topics, and how many groups, are offered.
const OFFERED: usize = 6;

#[derive(Clone, PartialEq)]
struct Target {
    kind: String,
    label: String,
    href: String,
}

pub fn view() -> AnyView {
    let (dialog, is_open) = (NodeRef::<Dialog>::new(), RwSignal::new(false));
    let (search, chosen) = (RwSignal::new(String::new()), RwSignal::new(0usize));
    let targets = targets(is_open, search);
    let open = move || {
        search.set(String::new());
        chosen.set(0);
        is_open.set(true);
        _ = dialog.get_untracked().map(|dialog| dialog.show_modal());
    };
    let close = move || _ = dialog.get_untracked().map(|dialog| dialog.close());
    let shortcut = window_event_listener(ev::keydown, move |key| {
        if (key.ctrl_key() || key.meta_key()) && key.key().eq_ignore_ascii_case("k") {
            key.prevent_default();
            open();
        }
    });
    on_cleanup(move || shortcut.remove());
    let jump = move |index: usize| {
        if let Some(target) = targets.get_untracked().get(index) {
            close();
            router::go(&target.href);
        }
    };
    let steer = move |key: KeyboardEvent| {
        let count = targets.read().len().max(1);
        match key.key().as_str() {
            "ArrowDown" => chosen.set((chosen.get() + 1) % count),
            "ArrowUp" => chosen.set((chosen.get() + count - 1) % count),
            "Enter" => jump(chosen.get()),
            _ => return,
        }
        key.prevent_default();
        let option = document().get_element_by_id(&format!("target-{}", chosen.get()));
        _ = option.map(|option| option.scroll_into_view_with_bool(false));
    };
    let option = move |(index, target): (usize, Target)| {
        view! {
            <li
                id=format!("target-{index}")
                role="option"
                aria-selected=move || (chosen.get() == index).to_string()
                on:click=move |_| jump(index)
            >
                {ui::text(target.label).view()}
                {ui::muted(target.kind).view()}
            </li>
        }
    };
    let none = move || targets.read().is_empty();
    view! {
        <button
            type="button"
            class="button jump"
            title="Jump to"
            aria-keyshortcuts="Control+K Meta+K"
            on:click=move |_| open()
        >
            {Icon::SEARCH.view()}<span>"Jump to"</span><kbd aria-hidden="true">"Ctrl K"</kbd>
        </button>
        <dialog
            class="palette"
            aria-label="Jump to"
            node_ref=dialog
            on:close=move |_: web_sys::Event| is_open.set(false)
            on:click=move |click| if click.target() == click.current_target() { close() }
        >
            <input
                role="combobox"
                aria-label="Topic, group or page"
                placeholder="Topic, group or page"
                aria-controls="targets"
                aria-expanded="true"
                aria-activedescendant=move || (!none()).then(|| format!("target-{}", chosen.get()))
                autocomplete="off"
                spellcheck="false"
                prop:value=search
                on:input=move |event| {
                    search.set(event_target_value(&event));
                    chosen.set(0);
                }
                on:keydown=steer
            />
            <ul id="targets" role="listbox" aria-label="Matches" hidden=none>
                {move || targets.get().into_iter().enumerate().map(option).collect_view()}
            </ul>
            <p class="muted" hidden=move || !none()>"Nothing has such a name."</p>
        </dialog>
    }
    .into_any()
}

fn targets(is_open: RwSignal<bool>, search: RwSignal<String>) -> Memo<Vec<Target>> {
    let answered = Memo::new(|_| console().status().is_some_and(|it| it.read_at.is_some()));
    let call = move |list: &'static str| {
        move || {
            (is_open.get() && answered.get()).then(|| Call::search(list, &search.read(), OFFERED))
        }
    };
    let topics = Remote::<Page<TopicRow>>::new(call("topics"));
    let groups = Remote::<Page<GroupRow>>::new(call("groups"));
    // One cluster's names are never offered on another.
    Effect::new(move || {
        is_open.track();
        topics.value.set(None);
        groups.value.set(None);
    });
    Memo::new(move |_| {
        let target = |kind: &str, label: &str, place: Place| Target {
            kind: kind.into(),
            label: label.into(),
            href: place.href(&console().cluster.get()),
        };
        let mut all = Vec::new();
        all.extend(sidebar::SECTIONS.map(|(label, _, place)| target("page", label, place)));
        all.push(target("page", lookup::TITLE, Place::Lookup));
        let page = |label: &str, at: Address| Target {
            kind: "page".into(),
            label: label.into(),
            href: at.href(),
        };
        all.extend(sidebar::of_console().into_iter().map(|(label, _, at)| page(label, at)));
        all.extend(console().is_shared().then(|| page(tokens::TITLE, Address::Tokens)));
        let others =
            console().clusters().into_iter().filter(|it| it.name != console().cluster.get());
        all.extend(others.map(|it| Target {
            kind: clusters::description(&it),
            label: it.name.to_string(),
            href: clusters::href(&it.name),
        }));
        all.extend(ops::forms().map(|form| target("operation", form.title, form.place())));
        let search = ui::lowercase(search.read().trim());
        if search.is_empty() {
            return all;
        }
        for form in ops::forms() {
            all.extend(form.shortcuts.iter().map(|&(label, field, value)| Target {
                kind: "operation".into(),
                label: label.into(),
                href: form.href(&[(field, value)]),
            }));
        }
        let is_pattern = search.contains(['*', '?']);
        if is_pattern {
            all.clear();
        }
        for TopicRow { name, .. } in topics.value.read().iter().flat_map(|page| &page.items) {
            all.push(target("topic", name, Place::Topic(name.clone())));
        }
        for GroupRow { name, .. } in groups.value.read().iter().flat_map(|page| &page.items) {
            all.push(target("group", name, Place::Group(name.clone())));
        }
        // The answers may be to an earlier keystroke, and Enter must not follow one of those.
        all.retain(|target| is_pattern || ui::lowercase(&target.label).contains(&search));
        let (mut all, others): (Vec<_>, _) =
            all.into_iter().partition(|target| ui::lowercase(&target.label).starts_with(&search));
        all.extend(others);
        if let Some(exact) = all.iter().position(|target| ui::lowercase(&target.label) == search) {
            all[..=exact].rotate_right(1);
        }
        all
    })
}
