//! Finds the files whose content is in a command's output, for the ledger. A file counts if the command or the output
//! names it, and a line of it is in the output. What a command has transformed, or read unnamed, cannot be known.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use base::policy::{expand_home, resolve};

use crate::io::secrets::first_placeholder;
use crate::tools::Context;

const MOST_NAMES: usize = 1000;
const MOST_BYTES: u64 = 32 << 20;
/// Of a larger file, this much of its start and of its end is compared.
const END_BYTES: u64 = 1 << 20;
/// A shorter line could be anybody's, so it counts only as a whole line of the output.
const TELLING: usize = 12;

pub fn files(line: &str, cwd: &Path, output: &str, context: &Context) -> Vec<PathBuf> {
    let printed = Printed::new(output);
    if printed.lines.is_empty() {
        return Vec::new();
    }
    let home = context.boundary.paths().user.as_deref();
    let words = words(line);
    let entered = words.windows(2).filter(|pair| matches!(pair[0], "cd" | "-C")).map(|pair| pair[1]);
    // Git names files from the project's root.
    let folders: BTreeSet<PathBuf> = entered
        .map(|folder| cwd.join(expand_home(folder, home)))
        .chain([cwd.to_owned(), context.boundary.paths().project.root.clone()])
        .collect();
    let names: BTreeSet<&str> = output.lines().flat_map(names_in).collect();
    let named = words.iter().copied().chain(names).take(MOST_NAMES);
    let paths = named.flat_map(|name| folders.iter().map(move |folder| folder.join(expand_home(name, home))));
    let mut seen = BTreeSet::new();
    let mut budget = MOST_BYTES;
    let mut found = Vec::new();
    for path in paths.flat_map(matches_of) {
        // The sandbox has a /tmp of its own.
        let Some(on_disk) = [context.boundary.locate(cwd, &path), path].into_iter().find(|it| it.is_file()) else {
            continue;
        };
        let real = resolve(cwd, &on_disk);
        if budget > 0 && seen.insert(real.clone()) {
            let text = ends_of(&real).unwrap_or_default();
            budget = budget.saturating_sub(text.len() as u64);
            found.extend(printed.has_line_of(&text).then_some(real));
        }
    }
    found
}

/// The words of a command line, and whatever stands between two quotes, as a script's `open('x')` has it.
fn words(line: &str) -> Vec<&str> {
    let bare = line.split(|c: char| c.is_whitespace() || "\"'`=<>;:|&(),".contains(c));
    let quoted = ['"', '\''].into_iter().flat_map(|quote| line.split(quote).skip(1).step_by(2));
    bare.chain(quoted).filter(|word| !word.is_empty() && word.len() < 4096).collect()
}

/// The paths in a line of output, where `grep`, `head`, a diff, a compiler or a traceback puts them.
fn names_in(line: &str) -> Vec<&str> {
    let between = |start: &str, end: &str| Some(line.split_once(start)?.1.split_once(end)?.0);
    let located = line.split_once(':').map(|(path, _)| path);
    let last_word = located.and_then(|start| start.rsplit([' ', '(']).next());
    let diffed = line.strip_prefix("+++ b/").or_else(|| line.strip_prefix("--- a/")).map(str::trim_end);
    let all = [located, last_word, diffed, between("==> ", " <=="), between("File \"", "\"")];
    all.into_iter().flatten().filter(|name| !name.is_empty() && name.len() < 512 && !name.contains('*')).collect()
}

/// The path itself, or what a `*` in its last part matches.
fn matches_of(path: PathBuf) -> Vec<PathBuf> {
    let pattern = path.file_name().and_then(|name| name.to_str()).filter(|name| name.contains(['*', '?', '{']));
    let Some((Ok(glob), folder)) = pattern.map(globset::Glob::new).zip(path.parent()) else { return vec![path] };
    let glob = glob.compile_matcher();
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten().take(MOST_NAMES);
    entries.filter(|entry| glob.is_match(entry.file_name())).map(|entry| entry.path()).collect()
}

fn ends_of(path: &Path) -> std::io::Result<String> {
    let mut file = File::open(path)?;
    let mut bytes = Vec::new();
    let size = file.metadata()?.len();
    file.by_ref().take(END_BYTES).read_to_end(&mut bytes)?;
    if size > END_BYTES {
        file.seek(SeekFrom::Start((size - END_BYTES).max(END_BYTES)))?;
        file.take(END_BYTES).read_to_end(&mut bytes)?;
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// An output, ready to be asked for many lines.
struct Printed<'a> {
    lines: BTreeSet<&'a str>,
    /// By their last bytes, as a file's line may come after a path, a number or a diff's sign.
    by_ending: HashMap<&'a [u8], Vec<&'a str>>,
    /// What stands before a masked secret, which the file has in full.
    before_secrets: Vec<&'a str>,
}

impl<'a> Printed<'a> {
    fn new(output: &'a str) -> Self {
        let mut printed = Self { lines: BTreeSet::new(), by_ending: HashMap::new(), before_secrets: Vec::new() };
        for line in output.lines().map(str::trim).filter(|line| !line.is_empty()) {
            if let Some(ending) = ending(line) {
                printed.by_ending.entry(ending).or_default().push(line);
            }
            let numbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
            let bare = numbered.strip_prefix([':', '\t', '+', '-']).unwrap_or(line).trim_start();
            printed.lines.extend([line, bare]);
            let start = first_placeholder(bare).and_then(|placeholder| bare.split_once(placeholder));
            printed.before_secrets.extend(start.map(|(start, _)| start).filter(|start| start.len() > 3));
        }
        printed
    }

    fn has_line_of(&self, text: &str) -> bool {
        let is_printed = |line: &str| {
            let alike = ending(line).and_then(|ending| self.by_ending.get(ending));
            self.lines.contains(line)
                || alike.is_some_and(|lines| lines.iter().any(|printed| printed.ends_with(line)))
                || self.before_secrets.iter().any(|start| line.starts_with(start))
        };
        text.lines().map(str::trim).filter(|line| line.contains(char::is_alphanumeric)).any(is_printed)
    }
}

fn ending(line: &str) -> Option<&[u8]> {
    line.len().checked_sub(TELLING).map(|start| &line.as_bytes()[start..])
}
