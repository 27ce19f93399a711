//! `weir plans`: the plans that need a second person.

use weir_shared::{
    api::{Page, PlanStatus},
    approval::{Answer, Approval, Decide, Waiting},
    text,
};

use super::{Exit, Session, change::Consent, client::segment, output::local_time};
use crate::{clock, error::Result};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the plans that wait to be approved or applied
    List,
    /// Show a plan's review, and where its approval stands
    Show {
        /// The plan's id, from `weir plans list`
        id: String,
    },
    /// Approve another person's plan
    Approve {
        /// The plan's id, from `weir plans list`
        id: String,
        /// Kept with the approval
        #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
        comment: String,
        /// Approve without asking
        #[arg(long, short)]
        yes: bool,
    },
    /// Reject a plan, or withdraw your own
    Reject {
        /// The plan's id, from `weir plans list`
        id: String,
        /// Tells the author why
        #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
        comment: String,
    },
    /// Apply a plan that was made earlier, such as one that has been approved
    Apply {
        /// The plan's id, from `weir plans list`
        id: String,
        #[command(flatten)]
        consent: Consent,
    },
}

impl Command {
    pub async fn run(self, session: &Session) -> Result<Exit> {
        match self {
            Self::List => list(session).await,
            Self::Show { id } => {
                session.out.document(&show(session, &id, Consent::default()).await?.0);
                Ok(Exit::Done)
            }
            Self::Approve { id, comment, yes } => {
                let (status, consent) = show(session, &id, Consent::default()).await?;
                if !yes && !session.confirm(&status.plan, &consent.accept_risk, "Approve: ")? {
                    session.out.say("Not approved.");
                    return Ok(Exit::Incomplete);
                }
                decide(session, &id, "approve", comment).await
            }
            Self::Reject { id, comment } => decide(session, &id, "reject", comment).await,
            Self::Apply { id, consent } => {
                let (status, consent) = show(session, &id, consent).await?;
                session.carry_on(&status.plan, status.approval.as_ref(), &consent).await
            }
        }
    }
}

async fn list(Session { client, out }: &Session) -> Result<Exit> {
    let page: Page<Waiting> = client.get("/approvals").await?;
    let for_me = page.items.iter().filter(|one| one.for_me).count();
    out.say(format!("{} waiting, {for_me} for you.", text::count(page.total, "plan")));
    let row = |Waiting { approval, for_me }: &Waiting| {
        let Approval { plan_id, cluster, author, title, reason, .. } = approval;
        let step = if approval.decision.is_some() { "to apply" } else { "to approve" };
        let step = format!("{} {step}", if *for_me { "you" } else { "another" });
        let cells: [&str; 6] = [plan_id, cluster, author, &step, title, reason];
        cells.map(str::to_owned)
    };
    out.table(["ID", "CLUSTER", "BY", "WAITS FOR", "WHAT", "WHY"], page.items.iter().map(row));
    out.document(&page);
    Ok(Exit::Done)
}

/// Also gives `consent` with the risks that the plan's approval binds.
async fn show(session: &Session, id: &str, mut consent: Consent) -> Result<(PlanStatus, Consent)> {
    let status: PlanStatus = session.client.get(&route(id, "")).await?;
    consent.accept_risk.extend(status.approval.iter().flat_map(|one| &one.accepted_risks));
    session.show(&status.plan, &consent).await?;
    print_standing(session, &status);
    Ok((status, consent))
}

async fn decide(session: &Session, id: &str, act: &str, comment: String) -> Result<Exit> {
    let route = route(id, &format!("/{act}"));
    let status: PlanStatus = session.client.post(&route, &Decide { comment }).await?;
    print_standing(session, &status);
    session.out.document(&status);
    Ok(Exit::Done)
}

pub fn print_standing(Session { client, out }: &Session, status: &PlanStatus) {
    let PlanStatus { plan, run, approval } = status;
    let Some(Approval { author, reason, decision, .. }) = approval else { return };
    out.say("");
    out.say(format!("{author} asked for approval: {reason}"));
    if let Some(decision) = decision {
        let colon = if decision.comment.is_empty() { "." } else { ": " };
        out.say(format!("{} {} it{colon}{}", decision.by, decision.answer, decision.comment));
    }
    let (id, until) = (&plan.id, local_time(plan.expires_at));
    match (run, decision.as_ref().map(|decision| decision.answer)) {
        (Some(run), _) => out.say(format!("It has been applied: weir runs show {run}")),
        (None, None | Some(Answer::Approved)) if clock::now() > plan.expires_at => {
            out.say(format!("It expired at {until}."));
        }
        (None, None) => {
            out.say(format!("It waits for a second person until {until}. Share its link:"));
            out.say(client.link(&format!("/plans/{id}")).unwrap_or_default());
            out.say(format!("Once it is approved: weir plans apply {id}"));
        }
        (None, Some(Answer::Approved)) => {
            out.say(format!("It can be applied until {until}: weir plans apply {id}"));
        }
        (None, Some(Answer::Rejected | Answer::Withdrawn)) => {}
    }
}

fn route(id: &str, rest: &str) -> String {
    format!("/plans/{}{rest}", segment(id.trim()))
}
