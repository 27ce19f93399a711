//! `weir audit`.

use std::io::BufWriter;

use weir_shared::{
    api::Page,
    audit::{AuditEntry, AuditEvent, AuditQuery, ExportFormat},
    ids::Timestamp,
    input::Invalid,
    text::number,
};

use super::{
    Exit,
    client::query_string,
    connect::Target,
    named,
    output::{Output, cell, local_time},
    stdout::Stdout,
    values,
};
use crate::error::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List entries, newest first: those of the --cluster, if one is named
    List(Filter),
    /// Write entries to standard output, with every value before and after
    Export {
        /// A row an item, for a spreadsheet, or a line an entry, for a program
        #[arg(long, value_parser = named::<ExportFormat>())]
        format: ExportFormat,
        #[command(flatten)]
        filter: Filter,
    },
}

#[derive(clap::Args)]
pub struct Filter {
    /// Part of a person's name, a title, a detail, a topic or a group; or a plan's or a run's id
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,
    /// Only entries of this kind
    #[arg(long, value_parser = named::<AuditEvent>())]
    event: Option<AuditEvent>,
    /// From this date or time on, in UTC unless it has a zone
    #[arg(long, value_name = "TIME", value_parser = values::time)]
    since: Option<Timestamp>,
    /// Before this date or time
    #[arg(long, value_name = "TIME", value_parser = values::time)]
    until: Option<Timestamp>,
    /// How many entries [default: 100 in a list, all in an export]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

impl Command {
    pub async fn run(self, target: &Target, out: Output) -> Result<Exit> {
        let client = target.client().await?;
        match self {
            Self::List(filter) => {
                print(&client.get(&format!("/audit?{}", filter.query(target)?)).await?, out);
            }
            Self::Export { format, filter } => {
                out.for_data("audit export")?;
                let route = format!("/audit/export?format={format}&{}", filter.query(target)?);
                client.download(&route, BufWriter::new(Stdout)).await?;
            }
        }
        Ok(Exit::Done)
    }
}

impl Filter {
    fn query(self, target: &Target) -> Result<String, Invalid> {
        let Self { search, event, since, until, limit } = self;
        let (search, cluster) =
            (search.unwrap_or_default(), target.cluster.as_deref().map(Into::into));
        let query = AuditQuery { search, event, cluster, since, until, limit, offset: 0 };
        query_string(&query)
    }
}

fn print(page: &Page<AuditEntry>, out: Output) {
    let noun = if page.total == 1 { "entry" } else { "entries" };
    out.say(format!("{} of {} {noun}.", page.items.len(), number(page.total as u64)));
    let row = |entry: &AuditEntry| {
        let text = |text: &str| cell(Some(text).filter(|text| !text.is_empty()));
        [
            local_time(entry.at),
            entry.actor.to_string(),
            entry.event.to_string(),
            cell(entry.cluster.as_ref()),
            cell(entry.run_id.as_ref()),
            text(&entry.title),
            text(&entry.detail),
        ]
    };
    let headings = ["TIME", "BY", "EVENT", "CLUSTER", "RUN", "WHAT", "DETAIL"];
    out.table(headings, page.items.iter().map(row));
    out.document(page);
}
