//! A value for each key, made on first use. It gives each repository or host a lock of its own, so that none waits for
//! another.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;

#[derive(Default)]
pub struct Keyed<K, V>(Mutex<BTreeMap<K, Arc<V>>>);

impl<K: Ord, V: Default> Keyed<K, V> {
    pub const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    pub fn get(&self, key: K) -> Arc<V> {
        self.0.lock().entry(key).or_default().clone()
    }

    pub fn any(&self, test: impl Fn(&V) -> bool) -> bool {
        self.0.lock().values().any(|value| test(value))
    }
}
