//! Takes up changes to `[sign_in]` and the roles while the console runs.

use std::{
    collections::BTreeMap,
    fmt::Debug,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use itertools::Itertools;
use sha2::{Digest, Sha256};
use tokio::{sync::watch, task::spawn_blocking, time::sleep};
use toml::{Table, Value};
use weir_shared::{audit::AuditEvent, input::Invalid};

use super::{Config, SignIn};
use crate::{caller::Caller, engine::Engine, store::About};

/// `[server]` as it was at the start; `[sign_in]` and the roles as they were last read without fault.
pub type Live = watch::Receiver<Arc<Config>>;

const PAUSE: Duration = Duration::from_secs(1);

/// Reads the file again and again, which also sees a change in a secret's own file, and a mounted
/// file that is replaced through a link.
pub async fn keep_current(path: PathBuf, config: watch::Sender<Arc<Config>>, engine: Arc<Engine>) {
    let mut last_fault = None;
    loop {
        sleep(PAUSE).await;
        let old = config.borrow().clone();
        match settled(&path, &old).await {
            Ok(None) => {}
            Ok(Some(new)) => {
                last_fault = None;
                let live = differences(&old.outline.live, &new.outline.live);
                let fixed = differences(&old.outline.fixed, &new.outline.fixed);
                config.send_replace(Arc::new(new));
                if !fixed.is_empty() {
                    tracing::warn!("these changes take effect only after a restart: {fixed}");
                }
                let (weir, event) = (Caller::weir().actor, AuditEvent::RolesReloaded);
                if !live.is_empty()
                    && let Err(error) =
                        engine.store.audit(&weir, event, About::Console, &live).await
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
async fn settled(path: &Path, old: &Config) -> Result<Option<Config>, Invalid> {
    let written = || path.metadata().and_then(|file| Ok((file.modified()?, file.len()))).ok();
    let (before, owned) = (written(), path.to_owned());
    let loaded = spawn_blocking(move || Config::load(&owned)).await;
    sleep(PAUSE / 2).await;
    if written() != before {
        return Ok(None);
    }
    let new = loaded.map_err(|error| Invalid::new(path.display(), error))??;
    let gone = || Invalid::new(path.display(), "[sign_in] can be taken out only by a restart");
    new.sign_in.as_ref().ok_or_else(gone)?.check(&old.server)?;
    Ok(Some(Config { server: old.server.clone(), ..new }))
}

/// A digest of each part of the file, which tells what has changed and holds no secret.
#[derive(Default)]
pub(super) struct Outline {
    live: Parts,
    fixed: Parts,
}

type Parts = BTreeMap<String, Vec<u8>>;

impl Outline {
    pub fn of(file: Table, sign_in: Option<&SignIn>) -> Self {
        let digest = |part: &dyn Debug| Sha256::digest(format!("{part:?}")).to_vec();
        let mut outline = Self::default();
        for (section, value) in file {
            match (&*section, value) {
                ("roles" | "sign_in", Value::Table(parts)) => {
                    let parts =
                        parts.iter().filter(|(key, _)| section == "roles" || *key != "user");
                    outline.live.extend(
                        parts.map(|(key, part)| (format!("{section}.{key}"), digest(part))),
                    );
                }
                (_, value) => drop(outline.fixed.insert(section, digest(&value))),
            }
        }
        // By their values, since a hash may come from a file of its own.
        for user in sign_in.iter().flat_map(|sign_in| &sign_in.users) {
            let part = digest(&(user.password_hash.0.to_string(), &user.groups));
            outline.live.insert(format!("user {}", user.name), part);
        }
        outline
    }
}

/// Such as `added roles.billing, changed user on-call`.
fn differences(old: &Parts, new: &Parts) -> String {
    let difference = |name| match (old.get(name), new.get(name)) {
        (None, _) => Some(format!("added {name}")),
        (_, None) => Some(format!("removed {name}")),
        (before, after) => (before != after).then(|| format!("changed {name}")),
    };
    old.keys().merge(new.keys()).dedup().filter_map(difference).join(", ")
}
