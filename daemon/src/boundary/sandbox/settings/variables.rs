//! The variables that a confined command gets in addition to the person's, or in their place.

use base::policy::real_path;

use crate::boundary::sandbox::{HAS_NAMESPACES, tool_folders};
use crate::io::environment::Environment;

/// These win over a proxy in a tool's settings files, and Yarn reads no other.
const PROXY_VARIABLES: &[&str] = &[
    "http_proxy",
    "https_proxy",
    "all_proxy",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "npm_config_proxy",
    "npm_config_https_proxy",
    "YARN_HTTP_PROXY",
    "YARN_HTTPS_PROXY",
    "CARGO_HTTP_PROXY",
];
/// These are replaced only where the person has set them. With its own, pip would ignore `NO_PROXY`.
const RARE_PROXY_VARIABLES: &[&str] = &["PIP_PROXY", "pnpm_config_proxy", "pnpm_config_https_proxy"];
const EXCEPTION_VARIABLES: &[&str] = &["no_proxy", "NO_PROXY", "npm_config_noproxy"];
/// These are the session's own loopback. Where it has none, they are the person's, and go through the proxy.
const OWN_HOSTS: &str = if HAS_NAMESPACES { "localhost,.localhost,127.0.0.1,0.0.0.0,::1" } else { "" };

/// A tool that looks for its own updates would raise a question that has nothing to do with the work.
const NO_UPDATE_CHECKS: [(&str, &str); 6] = [
    ("npm_config_update_notifier", "false"),
    ("pnpm_config_update_notifier", "false"),
    ("NO_UPDATE_NOTIFIER", "1"),
    ("PIP_DISABLE_PIP_VERSION_CHECK", "1"),
    ("VIRTUALENV_NO_PERIODIC_UPDATE", "1"),
    ("PDM_CHECK_UPDATE", "false"),
];

/// The JVM reads no proxy variable, and announces `JAVA_TOOL_OPTIONS` on every start.
const JVM_VARIABLES: [&str; 3] = ["MAVEN_OPTS", "GRADLE_OPTS", "SBT_OPTS"];
/// Without these, Maven 3.9 and 4 ignore the JVM's proxy. They are for systems on which its settings get no stand-in.
const MAVEN_PROPERTIES: &str =
    "-Daether.connector.http.useSystemProperties=true -Daether.transport.apache.useSystemProperties=true";

/// The variables that send tools to the proxy on this port.
pub fn proxy_variables(port: u16, env: &Environment) -> Vec<(String, String)> {
    // A `socks5h` address in `ALL_PROXY` would stop Python's httpx from starting, unless an extra is installed.
    let address = format!("http://127.0.0.1:{port}");
    let mut variables = Vec::new();
    for (always, if_set, value) in
        [(PROXY_VARIABLES, RARE_PROXY_VARIABLES, address.as_str()), (EXCEPTION_VARIABLES, &[], OWN_HOSTS)]
    {
        // Most of these tools take a variable's name in any case.
        let is_known = |name: &&str| always.iter().chain(if_set).any(|known| known.eq_ignore_ascii_case(name));
        let names = always.iter().copied().chain(env.iter().map(|(name, _)| name).filter(is_known));
        variables.extend(names.map(|name| (name.to_owned(), value.to_owned())));
    }
    variables.extend(NO_UPDATE_CHECKS.map(|(name, value)| (name.into(), value.into())));
    variables.push(("SOCKS_PROXY".into(), format!("socks5h://127.0.0.1:{port}")));

    let properties =
        ["http", "https"].map(|it| format!("-D{it}.proxyHost=127.0.0.1 -D{it}.proxyPort={port}")).join(" ");
    let announced = env.get("JAVA_TOOL_OPTIONS").map(|_| "JAVA_TOOL_OPTIONS");
    for name in JVM_VARIABLES.into_iter().chain(announced) {
        let for_maven = if name == "MAVEN_OPTS" && !HAS_NAMESPACES { MAVEN_PROPERTIES } else { "" };
        variables.push(extended(name, &format!("{properties} {for_maven}"), env));
    }

    variables.push(("NODE_USE_ENV_PROXY".into(), "1".into()));
    // With that, Node 22 warns on every start. Node 18 would not start with the option that silences it.
    if node_version(env) == Some(22) {
        variables.push(extended("NODE_OPTIONS", "--disable-warning=UNDICI-EHPA", env));
    }
    variables
}

/// The variables of every confined command.
pub fn variables() -> Vec<(String, String)> {
    // The cache is another mount than the project, and a link into its private layer would lead nowhere for the person.
    Vec::from_iter(HAS_NAMESPACES.then(|| ("UV_LINK_MODE".into(), "copy".into())))
}

fn extended(name: &str, more: &str, env: &Environment) -> (String, String) {
    (name.into(), format!("{} {more}", env.get(name).unwrap_or_default()).trim().into())
}

/// The major version of the Node on the path, by the header that is installed with it.
fn node_version(env: &Environment) -> Option<u32> {
    let program = real_path(&tool_folders::on_path("node", env)?);
    let header = base::text::read_leniently(&program.parent()?.with_file_name("include/node/node_version.h"))?;
    header.lines().find_map(|line| line.strip_prefix("#define NODE_MAJOR_VERSION ")?.trim().parse().ok())
}
