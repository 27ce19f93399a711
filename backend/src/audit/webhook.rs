//! Posts entries to the webhook: oldest first, one at a time, and from one server at a time.

use std::time::Duration;

use anyhow::Result;
use reqwest::{Client, Response, StatusCode, header::RETRY_AFTER, redirect::Policy};
use tokio::time::Instant;
use weir_shared::{
    audit::{AuditEntry, AuditEvent},
    text::duration,
};

use super::{message::Message, relay::Sink};
use crate::{
    clock,
    config::{Audit, Config, PublicUrl, WebhookUrl},
    store::{Outlet, Store},
};

const DUTY: &str = "webhook";
const TIME_LIMIT: Duration = Duration::from_secs(10);
/// Well over the time limit, so that no other server repeats a post that is still on its way.
const TURN_SECONDS: i64 = 30;
/// A server that starts on the same store without a webhook closes the outlet.
const REOPEN_EVERY: Duration = Duration::from_secs(2);
const LONGEST_PAUSE_SECONDS: u32 = 60;
const LONGEST_RETRY_AFTER_SECONDS: u32 = 3600;
/// Outlasts a weekend. Older news would only bury the new.
const PATIENCE_SECONDS: i64 = 72 * 3600;

pub struct Webhook {
    http: Client,
    url: WebhookUrl,
    settings: Audit,
    console: Option<PublicUrl>,
    failures: u32,
    /// Spares the store the asking. The turn keeps the other servers waiting just as long.
    not_before: Instant,
    opened: Instant,
}

enum Failure {
    /// It will never take this entry, which must not hold up the next.
    Refused(StatusCode),
    Passing {
        cause: String,
        retry_after: Option<u32>,
    },
}

impl Sink for Webhook {
    const OUTLET: Outlet = Outlet::Webhook;

    async fn advance(&mut self, store: &Store) -> Result<bool> {
        if self.opened.elapsed() > REOPEN_EVERY {
            store.open_outlet(Self::OUTLET).await?;
            self.opened = Instant::now();
        }
        if Instant::now() < self.not_before
            || store.queued(Self::OUTLET).await?.is_empty()
            || !store.take_turn(DUTY, TURN_SECONDS).await?
        {
            return Ok(false);
        }
        let turn = self.post_oldest(store).await;
        let pause = turn.as_ref().map_or(LONGEST_PAUSE_SECONDS / 10, |seconds| *seconds);
        self.not_before = Instant::now() + Duration::from_secs(pause.into());
        store.end_turn(DUTY, pause.into()).await?;
        Ok(turn? == 0)
    }
}

impl Webhook {
    pub fn new(config: &Config) -> Result<Option<Self>> {
        let Some(url) = config.audit.webhook.clone() else { return Ok(None) };
        Ok(Some(Self {
            // A redirect can turn the post into a GET, whose success would lose the entry.
            http: Client::builder().timeout(TIME_LIMIT).redirect(Policy::none()).build()?,
            url,
            settings: config.audit.clone(),
            console: config.server.public_url.clone(),
            failures: 0,
            not_before: Instant::now(),
            opened: Instant::now(),
        }))
    }

    /// Gives the seconds to wait before the next turn.
    async fn post_oldest(&mut self, store: &Store) -> Result<u32> {
        // Read within the turn: another server may have posted since the look before it.
        let queued = store.queued(Self::OUTLET).await?;
        let too_old = clock::now().plus_seconds(-PATIENCE_SECONDS);
        let is_wanted = |entry: &AuditEntry| self.settings.posts(entry.event);
        let (due, passed): (Vec<_>, Vec<_>) = queued.into_iter().partition(|entry| {
            entry.event == AuditEvent::BrokeGlass || is_wanted(entry) && entry.at >= too_old
        });
        let report = |entry: &AuditEntry| {
            if is_wanted(entry) {
                tracing::error!(entry = entry.id, "an audit entry is too old for the webhook");
            }
        };
        store.dequeue(Self::OUTLET, &passed, report).await?;
        // Neither a flood of other entries nor its own age keeps a broken glass from being heard.
        let urgent = store.first_queued(Self::OUTLET, AuditEvent::BrokeGlass).await?;
        let Some(entry) = urgent.as_ref().or(due.first()) else { return Ok(0) };
        match self.post(entry).await {
            Ok(()) if self.failures > 0 => tracing::info!("the webhook takes entries again"),
            Ok(()) => {}
            Err(Failure::Refused(status)) => {
                tracing::error!(entry = entry.id, "the webhook refuses an audit entry: {status}");
            }
            Err(Failure::Passing { cause, retry_after }) => {
                let doubled = 2_u32.saturating_pow(self.failures).min(LONGEST_PAUSE_SECONDS);
                let pause =
                    retry_after.map_or(doubled, |s| s.clamp(1, LONGEST_RETRY_AFTER_SECONDS));
                self.failures = self.failures.saturating_add(1);
                let next = duration(pause.into());
                tracing::warn!(entry = entry.id, cause, "the webhook failed; retrying in {next}");
                return Ok(pause);
            }
        }
        self.failures = 0;
        store.dequeue(Self::OUTLET, std::slice::from_ref(entry), |_| {}).await?;
        Ok(0)
    }

    /// No failure holds the address, or the answer's body, which may repeat it.
    async fn post(&self, entry: &AuditEntry) -> Result<(), Failure> {
        let message = Message::new(entry, self.console.as_ref());
        let sent = self.http.post(self.url.expose()).json(&message).send().await;
        let response = sent.map_err(|error| Failure::Passing {
            cause: anyhow::Error::from(error.without_url()).root_cause().to_string(),
            retry_after: None,
        })?;
        match response.status() {
            status if status.is_success() => Ok(()),
            status @ (StatusCode::BAD_REQUEST
            | StatusCode::PAYLOAD_TOO_LARGE
            | StatusCode::UNPROCESSABLE_ENTITY) => Err(Failure::Refused(status)),
            status => Err(Failure::Passing {
                cause: status.to_string(),
                retry_after: retry_after(&response),
            }),
        }
    }
}

/// In seconds, whether it is given so or as a date.
fn retry_after(response: &Response) -> Option<u32> {
    let text = response.headers().get(RETRY_AFTER)?.to_str().ok()?.trim();
    text.parse().ok().or_else(|| {
        let at = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok()?;
        (at.as_second() - jiff::Timestamp::now().as_second()).try_into().ok()
    })
}
