//! The assignments that Kafka's tool prints, under its headings, which scripts look for.

use weir_shared::{
    equivalent::{assignments_after, assignments_before},
    files::reassignment::{CURRENT, PROPOSED, write},
    note::Risk,
    ops::Request,
    plan::{Item, Plan},
};

use crate::{
    cli::{Exit, Session, output::Output, review},
    error::Result,
};

/// Risks are for `--execute` to weigh: a proposal is whole, or it is not printed.
const EVERY_RISK: [Risk; 2] = [Risk::Unthrottled, Risk::OfflineBroker];

pub async fn generate(session: &Session, request: Request) -> Result<Exit> {
    let (plan, out) = (session.plan(request).await?, session.out.aside());
    out.document(&plan);
    if plan.items.iter().any(Item::is_refused) {
        review::print_plan(&out, &plan, &[]);
        out.warn("error: There is no proposal, since part of it is refused.");
        return Ok(Exit::Incomplete);
    }
    let items: Vec<_> = plan.items.iter().collect();
    let (current, proposed) =
        (write(&assignments_before(&items)), write(&assignments_after(&items)));
    out.data(&format!("{CURRENT}\n{current}\n{PROPOSED}\n{proposed}"));
    out.say("");
    out.say(format!("This is only a proposal. {}", plan.wording(&EVERY_RISK).summary));
    review::print_loads(&out, &plan, &EVERY_RISK);
    Ok(Exit::Done)
}

pub fn print_rollback(out: &Output, plan: &Plan, accepted: &[Risk]) {
    let items: Vec<_> = plan.items.iter().filter(|item| item.blocker(accepted).is_none()).collect();
    let current = assignments_before(&items);
    if !current.is_empty() {
        let advice = "Save this to use as the --reassignment-json-file option during rollback";
        ["", CURRENT, "", write(&current).trim_end(), "", advice]
            .iter()
            .for_each(|line| out.say(line));
    }
}
