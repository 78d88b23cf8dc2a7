//! What passes through every compaction word for word, whatever the summariser writes: the person's messages, the skills
//! in use, the plan and the names of the changed files. It is folded from the log, so no compaction stores a copy of it.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use session_store::record::{PlanStep, Sources, StepStatus, ToolResult, ToolStatus, View};

use super::estimate::{clip, tokens};
use super::history::{Author, Entry, Kind, Message};
use super::skills::Skills;

/// A message clipped to less than this says nothing.
const LEAST_SHARE: u64 = 100;
/// What the tags around a message cost.
const FRAME_TOKENS: u64 = 8;
const MAX_FILES: usize = 500;

#[derive(Clone, Default)]
pub struct Retained {
    /// The latest summary alone.
    pub summary: String,
    pub skills: Skills,
    messages: Vec<Message>,
    plan: Vec<PlanStep>,
    /// The most recently changed is last.
    changed: Vec<PathBuf>,
}

impl Retained {
    pub fn note(&mut self, result: &ToolResult) {
        if let (ToolStatus::Ok, Some(View::Plan { steps })) = (result.status, &result.view) {
            self.plan.clone_from(steps);
        }
        for path in result.written() {
            self.note_change(path);
        }
    }

    pub fn note_change(&mut self, changed: &Path) {
        self.changed.retain(|path| path != changed);
        self.changed.push(changed.into());
        self.changed.drain(..self.changed.len().saturating_sub(MAX_FILES));
    }

    /// The message that stands in for `dropped` and for all that was dropped before. Besides the summary and the
    /// skills, it takes at most about a third of `room` tokens. The results from the seq `results_from` on are not dropped.
    pub fn restate(
        &mut self,
        dropped: impl Iterator<Item = Entry>,
        results_from: u64,
        summary: &str,
        room: u64,
    ) -> Message {
        for entry in dropped {
            for result in entry.results() {
                let Some(text) = result.decision.clone() else { continue };
                self.messages.push(Message {
                    author: Author::Person,
                    text,
                    images: Vec::new(),
                    sources: result.sources.clone(),
                });
            }
            if let Kind::Message(message @ Message { author: Author::Person, .. }) = entry.kind {
                self.messages.push(message);
            }
        }
        self.fit_messages(room / 4);
        summary.clone_into(&mut self.summary);

        let mut text = String::from("The conversation so far was shortened to fit. Carry on from where it stands.\n");
        let mut sources = Sources::default();
        if !self.messages.is_empty() {
            text += "\n# What the user wrote, oldest first\n";
        }
        for message in &self.messages {
            let images = if message.images.is_empty() { "" } else { "\n[with images, no longer shown]" };
            text.extend(["<message>\n", &message.text, images, "\n</message>\n"]);
            sources.extend(&message.sources);
        }
        for skill in self.skills.iter().filter(|skill| skill.seq < results_from) {
            write!(text, "\n# A skill that you have read: {}\n{}\n", skill.path.display(), skill.text.trim_end()).ok();
            sources.extend(&skill.sources);
        }
        let plan = self.plan.iter().map(|step| format!("- [{}] {}", status(step.status), step.text));
        let changed = self.changed.iter().map(|path| format!("- {}", path.display()));
        let sections = [
            ("What happened", summary.into()),
            ("The plan", clip(&plan.collect::<Vec<_>>().join("\n"), room / 16).into_owned()),
            ("Files that you changed", clip(&changed.collect::<Vec<_>>().join("\n"), room / 24).into_owned()),
        ];
        for (heading, body) in sections.iter().filter(|(_, body)| !body.is_empty()) {
            write!(text, "\n# {heading}\n{body}\n").ok();
        }
        Message { author: Author::Summary, text, images: Vec::new(), sources }
    }

    /// Clips the longest messages first, since those are pasted material rather than instructions. The first message
    /// is sure of half the budget and the latest of a quarter. Others are dropped only where there are too many.
    fn fit_messages(&mut self, budget: u64) {
        let share = |at: usize, count: usize, cap: u64| match at {
            0 => cap.max(budget / 2),
            _ if at + 1 == count => cap.max(budget / 4),
            _ => cap,
        };
        let cost = |sizes: &[u64], cap: u64| -> u64 {
            sizes.iter().enumerate().map(|(at, size)| FRAME_TOKENS + share(at, sizes.len(), cap).min(*size)).sum()
        };
        let mut sizes: Vec<u64> = self.messages.iter().map(|message| tokens(&message.text)).collect();
        while sizes.len() > 2 && cost(&sizes, LEAST_SHARE) > budget {
            sizes.remove(1);
            self.messages.remove(1);
        }
        let mut cap = budget.max(LEAST_SHARE);
        while cap > LEAST_SHARE && cost(&sizes, cap) > budget {
            cap -= cap / 50;
        }
        for (at, message) in self.messages.iter_mut().enumerate() {
            message.text = clip(&message.text, share(at, sizes.len(), cap)).into_owned();
        }
    }
}

/// The person's answers or the plan that they approved, as if they had written it.
pub fn decision(result: &ToolResult) -> Option<String> {
    match result.view.as_ref()? {
        View::Answers { .. } => Some(result.output.clone()),
        View::ApprovedPlan { plan, .. } => Some(format!("I approved this plan:\n\n{plan}")),
        _ => None,
    }
}

fn status(status: StepStatus) -> &'static str {
    match status {
        StepStatus::Pending => "pending",
        StepStatus::Active => "active",
        StepStatus::Done => "done",
    }
}
