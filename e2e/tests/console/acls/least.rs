//! The ACLs that the manual lists are enough, and none of them can be done without.

use anyhow::{Context, bail, ensure};
use weir_e2e::Witness;
use weir_e2e::secured::Secured;
use weir_e2e::witness::Acl;

use super::table::{Row, rows};
use super::{Limited, group, topic};
use crate::moves::{LEADER_LIST, LEADER_RATE};
use crate::support::*;

/// One test, since the brokers' throttles belong to the whole cluster.
#[test]
fn each_row_of_the_manuals_table_is_enough_and_has_nothing_to_spare() -> Result<()> {
    let kafka = Secured::shared()?.cluster.witness();
    // Whether this group reads a topic is told only to those who may describe its own.
    let bystander = Consumer::consumer_protocol(&unique("group"), &[&topic(kafka)?]);
    let _bystander = kafka.start_consumer(bystander)?;
    let (in_turn, together): (Vec<_>, Vec<_>) = rows()?.into_iter().partition(Row::has_throttles);
    ensure!(!in_turn.is_empty() && !together.is_empty(), "the table was not read");
    let prove = |row: &Row| match row.purpose {
        "View everything" => prove_view(kafka, row).context(row.purpose),
        "Read records" => prove_reading(kafka, row).context(row.purpose),
        _ => prove_change(kafka, row).context(row.purpose),
    };
    at_once(&together, prove)?;
    for row in &in_turn {
        prove(row)?;
        kafka.clear_moves()?;
    }
    Ok(())
}

fn prove_view(kafka: &Witness, row: &Row) -> Result<()> {
    let topic = topic(kafka)?;
    let group = group(kafka, &[&topic])?;
    let acls = row.acls(&topic, &group);
    let pages = [&format!("/topics/{topic}"), &format!("/groups/{group}")];
    let lists = ["", "/topics", "/groups", "/moves", "/disk-moves"];
    let all_read_by = |weir: &Limited| -> Result<String> {
        let paths = pages.map(String::as_str).into_iter().chain(lists);
        paths.map(|path| Ok(weir.get(path)?.text)).collect()
    };
    for removed in &acls {
        let seen = all_read_by(&Limited::to(&without(&acls, removed))?)?;
        assert_mentions(&seen, &["forbidden", &format!("lacks {} on", removed.operation)]);
    }
    let weir = Limited::to(&acls)?;
    let seen = all_read_by(&weir)?;
    ensure!(!seen.contains("forbidden"), "{seen}");
    let page = weir.get(pages[0])?.success()?;
    assert_eq!(page["summary"]["records"], 3);
    assert_eq!(page["summary"]["bytes"], kafka.replicas(&topic)?[0].size);
    assert_eq!(page["settings"]["cleanup.policy"]["value"], "delete");
    assert_eq!(column(&page["groups"], "/name"), json!([group]));
    Ok(())
}

fn prove_reading(kafka: &Witness, row: &Row) -> Result<()> {
    let topic = topic(kafka)?;
    let (acls, weir) = (row.acls(&topic, ""), Limited::to(&[])?);
    let route = format!("/api/v1/clusters/default/topics/{topic}/records");
    let read = || weir.console.post(&route, json!({}));
    assert_problem(&read()?, 403, "forbidden", &[]);
    weir.allow(&acls.iter().filter_map(implied_by).collect::<Vec<_>>())?;
    assert_problem(&read()?, 403, "forbidden", &["Read on the topic"]);
    weir.allow(&acls)?;
    assert_eq!(column(&read()?.success()?["records"], "/offset"), json!([0, 1, 2]));
    Ok(())
}

fn prove_change(kafka: &Witness, row: &Row) -> Result<()> {
    let topic = topic(kafka)?;
    let group = group(kafka, &[&topic])?;
    let case = Case::arrange(kafka, row.purpose, &topic, &group)?;
    let (acls, before) = (row.acls(&topic, &group), state(kafka, &topic, &group)?);
    let weir = Limited::to(&[])?;
    for removed in &acls {
        weir.allow(&without(&acls, removed))?;
        case.expect_forbidden(&weir, "").with_context(|| format!("without {removed:?}"))?;
        // Able to read all that it could before, Weir must still know that it may not write.
        if let Some(implied) = implied_by(removed) {
            weir.allow(&[without(&acls, removed), vec![implied]].concat())?;
            let named = format!("Grant Weir's principal {} on", removed.operation);
            case.expect_forbidden(&weir, &named)
                .with_context(|| format!("weakened {removed:?}"))?;
        }
    }
    weir.allow(&acls)?;
    assert_eq!(state(kafka, &topic, &group)?, before, "{}", row.purpose);
    ensure!(!(case.is_done)()?, "it is done already");

    let run = weir.apply(&weir.plan(&case.request)?)?;
    ensure!(run["verdict"] == "succeeded", "{}", run["results"]);
    eventually("the witness to see it done", &case.is_done)
}

struct Case<'a> {
    request: Value,
    is_done: Box<dyn Fn() -> Result<bool> + 'a>,
    /// What is allowed of it goes ahead, so with too few ACLs it is only reviewed.
    is_piecemeal: bool,
}

impl<'a> Case<'a> {
    fn arrange(kafka: &'a Witness, purpose: &str, topic: &'a str, group: &'a str) -> Result<Self> {
        let is_empty = || Ok(kafka.start_offsets(topic)? == [3]);
        let exists = move || anyhow::Ok(kafka.topics()?.iter().any(|name| name == topic));
        let has_commit = move |offset| move || Ok(kafka.committed(group, topic)? == [offset]);
        let is_on = move |broker: i32| move || Ok(kafka.assignment(topic)? == [[broker]]);
        let rate = || anyhow::Ok(kafka.overrides(Resource::Broker(1))?.remove(LEADER_RATE));
        let is_cleared =
            move || Ok(rate()?.is_none() && kafka.overrides(Resource::Topic(topic))?.is_empty());
        let stall = || kafka.stall_moves(&[Move::new(topic, 0, &[2])]);
        let cancel = cancel_moves(&[topic]);
        let case = match purpose {
            "Delete records" => Self::new(delete_all(&[topic]), is_empty),
            "Purge by retention" => Self::new(purge(topic), is_empty),
            "Delete a topic" => Self::new(delete_topic(topic), move || Ok(!exists()?)),
            "Recreate a topic" => Self::new(recreate(topic), || {
                Ok(kafka.end_offsets(topic).is_ok_and(|ends| ends == [0]))
            }),
            "Create a topic" => {
                kafka.delete_topic(topic)?;
                Self::new(create_topic(topic, 1, 1), exists)
            }
            "Reset offsets" => Self::new(reset(group, &[topic], "earliest"), has_commit(Some(0))),
            "Delete offsets" => Self::new(delete_offsets(group, &[topic]), has_commit(None)),
            "Delete a group" => {
                Self::new(delete_groups(&[group]), || Ok(kafka.group(group)?.is_none()))
            }
            "Elect leaders" => {
                kafka.start_moves(&[Move::new(topic, 0, &[2, 1])])?;
                eventually("the copy", || Ok(kafka.topic(topic)?.partitions[0].isr.len() == 2))?;
                let request = json!({ "elect-leaders": { "topics": [{ "topic": topic }] } });
                Self::new(request, || Ok(kafka.topic(topic)?.partitions[0].leader == Some(2)))
            }
            "Move between brokers" => Self::new(start_moves(&[topic], &[2]), is_on(2)),
            "Move between disks" => {
                let from = kafka.replicas(topic)?.remove(0).dir;
                let (stem, disk) = from.rsplit_once('-').context("no disk")?;
                let to = format!("{stem}-{}", if disk == "a" { "b" } else { "a" });
                let mut request = start_moves(&[topic], &[1]);
                request["start-moves"]["assignments"][0]["log_dirs"] = json!([to]);
                Self::new(request, move || Ok(kafka.replicas(topic)?.iter().any(|it| it.dir == to)))
            }
            "Move with a throttle" => {
                Self::new(with(start_moves(&[topic], &[2]), "throttle", 10_000_000), is_on(2))
            }
            "Change the throttle" => {
                stall()?;
                let request = json!({ "throttle-moves": { "throttle": 2 } });
                Self::new(request, move || Ok(rate()?.is_some_and(|rate| rate == "2")))
            }
            "Cancel moves, keeping throttles" => {
                stall()?;
                Self::new(with(cancel, "preserve_throttles", true), is_on(1))
            }
            "Cancel moves and clear throttles" => {
                stall()?;
                Self::new(cancel, move || Ok(is_on(1)()? && is_cleared()?))
            }
            "Clear unused throttles" => {
                kafka.set_config(Resource::Topic(topic), LEADER_LIST, "*")?;
                kafka.set_config(Resource::Broker(1), LEADER_RATE, "10000000")?;
                Self::new(json!({ "clear-throttles": {} }), is_cleared)
            }
            _ => bail!("no test knows this row"),
        };
        Ok(Self { is_piecemeal: purpose.to_lowercase().contains("clear"), ..case })
    }

    fn new(request: Value, is_done: impl Fn() -> Result<bool> + 'a) -> Self {
        Self { request, is_done: Box::new(is_done), is_piecemeal: false }
    }

    /// The review says beforehand that it is forbidden, in these words, and applying sends nothing.
    fn expect_forbidden(&self, weir: &Limited, words: &str) -> Result<()> {
        let reply = weir.try_plan(&self.request)?;
        if reply.status == 403 {
            assert_problem(&reply, 403, "forbidden", &["lacks", words]);
            return Ok(());
        }
        let plan = Plan(reply.success()?);
        let risks = plan.says("unread-records") + &plan.says("active-consumers");
        let is_said = risks.contains("forbidden") || !plan.says("forbidden").is_empty();
        ensure!(is_said && plan.says("forbidden").contains(words), "{}", plan["items"]);
        if !self.is_piecemeal {
            let run = weir.apply(&plan)?;
            let is_idle =
                |result: &Value| matches!(text(&result["outcome"]), "skipped" | "unchanged");
            ensure!(elements(&run["results"]).iter().all(is_idle), "{}", run["results"]);
        }
        Ok(())
    }
}

fn without(acls: &[Acl], removed: &Acl) -> Vec<Acl> {
    acls.iter().filter(|acl| *acl != removed).cloned().collect()
}

fn implied_by(acl: &Acl) -> Option<Acl> {
    let operation = match acl.operation.as_str() {
        "Read" | "Delete" | "Alter" => "Describe",
        "AlterConfigs" => "DescribeConfigs",
        _ => return None,
    };
    let mut implied = acl.clone();
    implied.operation = operation.into();
    Some(implied)
}

/// All that an operation could change.
fn state(kafka: &Witness, topic: &str, group: &str) -> Result<String> {
    if !kafka.topics()?.iter().any(|name| name == topic) {
        return Ok("no topic".into());
    }
    let dirs: Vec<_> = kafka.replicas(topic)?.into_iter().map(|replica| replica.dir).collect();
    let resources = [Resource::Topic(topic), Resource::Broker(1), Resource::Broker(2)];
    let overrides = resources.map(|one| kafka.overrides(one)).into_iter();
    let overrides = overrides.collect::<Result<Vec<_>>>()?;
    let (layout, starts) = (kafka.topic(topic)?, kafka.start_offsets(topic)?);
    Ok(format!("{:?}", (layout, starts, dirs, overrides, kafka.committed(group, topic)?)))
}
