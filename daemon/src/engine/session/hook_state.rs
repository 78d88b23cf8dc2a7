//! What hooks have done in a session, folded from its log. It is how each of them runs once, also across a reload.

use std::collections::BTreeSet;

use base::hooks::Event;
use session_store::record::{Body, HookRun, Prompt, Record};

#[derive(Default)]
pub struct HookState {
    /// The runs since the model's last reply, each with its seq.
    pub runs: Vec<(u64, HookRun)>,
    /// The hooks that have ever run in the session.
    pub have_run: BTreeSet<String>,
    /// The seqs and texts of the prompts that the model has not answered yet. A guard must see each of them, also one
    /// whose own turn was stopped first.
    pub unanswered: Vec<(u64, String)>,
    /// Whether the model had something to answer before the first of them.
    owed_before: bool,
    /// How often the history has been shortened.
    pub compactions: u32,
    pub turn: TurnHooks,
}

/// What holds for the latest turn alone.
#[derive(Default)]
pub struct TurnHooks {
    /// When it began.
    pub began: u64,
    /// How often hooks have sent the model back.
    pub sent_back: u32,
    /// The run that ends it.
    pub halted_by: Option<HookRun>,
}

impl HookState {
    /// Whether the hooks of the session's start have run since the model's last reply.
    pub fn has_started(&self) -> bool {
        self.runs.iter().any(|(_, run)| run.event == Event::SessionStart.to_string())
    }

    /// It must see a record before the rest of the fold does. A hook's run can change the two fields that it is lent.
    pub(super) fn apply(&mut self, record: &Record, owes_reply: &mut bool, first_prompt: &mut Option<Prompt>) {
        match &record.body {
            Body::TurnStarted { .. } => self.turn = TurnHooks { began: record.time, ..TurnHooks::default() },
            Body::User(prompt) => {
                if self.unanswered.is_empty() {
                    self.owed_before = *owes_reply;
                }
                self.unanswered.push((record.seq, prompt.text.clone()));
            }
            Body::Assistant(reply) if !reply.stopped => {
                self.runs.clear();
                self.unanswered.clear();
            }
            Body::Compacted(_) => self.compactions += 1,
            Body::HookRan(run) => self.apply_run(record.seq, run, owes_reply, first_prompt),
            _ => {}
        }
    }

    fn apply_run(&mut self, seq: u64, run: &HookRun, owes_reply: &mut bool, first_prompt: &mut Option<Prompt>) {
        if run.sends_back {
            let is_first = !self.runs.iter().any(|(_, other)| other.sends_back && other.occasion == run.occasion);
            self.turn.sent_back += u32::from(is_first);
            *owes_reply = true;
        }
        if run.halts {
            self.turn.halted_by = Some(run.clone());
        }
        if !run.withholds.is_empty() {
            for (_, prompt) in self.unanswered.extract_if(.., |(seq, _)| run.withholds.contains(seq)) {
                // The request for a title would send it after all.
                first_prompt.take_if(|first| first.text == prompt);
            }
            *owes_reply = self.owed_before || !self.unanswered.is_empty();
        }
        if run.occasion.is_some() {
            self.have_run.insert(run.hook.clone());
            self.runs.push((seq, run.clone()));
        }
    }
}
