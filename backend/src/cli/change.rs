//! The course of every change: print the plan, get consent, apply, print the proof.

use std::{
    io::{self, IsTerminal},
    sync::Arc,
};

use weir_shared::{
    api::{Apply, Equivalent},
    approval::{Approval, AskApproval},
    input::Invalid,
    note::Risk,
    ops::{Operation, Request},
    plan::Plan,
    run::{Run, RunState, Verdict},
};

use super::{Exit, Session, boundaries, named, plans, result, review, signals::StopSignals};
use crate::{clock, error::Result};

#[derive(Clone, Default, clap::Args)]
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
    /// Why the change is needed, where a second person must approve it
    #[arg(long, value_name = "TEXT")]
    pub reason: Option<String>,
    /// Apply without that approval. It takes a right of its own, and is sent to the team's webhook
    #[arg(long, requires = "reason")]
    pub break_glass: bool,
}

impl Consent {
    /// For an action that changes nothing to conflict with.
    pub const FLAGS: [&str; 6] =
        ["dry_run", "yes", "accept_risk", "show_commands", "reason", "break_glass"];

    /// Whoever accepts live writes expects them, even if the review happens to see none.
    pub fn expects_writes(&self) -> bool {
        self.accept_risk.contains(&Risk::LiveWrites)
    }

    fn apply(&self) -> Apply {
        let break_glass = self.reason.clone().filter(|_| self.break_glass);
        Apply { accept_risks: self.accept_risk.clone(), break_glass }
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
        boundaries::print(self, plan, !consent.yes).await;
        if plan.needs_approval {
            self.out.say("");
            self.out.say("This change needs the approval of a second person.");
        }
        if consent.show_commands {
            let route = format!("/plans/{}/equivalent", plan.id);
            let equivalent: Equivalent = self.client.post(&route, &consent.apply()).await?;
            review::print_commands(&self.out, &equivalent);
        }
        Ok(())
    }

    /// Applies a plan that has been shown, if there is consent.
    pub async fn carry_out(&self, plan: &Plan, consent: &Consent) -> Result<Exit> {
        self.carry_on(plan, None, consent).await
    }

    /// The same, for a plan whose approval may have been asked for.
    pub async fn carry_on(
        &self,
        plan: &Plan,
        approval: Option<&Approval>,
        consent: &Consent,
    ) -> Result<Exit> {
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
        let lacks_approval = plan.needs_approval && !consent.break_glass;
        if lacks_approval
            && approval.is_some_and(|one| one.decision.is_none() && clock::now() <= plan.expires_at)
        {
            return stop("Nothing was changed.", Exit::AwaitsApproval);
        }
        let asks = lacks_approval && approval.is_none();
        if asks && changes_nothing {
            return stop("Nothing was changed.", Exit::done_if(all_clear));
        }
        if !consent.yes {
            if changes_nothing && (all_clear || on_terminal) {
                return stop("Nothing was changed.", Exit::done_if(all_clear));
            }
            if !self.confirm(plan, risks, if asks { "Ask for approval: " } else { "" })? {
                return stop("Not confirmed. Nothing was changed.", Exit::Incomplete);
            }
        }

        if asks {
            return self.ask_approval(plan, consent).await;
        }
        let apply = consent.apply();
        let run =
            self.follow(client.post(&format!("/plans/{}/apply?wait=1", plan.id), &apply)).await?;
        result::print_result(self, &run);
        out.document(&run);
        Ok(exit_of(&run))
    }

    async fn ask_approval(&self, plan: &Plan, consent: &Consent) -> Result<Exit> {
        let reason = match &consent.reason {
            Some(reason) => reason.clone(),
            None => {
                self.prompt("A second person must approve this. Why is it needed?", "--reason")?
            }
        };
        let ask = AskApproval { reason, accept_risks: consent.accept_risk.clone() };
        let status =
            self.client.post(&format!("/plans/{}/request-approval", plan.id), &ask).await?;
        plans::print_standing(self, &status);
        self.out.document(&status);
        Ok(Exit::AwaitsApproval)
    }

    /// `lead` goes before the plan's act.
    pub fn confirm(&self, plan: &Plan, risks: &[Risk], lead: &str) -> Result<bool, Invalid> {
        let act = plan.wording(risks).act;
        Ok(match &plan.confirm_with {
            Some(name) => {
                let is_saved = plan.request.backup() == Some(true);
                let finality = if is_saved { "" } else { " This cannot be undone." };
                let question = format!("{lead}{act}?{finality} Type {name} to confirm:");
                self.prompt(&question, "--yes")? == *name
            }
            None => {
                let answer = self.prompt(&format!("{lead}{act}? [y/N]"), "--yes")?;
                matches!(answer.to_lowercase().as_str(), "y" | "yes")
            }
        })
    }

    /// `flag` is what answers the question where nobody can be asked.
    pub fn prompt(&self, question: &str, flag: &str) -> Result<String, Invalid> {
        if !io::stdin().is_terminal() {
            return Err(Invalid::new(flag, "is needed without a terminal. Nothing was changed."));
        }
        self.out.warn("");
        self.out.warn(question);
        let answer = io::stdin().lines().next().and_then(|line| line.ok()).unwrap_or_default();
        Ok(answer.trim().into())
    }

    /// Follows a run to its end. A first Ctrl-C aborts it, and a second leaves it to recovery.
    pub async fn follow(&self, start: impl Future<Output = Result<Arc<Run>>>) -> Result<Arc<Run>> {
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

    async fn poll(&self, mut run: Arc<Run>, signals: &mut StopSignals) -> Result<Arc<Run>> {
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
