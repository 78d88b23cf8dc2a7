//! Tells paired devices of a question that stays unanswered and of a turn that has ended, whether or not they are connected:
//! an open socket does not mean that anybody is looking.

use std::time::Duration;

use futures_util::future::{BoxFuture, join_all};
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use harness_api::{ErrorCode, Failure, PushSubscription};
use serde_json::json;
use session_store::record::{Question, Subject, Topic, TurnStatus};
use session_store::{Query, SessionId, Summary};
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;

use super::Remote;
use super::push::Recipient;
use super::saved::Device;
use super::sealing::DeviceId;
use crate::engine::services::Notice;

/// Devices are told of a question only after this long, as somebody at the computer may answer it first.
const PATIENCE: Duration = Duration::from_secs(5);
const RETRIES: [Duration; 2] = [Duration::from_secs(5), Duration::from_secs(60)];
const SEND_LIMIT: Duration = Duration::from_secs(30);
/// Asking updates a session, so those that ask are among the latest.
const LATEST_SESSIONS: usize = 20;

impl Remote {
    pub fn set_push(&self, id: DeviceId, subscription: Option<PushSubscription>) -> Result<(), Failure> {
        let url = self.saved()?.account.url.clone();
        subscription.as_ref().map(|it| Recipient::new(it, &url)).transpose()?;
        self.change_device(id, |device| device.push = subscription)
    }

    pub(super) async fn notify(&self, mut notices: Receiver<Notice>) {
        let mut sending: FuturesUnordered<BoxFuture<()>> = FuturesUnordered::new();
        sending.push(self.tell_of_open_questions().boxed());
        loop {
            let notice = tokio::select! {
                notice = notices.recv() => notice,
                Some(()) = sending.next() => continue,
            };
            match notice {
                Ok(Notice::Asked { session, question }) => {
                    sending.push(self.tell_of_question(session, question).boxed())
                }
                Ok(Notice::TurnEnded { session, status }) => sending.push(self.tell_of_end(session, status).boxed()),
                Ok(_) => {}
                Err(RecvError::Lagged(_)) => sending.push(self.tell_of_open_questions().boxed()),
                Err(RecvError::Closed) => return,
            }
        }
    }

    /// For those that were asked while nobody listened, as just before a reload.
    async fn tell_of_open_questions(&self) {
        let latest = self.services.store.list(&Query { limit: LATEST_SESSIONS, ..Query::default() });
        let asking = latest.into_iter().flat_map(|(summaries, _)| summaries);
        join_all(asking.filter_map(|it| Some(self.tell_of_question(it.id, it.questions.last()?.id.clone())))).await;
    }

    async fn tell_of_question(&self, session: SessionId, id: String) {
        tokio::time::sleep(PATIENCE).await;
        let Some(status) = self.sessions.get(&session).and_then(|session| session.status().ok()) else { return };
        let Some(body) = status.open_questions().find(|question| question.id == id).map(words) else { return };
        self.tell(&status.summary, "question", &body).await;
    }

    async fn tell_of_end(&self, session: SessionId, status: TurnStatus) {
        let body = match status {
            TurnStatus::Completed => "Finished.",
            TurnStatus::Failed => "The turn failed.",
            TurnStatus::Limit => "The turn stopped at its limit.",
            // Somebody stopped it, or has just opened it after a crash.
            TurnStatus::Cancelled | TurnStatus::Interrupted => return,
        };
        let Ok(summary) = self.services.store.summary(&session) else { return };
        // A queued prompt carries on.
        if summary.open_turn.is_none() && (summary.queue.is_empty() || status != TurnStatus::Completed) {
            self.tell(&summary, "ended", body).await;
        }
    }

    async fn tell(&self, summary: &Summary, kind: &str, body: &str) {
        let Ok(saved) = self.saved() else { return };
        let title = summary.tags.get("title").unwrap_or(&summary.preview);
        let title = format!("{title:.80}");
        let body = format!("{body:.200}");
        let text = json!({ "computer": saved.id(), "session": summary.id, "kind": kind, "title": title, "body": body });
        let text = text.to_string();
        join_all(saved.devices.iter().map(|device| self.tell_device(device, summary, &text))).await;
    }

    async fn tell_device(&self, device: &Device, summary: &Summary, text: &str) {
        let id = device.key.id();
        let Some(subscription) = &device.push else { return };
        let attempt = async || {
            // It may have been revoked since the attempt before.
            if !self.visitor(id).is_some_and(|visitor| visitor.may_see(&summary.created.project)) {
                return Ok(());
            }
            let recipient = Recipient::new(subscription, &self.saved()?.account.url)?;
            let env = self.environment().await;
            let sent = tokio::time::timeout(SEND_LIMIT, recipient.send(&self.services.egress, &summary.id, &env, text));
            sent.await.map_err(|_| Failure::new(ErrorCode::Unreachable, "The push service did not answer in time."))?
        };
        let mut outcome = attempt().await;
        for pause in RETRIES {
            if outcome.as_ref().is_err_and(|failure| failure.code == ErrorCode::Unreachable) {
                tokio::time::sleep(pause).await;
                outcome = attempt().await;
            }
        }
        if outcome.as_ref().is_err_and(|failure| failure.code == ErrorCode::NotFound) {
            outcome = self.change_device(id, |device| drop(device.push.take_if(|now| now == subscription)));
        }
        if let Err(failure) = outcome {
            tracing::warn!(device = %id, %failure, "a notification is not sent");
        }
    }
}

fn words(question: &Question) -> String {
    let approval = match &question.topic {
        Topic::Approval(approval) => approval,
        Topic::Questions { questions } if let Some(first) = questions.first() => return first.text.clone(),
        Topic::Plan { .. } => return "Approve the plan?".into(),
        Topic::Form { server, message, .. } => return format!("{server} asks: {message}"),
        Topic::Link { server, .. } => return format!("{server} asks you to open a page."),
        _ => return "It has a question.".into(),
    };
    let name = |path: &std::path::Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    match &approval.subject {
        Subject::Command { command, .. } => format!("Run this? {command}"),
        Subject::Read { path } => format!("Read {}?", name(path)),
        Subject::Write { diff } => format!("Change {}?", name(&diff.path)),
        Subject::Fetch { url } => format!("Fetch {url}?"),
        Subject::Host { host, .. } => format!("Connect to {host}?"),
        Subject::Tool { .. } | Subject::Unknown => format!("Use {}?", approval.tool),
    }
}
