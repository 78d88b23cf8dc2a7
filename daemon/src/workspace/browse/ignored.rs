//! Which of a folder's entries git would ignore. It runs no git, and works without a repository too.

use std::path::Path;

use base::policy::Project;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::io::files;
use crate::io::global_ignore::GlobalIgnore;

const LARGEST: u64 = 1 << 20;

pub struct IgnoreRules {
    /// A later one overrules an earlier.
    files: Vec<Gitignore>,
    /// Whether the folder itself is ignored, and so all that is in it.
    covers_all: bool,
}

impl IgnoreRules {
    /// Those that hold in `folder`, which lies in `root`.
    pub fn of(root: &Path, folder: &Path, global: &GlobalIgnore) -> Self {
        let project = Project::find(root);
        let top = if folder.starts_with(&project.root) { &project.root } else { root };
        let mut rules = Self { files: Vec::new(), covers_all: false };
        rules.files.extend(global.file(top).and_then(|file| read(top, &file)));
        rules.files.extend(project.git.as_ref().and_then(|git| read(top, &git.common.join("info/exclude"))));
        let mut way: Vec<&Path> = folder.ancestors().take_while(|above| above.starts_with(top)).collect();
        while let Some(next) = way.pop() {
            rules.covers_all |= next != top && rules.ignores(next, true);
            rules.files.extend(read(next, &next.join(".gitignore")));
        }
        rules
    }

    pub fn ignores(&self, path: &Path, is_folder: bool) -> bool {
        let mut verdicts = self.files.iter().rev().map(|file| file.matched(path, is_folder));
        self.covers_all || verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}

/// The library's own reading would wait for ever on a pipe of that name.
fn read(folder: &Path, file: &Path) -> Option<Gitignore> {
    let bytes = files::load(file, LARGEST).ok()??;
    let mut builder = GitignoreBuilder::new(folder);
    for line in String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').lines() {
        // Git, too, passes over a pattern that it cannot read.
        builder.add_line(None, line).ok();
    }
    builder.build().ok()
}
