//! Loopback ports that stay ours while their server starts or restarts.

use std::fmt;
use std::net::{Ipv4Addr, TcpListener, TcpStream, UdpSocket};
use std::ops::Range;

use anyhow::{Context, Result};

/// Below the range that Linux and macOS give to outgoing connections.
const CANDIDATES: Range<u16> = 20_000..32_000;

/// A TCP port on 127.0.0.1, displayed as `127.0.0.1:PORT`.
pub struct Port {
    number: u16,
    /// Holding the UDP port of the same number keeps other launchers away from the TCP one.
    _claim: UdpSocket,
}

impl Port {
    pub fn free() -> Result<Self> {
        (0..1000).find_map(|_| Self::claim(fastrand::u16(CANDIDATES))).context("no port is free")
    }

    /// Takes this very port, unless it is in use.
    pub fn claim(number: u16) -> Option<Self> {
        let claim = UdpSocket::bind((Ipv4Addr::LOCALHOST, number)).ok()?;
        TcpListener::bind((Ipv4Addr::LOCALHOST, number)).ok()?;
        Some(Self { number, _claim: claim })
    }

    pub fn number(&self) -> u16 {
        self.number
    }

    pub fn is_listening(&self) -> bool {
        TcpStream::connect((Ipv4Addr::LOCALHOST, self.number)).is_ok()
    }
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", Ipv4Addr::LOCALHOST, self.number)
    }
}
