//! Decides which MCP servers join the config. One that has the name already is never replaced.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use base::config::{Config, Edit, McpServer};
use harness_api::{Failure, McpStatus};
use import::setup::{Found, Label, Server};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::progress::Progress;
use crate::tools::mcp;

#[derive(Default)]
pub struct Plan {
    pub edits: Vec<Edit>,
    /// What to report once the edits are about to be written.
    pub added: Vec<Added>,
    pub clashes: Vec<Clash>,
}

pub struct Added {
    pub label: Label,
    pub detail: String,
    pub key: String,
}

/// A name that means another server in Horon than in the set-up.
pub struct Clash {
    pub name: String,
    /// The project in which the set-up means it, if in only one.
    pub project: Option<PathBuf>,
}

pub async fn plan(progress: &mut Progress<'_>, config: &Config, all: Vec<Found<Server>>) -> Result<Plan, Failure> {
    let file = progress.services.config.path();
    let mut servers = config.mcp.clone();
    let mut plan = Plan::default();
    let only_horons = config.mcp.keys().filter(|name| all.iter().all(|found| found.label.name != **name));
    plan.clashes.extend(only_horons.map(|name| Clash { name: name.clone(), project: None }));
    for Found { label, value: Server { table, project } } in all {
        let name = label.name.clone();
        let wanted =
            McpServer::deserialize(&table).map_err(|_| crate::io::failure::invalid("A server is malformed."))?;
        let own = servers.get(&name);
        if own.is_some_and(|own| !is_same(own, &wanted)) {
            let holder = if config.mcp.contains_key(&name) { "in Horon" } else { "in this set-up" };
            let whose = project.as_ref().map(|it| format!(", which is for {},", it.display())).unwrap_or_default();
            let reason = format!("Another server {holder} has this name. Add this one{whose} by hand under another.");
            progress.leave_out(&label, reason);
            plan.clashes.push(Clash { name, project });
            continue;
        }
        let listed = project.as_ref().map(|project| project.to_string_lossy().into_owned());
        match (own.map(|own| &own.projects), &listed) {
            (Some(projects), _) if projects.is_empty() || listed.as_ref().is_some_and(|it| projects.contains(it)) => {
                progress.present(&label);
                continue;
            }
            (Some(_), None) => {
                progress.leave_out(&label, "Horon has it for some projects. For all, remove its key projects.");
                continue;
            }
            _ => {}
        }
        let key = format!("server {name} {project:?}");
        let exposure = progress.objection_to_place(file, own.is_none() && may_hold_secret(progress, &wanted, &table));
        if let Some(reason) = progress.objection(&key, file, "").or(exposure) {
            progress.leave_out(&label, reason);
            continue;
        }
        let edit = |(key, value): (String, Value)| Edit { key: vec!["mcp".into(), name.clone(), key], value };
        if own.is_none() {
            plan.edits.extend(table.into_iter().map(edit));
        }
        let detail = detail(&wanted, file, project.as_deref());
        let projects = &mut servers.entry(name.clone()).or_insert(wanted).projects;
        if let Some(listed) = listed {
            projects.push(listed);
            plan.edits.push(edit(("projects".into(), json!(projects))));
        }
        plan.added.push(Added { label, detail, key });
    }
    if !plan.added.is_empty() {
        let problems = problems(progress, &plan.edits).await?;
        for Added { label, .. } in &mut plan.added {
            label.notes.extend(problems.get(&label.name).map(|problem| format!("It cannot start yet: {problem}.")));
        }
    }
    Ok(plan)
}

/// With other variables it may well be another database or account.
fn is_same(one: &McpServer, other: &McpServer) -> bool {
    let bare = |server: &McpServer| McpServer {
        projects: Vec::new(),
        timeout_seconds: None,
        idle_seconds: None,
        oauth: Default::default(),
        ..server.clone()
    };
    bare(one) == bare(other)
}

fn may_hold_secret(progress: &Progress<'_>, server: &McpServer, table: &Map<String, Value>) -> bool {
    server.env.values().chain(server.headers.values()).any(|value| !value.contains("${"))
        || progress.has_secret(&format!("{} {}", server.args.join(" "), json!(table)))
}

/// A key may stand anywhere in a command line or an address, so only the program or the host is shown.
fn detail(server: &McpServer, file: &Path, project: Option<&Path>) -> String {
    let host = server.url.as_ref().and_then(|url| Some(url::Url::parse(url).ok()?.host_str()?.to_owned()));
    let what = match (&server.command, host) {
        (Some(command), _) => format!(" It runs {}.", command.split_whitespace().next().unwrap_or_default()),
        (_, Some(host)) => format!(" It is at {host}."),
        _ => String::new(),
    };
    let scope = project.map(|project| format!(", for {}", project.display())).unwrap_or_default();
    format!("To {}{scope}.{what}", file.display())
}

/// What would keep each server from starting. None is started.
async fn problems(progress: &Progress<'_>, edits: &[Edit]) -> Result<BTreeMap<String, String>, Failure> {
    let services = progress.services;
    let inputs =
        mcp::Inputs { config: &services.config.preview(edits)?, permissions: &services.permissions, env: progress.env };
    let failed = mcp::list(&services.mcp, inputs, None, |_| false)
        .await?
        .into_iter()
        .filter(|it| it.status == McpStatus::Failed);
    Ok(failed.filter_map(|server| Some((server.name, server.error?))).collect())
}
