//! The course of every change: print the plan, get consent, apply, print the proof.

use std::io::{self, IsTerminal};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use strum::VariantNames;
use weir_shared::{
    api::Apply,
    input::Invalid,
    note::Risk,
    ops::Request,
    plan::Plan,
    run::{Run, RunState, Verdict},
};

use super::{Exit, Session, review, signals::StopSignals};
use crate::error::Result;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Consent")]
pub struct Consent {
    /// Print the plan and stop
    #[arg(long)]
    pub dry_run: bool,
    /// Apply without asking. This accepts no risk
    #[arg(long, short, conflicts_with = "dry_run")]
    pub yes: bool,
    /// Include the items that carry this risk; repeat it for each kind
    #[arg(long, value_name = "KIND", value_parser = risk_parser())]
    pub accept_risk: Vec<Risk>,
}

fn risk_parser() -> impl TypedValueParser<Value = Risk> {
    PossibleValuesParser::new(Risk::VARIANTS).try_map(|name| name.parse::<Risk>())
}

impl Session {
    pub async fn change(&self, request: impl Into<Request>, consent: &Consent) -> Result<Exit> {
        let Self { client, out } = self;
        let plan: Plan = client.post(&client.on_cluster("plans")?, &request.into()).await?;
        let risks = &consent.accept_risk;
        review::print_plan(out, &plan, risks);

        let all_clear = plan.items.iter().all(|item| item.blocker(risks).is_none());
        let changes_nothing = plan.changes(risks).next().is_none();
        let on_terminal = io::stdin().is_terminal();
        let stop = |why: &str, exit| {
            out.say("");
            out.say(why);
            out.document(&plan);
            Ok(exit)
        };
        if consent.dry_run {
            return stop("This was a dry run. Nothing was changed.", Exit::done_if(all_clear));
        }
        if !consent.yes {
            if changes_nothing && (all_clear || on_terminal) {
                return stop("Nothing was changed.", Exit::done_if(all_clear));
            }
            if !on_terminal {
                return Err(Invalid::new(
                    "--yes",
                    "is needed without a terminal. Nothing was changed.",
                )
                .into());
            }
            if !self.ask(&plan, risks) {
                return stop("Not confirmed. Nothing was changed.", Exit::Incomplete);
            }
        }

        let apply = Apply { accept_risks: risks.clone() };
        let run = self.follow(client.post(&format!("/plans/{}/apply", plan.id), &apply)).await?;
        review::print_result(self, &run);
        out.document(&run);
        Ok(exit_of(&run))
    }

    fn ask(&self, plan: &Plan, risks: &[Risk]) -> bool {
        let act = plan.wording(risks).act;
        self.out.warn("");
        self.out.warn(match &plan.confirm_with {
            Some(name) => format!("{act}? This cannot be undone. Type {name} to confirm:"),
            None => format!("{act}? [y/N]"),
        });
        let answer = io::stdin().lines().next().and_then(|line| line.ok()).unwrap_or_default();
        match &plan.confirm_with {
            Some(name) => answer.trim() == name,
            None => matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"),
        }
    }

    /// Follows a run to its end. A first Ctrl-C aborts it, and a second leaves it to recovery.
    pub async fn follow(&self, start: impl Future<Output = Result<Run>>) -> Result<Run> {
        let mut signals = StopSignals::listen()?;
        let mut run = start.await?;
        let mut aborted = false;
        let mut last_report = String::new();
        while run.state != RunState::Finished {
            let route = format!("/runs/{}?wait=2", run.id);
            tokio::select! {
                latest = self.client.get(&route) => run = latest?,
                () = signals.next() => {
                    if aborted {
                        break;
                    }
                    aborted = true;
                    self.out.warn("Aborting, and putting back what must be. Ctrl-C again leaves at once.");
                    self.client.post::<Run>(&format!("/runs/{}/abort", run.id), &()).await?;
                }
            }
            let report = review::progress(&run);
            if run.state != RunState::Finished && report != last_report {
                self.out.warn(&report);
                last_report = report;
            }
        }
        Ok(run)
    }
}

pub fn exit_of(run: &Run) -> Exit {
    Exit::done_if(run.verdict == Some(Verdict::Succeeded))
}
