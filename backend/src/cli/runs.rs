//! `weir runs`.

use std::sync::Arc;

use weir_shared::{
    api::{ListQuery, Page},
    ids::TopicName,
    input,
    ops::undo::Undo,
    run::{Run, RunRow, RunState},
};

use super::{
    Exit, Session,
    change::{Consent, exit_of},
    client::{query_string, segment},
    output::local_time,
    result,
};
use crate::error::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List runs, newest first: those of the cluster, if one is named
    List {
        /// Part of a title, a person's name or an id
        #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
        search: String,
        /// How many to list
        #[arg(long, value_name = "N", default_value_t = 100)]
        limit: usize,
    },
    /// Show one run: who, when, and every value before and after
    Show {
        /// The run's id, from `weir runs list`
        id: String,
    },
    /// Plan the way back from a run that changed offsets, moved replicas, or deleted with --backup
    Undo {
        /// The run's id, from `weir runs list`
        id: String,
        /// Restore the records to this topic instead of their own
        #[arg(long, value_name = "TOPIC", value_parser = input::topic)]
        to_topic: Option<TopicName>,
        #[command(flatten)]
        consent: Consent,
    },
    /// Stop a run that is waiting, such as a purge or a reset --when-empty, and put back what must be
    Abort {
        /// The run's id, from `weir runs list`
        id: String,
    },
    /// Finish or revert the runs whose process ended early
    Recover,
}

impl Command {
    pub async fn run(self, session: &Session) -> Result<Exit> {
        match self {
            Self::List { search, limit } => {
                list(session, &ListQuery { search, limit: Some(limit), ..ListQuery::default() })
                    .await
            }
            Self::Show { id } => show(session, &id).await,
            Self::Undo { id, to_topic, consent } => {
                session.change(Undo { run: id.trim().into(), into: to_topic }, &consent).await
            }
            Self::Abort { id } => abort(session, &id).await,
            Self::Recover => recover(session).await,
        }
    }
}

async fn list(Session { client, out }: &Session, query: &ListQuery) -> Result<Exit> {
    let query = query_string(query)?;
    let route = client.on_cluster("runs").unwrap_or("/runs".into());
    let page: Page<RunRow> = client.get(&format!("{route}?{query}")).await?;
    out.say(format!("{} of {}.", page.items.len(), weir_shared::text::count(page.total, "run")));
    let row = |run: &RunRow| {
        let state = run.verdict.map_or(run.state.to_string(), |verdict| verdict.to_string());
        let (id, actor) = (run.id.to_string(), run.actor.to_string());
        [id, local_time(run.started_at), actor, state, run.tally.to_string(), run.title.clone()]
    };
    out.table(["ID", "STARTED", "BY", "OUTCOME", "ITEMS", "WHAT"], page.items.iter().map(row));
    out.note_scope("runs", page.hidden);
    out.document(&page);
    Ok(Exit::Done)
}

async fn show(session @ Session { client, out }: &Session, id: &str) -> Result<Exit> {
    let run: Run = client.get(&format!("/runs/{}", segment(id.trim()))).await?;
    out.say(format!("{} (cluster {})", run.plan.title, run.plan.cluster_id));
    out.say(format!("By {} at {}.", run.actor, local_time(run.started_at)));
    result::print_run(session, &run, true);
    out.document(&run);
    Ok(Exit::Done)
}

/// Done once the run has stopped with nothing failed or in doubt: its skipped items are the point.
async fn abort(session @ Session { client, out }: &Session, id: &str) -> Result<Exit> {
    let mut run: Arc<Run> =
        client.post(&format!("/runs/{}/abort", segment(id.trim())), &()).await?;
    if run.state == RunState::Finished {
        out.say(format!("Run {} had finished already. Nothing was changed.", run.id));
        out.document(&run);
        return Ok(Exit::Done);
    }
    let orphans: Page<RunRow> = client.get(&client.on_cluster("orphans")?).await?;
    if orphans.items.iter().any(|orphan| orphan.id == run.id) {
        out.say("The run's process has ended. `weir runs recover` will now stop the run.");
        out.document(&run);
        return Ok(Exit::Incomplete);
    }
    run = session.follow(async { Ok(run) }).await?;
    result::print_result(session, &run);
    out.document(&run);
    Ok(Exit::done_if(run.state == RunState::Finished && run.tally.failed + run.tally.unknown == 0))
}

async fn recover(session @ Session { client, out }: &Session) -> Result<Exit> {
    let mut page: Page<Arc<Run>> = client.post(&client.on_cluster("recover")?, &()).await?;
    if page.items.is_empty() {
        out.say("No run awaits recovery.");
    }
    for run in &mut page.items {
        out.say(&run.plan.title);
        *run = session.follow(async { Ok(run.clone()) }).await?;
        result::print_result(session, run);
    }
    out.document(&page);
    Ok(Exit::done_if(page.items.iter().all(|run| exit_of(run) == Exit::Done)))
}

/// Every command tells of a run that was interrupted, since it may have left something to put back.
pub async fn report_orphans(Session { client, out }: &Session) -> Result<()> {
    let Ok(route) = client.on_cluster("orphans") else { return Ok(()) };
    for RunRow { id, title, .. } in client.get::<Page<RunRow>>(&route).await?.items {
        out.warn(format!(
            "warning: Run {id} ({title}) is unfinished. Finish it with `weir runs recover`."
        ));
    }
    Ok(())
}
