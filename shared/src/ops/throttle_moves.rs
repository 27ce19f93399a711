//! Change the throttle of the moves in flight.

use serde::{Deserialize, Serialize};

use super::{
    Context, Draft, Operation, Wording,
    holding::{Wanted, check_rates},
    moving,
};
use crate::{api::Problem, facts::Facts, input::Invalid, plan::Item};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct ThrottleMoves {
    /// Bytes a second, between brokers.
    pub throttle: Option<u64>,
    /// Bytes a second, between the disks of one broker.
    pub log_dir_throttle: Option<u64>,
}

impl Operation for ThrottleMoves {
    fn title(&self) -> String {
        "Change the throttle of the moves in flight".into()
    }

    fn plan(&self, facts: &Facts, _: &Context) -> Result<Draft, Problem> {
        check_rates([self.throttle, self.log_dir_throttle])?;
        if self.throttle.or(self.log_dir_throttle).is_none() {
            return Err(Invalid::new("throttle", "give a rate").into());
        }
        let (mut draft, mut wanted) = (Draft::default(), Wanted::default());
        if let Some(rate) = self.throttle {
            facts.moves()?.iter().for_each(|(at, moving)| wanted.slow_move(at, moving, rate));
        }
        if let Some(rate) = self.log_dir_throttle {
            let brokers = facts.cluster()?.brokers.iter();
            for (id, disks) in
                brokers.map(|one| (one.id, facts.log_dirs.get(&one.id))).collect::<Vec<_>>()
            {
                if !disks?.arriving.is_empty() {
                    wanted.slow_disks(id, rate);
                }
            }
        }
        wanted.hold(facts, &mut draft)?;
        Ok(draft)
    }

    fn wording(&self, changes: &[&Item]) -> Wording {
        moving::wording(changes)
    }

    fn nothing_to_do(&self) -> &'static str {
        "No move of that kind is copying anything."
    }
}
