//! The sandbox on Linux: new namespaces that hold only the plan's mounts, and no capabilities.

use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use base::policy::{Resolved, real_path};
use landlock::{Ruleset, RulesetAttr, Scope};
use tokio::process::Command;

use super::Reach;
use super::namespaces::Namespaces;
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

const ISOLATION: [&str; 4] = ["--unshare-all", "--die-with-parent", "--cap-drop", "ALL"];
const KERNEL_MOUNTS: [&str; 4] = ["--proc", "/proc", "--dev", "/dev"];

/// Starts a sandbox, and takes over its user namespace if the system lets the daemon use that.
pub fn probe() -> Result<Option<Namespaces>, String> {
    let mut command =
        process::command(program().map_err(|error| error.to_string())?, &Environment::default()).into_std();
    command.args(["--ro-bind", "/", "/", "--info-fd", "1"]).args(ISOLATION).args(KERNEL_MOUNTS);
    command.args(["/bin/sh", "-c", "echo ready >&2; read line"]);
    let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = started.map_err(|error| format!("bubblewrap does not start ({error})"))?;
    let mut said = String::new();
    let lines = child.stderr.take().map(|errors| BufReader::new(errors).lines().map_while(Result::ok));
    let is_ready = lines.into_iter().flatten().inspect(|line| said.push_str(line)).any(|line| line == "ready");
    let adopted = child.stdout.take().filter(|_| is_ready).map(|info| Namespaces::adopt(sandboxed_process(info)?));
    // Its input is closed first, which ends it.
    child.wait().ok();
    let adopted = adopted.ok_or_else(|| format!("bubblewrap cannot make its namespaces here ({})", said.trim()))?;
    Ok(adopted.inspect_err(|error| tracing::warn!(%error, "the sandbox's user namespace cannot be entered")).ok())
}

fn sandboxed_process(info: impl Read) -> io::Result<u32> {
    #[derive(serde::Deserialize)]
    struct Info {
        #[serde(rename = "child-pid")]
        process: u32,
    }
    let info: Info = serde::Deserialize::deserialize(&mut serde_json::Deserializer::from_reader(info))?;
    Ok(info.process)
}

pub fn command(plan: &Plan, cwd: &Path, env: &Environment, reach: Reach) -> io::Result<Command> {
    // Bubblewrap is loaded outside the sandbox, so what steers the loader is set only once it is running.
    let (loader, others): (Vec<_>, Vec<_>) = env.iter().partition(|(name, _)| name.starts_with("LD_"));
    let mut command = process::unguarded(program()?, &others.into_iter().collect());
    command.args(loader.into_iter().flat_map(|(name, value)| ["--setenv", name, value]));
    command.env("TMPDIR", "/tmp").args(ISOLATION);
    // A command with a proxy is started inside its session's network, and keeps that.
    command.args((reach != Reach::Nowhere).then_some("--share-net"));
    // Bubblewrap reads the whole table of mounts after each, so those that bring many more come last.
    let is_kernels = |(place, _): &(&PathBuf, _)| ["/proc", "/dev", "/sys"].iter().any(|top| place.starts_with(top));
    let (late, early): (Vec<_>, Vec<_>) = plan.mounts.iter().partition(is_kernels);
    early.into_iter().try_for_each(|(place, mount)| add(plan, place, mount, &mut command))?;
    command.args(KERNEL_MOUNTS);
    late.into_iter().try_for_each(|(place, mount)| add(plan, place, mount, &mut command))?;
    // These had to take the mount points below them first.
    for (place, mount) in &plan.mounts {
        if *mount == Mount::Empty || *mount == Mount::Hidden && place.is_dir() {
            command.arg("--remount-ro").arg(place);
        }
    }
    command.args(["--remount-ro", "/", "--chdir"]).arg(cwd).arg("--");
    if reach == Reach::Whole {
        shut_out_abstract_sockets(&mut command)?;
    }
    Ok(command)
}

fn add(plan: &Plan, place: &Path, mount: &Mount, command: &mut Command) -> io::Result<()> {
    clear_mount_point(plan, place)?;
    fix_folders(plan, place, command);
    match mount {
        Mount::Read => command.arg("--ro-bind").arg(place),
        Mount::Write => command.arg("--bind").arg(place),
        Mount::Private(source) | Mount::Draft(source) | Mount::Layer { merged: source, .. } => {
            command.arg("--bind").arg(source)
        }
        Mount::Copy(source) | Mount::Settings(source) => command.arg("--ro-bind").arg(source),
        Mount::Link(target) => command.arg("--symlink").arg(target),
        Mount::Hidden | Mount::Denied if !place.is_dir() => command.args(["--ro-bind", "/dev/null"]),
        // It lists as empty, and any path below it is refused instead of missing.
        Mount::Denied => command.args(["--perms", "0444", "--tmpfs"]).arg(place).arg("--remount-ro"),
        Mount::Hidden | Mount::Empty => command.arg("--tmpfs"),
    }
    .arg(place);
    Ok(())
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
pub fn program() -> io::Result<PathBuf> {
    let found = process::find("bwrap", &std::env::var("PATH").unwrap_or_else(|_| "/usr/bin".into()));
    found.ok_or_else(|| io::Error::other("bubblewrap (bwrap) is not installed"))
}

/// Bubblewrap creates a mount point wherever links lead, and an earlier command may have left one in a private folder.
fn clear_mount_point(plan: &Plan, place: &Path) -> io::Result<()> {
    let above = place.parent().and_then(|folder| plan.mount_of(folder));
    let Some((folder, Mount::Private(source) | Mount::Layer { upper: source, .. })) = above else { return Ok(()) };
    let point = real_path(source).join(place.strip_prefix(folder).unwrap_or(place));
    Resolved::of(&point).links.first().map_or(Ok(()), std::fs::remove_file)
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
