//! Takes samples from the snapshot's reads, and has them recorded without ever holding it up.

use std::{sync::Arc, time::Duration};

use anyhow::Context;
use tokio::{
    sync::mpsc,
    task::JoinHandle,
    time::{Instant, timeout},
};
use weir_shared::history::{Board, Sample};

use super::{Pace, recorder::Recorder, upkeep::upkeep};
use crate::{clock, cluster::Cluster, engine::Engine};

/// A connection to the database can die without a word, and leave a query waiting.
const LONGEST_WRITE: Duration = Duration::from_secs(25);
/// For the samples that are left when the server stops.
const LAST_WRITES: Duration = Duration::from_secs(1);
const LONGEST_UPKEEP: Duration = Duration::from_secs(1800);

pub struct Sampler {
    interval: Duration,
    due: Instant,
    /// The latest read, if it was not due. Should a run follow, it is the moment before that run.
    spare: Option<Sample>,
    samples: mpsc::Sender<Sample>,
}

impl Sampler {
    pub fn start(engine: Arc<Engine>, cluster: Arc<Cluster>) -> Self {
        let pace = Pace::from(engine.config.borrow().history);
        let (samples, received) = mpsc::channel(3);
        engine.spawn_apart(LAST_WRITES, keep_recording(engine.clone(), cluster, pace, received));
        let interval = Duration::from_millis(pace.interval.0.unsigned_abs());
        Self { interval, due: Instant::now(), spare: None, samples }
    }

    /// When the next read must begin.
    pub fn due(&self) -> Instant {
        self.due
    }

    /// For a read that no run has come before, and whose sample takes the spare's place.
    pub fn drop_spare(&mut self) {
        self.spare = None;
    }

    /// Takes the sample of the read that `began` then.
    pub fn offer(&mut self, sample: Option<Sample>, began: Instant, follows_run: bool) {
        if began < self.due && !follows_run {
            self.spare = sample;
            return;
        }
        // Even brokers that take longer than the interval get a rest.
        self.due = (began + self.interval).max(Instant::now() + self.interval / 8);
        // While the store is too slow, what does not fit becomes a gap.
        let samples = self.spare.take().into_iter().chain(sample);
        samples.for_each(|sample| drop(self.samples.try_send(sample)));
    }
}

async fn keep_recording(
    engine: Arc<Engine>,
    cluster: Arc<Cluster>,
    pace: Pace,
    mut samples: mpsc::Receiver<Sample>,
) {
    let (mut recorder, mut board) = (Recorder::new(pace.interval), Board::default());
    let (mut tidying, mut was_well) = (None::<JoinHandle<()>>, true);
    while let Some(sample) = samples.recv().await {
        cluster.snapshot.statuses.send_replace(board.update(&sample, pace.interval));
        let recorded = timeout(LONGEST_WRITE, recorder.record(&engine.store, &sample)).await;
        let recorded = recorded.context("the store does not answer").flatten();
        match (&recorded, was_well) {
            (Err(why), true) => {
                tracing::error!(cluster = %cluster.name, "the history is not being recorded: {why}")
            }
            (Ok(_), false) => tracing::info!(cluster = %cluster.name, "the history goes on"),
            _ => {}
        }
        was_well = recorded.is_ok();
        if matches!(recorded, Ok(true)) && tidying.as_ref().is_none_or(JoinHandle::is_finished) {
            tidying = Some(tokio::spawn(tidy(engine.clone(), pace)));
        }
    }
}

async fn tidy(engine: Arc<Engine>, pace: Pace) {
    let done = timeout(LONGEST_UPKEEP, upkeep(&engine.store, pace, clock::now())).await;
    if let Err(why) = done.context("it took too long").flatten() {
        tracing::error!("the history was not compacted: {why}");
    }
}
