//! A date and time with its zone. The browser knows the zones, so the page carries no table.

use js_sys::{Date, Function, Object, Reflect};
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use weir_shared::{
    ids::Timestamp,
    input::{self, Invalid},
    text,
};

use super::{Form, fields::field};
use crate::{
    console::console,
    ui::{self, Live, Tone},
};

const DAY: f64 = 86_400_000.0;

impl Form {
    pub fn time(self) -> Result<Timestamp, Invalid> {
        time_in(&self.required("time")?, &self.get("zone"))
    }

    pub fn time_field(self, hint: &'static str) -> AnyView {
        let local = local_zone().unwrap_or("UTC".into());
        self.suggest("zone", &local);
        let offer = |zone: String| {
            ui::button("button", zone.clone(), false, move || self.set("zone", zone.clone()))
        };
        let other = (local != "UTC").then(|| offer("UTC".into()));
        let meaning = Live::new(move || match self.time() {
            Err(_) => ui::muted("Such as 2026-03-14 09:30, or with seconds and milliseconds."),
            Ok(time) => {
                let age = match time.0 - console().now.get().0 {
                    ..1000 => ui::muted(console().age(time)),
                    ahead => {
                        let ahead = text::duration(ahead.unsigned_abs() / 1000);
                        ui::badge(Tone::Warning, format!("{ahead} in the future"))
                    }
                };
                ui::inline(vec![ui::name(iso(time.0 as f64)), age])
            }
        });
        let time = (self.input("time".into(), None), meaning.view());
        let zone =
            view! { <div class="row">{self.input("zone".into(), None)}{offer(local)}{other}</div> };
        let zone_hint = "A name or an offset. A time that ends in Z or +01:00 keeps its own.";
        (
            field("time", "Time", hint, time.into_any()),
            field("zone", "Zone", zone_hint, zone.into_any()),
        )
            .into_any()
    }
}

pub fn time_in(text: &str, zone: &str) -> Result<Timestamp, Invalid> {
    let time = Timestamp(instant(text.trim(), zone.trim())? as i64);
    input::check_time(time).map(|()| time)
}

/// In milliseconds since 1970. An hour that the zone's clocks skip or repeat is refused.
fn instant(text: &str, zone: &str) -> Result<f64, Invalid> {
    let fault = |cause: &str| Invalid::new("time", format!("\"{text}\" {cause}"));
    let (clock, zone) = match text.rfind(['Z', '+', '-']) {
        Some(at @ 11..) => text.split_at(at),
        _ => (text, zone),
    };
    let wall =
        as_utc(clock.trim()).ok_or_else(|| fault("is not a time such as 2026-03-14 09:30"))?;
    let unknown = || Invalid::new("zone", format!("\"{zone}\" is not a zone such as Europe/Paris"));
    let lead = |at: f64| lead(zone, at).ok_or_else(unknown);
    // Clocks change at most once in two days, so these are the only candidates.
    let (early, late) = (wall - lead(wall - DAY)?, wall - lead(wall + DAY)?);
    match (early + lead(early)? == wall, late + lead(late)? == wall) {
        (true, true) if early != late => {
            Err(fault(&format!("happens twice in {zone}, as the clocks go back; give it in UTC")))
        }
        (true, _) => Ok(early),
        (_, true) => Ok(late),
        _ => Err(fault(&format!("never happens in {zone}, as the clocks go forward"))),
    }
}

/// Reads `2026-03-14`, with or without a time of day, as UTC.
fn as_utc(clock: &str) -> Option<f64> {
    const WHOLE: &str = "0000-00-00T00:00:00.000Z";
    let rest =
        WHOLE.get(clock.len()..).filter(|_| matches!(clock.len(), 10 | 16 | 19 | 21..=23))?;
    let whole = clock.replace(' ', "T").replace(',', ".") + rest;
    // `Date` rolls 30 February over into March.
    Some(Date::parse(&whole)).filter(|millis| millis.is_finite() && iso(*millis) == whole)
}

/// How far the zone's clocks are ahead of UTC at an instant, in milliseconds.
fn lead(zone: &str, at: f64) -> Option<f64> {
    if zone.starts_with(['Z', '+', '-']) && zone.len() <= "+00:00".len() {
        let midnight = Date::parse(&format!("1970-01-01T00:00:00{zone}"));
        return midnight.is_finite().then_some(-midnight);
    }
    // Browsers guess at abbreviations: to them, BST is Bangladesh's.
    if !zone.contains('/') && !zone.eq_ignore_ascii_case("UTC") {
        return None;
    }
    let second = (at / 1000.0).floor() * 1000.0;
    let (date, options) = (Date::new(&second.into()), Object::new());
    Reflect::set(&options, &"timeZone".into(), &zone.into()).ok()?;
    // Called this way, an unknown zone is an error and not an exception. Swedish dates are ISO's.
    let format: Function = Reflect::get(&date, &"toLocaleString".into()).ok()?.unchecked_into();
    let clock = format.call2(&date, &"sv-SE".into(), &options).ok()?.as_string()?;
    Some(as_utc(&clock)? - second)
}

pub fn local_zone() -> Option<String> {
    let options = js_sys::Intl::DateTimeFormat::default().resolved_options();
    Reflect::get(&options, &"timeZone".into()).ok()?.as_string()
}

fn iso(millis: f64) -> String {
    Date::new(&millis.into()).to_iso_string().into()
}
