//! Running the console for a team: behind nginx, with TLS of its own, and stopping it.

mod nginx;
mod stopping;
mod tls;

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use weir_e2e::{Port, Process};

use crate::support::*;

#[test]
fn headers_that_never_end_lose_their_connection() -> Result<()> {
    let host = Host::new()?;
    let _console = host.start("")?;
    let (silent, mut slow) = (connect(&host.port)?, connect(&host.port)?);
    slow.write_all(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n")?;
    assert_mentions(&get(connect(&host.port)?, "/healthz")?, &["200 OK"]);

    for mut stream in [silent, slow] {
        assert_eq!(stream.read(&mut [0])?, 0);
    }
    Ok(())
}

#[test]
fn bash_completes_commands_and_flags() -> Result<()> {
    let weir = Weir::new()?;
    let script = weir.file("weir.bash", weir.run(["completions", "bash"])?.success()?.stdout)?;
    let complete = r#"source "$1"; shift; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _weir weir "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"; echo "${COMPREPLY[@]}""#;
    for (typed, expected) in [
        ("weir delete-r", "delete-records"),
        ("weir reassign-partitions --cancel-", "--cancel-all"),
    ] {
        let mut bash = std::process::Command::new("bash");
        bash.args(["-c", complete, "bash", &script]).args(typed.split(' '));
        assert_eq!(weir_e2e::run(&mut bash)?.success()?.stdout.trim(), expected);
    }
    Ok(())
}

/// Runs a console whose Kafka is down, which is enough to try its own port.
struct Host {
    weir: Weir,
    port: Port,
    kafka: Port,
}

impl Host {
    fn new() -> Result<Self> {
        Ok(Self { weir: Weir::new()?, port: Port::free()?, kafka: Port::free()? })
    }

    /// `server` holds further keys of `[server]`.
    fn start(&self, server: &str) -> Result<Process> {
        let mut console = self.weir.spawn(self.args(server)?)?;
        console.await_ready(|| self.port.is_listening())?;
        Ok(console)
    }

    fn args(&self, server: &str) -> Result<[String; 3]> {
        let Self { weir, port, kafka } = self;
        let config = format!(
            "[server]\nlisten = '{port}'\n{server}\n\
             [[cluster]]\nname = 'down'\nbootstrap_server = '{kafka}'\n"
        );
        Ok(["serve".into(), "--config".into(), weir.file("weir.toml", config)?])
    }
}

fn connect(address: impl ToString) -> Result<TcpStream> {
    let stream = TcpStream::connect(address.to_string().trim_start_matches("http://"))?;
    stream.set_read_timeout(Some(Duration::from_secs(30)))?;
    Ok(stream)
}

/// The whole reply, as it came.
fn get(mut stream: impl Read + Write, path: &str) -> Result<String> {
    write!(stream, "GET {path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")?;
    let mut reply = String::new();
    stream.read_to_string(&mut reply)?;
    Ok(reply)
}
