//! Lists another agent's hooks, and adds one to the text of a `hooks.json` without disturbing what is there.

use std::path::Path;

use base::hooks::{self, Event};
use harness_api::ImportKind;
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use serde_json::Value;

use super::files::pairs;
use super::found::{Found, Hook, Label, Setup};
use super::reach::Reach;
use super::servers::TURNED_OFF;

pub const OF_A_PROJECT: &str = "It is one project's. Put it in that project's .horon/hooks.json, and trust that.";

pub struct Listed {
    pub hook: Found<Hook>,
    /// Its place among its event's groups, and in its group.
    pub group: usize,
    pub position: usize,
}

/// A `PreToolUse` hook that is left out. The allow rules beside it may have counted on it.
#[derive(Debug)]
pub(super) struct LostGuard {
    pub label: Label,
    pub folder: Option<std::path::PathBuf>,
    pub reaches: Vec<Reach>,
}

/// The hooks of an object of events.
pub fn listed(setup: &mut Setup, events: &Value, file: &Path) -> Vec<Listed> {
    let mut all = Vec::new();
    if !events.is_object() && !events.is_null() {
        setup.leave_out(&Label::new(ImportKind::Hook, "hooks", file), "It is not an object of events.");
    }
    for (event, groups) in pairs(events) {
        for (group, entries) in hooks::items(groups).iter().enumerate() {
            let Some(matcher) = entries["matcher"].as_str().or(entries["matcher"].is_null().then_some("")) else {
                setup.leave_out(&Label::new(ImportKind::Hook, event, file), "Its matcher is not a text.");
                continue;
            };
            for (position, handler) in hooks::entries(entries).iter().enumerate() {
                let what = hooks::action(handler).unwrap_or_default();
                let name = format!("{}: {what}", format!("{event} {matcher}").trim_end());
                let hook = Hook { event: event.clone(), matcher: matcher.into(), handler: handler.clone() };
                all.push(Listed { hook: Label::new(ImportKind::Hook, name, file).with(hook), group, position });
            }
        }
    }
    all
}

/// Keeps a hook that Horon can run, unless there is a `refusal`. `folder` is the project that it is for, if any.
pub fn add(setup: &mut Setup, Listed { hook, .. }: Listed, refusal: Option<&str>, folder: Option<&Path>) {
    let Found { mut label, value } = hook;
    let reason = match (refusal, value.read()) {
        (None, Ok(read)) => {
            if read.is_guard() && read.blocks_on_failure && value.handler.get("onFailure").is_none() {
                label = label.noting("In Horon it also blocks when it fails or runs out of time.");
            }
            return setup.hooks.push(label.with(value));
        }
        (Some(refusal), _) => refusal.into(),
        (None, Err(cause)) => format!("It would never run: {cause}."),
    };
    setup.leave_out(&label, reason);
    if refusal != Some(TURNED_OFF) && Event::named(&value.event) == Ok(Event::PreToolUse) {
        setup.lost_guards.push(LostGuard { label, folder: folder.map(Into::into), reaches: guarded(&value.matcher) });
    }
}

fn guarded(matcher: &str) -> Vec<Reach> {
    let of_tool = |tool: &str| match tool.trim().trim_matches(['^', '$', '(', ')']) {
        "Bash" => Reach::Command("*".into()),
        "Edit" | "Write" | "MultiEdit" | "apply_patch" => Reach::Write(String::new()),
        "Read" => Reach::Read(String::new()),
        "WebFetch" => Reach::Host("*".into()),
        "WebSearch" => Reach::Tool("brave_search".into()),
        name if name.starts_with("mcp__") => {
            Reach::Tool(format!("{}*", name.split(['.', '(', '[', '*']).next().unwrap_or(name)))
        }
        name if !name.is_empty() && name.chars().all(char::is_alphanumeric) => Reach::Nothing,
        _ => Reach::Unknown,
    };
    matcher.split(['|', ',']).map(of_tool).collect()
}

impl Hook {
    pub fn read(&self) -> Result<hooks::Hook, hooks::Unusable> {
        hooks::Hook::read(&self.event, &self.matcher.as_str().into(), &self.handler)
    }

    /// The text of a `hooks.json` with this hook at the end of its event's list.
    pub fn added_to(&self, text: &str) -> Result<String, String> {
        let root = CstRootNode::parse(text, &ParseOptions::default()).map_err(|error| error.to_string())?;
        let list = root
            .object_value_or_create()
            .and_then(|top| top.object_value_or_create("hooks")?.array_value_or_create(&self.event));
        let list = list.ok_or_else(|| format!("it has no list for {} under \"hooks\"", self.event))?;
        let matcher = (!self.matcher.is_empty()).then(|| ("matcher".into(), self.matcher.as_str().into()));
        let handlers = ("hooks".into(), CstInputValue::Array(vec![input(&self.handler)]));
        list.append(CstInputValue::Object(matcher.into_iter().chain([handlers]).collect()));
        Ok(root.to_string())
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(is_on) => (*is_on).into(),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.into(),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, it)| (key.clone(), input(it))).collect())
        }
    }
}
