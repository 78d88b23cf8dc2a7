//! Puts the daemon together. Making it reads nothing and starts nothing.

use std::sync::Arc;
use std::time::Duration;

use harness_api::Locations;

use super::remote::Remote;
use super::telemetry::Telemetry;
use crate::engine::hooks::OpenSessions;
use crate::engine::services::Services;
use crate::engine::session::{Sessions, TurnLoop};
use crate::engine::side_question::SideQuestions;
use crate::engine::turn;
use crate::workspace::jobs::END_LIMIT;

pub struct Daemon {
    pub services: Arc<Services>,
    pub sessions: Arc<Sessions>,
    pub with_hooks: Arc<OpenSessions>,
    pub side_questions: SideQuestions,
    pub remote: Arc<Remote>,
    pub telemetry: Telemetry,
}

impl Daemon {
    /// `keep_warm` is how long an idle session's history, or an idle local model, stays in memory.
    pub fn new(locations: Locations, keep_warm: Duration) -> Arc<Self> {
        let services = Arc::new(Services::new(locations, keep_warm));
        let telemetry = Telemetry::new(services.clone());
        let counter = telemetry.clone();
        let with_hooks = Arc::<OpenSessions>::default();
        let open = with_hooks.clone();
        let turn_loop: TurnLoop = Box::new(move |turn, conversation| {
            let counter = counter.clone();
            let open = open.clone();
            Box::pin(async move {
                let outcome = turn::run(turn, conversation, &open).await;
                counter.count(turn);
                outcome
            })
        });
        let sessions = Sessions::new(services.clone(), keep_warm, turn_loop);
        let remote = Arc::new(Remote::new(services.clone(), sessions.clone()));
        Arc::new(Self { services, sessions, with_hooks, side_questions: SideQuestions::default(), remote, telemetry })
    }

    /// Ends all jobs and MCP servers, without waiting long for one that hangs on the disk.
    pub async fn stop_processes(&self) {
        let _ = tokio::join!(self.sessions.stop_jobs(), tokio::time::timeout(END_LIMIT, self.services.mcp.stop()));
    }
}
