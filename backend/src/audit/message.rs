//! An entry as the webhook gets it: `text` for Slack, and the entry's own fields for programs.

use itertools::Itertools;
use serde::Serialize;
use weir_shared::audit::{AuditEntry, AuditEvent, clip};

use super::utc;
use crate::config::PublicUrl;

/// In characters, for each part of the text. Escaped, they stay under Slack's 40,000 together.
const LONGEST_PART: usize = 2000;

#[derive(Serialize)]
pub struct Message<'a> {
    text: String,
    /// Or `*` and `_` in a name would be read as emphasis.
    mrkdwn: bool,
    /// Or Slack would fetch an address that someone put in a name or a reason.
    unfurl_links: bool,
    unfurl_media: bool,
    time: String,
    url: Option<String>,
    #[serde(flatten)]
    entry: &'a AuditEntry,
}

impl<'a> Message<'a> {
    pub fn new(entry: &'a AuditEntry, console: Option<&PublicUrl>) -> Self {
        let page = match (&entry.run_id, &entry.plan_id) {
            (Some(run), _) => format!("/runs/{run}"),
            (None, Some(plan)) => format!("/plans/{plan}"),
            (None, None) => format!("/audit?search={}", entry.id),
        };
        let url = console.map(|console| console.link(&page));
        let mut headline = format!("{} {}", inert(&entry.actor), deed(entry.event));
        headline.extend(entry.cluster.as_ref().map(|cluster| format!(" on {}", inert(cluster))));
        if !entry.title.is_empty() {
            headline += &format!(": {}", inert(&entry.title));
        }
        let lines = [headline, inert(&entry.detail), url.clone().unwrap_or_default()];
        let text = lines.iter().filter(|line| !line.is_empty()).join("\n");
        let time = utc(entry.at);
        Self { text, mrkdwn: false, unfurl_links: false, unfurl_media: false, time, url, entry }
    }
}

fn deed(event: AuditEvent) -> &'static str {
    match event {
        AuditEvent::Refused => "was refused",
        AuditEvent::Started => "started a run",
        AuditEvent::Aborted => "aborted a run",
        AuditEvent::Adopted => "took over an interrupted run",
        AuditEvent::Finished => "finished a run",
        AuditEvent::Noticed => "saw a run being undone",
        AuditEvent::ApprovalRequested => "asks for approval",
        AuditEvent::Approved => "approved a plan",
        AuditEvent::Rejected => "rejected a plan",
        AuditEvent::Withdrawn => "withdrew a plan",
        AuditEvent::BrokeGlass => "BROKE GLASS to apply a plan without approval",
        AuditEvent::RecordsRead => "read records",
        AuditEvent::BackupDownloaded => "downloaded a backup",
        AuditEvent::BackupDeleted => "deleted a backup",
        AuditEvent::SignedIn => "signed in",
        AuditEvent::SignInFailed => "failed to sign in",
        AuditEvent::SignedOut => "signed out",
        AuditEvent::TokenCreated => "created an API token",
        AuditEvent::TokenRevoked => "revoked an API token",
        AuditEvent::RolesReloaded => "reloaded the roles",
    }
}

/// On one line, and unable to mention anyone or to disguise a link: Slack writes both between
/// angle brackets.
fn inert(text: &str) -> String {
    let breaks = |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}');
    let line = clip(text, LONGEST_PART).replace(breaks, " ");
    line.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
