//! Confines a command to its project. What it may reach is one list of mounts, which each system's sandbox enforces, and
//! its way to the network is a proxy.

mod confinement;
mod denied;
mod drafts;
mod enclosure;
mod git;
mod hints;
mod installations;
mod layers;
mod loopback;
#[cfg(target_os = "linux")]
mod namespaces;
#[cfg(not(target_os = "linux"))]
#[path = "no_namespaces.rs"]
mod namespaces;
#[cfg(target_os = "linux")]
#[path = "bubblewrap.rs"]
mod native;
#[cfg(target_os = "macos")]
#[path = "seatbelt/mod.rs"]
mod native;
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
#[path = "unsupported.rs"]
mod native;
mod plan;
mod protected;
mod remedy;
mod reserved;
#[cfg(all(test, target_os = "linux"))]
#[expect(dead_code, reason = "only its text is tested here")]
mod seatbelt;
mod settings;
mod start;
mod tool_folders;
mod toolchains;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{OnceLock, Weak};

use base::catalog::skill_places;
use base::policy::{Denied, Paths, resolve};
use parking_lot::Mutex;

pub use self::confinement::{Confinement, EarlyExit, Report};
pub use self::enclosure::Enclosure;
pub use self::hints::Ran;
use self::layers::Layers;
pub use self::loopback::{Forward, Loopback, Proxying};
use self::namespaces::Namespaces;
use self::plan::{Inputs, Plan};
pub use self::protected::repositories_inside;
pub use self::reserved::is_placeholder;
pub use self::start::{Network, Request};
use crate::io::environment::Environment;

/// Whether a confined command has mounts and processes of its own. Then it has its own `/tmp`, and all that it starts
/// ends with its sandbox, and with the daemon.
pub const HAS_NAMESPACES: bool = native::HAS_NAMESPACES;

#[derive(Default)]
pub struct Sandbox {
    /// It is set once the sandbox is known to work, and is None where commands can share no namespaces.
    namespaces: OnceLock<Option<Namespaces>>,
    /// By the project's folder of private caches.
    layers: Mutex<HashMap<PathBuf, Weak<Layers>>>,
    git_configs: git::Reader,
}

/// What a session's commands may reach. All paths are real.
pub struct Limits {
    pub paths: Paths,
    /// From the config, and the session's added folders. [`Self::all_readable`] has the places of skills too.
    pub readable: Vec<PathBuf>,
    pub writable: Vec<PathBuf>,
    pub skills: SkillPlaces,
    /// From deny rules.
    pub unreadable: Denied,
    pub unwritable: Denied,
    /// It is filled by [`Self::closed`].
    pub closed: OnceLock<BTreeSet<PathBuf>>,
    /// The session's own temporary folder.
    pub temporary: PathBuf,
    /// It holds the project's private tool folders.
    pub caches: PathBuf,
}

/// The places outside the project in which skills lie. Finding them follows every skill's link, so that is left until a
/// command runs or a path outside the project is judged.
pub struct SkillPlaces {
    /// Horon's.
    home: PathBuf,
    claude_variable: Option<String>,
    found: OnceLock<Vec<PathBuf>>,
}

impl SkillPlaces {
    pub fn new(home: &Path, env: &Environment) -> Self {
        let claude_variable = env.get("CLAUDE_CONFIG_DIR").map(Into::into);
        Self { home: home.into(), claude_variable, found: OnceLock::new() }
    }
}

/// How much of the network a confined command has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Reach {
    Nowhere,
    /// What the proxy on this port lets through.
    Proxy(u16),
    Whole,
}

impl Sandbox {
    /// Why commands cannot be confined here. It is tried until it works, so mending it needs no restart.
    pub fn problem(&self) -> Option<String> {
        if self.namespaces.get().is_some() {
            return None;
        }
        native::probe().map(|namespaces| self.namespaces.get_or_init(|| namespaces)).err()
    }

    /// The hooks that lie where commands can write.
    pub fn hooks(&self, limits: &Limits, env: &Environment) -> BTreeSet<PathBuf> {
        git::needs(&self.git_configs, limits, env).hooks
    }

    /// Whether any command could print all that is at a real path.
    pub fn shows(&self, limits: &Limits, env: &Environment, path: &Path) -> bool {
        let folders = tool_folders::find(limits, env);
        let inputs = Inputs {
            limits,
            env,
            git: &git::needs(&self.git_configs, limits, env),
            read_only: true,
            fills_stores: false,
            home: PathBuf::new(),
            tool_folders: folders.iter().map(|folder| (folder, folder.lent.clone())).collect(),
            stand_ins: settings::stand_ins(limits, env, None).into_iter().map(|(it, _)| (it, PathBuf::new())).collect(),
            run_later: Vec::new(),
        };
        Plan::new(&inputs).is_ok_and(|plan| plan.shows_whole(path))
    }
}

impl Limits {
    /// The folders outside the project that are opened only for reading.
    pub fn all_readable(&self) -> impl Iterator<Item = &PathBuf> {
        let SkillPlaces { home, claude_variable, found } = &self.skills;
        let skills = found.get_or_init(|| skill_places(&self.paths, home, claude_variable.as_deref()));
        self.readable.iter().chain(skills)
    }

    /// The project, and the folders outside it that are opened for writing.
    pub fn all_writable(&self) -> impl Iterator<Item = &PathBuf> {
        self.writable.iter().chain([&self.paths.project.root])
    }

    /// Where a file really is that commands have written in one of the person's tool folders.
    pub fn in_private_folder(&self, env: &Environment, path: &Path) -> Option<PathBuf> {
        let folders = tool_folders::find(self, env);
        let mut places =
            folders.iter().rev().filter_map(|it| Some(it.private.join(path.strip_prefix(&it.place).ok()?)));
        places.find(|place| place.is_file() || place.is_dir() && !path.exists()).map(|place| resolve(path, &place))
    }
}

/// The shell commands that mend a [problem](Sandbox::problem).
pub fn steps(problem: &str) -> Vec<String> {
    #[cfg(target_os = "linux")]
    let program = native::program().ok();
    #[cfg(not(target_os = "linux"))]
    let program: Option<PathBuf> = None;
    remedy::steps(problem, program.as_deref())
}
