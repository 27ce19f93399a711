//! TLS and SASL against brokers that insist on them, for the admin client and librdkafka alike.

mod connecting;
mod refusals;
mod renewing;

use std::path::Path;

use weir_e2e::secured::{PASSWORD, STORE_PASSWORD};

use crate::support::*;

/// A password that opens nothing, and is as secret as one that does.
const WRONG: &str = "wrong-horse-55d1";

/// A command that needs only the admin client.
fn list_groups(properties: &str) -> Result<Output> {
    weir_with(properties, &["consumer-groups", "--list"])
}

fn weir_with(properties: &str, args: &[&str]) -> Result<Output> {
    let weir = Weir::new()?;
    let file = weir.file("client.properties", properties)?;
    let output = weir.run(args.iter().chain(&["--command-config", &file]))?;
    assert_no_secret(&format!("{output:?}"));
    Ok(output)
}

#[track_caller]
fn assert_no_secret(printed: &str) {
    // The last two begin every token, and every RSA key.
    for secret in [PASSWORD, STORE_PASSWORD, WRONG, "eyJ", "MII"] {
        assert!(!printed.contains(secret), "{secret} is in:\n{printed}");
    }
}

/// Java's lines for a `trust` or `key` store.
fn store(side: &str, kind: &str, path: &Path) -> String {
    let (key, path) = (format!("ssl.{side}store"), path.display());
    let password = if kind == "PEM" { "" } else { &format!("{key}.password={STORE_PASSWORD}\n") };
    format!("{key}.type={kind}\n{key}.location={path}\n{password}")
}
