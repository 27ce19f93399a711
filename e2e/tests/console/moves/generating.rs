//! Generating moves, on a cluster of its own: a drain touches every topic, and racks need declaring.

use weir_e2e::Cluster;

use super::*;

#[test]
fn generated_moves_respect_racks_and_move_as_little_as_they_can() -> Result<()> {
    let cluster = Cluster::builder().brokers(4).racks(&["odd", "even"]).start()?;
    let console = Console::start(&cluster.bootstrap())?;
    let racked = Racked { kafka: cluster.witness(), console: &console };
    racked.spreads().context("spreading")?;
    racked.changes_the_replication_factor().context("changing the replication factor")?;
    racked.drains().context("draining")
}

struct Racked<'a> {
    kafka: &'a Witness,
    console: &'a Console,
}

impl Racked<'_> {
    fn spreads(&self) -> Result<()> {
        // Sixteen replicas on three brokers. Two partitions are within one rack.
        let mut before: [&[i32]; 8] = [&[1, 2]; 8];
        before[6..].fill(&[1, 3]);
        self.kafka.create_topic(NewTopic::on("spread", &before))?;
        self.kafka.produce_each("spread", 10)?;
        let spread =
            |brokers: &[i32]| json!({ "spread": { "topics": ["spread"], "brokers": brokers } });

        let after = &self.carry_out(&self.plan(spread(&[1, 2, 3, 4]))?)?["spread"];
        let held = |broker| after.iter().filter(|replicas| replicas.contains(&broker)).count();
        assert_eq!([1, 2, 3, 4].map(held), [4; 4], "{after:?}");
        assert!(after.iter().all(|replicas| spans_racks(replicas)), "{after:?}");
        // Broker 3 lacked two, and broker 4 four.
        assert_eq!(arrivals(&before, after), 6, "{after:?}");

        let again = self.plan(spread(&[1, 2, 3, 4]))?;
        assert_eq!(again.each("/after"), again.each("/before"));
        assert_eq!(self.plan(spread(&[1]))?.notes(), ["!too-few-brokers"; 8]);
        Ok(())
    }

    fn changes_the_replication_factor(&self) -> Result<()> {
        let (thin, thick): ([&[i32]; 3], [&[i32]; 2]) =
            ([&[1], &[2], &[3]], [&[1, 3, 2], &[2, 1, 4]]);
        self.kafka.create_topics(&[NewTopic::on("thin", &thin), NewTopic::on("thick", &thick)])?;
        let factor = |replicas| json!({ "replication-factor": { "topics": ["thin", "thick"], "replicas": replicas } });
        assert_eq!(self.plan(factor(5))?.notes(), ["!too-few-brokers"; 5]);

        let after = self.carry_out(&self.plan(factor(2))?)?;
        assert_eq!(after["thick"], [[1, 2], [2, 1]]);
        for (before, after) in thin.iter().zip(&after["thin"]) {
            assert!(after.len() == 2 && after[0] == before[0] && spans_racks(after), "{after:?}");
        }
        Ok(())
    }

    fn drains(&self) -> Result<()> {
        // Broker 4 is the fullest by far, and yet the only other one in the rack of broker 2.
        self.kafka.create_topic(NewTopic::on("ballast", &[&[4][..]; 30]))?;
        self.kafka.create_topic(NewTopic::on("drained", &[&[2, 1], &[3, 2], &[1, 4]]))?;
        self.kafka.produce_sized("drained", 0, 300, 10_000)?;
        let before = self.assignments()?;
        let loads = self.loads()?;
        let size = self.kafka.replicas("drained")?[0].size;

        let plan = self.plan(json!({ "drain": [2] }))?;
        assert_eq!(plan["brokers"], loads);
        let is_the_big_one = |item: &&Value| {
            item["subject"]["replicas"] == json!({ "topic": "drained", "partition": 0 })
        };
        let item = elements(&plan["items"]).iter().find(is_the_big_one).context("no item")?;
        assert_eq!(item["bytes"], size);

        let review = self.console.cli(["reassign-partitions", "--drain", "2", "--dry-run"])?;
        assert_exit(&review, 0, &["copying about 2.8 MiB"]);

        let after = self.carry_out(&plan)?;
        for (then, now) in elements(&loads).iter().zip(elements(&self.loads()?)) {
            let figures = [&then["id"], &then["replicas"], &now["replicas"]].map(Value::to_string);
            let row = printed_row(&review, &figures.each_ref().map(String::as_str));
            let sizes = [then, now].map(|load| load["bytes"].as_u64() > Some(size / 2));
            assert_eq!([row[4], row[6]].map(|unit| unit == "MiB"), sizes, "{row:?}");
        }
        assert_eq!(after["drained"], [[4, 1], [3, 4], [1, 4]]);
        for (topic, before) in &before {
            let on_2 = before.iter().filter(|replicas| replicas.contains(&2)).count();
            assert_eq!(arrivals(before, &after[topic]), on_2, "{topic}");
            for (before, after) in before.iter().zip(&after[topic]) {
                assert!(!after.contains(&2) && after.len() == before.len(), "{topic}: {after:?}");
                assert!(spans_racks(after) || !spans_racks(before), "{topic}: {after:?}");
            }
        }
        assert_eq!(self.kafka.read("drained", 0)?.len(), 300);
        assert_eq!(self.plan(json!({ "drain": [2] }))?["items"], json!([]));
        Ok(())
    }

    fn plan(&self, purpose: Value) -> Result<Plan> {
        let request = json!({ "generate-moves": { "purpose": purpose, "throttle": SPRINT } });
        Ok(Plan(self.console.post("/api/v1/clusters/default/plans", request)?.success()?))
    }

    /// Applies the plan, and waits until its moves have ended as reviewed and its throttles are gone.
    fn carry_out(&self, plan: &Plan) -> Result<Assignments> {
        let mut expected = self.assignments()?;
        for item in elements(&plan["items"]) {
            let Some(at) = item["subject"].get("replicas") else { continue };
            let partition: usize = serde_json::from_value(at["partition"].clone())?;
            expected.get_mut(text(&at["topic"])).context("no topic")?[partition] =
                serde_json::from_value(item["after"]["replicas"].clone())?;
        }
        let path = format!("/api/v1/plans/{}/apply?wait=60", plan.id());
        let run = self.console.post(&path, json!({}))?.success()?;
        assert_eq!(run["verdict"], "succeeded", "{}", run["results"]);
        eventually("the reviewed assignment", || Ok(self.assignments()? == expected))?;
        await_throttles(self.kafka, &[].into())?;
        eventually("broker 4 to lose its throttle", || {
            Ok(self.kafka.overrides(Resource::Broker(4))?.is_empty())
        })?;
        Ok(expected)
    }

    fn assignments(&self) -> Result<Assignments> {
        let of = |topic: String| Ok((topic.clone(), self.kafka.assignment(&topic)?));
        self.kafka.topics()?.into_iter().map(of).collect()
    }

    /// What each broker has on its disks, once those that a move has left are gone.
    fn loads(&self) -> Result<Value> {
        let expected: usize = self.assignments()?.values().flatten().map(Vec::len).sum();
        let mut replicas = Vec::new();
        eventually("replicas that have left to be deleted", || {
            replicas.clear();
            for topic in self.kafka.topics()? {
                replicas.extend(self.kafka.replicas(&topic)?);
            }
            Ok(replicas.len() == expected)
        })?;
        let load = |id| {
            let sizes = || replicas.iter().filter(|one| one.broker == id).map(|one| one.size);
            json!({ "id": id, "replicas": sizes().count(), "bytes": sizes().sum::<u64>() })
        };
        Ok((1..=4).map(load).collect())
    }
}

type Assignments = BTreeMap<String, Vec<Vec<i32>>>;

fn spans_racks(replicas: &[i32]) -> bool {
    [0, 1].iter().all(|rack| replicas.iter().any(|broker| broker % 2 == *rack))
}

/// How many replicas have to be copied.
fn arrivals(before: &[impl AsRef<[i32]>], after: &[Vec<i32>]) -> usize {
    let new = |(before, after): (&[i32], &Vec<i32>)| {
        after.iter().filter(|broker| !before.contains(broker)).count()
    };
    before.iter().map(AsRef::as_ref).zip(after).map(new).sum()
}
