//! `edit`: replaces text in a file. The bytes outside the match never change.

use std::ops::Range;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::change::{self, Proposal};
use super::listing::Listing;
use super::place::Place;
use super::{Context, Prepared, Tool, ToolError};
use crate::io::files::matching::{self, Miss};
use crate::io::secrets::Found;

const HINT_BYTES: usize = 4000;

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
        let Some(before) = change::current(&place, &context)? else {
            return Err(ToolError::new(if place.is_open(&context) {
                format!("{place} does not exist. Use write to create it.")
            } else {
                format!("Read {place} before changing it.")
            }));
        };
        let document = change::document(&place, &before, &context)?;
        let text = document.text();
        if input.old_string.is_empty() && !text.is_empty() {
            return Err(ToolError::new(
                "old_string is empty. To add text, include the line beside it in both strings.",
            ));
        }
        let (secrets, mut moved_secrets) = (context.masker.find(text, 0..text.len()), Vec::new());
        let old = secrets.unmask(&change::with_plain_line_ends(&input.old_string), &place.real, &mut Vec::new())?;
        let new = secrets.unmask(&change::with_plain_line_ends(&input.new_string), &place.real, &mut moved_secrets)?;
        if old == new {
            return Err(ToolError::new("old_string and new_string are the same."));
        }
        // The model cannot see inside a secret, so it cannot have meant a match there.
        let replacements = matching::replacements(text, &old, &new, input.replace_all, |part| !secrets.is_cut_by(part))
            .map_err(|miss| explain(miss, &place, text, &secrets))?;
        let after = document.splice(&replacements)?;
        let report = match &replacements[..] {
            [(part, _)] => {
                let loosely = if text[part.clone()] == old { "" } else { " The match differed in whitespace." };
                format!("Edited {place} at line {}.{loosely}", line_at(text, part.start))
            }
            many => format!("Edited {place} in {} places.", many.len()),
        };
        Ok(Proposal { place, before: Some(before), after, moved_secrets, report }.prepare(context))
    }
}

fn line_at(text: &str, offset: usize) -> u64 {
    text[..offset].matches('\n').count() as u64 + 1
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
        Miss::Absent(Some(Range { start, end })) => {
            let mut listing = Listing::new(HINT_BYTES);
            listing.add_lines(text, start..end, line_at(text, start), secrets);
            format!("old_string is not in {place}. The nearest lines are:\n{}", listing.masked.text)
        }
    })
}
