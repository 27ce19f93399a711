//! Changing settings. Never through AlterConfigs, which deletes every override it is not told of.

use std::{collections::BTreeMap, ops::RangeInclusive};

use kafka_protocol::{
    messages::{
        IncrementalAlterConfigsRequest,
        incremental_alter_configs_request::{AlterConfigsResource, AlterableConfig},
    },
    protocol::StrBytes,
};
use rustc_hash::FxHashMap;
use weir_shared::kafka::Resource;

use super::{CONTROLLER_RECORDS, Queue, Results, send_merged};
use crate::kafka::{
    call::{Answers, Batch, Call, Response},
    failure::{Outcome, check_with},
    round::Round,
    routes::Route,
    wire,
};

type Values = BTreeMap<String, Option<String>>;

pub struct Configure {
    pub resource: Resource,
    pub values: Values,
}

/// Writes to one resource become one entry, in which the last value of a key wins.
pub(super) async fn configure(round: &Round<'_>, queue: Queue<Configure>) -> Results {
    let mut merged = FxHashMap::<Resource, (Vec<usize>, Values)>::default();
    for (index, item) in queue.indexes.into_iter().zip(queue.items) {
        let (indexes, values) = merged.entry(item.resource).or_default();
        indexes.push(index);
        values.extend(item.values);
    }
    let merged = merged.into_iter();
    let merged =
        merged.map(|(resource, (indexes, values))| (indexes, Configure { resource, values }));
    send_merged(round, merged.collect()).await
}

impl Call for Configure {
    type Request = IncrementalAlterConfigsRequest;
    type Key = (i8, StrBytes);
    type Output = ();
    const VERSIONS: RangeInclusive<i16> = 1..=1;
    const WRITES: bool = true;

    fn route(&self) -> Route<'_> {
        match self.resource {
            Resource::Broker(broker) => Route::Broker(broker),
            Resource::Topic(_) | Resource::ClusterDefault => Route::Controller,
        }
    }

    fn key(&self) -> Self::Key {
        wire::resource(&self.resource)
    }

    fn capacity(_: i16) -> usize {
        CONTROLLER_RECORDS
    }

    fn weight(&self) -> usize {
        self.values.len()
    }

    fn request(batch: &Batch<Self>) -> Outcome<Self::Request> {
        const SET: i8 = 0;
        const DELETE: i8 = 1;
        let resources = batch.items.iter().map(|item| {
            let configs = item.values.iter().map(|(key, value)| {
                AlterableConfig::default()
                    .with_name(wire::text(key))
                    .with_config_operation(if value.is_some() { SET } else { DELETE })
                    .with_value(value.as_deref().map(wire::text))
            });
            let (kind, name) = item.key();
            AlterConfigsResource::default()
                .with_resource_type(kind)
                .with_resource_name(name)
                .with_configs(configs.collect())
        });
        Ok(IncrementalAlterConfigsRequest::default().with_resources(resources.collect()))
    }

    fn answers(_: &Batch<Self>, response: Response<Self>) -> Answers<Self> {
        let results = response.responses.into_iter().map(|one| {
            ((one.resource_type, one.resource_name), check_with(one.error_code, &one.error_message))
        });
        Ok(results.collect())
    }
}
