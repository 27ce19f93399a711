//! How a step ends. The outcome is what a new read shows; the reply only says how long to look.

use std::time::Duration;

use weir_shared::{
    kafka::Reply,
    run::Outcome,
    steps::{Goal, Halt, Sight},
};

/// How long a broker's metadata is given to catch up with the controller's.
pub const METADATA_LAG: Duration = Duration::from_secs(1);

/// What was done towards a step's goal.
#[derive(Clone, Debug, PartialEq)]
pub enum Attempt {
    /// Nothing: it seemed to be settled already.
    None,
    /// Kafka gets there by itself, after an earlier step.
    Awaited,
    Sent(Reply),
}

#[derive(Debug, PartialEq)]
pub struct Judgement {
    pub outcome: Outcome,
    pub reason: Option<String>,
}

pub fn shows_goal(sight: &Sight) -> bool {
    matches!(sight.goal, Goal::Reached | Goal::ReachedIfOurs(_))
}

/// `None` means: look again.
pub fn judge(
    seen: &Result<Sight, Halt>,
    attempt: &Attempt,
    waited: Duration,
    timed_out: bool,
) -> Option<Judgement> {
    use Attempt::{Awaited, Sent};
    use Reply::{Accepted, NotNow, Refused, Unsure};
    let end = |outcome, reason: String| Some(Judgement { outcome, reason: Some(reason) });

    let sight = match (seen, attempt) {
        (Ok(sight), _) => sight,
        (Err(_), Sent(Refused(why) | NotNow(why))) => return end(Outcome::Failed, why.clone()),
        (Err(Halt::Unread(_)), _) if !timed_out => return None,
        (Err(halt), Attempt::None) => return end(Outcome::Skipped, halt.to_string()),
        (Err(halt), _) => return end(Outcome::Unknown, format!("not verified: {halt}")),
    };
    let needs_second_look = match (&sight.goal, attempt) {
        (Goal::Reached | Goal::ReachedIfOurs(_), Sent(Accepted)) => false,
        (_, Sent(Accepted)) => !timed_out,
        _ => waited < METADATA_LAG,
    };
    if sight.provisional && needs_second_look {
        return None;
    }
    match (&sight.goal, attempt) {
        (Goal::Reached | Goal::ReachedIfOurs(_), Awaited | Sent(Accepted)) => {
            Some(Judgement { outcome: Outcome::Verified, reason: sight.remark.clone() })
        }
        (Goal::Reached | Goal::ReachedIfOurs(_), Sent(Unsure(why))) => {
            end(Outcome::Verified, format!("a new read shows it, although {why}"))
        }
        (Goal::Reached, Attempt::None | Sent(Refused(_) | NotNow(_))) => {
            Some(Judgement { outcome: Outcome::Unchanged, reason: None })
        }
        (Goal::Overtaken(how) | Goal::ReachedIfOurs(how), _) => end(Outcome::Skipped, how.clone()),
        (Goal::NotYet, Sent(Refused(why) | NotNow(why))) => end(Outcome::Failed, why.clone()),
        (Goal::NotYet, Attempt::None) => end(Outcome::Skipped, "it keeps changing".into()),
        (Goal::NotYet, _) if !timed_out => None,
        (Goal::NotYet, Awaited) => end(Outcome::Failed, "the deadline passed".into()),
        (Goal::NotYet, Sent(Accepted)) => {
            end(Outcome::Failed, format!("Kafka accepted it, but shows {}", sight.found))
        }
        (Goal::NotYet, Sent(Unsure(why))) => {
            end(Outcome::Unknown, format!("{why}; it has not happened so far, but still may"))
        }
    }
}

#[cfg(test)]
mod tests {
    use weir_shared::{facts::Gap, plan::Value};

    use super::*;

    #[test]
    fn the_read_decides_and_a_time_out_is_unknown() {
        use Outcome::*;
        let sight =
            |goal, provisional| Ok(Sight { found: Value::Absent, goal, provisional, remark: None });
        let (reached, not_yet) = (sight(Goal::Reached, false), sight(Goal::NotYet, false));
        let maybe_overtaken = sight(Goal::Overtaken("completed".into()), true);
        let unread = Err(Halt::Unread(Gap::unknown("down")));
        let accepted = Attempt::Sent(Reply::Accepted);
        let refused = Attempt::Sent(Reply::Refused("no".into()));
        let unsure = Attempt::Sent(Reply::Unsure("timed out".into()));
        // What is seen, what was done, and the outcome at once, after two seconds, and at the end.
        let cases = [
            (&reached, &accepted, [Some(Verified); 3]),
            (&reached, &unsure, [Some(Verified); 3]),
            (&reached, &refused, [Some(Unchanged); 3]),
            (&not_yet, &refused, [Some(Failed); 3]),
            (&not_yet, &accepted, [None, None, Some(Failed)]),
            (&not_yet, &unsure, [None, None, Some(Unknown)]),
            (&unread, &accepted, [None, None, Some(Unknown)]),
            (&maybe_overtaken, &accepted, [None, None, Some(Skipped)]),
            (&maybe_overtaken, &refused, [None, Some(Skipped), Some(Skipped)]),
            (&sight(Goal::Reached, true), &refused, [None, Some(Unchanged), Some(Unchanged)]),
        ];
        for (seen, attempt, expected) in cases {
            let at = |(seconds, timed_out)| {
                judge(seen, attempt, Duration::from_secs(seconds), timed_out).map(|end| end.outcome)
            };
            assert_eq!(
                [(0, false), (2, false), (10, true)].map(at),
                expected,
                "{seen:?} {attempt:?}"
            );
        }
    }
}
