//! A finished call: its line, and below that as much of its result as is worth a look.

use harness_api::{Answered, CallKind, FileChange, FileDiff, ResultWords, ToolCall, ToolStatus, ToolView};

use super::calls::{NOTABLE_MS, block_of, title};
use super::format::{self, SEPARATOR};
use super::output::Output;
use super::plan;
use super::printer::{Block, Folded, INDENT, Printer, fold_mark, hanging, indented, row};
use crate::cost::counted;
use crate::draw::{self, Line, diff, markdown, style};

const OUTPUT_ROWS: usize = 4;
const FAILURE_ROWS: usize = 12;
const ROWS_OF_FAILURE_LINE: usize = 4;
const REASON_ROWS: usize = 6;
const ANSWER_ROWS: usize = 4;
const PLAN_ROWS: usize = 30;
/// For all the files of one call.
const DIFF_ROWS: usize = 40;
const LEAST_DIFF_ROWS: usize = 8;
const MOST_DIFFS: usize = 20;

pub struct Finished<'a> {
    pub call: ToolCall,
    pub status: ToolStatus,
    pub output: &'a str,
    pub view: Option<&'a ToolView>,
    pub duration_ms: u64,
    pub words: &'a ResultWords,
}

/// What the person has seen already, as part of a question.
pub struct Seen<'a> {
    pub diffs: &'a [FileDiff],
    /// The model's questions and its plan.
    pub dialogue: bool,
    /// The no to this call. Its result says the same to the model.
    pub refusal: bool,
}

impl Finished<'_> {
    pub fn diffs(&self) -> &[FileDiff] {
        match self.view {
            Some(ToolView::Edit { diff }) => std::slice::from_ref(diff),
            Some(ToolView::Patch { diffs }) => diffs,
            _ => &[],
        }
    }

    pub fn print(&self, seen: &Seen, cwd: &str, printer: &mut Printer) {
        let kind = self.call.words.kind;
        let has_run = matches!(self.view, Some(ToolView::Command { .. }));
        let details = match (self.view, self.status) {
            _ if !self.diffs().is_empty() && self.status == ToolStatus::Ok => self.changes(seen, cwd, printer),
            _ if has_run => self.output_end(printer),
            // Until then its steps are above the editor.
            (Some(ToolView::Plan { steps }), _) if plan::is_done(steps) => plan::steps(steps, printer.width),
            (Some(ToolView::Answers { answers }), _) if !seen.dialogue => answered(answers, printer.width),
            (Some(ToolView::ApprovedPlan { plan, .. }), _) if !seen.dialogue => self.prose(plan, PLAN_ROWS, printer),
            (_, ToolStatus::Denied) if seen.refusal => Vec::new(),
            (_, ToolStatus::Error | ToolStatus::Denied) => self.reason(printer),
            // An imported command has its output, but no view.
            (_, ToolStatus::Ok) if matches!(kind, CallKind::Job | CallKind::Command) => self.output_end(printer),
            (_, ToolStatus::Ok) if kind == CallKind::Worker => self.prose(self.output, ANSWER_ROWS, printer),
            _ => Vec::new(),
        };
        let block = if details.is_empty() { block_of(&self.call) } else { Block::Other };
        printer.print(block, [hanging(self.heading(), printer.width), details].concat());
    }

    fn heading(&self) -> Line {
        let ResultWords { verb, failure, outcome } = self.words;
        let marker = match self.status {
            ToolStatus::Error | ToolStatus::Denied => Line::new("✗ ", style::BAD),
            _ => Line::new("• ", style::DIM),
        };
        let added = self.diffs().iter().map(|diff| diff.added).sum();
        let removed = self.diffs().iter().map(|diff| diff.removed).sum();
        let mut line = marker.then(title(&self.call, verb)).then(diff::counts(added, removed));
        let is_dialogue = matches!(self.call.words.kind, CallKind::Question | CallKind::Proposal);
        let is_timed = self.duration_ms >= NOTABLE_MS && !is_dialogue;
        let time = if is_timed { format::span(self.duration_ms) } else { String::new() };
        for (part, style) in [(failure, style::BAD), (outcome, style::DIM), (&time, style::DIM)] {
            if !part.is_empty() {
                line = line.with(SEPARATOR, style::DIM).with(part, style);
            }
        }
        line
    }

    fn output_end(&self, printer: &mut Printer) -> Vec<Line> {
        let output = Output::whole(self.output);
        let mut lines = output.lines();
        // The heading says as much.
        let code = self.words.failure.strip_prefix("exit ").map(|code| format!("[Exit code {code}.]"));
        lines.pop_if(|last| Some(*last) == code.as_deref() || *last == "(no output)");
        let has_failed = self.status == ToolStatus::Error;
        let most = if has_failed { FAILURE_ROWS } else { OUTPUT_ROWS };
        let style = if has_failed { style::PLAIN } else { style::DIM };
        // The mark would take the row of a single line.
        let hidden = if lines.len() > most + 1 { lines.len() - most } else { 0 };
        let shown = &lines[hidden..];
        let indent = || Line::new(INDENT, style::PLAIN);
        // A failure's cause is often at the end of a long line.
        let room = printer.width * if has_failed { ROWS_OF_FAILURE_LINE } else { 1 };
        let rows: Vec<Line> = shown.iter().map(|line| row(indent(), line, style, room)).collect();
        let is_cut = rows.iter().zip(shown).any(|(row, line)| row.text().ends_with('…') && !line.ends_with('…'));
        let mark = match hidden {
            0 => is_cut.then(|| fold_mark("long lines are cut")),
            _ => Some(fold_mark(&counted(hidden, "earlier line"))),
        };
        if mark.is_some() {
            printer.fold(self.heading(), Folded::Text(lines.join("\n")));
        }
        mark.into_iter().chain(rows.into_iter().flat_map(|row| hanging(row, printer.width))).collect()
    }

    fn reason(&self, printer: &mut Printer) -> Vec<Line> {
        let text = Output::whole(self.output).lines().join("\n");
        let rows = draw::paragraph(Line::new(INDENT, style::PLAIN), &text, style::DIM, printer.width);
        self.start_of(rows, REASON_ROWS, Folded::Text(text), printer)
    }

    fn prose(&self, text: &str, most: usize, printer: &mut Printer) -> Vec<Line> {
        let lines = markdown::render(text, printer.inner_width());
        let rows = lines.into_iter().flat_map(|line| line.rows(printer.inner_width())).collect();
        self.start_of(indented(rows), most, Folded::Markdown(text.into()), printer)
    }

    fn start_of(&self, mut rows: Vec<Line>, most: usize, whole: Folded, printer: &mut Printer) -> Vec<Line> {
        if rows.len() > most + 1 {
            let hidden = rows.split_off(most).len();
            rows.push(fold_mark(&counted(hidden, "more line")));
            printer.fold(self.heading(), whole);
        }
        rows
    }

    fn changes(&self, seen: &Seen, cwd: &str, printer: &mut Printer) -> Vec<Line> {
        let diffs = self.diffs();
        let most = (DIFF_ROWS / diffs.len()).max(LEAST_DIFF_ROWS);
        let mut lines = Vec::new();
        for change in diffs.iter().take(MOST_DIFFS) {
            let name = Line::new(INDENT, style::PLAIN).then(diff::heading(change, format::relative(&change.path, cwd)));
            if diffs.len() > 1 {
                lines.extend(hanging(name.clone(), printer.width));
            }
            if seen.diffs.contains(change) {
                continue;
            }
            let most = if change.change == FileChange::Deleted { LEAST_DIFF_ROWS } else { most };
            let start = diff::render_folded(change, printer.inner_width(), most);
            lines.extend(indented(start.lines));
            if start.hidden > 0 {
                lines.push(fold_mark(&counted(start.hidden, "more line")));
                printer.fold(if diffs.len() > 1 { name } else { self.heading() }, Folded::Diff(change.clone()));
            }
        }
        if let Some(rest) = diffs.get(MOST_DIFFS..).filter(|rest| !rest.is_empty()) {
            lines.push(fold_mark(&counted(rest.len(), "more file")));
            let patch = |diff: &FileDiff| {
                format!("{}\n{}", format::relative(&diff.path, cwd), diff.patch.as_deref().unwrap_or_default())
            };
            printer.fold(self.heading(), Folded::Text(rest.iter().map(patch).collect::<Vec<_>>().join("\n")));
        }
        lines
    }
}

fn answered(answers: &[Answered], width: usize) -> Vec<Line> {
    let pair = |Answered { question, answer }: &Answered| {
        let answer = if answer.is_empty() { "skipped".into() } else { answer.join(", ") };
        let asked = draw::paragraph(Line::new(INDENT, style::PLAIN), question, style::DIM, width);
        [asked, draw::paragraph(Line::new("  › ", style::ACCENT), &answer, style::PLAIN, width)].concat()
    };
    answers.iter().flat_map(pair).collect()
}
