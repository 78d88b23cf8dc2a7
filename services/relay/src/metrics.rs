//! This node's counters, in Prometheus's text format. None names an account or a device.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;

use crate::protocol::Code;

#[derive(Default)]
pub struct Counter(AtomicU64);

impl Counter {
    pub fn add(&self, count: usize) {
        self.0.fetch_add(count as u64, Ordering::Relaxed);
    }

    fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

#[derive(Default)]
pub struct Metrics {
    pub stored: Counter,
    pub stored_bytes: Counter,
    pub delivered: Counter,
    pub expired: Counter,
    pub throttled: Counter,
    pub key_errors: Counter,
    pub database_errors: Counter,
    pub listener_errors: Counter,
    refusals: Mutex<BTreeMap<Code, u64>>,
}

pub struct Gauges {
    pub ready: bool,
    pub devices: usize,
    pub unauthenticated: usize,
}

impl Metrics {
    pub fn refused(&self, code: Code) {
        *self.refusals.lock().entry(code).or_default() += 1;
    }

    pub fn render(&self, gauges: Gauges) -> String {
        let series = [
            ("ready", "Whether this node takes devices.", gauges.ready.into()),
            ("devices", "Connected devices.", gauges.devices as u64),
            ("unauthenticated", "Other connections.", gauges.unauthenticated as u64),
            ("stored_total", "Messages written to the log.", self.stored.get()),
            ("stored_bytes_total", "The bytes of their payloads.", self.stored_bytes.get()),
            ("delivered_total", "Messages sent to devices.", self.delivered.get()),
            ("expired_total", "Messages deleted for their age.", self.expired.get()),
            ("throttled_total", "Pauses in reading from a fast sender.", self.throttled.get()),
            ("key_errors_total", "Failed fetches of the issuer's keys.", self.key_errors.get()),
            ("database_errors_total", "Failed database operations.", self.database_errors.get()),
            ("listener_errors_total", "Failures of the Postgres listener.", self.listener_errors.get()),
        ];
        let mut text = String::new();
        for (name, help, value) in series {
            text += &format!("{}horon_relay_{name} {value}\n", heading(name, help));
        }
        text += &heading("refusals_total", "Refused messages and requests, and connections ended with an error.");
        for (code, count) in self.refusals.lock().iter() {
            text += &format!("horon_relay_refusals_total{{code=\"{}\"}} {count}\n", code.name());
        }
        text
    }
}

fn heading(name: &str, help: &str) -> String {
    let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
    format!("# HELP horon_relay_{name} {help}\n# TYPE horon_relay_{name} {kind}\n")
}
