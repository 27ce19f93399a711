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

/// The commands for `plan` on the cluster at `bootstrap`, when these risks are accepted. With a
/// `console`, Weir's go through it: "all groups" then means the same, and roles and approval hold.
pub fn of(plan: &Plan, accepted: &[Risk], bootstrap: &str, console: Option<&str>) -> Equivalent {
    let direct = [("--bootstrap-server", bootstrap)];
    let hosted = console.map(|url| [("--console", url), ("--cluster", &*plan.cluster)]);
    let mut ours = Script::new(hosted.as_ref().map_or(&direct, |flags| flags));
    let mut theirs = Script::new(&direct);
    weir::write(&mut ours, &plan.request, accepted);
    kafka::write(&mut theirs, plan, accepted);
    Equivalent { weir: ours.lines, kafka: theirs.lines, files: [ours.files, theirs.files].concat() }
}
