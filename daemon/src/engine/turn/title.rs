//! Names a session in the background. It waits for the first reply, so that a server with one slot answers the person
//! first and a wrong key is tried once.

use harness_api::Failure;

use super::step::Step;
use crate::model::provider;

/// A session that is still untitled after this many prompts stays so.
const TRIES: usize = 3;

impl Step<'_> {
    pub fn title_if_due(&self) -> Result<(), Failure> {
        let session = self.turn.session.clone();
        if self.turn.tally(|tally| tally.replies)? != 1 || session.glance()?.summary.tags.contains_key("title") {
            return Ok(());
        }
        let first = session.recall(|memory| memory.first_prompt.clone().filter(|_| memory.prompts.len() <= TRIES))?;
        let Some(first) = first else { return Ok(()) };
        let model = self.model.clone();
        tokio::spawn(async move {
            let titled = async { session.suggest_title(provider::title(&model, &first).await?) };
            if let Err(failure) = titled.await {
                tracing::info!(session = %session.id, %failure, "no title");
            }
        });
        Ok(())
    }
}
