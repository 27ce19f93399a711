//! Which processes are alive. Each holds a lock on a file of its own, which the system releases
//! however the process ends.

use std::{
    collections::HashSet,
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
};

use super::{
    new_id,
    open::{private_dir, private_file},
};

pub struct Owner {
    pub id: String,
    files: Option<(PathBuf, File)>,
}

impl Owner {
    /// Call it while holding the store's opening lock: until its new file is locked, a process
    /// looks dead to one that tidies up.
    pub fn register(dir: &Path) -> io::Result<Self> {
        private_dir(dir)?;
        for entry in fs::read_dir(dir)? {
            let path = entry?.path();
            if !is_held(&path)? {
                let _ = fs::remove_file(path);
            }
        }
        let id = new_id();
        let lock = private_file(&dir.join(&id))?;
        lock.lock()?;
        Ok(Self { id, files: Some((dir.into(), lock)) })
    }

    /// An owner that takes no other for dead.
    pub fn alone() -> Self {
        Self { id: new_id(), files: None }
    }

    /// Those of `owners` whose process has ended.
    pub fn dead<'a>(&self, owners: impl Iterator<Item = &'a str>) -> io::Result<HashSet<&'a str>> {
        let mut dead = HashSet::new();
        let Some((dir, _)) = &self.files else { return Ok(dead) };
        for owner in owners {
            if !is_held(&dir.join(owner))? {
                dead.insert(owner);
            }
        }
        Ok(dead)
    }
}

fn is_held(path: &Path) -> io::Result<bool> {
    // A shared lock, so that two who ask at once do not take each other for the owner.
    match File::open(path).map(|file| file.try_lock_shared()) {
        Ok(Ok(())) => Ok(false),
        Ok(Err(TryLockError::WouldBlock)) => Ok(true),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        Ok(Err(TryLockError::Error(error))) | Err(error) => Err(error),
    }
}
