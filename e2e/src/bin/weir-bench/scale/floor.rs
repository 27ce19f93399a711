//! The least that every group's lag can cost: one Metadata call, then ListGroups, DescribeGroups,
//! OffsetFetch and ListOffsets once for each broker, in parallel and on new connections. Nothing
//! is negotiated, retried or printed. An error in a reply shows as a wrong lag.

use std::io::Write;
use std::net::{TcpStream, ToSocketAddrs};
use std::thread::{self, ScopedJoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use bytes::Bytes;
use kafka_protocol::messages::list_offsets_request::{ListOffsetsPartition, ListOffsetsTopic};
use kafka_protocol::messages::metadata_response::{MetadataResponseBroker, MetadataResponseTopic};
use kafka_protocol::messages::offset_fetch_request::OffsetFetchRequestGroup;
use kafka_protocol::messages::{
    ConsumerGroupDescribeRequest, DescribeGroupsRequest, ListGroupsRequest, ListOffsetsRequest,
    ListOffsetsResponse, MetadataRequest, MetadataResponse, OffsetFetchRequest,
    OffsetFetchResponse, RequestHeader, ResponseHeader,
};
use kafka_protocol::protocol::{Decodable, Encodable, HeaderVersion, Request};
use rustc_hash::FxHashMap;
use weir_e2e::proxy::read_frame;
use weir_e2e::witness::Lags;

const LATEST: i64 = -1;

pub fn read(bootstrap: &str) -> Result<(Duration, Lags)> {
    let started = Instant::now();
    let first = bootstrap.split(',').next().context("no broker is named")?;
    let all_topics = MetadataRequest::default().with_topics(None);
    let MetadataResponse { brokers, topics, .. } = call(&mut connect(first)?, &all_topics, 12)?;
    let (groups, ends) = thread::scope(|scope| {
        let groups = Vec::from_iter(brokers.iter().map(|it| scope.spawn(|| groups_of(it))));
        let ends = Vec::from_iter(brokers.iter().map(|it| scope.spawn(|| ends_of(it, &topics))));
        let groups = groups.into_iter().map(join).collect::<Result<Vec<_>>>()?;
        anyhow::Ok((groups, ends.into_iter().map(join).collect::<Result<Vec<_>>>()?))
    })?;

    let mut by_topic = FxHashMap::<&str, Vec<i64>>::default();
    by_topic.reserve(topics.len());
    for topic in ends.iter().flat_map(|reply| &reply.topics) {
        let ends = by_topic.entry(topic.name.as_str()).or_default();
        for partition in &topic.partitions {
            let index = usize::try_from(partition.partition_index)?;
            ends.resize(ends.len().max(index + 1), 0);
            ends[index] = partition.offset;
        }
    }
    let members = groups.iter().map(|(_, members)| members).sum();
    let mut lags = Lags { members, ..Lags::default() };
    for group in groups.iter().flat_map(|(commits, _)| &commits.groups) {
        let mut lag = 0;
        for topic in &group.topics {
            let ends = by_topic.get(topic.name.as_str()).context("a topic has no leader")?;
            for commit in &topic.partitions {
                let end = ends.get(usize::try_from(commit.partition_index)?);
                lag += end.context("a partition has no leader")? - commit.committed_offset;
            }
        }
        lags.groups.insert(group.group_id.to_string(), lag);
    }
    Ok((started.elapsed(), lags))
}

/// The commits of a coordinator's groups, and how many members they have.
fn groups_of(broker: &MetadataResponseBroker) -> Result<(OffsetFetchResponse, usize)> {
    // A broker answers the requests of one connection in turn.
    let (mut first, mut second, mut third) = (dial(broker)?, dial(broker)?, dial(broker)?);
    let listed = call(&mut first, &ListGroupsRequest::default(), 5)?.groups;
    let of_type = |kind: &str| {
        let groups = listed.iter().filter(|group| group.group_type.eq_ignore_ascii_case(kind));
        Vec::from_iter(groups.map(|group| group.group_id.clone()))
    };
    let whole = listed.iter().map(|group| {
        OffsetFetchRequestGroup::default().with_group_id(group.group_id.clone()).with_topics(None)
    });
    let commits = OffsetFetchRequest::default().with_groups(whole.collect());
    let classic = DescribeGroupsRequest::default().with_groups(of_type("classic"));
    let newer = ConsumerGroupDescribeRequest::default().with_group_ids(of_type("consumer"));
    let has_newer = !newer.group_ids.is_empty();
    send(&mut first, &commits, 8)?;
    send(&mut second, &classic, 5)?;
    let mut members = 0;
    if has_newer {
        let groups = call(&mut third, &newer, 0)?.groups;
        members += groups.iter().map(|group| group.members.len()).sum::<usize>();
    }
    let groups = receive::<DescribeGroupsRequest>(&mut second, 5)?.groups;
    members += groups.iter().map(|group| group.members.len()).sum::<usize>();
    Ok((receive::<OffsetFetchRequest>(&mut first, 8)?, members))
}

/// The end of every log that a broker leads, but for Kafka's own.
fn ends_of(
    broker: &MetadataResponseBroker,
    topics: &[MetadataResponseTopic],
) -> Result<ListOffsetsResponse> {
    let mut stream = dial(broker)?;
    let led = topics.iter().filter(|topic| !topic.is_internal).filter_map(|topic| {
        let led = topic.partitions.iter().filter(|it| it.leader_id == broker.node_id).map(|it| {
            ListOffsetsPartition::default()
                .with_partition_index(it.partition_index)
                .with_timestamp(LATEST)
        });
        let led = Some(Vec::from_iter(led)).filter(|led| !led.is_empty())?;
        Some(ListOffsetsTopic::default().with_name(topic.name.clone()?).with_partitions(led))
    });
    let as_consumer = ListOffsetsRequest::default().with_replica_id((-1).into());
    call(&mut stream, &as_consumer.with_topics(led.collect()), 7)
}

fn dial(broker: &MetadataResponseBroker) -> Result<TcpStream> {
    connect((broker.host.as_str(), u16::try_from(broker.port)?))
}

fn connect(address: impl ToSocketAddrs) -> Result<TcpStream> {
    let stream = TcpStream::connect(address)?;
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(Duration::from_secs(60)))?;
    Ok(stream)
}

fn call<R: Request>(stream: &mut TcpStream, request: &R, version: i16) -> Result<R::Response> {
    send(stream, request, version)?;
    receive::<R>(stream, version)
}

fn send<R: Request>(stream: &mut TcpStream, request: &R, version: i16) -> Result<()> {
    let header = RequestHeader::default().with_request_api_key(R::KEY);
    let mut frame = vec![0; 4];
    header.with_request_api_version(version).encode(&mut frame, R::header_version(version))?;
    request.encode(&mut frame, version)?;
    let length = i32::try_from(frame.len() - 4)?;
    frame[..4].copy_from_slice(&length.to_be_bytes());
    Ok(stream.write_all(&frame)?)
}

fn receive<R: Request>(stream: &mut TcpStream, version: i16) -> Result<R::Response> {
    let mut frame = Bytes::from(read_frame(stream)?).slice(4..);
    ResponseHeader::decode(&mut frame, R::Response::header_version(version))?;
    R::Response::decode(&mut frame, version)
}

pub fn join<T>(thread: ScopedJoinHandle<'_, Result<T>>) -> Result<T> {
    thread.join().ok().context("a thread panicked")?
}
