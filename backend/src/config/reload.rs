//! Takes up changes to the roles and the local users while the console runs.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use tokio::{sync::watch, task::spawn_blocking, time::sleep};
use weir_shared::{audit::AuditEvent, input::Invalid};

use super::Config;
use crate::{caller::Caller, engine::Engine, store::About};

/// The configuration as it was last read without fault.
pub type Live = watch::Receiver<Arc<Config>>;

const PAUSE: Duration = Duration::from_secs(1);

/// Reads the file again and again, which also sees a change in a secret's own file, and a mounted
/// file that is replaced through a link.
pub async fn keep_current(path: PathBuf, config: watch::Sender<Arc<Config>>, engine: Arc<Engine>) {
    let mut last_fault = None;
    loop {
        sleep(PAUSE).await;
        match settled(&path).await {
            Ok(None) => {}
            Ok(Some(new)) => {
                last_fault = None;
                let is_change = new.roles != config.borrow().roles;
                config.send_replace(Arc::new(new));
                let (weir, event) = (Caller::weir().actor, AuditEvent::RolesReloaded);
                if is_change
                    && let Err(error) = engine.store.audit(&weir, event, About::Console, "").await
                {
                    tracing::error!("the store failed: {error}");
                }
            }
            Err(fault) => {
                if last_fault.replace(fault.clone()).is_none_or(|last| last != fault) {
                    tracing::error!("the earlier roles and users stay in force: {fault}");
                }
            }
        }
    }
}

/// `None` while the file is being written: half of a role could lack the lines that limit it.
async fn settled(path: &Path) -> Result<Option<Config>, Invalid> {
    let written = || path.metadata().and_then(|file| Ok((file.modified()?, file.len()))).ok();
    let (before, owned) = (written(), path.to_owned());
    let loaded = spawn_blocking(move || Config::load(&owned)).await;
    sleep(PAUSE / 2).await;
    if written() != before {
        return Ok(None);
    }
    let config = loaded.map_err(|error| Invalid::new(path.display(), error))??;
    match config.sign_in {
        Some(_) => Ok(Some(config)),
        None => Err(Invalid::new(path.display(), "[sign_in] can be taken out only by a restart")),
    }
}
