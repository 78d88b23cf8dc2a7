//! A dialogue's step as plain text, which ends where the answer is typed.

use harness_api::{Approval, FormField, Subject, UserQuestion};

use super::dialogue::{Dialogue, INSTEAD, confinement, is_of_host, model_reason, registries_covered};
use super::form::{self, Form, Stage, one_line};
use crate::output;

/// `complaint` says why the line before was no answer.
pub fn prompt(dialogue: &Dialogue, complaint: Option<&str>) -> String {
    let approval = &dialogue.approval;
    match &approval.subject {
        Subject::Form { server, message, .. } if let Some(form) = &dialogue.form => match form.stage() {
            Stage::Offered => {
                let yes = if form.fields().is_empty() { "[y]es" } else { "[y]es to fill in its form" };
                format!("{}\n{yes}, [n]o, {INSTEAD}: ", heading(server, message))
            }
            Stage::Field(_) if let Some(complaint) = complaint => format!("{complaint}: "),
            Stage::Field(at) => field_prompt(form, at),
            Stage::Filled => {
                let line = |field| format!("  {}: {}\n", form::title(field), form.shown(field).unwrap_or_default());
                let lines: String = form.fields().iter().map(line).collect();
                format!("\n{lines}Send this to {server}? [y]es, [e]dit, [n]o: ")
            }
        },
        Subject::Link { server, message, url } => format!(
            "{}\n  {url}\n{} If you trust it, open it in your browser.\n[y]es once you are done there, [n]o, {INSTEAD}: ",
            heading(server, message),
            form::destination(url)
        ),
        Subject::Questions { questions } if let Some(question) = dialogue.question() => {
            let at = dialogue.answers.len();
            let place = if questions.len() > 1 { format!("({} of {}) ", at + 1, questions.len()) } else { "".into() };
            format!("\n{place}{}", question_prompt(question))
        }
        Subject::Plan { mode, .. } => format!(
            "\n{}\n\nCarry out this plan?\n[y]es in {} mode, or in [a]sk, [w]orkspace or [f]ull; [e]dit; [n]o, or say \
             what to change: ",
            dialogue.plan(),
            output::name(mode)
        ),
        _ => {
            let rules = approval.rules.join(" ");
            let always = if rules.is_empty() { rules } else { format!(", [a]lways {rules}") };
            let asker = if approval.worker.is_some() { "A worker asks: " } else { "" };
            let (yes, no) = if is_of_host(approval) { (" for this session", " for now") } else { ("", "") };
            let why = model_reason(approval).map(|why| why + "\n").unwrap_or_default();
            format!(
                "\n{asker}{}\n{why}{}\n[y]es{yes}{always}, [n]o{no}, {INSTEAD}: ",
                subject(approval),
                approval.reason
            )
        }
    }
}

fn question_prompt(UserQuestion { text, choices, multiple }: &UserQuestion) -> String {
    let listed: String = choices.iter().zip(1..).map(|(choice, number)| format!("  {number}. {choice}\n")).collect();
    let how = match (choices.is_empty(), multiple) {
        (true, _) => "Your answer",
        (false, false) => "A number or your own answer",
        (false, true) => "Numbers or your own answer",
    };
    format!("{text}\n{listed}{how}, or Enter to skip: ")
}

fn field_prompt(form: &Form, at: usize) -> String {
    let field: &FormField = &form.fields()[at];
    let description = field.description.as_deref().map(|text| indented(text) + "\n").unwrap_or_default();
    let numbered = field.choices.iter().zip(1..);
    let choices: String = numbered.map(|(it, number)| format!("  {number}. {}\n", one_line(&it.label))).collect();
    let enter = match (form.shown(field), field.required) {
        (Some(value), true) => format!(", or Enter for {value}"),
        (Some(value), false) => format!(", - for none, or Enter for {value}"),
        (None, true) => String::new(),
        (None, false) => ", or Enter to skip".into(),
    };
    let place = format!("({} of {})", at + 1, form.fields().len());
    format!("\n{place} {}\n{description}{choices}{}{enter}: ", form::title(field), form::wanted(field))
}

fn subject(approval: &Approval) -> String {
    match &approval.subject {
        Subject::Command { command, cwd, access } => {
            format!("Run this {}, in {cwd}?\n  {}", confinement(*access), command.replace('\n', "\n  "))
        }
        Subject::Read { path } => format!("Read {path}?"),
        Subject::Write { diff } => {
            format!(
                "Write {}?\n{}",
                diff.path,
                diff.patch.as_deref().unwrap_or("(too large to show, or binary)").trim_end()
            )
        }
        Subject::Fetch { url } => format!("Fetch {url}?"),
        Subject::Host { host, port, command, registries } => {
            let question = format!("Let this connect to {host}:{port}?\n  {}", command.replace('\n', "\n  "));
            [Some(question), registries_covered(registries)].into_iter().flatten().collect::<Vec<_>>().join("\n")
        }
        Subject::Tool { arguments } => format!("Call {}?\n{arguments:#}", approval.tool),
        _ => format!("Call {}?", approval.tool),
    }
}

/// The server's words are indented, so that they cannot pass for Horon's.
fn heading(server: &str, message: &str) -> String {
    format!("\nThe MCP server {server} asks:\n{}", indented(message))
}

fn indented(text: &str) -> String {
    format!("  {}", text.trim().replace('\n', "\n  "))
}
