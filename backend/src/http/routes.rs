//! The route table, under `/api/v1`. The OpenAPI document is made from it and from the handlers'
//! types, so a route cannot be missing there.

use std::sync::Arc;

use aide::axum::ApiRouter;

use super::{approvals, audit, backups, changes, events, reads, records, runs, trends};
use crate::engine::Engine;

/// Whether the routes go into the OpenAPI document. Describing them would slow every command down.
#[derive(Clone, Copy)]
pub enum Audience {
    Public,
    InProcess,
}

/// `routes! { audience; get "/path" => handler, "What it does"; … }`
macro_rules! routes {
    ($audience:expr; $($method:ident $path:literal => $handler:expr, $summary:literal;)*) => {
        match $audience {
            $crate::http::routes::Audience::Public => aide::axum::ApiRouter::new()
                $(.api_route_with($path, aide::axum::routing::$method($handler), |mut item| {
                    $crate::http::openapi::complete(item.inner_mut(), $path, $summary);
                    item
                }))*,
            $crate::http::routes::Audience::InProcess => {
                axum::Router::new()$(.route($path, axum::routing::$method($handler)))*.into()
            }
        }
    };
}
pub(crate) use routes;

/// These need a `Caller` among the request's extensions.
pub fn guarded(engine: Arc<Engine>, audience: Audience) -> ApiRouter {
    let table = routes! {
        audience;
        get "/session" => reads::session, "Who you are, what you may do, and your clusters";
        get "/events" => events::stream, "Server-sent events that say what to fetch again";
        get "/clusters/{cluster}" => reads::overview, "A cluster's brokers and totals";
        get "/clusters/{cluster}/topics" => reads::topics, "List topics";
        get "/clusters/{cluster}/topics/{name}" => reads::topic, "One topic, read live";
        post "/clusters/{cluster}/topics/{name}/records" => records::page, "A page of records";
        post "/clusters/{cluster}/topics/{name}/records/stream" => records::stream, "Search or follow records";
        get "/clusters/{cluster}/topics/{name}/record" => records::one, "One record";
        get "/clusters/{cluster}/topics/{name}/record/key" => records::key, "A record's key, as a file";
        get "/clusters/{cluster}/topics/{name}/record/value" => records::value, "A record's value, as a file";
        post "/clusters/{cluster}/groups/{name}/records" => records::next, "The records that a group will read next";
        get "/plans/{id}/boundaries" => records::boundaries, "The records on either side of a plan's offsets";
        get "/clusters/{cluster}/groups" => reads::groups, "List groups with their lag";
        get "/clusters/{cluster}/groups/{name}" => reads::group, "One group, read live";
        get "/clusters/{cluster}/topics/{name}/trend" => trends::of_topic, "A topic's rates and its groups' lag over time";
        get "/clusters/{cluster}/groups/{name}/trend" => trends::of_group, "A group's lag and rates over time, and its status";
        post "/clusters/{cluster}/describe-groups" => reads::describe_groups, "Many groups, read live";
        get "/clusters/{cluster}/partitions" => reads::partitions, "Every topic's partitions, read live";
        post "/clusters/{cluster}/offsets" => reads::offsets, "Look offsets up by position or time";
        get "/clusters/{cluster}/moves" => reads::moves, "List moves between brokers";
        get "/clusters/{cluster}/disk-moves" => reads::disk_moves, "List moves between disks";
        post "/clusters/{cluster}/plans" => changes::create_plan, "Plan a change. This changes nothing";
        get "/plans/{id}" => changes::plan, "A plan, with its approval and its run";
        post "/plans/{id}/apply" => changes::apply, "Apply a plan, or get the run that it has";
        post "/plans/{id}/equivalent" => changes::equivalent, "A plan as command lines";
        post "/plans/{id}/request-approval" => approvals::ask, "Ask for approval of your plan";
        post "/plans/{id}/approve" => approvals::approve, "Approve another person's plan";
        post "/plans/{id}/reject" => approvals::reject, "Reject a plan, or withdraw your own";
        get "/approvals" => approvals::waiting, "The plans that wait to be approved or applied";
        get "/runs" => runs::all, "List every cluster's runs";
        get "/runs/{id}" => runs::one, "A run, with every value before and after";
        post "/runs/{id}/abort" => runs::abort, "Stop a run, and put back what must be";
        get "/clusters/{cluster}/runs" => runs::of_cluster, "List a cluster's runs";
        get "/clusters/{cluster}/orphans" => runs::orphans, "The runs whose process ended early";
        post "/clusters/{cluster}/recover" => runs::recover, "Finish or revert those runs";
        get "/clusters/{cluster}/backups" => backups::list, "List the backups that you may read";
        get "/clusters/{cluster}/backups/{id}" => backups::one, "A backup's manifest";
        get "/clusters/{cluster}/backups/{id}/download" => backups::download, "A backup as a tar file";
        post "/clusters/{cluster}/backups/{id}/delete" => backups::delete, "Delete a backup";
        get "/audit" => audit::list, "Search the audit trail";
        get "/audit/export" => audit::export, "Download it, with every value before and after";
    };
    table.with_state(engine)
}
