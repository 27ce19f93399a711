//! The course of every change: print the plan, get consent, apply, print the proof.

use std::io::{self, IsTerminal};

use weir_shared::{
    api::{Apply, Equivalent},
    input::Invalid,
    note::Risk,
    ops::Request,
    plan::Plan,
    run::{Run, RunState, Verdict},
};

use super::{Exit, Session, named, result, review, signals::StopSignals};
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
    #[arg(long, value_name = "KIND", value_parser = named::<Risk>())]
    pub accept_risk: Vec<Risk>,
    /// Add the same change as weir's command and as Kafka's to the plan
    #[arg(long)]
    pub show_commands: bool,
}

impl Consent {
    /// For an action that changes nothing to conflict with.
    pub const FLAGS: [&str; 4] = ["dry_run", "yes", "accept_risk", "show_commands"];

    /// Whoever accepts live writes expects them, even if the review happens to see none.
    pub fn expects_writes(&self) -> bool {
        self.accept_risk.contains(&Risk::LiveWrites)
    }

    fn apply(&self) -> Apply {
        Apply { accept_risks: self.accept_risk.clone() }
    }
}

impl Session {
    pub async fn change(&self, request: impl Into<Request>, consent: &Consent) -> Result<Exit> {
        self.carry_out(&self.review(request, consent).await?, consent).await
    }

    /// Makes the plan and shows it.
    pub async fn review(&self, request: impl Into<Request>, consent: &Consent) -> Result<Plan> {
        let plan = self.plan(request).await?;
        self.show(&plan, consent).await?;
        Ok(plan)
    }

    pub async fn plan(&self, request: impl Into<Request>) -> Result<Plan> {
        self.client.post(&self.client.on_cluster("plans")?, &request.into()).await
    }

    pub async fn show(&self, plan: &Plan, consent: &Consent) -> Result<()> {
        review::print_plan(&self.out, plan, &consent.accept_risk);
        if consent.show_commands {
            let route = format!("/plans/{}/equivalent", plan.id);
            let equivalent: Equivalent = self.client.post(&route, &consent.apply()).await?;
            review::print_commands(&self.out, &equivalent);
        }
        Ok(())
    }

    /// Applies a plan that has been shown, if there is consent.
    pub async fn carry_out(&self, plan: &Plan, consent: &Consent) -> Result<Exit> {
        let (Self { client, out }, risks) = (self, &consent.accept_risk);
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
            if !self.ask(plan, risks) {
                return stop("Not confirmed. Nothing was changed.", Exit::Incomplete);
            }
        }

        let apply = consent.apply();
        let run =
            self.follow(client.post(&format!("/plans/{}/apply?wait=1", plan.id), &apply)).await?;
        result::print_result(self, &run);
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
        let followed = self.poll(start.await?, &mut signals).await;
        if followed.is_err() {
            // Such as an abort that a full disk cannot record. Leaving now would strand the run.
            tokio::select! {
                () = self.client.wind_down() => {}
                () = signals.next() => {}
            }
        }
        followed
    }

    async fn poll(&self, mut run: Run, signals: &mut StopSignals) -> Result<Run> {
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
            let report = result::progress(&run);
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
