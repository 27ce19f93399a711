//! The ways out of the audit trail: the export, the log and the webhook.

pub mod export;
mod message;
mod relay;
mod webhook;

use weir_shared::ids::Timestamp;

pub use self::relay::Relay;

/// `2026-03-01T14:30:00.000Z`.
fn utc(at: Timestamp) -> String {
    format!("{:.3}", jiff::Timestamp::from_millisecond(at.0).unwrap_or_default())
}
