//! Notices a model that goes in circles: the same calls with the same results, and nothing new in between.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;
use session_store::record::{Call, ToolResult, ToolStatus};

/// A call that took this long was waiting for something, which may well take many tries.
const WAIT_MS: u64 = 5000;

/// At which count the model is warned, and at which the turn is given up.
struct Limits {
    to_warn: u32,
    to_give_up: u32,
}

const FAILING: Limits = Limits { to_warn: 3, to_give_up: 5 };
const WORKING: Limits = Limits { to_warn: 4, to_give_up: 12 };
/// For a command that waits for something or changes files, either of which may be getting somewhere.
const PATIENT: Limits = Limits { to_warn: 6, to_give_up: 40 };
/// For one call and no other in between, whatever its results.
const UNBROKEN: Limits = Limits { to_warn: 25, to_give_up: 250 };

#[derive(Clone, Default)]
pub struct Repeats {
    /// Each call of the turn, with its result.
    seen: HashSet<u64>,
    /// How often each has come since a new one, and whether it fails.
    counts: HashMap<(u64, bool), u32>,
    /// The latest call without its result, and how often it has come in a row.
    latest: u64,
    in_a_row: u32,
    /// The latest command that changed files.
    pub changer: Option<String>,
    /// The repeat that the turn has to act on before its next request.
    pub due: Option<Repeat>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Repeat {
    pub tool: String,
    pub count: u32,
    pub sameness: Sameness,
    /// Whether it has gone on for so long after the warning that the turn is given up.
    pub is_hopeless: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sameness {
    Failure,
    Result,
    /// The results differ.
    Call,
}

impl Repeats {
    pub fn note(&mut self, call: &Call, result: &ToolResult) {
        if result.status == ToolStatus::Interrupted {
            return;
        }
        let failed = result.status != ToolStatus::Ok;
        let mut hasher = hash_call(call);
        let is_same_call = std::mem::replace(&mut self.latest, hasher.finish()) == self.latest;
        self.in_a_row = if is_same_call { self.in_a_row + 1 } else { 1 };
        let is_command = call.name == "bash";
        result
            .output
            .split_whitespace()
            .filter(|word| !(is_command && varies(word)))
            .for_each(|it| it.hash(&mut hasher));
        let key = hasher.finish();
        if self.seen.insert(key) {
            // Only something that works excuses trying a failed call again.
            self.counts.retain(|(_, has_failed), _| failed && *has_failed);
            self.due.take_if(|due| !(failed && due.sameness == Sameness::Failure));
        }
        let count = self.counts.entry((key, failed)).or_default();
        *count += 1;
        let count = *count;
        let limits = match failed {
            _ if result.duration_ms >= WAIT_MS || self.changer.as_ref() == Some(&call.id) => PATIENT,
            true => FAILING,
            false => WORKING,
        };
        self.judge(call, count, if failed { Sameness::Failure } else { Sameness::Result }, limits);
        if count == 1 {
            self.judge(call, self.in_a_row, Sameness::Call, UNBROKEN);
        }
    }

    fn judge(&mut self, call: &Call, count: u32, sameness: Sameness, limits: Limits) {
        let is_hopeless = count >= limits.to_give_up;
        if is_hopeless || count == limits.to_warn && self.due.is_none() {
            self.due = Some(Repeat { tool: call.name.clone(), count, sameness, is_hopeless });
        }
    }

    pub fn start_over(&mut self) {
        *self = Self { seen: std::mem::take(&mut self.seen), ..Self::default() };
    }
}

fn hash_call(call: &Call) -> DefaultHasher {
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
    hasher
}

/// Whether a word of a command's output differs from run to run and says nothing new: a duration, a time of day, or the
/// file that holds the rest of the output.
fn varies(word: &str) -> bool {
    let word = word.trim_matches(|c: char| !c.is_alphanumeric());
    let is_made_of = |text: &str, marks: &str| text.chars().all(|c| c.is_ascii_digit() || marks.contains(c));
    let is_duration = word.strip_suffix('s').is_some_and(|number| is_made_of(number, ".,mµun"));
    let is_time = word.matches(':').count() >= 2 && is_made_of(word, ":.,-+TZ");
    word.starts_with(|c: char| c.is_ascii_digit()) && (is_duration || is_time) || word.contains("/spool/")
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
        assert_eq!(after(&[fails, fails, fails]).map(|it| (it.count, it.sameness)), Some((3, Sameness::Failure)));
        assert_eq!(after(&[fails, fails, works, fails]), None);
        assert!(after(&[works, fails, works, fails, works, fails]).is_some_and(|it| it.sameness == Sameness::Failure));
    }

    #[test]
    fn a_time_in_the_output_is_nothing_new_but_a_count_is() {
        let outputs = |texts: [&'static str; 4]| after(&texts.map(|text| ("a", ToolStatus::Ok, text)));
        assert!(outputs(["ok in 0.11s", "ok in 0.12s", "ok in 9ms", "ok in 0.3s"]).is_some());
        assert!(outputs(["4 left", "3 left", "2 left", "1 left"]).is_none());
        assert!(outputs(["did 1/30", "did 2/30", "did 3/30", "did 4/30"]).is_none());
        assert!(outputs(["fixed a.py:3", "fixed a.py:4", "fixed a.py:5", "fixed a.py:6"]).is_none());
    }
}
