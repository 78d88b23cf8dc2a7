//! Stand-ins that one command may write, for places where a refusal would break everyday tools: the home, git's config
//! and husky's hooks. Afterwards, what it wrote there is kept if that is safe, and otherwise named.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use base::text::some_of;
use tempfile::TempDir;

use super::HAS_NAMESPACES;
use super::confinement::Report;
use super::git::ConfigDraft;
use super::plan::{Mount, Plan};
use super::reserved::Reservation;
use crate::io::files;

/// How many paths a note names.
const NAMED: usize = 6;
/// The folder beside a repository's config in which commands see their copy.
const CONFIG_FOLDER: &str = "horon";
const MOST_HOOKS: usize = 100;
const LARGEST_HOOK: u64 = 256 << 10;

/// Each file of a folder, by its path below it.
type Content = BTreeMap<PathBuf, Vec<u8>>;

pub struct Drafts {
    folder: TempDir,
    configs: Vec<ConfigDraft>,
    hooks: Option<(PathBuf, Content)>,
    /// What the model has been told of the home.
    named: BTreeSet<PathBuf>,
}

impl Drafts {
    pub fn new(spool: &Path) -> io::Result<Self> {
        files::private_folder(spool)?;
        let folder = tempfile::Builder::new().prefix("command-").tempdir_in(base::policy::real_path(spool))?;
        files::private_folder(&folder.path().join("home"))?;
        Ok(Self { folder, configs: Vec::new(), hooks: None, named: BTreeSet::new() })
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

    /// Git replaces its config by renaming, which a mount forbids, but it follows a link first. This gives a link that must
    /// be mounted in the config's place. It is relative, so that a copy of the project has a config of its own.
    pub fn of_config(
        &mut self,
        config: &Path,
        plan: &mut Plan,
        reservation: &mut Reservation,
    ) -> io::Result<Option<PathBuf>> {
        let place = config.with_file_name(CONFIG_FOLDER);
        reservation.hold(&place);
        let folder = self.folder.path().join(format!("git-{}", self.configs.len()));
        if !place.is_dir() || place.is_symlink() {
            return Ok(None);
        }
        let Some(draft) = ConfigDraft::new(config, &folder)? else { return Ok(None) };
        let link = folder.with_extension("link");
        files::link_file(Path::new(CONFIG_FOLDER).join("config"), &link)?;
        plan.mounts.remove(config);
        plan.mounts.insert(place, Mount::Draft(folder));
        self.configs.push(draft);
        Ok(Some(link))
    }

    /// Husky writes its hooks anew at each install, and fails the install if it cannot.
    pub fn of_husky(&mut self, root: &Path, plan: &mut Plan) -> io::Result<()> {
        let husky = root.join(".husky");
        // A copy would show what a deny rule has closed.
        if !HAS_NAMESPACES || !plan.guards(&husky) || plan.below(&husky).count() > 1 {
            return Ok(());
        }
        let generated = Some(husky.join("_")).filter(|folder| folder.is_dir() && !folder.is_symlink());
        let hooks = generated.as_ref().unwrap_or(&husky);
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

    /// Gives what the model must be told. While a part of the command `is_running`, no folder that it can swap is entered.
    pub fn settle(&mut self, report: &Report, is_running: bool) -> Vec<String> {
        let Report { plan, user, env, cwd, .. } = report;
        let mut notes: Vec<String> = self.configs.iter_mut().filter_map(|draft| draft.settle(cwd, env)).collect();
        let hooks = self.hooks.as_ref().filter(|_| !is_running);
        notes.extend(hooks.and_then(|(place, before)| self.settle_hooks(place, before)));
        notes.extend(user.as_ref().and_then(|user| self.settle_home(plan, user, is_running)));
        notes
    }

    fn settle_hooks(&self, place: &Path, before: &Content) -> Option<String> {
        (content(&self.folder.path().join("hooks")).as_ref() != Some(before)).then(|| {
            let place = place.display();
            format!(
                "The changes in {place} were not kept, as hooks run outside the sandbox. They need access=\"full\"."
            )
        })
    }

    fn settle_home(&mut self, plan: &Plan, user: &Path, is_running: bool) -> Option<String> {
        let home = self.home();
        let mut written = BTreeSet::new();
        let mut open = files::list(&home);
        while let Some(entry) = open.pop() {
            let below = entry.strip_prefix(&home).unwrap_or(&entry);
            // The sandbox itself has made the way to each mount.
            if !plan.leads_to_mount(&user.join(below)) {
                written.extend(self.named.insert(below.to_owned()).then(|| below.to_owned()));
            } else if !is_running && !plan.mounts.contains_key(&user.join(below)) && !entry.is_symlink() {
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
