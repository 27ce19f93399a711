//! The command line: a client of the same API as the page, in process or over HTTP.

mod audit;
mod backups;
mod boundaries;
mod change;
mod check;
mod client;
mod completions;
mod connect;
mod consumer_groups;
mod delete_records;
mod get_offsets;
mod leader_election;
mod output;
mod password;
mod plans;
mod reassign_partitions;
mod records;
mod result;
mod review;
mod runs;
mod serve;
mod signals;
mod stdout;
mod table;
mod tokens;
mod topics;
mod values;

use std::{collections::BTreeSet, io, process::ExitCode, str::FromStr};

use clap::{
    Parser, Subcommand,
    builder::{PossibleValuesParser, TypedValueParser},
};
use strum::VariantNames;
use weir_shared::{
    api::ProblemCode,
    ids::TopicName,
    input::{Invalid, Selection},
};

use self::{
    client::Client,
    connect::Target,
    output::{Format, Output},
};
use crate::{
    error::{Error, Result},
    text_file::read as read_file,
};

/// A console for the Kafka operations that people fear. You see exactly what will happen, exactly
/// that happens, and you are shown the proof.
#[derive(Parser)]
#[command(name = "weir", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    target: Target,
    /// With json, standard output carries the API's document alone
    #[arg(long, global = true, value_enum, default_value_t, help_heading = "Output")]
    #[arg(value_name = "FORMAT")]
    output: Format,
}

const AFTER_HELP: &str = "\
Examples:
  weir serve --bootstrap-server localhost:9092
  weir consumer-groups --describe --all-groups --bootstrap-server localhost:9092

Every change prints its plan first, and --dry-run stops there.

Exit status: 0 when every item is verified or unchanged, 1 when any is not or Kafka cannot be \
reached, 2 for bad usage or a bad file, 3 when the plan awaits approval.";

#[derive(Subcommand)]
enum Command {
    /// Run the console
    Serve(serve::Args),
    /// Try the configuration, the store and each cluster, and say what is wrong. Changes nothing
    Check(check::Args),
    /// Delete the oldest records of partitions, or all of them
    DeleteRecords(delete_records::Args),
    /// Print, search and follow a topic's records
    Records(records::Args),
    /// Print partitions' offsets: the first, the last, or at a time
    GetOffsets(get_offsets::Args),
    /// List, describe and delete groups, and reset their offsets
    ConsumerGroups(consumer_groups::Args),
    /// Plan, start, watch, throttle and cancel partition moves
    ReassignPartitions(reassign_partitions::Args),
    /// Create and delete topics
    Topics(topics::Args),
    /// Hand partitions back to their preferred leaders
    LeaderElection(leader_election::Args),
    /// Approve, reject and apply the plans that need a second person
    #[command(subcommand)]
    Plans(plans::Command),
    /// See what was done, undo it, and finish what was interrupted
    #[command(subcommand)]
    Runs(runs::Command),
    /// List, download, delete and restore the records that deletions saved first
    #[command(subcommand)]
    Backups(backups::Command),
    /// Search and export the audit trail
    #[command(subcommand)]
    Audit(audit::Command),
    /// List, make and revoke a console's API tokens
    Tokens(tokens::Args),
    /// Print the hash of a local user's password, which is asked for or read from standard input
    HashPassword,
    /// Print a script that completes weir's commands and flags in a shell
    Completions(completions::Args),
}

/// Whether everything that was asked for is now so.
#[derive(Clone, Copy, PartialEq)]
enum Exit {
    Done,
    Incomplete,
    AwaitsApproval,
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

/// Unoptimised, the Avro library takes 35 kB for each level of a record, and the deepest that Weir
/// decodes would overflow the usual 2 MiB. Only what is used takes memory.
const STACK_BYTES: usize = 8 << 20;

pub fn main() -> io::Result<ExitCode> {
    let cli = Cli::parse();
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    Ok(runtime.enable_all().thread_stack_size(STACK_BYTES).build()?.block_on(cli.run()))
}

impl Cli {
    async fn run(self) -> ExitCode {
        let out = Output::new(self.output);
        match self.dispatch(out).await {
            Ok(Exit::Done) => ExitCode::SUCCESS,
            Ok(Exit::Incomplete) => ExitCode::from(1),
            Ok(Exit::AwaitsApproval) => ExitCode::from(3),
            Err(Error(problem)) => {
                out.fail(&problem);
                let bad_usage =
                    matches!(problem.code, ProblemCode::Invalid | ProblemCode::TooLarge);
                ExitCode::from(if bad_usage { 2 } else { 1 })
            }
        }
    }

    async fn dispatch(self, out: Output) -> Result<Exit> {
        let Self { command, mut target, .. } = self;
        if let Command::GetOffsets(args) = &command
            && let Some(brokers) = &args.broker_list
            && target.bootstrap_server.replace(brokers.clone()).is_some()
        {
            return Err(Invalid::new("--broker-list", "does not go with --bootstrap-server").into());
        }
        let recovering = matches!(command, Command::Runs(runs::Command::Recover));
        let touches_backups =
            matches!(command, Command::Backups(_) | Command::DeleteRecords(_) | Command::Topics(_));
        let session = async || -> Result<Session> {
            let session = Session { client: target.client().await?, out };
            if !recovering {
                runs::report_orphans(&session).await?;
            }
            if touches_backups {
                backups::expire(&session).await;
            }
            Ok(session)
        };
        match command {
            Command::Serve(args) => args.run(&target).await,
            Command::Check(args) => args.run(&target, out).await,
            Command::DeleteRecords(args) => args.run(&session().await?).await,
            Command::ConsumerGroups(args) => args.run(&session().await?).await,
            Command::ReassignPartitions(args) => args.run(&session().await?).await,
            Command::GetOffsets(args) => args.run(&session().await?).await,
            Command::Records(args) => args.run(&session().await?).await,
            Command::Topics(args) => args.run(&session().await?).await,
            Command::LeaderElection(args) => args.run(&session().await?).await,
            Command::Audit(command) => command.run(&target, out).await,
            Command::Tokens(args) => args.run(&target, out).await,
            Command::HashPassword => password::print_hash(out),
            Command::Completions(args) => args.run(out),
            Command::Backups(command) => command.run(&session().await?).await,
            Command::Plans(command) => command.run(&session().await?).await,
            Command::Runs(command) => command.run(&session().await?).await,
        }
    }
}

/// The names of topics, for a `flag` that cannot act on some partitions only.
fn whole_topics(selections: &[Selection], flag: &str) -> Result<BTreeSet<TopicName>, Invalid> {
    if selections.iter().any(|selection| selection.partitions.is_some()) {
        return Err(Invalid::new(flag, "acts on whole topics here, so it takes no partition list"));
    }
    Ok(selections.iter().map(|selection| selection.topic.clone()).collect())
}

/// Parses one of an enum's names, which `--help` lists.
fn named<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantNames + FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse::<T>())
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn the_flags_refer_only_to_flags_that_exist() {
        Cli::command().debug_assert();
    }

    #[test]
    fn a_flag_that_does_not_apply_is_refused() {
        for (good, extra) in [
            ("consumer-groups --list", "--execute"),
            ("consumer-groups --list", "--members"),
            ("consumer-groups --describe --group g", "--to-earliest"),
            ("consumer-groups --delete --group g", "--topic t"),
            ("consumer-groups --delete-offsets --group g --topic t", "--export"),
            (
                "consumer-groups --reset-offsets --all-topics --to-latest --group g",
                "--group --execute",
            ),
            ("reassign-partitions --list", "--accept-risk new-group"),
            ("reassign-partitions --cancel-all", "--throttle 5"),
            ("reassign-partitions --cancel-all", "--topic t"),
            ("reassign-partitions --drain 3", "--execute"),
            ("reassign-partitions --generate --topic t --broker-list 1", "--yes"),
            ("topics --delete --topic t", "--partitions 3"),
            ("leader-election --all-topic-partitions", "--election-type unclean"),
        ] {
            let parse = |line: &str| Cli::try_parse_from(format!("weir {line}").split(' '));
            assert!(parse(good).is_ok(), "{good}");
            assert!(parse(&format!("{good} {extra}")).is_err(), "{good} {extra}");
        }
    }
}
