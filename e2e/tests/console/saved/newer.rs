//! A store with a migration that this version lacks. `backups::format` has a newer backup.

use weir_e2e::{Port, Postgres};

use super::*;

const LATER: &str =
    "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time)
                     SELECT MAX(version) + 1, 'later', true, '', 0 FROM _sqlx_migrations";

fn assert_refused(weir: &Weir, commands: &[&str]) -> Result<()> {
    let closed = Port::free()?;
    for command in commands {
        let line = format!("{command} --bootstrap-server {closed}");
        assert_exit(&weir.run(line.split(' '))?, 1, &["a newer Weir"]);
    }
    Ok(())
}

#[test]
fn a_newer_sqlite_store_is_refused_with_every_byte_unchanged() -> Result<()> {
    let weir = Weir::new()?;
    weir.run(["runs", "list"])?.success()?;
    let file = weir.data_dir().join("weir.db");
    rusqlite::Connection::open(&file)?.execute_batch(LATER)?;
    let before = fs::read(&file)?;

    let change = "delete-records --topic orders --all --yes";
    assert_refused(
        &weir,
        &["serve --listen 127.0.0.1:0", "check", "runs recover", "backups list", change],
    )?;
    assert!(fs::read(&file)? == before, "the store has changed");
    assert_eq!(fs::read(file.with_extension("db-wal")).unwrap_or_default().len(), 0);
    Ok(())
}

#[test]
fn a_newer_postgresql_store_is_refused_with_every_table_unchanged() -> Result<()> {
    let (database, weir, closed) = (Postgres::start()?, Weir::new()?, Port::free()?);
    let config = weir.file("weir.toml", format!("store.url = '{}'", database.url()))?;
    Console::builder(&closed.to_string()).arg("--config").arg(&config).start()?.stop()?;
    database.sql(LATER)?;
    let dump = || database.sql("SELECT schema_to_xml_and_xmlschema('public', true, false, '')");
    let before = dump()?;
    assert_mentions(&before.concat(), &["later", "history_tapes"]);

    assert_refused(
        &weir,
        &["serve --listen 127.0.0.1:0 --config weir.toml", "check --config weir.toml"],
    )?;
    assert_eq!(dump()?, before);
    Ok(())
}
