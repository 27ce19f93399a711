//! The shared picture of a cluster: refreshed in the background and swapped whole, so that a
//! hundred viewers cost Kafka what one does.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use tokio::{
    sync::{Notify, broadcast, watch},
    time::{Instant, sleep, timeout},
};
use weir_shared::{
    api::Event,
    facts::{Facts, Gap, Reading},
    ids::{BrokerId, Timestamp},
    kafka::LogDirs,
    views::Survey,
};

use crate::{clock, cluster::Cluster};

const WATCHED_PAUSE: Duration = Duration::from_secs(2);
const IDLE_PAUSE: Duration = Duration::from_secs(25);
/// The pause is at least this many times a refresh, which bounds our share of the brokers' time.
const PAUSE_PER_REFRESH: u32 = 9;
/// Sizes are dear to list, and change slowly unless something moves.
const SIZES_LIFETIME: Duration = Duration::from_secs(30);

pub struct Snapshot {
    pub survey: Survey,
    pub read_at: Timestamp,
    sizes: Vec<(BrokerId, LogDirs)>,
    sizes_read: Instant,
}

impl Snapshot {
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
}

impl State {
    pub fn is_ready(&self) -> bool {
        self.latest.is_some() || self.failure.is_some()
    }
}

#[derive(Default)]
pub struct SnapshotCell {
    state: watch::Sender<State>,
    looked_at: Notify,
    changed: Notify,
    sizes_outdated: AtomicBool,
}

impl SnapshotCell {
    pub fn state(&self) -> State {
        self.state.borrow().clone()
    }

    /// The latest snapshot. Waits only for the very first refresh.
    pub async fn latest(&self) -> Reading<Arc<Snapshot>> {
        self.note_viewer();
        let mut state = self.state.subscribe();
        let state = state.wait_for(State::is_ready).await.map_err(Gap::unknown)?;
        state.latest.clone().ok_or_else(|| state.failure.clone().unwrap_or(Gap::NotRead))
    }

    /// Ends the slow pace at which a cluster that nobody looks at is refreshed.
    pub fn note_viewer(&self) {
        self.looked_at.notify_one();
    }

    /// Asks for a refresh at once, because Weir has changed the cluster.
    pub fn outdate(&self) {
        self.sizes_outdated.store(true, Ordering::Relaxed);
        self.changed.notify_one();
    }
}

pub async fn keep_fresh(cluster: Arc<Cluster>, events: broadcast::Sender<Event>) {
    let cell = &cluster.snapshot;
    loop {
        let started = Instant::now();
        let before = cell.state();
        let state = match refresh(&cluster, before.latest.as_deref()).await {
            Ok(snapshot) => State { latest: Some(Arc::new(snapshot)), failure: None },
            Err(gap) => State { latest: before.latest, failure: Some(gap) },
        };
        match (&before.failure, &state.failure) {
            (None, Some(gap)) => tracing::warn!(cluster = %cluster.name, "{gap}; retrying"),
            (Some(_), None) => tracing::info!(cluster = %cluster.name, "Kafka answers again"),
            _ => {}
        }
        let failed = state.failure.is_some();
        cell.state.send_replace(state);
        let watched = events.send(Event::Cluster(cluster.status())).is_ok();

        let share = if failed { Duration::ZERO } else { started.elapsed() * PAUSE_PER_REFRESH };
        let pause = async {
            sleep(share.clamp(WATCHED_PAUSE, IDLE_PAUSE)).await;
            if !watched && !failed {
                let _ = timeout(IDLE_PAUSE.saturating_sub(share), cell.looked_at.notified()).await;
            }
        };
        tokio::select! {
            () = pause => {}
            () = cell.changed.notified() => {}
        }
    }
}

async fn refresh(cluster: &Cluster, previous: Option<&Snapshot>) -> Reading<Snapshot> {
    let outdated = cluster.snapshot.sizes_outdated.swap(false, Ordering::Relaxed);
    let reusable = previous.filter(|previous| {
        let quiet = previous.survey.moves.rows.is_empty();
        quiet && !outdated && previous.sizes_read.elapsed() < SIZES_LIFETIME
    });
    let read_at = clock::now();
    let mut facts = reusable.map(Snapshot::sizes).unwrap_or_default();
    let survey = cluster.observe_with(&mut facts, Survey::of).await?;
    let sizes = survey
        .brokers
        .iter()
        .filter_map(|broker| Some((broker.id, facts.log_dirs.peek(&broker.id)?.clone())));
    let sizes_read = reusable.map_or_else(Instant::now, |previous| previous.sizes_read);
    Ok(Snapshot { sizes: sizes.collect(), sizes_read, survey, read_at })
}
