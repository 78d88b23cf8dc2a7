//! A project's own Horon files, read once, so that what is used is exactly what the digest covers. Its commands, agent
//! types and skills are only text for the model, and are no part of them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use base::config::ProjectConfig;
use harness_api::{ErrorCode, Failure};

use crate::io::files;

const MOST_FILES: usize = 100;
const LARGEST_ASSET: u64 = 16 << 20;
const CONFIG: &str = ".horon/config.toml";
/// The folders in `.horon/` whose Markdown files are prompts.
const PROMPTS: [&str; 2] = ["commands", "agents"];
/// A skill's scripts run only if the model calls them, like any other command.
const SKILLS: &str = "skills";

pub struct OwnFiles {
    /// Their texts, by their paths from the project's root, with `/`.
    pub files: BTreeMap<String, String>,
    pub digest: String,
}

impl OwnFiles {
    pub fn read(root: &Path) -> Result<Self, Failure> {
        let unusable =
            |cause: String| Failure::new(ErrorCode::Config, format!("The project's own files are ignored: {cause}."));
        let folder = root.join(".horon");
        let is_prompt = |path: &Path| {
            let is_markdown = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"));
            is_markdown && PROMPTS.iter().any(|name| path.starts_with(folder.join(name)))
        };
        let skills = folder.join(SKILLS);
        let (prompts, others): (Vec<_>, Vec<_>) = files_in(&folder, &skills).partition(|path| is_prompt(path));
        let mut files = BTreeMap::new();
        let name_of = |path: &Path| path.strip_prefix(root).unwrap_or(path).to_string_lossy().replace('\\', "/");
        let add = |files: &mut BTreeMap<String, String>, path: PathBuf, text: std::io::Result<Option<String>>| {
            let name = name_of(&path);
            let text = text.map_err(|error| unusable(format!("{name}: {error}")))?;
            files.extend(text.map(|text| (name, text)));
            if files.len() > MOST_FILES { Err(unusable(format!("there are more than {MOST_FILES}"))) } else { Ok(()) }
        };
        for path in others.into_iter().chain([root.join(".mcp.json")]) {
            let text = base::text::read(&path);
            add(&mut files, path, text)?;
        }
        // A hook or a script may run what lies among them, so what one of those names is covered after all.
        let mut texts = [prompts, base::files::list(&skills)].concat();
        texts.retain(|path| {
            let name = name_of(path);
            files.values().any(|text| text.contains(name.trim_start_matches(".horon/")))
        });
        for path in texts.iter().flat_map(|path| files_in(path, &skills)) {
            // A skill may bring pictures and fonts.
            let text = base::text::read(&path)
                .or_else(|_| Ok(base::files::load(&path, LARGEST_ASSET)?.map(|it| files::sha256(&it))));
            add(&mut files, path, text)?;
        }
        Ok(Self { digest: files::sha256(serde_json::json!(files).to_string().as_bytes()), files })
    }

    pub fn config(&self) -> Result<ProjectConfig, Failure> {
        let parsed = ProjectConfig::parse(self.files.get(CONFIG).map_or("", String::as_str));
        parsed.map_err(|error| Failure::new(ErrorCode::Config, format!("{CONFIG} cannot be used: {error}")))
    }
}

/// All that is no folder at a path or below it, outside `skipped`.
fn files_in(path: &Path, skipped: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let skipped = skipped.to_owned();
    let mut walk = ignore::WalkBuilder::new(path);
    let entries = walk.standard_filters(false).filter_entry(move |entry| entry.path() != skipped).build().flatten();
    entries.map(ignore::DirEntry::into_path).filter(|path| !path.is_dir() && !path.ends_with(".DS_Store"))
}
