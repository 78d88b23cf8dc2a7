//! Draws the one turn of `run`, and stops it when the person or the time-out says so.

use std::pin::{Pin, pin};
use std::time::Duration;

use agent_sdk::{Client, Turn};
use futures_util::FutureExt;
use harness_api::{Activity, Event, EventBody, GetSession};
use system::signals::Interrupts;
use tokio::time::Instant;

use super::{Quit, Watch, interrupted};
use crate::output::Exit;
use crate::questions::approve;
use crate::run::{Ended, Stop, explain_loss};
use crate::screen;
use crate::transcript::Audience;

struct Following {
    watch: Watch,
    client: Client,
    deadline: Option<Instant>,
    /// Why the turn is to be stopped from here.
    stopped: Option<Exit>,
    /// Of the latest stored event that was heard.
    seq: Option<u64>,
}

pub async fn follow(
    client: Client,
    mut turn: Turn,
    shows_replies: bool,
    interrupts: &mut Interrupts,
    timeout: Option<Duration>,
) -> Result<Ended, Stop> {
    let deadline = timeout.and_then(|span| Instant::now().checked_add(span));
    let watch = Watch::open(Audience::Run { shows_replies }, "Waiting for its turn · Esc stops").await?;
    let mut following = Following { watch, client, deadline, stopped: None, seq: None };
    // From here on the screen hears them.
    if interrupts.next().now_or_never().is_some() {
        following.stop(Exit::Interrupted);
    }
    following.hear_all(&mut turn).await.inspect_err(|stop| {
        if let Stop::Sdk(error) = stop {
            explain_loss(error, turn.session());
        }
    })?;
    let outcome = turn.finish().await?;
    let Following { mut watch, client, stopped, seq, .. } = following;
    if stopped.is_none() && watch.panel.is_asking() {
        watch.hint = "Esc leaves";
        let settling = async {
            let mut events = watch.until(client.subscribe(outcome.session.clone(), seq)).await??;
            watch.settle(&mut events).await
        };
        tokio::select! {
            // The turn has its outcome, however the wait for the answer ends.
            settled = settling => settled.or_else(|error| if error.exit == Exit::Interrupted { Ok(()) } else { Err(error) })?,
            () = screen::until(deadline) => {}
        }
    }
    let is_asking = watch.panel.is_asking();
    drop(watch);
    if is_asking {
        note!("\n{}", approve::left_open(&outcome.session));
    }
    Ok(Ended { outcome, stopped })
}

impl Following {
    async fn hear_all(&mut self, turn: &mut Turn) -> Result<(), Stop> {
        let mut is_cancelled = false;
        let mut has_begun = false;
        let mut has_prompt = false;
        loop {
            if self.stopped.is_some() && !std::mem::replace(&mut is_cancelled, true) {
                self.finish(turn.cancel()).await??;
            }
            let Some(heard) = self.unless_stopped(pin!(turn.next())).await? else { continue };
            let Some(event) = heard? else { return Ok(()) };
            self.seq = event.seq.or(self.seq);
            if !std::mem::replace(&mut has_begun, true) {
                self.begin(&event).await?;
            }
            // The command line above shows the prompt.
            if !matches!(event.body, EventBody::UserMessage { .. }) || std::mem::replace(&mut has_prompt, true) {
                self.watch.show(&event);
            }
        }
    }

    /// The turn's own events are all still to come, so the session is taken as it was before them. Only the questions
    /// of its jobs count already.
    async fn begin(&mut self, first: &Event) -> Result<(), Stop> {
        let client = self.client.clone();
        let mut state = self.finish(client.call(GetSession { session: first.session.clone() })).await??;
        state.info.activity = Activity::Idle;
        state.queue.clear();
        state.approvals.retain(|open| open.call.is_empty());
        self.watch.begin(&client, &state, &[], first.seq.unwrap_or_default());
        if self.stopped.is_none() {
            self.watch.hint = "Esc stops";
        }
        Ok(())
    }

    /// For work that is not to be dropped half done.
    async fn finish<T>(&mut self, work: impl Future<Output = T>) -> crate::Result<T> {
        let mut work = pin!(work);
        loop {
            if let Some(done) = self.unless_stopped(work.as_mut()).await? {
                return Ok(done);
            }
        }
    }

    /// None if the person or the time-out came first. An interrupt while the turn is being stopped is an error.
    async fn unless_stopped<T>(&mut self, work: Pin<&mut impl Future<Output = T>>) -> crate::Result<Option<T>> {
        let deadline = self.deadline.filter(|_| self.stopped.is_none());
        let limited = async {
            tokio::select! {
                biased;
                () = screen::until(deadline) => None,
                done = work => Some(done),
            }
        };
        match self.watch.during(pin!(limited)).await? {
            Ok(Some(done)) => return Ok(Some(done)),
            Ok(None) => self.stop(Exit::Limit),
            Err(Quit::Interrupt) if self.stopped.is_some() => return Err(interrupted()),
            Err(_) => self.stop(Exit::Interrupted),
        }
        Ok(None)
    }

    fn stop(&mut self, reason: Exit) {
        self.stopped.get_or_insert(reason);
        self.watch.hint = "Stopping · Ctrl-C leaves at once";
        self.watch.screen.draw_next();
    }
}
