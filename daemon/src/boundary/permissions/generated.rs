//! Tells which of another agent's deny rules name what builds and git work with. Such rules are written to save the
//! model's context or to stop edits by hand, and no build, test or commit would run if the sandbox held them.

use std::path::Path;

use base::policy::Denial;
use ignore::gitignore::Gitignore;

/// Only package managers and git write in these folders.
const MANAGED: &[&str] = &[".git", "node_modules", ".venv", "venv", "site-packages", "__pycache__"];
/// The endings of the names of lock files and of compilers' output.
const GENERATED: &[&str] =
    &[".lock", ".lockb", "-lock.json", "-lock.yaml", "go.sum", ".pyc", ".map", ".min.js", ".min.css", ".tsbuildinfo"];
/// A folder of such a name may also hold the person's own files, so it counts only if git ignores it.
const BUILT: &[&str] =
    &["build", "dist", "out", "target", "vendor", "coverage", "bin", "obj", ".next", ".nuxt", ".turbo", ".gradle"];

/// May read the `.gitignore` of the folder that the rule starts from.
pub fn is_generated(denial: &Denial) -> bool {
    let names: Vec<&str> = denial.path.split('/').filter(|name| !matches!(*name, "" | "." | "*" | "**")).collect();
    let Some(last) = names.last() else { return false };
    names.iter().any(|name| MANAGED.contains(name))
        || GENERATED.iter().any(|ending| last.ends_with(ending))
        || BUILT.contains(last) && is_ignored(&denial.anchor, &names.join("/"))
}

fn is_ignored(root: &Path, folder: &str) -> bool {
    let (ignored, _) = Gitignore::new(root.join(".gitignore"));
    // Both `dist/` and `dist/*` match a file in the folder.
    ignored.matched_path_or_any_parents(Path::new(folder).join("file"), false).is_ignore()
}
