//! The sandbox on macOS: a Seatbelt profile that denies all but the plan. Seatbelt cannot put one folder in another's
//! place, so tools are pointed at their private folders by variables.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use base::policy::real_path;
use tokio::process::Command;

use super::Reach;
use super::namespaces::Namespaces;
use super::plan::{Mount, Plan};
use crate::io::environment::Environment;
use crate::io::process;

pub const HAS_NAMESPACES: bool = false;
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
/// `kern.procargs` and `pidinfo`, which must be denied by name, would show other processes' variables, and the rest of
/// `/dev` the user's terminals.
const BASE: &str = r#"(version 1) (deny default)
(allow process-exec process-fork file-map-executable file-read-metadata ipc-posix-sem ipc-posix-shm pseudo-tty)
(allow sysctl-read) (deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(deny process-info-pidinfo) (allow signal process-info* process-info-pidinfo (target same-sandbox))
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom") (subpath "/private/var/select"))
(allow file-read* file-write* file-ioctl (literal "/dev/null") (literal "/dev/zero") (literal "/dev/ptmx")
  (literal "/dev/dtracehelper") (subpath "/dev/fd")
  (require-all (regex #"^/dev/ttys[0-9]+") (extension "com.apple.sandbox.pty")))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow system-socket (socket-domain AF_UNIX))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership") (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.system.notification_center") (global-name "com.apple.logd")
  (global-name "com.apple.PowerManagement.control"))
"#;
const NETWORK: &str = r#"(allow system-socket) (allow network-bind network-inbound (local ip))
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.networkd")
  (global-name "com.apple.SystemConfiguration.configd") (global-name "com.apple.SystemConfiguration.DNSConfiguration"))
"#;
/// The name of a private folder or file, a variable that points a tool there, and the folder below it to point at.
const MOVABLE: &[(&str, &str, Option<&str>)] = &[
    (".cache", "XDG_CACHE_HOME", None),
    (".cache", "GOCACHE", Some("go-build")),
    (".cache", "PIP_CACHE_DIR", Some("pip")),
    (".cache", "YARN_CACHE_FOLDER", Some("yarn")),
    (".cache", "CLANG_MODULE_CACHE_PATH", Some("clang")),
    (".npm", "npm_config_cache", None),
    ("npmrc", "npm_config_userconfig", None),
    (".yarn", "YARN_GLOBAL_FOLDER", None),
    (".bun-install", "BUN_INSTALL_CACHE_DIR", None),
    (".gradle", "GRADLE_USER_HOME", None),
    (".local-state", "XDG_STATE_HOME", None),
    (".cargo-registry", "CARGO_HOME", None),
    ("go-pkg", "GOMODCACHE", Some("mod")),
    (".nuget-packages", "NUGET_PACKAGES", None),
    ("CARGO_TARGET_DIR", "CARGO_TARGET_DIR", None),
];

/// Without a template, Apple's `mktemp` ignores `TMPDIR`. It would fail, and leave a script with an empty path.
const MKTEMP: &str = r#"() { case "$*" in "" | -d | -q | -u | -dq | -qd | -du) set -- "$@" "$TMPDIR/tmp.XXXXXXXXXX" ;; esac; command mktemp "$@"; }"#;

pub fn probe() -> Result<Option<Namespaces>, String> {
    let mut command = process::command(PROGRAM, &Environment::default()).into_std();
    let profile = format!("{BASE}{NETWORK}(allow file-read*)");
    let output = command
        .args(["-p", &profile, "/usr/bin/true"])
        .output()
        .map_err(|error| format!("Seatbelt does not start ({error})"))?;
    let said = String::from_utf8_lossy(&output.stderr);
    output.status.success().then_some(None).ok_or_else(|| format!("Seatbelt refuses the profile ({})", said.trim()))
}

pub fn command(plan: &Plan, cwd: &Path, env: &Environment, reach: Reach) -> io::Result<Command> {
    let mut command = process::unguarded(PROGRAM, env);
    let mut profile = Profile::default();
    // A later rule beats an earlier one, and a folder comes before what is in it.
    for (place, mount) in &plan.mounts {
        match mount {
            // Nothing can stand in for a file here, so git reads the original.
            Mount::Read | Mount::Copy(_) => {
                profile.add("allow file-read*", "subpath", place);
                profile.add("deny file-write*", "subpath", place);
            }
            Mount::Write => profile.add("allow file-read* file-write*", "subpath", place),
            Mount::Hidden | Mount::Denied => profile.add("deny file-read* file-write*", "subpath", place),
            _ => {}
        }
    }
    for (place, mount) in &plan.mounts {
        if let Mount::Private(source) = mount {
            profile.open_private(&real_path(source));
            let moved = MOVABLE.iter().filter(|(name, ..)| source.ends_with(name));
            command
                .envs(moved.map(|(_, name, below)| (name, below.map_or(source.clone(), |below| source.join(below)))));
            if place == Path::new("/tmp") {
                command.env("TMPDIR", source).env("TMPPREFIX", source.join("zsh"));
                command.env("xcrun_db", source.join("xcrun_db")).env("BASH_FUNC_mktemp%%", MKTEMP);
            }
        }
    }
    // Rules go by path, so renaming a folder would carry what is in it out from under them.
    let is_writable = |path: &&Path| path.ancestors().any(|folder| plan.mounts.get(folder) == Some(&Mount::Write));
    let fixed: BTreeSet<&Path> = plan.mounts.keys().flat_map(|place| place.ancestors()).filter(is_writable).collect();
    fixed.into_iter().for_each(|folder| profile.add("deny file-write-unlink", "literal", folder));
    let network = match reach {
        Reach::Nowhere => String::new(),
        Reach::Proxy(port) => {
            format!("(allow system-socket) (allow network-outbound (remote tcp \"localhost:{port}\"))\n")
        }
        Reach::Whole => NETWORK.into(),
    };
    let text = format!("{BASE}{network}{}(allow file-read-metadata)", profile.rules);
    command.current_dir(cwd).args(profile.parameters).arg("-p").arg(text).arg("--");
    Ok(command)
}

/// Paths are parameters, so that none is read as a rule.
#[derive(Default)]
struct Profile {
    rules: String,
    parameters: Vec<String>,
}

impl Profile {
    fn add(&mut self, rule: &str, filter: &str, path: &Path) {
        let name = format!("P{}", self.parameters.len());
        self.rules += &format!("({rule} ({filter} (param \"{name}\")))\n");
        self.parameters.push(format!("-D{name}={}", path.display()));
    }

    /// Tools talk to their own workers over sockets in the temporary folder. The folder must not become a link, which the
    /// next command's rules would follow.
    fn open_private(&mut self, folder: &Path) {
        self.add("allow file-read* file-write*", "subpath", folder);
        self.add("allow network-bind network-inbound network-outbound", "subpath", folder);
        self.add("deny file-write-unlink", "literal", folder);
    }
}
