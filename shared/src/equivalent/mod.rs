//! A plan as command lines: `weir`'s for the same request, and Kafka's for the same changes.

mod kafka;
mod line;
mod rows;
#[cfg(test)]
mod tests;
mod weir;

use self::line::Script;
pub use self::rows::{assignments_after, assignments_before, offset_rows};
use crate::{api::Equivalent, note::Risk, plan::Plan};

/// The commands for `plan` on the cluster at `bootstrap`, when these risks are accepted.
pub fn of(plan: &Plan, accepted: &[Risk], bootstrap: &str) -> Equivalent {
    let (mut ours, mut theirs) = (Script::new(bootstrap), Script::new(bootstrap));
    weir::write(&mut ours, &plan.request, accepted);
    kafka::write(&mut theirs, plan, accepted);
    Equivalent { weir: ours.lines, kafka: theirs.lines, files: [ours.files, theirs.files].concat() }
}
