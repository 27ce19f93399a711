//! A cluster as plain facts: one topic, and whatever a test adds.

use std::sync::Arc;

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::json;
use weir_shared::{
    access::Reach,
    facts::Facts,
    ids::*,
    kafka::*,
    memory::Memory,
    ops::{Context, Draft, Operation, Policy, Request, undo::Undo},
    plan::Item,
    run::{Run, Tally},
    steps::{Action, Halt},
};

/// `WEIR_SEED` chooses other cases, and `WEIR_ROUNDS` says how many.
pub fn seeded() -> ProptestConfig {
    let setting = |name| std::env::var(name).ok().map(|text| text.parse::<u32>().expect(name));
    let cases = setting("WEIR_ROUNDS").unwrap_or(500);
    ProptestConfig {
        rng_seed: RngSeed::Fixed(setting("WEIR_SEED").unwrap_or(1).into()),
        failure_persistence: None,
        max_global_rejects: cases.saturating_mul(2),
        ..ProptestConfig::with_cases(cases)
    }
}

/// Mostly small, so that values collide, and sometimes at the limit of 64 bits.
pub fn offsets() -> impl Strategy<Value = i64> {
    prop_oneof![4 => 0..20i64, 1 => 0..=i64::MAX, 1 => Just(i64::MAX)]
}

pub fn logs() -> impl Strategy<Value = Log> {
    (offsets(), offsets()).prop_map(|(a, b)| Log { start: Offset(a.min(b)), end: Offset(a.max(b)) })
}

pub fn topic() -> TopicName {
    "orders".into()
}

pub fn at(partition: usize) -> TopicPartition {
    topic().partition(PartitionId(partition as i32))
}

pub struct World(pub Facts);

impl World {
    /// Brokers 1 to `racks.len()`, and the topic with these replicas.
    pub fn new(racks: &[u8], replicas: &[Vec<BrokerId>]) -> Self {
        let mut facts = Facts::default();
        let broker = |(id, rack): (i32, &u8)| Broker {
            id: BrokerId(id),
            address: String::new(),
            rack: Some(rack.to_string()),
        };
        let brokers: Vec<_> = (1..).zip(racks).map(broker).collect();
        for Broker { id, .. } in &brokers {
            let held = replicas.iter().enumerate().filter(|(_, replicas)| replicas.contains(id));
            let replicas = held
                .map(|(index, _)| (at(index), StoredReplica { dir: "/d".into(), bytes: 1 }))
                .collect();
            facts.log_dirs.answer(*id, Ok(Arc::new(LogDirs { replicas, ..LogDirs::default() })));
        }
        let partition = |(id, replicas): (i32, &Vec<BrokerId>)| Partition {
            id: PartitionId(id),
            leader: replicas.first().copied(),
            replicas: replicas.clone(),
            in_sync: replicas.clone(),
        };
        let partitions = (0..).zip(replicas).map(partition).collect();
        facts.cluster.answer(
            (),
            Ok(Cluster {
                id: "id".into(),
                brokers,
                rights: Rights::default(),
                has_zookeeper: false,
            }),
        );
        facts.topic_names.answer((), Ok(vec![topic()]));
        facts.topics.answer(
            topic(),
            Ok(Some(Topic { id: Some("first".into()), internal: false, partitions })),
        );
        facts.settings.answer(Resource::Topic(topic()), Ok(Settings::default()));
        facts.few_settings.answer(Resource::Topic(topic()), Ok(Settings::default()));
        facts.group_list.answer((), Ok(GroupList::default()));
        facts.moves.answer((), Ok(Moves::default()));
        facts.memory.answer((), Ok(Memory::default()));
        Self(facts)
    }

    pub fn with_logs(logs: &[Log]) -> Self {
        let mut world = Self::new(&[0], &vec![vec![BrokerId(1)]; logs.len()]);
        logs.iter().enumerate().for_each(|(index, log)| world.set_log(index, *log));
        world
    }

    pub fn set_log(&mut self, partition: usize, log: Log) {
        for (position, offset) in
            [(Position::Start, log.start), (Position::End, log.end), (Position::StableEnd, log.end)]
        {
            self.0
                .marks
                .answer((at(partition), position), Ok(Some(Mark { offset, timestamp: None })));
        }
    }

    /// An empty group with these commits.
    pub fn set_group(&mut self, id: &GroupId, commits: Commits) {
        let group = Group { kind: GroupKind::Classic, state: "Empty".into(), members: vec![] };
        self.0.groups.answer(id.clone(), Ok(Some(group)));
        self.0.commits.answer(id.clone(), Ok(commits));
    }

    pub fn plan(&self, request: &impl Operation) -> Draft {
        let context = Context {
            plan: "plan".into(),
            backup_lifetime: Ok(3600),
            cluster: "test".into(),
            now: Timestamp(1000),
            read_at: Timestamp(1000),
            policy: Policy::default(),
        };
        request.plan(&self.0, &context).expect("the request is valid")
    }

    /// Plans the undo of a run that carried all of `draft` out.
    pub fn undo(&mut self, request: impl Into<Request>, draft: &Draft) -> Draft {
        self.0.runs.answer("run".into(), Ok(Some(finished_run(request.into(), draft))));
        self.plan(&Undo { run: "run".into(), into: None })
    }

    /// What each step would send now, with the index of its item.
    pub fn prepare(&self, draft: &Draft) -> Vec<(usize, Result<Option<Write>, Halt>)> {
        draft.steps.iter().map(|step| (step.item, step.action.prepare(&self.0))).collect()
    }
}

fn finished_run(request: Request, draft: &Draft) -> Run {
    let result = |item: &Item| json!({ "subject": item.subject, "outcome": if item.is_change() { "verified" } else { "unchanged" } });
    let plan = json!({
        "id": "plan", "cluster": "test", "cluster_id": "id", "author": "", "created_at": 0, "expires_at": 0,
        "request": request, "title": "", "notes": [], "items": draft.items,
        "claim": { "right": "reset-offsets", "reach": Reach::default() }, "needs_approval": false,
    });
    let run = json!({
        "id": "run", "actor": "", "via": "local", "state": "finished", "tally": Tally::default(), "started_at": 0,
        "accepted_risks": [], "notes": [], "results": draft.items.iter().map(result).collect::<Vec<_>>(), "plan": plan,
    });
    serde_json::from_value(run).expect("a run")
}
