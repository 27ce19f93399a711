//! The network between Weir and the brokers, in the hands of a test or a benchmark.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, sleep};
use std::time::Duration;

use anyhow::{Result, ensure};
use bytes::Bytes;
use kafka_protocol::messages::CreateTopicsRequest;
use kafka_protocol::protocol::{Decodable, decode_request_header_from_buffer};

use crate::wait::eventually;

/// One loopback port for each broker. It passes everything on until told otherwise, and puts its
/// own addresses into the replies, so that a client stays behind it.
pub struct Proxy {
    addresses: Vec<SocketAddr>,
    shared: Arc<Shared>,
}

/// Kafka's API keys.
#[derive(Clone, Copy, Debug)]
pub enum Api {
    Produce = 0,
    Fetch = 1,
    ListOffsets = 2,
    OffsetCommit = 8,
    CreateTopics = 19,
    DeleteTopics = 20,
    DeleteRecords = 21,
    IncrementalAlterConfigs = 44,
    AlterPartitionReassignments = 45,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Leg {
    /// Kafka has not seen it.
    Request,
    /// Kafka has acted, and Weir has not heard.
    Reply,
}

/// Picks a call, from the API keys of all requests up to its own.
type Choice = Box<dyn Fn(&[i16]) -> bool + Send>;

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    trap: Option<(i16, Leg)>,
    snare: Option<(Choice, Leg)>,
    held: usize,
    /// Whether what was held is thrown away.
    discard: bool,
    cut: bool,
    delay: Duration,
    ended: bool,
    rewrites: Vec<(Vec<u8>, Vec<u8>)>,
    requests: Vec<i16>,
    trials: Vec<usize>,
}

impl Proxy {
    pub fn before(bootstrap: &str) -> Result<Self> {
        let mut proxy = Self { addresses: Vec::new(), shared: Arc::default() };
        for broker in bootstrap.split(',') {
            let broker: SocketAddr = broker.parse()?;
            let listener = TcpListener::bind("127.0.0.1:0")?;
            let own = listener.local_addr()?;
            proxy.addresses.push(own);
            proxy.rewrite(&on_the_wire(broker), &on_the_wire(own));
            let shared = proxy.shared.clone();
            thread::spawn(move || {
                for client in listener.incoming().flatten().take_while(|_| !shared.state().ended) {
                    let shared = shared.clone();
                    thread::spawn(move || shared.relay(client, broker));
                }
            });
        }
        Ok(proxy)
    }

    pub fn bootstrap(&self) -> String {
        self.addresses.iter().map(ToString::to_string).collect::<Vec<_>>().join(",")
    }

    /// Does `act`, and returns once one leg of such a call is being held back.
    pub fn hold<T>(&self, api: Api, leg: Leg, act: impl FnOnce() -> Result<T>) -> Result<T> {
        self.shared.state().trap = Some((api as i16, leg));
        let result = act()?;
        eventually(&format!("a {leg:?} of {api:?}"), || Ok(self.is_holding()))?;
        Ok(result)
    }

    /// Holds back one leg of one call: the first that `is_it`, given the API keys so far.
    pub fn snare(&self, leg: Leg, is_it: impl Fn(&[i16]) -> bool + Send + 'static) {
        self.shared.state().snare = Some((Box::new(is_it), leg));
    }

    pub fn is_holding(&self) -> bool {
        self.shared.state().held > 0
    }

    /// Lets what is held go on.
    pub fn release(&self) {
        self.open_trap(false);
    }

    /// Lets the one call that is held go on, and returns once the next is held.
    pub fn pass_one(&self) -> Result<()> {
        let mut state = self.shared.state();
        (state.held, state.discard) = (0, false);
        drop(state);
        self.shared.changed.notify_all();
        eventually("the next call", || Ok(self.is_holding()))
    }

    /// Loses what is held, and closes its connection.
    pub fn discard(&self) {
        self.open_trap(true);
    }

    /// While cut, every connection closes as soon as it is used.
    pub fn cut(&self, cut: bool) {
        self.shared.state().cut = cut;
    }

    /// Adds `delay` to every round trip, and to the opening of every connection.
    pub fn delay(&self, delay: Duration) {
        self.shared.state().delay = delay;
    }

    /// Replaces bytes in every reply by as many others.
    pub fn rewrite(&self, from: &[u8], to: &[u8]) {
        assert_eq!(from.len(), to.len());
        self.shared.state().rewrites.push((from.into(), to.into()));
    }

    /// The API key of every request so far.
    pub fn requests(&self) -> Vec<i16> {
        self.shared.state().requests.clone()
    }

    /// Which of [`Self::requests`] only asked whether topics could be created.
    pub fn trials(&self) -> Vec<usize> {
        self.shared.state().trials.clone()
    }

    /// How many such requests there have been.
    pub fn count(&self, api: Api) -> usize {
        self.requests().into_iter().filter(|key| *key == api as i16).count()
    }

    fn open_trap(&self, discard: bool) {
        let mut state = self.shared.state();
        (state.trap, state.snare, state.held, state.discard) = (None, None, 0, discard);
        self.shared.changed.notify_all();
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.discard();
        self.shared.state().ended = true;
        // Wakes the listeners, so that they see it.
        self.addresses.iter().for_each(|address| drop(TcpStream::connect(address)));
    }
}

impl Shared {
    /// A broker answers a connection's requests one by one, so one thread serves both directions.
    fn relay(&self, mut client: TcpStream, broker: SocketAddr) -> Result<()> {
        let mut broker = TcpStream::connect(broker)?;
        client.set_nodelay(true)?;
        broker.set_nodelay(true)?;
        self.travel();
        loop {
            let request = read_frame(&mut client)?;
            let api = i16::from_be_bytes([request[4], request[5]]);
            let snared = self.note(api, api == Api::CreateTopics as i16 && is_trial(&request)?);
            self.pass(api, Leg::Request, snared)?;
            self.travel();
            broker.write_all(&request)?;
            let mut reply = read_frame(&mut broker)?;
            self.pass(api, Leg::Reply, snared)?;
            let rewrites = self.state().rewrites.clone();
            for (from, to) in rewrites {
                for at in memchr::memmem::find_iter(&reply, &from).collect::<Vec<_>>() {
                    reply[at..at + to.len()].copy_from_slice(&to);
                }
            }
            client.write_all(&reply)?;
        }
    }

    /// Gives the leg to hold back, if this is the call that the snare waits for.
    fn note(&self, api: i16, is_trial: bool) -> Option<Leg> {
        let State { requests, trials, snare, .. } = &mut *self.state();
        trials.extend(is_trial.then_some(requests.len()));
        requests.push(api);
        snare.take_if(|(is_it, _)| is_it(requests)).map(|(_, leg)| leg)
    }

    fn travel(&self) {
        let delay = self.state().delay;
        sleep(delay);
    }

    fn pass(&self, api: i16, leg: Leg, snared: Option<Leg>) -> Result<()> {
        let mut state = self.state();
        ensure!(!state.cut, "cut");
        if state.trap == Some((api, leg)) || snared == Some(leg) {
            state.held += 1;
            let opened = self.changed.wait_while(state, |state| state.held > 0);
            ensure!(!opened.unwrap_or_else(PoisonError::into_inner).discard, "discarded");
        }
        Ok(())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A message with its length prefix.
pub fn read_frame(stream: &mut TcpStream) -> Result<Vec<u8>> {
    let mut length = [0; 4];
    stream.read_exact(&mut length)?;
    let mut frame = vec![0; 4 + usize::try_from(i32::from_be_bytes(length))?];
    frame[..4].copy_from_slice(&length);
    stream.read_exact(&mut frame[4..])?;
    Ok(frame)
}

fn is_trial(create_topics: &[u8]) -> Result<bool> {
    let mut message = Bytes::copy_from_slice(&create_topics[4..]);
    let version = decode_request_header_from_buffer(&mut message)?.request_api_version;
    Ok(CreateTopicsRequest::decode(&mut message, version)?.validate_only)
}

/// Wherever a reply names a broker, its port follows its host.
fn on_the_wire(address: SocketAddr) -> Vec<u8> {
    [address.ip().to_string().as_bytes(), &i32::from(address.port()).to_be_bytes()].concat()
}
