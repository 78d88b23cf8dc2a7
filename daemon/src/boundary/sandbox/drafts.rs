//! Stand-ins that one command may write, for places where a refusal would break everyday tools: the home, git's config
//! and husky's hooks. When the command has gone, what it wrote there is kept if that is safe, and otherwise named.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use base::text::some_of;
use tempfile::TempDir;

use super::git::ConfigDraft;
use super::plan::{Mount, Plan};
use super::{HAS_NAMESPACES, Limits};
use crate::io::environment::Environment;
use crate::io::files;

/// How many paths a note names.
const NAMED: usize = 6;
const MOST_HOOKS: usize = 100;
const LARGEST_HOOK: u64 = 256 << 10;

/// Each file of a folder, by its path below it.
type Content = BTreeMap<PathBuf, Vec<u8>>;

pub struct Drafts {
    folder: TempDir,
    config: Option<ConfigDraft>,
    hooks: Option<(PathBuf, Content)>,
}

impl Drafts {
    pub fn new(spool: &Path) -> io::Result<Self> {
        files::private_folder(spool)?;
        let folder = tempfile::Builder::new().prefix("command-").tempdir_in(base::policy::real_path(spool))?;
        files::private_folder(&folder.path().join("home"))?;
        Ok(Self { folder, config: None, hooks: None })
    }

    pub fn home(&self) -> PathBuf {
        self.folder.path().join("home")
    }

    /// Writes the text that is to stand in for a settings file. Gives that file's place, and the copy.
    pub fn of_settings(&self, (place, text): (PathBuf, String)) -> io::Result<(PathBuf, PathBuf)> {
        let copy = self.folder.path().join(files::name_for(&place));
        fs::write(&copy, text)?;
        Ok((place, copy))
    }

    /// Puts stand-ins for git's config and husky's hooks into a plan. Gives a link, and the file in whose place that must be
    /// mounted.
    pub fn of_repository(
        &mut self,
        limits: &Limits,
        plan: &mut Plan,
        mounts_links: bool,
    ) -> io::Result<Option<(PathBuf, PathBuf)>> {
        let project = &limits.paths.project;
        let husky = project.root.join(".husky");
        let generated = Some(husky.join("_")).filter(|folder| folder.is_dir() && !folder.is_symlink());
        // A copy would show what a deny rule has closed.
        if HAS_NAMESPACES && plan.guards(&husky) && plan.below(&husky).count() == 1 {
            self.of_hooks(generated.as_ref().unwrap_or(&husky), plan)?;
        }
        let config = project.git.as_ref().map(|git| git.common.join("config"));
        config.filter(|config| mounts_links && plan.guards(config)).map_or(Ok(None), |it| self.of_config(&it, plan))
    }

    /// Git replaces its config by renaming, which a mount forbids, but it follows a link first.
    fn of_config(&mut self, config: &Path, plan: &mut Plan) -> io::Result<Option<(PathBuf, PathBuf)>> {
        let folder = self.folder.path().join("git");
        let Some(draft) = ConfigDraft::new(config, &folder)? else { return Ok(None) };
        let link = self.folder.path().join("config");
        files::link_file(&draft.copy, &link)?;
        plan.mounts.remove(config);
        plan.mounts.insert(folder, Mount::Write);
        self.config = Some(draft);
        Ok(Some((link, config.to_owned())))
    }

    /// Husky writes its hooks anew at each install, and fails the install if it cannot.
    fn of_hooks(&mut self, hooks: &Path, plan: &mut Plan) -> io::Result<()> {
        let Some(content) = content(hooks) else { return Ok(()) };
        let copy = self.folder.path().join("hooks");
        files::private_folder(&copy)?;
        for name in content.keys() {
            copy.join(name).parent().map_or(Ok(()), files::private_folder)?;
            fs::copy(hooks.join(name), copy.join(name))?;
        }
        plan.mounts.insert(hooks.to_owned(), Mount::Draft(copy));
        self.hooks = Some((hooks.to_owned(), content));
        Ok(())
    }

    /// Gives what the model must be told. Nothing of the command may be running.
    pub fn settle(&mut self, plan: &Plan, user: Option<&Path>, env: &Environment) -> Vec<String> {
        let config = self.config.take().and_then(|draft| draft.settle(env));
        let hooks = self.hooks.take().and_then(|(place, before)| self.settle_hooks(&place, &before));
        let home = user.and_then(|user| self.settle_home(plan, user));
        [config, hooks, home].into_iter().flatten().collect()
    }

    fn settle_hooks(&self, place: &Path, before: &Content) -> Option<String> {
        (content(&self.folder.path().join("hooks")).as_ref() != Some(before)).then(|| {
            let place = place.display();
            format!(
                "The changes in {place} were not kept, as hooks run outside the sandbox. They need access=\"full\"."
            )
        })
    }

    fn settle_home(&mut self, plan: &Plan, user: &Path) -> Option<String> {
        let home = self.home();
        let mut written = BTreeSet::new();
        let mut open = files::list(&home);
        while let Some(entry) = open.pop() {
            let below = entry.strip_prefix(&home).unwrap_or(&entry);
            // The sandbox itself has made the way to each mount.
            if !plan.leads_to_mount(&user.join(below)) {
                written.insert(below.to_owned());
            } else if !plan.mounts.contains_key(&user.join(below)) && !entry.is_symlink() {
                open.extend(files::list(&entry));
            }
        }
        let names = some_of(written.iter().map(|below| Path::new("~").join(below).display().to_string()), NAMED);
        let is_work = |below: &PathBuf| !below.as_os_str().as_encoded_bytes().starts_with(b".");
        if !written.iter().any(is_work) {
            return (!written.is_empty())
                .then(|| format!("Not kept, as the sandbox's home is not the user's: {names}."));
        }
        self.folder.disable_cleanup(true);
        Some(format!(
            "Not written to the user's home, and not there for the next command: {names}. A copy is in {}. To write \
             there, have the user add the folder (--add-dir), or use access=\"full\".",
            home.display()
        ))
    }
}

/// None for a folder with more in it than a few small plain files.
fn content(folder: &Path) -> Option<Content> {
    let mut content = Content::new();
    for (entry, count) in ignore::WalkBuilder::new(folder).standard_filters(false).build().zip(0..) {
        let entry = entry.ok().filter(|_| count < MOST_HOOKS)?;
        let kind = entry.file_type().filter(|kind| kind.is_dir() || kind.is_file())?;
        if kind.is_file() {
            let bytes = files::load(entry.path(), LARGEST_HOOK).ok()??;
            content.insert(entry.path().strip_prefix(folder).ok()?.to_owned(), bytes);
        }
    }
    Some(content)
}
