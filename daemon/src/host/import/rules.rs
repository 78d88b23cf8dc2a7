//! Decides which rules join the config or a project's saved rules, by what only the daemon knows: what Horon has, what
//! git tracks, and what holds a secret.

use std::collections::HashMap;
use std::path::PathBuf;

use base::config::Config;
use base::policy::{Project, Rule, Rules, fits};
use harness_api::Failure;
use import::setup::{Found, Label, ScopedRule, tool_name};

use super::hooks::Guards;
use super::progress::Progress;
use super::servers::Clash;
use crate::workspace::git;

pub struct Added {
    pub label: Label,
    pub rule: ScopedRule,
    key: String,
}

impl Added {
    /// Reports it in Horon's spelling, as part of the next write.
    pub fn report(&self, progress: &mut Progress<'_>) {
        let ScopedRule { rule, deny, project, .. } = &self.rule;
        let scope = project.as_ref().map_or("every project".into(), |project| project.display().to_string());
        let label = Label { name: format!("{} {rule}", if *deny { "deny" } else { "allow" }), ..self.label.clone() };
        progress.add(&label, format!("For {scope}."), &self.key, "");
    }
}

pub async fn plan(
    progress: &mut Progress<'_>,
    config: &Config,
    mut all: Vec<Found<ScopedRule>>,
    clashes: &[Clash],
    guards: Guards,
) -> Result<Vec<Added>, Failure> {
    let mut known: HashMap<Option<PathBuf>, Rules> = [(None, config.permissions.clone())].into();
    let mut distrust = HashMap::new();
    let mut lacks_limit = guards == Guards::Missing;
    let mut added = Vec::new();
    all.sort_by_key(|found| !found.value.deny);
    for Found { label, value: scoped } in all {
        let ScopedRule { rule, deny, project, is_from_local_file } = &scoped;
        if let Some(root) = project.as_ref().filter(|_| !known.contains_key(project)) {
            known.insert(project.clone(), progress.services.permissions.saved_rules(&Project::find(root))?);
        }
        let has = |scope: &Option<PathBuf>| if *deny { &known[scope].deny } else { &known[scope].allow }.contains(rule);
        if has(project) || has(&None) {
            progress.present(&label);
            continue;
        }
        if !deny && *is_from_local_file && !distrust.contains_key(&label.from) {
            distrust.insert(label.from.clone(), why_distrusted(progress, &label).await);
        }
        let key = format!("rule {deny} {project:?} {rule}");
        let file = if project.is_some() {
            progress.home.join("projects.json")
        } else {
            progress.services.config.path().into()
        };
        let objection = match deny {
            true => None,
            false if lacks_limit => {
                Some("A deny rule or a PreToolUse hook could not be written, and may narrow it.".into())
            }
            false if progress.has_secret(&rule.to_string()) => Some("It holds a secret.".into()),
            false => distrust.get(&label.from).cloned().flatten().or_else(|| namesake(&scoped, clashes)),
        };
        if let Some(reason) = objection.or_else(|| progress.objection(&key, &file, &rule.to_string())) {
            lacks_limit |= *deny && progress.earlier(&key).is_none();
            progress.leave_out(&label, reason);
            continue;
        }
        let rules = known.entry(project.clone()).or_default();
        if *deny { &mut rules.deny } else { &mut rules.allow }.push(rule.clone());
        added.push(Added { label, rule: scoped, key });
    }
    Ok(added)
}

async fn why_distrusted(progress: &Progress<'_>, label: &Label) -> Option<String> {
    match git::is_tracked(&label.from, progress.home, progress.env).await {
        Ok(false) => None,
        Ok(true) => Some(
            "The file is committed, so it is the project's. Put the rule in .horon/config.toml, and trust that.".into(),
        ),
        Err(failure) => Some(format!("Git cannot tell whether the file came with the project. {}", failure.message)),
    }
}

/// A rule for one server must not pass to another that has its name.
fn namesake(scoped: &ScopedRule, clashes: &[Clash]) -> Option<String> {
    let Rule::Tool(pattern) = &scoped.rule else { return None };
    let Clash { name, .. } = clashes.iter().find(|Clash { name, project }| {
        let prefix = tool_name(name, "");
        let shares_a_project = project.is_none() || scoped.project.is_none() || *project == scoped.project;
        shares_a_project && (pattern.starts_with(&prefix) || fits(pattern, &prefix))
    })?;
    Some(format!("In Horon, {name} is another server."))
}
