//! `weir reassign-partitions`.

use clap::ArgGroup;
use weir_shared::{api::Page, ops::cancel_moves::CancelAll, text, views::MoveRow};

use super::{Exit, Session, change::Consent, output::cell};
use crate::error::Result;

#[derive(clap::Args)]
#[command(group = ArgGroup::new("action").required(true))]
pub struct Args {
    /// List the moves in flight
    #[arg(long, group = "action")]
    list: bool,
    /// Cancel every move between brokers. It takes no file
    #[arg(long, group = "action")]
    cancel_all: bool,
    /// Leave the throttles of the cancelled moves as they are
    #[arg(long, conflicts_with = "list")]
    preserve_throttles: bool,
    #[command(flatten)]
    consent: Consent,
}

impl Args {
    pub async fn run(self, session: &Session) -> Result<Exit> {
        if self.list {
            return list(session).await;
        }
        session
            .change(CancelAll { preserve_throttles: self.preserve_throttles }, &self.consent)
            .await
    }
}

async fn list(Session { client, out }: &Session) -> Result<Exit> {
    let route = client.on_cluster(&format!("moves?live=true&limit={}", u32::MAX))?;
    let page: Page<MoveRow> = client.get(&route).await?;
    out.say(format!("{} in flight.", text::count(page.total, "move")));
    let row = |row: &MoveRow| {
        let down = (!row.down.is_empty()).then(|| format!("broker {} down", text::list(&row.down)));
        [
            format!("{}-{}", row.topic, row.partition),
            text::replicas(&row.replicas),
            text::replicas(&row.adding),
            text::replicas(&row.removing),
            cell(row.progress.bytes_copied.map(text::bytes)),
            cell(row.progress.bytes_to_copy.map(text::bytes)),
            down.unwrap_or_default(),
        ]
    };
    out.table(
        ["PARTITION", "REPLICAS", "ADDING", "REMOVING", "COPIED", "OF", "NOTE"],
        page.items.iter().map(row),
    );
    out.document(&page);
    Ok(Exit::Done)
}
