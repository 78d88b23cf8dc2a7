//! The conversation's own `/` commands. Each is a plain async function of a [`Context`], and they run one at a time.

mod diff;
mod help;
mod jobs;
mod model;
mod names;
mod outline;
mod restore;
mod sent;
mod sessions;
mod settings;
mod table;
mod text;
mod trust;

use self::names::{Meaning, Typed};
pub use self::sessions::resume;
pub use self::settings::next_mode;
pub use self::table::builtins;
pub use self::trust::remind as remind_of_trust;
use super::context::{Context, Request};
use crate::Result;
use crate::draw::{self, Line, style};
use crate::input::{Message, Picker, item};
use crate::output::{Error, Exit};

const AS_MESSAGE: &str = "To send it as a message, put a space before the slash.";

/// None if the message is for the model, as one that begins with a command or a skill of the person's is. One that is
/// refused goes back into the editor.
pub async fn perform(context: &mut Context, message: &Message) -> Option<Result> {
    let typed = Typed::of(&message.text)?;
    let is_pasted = message.command().is_none();
    let done = match names::meaning(context, &typed).await {
        Meaning::Command(_) if is_pasted => Err(refusal("A command runs only if its slash is typed, not pasted.")),
        Meaning::Message => return None,
        Meaning::Refused(_) if is_pasted => return None,
        Meaning::Refused(cause) => Err(refusal(&cause)),
        Meaning::Command(command) => {
            let marker = Line::new("› ", style::ACCENT);
            context.ui.print(draw::paragraph(marker, message.text.trim_end(), style::ACCENT, context.ui.width()));
            (command.run)(context, typed.arguments()).await
        }
    };
    let has_words = typed.arguments().contains(char::is_whitespace);
    if done.as_ref().is_err_and(|error| error.exit == Exit::Usage || has_words) {
        context.ui.request(Request::GiveBack(message.clone()));
    }
    Some(done)
}

/// Whether the text begins with the name of one of the conversation's own commands.
pub fn is_builtin(text: &str) -> bool {
    Typed::of(text).is_some_and(|typed| typed.builtin().is_some())
}

/// For what may have been meant as a message.
fn refusal(cause: &str) -> Error {
    Error::new(Exit::Usage, format!("{cause} {AS_MESSAGE}"))
}

/// Enter alone says no.
async fn confirm(context: &Context, question: &str, no: &str, yes: &str) -> bool {
    let answers = vec![item("no", format!("No, {no}"), ""), item("yes", format!("Yes, {yes}"), "")];
    context.ui.pick(Picker::new(question, answers)).await.as_deref() == Some("yes")
}

/// The session, or else None after saying what there is `nothing` of yet.
fn session_or_say(context: &Context, nothing: &str) -> Option<harness_api::SessionId> {
    if context.session.is_none() {
        context.ui.say(&format!("{nothing}: this conversation begins with your first message."));
    }
    context.session.clone()
}
