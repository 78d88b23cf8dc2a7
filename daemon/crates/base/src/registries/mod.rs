//! Where package managers download from: the public registries, and what their settings name in place of those.

use std::collections::BTreeSet;
use std::path::Path;

use url::Url;

/// The hosts of the public registries, which serve on ports 443 and 80.
pub const USUAL: &[&str] = &[
    "registry.npmjs.org",
    "registry.yarnpkg.com",
    "pypi.org",
    "files.pythonhosted.org",
    "index.crates.io",
    "static.crates.io",
    "repo.maven.apache.org",
    "repo1.maven.org",
];

/// What the package managers' settings name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Configured {
    /// From the person's variables and from files that no command can write, each as a host in its URL form and a port.
    pub mirrors: BTreeSet<(String, u16)>,
    /// The same from the project's files. The model can write those, so being named there allows nothing.
    pub of_project: BTreeSet<(String, u16)>,
    /// A proxy that the person has named in a tool's own settings.
    pub proxy: Option<Url>,
}

impl Configured {
    /// A file that is missing or cannot be understood names nothing.
    pub fn read(variables: &[(&str, &str)], user: Option<&Path>, project: &Path) -> Self {
        let _ = (variables, user, project);
        Self::default()
    }
}
