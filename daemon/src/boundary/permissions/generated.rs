//! Asks a project's `.gitignore` whether another agent's deny rule names what builds work with.

use std::path::Path;

use base::policy::Denial;
use ignore::gitignore::Gitignore;

/// May read the `.gitignore` of the folder that the rule starts from.
pub fn is_generated(denial: &Denial) -> bool {
    base::policy::is_generated(&denial.path, |folder| {
        let (ignored, _) = Gitignore::new(denial.anchor.join(".gitignore"));
        // Both `dist/` and `dist/*` match a file in the folder.
        ignored.matched_path_or_any_parents(Path::new(folder).join("file"), false).is_ignore()
    })
}
