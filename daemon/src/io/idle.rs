//! Tells when something that is shared, such as the daemon, a session or a local model, has gone unused for a while.

use std::time::Duration;

use tokio::sync::watch;

/// Counts those who keep something from being stopped for idleness.
#[derive(Clone, Default)]
pub struct Users(watch::Sender<usize>);

/// One of them.
pub struct Awake(watch::Sender<usize>);

impl Users {
    pub fn add(&self) -> Awake {
        self.0.send_modify(|count| *count += 1);
        Awake(self.0.clone())
    }

    pub fn count(&self) -> usize {
        *self.0.borrow()
    }

    /// Returns once there has been none for `span`.
    pub async fn none_for(&self, span: Duration) {
        let mut count = self.0.subscribe();
        while count.wait_for(|count| *count == 0).await.is_ok() {
            if tokio::time::timeout(span, count.changed()).await.is_err() {
                return;
            }
        }
    }
}

impl Drop for Awake {
    fn drop(&mut self) {
        self.0.send_modify(|count| *count -= 1);
    }
}
