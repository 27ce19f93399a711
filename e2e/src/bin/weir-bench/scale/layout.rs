//! What each cluster holds, and so what every answer about it must be.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use weir_e2e::witness::{Members, Stock};
use weir_e2e::{Commit, NewTopic, Witness};

/// A wide topic, and the group that reads it, for resets.
pub const RESET: &str = "bench";
/// A wide topic that no group reads, for deletions.
pub const DELETED: &str = "bench-deleted";
/// The names of the groups that the benchmark's role may see begin with this.
const IN_SCOPE: &str = "bench";

const TEAMS: [&str; 6] = ["billing", "catalogue", "orders", "payments", "search", "shipping"];
const WIDTHS: [i32; 10] = [1, 3, 3, 6, 1, 12, 3, 6, 3, 3];

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Shape {
    /// 9,000 topics, 39,000 partitions and 2,200 groups
    Large,
    /// A tenth of that
    Tenth,
    /// 10,000 groups on one topic
    Groups,
    /// One topic of 5,000 partitions
    Partitions,
    /// 300 live members of 21 groups
    Members,
}

/// The first topic and the first group are the ones whose pages and plans are timed.
pub struct Layout {
    pub topics: Vec<Stock>,
    pub groups: Vec<Group>,
    pub members: Vec<Members>,
}

pub struct Group {
    pub name: String,
    pub commits: Vec<Commit>,
    pub lag: i64,
}

impl Layout {
    pub fn of(shape: Shape) -> Self {
        match shape {
            Shape::Large => Self::company(10),
            Shape::Tenth => Self::company(1),
            Shape::Groups => Self::one_topic(12, 10_000),
            Shape::Partitions => Self::one_topic(5_000, 10),
            Shape::Members => {
                let mut layout = Self::one_topic(200, 21);
                let members = |(index, group): (usize, &Group)| Members {
                    group: group.name.clone(),
                    protocol: ["classic", "consumer"][index % 2],
                    topics: vec![RESET.into()],
                    count: if index == 0 { 100 } else { 10 },
                };
                layout.members = layout.groups.iter().enumerate().map(members).collect();
                layout
            }
        }
    }

    /// For each tenth: 900 topics, 3,900 partitions, and 220 groups of about 22 partitions.
    fn company(tenths: i32) -> Self {
        let mut topics = vec![topic(RESET, 100 * tenths, 20), topic(DELETED, 100 * tenths, 20)];
        let usual = (0..900 * tenths - 2).zip(WIDTHS.iter().cycle().zip(TEAMS.iter().cycle()));
        topics.extend(usual.map(|(index, (width, team))| {
            topic(&format!("{team}.events-{index:04}"), *width, 5 + i64::from(index % 23))
        }));
        let missing = 3_900 * tenths - topics.iter().map(|topic| topic.partitions).sum::<i32>();
        (0..missing).zip(&mut topics[2..]).for_each(|(_, topic)| topic.partitions += 1);

        let (count, usual) = (220 * tenths.unsigned_abs() as usize, &topics[2..]);
        let mut groups = vec![Group::reading(RESET.into(), 0, &topics[..1])];
        groups.extend((1..count).map(|index| {
            let mut partitions = 0;
            let neighbours = usual.iter().cycle().skip(index * usual.len() / count);
            let read = neighbours.take_while(|topic| {
                partitions += topic.partitions;
                partitions - topic.partitions < 18
            });
            Group::reading(group_name(index), index, read)
        }));
        Self { topics, groups, members: Vec::new() }
    }

    fn one_topic(partitions: i32, groups: usize) -> Self {
        let topics = vec![topic(RESET, partitions, 50)];
        let groups = (0..groups).map(|index| Group::reading(group_name(index), index, &topics));
        Self { groups: groups.collect(), topics, members: Vec::new() }
    }

    /// Creates all of it but the members, on brokers 1 to 3 with one replica.
    pub fn build(&self, kafka: &Witness) -> Result<()> {
        let mut brokers = [&[1][..], &[2], &[3]].into_iter().cycle();
        // A producer slows down with every topic that it has seen, so each chunk has its own.
        for (index, chunk) in self.topics.chunks(250).enumerate() {
            eprintln!("  {} of {} topics", index * 250, self.topics.len());
            let placed = chunk.iter().map(|topic| {
                let replicas = (0..topic.partitions).zip(&mut brokers).map(|(_, one)| one);
                NewTopic::on(&topic.name, &Vec::from_iter(replicas))
            });
            kafka.create_topics(&Vec::from_iter(placed))?;
            kafka.produce_stock(chunk)?;
        }
        eprintln!("  {} groups", self.groups.len());
        self.groups.chunks(500).try_for_each(|groups| {
            kafka.commit_groups(groups.iter().map(|group| (&*group.name, &*group.commits)))
        })
    }

    /// Fails unless `found` is every group's lag.
    pub fn check(&self, found: &BTreeMap<String, i64>) -> Result<()> {
        let (count, wanted) = (found.len(), self.groups.len());
        ensure!(count == wanted, "there are {count} groups, not {wanted}");
        for Group { name, lag, .. } in &self.groups {
            let found = found.get(name);
            ensure!(found == Some(lag), "the lag of {name} is {found:?}, not {lag}");
        }
        Ok(())
    }

    /// The groups that the benchmark's role may see.
    pub fn groups_in_scope(&self) -> impl Iterator<Item = &Group> {
        self.groups.iter().filter(|group| group.name.starts_with(IN_SCOPE))
    }

    pub fn partitions(&self) -> usize {
        self.topics.iter().map(|topic| topic.partitions.unsigned_abs() as usize).sum()
    }

    pub fn member_count(&self) -> usize {
        self.members.iter().map(|members| members.count).sum()
    }

    /// Says what it holds, in enough detail to tell a cluster kept from another layout.
    pub fn summary(&self) -> String {
        let commits: usize = self.groups.iter().map(|group| group.commits.len()).sum();
        let lag: i64 = self.groups.iter().map(|group| group.lag).sum();
        let (topics, partitions, groups) =
            (self.topics.len(), self.partitions(), self.groups.len());
        format!(
            "{topics} topics, {partitions} partitions, {groups} groups, {commits} commits, lag {lag}"
        )
    }
}

impl Group {
    /// No commit is at the start of its log, so that a reset to the earliest changes every one.
    fn reading<'a>(name: String, seed: usize, topics: impl IntoIterator<Item = &'a Stock>) -> Self {
        let mut group = Self { name, commits: Vec::new(), lag: 0 };
        let mut step = seed as i64;
        for topic in topics {
            for partition in 0..topic.partitions {
                step = (step * 31 + 17) % 10_007;
                let behind = step % topic.records;
                group.commits.push(Commit::new(&topic.name, partition, topic.records - behind));
                group.lag += behind;
            }
        }
        group
    }
}

fn topic(name: &str, partitions: i32, records: i64) -> Stock {
    Stock { name: name.into(), partitions, records }
}

/// Every tenth group is outside the role's scope.
fn group_name(index: usize) -> String {
    let prefix = if index % 10 == 9 { "other" } else { IN_SCOPE };
    format!("{prefix}-{}-reader-{index:04}", TEAMS[index % TEAMS.len()])
}
