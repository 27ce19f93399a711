//! Choosing brokers.

use std::collections::BTreeSet;

use leptos::prelude::*;
use weir_shared::{ids::BrokerId, input::Invalid, views::Overview};

use super::{Form, fields::field};
use crate::{api::Call, remote::Remote};

impl Form {
    /// At least one.
    pub fn brokers(self) -> Result<BTreeSet<BrokerId>, Invalid> {
        let mut brokers = BTreeSet::new();
        for text in self.entries("brokers") {
            let id = text.parse().ok().filter(|id: &BrokerId| id.0 >= 0);
            let fault = || Invalid::new("brokers", format!("\"{text}\" is not a broker's id"));
            brokers.insert(id.ok_or_else(fault)?);
        }
        if brokers.is_empty() {
            return Err(Invalid::new("brokers", "choose at least one"));
        }
        Ok(brokers)
    }

    pub fn broker_picker(self, hint: &'static str) -> AnyView {
        let overview = Remote::<Overview>::new(|| Some(Call::cluster(&[], &[])));
        let ids = Memo::new(move |_| {
            let overview = overview.value.get();
            overview.iter().flat_map(|it| &it.brokers).map(|it| it.id.to_string()).collect()
        });
        let control =
            (self.input("brokers".into(), None), self.boxes("brokers", "Brokers to tick", ids));
        field("brokers", "Brokers", hint, control.into_any())
    }
}
