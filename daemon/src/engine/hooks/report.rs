//! Makes a record of a hook's answer: what it decided, what the model is told and what the person sees.

use std::time::Instant;

use base::hooks::{Answer, Decision, Event};
use serde_json::{Map, Value, json};
use session_store::record::{HookDecision, HookOutcome, HookRun, Sources};

use super::runner::{Occasion, Runner};
use super::set::Entry;
use crate::workspace::git::Filter;

/// Of each text that a hook gives the model or the person.
const MOST_BYTES: usize = 10_000;
pub(super) const UPDATED: &str = "was stopped, as Horon was updated while it ran.";

impl Runner {
    /// A run that the person stopped has decided nothing, and a prompt's is due again in the next turn.
    pub(super) fn cut_short(&self, entry: &Entry, occasion: &Occasion, began: Instant) -> HookRun {
        let is_stopped = self.turn.as_ref().is_none_or(|turn| turn.handle.cancel.is_cancelled());
        if !is_stopped {
            return self.describe(entry, occasion, began, Err(UPDATED.into()), &Filter::default());
        }
        let passed = self.describe(entry, occasion, began, Ok(Answer::default()), &Filter::default());
        HookRun { occasion: None, outcome: HookOutcome::Failed, output: "It was stopped.".into(), ..passed }
    }

    pub(super) fn describe(
        &self,
        entry: &Entry,
        occasion: &Occasion,
        began: Instant,
        answer: Result<Answer, String>,
        filter: &Filter,
    ) -> HookRun {
        let has_failed = answer.is_err();
        let answer = answer.unwrap_or_else(|cause| Answer {
            decision: entry.blocks_on_failure.then_some(Decision::Block),
            reason: Some(format!("It {cause}")),
            ..Answer::default()
        });
        let halts = answer.halt.is_some() && !entry.event.is_stop();
        let is_refusal = answer.decision == Some(Decision::Block) || halts && entry.event.is_guard();
        let wants_more = entry.event.is_stop() && answer.halt.is_none() && (is_refusal || answer.context.is_some());
        let sends_back = wants_more && occasion.may_send_back;
        let mut secrets = Vec::new();
        let mut joined = |parts: &[&Option<String>]| {
            let mut parts: Vec<&str> = parts.iter().filter_map(|part| part.as_deref()).collect();
            parts.dedup();
            self.tidy(parts.join("\n").trim(), filter, &mut secrets)
        };
        let told = joined(&[&answer.reason.clone().filter(|_| is_refusal), &answer.context]);
        let note = note_for_model(entry.event, &told, is_refusal, sends_back);
        let input =
            answer.input.filter(|_| !is_refusal).map(|input| self.masked(input, &occasion.fields["tool_input"]));
        let changed = input.as_ref().map(|input| format!("The arguments are now {}", json!(input)));
        let output = joined(&[&answer.reason, &answer.halt, &answer.context, &changed, &answer.printed]);
        secrets.sort();
        secrets.dedup();
        HookRun {
            event: entry.event.to_string(),
            command: self.masker.mask(&entry.command).text,
            hook: entry.id.clone(),
            occasion: Some(occasion.key.clone()),
            call: occasion.call.clone(),
            outcome: match has_failed {
                true => HookOutcome::Failed,
                false if is_refusal || halts || sends_back => HookOutcome::Blocked,
                false => HookOutcome::Passed,
            },
            output,
            duration_ms: began.elapsed().as_millis().try_into().unwrap_or(u64::MAX),
            decision: match answer.decision {
                _ if is_refusal => Some(HookDecision::Block),
                Some(Decision::Allow) => Some(HookDecision::Allow),
                Some(_) => Some(HookDecision::Ask),
                None => None,
            },
            input,
            note,
            sends_back,
            halts,
            withholds: occasion
                .prompt
                .filter(|_| is_refusal)
                .map_or(Vec::new(), |seq| self.with_notes(seq, &occasion.key)),
            sources: Sources { files: Vec::new(), secrets },
        }
    }

    /// The seq of a prompt, and those of the notes that earlier hooks have added to it.
    fn with_notes(&self, prompt: u64, key: &String) -> Vec<u64> {
        let notes = self.session.inspect(|log| {
            let runs =
                log.hooks.runs.iter().filter(|(_, run)| run.occasion.as_ref() == Some(key) && run.note.is_some());
            runs.map(|(seq, _)| *seq).collect::<Vec<_>>()
        });
        [vec![prompt], notes.unwrap_or_default()].concat()
    }

    /// Filters, masks and caps a text.
    pub(super) fn tidy(&self, text: &str, filter: &Filter, secrets: &mut Vec<String>) -> String {
        let masked = self.masker.mask(&filter.clone().apply(text.to_owned()));
        secrets.extend(masked.secrets);
        let text = masked.text;
        if text.len() <= MOST_BYTES {
            return text;
        }
        base::text::elide((&text, MOST_BYTES / 2), (&text, MOST_BYTES / 2), |head, tail| {
            format!("{} bytes left out", text.len() - head.len() - tail.len())
        })
    }

    /// Masks the arguments that a hook has changed. The others are the model's own words.
    fn masked(&self, mut input: Map<String, Value>, before: &Value) -> Map<String, Value> {
        let mut open: Vec<&mut Value> =
            input.iter_mut().filter(|(name, now)| before[name.as_str()] != **now).map(|(_, now)| now).collect();
        while let Some(value) = open.pop() {
            match value {
                Value::String(text) => *text = self.masker.mask(text).text,
                Value::Array(items) => open.extend(items),
                Value::Object(fields) => open.extend(fields.values_mut()),
                _ => {}
            }
        }
        input
    }
}

/// What the model is told of an answer, if anything. `told` is the hook's own words for it.
fn note_for_model(event: Event, told: &str, is_refusal: bool, sends_back: bool) -> Option<String> {
    match event {
        Event::Stop | Event::SubagentStop => sends_back.then(|| format!("The user's hook sends you back. {told}")),
        Event::PostToolUse if is_refusal => Some(format!("The user's hook objects. {told}")),
        Event::PreCompact | Event::PostCompact | Event::SessionEnd => None,
        _ => (!is_refusal && !told.is_empty()).then(|| format!("The user's hook adds: {told}")),
    }
}
