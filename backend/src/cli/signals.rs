//! The signals that ask a process to stop.

use std::io::{self, IsTerminal};

use tokio::signal::unix::{Signal, SignalKind, signal};
use weir_shared::api::{Problem, ProblemCode};

/// Ctrl-C, `kill` and a closed terminal. Once listened for, none of them ends the process.
pub struct StopSignals {
    interrupt: Signal,
    terminate: Signal,
    hangup: Signal,
    /// A hang-up counts once, since a shell passes on its own too. With no terminal to lose, as
    /// under nohup, it does not count, and the work goes on.
    heeds_hangup: bool,
}

impl StopSignals {
    pub fn listen() -> Result<Self, Problem> {
        let listen =
            |kind| signal(kind).map_err(|error| Problem::new(ProblemCode::Internal, error));
        Ok(Self {
            interrupt: listen(SignalKind::interrupt())?,
            terminate: listen(SignalKind::terminate())?,
            hangup: listen(SignalKind::hangup())?,
            heeds_hangup: io::stdout().is_terminal() || io::stderr().is_terminal(),
        })
    }

    pub async fn next(&mut self) {
        tokio::select! {
            _ = self.interrupt.recv() => {}
            _ = self.terminate.recv() => {}
            _ = self.hangup.recv(), if self.heeds_hangup => self.heeds_hangup = false,
        }
    }
}
