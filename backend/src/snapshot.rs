//! The shared picture of a cluster: refreshed in the background and swapped whole, so that a
//! hundred viewers cost Kafka what one does.

use std::{
    mem,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use futures::FutureExt;
use parking_lot::Mutex;
use tokio::{
    sync::{Notify, watch},
    time::{Instant, sleep, sleep_until, timeout},
};
use weir_shared::{
    access::{Redact, Sight},
    api::Event,
    facts::{Facts, Gap, Reading},
    history::{Sample, Statuses},
    ids::{BrokerId, Timestamp},
    kafka::LogDirs,
    memory::Placement,
    views::{Speedometer, Survey},
};

use crate::{clock, cluster::Cluster, engine::Engine, history::Sampler};

const WATCHED_PAUSE: Duration = Duration::from_secs(2);
/// The pause is this many times a refresh, which bounds our share of the brokers' time, unless the
/// history needs a sample sooner.
const PAUSE_PER_REFRESH: u32 = 9;
/// Sizes are dear to list, and change slowly unless something moves.
const SIZES_LIFETIME: Duration = Duration::from_secs(30);

const AFTER_RUN: Duration = Duration::from_millis(25);
const CATCH_UP: Duration = Duration::from_secs(1);

pub struct Snapshot {
    pub survey: Arc<Survey>,
    /// The survey as each kind of viewer sees it, worked out for the first of them who asks.
    narrowed: Mutex<Vec<(Sight, Arc<Survey>)>>,
    pub read_at: Timestamp,
    sizes: Vec<(BrokerId, Arc<LogDirs>)>,
    sizes_read: Instant,
}

impl Snapshot {
    pub fn within(&self, sight: &Sight) -> Arc<Survey> {
        if sight.is_full() {
            return self.survey.clone();
        }
        let mut narrowed = self.narrowed.lock();
        if let Some((_, survey)) = narrowed.iter().find(|(other, _)| other == sight) {
            return survey.clone();
        }
        let survey = Arc::new(Survey::clone(&self.survey).within(sight));
        narrowed.push((sight.clone(), survey.clone()));
        survey
    }

    /// Facts that know the replicas' sizes already, and will read everything else live.
    pub fn sizes(&self) -> Facts {
        let mut facts = Facts::default();
        facts.log_dirs.extend(self.sizes.iter().map(|(id, dirs)| (*id, Ok(dirs.clone()))));
        facts
    }
}

#[derive(Clone, Default)]
pub struct State {
    pub latest: Option<Arc<Snapshot>>,
    /// Why the last refresh failed. `latest` is then stale.
    pub failure: Option<Gap>,
    /// The value of `outdatings` when the last refresh began.
    covers: u64,
}

impl State {
    pub fn is_ready(&self) -> bool {
        self.latest.is_some() || self.failure.is_some()
    }
}

#[derive(Default)]
pub struct SnapshotCell {
    state: watch::Sender<State>,
    pub statuses: watch::Sender<Statuses>,
    looked_at: Notify,
    changed: Notify,
    /// Counts the times that the snapshot became too old to be served without a short wait.
    outdatings: AtomicU64,
}

impl SnapshotCell {
    pub fn state(&self) -> State {
        self.state.borrow().clone()
    }

    /// The latest snapshot. Waits for the very first refresh and, briefly, for one that follows a
    /// run or a time with no viewer.
    pub async fn latest(&self) -> Reading<Arc<Snapshot>> {
        self.note_viewer();
        let mut state = self.state.subscribe();
        let wanted = self.outdatings.load(Ordering::Relaxed);
        let _ = timeout(CATCH_UP, state.wait_for(|state| state.covers >= wanted)).await;
        let state = state.wait_for(State::is_ready).await.map_err(Gap::unknown)?;
        state.latest.clone().ok_or_else(|| state.failure.clone().unwrap_or(Gap::NotRead))
    }

    /// Ends the slow pace at which a cluster that nobody looks at is refreshed.
    pub fn note_viewer(&self) {
        self.looked_at.notify_one();
    }

    /// Asks for a refresh at once, because Weir has changed the cluster.
    pub fn outdate(&self) {
        self.outdatings.fetch_add(1, Ordering::Relaxed);
        self.changed.notify_one();
    }
}

pub async fn keep_fresh(engine: Arc<Engine>, cluster: Arc<Cluster>) {
    let cell = &cluster.snapshot;
    let mut speedometer = Speedometer::default();
    let mut placement = Placement::default();
    let mut sampler = Sampler::start(engine.clone(), cluster.clone());
    let mut follows_run = false;
    loop {
        let started = Instant::now();
        let before = cell.state();
        let covers = cell.outdatings.load(Ordering::Relaxed);
        let previous = before.latest.as_deref().filter(|_| before.covers == covers);
        let mut read = None;
        if !follows_run {
            sampler.drop_spare();
        }
        let state = match refresh(&cluster, previous).await {
            Ok((mut snapshot, facts)) => {
                let ended = clock::now();
                speedometer.measure(Arc::make_mut(&mut snapshot.survey), snapshot.read_at);
                let origins = placement.origins(&facts);
                if let Err(error) =
                    engine.store.note_origins(&snapshot.survey.cluster_id, origins).await
                {
                    tracing::error!("the store failed: {error}");
                }
                read = Some((facts, ended));
                State { latest: Some(Arc::new(snapshot)), failure: None, covers }
            }
            Err(gap) => State { latest: before.latest.clone(), failure: Some(gap), covers },
        };
        match (&before.failure, &state.failure) {
            (None, Some(gap)) => tracing::warn!(cluster = %cluster.name, "{gap}; retrying"),
            (Some(_), None) => tracing::info!(cluster = %cluster.name, "Kafka answers again"),
            _ => {}
        }
        drop(before);
        let failed = state.failure.is_some();
        cell.state.send_replace(state);
        let watched = engine.events.send(Event::Cluster(cluster.status(&Sight::full()))).is_ok();
        // Viewers do not wait for the history.
        if let Some((facts, ended)) = read {
            sampler.offer(Sample::of(&facts, ended).ok(), started, mem::take(&mut follows_run));
            placement = Placement::of(&facts);
        }

        let share = if failed { Duration::ZERO } else { started.elapsed() * PAUSE_PER_REFRESH };
        let pause = async {
            sleep(share.max(WATCHED_PAUSE)).await;
            if !watched && !failed && cell.looked_at.notified().now_or_never().is_none() {
                cell.outdatings.fetch_add(1, Ordering::Relaxed);
                cell.looked_at.notified().await;
            }
        };
        tokio::select! {
            () = pause => {}
            () = sleep_until(sampler.due()), if !failed => {}
            () = cell.changed.notified() => {
                follows_run = true;
                // The run's own answer goes first.
                sleep(AFTER_RUN).await;
            }
        }
    }
}

async fn refresh(cluster: &Cluster, previous: Option<&Snapshot>) -> Reading<(Snapshot, Facts)> {
    let reusable = previous.filter(|previous| {
        let quiet =
            previous.survey.moves.rows.is_empty() && previous.survey.disk_moves.rows.is_empty();
        quiet && previous.sizes_read.elapsed() < SIZES_LIFETIME
    });
    let read_at = clock::now();
    let mut facts = reusable.map(Snapshot::sizes).unwrap_or_default();
    let survey = cluster.kafka.observe(&mut facts, Survey::of).await?;
    let sizes = survey
        .brokers
        .iter()
        .filter_map(|broker| Some((broker.id, facts.log_dirs.peek(&broker.id)?.clone())));
    let sizes_read = reusable.map_or_else(Instant::now, |previous| previous.sizes_read);
    let sizes = sizes.collect();
    Ok((
        Snapshot { sizes, sizes_read, survey: survey.into(), narrowed: Mutex::default(), read_at },
        facts,
    ))
}
