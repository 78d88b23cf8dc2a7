//! Which files a rule in `.claude/rules` is for. The globs in its header's `paths` are read as a `.gitignore`'s are.

use std::path::Path;

use globset::{Glob, GlobBuilder, GlobSet};

use super::Document;

/// Each glob, and whether it takes files away.
pub(super) struct Scope(Vec<(Glob, bool)>);

impl Scope {
    /// None for a rule that always holds. An error is a cause.
    pub fn of(document: &Document) -> Result<Option<Self>, String> {
        let patterns = document.globs("paths");
        if patterns.iter().all(|pattern| matches!(&**pattern, "**" | "**/*")) {
            return Ok(None);
        }
        let mut globs = Vec::new();
        for pattern in &patterns {
            let bare = pattern.trim_start_matches('!').trim_end_matches('/');
            let anchored = bare.strip_prefix("./").or(bare.strip_prefix('/'));
            let whole = anchored
                .map(String::from)
                .unwrap_or_else(|| if bare.contains('/') { bare.into() } else { format!("**/{bare}") });
            // Web frameworks name folders `[id]`, and people write them so.
            let literal = whole.contains('[').then(|| whole.replace('[', "\\[").replace(']', "\\]"));
            for glob in [Some(whole), literal].into_iter().flatten() {
                let built = GlobBuilder::new(&glob)
                    .literal_separator(true)
                    .backslash_escape(true)
                    .empty_alternates(true)
                    .build();
                let built =
                    built.map_err(|error| format!("\"{pattern:.80}\" in its paths is no glob ({})", error.kind()))?;
                globs.push((built, pattern.starts_with('!')));
            }
        }
        Ok(Some(Self(globs)))
    }

    /// `file` is relative to the folder that the rule belongs to. The last glob that matches it or a folder above decides.
    pub fn covers(&self, file: &Path) -> bool {
        let matches = |glob: &Glob| {
            // This runs for each rule in each step, and compiling is slow. Most globs fail on their ending alone.
            let ending = glob.glob().rsplit(['*', '?', ']', '}', '/', '\\']).next().unwrap_or_default();
            let mut paths = file
                .ancestors()
                .filter(|it| !it.as_os_str().is_empty() && it.to_string_lossy().ends_with(ending))
                .peekable();
            let set = paths.peek().and_then(|_| GlobSet::new([glob]).ok());
            set.is_some_and(|set| paths.any(|path| set.is_match(path)))
        };
        self.0.iter().rfind(|(glob, _)| matches(glob)).is_some_and(|(_, takes_away)| !takes_away)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_may_be_written_in_any_of_the_usual_ways() {
        for paths in [
            "\n  - \"src/**/*.{ts,tsx}\"\n  - lib",
            "\n  - **/*.tsx # views\n  - lib/",
            " src/**/*.{ts,tsx}, lib/**",
            " {src,lib}/**/*",
            " [\"*.tsx\", './lib/*']",
            " [*.tsx, lib]",
            "\n- '**/*'\n- '!docs'",
            " src/[id]/*, lib",
        ] {
            let document = Document::parse(&format!("---\ndescription: a: b\npaths:{paths}\n---\nText.")).unwrap();
            let scope = Scope::of(&document).unwrap().unwrap();
            let covered = ["src/[id]/a.tsx", "lib/b.c", "docs/a.md"].map(|file| scope.covers(Path::new(file)));
            assert_eq!(covered, [true, true, false], "{paths}");
        }
    }
}
