//! A message as it leaves the editor, and the prompt that it becomes.

use agent_sdk::Client;
use harness_api::{Prompt, SessionId};

use super::draft::{Draft, Part};
use crate::{Result, computer, mentions};

#[derive(Clone, Debug, Default)]
pub struct Message {
    pub text: String,
    /// None if it comes from outside the editor.
    pub(super) draft: Option<Draft>,
}

impl Message {
    /// One that was given on the command line, or taken back from the queue.
    pub fn of(text: String) -> Self {
        Self { text, draft: None }
    }

    pub(super) fn written(draft: Draft) -> Self {
        Self { text: draft.text(), draft: Some(draft) }
    }

    /// The text, if it may name a command. A `/` that was pasted names none.
    pub fn command(&self) -> Option<&str> {
        self.draft.as_ref().is_none_or(Draft::is_command).then_some(&self.text)
    }

    /// With what it mentions. The caller sets the id, the delivery and the options.
    pub async fn prompt(&self, client: &Client, session: SessionId) -> Result<Prompt> {
        Ok(mentions::keep_known(client, Prompt { session, ..self.content() }).await?)
    }

    pub(super) fn content(&self) -> Prompt {
        let text = self.text.clone();
        let Some(draft) = &self.draft else {
            return Prompt { resources: mentions::candidates(&text), text, ..Prompt::default() };
        };
        let mut prompt = Prompt { typed: typed(draft, &text), resources: draft.mentions(), text, ..Prompt::default() };
        for part in &draft.0 {
            if let Part::Image(image) = part {
                prompt.images.push(image.data.clone());
                // On a host, this computer's paths would name other files.
                prompt.files.extend(computer::host().is_none().then(|| image.file.clone()));
            }
        }
        prompt
    }
}

/// The start that the daemon may take for a command and its arguments, if that is not all. It reads the files that
/// arguments name with `@`, so they end before a paste that has one out of sight.
fn typed(draft: &Draft, text: &str) -> Option<String> {
    if !draft.is_command() {
        return text.trim_start().starts_with('/').then(String::new);
    }
    let hidden = draft.0.iter().position(|part| matches!(part, Part::Folded { text, .. } if text.contains('@')))?;
    Some(draft.0[..hidden].iter().map(Part::text).collect::<String>().trim_end().into())
}
