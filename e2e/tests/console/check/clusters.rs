//! What the check finds out about clusters and stores, and that one cluster never holds up another.

use std::net::{SocketAddr, TcpListener};
use std::thread;

use weir_e2e::{Port, Postgres};

use super::{check, entry, finding};
use crate::support::*;

#[test]
fn it_says_what_works_and_changes_nothing() -> Result<()> {
    let (scene, weir, hook) = (Scene::shared()?, Weir::new()?, Hook::start()?);
    let twins = entry("one", scene.proxy.bootstrap()) + &entry("two", scene.cluster.bootstrap());
    let output = check(&weir, format!("{twins}[audit]\nwebhook = \"{}\"", hook.url))?.success()?;
    assert_eq!(output.json()?["ok"], true);
    for (check, said) in [
        ("admin connection", &["ok: ", scene.cluster.id()][..]),
        ("records connection", &["ok: "]),
        ("brokers", &["ok: 2 brokers up"]),
        ("groups", &["ok: may be listed"]),
        ("moves", &["ok: may be listed"]),
        ("identity", &["warning: one and two are the same cluster"]),
    ] {
        assert_mentions(&finding(&output, Some("two"), check)?, said);
    }
    assert_mentions(&finding(&output, None, "store")?, &["ok: ", "at the first start"]);
    assert!(!weir.data_dir().exists() && hook.times().is_empty());
    assert!(!format!("{output:?}").contains(Hook::SECRET));

    // Beside a running console, with no file.
    let said = ["Cluster default", scene.cluster.id(), "up to date", "Everything that was tried"];
    assert_exit(&scene.cli("check")?, 0, &said);
    let not_a_directory = weir.file("taken", "")?;
    let taken = scene.cli(&format!("check --data-dir {not_a_directory}/weir"))?;
    assert_exit(&taken, 1, &["FAILED", "cannot write", "backups", "2 checks failed."]);
    assert_exit(&weir.run(["check"])?, 2, &["--bootstrap-server"]);
    Ok(())
}

#[test]
fn it_looks_at_postgresql_without_setting_it_up() -> Result<()> {
    let (scene, weir, database) = (Scene::shared()?, Weir::new()?, Postgres::start()?);
    let store = |url: &str| -> Result<_> {
        let cluster = entry("one", scene.cluster.bootstrap());
        let output = check(&weir, format!("{cluster}[store]\nurl = \"{url}\""))?;
        assert!(!format!("{output:?}").contains(database.password()));
        Ok(format!("{} {}", output.status, finding(&output, None, "store")?))
    };
    assert_mentions(&store(&database.url())?, &["0 ok: PostgreSQL", "at the first start"]);
    assert_eq!(database.sql("SELECT COUNT(*) FROM pg_tables WHERE schemaname = 'public'")?, ["0"]);
    assert_mentions(&store(&database.url().replace('@', "x@"))?, &["1 failed", "password"]);
    database.sql(&format!("CREATE USER guest PASSWORD '{}'", database.password()))?;
    database.sql("REVOKE CREATE ON SCHEMA public FROM PUBLIC")?;
    let guest = database.url().replace("//weir:", "//guest:");
    assert_mentions(&store(&guest)?, &["1 failed", "may not create tables"]);
    database.sql("CREATE TABLE _sqlx_migrations AS SELECT generate_series(1, 999)")?;
    assert_mentions(&store(&database.url())?, &["1 failed", "a newer Weir"]);
    Ok(())
}

#[test]
fn a_broker_that_is_down_is_named() -> Result<()> {
    let (scene, weir) = (Scene::exclusive()?, Weir::new()?);
    let topic = scene.topic_on(&[&[1]])?;
    scene.kafka.start_moves(&[Move::new(&topic, 0, &[4])])?;
    scene.cluster.settle()?;
    let output = check(&weir, entry("one", scene.cluster.bootstrap()))?.success()?;
    assert_mentions(
        &finding(&output, Some("one"), "brokers")?,
        &["warning: 3 brokers up", "broker 4"],
    );
    assert_mentions(&finding(&output, Some("one"), "moves")?, &["1 move in flight"]);
    Ok(())
}

#[test]
fn a_broker_that_advertises_a_dead_address_fails_the_check() -> Result<()> {
    let (scene, weir, closed) = (Scene::shared()?, Weir::new()?, Port::free()?);
    let bootstrap = scene.proxy.bootstrap();
    let (first, second) = bootstrap.split_once(',').expect("there are two brokers");
    let on_the_wire = |port: u16| [&b"127.0.0.1"[..], &i32::from(port).to_be_bytes()].concat();
    let second = second.parse::<SocketAddr>()?.port();
    scene.proxy.rewrite(&on_the_wire(second), &on_the_wire(closed.number()));
    let output = check(&weir, entry("one", first))?;
    assert_eq!(output.status, 1);
    let said = format!("failed: broker 2 advertises {closed}");
    assert_mentions(&finding(&output, Some("one"), "brokers")?, &[&said]);
    Ok(())
}

#[test]
fn a_cluster_that_is_down_or_hangs_holds_up_no_other() -> Result<()> {
    let (scene, weir) = (Scene::shared()?, Weir::new()?);
    let topic = scene.topic(&[3])?;
    // The system accepts connections for it, and nothing ever reads them.
    let (silent, closed) = (TcpListener::bind("127.0.0.1:0")?, Port::free()?);
    let config = entry("hung", silent.local_addr()?)
        + &entry("down", &closed)
        + &entry("well", scene.cluster.bootstrap());
    // Not ready before every cluster has answered or failed, so it is started without that wait.
    let (port, file) = (Port::free()?, weir.file("served.toml", &config)?);
    let mut server =
        weir.spawn(["serve", "--no-auth", "--config", &file, "--listen", &port.to_string()])?;
    server.await_ready(|| port.is_listening())?;
    let agent = weir_e2e::agent();
    let url = |path: &str| format!("http://{port}{path}");
    let get = |path: &str| Ok::<_, anyhow::Error>(agent.get(url(path)).call()?.status());
    let plan = |cluster: &str| {
        let post = agent.post(url(&format!("/api/v1/clusters/{cluster}/plans")));
        Ok::<_, anyhow::Error>(post.send_json(delete_all(&[&topic]))?.status())
    };

    thread::scope(|threads| {
        let checking = threads.spawn(|| check(&weir, &config));
        let waiting: Vec<_> = (0..20).map(|_| threads.spawn(|| plan("hung"))).collect();
        assert_eq!(plan("well")?, 200);
        for path in ["/api/v1/session", "/api/v1/clusters/well/topics", "/api/v1/runs", "/metrics"]
        {
            assert_eq!(get(path)?, 200, "{path}");
        }
        // All of that was answered before the silence had been waited out even once.
        assert!(waiting.iter().all(|plan| !plan.is_finished()));

        let output = checking.join().expect("the check ran")?;
        assert_eq!((output.status, &output.json()?["ok"]), (1, &json!(false)));
        let admin = |cluster| finding(&output, Some(cluster), "admin connection");
        assert_mentions(&admin("hung")?, &["failed: ", &silent.local_addr()?.to_string()]);
        assert_mentions(&admin("down")?, &["failed: ", &closed.to_string()]);
        assert_mentions(&admin("well")?, &["ok: "]);
        for plan in waiting {
            assert_eq!(plan.join().expect("the request ran")?, 503);
        }
        Ok(())
    })
}
