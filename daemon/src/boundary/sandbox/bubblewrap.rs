//! The sandbox on Linux: new namespaces that hold only the plan's mounts, and no capabilities.

use std::io;
use std::path::{Path, PathBuf};

use base::policy::real_path;
use landlock::{Ruleset, RulesetAttr, Scope};
use tokio::process::Command;

use super::plan::{Mount, Plan};
use crate::io::environment::Environment;
use crate::io::process;

pub const HAS_NAMESPACES: bool = true;
pub const SYSTEM: &[&str] = &[
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/etc",
    "/opt",
    "/sys",
    "/snap",
    "/nix/store",
    "/gnu/store",
    "/run/current-system",
    "/home/linuxbrew/.linuxbrew",
];

const ISOLATION: [&str; 8] =
    ["--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev"];

pub fn probe() -> Result<(), String> {
    let mut command =
        process::command(program().map_err(|error| error.to_string())?, &Environment::default()).into_std();
    let ran = command.args(["--ro-bind", "/", "/"]).args(ISOLATION).args(["/bin/sh", "-c", ":"]).output();
    let output = ran.map_err(|error| format!("bubblewrap does not start ({error})"))?;
    let said = String::from_utf8_lossy(&output.stderr);
    if output.status.success() {
        Ok(())
    } else {
        Err(format!("bubblewrap cannot make its namespaces here ({})", said.trim()))
    }
}

pub fn command(plan: &Plan, cwd: &Path, env: &Environment) -> io::Result<Command> {
    // Bubblewrap is loaded outside the sandbox, so what steers the loader is set only once it is running.
    let (loader, others): (Vec<_>, Vec<_>) = env.iter().partition(|(name, _)| name.starts_with("LD_"));
    let mut command = process::unguarded(program()?, &others.into_iter().collect());
    command.args(loader.into_iter().flat_map(|(name, value)| ["--setenv", name, value]));
    command.env("TMPDIR", "/tmp").args(ISOLATION).args(plan.network.then_some("--share-net"));
    for (place, mount) in &plan.mounts {
        check_mount_point(plan, place)?;
        fix_folders(plan, place, &mut command);
        match mount {
            Mount::Read => command.arg("--ro-bind").arg(place),
            Mount::Write => command.arg("--bind").arg(place),
            Mount::Private(source) => command.arg("--bind").arg(source),
            Mount::Copy(source) => command.arg("--ro-bind").arg(source),
            Mount::Link(target) => command.arg("--symlink").arg(target),
            Mount::Hidden | Mount::Denied if !place.is_dir() => command.args(["--ro-bind", "/dev/null"]),
            // It lists as empty, and any path below it is refused instead of missing.
            Mount::Denied => command.args(["--perms", "0444", "--tmpfs"]).arg(place).arg("--remount-ro"),
            Mount::Hidden | Mount::Scratch => command.arg("--tmpfs"),
        }
        .arg(place);
    }
    command.args(["--remount-ro", "/", "--chdir"]).arg(cwd).arg("--");
    if plan.network {
        shut_out_abstract_sockets(&mut command)?;
    }
    Ok(command)
}

/// A folder with a mount on it cannot be renamed. These mounts go beneath the one that commands see, as moving a file
/// from one mount to another would fail.
fn fix_folders(plan: &Plan, place: &Path, command: &mut Command) {
    let is_in_place =
        |folder: &&PathBuf| folder.ancestors().find(|above| plan.mounts.contains_key(*above)) == Some(place);
    let folders: Vec<&Path> = plan.fixed.iter().filter(is_in_place).map(AsRef::as_ref).collect();
    if !folders.is_empty() {
        for folder in [place].into_iter().chain(folders) {
            command.arg("--ro-bind").arg(folder).arg(folder);
        }
    }
}

/// By the daemon's own path, not the session's.
fn program() -> io::Result<PathBuf> {
    let found = process::find("bwrap", &std::env::var("PATH").unwrap_or_else(|_| "/usr/bin".into()));
    found.ok_or_else(|| io::Error::other("bubblewrap (bwrap) is not installed"))
}

/// Bubblewrap creates a mount point wherever links lead, and an earlier command may have left some in a private folder.
fn check_mount_point(plan: &Plan, place: &Path) -> io::Result<()> {
    let above = place.ancestors().skip(1).find_map(|folder| plan.mounts.get_key_value(folder));
    let Some((folder, Mount::Private(source))) = above else { return Ok(()) };
    let point = real_path(source).join(place.strip_prefix(folder).unwrap_or(place));
    match real_path(&point) == point {
        true => Ok(()),
        false => {
            Err(io::Error::other(format!("a link is in the way of {}; remove {}", place.display(), source.display())))
        }
    }
}

/// Sockets without a path, such as X11's, come with the network. Before Linux 6.12 this has no effect.
#[expect(unsafe_code, reason = "the limit must be set between fork and exec")]
fn shut_out_abstract_sockets(command: &mut Command) -> io::Result<()> {
    let ruleset = Ruleset::default().scope(Scope::AbstractUnixSocket).and_then(Ruleset::create);
    let mut ruleset = Some(ruleset.map_err(io::Error::other)?);
    let restrict = move || match ruleset.take().map(landlock::RulesetCreated::restrict_self) {
        Some(Ok(_)) => Ok(()),
        _ => Err(io::Error::last_os_error()),
    };
    // SAFETY: the closure makes system calls on a descriptor that is already open, and neither allocates nor locks.
    unsafe { command.pre_exec(restrict) };
    Ok(())
}
