//! Kafka's jars and our own Java classes, kept in a cache outside the checkout.

use std::env;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::cli::run;

/// The release that a cluster runs unless told otherwise, and that the witness always uses.
pub const KAFKA_VERSION: &str = "4.4.0";

/// Flags for a JVM that starts quickly and stays small, at some cost in top speed.
pub const LIGHT_JVM: &[&str] = &["-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"];

/// The heap and performance flags that `kafka-run-class.sh` gives to a tool.
const TOOL_JVM: &[&str] = &[
    "-Xmx256M",
    "-server",
    "-XX:+UseG1GC",
    "-XX:MaxGCPauseMillis=20",
    "-XX:InitiatingHeapOccupancyPercent=35",
    "-XX:+ExplicitGCInvokesConcurrent",
    "-XX:MaxInlineLevel=15",
    "-Djava.awt.headless=true",
];

/// Each script, and its class under `org.apache.kafka.tools`.
const TOOLS: &[(&str, &str)] = &[
    ("kafka-acls", "AclCommand"),
    ("kafka-configs", "ConfigCommand"),
    ("kafka-console-consumer", "consumer.ConsoleConsumer"),
    ("kafka-console-producer", "ConsoleProducer"),
    ("kafka-consumer-groups", "consumer.group.ConsumerGroupCommand"),
    ("kafka-delete-records", "DeleteRecordsCommand"),
    ("kafka-get-offsets", "GetOffsetShell"),
    ("kafka-leader-election", "LeaderElectionCommand"),
    ("kafka-log-dirs", "LogDirsCommand"),
    ("kafka-reassign-partitions", "reassign.ReassignPartitionsCommand"),
    ("kafka-share-groups", "consumer.group.ShareGroupCommand"),
    ("kafka-streams-groups", "streams.StreamsGroupCommand"),
    ("kafka-topics", "TopicCommand"),
];

/// The jars of one Kafka release.
pub struct Jars {
    dir: PathBuf,
}

impl Jars {
    /// Finds the release in the cache, or has Maven fetch it.
    pub fn of(version: &str) -> Result<Self> {
        const POM: &str = include_str!("../kafka.pom.xml");
        let dir = cached(&format!("kafka-{version}-{}", fingerprint(POM)), |dir| {
            eprintln!("Fetching Apache Kafka {version} with Maven…");
            let pom = dir.join("pom.xml");
            fs::write(&pom, POM)?;
            run(Command::new("mvn")
                .args(["--batch-mode", "--quiet", "dependency:copy-dependencies", "--file"])
                .arg(pom)
                // Kafka 2 and 3 each bring a second SLF4J binding.
                .arg("-DexcludeArtifactIds=slf4j-log4j12,slf4j-reload4j")
                .arg(format!("-Dkafka.version={version}"))
                .arg(format!("-DoutputDirectory={}", dir.display())))?
            .success()
            .map(drop)
        })?;
        Ok(Self { dir })
    }

    pub fn java(&self, flags: &[impl AsRef<str>], class: &str) -> Command {
        java(flags, &format!("{}/*", self.dir.display()), class)
    }

    /// The command that Kafka's script of this name would run.
    pub fn tool(&self, name: &str) -> Result<Command> {
        let found = TOOLS.iter().find(|(script, _)| *script == name);
        let (_, class) = found.with_context(|| format!("the launcher does not know {name}"))?;
        Ok(self.java(TOOL_JVM, &format!("org.apache.kafka.tools.{class}")))
    }

    /// Writes Kafka's scripts into `dir`, with and without `.sh`, as distributions name them.
    pub fn install_tools(&self, dir: &Path) -> Result<()> {
        for (name, class) in TOOLS {
            let tool = self.java(LIGHT_JVM, &format!("org.apache.kafka.tools.{class}"));
            let quote = |arg: &OsStr| format!("'{}'", arg.to_string_lossy().replace('\'', r"'\''"));
            let args = tool.get_args().map(quote).collect::<Vec<_>>().join(" ");
            for script in [dir.join(name), dir.join(format!("{name}.sh"))] {
                fs::write(&script, format!("#!/bin/sh\nexec java {args} \"$@\"\n"))?;
                fs::set_permissions(script, fs::Permissions::from_mode(0o755))?;
            }
        }
        Ok(())
    }
}

/// One of Kafka's own tools, such as `kafka-consumer-groups`, with no argument yet.
pub fn kafka_tool(name: &str) -> Result<Command> {
    Jars::of(KAFKA_VERSION)?.tool(name)
}

/// The command that runs the witness.
pub fn witness(jvm_flags: &[&str]) -> Result<Command> {
    let (classes, jars) = compiled("witness", &["jose4j"])?;
    Ok(java(jvm_flags, &format!("{}:{jars}", classes.display()), "Witness"))
}

/// The command that runs `fixtures/StreamsApp.java`.
pub fn streams_app() -> Result<Command> {
    let (classes, jars) = fixtures()?;
    Ok(java(LIGHT_JVM, &format!("{}:{jars}", classes.display()), "StreamsApp"))
}

/// The directory of the classes made from `fixtures`, and the class path that they need.
pub fn fixtures() -> Result<(PathBuf, String)> {
    compiled("fixtures", &["kafka-streams", "kafka-storage-api"])
}

/// Compiles a folder of sources whenever they have changed, against Kafka's client, Jackson and the
/// jars whose names start with one of `needed`. Gives the classes and the jars' class path.
fn compiled(folder: &str, needed: &[&str]) -> Result<(PathBuf, String)> {
    let client = ["kafka-clients", "lz4", "snappy", "zstd", "slf4j-api", "slf4j-simple"];
    let jackson = ["jackson-annotations", "jackson-core", "jackson-databind"];
    let jars = files_in(&Jars::of(KAFKA_VERSION)?.dir)?.into_iter().filter(|jar| {
        let name = jar.file_name().unwrap_or_default().to_string_lossy();
        needed.iter().chain(&client).chain(&jackson).any(|prefix| name.starts_with(prefix))
    });
    let class_path = env::join_paths(jars)?;

    let sources = files_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder))?;
    let texts = sources.iter().map(fs::read).collect::<Result<Vec<_>, _>>()?;
    let classes = cached(&format!("{folder}-{}", fingerprint(texts)), |dir| {
        run(Command::new("javac")
            .args(["--release", "25", "-encoding", "UTF-8", "-Xlint:all", "-Werror", "-cp"])
            .arg(&class_path)
            .arg("-d")
            .arg(dir)
            .args(&sources))?
        .success()
        .map(drop)
    })?;
    Ok((classes, class_path.display().to_string()))
}

fn fingerprint(contents: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    contents.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

fn java(flags: &[impl AsRef<str>], class_path: &str, class: &str) -> Command {
    let mut command = Command::new("java");
    command.args(flags.iter().map(AsRef::as_ref));
    // A killed JVM would leave its performance counters in /tmp.
    command.args(["-XX:-UsePerfData", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"]);
    command.args(["-cp", class_path, class]);
    command
}

/// The cache's directory of this name. It is filled once, and is there whole or not at all.
fn cached(name: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let root = env::var_os("XDG_CACHE_HOME")
        .filter(|dir| !dir.is_empty())
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cache")))
        .context("neither XDG_CACHE_HOME nor HOME is set")?
        .join("weir/java");
    let dir = root.join(name);
    // So that fetching one release holds up no cluster of another.
    if dir.exists() {
        return Ok(dir);
    }
    fs::create_dir_all(&root)?;
    let lock = File::create(root.join("lock"))?;
    lock.lock()?;
    if !dir.exists() {
        let partial = root.join("partial");
        if partial.exists() {
            fs::remove_dir_all(&partial)?;
        }
        fs::create_dir(&partial)?;
        fill(&partial).with_context(|| format!("cannot prepare {name}"))?;
        fs::rename(partial, &dir)?;
    }
    Ok(dir)
}

fn files_in(dir: &Path) -> Result<Vec<PathBuf>> {
    let mut files =
        fs::read_dir(dir)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.sort();
    Ok(files)
}
