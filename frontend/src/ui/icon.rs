//! Line icons on a 16 px grid.

use leptos::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub struct Icon(&'static str);

impl Icon {
    pub const LOGO: Self = Self("M1.5 4h4c3.5 0 1.5 5 5 5h4M1.5 8h2.5c3 0 1.5 4.5 5 4.5h5.5");
    pub const GRID: Self = Self("M2.5 2.5h4v4h-4zM9.5 2.5h4v4h-4zM2.5 9.5h4v4h-4zM9.5 9.5h4v4h-4z");
    pub const LAYERS: Self = Self("M8 2l6 3-6 3-6-3zM2 8l6 3 6-3M2 11l6 3 6-3");
    pub const PEOPLE: Self = Self(
        "M6 7.5a2.5 2.5 0 100-5 2.5 2.5 0 000 5zM1.5 13.5a4.5 3.5 0 019 0M11 3a2.3 2.3 0 010 4.3M12.5 10.3c1.2.6 2 1.7 2 3.2",
    );
    pub const SWAP: Self = Self("M2.5 5h11l-3-3M13.5 11h-11l3 3");
    pub const CLOCK: Self = Self("M8 14A6 6 0 108 2a6 6 0 000 12zM8 5v3.3l2 1.2");
    pub const BIN: Self = Self("M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9");
    pub const REWIND: Self = Self("M2.5 2.5v3.5H6M2.8 6A5.5 5.5 0 112.7 9.5");
    pub const STOP: Self = Self("M8 14A6 6 0 108 2a6 6 0 000 12zM3.8 3.8l8.4 8.4");
    pub const PLUS: Self = Self("M8 3v10M3 8h10");
    pub const CROSS: Self = Self("M4 4l8 8M12 4l-8 8");
    pub const FILE: Self = Self("M3.5 2h5.5l3.5 3.5V14h-9zM9 2v3.5h3.5");
    pub const GAUGE: Self = Self("M3.2 12.5a6 6 0 119.6 0M8 9l2.5-3");
    pub const ERASER: Self =
        Self("M5 13.5L2 10.5l7.5-8 4.5 4.5-6.5 6.5zM5.5 7l4.3 4.3M7.5 13.5H14");
    pub const FLAG: Self = Self("M3.5 14V2.5h9l-2 3 2 3h-9");
    pub const SEARCH: Self = Self("M7 11.5a4.5 4.5 0 100-9 4.5 4.5 0 000 9zM10.3 10.3l3.2 3.2");
    pub const CONTRAST: Self =
        Self("M8 14A6 6 0 108 2a6 6 0 000 12zM8 2v12M8 6l3-3M8 9.5l5-5M8 13l6-6");
    pub const COPY: Self = Self("M5.5 5.5h8v8h-8zM10.5 3v-.5h-8v8H3");
    pub const DOWNLOAD: Self = Self("M8 2.5v8M4.8 7.5L8 10.7l3.2-3.2M2.5 13.5h11");
    pub const CHECK: Self = Self("M3 8.5l3.3 3.3L13 4.5");
    pub const ALERT: Self = Self("M8 2.2L14.3 13.3H1.7zM8 6.5v3M8 11.4v.1");
    pub const INFO: Self = Self("M8 14A6 6 0 108 2a6 6 0 000 12zM8 7.5V11M8 5.2v.1");
    pub const LOCK: Self = Self("M3.5 7h9v6.5h-9zM5.5 7V5a2.5 2.5 0 015 0v2");
    pub const KEY: Self = Self("M5 14a3 3 0 100-6 3 3 0 000 6zM7.2 8.8L13.5 2.5M11.3 4.7l2 2");
    pub const LEAVE: Self = Self("M6 2.5H2.5v11H6M6.5 8h7M11 5l3 3-3 3");
    pub const CHEVRON: Self = Self("M4.5 6.5L8 10l3.5-3.5");
    pub const SEAL: Self = Self("M8 14A6 6 0 108 2a6 6 0 000 12zM5.3 8.2l2 2 3.5-4");
    pub const LEDGER: Self = Self("M3.5 2h9v12h-9zM6 5.5h4M6 8h4M6 10.5h2");
    pub const BOX: Self = Self("M2 2.5h12v3H2zM3 5.5v8h10v-8M6.5 8.5h3");
    pub const UNPACK: Self = Self("M2.5 9.5v4h11v-4M8 10.5v-8M5 5.5l3-3 3 3");
    pub const PERSON: Self =
        Self("M8 8a2.75 2.75 0 100-5.5A2.75 2.75 0 008 8zM3 13.8a5 3.8 0 0110 0");

    pub fn view(self) -> AnyView {
        view! { <svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d=self.0 /></svg> }
            .into_any()
    }
}
