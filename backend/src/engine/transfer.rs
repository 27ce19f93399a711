//! Delivering writes. Those that copy records take long, so they show progress and can be stopped.

use std::{sync::atomic::Ordering, time::Duration};

use itertools::izip;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;
use weir_shared::{
    kafka::{Reply, Write},
    run::{Copied, Outcome, RunState},
};

use super::execution::Execution;
use crate::backups::Transfer;

const REPORT_PAUSE: Duration = Duration::from_millis(500);

impl Execution {
    /// Gives the replies that are to be verified. A failed backup has none, nor has a restore that
    /// Weir's next start is to resume.
    pub async fn deliver(&mut self, steps: Vec<usize>, writes: Vec<Write>) -> Vec<(usize, Reply)> {
        let (mut saves, mut restores, mut requests) =
            ((vec![], vec![]), (vec![], vec![]), (vec![], vec![]));
        for (step, write) in izip!(steps, writes) {
            match write {
                Write::Save(saving) => saves.extend([(step, saving)]),
                Write::Restore(restoring) => restores.extend([(step, restoring)]),
                request => requests.extend([(step, request)]),
            }
        }
        let (engine, cluster) = (self.engine.clone(), self.cluster.clone());
        let mut replies = Vec::from_iter(izip!(requests.0, cluster.kafka.write(&requests.1).await));
        if !saves.0.is_empty() {
            let (run, transfer, began) =
                (self.stored.run.clone(), Transfer::default(), Instant::now());
            let saving = engine.backups.save(&cluster, &run, &saves.1, &transfer);
            let (saved, stopped) = self.attend(&transfer, saving).await;
            self.saving_took += began.elapsed();
            let failure = saved.err().map(|why| stopped.unwrap_or(why));
            for step in saves.0 {
                let Some(why) = &failure else {
                    replies.push((step, Reply::Accepted));
                    continue;
                };
                // With no read: a manifest that shows after all has lost its files.
                let why = format!("nothing was deleted, since there is no backup: {why}");
                self.settle(step, Outcome::Failed, Some(why));
            }
        }
        if !restores.0.is_empty() {
            let (id, transfer) = (self.stored.run.plan.cluster_id.clone(), Transfer::default());
            let restoring = engine.backups.restore(&cluster, &id, &restores.1, &transfer);
            let (answers, stopped) = self.attend(&transfer, restoring).await;
            for (step, reply) in izip!(restores.0, answers) {
                match (reply, &stopped) {
                    (reply @ Reply::Accepted, _) | (reply, None) => replies.push((step, reply)),
                    _ if engine.stopping.is_cancelled() => {}
                    (_, Some(why)) => {
                        let why = format!("{why}; restoring again goes on from here");
                        replies.push((step, Reply::Refused(why)));
                    }
                }
            }
        }
        replies
    }

    /// Waits for `copying`, and gives its result with the reason for which it was stopped, if so.
    async fn attend<T>(
        &mut self,
        transfer: &Transfer,
        copying: impl Future<Output = T>,
    ) -> (T, Option<String>) {
        // Also if this process loses the run, which drops its task.
        let _stop_on_drop = transfer.stop.clone().drop_guard();
        let ended = CancellationToken::new();
        let copying = async {
            let _ended = ended.clone().drop_guard();
            copying.await
        };
        let watching = async {
            loop {
                let stopped = tokio::select! {
                    () = ended.cancelled() => return None,
                    () = self.engine.stopping.cancelled() => Some("Weir was stopped".into()),
                    () = sleep(REPORT_PAUSE) => self.interruption().await,
                };
                if stopped.is_some() {
                    transfer.stop.cancel();
                    return stopped;
                }
                let [done, total] =
                    [&transfer.done, &transfer.total].map(|it| it.load(Ordering::Relaxed));
                self.stored.run.progress = Some(Copied { done, total });
                self.report(RunState::Running).await;
            }
        };
        let (result, stopped) = tokio::join!(copying, watching);
        self.stored.run.progress = None;
        (result, stopped)
    }
}
