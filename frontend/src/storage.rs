//! What the browser keeps between visits. Where it refuses to, nothing is kept.

use leptos::prelude::window;

pub fn get(name: &str) -> Option<String> {
    window().local_storage().ok()??.get_item(name).ok()?
}

pub fn set(name: &str, value: &str) {
    if let Ok(Some(storage)) = window().local_storage() {
        _ = storage.set_item(name, value);
    }
}
