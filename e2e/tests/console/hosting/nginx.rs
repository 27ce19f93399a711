use std::io::{BufRead, BufReader};

use ureq::RequestBuilder;
use weir_e2e::{Nginx, Port};

use crate::support::*;

const SNIPPET: &str = include_str!("../../../../deploy/nginx.conf");
const PREFIX: &str = "/tools/kafka";
/// Weir knows this name only from `public_url`. Requests carry it as a header, and go to loopback.
const SITE: &str = "tools.example.com";

#[test]
fn the_manual_shows_the_snippet_that_is_tested() {
    assert_mentions(include_str!("../../../../docs/hosting.md"), &[SNIPPET]);
}

#[test]
fn behind_nginx_everything_works_whether_it_strips_the_prefix_or_not() -> Result<()> {
    let scene = Scene::shared()?;
    let console = Console::configured(&format!(
        "server.public_url = 'https://{SITE}{PREFIX}'\n\
         [[cluster]]\nname = 'default'\nbootstrap_server = '{}'",
        scene.cluster.bootstrap()
    ))
    .start()?;
    let token = console.token().unwrap();

    for strips in [false, true] {
        let upstream = console.url() + if strips { "/;" } else { ";" };
        let nginx =
            Nginx::start(Port::free()?, &SNIPPET.replace("http://127.0.0.1:8080;", &upstream))?;
        let mut browser = Browser { origin: nginx.url(), cookie: String::new(), key: None };

        assert_eq!(browser.open(&format!("{PREFIX}/api/v1/session"))?.status, 401);
        for home in [PREFIX, &format!("{PREFIX}/")] {
            browser.cookie.clear();
            browser.open(&format!("{home}?token={token}"))?;
            browser.open(&format!("{PREFIX}/api/v1/session"))?.success()?;
        }
        for page in ["", "/", "/clusters/default/topics/a.b"] {
            assert_page_is_whole(&mut browser, &format!("{PREFIX}{page}"))?;
        }
        assert_a_change_is_announced(&scene, &browser)?;

        // To strip the prefix nginx decodes the path, and cannot tell this slash from the others.
        let (name, escaped) = if strips { ("a b%", "a%20b%25") } else { ("a/b%", "a%2Fb%25") };
        let stem = unique("group");
        scene.kafka.commit(&format!("{stem}{name}"), &scene.topic(&[1])?, &[1])?;
        let path = format!("{PREFIX}/api/v1/clusters/default/groups/{stem}{escaped}");
        assert_eq!(browser.open(&path)?.success()?["name"], format!("{stem}{name}"));
    }
    Ok(())
}

fn assert_page_is_whole(browser: &mut Browser, path: &str) -> Result<()> {
    let page = browser.open(path)?.text;
    assert_mentions(&page, &[&format!(r#"<base href="{PREFIX}/">"#), ".wasm", ".css"]);
    for link in page.split(" href=\"").skip(2).filter_map(|rest| rest.split('"').next()) {
        let name = link.strip_prefix("./").unwrap_or_else(|| panic!("{link} is not relative"));
        let asset = browser.open(&format!("{PREFIX}/{name}"))?;
        assert_eq!(asset.status, 200, "{link}");
        assert!(!asset.header("content-type").is_none_or(|kind| kind.contains("html")), "{link}");
    }
    Ok(())
}

/// An event that nginx held back would never come, since the stream does not end.
fn assert_a_change_is_announced(scene: &Scene, browser: &Browser) -> Result<()> {
    let events = weir_e2e::agent().get(format!("{}{PREFIX}/api/v1/events", browser.origin));
    let events = events.config().timeout_global(Some(std::time::Duration::from_secs(60))).build();
    let mut events = BufReader::new(browser.sign(events).call()?.into_body().into_reader()).lines();

    let topic = scene.topic(&[10])?;
    // More than nginx takes by default.
    let request = delete_all(&[&topic]).to_string() + &" ".repeat(2 << 20);
    let plan = Plan(browser.post("/clusters/default/plans", &request)?);
    let apply = format!("/plans/{}/apply?wait=60", plan.id());
    let run = Run(browser.post(&apply, r#"{"accept_risks": []}"#)?);
    assert_eq!(scene.kafka.start_offsets(&topic)?, [10]);

    while !events.next().expect("the stream is open")?.contains(run.id()) {}
    Ok(())
}

/// Sends what a browser would, with one cookie and the page's key.
struct Browser {
    origin: String,
    cookie: String,
    key: Option<String>,
}

impl Browser {
    /// Follows redirects, all of which must stay under the prefix.
    fn open(&mut self, path: &str) -> Result<Reply> {
        let request = weir_e2e::agent().get(format!("{}{path}", self.origin));
        let reply = Reply::read(self.sign(request).call()?)?;
        if let Some((cookie, attributes)) =
            reply.header("set-cookie").and_then(|it| it.split_once(';'))
        {
            assert_mentions(attributes, &[&format!("Path={PREFIX}")]);
            cookie.clone_into(&mut self.cookie);
        }
        let Some(mut next) = reply.header("location") else { return Ok(reply) };
        if let Some((page, key)) = next.split_once("#page-key=") {
            (next, self.key) = (page, Some(key.into()));
        }
        assert!(next.starts_with(&format!("{PREFIX}/")) && next != path, "{path} leads to {next}");
        self.open(next)
    }

    fn post(&self, path: &str, json: &str) -> Result<Value> {
        let request = weir_e2e::agent().post(format!("{}{PREFIX}/api/v1{path}", self.origin));
        let request =
            request.header("Origin", format!("https://{SITE}")).content_type("application/json");
        Reply::read(self.sign(request).send(json)?)?.success()
    }

    fn sign<B>(&self, request: RequestBuilder<B>) -> RequestBuilder<B> {
        let is_for_api = request.uri_ref().is_some_and(|uri| uri.path().contains("/api/"));
        let key = self.key.iter().filter(|_| is_for_api).map(|key| ("page-key", key));
        request.query_pairs(key).header("Host", SITE).header("Cookie", &self.cookie)
    }
}
