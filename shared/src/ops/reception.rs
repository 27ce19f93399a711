//! What a topic's settings will do to records that are restored to it.

use crate::{
    backup::Part,
    facts::Facts,
    ids::{Timestamp, TopicName, TopicPartition},
    kafka::Settings,
    note::{Note, Risk},
    text::{bytes, duration},
};

/// The most that Kafka adds to a record, which it does when the record has a batch to itself.
const OVERHEAD: u64 = 100;

/// The risk to the records that the partition holds already, if `records` of `part` are added.
pub fn displacement(
    facts: &Facts,
    at: &TopicPartition,
    settings: &Settings,
    part: &Part,
    records: u64,
) -> Option<Note> {
    let added = records.saturating_mul(part.largest.saturating_add(OVERHEAD));
    let may_outgrow =
        |most| facts.sizes.get(at).map_or(true, |size| size.saturating_add(added) > most);
    let how = if settings.has_cleanup_policy("compact") {
        "Compaction keeps a restored value in place of its key's newer one"
    } else if settings.has_cleanup_policy("delete")
        && limit(settings, "retention.bytes").is_some_and(may_outgrow)
    {
        "To stay within retention.bytes, Kafka may remove them to make room"
    } else {
        return None;
    };
    let message = format!(
        "{} holds other records, which are in no backup. {how}. Another topic would be safe.",
        at.topic
    );
    Some(Note::risk(Risk::NewerRecords, message))
}

fn limit(settings: &Settings, key: &str) -> Option<u64> {
    settings.value(key)?.parse().ok()
}

/// The warnings, or the refusal.
pub fn of(
    topic: &TopicName,
    settings: &Settings,
    part: &Part,
    now: Timestamp,
) -> Result<Vec<Note>, Note> {
    let limit = |key| limit(settings, key);
    let is_compacted = settings.has_cleanup_policy("compact");
    let is_restamped = settings.value("message.timestamp.type") == Some("LogAppendTime");
    let stamped = |time: Option<Timestamp>| time.filter(|_| !is_restamped);
    let has_older_than =
        |millis| stamped(part.oldest).is_some_and(|oldest| oldest < now.minus_millis(millis));
    let has_newer_than =
        |millis| stamped(part.newest).is_some_and(|newest| newest.minus_millis(millis) > now);

    let refuse = |code, why: String| {
        Err(Note::refusal(code, format!("{why}. Change that, or restore to another topic.")))
    };
    if is_compacted && part.keyless > 0 {
        return refuse(
            "keyless",
            format!("{topic} is compacted, and takes no record without a key"),
        );
    }
    // The second of each pair is the one setting of brokers before 3.6.
    let outside = |key: &'static str, is_beyond: &dyn Fn(u64) -> bool| {
        let keys = [key, "message.timestamp.difference.max.ms"];
        keys.into_iter().find(|key| limit(key).is_some_and(is_beyond))
    };
    let before = outside("message.timestamp.before.max.ms", &has_older_than);
    if let Some(key) = before.or(outside("message.timestamp.after.max.ms", &has_newer_than)) {
        return refuse("timestamps-refused", format!("{key} of {topic} bars these timestamps"));
    }

    let mut notes = vec![];
    let mut warn = |code, message: String| notes.push(Note::warning(code, message));
    let again = "Restored records get new offsets, after all that the partition holds. Consumers \
                 will see them again, and later than newer ones.";
    warn("new-offsets", again.into());
    if is_restamped {
        let message =
            format!("{topic} uses LogAppendTime, so the broker replaces their timestamps.");
        warn("timestamps-replaced", message);
    } else if part.oldest.is_some_and(|oldest| oldest.0 <= 0) {
        let message =
            "A timestamp of exactly 0 comes back as 1 ms, since librdkafka cannot send 0.";
        warn("timestamps-replaced", message.into());
    }
    if settings.has_cleanup_policy("delete") {
        if let Some(millis) = limit("retention.ms").filter(|millis| has_older_than(*millis)) {
            let message = format!(
                "{topic} keeps records for {}, and some of these are older. Retention can remove \
                 them again at once: raise retention.ms first.",
                duration(millis / 1000)
            );
            warn("retention-removes", message);
        }
        if let Some(most) = limit("retention.bytes") {
            let message = format!(
                "{topic} keeps {} in a partition. Beyond that, retention removes its first records \
                 at once, which are newer than these.",
                bytes(most)
            );
            warn("retention-removes", message);
        }
    }
    // Also where it is empty now, since producers may write before the restore does.
    if is_compacted {
        let message = format!(
            "{topic} is compacted. Where a key has had a newer value or a tombstone since, the old \
             value replaces it."
        );
        warn("old-values-win", message);
    }
    // Compression may yet make it fit.
    if let Some(most) = limit("max.message.bytes").filter(|most| part.largest > *most) {
        let message = format!(
            "A record is larger than the {} that {topic} takes, and the restore may stop there. \
             Raise max.message.bytes first.",
            bytes(most)
        );
        warn("record-too-large", message);
    }
    Ok(notes)
}
