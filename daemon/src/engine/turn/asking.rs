//! Puts a call's own question to the person: that of `ask_user`, or a plan. It is asked before the call counts as
//! started, so that a successor finds the question in the log and goes on waiting. An MCP server asks while its call
//! runs, so its question ends with that call.

use futures_util::future::BoxFuture;
use harness_api::Failure;
use session_store::record::{Answer, Mode, Topic};

use super::Turn;
use super::pipeline::ActiveCall;
use crate::tools::{Asker, Asking, Output};

impl Asker for ActiveCall {
    fn is_attended(&self) -> bool {
        self.step.turn.request.options.interactive
    }

    fn ask_person<'a>(
        &'a self,
        topic: Topic,
        over: BoxFuture<'a, ()>,
    ) -> BoxFuture<'a, Result<Option<Answer>, Failure>> {
        Box::pin(async move {
            let turn = &self.step.turn;
            let was_working = self.work.lock().take().is_some();
            let answer = turn.session.ask_during(&self.call.id, topic, over).await;
            if was_working {
                let work = turn.begin_work().await;
                *self.work.lock() = Some(work);
            }
            answer
        })
    }
}

impl Turn {
    /// Whether somebody would answer `ask_user`. A worker has only its task.
    pub(super) fn may_ask_user(&self) -> bool {
        let options = &self.request.options;
        self.session.created.parent.is_none() && options.questions.unwrap_or(options.interactive)
    }

    pub(super) fn may_propose_plan(&self, mode: Mode) -> bool {
        self.session.created.parent.is_none() && self.request.options.interactive && mode == Mode::Plan
    }
}

impl ActiveCall {
    /// Gives None where nobody can be asked.
    pub async fn ask(&self, Asking { topic, result }: Asking) -> Result<Option<Output>, Failure> {
        let turn = &self.step.turn;
        // An approved plan has changed the mode, so after a reload its question would not be the same.
        let answered = turn.session.inspect(|log| log.questions_of(&self.call.id).find_map(|(_, it)| it.clone()))?;
        if let Some(answer) = answered {
            return Ok(Some(result(answer)));
        }
        let may_ask = match topic {
            Topic::Plan { .. } => turn.may_propose_plan(self.step.settings.mode),
            _ => turn.may_ask_user(),
        };
        if !may_ask {
            return Ok(None);
        }
        let answer = turn.session.ask(&self.call.id, topic).await?;
        Ok(Some(answer.map_or_else(Output::interrupted, result)))
    }
}
