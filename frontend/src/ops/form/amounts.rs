//! Counts, and amounts with a unit: lengths of time and throttles.

use leptos::prelude::*;
use weir_shared::input::{self, Invalid};

use super::{Form, fields::field};

/// Each unit with its size in the smallest. The first is chosen until another is.
pub type Units = &'static [(&'static str, u64)];

/// In milliseconds.
pub const AGE: Units =
    &[("days", 86_400_000), ("hours", 3_600_000), ("minutes", 60_000), ("seconds", 1000)];
/// In seconds.
pub const WAIT: Units = &[("minutes", 60), ("seconds", 1), ("hours", 3600), ("days", 86_400)];
/// In bytes a second.
pub const RATE: Units = &[("MiB/s", 1 << 20), ("KiB/s", 1 << 10), ("B/s", 1)];

impl Form {
    /// A whole number from 1 up. A blank field gives `None`.
    pub fn count<T: TryFrom<i64>>(self, name: &str) -> Result<Option<T>, Invalid> {
        let Ok(text) = self.required(name) else { return Ok(None) };
        match input::whole_number(name, &text)? {
            ..1 => Err(Invalid::new(name, "must be at least 1")),
            count => count.try_into().map(Some).map_err(|_| Invalid::new(name, "is too large")),
        }
    }

    pub fn required_count<T: TryFrom<i64>>(self, name: &str) -> Result<T, Invalid> {
        self.count(name)?.ok_or_else(|| Invalid::new(name, "is empty"))
    }

    /// In the smallest unit. A blank field gives `None`.
    pub fn amount(self, name: &str, units: Units) -> Result<Option<u64>, Invalid> {
        let scale = |count: u64| {
            let amount = count.checked_mul(self.unit(name, units).1);
            amount.filter(|it| i64::try_from(*it).is_ok()).ok_or(Invalid::new(name, "is too large"))
        };
        self.count(name)?.map(scale).transpose()
    }

    pub fn required_amount(self, name: &str, units: Units) -> Result<u64, Invalid> {
        self.amount(name, units)?.ok_or_else(|| Invalid::new(name, "is empty"))
    }

    pub fn count_field(
        self,
        name: &'static str,
        label: &'static str,
        hint: &'static str,
    ) -> AnyView {
        self.amount_field(name, label, hint, &[])
    }

    pub fn amount_field(
        self,
        name: &'static str,
        label: &'static str,
        hint: &'static str,
        units: Units,
    ) -> AnyView {
        let option = move |&(unit, _): &(&'static str, u64)| {
            view! { <option prop:selected=move || self.unit(name, units).0 == unit>{unit}</option> }
        };
        let unit = (!units.is_empty()).then(|| {
            view! {
                <select
                    aria-label=format!("Unit of {label}")
                    on:change=move |event| self.set(&unit_field(name), event_target_value(&event))
                >
                    {units.iter().map(option).collect_view()}
                </select>
            }
        });
        let control = view! { <div class="amount">{self.input(name.into(), None)}{unit}</div> };
        field(name, label, hint, control.into_any())
    }

    /// How long a run may wait, filled in with the `usual` number of seconds.
    pub fn deadline_field(self, hint: &'static str, usual: u64) -> AnyView {
        self.suggest("deadline", &(usual / 60).to_string());
        self.amount_field("deadline", "Deadline", hint, WAIT)
    }

    pub fn deadline(self) -> Result<u64, Invalid> {
        let seconds = self.required_amount("deadline", WAIT)?;
        input::check_deadline(seconds).map(|()| seconds)
    }

    fn unit(self, name: &str, units: Units) -> (&'static str, u64) {
        let chosen = self.get(&unit_field(name));
        *units.iter().find(|(unit, _)| *unit == chosen).or(units.first()).unwrap_or(&("", 1))
    }
}

fn unit_field(name: &str) -> String {
    format!("{name} unit")
}
