//! The main jobs on older releases of Kafka, and what Weir makes of a broker that it cannot use.

mod deleting;
mod moving;
mod offsets;
mod reading;
mod replies;
mod zookeeper;

use std::thread;

use weir_e2e::{Cluster, ClusterBuilder};

use crate::support::*;

type Job = fn(&Scene) -> Result<()>;

/// In this order: the first needs a cluster with no group yet, and Kafka 2.8 applies no retention
/// in its first 30 seconds.
const MAIN_JOBS: &[Job] = &[
    reading::looking_at_an_untouched_cluster_creates_no_offsets_topic,
    reading::records_are_listed_and_searched,
    reading::lists_and_lag_are_right,
    reading::any_broker_leads_to_the_controller,
    offsets::resets_and_deletions_are_undone,
    offsets::a_live_group_is_refused,
    deleting::records_go_by_offset_and_by_time_and_are_restored,
    deleting::a_topic_is_recreated_as_it_was,
    moving::throttled_moves_start_and_are_all_cancelled,
    moving::a_move_finishes_and_its_preferred_leader_is_elected,
    deleting::a_purge_empties_the_topic_and_puts_the_retention_back,
];

#[test]
fn the_main_jobs_pass_on_kafka_3_9() -> Result<()> {
    run_on(
        Cluster::builder().version("3.9.2"),
        &[MAIN_JOBS, &[reading::the_newest_record_is_found]],
    )
}

#[test]
fn the_main_jobs_pass_on_kafka_2_8_with_zookeeper() -> Result<()> {
    let peculiar: &[Job] = &[
        reading::the_newest_record_is_unknown_with_the_reason,
        zookeeper::a_moving_topic_is_neither_deleted_nor_given_a_new_target,
        zookeeper::a_create_waits_for_a_deletion_that_a_stopped_broker_holds_up,
        zookeeper::what_a_stopped_broker_makes_unsafe_is_left_out,
    ];
    run_on(Cluster::builder().version("2.8.2"), &[MAIN_JOBS, peculiar])
}

#[test]
fn without_topic_ids_a_review_says_what_cannot_be_checked() -> Result<()> {
    let upgraded = Cluster::builder().version("2.8.2").brokers(1);
    let upgraded = upgraded.property("inter.broker.protocol.version", "2.7");
    run_on(upgraded, &[&[zookeeper::topics_without_ids_are_emptied_and_deleted_but_not_recreated]])
}

/// Runs the jobs one after another on one cluster. One that fails does not hide the others.
fn run_on(cluster: ClusterBuilder, jobs: &[&[Job]]) -> Result<()> {
    let cluster: &Cluster = Box::leak(Box::new(cluster.untouched().start()?));
    let fails = |job: &Job| {
        let run = || job(&Scene::alone_on(cluster).expect("a console")).expect("the job failed");
        thread::scope(|scope| scope.spawn(run).join().is_err())
    };
    let failed = jobs.concat().into_iter().filter(fails).count();
    cluster.kill()?;
    assert_eq!(failed, 0, "jobs failed, as printed above");
    Ok(())
}

/// [`Scene::succeed`], and then waits for the brokers to catch up.
#[track_caller]
fn succeed(scene: &Scene, request: Value) -> Result<Run> {
    let run = scene.succeed(request)?;
    scene.cluster.settle()?;
    Ok(run)
}
