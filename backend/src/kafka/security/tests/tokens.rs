use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use futures::FutureExt;
use secrecy::ExposeSecret;
use tokio::time::{sleep, timeout};

use super::{
    SECRET, assert_says,
    peer::{Party, serve},
    settings,
};
use crate::kafka::{ConnectionSettings, Kafka, security::Credentials};

const OAUTH: &str = "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=OAUTHBEARER";
const JAAS: &str =
    "sasl.jaas.config=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required";

/// Settings for an HTTPS endpoint that gives these replies in turn, and the requests that it got.
fn endpoint(replies: &[(u16, &str)], more: &str) -> (ConnectionSettings, Arc<Mutex<Vec<String>>>) {
    let replies: Vec<_> = replies.iter().map(|&(status, body)| (status, body.to_owned())).collect();
    let requests = Arc::new(Mutex::new(Vec::new()));
    let (server, log) = (Party::new("localhost", 1, None), requests.clone());
    let address = serve(server.acceptor(), move |request| {
        let mut log = log.lock().unwrap();
        let (status, body) = &replies[log.len()];
        log.push(request.to_owned());
        let head = format!("Location: /elsewhere\r\nContent-Length: {}", body.len());
        format!("HTTP/1.1 {status} -\r\n{head}\r\n\r\n{body}")
    });
    let file = format!(
        "{OAUTH}\nsasl.oauthbearer.token.endpoint.url=https://{address}/token?key={SECRET}
sasl.oauthbearer.client.id=weir\nsasl.oauthbearer.client.secret={SECRET} +\n{}",
        more.replace("CA", &server.inline())
    );
    (settings("a:1", &file), requests)
}

async fn token(settings: &ConnectionSettings) -> Result<String, String> {
    match &settings.security.sasl.as_ref().unwrap().credentials {
        Credentials::Bearer { tokens, .. } => Ok(tokens.get().await?.value.expose_secret().into()),
        Credentials::Password { .. } => panic!("no tokens"),
    }
}

#[tokio::test]
async fn an_https_endpoint_is_trusted_as_either_client_would_be_told() {
    let granted = [(200, r#"{"access_token":"opaque","expires_in":"60"}"#)];
    let java = format!(
        "sasl.oauthbearer.header.urlencode=true\n{JAAS} ssl.truststore.certificates=\"CA\";"
    );
    for (more, sent) in [("https.ca.pem=CA", " +"), (&java, "+%2B")] {
        let (settings, requests) = endpoint(&granted, more);
        assert_eq!(token(&settings).await.unwrap(), "opaque");
        let basic = BASE64_STANDARD.encode(format!("weir:{SECRET}{sent}"));
        assert!(requests.lock().unwrap()[0].contains(&format!("Basic {basic}\r")));
    }
    let (settings, requests) = endpoint(&granted, "");
    assert_says(&token(&settings).await.unwrap_err(), "has a certificate that is not trusted");
    assert!(requests.lock().unwrap().is_empty());
}

#[tokio::test]
async fn a_failing_endpoint_is_asked_once_and_not_quoted() {
    let echo = format!(r#"{{"error":"invalid_client","error_description":"not {SECRET}"}}"#);
    for (reply, said) in [
        ((401, &*echo), "rejects the client \"weir\" (401 Unauthorized, invalid_client)"),
        ((307, ""), "gave no token (307"),
        ((200, "<html>"), "gave no token (200"),
        ((200, r#"{"access_token":"a\u0001b"}"#), "characters that no token has"),
    ] {
        let (settings, requests) = endpoint(&[reply, reply], "https.ca.pem=CA");
        assert_says(&token(&settings).await.unwrap_err(), said);
        assert_says(&token(&settings).await.unwrap_err(), said);
        assert_eq!(requests.lock().unwrap().len(), 1);
    }
}

#[tokio::test]
async fn a_token_serves_out_its_time_while_the_endpoint_is_down() {
    let replies = [(200, r#"{"access_token":"only","expires_in":6}"#), (503, ""), (503, "")];
    let (settings, requests) = endpoint(&replies, "https.ca.pem=CA");
    let mut last = token(&settings).await;
    let mut served_after_failure = false;
    while last.is_ok() {
        assert_eq!(last.unwrap(), "only");
        served_after_failure |= requests.lock().unwrap().len() > 1;
        sleep(Duration::from_millis(50)).await;
        last = token(&settings).await;
    }
    assert!(served_after_failure);
    assert_says(&last.unwrap_err(), "503");
}

#[tokio::test]
async fn nobody_with_a_token_waits_for_its_renewal() {
    let replies = [
        (200, r#"{"access_token":"old","expires_in":3}"#),
        (200, r#"{"access_token":"new","expires_in":60}"#),
    ];
    let (settings, requests) = endpoint(&replies, "https.ca.pem=CA");
    assert_eq!(token(&settings).await.unwrap(), "old");
    sleep(Duration::from_secs(2)).await;
    // The renewal cannot have ended, since nothing has yielded to it.
    assert_eq!(token(&settings).now_or_never(), Some(Ok("old".into())));
    let renewed = async {
        while token(&settings).await.unwrap() != "new" {
            sleep(Duration::from_millis(10)).await;
        }
    };
    timeout(Duration::from_secs(10), renewed).await.unwrap();
    assert_eq!(requests.lock().unwrap().len(), 2);
}

#[tokio::test]
async fn a_failure_is_remembered_though_its_caller_has_left() {
    let (settings, requests) = endpoint(&[(503, ""), (500, "")], "https.ca.pem=CA");
    assert_eq!(token(&settings).now_or_never(), None);
    assert_says(&token(&settings).await.unwrap_err(), "503");
    assert_eq!(requests.lock().unwrap().len(), 1);
}

#[tokio::test]
async fn a_late_rejection_hides_its_own_token_and_spares_a_newer_one() {
    let first = format!(r#"{{"access_token":"{SECRET}"}}"#);
    let replies = [(200, &*first), (200, r#"{"access_token":"newer"}"#), (503, "")];
    let (settings, _) = endpoint(&replies, "https.ca.pem=CA");
    let sasl = settings.security.sasl.as_ref().unwrap();
    let (_, sent) = sasl.session().await.unwrap();
    for _connection in 0..2 {
        assert_says(&sasl.rejection(&sent, &format!("bad {SECRET}")), "bad (not shown)");
        assert_eq!(token(&settings).await.unwrap(), "newer");
    }
}

#[tokio::test]
async fn extensions_go_with_the_token_or_the_client_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "from-a-file\n").unwrap();
    let url = format!("sasl.oauthbearer.token.endpoint.url=file://{}", file.path().display());
    let java = format!("{JAAS} extension_logicalCluster='lkc-1' extension_pool=\"p=2\";");
    for spelling in [&java, "sasl.oauthbearer.extensions=logicalCluster=lkc-1, pool=p=2"] {
        let settings = settings("a:1", &format!("{OAUTH}\n{url}\n{spelling}"));
        let (mut session, _) = settings.security.sasl.as_ref().unwrap().session().await.unwrap();
        let mut message = Vec::new();
        session.step(None, &mut message).unwrap();
        let expected = "n,,|logicalCluster=lkc-1|pool=p=2|auth=Bearer from-a-file||";
        assert_eq!(String::from_utf8(message).unwrap(), expected.replace('|', "\x01"));
        assert_says(&Kafka::new(settings).check_records().await.unwrap_err(), "extensions");
    }
}
