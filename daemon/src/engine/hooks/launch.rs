//! Works out where a hook runs, with which variables, and what it is told.

use base::hooks::{Event, PROJECT_VARIABLE};
use harness_api::Failure;
use serde_json::{Value, json};
use session_store::record::{Access, Mode};

use super::interpreters::{apart_from_project, has_python_without_script};
use super::process::{Launch, Place};
use super::runner::{Occasion, Runner};
use super::set::Entry;
use crate::boundary::Effect;
use crate::boundary::permissions::{Boundary, Verdict};
use crate::boundary::sandbox::{Network, Proxying};
use crate::engine::session::Session;
use crate::io::environment::Environment;
use crate::tools::Connecting;

impl Runner {
    /// The error goes after "it".
    pub(super) fn launch(&self, entry: &Entry, occasion: &Occasion, is_confined: bool) -> Result<Launch, String> {
        let session = &self.session;
        let unready = |failure: Failure| format!("did not start. {failure}");
        let config = session.services.config.get().map_err(unready)?;
        let settings = session.root_settings().map_err(unready)?;
        let boundary = session.boundary(settings.mode, &config, &self.request.options.allow, &self.request.env);
        let boundary = boundary.map_err(unready)?;
        let project = &boundary.paths().project;
        if entry.of_project
            && let Some(script) = session.services.permissions.changed_guard(project, entry).map_err(unready)?
        {
            return Err(format!("was not run: {script} has changed. Look at it, {}", base::advice::AND_TRUST.text()));
        }
        let cwd = session.created.cwd.clone();
        let ours = [(PROJECT_VARIABLE, project.root.to_string_lossy()), ("PWD", cwd.to_string_lossy())];
        let env = self.request.env.without(&session.services.key_variables(&config));
        let env: Environment = env.iter().chain(ours.iter().map(|(name, value)| (*name, &**value))).collect();
        let place = match is_confined {
            true => self.confinement(entry, &boundary, &env)?,
            false if entry.sandbox.is_some() => Place::InProject,
            false => Place::Apart,
        };
        let is_shielded = matches!(place, Place::Apart) || entry.is_guard();
        let safe_path = (is_shielded && has_python_without_script(&entry.command)).then_some(("PYTHONSAFEPATH", "1"));
        let line = match place {
            Place::Apart => apart_from_project(&entry.command, &env),
            _ => entry.command.clone(),
        };
        let env = env.iter().chain(safe_path).collect();
        let payload = self.payload(entry.event, occasion, settings.mode).map_err(unready)?;
        let input = format!("{payload}\n").into_bytes();
        let workspace = session.workspace.clone();
        Ok(Launch { line, cwd, env, input, timeout: entry.timeout, place, boundary, workspace })
    }

    /// Where there is no sandbox, the hook runs only if the model could run the same line unasked.
    fn confinement(&self, entry: &Entry, boundary: &Boundary, env: &Environment) -> Result<Place, String> {
        let Session { services, created, id, .. } = &*self.session;
        let line = entry.command.clone();
        if let Some(problem) = boundary.sandbox.problem() {
            let effect =
                Effect::Command { command: line, access: Access::Full, cwd: created.cwd.clone(), typing: None };
            let way = match boundary.judge(&effect) {
                Verdict::Allow => return Ok(Place::InProject),
                Verdict::Ask { rules, .. } if !rules.is_empty() => format!("allow {}", rules.join(" and ")),
                _ => "put it in the home's hooks.json with \"sandbox\": false".into(),
            };
            return Err(format!("was not run: it needs the sandbox, and {problem}. To run it without one, {way}."));
        }
        let Some(turn) = &self.turn else { return Ok(Place::Sandbox(Box::new(Network::None))) };
        let shown = base::hooks::first_line(&self.masker.mask(&line).text);
        let configured = boundary.configured_registries();
        let local = boundary.local_targets(&configured);
        let exit = services.egress.exit(id, shown.clone(), env.clone(), configured.proxy.clone());
        let connecting = Connecting { line, shown, configured, patience: entry.timeout, waiting: Default::default() };
        let gate = (turn.gate)(turn.handle.clone(), connecting);
        Ok(Place::Sandbox(Box::new(Network::Proxied(Proxying { gate, exit, local }))))
    }

    fn payload(&self, event: Event, occasion: &Occasion, mode: Mode) -> Result<Value, Failure> {
        let session = &self.session;
        let root = session.root();
        let transcript = |of: &Session| self.transcripts.of(of, &session.workspace.spool);
        let mut payload = json!({
            "session_id": root.id.to_string(),
            "transcript_path": transcript(root)?.to_string_lossy(),
            "cwd": session.created.cwd.to_string_lossy(),
            "permission_mode": match mode {
                Mode::ReadOnly | Mode::Plan => "plan",
                Mode::Ask => "default",
                Mode::Workspace => "acceptEdits",
                Mode::Full => "bypassPermissions",
            },
            "hook_event_name": event.to_string(),
        });
        if session.created.parent.is_some() {
            payload["agent_id"] = session.id.to_string().into();
            payload["agent_type"] = self.agent_type().into();
        }
        if event == Event::SubagentStop {
            payload["agent_transcript_path"] = transcript(session)?.to_string_lossy().into();
        }
        for (name, value) in occasion.fields.as_object().into_iter().flatten() {
            payload[name] = value.clone();
        }
        Ok(payload)
    }

    pub fn agent_type(&self) -> &str {
        self.session.created.agent.name.as_deref().unwrap_or("general-purpose")
    }
}
