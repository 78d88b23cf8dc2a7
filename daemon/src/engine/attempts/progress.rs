//! What an attempt's log says of it: how long it has worked, what it last said, and how its tests last went.

use std::collections::HashMap;

use harness_api::Failure;
use serde_json::Value;
use session_store::record::{Body, Record, ToolResult, TurnStatus, View};
use session_store::{SessionId, Store};

use super::check::Run;
use crate::io::failure::storage;
use crate::tools::test_result;
use crate::workspace::jobs::{Jobs, Stage};

/// Session folders can be edited by hand, into a circle too.
const DEEPEST_WORKER: usize = 4;

#[derive(Default)]
pub struct Progress {
    pub model: Option<String>,
    pub reply: String,
    pub error: Option<String>,
    /// The latest run of the tests that the model or one of its workers made.
    pub check: Option<Run>,
    /// The length of the turns that have ended.
    worked: u64,
    turn_began: Option<u64>,
    latest: u64,
    /// The command lines of the latest reply, by their calls.
    commands: HashMap<String, String>,
    /// The call that made `check`.
    checking: Option<String>,
    /// When files were changed, and by which call if that was a command.
    edits: Vec<(u64, Option<String>)>,
}

impl Progress {
    pub fn of(store: &Store, session: &SessionId) -> Result<Self, Failure> {
        Self::with_workers(store, session, DEEPEST_WORKER)
    }

    fn with_workers(store: &Store, session: &SessionId, depth: usize) -> Result<Self, Failure> {
        let mut progress = Self::default();
        for record in store.records(session).map_err(storage)? {
            progress.apply(record.map_err(storage)?);
        }
        for worker in store.children(session).map_err(storage)?.iter().filter(|_| depth > 0) {
            let Self { check, checking, .. } = Self::with_workers(store, worker, depth - 1)?;
            if let Some(run) = check {
                progress.note_run(run, checking);
            }
        }
        Ok(progress)
    }

    /// Counts the tests that went on in the background and have ended. No log says how those went.
    pub fn note_jobs(&mut self, jobs: &Jobs) {
        for (id, job) in jobs.all().into_iter().filter(|(_, job)| job.stage() == Stage::Gone) {
            let output = job.describe(id).output;
            if let Some(outcome) = test_result(&job.command, job.exit_code(), &output) {
                self.note_run(Run::new(job.command.clone(), outcome, &output, job.started), None);
            }
        }
    }

    /// Takes a run that is not in the session's own log, if it is the latest.
    fn note_run(&mut self, mut run: Run, call: Option<String>) {
        if self.check.as_ref().is_none_or(|known| known.time < run.time) {
            run.is_outdated |= self.edits.iter().any(|(time, by)| *time > run.time && (by.is_none() || *by != call));
            self.check = Some(run);
            self.checking = call;
        }
    }

    fn apply(&mut self, Record { time, body, .. }: Record) {
        match body {
            Body::TurnStarted { model, .. } => {
                self.model = Some(model);
                self.error = None;
                self.turn_began = Some(time);
            }
            Body::TurnEnded(end) => {
                // The end of a turn that a crash cut off is written whenever the session is next opened.
                let was_cut_off = end.status == TurnStatus::Interrupted;
                self.worked = self.duration(Some(if was_cut_off { self.latest } else { time }));
                self.turn_began = None;
                self.error = end.error.map(|error| error.message);
            }
            Body::Assistant(reply) => {
                let command =
                    |arguments: &str| Some(serde_json::from_str::<Value>(arguments).ok()?["command"].as_str()?.into());
                self.commands =
                    reply.calls.into_iter().filter_map(|call| Some((call.id, command(&call.arguments)?))).collect();
                if !reply.text.trim().is_empty() {
                    self.reply = reply.text;
                }
                self.latest = time;
            }
            Body::ToolFinished(result) => self.note_result(&result, time),
            // What the tests themselves write does not outdate them.
            Body::FilesChanged { call, .. } if self.checking.as_ref() == Some(&call) => {}
            Body::FilesChanged { call, .. } => self.note_edit(time, Some(call)),
            Body::WorkerEdited { .. } | Body::Restored { .. } => self.note_edit(time, None),
            _ => {}
        }
    }

    /// `now` is given while a turn is running.
    pub fn duration(&self, now: Option<u64>) -> u64 {
        self.worked + self.turn_began.map_or(0, |began| now.unwrap_or(self.latest).saturating_sub(began))
    }

    fn note_result(&mut self, result: &ToolResult, time: u64) {
        if !result.written().is_empty() {
            self.note_edit(time, None);
        }
        let Some(View::Command { exit_code, job: None, .. }) = result.view else { return };
        let Some(command) = self.commands.remove(&result.call) else { return };
        let Some(outcome) = test_result(&command, exit_code, &result.output) else { return };
        self.check = Some(Run::new(command, outcome, &result.output, time));
        self.checking = Some(result.call.clone());
    }

    fn note_edit(&mut self, time: u64, call: Option<String>) {
        self.edits.push((time, call));
        self.check.iter_mut().for_each(|check| check.is_outdated = true);
    }
}
