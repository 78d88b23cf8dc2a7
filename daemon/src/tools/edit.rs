//! `edit`: replaces text in a file. The bytes outside the match never change.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::change::{self, Failed, Known, Proposal, line_at};
use super::place::Place;
use super::{Context, Prepared, Tool, ToolError};
use crate::io::files::matching::{self, Miss};
use crate::io::secrets::Found;

pub struct Edit;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    path: String,
    old_string: String,
    new_string: String,
    #[serde(default)]
    replace_all: bool,
}

impl Tool for Edit {
    type Input = Input;
    const NAME: &'static str = "edit";
    const DESCRIPTION: &'static str =
        "Replace text in a file you have read. old_string must match once, without line numbers.";
    const CHANGES_NOTHING: bool = false;

    fn prepare(&self, input: Input, context: Arc<Context>) -> Result<Prepared, ToolError> {
        let place = Place::new(&input.path, &context)?;
        let quoted: Vec<&str> = input.old_string.lines().collect();
        let (Some(before), known) = change::load(&place, &quoted, &context)? else {
            return Err(change::missing(&place, " Use write to create it.", &context));
        };
        let mut report = String::new();
        let mut moved_secrets = Vec::new();
        let after = change::revise(&place, &before, &context, |text, secrets, allowed| {
            if input.old_string.is_empty() && !text.is_empty() {
                return Err(ToolError::new(
                    "old_string is empty. To add text, include the line beside it in both strings.",
                )
                .into());
            }
            let old = secrets.unmask(&change::with_plain_line_ends(&input.old_string), &place.real, &mut Vec::new())?;
            let new =
                secrets.unmask(&change::with_plain_line_ends(&input.new_string), &place.real, &mut moved_secrets)?;
            if old == new {
                return Err(ToolError::new("old_string and new_string are the same.").into());
            }
            if known != Known::Present && matching::only(text, &old, allowed).is_none() {
                let is_absent = !input.replace_all && !text.contains(&old);
                return Err(Failed { is_absent, ..known.too_little(&place).into() });
            }
            let replacements =
                matching::replacements(text, &old, &new, input.replace_all, allowed).map_err(|miss| Failed {
                    is_absent: !input.replace_all && matches!(miss, Miss::Absent(_)),
                    ..explain(miss, &place, text, secrets).into()
                })?;
            report = match &replacements[..] {
                [(part, _)] => {
                    format!(
                        "Edited {place} at line {}.{}",
                        line_at(text, part.start),
                        difference(&text[part.clone()], &old)
                    )
                }
                many => format!("Edited {place} in {} places.", many.len()),
            };
            Ok(replacements)
        });
        let after = after.map_err(|failed| failed.error)?;
        Ok(Proposal { moved_secrets, ..Proposal::new(place, Some(before), Some(after), known) }
            .prepare(report, context))
    }
}

fn difference(have: &str, old: &str) -> &'static str {
    match have {
        _ if have == old => "",
        _ if have.split_whitespace().eq(old.split_whitespace()) => " The match differed in whitespace.",
        _ => " The match had look-alike characters; the file's own are kept.",
    }
}

fn explain(miss: Miss, place: &Place, text: &str, secrets: &Found<'_>) -> ToolError {
    ToolError::new(match miss {
        Miss::Ambiguous(starts) => {
            let lines: Vec<String> = starts.iter().take(10).map(|start| line_at(text, *start).to_string()).collect();
            let more = if starts.len() > lines.len() { " and more" } else { "" };
            format!(
                "old_string matches {place} at lines {}{more}. Add the lines around the one you mean, or copy it \
                 exactly and set replace_all.",
                lines.join(", ")
            )
        }
        Miss::Absent(None) => format!("old_string is not in {place}, nor anything like it. Read the file again."),
        Miss::Absent(Some(near)) => {
            format!("old_string is not in {place}. The nearest lines are:\n{}", change::excerpt(text, near, secrets))
        }
    })
}
