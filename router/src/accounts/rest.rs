//! Which of an account's models are tried last for a while, and why.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

const SPENT: Duration = Duration::from_secs(10 * 60);
const FAILING: Duration = Duration::from_secs(10);
const STALLED: Duration = Duration::from_secs(5 * 60);
const WITHOUT_KEY: Duration = Duration::from_secs(60);
const LONGEST: Duration = Duration::from_secs(24 * 60 * 60);

/// By model. None stands for the whole account.
#[derive(Default)]
pub struct Rests(Mutex<BTreeMap<Option<String>, Period>>);

struct Period {
    until: Instant,
    cause: &'static str,
}

#[derive(Serialize, Deserialize)]
pub struct Rest {
    pub model: Option<String>,
    pub cause: String,
    pub seconds_left: u64,
}

impl Rests {
    /// A quota for the day can come with a wait of seconds, so a shorter one is not believed.
    pub fn rest_account(&self, wait: Option<Duration>, cause: &'static str) {
        self.add(None, wait.unwrap_or_default().max(SPENT), cause);
    }

    pub fn rest_model(&self, model: &str, wait: Option<Duration>, cause: &'static str) {
        self.add(Some(model.into()), wait.unwrap_or(FAILING), cause);
    }

    /// Each try would cost a request a long wait.
    pub fn rest_stalled(&self, model: &str) {
        self.add(Some(model.into()), STALLED, "stalls");
    }

    pub fn rest_without_key(&self) {
        self.add(None, WITHOUT_KEY, "has no usable key");
    }

    pub fn is_resting(&self, model: &str) -> bool {
        self.0.lock().iter().any(|(resting, period)| covers(resting, model) && period.until > Instant::now())
    }

    /// The model has answered.
    pub fn wake(&self, model: &str) {
        self.0.lock().retain(|resting, _| !covers(resting, model));
    }

    pub fn clear(&self) {
        self.0.lock().clear();
    }

    pub fn list(&self) -> Vec<Rest> {
        let rests = self.0.lock();
        let listed = rests.iter().filter_map(|(model, Period { until, cause })| {
            let left = until.checked_duration_since(Instant::now())?;
            Some(Rest { model: model.clone(), cause: (*cause).into(), seconds_left: left.as_secs() + 1 })
        });
        listed.collect()
    }

    fn add(&self, model: Option<String>, length: Duration, cause: &'static str) {
        let now = Instant::now();
        let mut rests = self.0.lock();
        rests.retain(|_, period| period.until > now);
        rests.insert(model, Period { until: now + length.min(LONGEST), cause });
    }
}

fn covers(resting: &Option<String>, model: &str) -> bool {
    resting.as_deref().is_none_or(|resting| resting == model)
}
