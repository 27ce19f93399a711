//! The audit trail: searched, exported, logged and posted.

mod export;
mod search;
mod webhook;

use crate::support::*;

/// The proxy names people. `admin` may do anything, `operator` needs approval for deletions, and
/// `scoped` sees the topics and groups that begin with `mine`.
pub const TEAM: &str = r#"
    approval = ["delete-records"]
    [sign_in.proxy]
    from = ["127.0.0.1"]
    user_header = "X-User"
    [roles.admin]
    users = ["admin"]
    [roles.operator]
    users = ["operator"]
    [roles.scoped]
    like = "operator"
    clusters = ["default"]
    topics = ["mine*"]
    groups = ["mine*"]
    users = ["scoped"]
"#;

/// A scene whose `weir.toml` goes on with `rest`, from within the entry of its cluster.
pub fn configured(rest: &str) -> Result<Scene> {
    let mut scene = Scene::shared()?;
    scene.console = Console::configured(&config(&scene, rest)).start()?;
    Ok(scene)
}

fn config(scene: &Scene, rest: &str) -> String {
    let bootstrap = scene.proxy.bootstrap();
    format!("[[cluster]]\nname = \"default\"\nbootstrap_server = \"{bootstrap}\"\n{rest}")
}

/// A GET on a [`TEAM`]'s console.
pub fn get_as(scene: &Scene, user: &str, path: &str) -> Result<Reply> {
    scene.console.request("GET", path, &[("X-User", user)], "")
}

pub fn post_as(scene: &Scene, user: &str, route: &str, body: Value) -> Result<Reply> {
    let headers = [("X-User", user), ("Content-Type", "application/json")];
    scene.console.request("POST", &format!("/api/v1{route}"), &headers, &body.to_string())
}

/// Leaves one entry, a refusal, whose title holds `group`.
fn refuse(console: &Console, group: &str) -> Result<()> {
    console.post("/api/v1/clusters/default/plans", delete_groups(&[group]))?.success().map(drop)
}
