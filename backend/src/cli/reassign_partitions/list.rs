//! `weir reassign-partitions --list`.

use serde::Serialize;
use weir_shared::{
    api::Page,
    text::{self, count},
    views::{DiskMoveRow, MoveRow, Progress},
};

use crate::{
    cli::{Exit, Session, output::cell},
    error::Result,
};

/// The API's page of moves, with its page of log-dir moves inside.
#[derive(Serialize)]
struct Document {
    #[serde(flatten)]
    moves: Page<MoveRow>,
    disk_moves: Page<DiskMoveRow>,
}

pub async fn run(Session { client, out }: &Session) -> Result<Exit> {
    let route = |list| client.on_cluster(&format!("{list}?live=true&limit={}", u32::MAX));
    let (moves, disk_moves) = (route("moves")?, route("disk-moves")?);
    let (moves, disk_moves): (Page<MoveRow>, Page<DiskMoveRow>) =
        tokio::try_join!(client.get(&moves), client.get(&disk_moves))?;

    out.say(match disk_moves.total {
        0 => format!("{} in flight.", count(moves.total, "move")),
        disks => format!(
            "{} and {} in flight.",
            count(moves.total, "move"),
            count(disks, "log-dir move")
        ),
    });
    let between_brokers = |row: &MoveRow| {
        let [replicas, adding, removing] =
            [&row.replicas, &row.adding, &row.removing].map(|ids| text::replicas(ids));
        let [copied, of, mut note] = figures(&row.progress);
        if note.is_empty() && !row.down.is_empty() {
            note = format!("broker {} is down", text::list(&row.down));
        }
        [format!("{}-{}", row.topic, row.partition), replicas, adding, removing, copied, of, note]
    };
    let headings = ["PARTITION", "REPLICAS", "ADDING", "REMOVING", "COPIED", "OF", "NOTE"];
    out.table(headings, moves.items.iter().map(between_brokers));
    let between_disks =
        |DiskMoveRow { topic, partition, broker, from, to, progress }: &DiskMoveRow| {
            let [copied, of, note] = figures(progress);
            [
                format!("{topic}-{partition}"),
                broker.to_string(),
                from.clone(),
                to.clone(),
                copied,
                of,
                note,
            ]
        };
    let headings = ["PARTITION", "BROKER", "FROM", "TO", "COPIED", "OF", "NOTE"];
    out.table(headings, disk_moves.items.iter().map(between_disks));

    out.note_scope("moves", moves.hidden || disk_moves.hidden);
    // Those who may list moves need not be allowed to see disks, so this fails nothing.
    if let Some(gap) = &disk_moves.gap {
        out.warn(format!("warning: Some log-dir moves may be missing: {gap}"));
    }
    out.document(&Document { moves, disk_moves });
    Ok(Exit::Done)
}

fn figures(progress: &Progress) -> [String; 3] {
    let note = match (&progress.stalled, progress.rate.zip(progress.seconds_left)) {
        (Some(cause), _) => format!("stalled: {cause}"),
        (None, Some((rate, left))) => {
            format!("{}/s, {} left", text::bytes(rate), text::duration(left))
        }
        (None, None) => String::new(),
    };
    let bytes = |bytes: Option<u64>| cell(bytes.map(text::bytes));
    [bytes(progress.bytes_copied), bytes(progress.bytes_to_copy), note]
}
