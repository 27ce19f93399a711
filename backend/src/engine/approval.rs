//! Approval by a second person: asking, deciding, and what an application then needs.

use weir_shared::{
    access::Right,
    api::{Apply, Event, PlanStatus, Problem, ProblemCode},
    approval::{self, Answer, Approval, AskApproval, Decide, Decision, Waiting},
    ids::PlanId,
    note::Risk,
    plan::Plan,
};

use super::Engine;
use crate::{caller::Caller, clock, error::Result};

/// How a plan may be applied.
pub(super) struct Leave {
    pub risks: Vec<Risk>,
    /// The reason for going without the approval that it needs.
    pub broken_glass: Option<String>,
}

impl Engine {
    pub async fn ask_approval(&self, id: &PlanId, ask: AskApproval, by: &Caller) -> Result<()> {
        let PlanStatus { plan, run, .. } = self.plan_to_act_on(id, by).await?;
        let reason = approval::reason(&ask.reason)?;
        let check = || {
            self.may_act_on(&plan, by)?;
            match () {
                () if run.is_some() => Err(settled("This plan has been applied already.")),
                () if !self.needs_approval(&plan) => Err(settled("This plan needs no approval.")),
                () if !by.actor.is(&plan.author) => {
                    Err(forbidden("Only its author can ask for a plan's approval."))
                }
                () => Ok(()),
            }
        };
        self.audit_refusal(by, &plan, check()).await?;
        let accepted_risks: Vec<_> =
            plan.risks().into_iter().filter(|risk| ask.accept_risks.contains(risk)).collect();
        let approval = Approval {
            plan_id: plan.id.clone(),
            cluster: plan.cluster.clone(),
            title: plan.title.clone(),
            summary: plan.wording(&accepted_risks).summary,
            claim: plan.claim.clone(),
            author: plan.author.clone(),
            reason,
            accepted_risks,
            requested_at: clock::now(),
            decision: None,
        };
        if !self.store.add_approval(&plan, &approval).await? {
            return Err(settled(
                "Approval has been asked for already. To change it, review again.",
            )
            .into());
        }
        self.broadcast(Event::Approval(plan.id));
        Ok(())
    }

    /// A plan that its author rejects is withdrawn.
    pub async fn decide(
        &self,
        id: &PlanId,
        approves: bool,
        decide: Decide,
        by: &Caller,
    ) -> Result<()> {
        let PlanStatus { plan, run, approval } = self.plan_to_act_on(id, by).await?;
        let comment = approval::comment(&decide.comment)?;
        let check = || {
            self.may_act_on(&plan, by)?;
            let approval = approval.ok_or_else(|| settled("Nobody has asked for its approval."))?;
            let answer = match (approves, by.actor.may_be(&plan.author)) {
                _ if run.is_some() => return Err(settled("This plan has been applied already.")),
                (true, true) => return Err(forbidden("You cannot approve your own plan.")),
                (true, false) => Answer::Approved,
                (false, true) => Answer::Withdrawn,
                (false, false) => Answer::Rejected,
            };
            let decision = Decision { answer, by: by.actor.clone(), at: clock::now(), comment };
            Ok(Approval { decision: Some(decision), ..approval })
        };
        let approval = self.audit_refusal(by, &plan, check()).await?;
        if !self.store.decide_approval(&plan, &approval).await? {
            let refusal = settled("This plan's approval has been decided already.");
            return self.audit_refusal(by, &plan, Err(refusal)).await;
        }
        self.broadcast(Event::Approval(plan.id));
        Ok(())
    }

    /// The plans in the caller's sight that wait to be approved or applied, oldest first.
    pub async fn waiting(&self, caller: &Caller) -> Result<Vec<Waiting>> {
        let mut waiting = Vec::new();
        for approval in self.store.open_approvals(clock::now()).await? {
            if !caller.access.sees(&approval.cluster, &approval.claim.reach) {
                continue;
            }
            let for_me = match (caller.actor.may_be(&approval.author), &approval.decision) {
                (true, decision) => decision.is_some(),
                (false, Some(_)) => false,
                (false, None) => {
                    let plan = self.store.plan(&approval.plan_id).await?;
                    plan.is_some_and(|plan| self.may_act_on(&plan, caller).is_ok())
                }
            };
            waiting.push(Waiting { approval, for_me });
        }
        Ok(waiting)
    }

    pub(super) fn leave(
        &self,
        status: &PlanStatus,
        apply: Apply,
        by: &Caller,
    ) -> Result<Leave, Problem> {
        let PlanStatus { plan, approval, .. } = status;
        if !by.is_checked() || !self.needs_approval(plan) {
            return Ok(Leave { risks: apply.accept_risks, broken_glass: None });
        }
        let approved = approval.as_ref().filter(|one| one.answer() == Some(Answer::Approved));
        let needed = |message: &str| Err(Problem::new(ProblemCode::ApprovalNeeded, message));
        match (approved, apply.break_glass) {
            (Some(Approval { accepted_risks: approved, .. }), _) => {
                let mut risks = plan.risks().into_iter();
                match risks
                    .find(|risk| apply.accept_risks.contains(risk) && !approved.contains(risk))
                {
                    Some(risk) => {
                        needed(&format!("The risk {risk} was not approved. Review again."))
                    }
                    None => Ok(Leave { risks: approved.clone(), broken_glass: None }),
                }
            }
            (None, Some(reason)) => {
                by.access.require_on(Right::BreakGlass, plan)?;
                Ok(Leave {
                    risks: apply.accept_risks,
                    broken_glass: Some(approval::reason(&reason)?),
                })
            }
            (None, None) if approval.is_some() => needed("This plan still waits for its approval."),
            (None, None) => {
                needed("This plan needs a second person's approval. Ask for it, with a reason.")
            }
        }
    }

    /// By the rules when it was made, or by today's.
    pub(super) fn needs_approval(&self, plan: &Plan) -> bool {
        let asks =
            self.cluster(&plan.cluster).is_ok_and(|on| on.approval.contains(&plan.claim.right));
        plan.needs_approval || asks && plan.changes(&plan.risks()).next().is_some()
    }
}

fn settled(message: &str) -> Problem {
    Problem::new(ProblemCode::Settled, message)
}

fn forbidden(message: &str) -> Problem {
    Problem::new(ProblemCode::Forbidden, message)
}
