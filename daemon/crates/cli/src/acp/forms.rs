//! The model's own questions in an editor: as one form where it shows forms, and else as a permission request for each.

use agent_client_protocol::Result;
use agent_client_protocol::v1::schema::{
    self as acp, ElicitationAction, ElicitationContentValue as Given, PermissionOption, PermissionOptionKind as Kind,
    RequestPermissionOutcome,
};
use harness_api::{AnswerApproval, Decision, UserQuestion};

use super::Editor;

const IN_A_MESSAGE: &str = "I will answer in my next message. Repeat what is still open, and end your turn.";

pub struct Form<'a> {
    pub editor: &'a Editor,
    pub session: &'a acp::SessionId,
    pub call: &'a str,
    pub questions: &'a [UserQuestion],
}

impl Form<'_> {
    pub async fn ask_at_once(&self) -> Result<AnswerApproval> {
        let mut schema = acp::ElicitationSchema::new();
        for (at, UserQuestion { text, choices, multiple }) in self.questions.iter().enumerate() {
            let (picked, typed) = fields(at);
            let one = acp::StringPropertySchema::new().title(text.clone());
            let several = acp::MultiSelectPropertySchema::new(choices.clone()).title(text.clone());
            let own = acp::StringPropertySchema::new().title("Or your own answer");
            schema = match (choices.is_empty(), multiple) {
                (true, _) => schema.property(typed, one, false),
                (false, false) => {
                    schema.property(picked, one.enum_values(choices.clone()), false).property(typed, own, false)
                }
                (false, true) => schema.property(picked, several, false).property(typed, own, false),
            };
        }
        let form = acp::ElicitationFormMode::new(acp::ElicitationSessionScope::new(self.session.clone()), schema);
        let request = acp::CreateElicitationRequest::new(form, "The agent asks:");
        let mut content = match self.editor.send_request(request).block_task().await?.action {
            ElicitationAction::Accept(accepted) => accepted.content.unwrap_or_default(),
            // A dismissed form is no wish to stop the turn.
            _ => return Ok(AnswerApproval::default()),
        };
        let mut texts = |field: String| match content.remove(&field) {
            Some(Given::String(text)) => vec![text],
            Some(Given::StringArray(texts)) => texts,
            _ => Vec::new(),
        };
        let answers =
            (0..self.questions.len()).map(fields).map(|(picked, typed)| [texts(picked), texts(typed)].concat());
        Ok(answered(answers.collect()))
    }

    /// Gives None if the person cancelled.
    pub async fn ask_one_by_one(&self) -> Result<Option<AnswerApproval>> {
        let mut answers = Vec::new();
        for UserQuestion { text, choices, .. } in self.questions {
            let choice =
                |(at, choice): (usize, &String)| PermissionOption::new(at.to_string(), choice, Kind::AllowOnce);
            let mut options: Vec<_> = choices.iter().enumerate().map(choice).collect();
            options.push(PermissionOption::new("skip", "Let the agent decide", Kind::AllowOnce));
            options.push(PermissionOption::new("message", "Answer in a message", Kind::RejectOnce));
            let card =
                acp::ToolCallUpdate::new(self.call.to_owned(), acp::ToolCallUpdateFields::new().title(text.clone()));
            let request = acp::RequestPermissionRequest::new(self.session.clone(), card, options);
            let outcome = self.editor.send_request(request).block_task().await?.outcome;
            let RequestPermissionOutcome::Selected(selected) = outcome else { return Ok(None) };
            if &*selected.option_id.0 == "message" {
                // What was answered so far goes along.
                answers.resize(self.questions.len(), vec![IN_A_MESSAGE.into()]);
                break;
            }
            answers
                .push(Vec::from_iter(selected.option_id.0.parse().ok().and_then(|at: usize| choices.get(at).cloned())));
        }
        Ok(Some(answered(answers)))
    }
}

/// The names of a question's choice and of its free text. A form's fields are shown in the order of their names.
fn fields(at: usize) -> (String, String) {
    (format!("q{}", at + 1), format!("q{}_text", at + 1))
}

fn answered(answers: Vec<Vec<String>>) -> AnswerApproval {
    AnswerApproval { decision: Decision::Allow, answers: Some(answers), ..AnswerApproval::default() }
}
