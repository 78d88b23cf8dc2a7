//! An MCP server's form: whether to fill it in, each field in turn, and a last look before it is sent.

use std::collections::VecDeque;

use harness_api::{FieldKind, FormField};
use serde_json::{Map, Number, Value};

use super::menu::{Action, Choice, Menu, Reply};

/// Servers are not meant to ask for secrets in a form, but some do.
const SECRET_WORDS: [&str; 8] = ["pass", "secret", "token", "key", "credential", "otp", "cvc", "cvv"];
const MASK: &str = "••••••";

#[derive(Clone)]
pub struct Form {
    server: String,
    fields: Vec<FormField>,
    /// It begins as the defaults. A null is a field that is left empty.
    values: Map<String, Value>,
    /// The fields still to ask, by position. It is None until the person has agreed to fill them in.
    open: Option<VecDeque<usize>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Offered,
    Field(usize),
    Filled,
}

pub enum Step {
    Ask,
    Again(&'static str),
    Send(Map<String, Value>),
    Decline,
}

impl Form {
    pub fn new(server: &str, fields: &[FormField]) -> Self {
        let values = fields.iter().map(|field| (field.name.clone(), field.default.clone().into())).collect();
        Self { server: server.into(), fields: fields.into(), values, open: None }
    }

    pub fn fields(&self) -> &[FormField] {
        &self.fields
    }

    pub fn stage(&self) -> Stage {
        self.open.as_ref().map_or(Stage::Offered, |open| open.front().map_or(Stage::Filled, |at| Stage::Field(*at)))
    }

    /// None while it is only offered, which is a question like any other. An Enter that is held through the fields
    /// stops at the last look, where nothing is the usual answer.
    pub fn menu(&self) -> Option<Menu> {
        match self.stage() {
            Stage::Offered => None,
            Stage::Field(at) => Some(self.menu_of(at)),
            Stage::Filled => {
                let choices = vec![
                    Choice::new(&["y", "yes"], "Yes", Action::Allow),
                    Choice::new(&["e", "edit"], "Edit it", Action::Edit),
                    Choice::new(&["n", "no"], "No", Action::Deny),
                ];
                Some(Menu { heading: format!("Send this to {}?", self.server), choices, ..Menu::default() })
            }
        }
    }

    fn menu_of(&self, at: usize) -> Menu {
        let field = &self.fields[at];
        let mut choices = match field.kind {
            FieldKind::Boolean => vec![
                Choice::new(&["y", "yes"], "Yes", Action::Set(true)),
                Choice::new(&["n", "no"], "No", Action::Set(false)),
            ],
            _ => Choice::numbered(field.choices.iter().map(|choice| &choice.label)),
        };
        choices.extend((!field.required).then(|| Choice::new(&["-"], "Leave it empty", Action::Skip)));
        let pick = |value: &Value| field.choices.iter().position(|it| *value == it.value).map(Action::Pick);
        let actions = match &self.values[&field.name] {
            _ if is_typed(field) => Vec::new(),
            Value::Null => Vec::from_iter((!field.required).then_some(Action::Skip)),
            Value::Bool(yes) => vec![Action::Set(*yes)],
            Value::Array(values) => values.iter().filter_map(pick).collect(),
            value => Vec::from_iter(pick(value)),
        };
        let words = match self.masked(field) {
            Some(value) => format!("Enter keeps {value}. {}", wanted(field)),
            None => wanted(field),
        };
        Menu {
            heading: format!("{} asks ({} of {}): {}", self.server, at + 1, self.fields.len(), title(field)),
            detail: field.description.clone(),
            choices,
            multiple: field.kind == FieldKind::Choices,
            words: is_typed(field).then_some(words),
            usual: Some(Reply { actions, words: String::new() }),
            is_secret: may_be_secret(field),
        }
    }

    /// None if the reply is the dialogue's to judge, as it turns the offer down.
    pub fn take(&mut self, reply: &Reply) -> Option<Step> {
        Some(match (self.stage(), reply.actions.first()) {
            (Stage::Field(at), _) => self.fill(at, reply).map_or_else(Step::Again, |()| Step::Ask),
            (_, Some(Action::Allow)) => Step::Send(self.values.clone()),
            (_, Some(Action::Edit)) => {
                self.open = Some((0..self.fields.len()).collect());
                Step::Ask
            }
            (Stage::Offered, _) => return None,
            (Stage::Filled, Some(Action::Deny)) => Step::Decline,
            (Stage::Filled, _) => Step::Again("That is not one of the choices"),
        })
    }

    fn fill(&mut self, at: usize, reply: &Reply) -> Result<(), &'static str> {
        let field = &self.fields[at];
        let mut picked = reply.picks().filter_map(|at| field.choices.get(at)).map(|it| Value::from(it.value.clone()));
        let value = match reply.actions[..] {
            [] if reply.words.is_empty() => self.values[&field.name].clone(),
            [] => parse(field, &reply.words)?,
            [Action::Skip] => Value::Null,
            [Action::Set(yes)] => yes.into(),
            _ if field.kind == FieldKind::Choices => picked.collect(),
            [_] => picked.next().unwrap_or_default(),
            _ => return Err("Type the number of one choice"),
        };
        if value.is_null() && field.required {
            return Err("This must be filled in");
        }
        self.values.insert(field.name.clone(), value);
        self.open.as_mut().and_then(VecDeque::pop_front);
        Ok(())
    }

    /// Goes to the field before, if there is one.
    pub fn back(&mut self) -> bool {
        let before = match self.stage() {
            Stage::Offered => None,
            Stage::Field(at) => at.checked_sub(1),
            Stage::Filled => self.fields.len().checked_sub(1),
        };
        before.zip(self.open.as_mut()).map(|(at, open)| open.push_front(at)).is_some()
    }

    /// What the person has typed into a field, unless it may be a secret.
    pub fn typed(&self, field: &FormField) -> Option<String> {
        let is_own = field.default.as_ref() != Some(&self.values[&field.name]);
        self.shown(field).filter(|_| is_own && is_typed(field) && !may_be_secret(field))
    }

    pub fn masked(&self, field: &FormField) -> Option<String> {
        self.shown(field).map(|value| if may_be_secret(field) { MASK.into() } else { value })
    }

    /// Goes back to the fields that the daemon's refusal names, or else to all.
    pub fn reopen(&mut self, refusal: &str) {
        let is_named = |at: &usize| {
            let FormField { title, name, .. } = &self.fields[*at];
            refusal.contains(&format!("{}: ", title.as_ref().unwrap_or(name)))
        };
        let named: VecDeque<usize> = (0..self.fields.len()).filter(is_named).collect();
        self.open = Some(if named.is_empty() { (0..self.fields.len()).collect() } else { named });
    }

    pub fn shown(&self, field: &FormField) -> Option<String> {
        let one = |value: &Value| match value {
            Value::Bool(yes) => if *yes { "yes" } else { "no" }.into(),
            Value::String(text) => {
                one_line(field.choices.iter().find(|it| it.value == *text).map_or(text, |it| &it.label))
            }
            other => other.to_string(),
        };
        match &self.values[&field.name] {
            Value::Null => None,
            Value::Array(items) => Some(items.iter().map(one).collect::<Vec<_>>().join(", ")),
            value => Some(one(value)),
        }
    }
}

/// Names a link's host apart, as a long address can hide it.
pub fn destination(url: &str) -> String {
    let host = url::Url::parse(url).ok().and_then(|url| url.host_str().map(String::from));
    format!("The page is at {}.", host.as_deref().unwrap_or("an unknown host"))
}

fn is_typed(field: &FormField) -> bool {
    field.choices.is_empty() && field.kind != FieldKind::Boolean
}

fn may_be_secret(field: &FormField) -> bool {
    let names = format!("{} {}", field.name, title(field)).to_lowercase();
    let is_pin = names.split(|letter: char| !letter.is_alphabetic()).any(|word| word == "pin");
    is_typed(field) && (is_pin || SECRET_WORDS.iter().any(|word| names.contains(word)))
}

pub fn one_line(text: &str) -> String {
    text.replace(['\r', '\n'], " ")
}

pub fn title(field: &FormField) -> String {
    one_line(field.title.as_ref().unwrap_or(&field.name))
}

pub fn wanted(field: &FormField) -> String {
    let (what, unit) = match (field.kind, field.format.as_deref()) {
        (FieldKind::Boolean, _) => ("[y]es or [n]o", ""),
        (FieldKind::Number, _) => ("A number", ""),
        (FieldKind::Integer, _) => ("A whole number", ""),
        (FieldKind::Choice, _) => ("Its number", ""),
        (FieldKind::Choices, _) => ("Their numbers", " of them"),
        (_, Some("email")) => ("An e-mail address", " characters"),
        (_, Some("uri")) => ("An address such as https://example.com", " characters"),
        (_, Some("date")) => ("A date such as 2030-12-31", " characters"),
        (_, Some("date-time")) => ("A time such as 2030-12-31T18:00:00Z", " characters"),
        _ => ("Your answer", " characters"),
    };
    match (field.minimum, field.maximum) {
        (Some(least), Some(most)) => format!("{what} ({least} to {most}{unit})"),
        (Some(least), None) => format!("{what} (at least {least}{unit})"),
        (None, Some(most)) => format!("{what} (at most {most}{unit})"),
        (None, None) => what.into(),
    }
}

/// Limits and formats are the daemon's to check.
fn parse(field: &FormField, words: &str) -> Result<Value, &'static str> {
    let choice = |word: &str| {
        let numbered =
            word.trim_end_matches('.').parse().ok().and_then(|at: usize| field.choices.get(at.checked_sub(1)?));
        let named = || field.choices.iter().find(|it| it.label.eq_ignore_ascii_case(word) || it.value == word);
        numbered.or_else(named).map(|it| Value::from(it.value.clone()))
    };
    match field.kind {
        FieldKind::Boolean => match words.to_lowercase().as_str() {
            "y" | "yes" | "true" => Ok(true.into()),
            "n" | "no" | "false" => Ok(false.into()),
            _ => Err("Type y or n"),
        },
        FieldKind::Integer => words.parse::<i64>().map(Value::from).map_err(|_| "Type a whole number"),
        FieldKind::Number => {
            let number = words.parse().ok().or_else(|| Number::from_f64(words.parse().ok()?));
            number.map(Value::Number).ok_or("Type a number, such as 1.5")
        }
        FieldKind::Choice => choice(words).ok_or("Type the number of one choice"),
        FieldKind::Choices => {
            let mut picked = Vec::new();
            for word in words.split([',', ' ']).filter(|word| !word.is_empty()) {
                let value = choice(word).ok_or("Type the numbers of your choices, such as 1 3")?;
                if !picked.contains(&value) {
                    picked.push(value);
                }
            }
            Ok(picked.into())
        }
        _ => Ok(words.into()),
    }
}
