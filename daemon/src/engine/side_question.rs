//! Answers a question about a conversation without adding to it. It works on a copy that is folded from the log, so a
//! running turn notices nothing. Only the cost is recorded.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use harness_api::{ErrorCode, Failure, SideAnswer, SideExchange};
use parking_lot::Mutex;
use session_store::SessionId;
use session_store::record::{Body, HookRun, Prompt, Reply, Sources};
use tokio_util::sync::CancellationToken;

use super::hooks;
use super::session::Session;
use crate::io::environment::Environment;
use crate::io::failure::{invalid, storage};
use crate::io::secrets::Masker;
use crate::model::context::Conversation;

const PREAMBLE: &str = "[A side question from the user. It does not change your task, and will not stay in the \
conversation. Answer it briefly, from what you know so far. You cannot call tools for it.]";
const STILL_OPEN: &str = "[This call has no result yet. It is still running, or waits for the user.]";
/// How many cancellations are kept for questions that have not arrived, or have ended.
const MOST_UNCLAIMED: usize = 64;

/// The side questions that have a name. Calls run side by side, so a cancellation may come before its question.
#[derive(Default)]
pub struct SideQuestions(Mutex<VecDeque<Arc<Pending>>>);

type Name = (SessionId, String);

struct Pending {
    name: Name,
    token: CancellationToken,
    so_far: Arc<Mutex<String>>,
}

impl SideQuestions {
    /// `work` keeps its answer so far in what it is given. This gives None if it was cancelled.
    pub async fn run<F: Future>(&self, name: Name, work: impl FnOnce(Arc<Mutex<String>>) -> F) -> Option<F::Output> {
        let pending = self.entry(&name);
        let _forget = scopeguard::guard((), |()| self.0.lock().retain(|other| other.name != name));
        pending.token.run_until_cancelled(work(pending.so_far.clone())).await
    }

    pub fn so_far(&self, name: &Name) -> String {
        let all = self.0.lock();
        all.iter()
            .find(|pending| pending.name == *name)
            .map(|pending| pending.so_far.lock().clone())
            .unwrap_or_default()
    }

    pub fn cancel(&self, name: &Name) {
        self.entry(name).token.cancel();
        let mut all = self.0.lock();
        if all.iter().filter(|pending| pending.token.is_cancelled()).count() > MOST_UNCLAIMED
            && let Some(oldest) = all.iter().position(|pending| pending.token.is_cancelled())
        {
            all.remove(oldest);
        }
    }

    fn entry(&self, name: &Name) -> Arc<Pending> {
        let mut all = self.0.lock();
        if let Some(pending) = all.iter().find(|pending| pending.name == *name) {
            return pending.clone();
        }
        let pending = Arc::new(Pending { name: name.clone(), token: CancellationToken::new(), so_far: Arc::default() });
        all.push_back(pending.clone());
        pending
    }
}

pub async fn ask(
    session: &Arc<Session>,
    env: &Environment,
    earlier: &[SideExchange],
    question: &str,
    so_far: Arc<Mutex<String>>,
) -> Result<SideAnswer, Failure> {
    let model = session.model(session.status()?.summary.settings.effort, env)?;
    // A key from a command or the keychain is first known once a request has needed it.
    model.look_up().await;
    let masker = Arc::new(session.masker(env)?);
    // The earlier ones are the caller's word too, so the guards see them again.
    let asked: Vec<&str> = earlier.iter().map(|exchange| exchange.question.as_str()).chain([question]).collect();
    let guards = hooks::screen(session, env, &masker, &masker.mask(&asked.join("\n\n")).text).await?;

    let mut conversation = copy(session, &guards)?;
    for exchange in earlier {
        conversation.append(prompt(&exchange.question, &masker));
        conversation.append(Body::Assistant(Reply { text: masker.mask(&exchange.answer).text, ..Reply::default() }));
    }
    conversation.append(prompt(question, &masker));
    match model.side_answer(&mut conversation, &so_far).await {
        Ok(reply) => Ok(SideAnswer { text: Some(reply.text), truncated: reply.cut }),
        Err(error) if error.failure.code == ErrorCode::ContextOverflow => Err(Failure::new(
            ErrorCode::ContextOverflow,
            "The conversation leaves no room for this question in the model's window. Compact it, and ask again.",
        )),
        Err(error) => Err(error.failure),
    }
}

fn prompt(question: &str, masker: &Masker) -> Body {
    let masked = masker.mask(question);
    let sources = Sources { files: Vec::new(), secrets: masked.secrets };
    Body::User(Prompt { text: format!("{PREAMBLE}\n\n{}", masked.text), sources, ..Prompt::default() })
}

/// The conversation as the model has it, without the prompts that one of the `guards` has yet to judge.
fn copy(session: &Session, guards: &[String]) -> Result<Conversation, Failure> {
    let store = &session.services.store;
    let mut conversation = Conversation::new(store.blobs(&session.id));
    let mut has_prompt = false;
    let mut unanswered = Vec::new();
    let mut judged = HashSet::new();
    let mut last_calls = Vec::new();
    for record in store.records(&session.id).map_err(storage)? {
        let record = record.map_err(storage)?;
        conversation.apply(&record);
        match record.body {
            Body::User(_) => {
                has_prompt = true;
                unanswered.push(record.seq);
            }
            Body::Assistant(reply) if !reply.stopped => {
                unanswered.clear();
                judged.clear();
                last_calls = reply.calls;
            }
            Body::HookRan(HookRun { hook, occasion: Some(occasion), .. }) => drop(judged.insert((hook, occasion))),
            _ => {}
        }
    }
    if !has_prompt {
        return Err(invalid("This session has no conversation to ask about yet. Send a message first."));
    }
    if session.status()?.running {
        conversation.close_calls(&last_calls, STILL_OPEN);
    }
    unanswered.retain(|seq| guards.iter().any(|guard| !judged.contains(&(guard.clone(), format!("prompt {seq}")))));
    conversation.append(Body::HookRan(HookRun { withholds: unanswered, ..HookRun::default() }));
    Ok(conversation)
}
