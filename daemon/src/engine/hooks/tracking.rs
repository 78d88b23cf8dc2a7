//! Puts what hooks change in the project into a restore point. It would otherwise count as the person's work, and a mere
//! line in a hook's log would stand in the way of undo.

use base::hooks::Event;
use futures_util::future::join_all;
use harness_api::Failure;

use super::runner::Runner;
use crate::engine::session::TrackedCall;
use crate::io::threads::blocking;

impl Runner {
    /// The changes count as a part of `call`, or else of the session's latest change, so that one undo takes back both.
    /// A session that has changed nothing is spared the scans.
    pub async fn tracking<T>(
        &self,
        event: Event,
        call: Option<String>,
        hooks: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        let tracked = self.begin_tracking(event, call).await?;
        let ran = hooks.await;
        let unawaited = std::mem::take(&mut *self.unawaited.lock());
        let Some(tracked) = tracked else { return ran };
        blocking(move || match unawaited.is_empty() {
            true => tracked.end(None),
            false => tracked.end_after(async { join_all(unawaited).await.iter().all(Result::is_ok) }),
        })
        .await?;
        ran
    }

    async fn begin_tracking(&self, event: Event, call: Option<String>) -> Result<Option<TrackedCall>, Failure> {
        let latest = self.session.workspace.points.latest_change().unwrap_or_default();
        let Some(call) = call.or(latest.call) else { return Ok(None) };
        let mut origin = self.session.origin(call, format!("{event} hook"))?;
        // A session's end belongs to no turn.
        origin.turn = origin.turn.max(latest.turn);
        TrackedCall::begin(self.session.clone(), self.request.env.clone(), origin).await
    }
}
