//! What is known of each schema id, and whether the registry may be asked about a new one.

use std::time::{Duration, Instant};

use hashlink::LruCache;

/// An id never changes its schema, so only these bounds, on their number and text, evict one.
const MOST_SCHEMAS: usize = 5_000;
const MOST_TEXT: usize = 8 << 20;
const MOST_MISSES: usize = 1_000;
const MISS_LASTS: Duration = Duration::from_secs(30);
const OUTAGE_LASTS: Duration = Duration::from_secs(15);
/// Each miss runs up a debt that time pays off: twenty at once, and then one a second.
const MISS_COSTS: Duration = Duration::from_secs(1);
const CREDIT: Duration = Duration::from_secs(19);
/// A slow miss costs this many times what it took.
const SLOWNESS: u32 = 7;
const PAUSED: &str = "the Schema Registry was not asked, since many look-ups have just failed";

pub struct Cache<T> {
    schemas: LruCache<u32, (T, usize)>,
    text: usize,
    misses: LruCache<u32, Refusal>,
    outage: Option<Refusal>,
    /// By the id's length in bytes. Binary data that only begins with a zero gives mostly long
    /// ids, and so leaves the credit for real ones, which are short.
    paid_off: [Option<Instant>; 4],
}

struct Refusal {
    reason: String,
    until: Instant,
}

impl<T> Default for Cache<T> {
    fn default() -> Self {
        let (schemas, misses) = (LruCache::new_unbounded(), LruCache::new(MOST_MISSES));
        Self { schemas, text: 0, misses, outage: None, paid_off: [None; 4] }
    }
}

impl<T: Clone> Cache<T> {
    /// `None` means that the registry is to be asked.
    pub fn get(&mut self, id: u32, now: impl Fn() -> Instant) -> Option<Result<T, String>> {
        if let Some((schema, _)) = self.schemas.get(&id) {
            return Some(Ok(schema.clone()));
        }
        let now = now();
        let mut refusals = self.misses.get(&id).into_iter().chain(&self.outage);
        if let Some(refusal) = refusals.find(|refusal| now < refusal.until) {
            return Some(Err(refusal.reason.clone()));
        }
        self.paid_off(id).is_some_and(|at| at > now + CREDIT).then(|| Err(PAUSED.into()))
    }

    pub fn keep(&mut self, id: u32, schema: T, size: usize) -> T {
        while (self.text + size > MOST_TEXT || self.schemas.len() >= MOST_SCHEMAS)
            && let Some((_, (_, freed))) = self.schemas.remove_lru()
        {
            self.text -= freed;
        }
        self.text += size;
        self.schemas.insert(id, (schema.clone(), size));
        schema
    }

    pub fn miss(&mut self, id: u32, reason: String, began: Instant, now: Instant) -> String {
        let paid_off = self.paid_off(id);
        let cost = MISS_COSTS.max((now - began) * SLOWNESS);
        *paid_off = Some(paid_off.map_or(now, |at| at.max(now)) + cost);
        self.misses.insert(id, Refusal { reason: reason.clone(), until: now + MISS_LASTS });
        reason
    }

    pub fn outage(&mut self, reason: String, now: Instant) -> String {
        self.outage = Some(Refusal { reason: reason.clone(), until: now + OUTAGE_LASTS });
        reason
    }

    fn paid_off(&mut self, id: u32) -> &mut Option<Instant> {
        &mut self.paid_off[(id | 1).leading_zeros() as usize / 8]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn failures_are_forgotten_and_schemas_outlast_an_outage() {
        let (mut cache, now) = (Cache::default(), Instant::now());
        cache.keep(1, "schema", 10);
        cache.miss(2, "missing".into(), now, now);
        cache.outage("down".into(), now);
        let mut after = |wait| [1, 2, 3].map(|id| cache.get(id, || now + wait));
        let (kept, missing) = (Some(Ok("schema")), Some(Err("missing".into())));
        assert_eq!(
            after(Duration::ZERO),
            [kept.clone(), missing.clone(), Some(Err("down".into()))]
        );
        assert_eq!(after(OUTAGE_LASTS), [kept.clone(), missing, None]);
        assert_eq!(after(MISS_LASTS), [kept, None, None]);
    }

    #[test]
    fn misses_are_rationed_and_slow_ones_more_so() {
        let asked = |takes: Duration| {
            let (mut cache, mut now) = (Cache::<()>::default(), Instant::now());
            let mut count = 0;
            while cache.get(1_000 + count, || now).is_none() {
                cache.miss(1_000 + count, String::new(), now, now + takes);
                (now, count) = (now + takes, count + 1);
            }
            assert_eq!(cache.get(7, || now), None, "a shorter id has credit of its own");
            assert_eq!(cache.get(2_000, || now + CREDIT), None);
            count
        };
        assert_eq!([0, 2_000].map(Duration::from_millis).map(asked), [20, 2]);
    }

    #[test]
    fn the_schema_unused_for_longest_makes_room() {
        let mut cache = Cache::default();
        for id in [1, 2] {
            cache.keep(id, (), MOST_TEXT / 2);
        }
        cache.get(1, Instant::now);
        cache.keep(3, (), 1);
        assert_eq!([1, 2, 3].map(|id| cache.get(id, Instant::now).is_some()), [true, false, true]);
    }
}
