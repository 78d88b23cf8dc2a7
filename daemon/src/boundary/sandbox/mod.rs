//! Confines a command to its project. What it may reach is one list of mounts, which each system's sandbox enforces.

mod denied;
mod git;
#[cfg(target_os = "linux")]
#[path = "bubblewrap.rs"]
mod native;
#[cfg(target_os = "macos")]
#[path = "seatbelt.rs"]
mod native;
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
#[path = "unsupported.rs"]
mod native;
mod plan;
mod reserved;
mod toolchains;

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use base::policy::{Denied, Paths};
use tokio::process::Command;

use self::plan::Plan;
pub use self::reserved::{Reservation, is_placeholder};
use crate::io::environment::Environment;
use crate::io::files;

/// Whether a confined command has mounts and processes of its own. Then it has its own `/tmp`, and all that it starts
/// ends with its shell, and with the daemon.
pub const HAS_NAMESPACES: bool = native::HAS_NAMESPACES;

/// What a command prints when it runs into the sandbox's walls.
const SIGNS: &[&str] = &[
    "read-only file system",
    "erofs",
    "operation not permitted",
    "permission denied",
    "resource busy",
    "network is unreachable",
    "enetunreach",
    "could not resolve",
    "couldn't resolve",
    "name resolution",
    "eai_again",
    "enotfound",
    "connection refused",
    "econnrefused",
    "failed to connect",
    "cannot connect",
    "failed to sign",
];

/// Variables that name the user's sockets and displays.
const SOCKET_VARIABLES: &[&str] = &[
    "SSH_AUTH_SOCK",
    "GPG_AGENT_INFO",
    "DBUS_SESSION_BUS_ADDRESS",
    "XDG_RUNTIME_DIR",
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
];

#[derive(Default)]
pub struct Sandbox {
    /// Holds each project's private tool caches.
    caches: PathBuf,
    works: AtomicBool,
    git_configs: git::Reader,
}

/// What a session's commands may reach. All paths are real.
pub struct Limits {
    pub paths: Paths,
    pub read_only: bool,
    /// From the config.
    pub readable: Vec<PathBuf>,
    pub writable: Vec<PathBuf>,
    /// From deny rules.
    pub unreadable: Denied,
    pub unwritable: Denied,
    /// It is filled by [`Self::closed`].
    pub closed: OnceLock<BTreeSet<PathBuf>>,
    /// The session's own temporary folder.
    pub temporary: PathBuf,
}

impl Sandbox {
    pub fn new(home: &Path) -> Self {
        Self { caches: home.join("cache").join("sandbox"), ..Self::default() }
    }

    /// Why commands cannot be confined here. It is tried until it works, so mending it needs no restart.
    pub fn problem(&self) -> Option<String> {
        let problem = if self.works.load(Ordering::Relaxed) { None } else { native::probe().err() };
        self.works.store(problem.is_none(), Ordering::Relaxed);
        problem
    }

    /// The start of a command line that runs the rest confined. Keep the reservation until all of that has ended.
    pub fn confine(
        &self,
        limits: &Limits,
        cwd: &Path,
        env: &Environment,
        network: bool,
    ) -> io::Result<(Command, Reservation)> {
        let project = &limits.paths.project;
        let caches = self.caches.join(files::name_for(&project.main));
        files::private_folder(&caches)?;
        files::private_folder(&limits.temporary)?;
        let reservation = Reservation::new(project, HAS_NAMESPACES && !limits.read_only);
        let plan = Plan::new(limits, &git::needs(&self.git_configs, limits, env), &caches, env, network)?;
        let env = env.iter().filter(|(name, _)| !SOCKET_VARIABLES.contains(name)).collect();
        Ok((native::command(&plan, cwd, &env)?, reservation))
    }
}

/// Tells the model how to ask, if a confined command looks as if it was stopped.
pub fn advice(output: &str, failed: bool, network: bool) -> Option<&'static str> {
    let output = output.to_lowercase();
    let is_unexplained =
        failed && (output.trim().is_empty() || output.contains("no such file") || output.contains("not found"));
    let advice = match network {
        true => {
            "This ran in the sandbox, which keeps it to the project. If that is why it failed, ask with access=\"full\"."
        }
        false => {
            "This ran in the sandbox, without network and kept to the project. If that is why it failed, run it again \
             with access=\"network\", or with access=\"full\" for other files; the user is asked."
        }
    };
    (is_unexplained || SIGNS.iter().any(|sign| output.contains(sign))).then_some(advice)
}
