//! Names a session in the background. It waits for the first reply, so that a server with one slot answers the person
//! first and a wrong key is tried once.

use harness_api::Failure;

use super::step::Step;
use crate::engine::session::Session;
use crate::io::threads::on_own_thread;
use crate::model::provider;

/// A session that is still untitled after this many prompts stays so.
const TRIES: usize = 3;

impl Step {
    pub fn title_if_due(&self) -> Result<(), Failure> {
        let session = self.turn.session.clone();
        if self.turn.stats(|stats| stats.replies)? != 1 || has_title(&session)? {
            return Ok(());
        }
        let first = session.inspect(|log| log.first_prompt.clone().filter(|_| log.prompts.len() <= TRIES))?;
        let Some(first) = first else { return Ok(()) };
        let model = self.model.clone().metered(session.clone());
        tokio::spawn(on_own_thread(async move {
            let _alone = session.naming.lock().await;
            let titled = async {
                if has_title(&session)? {
                    return Ok(());
                }
                session.suggest_title(provider::title(&model, &first).await?)
            };
            if let Err(failure) = titled.await {
                tracing::info!(session = %session.id, %failure, "no title");
            }
        }));
        Ok(())
    }
}

fn has_title(session: &Session) -> Result<bool, Failure> {
    Ok(session.status()?.summary.tags.contains_key("title"))
}
