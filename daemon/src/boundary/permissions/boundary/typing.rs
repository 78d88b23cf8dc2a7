//! Judges what is typed into a job as a command with that job's access. The job's sandbox is as it was at its start, so
//! nothing is typed into one that has more than a new command would get.

use std::collections::BTreeSet;
use std::path::PathBuf;

use session_store::record::{Access, Mode};

use super::{Boundary, Verdict};
use crate::boundary::Typing;

/// What held when a job was started.
#[derive(Clone, Debug, PartialEq)]
pub struct Terms {
    only_reads: bool,
    denials: BTreeSet<String>,
    readable: BTreeSet<PathBuf>,
    writable: BTreeSet<PathBuf>,
}

impl Boundary {
    pub fn terms(&self, access: Access) -> Terms {
        let denials = self.denied.unreadable.rules().chain(self.denied.unwritable.rules());
        Terms {
            only_reads: self.confines_to_reading(access),
            denials: denials.map(ToString::to_string).collect(),
            readable: self.limits.all_readable().chain(&self.limits.writable).cloned().collect(),
            writable: self.limits.writable.iter().cloned().collect(),
        }
    }

    /// `verdict` is the one on the text as a command.
    pub(super) fn typed(&self, verdict: Verdict, typing: &Typing, access: Access) -> Verdict {
        let Typing { job, terms: then, .. } = typing;
        let now = self.terms(access);
        let has_more_folders = !then.readable.is_subset(&now.readable) || !then.writable.is_subset(&now.writable);
        let change = if now.only_reads && !then.only_reads {
            Some("the session became read-only".to_owned())
        } else if let Some(rule) = now.denials.difference(&then.denials).next() {
            Some(format!("the rule {rule} was made"))
        } else {
            (has_more_folders && access != Access::Full && self.mode != Mode::Full)
                .then(|| "a folder was taken away".into())
        };
        match (verdict, change) {
            (denial @ Verdict::Deny { .. }, _) => denial,
            (_, Some(change)) => {
                Verdict::Deny { reason: format!("It is for {job}, which began before {change}. Start that again.") }
            }
            (Verdict::Ask { reason, .. }, None) => {
                Verdict::Ask { reason: format!("It is typed into {job}. {reason}"), rules: Vec::new() }
            }
            (Verdict::Allow, None) => Verdict::Allow,
        }
    }
}
