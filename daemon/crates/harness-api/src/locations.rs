//! Where a home and its sockets are. Every SDK follows these rules, so they change only by addition.

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::control::Server;

/// The longest socket path that every Unix takes; macOS sets it.
const SOCKET_PATH_BYTES: usize = 103;

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Locations {
    pub home: PathBuf,
    pub api_socket: PathBuf,
    pub daemon_socket: PathBuf,
    pub debug_socket: PathBuf,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot tell where Horon's home is: set HORON_AGENT_HOME or HOME")]
pub struct NoHome;

impl Locations {
    /// Finds the locations from environment variables, which `variable` looks up. An empty one counts as unset.
    pub fn find(variable: impl Fn(&str) -> Option<String>) -> Result<Self, NoHome> {
        let path = |name: &str| variable(name).and_then(|value| std::path::absolute(value).ok());
        let user = if cfg!(windows) { "USERPROFILE" } else { "HOME" };
        let home: PathBuf = (path("HORON_AGENT_HOME").or_else(|| path("HORON_HOME")))
            .or_else(|| Some(path(user)?.join(".horon-agent")))
            .ok_or(NoHome)?
            .components()
            .collect();
        let runtime = (path("HORON_AGENT_RUNTIME_DIR").or_else(|| path("XDG_RUNTIME_DIR")))
            .or_else(|| path("TMPDIR").filter(|_| cfg!(target_os = "macos")));
        let socket = |kind: &str| socket_path(runtime.as_deref(), &format!("horon-{}-{kind}", digest(&home)));
        let named = |name: &str| path(name).map(shortened);
        Ok(Self {
            api_socket: named("HORON_AGENT_API_SOCKET").unwrap_or_else(|| socket("api")),
            daemon_socket: named("HORON_AGENT_SOCKET").unwrap_or_else(|| socket("daemon")),
            debug_socket: socket("debug"),
            home,
        })
    }

    /// Where `servers.json` says that this home's daemon listens. A client tries these when its own do not answer: the
    /// daemon may have been started with another runtime folder, as from a desktop while the client is on SSH.
    pub fn announced(&self) -> Option<Self> {
        let servers: Vec<Server> = serde_json::from_slice(&std::fs::read(self.home.join("servers.json")).ok()?).ok()?;
        let server = servers.into_iter().next()?;
        Some(Self { api_socket: server.api_socket, daemon_socket: server.socket, ..self.clone() })
    }

    /// Refuses a socket in the shared temporary folder unless its folder is this user's alone. A client must ask this
    /// before it connects, or it might hand its environment to somebody else's listener.
    #[cfg_attr(windows, expect(unused_variables, reason = "there a client asks `check_owner`, once connected"))]
    pub fn check_private(socket: &Path) -> std::io::Result<()> {
        #[cfg(unix)]
        if let Some(folder) = socket.parent().filter(|folder| *folder == private_folder()) {
            use std::os::unix::fs::MetadataExt;
            let found = folder.symlink_metadata()?;
            if !found.is_dir() || found.uid() != rustix::process::geteuid().as_raw() || found.mode() & 0o077 != 0 {
                let cause =
                    format!("{} is not yours alone: remove it or set HORON_AGENT_RUNTIME_DIR", folder.display());
                return Err(std::io::Error::new(std::io::ErrorKind::PermissionDenied, cause));
            }
        }
        Ok(())
    }
}

fn digest(path: &Path) -> String {
    hex::encode(&Sha256::digest(path.to_string_lossy().as_bytes())[..8])
}

fn socket_path(runtime: Option<&Path>, name: &str) -> PathBuf {
    if cfg!(windows) {
        return PathBuf::from(format!(r"\\.\pipe\{name}"));
    }
    shortened(runtime.map_or_else(private_folder, Path::to_owned).join(format!("{name}.sock")))
}

/// A path that is too long for a socket stands for a short one that is as unique.
fn shortened(socket: PathBuf) -> PathBuf {
    if cfg!(windows) || socket.as_os_str().len() <= SOCKET_PATH_BYTES {
        return socket;
    }
    private_folder().join(format!("horon-{}.sock", digest(&socket)))
}

fn private_folder() -> PathBuf {
    #[cfg(unix)]
    return PathBuf::from(format!("/tmp/horon-{}", rustix::process::geteuid().as_raw()));
    #[cfg(not(unix))]
    return std::env::temp_dir();
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use super::*;

    fn find(variables: &[(&str, &str)]) -> Locations {
        Locations::find(|name| variables.iter().find(|(key, _)| *key == name).map(|(_, value)| value.to_string()))
            .unwrap()
    }

    #[test]
    fn the_home_follows_the_variables_in_order() {
        let all = [("HORON_AGENT_HOME", "/a"), ("HORON_HOME", "/b"), ("HOME", "/c")];
        assert_eq!(find(&all).home, Path::new("/a"));
        assert_eq!(find(&all[1..]).home, Path::new("/b"));
        assert_eq!(find(&[("HORON_HOME", ""), all[2]]).home, Path::new("/c/.horon-agent"));
        assert!(Locations::find(|_| None).is_err());
    }

    #[test]
    fn sockets_differ_per_home_but_not_per_spelling() {
        let socket = |home| find(&[("HORON_HOME", home), ("XDG_RUNTIME_DIR", "/run/u")]).api_socket;
        assert_ne!(socket("/a"), socket("/b"));
        assert_eq!(socket("/a/"), socket("/a"));
        assert!(socket("/a").starts_with("/run/u"));
    }

    #[test]
    fn a_long_runtime_folder_still_gives_sockets_that_fit() {
        let found = find(&[("HOME", "/c"), ("HORON_AGENT_RUNTIME_DIR", &"/long".repeat(40))]);
        assert!(found.api_socket.as_os_str().len() <= SOCKET_PATH_BYTES);
        assert_ne!(found.api_socket, found.daemon_socket);
    }
}
