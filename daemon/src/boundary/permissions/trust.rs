//! A project's own Horon files, read once, so that what is used is exactly what the digest covers.

use std::collections::BTreeMap;
use std::path::Path;

use base::config::ProjectConfig;
use harness_api::{ErrorCode, Failure};

use crate::io::files;

const MOST_FILES: usize = 100;
const CONFIG: &str = ".horon/config.toml";

pub struct OwnFiles {
    /// Their texts, by their paths from the project's root, with `/`.
    pub files: BTreeMap<String, String>,
    pub digest: String,
}

impl OwnFiles {
    pub fn read(root: &Path) -> Result<Self, Failure> {
        let unusable =
            |cause: String| Failure::new(ErrorCode::Config, format!("The project's own files are ignored: {cause}."));
        let walk = ignore::WalkBuilder::new(root.join(".horon")).standard_filters(false).build();
        let inside = walk.flatten().filter(|entry| !entry.path().is_dir()).map(ignore::DirEntry::into_path);
        let mut files = BTreeMap::new();
        for path in inside.filter(|path| !path.ends_with(".DS_Store")).chain([root.join(".mcp.json")]) {
            let name = path.strip_prefix(root).unwrap_or(&path).to_string_lossy().replace('\\', "/");
            let text = base::text::read(&path).map_err(|error| unusable(format!("{name}: {error}")))?;
            files.extend(text.map(|text| (name, text)));
            if files.len() > MOST_FILES {
                return Err(unusable(format!("there are more than {MOST_FILES}")));
            }
        }
        Ok(Self { digest: files::sha256(serde_json::json!(files).to_string().as_bytes()), files })
    }

    pub fn config(&self) -> Result<ProjectConfig, Failure> {
        let parsed = ProjectConfig::parse(self.files.get(CONFIG).map_or("", String::as_str));
        parsed.map_err(|error| Failure::new(ErrorCode::Config, format!("{CONFIG} cannot be used: {error}")))
    }
}
