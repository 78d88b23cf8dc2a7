//! The notifications that a connection has asked for. A feed that falls behind is not waited for: when its client reads
//! again, it catches up from the log.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use harness_api::{Change, ErrorCode, Event, EventBody, Failure, SessionState, rpc};
use serde::Serialize;
use session_store::record::Record;
use tokio::sync::broadcast::error::RecvError;

use super::caller::Wording;
use super::connection::Outbox;
use super::{Caller, frame, sessions};
use crate::engine::services::Notice;
use crate::engine::session::{Live, Session, Subscription, Update};
use crate::host::wire;
use crate::io::failure::storage;
use crate::io::threads::blocking;

const REPLAY_RECORDS: usize = 200;

pub type Feed = BoxFuture<'static, ()>;

pub fn subscribe(
    session: Arc<Session>,
    after: Option<u64>,
    outbox: Outbox,
    wording: Wording,
) -> Result<(SessionState, Feed), Failure> {
    let subscription = session.subscribe()?;
    let state = wire::state(subscription.status.clone());
    let translator = wire::Translator::new(&session.id, &session.created.cwd);
    let sent = after.unwrap_or(u64::MAX).min(state.info.last_seq);
    let mut subscriber = Subscriber { session, outbox, wording, translator, sent };
    let feed = async move {
        // After a reload the client subscribes again by itself.
        if let Err(error) = subscriber.follow(subscription).await
            && error.code != ErrorCode::Reloading
        {
            subscriber.live(Live::now(EventBody::SubscriptionEnded { error })).await.ok();
        }
    };
    Ok((state, feed.boxed()))
}

struct Subscriber {
    session: Arc<Session>,
    outbox: Outbox,
    wording: Wording,
    translator: wire::Translator,
    /// The seq up to which the client has all.
    sent: u64,
}

impl Subscriber {
    async fn follow(&mut self, mut subscription: Subscription) -> Result<(), Failure> {
        loop {
            self.replay(subscription.status.summary.last_seq).await?;
            for event in subscription.in_flight {
                self.live(event).await?;
            }
            loop {
                let update = tokio::select! {
                    biased;
                    update = subscription.updates.recv() => update,
                    () = self.session.services.lifecycle.stopped.cancelled() => return Ok(()),
                };
                match update {
                    Ok(Update::Stored(record)) => self.stored(Arc::unwrap_or_clone(record)).await?,
                    Ok(Update::Live(event)) => self.live(Arc::unwrap_or_clone(event)).await?,
                    Ok(Update::UnsavedEnd(end)) => {
                        self.live(Live::now(wire::turn_ended(Arc::unwrap_or_clone(end)))).await?
                    }
                    Err(RecvError::Lagged(_)) => break,
                    Err(RecvError::Closed) => {
                        return Err(Failure::new(ErrorCode::NotFound, "The session was deleted."));
                    }
                }
            }
            let session = self.session.clone();
            subscription = blocking(move || session.subscribe()).await?;
        }
    }

    async fn replay(&mut self, until: u64) -> Result<(), Failure> {
        while self.sent < until {
            let session = self.session.clone();
            let after = self.sent;
            let read = move || session.services.store.after(&session.id, after, REPLAY_RECORDS).map_err(storage);
            for record in blocking(read).await?.into_iter().take_while(|record| record.seq <= until) {
                self.stored(record).await?;
            }
            if self.sent == after {
                self.sent = until;
            }
        }
        Ok(())
    }

    async fn stored(&mut self, record: Record) -> Result<(), Failure> {
        self.sent = self.sent.max(record.seq);
        if self.translator.lacks_call(&record) {
            self.recall_step(record.seq).await;
        }
        match self.translator.event(record) {
            Some(event) => notify(&self.outbox, rpc::EVENT, &self.wording.apply(event)).await,
            None => Ok(()),
        }
    }

    /// For a subscription that began between a call and its result. A page that ends in a result reaches back to its call.
    async fn recall_step(&mut self, result: u64) {
        let session = self.session.clone();
        match blocking(move || session.services.store.page(&session.id, Some(result + 1), 1).map_err(storage)).await {
            Ok(step) => self.translator.recall(step.records),
            Err(failure) => tracing::warn!(%failure, "a result is sent without the words of its call"),
        }
    }

    async fn live(&self, Live { time, body }: Live) -> Result<(), Failure> {
        let event = Event { session: wire::id(&self.session.id), seq: None, time, body };
        notify(&self.outbox, rpc::EVENT, &self.wording.apply(event)).await
    }
}

pub fn watch(caller: &Caller, outbox: Outbox) -> Feed {
    let caller = caller.clone();
    let mut notices = caller.services.notices.subscribe();
    let feed = async move {
        loop {
            let changes = match notices.recv().await {
                Ok(Notice::Session(id)) => {
                    let caller = caller.clone();
                    let described = blocking(move || {
                        let summary = caller.services.store.summary(&id).map_err(storage)?;
                        caller
                            .may_see(&summary.created.project)
                            .then(|| sessions::describe(&caller, summary))
                            .transpose()
                    });
                    match described.await {
                        Ok(info) => Vec::from_iter(info.map(|info| Change::Session { session: info.into() })),
                        Err(_) => vec![Change::Sessions],
                    }
                }
                // There is no telling any more whether its project was shared.
                Ok(Notice::Removed(_)) if caller.shared_projects().is_some() => vec![Change::Sessions],
                Ok(Notice::Removed(id)) => vec![Change::SessionRemoved { session: wire::id(&id) }],
                Ok(Notice::Sessions) => vec![Change::Sessions],
                Ok(Notice::Config) => vec![Change::Config],
                Ok(Notice::Remote) => vec![Change::Remote],
                Ok(Notice::Asked { .. } | Notice::TurnEnded { .. }) => continue,
                Err(RecvError::Lagged(_)) => vec![Change::Sessions, Change::Config, Change::Remote],
                Err(RecvError::Closed) => return,
            };
            for change in changes {
                if notify(&outbox, rpc::CHANGE, &change).await.is_err() {
                    return;
                }
            }
        }
    };
    feed.boxed()
}

pub async fn notify(outbox: &Outbox, method: &str, params: &impl Serialize) -> Result<(), Failure> {
    let line = frame::notification(method, params)?;
    outbox.send(line).await.map_err(|_| Failure::new(ErrorCode::Internal, "The client has gone."))
}
