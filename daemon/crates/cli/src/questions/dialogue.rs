//! One question as lines at a terminal: what is printed, and what a typed line means.

use harness_api::{Access, AnswerApproval, Approval, Decision, Mode, SessionId, Subject, UserQuestion};

use super::form::{self, Form, Step};
use crate::output;

pub struct Dialogue {
    pub approval: Approval,
    /// As far as it has been given.
    pub answer: AnswerApproval,
    pub form: Option<Form>,
}

pub enum Next {
    Send,
    Ask,
    /// The person wants to edit this plan.
    Edit(String),
}

impl Dialogue {
    pub fn new(session: &SessionId, approval: &Approval) -> Self {
        let answer = AnswerApproval { session: session.clone(), approval: approval.id.clone(), ..Default::default() };
        let form = match &approval.subject {
            Subject::Form { server, message, fields } => Some(Form::new(server, message, fields)),
            _ => None,
        };
        Self { approval: approval.clone(), answer, form }
    }

    pub fn prompt(&self) -> String {
        let approval = &self.approval;
        match &approval.subject {
            _ if let Some(form) = &self.form => form.prompt(),
            Subject::Link { server, message, url } => format!(
                "{}\n  {url}\n{} If you trust it, open it in your browser.\n[y]es once you are done there, [n]o, or say \
                 what to do instead: ",
                form::heading(server, message),
                form::destination(url)
            ),
            Subject::Questions { questions } => {
                let at = self.answer.answers.as_ref().map_or(0, Vec::len);
                let place =
                    if questions.len() > 1 { format!("({} of {}) ", at + 1, questions.len()) } else { "".into() };
                questions.get(at).map(|question| format!("\n{place}{}", question_prompt(question))).unwrap_or_default()
            }
            Subject::Plan { plan, mode } => format!(
                "\n{}\n\nCarry out this plan?\n[y]es in {} mode, or in [a]sk, [w]orkspace or [f]ull; [e]dit; [n]o, or say \
                 what to change: ",
                self.answer.plan.as_ref().unwrap_or(plan),
                output::name(mode)
            ),
            _ => {
                let rules = approval.rules.join(" ");
                let always = if rules.is_empty() { rules } else { format!(", [a]lways {rules}") };
                let asker = if approval.worker.is_some() { "A worker asks: " } else { "" };
                let (yes, no) = if is_of_host(approval) { (" for this session", " for now") } else { ("", "") };
                let why = model_reason(approval).map(|why| why + "\n").unwrap_or_default();
                format!(
                    "\n{asker}{}\n{why}{}\n[y]es{yes}{always}, [n]o{no}, or say what to do instead: ",
                    subject(approval),
                    approval.reason
                )
            }
        }
    }

    /// `line` is None at the end of input, which is a no.
    pub fn take(&mut self, line: Option<&str>) -> Next {
        let Some(words) = line.map(str::trim) else {
            let next = self.deny(None);
            self.answer.dismissed = is_of_server(&self.approval);
            return next;
        };
        match self.form.as_mut().map(|form| form.take(words)) {
            Some(Step::Ask) => return Next::Ask,
            Some(Step::Decline(message)) => return self.deny(message),
            Some(Step::Send(values)) => {
                self.answer.values = Some(values);
                return self.allow(None);
            }
            None => {}
        }
        let key = words.to_lowercase();
        match (&self.approval.subject, key.as_str()) {
            (Subject::Questions { questions }, _) => {
                let answers = self.answer.answers.get_or_insert_default();
                answers.extend(questions.get(answers.len()).and_then(|question| chosen(question, words)));
                if answers.len() < questions.len() { Next::Ask } else { self.allow(None) }
            }
            (_, "y" | "yes") => self.allow(None),
            (_, "n" | "no") => self.deny(None),
            (Subject::Plan { .. }, "a" | "ask") => self.allow(Some(Mode::Ask)),
            (Subject::Plan { .. }, "w" | "workspace") => self.allow(Some(Mode::Workspace)),
            (Subject::Plan { .. }, "f" | "full") => self.allow(Some(Mode::Full)),
            (Subject::Plan { plan, .. }, "e" | "edit") => Next::Edit(self.answer.plan.as_ref().unwrap_or(plan).clone()),
            (_, "a" | "always") if !self.approval.rules.is_empty() => {
                self.answer.decision = Decision::Always;
                Next::Send
            }
            (_, "" | "a" | "always") => Next::Ask,
            _ => self.deny(Some(words.into())),
        }
    }

    fn allow(&mut self, mode: Option<Mode>) -> Next {
        self.answer.decision = Decision::Allow;
        self.answer.mode = mode;
        Next::Send
    }

    fn deny(&mut self, message: Option<String>) -> Next {
        let AnswerApproval { session, approval, .. } = std::mem::take(&mut self.answer);
        self.answer = AnswerApproval { session, approval, decision: Decision::Deny, message, ..Default::default() };
        Next::Send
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

/// None if the line picks several where only one can hold. Numbers that no choice has are the person's own answer.
fn chosen(question: &UserQuestion, line: &str) -> Option<Vec<String>> {
    let choice =
        |number: &str| question.choices.get(number.trim_end_matches('.').parse::<usize>().ok()?.checked_sub(1)?);
    let numbers = line.split([',', ' ']).filter(|word| !word.is_empty());
    match numbers.map(|number| choice(number).cloned()).collect::<Option<Vec<_>>>() {
        Some(picked) => (question.multiple || picked.len() <= 1).then_some(picked),
        None => Some(vec![line.into()]),
    }
}

pub fn model_reason(approval: &Approval) -> Option<String> {
    approval.model_reason.as_ref().map(|reason| format!("The model says: {reason}"))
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
            let question =
                format!("Let this connect to {}?\n  {}", address(host, *port), command.replace('\n', "\n  "));
            [Some(question), registries_covered(registries)].into_iter().flatten().collect::<Vec<_>>().join("\n")
        }
        Subject::Tool { arguments } => format!("Call {}?\n{arguments:#}", approval.tool),
        _ => format!("Call {}?", approval.tool),
    }
}

/// Such a question belongs to no call, and does not end with a turn.
pub fn is_of_host(approval: &Approval) -> bool {
    matches!(approval.subject, Subject::Host { .. })
}

pub fn is_of_server(approval: &Approval) -> bool {
    matches!(approval.subject, Subject::Form { .. } | Subject::Link { .. })
}

pub fn address(host: &str, port: u16) -> String {
    if host.contains(':') && !host.starts_with('[') { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
}

pub fn registries_covered(registries: &[String]) -> Option<String> {
    (!registries.is_empty())
        .then(|| format!("The answer is for all these package registries: {}.", registries.join(", ")))
}

/// How a command with this access runs, as part of a sentence.
pub fn confinement(access: Access) -> &'static str {
    match access {
        Access::Sandbox => "in the sandbox",
        Access::Network => "with network access",
        Access::Full => "without a sandbox",
        _ => "with more access",
    }
}
