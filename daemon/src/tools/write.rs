//! `write`: makes a file, or gives one new content in its own encoding and line endings.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::change::{self, Known, Proposal};
use super::place::Place;
use super::{Context, Prepared, Tool, ToolError};
use crate::io::files::Notebook;

pub struct Write;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    path: String,
    content: String,
}

impl Tool for Write {
    type Input = Input;
    const NAME: &'static str = "write";
    const DESCRIPTION: &'static str = "Create a file, or replace one you have read.";
    const CHANGES_NOTHING: bool = false;

    fn prepare(&self, Input { path, content }: Input, context: Arc<Context>) -> Result<Prepared, ToolError> {
        let (place, remark) = change::destination(&path, &context)?;
        let before = change::current(&place, &context)?;
        let mut moved_secrets = Vec::new();
        let (after, lines) = bytes(&place, before.as_deref(), &content, &mut moved_secrets, &context)?;
        let verb = if before.is_some() { "Wrote" } else { "Created" };
        let report = format!("{verb} {place} ({lines} line{}).{remark}", if lines == 1 { "" } else { "s" });
        Ok(Proposal { moved_secrets, ..Proposal::new(place, before, Some(after), Known::Present) }
            .prepare(report, context))
    }
}

/// What the file holds once `content` has taken the place of `before`, and how many lines that is.
pub fn bytes(
    place: &Place,
    before: Option<&[u8]>,
    content: &str,
    moved_secrets: &mut Vec<String>,
    context: &Context,
) -> Result<(Vec<u8>, usize), ToolError> {
    let document = change::document(place, before.unwrap_or_default(), context)?;
    let text = document.text();
    let content = context.masker.find(text, 0..text.len()).unmask(content, &place.real, moved_secrets)?;
    let lines = content.lines().count();
    if Notebook::has_name(&place.real) && content.starts_with("[cell ") {
        change::require_notebook(place, content.as_bytes())?;
    }
    if before.is_none_or(<[u8]>::is_empty) {
        return Ok((content.into_bytes(), lines));
    }
    if change::notebook(&place.real, text, context).is_some() {
        change::require_notebook(place, content.as_bytes())?;
    }
    let content = content.strip_prefix('\u{feff}').unwrap_or(&content);
    // A file of one unfinished line has no line endings of its own yet.
    let content = if text.contains('\n') { change::with_plain_line_ends(content) } else { content.to_owned() };
    Ok((document.splice(&[(0..text.len(), content)])?, lines))
}
