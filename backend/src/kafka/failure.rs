//! Why an item of a request got no result, and what follows from that.

use std::sync::Arc;

use heck::{ToShoutySnakeCase, ToSnakeCase};
use kafka_protocol::{ResponseError, protocol::StrBytes};
use weir_shared::{facts::Gap, ids::BrokerId, kafka::Reply};

pub type Outcome<T> = Result<T, Failure>;

#[derive(Clone, Debug)]
pub struct Failure {
    pub stage: Stage,
    pub error: Option<ResponseError>,
    /// Whom the request was meant for, unless any broker would do.
    pub broker: Option<BrokerId>,
    pub text: Arc<str>,
}

/// How far the request got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// There was nowhere to send it, or no way to say it.
    Unsent,
    /// Not sent, for want of a connection.
    Unreached,
    /// Not sent, since the greeting, TLS or signing in failed in a way that trying again will not mend.
    Denied,
    /// Sent, and then the connection broke or the broker fell silent.
    Lost,
    /// Sent to a broker that is alive, yet gave no result in time.
    Unanswered,
    /// The broker answered with an error.
    Answered,
}

impl Failure {
    pub fn new(stage: Stage, text: impl Into<Arc<str>>) -> Self {
        Self { stage, error: None, broker: None, text: text.into() }
    }

    /// Plain words, followed by Kafka's name for the error.
    pub fn kafka(error: ResponseError, message: Option<&str>) -> Self {
        let message = message.map(|text| text.trim().trim_end_matches('.'));
        let words = match message.filter(|text| !text.is_empty()).or(plain_words(error)) {
            Some(words) => words.to_owned(),
            None => error.to_string().to_snake_case().replace('_', " "),
        };
        let text = format!("{words} ({})", error.to_string().to_shouty_snake_case());
        Self { error: Some(error), ..Self::new(Stage::Answered, text) }
    }

    /// The same cause, for a request that it kept from being sent.
    pub fn unsent(self) -> Self {
        Self { stage: Stage::Unsent, ..self }
    }

    /// The same cause, for a connection that it kept from being made.
    pub fn unreached(self) -> Self {
        Self { stage: Stage::Unreached, ..self }
    }

    pub fn is(&self, error: ResponseError) -> bool {
        self.error == Some(error)
    }

    pub fn is_forbidden(&self) -> bool {
        use ResponseError::*;
        matches!(
            self.error,
            Some(TopicAuthorizationFailed | GroupAuthorizationFailed | ClusterAuthorizationFailed)
        )
    }

    /// Whether a write that failed so may still have changed something.
    pub fn leaves_doubt(&self) -> bool {
        use ResponseError::*;
        match self.stage {
            Stage::Unsent | Stage::Unreached | Stage::Denied => false,
            Stage::Lost | Stage::Unanswered => true,
            Stage::Answered => matches!(
                self.error,
                Some(
                    RequestTimedOut
                        | UnknownServerError
                        | Unknown(_)
                        | NetworkException
                        | KafkaStorageError
                        | NotEnoughReplicasAfterAppend
                        | GroupDeletionFailed
                        // A leader moves its log start first, and may then lose the lead.
                        | NotLeaderOrFollower
                        // Also a coordinator's word for an append that was slow to replicate.
                        | CoordinatorNotAvailable
                        // And for one after which it lost the lead.
                        | NotCoordinator
                        // The broker keeps the directory in mind for a replica yet to come.
                        | ReplicaNotAvailable
                )
            ),
        }
    }
}

/// Turns an error code into a failure.
pub fn check(code: i16) -> Outcome<()> {
    check_with(code, &None)
}

/// Turns an error code into a failure, in the broker's own words if it gave any.
pub fn check_with(code: i16, message: &Option<StrBytes>) -> Outcome<()> {
    ResponseError::try_from_code(code)
        .map_or(Ok(()), |error| Err(Failure::kafka(error, message.as_deref())))
}

impl From<Failure> for Gap {
    fn from(failure: Failure) -> Self {
        match failure.broker.filter(|_| failure.stage != Stage::Unsent) {
            _ if failure.is_forbidden() => Self::Forbidden(failure.text),
            Some(broker) => Self::unknown(format_args!("broker {broker}: {}", failure.text)),
            None => Self::Unknown(failure.text),
        }
    }
}

pub fn reply(outcome: Outcome<()>) -> Reply {
    match outcome {
        Ok(()) => Reply::Accepted,
        Err(failure) if failure.leaves_doubt() => Reply::Unsure(failure.text.to_string()),
        Err(failure) if failure.error.is_none_or(|error| error.is_retriable()) => {
            Reply::NotNow(failure.text.to_string())
        }
        Err(failure) => Reply::Refused(failure.text.to_string()),
    }
}

fn plain_words(error: ResponseError) -> Option<&'static str> {
    use ResponseError::*;
    Some(match error {
        UnknownServerError => "the broker met an unexpected error; its log says more",
        OffsetOutOfRange => "the offset is outside the log",
        UnknownTopicOrPartition => "the topic or partition does not exist",
        UnknownTopicId => "no topic has this id",
        LeaderNotAvailable => "the partition has no leader",
        NotLeaderOrFollower => "the broker no longer leads the partition",
        OffsetNotAvailable => "the partition's new leader is still catching up",
        ReplicaNotAvailable => "the broker holds no replica of the partition yet",
        RequestTimedOut => "Kafka did not finish in time",
        CoordinatorLoadInProgress => "the coordinator is still loading its groups",
        CoordinatorNotAvailable => "the group's coordinator is not available",
        NotCoordinator => "the broker no longer coordinates the group",
        NotController => "the broker is not the controller",
        UnknownMemberId | NonEmptyGroup => "the group has members",
        RebalanceInProgress => "the group is rebalancing",
        GroupIdNotFound => "the group does not exist, or is of another kind",
        GroupSubscribedToTopic => "a member of the group still reads the topic",
        OffsetMetadataTooLarge => "the commit's metadata is too long",
        InvalidTopicException => "the topic is internal, or its name is not allowed",
        PolicyViolation => "a policy of the topic or cluster forbids it",
        TopicAuthorizationFailed => "Kafka's ACLs do not allow this on the topic",
        GroupAuthorizationFailed => "Kafka's ACLs do not allow this on the group",
        ClusterAuthorizationFailed => "Kafka's ACLs do not allow this on the cluster",
        NoReassignmentInProgress => "the partition is not moving",
        TopicDeletionDisabled => {
            "the controller runs with delete.topic.enable=false; restart it with true, or delete the records instead"
        }
        ThrottlingQuotaExceeded => "the quota for creating and deleting partitions is used up",
        UnsupportedForMessageFormat => "the topic's message.format.version is too old for that",
        LogDirNotFound => "the broker has no such log directory",
        KafkaStorageError => "the broker's disk has failed or is offline",
        UnsupportedVersion => "this version of Kafka cannot do that",
        _ => return None,
    })
}
