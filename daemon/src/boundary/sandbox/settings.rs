//! What tools are told in the sandbox so that they behave as they do outside it: variables, and stand-ins for those of the
//! person's settings files that also hold logins.

use std::path::PathBuf;

use base::registries::npmrc_without_logins;

use super::{HAS_NAMESPACES, Limits};
use crate::io::environment::Environment;

const PROXY_VARIABLES: [&str; 6] = ["http_proxy", "https_proxy", "all_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"];
/// The JVM reads no proxy variable, and announces `JAVA_TOOL_OPTIONS` on every start.
const JVM_VARIABLES: [&str; 3] = ["MAVEN_OPTS", "GRADLE_OPTS", "SBT_OPTS"];
/// These are the session's own loopback. Where it has none, they are the person's, and go through the proxy.
const OWN_HOSTS: &str = if HAS_NAMESPACES { "localhost,.localhost,127.0.0.1,0.0.0.0,::1" } else { "" };

/// The variables that send tools to the proxy on this port.
pub fn proxy_variables(port: u16, env: &Environment) -> Vec<(String, String)> {
    // A `socks5h` address in `ALL_PROXY` would stop Python's httpx from starting, unless an extra is installed.
    let mut variables = Vec::from(PROXY_VARIABLES.map(|name| (name, format!("http://127.0.0.1:{port}"))));
    variables.push(("SOCKS_PROXY", format!("socks5h://127.0.0.1:{port}")));
    variables.extend(["no_proxy", "NO_PROXY"].map(|name| (name, OWN_HOSTS.into())));
    variables.push(("NODE_USE_ENV_PROXY", "1".into()));
    let properties =
        ["http", "https"].map(|it| format!("-D{it}.proxyHost=127.0.0.1 -D{it}.proxyPort={port}")).join(" ");
    let for_jvm = |name| (name, format!("{} {properties}", env.get(name).unwrap_or_default()).trim().to_owned());
    variables.extend(JVM_VARIABLES.map(for_jvm));
    variables.into_iter().map(|(name, value)| (name.into(), value)).collect()
}

/// The variables of every confined command.
pub fn variables(_limits: &Limits, _env: &Environment) -> Vec<(String, String)> {
    Vec::new()
}

/// Each file's place, and the text that commands find there. `proxy` is the port of the command's proxy.
pub fn stand_ins(limits: &Limits, _env: &Environment, _proxy: Option<u16>) -> Vec<(PathBuf, String)> {
    let Some(user) = &limits.paths.user else { return Vec::new() };
    let npmrc = user.join(".npmrc");
    let text = base::text::read_leniently(&npmrc);
    Vec::from_iter(text.map(|text| (npmrc, npmrc_without_logins(&text))))
}
