//! The command line: a client of the same API as the page, in process or over HTTP.

mod change;
mod client;
mod connect;
mod consumer_groups;
mod delete_records;
mod output;
mod reassign_partitions;
mod review;
mod runs;
mod serve;
mod signals;

use std::{fs::File, io::Read, path::Path, process::ExitCode};

use clap::{Parser, Subcommand};
use weir_shared::{
    api::{MAX_UPLOAD, ProblemCode},
    files,
    input::Invalid,
};

use self::{
    client::Client,
    connect::Target,
    output::{Format, Output},
};
use crate::error::{Error, Result};

/// A console for the Kafka operations that people fear. You see exactly what will happen, exactly
/// that happens, and you are shown the proof.
#[derive(Parser)]
#[command(name = "weir", version, after_help = EXIT_STATUS)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    target: Target,
    /// With json, standard output carries the API's document alone
    #[arg(long, global = true, value_enum, default_value_t, help_heading = "Output")]
    output: Format,
}

const EXIT_STATUS: &str = "Exit status: 0 when every item is verified or unchanged, 1 when any is \
                           not or Kafka cannot be reached, 2 for bad usage or a bad file.";

#[derive(Subcommand)]
enum Command {
    /// Run the console
    Serve(serve::Args),
    /// Delete the oldest records of partitions, or all of them
    DeleteRecords(delete_records::Args),
    /// List and describe groups, and reset their offsets
    ConsumerGroups(consumer_groups::Args),
    /// List and cancel partition moves
    ReassignPartitions(reassign_partitions::Args),
    /// See what was done, and finish what was interrupted
    #[command(subcommand)]
    Runs(runs::Command),
}

/// Whether everything that was asked for is now so.
#[derive(Clone, Copy, PartialEq)]
enum Exit {
    Done,
    Incomplete,
}

impl Exit {
    fn done_if(condition: bool) -> Self {
        if condition { Self::Done } else { Self::Incomplete }
    }
}

/// What every command but `serve` works with.
struct Session {
    client: Client,
    out: Output,
}

impl Cli {
    pub async fn run(self) -> ExitCode {
        let out = Output::new(self.output);
        match self.dispatch(out).await {
            Ok(Exit::Done) => ExitCode::SUCCESS,
            Ok(Exit::Incomplete) => ExitCode::from(1),
            Err(Error(problem)) => {
                out.fail(&problem);
                let bad_usage =
                    matches!(problem.code, ProblemCode::Invalid | ProblemCode::TooLarge);
                ExitCode::from(if bad_usage { 2 } else { 1 })
            }
        }
    }

    async fn dispatch(self, out: Output) -> Result<Exit> {
        let Self { command, target, .. } = self;
        let recovering = matches!(command, Command::Runs(runs::Command::Recover));
        let session = async || -> Result<Session> {
            let session = Session { client: target.client().await?, out };
            if !recovering {
                runs::report_orphans(&session).await?;
            }
            Ok(session)
        };
        match command {
            Command::Serve(args) => args.run(&target).await,
            Command::DeleteRecords(args) => args.run(&session().await?).await,
            Command::ConsumerGroups(args) => args.run(&session().await?).await,
            Command::ReassignPartitions(args) => args.run(&session().await?).await,
            Command::Runs(command) => command.run(&session().await?).await,
        }
    }
}

/// Reads a file as text and parses it. A fault names the file.
fn read_file<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T, Invalid>) -> Result<T, Invalid> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_UPLOAD as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| Invalid::new(path.display(), error))?;
    let text = files::decode(&bytes).map_err(|invalid| invalid.at(path.display()))?;
    parse(&text).map_err(|invalid| Invalid::new(path.display(), invalid))
}
