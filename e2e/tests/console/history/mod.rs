//! The history of commits and end offsets: trends, and returns to a past position.

mod recording;
mod returning;
mod trends;

use weir_e2e::ConsoleBuilder;

use crate::support::*;

const EVERY_SECOND: &str = "[history]\ninterval_seconds = 1\n";

/// `more` is more of `weir.toml`.
fn console(bootstrap: &str, more: &str) -> ConsoleBuilder {
    Console::configured(&format!("{EVERY_SECOND}{more}")).arg("--bootstrap-server").arg(bootstrap)
}

fn recording() -> Result<Scene> {
    Scene::shared_from(|bootstrap| console(bootstrap, ""))
}

fn back_to(group: &str, moment: i64) -> Value {
    reset_in(&[group], json!("all-topics"), json!({ "position-at": moment }))
}

impl Scene {
    /// Of the last minutes, in which every sample is a point. `of` is such as `groups/billing`.
    fn trend(&self, of: &str) -> Result<Value> {
        self.read(&format!("/{of}/trend?seconds=200"))
    }

    /// The group's trend, once `is_so` holds for it.
    fn trend_when(&self, group: &str, is_so: impl Fn(&Value) -> bool) -> Result<Value> {
        let mut trend = Value::Null;
        let waited = eventually("the trend to show it", || {
            // A trend is dear to a test build, and changes once a second.
            std::thread::sleep(std::time::Duration::from_millis(200));
            trend = self.trend(&format!("groups/{group}"))?;
            Ok(is_so(&trend))
        });
        anyhow::Context::with_context(waited, || trend.to_string())?;
        Ok(trend)
    }

    /// The time of a new observation of the group that shows this lag.
    fn observed(&self, group: &str, lag: i64) -> Result<i64> {
        let since = now();
        let last = |trend: &Value| elements(&trend["points"]).last().cloned().unwrap_or_default();
        let is_it = |point: Value| point["lag"] == lag && point["at"].as_i64() > Some(since);
        let trend = self.trend_when(group, |trend| is_it(last(trend)))?;
        Ok(last(&trend)["at"].as_i64().expect("a point has a time"))
    }
}
