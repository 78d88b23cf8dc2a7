//! `write`: makes a file, or gives one new content in its own encoding and line endings.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::change::{self, Proposal};
use super::place::Place;
use super::{Context, Prepared, Tool, ToolError};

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
        if path.ends_with(std::path::is_separator) {
            return Err(ToolError::new(format!("{path} names a folder. Writing a file makes its folders.")));
        }
        let place = Place::new(&path, &context)?;
        let before = change::current(&place, &context)?;
        let document = change::document(&place, before.as_deref().unwrap_or_default(), &context)?;
        let (text, mut moved_secrets) = (document.text(), Vec::new());
        let content = context.masker.find(text, 0..text.len()).unmask(&content, &place.real, &mut moved_secrets)?;
        let lines = content.lines().count();
        let after = if before.as_ref().is_none_or(Vec::is_empty) {
            content.into_bytes()
        } else {
            let content = content.strip_prefix('\u{feff}').unwrap_or(&content);
            // A file of one unfinished line has no line endings of its own yet.
            let content = if text.contains('\n') { change::with_plain_line_ends(content) } else { content.to_owned() };
            document.splice(&[(0..text.len(), content)])?
        };
        let verb = if before.is_some() { "Wrote" } else { "Created" };
        let report = format!("{verb} {place} ({lines} line{}).", if lines == 1 { "" } else { "s" });
        Ok(Proposal { place, before, after, moved_secrets, report }.prepare(context))
    }
}
