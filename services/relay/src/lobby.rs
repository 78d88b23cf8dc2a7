//! Bounds the connections that are not a device's. A newcomer to a full lobby turns out the oldest, since refusing it
//! would let anybody shut the relay by holding a few idle sockets.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

pub struct Lobby {
    size: usize,
    seats: Mutex<BTreeMap<u64, CancellationToken>>,
    next: AtomicU64,
}

impl Lobby {
    pub fn new(size: usize) -> Arc<Self> {
        Arc::new(Self { size, seats: Mutex::default(), next: 0.into() })
    }

    pub fn enter(self: &Arc<Self>) -> Seat {
        let number = self.next.fetch_add(1, Ordering::Relaxed);
        let lost = CancellationToken::new();
        let mut seats = self.seats.lock();
        if seats.len() >= self.size
            && let Some((_, oldest)) = seats.pop_first()
        {
            oldest.cancel();
        }
        seats.insert(number, lost.clone());
        Seat { lobby: self.clone(), number, lost }
    }

    pub fn occupied(&self) -> usize {
        self.seats.lock().len()
    }
}

pub struct Seat {
    lobby: Arc<Lobby>,
    number: u64,
    pub lost: CancellationToken,
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.lobby.seats.lock().remove(&self.number);
    }
}
