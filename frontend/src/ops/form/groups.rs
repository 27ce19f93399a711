//! Choosing a group.

use leptos::prelude::*;
use weir_shared::{
    api::Page,
    ids::GroupId,
    input::{self, Invalid},
    views::GroupRow,
};

use super::{Form, fields::field};
use crate::{api::Call, remote::Remote, ui, widgets};

/// How many matching groups are offered.
const OFFERED: usize = 8;

impl Form {
    /// The name exactly as entered: a group's may begin or end with a space.
    pub fn group(self) -> Result<GroupId, Invalid> {
        let id = GroupId::from(self.get("group"));
        if id.is_empty() {
            return Err(Invalid::new("group", "choose one"));
        }
        input::check_group_id(&id)?;
        Ok(id)
    }

    /// The field, and the group that it names if the cluster has it.
    pub fn group_picker(self) -> (AnyView, Memo<Option<GroupRow>>) {
        let typed = Memo::new(move |_| self.get("group"));
        let found =
            Remote::<Page<GroupRow>>::new(move || Call::search("groups", &typed.get(), 100).live());
        let group = Memo::new(move |_| {
            let found = found.value.get()?;
            found.items.iter().find(|group| *group.name == typed.get()).cloned()
        });
        let offered = Memo::new(move |_| {
            let found = found.value.get();
            let names = found.iter().flat_map(|page| &page.items).map(|it| it.name.to_string());
            names.filter(|name| *name != typed.get()).take(OFFERED).collect::<Vec<_>>()
        });
        let offer = move |name: String| {
            ui::button("button small name", name.clone(), false, move || {
                self.set("group", name.clone());
                super::focus_field("group");
            })
        };
        let about = ui::Live::new(move || {
            group.read().as_ref().map_or_else(ui::nothing, |group| {
                let lag = widgets::count(group.lag, group.gap.as_ref());
                ui::inline(vec![widgets::group_state(&group.state), ui::muted("lag"), lag])
            })
        });
        let control = view! {
            {self.input("group".into(), None)}
            {about.view()}
            <div class="inline" hidden=move || group.read().is_some()>
                <For each=move || offered.get() key=String::clone children=offer />
            </div>
        };
        (
            field("group", "Group", "Type its name, or pick one that matches.", control.into_any()),
            group,
        )
    }
}
