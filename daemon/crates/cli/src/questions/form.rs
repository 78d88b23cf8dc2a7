//! An MCP server's form as lines at a terminal: whether to fill it in, each field in turn, and a last look before it is sent.

use std::collections::VecDeque;

use harness_api::{FieldKind, FormField};
use serde_json::{Map, Number, Value};

pub struct Form {
    server: String,
    message: String,
    fields: Vec<FormField>,
    /// It begins as the defaults. A null is a field that is left empty.
    values: Map<String, Value>,
    /// The fields still to ask, by position. It is None until the person has agreed to fill them in.
    open: Option<VecDeque<usize>>,
    complaint: Option<&'static str>,
}

pub enum Step {
    Ask,
    Send(Map<String, Value>),
    /// With what the model should do instead.
    Decline(Option<String>),
}

impl Form {
    pub fn new(server: &str, message: &str, fields: &[FormField]) -> Self {
        let values = fields.iter().map(|field| (field.name.clone(), field.default.clone().into())).collect();
        Self {
            server: server.into(),
            message: message.into(),
            fields: fields.into(),
            values,
            open: None,
            complaint: None,
        }
    }

    pub fn prompt(&self) -> String {
        let Some(open) = &self.open else {
            let yes = if self.fields.is_empty() { "[y]es" } else { "[y]es to fill in its form" };
            return format!("{}\n{yes}, [n]o, or say what to do instead: ", heading(&self.server, &self.message));
        };
        if let Some(complaint) = self.complaint {
            return format!("{complaint}: ");
        }
        let Some(&at) = open.front() else {
            let line = |field| format!("  {}: {}\n", title(field), self.shown(field).unwrap_or_default());
            let lines: String = self.fields.iter().map(line).collect();
            return format!("\n{lines}Send this to {}? [y]es, [e]dit, [n]o: ", self.server);
        };
        let field = &self.fields[at];
        let description = field.description.as_deref().map(|text| indented(text) + "\n").unwrap_or_default();
        let numbered = field.choices.iter().zip(1..);
        let choices: String = numbered.map(|(it, number)| format!("  {number}. {}\n", one_line(&it.label))).collect();
        let enter = match (self.shown(field), field.required) {
            (Some(value), true) => format!(", or Enter for {value}"),
            (Some(value), false) => format!(", - for none, or Enter for {value}"),
            (None, true) => String::new(),
            (None, false) => ", or Enter to skip".into(),
        };
        format!(
            "\n({} of {}) {}\n{description}{choices}{}{enter}: ",
            at + 1,
            self.fields.len(),
            title(field),
            wanted(field)
        )
    }

    pub fn take(&mut self, words: &str) -> Step {
        if let Some(open) = &mut self.open
            && let Some(field) = open.front().map(|at| &self.fields[*at])
        {
            let value = match words {
                "" => Ok(self.values[&field.name].clone()),
                "-" if !field.required => Ok(Value::Null),
                _ => parse(field, words),
            };
            match value {
                Ok(Value::Null) if field.required => self.complaint = Some("This must be filled in"),
                Ok(value) => {
                    self.values.insert(field.name.clone(), value);
                    self.complaint = None;
                    open.pop_front();
                }
                Err(complaint) => self.complaint = Some(complaint),
            }
            return Step::Ask;
        }
        let is_filled = self.open.is_some();
        match words.to_lowercase().as_str() {
            "y" | "yes" if is_filled || self.fields.is_empty() => return Step::Send(self.values.clone()),
            "y" | "yes" | "e" | "edit" => self.open = Some((0..self.fields.len()).collect()),
            "n" | "no" => return Step::Decline(None),
            _ if words.is_empty() || is_filled => {}
            _ => return Step::Decline(Some(words.into())),
        }
        Step::Ask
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

    fn shown(&self, field: &FormField) -> Option<String> {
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

/// The server's words are indented, so that they cannot pass for Horon's.
pub fn heading(server: &str, message: &str) -> String {
    format!("\nThe MCP server {server} asks:\n{}", indented(message))
}

/// Names a link's host apart, as a long address can hide it.
pub fn destination(url: &str) -> String {
    let host = url::Url::parse(url).ok().and_then(|url| url.host_str().map(String::from));
    format!("The page is at {}.", host.as_deref().unwrap_or("an unknown host"))
}

fn indented(text: &str) -> String {
    format!("  {}", text.trim().replace('\n', "\n  "))
}

fn one_line(text: &str) -> String {
    text.replace(['\r', '\n'], " ")
}

fn title(field: &FormField) -> String {
    one_line(field.title.as_ref().unwrap_or(&field.name))
}

fn wanted(field: &FormField) -> String {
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
