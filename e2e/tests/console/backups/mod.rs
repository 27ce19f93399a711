//! Deleting with a backup, and bringing the records back.

mod failing;
mod format;
mod keeping;
mod resuming;
mod reviews;
mod round_trip;
mod s3;

use std::fs;
use std::path::{Path, PathBuf};

use weir_e2e::Exact;

use crate::support::*;

fn saving(request: Value) -> Value {
    with(request, "backup", true)
}

fn backup_of(run: &Run) -> &str {
    text(&run["backups"][0])
}

fn restore(run: &Run) -> Value {
    json!({ "restore-records": { "backup": backup_of(run) } })
}

/// Records of partition 0 that differ from each other, with values that will not compress.
fn noise(count: i64, size: usize) -> Vec<Exact> {
    let value = || Vec::from_iter(std::iter::repeat_with(|| fastrand::u8(..)).take(size));
    let then = now() - HOUR;
    (0..count).map(|n| Exact::new(format!("key-{n}"), value()).at(then + n)).collect()
}

/// A scene whose console has this at the end of its `weir.toml`.
fn configured(more: &str) -> Result<Scene> {
    Scene::shared_from(|kafka| Console::configured(&config(kafka, more)))
}

fn config(kafka: &str, more: &str) -> String {
    format!("[[cluster]]\nname = \"default\"\nbootstrap_server = \"{kafka}\"\n{more}")
}

/// Every file and directory below this one.
fn below(directory: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    entries.flat_map(|entry| [vec![entry.path()], below(&entry.path())].concat()).collect()
}

impl Scene {
    /// Creates a topic with as many partitions as these records need, and writes them.
    fn topic_of(&self, overrides: &[(&str, &str)], records: &[Exact]) -> Result<String> {
        let last = records.iter().map(|record| record.partition).max().unwrap_or(0);
        let topic = self.topic_with(overrides, &vec![0; usize::try_from(last)? + 1])?;
        self.kafka.write(&topic, records)?;
        Ok(topic)
    }

    /// Empties a topic, with a backup.
    fn empty(&self, topic: &str) -> Result<Run> {
        self.succeed(saving(delete_all(&[topic])))
    }

    /// Where this cluster's backups are by default.
    fn shelf(&self) -> PathBuf {
        self.console.data_dir().join("backups").join(self.cluster.id())
    }

    fn edit_manifest(&self, id: &str, field: &str, value: Value) -> Result<()> {
        let path = self.shelf().join(id).join("manifest.json");
        let mut manifest: Value = serde_json::from_slice(&fs::read(&path)?)?;
        manifest[field] = value;
        Ok(fs::write(path, manifest.to_string())?)
    }

    /// The file that holds this partition of the run's backup.
    fn part(&self, run: &Run, partition: i32) -> PathBuf {
        let files = below(&self.shelf().join(backup_of(run)));
        files.into_iter().find(|file| file.ends_with(format!("{partition}.zst"))).expect("a part")
    }

    fn backup_ids(&self) -> Result<Value> {
        Ok(column(&self.read("/backups")?["items"], "/id"))
    }
}
