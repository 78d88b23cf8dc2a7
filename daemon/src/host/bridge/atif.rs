//! A session as a trajectory in ATIF, the format in which Harbor and other evaluation tools read an agent's work. It is
//! made from the records, since events lack the system prompt and what Horon itself has told the model.

use harness_api::Failure;
use serde_json::{Value, json};
use session_store::record::{Body, Call, Compaction, Image, Record, Reply, Snapshot, ToolResult, Usage};
use session_store::{Blobs, SessionId, Store, Summary};

use crate::io::failure::{invalid, storage};

/// The first version with embedded subagents. Nothing of a later one is needed.
const SCHEMA_VERSION: &str = "ATIF-v1.7";
const NOTES: &str = "The token totals are those of this trajectory's own steps. total_cost_usd and \
final_metrics.extra.all_requests also count workers, titles, summaries, dropped replies and what a rewind took back.";

pub fn trajectory(store: &Store, id: &SessionId, version: &str) -> Result<Value, Failure> {
    let written = write(store, id, &[], version)?;
    written.ok_or_else(|| invalid("This session has no messages, and a trajectory needs a step. Run a turn first."))
}

/// None for a session without any step. `above` are the sessions that it is embedded in.
fn write(store: &Store, id: &SessionId, above: &[&SessionId], version: &str) -> Result<Option<Value>, Failure> {
    let summary = store.summary(id).map_err(storage)?;
    let mut fold = Fold::new(store.blobs(id));
    for record in store.records(id).map_err(storage)? {
        fold.apply(record.map_err(storage)?);
    }
    let lineage = [above, &[id]].concat();
    let mut workers = Vec::new();
    for (call, worker) in std::mem::take(&mut fold.workers) {
        // A fork names the workers of its original, which are deleted with that.
        let Ok(worker) = store.resolve(&worker) else { continue };
        // A damaged log could lead in a circle.
        if !lineage.contains(&&worker)
            && let Some(trajectory) = write(store, &worker, &lineage, version)?
        {
            fold.refer(&call, &worker);
            workers.push(trajectory);
        }
    }
    Ok((!fold.steps.is_empty()).then(|| fold.finish(&summary, version, workers)))
}

struct Fold {
    blobs: Blobs,
    steps: Vec<Value>,
    /// Each call that started a worker, with that worker.
    workers: Vec<(String, String)>,
    snapshot: Option<Snapshot>,
    /// All that were ever on offer.
    tools: Vec<Value>,
    effort: Option<String>,
    /// The records from before this time are a fork's copies.
    forked_at: u64,
    usage: Usage,
}

impl Fold {
    fn new(blobs: Blobs) -> Self {
        Self {
            blobs,
            steps: Vec::new(),
            workers: Vec::new(),
            snapshot: None,
            tools: Vec::new(),
            effort: None,
            forked_at: 0,
            usage: Usage::default(),
        }
    }

    fn apply(&mut self, Record { time, body, .. }: Record) {
        match body {
            Body::Created(created) if created.forked_from.is_some() => self.forked_at = time,
            Body::Created(created) => {
                self.forked_at = created.imported.map_or(0, |imported| imported.until.saturating_add(1));
            }
            Body::Configured(settings) => self.effort = settings.effort,
            Body::Snapshot(snapshot) => self.snapshot(time, snapshot),
            Body::User(prompt) => {
                let message = self.content(prompt.sent().to_owned(), &prompt.images);
                self.push(time, json!({ "source": "user", "message": message }));
            }
            Body::Note { text } => self.push(time, system("note", &text)),
            Body::HookRan(run) if !run.withholds.is_empty() => {
                let text = format!("A hook kept a message of the user's from the model. {}", run.output);
                self.push(time, system("hook", text.trim_end()));
            }
            Body::HookRan(ref run) if let Some(text) = run.message() => self.push(time, system("hook", text)),
            Body::Overview { text, .. } => self.push(time, system("overview", &text)),
            Body::Instructions { text, .. } if !text.is_empty() => self.push(time, system("instructions", &text)),
            Body::Restored { paths, redo } if !paths.is_empty() => {
                let paths = base::text::some_of(paths.iter().map(|path| path.display()), 30);
                let done = if redo { "redid" } else { "undid" };
                self.push(time, system("restored", &format!("The user {done} the changes to {paths}.")));
            }
            Body::Assistant(reply) => self.reply(time, reply),
            Body::WorkerStarted { call, worker } => self.workers.push((call, worker)),
            Body::ToolFinished(result) => self.result(result),
            Body::Compacted(compaction) => self.push(time, compacted(compaction)),
            Body::TurnEnded(end) => {
                if let Some(last) = self.steps.last_mut() {
                    last["extra"]["turn_ended"] = present(json!({ "status": end.status, "error": end.error }));
                }
            }
            _ => {}
        }
    }

    fn push(&mut self, time: u64, mut step: Value) {
        let timestamp = i64::try_from(time).ok().and_then(|time| jiff::Timestamp::from_millisecond(time).ok());
        step["timestamp"] = timestamp.map(|timestamp| format!("{timestamp:.3}")).into();
        step["is_copied_context"] = (time < self.forked_at).then_some(true).into();
        self.steps.push(present(step));
    }

    fn snapshot(&mut self, time: u64, snapshot: Snapshot) {
        for tool in &snapshot.tools {
            if !self.tools.iter().any(|known| known["function"]["name"] == tool["function"]["name"]) {
                self.tools.push(tool.clone());
            }
        }
        if self.snapshot.as_ref().is_none_or(|last| last.system != snapshot.system) {
            self.push(time, system("system_prompt", &snapshot.system));
            // The first is recorded after the message that it precedes in the request.
            if self.snapshot.is_none() {
                self.steps.rotate_right(1);
                let second = self.steps.get(1).map(|step| step["timestamp"].clone());
                self.steps[0]["timestamp"] = second.unwrap_or_else(|| self.steps[0]["timestamp"].clone());
            }
        }
        self.snapshot = Some(snapshot);
    }

    fn reply(&mut self, time: u64, reply: Reply) {
        self.usage += reply.usage;
        let asked_for = reply.origin.rsplit_once(" at ").map(|(model, _)| model.to_owned());
        let extra = present(json!({ "cut": reply.cut.then_some(true), "stopped": reply.stopped.then_some(true) }));
        let step = json!({
            "source": "agent",
            "model_name": reply.answered_by.and_then(|by| by.model).or(asked_for),
            "reasoning_effort": self.effort,
            "message": reply.text,
            "reasoning_content": Some(reply.reasoning).filter(|reasoning| !reasoning.is_empty()),
            "tool_calls": (!reply.calls.is_empty()).then(|| reply.calls.into_iter().map(tool_call).collect::<Value>()),
            // What a stopped reply used is recorded apart from it.
            "metrics": (!reply.stopped).then(|| metrics(reply.usage)),
            "llm_call_count": 1,
            "extra": (reply.cut || reply.stopped).then_some(extra),
        });
        self.push(time, step);
    }

    fn result(&mut self, result: ToolResult) {
        let extra = json!({ "status": result.status, "duration_ms": result.duration_ms });
        let content = self.content(result.output, &result.images);
        if let Some(observed) = self.observation_of(&result.call) {
            observed["content"] = content;
            observed["extra"] = extra;
        }
    }

    fn refer(&mut self, call: &str, worker: &SessionId) {
        if let Some(observed) = self.observation_of(call) {
            observed["subagent_trajectory_ref"] =
                json!([{ "trajectory_id": worker.as_str(), "session_id": worker.as_str() }]);
        }
    }

    /// The place for a call's result, which must be in the step that made the call.
    fn observation_of(&mut self, call: &str) -> Option<&mut Value> {
        let has_call = |step: &&mut Value| {
            step["tool_calls"].as_array().is_some_and(|calls| calls.iter().any(|made| made["tool_call_id"] == call))
        };
        let results = &mut self.steps.iter_mut().rev().find(has_call)?["observation"]["results"];
        if results.is_null() {
            *results = json!([]);
        }
        let results = results.as_array_mut()?;
        if !results.iter().any(|result| result["source_call_id"] == call) {
            results.push(json!({ "source_call_id": call }));
        }
        results.iter_mut().find(|result| result["source_call_id"] == call)
    }

    /// The format has images only as references to files.
    fn content(&self, text: String, images: &[Image]) -> Value {
        if images.is_empty() {
            return text.into();
        }
        let image = |image: &Image| {
            let path = self.blobs.path(&image.blob);
            json!({ "type": "image", "source": { "media_type": image.media_type, "path": path.to_string_lossy() } })
        };
        let text = (!text.is_empty()).then(|| json!({ "type": "text", "text": text }));
        text.into_iter().chain(images.iter().map(image)).collect()
    }

    fn finish(mut self, summary: &Summary, version: &str, workers: Vec<Value>) -> Value {
        for (step, number) in self.steps.iter_mut().zip(1..) {
            step["step_id"] = number.into();
            order_results(step);
        }
        let created = &summary.created;
        let agent = json!({
            "name": "horon",
            "version": version,
            "model_name": self.steps.iter().find_map(|step| step.get("model_name")),
            "tool_definitions": self.tools,
            "extra": created.agent.name.as_ref().map(|name| json!({ "type": name })),
        });
        let totals = json!({
            "total_prompt_tokens": self.usage.input_tokens,
            "total_completion_tokens": self.usage.output_tokens,
            "total_cached_tokens": self.usage.cached_tokens,
            "total_cost_usd": summary.usage.cost_usd(),
            "total_steps": self.steps.len(),
            "extra": { "all_requests": metrics(summary.usage) },
        });
        let extra = json!({
            "cwd": created.cwd.to_string_lossy(),
            "mode": summary.settings.mode,
            "parent": created.parent,
            "forked_from": created.forked_from,
        });
        present(json!({
            "schema_version": SCHEMA_VERSION,
            "session_id": summary.id.as_str(),
            "trajectory_id": summary.id.as_str(),
            "agent": present(agent),
            "steps": self.steps,
            "notes": NOTES,
            "final_metrics": present(totals),
            "extra": present(extra),
            "subagent_trajectories": Some(workers).filter(|workers| !workers.is_empty()),
        }))
    }
}

/// Calls that run at once end in any order, and the model gets their results in the order of the calls.
fn order_results(step: &mut Value) {
    let calls = step["tool_calls"].as_array().into_iter().flatten();
    let ids: Vec<Value> = calls.map(|call| call["tool_call_id"].clone()).collect();
    if let Some(Value::Array(results)) = step.pointer_mut("/observation/results") {
        results.sort_by_key(|result| ids.iter().position(|id| *id == result["source_call_id"]));
    }
}

fn system(kind: &str, text: &str) -> Value {
    json!({ "source": "system", "message": text, "extra": { "kind": kind } })
}

fn compacted(Compaction { summary, tokens_before, context, .. }: Compaction) -> Value {
    let (message, management) = match summary {
        Some(_) => {
            ("A summary took the place of the earlier steps.", json!({ "type": "compaction", "boundary": "replace" }))
        }
        None => ("Old tool results were removed to save room.", json!({ "type": "pruning" })),
    };
    json!({
        "source": "system",
        "message": message,
        "observation": summary.map(|summary| json!({ "results": [{ "content": summary }] })),
        "extra": {
            "kind": "compaction",
            "context_management": management,
            "tokens_before": tokens_before,
            "tokens_after": context.tokens,
        },
    })
}

/// Arguments must be an object, so any others are kept beside an empty one.
fn tool_call(Call { id, name, arguments, .. }: Call) -> Value {
    let parsed = serde_json::from_str(&arguments).ok().filter(Value::is_object);
    let extra = parsed.is_none().then(|| json!({ "raw_arguments": arguments }));
    present(
        json!({ "tool_call_id": id, "function_name": name, "arguments": parsed.unwrap_or(json!({})), "extra": extra }),
    )
}

fn metrics(usage: Usage) -> Value {
    present(json!({
        "prompt_tokens": usage.input_tokens,
        "completion_tokens": usage.output_tokens,
        "cached_tokens": usage.cached_tokens,
        "cost_usd": usage.cost_usd(),
    }))
}

/// The object without its fields that are null.
fn present(mut object: Value) -> Value {
    object.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
    object
}
