//! What every page shares: the session, the server's clock, and the stream that says what is new.

use std::time::Duration;

use leptos::{ev, prelude::*, task::spawn_local};
use wasm_bindgen::{JsCast, closure::Closure};
use web_sys::{EventSource, MessageEvent};
use weir_shared::{
    api::{ClusterStatus, Event, Problem, Session},
    ids::{ClusterName, Timestamp},
    text,
};

use crate::{address, api::Call};

#[derive(Clone, Copy)]
pub struct Console {
    pub session: RwSignal<Option<Session>>,
    /// Why the server cannot be used just now.
    pub problem: RwSignal<Option<Problem>>,
    /// The cluster that the page is about.
    pub cluster: RwSignal<ClusterName>,
    /// The server's time, to the second.
    pub now: RwSignal<Timestamp>,
    /// Fires when the cluster has been read again.
    pub cluster_read: Trigger,
    /// Fires when a run has changed.
    pub run_changed: Trigger,
    /// How far the server's clock is ahead of the browser's, in milliseconds.
    skew: StoredValue<i64>,
    stream: StoredValue<Option<EventSource>, LocalStorage>,
    connecting: StoredValue<bool>,
}

pub fn console() -> Console {
    expect_context()
}

/// The cluster that the page is about. A page never outlives it.
pub fn cluster() -> ClusterName {
    console().cluster.get_untracked()
}

impl Console {
    pub fn start() -> Self {
        let console = Self {
            session: RwSignal::new(None),
            problem: RwSignal::new(None),
            cluster: RwSignal::new("".into()),
            now: RwSignal::new(Timestamp(browser_time())),
            cluster_read: Trigger::new(),
            run_changed: Trigger::new(),
            skew: StoredValue::new(0),
            stream: StoredValue::new_local(None),
            connecting: StoredValue::new(false),
        };
        provide_context(console);
        spawn_local(console.connect());
        set_interval(move || console.tick(), Duration::from_secs(1));
        set_interval(move || console.tend_stream(), Duration::from_secs(3));
        window_event_listener(ev::visibilitychange, move |_| console.tend_stream());
        console
    }

    pub fn status(self) -> Option<ClusterStatus> {
        let name = self.cluster.get();
        self.session.read().as_ref()?.clusters.iter().find(|one| one.name == name).cloned()
    }

    pub fn read_only(self) -> bool {
        self.status().is_some_and(|status| status.read_only)
    }

    /// Such as `3 s ago`.
    pub fn age(self, then: Timestamp) -> String {
        let seconds = self.now.get().0.saturating_sub(then.0).max(0).unsigned_abs() / 1000;
        format!("{} ago", text::duration(seconds))
    }

    fn tick(self) {
        self.now.set(Timestamp(browser_time().saturating_add(self.skew.get_value())));
    }

    /// HTTP/1.1 allows six connections to a server, so a hidden tab gives its stream up.
    fn tend_stream(self) {
        if document().hidden() {
            self.close_stream();
        } else if self.stream.read_value().is_none() && !self.connecting.get_value() {
            spawn_local(self.connect());
        }
    }

    async fn connect(self) {
        self.connecting.set_value(true);
        let answer = Call::get(address::api(&["session"])).send::<Session>().await;
        self.connecting.set_value(false);
        let session = match answer {
            Ok(session) => session,
            Err(problem) => return self.problem.set(Some(problem)),
        };
        self.skew.set_value(session.now.0.saturating_sub(browser_time()));
        self.tick();
        if let Some(first) = session.clusters.first()
            && self.cluster.read_untracked().is_empty()
        {
            self.cluster.set(first.name.clone());
        }
        self.session.set(Some(session));
        self.problem.set(None);
        self.open_stream();
        // Anything may have happened while nobody was listening.
        self.cluster_read.notify();
        self.run_changed.notify();
    }

    fn open_stream(self) {
        let Ok(stream) = EventSource::new(&address::api(&["events"])) else { return };
        let on_message = Closure::<dyn Fn(MessageEvent)>::new(move |message: MessageEvent| {
            let data = message.data().as_string().unwrap_or_default();
            if let Ok(event) = serde_json::from_str(&data) {
                self.receive(event);
            }
        });
        // A stream cannot tell why it broke. Asking for the session again can.
        let on_error = Closure::<dyn Fn()>::new(move || self.close_stream());
        stream.set_onmessage(Some(on_message.into_js_value().unchecked_ref()));
        stream.set_onerror(Some(on_error.into_js_value().unchecked_ref()));
        self.stream.set_value(Some(stream));
    }

    fn close_stream(self) {
        if let Some(stream) = self.stream.write_value().take() {
            stream.close();
        }
    }

    fn receive(self, event: Event) {
        match event {
            Event::Run(_) => self.run_changed.notify(),
            Event::Cluster(status) => {
                if status.name == self.cluster.get_untracked() {
                    self.cluster_read.notify();
                }
                let mut session = self.session.write();
                let mut known = session.iter_mut().flat_map(|session| &mut session.clusters);
                if let Some(old) = known.find(|old| old.name == status.name) {
                    *old = status;
                }
            }
        }
    }
}

fn browser_time() -> i64 {
    js_sys::Date::now() as i64
}
