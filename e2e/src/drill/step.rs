//! The steps of an operation, as the requests of a clean run show them.

use std::fmt;

use kafka_protocol::messages::ApiKey;

use crate::proxy::Api;

/// One request of a run.
#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    /// The first read, before anything is written.
    Recheck,
    Call(Call),
    /// The first read after the call, with which its verification begins.
    After(Call),
}

/// The `nth` request of its kind, from 1: a write, or the first fetch of records.
#[derive(Clone, Copy, PartialEq)]
pub struct Call {
    api: i16,
    nth: usize,
}

impl Step {
    /// `requests` are API keys.
    pub fn all_in(requests: &[i16]) -> Vec<Self> {
        let mut steps = vec![Self::Recheck];
        for (index, &api) in requests.iter().enumerate() {
            let call = Call { api, nth: count(&requests[..=index], api) };
            if is_write(api) || (api == Api::Fetch as i16 && call.nth == 1) {
                steps.push(Self::Call(call));
            } else if let Some(&Self::Call(last)) = steps.last().filter(|_| is_read(api)) {
                steps.extend(is_write(last.api).then_some(Self::After(last)));
            }
        }
        steps
    }

    /// Whether the last of `requests` is this step, unless an earlier one was.
    pub fn has_come(self, requests: &[i16]) -> bool {
        let is_a_read = requests.last().copied().is_some_and(is_read);
        match self {
            Self::Recheck => is_a_read,
            Self::Call(Call { api, nth }) => count(requests, api) == nth,
            Self::After(Call { api, nth }) => is_a_read && count(requests, api) >= nth,
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Recheck => f.write_str("recheck"),
            Self::Call(call) => write!(f, "{}.{}", name(call.api), call.nth),
            Self::After(call) => write!(f, "after-{}", Self::Call(*call)),
        }
    }
}

/// Whatever is not known to be harmless, so that a new kind of write needs no line here.
fn is_write(api: i16) -> bool {
    !is_read(api) && api != ApiKey::ApiVersions as i16
}

fn is_read(api: i16) -> bool {
    let name = name(api);
    ["Describe", "List", "Fetch", "Find", "Get", "Metadata", "OffsetForLeaderEpoch"]
        .iter()
        .any(|word| name.contains(word))
}

fn name(api: i16) -> String {
    ApiKey::try_from(api).map_or_else(|()| api.to_string(), |key| format!("{key:?}"))
}

fn count(requests: &[i16], api: i16) -> usize {
    requests.iter().filter(|other| **other == api).count()
}
