//! A console outlives its sessions, its tokens and its certificates.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::thread::sleep;
use std::time::{Duration, Instant};

use weir_e2e::secured::{Listener, REAUTHENTICATE_AFTER, SUPER_USER, Secured};
use weir_e2e::witness::Acl;

use super::{assert_no_secret, store};
use crate::support::*;

#[test]
fn sessions_are_renewed_on_the_same_connections_and_tokens_are_replaced() -> Result<()> {
    let (secured, client) = (Secured::shared()?, "admin.renewal");
    secured.tokens.set_lifetime(client, Duration::from_secs(4));
    let (topic, files) = (topic(secured)?, Weir::new()?);
    let start = |mechanism, user| {
        let file = secured.properties(Listener::SaslTls) + &secured.login(mechanism, user);
        console(Listener::SaslTls, &files.file(mechanism, file)?)
    };
    let (scram, oauth) = (start("SCRAM-SHA-256", SUPER_USER)?, start("OAUTHBEARER", client)?);
    let read_for = |time: Duration| {
        let began = Instant::now();
        eventually("the time to pass", || {
            assert!(can_read(&scram, &topic)? && can_read(&oauth, &topic)?);
            // What is tested is that time passes. Reading flat out would only slow other tests.
            sleep(Duration::from_millis(200));
            Ok(began.elapsed() > time)
        })
    };

    // A read is retried when a broker hangs up, so only the sockets show that none did.
    let early = sockets(&scram)?;
    read_for(Duration::from_millis(500))?;
    let lasting = &early & &sockets(&scram)?;
    read_for(2 * REAUTHENTICATE_AFTER)?;
    assert!(lasting.is_subset(&sockets(&scram)?), "a connection was closed");

    // One for each lifetime, and not one for each connection or session.
    let tokens = secured.tokens.requests(client);
    assert!((2..=10).contains(&tokens), "{tokens} tokens were fetched");
    assert_no_secret(&(scram.log() + &oauth.log() + &oauth.get("/api/v1/session")?.text));
    Ok(())
}

#[test]
fn rotated_stores_are_taken_up_and_half_written_ones_are_not() -> Result<()> {
    let secured = Secured::shared()?;
    let (topic, allowed, files) = (topic(secured)?, topic(secured)?, Weir::new()?);
    secured.cluster.witness().set_acls("rotated", &[Acl::topic("DESCRIBE", &allowed)])?;
    let [admin, limited, trusted] =
        [&secured.client.jks, &secured.issue("rotated")?.pkcs12, &secured.trust_jks].map(fs::read);
    let (admin, limited, trusted) = (admin?, limited?, trusted?);
    let (key, trust) = (files.file("key", &admin)?, files.file("trust", &trusted)?);
    let file = secured.properties(Listener::MutualTls)
        + &store("key", "JKS", key.as_ref())
        + &store("trust", "JKS", trust.as_ref());
    let console = console(Listener::MutualTls, &files.file("client.properties", file)?)?;

    fs::write(&key, &limited[..limited.len() / 2])?;
    eventually("the console to notice", || {
        assert!(can_read(&console, &topic)?);
        Ok(console.log().contains("Keeping the old certificates"))
    })?;
    assert!(can_read(&console, &topic)?);

    // Kafka's ACLs show whose certificate is in use.
    fs::write(&key, &limited)?;
    eventually("the new identity", || {
        Ok(!can_read(&console, &topic)? && can_read(&console, &allowed)?)
    })?;

    fs::write(&key, &admin)?;
    fs::copy(secured.other_authority()?.certificate, &trust)?;
    eventually("the broker to be distrusted", || {
        Ok(read(&console, &topic)?.stderr.contains("not trusted"))
    })?;
    fs::write(&trust, &trusted)?;
    eventually("the old identity", || can_read(&console, &topic))?;
    assert_no_secret(&console.log());
    Ok(())
}

fn topic(secured: &Secured) -> Result<String> {
    let (kafka, topic) = (secured.cluster.witness(), unique("renewing"));
    kafka.create_topic(NewTopic::on(&topic, &[&[1], &[2]]))?;
    kafka.produce_each(&topic, 3)?;
    Ok(topic)
}

fn console(listener: Listener, file: &str) -> Result<Console> {
    let bootstrap = Secured::shared()?.bootstrap(listener);
    Console::builder(&bootstrap).arg("--command-config").arg(file).start()
}

/// A live read of both brokers.
fn read(console: &Console, topic: &str) -> Result<Output> {
    console.cli(["get-offsets", "--topic", topic])
}

fn can_read(console: &Console, topic: &str) -> Result<bool> {
    Ok(read(console, topic)?.stdout == format!("{topic}:0:3\n{topic}:1:3\n"))
}

/// What the console has open, each as `socket:[inode]`.
fn sockets(console: &Console) -> Result<BTreeSet<PathBuf>> {
    let open = fs::read_dir(format!("/proc/{}/fd", console.pid()))?.flatten();
    let targets = open.filter_map(|file| fs::read_link(file.path()).ok());
    Ok(targets.filter(|target| target.to_string_lossy().starts_with("socket:")).collect())
}
