//! Where a path really leads, and what kind of place that is. The file tools and the sandbox both go by this.

use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf, Prefix};
use std::sync::OnceLock;

use super::Project;

/// As many as an operating system follows.
const MOST_LINKS: usize = 40;

/// Below the user's home: where keys, tokens and logins are kept.
const KEY_PLACES: &[&str] = &[
    ".ssh",
    ".gnupg",
    ".aws",
    ".azure",
    ".kube",
    ".docker",
    ".netrc",
    ".npmrc",
    ".pypirc",
    ".pgpass",
    ".git-credentials",
    ".password-store",
    ".vault-token",
    ".mozilla",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".claude.json",
    ".claude.json.backup",
    ".claude/.credentials.json",
    ".claude/backups",
    ".codex/.credentials.json",
    ".codex/auth.json",
    ".config/gcloud",
    ".config/gh",
    ".config/git/credentials",
    ".config/op",
    ".config/rclone",
    ".config/chromium",
    ".config/google-chrome",
    ".local/share/keyrings",
    ".local/share/opencode/auth.json",
    ".local/share/opencode/mcp-auth.json",
    "Library/Keychains",
    "Library/Cookies",
    "Library/Application Support/Firefox",
    "Library/Application Support/Google/Chrome",
    "_netrc",
    "AppData/Local/Google/Chrome/User Data",
    "AppData/Local/Microsoft/Credentials",
    "AppData/Local/Microsoft/Edge/User Data",
    "AppData/Roaming/GitHub CLI",
    "AppData/Roaming/Microsoft/Credentials",
    "AppData/Roaming/Microsoft/Protect",
    "AppData/Roaming/Mozilla",
    "AppData/Roaming/gcloud",
    "AppData/Roaming/gnupg",
    "AppData/Roaming/rclone",
];

/// What these say is run later and outside the sandbox: by git, a shell, an editor, Horon or another agent.
pub const RUN_LATER: &[&str] = &[
    ".git",
    ".horon",
    ".envrc",
    ".mcp.json",
    ".agents",
    ".claude",
    ".codex",
    ".vscode",
    ".idea",
    ".husky",
    ".githooks",
];

const SYSTEM_KEY_PLACES: &[&str] =
    &["/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssh", "/etc/ssl/private"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Zone {
    Project,
    /// In the project, but a change there would lift a rule, or make something run later outside the sandbox.
    Protected,
    /// Horon's own, and there to be read: skills, and a session's spooled output.
    Lent,
    /// Keys, sockets and Horon's home.
    Hidden,
    Outside,
}

/// All paths are real.
#[derive(Clone, Debug)]
pub struct Paths {
    pub project: Project,
    pub user: Option<PathBuf>,
    /// Horon's home and the places of the user's sockets, as they were named.
    private: Vec<PathBuf>,
    /// They are found at the first need, as a request to the model has none.
    hidden: OnceLock<Vec<PathBuf>>,
    pub lent: Vec<PathBuf>,
    /// The files of other agents whose deny rules hold here.
    pub settings: Vec<PathBuf>,
    /// The folders outside the project that commands can write.
    pub writable: Vec<PathBuf>,
}

impl Paths {
    /// `private` is Horon's home and the places of the user's sockets.
    pub fn new(project: Project, user: Option<&Path>, private: &[&Path], lent: &[&Path]) -> Self {
        let real = |path: &Path| resolve(&project.root, path);
        let user = user.map(real);
        let lent = lent.iter().copied().map(real).collect();
        let private = private.iter().map(PathBuf::from).collect();
        Self { private, hidden: OnceLock::new(), lent, user, project, settings: Vec::new(), writable: Vec::new() }
    }

    /// The places of keys and sockets, and Horon's home.
    pub fn hidden(&self) -> &[PathBuf] {
        self.hidden.get_or_init(|| {
            let root = &self.project.root;
            let users = self.user.iter().flat_map(|user| key_places(user));
            let systems = SYSTEM_KEY_PLACES.iter().map(PathBuf::from);
            let private = self.private.iter().map(|path| resolve(root, path));
            // Whoever opens a project in such a place means to show that much of it.
            users.chain(systems).chain(private).filter(|hidden| !root.starts_with(hidden)).collect()
        })
    }

    /// The real path of a place that a rule or the config opens. It fails with the link on the way that a command could
    /// have made, here or in another repository: following that would let the command choose what is opened.
    pub fn granted(&self, path: &Path) -> Result<PathBuf, PathBuf> {
        let is_repository = |folder: &Path| Some(folder) != self.user.as_deref() && folder.join(".git").exists();
        let is_changeable = |link: &PathBuf| {
            [&self.project.root].into_iter().chain(&self.writable).any(|folder| link.starts_with(folder))
                || link.ancestors().skip(1).any(is_repository)
        };
        let path = self.project.root.join(path);
        let mut links = Vec::new();
        follow(PathBuf::new(), &path, &mut links);
        links.into_iter().find(is_changeable).map_or_else(|| Ok(resolve(&self.project.root, &path)), Err)
    }

    pub fn zone(&self, path: &Path) -> Zone {
        match path.strip_prefix(&self.project.root) {
            _ if self.lent.iter().any(|folder| path.starts_with(folder)) => Zone::Lent,
            _ if self.hidden_places().any(|place| path.starts_with(place)) => Zone::Hidden,
            _ if self.settings.iter().any(|file| file == path) => Zone::Protected,
            Ok(below) if runs_later(below) => Zone::Protected,
            Ok(_) => Zone::Project,
            Err(_) => Zone::Outside,
        }
    }

    /// Where the hidden zone begins.
    pub fn hidden_places(&self) -> impl Iterator<Item = &Path> {
        self.hidden().iter().map(PathBuf::as_path).chain([Path::new("/proc")])
    }
}

/// Where [`KEY_PLACES`] lead in this home. Most homes lack most of them, so a missing folder is asked about only once.
fn key_places(user: &Path) -> Vec<PathBuf> {
    let top = |place: &'static str| place.split_once('/').map_or(place, |(top, _)| top);
    let mut places = Vec::new();
    for group in KEY_PLACES.chunk_by(|one, next| top(one) == top(next)) {
        let is_missing = group.len() > 1
            && user.join(top(group[0])).symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound);
        let real = |place: &&str| if is_missing { user.join(place) } else { resolve_below(user, Path::new(place)) };
        places.extend(group.iter().map(real));
    }
    places
}

/// Whether a path below a folder that is worked on leads into one of [`RUN_LATER`].
pub fn runs_later(below: &Path) -> bool {
    below.iter().any(|name| {
        // Some file systems take `.GIT`, `.git.` and `.git:stream` for the same.
        let name = name.to_string_lossy();
        let bare = name.split(':').next().unwrap_or_default().trim_end_matches(['.', ' ']);
        RUN_LATER.iter().any(|special| bare.eq_ignore_ascii_case(special))
    })
}

/// Replaces a leading `~` with the user's home.
pub fn expand_home(path: &str, user: Option<&Path>) -> PathBuf {
    match (Path::new(path).strip_prefix("~"), user) {
        (Ok(below), Some(user)) => user.join(below),
        _ => path.into(),
    }
}

/// The absolute path without links, whether or not it exists: a link to nothing leads where a write would land.
pub fn resolve(cwd: &Path, path: &Path) -> PathBuf {
    let path = cwd.join(path);
    // Merely looking at a share makes Windows sign in to its host.
    let start = path.components().next();
    if is_share(start) && start != cwd.components().next() {
        return path;
    }
    // Linux gives a name as it was asked for, so following the links is all that there is to do.
    if cfg!(target_os = "linux") && path.is_absolute() {
        return resolve_below(Path::new(""), &path);
    }
    dunce::canonicalize(&path).unwrap_or_else(|_| {
        let found = resolve_below(Path::new(""), &path);
        if found.is_absolute() { as_spelled_on_disk(found) } else { found }
    })
}

/// The same for a path that is absolute already.
pub fn real_path(path: &Path) -> PathBuf {
    resolve(path, path)
}

/// How the system gets from an absolute path to a file.
pub struct Resolved {
    /// Each link on the way, by the real path of the link itself.
    pub links: Vec<PathBuf>,
    pub end: PathBuf,
}

impl Resolved {
    pub fn of(path: &Path) -> Self {
        let mut links = Vec::new();
        let end = follow(PathBuf::new(), path, &mut links);
        // A folder may answer to other spellings than the listed one.
        Self { links, end: if cfg!(target_os = "linux") { end } else { real_path(&end) } }
    }
}

fn is_share(start: Option<Component<'_>>) -> bool {
    matches!(start, Some(Component::Prefix(prefix)) if !matches!(prefix.kind(), Prefix::Disk(_) | Prefix::VerbatimDisk(_)))
}

/// A folder may answer to other names, such as `.SSH` or `GIT~1`. This gives the part that exists its own.
fn as_spelled_on_disk(path: PathBuf) -> PathBuf {
    let respelled = |folder: &Path| Some(dunce::canonicalize(folder).ok()?.join(path.strip_prefix(folder).ok()?));
    path.ancestors().skip(1).find_map(respelled).unwrap_or(path)
}

/// The same, below a folder that is real already.
fn resolve_below(real: &Path, path: &Path) -> PathBuf {
    let mut links = Vec::new();
    let found = follow(real.to_owned(), path, &mut links);
    // What is left unresolved must not pass for a place in the project.
    if links.len() == MOST_LINKS {
        Path::new("/proc/too-many-links").to_owned()
    } else {
        dunce::simplified(&found).to_owned()
    }
}

/// Walks a path from a real folder, and notes each link that it follows.
fn follow(mut real: PathBuf, path: &Path, links: &mut Vec<PathBuf>) -> PathBuf {
    // How many of the last names do not exist. Nothing below them can be a link.
    let mut missing = 0_usize;
    for component in path.components() {
        match component {
            Component::Prefix(_) | Component::RootDir => real.push(component),
            Component::CurDir => {}
            Component::ParentDir => {
                real.pop();
                missing = missing.saturating_sub(1);
            }
            Component::Normal(name) if missing > 0 => {
                real.push(name);
                missing += 1;
            }
            Component::Normal(name) => {
                real.push(name);
                match real.read_link() {
                    Ok(target) if links.len() < MOST_LINKS => {
                        links.push(real.clone());
                        real.pop();
                        real = follow(real, &target, links);
                    }
                    Err(error) if error.kind() == ErrorKind::NotFound => missing = 1,
                    _ => {}
                }
            }
        }
    }
    real
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_path_is_judged_by_where_it_leads() {
        let folder = tempfile::tempdir().unwrap();
        let user = dunce::canonicalize(folder.path()).unwrap();
        let root = user.join("project");
        let home = user.join(".horon-agent");
        std::fs::create_dir(&root).unwrap();
        for (link, target) in
            [("out", ".."), ("dangling", "../new"), ("keys", "../.ssh"), ("loop", "loop"), ("h", ".git/hooks")]
        {
            symlink(target, root.join(link)).unwrap();
        }
        let project = Project { root: root.clone(), main: root.clone(), git: None };
        let paths = Paths::new(project, Some(&user), &[&home], &[&home.join("skills")]);
        for (path, zone) in [
            ("new/deep/a.txt", Zone::Project),
            ("out/project/.gitignore", Zone::Project),
            ("missing/../../a", Zone::Outside),
            ("missing/../out/a", Zone::Outside),
            ("missing/too/../../keys/id", Zone::Hidden),
            ("../project-two/a", Zone::Outside),
            ("dangling", Zone::Outside),
            ("h/pre-commit", Zone::Protected),
            ("sub/.GIT/config", Zone::Protected),
            (".git./hooks/a", Zone::Protected),
            (".git::$INDEX_ALLOCATION/config", Zone::Protected),
            (".horon/config.toml", Zone::Protected),
            ("web/.vscode/tasks.json", Zone::Protected),
            (".claude/settings.local.json", Zone::Protected),
            (".envrc", Zone::Protected),
            (".envrc.example", Zone::Project),
            ("keys/id", Zone::Hidden),
            ("loop/a", Zone::Hidden),
            ("../.claude.json", Zone::Hidden),
            ("../.claude/.credentials.json", Zone::Hidden),
            ("../.claude/skills/a/SKILL.md", Zone::Outside),
            ("../.codex/auth.json", Zone::Hidden),
            ("../.local/share/opencode/auth.json", Zone::Hidden),
            ("../.local/share/opencode/mcp-auth.json", Zone::Hidden),
            ("../.horon-agent/config.toml", Zone::Hidden),
            ("../.horon-agent/skills/a/SKILL.md", Zone::Lent),
        ] {
            assert_eq!(paths.zone(&resolve(&root, Path::new(path))), zone, "{path}");
        }
    }
}
