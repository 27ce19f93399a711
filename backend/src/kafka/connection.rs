//! One connection to one broker, which carries one request at a time.

use std::{io, ops::RangeInclusive};

use anyhow::{Result, ensure};
use bytes::{BufMut, Bytes, BytesMut};
use futures::FutureExt;
use kafka_protocol::{
    ResponseError,
    messages::{ApiVersionsRequest, RequestHeader, ResponseHeader},
    protocol::{Decodable, Encodable, HeaderVersion, Request},
};
use rustc_hash::FxHashMap;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader},
    net::TcpStream,
    task::unconstrained,
};

use super::{
    ConnectionSettings, api_name,
    failure::{Failure, Outcome, Stage},
    settings::Address,
};

const CLIENT_ID: &str = "weir";
const MAX_REPLY_BYTES: u32 = 256 << 20;
/// Small, so that the first bytes of HTTP, SSH or TLS are not taken for a length and waited for.
const MAX_GREETING_BYTES: u32 = 64 << 10;

trait Stream: AsyncRead + AsyncWrite + Send + Sync + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Sync + Unpin> Stream for T {}

pub struct Connection {
    address: Address,
    stream: BufReader<Box<dyn Stream>>,
    versions: FxHashMap<i16, RangeInclusive<i16>>,
    correlation_id: i32,
}

impl Connection {
    /// Connects and learns the broker's API versions. The caller sets the time limit.
    pub async fn open(address: Address, settings: &ConnectionSettings) -> Outcome<Self> {
        let unreached = |what: &str| Failure::new(Stage::Unreached, format!("{address} {what}"));
        let stream = dial(&address, settings).await.map_err(|error| match error.kind() {
            io::ErrorKind::ConnectionRefused => unreached("refused the connection"),
            _ => unreached(&format!("cannot be reached: {error}")),
        })?;
        let mut connection = Self {
            address: address.clone(),
            stream: BufReader::new(stream),
            versions: FxHashMap::default(),
            correlation_id: 0,
        };
        connection.greet().await.map_err(|error| {
            unreached(if error.is::<io::Error>() {
                "closed the connection at once; it may be stopping, need TLS, or not be Kafka"
            } else {
                "does not answer as Kafka does; it may need TLS, or be another service"
            })
        })?;
        Ok(connection)
    }

    /// The highest version of `R` that both sides know.
    pub fn version<R: Request>(&self, ours: RangeInclusive<i16>) -> Outcome<i16> {
        let common = self.versions.get(&R::KEY).and_then(|theirs| {
            let highest = *ours.end().min(theirs.end());
            (ours.contains(&highest) && theirs.contains(&highest)).then_some(highest)
        });
        common.ok_or_else(|| {
            let (address, api) = (&self.address, api_name(R::KEY));
            let text = format!("{address} offers no version of {api} that Weir knows");
            Failure::kafka(ResponseError::UnsupportedVersion, Some(&text)).unsent()
        })
    }

    /// After a failure, or if the future is dropped, the connection must not be used again.
    pub async fn send<R: Request>(&mut self, request: &R, version: i16) -> Outcome<R::Response> {
        let frame = self.encode(request, version).map_err(|error| {
            Failure::new(Stage::Unsent, format!("the request cannot be encoded: {error}"))
        })?;
        self.exchange::<R>(&frame, version, MAX_REPLY_BYTES).await.map_err(|error| {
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
        let frame = self.encode(&request, VERSION)?;
        let reply =
            self.exchange::<ApiVersionsRequest>(&frame, VERSION, MAX_GREETING_BYTES).await?;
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

    async fn exchange<R: Request>(
        &mut self,
        frame: &[u8],
        version: i16,
        max_bytes: u32,
    ) -> Result<R::Response> {
        self.stream.write_all(frame).await?;
        self.stream.flush().await?;
        let length = self.stream.read_u32().await?;
        ensure!(length <= max_bytes, "it has {length} bytes, and the limit is {max_bytes}");
        let mut reply = vec![0; length as usize];
        self.stream.read_exact(&mut reply).await?;
        let mut reply = Bytes::from(reply);
        let header = ResponseHeader::decode(&mut reply, R::Response::header_version(version))?;
        ensure!(header.correlation_id == self.correlation_id, "it answers another request");
        R::Response::decode(&mut reply, version)
    }
}

/// The one place that makes a stream. TLS wraps it here, and SASL follows the greeting in `open`.
async fn dial(address: &str, _: &ConnectionSettings) -> io::Result<Box<dyn Stream>> {
    let stream = TcpStream::connect(address).await?;
    stream.set_nodelay(true)?;
    Ok(Box::new(stream))
}
