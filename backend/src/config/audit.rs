//! `[audit]`.

use reqwest::Url;
use secrecy::ExposeSecret;
use serde::Deserialize;
use weir_shared::audit::AuditEvent;

use super::Secret;

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Audit {
    pub webhook: Option<WebhookUrl>,
    events: Vec<Kind>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    Changes,
    Refusals,
    Approvals,
    SignIns,
    /// Tokens and roles.
    Access,
    /// Of records, and of backups.
    Reads,
}

impl Default for Audit {
    fn default() -> Self {
        Self { webhook: None, events: vec![Kind::Changes, Kind::Refusals, Kind::Approvals] }
    }
}

impl Audit {
    /// Whether the webhook gets it. Nothing keeps a broken glass quiet.
    pub fn posts(&self, event: AuditEvent) -> bool {
        use AuditEvent::*;
        self.events.contains(&match event {
            BrokeGlass => return true,
            Started | Aborted | Adopted | Finished | Noticed | BackupDeleted => Kind::Changes,
            RecordsRead | BackupDownloaded => Kind::Reads,
            Refused => Kind::Refusals,
            ApprovalRequested | Approved | Rejected | Withdrawn => Kind::Approvals,
            SignedIn | SignInFailed | SignedOut => Kind::SignIns,
            TokenCreated | TokenRevoked | RolesReloaded => Kind::Access,
        })
    }
}

/// Whoever knows it can post, so it can be neither displayed nor debugged.
#[derive(Clone, Deserialize)]
#[serde(try_from = "Secret")]
pub struct WebhookUrl(Url);

impl WebhookUrl {
    pub fn expose(&self) -> Url {
        self.0.clone()
    }
}

impl TryFrom<Secret> for WebhookUrl {
    type Error = &'static str;

    fn try_from(secret: Secret) -> Result<Self, Self::Error> {
        let url = Url::parse(secret.expose_secret().trim()).ok();
        let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
        url.map(Self).ok_or("the webhook must be an address that begins with https:// or http://")
    }
}
