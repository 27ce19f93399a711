//! The client for records, which is librdkafka, on the admin client's settings.

use std::{
    sync::Mutex,
    time::{Duration, Instant},
};

use rdkafka::{
    ClientConfig, ClientContext,
    consumer::{BaseConsumer, Consumer, ConsumerContext},
    error::KafkaError,
};

use super::{ConnectionSettings, lock, round::TIME_LIMIT};

/// Connects and fetches metadata. It names no topic and no group, so it creates and joins nothing.
pub fn check(settings: &ConnectionSettings) -> Result<(), String> {
    let consumer: BaseConsumer<Context> = ClientConfig::new()
        .set("bootstrap.servers", settings.bootstrap())
        .create_with_context(Context::default())
        .map_err(|error| error.to_string())?;
    let began = Instant::now();
    while let Err(error) = consumer.fetch_metadata(None, Duration::from_secs(1)) {
        while consumer.poll(Duration::ZERO).is_some() {}
        if let Some(reason) = lock(&consumer.context().reason).take() {
            return Err(reason);
        }
        if began.elapsed() > TIME_LIMIT {
            return Err(error.to_string());
        }
    }
    Ok(())
}

#[derive(Default)]
struct Context {
    reason: Mutex<Option<String>>,
}

impl ClientContext for Context {
    fn error(&self, _: KafkaError, reason: &str) {
        lock(&self.reason).get_or_insert_with(|| reason.into());
    }
}

impl ConsumerContext for Context {}
