//! The sandbox on macOS: a Seatbelt profile that denies all but the plan. Seatbelt cannot put one folder in another's
//! place, so tools are pointed at their private folders by variables.

use std::io;
use std::path::Path;

use base::policy::resolve;
use tokio::process::Command;

use super::plan::{Mount, Plan};
use crate::environment::Environment;
use crate::process;

pub const NEEDS_PLACEHOLDERS: bool = false;
pub const SYSTEM: &[&str] = &[
    "/usr",
    "/bin",
    "/sbin",
    "/opt",
    "/System",
    "/Library",
    "/Applications",
    "/private/etc",
    "/private/var/db",
    "/nix/store",
];

const PROGRAM: &str = "/usr/bin/sandbox-exec";
const BASE: &str = r#"(version 1) (deny default)
(allow process-exec process-fork sysctl-read file-read-metadata ipc-posix-sem ipc-posix-shm pseudo-tty)
(allow signal process-info* (target same-sandbox))
(allow file-read* (literal "/") (subpath "/dev") (subpath "/private/var/select"))
(allow file-write* (literal "/dev/null") (subpath "/dev/fd"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
"#;
const NETWORK: &str = r#"(allow system-socket) (allow network-bind network-inbound (local ip))
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration"))
"#;
/// The end of a path, and the variable that moves it.
const MOVABLE: [(&str, &str); 4] =
    [("tmp", "TMPDIR"), (".cache", "XDG_CACHE_HOME"), (".npm", "npm_config_cache"), (".gradle", "GRADLE_USER_HOME")];

pub fn probe() -> Result<(), String> {
    let mut command = process::command(PROGRAM, &Environment::default()).into_std();
    let profile = format!("{BASE}{NETWORK}(allow file-read*)");
    let output = command
        .args(["-p", &profile, "/usr/bin/true"])
        .output()
        .map_err(|error| format!("Seatbelt does not start ({error})"))?;
    let said = String::from_utf8_lossy(&output.stderr);
    output.status.success().then_some(()).ok_or_else(|| format!("Seatbelt refuses the profile ({})", said.trim()))
}

pub fn command(plan: &Plan, cwd: &Path, env: &Environment) -> io::Result<Command> {
    let mut command = process::command(PROGRAM, env);
    let mut profile = format!("{BASE}{}", if plan.network { NETWORK } else { "" });
    let mut private = String::new();
    for (index, (place, mount)) in plan.mounts.iter().enumerate() {
        // Paths are parameters, so that none is read as profile. A later rule beats an earlier one.
        let filter = format!("(subpath (param \"P{index}\"))");
        let mut path = place.clone();
        match mount {
            Mount::Read => profile += &format!("(allow file-read* {filter}) (deny file-write* {filter})\n"),
            Mount::Write => {
                profile += &format!(
                    "(allow file-read* file-write* {filter}) (deny file-write-unlink (literal (param \"P{index}\")))\n"
                );
            }
            Mount::Hidden => profile += &format!("(deny file-read-data file-write* {filter})\n"),
            Mount::Private(source) => {
                path = resolve(source, source);
                private += &format!("(allow file-read* file-write* {filter})\n");
                command.envs(MOVABLE.iter().filter(|(end, _)| place.ends_with(end)).map(|(_, name)| (name, source)));
            }
            Mount::Scratch | Mount::Link(_) => continue,
        }
        command.arg(format!("-DP{index}={}", path.display()));
    }
    command.current_dir(cwd).arg("-p").arg(profile + &private).arg("--");
    Ok(command)
}
