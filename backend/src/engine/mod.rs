//! The one road for every change: observe, plan, lock, recheck, journal, write, verify.
//!
//! The engine knows no operation. Planners and steps in `weir_shared` decide; this carries out.

mod apply;
mod approval;
mod duties;
mod execution;
mod judge;
mod observe;
mod permission;
mod plan;
mod recover;
mod refusals;
mod replicas;
mod rule;
mod stage;
mod transfer;
mod verify;

use std::{collections::HashMap, sync::Arc, time::Duration};

use futures::FutureExt;
use parking_lot::{Mutex, MutexGuard};
use tokio::{
    runtime::Handle,
    sync::{broadcast, watch},
    time::{Instant, sleep, timeout_at},
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use weir_shared::{
    api::{Event, Problem, ProblemCode},
    ids::{ClusterName, RunId},
    run::{Run, RunState},
};

pub use self::permission::in_sight;
use crate::{
    backups::Backups, caller::Caller, cluster::Cluster, config::Live, error::Result, store::Store,
};

pub struct Engine {
    pub clusters: Vec<Arc<Cluster>>,
    pub store: Store,
    pub backups: Backups,
    pub config: Live,
    pub events: broadcast::Sender<Event>,
    /// Cancelled when the process is about to end.
    pub stopping: CancellationToken,
    tasks: TaskTracker,
    /// This process's runs as they stand, which may be ahead of the store.
    active: Mutex<HashMap<RunId, watch::Receiver<Arc<Run>>>>,
}

impl Engine {
    pub fn new(clusters: Vec<Cluster>, store: Store, backups: Backups, config: Live) -> Arc<Self> {
        Arc::new(Self {
            clusters: clusters.into_iter().map(Arc::new).collect(),
            store,
            backups,
            config,
            events: broadcast::Sender::new(64),
            stopping: CancellationToken::new(),
            tasks: TaskTracker::new(),
            active: Mutex::default(),
        })
    }

    pub fn cluster(&self, name: &ClusterName) -> Result<&Arc<Cluster>, Problem> {
        let cluster = self.clusters.iter().find(|cluster| cluster.name == *name);
        cluster.ok_or_else(|| not_found("cluster", name))
    }

    /// The run once it has finished, or as it stands after `wait`.
    pub async fn run(&self, id: &RunId, wait: Duration) -> Result<Arc<Run>> {
        const POLL: Duration = Duration::from_millis(250);
        let deadline = Instant::now() + wait;
        let is_finished = |run: &Arc<Run>| run.state == RunState::Finished;
        let active = self.active().get(id).cloned();
        if let Some(mut run) = active {
            let _ = timeout_at(deadline, run.wait_for(is_finished)).await;
            return Ok(run.borrow().clone());
        }
        loop {
            let stored = self.store.run(id).await?.ok_or_else(|| not_found("run", id))?;
            let run = Arc::new(stored.run);
            if is_finished(&run) || Instant::now() >= deadline {
                return Ok(run);
            }
            sleep(POLL).await;
        }
    }

    /// Makes a run begin nothing more, stop waiting, and put back what it must.
    pub async fn abort(&self, id: &RunId, by: &Caller) -> Result<Arc<Run>> {
        let run = self.run(id, Duration::ZERO).await?;
        let seen = in_sight(&run.plan, by, not_found("run", id));
        self.audit_refusal(by, &run.plan, seen.and_then(|()| self.may_change(&run.plan, by)))
            .await?;
        self.store.request_abort(&run, &by.actor).await?;
        Ok(run)
    }

    /// Cuts waiting runs short, and returns once every run has ended.
    pub async fn stop(&self) {
        self.stopping.cancel();
        self.tasks.close();
        self.tasks.wait().await;
        self.store.retire().await;
    }

    /// Runs `task` on a thread of its own, until `grace` after the process was asked to stop. Its
    /// long computations then hold no request up, and the allocator reuses its memory, which it
    /// would keep for each thread.
    pub fn spawn_apart(&self, grace: Duration, task: impl Future<Output = ()> + Send + 'static) {
        let (stopping, runtime) = (self.stopping.clone(), Handle::current());
        let bounded = async move {
            tokio::select! {
                () = task => {}
                () = stopping.cancelled().then(|()| sleep(grace)) => {}
            }
        };
        self.tasks.spawn_blocking(move || runtime.block_on(bounded));
    }

    /// Tells pages that a run has changed.
    fn announce(&self, run: &RunId) {
        self.broadcast(Event::Run(run.clone()));
    }

    fn active(&self) -> MutexGuard<'_, HashMap<RunId, watch::Receiver<Arc<Run>>>> {
        self.active.lock()
    }
}

pub fn not_found(kind: &str, name: &str) -> Problem {
    Problem::new(ProblemCode::NotFound, format!("There is no {kind} {name}."))
}
