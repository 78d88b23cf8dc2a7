//! What the person has asked for, done in the order in which they asked: a message never overtakes the `/mode` before it.

use std::collections::VecDeque;
use std::time::Duration;

use harness_api::{Cancel, Delivery, QueuedPrompt, Settings, WithdrawQueued};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::time::Instant;

use super::commands;
use super::context::{Context, Request};
use crate::Result;
use crate::input::Message;

const SLOW: Duration = Duration::from_millis(400);

#[derive(Clone)]
pub enum Step {
    /// A message, or a command of the conversation.
    Submit(Message, Delivery),
    /// Take a queued message back into the editor.
    Withdraw(QueuedPrompt),
    /// Stop the turn that a message before this has started.
    Stop,
    NextMode,
    /// Look up the model again, as another client has changed the settings.
    Model,
    Leave,
    /// Go on without a session, as it has been deleted. The next one gets these, its last settings.
    Forget(Settings),
}

/// The steps that have been asked for and are not done yet.
pub struct Steps {
    sender: UnboundedSender<Step>,
    open: VecDeque<Step>,
    /// Since when the first has had no cause to take its time.
    since: Instant,
}

impl Steps {
    pub fn channel() -> (Self, UnboundedReceiver<Step>) {
        let (sender, receiver) = mpsc::unbounded_channel();
        (Self { sender, open: VecDeque::new(), since: Instant::now() }, receiver)
    }

    pub fn ask(&mut self, step: Step) {
        if self.open.is_empty() {
            self.restart_clock();
        }
        self.open.push_back(step.clone());
        // The receiver goes only as the conversation ends.
        self.sender.send(step).ok();
    }

    pub fn finish_one(&mut self) {
        self.open.pop_front();
        self.restart_clock();
    }

    pub fn restart_clock(&mut self) {
        self.since = Instant::now();
    }

    pub fn is_busy(&self) -> bool {
        !self.open.is_empty()
    }

    /// From when on the person is told that they are waiting.
    pub fn slow_from(&self) -> Option<Instant> {
        self.is_busy().then(|| self.since + SLOW)
    }

    /// Those for the model, which the daemon may not have yet.
    pub fn messages(&self) -> impl Iterator<Item = &Message> {
        self.open.iter().filter_map(|step| match step {
            Step::Submit(message, _) if !message.command().is_some_and(commands::is_builtin) => Some(message),
            _ => None,
        })
    }
}

pub async fn perform_all(mut context: Context, mut steps: UnboundedReceiver<Step>) {
    while let Some(step) = steps.recv().await {
        let done = perform(&mut context, step).await;
        if let Err(error) = &done {
            context.ui.complain(&error.message);
        }
        context.ui.request(Request::StepDone { reached: done.is_ok() });
    }
}

async fn perform(context: &mut Context, step: Step) -> Result {
    match step {
        Step::Submit(message, delivery) => {
            if let Some(done) = commands::perform(context, &message).await {
                return done;
            }
            let sent = context.send(&message, delivery).await;
            if !matches!(sent, Ok(true)) {
                context.ui.request(Request::GiveBack(message));
            }
            sent.map(drop)
        }
        Step::Withdraw(QueuedPrompt { id, text, .. }) => {
            context.client.call(WithdrawQueued { session: context.existing()?, id }).await?;
            context.ui.request(Request::GiveBack(Message::of(text)));
            Ok(())
        }
        Step::Stop => match context.session.clone() {
            Some(session) => Ok(context.client.call(Cancel { session, prompt: None }).await.map(drop)?),
            None => Ok(()),
        },
        Step::NextMode => commands::next_mode(context).await,
        Step::Model => Ok(context.model().await.map(drop)?),
        Step::Leave => context.leave().await,
        Step::Forget(settings) => {
            context.begin_afresh(settings).await;
            Ok(())
        }
    }
}
