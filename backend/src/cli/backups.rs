//! `weir backups`.

use std::{
    fs::{self, OpenOptions},
    io::{self, BufWriter},
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
};

use weir_shared::{
    api::{ListQuery, Page, ProblemCode},
    backup::{Backup, BackupRow},
    ids::TopicName,
    input::{self, Invalid},
    ops::restore_records::RestoreRecords,
    text::{bytes, count, number},
};

use super::{
    Exit, Session,
    change::Consent,
    client::{query_string, segment, unwritable},
    output::local_time,
};
use crate::error::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List backups, newest first
    List {
        /// Part of a topic's name, a person's name, or the id of a backup or a run
        #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
        search: String,
        /// How many to list
        #[arg(long, value_name = "N", default_value_t = 100)]
        limit: usize,
    },
    /// Save a backup as one tar file
    Download {
        /// The backup's id, from `weir backups list`
        id: String,
        /// A new file, or - for standard output [default: weir-backup-ID.tar]
        #[arg(long, value_name = "FILE")]
        to_file: Option<PathBuf>,
    },
    /// Delete a backup, after which its records cannot be restored
    Delete {
        /// The backup's id, from `weir backups list`
        id: String,
        /// Delete without asking
        #[arg(long, short)]
        yes: bool,
    },
    /// Write a backup's records to the end of their partitions
    Restore {
        /// The backup's id, from `weir backups list`
        id: String,
        /// Write them to the same partitions of this topic instead
        #[arg(long, value_name = "TOPIC", value_parser = input::topic)]
        to_topic: Option<TopicName>,
        #[command(flatten)]
        consent: Consent,
    },
}

impl Command {
    pub async fn run(self, session: &Session) -> Result<Exit> {
        match self {
            Self::List { search, limit } => {
                list(session, &ListQuery { search, limit: Some(limit), ..ListQuery::default() })
                    .await
            }
            Self::Download { id, to_file } => download(session, &id, to_file).await,
            Self::Delete { id, yes } => delete(session, &id, yes).await,
            Self::Restore { id, to_topic: into, consent } => {
                session.change(RestoreRecords { backup: id.trim().into(), into }, &consent).await
            }
        }
    }
}

/// Without a console, nothing else removes the backups that have expired.
pub async fn expire(Session { client, out }: &Session) {
    let Some(engine) = client.engine() else { return };
    for cluster in &engine.clusters {
        match engine.expire_backups(cluster, None).await {
            // The command is about to say so itself.
            Err(error) if error.0.code != ProblemCode::KafkaUnavailable => {
                out.warn(format!("warning: Expired backups were not all removed. {error}"));
            }
            _ => {}
        }
    }
}

async fn list(Session { client, out }: &Session, query: &ListQuery) -> Result<Exit> {
    let query = query_string(query)?;
    let page: Page<BackupRow> =
        client.get(&client.on_cluster(&format!("backups?{query}"))?).await?;
    out.say(format!("{} of {}.", page.items.len(), count(page.total, "backup")));
    let row = |backup: &BackupRow| {
        [
            backup.id.to_string(),
            backup.topic.to_string(),
            number(backup.records),
            bytes(backup.bytes),
            local_time(backup.created_at),
            local_time(backup.expires_at),
            backup.actor.to_string(),
            backup.run.to_string(),
        ]
    };
    let headings = ["ID", "TOPIC", "RECORDS", "SIZE", "TAKEN", "EXPIRES", "BY", "RUN"];
    out.table(headings, page.items.iter().map(row));
    out.note_scope("backups", page.hidden);
    out.document(&page);
    Ok(Exit::done_if(out.report_gap("backups", page.gap.as_ref())))
}

async fn download(session: &Session, id: &str, to: Option<PathBuf>) -> Result<Exit> {
    let (Session { client, out }, (route, backup)) = (session, find(session, id).await?);
    let route = format!("{route}/download");
    let path = to.unwrap_or_else(|| format!("weir-backup-{}.tar", id.trim()).into());
    if path == Path::new("-") {
        out.for_data("--to-file -")?;
        client.download(&route, BufWriter::new(io::stdout())).await?;
        return Ok(Exit::Done);
    }
    let file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(&path);
    let file = file.map_err(|error| Invalid::new(path.display(), error))?;
    let written = client.download(&route, BufWriter::with_capacity(1 << 20, &file)).await;
    // Whoever downloads a backup may delete it next.
    let written = written.and_then(|()| Ok(file.sync_all().map_err(unwritable)?));
    written.inspect_err(|_| drop(fs::remove_file(&path)))?;
    out.say(format!("Saved {} to {}.", contents(&backup), path.display()));
    out.document(&backup);
    Ok(Exit::Done)
}

async fn delete(session @ Session { client, out }: &Session, id: &str, yes: bool) -> Result<Exit> {
    let (route, backup) = find(session, id).await?;
    if !yes {
        let (contents, topic) = (contents(&backup), &backup.topic);
        let question = format!(
            "Delete the backup of {contents}? This cannot be undone. Type {topic} to confirm:"
        );
        if session.prompt(&question, "--yes")? != **topic {
            out.say("Nothing was changed.");
            return Ok(Exit::Incomplete);
        }
    }
    let deleted: BackupRow = client.post(&format!("{route}/delete"), &()).await?;
    out.say(format!("Deleted the backup of {}.", contents(&backup)));
    out.document(&deleted);
    Ok(Exit::Done)
}

/// With its route.
async fn find(Session { client, .. }: &Session, id: &str) -> Result<(String, Backup)> {
    let route = client.on_cluster(&format!("backups/{}", segment(id.trim())))?;
    let backup = client.get(&route).await?;
    Ok((route, backup))
}

fn contents(backup: &Backup) -> String {
    format!("{} of {}", count(backup.records(), "record"), backup.topic)
}
