//! Figures over time: plots one above another, with one time axis and one cursor.

mod axis;
mod drawing;

use std::sync::Arc;

use itertools::Itertools;
use leptos::{html::Div, prelude::*};
use web_sys::{HtmlElement, KeyboardEvent, MouseEvent};

pub use self::axis::Unit;
use self::drawing::{Dots, Marks, Plots};
use super::{Cell, Draw, Live, group, muted, nothing, styled, text, time, time_text, when};

#[derive(PartialEq)]
pub struct Timeline {
    /// In milliseconds since 1970, like every time here.
    pub from: i64,
    pub until: i64,
    /// Ascending. Each line has a value for each.
    pub times: Vec<i64>,
    pub plots: Vec<Plot>,
    pub marks: Vec<Mark>,
}

#[derive(PartialEq)]
pub struct Plot {
    pub label: &'static str,
    pub unit: Unit,
    /// One or two.
    pub lines: Vec<Line>,
}

#[derive(PartialEq)]
pub struct Line {
    pub label: &'static str,
    /// One that is not known breaks the line.
    pub values: Vec<Option<u64>>,
}

/// Something that happened, and the address of its page.
#[derive(PartialEq)]
pub struct Mark {
    pub at: i64,
    pub label: String,
    pub href: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Cursor {
    Away,
    /// It follows the pointer or the arrow keys.
    Over(i64),
    /// A click or Enter has fixed it.
    Picked(i64),
}

#[derive(Clone, Copy)]
pub struct Chart {
    pub timeline: Signal<Arc<Timeline>>,
    pub cursor: RwSignal<Cursor>,
}

const HINT: &str = "Arrow keys move through time. Enter picks a moment, and Escape lets it go.";

impl Chart {
    /// The readout of a picked moment ends with `offers`.
    pub fn view(self, label: &'static str, offers: Box<dyn Fn() -> AnyView + Send>) -> AnyView {
        let Self { timeline, cursor } = self;
        let surface = NodeRef::<Div>::new();
        let under = move |pointer: &MouseEvent| {
            let width = surface.get_untracked().map_or(1, |surface| surface.client_width());
            timeline.get().time_at(pointer.offset_x(), width)
        };
        let is_picked = move || matches!(cursor.get(), Cursor::Picked(_));
        let hover = move |to: Cursor| {
            if cursor.try_get_untracked().is_some_and(|it| !matches!(it, Cursor::Picked(_))) {
                cursor.set(to);
            }
        };
        let dismiss = move |key: KeyboardEvent| {
            if key.key() == "Escape" {
                cursor.set(Cursor::Away);
                _ = surface.get_untracked().map(|surface| HtmlElement::focus(&surface));
            }
        };
        let last = move || timeline.get().times.len().saturating_sub(1);
        let place = move || self.moment().map_or(0, |at| timeline.get().place(at));
        let side = move || if place() > drawing::WIDTH / 2 { "cursor late" } else { "cursor" };
        let dots = move || self.index().map_or_else(nothing, |at| Dots(timeline.get(), at).cell());
        let readout = move || self.index().map_or_else(nothing, |at| timeline.get().readout(at));
        view! {
            <div class="chart" on:keydown=dismiss>
                {Live::new(move || Plots(timeline.get()).cell()).view()}
                {Live::new(move || Marks(timeline.get()).cell()).view()}
                {Live::new(dots).view()}
                <div
                    class="surface"
                    node_ref=surface
                    tabindex="0"
                    role="slider"
                    aria-label=label
                    aria-description=HINT
                    aria-valuemax=move || last().to_string()
                    aria-valuenow=move || self.index().unwrap_or_else(last).to_string()
                    aria-valuetext=move || timeline.get().spoken(self.index().unwrap_or_else(last))
                    on:mousemove=move |pointer| hover(Cursor::Over(under(&pointer)))
                    on:mouseleave=move |_| hover(Cursor::Away)
                    on:blur=move |_| hover(Cursor::Away)
                    on:click=move |pointer| cursor.set(Cursor::Picked(under(&pointer)))
                    on:keydown=move |key| self.press(&key)
                ></div>
                <div
                    class=side
                    hidden=move || self.index().is_none()
                    style:left=move || drawing::share(place())
                >
                    <div class="readout">{Live::new(readout).view()}{when(is_picked, offers)}</div>
                </div>
            </div>
        }
        .into_any()
    }

    /// The time that the readout shows, which is always one of the timeline's.
    pub fn moment(self) -> Option<i64> {
        self.timeline.get().times.get(self.index()?).copied()
    }

    fn index(self) -> Option<usize> {
        let (Cursor::Over(at) | Cursor::Picked(at)) = self.cursor.get() else { return None };
        self.timeline.get().times.iter().position_min_by_key(|time| time.abs_diff(at))
    }

    fn press(self, key: &KeyboardEvent) {
        let times = &self.timeline.get().times;
        let last = times.len().saturating_sub(1);
        let (index, name) = (self.index().unwrap_or(last), key.key());
        let index = match name.as_str() {
            "ArrowLeft" | "ArrowDown" => index.saturating_sub(1),
            "ArrowRight" | "ArrowUp" => index + 1,
            "PageDown" => index.saturating_sub(10),
            "PageUp" => index + 10,
            "Home" => 0,
            "End" => last,
            "Enter" => index,
            _ => return,
        };
        key.prevent_default();
        let Some(&at) = times.get(index.min(last)) else { return };
        self.cursor.set(if name == "Enter" { Cursor::Picked(at) } else { Cursor::Over(at) });
    }
}

impl Timeline {
    fn time_at(&self, x: i32, width: i32) -> i64 {
        self.from + (self.until - self.from) * i64::from(x) / i64::from(width.max(1))
    }

    fn is_observed(&self, index: usize) -> bool {
        self.plots.iter().flat_map(|plot| &plot.lines).any(|line| line.value(index).is_some())
    }

    /// Each line's place in its plot, its label, and its value in words.
    fn figures(&self, index: usize) -> Vec<(usize, &'static str, String)> {
        let mut figures = Vec::new();
        for plot in &self.plots {
            for (nth, line) in plot.lines.iter().enumerate() {
                let value = line.value(index).map_or("unknown".into(), |it| plot.unit.exact(it));
                figures.push((nth, line.label, value));
            }
        }
        figures
    }

    fn readout(&self, index: usize) -> Cell {
        let mut cells = Vec::from_iter(self.times.get(index).map(|at| time(*at)));
        if self.is_observed(index) {
            for (nth, label, value) in self.figures(index) {
                cells.extend([styled(&drawing::class("key", nth), label), text(value)]);
            }
        } else {
            cells.push(muted("Nothing was observed"));
        }
        group("figures", cells)
    }

    fn spoken(&self, index: usize) -> String {
        let mut words = self.times.get(index).map(|at| time_text(*at)).unwrap_or_default();
        for (_, label, value) in self.figures(index) {
            words += &format!("; {label} {value}");
        }
        words
    }
}

impl Line {
    fn value(&self, index: usize) -> Option<u64> {
        *self.values.get(index)?
    }
}
