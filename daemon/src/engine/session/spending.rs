//! Records what a session's requests cost besides its replies, and keeps a turn and all of its workers, together, to a
//! limit on cost.

use base::money;
use harness_api::{ErrorCode, Failure};
use session_store::record::{Body, Spend};

use super::{Session, TurnHandle};
use crate::model::provider::Meter;

/// For requests that belong to no turn.
impl Meter for Session {
    fn record(&self, spend: Spend) {
        if let Err(failure) = self.record(Body::Spent(spend)) {
            tracing::warn!(session = %self.id, %failure, "a request's cost is not recorded");
        }
    }
}

impl Meter for TurnHandle {
    /// A request that outlasts the turn still counts for the session.
    fn record(&self, spend: Spend) {
        let Ok(mut writer) = self.writer() else { return Meter::record(&*self.session, spend) };
        if let Err(failure) = writer.append(vec![Body::Spent(Spend { in_turn: true, ..spend })]) {
            tracing::warn!(session = %self.session.id, %failure, "a request's cost is not recorded");
        }
    }

    fn require_budget(&self) -> Result<(), Failure> {
        self.over_budget()?.map_or(Ok(()), Err)
    }
}

impl TurnHandle {
    /// Why no further request may be made, once the limit is reached.
    pub fn over_budget(&self) -> Result<Option<Failure>, Failure> {
        let Some(limit) = self.cost_limit()? else { return Ok(None) };
        let spent = self.session.root().inspect(|log| log.turn.as_ref().map(|turn| turn.usage.known_cost_usd()))?;
        Ok(spent.filter(|spent| *spent >= limit).map(|spent| {
            let setting = if self.request.options.max_cost.is_some() { "its limit" } else { "max_turn_cost" };
            let spent = money::dollars(spent);
            let limit = money::price(limit);
            let message = format!(
                "The turn has cost {spent}, and {setting} is {limit}. Nothing is lost: continue the session to let it \
                 spend as much again."
            );
            Failure::new(ErrorCode::CostLimit, message)
        }))
    }

    pub fn cost_limit(&self) -> Result<Option<f64>, Failure> {
        Ok(self.request.options.max_cost.or(self.session.services.config.get()?.max_turn_cost))
    }
}
