//! Puts a server's form or link to the person as a question of the call, and words their answer for the server.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use serde_json::{Value, json};
use session_store::record::{Answer, Topic};
use url::Url;

use super::form::{self, Values};
use super::tool::Remote;
use crate::tools::Context;

const QUESTION_BYTES: usize = 64 << 10;

pub struct Person<'a> {
    tool: &'a Remote,
    context: &'a Context,
    /// What the model should know of the questions, as the server may not pass it on.
    notes: Mutex<Vec<String>>,
    gave_secret: AtomicBool,
}

/// The server's own texts, by what they are masked to.
type Originals = HashMap<String, String>;

impl<'a> Person<'a> {
    pub fn new(tool: &'a Remote, context: &'a Context) -> Self {
        Self { tool, context, notes: Mutex::default(), gave_secret: AtomicBool::new(false) }
    }

    pub fn is_there(&self) -> bool {
        self.context.engine.is_attended()
    }

    pub fn gave_secret(&self) -> bool {
        self.gave_secret.load(Ordering::Relaxed)
    }

    /// The text of the call's result, with the notes after it.
    pub fn annotate(&self, text: String) -> String {
        self.notes.lock().iter().fold(text, |text, note| format!("{text}\n{note}"))
    }

    /// Gives the result of an `elicitation/create`, or why it cannot be asked.
    pub async fn ask(&self, params: &Value, over: BoxFuture<'_, ()>) -> Result<Value, String> {
        let mut originals = Originals::new();
        let topic = self.topic(params, &mut originals)?;
        let schema = if let Topic::Form { schema, .. } = &topic { Some(schema.clone()) } else { None };
        if !self.is_there() {
            let message = params["message"].as_str().unwrap_or_default();
            self.note(format!("The server's question was declined, as nobody can be asked: {message:.300}"));
            return Ok(json!({ "action": "decline" }));
        }
        Ok(match self.context.engine.ask_person(topic, over).await.map_err(|failure| failure.message)? {
            Some(Answer::Form { values }) => match schema {
                Some(schema) => json!({ "action": "accept", "content": self.content(&schema, values, &originals) }),
                None => json!({ "action": "accept" }),
            },
            Some(Answer::Approval { message, .. }) => {
                let words = message.map(|words| format!(" They add: {words}")).unwrap_or_default();
                self.note(format!("The user declined the server's question.{words}"));
                json!({ "action": "decline" })
            }
            _ => json!({ "action": "cancel" }),
        })
    }

    /// A default or a choice that was masked goes back as the server wrote it.
    fn content(&self, schema: &Value, values: Values, originals: &Originals) -> Value {
        let stored = Value::from(form::masked(schema, &values, &self.context.masker));
        let content = map_texts(&values.into(), &mut |text| originals.get(text).map_or(text, String::as_str).into());
        self.gave_secret.fetch_or(content != stored, Ordering::Relaxed);
        content
    }

    fn note(&self, note: String) {
        let mut notes = self.notes.lock();
        if !notes.contains(&note) {
            notes.push(note);
        }
    }

    fn topic(&self, params: &Value, originals: &mut Originals) -> Result<Topic, String> {
        if params.to_string().len() > QUESTION_BYTES {
            return Err(format!("its question is larger than {} KiB", QUESTION_BYTES >> 10));
        }
        let redactor = &self.tool.server.launch.redactor;
        let mask = |text: &str| self.context.masker.mask(&redactor.text(text)).text;
        let tool = self.tool.name.clone();
        let server = self.tool.server_name.clone();
        let message = mask(params["message"].as_str().unwrap_or_default());
        if params["mode"] == "url" {
            let url = params["url"].as_str().and_then(|url| Url::parse(url).ok());
            // A user's name in front of the host can pass for the host.
            let url = url.filter(|url| matches!(url.scheme(), "http" | "https") && !url.authority().contains('@'));
            let url = url.ok_or("its link is not a plain http:// or https:// address")?;
            // The masker would take the link's one-time code for a secret, and the link would lead nowhere.
            return Ok(Topic::Link { tool, server, message, url: redactor.text(url.as_str()) });
        }
        let mut is_ambiguous = false;
        let schema = map_texts(&params["requestedSchema"], &mut |text| {
            let masked = mask(text);
            is_ambiguous |= originals.insert(masked.clone(), text.into()).is_some_and(|earlier| earlier != text);
            masked
        });
        if is_ambiguous {
            return Err("its form has choices that differ only in a secret, which cannot be shown".into());
        }
        match form::unfillable(&schema) {
            Some(name) => Err(format!("its form requires {name:.100}, which is no text, number, boolean or choice")),
            None => Ok(Topic::Form { tool, server, message, schema }),
        }
    }
}

/// The value with each of its strings changed, but not its keys.
fn map_texts(value: &Value, change: &mut dyn FnMut(&str) -> String) -> Value {
    match value {
        Value::String(text) => change(text).into(),
        Value::Array(items) => items.iter().map(|item| map_texts(item, change)).collect(),
        Value::Object(fields) => fields.iter().map(|(key, value)| (key.clone(), map_texts(value, change))).collect(),
        other => other.clone(),
    }
}
