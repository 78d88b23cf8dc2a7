//! Finds the call that a server's request for input belongs to. Before revision 2026-07-28 only the stream of an HTTP
//! answer tells that, and one server may be serving several sessions. So a request without that sign waits until just
//! one of the calls that were running is left, and is refused where that cannot settle it.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::model::RequestId;
use rmcp::service::{InboundStreamOrigin, RequestContext};
use rmcp::{ErrorData, RoleClient};
use serde_json::{Value, json};
use session_store::SessionId;
use tokio::sync::mpsc::error::TrySendError;
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

pub const MOST_QUESTIONS: usize = 50;
/// How long a call that was given up may still be the one that asks.
const LINGERING: Duration = Duration::from_secs(5);
const NO_CALL: &str = "Horon puts a question to the user only during a tool call.";
const UNCLEAR: &str = "Horon did not ask the user, as it cannot tell which of several sessions this server's question \
    is for. Repeat the call in a few seconds.";

/// The calls in flight on one connection.
#[derive(Default)]
pub struct Calls {
    state: watch::Sender<State>,
    keys: AtomicU64,
    /// For the answers to an HTTP server's requests, which cannot carry this themselves.
    recordings: Mutex<HashMap<RequestId, Recording>>,
}

/// How a message belongs in the ledger.
#[derive(Clone)]
pub struct Recording {
    pub session: SessionId,
    /// The person has typed a secret into it, so only its hash is kept.
    pub holds_secret: bool,
}

#[derive(Default)]
struct State {
    open: Vec<Open>,
    given_up: Vec<(SessionId, Instant)>,
    /// The requests that wait to learn their call, oldest first.
    unplaced: Vec<u64>,
}

#[derive(Clone)]
struct Open {
    key: u64,
    session: SessionId,
    is_attended: bool,
    id: Option<RequestId>,
    asks: mpsc::Sender<Ask>,
}

/// An `elicitation/create`, on its way to its call.
pub struct Ask {
    pub params: Value,
    pub reply: oneshot::Sender<(Result<Value, String>, Recording)>,
    /// It fires when the server no longer wants the answer.
    pub withdrawn: CancellationToken,
}

/// A call's place among those in flight.
pub struct Entry<'a> {
    calls: &'a Calls,
    key: u64,
    pub asks: mpsc::Receiver<Ask>,
    /// Unless this is set, the server may still be working on the call when the entry is dropped.
    pub is_answered: bool,
}

impl Calls {
    pub fn enter(&self, session: &SessionId, is_attended: bool) -> Entry<'_> {
        let key = self.keys.fetch_add(1, Ordering::Relaxed);
        let (sender, asks) = mpsc::channel(MOST_QUESTIONS);
        let open = Open { key, session: session.clone(), is_attended, id: None, asks: sender };
        self.state.send_modify(|state| state.open.push(open));
        Entry { calls: self, key, asks, is_answered: false }
    }

    pub fn take_recording(&self, request: &RequestId) -> Option<Recording> {
        self.recordings.lock().remove(request)
    }

    /// Has the request's call answer it.
    pub async fn ask(&self, params: Value, context: RequestContext<RoleClient>) -> Result<Value, ErrorData> {
        let origin = context.extensions.get::<InboundStreamOrigin>();
        let finding = async {
            match origin {
                Some(InboundStreamOrigin::OutboundRequest(id)) => self.with_id(id).await.map(Some),
                _ => self.by_elimination().await,
            }
        };
        let found = context.ct.run_until_cancelled(finding).await.unwrap_or(Err(NO_CALL));
        let Some(call) = found.map_err(|cause| ErrorData::invalid_request(cause, None))? else {
            return Ok(json!({ "action": "decline" }));
        };
        let (reply, replied) = oneshot::channel();
        // If the call has just ended, the reply's sender is dropped with the message.
        if let Err(TrySendError::Full(_)) = call.asks.try_send(Ask { params, reply, withdrawn: context.ct.clone() }) {
            return Err(ErrorData::invalid_params(too_many_questions(), None));
        }
        let cancelled = (Ok(json!({ "action": "cancel" })), Recording { session: call.session, holds_secret: false });
        let (answer, recording) = replied.await.unwrap_or(cancelled);
        if origin.is_some() && !context.ct.is_cancelled() {
            self.recordings.lock().insert(context.id.clone(), recording);
        }
        answer.map_err(|cause| ErrorData::invalid_params(cause, None))
    }

    async fn with_id(&self, id: &RequestId) -> Result<Open, &'static str> {
        let find = |state: &State| state.open.iter().find(|open| open.id.as_ref() == Some(id)).cloned();
        let is_known = |state: &State| find(state).is_some() || state.open.iter().all(|open| open.id.is_some());
        self.state.subscribe().wait_for(is_known).await.ok().and_then(|state| find(&state)).ok_or(NO_CALL)
    }

    /// The call that asks cannot end before it has its answer. Gives None if nobody would answer, whichever call it is.
    async fn by_elimination(&self) -> Result<Option<Open>, &'static str> {
        let arrived = Instant::now();
        let key = self.keys.fetch_add(1, Ordering::Relaxed);
        self.state.send_modify(|state| state.unplaced.push(key));
        scopeguard::defer!(self.state.send_modify(|state| state.unplaced.retain(|other| *other != key)));
        let left = |state: &State| Vec::from_iter(state.open.iter().filter(|open| open.key < key).cloned());
        let is_settled = |state: &State| {
            let left = left(state);
            // If every call may be waiting for an answer, none would ever end, so the latest request gives way.
            let is_stuck = state.unplaced.last() == Some(&key) && state.unplaced.len() >= left.len();
            left.len() <= 1 || is_stuck || left.iter().all(|open| !open.is_attended)
        };
        let mut changes = self.state.subscribe();
        let state = changes.wait_for(is_settled).await.map_err(|_| NO_CALL)?;
        let is_rival =
            |call: &Open, (session, at): &(SessionId, Instant)| *session != call.session && *at + LINGERING > arrived;
        match &left(&state)[..] {
            [] => Err(NO_CALL),
            [call] if !call.is_attended || !state.given_up.iter().any(|it| is_rival(call, it)) => {
                Ok(Some(call.clone()))
            }
            calls if calls.iter().all(|open| !open.is_attended) => Ok(None),
            _ => Err(UNCLEAR),
        }
    }
}

pub fn too_many_questions() -> String {
    format!("it asked more than {MOST_QUESTIONS} questions in one call")
}

impl Entry<'_> {
    pub fn set_id(&self, id: &RequestId) {
        self.calls.state.send_modify(|state| {
            state.open.iter_mut().filter(|open| open.key == self.key).for_each(|open| open.id = Some(id.clone()));
        });
    }
}

impl Drop for Entry<'_> {
    fn drop(&mut self) {
        self.calls.state.send_modify(|state| {
            if state.unplaced.is_empty() {
                state.given_up.retain(|(_, at)| at.elapsed() < LINGERING);
            }
            for open in state.open.extract_if(.., |open| open.key == self.key) {
                if !self.is_answered {
                    state.given_up.push((open.session, Instant::now()));
                }
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    fn enter<'a>(calls: &'a Calls, session: &str, is_attended: bool) -> Entry<'a> {
        calls.enter(&session.parse().unwrap(), is_attended)
    }

    fn finish(mut entry: Entry<'_>) {
        entry.is_answered = true;
    }

    /// None while it waits, and else the session or the refusal.
    fn found(asking: impl Future<Output = Result<Option<Open>, &'static str>>) -> Option<String> {
        let name = |call: Option<Open>| call.map_or("nobody".into(), |call| call.session.to_string());
        asking.now_or_never().map(|found| found.map_or_else(String::from, name))
    }

    #[tokio::test(start_paused = true)]
    async fn of_two_requests_that_could_be_either_calls_one_gives_way_and_the_other_finds_its_own() {
        let calls = Calls::default();
        let _a = enter(&calls, "a", true);
        let b = enter(&calls, "b", true);
        let mut first = Box::pin(calls.by_elimination());
        assert_eq!(found(&mut first), None);
        assert_eq!(found(calls.by_elimination()).unwrap(), UNCLEAR);
        let _later = enter(&calls, "c", true);
        finish(b);
        assert_eq!(found(&mut first).unwrap(), "a");
    }

    #[tokio::test(start_paused = true)]
    async fn a_request_that_could_be_a_stopped_calls_goes_to_no_other_session() {
        let calls = Calls::default();
        let _a = enter(&calls, "a", true);
        let b = enter(&calls, "b", true);
        let mut waiting = Box::pin(calls.by_elimination());
        assert_eq!(found(&mut waiting), None);
        drop(b);
        assert_eq!(found(calls.by_elimination()).unwrap(), UNCLEAR);
        tokio::time::advance(LINGERING).await;
        assert_eq!(found(&mut waiting).unwrap(), UNCLEAR);
        assert_eq!(found(calls.by_elimination()).unwrap(), "a");
    }

    #[tokio::test(start_paused = true)]
    async fn nobody_is_waited_for_without_a_call_that_somebody_attends() {
        let calls = Calls::default();
        assert_eq!(found(calls.by_elimination()).unwrap(), NO_CALL);
        let _calls = (enter(&calls, "a", false), enter(&calls, "b", false));
        assert_eq!(found(calls.by_elimination()).unwrap(), "nobody");
    }
}
