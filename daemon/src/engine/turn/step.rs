//! What holds for one step of a turn. It is worked out afresh each time, so that a change of config, model, mode or
//! rules counts at once.

use std::sync::Arc;

use base::config::Config;
use harness_api::Failure;
use session_store::record::Settings;

use super::Turn;
use crate::boundary::permissions::Boundary;
use crate::model::provider::Model;
use crate::tools::Toolbox;

pub struct Step {
    pub turn: Turn,
    pub config: Arc<Config>,
    pub settings: Settings,
    pub model: Model,
    pub boundary: Arc<Boundary>,
    pub toolbox: Toolbox,
}

impl Step {
    pub async fn new(turn: &Turn) -> Result<Self, Failure> {
        let session = &turn.session;
        let env = &turn.request.env;
        let config = session.check_ready()?;
        let boundary = |mode| session.boundary(mode, &config, &turn.request.options.allow, env);
        if turn.stats(|stats| stats.replies == 0)? {
            // A boundary lists the places that the model can write, and no server may start from one of them.
            boundary(session.settings()?.mode)?;
        }
        // This can wait for a server to start, and a change of mode in the meantime must count.
        let mut toolbox = turn.shared_tools(&config).await?;
        let settings = session.settings()?;
        // A key from a command or the keychain is first known once a request has needed it.
        turn.masker.learn_keys(&session.services.known_keys());
        let choice = session.destination(&config)?.choice;
        let model =
            session.services.providers.model(choice, settings.effort.clone(), env.clone(), Some(session.id.clone()));
        let model = model.metered(Arc::new(turn.handle.clone()));
        turn.fit_toolbox(&mut toolbox, &config, &model)?;
        let boundary = boundary(settings.mode)?;
        Ok(Self { turn: turn.clone(), config, settings, model, boundary, toolbox })
    }
}
