//! Tells which of another agent's deny rules name what builds and git work with. Such rules are written to save the
//! model's context or to stop edits by hand, and no build, test or commit would run if the sandbox held them.

/// Only package managers and git write in these folders.
const MANAGED: &[&str] = &[".git", "node_modules", ".venv", "venv", "site-packages", "__pycache__"];
/// The endings of the names of lock files and of compilers' output.
const GENERATED: &[&str] =
    &[".lock", ".lockb", "-lock.json", "-lock.yaml", "go.sum", ".pyc", ".map", ".min.js", ".min.css", ".tsbuildinfo"];
/// A folder of such a name may also hold the person's own files, so it counts only if git ignores it.
const BUILT: &[&str] =
    &["build", "dist", "out", "target", "vendor", "coverage", "bin", "obj", ".next", ".nuxt", ".turbo", ".gradle"];

/// `is_ignored` says whether git ignores a folder.
pub fn is_generated(path: &str, is_ignored: impl FnOnce(&str) -> bool) -> bool {
    let names: Vec<&str> = path.split('/').filter(|name| !matches!(*name, "" | "." | "*" | "**")).collect();
    let Some(last) = names.last() else { return false };
    names.iter().any(|name| MANAGED.contains(name))
        || GENERATED.iter().any(|ending| last.ends_with(ending))
        || BUILT.contains(last) && is_ignored(&names.join("/"))
}
