//! The key that the printed link hands over, and that every call shows beside the link's cookie.

use weir_shared::api::PAGE_KEY;

use crate::{address, router, storage};

/// Moves it from the address bar into the browser's storage.
pub fn receive() {
    let Some(url) = address::current_url() else { return };
    if let Some(key) = url.hash().strip_prefix(&format!("#{PAGE_KEY}=")) {
        storage::set(&name(), key);
        router::replace(&url.pathname());
    }
}

/// An address of the API with the key at its end, where the console admits by a link.
pub fn signed(href: String) -> String {
    address::with_query(href, &[(PAGE_KEY, &storage::get(&name()).unwrap_or_default())])
}

/// One proxy may serve several consoles.
fn name() -> String {
    format!("weir-key {}", address::base())
}
