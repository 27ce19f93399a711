//! Replicas as broker chips: staying, leaving, arriving.

use leptos::prelude::*;
use weir_shared::{ids::BrokerId, kafka::Move};

use crate::ui::Draw;

#[derive(PartialEq)]
pub struct Chips(Vec<Chip>);

#[derive(PartialEq)]
struct Chip {
    broker: BrokerId,
    /// Each is both the word on the chip and its class.
    states: Vec<&'static str>,
}

impl Chips {
    pub fn of(brokers: &[BrokerId]) -> Self {
        Self(brokers.iter().map(|&broker| Chip { broker, states: vec![] }).collect())
    }

    pub fn moving(moving: &Move) -> Self {
        Self::of(&moving.replicas)
            .mark("arriving", &moving.adding)
            .mark("leaving", &moving.removing)
    }

    pub fn mark(mut self, state: &'static str, brokers: &[BrokerId]) -> Self {
        for chip in self.0.iter_mut().filter(|chip| brokers.contains(&chip.broker)) {
            chip.states.push(state);
        }
        self
    }
}

impl Draw for Chips {
    fn draw(&self) -> AnyView {
        let chip = |Chip { broker, states }: &Chip| {
            let words = (!states.is_empty()).then(|| format!(" {}", states.join(", ")));
            view! {
                <li class=format!("chip {}", states.join(" "))><b>{broker.to_string()}</b>{words}</li>
            }
        };
        view! { <ul class="chips">{self.0.iter().map(chip).collect_view()}</ul> }.into_any()
    }
}
