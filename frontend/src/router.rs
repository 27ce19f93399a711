//! Moving between addresses without loading the page again.
//!
//! `leptos_router` unescapes a link's path as it follows it, which breaks names that hold a `%`.

use leptos::{ev, prelude::*};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Element, MouseEvent, Storage, Url, UrlSearchParams};

use crate::address::{self, Address};

/// The parameter for text that records hold. It stands after the `#`, which a reload or a shared
/// link sends to no proxy, and so to no log.
const UNSENT: &str = "find";

thread_local! {
    static MOVED: ArcTrigger = ArcTrigger::new();
}

/// Starts following links and the browser's history.
pub fn start() -> Memo<Address> {
    take_fragment_up();
    window_event_listener(ev::popstate, |_| MOVED.with(Notify::notify));
    window_event_listener(ev::click, |click| {
        if let Some(href) = own_link(&click) {
            click.prevent_default();
            go(&href);
        }
    });
    Memo::new(|_| url().map_or(Address::Unknown, |url| Address::of(&url)))
}

pub fn go(href: &str) {
    if let Ok(history) = window().history() {
        _ = history.push_state_with_url(&"".into(), "", Some(href));
    }
    window().scroll_to_with_x_and_y(0.0, 0.0);
    MOVED.with(Notify::notify);
}

/// Goes to `href`, leaving the present address out of the history.
pub fn replace(href: &str) {
    if let Ok(history) = window().history() {
        _ = history.replace_state_with_url(&state(), "", Some(href));
    }
    MOVED.with(Notify::notify);
}

/// Goes back if the way here was within Weir, and otherwise to `fallback`.
pub fn back(fallback: &str) {
    match window().history() {
        Ok(history) if state().is_string() => _ = history.back(),
        _ => go(fallback),
    }
}

/// A parameter of the page's query, empty when absent. It keeps its last value while the page is
/// being left, so that the page never acts on the next one's query.
pub fn param(name: &'static str) -> Memo<String> {
    let page = address::current_url().map(|url| url.pathname());
    Memo::new(move |last| match url().filter(|url| Some(url.pathname()) == page) {
        Some(url) => holder(&url, name).get(name).unwrap_or_default(),
        None => last.cloned().unwrap_or_default(),
    })
}

/// An empty value removes its parameter.
pub fn set_params(pairs: &[(&str, &str)]) {
    let Some(url) = address::current_url() else { return };
    for (name, value) in pairs {
        let params = holder(&url, name);
        match *value {
            "" => params.delete(name),
            value => params.set(name, value),
        }
        if *name == UNSENT {
            url.set_hash(&String::from(params.to_string()));
        }
    }
    replace(&url.href());
}

/// The part of `url` that keeps this parameter.
fn holder(url: &Url, name: &str) -> UrlSearchParams {
    let fragment = || UrlSearchParams::new_with_str(url.hash().trim_start_matches('#')).ok();
    (name == UNSENT).then(fragment).flatten().unwrap_or_else(|| url.search_params())
}

/// Has this tab keep what stands after the `#`, which a sign-in elsewhere cannot carry.
pub fn set_fragment_aside() {
    if let Some((url, kept)) = address::current_url().zip(tab_storage()) {
        _ = kept.set_item(&url.pathname(), &url.hash());
    }
}

/// Puts it back, if this is the page that it was taken from.
fn take_fragment_up() -> Option<()> {
    let (url, kept) = address::current_url().zip(tab_storage())?;
    url.set_hash(&kept.get_item(&url.pathname()).ok()??);
    replace(&url.href());
    kept.remove_item(&url.pathname()).ok()
}

fn tab_storage() -> Option<Storage> {
    window().session_storage().ok()?
}

/// Keeps `text` with this entry of the history, for when Back or a reload returns to it.
pub fn remember(text: &str) {
    if let Ok(history) = window().history() {
        _ = history.replace_state(&text.into(), "");
    }
}

pub fn recall() -> Option<String> {
    state().as_string()
}

fn state() -> JsValue {
    window().history().and_then(|history| history.state()).unwrap_or(JsValue::NULL)
}

fn url() -> Option<Url> {
    MOVED.with(Track::track);
    address::current_url()
}

fn own_link(click: &MouseEvent) -> Option<String> {
    let elsewhere = click.ctrl_key() || click.meta_key() || click.shift_key() || click.alt_key();
    if elsewhere || click.button() != 0 || click.default_prevented() {
        return None;
    }
    let target: Element = click.target()?.dyn_into().ok()?;
    let link = target.closest("a[href]:not([download], [target])").ok()??;
    link.get_attribute("href").filter(|href| href.starts_with(&address::base()))
}
