//! Faults in `weir.toml`, and the ways in which it gets saved.

use std::fs;

use weir_e2e::{Port, run, secured::Secured};

use super::{check, entry, finding};
use crate::support::*;

const EXAMPLE: &str = include_str!("../../../../deploy/weir.toml");
const SECRET: &str = "hush-4f9c";

/// Both commands exit 2, say all of `parts`, and keep the secret.
fn assert_refused(weir: &Weir, config: &str, parts: &[&str]) -> Result<()> {
    let file = weir.file("weir.toml", config)?;
    for command in [&["check"][..], &["serve", "--listen", "127.0.0.1:0"]] {
        let mut process = weir.spawn(command.iter().chain(&["--config", &file]))?;
        let status = process.await_exit()?;
        let log = process.log();
        let said = &log[log.rfind("error: ").unwrap_or(0)..];
        assert_eq!(status, Some(2), "{config}\n{said}");
        assert_mentions(said, parts);
        assert!(!log.contains(SECRET), "{config}\n{said}");
    }
    Ok(())
}

/// The example with every optional key in use, but for one of the two that exclude each other.
fn switched_on(without: &str) -> String {
    let line = |line: &'static str| match line.strip_prefix("## ") {
        Some(key) if !without.split(' ').any(|name| key.starts_with(&format!("{name} ="))) => key,
        _ => line,
    };
    EXAMPLE.lines().map(line).collect::<Vec<_>>().join("\n")
}

#[test]
fn an_unknown_key_in_any_table_is_named_with_its_line() -> Result<()> {
    let (weir, closed) = (Weir::new()?, Port::free()?);
    let start = entry("one", &closed);
    for (table, key) in [
        ("", "bootstrap_servers"),
        ("[server]", "listen_on"),
        ("[server.tls]", "cert"),
        ("[store]", "datadir"),
        ("[audit]", "web_hook"),
        ("[sign_in]", "session_days"),
        ("[sign_in.oidc]", "clientid"),
        ("[sign_in.proxy]", "header"),
        ("[[sign_in.user]]", "password"),
        ("[roles.billing]", "topic"),
        ("[roles.billing]", "cluster"),
    ] {
        let config = format!("{start}{table}\n{key} = \"{SECRET}\"");
        assert_refused(&weir, &config, &["weir.toml: line 5: ", &format!("`{key}`")])?;
    }
    assert_refused(&weir, &format!("{start}\n[role.billing]"), &["line 5: ", "`role`"])
}

#[test]
fn a_fault_near_a_secret_never_quotes_it() -> Result<()> {
    let (weir, closed) = (Weir::new()?, Port::free()?);
    let start = entry("one", &closed);
    weir.file(
        "client.properties",
        format!(
            "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\nsasl.jaas.config=x \"{SECRET}"
        ),
    )?;
    for (rest, said) in [
        ("[audit]\nwebhook = { env = \"NOT_SET\" }", &["line 5", "NOT_SET is unset"][..]),
        ("[audit]\nwebhook = { file = \"absent.txt\" }", &["line 5", "absent.txt"]),
        ("[audit]\nwebhook = \"hooks.example.com/@\"", &["line 5", "https://"]),
        ("[audit]\nwebhook = \"https://127.0.0.1/@", &["line 5"]),
        ("[audit]\nwebhook = https://127.0.0.1/@", &["line 5"]),
        ("[audit]\nwebhook = [\"@\"]", &["line 5", "env"]),
        ("[audit]\nwebhook = { env = \"https://127.0.0.1/@\" }", &["line 5", "unset"]),
        ("[audit]\nwebhook = { file = \"https://127.0.0.1/@\" }", &["line 5"]),
        ("[audit]\nevents = [\"https://127.0.0.1/@\"]", &["line 5", "sign-ins"]),
        ("[audit]\nevents = [\"signins\"]", &["line 5", "`signins`", "sign-ins"]),
        ("properties = \"sasl.password=@\"", &["line 4", "string"]),
        ("properties = { sasl.password = \"@\" }", &["line 4", "quotes"]),
        ("[sign_in]\noidc = \"@\"", &["line 5"]),
        ("[[sign_in.user]]\nname = \"on-call\"\npassword_hash = \"@\"", &["hash"]),
        ("command_config = \"client.properties\"", &["cluster one", "sasl.jaas.config"]),
        ("[server]\ntls = { certificate = \"absent.crt\", key = \"absent.key\" }", &["absent.crt"]),
    ] {
        assert_refused(&weir, &(start.clone() + &rest.replace('@', SECRET)), said)?;
    }
    Ok(())
}

#[test]
fn a_file_means_the_same_however_it_was_saved() -> Result<()> {
    let (weir, closed) = (Weir::new()?, Port::free()?);
    weir.file("hook.txt", "\u{feff}https://127.0.0.1/hook\r\n")?;
    let clean = format!(
        "# Zürich\n{}[audit]\nwebhook = {{ file = \"hook.txt\" }}\n",
        entry("one", &closed)
    );
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let padded = clean.replace('\n', " \t\n\n\t");
    for saved in
        [clean.as_bytes(), windows.as_bytes(), &utf16, padded.as_bytes(), clean.trim().as_bytes()]
    {
        let output = check(&weir, saved)?;
        assert_mentions(
            &finding(&output, Some("one"), "admin connection")?,
            &[&closed.to_string()],
        );
        assert_mentions(&finding(&output, None, "webhook")?, &["ok: "]);
    }
    Ok(())
}

#[test]
fn the_example_loads_as_it_is_and_with_every_key_switched_on() -> Result<()> {
    let (scene, weir, closed) = (Scene::shared()?, Weir::new()?, Port::free()?);
    let here = |config: &str| {
        let config = config.replace("localhost:9092", &scene.cluster.bootstrap());
        config.replace("https://login.example.com", &format!("https://{closed}"))
    };
    check(&weir, here(EXAMPLE))?.success()?;

    weir.file("payments.properties", "client.id=weir")?;
    let authority = &Secured::shared()?.authority;
    let pair = fs::read(authority.server()?)?;
    ["weir.crt", "weir.key"].iter().try_for_each(|name| weir.file(name, &pair).map(drop))?;
    weir.file("company-ca.pem", fs::read(&authority.certificate)?)?;
    let hash = weir.shell("echo 'a long enough password' | weir hash-password", "".as_ref())?;
    let hash = hash.success()?.stdout;
    for without in ["url lease_seconds", "data_dir"] {
        let mut command = weir.command();
        command.env("WEIR_CONFIG", weir.file("weir.toml", here(&switched_on(without)))?);
        command.env("WEIR_DATABASE_URL", format!("postgres://weir:{SECRET}@{closed}/weir"));
        command.env("WEIR_WEBHOOK_URL", format!("https://{closed}/{SECRET}"));
        command.envs([("PAYMENTS_PASSWORD", SECRET), ("WEIR_OIDC_SECRET", SECRET)]);
        let output =
            run(command.env("ON_CALL_HASH", hash.trim()).args(["check", "--output", "json"]))?;
        assert_exit(&output, 1, &["names 1 cluster"]);
        assert!(!format!("{output:?}").contains(SECRET));
        let store = if without == "data_dir" { "failed: PostgreSQL" } else { "ok: SQLite" };
        assert_mentions(&finding(&output, None, "store")?, &[store]);
        assert_mentions(&finding(&output, None, "certificate")?, &["warning: ", "expires in"]);
        assert_mentions(&finding(&output, None, "sign-in")?, &["failed: "]);
        assert_mentions(&finding(&output, Some("payments"), "admin connection")?, &["ok: "]);
    }
    Ok(())
}
