//! `weir delete-records`.

use std::path::PathBuf;

use clap::ArgGroup;
use weir_shared::{
    files,
    ids::Offset,
    input::{self, Selection},
    ops::delete_records::{Boundary, Cut, DeleteRecords},
};

use super::{Exit, Session, change::Consent, read_file};
use crate::error::Result;

#[derive(clap::Args)]
#[command(group = ArgGroup::new("what").required(true), group = ArgGroup::new("boundary"))]
pub struct Args {
    /// The JSON file of kafka-delete-records
    #[arg(long, value_name = "FILE", group = "what", conflicts_with = "boundary")]
    offset_json_file: Option<PathBuf>,
    /// A topic, or some of its partitions; repeat it for more
    #[arg(long, value_name = "TOPIC[:0,1]", group = "what", requires = "boundary")]
    topic: Vec<Selection>,
    /// Delete every record that is there at the review
    #[arg(long, group = "boundary")]
    all: bool,
    /// Delete the records before this offset, which itself stays
    #[arg(long, value_name = "N", group = "boundary", value_parser = input::offset, allow_negative_numbers = true)]
    before_offset: Option<Offset>,
    #[command(flatten)]
    consent: Consent,
}

impl Args {
    pub async fn run(self, session: &Session) -> Result<Exit> {
        let request = match &self.offset_json_file {
            Some(path) => read_file(path, files::deletion::parse)?,
            None => {
                let before = self.before_offset.map_or(Boundary::End, Boundary::Offset);
                DeleteRecords {
                    cuts: self.topic.into_iter().map(|topic| Cut::new(topic, before)).collect(),
                }
            }
        };
        session.change(request, &self.consent).await
    }
}
