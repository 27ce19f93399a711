//! One read of a topic as it goes on: a page, a search or a follow. It keeps a bounded number of
//! rows, and can be stopped and taken up again where it stopped.

use std::time::Duration;

use leptos::{ev, prelude::*, task::spawn_local};
use web_sys::{AbortController, AbortSignal};
use weir_shared::{
    api::{Problem, ProblemCode},
    ids::TopicName,
    records::{Record, RecordPage, RecordQuery, Start},
};

use super::rows;
use crate::{
    address,
    api::{self, Call},
    console::cluster,
    ui::{self, Row},
    widgets,
};

/// The rows that a follow keeps, and the matches after which a search rests.
pub const KEPT: usize = 100;
const NOTES_KEPT: usize = 5;
/// How often a follow is drawn, however fast records come.
const BEAT: Duration = Duration::from_millis(250);
/// A follow's rows stand still while there is such an element.
const IN_USE: &str = ".listing tbody:hover, .listing tbody :focus-visible, dialog.record[open]";

#[derive(Clone, Copy)]
pub struct Reading {
    pub state: RwSignal<State>,
    /// The topic, and the address of its records.
    source: StoredValue<(TopicName, String)>,
    request: StoredValue<Option<AbortController>, LocalStorage>,
}

#[derive(Default)]
pub struct State {
    pub query: RecordQuery,
    /// Oldest first.
    pub rows: Vec<Row>,
    /// The latest answer, without its records. Its notes and `scanned` count from the beginning.
    pub latest: Option<RecordPage>,
    pub phase: Phase,
    pub problem: Option<Problem>,
    /// How many records have come while the rows stood still.
    pub held: usize,
    /// The last of the records that are not yet rows, and how many of those have come.
    waiting: Vec<Record>,
    arrived: usize,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Phase {
    #[default]
    Running,
    /// By a person, or by a failure.
    Stopped,
    /// A follow in a hidden tab.
    Asleep,
    Ended,
}

impl Reading {
    pub fn new(topic: TopicName) -> Self {
        let url = address::cluster_api(&cluster(), &["topics", &topic, "records"]);
        let reading = Self {
            state: RwSignal::new(State::default()),
            source: StoredValue::new((topic.clone(), url)),
            request: StoredValue::new_local(None),
        };
        let listener = window_event_listener(ev::visibilitychange, move |_| {
            let state = reading.state.read_untracked();
            let is_live =
                state.query.follow && matches!(state.phase, Phase::Running | Phase::Asleep);
            drop(state);
            if is_live {
                reading.resume();
            }
        });
        let draw = move || {
            let state = reading.state.read_untracked();
            let (held, arrived) = (state.held, state.arrived);
            drop(state);
            if arrived > 0 && !matches!(document().query_selector(IN_USE), Ok(Some(_))) {
                reading.state.update(|state| state.release(&topic));
            } else if held != arrived {
                reading.state.update(|state| state.held = arrived);
            }
        };
        let beat = set_interval_with_handle(draw, BEAT).ok();
        on_cleanup(move || {
            _ = beat.map(|beat| beat.clear());
            listener.remove();
            reading.hang_up();
        });
        reading
    }

    pub fn begin(self, query: Result<RecordQuery, Problem>) {
        self.hang_up();
        match query {
            Err(problem) => self.state.set(State {
                problem: Some(problem),
                phase: Phase::Ended,
                ..State::default()
            }),
            Ok(query) => {
                self.state.update(|state| {
                    // The page that is being left stays until the next has come.
                    if is_stream(&query) || !matches!(query.start, Start::Cursor(_)) {
                        *state = State::default();
                    }
                    state.query = query;
                });
                self.resume();
            }
        }
    }

    pub fn stop(self) {
        self.hang_up();
        self.state.update(|state| state.phase = Phase::Stopped);
    }

    pub fn resume(self) {
        self.hang_up();
        let sleeps = self.state.read_untracked().query.follow && document().hidden();
        let phase = if sleeps { Phase::Asleep } else { Phase::Running };
        self.state.update(|state| (state.phase, state.problem) = (phase, None));
        let Some(request) = AbortController::new().ok().filter(|_| !sleeps) else { return };
        let (abort, (topic, url)) = (request.signal(), self.source.get_value());
        self.request.set_value(Some(request));
        spawn_local(async move {
            if abort.aborted() {
                return;
            }
            let problem = self.read(url, &topic, &abort).await.err();
            if !abort.aborted() {
                self.hang_up();
                self.state.update(|state| state.end(problem));
            }
        });
    }

    fn hang_up(self) {
        _ = self.request.try_get_value().flatten().map(|request| request.abort());
    }

    async fn read(
        self,
        url: String,
        topic: &TopicName,
        abort: &AbortSignal,
    ) -> Result<(), Problem> {
        let query = self.state.read_untracked().query.clone();
        let is_new = self.state.read_untracked().latest.is_none();
        // A follow begins with the newest page, so that a quiet topic does not look empty.
        if !is_stream(&query) || is_new && query.search.is_empty() {
            let page = RecordQuery { follow: false, ..query.clone() };
            let page = api::parse(&Call::post(url.clone(), &page).text(Some(abort)).await?)?;
            if abort.aborted() {
                return Ok(());
            }
            self.state.update(|state| {
                (state.rows, state.latest) = (vec![], None);
                state.add(topic, page, 0);
            });
        }
        if !is_stream(&query) {
            return Ok(());
        }
        // Behind a signing-in proxy every stream is cut after a minute.
        while !self.stream(&url, query.clone(), topic, abort).await? && !abort.aborted() {}
        Ok(())
    }

    /// Reads on from the latest line. False if it was cut off after making some progress.
    async fn stream(
        self,
        url: &str,
        mut query: RecordQuery,
        topic: &TopicName,
        abort: &AbortSignal,
    ) -> Result<bool, Problem> {
        let scanned = {
            let state = self.state.read_untracked();
            if let Some(latest) = &state.latest {
                query.start = Start::Cursor(latest.newer.clone());
            }
            query.limit = (!query.follow).then(|| KEPT.saturating_sub(state.rows.len()).max(1));
            state.latest.as_ref().map_or(0, |latest| latest.scanned)
        };
        let (is_whole, lines) = (std::cell::Cell::new(false), std::cell::Cell::new(0));
        let each = |line: &str| {
            let mut line: RecordPage = api::parse(line)?;
            let error = line.error.take();
            is_whole.set(line.is_last);
            lines.set(lines.get() + 1);
            // The line of a failure may not know where the stream had got to.
            if !line.newer.is_empty() {
                self.state.update(|state| state.add(topic, line, scanned));
            }
            error.map_or(Ok(()), |error| Err(Problem::new(ProblemCode::Internal, error)))
        };
        Call::post(format!("{url}/stream"), &query).lines(abort, &each).await?;
        let cut =
            || Problem::new(ProblemCode::Internal, "The connection ended before the read did.");
        (is_whole.get() || lines.get() > 1).then_some(is_whole.get()).ok_or_else(cut)
    }
}

impl State {
    fn add(&mut self, topic: &TopicName, mut page: RecordPage, scanned_before: u64) {
        self.arrived += page.records.len();
        self.waiting.append(&mut page.records);
        keep_last(&mut self.waiting, KEPT);
        if !self.query.follow || self.rows.is_empty() {
            self.release(topic);
        }
        let mut notes = self.latest.take().map(|it| it.notes).unwrap_or_default();
        notes.retain(|note| !page.notes.contains(note));
        notes.append(&mut page.notes);
        // A follow that keeps falling behind would otherwise gather them without end.
        if self.query.follow {
            keep_last(&mut notes, NOTES_KEPT);
        }
        self.latest = Some(RecordPage { notes, scanned: scanned_before + page.scanned, ..page });
    }

    fn release(&mut self, topic: &TopicName) {
        for record in self.waiting.drain(..) {
            let partition = ui::text(record.partition.to_string());
            let size = widgets::size(record.value.as_ref().map(|it| it.size), None);
            self.rows.push(rows::row(partition, topic, &record, &self.query.search, size));
        }
        keep_last(&mut self.rows, KEPT);
        (self.held, self.arrived) = (0, 0);
    }

    fn end(&mut self, problem: Option<Problem>) {
        let is_stream = is_stream(&self.query);
        if problem.is_some() && !is_stream {
            (self.rows, self.latest) = (vec![], None);
        }
        let can_go_on = is_stream && problem.is_some() || self.query.follow;
        self.phase = if can_go_on { Phase::Stopped } else { Phase::Ended };
        self.problem = problem;
    }
}

fn is_stream(query: &RecordQuery) -> bool {
    query.follow || !query.search.is_empty()
}

fn keep_last<T>(all: &mut Vec<T>, most: usize) {
    all.drain(..all.len().saturating_sub(most));
}
