//! Forms in an editor: an MCP server's, and the model's own questions, which become a permission request each where the
//! editor shows no forms.

use agent_client_protocol::Result;
use agent_client_protocol::v1::schema::{
    self as acp, ElicitationAction, ElicitationContentValue as Given, PermissionOption, PermissionOptionKind as Kind,
    RequestPermissionOutcome,
};
use harness_api::{AnswerApproval, Decision, ErrorCode, FieldKind, FormField, UserQuestion};
use serde_json::{Map, Value, json};

use super::Editor;
use super::cards::fenced;

/// An editor that answers by itself would otherwise be asked for ever.
const MOST_REFUSALS: usize = 10;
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

/// An answer that the daemon has refused, and why.
pub struct Refused {
    values: Map<String, Value>,
    cause: String,
    times: usize,
}

impl Refused {
    /// None unless the person could mend the answer.
    pub fn of(answer: AnswerApproval, error: &agent_sdk::Error, earlier: Option<Self>) -> Option<Self> {
        let can_mend = matches!(error.code(), Some(ErrorCode::InvalidParams | ErrorCode::TooLarge));
        let times = earlier.map_or(1, |earlier| earlier.times + 1);
        answer.values.filter(|_| can_mend).map(|values| Self { values, cause: error.to_string(), times })
    }
}

pub struct ServerForm<'a> {
    pub editor: &'a Editor,
    pub session: &'a acp::SessionId,
    pub server: &'a str,
    pub message: &'a str,
    pub fields: &'a [FormField],
}

impl ServerForm<'_> {
    /// After a refusal, the form comes back as it was filled in.
    pub async fn ask(&self, refused: Option<&Refused>) -> Result<AnswerApproval> {
        if refused.is_some_and(|refused| refused.times >= MOST_REFUSALS) {
            return Ok(AnswerApproval { dismissed: true, ..Default::default() });
        }
        let property = |field: &FormField| {
            let earlier = refused.and_then(|refused| refused.values.get(&field.name));
            (field.name.clone(), property(field, earlier.or(field.default.as_ref())))
        };
        let properties: Map<String, Value> = self.fields.iter().map(property).collect();
        let required: Vec<&str> = self.fields.iter().filter(|field| field.required).map(|field| &*field.name).collect();
        let schema =
            serde_json::from_value(json!({ "type": "object", "properties": properties, "required": required }))?;
        let mut message = format!("The MCP server {} asks:\n{}", self.server, fenced(self.message));
        message.extend(refused.map(|refused| format!("\nThat answer does not fit:\n{}", fenced(&refused.cause))));
        let form = acp::ElicitationFormMode::new(acp::ElicitationSessionScope::new(self.session.clone()), schema);
        let request = acp::CreateElicitationRequest::new(form, message);
        Ok(match self.editor.send_request(request).block_task().await?.action {
            ElicitationAction::Accept(accepted) => {
                let given = accepted.content.into_iter().flatten().map(|(name, value)| (name, json!(value)));
                // An editor gives an empty text for a field that was left empty.
                let values = given.map(|(name, value)| (name, if value == "" { Value::Null } else { value }));
                AnswerApproval { decision: Decision::Allow, values: Some(values.collect()), ..Default::default() }
            }
            ElicitationAction::Decline => AnswerApproval::default(),
            _ => AnswerApproval { dismissed: true, ..Default::default() },
        })
    }
}

fn property(field: &FormField, default: Option<&Value>) -> Value {
    let choices: Vec<Value> = field.choices.iter().map(|it| json!({ "const": it.value, "title": it.label })).collect();
    let least = field.minimum.map(|limit| limit.ceil() as i64);
    let most = field.maximum.map(|limit| limit.floor() as i64);
    let format = field.format.as_deref().filter(|format| ["email", "uri", "date", "date-time"].contains(format));
    let mut property = match field.kind {
        FieldKind::Boolean => json!({ "type": "boolean" }),
        FieldKind::Number => json!({ "type": "number", "minimum": field.minimum, "maximum": field.maximum }),
        FieldKind::Integer => json!({ "type": "integer", "minimum": least, "maximum": most }),
        FieldKind::Choice => json!({ "type": "string", "oneOf": choices }),
        FieldKind::Choices => {
            json!({ "type": "array", "items": { "anyOf": choices }, "minItems": least, "maxItems": most })
        }
        _ => json!({ "type": "string", "format": format, "minLength": least, "maxLength": most }),
    };
    property["title"] = json!(field.title.as_ref().unwrap_or(&field.name));
    property["description"] = json!(field.description);
    property["default"] = json!(default);
    property
}
