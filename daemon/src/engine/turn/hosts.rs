//! Decides on a command's connections, by the rules that hold at each moment and by asking the person. The command may
//! be a job that has outlived its turn, so its questions belong to no call.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use harness_api::Failure;
use parking_lot::Mutex;
use session_store::record::{Answer, Approval, Body, Decision, Subject, Topic};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::boundary::permissions::{Connection, Verdict};
use crate::boundary::proxy::{Gate, Wanted};
use crate::engine::session::TurnHandle;
use crate::io::egress::Target;
use crate::io::threads::on_own_thread;
use crate::tools::Connecting;
use crate::workspace::host_answers::{HostAnswer, MOST_OPEN};

/// A turn's record names so many of one command's refused hosts.
const MOST_RECORDED: usize = 5;
const ENDED: &str = "the command ended before the user answered.";

#[derive(Clone, derive_more::Deref)]
pub struct HostGate(Arc<Shared>);

pub struct Shared {
    /// The turn that started the command. Its options hold for as long as that runs.
    turn: TurnHandle,
    command: Connecting,
    model_reason: Option<String>,
    /// Once a question has gone unanswered, nobody is asked again before this time.
    unattended_until: Mutex<Option<Instant>>,
    recorded: Mutex<Vec<String>>,
}

impl Gate for HostGate {
    fn permit<'a>(&'a self, wanted: Wanted, ended: &'a CancellationToken) -> BoxFuture<'a, Result<(), String>> {
        let gate = self.clone();
        let ended = ended.clone();
        let deciding = on_own_thread(async move {
            let Connecting { line, configured, .. } = &gate.command;
            let connection = Connection { line, wanted: &wanted, configured };
            let answer = gate.decide(&connection, &ended).await.unwrap_or_else(|failure| Err(failure.message));
            answer.map_err(|cause| gate.refusal(&wanted.target, &cause))
        });
        Box::pin(async { deciding.await.map_err(|failure| failure.message)? })
    }
}

impl HostGate {
    pub fn new(turn: TurnHandle, command: Connecting, model_reason: Option<String>) -> Self {
        Self(Arc::new(Shared {
            turn,
            command,
            model_reason,
            unattended_until: Mutex::default(),
            recorded: Mutex::default(),
        }))
    }

    async fn decide(&self, connection: &Connection<'_>, ended: &CancellationToken) -> Result<HostAnswer, Failure> {
        let TurnHandle { session, request, .. } = &self.turn;
        let config = session.services.config.get()?;
        let boundary =
            session.boundary(session.root_settings()?.mode, &config, &request.options.allow, &request.env)?;
        let (reason, rules) = match boundary.connection(connection) {
            Verdict::Allow => return Ok(Ok(())),
            Verdict::Deny { reason } => return Ok(Err(format!("{reason} Do not work around this."))),
            Verdict::Ask { reason, rules } => (reason, rules),
        };
        let Connection { wanted: Wanted { target, .. }, line, .. } = connection;
        let answers = &session.workspace.host_answers;
        let slot = answers.slot(rules.first().cloned().unwrap_or_else(|| format!("{target} {line}")));
        self.command.waiting.send_modify(|count| *count += 1);
        scopeguard::defer!(self.command.waiting.send_modify(|count| *count -= 1));
        let deadline = Instant::now() + self.command.patience;
        let over = || tokio::time::timeout_at(deadline, ended.cancelled());
        let unanswered = || match ended.is_cancelled() {
            true => Err(ENDED.into()),
            false => Err(format!("the user did not answer within {} s.", self.command.patience.as_secs())),
        };
        let locked = tokio::select! {
            biased;
            locked = slot.lock() => Some(locked),
            _ = over() => None,
        };
        let Some(mut known) = locked else { return Ok(unanswered()) };
        if let Some(answer) = &*known {
            return Ok(answer.clone());
        }
        if !request.options.interactive {
            let allowing = rules.first().map(|rule| format!(" The rule {rule} would allow it.")).unwrap_or_default();
            return Ok(Err(format!("it needs approval, and nobody can be asked.{allowing}")));
        }
        if self.unattended_until.lock().is_some_and(|until| Instant::now() < until) {
            return Ok(unanswered());
        }
        let Ok(_open) = answers.open.try_acquire() else {
            return Ok(Err(format!("{MOST_OPEN} questions about hosts are open already.")));
        };
        let answer = match session.root().ask_until(self.question(connection, reason, rules), over()).await? {
            Some(Answer::Approval { decision: Decision::Allow | Decision::Always, .. }) => Ok(()),
            Some(Answer::Approval { message: Some(words), .. }) => Err(format!("the user said no.\nThey add: {words}")),
            Some(_) => Err("the user said no.\nDo not work around this.".into()),
            None => {
                *self.unattended_until.lock() = Some(Instant::now() + self.command.patience);
                return Ok(unanswered());
            }
        };
        Ok(known.insert(answer).clone())
    }

    fn question(&self, connection: &Connection<'_>, reason: String, rules: Vec<String>) -> Topic {
        let target = &connection.wanted.target;
        let subject = Subject::Host {
            host: target.host.to_string(),
            port: target.port,
            command: self.command.shown.clone(),
            registries: connection.registries(&rules),
        };
        let model_reason = self.model_reason.clone();
        Topic::Approval(Approval { tool: "bash".into(), subject, reason, model_reason, rules })
    }

    /// Words a refusal, and adds its first line to those of the turn.
    fn refusal(&self, target: &Target, cause: &str) -> String {
        let joint = if cause.starts_with(char::is_uppercase) { "." } else { ":" };
        let text = format!("Refused to connect to {}{joint} {cause}", target.short());
        let refusal = text.lines().next().unwrap_or_default().to_owned();
        let mut recorded = self.recorded.lock();
        if recorded.len() < MOST_RECORDED && !recorded.contains(&refusal) && cause != ENDED {
            recorded.push(refusal.clone());
            // This fails once the turn has ended.
            self.turn.record(Body::Refused { refusal }).ok();
        }
        text
    }
}
