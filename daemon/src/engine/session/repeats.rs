//! Notices a model that goes in circles: the same calls with the same results, and nothing new in between.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;
use session_store::record::{Call, ToolResult, ToolStatus};

/// A call that took this long was waiting for something, which may well take many tries.
const WAIT_MS: u64 = 5000;

#[derive(Clone, Default)]
pub struct Repeats {
    /// Each call of the turn, with its result.
    seen: HashSet<u64>,
    /// How often each has come since a new one, and whether it fails.
    counts: HashMap<(u64, bool), u32>,
    /// The latest command that changed files.
    pub changer: Option<String>,
    /// The repeat that the turn has to act on before its next request.
    pub due: Option<Repeat>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Repeat {
    pub tool: String,
    pub count: u32,
    pub failed: bool,
    /// Whether it has gone on for so long after the warning that the turn is given up.
    pub is_hopeless: bool,
}

impl Repeats {
    pub fn note(&mut self, call: &Call, result: &ToolResult) {
        if result.status == ToolStatus::Interrupted {
            return;
        }
        let failed = result.status != ToolStatus::Ok;
        let key = fingerprint(call, result);
        if self.seen.insert(key) {
            // Only something that works excuses trying a failed call again.
            self.counts.retain(|(_, has_failed), _| failed && *has_failed);
            self.due.take_if(|due| !(failed && due.failed));
        }
        let count = self.counts.entry((key, failed)).or_default();
        *count += 1;
        let (to_warn, to_give_up) = match (failed, result.duration_ms >= WAIT_MS) {
            (true, _) => (3, 5),
            (false, true) => (10, 40),
            _ if self.changer.as_ref() == Some(&call.id) => (4, 40),
            _ => (4, 12),
        };
        let is_hopeless = *count >= to_give_up;
        if is_hopeless || *count == to_warn && self.due.is_none() {
            self.due = Some(Repeat { tool: call.name.clone(), count: *count, failed, is_hopeless });
        }
    }

    pub fn start_over(&mut self) {
        self.counts.clear();
        self.due = None;
    }
}

fn fingerprint(call: &Call, result: &ToolResult) -> u64 {
    let mut hasher = DefaultHasher::new();
    call.name.hash(&mut hasher);
    match serde_json::from_str(&call.arguments) {
        // A model that goes in circles often words its reason anew each time.
        Ok(Value::Object(mut fields)) => {
            fields.retain(|name, _| !["reason", "description"].contains(&name.as_str()));
            fields.hash(&mut hasher);
        }
        _ => call.arguments.hash(&mut hasher),
    }
    // A command's times and process ids differ from run to run, and so does the file that holds the rest of its output.
    let is_command = call.name == "bash" && result.duration_ms < WAIT_MS;
    for word in result.output.split_whitespace() {
        if !(is_command && word.contains(|c: char| c.is_ascii_digit()) && word.contains(['.', ':', '/', 's'])) {
            word.hash(&mut hasher);
        }
    }
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(calls: &[(&str, ToolStatus, &str)]) -> Option<Repeat> {
        let mut repeats = Repeats::default();
        for (command, status, output) in calls {
            let call =
                Call { name: "bash".into(), arguments: format!(r#"{{"command":"{command}"}}"#), ..Call::default() };
            repeats.note(&call, &ToolResult { status: *status, output: output.to_string(), ..ToolResult::default() });
        }
        repeats.due
    }

    #[test]
    fn a_failing_call_counts_until_something_new_works() {
        let (fails, works) = (("a", ToolStatus::Error, "no"), ("b", ToolStatus::Ok, "yes"));
        assert_eq!(after(&[fails, fails, fails]).map(|it| (it.count, it.failed)), Some((3, true)));
        assert_eq!(after(&[fails, fails, works, fails]), None);
        assert!(after(&[works, fails, works, fails, works, fails]).is_some_and(|it| it.failed));
    }

    #[test]
    fn a_time_in_the_output_is_nothing_new_but_a_count_is() {
        let outputs = |texts: [&'static str; 4]| after(&texts.map(|text| ("a", ToolStatus::Ok, text)));
        assert!(outputs(["ok in 0.11s", "ok in 0.12s", "ok in 9ms", "ok in 0.3s"]).is_some());
        assert!(outputs(["4 left", "3 left", "2 left", "1 left"]).is_none());
    }
}
