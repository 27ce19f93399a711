//! Every route of the OpenAPI document, called by nobody, by a viewer and by someone out of scope.

use std::collections::BTreeSet;

use super::openapi::operations;
use super::*;

/// The routes that need no sign-in.
const PUBLIC: [&str; 4] =
    ["GET /sign-in", "POST /sign-in", "GET /sign-in/oidc", "GET /sign-in/oidc/callback"];

#[test]
fn every_route_is_guarded_shows_no_hidden_name_and_audits_its_refusals() -> Result<()> {
    let mut team = Team::shared(&format!("approval = true\n{}", cluster("secret-cluster", "")))?;
    let world = World::arrange(&mut team)?;
    let calls = calls(&world);
    let nobody = Person::nobody(&team.scene.console);

    let document = nobody.read("/openapi.json")?;
    let documented: BTreeSet<_> =
        operations(&document).into_iter().map(|(route, _)| route).collect();
    let expected = calls.iter().map(Call::name).chain(PUBLIC).map(String::from).collect();
    assert_eq!(documented, expected, "each route needs its lines in `calls`");
    for (route, operation) in operations(&document) {
        assert_eq!(operation["security"].is_null(), PUBLIC.contains(&&*route), "{route}");
    }
    for (method, path) in PUBLIC.iter().filter_map(|route| route.split_once(' ')) {
        let reply = nobody.send(method, path, "")?;
        assert!(reply.status != 401 && reply.status < 500, "{method} {path}: {reply:?}");
        assert_no_secret(format!("{reply:?}"));
    }

    let before = world.state(&team)?;
    for call in &calls {
        assert_problem(&call.make(&nobody, "default")?, 401, "unauthenticated", &[]);
        let [viewer, outsider] = call.statuses;
        call.check(&team, "viewer", "default", viewer)?;
        call.check(&team, "scoped", "default", outsider)?;
        if call.route.contains("{cluster}") {
            call.check(&team, "scoped", "secret-cluster", 404)?;
        }
    }
    assert_eq!(world.state(&team)?, before);
    Ok(())
}

/// For each call: the status that a viewer gets, and the one that the role `scoped` gets.
#[rustfmt::skip]
fn calls(world: &World) -> Vec<Call> {
    let World { topic, group, hidden_topic, hidden_group, token, .. } = world;
    let (unasked, asked, approved) = (world.unasked.id(), world.asked.id(), world.approved.id());
    let (own_run, hidden_run) = (world.own_run.id(), world.hidden_run.id());
    let own_plan = text(&world.own_run["plan"]["id"]);
    let offsets = |topic| json!({ "topics": [{ "topic": topic }], "at": "end" });
    let (reason, glass) = (json!({ "reason": "It is needed" }), json!({ "break_glass": "An incident" }));
    vec![
        look("GET /session", [200, 200]),
        look("GET /events", [200, 200]),
        look("GET /clusters/{cluster}", [200, 200]),
        look("GET /clusters/{cluster}/topics?limit=100000", [200, 200]),
        look("GET /clusters/{cluster}/topics/{name}", [200, 200]).of(topic),
        look("GET /clusters/{cluster}/topics/{name}", [200, 403]).of(hidden_topic),
        look("POST /clusters/{cluster}/topics/{name}/records", [403, 403]).of(hidden_topic),
        look("POST /clusters/{cluster}/topics/{name}/records/stream", [403, 403]).of(hidden_topic),
        look("GET /clusters/{cluster}/topics/{name}/record?partition=0&offset=5", [403, 403]).of(hidden_topic),
        look("GET /clusters/{cluster}/topics/{name}/record/key?partition=0&offset=5", [403, 403]).of(hidden_topic),
        look("GET /clusters/{cluster}/topics/{name}/record/value?partition=0&offset=5", [403, 403]).of(hidden_topic),
        look("POST /clusters/{cluster}/groups/{name}/records", [403, 403]).of(hidden_group).with(json!({ "partitions": [{ "topic": topic, "partition": 0 }] })),
        look("GET /plans/{id}/boundaries", [403, 404]).of(asked),
        look("GET /clusters/{cluster}/groups?limit=100000", [200, 200]),
        look("GET /clusters/{cluster}/groups/{name}", [200, 200]).of(group),
        look("GET /clusters/{cluster}/groups/{name}", [200, 403]).of(hidden_group),
        look("GET /clusters/{cluster}/topics/{name}/trend", [200, 200]).of(topic),
        look("GET /clusters/{cluster}/topics/{name}/trend", [200, 403]).of(hidden_topic),
        look("GET /clusters/{cluster}/groups/{name}/trend", [200, 200]).of(group),
        look("GET /clusters/{cluster}/groups/{name}/trend", [200, 403]).of(hidden_group),
        look("POST /clusters/{cluster}/describe-groups", [200, 200]).with(json!("all")),
        look("POST /clusters/{cluster}/describe-groups", [200, 403]).with(json!({ "named": [hidden_group] })),
        look("GET /clusters/{cluster}/partitions", [200, 200]),
        look("POST /clusters/{cluster}/offsets", [200, 200]).with(offsets(topic)),
        look("POST /clusters/{cluster}/offsets", [200, 403]).with(offsets(hidden_topic)),
        look("GET /clusters/{cluster}/moves", [200, 200]),
        look("GET /clusters/{cluster}/disk-moves", [200, 200]),
        change("POST /clusters/{cluster}/plans", [403, 200]).with(delete_all(&[topic])),
        change("POST /clusters/{cluster}/plans", [403, 403]).with(delete_all(&[hidden_topic])),
        look("GET /plans/{id}", [200, 200]).of(own_plan),
        look("GET /plans/{id}", [200, 404]).of(asked),
        look("POST /plans/{id}/equivalent", [200, 200]).of(own_plan),
        look("POST /plans/{id}/equivalent", [200, 404]).of(asked),
        change("POST /plans/{id}/apply", [403, 404]).of(approved),
        change("POST /plans/{id}/apply", [403, 404]).of(unasked).with(glass),
        change("POST /plans/{id}/request-approval", [403, 404]).of(unasked).with(reason),
        change("POST /plans/{id}/approve", [403, 404]).of(asked),
        change("POST /plans/{id}/reject", [403, 404]).of(asked),
        look("GET /approvals", [200, 200]),
        look("GET /runs", [200, 200]),
        look("GET /runs/{id}", [200, 200]).of(own_run),
        look("GET /runs/{id}", [200, 404]).of(hidden_run),
        change("POST /runs/{id}/abort", [403, 404]).of(hidden_run),
        look("GET /clusters/{cluster}/runs", [200, 200]),
        look("GET /clusters/{cluster}/orphans", [200, 200]),
        change("POST /clusters/{cluster}/recover", [403, 403]),
        look("GET /clusters/{cluster}/backups", [403, 200]),
        look("GET /clusters/{cluster}/backups/{id}", [404, 404]).of(&world.hidden_backup),
        look("GET /clusters/{cluster}/backups/{id}/download", [404, 404]).of(&world.hidden_backup),
        change("POST /clusters/{cluster}/backups/{id}/delete", [404, 404]).of(&world.hidden_backup),
        look("GET /audit", [403, 403]),
        look("GET /audit/export?format=jsonl", [403, 403]),
        look("GET /tokens", [200, 200]),
        change("POST /tokens", [200, 200]).with(json!({ "name": "script", "days": 1 })),
        change("POST /tokens/{id}/revoke", [404, 404]).of(token),
        // The proxy holds these people's sessions.
        look("POST /sign-out", [400, 400]),
    ]
}

/// Something of every kind, in scope and hidden. The groups read both topics.
struct World {
    topic: String,
    group: String,
    hidden_topic: String,
    hidden_group: String,
    /// Plans for the hidden topic.
    unasked: Plan,
    asked: Plan,
    approved: Plan,
    /// Finished, and of consequence to the hidden group.
    own_run: Run,
    /// Still under way.
    hidden_run: Run,
    hidden_backup: String,
    token: String,
}

impl World {
    fn arrange(team: &mut Team) -> Result<Self> {
        let Names { own, secret, .. } = &team.names;
        let (topic, hidden_topic) = (team.topic(own, &[10])?, team.topic(secret, &[10])?);
        let commits = [(&*topic, 1), (&*hidden_topic, 1)];
        let (group, hidden_group) = (team.group(own, &commits)?, team.group(secret, &commits)?);
        let purged = team.topic(secret, &[1])?;
        team.scene.refresh()?;

        let (author, approver) = (team.person("author", "operator"), team.the("operator"));
        let request = delete_all(&[&hidden_topic]);
        let approved = author.propose(request.clone())?;
        approver.approve(&approved)?.success()?;
        let own = author.propose(delete_before(&topic, 2))?;
        approver.approve(&own)?.success()?;
        team.scene.stamp(&purged, 0, &[now() + 10 * MINUTE])?;
        let purge = author.propose(purge(&purged))?;
        approver.approve(&purge)?.success()?;
        author.on("secret-cluster").change(reset(&group, &[&topic], "earliest"))?;
        let saving = with(delete_all(&[&team.topic(&team.names.secret, &[1])?]), "backup", true);
        let saved = author.on("secret-cluster").change(saving)?;
        let token = author.api_post("/tokens", json!({ "name": "secret-script", "days": 1 }))?;
        Ok(Self {
            unasked: author.plan(request.clone())?,
            asked: author.propose(request)?,
            approved,
            own_run: author.apply(&own)?,
            hidden_run: author.begin(&purge)?,
            hidden_backup: text(&saved["backups"][0]).into(),
            token: text(&token.success()?["token"]["id"]).into(),
            topic,
            group,
            hidden_topic,
            hidden_group,
        })
    }

    /// All that a call could have changed, in Kafka and in the console.
    fn state(&self, team: &Team) -> Result<Value> {
        let author = team.person("author", "operator");
        let kafka = team.kafka;
        let is_an_act = |entry: &Value| !entry["cluster"].is_null() && entry["event"] != "refused";
        Ok(json!({
            "starts": [kafka.start_offsets(&self.topic)?, kafka.start_offsets(&self.hidden_topic)?],
            "commits": format!("{:?}", [kafka.commits(&self.group)?, kafka.commits(&self.hidden_group)?]),
            "runs": column(&author.read("/runs")?["items"], "/verdict"),
            "approvals": author.read("/approvals")?["items"],
            "tokens": author.read("/tokens")?["items"],
            "acts": team.trail()?.into_iter().filter(is_an_act).collect::<Value>(),
        }))
    }
}

struct Call {
    /// As in the document, and perhaps with a query.
    route: &'static str,
    /// For `{name}` or `{id}`.
    subject: String,
    body: String,
    statuses: [u16; 2],
    is_change: bool,
}

fn look(route: &'static str, statuses: [u16; 2]) -> Call {
    Call { route, subject: String::new(), body: String::new(), statuses, is_change: false }
}

fn change(route: &'static str, statuses: [u16; 2]) -> Call {
    Call { is_change: true, ..look(route, statuses) }
}

impl Call {
    fn of(self, subject: &str) -> Self {
        Self { subject: subject.into(), ..self }
    }

    fn with(self, body: Value) -> Self {
        Self { body: body.to_string(), ..self }
    }

    fn name(&self) -> &str {
        self.route.split('?').next().unwrap_or_default()
    }

    fn make(&self, person: &Person, cluster: &str) -> Result<Reply> {
        let route = self.route.replace("{cluster}", cluster);
        let route = route.replace("{name}", &self.subject).replace("{id}", &self.subject);
        let (method, path) = route.split_once(' ').expect("a method and a path");
        person.send(method, path, &self.body)
    }

    fn check(&self, team: &Team, role: &str, cluster: &str, status: u16) -> Result<()> {
        let person = team.the(role);
        let refusals = self.is_change.then(|| team.refusals(role)).transpose()?;
        let what =
            format!("{} of {} {} on {cluster} as {role}", self.route, self.subject, self.body);
        let mut shown = if self.route == "GET /events" {
            // The stream has no end. What follows its first event has a test of its own.
            person.events()?.next().expect("a first event").to_string()
        } else {
            let reply = self.make(&person, cluster)?;
            assert_eq!(reply.status, status, "{what}: {}", reply.text);
            reply.text
        };
        if let Some(refusals) = refusals {
            assert_eq!(
                team.refusals(role)? - refusals,
                usize::from(status != 200),
                "audit of {what}"
            );
        }
        if role == "scoped" {
            // A refusal may repeat the caller's own words.
            let words = self.body.split('"').chain([&*self.subject, cluster]);
            for word in words.filter(|word| status != 200 && word.contains(SECRET)) {
                shown = shown.replace(word, "");
            }
            assert!(!shown.contains(SECRET), "{what} shows a hidden name: {shown}");
        }
        Ok(())
    }
}
