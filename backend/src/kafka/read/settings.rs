//! The settings of topics and brokers.

use std::ops::RangeInclusive;

use kafka_protocol::{
    messages::{DescribeConfigsRequest, describe_configs_request::DescribeConfigsResource},
    protocol::StrBytes,
};
use weir_shared::kafka::{Resource, Setting, Settings, Source};

use crate::kafka::{
    call::{Answers, Batch, Call, Response},
    failure::{Outcome, check_with},
    routes::Route,
    wire,
};

/// All of them, or only [`Resource::few_keys`].
pub struct DescribeSettings<const ALL: bool>(pub Resource);

impl<const ALL: bool> Call for DescribeSettings<ALL> {
    type Request = DescribeConfigsRequest;
    type Key = (i8, StrBytes);
    type Output = Settings;
    const VERSIONS: RangeInclusive<i16> = 4..=4;
    const WRITES: bool = false;

    fn route(&self) -> Route<'_> {
        match self.0 {
            Resource::Broker(broker) => Route::Broker(broker),
            Resource::Topic(_) | Resource::ClusterDefault => Route::Any,
        }
    }

    fn key(&self) -> Self::Key {
        wire::resource(&self.0)
    }

    fn capacity(_: i16) -> usize {
        1_000
    }

    fn request(batch: &Batch<Self>) -> Outcome<Self::Request> {
        let resources = batch.items.iter().map(|item| {
            let (kind, name) = item.key();
            let few = || item.0.few_keys().iter().map(|key| StrBytes::from(*key)).collect();
            DescribeConfigsResource::default()
                .with_resource_type(kind)
                .with_resource_name(name)
                .with_configuration_keys((!ALL).then(few))
        });
        Ok(DescribeConfigsRequest::default().with_resources(resources.collect()))
    }

    fn answers(_: &Batch<Self>, response: Response<Self>) -> Answers<Self> {
        let results = response.results.into_iter().map(|result| {
            let settings = result.configs.iter().map(|config| {
                let value = config.value.as_deref().map(str::to_owned);
                (
                    config.name.as_str().to_owned(),
                    Setting { value, source: source(config.config_source) },
                )
            });
            let checked = check_with(result.error_code, &result.error_message);
            let settings = checked.map(|()| Settings(settings.collect()));
            ((result.resource_type, result.resource_name), settings)
        });
        Ok(results.collect())
    }
}

fn source(code: i8) -> Source {
    match code {
        1 => Source::Topic,
        2 => Source::Broker,
        3 => Source::ClusterDefault,
        4 => Source::Static,
        _ => Source::Default,
    }
}
