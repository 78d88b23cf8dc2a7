//! What the person has asked for, done in the order in which they asked: a message never overtakes the `/mode` before it.

use harness_api::{Delivery, QueuedPrompt, WithdrawQueued};
use tokio::sync::mpsc::UnboundedReceiver;

use super::commands;
use super::context::{Context, Request};
use crate::Result;
use crate::input::Message;

pub enum Step {
    /// A message, or a command of the conversation.
    Submit(Message, Delivery),
    /// Take a queued message back into the editor.
    Withdraw(QueuedPrompt),
    NextMode,
    /// Look up the model again, as another client has changed the settings.
    Model,
    Leave,
    /// Go on without a session, as it has been deleted.
    Forget,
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
        Step::Submit(message, _) if let Some(command) = commands::parse(&message.text) => {
            command.perform(context).await
        }
        Step::Submit(message, delivery) => {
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
        Step::NextMode => commands::next_mode(context).await,
        Step::Model => Ok(context.model().await.map(drop)?),
        Step::Leave => context.leave().await,
        Step::Forget => context.open(None).await,
    }
}
