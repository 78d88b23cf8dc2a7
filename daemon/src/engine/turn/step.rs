//! What holds for one step of a turn. It is worked out afresh each time, so that a change of config, model, mode or
//! rules counts at once.

use std::sync::Arc;

use base::config::Config;
use harness_api::Failure;
use session_store::record::{Body, Mode, Settings};

use super::{Turn, equipment};
use crate::boundary::permissions::{Boundary, Scope};
use crate::engine::session::MODE_CHANGED;
use crate::model::provider::Model;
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
        session.require_folder()?;
        let config = daemon.config.get()?;
        if turn.tally(|tally| tally.replies == 0)? {
            // A boundary lists the places that the model can write, and no server may start from one of them.
            boundary(turn, &config, session.settings()?.mode)?;
        }
        // This can wait for a server to start, and a change of mode in the meantime must count.
        let toolbox = equipment::toolbox(turn, &config).await?;
        let settings = session.settings()?;
        // A key from a command or the keychain is first known once a request has needed it.
        turn.masker.learn_keys(&daemon.credentials.known());
        let choice = session.destination(&config)?.choice;
        let model = daemon.providers.model(choice, settings.effort.clone(), brief.env.clone(), session.id.clone());
        let boundary = boundary(turn, &config, settings.mode)?;
        Ok(Self { turn, config, settings, model, boundary, toolbox })
    }

    /// Tells the model where it is. The snapshot is replaced only where the endpoint's cache is lost anyway.
    pub async fn orient(&self) -> Result<(), Failure> {
        let session = self.turn.session;
        let route = |settings: &Settings| (settings.profile.clone(), settings.model.clone(), settings.base_url.clone());
        match session.recall(|memory| memory.told.clone())? {
            _ if equipment::has_grown(self.turn, &self.toolbox)? => self.snapshot().await,
            Some(_) if self.catalog_has_grown().await? => self.snapshot().await,
            Some(told) if route(&told) == route(&self.settings) && told.mode == self.settings.mode => Ok(()),
            Some(told) if route(&told) == route(&self.settings) => {
                session.record(Body::Note { text: format!("{MODE_CHANGED} {}", self.boundary.mode_note()) })
            }
            _ => self.snapshot().await,
        }
    }
}

fn boundary(turn: &Turn<'_>, config: &Config, mode: Mode) -> Result<Arc<Boundary>, Failure> {
    let (session, brief) = (turn.session, turn.brief);
    session.daemon.permissions.boundary(&Scope { session, mode, config, allow: &brief.options.allow, env: &brief.env })
}
