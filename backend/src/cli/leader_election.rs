//! `weir leader-election`.

use std::path::PathBuf;

use clap::ArgGroup;
use weir_shared::{
    files,
    ids::PartitionId,
    input::{self, Invalid, Selection},
    ops::elect_leaders::ElectLeaders,
};

use super::{Exit, Session, change::Consent, read_file};
use crate::error::Result;

#[derive(clap::Args)]
#[command(group = ArgGroup::new("what").required(true))]
pub struct Args {
    /// Weir holds no unclean election, since one can lose records
    #[arg(long, value_name = "TYPE", value_parser = ["preferred"], ignore_case = true)]
    election_type: Option<String>,
    /// Every partition that its preferred leader does not lead
    #[arg(long, group = "what")]
    all_topic_partitions: bool,
    /// The JSON file of kafka-leader-election
    #[arg(long, value_name = "FILE", group = "what")]
    path_to_json_file: Option<PathBuf>,
    /// A topic, or some of its partitions; repeat it for more
    #[arg(long, value_name = "TOPIC[:0,1]", group = "what")]
    topic: Vec<Selection>,
    /// One partition of --topic
    #[arg(long, value_name = "N", value_parser = input::partition)]
    #[arg(conflicts_with_all = ["all_topic_partitions", "path_to_json_file"])]
    partition: Option<PartitionId>,
    #[command(flatten)]
    consent: Consent,
}

impl Args {
    pub async fn run(self, session: &Session) -> Result<Exit> {
        let topics = match (&self.path_to_json_file, self.partition, &self.topic[..]) {
            (Some(path), ..) => Some(read_file(path, files::election::parse)?),
            (None, None, _) => (!self.all_topic_partitions).then_some(self.topic),
            (None, Some(id), [Selection { topic, partitions: None }]) => {
                Some(vec![Selection { topic: topic.clone(), partitions: Some([id].into()) }])
            }
            (None, Some(_), _) => {
                return Err(Invalid::new("--partition", "goes with one plain --topic").into());
            }
        };
        session.change(ElectLeaders { topics }, &self.consent).await
    }
}
