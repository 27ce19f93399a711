//! What every page shares: the session, the server's clock, and the stream that says what is new.

use std::time::Duration;

use leptos::{ev, prelude::*, task::spawn_local};
use wasm_bindgen::{JsCast, closure::Closure};
use web_sys::{EventSource, MessageEvent};
use weir_shared::{
    access::Access,
    api::{ClusterStatus, Event, Problem, ProblemCode, Session},
    ids::{Actor, ClusterName, Timestamp},
    people::Via,
    text,
};

use crate::{address, api::Call, key};

#[derive(Clone, Copy)]
pub struct Console {
    pub session: RwSignal<Option<Session>>,
    /// Who is signed in. Unlike `session`, it does not change with each read of Kafka.
    pub person: Memo<Option<Person>>,
    /// There was a session, and the server no longer knows it.
    pub session_ended: RwSignal<bool>,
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
    /// Fires when an approval has been asked for or decided.
    pub approval_changed: Trigger,
    /// How far the server's clock is ahead of the browser's, in milliseconds.
    skew: StoredValue<i64>,
    stream: StoredValue<Option<EventSource>, LocalStorage>,
    /// The requests for the session that have been sent, and the latest that has been answered.
    asked: StoredValue<u64>,
    answered: StoredValue<u64>,
}

#[derive(Clone, PartialEq)]
pub struct Person {
    pub name: Actor,
    pub via: Via,
    pub access: Access,
}

impl Person {
    fn of(session: &Session) -> Self {
        Self { name: session.actor.clone(), via: session.via, access: session.access.clone() }
    }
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
        let session = RwSignal::new(None);
        let console = Self {
            session,
            person: Memo::new(move |_| session.read().as_ref().map(Person::of)),
            session_ended: RwSignal::new(false),
            problem: RwSignal::new(None),
            cluster: RwSignal::new("".into()),
            now: RwSignal::new(Timestamp(browser_time())),
            cluster_read: Trigger::new(),
            run_changed: Trigger::new(),
            approval_changed: Trigger::new(),
            skew: StoredValue::new(0),
            stream: StoredValue::new_local(None),
            asked: StoredValue::new(0),
            answered: StoredValue::new(0),
        };
        provide_context(console);
        spawn_local(console.connect());
        set_interval(move || console.tick(), Duration::from_secs(1));
        set_interval(move || console.tend(), Duration::from_secs(3));
        window_event_listener(ev::visibilitychange, move |_| console.tend());
        console
    }

    pub fn status(self) -> Option<ClusterStatus> {
        self.status_of(&self.cluster.get())
    }

    pub fn status_of(self, name: &ClusterName) -> Option<ClusterStatus> {
        self.session.read().as_ref()?.clusters.iter().find(|one| one.name == *name).cloned()
    }

    /// Those that the person may see.
    pub fn clusters(self) -> Vec<ClusterStatus> {
        self.session.read().as_ref().map(|it| it.clusters.clone()).unwrap_or_default()
    }

    /// Whether people sign in, each as themselves.
    pub fn is_shared(self) -> bool {
        self.person.read().as_ref().is_some_and(|person| person.via != Via::Local)
    }

    pub fn is_me(self, actor: &Actor) -> bool {
        self.person.read().as_ref().is_some_and(|person| person.name.is(actor))
    }

    /// Such as `3 s ago`.
    pub fn age(self, then: Timestamp) -> String {
        let seconds = self.now.get().0.saturating_sub(then.0).max(0).unsigned_abs() / 1000;
        format!("{} ago", text::duration(seconds))
    }

    /// Such as `14 min`.
    pub fn time_until(self, then: Timestamp) -> String {
        text::duration(then.0.saturating_sub(self.now.get().0).max(0).unsigned_abs() / 1000)
    }

    fn tick(self) {
        self.now.set(Timestamp(browser_time().saturating_add(self.skew.get_value())));
    }

    /// Asking for the session again shows new roles, and its end. HTTP/1.1 allows six connections
    /// to a server, so a hidden tab gives its stream up.
    fn tend(self) {
        if document().hidden() {
            self.close_stream();
        } else if self.answered.get_value() == self.asked.get_value() {
            spawn_local(self.connect());
        }
    }

    pub async fn connect(self) {
        let turn = self.asked.get_value() + 1;
        self.asked.set_value(turn);
        let answer = Call::get(address::api(&["session"])).send::<Session>().await;
        // A refusal from before a sign-in must not undo it.
        if turn != self.asked.get_value() {
            return;
        }
        self.answered.set_value(turn);
        match answer {
            Ok(session) => self.enter(session),
            Err(problem) => {
                let had_session = self.session.read_untracked().is_some();
                if problem.code == ProblemCode::Unauthenticated && had_session {
                    self.close_stream();
                    self.session_ended.set(true);
                    self.session.set(None);
                }
                self.problem.set(Some(problem));
            }
        }
    }

    fn enter(self, session: Session) {
        // A stream tells only what the roles that opened it may see.
        if self.person.get_untracked() != Some(Person::of(&session)) {
            self.close_stream();
        }
        let current = self.cluster.get_untracked();
        if let Some(first) = session.clusters.first()
            && session.clusters.iter().all(|one| one.name != current)
        {
            self.cluster.set(first.name.clone());
        }
        let now = session.now;
        self.session.set(Some(session));
        self.problem.set(None);
        if self.stream.read_value().is_some() {
            return;
        }
        self.skew.set_value(now.0.saturating_sub(browser_time()));
        self.tick();
        self.open_stream();
        // Anything may have happened while nobody was listening.
        self.cluster_read.notify();
        self.run_changed.notify();
        self.approval_changed.notify();
    }

    fn open_stream(self) {
        let Ok(stream) = EventSource::new(&key::signed(address::api(&["events"]))) else { return };
        let on_message = Closure::<dyn Fn(MessageEvent)>::new(move |message: MessageEvent| {
            let data = message.data().as_string().unwrap_or_default();
            if let Ok(event) = weir_shared::json::from_str(&data) {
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
            Event::Approval(_) => self.approval_changed.notify(),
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
