//! The sandbox on macOS: a Seatbelt profile that denies all but the plan. Seatbelt cannot put one folder in another's
//! place, so tools are pointed at their private folders by variables.

#[cfg(test)]
mod tests;
mod variables;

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
const BASE: &str = include_str!("base.sb");
/// Apple's curl, Go and others have a system service check certificates, and some tools stop if they cannot read the
/// network's settings. The keychain's service stays shut.
const ANY_NETWORK: &str = r#"(allow system-socket)
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.TrustEvaluationAgent")
  (global-name "com.apple.SystemConfiguration.configd"))
"#;
/// Looking a name up is a way out of its own, so it comes only with the whole network.
const WHOLE_NETWORK: &str = r#"(allow network-bind network-inbound (local ip))
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name "com.apple.networkd") (global-name "com.apple.SystemConfiguration.DNSConfiguration"))
"#;
/// A later rule beats an earlier one. `F_MAKECOMPRESSED` and `F_TRANSFEREXTENTS` change a file that is open only for
/// reading, and no rule on writing covers them.
const LAST: &str = r#"(allow file-read-metadata)
(deny mach-lookup (xpc-service-name-prefix ""))
(deny system-fcntl (fcntl-command 80 110))
"#;

/// The profile that is tried has every kind of rule, so that none is first refused in a command.
pub fn probe() -> Result<Option<Namespaces>, String> {
    let mut command = process::command(PROGRAM, &Environment::default()).into_std();
    let profile = format!("{BASE}{}{WHOLE_NETWORK}(allow file-read*)\n{LAST}", network(Reach::Proxy(1)));
    let output = command
        .args(["-p", &profile, "/usr/bin/true"])
        .output()
        .map_err(|error| format!("Seatbelt does not start ({error})"))?;
    let said = String::from_utf8_lossy(&output.stderr);
    output.status.success().then_some(None).ok_or_else(|| format!("Seatbelt refuses the profile ({})", said.trim()))
}

pub fn command(plan: &Plan, cwd: &Path, env: &Environment, reach: Reach) -> io::Result<Command> {
    let Files { rules, parameters } = Files::of(plan);
    let mut command = process::unguarded(PROGRAM, env);
    command.envs(variables::of(plan, env, reach)).current_dir(cwd).args(parameters);
    command.arg("-p").arg(format!("{BASE}{}{rules}{LAST}", network(reach))).arg("--");
    Ok(command)
}

fn network(reach: Reach) -> String {
    match reach {
        Reach::Nowhere => String::new(),
        // The loopback is the person's own. A command may serve on it, but reaches its ports only through the proxy.
        Reach::Proxy(port) => format!(
            "{ANY_NETWORK}(allow network-bind network-inbound (local ip \"localhost:*\"))\n\
             (allow network-outbound (remote tcp \"localhost:{port}\"))\n"
        ),
        Reach::Whole => format!("{ANY_NETWORK}{WHOLE_NETWORK}"),
    }
}

/// The rules on files. Paths are parameters, so that none is read as a rule.
#[derive(Default)]
struct Files {
    rules: String,
    parameters: Vec<String>,
}

impl Files {
    fn of(plan: &Plan) -> Self {
        let mut files = Self::default();
        let lies_in = |path: &Path, kinds: &[Mount]| {
            path.ancestors().any(|folder| plan.mounts.get(folder).is_some_and(|mount| kinds.contains(mount)))
        };
        // A folder comes before what is in it.
        for (place, mount) in &plan.mounts {
            match mount {
                // Nothing can stand in for a file here, so git reads the original.
                Mount::Read | Mount::Copy(_) | Mount::Layer { .. } => {
                    files.add("allow file-read*", "subpath", place);
                    files.add("deny file-write*", "subpath", place);
                }
                Mount::Write => files.add("allow file-read* file-write*", "subpath", place),
                Mount::Hidden | Mount::Denied => files.shut(place),
                // What would be covered up must not show through a folder above it.
                Mount::Private(_) | Mount::Draft(_) | Mount::Settings(_) | Mount::Empty => {
                    if lies_in(place, &[Mount::Read, Mount::Write]) {
                        files.shut(place);
                    }
                }
                Mount::Link(_) => {}
            }
        }
        for mount in plan.mounts.values() {
            match mount {
                Mount::Private(source) => files.open_private(&real_path(source)),
                Mount::Settings(copy) => files.add("allow file-read*", "literal", &real_path(copy)),
                _ => {}
            }
        }
        for device in plan.terminal.iter().flat_map(|own| [own, Path::new("/dev/tty")]) {
            files.add("allow file-read* file-write* file-ioctl", "literal", device);
        }
        // Rules go by path, so renaming a folder would carry what is in it out from under them.
        let folders = plan.mounts.keys().chain(&plan.fixed).flat_map(|place| place.ancestors());
        let fixed: BTreeSet<&Path> = folders.filter(|folder| lies_in(folder, &[Mount::Write])).collect();
        fixed.into_iter().for_each(|folder| files.add("deny file-write-unlink", "literal", folder));
        files
    }

    fn add(&mut self, rule: &str, filter: &str, path: &Path) {
        let name = format!("P{}", self.parameters.len());
        self.rules += &format!("({rule} ({filter} (param \"{name}\")))\n");
        self.parameters.push(format!("-D{name}={}", path.display()));
    }

    fn shut(&mut self, place: &Path) {
        self.add("deny file-read* file-write*", "subpath", place);
    }

    /// Tools talk to their own workers over sockets in the temporary folder. The folder must not become a link, which the
    /// next command's rules would follow.
    fn open_private(&mut self, folder: &Path) {
        self.add("allow file-read* file-write*", "subpath", folder);
        self.add("allow network-bind network-inbound network-outbound", "subpath", folder);
        self.add("deny file-write-unlink", "literal", folder);
    }
}
