//! What a question leaves in the scrollback: all that is asked about, and how it was answered. Each row of a model's or
//! a server's words stands behind a bar, so that it cannot pass for Horon's.

use harness_api::{Access, AnswerApproval, Approval, Decision, FileDiff, Subject};
use url::Url;

use super::chooser;
use super::dialogue::{Dialogue, is_of_host, registries_covered};
use super::form::{self, Stage};
use super::menu::Choice;
use super::reveal;
use crate::draw::style::{self, Style};
use crate::draw::{self, Line, highlight, markdown};
use crate::output;
use crate::transcript::format::relative;

const INDENT: &str = "  ";
const BAR: &str = "  │ ";
const BAR_WIDTH: usize = 4;
/// The tool whose commands are typed into a job, where it matters when Enter is pressed.
const JOB: &str = "job";

/// All that the dialogue's present step is about, beginning with a blank line if it is a block of its own.
pub fn step(dialogue: &Dialogue, cwd: &str, width: usize) -> Vec<Line> {
    let menu = dialogue.menu();
    let is_cut = |choice: &Choice| !chooser::fits(choice, &menu, width);
    let mut lines = match dialogue.form.as_ref().map(|form| (form, form.stage())) {
        Some((form, Stage::Filled)) => {
            let line = |field| format!("{}: {}", form::title(field), form.masked(field).unwrap_or_default());
            let values = form.fields().iter().flat_map(|field| quoted(&line(field), width));
            remark("Your answers:", width).into_iter().chain(values).collect()
        }
        Some((_, Stage::Field(_))) if chooser::fits_heading(&menu, width) && !menu.choices.iter().any(is_cut) => {
            return Vec::new();
        }
        Some((form, Stage::Field(at))) => {
            quoted(&format!("{}\n{}", form::title(&form.fields()[at]), menu.detail.as_deref().unwrap_or("")), width)
        }
        _ if let Some(question) = dialogue.question() => {
            let opening = if dialogue.answers.is_empty() { heading(&dialogue.title(), width) } else { Vec::new() };
            [opening, quoted(&question.text, width)].concat()
        }
        _ => [heading(&dialogue.title(), width), subject(dialogue, cwd, width), reasons(&dialogue.approval, width)]
            .concat(),
    };
    // The panel has one row for each choice.
    if menu.choices.iter().any(is_cut) {
        for choice in menu.choices.iter().filter(|choice| choice.is_numbered() || is_cut(choice)) {
            let key = Line::new(&format!("{}  ", choice.key()), style::DIM);
            let rows = draw::paragraph(key, &reveal::all(choice.label.trim()), style::PLAIN, inner(width));
            lines.extend(barred(rows, width));
        }
    }
    lines
}

fn heading(title: &str, width: usize) -> Vec<Line> {
    let title = draw::paragraph(Line::new("? ", style::NEEDS_YOU), &reveal::hidden(title), style::STRONG, width);
    [vec![Line::default()], title].concat()
}

fn subject(dialogue: &Dialogue, session_cwd: &str, width: usize) -> Vec<Line> {
    let Approval { subject, tool, .. } = &dialogue.approval;
    match subject {
        Subject::Command { command, cwd, access } => {
            let place = if cwd == session_cwd { String::new() } else { format!("In {cwd}. ") };
            let unlisted = if *access == Access::Sandbox { "" } else { "Its connections will not be listed as sent." };
            let command = match tool == JOB {
                true => code(&reveal::all(command).replace('\n', "↵\n"), "", width),
                false => code(command, "sh", width),
            };
            [command, remark((place + unlisted).trim_end(), width)].concat()
        }
        Subject::Read { path: text } | Subject::Fetch { url: text } => code(text, "", width),
        Subject::Write { diff } => change(diff, session_cwd, width),
        Subject::Host { command, registries, .. } => {
            let covered = registries_covered(registries).unwrap_or_default();
            [code(command, "sh", width), remark(&covered, width)].concat()
        }
        Subject::Tool { arguments } => code(&format!("{arguments:#}"), "json", width),
        Subject::Plan { .. } => {
            let plan = reveal::hidden(&dialogue.plan().replace("\r\n", "\n"));
            let edited = if dialogue.edited_plan.is_some() { "As you have edited it:" } else { "" };
            [remark(edited, width), barred(markdown::render(&plan, inner(width)), width)].concat()
        }
        Subject::Form { message, .. } => quoted(message, width),
        Subject::Link { message, url, .. } => {
            // The terminal wraps the address, so that it can be clicked and copied whole.
            let address = Line::new(INDENT, style::PLAIN).with(&reveal::hidden(url).replace(' ', "%20"), style::CODE);
            [quoted(message, width), vec![address], sentence(&about_page(url), style::PLAIN, width)].concat()
        }
        _ => remark("This version of Horon cannot show what it is about. Update it, or answer elsewhere.", width),
    }
}

fn change(diff: &FileDiff, cwd: &str, width: usize) -> Vec<Line> {
    let patch = diff.patch.as_ref().map(|patch| reveal::hidden(&patch.replace("\r\n", "\n")));
    let revealed = FileDiff { patch, ..diff.clone() };
    let name = draw::diff::heading(diff, &reveal::hidden(relative(&diff.path, cwd)));
    barred([vec![name], draw::diff::render(&revealed, inner(width), usize::MAX)].concat(), width)
}

/// A file that is to be trusted, under its name.
pub fn file(name: &str, text: &str, width: usize) -> Vec<Line> {
    let heading = Line::new(&reveal::all(name).replace('\n', "↵"), style::STRONG);
    [vec![heading], code(&text.trim_end().replace("\r\n", "\n"), name, width)].concat()
}

fn about_page(url: &str) -> String {
    let page = Url::parse(url).ok();
    let is_disguised = page.as_ref().and_then(Url::host_str).is_some_and(|host| host.contains("xn--"));
    let disguised = if is_disguised { " That name has letters that can pass for others." } else { "" };
    let open = if page.is_some_and(|page| page.scheme() == "http") { " The connection is not encrypted." } else { "" };
    format!("{}{disguised}{open} If you trust it, open it in your browser.", form::destination(url))
}

/// Nothing has checked the model's words, so they come last.
fn reasons(approval: &Approval, width: usize) -> Vec<Line> {
    if matches!(approval.subject, Subject::Plan { .. } | Subject::Form { .. } | Subject::Link { .. }) {
        return Vec::new();
    }
    let mut lines = remark(&approval.reason, width);
    if let Some(reason) = &approval.model_reason {
        lines.extend(remark("The model says:", width));
        lines.extend(quoted(reason, width));
    }
    lines
}

/// The start of what is asked about, for when the whole of it is not just above the panel.
pub fn gist(approval: &Approval) -> Option<String> {
    let text = match &approval.subject {
        Subject::Command { command, .. } | Subject::Host { command, .. } => command,
        Subject::Read { path } => path,
        Subject::Write { diff } => &diff.path,
        Subject::Fetch { url } | Subject::Link { url, .. } => url,
        Subject::Tool { arguments } => &arguments.to_string(),
        _ => return None,
    };
    Some(reveal::all(text).trim().chars().take(1000).collect())
}

/// What an answer that was given here has done.
pub fn answered(dialogue: &Dialogue, answer: &AnswerApproval) -> String {
    let approval = &dialogue.approval;
    match (&approval.subject, answer.decision) {
        (_, Decision::Deny) if let Some(words) = &answer.message => format!("No: {words}"),
        (_, Decision::Deny) => "No".into(),
        (_, Decision::Always) => format!("Yes, and always in this project: {}", approval.rules.join(" ")),
        (Subject::Questions { .. }, _) => listed(answer.answers.iter().flatten().last().map_or(&[], Vec::as_slice)),
        (Subject::Plan { mode, .. }, _) => format!("Yes, in {} mode", output::name(&answer.mode.unwrap_or(*mode))),
        (Subject::Form { server, .. }, _) => format!("Sent to {server}"),
        _ if is_of_host(approval) => "Yes, for this session".into(),
        _ => "Yes".into(),
    }
}

/// The answer to one of the model's questions.
pub fn listed(parts: &[String]) -> String {
    if parts.is_empty() { "Skipped".into() } else { parts.join(", ") }
}

/// How a question has closed that was not answered here.
pub fn closed(approval: &Approval, decision: Option<Decision>) -> &'static str {
    match (&approval.subject, decision) {
        (_, None) => "Withdrawn without an answer.",
        (_, Some(Decision::Deny)) => "Answered elsewhere: no.",
        (_, Some(Decision::Always)) => "Answered elsewhere: yes, and always.",
        (Subject::Questions { .. } | Subject::Form { .. }, _) | (_, Some(Decision::Unknown)) => "Answered elsewhere.",
        _ => "Answered elsewhere: yes.",
    }
}

/// The person's answer.
pub fn reply(text: &str, width: usize) -> Vec<Line> {
    draw::paragraph(Line::new(INDENT, style::PLAIN).with("› ", style::ACCENT), text, style::PLAIN, width)
}

/// Names a question again, as other lines have come since it was printed.
pub fn reminder(dialogue: &Dialogue, width: usize) -> Vec<Line> {
    let gist = gist(&dialogue.approval).map(|gist| Line::new(BAR, style::DIM).with(&gist, style::PLAIN).cut(width));
    heading(&dialogue.title(), width).into_iter().chain(gist).collect()
}

pub fn complaint(text: &str, width: usize) -> Vec<Line> {
    let marker = Line::new(INDENT, style::PLAIN).with("! ", style::BAD);
    draw::paragraph(marker, &crate::computer::aimed(text), style::PLAIN, width)
}

pub fn remark(text: &str, width: usize) -> Vec<Line> {
    sentence(text, style::DIM, width)
}

/// Horon's own words. A name in them cannot begin a line of its own.
fn sentence(text: &str, style: Style, width: usize) -> Vec<Line> {
    draw::paragraph(Line::new(INDENT, style::PLAIN), &reveal::all(text).replace('\n', "↵"), style, width)
}

fn code(text: &str, language: &str, width: usize) -> Vec<Line> {
    barred(highlight::lines(&reveal::all(text), language), width)
}

fn quoted(text: &str, width: usize) -> Vec<Line> {
    let text = reveal::all(&text.trim().replace("\r\n", "\n"));
    barred(draw::paragraph(Line::default(), &text, style::PLAIN, inner(width)), width)
}

fn barred(lines: Vec<Line>, width: usize) -> Vec<Line> {
    let rows = lines.into_iter().flat_map(|line| line.rows(inner(width)));
    rows.map(|row| Line::new(BAR, style::DIM).then(row)).collect()
}

fn inner(width: usize) -> usize {
    width.saturating_sub(BAR_WIDTH).max(2)
}
