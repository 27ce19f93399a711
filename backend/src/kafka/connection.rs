//! One connection to one broker, which carries one request at a time.

use std::{io, ops::RangeInclusive, time::Instant};

use anyhow::{Error, Result, ensure};
use bytes::{BufMut, Bytes, BytesMut};
use futures::FutureExt;
use kafka_protocol::{
    ResponseError,
    messages::{ApiVersionsRequest, ApiVersionsResponse, RequestHeader, ResponseHeader},
    protocol::{Decodable, Encodable, HeaderVersion, Request},
};
use rustc_hash::FxHashMap;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader},
    net::TcpStream,
    task::unconstrained,
};

use super::{
    api_name,
    failure::{Failure, Outcome, Stage},
    frame::{self, MAX_REPLY_BYTES, TlsAlert},
    security::Security,
    settings::Address,
};

pub const CLIENT_ID: &str = "weir";
/// Small, so that the first bytes of HTTP, SSH or TLS are not taken for a length and waited for.
const MAX_GREETING_BYTES: u32 = 64 << 10;

trait Stream: AsyncRead + AsyncWrite + Send + Sync + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Sync + Unpin> Stream for T {}

pub struct Connection {
    pub address: Address,
    stream: BufReader<Box<dyn Stream>>,
    versions: FxHashMap<i16, RangeInclusive<i16>>,
    correlation_id: i32,
    /// Of the certificates with which it was opened.
    generation: u64,
    /// When its SASL session is near its end.
    renew_at: Option<Instant>,
}

#[derive(Debug, thiserror::Error)]
#[error("runs a Kafka that is too old: Weir needs 2.8 or later")]
struct TooOld;

impl Connection {
    /// Connects and learns the broker's API versions. The caller sets the time limit, and signs in.
    pub async fn open(address: Address, security: &Security) -> Outcome<Self> {
        let stream = dial(&address).await?;
        let (stream, generation): (Box<dyn Stream>, _) = match &security.tls {
            None => (Box::new(stream), 0),
            Some(tls) => {
                let (stream, generation) = tls.wrap(stream, &address, security.protocol).await?;
                (Box::new(stream), generation)
            }
        };
        let mut connection = Self {
            address: address.clone(),
            stream: BufReader::new(stream),
            versions: FxHashMap::default(),
            correlation_id: 0,
            generation,
            renew_at: None,
        };
        connection.greet().await.map_err(|error| explain_greeting(&address, security, &error))?;
        Ok(connection)
    }

    pub async fn sign_in(&mut self, security: &Security) -> Outcome<()> {
        if let Some(sasl) = &security.sasl {
            self.renew_at = sasl.sign_in(self, security.protocol).await?;
        }
        Ok(())
    }

    /// Readies an idle connection for a request, by signing in again if that is due. One that
    /// predates the certificates is of no more use, so that a rotation takes effect at once.
    pub async fn refresh(&mut self, security: &Security) -> bool {
        if security.tls.as_ref().is_some_and(|tls| tls.current().generation != self.generation) {
            return false;
        }
        self.renew_at.is_none_or(|due| Instant::now() < due) || self.sign_in(security).await.is_ok()
    }

    /// The highest version of `R` that both sides know.
    pub fn version<R: Request>(&self, ours: RangeInclusive<i16>) -> Outcome<i16> {
        let common = self.versions.get(&R::KEY).and_then(|theirs| {
            let highest = *ours.end().min(theirs.end());
            (ours.contains(&highest) && theirs.contains(&highest)).then_some(highest)
        });
        common.ok_or_else(|| {
            let (address, api) = (&self.address, api_name(R::KEY));
            let text = match self.versions.get(&R::KEY) {
                None => format!("{address} does not offer {api}"),
                Some(theirs) if theirs.end() < ours.start() => format!("{address} {TooOld}"),
                Some(_) => format!("{address} offers {api} only in versions too new for this Weir"),
            };
            Failure::kafka(ResponseError::UnsupportedVersion, Some(&text)).unsent()
        })
    }

    /// Only the brokers of a cluster with ZooKeeper take their controller's orders by this request.
    pub fn has_zookeeper(&self) -> bool {
        const LEADER_AND_ISR: i16 = 4;
        self.versions.contains_key(&LEADER_AND_ISR)
    }

    /// After a failure, or if the future is dropped, the connection must not be used again.
    pub async fn send<R: Request>(&mut self, request: R, version: i16) -> Outcome<R::Response> {
        let encoded = self.encode(&request, version).map_err(|error| {
            Failure::new(Stage::Unsent, format!("the request cannot be encoded: {error}"))
        })?;
        // It is many times the size of its frame.
        drop(request);
        let reply = self.exchange::<R>(&encoded, version, MAX_REPLY_BYTES).await;
        reply.and_then(|reply| frame::decode(reply, version)).map_err(|error| {
            let address = &self.address;
            if error.is::<io::Error>() {
                Failure::new(Stage::Lost, format!("the connection to {address} was lost"))
            } else {
                let text = format!("{address} sent a reply that cannot be read: {error}");
                Failure::new(Stage::Unanswered, text)
            }
        })
    }

    /// An idle connection has nothing to read, unless the broker has closed it.
    pub fn is_open(&mut self) -> bool {
        unconstrained(self.stream.read_u8()).now_or_never().is_none()
    }

    async fn greet(&mut self) -> Result<()> {
        const VERSION: i16 = 3;
        let request = ApiVersionsRequest::default()
            .with_client_software_name(CLIENT_ID.into())
            .with_client_software_version(env!("CARGO_PKG_VERSION").into());
        let request = self.encode(&request, VERSION)?;
        let reply =
            self.exchange::<ApiVersionsRequest>(&request, VERSION, MAX_GREETING_BYTES).await?;
        // That refusal comes in version 0, which has only the error code in common with ours.
        ensure!(
            !reply.starts_with(&ResponseError::UnsupportedVersion.code().to_be_bytes()),
            TooOld
        );
        let reply: ApiVersionsResponse = frame::decode(reply, VERSION)?;
        ensure!(reply.error_code == 0, "error {}", reply.error_code);
        let apis = reply.api_keys.iter();
        self.versions = apis.map(|api| (api.api_key, api.min_version..=api.max_version)).collect();
        Ok(())
    }

    fn encode<R: Request>(&mut self, request: &R, version: i16) -> Result<BytesMut> {
        self.correlation_id = self.correlation_id.wrapping_add(1);
        let header = RequestHeader::default()
            .with_request_api_key(R::KEY)
            .with_request_api_version(version)
            .with_correlation_id(self.correlation_id)
            .with_client_id(Some(CLIENT_ID.into()));
        let mut frame = BytesMut::new();
        frame.put_i32(0);
        header.encode(&mut frame, R::header_version(version))?;
        request.encode(&mut frame, version)?;
        let length = i32::try_from(frame.len() - 4)?;
        frame[..4].copy_from_slice(&length.to_be_bytes());
        Ok(frame)
    }

    /// Gives the reply's body.
    async fn exchange<R: Request>(
        &mut self,
        request: &[u8],
        version: i16,
        max_bytes: u32,
    ) -> Result<Bytes> {
        self.stream.write_all(request).await?;
        self.stream.flush().await?;
        let mut reply = frame::read(&mut self.stream, max_bytes).await?;
        let header = ResponseHeader::decode(&mut reply, R::Response::header_version(version))?;
        ensure!(header.correlation_id == self.correlation_id, "it answers another request");
        Ok(reply)
    }
}

pub async fn dial(address: &str) -> Outcome<TcpStream> {
    let stream = TcpStream::connect(address).await;
    stream.and_then(|stream| stream.set_nodelay(true).map(|()| stream)).map_err(|error| {
        let text = match error.kind() {
            io::ErrorKind::ConnectionRefused => format!("{address} refused the connection"),
            _ => format!("{address} cannot be reached: {error}"),
        };
        Failure::new(Stage::Unreached, text)
    })
}

fn explain_greeting(address: &str, security: &Security, error: &Error) -> Failure {
    if error.is::<TlsAlert>() {
        let secure = security.protocol.with_tls(true).name();
        let text = format!("{address} expects TLS; set security.protocol={secure}");
        return Failure::new(Stage::Denied, text);
    }
    if error.is::<TooOld>() {
        return Failure::new(Stage::Denied, format!("{address} {TooOld}"));
    }
    let what = match (&security.tls, error.is::<io::Error>()) {
        // In TLS 1.3, a client hears only now what the broker thinks of its certificate.
        (Some(tls), true) => {
            return tls.explain_rejection(address, !error.to_string().contains("alert"));
        }
        (Some(_), false) => "does not answer as Kafka does; it may be another service",
        (None, true) => {
            "closed the connection at once; it may be stopping, need TLS, or not be Kafka"
        }
        (None, false) => "does not answer as Kafka does; it may need TLS, or be another service",
    };
    Failure::new(Stage::Unreached, format!("{address} {what}"))
}
