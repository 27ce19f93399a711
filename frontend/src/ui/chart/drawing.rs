//! A chart's layers. Lines are SVG that stretches to any width; words and dots are laid over it, so
//! that they keep their shape.

use std::sync::Arc;

use itertools::Itertools;
use leptos::prelude::*;

use super::{Line, Plot, Timeline, axis};
use crate::ui::{self, Draw, Icon};

/// The width and the height of a plot, in its own units.
pub const WIDTH: i64 = 10_000;

#[derive(PartialEq)]
pub struct Plots(pub Arc<Timeline>);

/// The lines' values at one index.
#[derive(PartialEq)]
pub struct Dots(pub Arc<Timeline>, pub usize);

#[derive(PartialEq)]
pub struct Marks(pub Arc<Timeline>);

impl Draw for Plots {
    fn draw(&self) -> AnyView {
        let timeline = &*self.0;
        let mut parts = timeline.plots.iter().map(|plot| timeline.draw(plot)).collect_vec();
        let times = axis::times(timeline.from, timeline.until).into_iter();
        let times = times.map(|(at, label)| placed("time", timeline.place(at), 0, label));
        parts.push(ui::block("times", times.collect()));
        parts.push(ui::styled("zone", format!("Times in {}", axis::zone(timeline.until))).view());
        ui::block("plots", parts)
    }
}

impl Draw for Dots {
    fn draw(&self) -> AnyView {
        let Self(timeline, index) = self;
        let x = timeline.times.get(*index).map_or(0, |at| timeline.place(*at));
        let dots = |plot: &Plot| {
            let ticks = plot.ticks();
            let dot = |(nth, line): (usize, &Line)| {
                Some(placed(&class("dot", nth), x, depth(line.value(*index)?, &ticks), "".into()))
            };
            ui::block("plot", plot.lines.iter().enumerate().filter_map(dot).collect())
        };
        ui::block("dots", timeline.plots.iter().map(dots).collect())
    }
}

impl Draw for Marks {
    /// Whoever draws the chart lists them too, for the keyboard.
    fn draw(&self) -> AnyView {
        let marks = self.0.marks.iter().map(|mark| {
            let (title, left) = (mark.label.clone(), share(self.0.place(mark.at)));
            view! {
                <a href=mark.href.clone() title=title tabindex="-1" aria-hidden="true" style:left=left>
                    {Icon::FLAG.view()}
                </a>
            }
            .into_any()
        });
        ui::block("marks", marks.collect())
    }
}

impl Timeline {
    pub(super) fn place(&self, at: i64) -> i64 {
        ((at - self.from) * WIDTH / (self.until - self.from).max(1)).clamp(0, WIDTH)
    }

    fn draw(&self, plot: &Plot) -> AnyView {
        let ticks = plot.ticks();
        let mut head = vec![ui::styled("strong", plot.label)];
        let grid = ticks.iter().map(|tick| format!("M0 {}H{WIDTH}", depth(*tick, &ticks))).join("");
        let mut paths = vec![path("gaps", self.gaps()), path("grid", grid)];
        for (nth, line) in plot.lines.iter().enumerate() {
            let (outline, area) = self.trace(line, &ticks);
            match plot.lines.len() {
                1 => paths.push(path("area", area)),
                _ => head.push(ui::styled(&class("key", nth), line.label)),
            }
            paths.push(path(&class("line", nth), outline));
        }
        let drawing = view! {
            <svg viewBox=format!("0 0 {WIDTH} {WIDTH}") preserveAspectRatio="none" aria-hidden="true">
                {paths}
            </svg>
        };
        let mut parts = vec![ui::group("legend", head).view(), drawing.into_any()];
        let label = |tick: &u64| placed("tick", 0, depth(*tick, &ticks), plot.unit.brief(*tick));
        parts.extend(ticks.iter().map(label));
        ui::block("plot", parts)
    }

    /// The line's outline, and the area under it.
    fn trace(&self, line: &Line, ticks: &[u64]) -> (String, String) {
        let point =
            |(at, value): (&i64, &Option<u64>)| Some((self.place(*at), depth((*value)?, ticks)));
        let points = self.times.iter().zip(&line.values).map(point).collect_vec();
        let (mut outline, mut area) = (String::new(), String::new());
        for stretch in points.split(Option::is_none) {
            let Some(Some((start, _))) = stretch.first() else { continue };
            let corners = stretch.iter().flatten().map(|(x, y)| format!("{x} {y}")).join(" ");
            // `h0` gives a lone point a dot.
            outline += &format!("M{corners}h0");
            area += &format!("M{corners}V{WIDTH}H{start}z");
        }
        (outline, area)
    }

    /// Each reaches from the observation before it to the one after.
    fn gaps(&self) -> String {
        let edge = |index: usize| self.times.get(index).map_or(WIDTH, |at| self.place(*at));
        let blank = (0..self.times.len()).filter(|index| !self.is_observed(*index));
        let band = |index: usize| {
            let (left, right) = (edge(index.saturating_sub(1)), edge(index + 1));
            format!("M{left} 0H{right}V{WIDTH}H{left}z")
        };
        blank.map(band).join("")
    }
}

impl Plot {
    fn ticks(&self) -> Vec<u64> {
        let values = self.lines.iter().flat_map(|line| &line.values).flatten();
        self.unit.ticks(values.max().copied().unwrap_or(0))
    }
}

/// A plot's second line differs from its first by colour and by dashes.
pub fn class(base: &str, nth: usize) -> String {
    format!("{base}{}", if nth == 0 { "" } else { " second" })
}

/// A place in a plot, for CSS.
pub fn share(place: i64) -> String {
    format!("{}.{:02}%", place / 100, place % 100)
}

/// How far below the top of its plot a value lies.
fn depth(value: u64, ticks: &[u64]) -> i64 {
    let top = ticks.last().copied().unwrap_or(1);
    WIDTH - (value as f64 / top as f64 * WIDTH as f64) as i64
}

fn path(class: &str, outline: String) -> AnyView {
    view! { <path class=class.to_owned() d=outline /> }.into_any()
}

fn placed(class: &str, x: i64, y: i64, words: String) -> AnyView {
    view! { <i class=class.to_owned() style:left=share(x) style:top=share(y)>{words}</i> }
        .into_any()
}
