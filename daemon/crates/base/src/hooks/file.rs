//! Finds the hooks in the text of a `hooks.json`, also where people have nested them wrongly.

use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::{Event, Hook, Unusable};

/// What one file holds.
#[derive(Clone, Debug, Default)]
pub struct Hooks {
    /// In the file's order.
    pub hooks: Vec<Hook>,
    /// A sentence for each entry that never runs.
    pub left_out: Vec<String>,
}

impl Hooks {
    /// Reads a `hooks.json`, or the hooks of a settings file. A guard that is written wrongly is an error, as work
    /// would otherwise go on without it.
    pub fn parse(text: &str) -> Result<Self, String> {
        let Some(Fields(top)) = crate::json::parse::<Option<Fields>>(text)? else { return Ok(Self::default()) };
        let is_disabled = top.iter().any(|(name, value)| name == "disableAllHooks" && *value == true);
        let mut events = Vec::new();
        if top.iter().any(|(name, value)| name == "hooks" && !value.is_null()) {
            events = crate::json::parse::<File>(text)?.hooks.0;
        }
        // People leave the outer `hooks` away, or close it too early.
        events.extend(top.iter().filter(|(name, _)| Event::named(name).is_ok()).cloned());
        let mut found = Self::default();
        for (name, value) in top.iter().filter(|(name, _)| name != "hooks") {
            if Event::ALL.iter().any(|event| value[event.to_string()].is_array()) {
                found.left_out.push(format!("The hooks under {name:?} are left out: the key must be \"hooks\"."));
            }
        }
        for (event, groups) in &events {
            items(groups).iter().try_for_each(|group| found.add_group(event, group, is_disabled))?;
        }
        Ok(found)
    }

    fn add_group(&mut self, event: &str, group: &Value, is_disabled: bool) -> Result<(), String> {
        for entry in entries(group) {
            let what = action(entry);
            let name = what.map_or(format!("{event} hook"), |what| format!("{event} hook `{}`", first_line(what)));
            match Hook::read(event, &group["matcher"], entry) {
                _ if is_disabled => self.left_out.push(format!("The {name} is left out: `disableAllHooks` is set.")),
                Ok(hook) => self.hooks.push(hook),
                Err(Unusable::Malformed(cause)) if Event::named(event).is_ok_and(Event::is_guard) => {
                    return Err(format!("the {name} is written wrongly: {cause}"));
                }
                Err(cause) => self.left_out.push(format!("The {name} is left out: {cause}.")),
            }
        }
        Ok(())
    }
}

/// Enough of a command to know it by.
pub fn first_line(command: &str) -> String {
    let start: String = command.trim().lines().next().unwrap_or_default().chars().take(80).collect();
    if start.len() < command.trim().len() { start + " …" } else { start }
}

/// The entries of a group. An entry may stand in the place of its group.
pub fn entries(group: &Value) -> &[Value] {
    group.get("hooks").map_or(std::slice::from_ref(group), items)
}

/// What an entry runs or asks, whatever its type.
pub fn action(entry: &Value) -> Option<&str> {
    ["command", "url", "prompt"].iter().find_map(|name| entry[name].as_str())
}

/// One item counts as a list of one.
pub fn items(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}

#[derive(Deserialize)]
struct File {
    hooks: Fields,
}

/// An object's fields, also those that repeat a name: pasting one example below another must lose neither.
struct Fields(Vec<(String, Value)>);

impl<'de> Deserialize<'de> for Fields {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Fields {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(r#"an object, as in {"hooks": {"Stop": […]}}"#)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(field) = map.next_entry()? {
            self.0.push(field);
        }
        Ok(self)
    }
}
