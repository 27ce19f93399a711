//! Choosing groups. A name may hold a comma, so each is added by itself.

use std::collections::BTreeSet;

use leptos::prelude::*;
use weir_shared::{
    api::Page,
    ids::{GroupId, TopicName},
    input::{self, Groups, Invalid},
    text,
    views::GroupRow,
};

use super::{Form, fields::field};
use crate::{api::Call, remote::Remote, ui, widgets};

/// How many matching groups are offered.
const OFFERED: usize = 8;
/// The most groups that one pattern can add.
const MOST_FOUND: usize = 1000;

/// The group that a field names, if the cluster has it.
pub type Named = Memo<Option<GroupRow>>;

impl Form {
    /// The name exactly as entered: a group's may begin or end with a space.
    pub fn group(self, name: &str) -> Result<GroupId, Invalid> {
        let id = GroupId::from(self.get(name));
        if id.is_empty() {
            return Err(Invalid::new(name, "choose one"));
        }
        input::check_group_id(&id).map_err(|fault| fault.at(name))?;
        Ok(id)
    }

    /// Those that were added, and the one that is typed: at least one.
    pub fn groups(self) -> Result<Groups, Invalid> {
        let mut ids = BTreeSet::new();
        ids.extend(self.added().into_iter().map(GroupId::from));
        if ids.is_empty() || !self.get("group").is_empty() {
            ids.insert(self.group("group")?);
        }
        Ok(Groups::Named(ids))
    }

    pub fn names_no_group(self) -> bool {
        self.get("group").is_empty() && self.added().is_empty()
    }

    pub fn group_picker(
        self,
        name: &'static str,
        label: &'static str,
        hint: &'static str,
    ) -> AnyView {
        let (_, _, matches) = self.group_search(name);
        field(name, label, hint, (self.input(name.into(), None), matches).into_any())
    }

    /// The field for one group or several, and the one that is typed in it.
    pub fn groups_picker(self) -> (AnyView, Named) {
        let (found, group, matches) = self.group_search("group");
        let is_pattern = move || self.get("group").contains(['*', '?']) && group.read().is_none();
        let addable = Memo::new(move |_| match found.value.get() {
            Some(page) if is_pattern() && page.total == page.items.len() => {
                page.items.iter().map(|it| it.name.to_string()).collect()
            }
            _ if is_pattern() || self.get("group").is_empty() => vec![],
            _ => vec![self.get("group")],
        });
        let label = Signal::derive(move || match is_pattern() {
            true => format!("Add {}", text::count(addable.read().len(), "group")),
            false => "Add another".into(),
        });
        let add = move || {
            let mut added = self.added();
            added.retain(|name| !addable.read().contains(name));
            self.set_added(&[added, addable.get()].concat());
            self.set("group", String::new());
            super::focus_field("group");
        };
        let add =
            ui::button("button", label, Signal::derive(move || addable.read().is_empty()), add);
        let chip = move |name: String| {
            ui::button("button small name added", name.clone(), false, move || {
                self.set_added(&Vec::from_iter(self.added().into_iter().filter(|it| *it != name)));
            })
        };
        let control = view! {
            <div class="inline" hidden=move || self.added().is_empty()>
                <For each=move || self.added() key=String::clone children=chip />
            </div>
            <div class="row">{self.input("group".into(), None)}{add}</div>
            {matches}
        };
        let hint = "Type its name, or pick one that matches. A pattern with * and ? adds several.";
        (field("group", "Group", hint, control.into_any()), group)
    }

    /// The topics of `group`. Where it has only one, that is filled in.
    pub fn topics_of(self, group: Named) -> Signal<Vec<TopicName>> {
        let topics = Memo::new(move |_| {
            group.read().as_ref().map(|it| it.topics.clone()).unwrap_or_default()
        });
        Effect::new(move || {
            if let [only] = &topics.read()[..] {
                self.suggest("topics", only);
            }
        });
        topics.into()
    }

    /// The groups that match the field, the one that it names, and both as they are shown.
    fn group_search(self, name: &'static str) -> (Remote<Page<GroupRow>>, Named, AnyView) {
        let typed = Memo::new(move |_| self.get(name));
        let found = Remote::<Page<GroupRow>>::new(move || {
            let most = if typed.read().contains(['*', '?']) { MOST_FOUND } else { 100 };
            Call::search("groups", &typed.get(), most).live()
        });
        let group = Memo::new(move |_| {
            let found = found.value.get()?;
            found.items.iter().find(|group| *group.name == typed.get()).cloned()
        });
        let offered = Memo::new(move |_| {
            let (found, added) = (found.value.get(), self.added());
            let names = found.iter().flat_map(|page| &page.items).map(|it| it.name.to_string());
            names.filter(|it| !added.contains(it)).take(OFFERED).collect::<Vec<_>>()
        });
        let offer = move |id: String| {
            ui::button("button small name", id.clone(), false, move || {
                self.set(name, id.clone());
                super::focus_field(name);
            })
        };
        let about = ui::Live::new(move || {
            group.read().as_ref().map_or_else(ui::nothing, |group| {
                let lag = widgets::count(group.lag, group.gap.as_ref());
                ui::inline(vec![widgets::group_state(&group.state), ui::muted("lag"), lag])
            })
        });
        let matches = view! {
            {about.view()}
            <div class="inline" hidden=move || group.read().is_some()>
                <For each=move || offered.get() key=String::clone children=offer />
            </div>
        };
        (found, group, matches.into_any())
    }

    fn added(self) -> Vec<String> {
        weir_shared::json::from_str(&self.get("added groups")).unwrap_or_default()
    }

    fn set_added(self, names: &[String]) {
        self.set("added groups", serde_json::to_string(names).unwrap_or_default());
    }
}
