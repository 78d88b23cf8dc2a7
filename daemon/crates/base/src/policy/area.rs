//! The files that a rule's path stands for, once it is known where the path starts.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use globset::{Glob, GlobBuilder, GlobSet};

use super::{Paths, Project, Rule, expand_home, resolve};

/// A file or folder, or with `glob` those below a folder that match it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Area {
    pub base: PathBuf,
    pub glob: Option<String>,
}

impl Area {
    /// `special` are the characters that make a name a glob. A glob without a slash matches at any depth.
    fn new(path: &str, special: &[char], anchor: &Path, user: Option<&Path>) -> Self {
        let anywhere = if is_name_glob(path) { "**/" } else { "" };
        let path = format!("{anywhere}{path}");
        let path = path.trim_end_matches('/').trim_end_matches("/**");
        let (base, glob) = match path.find(special) {
            Some(at) => path.split_at(path[..at].rfind('/').map_or(0, |slash| slash + 1)),
            None => (path, ""),
        };
        Self { base: anchor.join(expand_home(base, user)), glob: (!glob.is_empty()).then(|| glob.into()) }
    }

    /// How far below the base its files lie at most. None if there is no limit.
    pub fn depth(&self) -> Option<usize> {
        self.glob.as_ref().map_or(Some(0), |glob| (!glob.contains("**")).then(|| glob.split('/').count()))
    }

    /// The parts of it that lie inside a folder, each with its base as a path from there.
    fn inside(&self, folder: &Path) -> Vec<Self> {
        match (self.base.strip_prefix(folder), folder.strip_prefix(&self.base), &self.glob) {
            (Ok(inner), _, glob) => vec![Self { base: inner.into(), glob: glob.clone() }],
            (_, Ok(between), Some(glob)) => {
                let names: Vec<&OsStr> = between.iter().collect();
                let below = |glob| Self { base: PathBuf::new(), glob: Some(glob) };
                globs_below(glob, &names).into_iter().map(below).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Web frameworks put brackets in names, as in `[id]`, so they also stand for themselves.
    fn globs(&self) -> Vec<Glob> {
        let Some(glob) = &self.glob else { return Vec::new() };
        let base = self.base.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        let base = globset::escape(base.trim_end_matches('/')).replace('\\', r"\\");
        let literal = |c: char| if "[]{}".contains(c) { format!("[{c}]") } else { c.to_string() };
        let mut forms = vec![glob.clone(), glob.chars().map(literal).collect()];
        forms.dedup();
        let compile = |form: &String| {
            let whole = format!("{base}/{form}");
            let mut builder = GlobBuilder::new(&whole);
            builder.literal_separator(true).backslash_escape(true).case_insensitive(!cfg!(target_os = "linux"));
            builder.build().ok()
        };
        forms.iter().filter_map(compile).collect()
    }
}

fn is_name_glob(path: &str) -> bool {
    !path.trim_end_matches('/').contains('/') && path.contains('*')
}

/// None if a link is in the way that a command could have made.
pub fn granted_area(granted: &str, paths: &Paths) -> Option<Area> {
    let area = Area::new(granted, &['*'], &paths.project.root, paths.user.as_deref());
    Some(Area { base: paths.granted(&area.base).ok()?, ..area })
}

/// Whether the path of an allow rule covers this real one.
pub fn grants(granted: &str, path: &Path, paths: &Paths) -> bool {
    if matches!(granted, "" | "/" | "/**") {
        return true;
    }
    let Some(area) = granted_area(granted, paths) else { return false };
    let matches = |glob: &Glob| {
        let matcher = glob.compile_matcher();
        path.ancestors().any(|place| matcher.is_match(place))
    };
    path.starts_with(&area.base) && (area.glob.is_none() || area.globs().iter().any(matches))
}

/// One path of a deny rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Denial {
    pub rule: Rule,
    /// Empty for every path.
    pub path: String,
    /// Where a relative path starts.
    pub anchor: PathBuf,
    /// Paths that it leaves out, though not from a folder that it covers.
    pub exceptions: Vec<String>,
}

impl Denial {
    /// Whether it names a place inside its anchor, and so would miss the same place in a folder further down.
    pub fn is_anchored(&self) -> bool {
        let is_downwards = |step: Component<'_>| matches!(step, Component::CurDir | Component::Normal(_));
        let path = Path::new(&self.path);
        let is_inside = !self.path.is_empty() && !path.starts_with("~") && path.components().all(is_downwards);
        is_inside && !path.starts_with("**") && !is_name_glob(&self.path)
    }

    /// A worktree has copies of its main tree's files, which a rule with an absolute path would miss. This gives the further
    /// denials that keep the copy of an unreadable file unreadable.
    pub fn for_copies(denials: &[Self], worktrees: &[Project], user: Option<&Path>) -> Vec<Self> {
        let reading = denials.iter().filter(|denial| matches!(denial.rule, Rule::Read(_)));
        let reading: Vec<(&Self, Vec<Area>)> = reading.map(|denial| (denial, areas(denial, user))).collect();
        let is_covered = |area: &Area| reading.iter().any(|(_, areas)| areas.contains(area));
        let mut more = Vec::new();
        for (denial, areas) in &reading {
            // Globs are slow to compile, and few rules begin above a project.
            let denied = LazyCell::new(|| Denied::new(std::slice::from_ref(denial), user).unwrap_or_default());
            for Project { root, main, .. } in worktrees {
                let may_cover =
                    |area: &Area| main.starts_with(&area.base) && (area.glob.is_none() || area.base != *main);
                if areas.iter().any(may_cover) && denied.covers(main).is_some() {
                    let rule = denial.rule.clone();
                    more.push(Self { rule, path: ".".into(), anchor: root.clone(), exceptions: Vec::new() });
                    continue;
                }
                for Area { base, glob } in areas.iter().flat_map(|area| area.inside(main)) {
                    let path = Path::new(".").join(&base).join(glob.as_deref().unwrap_or_default());
                    let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
                    let copy = Self { path, anchor: root.clone(), ..(*denial).clone() };
                    if !is_covered(&Area { base: root.join(base), glob }) && !more.contains(&copy) {
                        more.push(copy);
                    }
                }
            }
        }
        more
    }
}

/// What is left of a glob inside the folder that `names` lead to. There is more than one rest if `**` or braces leave a choice.
fn globs_below(glob: &str, names: &[&OsStr]) -> Vec<String> {
    let Some((name, further)) = names.split_first() else { return vec![glob.into()] };
    let Some((first, rest)) = glob.split_once('/') else { return Vec::new() };
    if first == "**" {
        return [globs_below(rest, names), globs_below(glob, further)].concat();
    }
    // Braces can hold slashes, as in `{a/b,c}`.
    if let Some(open) = first.rfind('{').filter(|open| !first[*open..].contains('}'))
        && let Some((choices, after)) = glob[open + 1..].split_once('}')
    {
        let spelled = choices.split(',').map(|choice| format!("{}{choice}{after}", &glob[..open]));
        return spelled.flat_map(|glob| globs_below(&glob, names)).collect();
    }
    let step = Area { base: PathBuf::new(), glob: Some(first.into()) };
    let is_match = step.globs().iter().any(|glob| glob.compile_matcher().is_match(Path::new("/").join(name)));
    if is_match { globs_below(rest, further) } else { Vec::new() }
}

/// The paths that deny rules cover, ready to be asked about many files.
#[derive(Clone, Debug, Default)]
pub struct Denied {
    entries: Vec<Entry>,
    everything: Option<Rule>,
    /// The positions of the entries without a glob, by their path.
    literals: HashMap<PathBuf, Vec<usize>>,
    globs: GlobSet,
    /// For each glob, the position of its entry.
    owners: Vec<usize>,
}

#[derive(Clone, Debug)]
struct Entry {
    rule: Rule,
    area: Area,
    exceptions: Option<Box<Denied>>,
}

impl Denied {
    pub fn new(denials: &[Denial], user: Option<&Path>) -> Result<Self, globset::Error> {
        let mut denied = Self::default();
        let mut globs = GlobSet::builder();
        for denial in denials {
            if matches!(denial.path.as_str(), "" | "/" | "/**") {
                denied.everything = Some(denial.rule.clone());
            }
            let exception = |path: &String| Denial { path: path.clone(), exceptions: Vec::new(), ..denial.clone() };
            let exceptions: Vec<Denial> = denial.exceptions.iter().map(exception).collect();
            for area in areas(denial, user) {
                if area.glob.is_none() {
                    denied.literals.entry(area.base.clone()).or_default().push(denied.entries.len());
                }
                for glob in area.globs() {
                    globs.add(glob);
                    denied.owners.push(denied.entries.len());
                }
                let exceptions = (!exceptions.is_empty()).then(|| Self::new(&exceptions, user)).transpose()?;
                denied.entries.push(Entry { rule: denial.rule.clone(), area, exceptions: exceptions.map(Box::new) });
            }
        }
        Ok(Self { globs: globs.build()?, ..denied })
    }

    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.entries.iter().map(|entry| &entry.rule).chain(&self.everything)
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn areas(&self) -> impl Iterator<Item = &Area> {
        self.entries.iter().map(|entry| &entry.area)
    }

    /// The rule that names this very path. That is enough for a walk, which has asked about the folders above.
    pub fn names(&self, path: &Path) -> Option<&Rule> {
        let literal = self.literals.get(path).into_iter().flatten().map(|position| &self.entries[*position]);
        let matched = self.globs.matches(path).into_iter().map(|glob| &self.entries[self.owners[glob]]);
        let holds = |entry: &&Entry| entry.exceptions.as_ref().is_none_or(|left_out| left_out.names(path).is_none());
        literal.chain(matched).find(holds).map(|entry| &entry.rule).or(self.everything.as_ref())
    }

    /// The rule that names this path or a folder above it.
    pub fn covers(&self, path: &Path) -> Option<&Rule> {
        path.ancestors().find_map(|place| self.names(place))
    }

    /// Whether anything in this folder could be covered.
    pub fn touches(&self, folder: &Path) -> bool {
        self.areas().any(|area| area.base.starts_with(folder) || folder.starts_with(&area.base))
    }
}

/// A denial reads generously: as a name and as a glob, where it is written and where its links lead.
fn areas(Denial { path, anchor, .. }: &Denial, user: Option<&Path>) -> Vec<Area> {
    let mut areas = Vec::new();
    for special in [&['*', '?', '[', '{', '\\'][..], if path.contains('*') { &['*'] } else { &[] }] {
        let written = Area::new(path, special, anchor, user);
        for base in [resolve(anchor, &written.base), tidied(&written.base)] {
            let area = Area { base, glob: written.glob.clone() };
            if !areas.contains(&area) {
                areas.push(area);
            }
        }
    }
    areas
}

/// The path without `.` and `..`, whatever links it holds.
pub fn tidied(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(tidy.pop()),
            other => tidy.push(other),
        }
    }
    tidy
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use super::*;
    use crate::policy::Rules;

    #[test]
    fn a_rule_at_or_above_the_project_covers_the_same_files_in_a_worktree() {
        let main = Path::new("/no-home/src/app");
        let worktree = Path::new("/no-place/app-1");
        for rule in [
            "read(~/src/app)",
            "read(~/src/app/**)",
            "read(~/src)",
            "read(~/src/*)",
            "read(~/**/a?p)",
            "read(~/src/apple)",
            "read(~/src/other*)",
            "read(~/src/*/secret)",
            "read(~/*/a?p/deep/*)",
            "read(~/**/app/secret)",
            "read(~/**/secret)",
            "read(~/src/other*/secret)",
            r#"read("~/{src/app,docs}/deep")"#,
        ] {
            let user = Some(Path::new("/no-home"));
            let mut denials = Rules { allow: Vec::new(), deny: vec![rule.parse().unwrap()] }.denials(main);
            let project = Project { root: worktree.into(), main: main.into(), git: None };
            denials.extend(Denial::for_copies(&denials, &[project], user));
            let denied = Denied::new(&denials, user).unwrap();
            for file in ["secret", "deep/secret", "deep/other", "open"] {
                let [original, copy] = [main, worktree].map(|root| denied.covers(&root.join(file)).is_some());
                assert_eq!(copy, original, "{rule} {file}");
            }
        }
    }

    #[test]
    fn only_a_path_that_leads_down_from_its_start_is_anchored() {
        let is_anchored = |path: &&str| {
            let rules = Rules { allow: Vec::new(), deny: vec![format!("read({path})").parse().unwrap()] };
            rules.denials(Path::new("/no-place")).iter().any(Denial::is_anchored)
        };
        assert!([".env", "./*.pem", "keys/*.pem", "vault/", "a/**/b"].iter().all(is_anchored));
        assert!(!["*.pem", "**/secrets", "~/notes", "$HOME", "/etc", "/", "../up"].iter().any(is_anchored));
    }

    #[test]
    fn a_deny_rule_covers_what_it_plainly_means() {
        for (rule, covered, open) in [
            (r#"read("my notes")"#, "my notes/a", "my"),
            (r"read(my\ notes)", "my notes", "notes"),
            ("read(\u{201c}my notes\u{201d})", "my notes", "notes"),
            ("read($HOME/x)", "/no-home/x/a", "x"),
            (r#"read("${HOME}/x")"#, "/no-home/x", "/no-home/xy"),
            ("read(a, b)", "b/c", "c"),
            ("read(a, b)", "a, b", "c"),
            (r#"read("a, b", 'c d')"#, "c d", "a"),
            ("read(*.pem)", "deep/down/key.pem", "/elsewhere/key.pem"),
            ("read(./*.pem)", "key.pem", "deep/key.pem"),
            ("read(keys/*.{pem,key})", "keys/a.key", "keys/a.txt"),
            ("read(**/secrets/**)", "a/secrets/b/c", "a/secrets.rs"),
            ("read(~/*/id_*)", "/no-home/a/id_x", "/no-home/id_x"),
            ("read(key-?.txt)", "key-1.txt", "key-12.txt"),
            ("read(app/[id]/*.ts)", "app/[id]/a.ts", "app/x/a.ts"),
            ("read(routes/$id.tsx)", "routes/$id.tsx", "routes/a.tsx"),
            ("read(vault/)", "vault/a", "sub/vault/a"),
            ("read(../up)", "/no-place/up/a", "up"),
        ] {
            let root = Path::new("/no-place/[a] project");
            let rules = Rules { allow: Vec::new(), deny: vec![rule.parse().unwrap()] };
            let denied = Denied::new(&rules.denials(root), Some(Path::new("/no-home"))).unwrap();
            let covers = |path: &str| denied.covers(&root.join(path)).is_some();
            assert_eq!((covers(covered), covers(open)), (true, false), "{rule}");
        }
    }
}
