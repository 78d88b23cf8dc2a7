//! Adds hooks to the home's `hooks.json`.

use base::hooks::{Event, FILE, Hooks};
use harness_api::Failure;
use import::setup::{Found, Hook};

use super::progress::Progress;
use crate::io::files;

/// Whether the hooks that check tool calls have come along. Allow rules may have counted on them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Guards {
    Copied,
    Missing,
}

pub fn copy(progress: &mut Progress<'_>, all: &[Found<Hook>]) -> Result<Guards, Failure> {
    let file = progress.home.join(FILE);
    let mut text = base::text::read(&file).map(Option::unwrap_or_default).map_err(|error| error.to_string());
    let mut guards = Guards::Copied;
    for Found { label, value: hook } in all {
        let key = format!("hook {} {} {}", hook.event, hook.matcher, hook.handler);
        let objection = match text.clone().and_then(|text| with_hook(&text, hook)) {
            Ok(None) => {
                progress.present(label);
                continue;
            }
            Ok(Some(longer)) => progress.objection(&key, &file, &hook.handler.to_string()).map_or(Ok(longer), Err),
            Err(cause) => Err(format!("{} cannot take it: {cause}.", file.display())),
        };
        match objection {
            Ok(longer) => {
                progress.add(label, format!("To {}.", file.display()), &key, "");
                text = Ok(longer);
            }
            Err(reason) => {
                if Event::named(&hook.event) == Ok(Event::PreToolUse) && progress.earlier(&key).is_none() {
                    guards = Guards::Missing;
                }
                progress.leave_out(label, reason);
            }
        }
    }
    progress.write(|| files::write_private(&file, format!("{}\n", text.unwrap_or_default().trim_end()).as_bytes()))?;
    Ok(guards)
}

/// None if the file runs that command on those occasions already.
fn with_hook(text: &str, hook: &Hook) -> Result<Option<String>, String> {
    let wanted = hook.read().map_err(|cause| cause.to_string())?;
    let has_it = |text: &str| {
        let is_same = |other: &base::hooks::Hook| {
            (other.event, other.matcher.text(), &other.command)
                == (wanted.event, wanted.matcher.text(), &wanted.command)
                && format!("{:?}", other.condition) == format!("{:?}", wanted.condition)
        };
        Hooks::parse(text).map(|file| file.hooks.iter().any(is_same))
    };
    if has_it(text)? {
        return Ok(None);
    }
    let longer = hook.added_to(text)?;
    if has_it(&longer)? { Ok(Some(longer)) } else { Err("its hooks are turned off".into()) }
}
