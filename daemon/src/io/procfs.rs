//! Processes as Linux's `/proc` shows them. One can end at any moment and then shows nothing, as do all on other systems.

use std::path::{Path, PathBuf};

use crate::io::files;

/// A process's folder.
pub fn process(id: impl ToString) -> PathBuf {
    Path::new("/proc").join(id.to_string())
}

pub fn read(file: &Path) -> String {
    std::fs::read_to_string(file).unwrap_or_default()
}

pub fn threads(process: &Path) -> Vec<PathBuf> {
    files::list(&process.join("task"))
}

pub fn children(parent: &Path) -> Vec<PathBuf> {
    let of_thread = |thread: PathBuf| Vec::from_iter(read(&thread.join("children")).split_whitespace().map(process));
    threads(parent).into_iter().flat_map(of_thread).collect()
}

/// A process and all below it, found as they are asked for.
pub fn tree(top: PathBuf) -> impl Iterator<Item = PathBuf> {
    let mut open = vec![top];
    std::iter::from_fn(move || open.pop().inspect(|next| open.extend(children(next))))
}

/// The path at which the daemon starts itself as a child. On Linux it leads to the running program even after an update
/// has replaced its file.
pub fn own_program() -> std::io::Result<PathBuf> {
    if cfg!(target_os = "linux") { Ok(process("self").join("exe")) } else { std::env::current_exe() }
}
