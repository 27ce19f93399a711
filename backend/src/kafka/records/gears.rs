//! How much to fetch at once.
//!
//! librdkafka limits a fetch by its compressed size and then unpacks all of it, which may be a
//! hundred times as much. So a scan starts with small fetches, watches what they come to, and
//! changes to larger ones only where those will fit.

/// What one gear multiplies the fetches of the one below by.
const STEP: usize = 8;
const TOP: Gear = Gear(2);
/// The memory that the records of one round of fetches should keep within.
const ROOM: usize = 24 << 20;
/// What librdkafka holds for each record besides its bytes.
const OVERHEAD: usize = 400;
/// The rounds that are watched before changing up.
const TRIAL: usize = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Gear(u32);

impl Gear {
    /// From one broker. A single batch is fetched whole even if it is larger.
    pub fn fetch_bytes(self) -> usize {
        4 * self.partition_bytes()
    }

    pub fn partition_bytes(self) -> usize {
        (32 << 10) * STEP.pow(self.0)
    }
}

/// Watches rounds: the records that arrive between two moments at which none is waiting.
#[derive(Default)]
pub struct Gearbox {
    pub gear: Gear,
    round: usize,
    largest: usize,
    rounds: usize,
}

impl Gearbox {
    pub fn count(&mut self, bytes: usize) {
        self.round += bytes + OVERHEAD;
    }

    /// Gives whether the gear has changed.
    pub fn end_round(&mut self) -> bool {
        let round = std::mem::take(&mut self.round);
        // A trickle says nothing of what a full fetch holds.
        if round < self.gear.partition_bytes() / 4 {
            return false;
        }
        (self.largest, self.rounds) = (self.largest.max(round), self.rounds + 1);
        let gear = if round > 2 * ROOM {
            Gear(self.gear.0.saturating_sub(1))
        } else if self.rounds < TRIAL {
            return false;
        } else if self.gear != TOP && self.largest * STEP <= ROOM {
            Gear(self.gear.0 + 1)
        } else {
            self.gear
        };
        std::mem::replace(self, Self { gear, ..Self::default() }).gear != gear
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fetches_grow_only_as_far_as_their_records_fit() {
        let mut gearbox = Gearbox::default();
        for (ratio, settled) in [(1, TOP), (10, Gear(1)), (100, Gear(0)), (1, TOP)] {
            for _ in 0..100 {
                gearbox.count(gearbox.gear.fetch_bytes() * ratio);
                gearbox.end_round();
            }
            assert_eq!(gearbox.gear, settled, "compressed {ratio} to 1");
        }
    }
}
