//! Backups in a real S3 server.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;

use weir_e2e::Seaweed;

use super::*;

/// Always with keys and an endpoint, so that the client asks nobody else.
fn settings(endpoint: &str, secret: &str) -> String {
    let (bucket, key) = (Seaweed::BUCKET, Seaweed::ACCESS_KEY);
    format!(
        "[backups.s3]\nurl = \"s3://{bucket}/weir/prod\"\nendpoint = \"{endpoint}\"\n\
         access_key_id = \"{key}\"\nsecret_access_key = \"{secret}\"\n"
    )
}

#[test]
fn s3_holds_backups_and_one_that_fails_there_deletes_nothing() -> Result<()> {
    let server = Seaweed::start()?;
    let sound = settings(&server.endpoint(), server.secret_key());
    let mut scene = configured(&sound)?;
    // The first partition takes more than one piece.
    let small = noise(3, 100).into_iter().map(|record| record.partition(1));
    let records = Vec::from_iter(noise(90, 100_000).into_iter().chain(small));
    let topic = scene.topic_of(&[], &records)?;

    let deletion = scene.empty(&topic)?;
    let id = backup_of(&deletion);
    let manifest = format!("weir/prod/{}/{id}/manifest.json", scene.cluster.id());
    assert_eq!((server.keys()?.len(), server.keys()?.contains(&manifest)), (3, true));
    assert_eq!(scene.backup_ids()?, json!([id]));
    scene.succeed(undo_of(&deletion))?;
    assert_eq!(scene.contents(&topic)?, records);
    let file = scene.console.weir().file("placeholder", "")? + ".tar";
    scene.console.cli(["backups", "download", id, "--to-file", &file])?.success()?;
    let listing = scene.console.weir().shell(&format!("tar -tf '{file}'"), "".as_ref())?;
    assert_exit(&listing, 0, &[&format!("{id}/manifest.json"), "/0.zst", "/1.zst"]);
    scene.console.cli(["backups", "delete", id, "--yes"])?.success()?;
    assert_exit(&scene.console.weir().run(["check", "--config", "weir.toml"])?, 0, &["s3://"]);
    assert_eq!(server.keys()?, [""; 0]);

    let value = records[92].value.clone().expect("a value").0;
    let garbling = settings(&garble(&server.endpoint(), &value[..16])?, server.secret_key());
    let wrong_key = settings(&server.endpoint(), "not-the-secret");
    for (settings, why) in [(garbling, "reading back partition 1"), (wrong_key, "403")] {
        scene.console.reconfigure(&config(&scene.proxy.bootstrap(), &settings))?;
        scene.console.restart()?;
        let run = scene.change(saving(delete_all(&[&topic])))?;
        assert_mentions(&run["results"].to_string(), &[why]);
        assert_eq!(scene.kafka.start_offsets(&topic)?, [90, 3]);
        assert_eq!(server.keys()?, [""; 0]);
    }
    let check = scene.console.weir().run(["check", "--config", "weir.toml"])?;
    assert_exit(&check, 1, &["FAILED   backups", "SignatureDoesNotMatch"]);
    let shown = format!("{check:?}{}", scene.console.log());
    assert!(!shown.contains("not-the-secret") && !shown.contains(server.secret_key()));
    Ok(())
}

/// An endpoint before `endpoint` that changes one bit of `bytes` wherever an answer holds them.
fn garble(endpoint: &str, bytes: &[u8]) -> Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let own = format!("http://{}", listener.local_addr()?);
    let (server, bytes) = (endpoint.replace("http://", ""), bytes.to_vec());
    let relay = move |mut client: TcpStream| -> io::Result<()> {
        let mut server = TcpStream::connect(&server)?;
        let (mut requests, mut upstream) = (client.try_clone()?, server.try_clone()?);
        thread::spawn(move || io::copy(&mut requests, &mut upstream));
        let mut buffer = vec![0; 1 << 16];
        while let length @ 1.. = server.read(&mut buffer)? {
            if let Some(at) = memchr::memmem::find(&buffer[..length], &bytes) {
                buffer[at] ^= 1;
            }
            client.write_all(&buffer[..length])?;
        }
        Ok(())
    };
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let relay = relay.clone();
            thread::spawn(move || relay(client));
        }
    });
    Ok(own)
}
