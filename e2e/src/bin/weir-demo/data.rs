//! Made-up records that look like a shop's. They are the same on every run, but for their times.

use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::Result;
use fastrand::Rng;
use serde_json::json;
use weir_e2e::Record;

const HISTORY_MS: i64 = 48 * 60 * 60 * 1000;

const PRODUCTS: &[(&str, u32)] = &[
    ("kettle", 4900),
    ("teapot", 2750),
    ("grinder", 8900),
    ("mug", 1200),
    ("scale", 3400),
    ("filter-papers", 550),
];

pub struct Data {
    pub random: Rng,
    now: i64,
}

impl Data {
    pub fn new() -> Result<Self> {
        let now = SystemTime::now().duration_since(UNIX_EPOCH)?.as_millis().try_into()?;
        Ok(Self { random: Rng::with_seed(1), now })
    }

    /// `count` records, spread evenly over the last two days.
    pub fn history(&mut self, count: i64, make: fn(&mut Self, i64) -> Record) -> Vec<Record> {
        (0..count).map(|number| make(self, number).at(self.time(number, count))).collect()
    }

    /// The time of one of `count` records in such a history.
    pub fn time(&self, number: i64, count: i64) -> i64 {
        self.now - HISTORY_MS + HISTORY_MS * number / count
    }

    pub fn order(&mut self, number: i64) -> Record {
        let (product, price) = self.pick(PRODUCTS);
        let quantity = self.random.u32(1..=3);
        let value = json!({
            "order": order_id(number),
            "customer": format!("cus-{}", self.random.u32(1000..9000)),
            "items": [{ "product": product, "quantity": quantity, "price_cents": price }],
            "total_cents": price * quantity,
            "currency": "EUR",
            "country": self.pick(&["DE", "FR", "NL", "ES", "IT", "PL"]),
        });
        Record::new(order_id(number), value)
    }

    pub fn payment(&mut self, number: i64) -> Record {
        let value = json!({
            "order": order_id(number),
            "amount_cents": self.pick(PRODUCTS).1 * self.random.u32(1..=3),
            "currency": "EUR",
            "method": self.pick(&["card", "card", "wallet", "bank_transfer"]),
            "status": if self.random.u8(..25) == 0 { "declined" } else { "captured" },
        });
        Record::new(order_id(number), value)
    }

    pub fn failed_payment(&mut self, number: i64) -> Record {
        let order = order_id(number * 431);
        let error = self.pick(&["gateway timed out", "unknown currency", "amount is missing"]);
        Record::new(&order, json!({ "order": order, "error": error, "attempts": 5 }))
    }

    pub fn refund(&mut self, number: i64) -> Record {
        let (product, price) = self.pick(PRODUCTS);
        let value = json!({
            "order": order_id(number),
            "product": product,
            "amount_cents": price,
            "currency": "EUR",
            "reason": self.pick(&["damaged", "wrong item", "arrived late", "not wanted"]),
        });
        Record::new(order_id(number), value)
    }

    pub fn shipment(&mut self, number: i64) -> Record {
        let value = json!({
            "order": order_id(number),
            "warehouse": self.pick(&["north", "south"]),
            "tracking": format!("TRK{:010}", self.random.u32(..)),
            "status": self.pick(&["packed", "dispatched", "delivered"]),
        });
        Record::new(order_id(number), value)
    }

    /// Few keys, written many times over, as compaction expects.
    pub fn stock_level(&mut self, _: i64) -> Record {
        let sku = format!("{}-{:02}", self.pick(PRODUCTS).0, self.random.u8(1..=20));
        Record::new(&sku, json!({ "sku": sku, "on_hand": self.random.u32(..400) }))
    }

    pub fn page_view(&mut self, _: i64) -> Record {
        let session = format!("{:016x}", self.random.u64(..));
        let value = json!({
            "session": session,
            "event": self.pick(&["page_view", "page_view", "page_view", "add_to_basket"]),
            "path": format!("/products/{}", self.pick(PRODUCTS).0),
            "referrer": self.pick(&["search", "newsletter", "direct", "social"]),
            "device": self.pick(&["phone", "phone", "desktop", "tablet"]),
            "locale": self.pick(&["de-DE", "fr-FR", "nl-NL", "es-ES", "it-IT", "pl-PL"]),
            "experiment": self.pick(&["checkout-control", "checkout-one-page"]),
            "load_ms": self.random.u32(80..1400),
        });
        Record::new(session, value)
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }
}

pub fn order_id(number: i64) -> String {
    format!("ord-{}", 100_000 + number)
}
