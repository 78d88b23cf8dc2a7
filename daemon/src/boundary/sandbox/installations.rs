//! Lists what the person's programs are installed in, which commands may read.

use std::path::{Path, PathBuf};

use super::tool_folders::{self, Places};
use super::{Limits, toolchains};
use crate::io::environment::Environment;
use crate::io::files;

/// The usual names of a virtual environment in a project.
const OWN_ENVIRONMENTS: [&str; 2] = [".venv", "venv"];

/// A folder comes before what is in it. Many of them do not exist.
pub fn all(limits: &Limits, env: &Environment) -> Vec<PathBuf> {
    let mut wanted = usual(limits, env);
    let mut environments = Vec::from(OWN_ENVIRONMENTS.map(|name| limits.paths.project.root.join(name)));
    environments.extend(env.get("VIRTUAL_ENV").map(PathBuf::from));
    for folder in std::env::split_paths(env.search_path()) {
        if let Some(prefix) = prefix_of(&folder, env) {
            wanted.extend(toolchains::BESIDE_BIN.iter().map(|name| prefix.join(name)));
            environments.push(prefix.to_owned());
        }
        // It holds only links to the packages around it.
        wanted.extend(folder.parent().filter(|_| folder.ends_with("node_modules/.bin")).map(PathBuf::from));
        wanted.push(folder);
    }
    wanted.extend(environments.iter().filter_map(|it| python_of(it, limits, env)).flatten());
    wanted.sort();
    wanted.dedup();
    wanted
}

/// Those that are lent whatever is on the path.
pub fn usual(limits: &Limits, env: &Environment) -> Vec<PathBuf> {
    let mut wanted =
        Vec::from_iter(toolchains::READ_VARIABLES.iter().filter_map(|name| env.get(name)).map(PathBuf::from));
    let Some(places) = Places::by_variables(limits, env) else { return wanted };
    for name in toolchains::READ {
        wanted.push(places.user.join(name));
        // Git's folder there can hold its credentials, and the others' settings get stand-ins.
        let moved =
            Some(places.find(name)).filter(|moved| !name.starts_with(".config") && wanted.last() != Some(moved));
        wanted.extend(moved);
    }
    wanted
}

fn prefix_of<'a>(programs: &'a Path, env: &Environment) -> Option<&'a Path> {
    programs.parent().filter(|prefix| programs.ends_with("bin") && Some(*prefix) != env.user_home())
}

/// The Python that a virtual environment was made from. If it is missing, uv deletes the environment. A command can write
/// any folder into `pyvenv.cfg`, so only one that has a standard library beside it counts.
fn python_of(environment: &Path, limits: &Limits, env: &Environment) -> Option<[PathBuf; 3]> {
    let settings = base::text::read_leniently(&environment.join("pyvenv.cfg"))?;
    let home = settings.lines().filter_map(|line| line.split_once('=')).find(|(name, _)| name.trim() == "home")?.1;
    let programs = Path::new(home.trim());
    let prefix = prefix_of(programs, env).filter(|prefix| prefix.is_absolute())?;
    let parts = ["bin", "lib", "include"].map(|name| prefix.join(name));
    let is_python = files::list(&prefix.join("lib")).iter().any(|library| library.join("os.py").is_file());
    (is_python && parts.iter().all(|part| tool_folders::unchangeable(limits, part).is_some())).then_some(parts)
}
