//! Every address of the page and of the API, built and read in one place.

use itertools::Itertools;
use leptos::prelude::{document, window};
use web_sys::Url;
use weir_shared::{
    api::into_route,
    ids::{ClusterName, GroupId, PlanId, RunId, TopicName},
};

/// The parameter in which the server says why a sign-in at the provider failed.
pub const SIGN_IN_ERROR: &str = "sign-in-error";

#[derive(Clone, Debug, PartialEq)]
pub enum Address {
    Home,
    Cluster(ClusterName, Place),
    Plan(PlanId),
    Run(RunId),
    Approvals,
    Audit,
    Tokens,
    Unknown,
}

/// A page about one cluster.
#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    Overview,
    Topics,
    Topic(TopicName),
    Groups,
    Group(GroupId),
    Moves,
    /// Offsets at a time.
    Lookup,
    Activity,
    Backups,
    /// An operation's form, by its slug.
    Form(String),
}

impl Place {
    pub fn href(self, cluster: &ClusterName) -> String {
        Address::Cluster(cluster.clone(), self).href()
    }
}

impl Address {
    pub fn href(&self) -> String {
        let (cluster, place) = match self {
            Self::Home | Self::Unknown => return path(&[]),
            Self::Plan(id) => return path(&["plans", id]),
            Self::Run(id) => return path(&["runs", id]),
            Self::Approvals => return path(&["approvals"]),
            Self::Audit => return path(&["audit"]),
            Self::Tokens => return path(&["tokens"]),
            Self::Cluster(cluster, place) => (cluster, place),
        };
        let under = |rest: &[&str]| path(&[&["clusters", &**cluster], rest].concat());
        match place {
            Place::Overview => under(&[]),
            Place::Topics => under(&["topics"]),
            Place::Topic(name) => under(&["topics", name]),
            Place::Groups => under(&["groups"]),
            Place::Group(id) if fits_a_path(id) => under(&["groups", id]),
            Place::Group(id) => with_query(under(&["group"]), &[("name", id)]),
            Place::Moves => under(&["moves"]),
            Place::Lookup => under(&["offsets"]),
            Place::Activity => under(&["activity"]),
            Place::Backups => under(&["backups"]),
            Place::Form(slug) => under(&["change", slug]),
        }
    }

    pub fn of(url: &Url) -> Self {
        let path = url.pathname() + "/";
        let Some(path) = path.strip_prefix(&base()) else { return Self::Unknown };
        let decode = |part| js_sys::decode_uri_component(part).ok().map(String::from);
        let parts: Option<Vec<_>> = path.split('/').filter(|p| !p.is_empty()).map(decode).collect();
        let Some(parts) = parts else { return Self::Unknown };
        let parts = parts.iter().map(String::as_str).collect_vec();
        let (cluster, rest) = match parts[..] {
            [] => return Self::Home,
            ["plans", id] => return Self::Plan(id.into()),
            ["runs", id] => return Self::Run(id.into()),
            ["approvals"] => return Self::Approvals,
            ["audit"] => return Self::Audit,
            ["tokens"] => return Self::Tokens,
            ["clusters", cluster, ref rest @ ..] => (cluster, rest),
            _ => return Self::Unknown,
        };
        let place = match *rest {
            [] => Place::Overview,
            ["topics"] => Place::Topics,
            ["topics", name] => Place::Topic(name.into()),
            ["groups"] => Place::Groups,
            ["groups", id] => Place::Group(id.into()),
            ["group"] => Place::Group(url.search_params().get("name").unwrap_or_default().into()),
            ["moves"] => Place::Moves,
            ["offsets"] => Place::Lookup,
            ["activity"] => Place::Activity,
            ["backups"] => Place::Backups,
            ["change", slug] => Place::Form(slug.into()),
            _ => return Self::Unknown,
        };
        Self::Cluster(cluster.into(), place)
    }
}

/// A browser resolves `.` and `..` in a path however they are escaped, and a group may be so named.
pub fn fits_a_path(name: &str) -> bool {
    !matches!(name, "" | "." | "..")
}

pub fn api(parts: &[&str]) -> String {
    path(&["api", "v1", ""]) + &parts.iter().map(|part| encode(&into_route(part))).join("/")
}

pub fn cluster_api(cluster: &str, parts: &[&str]) -> String {
    api(&[&["clusters", cluster], parts].concat())
}

/// Adds the pairs whose value is not empty.
pub fn with_query(mut href: String, pairs: &[(&str, &str)]) -> String {
    for (key, value) in pairs.iter().filter(|(_, value)| !value.is_empty()) {
        href.push(if href.contains('?') { '&' } else { '?' });
        href += &format!("{key}={}", encode(value));
    }
    href
}

pub fn current_url() -> Option<Url> {
    Url::new(&window().location().href().ok()?).ok()
}

/// The whole of `href`, for use outside this page.
pub fn absolute(href: &str) -> String {
    window().location().origin().unwrap_or_default() + href
}

/// Signs in at the identity provider, and comes back to the page that is open.
pub fn provider_sign_in() -> String {
    let next = current_url().and_then(|url| {
        url.search_params().delete(SIGN_IN_ERROR);
        Some(format!("/{}{}", url.pathname().strip_prefix(&base())?, url.search()))
    });
    with_query(api(&["sign-in", "oidc"]), &[("next", &next.unwrap_or_default())])
}

/// The path that the server put in `<base>`. It ends with a slash.
pub fn base() -> String {
    thread_local! {
        static BASE: String = {
            let url = document().base_uri().ok().flatten().and_then(|uri| Url::new(&uri).ok());
            url.map_or("/".into(), |url| url.pathname())
        };
    }
    BASE.with(String::clone)
}

fn path(parts: &[&str]) -> String {
    base() + &parts.iter().map(|part| encode(part)).join("/")
}

fn encode(text: &str) -> String {
    js_sys::encode_uri_component(text).into()
}
