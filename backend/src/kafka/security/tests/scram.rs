use super::{SECRET, settings};

#[tokio::test]
async fn a_proof_is_given_only_for_iterations_that_kafka_stores() {
    let file = format!(
        "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=SCRAM-SHA-256
sasl.username=weir\nsasl.password={SECRET}"
    );
    let settings = settings("a:1", &file);
    for (iterations, is_taken) in [(4095, false), (4096, true), (16384, true), (16385, false)] {
        let (mut session, _) = settings.security.sasl.as_ref().unwrap().session().await.unwrap();
        let (mut first, mut proof) = (Vec::new(), Vec::new());
        session.step(None, &mut first).unwrap();
        let first = String::from_utf8(first).unwrap();
        let (_, nonce) = first.split_once(",r=").unwrap();
        let challenge = format!("r={nonce}broker,s=c2FsdA==,i={iterations}");
        let step = session.step(Some(challenge.as_bytes()), &mut proof);
        assert_eq!((step.is_ok(), !proof.is_empty()), (is_taken, is_taken), "{iterations}");
    }
}
