//! Tells whether a turn has edited code and run nothing since.

use std::path::Path;

use session_store::record::{ToolResult, ToolStatus};

/// These tools cannot check anything. Any other may, such as an MCP server's or a worker.
const LOOKING: &[&str] = &[
    "read",
    "write",
    "edit",
    "apply_patch",
    "grep",
    "glob",
    "plan",
    "fetch_url",
    "brave_search",
    "generate_image",
    "ask_user",
    "propose_plan",
];
const PROSE_AND_DATA: &[&str] = &[
    "md", "markdown", "mdx", "txt", "text", "rst", "adoc", "org", "rtf", "log", "csv", "tsv", "svg", "png", "jpg",
    "jpeg", "gif", "webp", "patch", "diff",
];
const BUILD_FILES: &[&str] = &["cmakelists.txt", "requirements.txt"];
const PROSE_NAMES: &[&str] =
    &["readme", "license", "licence", "copying", "notice", "authors", "changelog", "notes", "todo"];

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Edits {
    #[default]
    Checked,
    Unchecked,
    /// The model has had the turn's one reminder.
    Reminded,
}

impl Edits {
    pub fn note(&mut self, result: &ToolResult) {
        if *self == Self::Reminded {
            return;
        }
        if result.written().into_iter().any(|path| is_code(path)) {
            *self = Self::Unchecked;
        }
        // A command that was refused counts, as a reminder would only send the model to try it again.
        let has_run = result.status != ToolStatus::Error || result.view.is_some();
        if has_run && !LOOKING.contains(&result.name.as_str()) {
            *self = Self::Checked;
        }
    }
}

fn is_code(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    match name.rsplit_once('.') {
        _ if BUILD_FILES.contains(&name.as_str()) => true,
        _ if name.starts_with(".env") => false,
        Some(("", _)) => false,
        Some((_, extension)) => !PROSE_AND_DATA.contains(&extension),
        None => !PROSE_NAMES.contains(&name.as_str()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_and_data_are_not_code() {
        for name in ["a.rs", "Makefile", "package.json", "CMakeLists.txt", "bin/deploy", ".eslintrc.js"] {
            assert!(is_code(Path::new(name)), "{name}");
        }
        for name in ["README.md", "LICENSE", "docs/a.RST", ".gitignore", ".env.local", "data.csv"] {
            assert!(!is_code(Path::new(name)), "{name}");
        }
    }
}
