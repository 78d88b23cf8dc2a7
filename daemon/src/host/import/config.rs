//! Writes servers and rules: those for every project into `config.toml`, with its comments kept, and a project's rules
//! beside the ones that the person has saved.

use std::collections::BTreeMap;
use std::path::Path;

use base::config::{Edit, read_strictly};
use base::policy::Project;
use harness_api::{ErrorCode, Failure};
use import::setup::{Found, ScopedRule, Server};
use serde_json::Value;

use super::hooks::Guards;
use super::progress::Progress;
use super::rules::{self, Added};
use super::servers;
use crate::io::failure::cannot;
use crate::tools::mcp;

pub async fn copy(
    progress: &mut Progress<'_>,
    servers: Vec<Found<Server>>,
    rules: Vec<Found<ScopedRule>>,
    guards: Guards,
) -> Result<(), Failure> {
    let live = &progress.services.config;
    let config = live.get()?;
    let servers::Plan { mut edits, added, clashes } = servers::plan(progress, &config, servers).await?;
    let rules = rules::plan(progress, &config, rules, &clashes, guards).await?;
    save_for_projects(progress, &rules, true)?;

    added.into_iter().for_each(|server| progress.add(&server.label, server.detail, &server.key, ""));
    for (key, deny) in [("deny", true), ("allow", false)] {
        let more: Vec<&Added> = rules.iter().filter(|it| it.rule.project.is_none() && it.rule.deny == deny).collect();
        if !more.is_empty() {
            more.iter().for_each(|added| added.report(progress));
            let list =
                as_written(live.path(), key)?.into_iter().chain(more.iter().map(|it| it.rule.rule.to_string().into()));
            edits.push(Edit { key: vec!["permissions".into(), key.into()], value: list.collect() });
        }
    }
    progress.write(|| live.edit(&edits))?;
    save_for_projects(progress, &rules, false)
}

/// One of the config's lists of rules, in the person's own spelling.
fn as_written(file: &Path, key: &str) -> Result<Vec<Value>, Failure> {
    let text = base::text::read(file).map_err(|error| cannot("read", file, error))?.unwrap_or_default();
    let config: Value =
        read_strictly(&text, &[]).map_err(|error| Failure::new(ErrorCode::Config, error.to_string()))?;
    Ok(config["permissions"][key].as_array().cloned().unwrap_or_default())
}

fn save_for_projects(progress: &mut Progress<'_>, rules: &[Added], deny: bool) -> Result<(), Failure> {
    let services = progress.services;
    let mut by_project: BTreeMap<&Path, Vec<&Added>> = BTreeMap::new();
    for added in rules.iter().filter(|added| added.rule.deny == deny) {
        added.rule.project.iter().for_each(|project| by_project.entry(project).or_default().push(added));
    }
    for (root, rules) in by_project {
        rules.iter().for_each(|added| added.report(progress));
        let project = Project::find(root);
        let texts: Vec<String> = rules.iter().map(|added| added.rule.rule.to_string()).collect();
        progress.write(|| {
            services.permissions.save(&project, &texts, deny)?;
            mcp::tie_rules(&*services.config.get()?, &services.permissions, &project)
        })?;
    }
    Ok(())
}
