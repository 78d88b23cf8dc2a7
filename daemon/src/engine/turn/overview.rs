//! Gives the model an overview of the project with the session's first message.

use std::path::Path;

use harness_api::Failure;
use session_store::record::{Body, Sources};

use super::step::Step;
use crate::workspace::overview::{Overview, overview};

/// An agent with none of these could not have found it out itself.
const LOOKING: [&str; 4] = ["read", "glob", "grep", "bash"];

impl Step {
    /// It is recorded once and is no part of the system prompt, which stays the same from session to session.
    pub async fn give_overview(&self) -> Result<(), Failure> {
        let Self { turn, boundary, toolbox, .. } = self;
        if turn.session.inspect(|log| log.has_begun)? {
            return Ok(());
        }
        let paths = boundary.paths();
        let project = &paths.project.root;
        let may_look = toolbox.names().any(|name| LOOKING.contains(&name) && boundary.ban(name).is_none());
        if !may_look || paths.user.as_ref().is_some_and(|home| home.starts_with(project)) {
            return Ok(());
        }
        let is_hidden = boundary.hidden_in(project);
        // A link could lead to any file, and the overview quotes a line of one.
        let leaves = |path: &Path| path.is_symlink() && !base::policy::resolve(project, path).starts_with(project);
        let may_read = |path: &Path| boundary.withholds(path).is_none() && !is_hidden(boundary, path) && !leaves(path);
        let Overview { text, files } = overview(&turn.session.created.cwd, project, &turn.request.env, &may_read).await;
        let masked = turn.masker.mask(&text);
        turn.record(Body::Overview { text: masked.text, sources: Sources { files, secrets: masked.secrets } })
    }
}
