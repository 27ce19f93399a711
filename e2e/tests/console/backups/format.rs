//! The format, read and written here from its description in the manual alone.

use std::os::unix::fs::PermissionsExt;

use prost::Message;
use weir_e2e::witness::{Data, Header};

use super::*;

#[derive(Clone, PartialEq, Message)]
struct Stored {
    #[prost(int64, tag = 1)]
    offset: i64,
    #[prost(int64, tag = 2)]
    timestamp: i64,
    #[prost(bytes = "vec", optional, tag = 3)]
    key: Option<Vec<u8>>,
    #[prost(bytes = "vec", optional, tag = 4)]
    value: Option<Vec<u8>>,
    #[prost(message, repeated, tag = 5)]
    headers: Vec<StoredHeader>,
}

#[derive(Clone, PartialEq, Message)]
struct StoredHeader {
    #[prost(string, tag = 1)]
    name: String,
    #[prost(bytes = "vec", optional, tag = 2)]
    value: Option<Vec<u8>>,
}

fn decode(file: &[u8]) -> Result<Vec<Exact>> {
    let decoded = zstd::decode_all(file)?;
    let (mut rest, mut records) = (&decoded[..], Vec::new());
    while !rest.is_empty() {
        let Stored { offset, timestamp, key, value, headers } =
            Stored::decode_length_delimited(&mut rest)?;
        let header = |StoredHeader { name, value }| Header { name, value: value.map(Data) };
        let (key, value) = (key.map(Data), value.map(Data));
        let headers = headers.into_iter().map(header).collect();
        let record = Exact { offset: Some(offset), key, value, headers, ..Exact::default() };
        records.push(record.at(timestamp));
    }
    Ok(records)
}

fn sha256(bytes: &[u8]) -> String {
    openssl::sha::sha256(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

#[test]
fn a_download_can_be_read_without_weir_and_every_file_is_private() -> Result<()> {
    let scene = Scene::shared()?;
    let odd = Exact::default().value("").header("a", "1").null_header("a").at(now());
    // Several frames.
    let records = [noise(15, 100_000), vec![odd]].concat();
    let deletion = scene.empty(&scene.topic_of(&[], &records)?)?;
    let id = backup_of(&deletion);
    assert_exit(&scene.cli(&format!("backups download {id}"))?, 0, &["16 records"]);
    assert_exit(&scene.cli(&format!("backups download {id}"))?, 2, &["exists"]);
    let unpack = format!("tar -xf weir-backup-{id}.tar; pwd");
    let here = scene.console.weir().shell(&unpack, "".as_ref())?.success()?.stdout;
    let (here, home) = (Path::new(here.trim()), Path::new(here.trim()).join(id));

    let manifest: Value = serde_json::from_slice(&fs::read(home.join("manifest.json"))?)?;
    let file = fs::read(home.join(text(&manifest["folder"])).join("0.zst"))?;
    let (oldest, newest) = (records[0].timestamp, records[15].timestamp);
    let part = json!({
        "span": { "partition": 0, "start": 0, "end": 16 }, "records": 16, "keyless": 1,
        "bytes": file.len(), "sha256": sha256(&file), "oldest": oldest, "newest": newest,
        "largest": 100_006,
    });
    assert_eq!((&manifest["format"], &manifest["parts"]), (&json!(1), &json!([part])));
    let numbered = (0..).zip(records).map(|(offset, one)| Exact { offset: Some(offset), ..one });
    assert_eq!(decode(&file)?, Vec::from_iter(numbered));

    scene.succeed(undo_of(&deletion))?;
    let root = scene.console.data_dir().join("backups");
    for path in [below(&root), vec![root, here.join(format!("weir-backup-{id}.tar"))]].concat() {
        let expected = if path.is_dir() { 0o700 } else { 0o600 };
        assert_eq!(path.metadata()?.permissions().mode() & 0o777, expected, "{}", path.display());
    }
    Ok(())
}

/// Java's producer cannot write a record with no timestamp, as the oldest clients did.
#[test]
fn no_timestamp_comes_back_as_none_and_zero_as_one() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic_of(&[], &[Exact::default().at(0), Exact::default().at(0)])?;
    let deletion = scene.empty(&topic)?;
    let stored = [(0, -1), (1, 0)].map(|(offset, timestamp)| {
        Stored { offset, timestamp, ..Stored::default() }.encode_length_delimited_to_vec()
    });
    let file = zstd::encode_all(&stored.concat()[..], 3)?;
    let mut parts = scene.read(&format!("/backups/{}", backup_of(&deletion)))?["parts"].take();
    assert_eq!(parts[0]["oldest"], 0);
    (parts[0]["bytes"], parts[0]["sha256"]) = (json!(file.len()), json!(sha256(&file)));
    scene.edit_manifest(backup_of(&deletion), "parts", parts)?;
    fs::write(scene.part(&deletion, 0), file)?;

    let plan = scene.plan(undo_of(&deletion))?;
    assert_mentions(&plan.says("timestamps-replaced"), &["1 ms"]);
    scene.apply(&plan)?.assert("succeeded", &["verified"]);
    assert_eq!(scene.contents(&topic)?, [Exact::default().at(-1), Exact::default().at(1)]);
    Ok(())
}

#[test]
fn a_newer_format_is_refused_and_left_alone_and_an_odd_id_finds_nothing() -> Result<()> {
    let scene = Scene::shared()?;
    let (newer, sound) = (scene.empty(&scene.topic(&[3])?)?, scene.empty(&scene.topic(&[3])?)?);
    let (id, sound) = (backup_of(&newer), backup_of(&sound));
    scene.edit_manifest(id, "format", json!(2))?;
    scene.edit_manifest(id, "expires_at", json!(1))?;
    let files =
        || Vec::from_iter(below(&scene.shelf()).into_iter().map(|it| (fs::read(&it).ok(), it)));
    let before = files();

    assert_exit(&scene.cli("backups list")?, 1, &[sound, "a newer Weir"]);
    for act in ["download", "delete --yes", "restore --yes"] {
        assert_exit(&scene.cli(&format!("backups {act} {id}"))?, 1, &["a newer Weir"]);
    }
    let roundabout = format!("..%2F{}%2F{sound}", scene.cluster.id());
    for odd in [&*roundabout, "%2E%2E", "%00", &"a".repeat(300)] {
        assert_problem(&scene.get(&format!("/backups/{odd}"))?, 404, "not-found", &[]);
    }
    assert_eq!(files(), before);
    Ok(())
}
