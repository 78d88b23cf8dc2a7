//! Decides which of the person's settings files get a stand-in, and what that says.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use base::policy::Zone;

use super::redaction::{Format, Redaction};
use crate::boundary::sandbox::tool_folders::{self, Places};
use crate::boundary::sandbox::{HAS_NAMESPACES, Limits, installations, toolchains};
use crate::io::environment::Environment;

const NPMRC: &str = ".npmrc";
/// Up to version 10 pnpm reads the first of these, and later ones read the second.
const PNPM_RC: &str = ".config/pnpm/rc";
const PNPM_YAML: &str = ".config/pnpm/config.yaml";
const MAVEN: &str = ".m2/settings.xml";

/// By their usual paths below the home.
const FILES: &[(&str, Format)] = &[
    (NPMRC, Format::Npm),
    (PNPM_RC, Format::Npm),
    (PNPM_YAML, Format::Lines),
    (".yarnrc", Format::Lines),
    (".yarnrc.yml", Format::Lines),
    (".bunfig.toml", Format::Toml),
    (".config/pip/pip.conf", Format::Lines),
    (".pip/pip.conf", Format::Lines),
    ("/etc/pip.conf", Format::Lines),
    (".config/uv/uv.toml", Format::Toml),
    (".config/pypoetry/config.toml", Format::Toml),
    (".cargo/config.toml", Format::Toml),
    (".cargo/config", Format::Toml),
    (MAVEN, Format::Maven),
    (".config/go/env", Format::Lines),
];

/// Each file's place, and the text that commands find there. `proxy` is the port of the command's proxy.
pub fn stand_ins(limits: &Limits, env: &Environment, proxy: Option<u16>) -> Vec<(PathBuf, String)> {
    let Some(places) = Places::of(limits, env) else { return Vec::new() };
    let lent = installations::usual(limits, env);
    let project_has = |name: &str| limits.paths.project.root.join(name).exists();
    let store = places.find(toolchains::PNPM_STORE);
    let uses_pnpm = store.exists() || project_has("pnpm-lock.yaml") || tool_folders::on_path("pnpm", env).is_some();
    let uses_maven = places.find(".m2").exists() || project_has("pom.xml");
    let mut stand_ins = Vec::new();
    // Without mounts, a tool must be pointed at a stand-in, and only npm is.
    for (name, format) in FILES.iter().filter(|(name, _)| HAS_NAMESPACES || *name == NPMRC) {
        let redaction = Redaction { format: *format, keeps_proxies: proxy.is_none() };
        for place in BTreeSet::from([places.user.join(name), places.find(name)]) {
            let own = tool_folders::read_settings(limits, &place);
            let is_lent = Path::new(name).is_absolute() || lent.iter().any(|folder| place.starts_with(folder));
            let text = match own {
                Some(own) if is_lent && !redaction.changes(&own) => None,
                Some(own) => Some(redaction.apply(&own)),
                // What could not be looked through must not be shown.
                None => (is_lent && place.is_file()).then(String::new),
            };
            let text = match (*name, proxy) {
                (PNPM_RC | PNPM_YAML, _) if uses_pnpm => Some(with_pnpm_store(name, text.unwrap_or_default(), &store)),
                (MAVEN, Some(port)) if uses_maven => Some(with_maven_proxy(text.as_deref(), port)),
                _ => text,
            };
            if let Some(text) = text.filter(|_| may_stand_in(limits, &place)) {
                stand_ins.push((place, text));
            }
        }
    }
    stand_ins
}

/// A file is shown as it is if the person has opened that very file, or works on the folder that it is in. One that a rule
/// denies gets no copy, as that could be read where it is kept.
fn may_stand_in(limits: &Limits, place: &Path) -> bool {
    let Some(real) = tool_folders::unchangeable(limits, place).filter(|_| place.is_absolute()) else { return false };
    let is_opened = limits.all_readable().any(|folder| *folder == real) && limits.paths.zone(&real) != Zone::Hidden;
    !is_opened && [place, &real].iter().all(|path| limits.unreadable.covers(path).is_none())
}

/// Left to itself, pnpm would take the project for another disk than the home and begin a store in it. It then refuses
/// the `node_modules` that the person has installed, and their pnpm refuses the one that it has.
fn with_pnpm_store(name: &str, text: String, store: &Path) -> String {
    let store = serde_json::Value::from(store.to_string_lossy());
    match name {
        // The last line counts, so the person's own still does. Linking from the store would fail with a warning.
        PNPM_RC => format!("store-dir={store}\npackage-import-method=clone-or-copy\n{text}"),
        _ if text.lines().any(|line| line.starts_with("storeDir")) => text,
        _ => format!("{text}storeDir: {store}\n"),
    }
}

/// From version 3.9 on, Maven ignores the JVM's proxy, or warns of it.
fn with_maven_proxy(text: Option<&str>, port: u16) -> String {
    let start = text.and_then(|text| text.trim_end().strip_suffix("</settings>")).unwrap_or("<settings>\n");
    let place = format!("<host>127.0.0.1</host><port>{port}</port><nonProxyHosts>localhost|127.0.0.1</nonProxyHosts>");
    let proxies = ["http", "https"].map(|it| format!("<proxy><id>{it}</id><protocol>{it}</protocol>{place}</proxy>"));
    format!("{start}  <proxies>{}</proxies>\n</settings>\n", proxies.concat())
}
