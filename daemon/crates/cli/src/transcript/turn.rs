//! A running turn: what it gathers for its end, and the lines that end it.

use std::collections::{HashMap, HashSet};

use harness_api::{ErrorCode, Failure, FileChange, FileDiff, TurnStatus, Usage};

use super::Audience;
use super::activity::Phase;
use super::format;
use super::net::{self, Net};
use super::printer::{Block, Folded, INDENT, Printer, fold_mark, hanging};
use crate::cost::{self, counted};
use crate::draw::{self, Line, diff, style};

const MOST_FILES: usize = 8;
const MOST_REFUSALS: usize = 5;

#[derive(Default)]
pub struct Turn {
    /// None if it began before the events that were read.
    pub started: Option<u64>,
    pub phase: Phase,
    pub has_planned: bool,
    /// The router's accounts that have answered, in order.
    pub accounts: Vec<String>,
    /// The refusals that have been printed. Those of workers are known only at the end.
    pub refusals: HashSet<String>,
    /// The calls to which a person has said no.
    pub declined: HashSet<String>,
    /// By path. None for a file that a command has changed too, by lines that no event counts.
    edits: HashMap<String, Option<Vec<FileDiff>>>,
}

pub struct End<'a> {
    pub time: u64,
    pub status: TurnStatus,
    pub error: Option<&'a Failure>,
    pub usage: &'a Usage,
    pub files: &'a [String],
    pub refusals: &'a [String],
}

impl Turn {
    pub fn started_at(time: u64) -> Self {
        Self { started: Some(time), ..Self::default() }
    }

    pub fn note_edit(&mut self, diff: &FileDiff) {
        if let Some(edits) = self.edits.entry(diff.path.clone()).or_insert(Some(Vec::new())) {
            edits.push(diff.clone());
        }
    }

    pub fn note_changed(&mut self, paths: &[String]) {
        self.edits.extend(paths.iter().map(|path| (path.clone(), None)));
    }

    pub fn print_end(&self, end: &End, audience: Audience, cwd: &str, printer: &mut Printer) {
        let unseen: Vec<&str> = end.refusals.iter().filter(|it| !self.refusals.contains(*it)).map(|it| &**it).collect();
        unseen.iter().take(MOST_REFUSALS).for_each(|refusal| printer.warn(refusal));
        if let Some(rest) = unseen.get(MOST_REFUSALS..).filter(|rest| !rest.is_empty()) {
            printer.remark_folded(&counted(rest.len(), "more refusal"), Folded::Text(rest.join("\n")));
        }
        if let Some(why) = explain(end, audience) {
            printer.warn(&why);
        }
        let mut lines = self.changes(end.files, cwd, printer);
        lines.extend(draw::paragraph(Line::default(), &self.spending(end), style::DIM, printer.width));
        printer.print(Block::Other, lines);
    }

    fn changes(&self, files: &[String], cwd: &str, printer: &mut Printer) -> Vec<Line> {
        let file = |path: &String| Line::new(format::relative(path, cwd), style::PLAIN).then(self.counts(path));
        let heading = Line::new("Changed ", style::STRONG);
        match files {
            [] => return Vec::new(),
            [only] => return hanging(heading.then(file(only)), printer.width),
            _ => {}
        }
        let heading = heading.with(&counted(files.len(), "file"), style::STRONG);
        let shown = if files.len() > MOST_FILES + 1 { MOST_FILES } else { files.len() };
        let listed = |path: &String| Line::new(INDENT, style::PLAIN).then(file(path));
        let mut lines: Vec<Line> = std::iter::once(heading.clone()).chain(files[..shown].iter().map(listed)).collect();
        if shown < files.len() {
            lines.push(fold_mark(&counted(files.len() - shown, "more file")));
            let all: Vec<String> = files.iter().map(|path| listed(path).text()).collect();
            printer.fold(heading, Folded::Text(all.join("\n")));
        }
        lines
    }

    fn counts(&self, path: &str) -> Line {
        // Without the turn's start, earlier edits may be missing.
        let Some(Some(edits)) = self.edits.get(path).filter(|_| self.started.is_some()) else { return Line::default() };
        match net::join(&edits.iter().collect::<Vec<_>>()) {
            Net::Nothing => Line::new(" (changed back)", style::DIM),
            Net::One(net) if net.change == FileChange::Deleted => Line::new(" (deleted)", style::DIM),
            Net::One(net) => diff::heading(&net, ""),
            Net::Unknown => Line::default(),
        }
    }

    fn spending(&self, end: &End) -> String {
        if !cost::is_used(end.usage) {
            return String::new();
        }
        let took = self.started.map(|started| end.time.saturating_sub(started)).filter(|took| *took >= 1000);
        let by = (!self.accounts.is_empty()).then(|| format!("answered by {}", self.accounts.join(", then ")));
        let parts = [Some(cost::summary(end.usage)), took.map(|took| format!("took {}", format::span(took))), by];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

/// Why a turn did not complete, and the next step where that can be taken from here.
fn explain(end: &End, audience: Audience) -> Option<String> {
    let cause = match (end.status, end.error) {
        (TurnStatus::Completed, _) => return None,
        (_, Some(failure)) => &failure.message,
        (TurnStatus::Cancelled, _) => "Stopped.",
        (TurnStatus::Limit, _) => "Stopped at the limit of steps.",
        (TurnStatus::Interrupted, _) => "The daemon ended in the middle of the turn.",
        _ => "The turn failed, and no cause was recorded.",
    };
    let next = match end.error.map(|failure| failure.code) {
        // Going on would not send a message that a hook has refused.
        Some(ErrorCode::Hook) => "",
        Some(ErrorCode::ContextOverflow) => "\n/new begins afresh, and /model chooses another model.",
        Some(
            ErrorCode::NoModel
            | ErrorCode::UnknownModel
            | ErrorCode::NoToolSupport
            | ErrorCode::RateLimited
            | ErrorCode::Quota
            | ErrorCode::Provider
            | ErrorCode::Stuck,
        ) => "\n/continue tries again, and /model chooses another model.",
        Some(ErrorCode::CostLimit) => "\n/continue goes on.",
        Some(_) => "\n/continue tries again.",
        None => " /continue goes on.",
    };
    match audience {
        Audience::Conversation => Some(format!("{cause}{next}")),
        Audience::Observer => Some(cause.into()),
        Audience::Run { .. } => None,
    }
}
