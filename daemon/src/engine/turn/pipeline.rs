//! The one way that a call takes: parse, classify, permit, keep, run, mask, cap, record. Whatever goes wrong in a tool is that
//! call's result; only a failure to record ends the turn.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::{FutureExt, TryStreamExt, stream};
use harness_api::{EventBody, Failure};
use session_store::record::{Body, Call, ToolResult, ToolStatus};

use super::step::Step;
use super::{Turn, delegation, tracking};
use crate::boundary::Effect;
use crate::engine::lifecycle::Work;
use crate::engine::session::{Brief, OpenCall};
use crate::io::failure::{blocking, panicked};
use crate::tools::{self, Context, Output, Prepared};

const RESULT_BYTES: usize = 50_000;
/// Below this, a result could not even say how to get the rest.
const SMALLEST_RESULT: usize = 400;
/// Few enough that dense text such as numbers stays within its share.
const BYTES_PER_TOKEN: u64 = 3;
const SIDE_BY_SIDE: usize = 8;
/// How long a stopped tool has to hand back what it has so far.
const GRACE: Duration = Duration::from_secs(5);

/// Gives each call of the latest reply its result: those without effects side by side, the others in order.
pub async fn run_open_calls(turn: &Turn<'_>) -> Result<(), Failure> {
    let calls = turn.session.recall(|memory| memory.open_calls.clone())?;
    let mut rest = &calls[..];
    while !rest.is_empty() && !turn.cancel.is_cancelled() {
        let step = Step::new(turn).await?;
        let harmless = rest.iter().take_while(|open| step.toolbox.changes_nothing(&open.call.name)).count();
        let batch;
        (batch, rest) = rest.split_at(harmless.max(1));
        let cap = result_cap(step.model.window().await, calls.len());
        let running: Vec<Result<_, Failure>> = batch.iter().map(|open| Ok(step.call(open, cap))).collect();
        stream::iter(running).try_for_each_concurrent(SIDE_BY_SIDE, std::convert::identity).await?;
    }
    Ok(())
}

/// One reply's results share a fifth of the window.
fn result_cap(window: u64, calls: usize) -> usize {
    let share = usize::try_from(window / 5 * BYTES_PER_TOKEN).unwrap_or(usize::MAX) / calls.max(1);
    share.clamp(SMALLEST_RESULT, RESULT_BYTES)
}

impl Step<'_> {
    /// If the turn is stopped before the call begins, it is left open for the turn's end to close.
    async fn call(&self, open: &OpenCall, cap: usize) -> Result<(), Failure> {
        let (call, session) = (&open.call, self.turn.session);
        let context = self.context(call, cap)?;
        if let Some(worker) = open.worker.clone() {
            return self.finish_with_worker(call, worker, context).await;
        }
        let Some(admitted) = self.turn.cancel.run_until_cancelled(self.admit(open, &context)).await else {
            return Ok(());
        };
        let (prepared, work) = match admitted? {
            Ok(admitted) => admitted,
            Err(refusal) => return self.finish(call, refusal, Duration::ZERO, context).await,
        };
        let Some(watched) = context.cancel.run_until_cancelled(tracking::begin(&prepared.effect, &context)).await
        else {
            return Ok(());
        };
        let watched = watched?;
        session.record(Body::ToolStarted { call: call.id.clone(), name: call.name.clone() })?;
        if !matches!(prepared.effect, Effect::None | Effect::Read { .. }) {
            session.sync().await?;
        }
        let started = Instant::now();
        let output = run(prepared, &context, &work).await;
        let took = started.elapsed();
        if let Some(watched) = watched {
            tracking::finish(watched, &output).await?;
        }
        match session.recall(|memory| memory.worker_of(&call.id))? {
            Some(worker) if output.status == ToolStatus::Ok => {
                // The worker's own steps are what a pause waits for.
                drop(work);
                self.finish_with_worker(call, worker, context).await
            }
            _ => self.finish(call, output, took, context).await,
        }
    }

    /// If the turn is stopped first, its end stops the worker and closes the call.
    async fn finish_with_worker(&self, call: &Call, worker: String, context: Arc<Context>) -> Result<(), Failure> {
        match self.turn.cancel.run_until_cancelled(delegation::outcome(self.turn.session, worker)).await {
            Some((output, took)) => self.finish(call, output, took, context).await,
            None => Ok(()),
        }
    }

    /// Gives the call ready to run, or the result that it gets instead.
    async fn admit(
        &self,
        open: &OpenCall,
        context: &Arc<Context>,
    ) -> Result<Result<(Prepared, Work), Output>, Failure> {
        let daemon = &self.turn.session.daemon;
        if open.started {
            return Ok(Err(Output::interrupted()));
        }
        if open.cut {
            return Ok(Err(error("Not run: the output limit cut this reply short. Send it again in smaller pieces.")));
        }
        let (toolbox, call, own) = (self.toolbox.clone(), open.call.clone(), context.clone());
        let prepared = blocking(move || {
            own.masker.refresh();
            let prepared = toolbox.prepare(&call, own.clone());
            let named = Effect::Tool { name: call.name.clone(), arguments: Default::default() };
            let banned = own.boundary.ban(&call.name).map(|verdict| vec![(named, verdict)]);
            Ok(prepared.map(|prepared| {
                let mut judged = banned.unwrap_or_else(|| own.judge(&prepared.effect));
                tracking::guard(&mut judged, &own);
                (judged, prepared)
            }))
        });
        let (judged, prepared) = match prepared.await {
            Ok(Ok(judged)) => judged,
            Ok(Err(mistake)) => return Ok(Err(error(mistake))),
            Err(panic) => return Ok(Err(error(panic))),
        };
        Ok(match context.permit(&open.call.name, judged).await? {
            Some(refusal) => Err(refusal),
            None => Ok((prepared, daemon.lifecycle.begin_work().await)),
        })
    }

    async fn finish(&self, call: &Call, output: Output, took: Duration, context: Arc<Context>) -> Result<(), Failure> {
        let (session, name) = (self.turn.session.clone(), call.name.clone());
        blocking(move || {
            let Output { status, text, view, images, seen, mut sources } = output;
            context.masker.refresh();
            let masked = context.masker.mask(&text);
            sources.secrets.extend(masked.secrets);
            sources.secrets.sort();
            sources.secrets.dedup();
            let (call, output) = (context.call.clone(), tools::cap(masked.text, &context));
            let duration_ms = took.as_millis().try_into().unwrap_or(u64::MAX);
            let result = ToolResult { call, name, status, output, images, view, seen, sources, duration_ms };
            session.withdraw_question(&context.call)?;
            session.record(Body::ToolFinished(result))
        })
        .await
    }

    fn context(&self, call: &Call, cap: usize) -> Result<Arc<Context>, Failure> {
        let Turn { session, brief, cancel, masker } = self.turn;
        let (audience, id) = (Arc::downgrade(session), call.id.clone());
        Ok(Arc::new(Context {
            session: Arc::clone(session),
            brief: Brief::clone(brief),
            config: self.config.clone(),
            model: self.model.clone(),
            call: call.id.clone(),
            tools: self.toolbox.clone(),
            turn: session.root().recall(|memory| memory.turn.as_ref().map_or(0, |tally| tally.seq))?,
            cwd: session.created.cwd.clone(),
            env: brief.env.without(&self.config.key_variables()),
            workspace: session.workspace.clone(),
            boundary: self.boundary.clone(),
            masker: masker.clone(),
            blobs: session.daemon.store.blobs(&session.id),
            cap,
            cancel: cancel.child_token(),
            live: Box::new(move |offset, text| {
                if let Some(session) = audience.upgrade() {
                    session.emit(EventBody::ToolOutput { call: id.clone(), offset, text: text.into() });
                }
            }),
        }))
    }
}

async fn run(prepared: Prepared, context: &Context, work: &Work) -> Output {
    let abandoned = async {
        context.cancel.run_until_cancelled(work.hurry.cancelled()).await;
        context.cancel.cancel();
        tokio::time::sleep(GRACE).await;
    };
    let mut output = tokio::select! {
        ran = AssertUnwindSafe(prepared.run).catch_unwind() => match ran {
            Ok(Ok(output)) => output,
            Ok(Err(mistake)) => error(mistake),
            Err(panic) => error(panicked(&*panic)),
        },
        () = abandoned => Output::interrupted(),
    };
    if output.status == ToolStatus::Interrupted && work.hurry.is_cancelled() {
        output.text.push_str("\nHoron was updated while this ran, not stopped by the user. Repeat it if that is safe.");
    }
    output
}

fn error(message: impl ToString) -> Output {
    Output { status: ToolStatus::Error, ..Output::text(message.to_string()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_share_a_fifth_of_the_window_up_to_fifty_kilobytes() {
        assert_eq!(result_cap(1_000_000, 1), 50_000);
        assert_eq!(result_cap(32_000, 1), 19_200);
        assert_eq!(result_cap(32_000, 4), 4_800);
        assert_eq!(result_cap(2_048, 100), SMALLEST_RESULT);
    }
}
