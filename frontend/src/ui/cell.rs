//! Small pieces of a page, held as data so that a refresh redraws only those that changed.
//!
//! Drawing a view again resets its attributes, which takes the focus from a link or a field.

use std::{any::Any, sync::Arc};

use leptos::prelude::*;

/// Something that looks the same whenever it is equal.
pub trait Draw: PartialEq + Send + Sync + Sized + 'static {
    fn draw(&self) -> AnyView;

    fn cell(self) -> Cell {
        Cell(Arc::new(self))
    }
}

#[derive(Clone)]
pub struct Cell(Arc<dyn AnyDraw>);

trait AnyDraw: Any + Send + Sync {
    fn view(&self) -> AnyView;
    fn equals(&self, other: &dyn Any) -> bool;
}

impl<T: Draw> AnyDraw for T {
    fn view(&self) -> AnyView {
        self.draw()
    }

    fn equals(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }
}

impl Cell {
    pub fn view(&self) -> AnyView {
        self.0.view()
    }
}

impl PartialEq for Cell {
    fn eq(&self, other: &Self) -> bool {
        self.0.equals(&*other.0)
    }
}

/// A cell that follows the signals it is made from.
pub struct Live(Box<dyn Fn() -> Cell + Send + Sync>);

impl Live {
    pub fn new(make: impl Fn() -> Cell + Send + Sync + 'static) -> Self {
        Self(Box::new(make))
    }

    pub fn view(self) -> AnyView {
        let cell = Memo::new(move |_| (self.0)());
        (move || cell.get().view()).into_any()
    }
}

/// Shows `content` while `condition` holds, building it only when that changes.
pub fn when(
    condition: impl Fn() -> bool + Send + Sync + 'static,
    content: impl Fn() -> AnyView + Send + 'static,
) -> AnyView {
    fn erased(holds: Memo<bool>, content: Box<dyn Fn() -> AnyView + Send>) -> AnyView {
        (move || holds.get().then(|| untrack(&content))).into_any()
    }
    let condition: Box<dyn Fn() -> bool + Send + Sync> = Box::new(condition);
    erased(memo(condition), Box::new(content))
}

/// Shows the content for the present `key`, building it anew only when that changes.
pub fn depending(
    key: impl Fn() -> &'static str + Send + Sync + 'static,
    content: impl Fn(&'static str) -> AnyView + Send + Sync + 'static,
) -> AnyView {
    type Content = Arc<dyn Fn(&'static str) -> AnyView + Send + Sync>;
    fn erased(key: Signal<&'static str>, content: Content) -> AnyView {
        // As a keyed list of one, so that one field is never patched into another.
        view! { <For each=move || [key.get()] key=|key| *key children=move |key| content(key) /> }
            .into_any()
    }
    erased(Signal::derive(key), Arc::new(content))
}

fn memo(condition: Box<dyn Fn() -> bool + Send + Sync>) -> Memo<bool> {
    Memo::new(move |_| condition())
}

/// The state that a colour stands for. It always comes with a word.
#[derive(Clone, Copy, PartialEq)]
pub enum Tone {
    Neutral,
    Active,
    Good,
    Warning,
    Bad,
}

impl Tone {
    pub fn class(self, base: &str) -> String {
        let tone = match self {
            Self::Neutral => "neutral",
            Self::Active => "active",
            Self::Good => "good",
            Self::Warning => "warning",
            Self::Bad => "bad",
        };
        format!("{base} {tone}")
    }
}

#[derive(PartialEq)]
struct Span {
    class: String,
    text: String,
    title: Option<String>,
}

impl Draw for Span {
    fn draw(&self) -> AnyView {
        view! { <span class=self.class.clone() title=self.title.clone()>{self.text.clone()}</span> }
            .into_any()
    }
}

pub fn styled(class: &str, text: impl Into<String>) -> Cell {
    Span { class: class.into(), text: text.into(), title: None }.cell()
}

pub fn text(text: impl Into<String>) -> Cell {
    styled("", text)
}

pub fn muted(text: impl Into<String>) -> Cell {
    styled("muted", text)
}

/// An identifier, set in monospace.
pub fn name(text: impl Into<String>) -> Cell {
    styled("name", text)
}

pub fn badge(tone: Tone, text: impl Into<String>) -> Cell {
    styled(&tone.class("badge"), text)
}

/// A word whose explanation appears under the pointer.
pub fn hinted(text: impl Into<String>, hint: String) -> Cell {
    Span { class: "hinted".into(), text: text.into(), title: Some(hint) }.cell()
}

/// An exact figure.
pub fn figure(value: impl Into<i128>) -> Cell {
    text(weir_shared::text::number(value))
}

/// A date and time in the browser's zone, which it names.
pub fn time(millis: i64) -> Cell {
    styled("time", time_text(millis))
}

/// Such as `2026-03-14 09:30:00 UTC`.
pub fn time_text(millis: i64) -> String {
    const FORMAT: &str = r#"{"year":"numeric","month":"2-digit","day":"2-digit","hour":"2-digit",
        "minute":"2-digit","second":"2-digit","hourCycle":"h23","timeZoneName":"short"}"#;
    let format = js_sys::JSON::parse(FORMAT).unwrap_or_default();
    let text = js_sys::Date::new(&(millis as f64).into()).to_locale_string("en-CA", &format);
    String::from(text).replace(',', "")
}

#[derive(PartialEq)]
struct Link {
    class: &'static str,
    text: String,
    href: String,
}

impl Draw for Link {
    fn draw(&self) -> AnyView {
        view! { <a class=self.class href=self.href.clone()>{self.text.clone()}</a> }.into_any()
    }
}

pub fn link(class: &'static str, text: impl Into<String>, href: String) -> Cell {
    Link { class, text: text.into(), href }.cell()
}

#[derive(PartialEq)]
struct Group {
    class: &'static str,
    cells: Vec<Cell>,
}

impl Draw for Group {
    fn draw(&self) -> AnyView {
        let cells: Vec<_> = self.cells.iter().map(Cell::view).collect();
        (!cells.is_empty()).then(|| view! { <div class=self.class>{cells}</div> }).into_any()
    }
}

pub fn group(class: &'static str, cells: Vec<Cell>) -> Cell {
    Group { class, cells }.cell()
}

/// Side by side.
pub fn inline(cells: Vec<Cell>) -> Cell {
    group("inline", cells)
}

/// One above another.
pub fn stack(cells: Vec<Cell>) -> Cell {
    group("stack", cells)
}

pub fn nothing() -> Cell {
    stack(vec![])
}

/// A value under its label.
pub fn fact(label: &str, value: Cell) -> Cell {
    group("fact", vec![styled("label", label), value])
}

#[derive(PartialEq)]
pub struct Progress {
    pub label: &'static str,
    pub done: u64,
    pub total: u64,
}

impl Progress {
    /// The bar with its percentage beside it.
    pub fn with_share(self) -> Cell {
        let share = u128::from(self.done) * 100 / u128::from(self.total.max(1));
        group("meter", vec![self.cell(), muted(format!("{share}%"))])
    }
}

impl Draw for Progress {
    fn draw(&self) -> AnyView {
        let (value, max) = (self.done.to_string(), self.total.max(1).to_string());
        view! { <progress aria-label=self.label max=max value=value></progress> }.into_any()
    }
}
