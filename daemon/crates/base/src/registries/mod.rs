//! Where package managers download from: the public registries, and what their settings name in place of those.

mod address;
mod formats;
mod logins;
mod maven;
mod places;
mod tools;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use url::Url;

pub use self::address::proxy as proxy_address;
pub use self::logins::{addresses_without_logins, maven_settings_without_logins, names_login, npmrc_without_logins};
use self::places::Places;
use self::tools::{Named, Tool};
use crate::policy::Resolved;

/// The hosts of the public registries, which serve on ports 443 and 80.
///
/// None serves a stranger's site or takes an upload without an account. That is no wall against sending: npm, JSR,
/// RubyGems, pub.dev and Gradle's portal take uploads at these names, and Go's proxy visits the host in a module's path.
///
/// Some send a download on to a host that serves much else, and that one asks for itself: Gradle's wrapper and Composer
/// to GitHub, and Go's proxy to Google's storage for large modules.
pub const USUAL: &[&str] = &[
    "registry.npmjs.org",
    "registry.yarnpkg.com",
    "repo.yarnpkg.com",
    "jsr.io",
    "npm.jsr.io",
    "pypi.org",
    "pypi.python.org",
    "files.pythonhosted.org",
    "conda.anaconda.org",
    "repo.anaconda.com",
    "index.crates.io",
    "static.crates.io",
    "repo.maven.apache.org",
    "repo1.maven.org",
    "plugins.gradle.org",
    "plugins-artifacts.gradle.org",
    "services.gradle.org",
    "downloads.gradle.org",
    "maven.google.com",
    "dl.google.com",
    "proxy.golang.org",
    "sum.golang.org",
    "rubygems.org",
    "index.rubygems.org",
    "api.nuget.org",
    "globalcdn.nuget.org",
    "packagist.org",
    "repo.packagist.org",
    "repo.hex.pm",
    "builds.hex.pm",
    "pub.dev",
];

/// What the package managers' settings name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Configured {
    /// From the person's variables and from files that no command can write, each as a host in its URL form and a port.
    pub mirrors: BTreeSet<(String, u16)>,
    /// The same from the project's files. The model can write those, so being named there allows nothing.
    pub of_project: BTreeSet<(String, u16)>,
    /// A proxy that the person has named in a tool's own settings, with its login.
    pub proxy: Option<Url>,
}

impl Configured {
    /// A file that is missing or cannot be understood names nothing. `writable` has the other folders that commands
    /// can write, whose files count as the project's. Those and `project` must be real paths.
    pub fn read(variables: &[(&str, &str)], user: Option<&Path>, project: &Path, writable: &[PathBuf]) -> Self {
        Self::read_from(&Places { variables, user, system: Path::new("/") }, project, writable)
    }

    fn read_from(places: &Places<'_>, project: &Path, writable: &[PathBuf]) -> Self {
        let is_writable =
            |place: &PathBuf| place.starts_with(project) || writable.iter().any(|folder| place.starts_with(folder));
        let mut configured = Self::default();
        configured.add_personal(&tools::named_by_variables(places.variables), places);
        for (tool, file) in places.personal_files() {
            let file = project.join(file);
            let Some(named) = named_in(tool, &file) else { continue };
            let way = Resolved::of(&file);
            if way.links.iter().chain([&way.end]).any(is_writable) {
                configured.add_of_project(&named, places);
            } else {
                configured.add_personal(&named, places);
            }
        }
        for (tool, name) in places::PROJECT_FILES {
            if let Some(named) = named_in(*tool, &project.join(name)) {
                configured.add_of_project(&named, places);
            }
        }
        configured
    }

    fn add_personal(&mut self, named: &Named, places: &Places<'_>) {
        let expanded = |text: &String| address::expand(text, |name| places.variable(name));
        self.mirrors.extend(named.registries.iter().flat_map(|text| address::hosts(&expanded(text))));
        if self.proxy.is_none() {
            self.proxy = named.proxies.iter().find_map(|text| address::proxy(&expanded(text)));
        }
    }

    /// Only variables that hold an address are filled in, or such a file could spell a token into a host's name.
    fn add_of_project(&mut self, named: &Named, places: &Places<'_>) {
        let value =
            |name: &str| places.variable(name).filter(|value| value.starts_with("http") && value.contains("://"));
        self.of_project.extend(named.registries.iter().flat_map(|text| address::hosts(&address::expand(text, value))));
    }
}

fn named_in(tool: Tool, file: &Path) -> Option<Named> {
    Some(tool.named_in(&crate::text::read_leniently(file)?))
}

#[cfg(test)]
mod tests;
