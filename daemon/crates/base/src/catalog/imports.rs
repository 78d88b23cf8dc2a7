//! Works out which files a text names with `@`, and whether they may be read.

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::places::Owner;
use super::{LeftOut, Places, markdown};
use crate::policy::{expand_home, real_path, tidied};

/// How many imports may lead to a file.
const MOST_HOPS: usize = 5;
/// Each costs a few looks at the disk.
const MOST_MENTIONS: usize = 1000;
/// What the person's own files may import. Settings and sign-ins lie beside them, in other formats.
const PROSE: [&str; 4] = ["md", "mdx", "markdown", "txt"];
/// A word with one of these endings, or of those, is meant as a file even if there is none.
const DATA: [&str; 5] = ["json", "rst", "toml", "yaml", "yml"];

pub(super) struct Import {
    /// Where it stands in the text, with its `@`.
    pub range: Range<usize>,
    pub path: PathBuf,
}

/// The files that a text names, each in the first of the `folders` that has it. A word that names no file and does not
/// look like one, such as `@scope/package` or somebody's handle, is no import. Only the paths that are `in_reach`
/// are looked for, so a text cannot find out what else exists.
pub(super) fn imports(
    text: &str,
    folders: &[&Path],
    user: Option<&Path>,
    in_reach: impl Fn(&Path) -> bool,
) -> Vec<Import> {
    let locate = |word: Range<usize>| {
        let whole = &text[word.clone()];
        let bare = whole.split('#').next().unwrap_or_default().trim_end_matches(|it| ".,;:!?)*_\"'".contains(it));
        // Merely looking at a share makes Windows sign in to its host.
        let is_share = whole.chars().take(2).filter(|it| ['/', '\\'].contains(it)).count() == 2;
        let paths = |name: &str| -> Vec<PathBuf> {
            let path = expand_home(&name.replace("\\ ", " "), user);
            folders.iter().map(|folder| tidied(&folder.join(&path))).collect()
        };
        let existing =
            |name: &str| Some((name.len(), paths(name).into_iter().find(|path| in_reach(path) && path.is_file())?));
        let is_meant = |path: &PathBuf| looks_like_file(bare) && !(in_reach(path) && path.is_dir());
        let meant = || Some((bare.len(), paths(bare).into_iter().next().filter(is_meant)?));
        let (length, path) = (!is_share).then(|| existing(whole).or_else(|| existing(bare)).or_else(meant))??;
        Some(Import { range: word.start - 1..word.start + length, path })
    };
    markdown::mentions(text).into_iter().take(MOST_MENTIONS).filter_map(locate).collect()
}

fn looks_like_file(word: &str) -> bool {
    let path = Path::new(word);
    let is_pattern = word.contains(['*', '$', '{', '[']);
    let is_path = ["./", "../", "~/"].iter().any(|start| word.starts_with(start));
    // `@/lib/utils` is a bundler's alias, and `@/etc/hosts` is not.
    let is_absolute = || path.is_absolute() && path.iter().take(3).collect::<PathBuf>().exists();
    !is_pattern && (is_path || is_prose(path) || has_ending(path, &DATA) || is_absolute())
}

pub(super) fn is_prose(path: &Path) -> bool {
    has_ending(path, &PROSE)
}

pub(super) fn has_ending(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|own| endings.iter().any(|ending| own.eq_ignore_ascii_case(ending)))
}

/// The folders that a file's imports start from: its own, and for a link that of the file it leads to.
pub(super) fn folders_of<'a>(path: &'a Path, real: &'a Path) -> Vec<&'a Path> {
    let mut folders: Vec<&Path> = [path, real].into_iter().filter_map(Path::parent).collect();
    folders.dedup();
    folders
}

/// Refuses an import that the files in `chain`, by their real paths, have led to.
pub(super) fn check_chain(path: &Path, real: &Path, chain: &[PathBuf]) -> Result<(), LeftOut> {
    if chain.iter().any(|earlier| earlier == real) {
        return Err(LeftOut::fault(path, "that would be a cycle, so it is given only once"));
    }
    if chain.len() > MOST_HOPS {
        return Err(LeftOut::fault(path, format!("imports are followed only {MOST_HOPS} deep")));
    }
    Ok(())
}

/// A file's text, with `\n` after each line.
pub(super) fn read(path: &Path, real: &Path) -> Result<String, LeftOut> {
    let text = crate::text::read(real).map_err(|error| LeftOut::fault(path, error))?;
    let cause = if path.is_symlink() { "it is a link to nothing" } else { "there is no such file" };
    Ok(text.ok_or_else(|| LeftOut::fault(path, cause))?.replace("\r\n", "\n").replace('\r', "\n"))
}

impl LeftOut {
    /// Adds which file asked for it.
    pub(super) fn imported_by(self, importer: &Path) -> Self {
        match self.severity {
            super::Severity::Denied => self,
            _ => Self { cause: format!("it is imported by {}, but {}", importer.display(), self.cause), ..self },
        }
    }
}

impl Places<'_> {
    /// Whether a file of the project may name this path. `importer` is that file's real path.
    pub(super) fn is_inside(&self, path: &Path, importer: &Path) -> bool {
        path.starts_with(self.root()) || path.starts_with(self.tree_of(importer))
    }

    /// Gives the real path of what a file may import. `importer` is that file's real path.
    pub(super) fn admit_import(&self, path: &Path, importer: &Path, owner: Owner) -> Result<PathBuf, LeftOut> {
        let refuse = |cause: &str| Err(LeftOut::fault(path, cause));
        if owner == Owner::Project {
            let is_inside = self.is_inside(path, importer);
            return if is_inside { self.admit(path, owner) } else { refuse("it is outside the project") };
        }
        // The person may keep their files in a folder of dotfiles, and link to them.
        let beside = importer.parent().filter(|folder| !self.user().is_some_and(|user| user.starts_with(folder)));
        let own: Vec<PathBuf> = self.personal_folders().into_iter().flat_map(|it| [real_path(&it), it]).collect();
        if !own.iter().map(PathBuf::as_path).chain(beside).any(|folder| path.starts_with(folder)) {
            return refuse("it is outside Horon's home, ~/.claude and ~/.agents. Put it there, or a link to it");
        }
        let real = self.admit(path, owner)?;
        if !is_prose(&real) {
            return refuse("your own files can import only Markdown and .txt files");
        }
        match self.paths.granted(path) {
            Ok(_) => Ok(real),
            Err(link) => refuse(&format!("a command could have made the link {}", link.display())),
        }
    }
}

/// A file of instructions that needs no other.
#[derive(Debug, Default)]
pub struct Inlined {
    pub text: String,
    pub left_out: Vec<LeftOut>,
}

/// One of the person's own files, followed by the prose that it imports. Each mention becomes a code span, so the result
/// imports nothing wherever it is put. It is None if there is no file, and an error is a cause.
pub fn with_imports(file: &Path, user: &Path) -> Result<Option<Inlined>, String> {
    if !file.exists() {
        return Ok(None);
    }
    let mut inlined = Inlined::default();
    inline(file, user, &mut Vec::new(), &mut HashSet::new(), &mut inlined).map_err(|left_out| left_out.cause)?;
    Ok(Some(inlined))
}

fn inline(
    path: &Path,
    user: &Path,
    chain: &mut Vec<PathBuf>,
    seen: &mut HashSet<PathBuf>,
    inlined: &mut Inlined,
) -> Result<(), LeftOut> {
    let real = real_path(path);
    check_chain(path, &real, chain)?;
    if !chain.is_empty() && !is_prose(&real) {
        return Err(LeftOut::fault(path, "only Markdown and .txt files are copied"));
    }
    if !seen.insert(real.clone()) {
        return Ok(());
    }
    let mut text = read(path, &real)?;
    let found = imports(&text, &folders_of(path, &real), Some(user), |_| true);
    for Import { range, .. } in found.iter().rev() {
        text.replace_range(range.clone(), &format!("`{}`", &text[range.start + 1..range.end]));
    }
    if !chain.is_empty() {
        inlined.text += &format!("\n\n# From {}\n\n", path.display());
    }
    inlined.text += text.trim();
    chain.push(real);
    for import in found {
        if let Err(cause) = inline(&import.path, user, chain, seen, inlined) {
            inlined.left_out.push(cause.imported_by(path));
        }
    }
    chain.pop();
    Ok(())
}
