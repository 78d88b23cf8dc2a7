//! What holds for one step of a turn. It is worked out afresh each time, so that a change of config, model, mode or
//! rules counts at once.

use std::sync::Arc;

use base::config::Config;
use harness_api::Failure;
use session_store::record::{Body, Settings, Snapshot, Sources};

use super::{Turn, equipment};
use crate::failure::blocking;
use crate::permissions::{Boundary, Scope};
use crate::process::Shell;
use crate::provider::Model;
use crate::tools::Toolbox;

pub struct Step<'a> {
    pub turn: &'a Turn<'a>,
    pub config: Arc<Config>,
    pub settings: Settings,
    pub model: Model,
    pub boundary: Arc<Boundary>,
    pub toolbox: Toolbox,
}

impl<'a> Step<'a> {
    pub async fn new(turn: &'a Turn<'a>) -> Result<Self, Failure> {
        let (session, brief) = (turn.session, turn.brief);
        let daemon = &session.daemon;
        let config = daemon.config.get()?;
        let settings = session.recall(|memory| memory.settings.clone())?;
        let choice = crate::config::choose(&config, &settings)?;
        let model = daemon.providers.model(choice, settings.effort.clone(), brief.env.clone(), session.id.clone());
        let (cwd, spool) = (&session.created.cwd, &session.workspace.spool);
        let scope =
            Scope { cwd, mode: settings.mode, config: &config, allow: &brief.options.allow, env: &brief.env, spool };
        let boundary = daemon.permissions.boundary(&scope)?;
        let toolbox = equipment::toolbox(turn, &config).await?;
        Ok(Self { turn, config, settings, model, boundary, toolbox })
    }

    /// Tells the model where it is. The snapshot is replaced only where the endpoint's cache is lost anyway.
    pub async fn orient(&self) -> Result<(), Failure> {
        let session = self.turn.session;
        let route = |settings: &Settings| (settings.profile.clone(), settings.model.clone(), settings.base_url.clone());
        match session.recall(|memory| memory.told.clone())? {
            Some(told) if route(&told) == route(&self.settings) && told.mode == self.settings.mode => Ok(()),
            Some(told) if route(&told) == route(&self.settings) => {
                session.record(Body::Note { text: format!("The user changed the mode. {}", self.boundary.mode_note()) })
            }
            _ => self.snapshot().await,
        }
    }

    async fn snapshot(&self) -> Result<(), Failure> {
        let Turn { session, brief, masker, .. } = self.turn;
        let (session, env, masker) = (Arc::clone(session), brief.env.clone(), masker.clone());
        let (boundary, config, tools) = (self.boundary.clone(), self.config.clone(), self.toolbox.specs());
        blocking(move || {
            let (daemon, cwd) = (&session.daemon, &session.created.cwd);
            let project = base::policy::Project::find(cwd);
            let today = jiff::ZonedDateTime::now().date().to_string();
            let (home, shell) = (&daemon.locations.home, Shell::find(&env).name);
            let setting = base::prompt::Setting { home, project: &project.root, cwd, today: &today, shell };
            let prompt = base::prompt::system(base::prompt::DEFAULT, &setting);
            let masked = masker.mask(&format!("{}\n\n{}", prompt.text.trim_end(), boundary.mode_note()));
            for text in [prompt.warnings, config.warnings.clone(), daemon.permissions.warnings(&project)?].concat() {
                session.record(Body::Warning { text })?;
            }
            let sources = Sources { files: prompt.files, secrets: masked.secrets };
            session.record(Body::Snapshot(Snapshot { system: masked.text, tools, sources }))
        })
        .await
    }
}
