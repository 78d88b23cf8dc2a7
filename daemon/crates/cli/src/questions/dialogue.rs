//! One question, step by step: what is asked, which choices there are, and what an answer means.

use harness_api::{Access, AnswerApproval, Approval, Decision, ErrorCode, Mode, SessionId, Subject, UserQuestion};

use super::form::{Form, Step};
use super::menu::{Action, Choice, Menu, Reply};
use crate::output;

pub const INSTEAD: &str = "or say what to do instead";
/// The modes in which a plan can be carried out, with their keys.
const PLAN_MODES: [(Mode, [&str; 2]); 3] =
    [(Mode::Ask, ["a", "ask"]), (Mode::Workspace, ["w", "workspace"]), (Mode::Full, ["f", "full"])];

/// Giving an answer changes nothing in it, so that one which does not arrive can be given again.
#[derive(Clone)]
pub struct Dialogue {
    session: SessionId,
    pub approval: Approval,
    /// To those of the model's questions that come before the present one.
    pub answers: Vec<Reply>,
    pub edited_plan: Option<String>,
    pub form: Option<Form>,
}

#[derive(Debug, PartialEq)]
pub enum Next {
    Send(Box<AnswerApproval>),
    /// There is a further step.
    Ask,
    /// That was no answer, for this reason.
    Again(&'static str),
    /// The person wants to edit this plan.
    Edit(String),
}

impl Dialogue {
    pub fn new(session: &SessionId, approval: &Approval) -> Self {
        let form = match &approval.subject {
            Subject::Form { server, fields, .. } => Some(Form::new(server, fields)),
            _ => None,
        };
        Self { session: session.clone(), approval: approval.clone(), answers: Vec::new(), edited_plan: None, form }
    }

    pub fn title(&self) -> String {
        let Approval { title, tool, subject, worker, .. } = &self.approval;
        let asker = if worker.is_some() { "A worker asks: " } else { "" };
        match subject {
            Subject::Form { .. } | Subject::Link { .. } if !title.is_empty() && worker.is_some() => {
                format!("{title} (in a worker's call)")
            }
            _ if !title.is_empty() => format!("{asker}{title}"),
            // A daemon that is not updated yet sends no title. What the subject's text leaves out must still be said.
            Subject::Command { access, .. } => format!("{asker}Run this {}?", confinement(*access)),
            Subject::Host { host, port, .. } => format!("{asker}Connect to {host}:{port}?"),
            Subject::Form { server, .. } | Subject::Link { server, .. } => format!("The MCP server {server} asks"),
            Subject::Questions { .. } => "The model asks".into(),
            Subject::Plan { .. } => "Carry out this plan?".into(),
            _ => format!("{asker}Call {tool}?"),
        }
    }

    /// The model's question whose turn it is.
    pub fn question(&self) -> Option<&UserQuestion> {
        self.questions().get(self.answers.len())
    }

    pub fn questions(&self) -> &[UserQuestion] {
        if let Subject::Questions { questions } = &self.approval.subject { questions } else { &[] }
    }

    pub fn menu(&self) -> Menu {
        if let Some(menu) = self.form.as_ref().and_then(Form::menu) {
            return menu;
        }
        if let Some(question) = self.question() {
            return self.menu_of(question);
        }
        let is_plan = matches!(self.approval.subject, Subject::Plan { .. });
        let choices = self.choices();
        Menu {
            heading: self.title(),
            // A page has to be visited before the answer is yes.
            usual: Some(Reply::of(choices[0].action))
                .filter(|_| !matches!(self.approval.subject, Subject::Link { .. })),
            choices,
            words: Some(if is_plan { "or say what to change" } else { INSTEAD }.into()),
            ..Menu::default()
        }
    }

    /// Yes comes first, and no last.
    fn choices(&self) -> Vec<Choice> {
        let yes = |label: &str| Choice::new(&["y", "yes"], label, Action::Allow);
        let mut choices = match &self.approval.subject {
            Subject::Plan { mode, .. } => plan_choices(*mode),
            Subject::Form { fields, .. } if !fields.is_empty() => {
                vec![Choice::new(&["y", "yes", "e", "edit"], "Yes, fill in its form", Action::Edit)]
            }
            Subject::Link { .. } => vec![yes("Yes, I am done there")],
            Subject::Host { .. } => vec![yes("Yes, for this session")],
            _ => vec![yes("Yes")],
        };
        if !self.approval.rules.is_empty() {
            let label = format!("Always allow {} in this project", self.approval.rules.join(" "));
            choices.push(Choice::new(&["a", "always"], label, Action::Always));
        }
        let no = if is_of_host(&self.approval) { "No, for now" } else { "No" };
        choices.push(Choice::new(&["n", "no"], no, Action::Deny));
        choices
    }

    /// The model recommends none of its choices, so a bare Enter picks none.
    fn menu_of(&self, question: &UserQuestion) -> Menu {
        let mut choices = Choice::numbered(&question.choices);
        let words = if choices.is_empty() { "your answer" } else { "or your own answer" };
        choices.push(Choice::new(&[], "Skip this question", Action::Skip));
        let asker = if self.approval.worker.is_some() { "A worker" } else { "The model" };
        let place = match self.questions().len() {
            1 => String::new(),
            all => format!(" ({} of {all})", self.answers.len() + 1),
        };
        let heading = format!("{asker} asks{place}: {}", question.text);
        Menu { heading, choices, multiple: question.multiple, words: Some(words.into()), ..Menu::default() }
    }

    pub fn take(&mut self, reply: Reply) -> Next {
        match self.form.as_mut().and_then(|form| form.take(&reply)) {
            Some(Step::Ask) => return Next::Ask,
            Some(Step::Again(complaint)) => return Next::Again(complaint),
            Some(Step::Decline) => return send(self.answer(Decision::Deny)),
            Some(Step::Send(values)) => {
                return send(AnswerApproval { values: Some(values), ..self.answer(Decision::Allow) });
            }
            None if self.question().is_some() => return self.take_answer(reply),
            None => {}
        }
        let allowed = AnswerApproval { plan: self.edited_plan.clone(), ..self.answer(Decision::Allow) };
        // Other agents number their choices, and a `1` that is meant as a yes must not pass for a no.
        let is_key = reply.words.len() <= 1 || reply.words.eq_ignore_ascii_case("always");
        match reply.actions.first() {
            Some(Action::Allow) => send(allowed),
            Some(Action::AllowIn(mode)) => send(AnswerApproval { mode: Some(*mode), ..allowed }),
            Some(Action::Always) => send(self.answer(Decision::Always)),
            Some(Action::Deny) => send(self.answer(Decision::Deny)),
            Some(Action::Edit) => Next::Edit(self.plan().into()),
            _ if is_key => Next::Again("That is not one of the choices"),
            _ => send(AnswerApproval { message: Some(reply.words), ..self.answer(Decision::Deny) }),
        }
    }

    fn take_answer(&mut self, reply: Reply) -> Next {
        if reply.picks().count() > 1 && self.question().is_some_and(|question| !question.multiple) {
            return Next::Again("Only one choice can hold");
        }
        if self.answers.len() + 1 < self.questions().len() {
            self.answers.push(reply);
            return Next::Ask;
        }
        let replies = self.answers.iter().chain([&reply]);
        let answers = self.questions().iter().zip(replies).map(|(question, reply)| spelled(question, reply)).collect();
        send(AnswerApproval { answers: Some(answers), ..self.answer(Decision::Allow) })
    }

    /// For the end of input, which is a no.
    pub fn abandon(&self) -> Next {
        send(AnswerApproval { dismissed: is_of_server(&self.approval), ..self.answer(Decision::Deny) })
    }

    /// Whether the daemon has refused an answer that the person can mend. A form goes back to the fields at fault.
    pub fn reopen(&mut self, refusal: &agent_sdk::Error) -> bool {
        match (&mut self.form, refusal.code()) {
            (Some(form), Some(ErrorCode::InvalidParams | ErrorCode::TooLarge)) => {
                form.reopen(&refusal.to_string());
                true
            }
            (_, code) => code == Some(ErrorCode::TooLarge),
        }
    }

    /// As it would be approved.
    pub fn plan(&self) -> &str {
        let Subject::Plan { plan, .. } = &self.approval.subject else { return "" };
        self.edited_plan.as_ref().unwrap_or(plan)
    }

    /// Takes what the person's editor has given.
    pub fn edit_plan(&mut self, edited: crate::Result<String>) -> Result<(), String> {
        match edited.map_err(|error| error.message)? {
            edited if edited.is_empty() => return Err("The edited plan is empty, so it stays as it was.".into()),
            edited if edited == self.plan().trim() => {}
            edited => self.edited_plan = Some(edited),
        }
        Ok(())
    }

    fn answer(&self, decision: Decision) -> AnswerApproval {
        AnswerApproval {
            session: self.session.clone(),
            approval: self.approval.id.clone(),
            decision,
            ..Default::default()
        }
    }
}

fn send(answer: AnswerApproval) -> Next {
    Next::Send(Box::new(answer))
}

/// Yes names its mode in the answer too, so that it holds even if the session's mode has been changed meanwhile.
fn plan_choices(proposed: Mode) -> Vec<Choice> {
    let label = |mode: Mode| match mode {
        Mode::Full => "Yes, in full mode, with no sandbox".into(),
        _ => format!("Yes, in {} mode", output::name(&mode)),
    };
    let mut choices = vec![Choice::new(&["y", "yes"], label(proposed), Action::Allow)];
    for (mode, keys) in PLAN_MODES {
        if mode == proposed {
            choices[0].keys.extend(keys.map(String::from));
            choices[0].action = Action::AllowIn(mode);
        } else {
            choices.push(Choice::new(&keys, label(mode), Action::AllowIn(mode)));
        }
    }
    choices.push(Choice::new(&["e", "edit"], "Edit it in your editor", Action::Edit));
    choices
}

/// The chosen labels, and the person's own words.
pub fn spelled(question: &UserQuestion, reply: &Reply) -> Vec<String> {
    let labels = reply.picks().filter_map(|at| question.choices.get(at));
    labels.chain(Some(&reply.words).filter(|words| !words.is_empty())).cloned().collect()
}

/// The decision that an answer's event has. To skip all of the model's questions is to deny them.
pub fn recorded(answer: &AnswerApproval) -> Decision {
    let is_skipped = answer.answers.as_ref().is_some_and(|answers| answers.iter().all(Vec::is_empty));
    if is_skipped { Decision::Deny } else { answer.decision }
}

pub fn model_reason(approval: &Approval) -> Option<String> {
    approval.model_reason.as_ref().map(|reason| format!("The model says: {reason}"))
}

/// Such a question belongs to no call, and does not end with a turn.
pub fn is_of_host(approval: &Approval) -> bool {
    matches!(approval.subject, Subject::Host { .. })
}

fn is_of_server(approval: &Approval) -> bool {
    matches!(approval.subject, Subject::Form { .. } | Subject::Link { .. })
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
