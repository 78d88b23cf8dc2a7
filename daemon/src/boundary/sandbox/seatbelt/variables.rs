//! Points tools at the private folders and the copies that on Linux would be mounted in place of the person's.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use base::policy::real_path;

use crate::boundary::sandbox::Reach;
use crate::boundary::sandbox::plan::{Mount, Plan};
use crate::io::environment::Environment;

/// A folder below the home, a variable that moves it, and the folder below the private one to point at.
pub const MOVABLE: &[(&str, &str, Option<&str>)] = &[
    (".cache", "XDG_CACHE_HOME", None),
    (".cache", "GOCACHE", Some("go-build")),
    (".cache", "PIP_CACHE_DIR", Some("pip")),
    (".cache", "YARN_CACHE_FOLDER", Some("yarn")),
    (".cache", "UV_CACHE_DIR", Some("uv")),
    (".cache", "PRE_COMMIT_HOME", Some("pre-commit")),
    (".cache", "CLANG_MODULE_CACHE_PATH", Some("clang")),
    (".npm", "npm_config_cache", None),
    (".yarn", "YARN_GLOBAL_FOLDER", None),
    (".bun/install/cache", "BUN_INSTALL_CACHE_DIR", None),
    (".gradle", "GRADLE_USER_HOME", None),
    (".local/state", "XDG_STATE_HOME", None),
    (".cargo/registry", "CARGO_HOME", None),
    ("go/pkg", "GOMODCACHE", Some("mod")),
    (".nuget/packages", "NUGET_PACKAGES", None),
    ("CARGO_TARGET_DIR", "CARGO_TARGET_DIR", None),
];
pub const MAVEN: &str = ".m2/repository";
const NPMRC_VARIABLES: [&str; 2] = ["npm_config_userconfig", "NPM_CONFIG_USERCONFIG"];

/// Without a template, Apple's `mktemp` ignores `TMPDIR`. It would fail, and leave a script with an empty path.
const MKTEMP: &str = r#"() { case "$*" in "" | -d | -q | -u | -dq | -qd | -du) set -- "$@" "$TMPDIR/tmp.XXXXXXXXXX" ;; esac; command mktemp "$@"; }"#;

pub fn of(plan: &Plan, env: &Environment, reach: Reach) -> BTreeMap<&'static str, OsString> {
    let mut variables = BTreeMap::new();
    let mut for_java = Vec::from_iter(env.get("JAVA_TOOL_OPTIONS").map(String::from));
    for (place, mount) in &plan.mounts {
        match mount {
            Mount::Private(own) if place == Path::new("/tmp") => {
                let paths =
                    [("TMPDIR", own.clone()), ("TMPPREFIX", own.join("zsh")), ("xcrun_db", own.join("xcrun_db"))];
                variables.extend(paths.map(|(name, path)| (name, path.into())));
                variables.insert("BASH_FUNC_mktemp%%", MKTEMP.into());
                // Java asks the system for the person's temporary folder, and ignores `TMPDIR`.
                for_java.push(property("java.io.tmpdir", own));
            }
            Mount::Private(own) if stands_for(own, MAVEN) => for_java.push(property("maven.repo.local", own)),
            Mount::Private(own) => {
                for (_, name, below) in MOVABLE.iter().filter(|(usual, ..)| stands_for(own, usual)) {
                    variables.insert(name, below.map_or(own.clone(), |below| own.join(below)).into());
                }
            }
            Mount::Settings(copy) if npmrc(env).is_some_and(|file| real_path(&file) == real_path(place)) => {
                variables.extend(NPMRC_VARIABLES.map(|name| (name, copy.into())));
            }
            _ => {}
        }
    }
    if let Reach::Proxy(_) = reach {
        // Java would write 127.0.0.1 as an IPv6 address, which Seatbelt does not take for `localhost`.
        for_java.push("-Djava.net.preferIPv4Stack=true".into());
    }
    variables.insert("JAVA_TOOL_OPTIONS", for_java.join(" ").into());
    variables
}

/// A private folder is named after the usual place, wherever the person's variables have moved that.
fn stands_for(private: &Path, usual: &str) -> bool {
    private.ends_with(usual.replace('/', "-"))
}

fn npmrc(env: &Environment) -> Option<PathBuf> {
    let moved = NPMRC_VARIABLES.iter().find_map(|name| env.get(name));
    moved.map(PathBuf::from).or_else(|| Some(env.user_home()?.join(".npmrc")))
}

/// Java splits the variable at spaces. It knows both quotes and no escape, and joins what touches.
fn property(name: &str, path: &Path) -> String {
    format!("-D{name}='{}'", path.display().to_string().replace('\'', r#"'"'"'"#))
}
