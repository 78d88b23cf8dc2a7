//! The conversation's own `/` commands. Each is a plain async function of a [`Context`], and they run one at a time.

use super::context::Context;
use crate::Result;
use crate::input::Builtin;

/// A command with its arguments, ready to run.
pub struct Invocation(String);

pub fn builtins() -> Vec<Builtin> {
    Vec::new()
}

/// None if the text is a message for the model, which may begin with a command or a skill of the person's.
pub fn parse(text: &str) -> Option<Invocation> {
    matches!(text, "/quit" | "/new").then(|| Invocation(text.into()))
}

impl Invocation {
    pub async fn perform(self, context: &mut Context) -> Result {
        if self.0 == "/new" { context.open(None).await } else { context.leave().await }
    }
}

/// For Shift-Tab.
pub async fn next_mode(_context: &mut Context) -> Result {
    Ok(())
}

/// The searchable list of `horon resume` and `/resume`. It says whether a session was opened.
pub async fn resume(_context: &mut Context, _query: &str) -> Result<bool> {
    Ok(false)
}
