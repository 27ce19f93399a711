//! `weir check`: tries all that `serve` would need, at once, and changes nothing.

mod cluster;

use std::path::PathBuf;

use futures::{future::join_all, join};
use itertools::Itertools;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;
use tokio::net::lookup_host;
use weir_shared::{
    input::Invalid,
    text::{self, count},
};

use super::{
    Exit,
    connect::{Target, no_cluster},
    output::Output,
};
use crate::{
    auth::provider::Provider,
    config::{Config, Oidc},
    error::Result,
    http::tls,
    kafka::Expiry,
    store::Store,
};

/// A certificate with less left than this is worth a warning.
const SOON_SECONDS: i64 = 30 * 24 * 3600;

#[derive(clap::Args)]
pub struct Args {
    /// A weir.toml
    #[arg(long, value_name = "FILE", env = "WEIR_CONFIG")]
    config: Option<PathBuf>,
}

impl Args {
    pub async fn run(self, target: &Target, out: Output) -> Result<Exit> {
        if target.console.is_some() {
            return Err(Invalid::new("--console", "does not go with check").into());
        }
        let config = self.config.as_deref().map(Config::load).transpose()?.unwrap_or_default();
        let clusters = target.clusters(&config, true)?;
        if clusters.is_empty() {
            return Err(no_cluster().into());
        }
        let mut console = Report::default();
        if let Some(path) = &self.config {
            let summary = format!("{} names {}", path.display(), count(clusters.len(), "cluster"));
            console.add("configuration", Status::Ok, summary);
        }
        if let Some(listen) = &config.server.listen {
            // Resolved but not bound, since the console may be running there.
            let found = lookup_host(listen).await.ok().and_then(|mut all| all.next());
            found.ok_or_else(|| Invalid::new("server.listen", "is not a HOST:PORT"))?;
        }
        if let Some(expiry) = config.server.tls.as_ref().map(tls::check).transpose()?.flatten() {
            console.add_expiry(&expiry);
        }
        let oidc = config.sign_in.as_ref().and_then(|sign_in| sign_in.oidc.as_ref());
        let backups = target.backups(&config);
        let (store, storage, provider, tried) = join!(
            inspect_store(target, &config),
            backups.check(),
            join_all(oidc.map(discover)),
            join_all(clusters.iter().map(cluster::check))
        );
        provider.into_iter().for_each(|found| console.add_result("sign-in", found));
        console.add_result("store", store);
        match backups.keeping() {
            Ok(_) => console.add_result("backups", storage),
            Err(why) => console.add("backups", Status::Warning, why),
        }
        if config.audit.webhook.is_some() {
            console.add("webhook", Status::Ok, "its address is well formed; nothing was posted");
        }
        let mut reports = vec![console];
        reports.extend(cluster::with_twins_noted(tried));
        Ok(print(&reports, out))
    }
}

async fn inspect_store(target: &Target, config: &Config) -> anyhow::Result<String> {
    match &config.store.url {
        Some(url) => Store::inspect_url(url).await,
        None => Store::inspect_dir(&target.data_dir(config)?).await,
    }
}

async fn discover(oidc: &Oidc) -> Result<String, String> {
    Provider::discover(oidc).await.map_err(|error| format!("{error:#}"))?;
    Ok(format!("{} gives its endpoints and keys; only a sign-in tries the client", *oidc.issuer))
}

/// What was found about the console itself, or about one cluster.
#[derive(Default)]
struct Report {
    cluster: Option<String>,
    findings: Vec<Finding>,
}

#[derive(Serialize)]
struct Finding {
    cluster: Option<String>,
    check: &'static str,
    status: Status,
    message: String,
}

#[derive(Clone, Copy, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
enum Status {
    #[strum(to_string = "ok")]
    Ok,
    /// Weir works, but someone should look.
    #[strum(to_string = "warning")]
    Warning,
    #[strum(to_string = "FAILED")]
    Failed,
}

impl Report {
    fn add(&mut self, check: &'static str, status: Status, message: impl ToString) {
        let (cluster, message) = (self.cluster.clone(), message.to_string());
        self.findings.push(Finding { cluster, check, status, message });
    }

    fn add_result(&mut self, check: &'static str, result: Result<impl ToString, impl ToString>) {
        match result {
            Ok(message) => self.add(check, Status::Ok, message),
            Err(cause) => self.add(check, Status::Failed, cause),
        }
    }

    fn add_expiry(&mut self, Expiry { certificate, at }: &Expiry) {
        let (left, day) = (at.as_second() - Timestamp::now().as_second(), at.strftime("%F"));
        let span = text::duration(left.unsigned_abs());
        let (status, when) = match left {
            ..=0 => (Status::Failed, format!("expired {span} ago")),
            1..SOON_SECONDS => (Status::Warning, format!("expires in {span}")),
            _ => (Status::Ok, format!("expires in {span}")),
        };
        self.add("certificate", status, format!("{certificate} {when}, on {day}"));
    }
}

fn print(reports: &[Report], out: Output) -> Exit {
    for Report { cluster, findings } in reports.iter().filter(|one| !one.findings.is_empty()) {
        out.say(cluster.as_ref().map_or("Console".into(), |name| format!("Cluster {name}")));
        for Finding { check, status, message, .. } in findings {
            out.say(format!("  {status:8} {check:19} {message}"));
        }
    }
    let findings = reports.iter().flat_map(|report| &report.findings).collect_vec();
    let [failed, warnings] = [Status::Failed, Status::Warning]
        .map(|status| findings.iter().filter(|one| one.status == status).count());
    out.say(match (failed, warnings) {
        (0, 0) => "Everything that was tried works.".into(),
        (0, _) => format!("Weir can run, with {}.", count(warnings, "warning")),
        _ => format!("{} failed.", count(failed, "check")),
    });
    out.document(&json!({ "ok": failed == 0, "findings": findings }));
    Exit::done_if(failed == 0)
}
