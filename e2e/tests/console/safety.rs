//! Who can reach the console, and what bad requests get.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::*;

#[test]
fn every_api_route_needs_the_token() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[10])?;
    let plan = scene.plan(delete_all(&[&topic]))?;
    let routes = [
        "GET session".to_owned(),
        "GET events".into(),
        "GET runs".into(),
        "GET runs/any".into(),
        "GET clusters/default".into(),
        "GET clusters/default/topics".into(),
        format!("GET clusters/default/topics/{topic}"),
        "GET clusters/default/groups".into(),
        "GET clusters/default/moves".into(),
        format!("GET plans/{}", plan.id()),
        "POST clusters/default/plans".into(),
        "POST clusters/default/recover".into(),
        "POST clusters/default/offsets".into(),
        format!("POST plans/{}/equivalent", plan.id()),
        "POST runs/any/abort".into(),
        format!("POST plans/{}/apply", plan.id()),
    ];
    let credentials: [&[_]; 3] =
        [&[], &[("Authorization", "Bearer wrong")], &[("Authorization", "Bearer ")]];
    for (method, path) in routes.iter().filter_map(|route| route.split_once(' ')) {
        for headers in credentials {
            let reply = scene.console.request(method, &format!("/api/v1/{path}"), headers, "")?;
            assert_problem(&reply, 401, "unauthenticated", &[]);
        }
    }
    assert_eq!(scene.kafka.start_offsets(&topic)?, [0]);
    for probe in ["/healthz", "/readyz"] {
        assert_eq!(scene.console.request("GET", probe, &[], "")?.status, 200);
    }
    assert!(!scene.console.log().contains(scene.console.token().unwrap()));
    Ok(())
}

#[test]
fn by_default_the_printed_link_carries_a_fresh_token_that_becomes_a_cookie() -> Result<()> {
    let mut scene = Scene::shared_with(|console| console.without_token())?;
    let link = |console: &Console| {
        let log = console.log();
        let mut links = log.split_whitespace().filter_map(|word| word.strip_prefix(&console.url()));
        links.next_back().unwrap().to_owned()
    };
    let first = link(&scene.console);
    assert!(first.strip_prefix("/?token=").unwrap().len() >= 32, "{first}");
    assert_problem(&scene.get("/topics")?, 401, "unauthenticated", &[]);
    assert_eq!(scene.console.get("/?token=wrong")?.header("set-cookie"), None);

    let reply = scene.console.get(&first)?;
    let key = reply.header("location").unwrap().strip_prefix("/#").unwrap();
    let cookie = reply.header("set-cookie").unwrap();
    assert_mentions(cookie, &["HttpOnly", "SameSite=Strict"]);
    let headers = [("Cookie", cookie.split(';').next().unwrap())];
    let topics = |query: &str, headers: &[_]| {
        scene.console.request(
            "GET",
            &format!("/api/v1/clusters/default/topics?{query}"),
            headers,
            "",
        )
    };
    topics(&format!("limit=1&{key}"), &headers)?.success()?;
    // Any other port of the host gets the cookie, and a proxy's log the key.
    for (query, headers) in [("limit=1", &headers[..]), ("page-key=guessed", &headers), (key, &[])]
    {
        assert_problem(&topics(query, headers)?, 401, "unauthenticated", &[]);
    }

    scene.console.restart()?;
    assert_ne!(link(&scene.console), first);
    Ok(())
}

#[test]
fn it_listens_on_loopback_by_default_and_only_there_without_a_token() -> Result<()> {
    assert_exit(&weir_e2e::weir(["serve", "--help"])?, 0, &["127.0.0.1:8080"]);
    // With no cluster named, it could not go on to serve even if it let this through.
    let exposed = weir_e2e::weir(["serve", "--no-auth", "--listen", "0.0.0.0:0"])?;
    assert_exit(&exposed, 2, &["--no-auth", "loopback"]);
    Ok(())
}

#[test]
fn a_foreign_host_or_origin_is_refused_even_without_a_token() -> Result<()> {
    let scene = Scene::shared_with(|console| console.without_token().arg("--no-auth"))?;
    let topic = scene.topic(&[10])?;
    let path = format!("/api/v1/plans/{}/apply?wait=60", scene.plan(delete_all(&[&topic]))?.id());
    let foreign: [&[_]; 6] = [
        &[("Host", "other.example")],
        &[("Host", "localhost.other.example")],
        &[("Host", "other.example"), ("Origin", "http://other.example")],
        &[("Origin", "http://other.example")],
        &[("Origin", "http://127.0.0.1:1")],
        &[("Origin", "null")],
    ];
    for headers in foreign {
        assert_problem(
            &scene.console.request("POST", &path, headers, "{}")?,
            403,
            "forbidden",
            &[],
        );
    }
    let read = scene.console.request("GET", "/api/v1/session", foreign[0], "")?;
    assert_problem(&read, 403, "forbidden", &["--allow-host"]);
    assert_ne!(scene.console.get(&path)?.status, 200);
    assert_eq!(scene.kafka.start_offsets(&topic)?, [0]);

    scene.console.request("POST", &path, &[("Origin", &scene.console.url())], "{}")?.success()?;
    assert_eq!(scene.kafka.start_offsets(&topic)?, [10]);
    Ok(())
}

#[test]
fn the_page_has_a_strict_content_security_policy() -> Result<()> {
    let scene = Scene::shared()?;
    for path in ["/", "/clusters/default/topics", "/api/v1/session"] {
        let reply = scene.console.get(path)?;
        let policy = reply.header("content-security-policy").unwrap();
        assert_mentions(policy, &["default-src 'none'", "frame-ancestors 'none'"]);
        for loose in ["'unsafe-inline'", "'unsafe-eval'", "*", "http"] {
            assert!(!policy.contains(loose), "{policy}");
        }
        assert_eq!(reply.header("x-content-type-options"), Some("nosniff"));
    }
    Ok(())
}

#[test]
fn a_read_only_console_plans_but_changes_nothing() -> Result<()> {
    let scene = Scene::shared_with(|console| console.arg("--read-only"))?;
    let topic = scene.topic(&[10])?;
    let group = scene.group(&topic, &[4])?;
    for request in [delete_all(&[&topic]), reset(&group, &[&topic], "latest"), cancel_all()] {
        let plan = scene.plan(request)?;
        assert_problem(&scene.try_apply(&plan, &[])?, 403, "read-only", &[]);
        assert_eq!(scene.audit(&plan)?, ["refused"]);
    }
    let recover = scene.console.post("/api/v1/clusters/default/recover", json!({}))?;
    assert_problem(&recover, 403, "read-only", &[]);
    let command = scene.console.cli(["delete-records", "--topic", &topic, "--all", "--yes"])?;
    assert_exit(&command, 1, &["read-only"]);
    assert_eq!(scene.kafka.start_offsets(&topic)?, [0]);
    assert_eq!(scene.kafka.committed(&group, &topic)?, [Some(4)]);
    Ok(())
}

#[test]
fn the_store_is_readable_by_its_owner_alone() -> Result<()> {
    let scene = Scene::shared()?;
    scene.change(delete_all(&[&scene.topic(&[1])?]))?.assert("succeeded", &["verified"]);
    assert!(scene.console.data_dir().join("weir.db-wal").exists());
    let mut paths = vec![scene.console.data_dir()];
    while let Some(path) = paths.pop() {
        let mode = fs::metadata(&path)?.permissions().mode();
        assert_eq!(mode & 0o077, 0, "{} has mode {mode:o}", path.display());
        paths.extend(fs::read_dir(path).into_iter().flatten().map(|entry| entry.unwrap().path()));
    }
    Ok(())
}

#[test]
fn a_bad_request_names_its_field_and_changes_nothing() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[10])?;
    let cut = |field: &str, value: Value| {
        let mut cut = json!({ "topic": topic, "before": "end" });
        cut[field] = value;
        delete(json!([cut]))
    };
    let cases = [
        (cut("before", json!({ "offset": -1 })), "offset"),
        (cut("before", json!({ "offset": 1.5 })), "offset"),
        (cut("before", Value::Null), "before"),
        (cut("partitions", json!([])), "partitions"),
        (cut("partitions", json!([-1])), "partitions"),
        (cut("partition", json!([0])), "partition"),
        (cut("topic", json!("two words")), "topic"),
        (delete(json!([])), "cuts"),
        (reset("", &[&topic], "latest"), "group"),
        (reset("billing", &[], "latest"), "topics"),
        (reset("billing", &[&topic], "soonest"), "soonest"),
        (reset("billing", &[&topic], json!({ "shift-by": "1" })), "shift-by"),
        (reset_in(&[], json!("all-topics"), "latest"), "groups"),
        (json!({ "cancel-all": { "throttle": 5 } }), "throttle"),
        (json!({ "format-disks": {} }), "format-disks"),
    ];
    for (request, field) in cases {
        assert_problem(&scene.try_plan(request)?, 400, "invalid", &[field]);
    }
    let plan = scene.plan(delete_all(&[&topic]))?;
    assert_problem(&scene.try_apply(&plan, &["all"])?, 400, "invalid", &["accept_risks"]);
    for path in ["plans/nothing", "runs/nothing", "clusters/nothing/topics", "nothing"] {
        let reply = scene.console.get(&format!("/api/v1/{path}"))?;
        assert_problem(&reply, 404, "not-found", &["nothing"]);
    }
    assert_eq!(scene.kafka.start_offsets(&topic)?, [0]);
    Ok(())
}

#[test]
fn under_a_base_path_everything_keeps_the_prefix_whether_a_proxy_strips_it_or_not() -> Result<()> {
    let scene = Scene::shared_with(|console| console.arg("--base-path").arg("/tools/kafka"))?;
    let (console, token) = (&scene.console, scene.console.token().unwrap());
    for home in ["/tools/kafka", "/tools/kafka/", "/"] {
        let prefix = home.trim_end_matches('/');
        for page in [home.to_owned(), format!("{prefix}/clusters/default/topics/a.b")] {
            assert_mentions(&console.get(&page)?.text, &[r#"<base href="/tools/kafka/">"#]);
        }
        console.get(&format!("{prefix}/api/v1/session"))?.success()?;
        let sign_in = console.request("GET", &format!("{home}?token={token}"), &[], "")?;
        assert!(sign_in.header("location").unwrap().starts_with("/tools/kafka/#"), "{home}");
        assert_mentions(sign_in.header("set-cookie").unwrap(), &["Path=/tools/kafka"]);
    }

    let topic = scene.topic(&[10])?;
    let url = console.url() + "/tools/kafka";
    let line = ["delete-records", "--topic", &topic, "--all", "--yes", "--console", &url];
    let output = weir_e2e::run(console.weir().command().args(line).env("WEIR_TOKEN", token))?;
    assert_exit(&output, 0, &[&url]);
    assert_eq!(scene.kafka.start_offsets(&topic)?, [10]);
    Ok(())
}
