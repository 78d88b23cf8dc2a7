//! Puts words that are to stay out of the log, as a side question is, to the hooks that guard prompts. Nothing of those
//! runs is recorded.

use std::sync::Arc;

use base::hooks::{Event, first_line};
use harness_api::{ErrorCode, Failure, TurnOptions};
use serde_json::json;
use session_store::record::HookDecision;

use super::runner::{Occasion, Runner};
use super::set::HookSet;
use crate::engine::session::{Session, TurnRequest};
use crate::io::environment::Environment;
use crate::io::secrets::Masker;

/// Fails if a guard objects to the masked `text`. Otherwise it gives the ids of the guards that judge every prompt.
pub async fn screen(
    session: &Arc<Session>,
    env: &Environment,
    masker: &Arc<Masker>,
    text: &str,
) -> Result<Vec<String>, Failure> {
    let runner = Runner {
        session: session.clone(),
        set: Arc::new(HookSet::load(&session.services, &session.project())?),
        request: TurnRequest { env: env.clone(), options: TurnOptions::default(), compact: false },
        masker: masker.clone(),
        transcripts: Arc::default(),
        unawaited: Arc::default(),
        turn: None,
    };
    let occasion = Occasion { fields: json!({ "prompt": text }), ..Occasion::default() };
    let guards = runner.set.of(Event::UserPromptSubmit).filter(|entry| entry.matcher.matches(&[""]));
    let mut passed = Vec::new();
    for entry in guards.filter(|entry| !entry.is_async && !entry.once) {
        let run = runner.run_unrecorded(entry, &occasion).await;
        if run.decision == Some(HookDecision::Block) {
            let command = first_line(&run.command);
            let message =
                format!("The {} hook `{command}` kept the question from the model. {}", run.event, run.output);
            return Err(Failure::new(ErrorCode::Hook, message.trim_end()));
        }
        passed.push(run.hook);
    }
    Ok(passed)
}
