//! The road that every change takes: plan, apply, run.

use std::ops::Deref;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use weir_e2e::{Reply, eventually};

use super::{Api, Leg, Scene, column, elements, text};

/// Someone who uses the API: the holder of a console's token, or a person who has signed in.
pub trait ApiUser {
    /// `path` is under `/api/v1`.
    fn api_get(&self, path: &str) -> Result<Reply>;

    fn api_post(&self, path: &str, body: Value) -> Result<Reply>;

    fn cluster_name(&self) -> &str {
        "default"
    }

    /// Plans, applies with no risk accepted, and waits for the end.
    fn change(&self, request: Value) -> Result<Run> {
        self.apply(&self.plan(request)?)
    }

    fn plan(&self, request: Value) -> Result<Plan> {
        Ok(Plan(self.try_plan(request)?.success()?))
    }

    fn try_plan(&self, request: Value) -> Result<Reply> {
        self.api_post(&format!("/clusters/{}/plans", self.cluster_name()), request)
    }

    /// Applies with no risk accepted, and waits for the end.
    fn apply(&self, plan: &Plan) -> Result<Run> {
        self.apply_accepting(plan, &[])
    }

    fn apply_accepting(&self, plan: &Plan, risks: &[&str]) -> Result<Run> {
        self.finished(&Run(self.try_apply(plan, risks)?.success()?))
    }

    /// Applies with no risk accepted, and returns at once.
    fn begin(&self, plan: &Plan) -> Result<Run> {
        Ok(Run(self.try_apply(plan, &[])?.success()?))
    }

    fn try_apply(&self, plan: &Plan, risks: &[&str]) -> Result<Reply> {
        let path = format!("/plans/{}/apply", plan.id());
        self.api_post(&path, json!({ "accept_risks": risks }))
    }

    /// The run once it has ended.
    fn finished(&self, run: &Run) -> Result<Run> {
        let run = self.api_get(&format!("/runs/{}?wait=60", run.id()))?.success()?;
        ensure!(run["state"] == "finished", "the run has not finished: {run}");
        Ok(Run(run))
    }

    /// The run once `is_so` holds for it.
    fn run_when(&self, run: &Run, is_so: impl Fn(&Run) -> bool) -> Result<Run> {
        let mut latest = Run(Value::Null);
        let waited = eventually("the run to get there", || {
            latest = Run(self.api_get(&format!("/runs/{}", run.id()))?.success()?);
            Ok(is_so(&latest))
        });
        waited.with_context(|| format!("it is {} with {}", latest["state"], latest["results"]))?;
        Ok(latest)
    }

    /// Applies with no risk accepted, and returns once the run waits.
    fn begin_waiting(&self, plan: &Plan) -> Result<Run> {
        self.run_when(&self.begin(plan)?, |run| run["state"] == "waiting")
    }

    /// Asks the run to stop, and returns at once.
    fn ask_to_abort(&self, run: &Run) -> Result<()> {
        let path = format!("/runs/{}/abort", run.id());
        self.api_post(&path, json!({}))?.success().map(drop)
    }
}

impl ApiUser for Scene {
    fn api_get(&self, path: &str) -> Result<Reply> {
        self.console.get(&format!("/api/v1{path}"))
    }

    fn api_post(&self, path: &str, body: Value) -> Result<Reply> {
        self.console.post(&format!("/api/v1{path}"), body)
    }
}

impl Scene {
    /// Applies with no risk accepted, and expects success.
    #[track_caller]
    pub fn succeed(&self, request: Value) -> Result<Run> {
        let run = self.change(request)?;
        assert_eq!(run["verdict"], "succeeded", "{}\n{}", run["results"], run["plan"]["items"]);
        Ok(run)
    }

    /// Applies the plan, and does a `kill -9` while one leg of its write is on the way.
    pub fn kill_console_during(&mut self, plan: &Plan, api: Api, leg: Leg) -> Result<Run> {
        let run = self.proxy.hold(api, leg, || self.begin(plan))?;
        self.console.kill()?;
        self.proxy.discard();
        Ok(run)
    }
}

pub struct Plan(pub Value);

impl Plan {
    pub fn id(&self) -> &str {
        text(&self["id"])
    }

    /// One field of every item, such as `/after/log-start`.
    #[track_caller]
    pub fn each(&self, pointer: &str) -> Value {
        column(&self["items"], pointer)
    }

    /// The notes of each item, space-separated: `!code` for a refusal, `?code` for a risk, and
    /// `code` for a warning.
    pub fn notes(&self) -> Vec<String> {
        let mark = |note: &Value| match note["level"].as_str() {
            Some("refusal") => format!("!{}", text(&note["code"])),
            Some("warning") => text(&note["code"]).to_owned(),
            _ => format!("?{}", text(&note["level"]["risk"])),
        };
        let of_item = |item| notes_of(item).map(mark).collect::<Vec<_>>().join(" ");
        elements(&self["items"]).iter().map(of_item).collect()
    }

    /// The messages of all notes with this code, on the plan or on its items, one a line.
    pub fn says(&self, code: &str) -> String {
        let notes = elements(&self["items"]).iter().chain([&self.0]).flat_map(notes_of);
        let messages = notes.filter(|note| note["code"] == code).map(|note| text(&note["message"]));
        messages.collect::<Vec<_>>().join("\n")
    }
}

fn notes_of(owner: &Value) -> impl Iterator<Item = &Value> {
    owner["notes"].as_array().into_iter().flatten()
}

pub struct Run(pub Value);

impl Run {
    pub fn id(&self) -> &str {
        text(&self["id"])
    }

    /// One field of every result, such as `/found/log-start`.
    #[track_caller]
    pub fn each(&self, pointer: &str) -> Value {
        column(&self["results"], pointer)
    }

    /// Checks the verdict and each item's outcome, given as `skipped` or as `skipped: part of why`.
    #[track_caller]
    pub fn assert(&self, verdict: &str, outcomes: &[&str]) {
        let results = elements(&self["results"]);
        let fits = |(result, expected): (&Value, &&str)| {
            let (outcome, reason) = expected.split_once(": ").unwrap_or((expected, ""));
            result["outcome"] == outcome
                && result["reason"].as_str().unwrap_or_default().contains(reason)
        };
        assert!(
            self["verdict"] == verdict
                && results.len() == outcomes.len()
                && results.iter().zip(outcomes).all(fits),
            "expected {verdict} with {outcomes:?}, but it is {} with {}\nleft over: {}",
            self["verdict"],
            self["results"],
            self["leftover"],
        );
    }
}

impl Deref for Plan {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

impl Deref for Run {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}
