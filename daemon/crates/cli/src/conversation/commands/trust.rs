//! `/trust`: shows a project's own files, and trusts exactly what was shown.

use harness_api::{GetTrust, SetTrust};

use super::{Context, confirm, text};
use crate::Result;
use crate::questions::exhibit;

/// Before the first message, as its turn would run without the project's servers and guards. The turn itself tells of
/// files that cannot be read.
pub async fn remind(context: &Context) {
    let trust = context.client.call(GetTrust { cwd: context.cwd.clone() }).await;
    if trust.is_ok_and(|trust| !trust.trusted && !trust.files.is_empty()) {
        let words = "This project's .horon/ and .mcp.json are not trusted yet. /trust shows them.";
        context.ui.print(text::aside(words, context.ui.width()));
    }
}

pub async fn review(context: &Context) -> Result {
    let cwd = context.cwd.clone();
    let trust = context.client.call(GetTrust { cwd: cwd.clone() }).await?;
    if trust.files.is_empty() {
        context.ui.say("This project has no .horon/ or .mcp.json to trust.");
        return Ok(());
    }
    if !trust.trusted {
        let width = context.ui.width();
        for file in &trust.files {
            context.ui.print(exhibit::file(&file.path, &file.text, width));
        }
        context.ui.print(text::plain("These files can allow and run commands.", width));
        if !confirm(context, "Trust exactly this content?", "leave them without effect", "trust them").await {
            context.ui.say("The files are not trusted.");
            return Ok(());
        }
        context.client.call(SetTrust { cwd, digest: Some(trust.digest) }).await?;
    }
    context.ui.say("This project's files are trusted until they change.");
    Ok(())
}
