//! The notifications that a connection has asked for. A feed that falls behind is not waited for: when its client reads
//! again, it catches up from the log.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use harness_api::{Change, ErrorCode, Event, EventBody, Failure, SessionState, rpc};
use serde::Serialize;
use session_store::record::Record;
use tokio::sync::broadcast::error::RecvError;

use super::connection::Outbox;
use super::{Caller, frame, sessions};
use crate::engine::session::{Following, Live, Session, Update};
use crate::host::daemon::News;
use crate::host::wire;
use crate::io::failure::{blocking, storage};

const REPLAY_RECORDS: usize = 200;

pub type Feed = BoxFuture<'static, ()>;

pub fn subscribe(session: Arc<Session>, after: Option<u64>, outbox: Outbox) -> Result<(SessionState, Feed), Failure> {
    let following = session.follow()?;
    let state = wire::state(following.glance.clone());
    let mut subscriber = Subscriber { session, outbox, sent: after.unwrap_or(u64::MAX).min(state.info.last_seq) };
    let feed = async move {
        // After a reload the client subscribes again by itself.
        if let Err(error) = subscriber.follow(following).await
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
    /// The seq up to which the client has all.
    sent: u64,
}

impl Subscriber {
    async fn follow(&mut self, mut following: Following) -> Result<(), Failure> {
        loop {
            self.replay(following.glance.summary.last_seq).await?;
            for event in following.in_flight {
                self.live(event).await?;
            }
            loop {
                let update = tokio::select! {
                    biased;
                    update = following.updates.recv() => update,
                    () = self.session.daemon.lifecycle.stopped.cancelled() => return Ok(()),
                };
                match update {
                    Ok(Update::Stored(record)) => self.stored(Arc::unwrap_or_clone(record)).await?,
                    Ok(Update::Live(event)) => self.live(Arc::unwrap_or_clone(event)).await?,
                    Err(RecvError::Lagged(_)) => break,
                    Err(RecvError::Closed) => {
                        return Err(Failure::new(ErrorCode::NotFound, "The session was deleted."));
                    }
                }
            }
            following = self.session.follow()?;
        }
    }

    async fn replay(&mut self, until: u64) -> Result<(), Failure> {
        while self.sent < until {
            let (session, after) = (self.session.clone(), self.sent);
            let read = move || session.daemon.store.after(&session.id, after, REPLAY_RECORDS).map_err(storage);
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
        match wire::event(&self.session.id, record) {
            Some(event) => notify(&self.outbox, rpc::EVENT, &event).await,
            None => Ok(()),
        }
    }

    async fn live(&self, Live { time, body }: Live) -> Result<(), Failure> {
        notify(&self.outbox, rpc::EVENT, &Event { session: wire::id(&self.session.id), seq: None, time, body }).await
    }
}

pub fn watch(caller: &Caller, outbox: Outbox) -> Feed {
    let (daemon, mut news) = (caller.daemon.clone(), caller.daemon.news());
    let feed = async move {
        loop {
            let changes = match news.recv().await {
                Ok(News::Session(id)) => {
                    let daemon = daemon.clone();
                    let described =
                        blocking(move || sessions::describe(&daemon, daemon.store.summary(&id).map_err(storage)?));
                    vec![described.await.map_or(Change::Sessions, |info| Change::Session { session: info.into() })]
                }
                Ok(News::Removed(id)) => vec![Change::SessionRemoved { session: wire::id(&id) }],
                Ok(News::Sessions) => vec![Change::Sessions],
                Ok(News::Config) => vec![Change::Config],
                Err(RecvError::Lagged(_)) => vec![Change::Sessions, Change::Config],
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
