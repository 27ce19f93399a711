//! When a backup goes, and when it must not.

use super::*;

fn deletions(scene: &Scene) -> Result<Vec<String>> {
    let query = "SELECT actor || ': ' || title || '. ' || detail FROM audit WHERE event = ?1";
    scene.sql(query, &["backup-deleted"])
}

#[test]
fn a_server_removes_a_backup_once_it_has_expired() -> Result<()> {
    let scene = configured("[backups]\ndirectory = \"vault\"\nkeep = \"3s\"")?;
    let topic = scene.topic(&[3])?;
    let deletion = scene.empty(&topic)?;
    let id = backup_of(&deletion);
    let home = scene.console.data_dir().with_file_name("vault").join(scene.cluster.id()).join(id);
    assert!(home.join("manifest.json").exists());

    eventually("it to go", || Ok(!home.exists()))?;
    assert_eq!(
        deletions(&scene)?,
        [format!("weir: Delete backup {id} of {topic}. It had expired.")]
    );
    assert_problem(&scene.try_plan(restore(&deletion))?, 404, "not-found", &["expired"]);
    Ok(())
}

#[test]
fn an_expired_backup_is_never_served_and_a_command_removes_it_with_abandoned_ones() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[3])?;
    let (deletion, kept) = (scene.empty(&topic)?, scene.empty(&scene.topic(&[3])?)?);
    let (id, plan) = (backup_of(&deletion), scene.plan(undo_of(&deletion))?);
    scene.edit_manifest(id, "expires_at", json!(now()))?;
    assert_eq!(scene.backup_ids()?, json!([backup_of(&kept)]));
    assert_problem(&scene.get(&format!("/backups/{id}/download"))?, 404, "not-found", &[]);
    scene.apply(&plan)?.assert("nothing-done", &["skipped"]);
    assert_eq!(scene.contents(&topic)?, []);

    // Of a run that has ended; of another console's, perhaps still going; and not Weir's at all.
    let abandoned = format!("{}-9", text(&kept["plan"]["id"]));
    for name in [&*abandoned, "0123456789abcdef-1", "notes"] {
        fs::create_dir(scene.shelf().join(name))?;
        fs::write(scene.shelf().join(name).join("0.zst"), "half a part")?;
    }
    assert_exit(&scene.cli("backups list")?, 0, &["1 of 1 backup"]);
    let names = [id, &abandoned, "0123456789abcdef-1", "notes", backup_of(&kept)];
    assert_eq!(
        names.map(|name| scene.shelf().join(name).exists()),
        [false, false, true, true, true]
    );
    assert_eq!(deletions(&scene)?.len(), 1);
    Ok(())
}

#[test]
fn a_backup_is_deleted_only_with_consent_and_not_while_a_run_uses_it() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[3])?;
    let deletion = scene.empty(&topic)?;
    let (id, plan) = (backup_of(&deletion), scene.plan(undo_of(&deletion))?);
    assert_exit(&scene.cli(&format!("backups delete {id}"))?, 2, &["--yes"]);

    let run = scene.proxy.hold(Api::Produce, Leg::Request, || scene.begin(&plan))?;
    assert_exit(&scene.cli(&format!("backups delete {id} --yes"))?, 1, &[run.id(), "using"]);
    scene.edit_manifest(id, "expires_at", json!(now()))?;
    scene.cli("backups list")?.success()?;
    scene.edit_manifest(id, "expires_at", json!(now() + HOUR))?;
    scene.proxy.release();
    scene.finished(&run)?.assert("succeeded", &["verified"]);

    assert_exit(&scene.console.cli(["backups", "delete", id, "--yes"])?, 0, &["3 records"]);
    assert_eq!(below(&scene.shelf()), [] as [PathBuf; 0]);
    assert_mentions(&deletions(&scene)?.concat(), &[id, &topic, "3 records"]);
    Ok(())
}

#[test]
fn faults_in_the_settings_are_named_and_a_check_leaves_nothing() -> Result<()> {
    let (scene, weir) = (Scene::shared()?, Weir::new()?);
    let check = |more: &str| {
        let file = weir.file("weir.toml", config(&scene.cluster.bootstrap(), more))?;
        weir.run(["check", "--config", &file])
    };
    assert_exit(&check("[backups]\ndirectory = \"a/b\"\nkeep = \"P2D\"")?, 0, &["a/b", "for 2 d"]);
    assert_eq!(weir.shell("ls -A | grep -c '^a$\\|check' || true", "".as_ref())?.stdout, "0\n");
    assert_exit(&check("[backups]\ndirectory = \"weir.toml/b\"")?, 1, &["FAILED   backups"]);
    for keep in ["\"0s\"", "\"-1d\"", "\"1 month\"", "\"7\"", "7"] {
        assert_exit(&check(&format!("[backups]\nkeep = {keep}"))?, 2, &["line 5"]);
    }
    Ok(())
}
