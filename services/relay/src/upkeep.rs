//! What a node does besides serving devices: keeping its lease, hearing other nodes, and deleting what is too old.
//! The store reports each of its failures, and here the next round tries again.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use futures_util::FutureExt;
use sqlx::postgres::PgListener;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use crate::clock;
use crate::hub::{AccountKey, Signal};
use crate::protocol::Failure;
use crate::relay::{Relay, Status};
use crate::store::TIMEOUT;

/// Returns once the node is ready, with the tasks that keep it so.
pub async fn start(relay: &Arc<Relay>) -> anyhow::Result<JoinSet<()>> {
    let mut tasks = JoinSet::new();
    if let Some(listener) = listen(relay).await.context("Postgres refused to LISTEN")? {
        tasks.spawn(hear(relay.clone(), listener));
    }
    // After a crash, the first device to come back must not be told that the others are still there.
    reap(relay).await.map_err(|failure| anyhow!(failure.message))?;
    measure_log(relay).await.map_err(|failure| anyhow!(failure.message))?;
    tasks.spawn(keep_lease(relay.clone()));
    if timeout(TIMEOUT, relay.hub.renewed.notified()).await.is_err() {
        bail!("The database carries no notifications. Connect to the primary, and not through a transaction pooler.");
    }
    relay.status.send_replace(Status::Ready);
    tasks.spawn(watch_lease(relay.clone()));
    tasks.spawn(tidy(relay.clone()));
    Ok(tasks)
}

/// Gives up the lease, so that the node's devices are offline at once.
pub async fn leave(relay: &Relay) -> Result<(), Failure> {
    relay.store.run(|db| db.renew(-1000).boxed()).await?;
    reap(relay).await
}

async fn reap(relay: &Relay) -> Result<(), Failure> {
    while relay.store.run(|db| db.reap().boxed()).await? {}
    Ok(())
}

async fn keep_lease(relay: Arc<Relay>) {
    let lease = clock::millis(relay.options.lease);
    loop {
        if relay.store.run(move |db| db.renew(lease).boxed()).await.is_ok() {
            reap(&relay).await.ok();
        }
        sleep(relay.options.tick()).await;
    }
}

/// A node that cannot hear ends its connections, so that its devices look for another.
async fn watch_lease(relay: Arc<Relay>) {
    loop {
        let heard = timeout(relay.options.lease, relay.hub.renewed.notified()).await.is_ok();
        let (from, to, news) = match heard {
            true => (Status::OutOfTouch, Status::Ready, "The database is back, and devices are taken again."),
            false => (Status::Ready, Status::OutOfTouch, "The database is out of reach, so devices are sent away."),
        };
        relay.status.send_if_modified(|status| {
            let changes = *status == from;
            if changes {
                *status = to;
                note!("{news}");
            }
            changes
        });
    }
}

async fn listen(relay: &Relay) -> anyhow::Result<Option<PgListener>> {
    timeout(TIMEOUT, relay.store.listen()).await?.map_err(|error| anyhow!("{error}"))
}

async fn hear(relay: Arc<Relay>, mut listener: PgListener) {
    loop {
        // The node's own renewals arrive here, so silence means a connection that has died unnoticed.
        let cause = match timeout(relay.options.lease / 2, listener.try_recv()).await {
            Ok(Ok(Some(notification))) => {
                if let Some(signal) = Signal::read(notification.payload()) {
                    relay.hub.signal(signal);
                }
                continue;
            }
            Ok(Ok(None)) => "its connection closed".into(),
            Ok(Err(error)) => error.to_string(),
            Err(_) => "it fell silent".into(),
        };
        relay.metrics.listener_errors.add(1);
        note!("The Postgres listener is being replaced: {cause}");
        listener = loop {
            match listen(&relay).await {
                Ok(Some(listener)) => break listener,
                _ => sleep(relay.options.tick().min(Duration::from_secs(1))).await,
            }
        };
        relay.hub.wake_all();
    }
}

async fn tidy(relay: Arc<Relay>) {
    loop {
        relay.hellos.forget_idle();
        relay.requests.forget_idle();
        relay.sent.forget_idle();
        relay.store.forget_idle();
        record_departures(&relay).await;
        delete_old(&relay).await.ok();
        measure_log(&relay).await.ok();
        sleep(relay.options.tick()).await;
    }
}

/// An exact total would be one row that every message of every account must wait for.
async fn measure_log(relay: &Relay) -> Result<(), Failure> {
    relay.log_size.store(relay.store.run(|db| db.log_size().boxed()).await?, Ordering::Relaxed);
    Ok(())
}

async fn record_departures(relay: &Relay) {
    loop {
        let Some(link) = relay.departed.lock().pop() else { return };
        if !relay.depart(link).await {
            return;
        }
    }
}

async fn delete_old(relay: &Relay) -> Result<(), Failure> {
    let store = &relay.store;
    let time = clock::now() - clock::millis(relay.options.max_age);
    loop {
        let queues = store.run(move |db| db.overdue(time).boxed()).await?;
        if queues.is_empty() {
            break;
        }
        for (account, device) in queues {
            let expired = store.write(AccountKey::of(&account), move |db| db.expire(account, device, time).boxed());
            relay.metrics.expired.add(expired.await?);
        }
    }
    for account in store.run(|db| db.accounts_to_tidy().boxed()).await? {
        store.write(AccountKey::of(&account), |db| db.forget_devices(account).boxed()).await?;
    }
    store.run(|db| db.forget_sign_outs().boxed()).await?;
    store.run(|db| db.forget_nodes().boxed()).await
}
