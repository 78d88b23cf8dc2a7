//! Writes the snapshot that every request begins with: the session's agent, where it is, and its tools.

use std::path::Path;

use base::catalog::names_tool;
use base::prompt::{self, Prompt, Setting};
use harness_api::Failure;
use session_store::record::{Body, Snapshot, Sources};

use super::step::Step;
use crate::boundary::permissions::Boundary;
use crate::io::failure::blocking;
use crate::io::process::Shell;
use crate::tools::{SpawnWorker, Tool, Toolbox};

impl Step<'_> {
    /// Whether a turn begins with a skill or an agent type that the model has not been told of.
    pub async fn catalog_has_grown(&self) -> Result<bool, Failure> {
        if self.turn.tally(|tally| tally.replies > 0)? {
            return Ok(false);
        }
        let (session, boundary, toolbox) = (self.turn.session.clone(), self.boundary.clone(), self.toolbox.clone());
        blocking(move || {
            let mut now = Prompt::default();
            add_catalog(&mut now, &toolbox, &session.daemon.locations.home, &boundary);
            session.recall(|memory| now.files.iter().any(|file| !memory.told_files.contains(file)))
        })
        .await
    }

    pub async fn snapshot(&self) -> Result<(), Failure> {
        let (session, env, masker) = (self.turn.session.clone(), self.turn.brief.env.clone(), self.turn.masker.clone());
        let (boundary, config, toolbox) = (self.boundary.clone(), self.config.clone(), self.toolbox.clone());
        blocking(move || {
            let (daemon, cwd, agent) = (&session.daemon, &session.created.cwd, &session.created.agent);
            let project = session.project();
            let withheld = &|path: &Path| boundary.withholds(path);
            let today = jiff::ZonedDateTime::now().date().to_string();
            let (home, shell) = (&daemon.locations.home, Shell::find(&env).name);
            let mut opening = agent.prompt.as_deref().unwrap_or(prompt::DEFAULT).to_owned();
            if session.created.parent.is_some() {
                opening = format!("{opening}\n\n{}", prompt::WORKER);
            }
            let mut prompt = prompt::system(
                &opening,
                &Setting { home, project: &project.root, cwd, today: &today, shell, withheld },
            );
            prompt.files.extend(agent.file.clone());
            add_catalog(&mut prompt, &toolbox, home, &boundary);
            prompt.warnings.extend(boundary.warnings(&config.sandbox));
            let exists = |entry: &str| toolbox.names().chain(daemon.toolbox.names()).any(|it| names_tool(entry, it));
            for entry in agent.tools.iter().flatten().filter(|entry| !exists(entry)) {
                prompt
                    .warnings
                    .push(format!("The agent's tool list names \"{entry:.80}\", and there is no such tool."));
            }
            let masked = masker.mask(&format!("{}\n\n{}", prompt.text.trim_end(), boundary.mode_note()));
            for text in [prompt.warnings, config.warnings.clone(), daemon.permissions.warnings(&project)?].concat() {
                session.record(Body::Warning { text })?;
            }
            let sources = Sources { files: prompt.files, secrets: masked.secrets };
            session.record(Body::Snapshot(Snapshot { system: masked.text, tools: toolbox.specs(), sources }))
        })
        .await
    }
}

/// Lists what these tools can make use of.
fn add_catalog(prompt: &mut Prompt, toolbox: &Toolbox, home: &Path, boundary: &Boundary) {
    if toolbox.names().any(|name| name == "read") {
        prompt.add_skills(home, &boundary.sandbox().1.paths.project.root, &|path| boundary.withholds(path));
    }
    if toolbox.names().any(|name| name == SpawnWorker::NAME) {
        prompt.add_agent_types(home);
    }
}
