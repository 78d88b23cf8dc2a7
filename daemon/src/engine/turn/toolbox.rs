//! Gathers the tools that a step may call. The model learns of them only at a snapshot, so one that has gone since
//! answers with an error.

use std::sync::Arc;

use base::catalog::lists_tool;
use base::config::Config;
use harness_api::Failure;
use session_store::record::Mode;

use super::Turn;
use crate::engine::session::Session;
use crate::model::provider::Model;
use crate::tools::client::ClientTool;
use crate::tools::{
    AnyTool, ApplyPatch, AskUser, GenerateImage, ProposePlan, Search, SpawnWorker, Tool, Toolbox, listed_if, mcp, typed,
};

impl Turn {
    /// The built-in tools, and those of MCP servers and plugins. This runs before every request and every batch of
    /// calls, so it waits only for a first start, and not for long.
    pub(super) async fn shared_tools(&self, config: &Config) -> Result<Toolbox, Failure> {
        let session = &self.session;
        let services = &session.services;
        let mut toolbox = services.toolbox.clone();
        let inputs = mcp::Inputs { config, permissions: &services.permissions, env: &self.request.env };
        let project = session.project();
        let servers = &self.request.options.mcp_servers;
        let is_last_chance = !self.request.options.interactive && self.stats(|stats| stats.replies == 0)?;
        let cwd = &session.created.cwd;
        let found = services.mcp.tools(&inputs, &project, cwd, servers, is_last_chance, |tool| may_use(session, tool));
        let found = self.cancel.run_until_cancelled(found).await.transpose()?.unwrap_or_default();
        toolbox.extend(found.tools);
        found.warnings.iter().try_for_each(|warning| self.warn_unless_known(warning))?;
        for (name, table) in &config.plugins {
            match self.cancel.run_until_cancelled(services.plugins.tools(name, table, |it| self.is_known(it))).await {
                Some(Ok(tools)) => toolbox.extend(tools),
                Some(Err(warning)) => self.warn_unless_known(&warning)?,
                None => {}
            }
        }
        Ok(toolbox)
    }

    /// Adds the tools that hold something of this turn's own, and keeps what the session's tool list allows, and each of
    /// its ancestors'. A client's tools pass their own session's list.
    pub(super) fn fit_toolbox(&self, toolbox: &mut Toolbox, config: &Config, model: &Model) -> Result<(), Failure> {
        toolbox.replace(typed(Search::new(config, &self.request.env)));
        toolbox.extend(model.image_model().filter(|_| config.tools.generate_image).map(GenerateImage).map(typed));
        toolbox.extend([typed(ApplyPatch)]);
        let root = self.session.root();
        toolbox.extend([listed_if(self.may_ask_user(), typed(AskUser))]);
        narrow(toolbox, root);
        // No tool list takes away the way out of plan mode.
        toolbox.extend([self.plan_tool()?]);
        for offered in root.inspect(|log| log.offered.clone())? {
            toolbox.retain(|name| name != offered.name);
            let session = harness_api::SessionId(root.id.to_string());
            toolbox.extend([Arc::new(ClientTool { offered, session, client: root.tool_client.clone() }) as _]);
        }
        self.session.lineage().filter(|session| session.id != root.id).for_each(|worker| narrow(toolbox, worker));
        toolbox.retain(|name| name != SpawnWorker::NAME || self.session.may_start_workers());
        root.inspect(|log| toolbox.list_one_editor(model.name(), |name| log.offered.iter().any(|it| it.name == name)))?;
        Ok(())
    }

    fn plan_tool(&self) -> Result<Arc<dyn AnyTool>, Failure> {
        let (mode, before) = self.session.inspect(|log| (log.mode, log.mode_before_plan))?;
        // A plain yes goes back to asking if that was the mode before, and never leads out of the sandbox.
        let next_mode = before.clamp(Mode::Ask, Mode::Workspace);
        Ok(listed_if(self.may_propose_plan(mode), typed(ProposePlan { next_mode })))
    }

    fn is_known(&self, warning: &str) -> bool {
        let text = self.masker.mask(warning).text;
        self.session.inspect(|log| log.warnings.contains(&text)).unwrap_or(true)
    }

    fn warn_unless_known(&self, warning: &str) -> Result<(), Failure> {
        if self.is_known(warning) { Ok(()) } else { self.warn(self.masker.mask(warning).text) }
    }
}

fn narrow(toolbox: &mut Toolbox, session: &Session) {
    let Some(list) = &session.created.agent.tools else { return };
    let must_search = toolbox.iter().any(|tool| !tool.is_listed && lists_tool(list, tool.name));
    toolbox.retain(|name| lists_tool(list, name) || must_search && mcp::FINDERS.contains(&name));
}

/// The tool lists of the session and its ancestors count for unlisted tools too, or `mcp_call` would be a way past them.
fn may_use(session: &Session, tool: &str) -> bool {
    let [_, any] = mcp::FINDERS;
    let mut lists = session.lineage().filter_map(|session| session.created.agent.tools.as_ref());
    lists.all(|list| list.iter().any(|entry| entry == any) || lists_tool(list, tool))
}
