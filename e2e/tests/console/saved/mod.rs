//! Every version opens the stores and backups of those before it, and leaves a later one's alone.
//!
//! Each folder of `tests/saved` is what one version wrote. Never change one that has been released.

mod newer;
mod writing;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use serde::{Deserialize, Serialize};
use weir_e2e::Exact;

use crate::moves::LEADER_RATE;
use crate::support::*;
use crate::teams::Person;

/// Broker 1's rate before the saved move, and during it.
const RATES: [&str; 2] = ["777", "4242"];

/// `answers.json`: what the version that wrote the store showed of it.
#[derive(Serialize, Deserialize)]
struct Answers {
    cluster_id: String,
    /// By route. A later version may add fields.
    replies: serde_json::Map<String, Value>,
    /// A run whose process was killed after its journal was written.
    interrupted: String,
    backup: String,
    records: Vec<Exact>,
}

fn shelf() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/saved")
}

fn config(kafka: &str, read_only: bool) -> String {
    let roles = ["viewer", "operator", "admin"].map(|it| format!("{it}.user_groups = ['{it}']\n"));
    format!(
        "history.interval_seconds = 1\n\
         sign_in.proxy = {{ from = ['127.0.0.1'], user_header = 'X-User', groups_header = 'X-Groups' }}\n\
         [roles]\n{}\
         [[cluster]]\nname = 'default'\nbootstrap_server = '{kafka}'\nread_only = {read_only}\n\
         approval = ['delete-records']\n",
        roles.concat()
    )
}

fn scene() -> Result<Scene> {
    Scene::exclusive_from(|kafka| Console::configured(&config(kafka, false)).without_token())
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    weir_e2e::run(std::process::Command::new("cp").arg("-R").args([from, to]))?.success().map(drop)
}

#[test]
fn every_saved_store_opens_whole_and_its_backup_is_restored() -> Result<()> {
    let versions = fs::read_dir(shelf())?.collect::<Result<Vec<_>, _>>()?;
    assert!(!versions.is_empty());
    versions.iter().try_for_each(|it| open(&it.path()).context(it.path().display().to_string()))
}

fn open(saved: &Path) -> Result<()> {
    let answers: Answers = serde_json::from_slice(&fs::read(saved.join("answers.json"))?)?;
    let mut scene = scene()?;
    scene.console.stop()?;
    scene.proxy.rewrite(scene.cluster.id().as_bytes(), answers.cluster_id.as_bytes());
    unpack(&scene, saved, &answers)?;

    scene.console.reconfigure(&config(&scene.proxy.bootstrap(), true))?;
    scene.console.restart()?;
    let admin = Person::new(&scene.console, "admin", "admin");
    for (route, then) in &answers.replies {
        assert_still(then, &admin.read(route)?, route);
    }

    // A console that may act finishes the interrupted run, and puts back the throttle that it owes.
    scene.kafka.set_config(Resource::Broker(1), LEADER_RATE, RATES[1])?;
    scene.console.reconfigure(&config(&scene.proxy.bootstrap(), false))?;
    scene.console.restart()?;
    let operator = Person::new(&scene.console, "operator", "operator");
    let run = operator.finished(&Run(json!({ "id": answers.interrupted })))?;
    assert_eq!(scene.audit(&Plan(run["plan"].clone()))?[..3], ["started", "adopted", "finished"]);
    eventually("the throttle to be put back", || {
        let rates = scene.kafka.overrides(Resource::Broker(1))?;
        Ok(rates.get(LEADER_RATE).is_some_and(|rate| rate == RATES[0]))
    })?;

    let into = scene.topic(&[0, 0])?;
    let restore = json!({ "restore-records": { "backup": answers.backup, "into": into } });
    operator.change(restore)?.assert("succeeded", &["verified"; 2]);
    assert_eq!(scene.contents(&into)?, answers.records);
    Ok(())
}

/// Makes it the console's store, and keeps what is in it from growing old.
fn unpack(scene: &Scene, saved: &Path, answers: &Answers) -> Result<()> {
    let data = scene.console.data_dir();
    fs::remove_dir_all(&data)?;
    fs::create_dir(&data)?;
    fs::write(data.join("weir.db"), zstd::decode_all(&fs::read(saved.join("weir.db.zst"))?[..])?)?;
    copy(&saved.join("backups"), &data)?;
    // This migrates it.
    scene.console.weir().run(["runs", "list"])?.success()?;

    let later = now() + 24 * HOUR;
    scene.sql(&format!("UPDATE tokens SET expires_at = {later}"), &[])?;
    for table in ["history_frames", "history_tapes", "history_topics"] {
        let keep = "BEGIN SELECT RAISE(ABORT, 'kept for the test'); END";
        scene.sql(&format!("CREATE TRIGGER keep_{table} BEFORE DELETE ON {table} {keep}"), &[])?;
    }
    let path =
        data.join(format!("backups/{}/{}/manifest.json", answers.cluster_id, answers.backup));
    let mut manifest: Value = serde_json::from_slice(&fs::read(&path)?)?;
    manifest["expires_at"] = json!(later);
    Ok(fs::write(path, manifest.to_string())?)
}

fn assert_still(then: &Value, now: &Value, place: &str) {
    match (then, now) {
        (Value::Object(fields), _) => {
            fields
                .iter()
                .for_each(|(key, then)| assert_still(then, &now[key], &format!("{place} {key}")));
        }
        (Value::Array(then), Value::Array(now)) if then.len() == now.len() => {
            then.iter().zip(now).for_each(|(then, now)| assert_still(then, now, place));
        }
        _ => assert_eq!(then, now, "{place}"),
    }
}
