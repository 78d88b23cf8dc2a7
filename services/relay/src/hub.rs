//! Wakes this node's connections when the database holds something new for them.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use ring::digest::{SHA256, digest};
use tokio::sync::Notify;

use crate::protocol::DeviceId;

/// A hash that stands for an account in signals and locks. Accounts that shared one would only wake and wait for each
/// other: it never decides what is read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct AccountKey(pub i64);

impl AccountKey {
    pub fn of(account: &str) -> Self {
        let hash = digest(&SHA256, account.as_bytes());
        Self(i64::from_be_bytes(hash.as_ref().first_chunk().copied().unwrap_or_default()) & i64::MAX)
    }
}

/// Nodes of different versions send these to each other, as text.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Signal {
    /// A device has come, gone or been removed, or the account was signed out.
    Changed(AccountKey),
    Mail(AccountKey, DeviceId),
    /// A node sends this to itself as it renews its lease, which proves that it still hears.
    Renewed,
}

impl Signal {
    pub fn read(text: &str) -> Option<Self> {
        let mut words = text.split(' ');
        match words.next()? {
            "changed" => Some(Self::Changed(AccountKey(words.next()?.parse().ok()?))),
            "mail" => Some(Self::Mail(AccountKey(words.next()?.parse().ok()?), words.next()?.parse().ok()?)),
            "renewed" => Some(Self::Renewed),
            _ => None,
        }
    }
}

impl fmt::Display for Signal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Changed(account) => write!(formatter, "changed {}", account.0),
            Self::Mail(account, device) => write!(formatter, "mail {} {device}", account.0),
            Self::Renewed => write!(formatter, "renewed"),
        }
    }
}

/// All that waits in memory for one connection, however far behind it is.
pub struct Inbox {
    device: DeviceId,
    changed: AtomicBool,
    pub wake: Notify,
}

impl Inbox {
    /// Whether the account has changed since this was last asked.
    pub fn take_changed(&self) -> bool {
        self.changed.swap(false, Ordering::SeqCst)
    }

    fn mark_changed(&self) {
        self.changed.store(true, Ordering::SeqCst);
        self.wake.notify_one();
    }
}

#[derive(Default)]
pub struct Hub {
    accounts: Mutex<HashMap<AccountKey, Vec<Arc<Inbox>>>>,
    pub renewed: Notify,
}

impl Hub {
    pub fn subscribe(&self, account: AccountKey, device: DeviceId) -> Subscription<'_> {
        let inbox = Arc::new(Inbox { device, changed: AtomicBool::new(false), wake: Notify::new() });
        self.accounts.lock().entry(account).or_default().push(inbox.clone());
        Subscription { hub: self, account, inbox }
    }

    pub fn signal(&self, signal: Signal) {
        let accounts = self.accounts.lock();
        let inboxes = |account| accounts.get(&account).into_iter().flatten();
        match signal {
            Signal::Changed(account) => inboxes(account).for_each(|inbox| inbox.mark_changed()),
            Signal::Mail(account, device) => {
                inboxes(account).filter(|inbox| inbox.device == device).for_each(|inbox| inbox.wake.notify_one());
            }
            Signal::Renewed => self.renewed.notify_one(),
        }
    }

    /// Makes up for any signals that were missed.
    pub fn wake_all(&self) {
        self.accounts.lock().values().flatten().for_each(|inbox| inbox.mark_changed());
    }
}

pub struct Subscription<'a> {
    hub: &'a Hub,
    account: AccountKey,
    pub inbox: Arc<Inbox>,
}

impl Drop for Subscription<'_> {
    fn drop(&mut self) {
        let mut accounts = self.hub.accounts.lock();
        let inboxes = accounts.entry(self.account).or_default();
        inboxes.retain(|inbox| !Arc::ptr_eq(inbox, &self.inbox));
        if inboxes.is_empty() {
            accounts.remove(&self.account);
        }
    }
}
