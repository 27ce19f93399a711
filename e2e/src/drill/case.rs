//! A fault at one moment of one operation, and the drawing of a sample of those.

use std::collections::HashMap;
use std::fmt;
use std::hash::BuildHasher;

use clap::ValueEnum;
use rustc_hash::FxBuildHasher;

use super::drift::Drift;
use super::ground::Node;
use super::operations::Operation;
use super::step::Step;
use crate::proxy::Leg;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, ValueEnum)]
pub enum Fault {
    /// SIGKILL, before the request reaches Kafka
    KillBefore,
    /// SIGKILL, once Kafka has acted and before Weir hears of it
    KillAfter,
    LoseRequest,
    LoseReply,
    KillLeader,
    KillCoordinator,
    KillController,
    /// Every write to a file fails, from the step on
    FullDisk,
    /// Two processes apply the plan at once
    ApplyTwice,
    /// Another client changes the cluster between review and apply
    Drift,
}

impl Fault {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::value_variants().iter().copied()
    }

    pub(super) fn kills(self) -> Option<Node> {
        match self {
            Self::KillLeader => Some(Node::Leader),
            Self::KillCoordinator => Some(Node::Coordinator),
            Self::KillController => Some(Node::Controller),
            _ => None,
        }
    }

    /// The leg of the step that is held back while the fault strikes.
    pub(super) fn leg(self) -> Leg {
        match self {
            Self::KillAfter | Self::LoseReply => Leg::Reply,
            _ => Leg::Request,
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.to_possible_value().unwrap_or_default().get_name())
    }
}

#[derive(Clone, Copy)]
pub struct Case {
    pub operation: &'static Operation,
    pub fault: Fault,
    pub moment: Moment,
    seed: u64,
}

#[derive(Clone, Copy)]
pub enum Moment {
    At(Step),
    BeforeApply(Drift),
}

impl Case {
    pub fn all(operation: &'static Operation, steps: &[Step], seed: u64) -> Vec<Self> {
        let case = |fault, moment| Self { operation, fault, moment, seed };
        let fits = |fault, step: &Step| match fault {
            Fault::Drift => false,
            // A read changes nothing, so its two legs are alike to a process that dies.
            Fault::KillAfter => matches!(step, Step::Call(_)),
            _ => true,
        };
        let at_steps = Fault::all().flat_map(|fault| {
            let steps = steps.iter().filter(move |step| fits(fault, step));
            steps.map(move |step| case(fault, Moment::At(*step)))
        });
        let drifts = operation.drifts.iter().map(|it| case(Fault::Drift, Moment::BeforeApply(*it)));
        at_steps.chain(drifts).collect()
    }

    /// Whether a server recovers the run, or `weir runs recover`.
    pub fn is_recovered_by_server(&self) -> bool {
        // A server would also put throttles back, before the run's report has been checked.
        !self.operation.is_cluster_wide && self.dice("recovery").bool()
    }

    /// The same for a seed whichever other cases there are, so that a replay is faithful.
    fn dice(&self, purpose: &str) -> fastrand::Rng {
        fastrand::Rng::with_seed(FxBuildHasher.hash_one((purpose, self.to_string())))
    }

    /// Cluster-wide cases run one by one, and each needs a node's death to itself.
    fn cost(&self) -> f64 {
        match (self.operation.is_cluster_wide, self.fault.kills()) {
            (false, _) => 1.0,
            (true, None) => 3.0,
            (true, Some(_)) => 10.0,
        }
    }
}

/// The flags that replay it.
impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { operation: Operation { name, .. }, fault, moment, seed } = self;
        write!(f, "--seed {seed} --operation {name} --fault {fault} --step {moment}")
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::At(step) => step.fmt(f),
            Self::BeforeApply(drift) => f.write_str(&format!("{drift:?}").to_lowercase()),
        }
    }
}

/// Orders the cases so that the first few, however many, are spread over all faults and operations.
pub fn draw(mut cases: Vec<Case>) -> Vec<Case> {
    cases.sort_by_cached_key(|case| case.dice("order").u64(..));
    let mut of_operation = HashMap::<_, f64>::new();
    let turns = cases.into_iter().map(|case| {
        let earlier = of_operation.entry((case.fault, case.operation.name)).or_insert(-1.0);
        *earlier += 1.0;
        ((*earlier + case.dice("turn").f64()) * case.cost(), case)
    });
    let mut turns = Vec::from_iter(turns);
    turns.sort_by(|left, right| left.0.total_cmp(&right.0));
    let mut of_fault = HashMap::<_, usize>::new();
    let mut rounds = Vec::from_iter(turns.into_iter().map(|(_, case)| {
        (*of_fault.entry(case.fault).and_modify(|round| *round += 1).or_default(), case)
    }));
    rounds.sort_by_key(|(round, _)| *round);
    rounds.into_iter().map(|(_, case)| case).collect()
}
