//! Collects the rules that hold in a folder. Allow rules come from its own project alone. Deny rules also come from the
//! projects around and inside it, so that making or removing a repository drops none.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use base::config::Config;
use base::policy::{Denial, Project, Rule, Rules, git_pointer, resolve};
use harness_api::{Failure, RuleSource};
use session_store::record::Folder;

use super::claude::SettingsFile;
use super::generated::is_generated;
use super::{Permissions, trusted_files};
use crate::io::environment::Environment;
use crate::io::files;

#[derive(Default)]
pub struct Gathered {
    pub by_source: Vec<(RuleSource, Rules)>,
    /// The paths of the deny rules that the sandbox holds too.
    pub denials: Vec<Denial>,
    /// The paths of the others, which commands must be able to use.
    pub generated: Vec<Denial>,
}

impl Gathered {
    fn add(&mut self, source: RuleSource, rules: Rules, anchors: &[&Path]) {
        self.denials.extend(anchors.iter().flat_map(|anchor| rules.denials(anchor)));
        self.by_source.push((source, rules));
    }

    /// Keeps the copies of unreadable files in worktrees unreadable too.
    pub fn deny_copies(&mut self, project: &Project, env: &Environment, user: Option<&Path>) {
        if self.denials.iter().any(|denial| matches!(denial.rule, Rule::Read(_))) {
            let for_copies = Denial::for_copies(&self.denials, &worktrees(project, env), user);
            self.denials.extend(for_copies);
        }
    }
}

impl Permissions {
    pub(super) fn gather(
        &self,
        project: &Project,
        cwd: &Path,
        added: &[Folder],
        config: &Config,
        user: Option<&Path>,
        settings: &[SettingsFile],
    ) -> Result<Gathered, Failure> {
        let mut gathered = Gathered::default();
        let mut entries = self.saved.all()?;
        let saved = entries.remove(&project.main).unwrap_or_default();
        let own = match trusted_files(&saved, project) {
            Some(files) => files.config()?.permissions,
            None => denying(saved.trusted_deny),
        };
        let trees = trees(project, added);
        gathered.add(RuleSource::Saved, saved.rules, &trees);
        let shared = self.shared_around(project);
        let mut roots: Vec<&Path> = project.roots(user).collect();
        roots.extend(&trees[1..]);
        for folder in &shared {
            if !roots.contains(&folder.as_path()) {
                roots.push(folder);
            }
        }
        gathered.add(RuleSource::Config, config.permissions.clone(), &roots);
        gathered.add(RuleSource::Project, own, &trees);
        let is_in_added = |root: &Path| added.iter().any(|it| it.path.starts_with(root) || root.starts_with(&it.path));
        for (root, entry) in entries.into_iter().filter(|(root, _)| is_related(root, project) || is_in_added(root)) {
            // A project further down speaks only for its own files.
            let holds = |rule: &Rule| {
                cwd.starts_with(&root) || matches!(rule, Rule::Read(it) | Rule::Write(it) if !it.is_empty())
            };
            for (source, deny) in [(RuleSource::Saved, entry.rules.deny), (RuleSource::Project, entry.trusted_deny)] {
                gathered.add(source, denying(deny.into_iter().filter(holds).collect()), &[&root]);
            }
        }
        for file in settings {
            for denial in &file.settings.denials {
                let list = if is_generated(denial) { &mut gathered.generated } else { &mut gathered.denials };
                list.push(denial.clone());
            }
            gathered.by_source.push((RuleSource::Claude, denying(file.settings.deny.clone())));
        }
        Ok(gathered)
    }
}

/// The folders that a session works on, the project's root first. A rule such as `read(.env)` means the same in each.
pub fn trees<'a>(project: &'a Project, added: &'a [Folder]) -> Vec<&'a Path> {
    let mut trees = vec![project.root.as_path(), &project.main];
    trees.dedup();
    trees.extend(added.iter().map(|folder| folder.path.as_path()));
    trees
}

/// The project's worktrees, and all that Horon has made of any project. A session can read each of them, and they hold
/// copies of their main tree's files.
fn worktrees(project: &Project, env: &Environment) -> Vec<Project> {
    let listed = project.git.iter().flat_map(|git| files::list(&git.common.join("worktrees")));
    let root = |folder: PathBuf| {
        let pointer = git_pointer(&folder.join("gitdir"), "")?;
        Some(resolve(&folder, pointer.as_ref()).parent()?.to_owned())
    };
    let own = (project.root != project.main).then(|| project.root.clone());
    let roots: BTreeSet<PathBuf> = listed.filter_map(root).filter(|root| root.is_dir()).chain(own).collect();
    let made = env.worktrees_folder().map(|folder| files::list(&folder)).unwrap_or_default();
    let others = made.iter().filter(|root| !roots.contains(*root)).map(|root| Project::find(root));
    let of_project = roots.iter().map(|root| Project { root: root.clone(), ..project.clone() });
    others.chain(of_project).filter(|tree| tree.root != tree.main).collect()
}

/// Whether one of the two lies in the other.
pub fn is_related(root: &Path, project: &Project) -> bool {
    [&project.root, &project.main].iter().any(|own| own.starts_with(root) || root.starts_with(own))
}

fn denying(deny: Vec<Rule>) -> Rules {
    Rules { allow: Vec::new(), deny }
}
