//! Replies that no sound broker sends, from a socket that poses as one.

use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use kafka_protocol::messages::{ApiKey, ApiVersionsResponse, api_versions_response::ApiVersion};
use kafka_protocol::protocol::Encodable;
use weir_e2e::proxy::read_frame;

use super::*;

/// What follows a reply's correlation id, and the length that it claims instead of its own.
struct Answer(Vec<u8>, Option<u32>);

#[test]
fn a_reply_that_is_too_long_or_lies_is_refused_at_once_and_in_little_memory() -> Result<()> {
    // No tagged fields, no throttle, and then the number of brokers, plus one, as a varint.
    let claiming = |brokers: &[u8], padding| [&[0; 5], brokers, &vec![1; padding]].concat();
    let sixty_million = [0x81, 0x8e, 0xce, 0x1c];
    let too_many = "has a list of more than 1,000,000 items";
    let cases = [
        (Answer(vec![], Some(300 << 20)), "it has 300.0 MiB, and the limit is 256.0 MiB"),
        (Answer(vec![], Some(u32::MAX)), "the limit is 256.0 MiB"),
        (Answer(claiming(&[0xff, 0xff, 0xff, 0xff, 0x0f], 0), None), too_many),
        (Answer(claiming(&sixty_million, 64 << 20), None), too_many),
        (Answer(claiming(&[3], 4), None), "it is damaged"),
        (Answer(vec![], None), "cannot be read"),
    ];
    for (answer, refusal) in cases {
        assert_exit(&list_groups(greeting(10)?, answer)?, 1, &[refusal]);
    }
    Ok(())
}

#[test]
fn a_broker_that_is_too_old_is_named_as_such() -> Result<()> {
    // Before 2.4, the greeting itself is refused: error 35 and no APIs, in version 0.
    for greeting in [Answer(vec![0, 35, 0, 0, 0, 0], None), greeting(8)?] {
        let output = list_groups(greeting, Answer(vec![], None))?;
        assert_exit(&output, 1, &["too old: Weir needs 2.8 or later"]);
    }
    Ok(())
}

/// Offers Metadata, up to this version.
fn greeting(newest: i16) -> Result<Answer> {
    let metadata =
        ApiVersion::default().with_api_key(ApiKey::Metadata as i16).with_max_version(newest);
    let mut body = Vec::new();
    ApiVersionsResponse::default().with_api_keys(vec![metadata]).encode(&mut body, 3)?;
    Ok(Answer(body, None))
}

/// Runs a command that may have 2 GiB against a broker with these two answers.
fn list_groups(greeting: Answer, metadata: Answer) -> Result<Output> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let address = listener.local_addr()?;
    let answers = Arc::new([greeting, metadata]);
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let answers = answers.clone();
            thread::spawn(move || serve(stream, &answers));
        }
    });
    let script =
        format!("ulimit -d 2097152; weir consumer-groups --list --bootstrap-server {address}");
    let began = Instant::now();
    let output = Weir::new()?.shell(&script, Path::new("/bin"))?;
    // Waiting for the rest of a reply would take 15 seconds.
    assert!(began.elapsed() < Duration::from_secs(14), "{output:?}");
    Ok(output)
}

fn serve(mut stream: TcpStream, [greeting, other]: &[Answer; 2]) -> Result<()> {
    loop {
        let request = read_frame(&mut stream)?;
        let is_greeting = request[4..6] == (ApiKey::ApiVersions as i16).to_be_bytes();
        let Answer(body, claimed) = if is_greeting { greeting } else { other };
        let length = claimed.unwrap_or(u32::try_from(body.len() + 4)?);
        stream.write_all(&[&length.to_be_bytes(), &request[8..12], body].concat())?;
    }
}
