//! The signals that ask a process to stop.

use tokio::signal::unix::{Signal, SignalKind, signal};
use weir_shared::api::{Problem, ProblemCode};

/// Ctrl-C and `kill`. Once listened for, neither ends the process.
pub struct StopSignals([Signal; 2]);

impl StopSignals {
    pub fn listen() -> Result<Self, Problem> {
        let listen =
            |kind| signal(kind).map_err(|error| Problem::new(ProblemCode::Internal, error));
        let [interrupt, terminate] = [SignalKind::interrupt(), SignalKind::terminate()].map(listen);
        Ok(Self([interrupt?, terminate?]))
    }

    pub async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }
}
