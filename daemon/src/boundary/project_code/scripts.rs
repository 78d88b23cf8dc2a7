//! The same judgement for what git runs: whole scripts, and the programs in its settings. Their authors never chose
//! between the sandbox and the outside, so scripts are read, and any doubt counts as the project's code.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use base::policy::{commands, real_path};

use super::{
    INTERPRETERS, LAUNCHERS, PROJECT_TOOLS, SHELLS, Site, WRAPPERS, Word, has_python_without_script, is_among,
    with_variables,
};
use crate::io::process::programs::{self, is_code};

/// How many scripts deep a script is followed.
const DEEPEST: usize = 3;
const LARGEST: u64 = 128 << 10;
/// The system's scripts, such as `which` and `egrep`, are not read.
const SYSTEM_FOLDERS: [&str; 4] = ["/usr/bin", "/bin", "/usr/sbin", "/sbin"];
/// A script with one of these looks for code in the project.
const SEARCHES: [&str; 6] = ["node_modules", "venv", "PATH=", "sys.path", "LOAD_PATH", "pre_commit"];
/// The file after one of these options is a key or a store, and not something that a program obeys.
const DATA_OPTIONS: [&str; 2] = ["-i", "--file"];

impl Site<'_> {
    /// Whether a program of the person's hands over to the project's code.
    pub fn script_hands_over(&self, file: &Path) -> bool {
        self.file_hands_over(file, 0)
    }

    /// The same for a line of shell.
    pub fn line_hands_over(&self, line: &str) -> bool {
        self.shell_hands_over(line, 0)
    }

    /// Whether a line from git's settings runs the project's code, or names any file there, as `ssh -F ./config` does.
    pub fn setting_hands_over(&self, line: &str) -> bool {
        let plain = with_variables(line, self.env);
        let words: Vec<&str> = programs::words(&plain).collect();
        let names_file = |(at, word): (usize, &&str)| {
            let place = self.place(word);
            let is_path = word.starts_with("./") || place.is_file() && word.contains(['/', '.']);
            let is_data = at > 0 && DATA_OPTIONS.contains(&words[at - 1]);
            (is_path || Path::new(word).is_absolute()) && !is_data && self.is_writable(&place)
        };
        self.runs_project_code(line)
            || words.iter().any(|word| is_among(LAUNCHERS, word))
            || words.iter().enumerate().any(names_file)
    }

    fn file_hands_over(&self, file: &Path, depth: usize) -> bool {
        if depth > DEEPEST {
            return true;
        }
        let Some(bytes) = start_of(file) else { return true };
        if bytes.contains(&0) {
            return is_among(PROJECT_TOOLS, &real_path(file).to_string_lossy()) && real_path(file) != file;
        }
        let text = String::from_utf8_lossy(&bytes);
        let first = text.lines().next().and_then(|line| line.strip_prefix("#!")).unwrap_or("sh");
        let code: Vec<&str> = text.lines().filter(|line| !line.trim_start().starts_with('#')).collect();
        let code = code.join("\n");
        let starts = |names: &str| programs::words(first).any(|word| is_among(names, word));
        if bytes.len() as u64 > LARGEST || starts(LAUNCHERS) || self.setting_hands_over(first) {
            true
        } else if starts(SHELLS) {
            self.shell_hands_over(&code, depth)
        } else {
            // Node looks for a script's modules in the folders above it.
            starts("node") && file.starts_with(self.root) || self.mentions_project_code(&code)
        }
    }

    /// For a language whose grammar is not known here.
    fn mentions_project_code(&self, code: &str) -> bool {
        let mut words = programs::words(code).map(|word| word.trim_matches(['[', ']']));
        SEARCHES.iter().any(|sign| code.contains(sign))
            || ["--show-toplevel", "getcwd", "cwd(", "Dir.pwd"].iter().any(|sign| code.contains(sign))
            || words.any(|word| word.starts_with("./") || is_among(PROJECT_TOOLS, word) || self.names_script(word))
    }

    fn shell_hands_over(&self, code: &str, depth: usize) -> bool {
        let Some(commands) = commands(&with_variables(code, self.env)) else { return true };
        let mut called = commands.iter().flat_map(|words| self.own_scripts(words));
        self.runs_project_code(code)
            || SEARCHES.iter().any(|sign| code.contains(sign))
            || has_python_without_script(code)
            || commands.iter().any(|words| is_doubtful(words))
            || called.any(|script| self.file_hands_over(&script, depth + 1))
    }

    /// The person's scripts and programs that a command starts or reads in.
    fn own_scripts(&self, words: &[Word]) -> Vec<PathBuf> {
        let Some(Some(program)) = words.first() else { return Vec::new() };
        let is_interpreter = is_among(INTERPRETERS, program.trim_end_matches(char::is_numeric));
        let starts_others = is_interpreter || is_among(WRAPPERS, program);
        let named = words.iter().take(if starts_others { words.len() } else { 1 }).flatten();
        let files = named.filter_map(|word| match word.contains('/') {
            true => Some(self.place(word)),
            false => programs::find(word, self.env.search_path()),
        });
        let is_own = |file: &PathBuf| !SYSTEM_FOLDERS.iter().any(|folder| file.starts_with(folder));
        files.filter(|file| is_own(file) && file.is_file() && (is_interpreter || is_code(file))).collect()
    }
}

/// Whether a command leaves open what it runs, as `exec "$hook"`, `sh <check` and `node -e` do.
fn is_doubtful(words: &[Word]) -> bool {
    let Some((Some(program), rest)) = words.split_first() else { return false };
    let mut operands = rest.iter().filter(|word| word.as_ref().is_none_or(|it| !it.starts_with('-')));
    let is_inline = || rest.iter().flatten().any(|word| ["-e", "-p", "-r", "--eval"].contains(&word.as_str()));
    if is_among(WRAPPERS, program) {
        let is_setting = |word: &&Word| word.as_ref().is_some_and(|it| it.contains('=') || it.parse::<f64>().is_ok());
        operands.find(|word| !is_setting(word)).is_some_and(|word| word.as_ref().is_none_or(|it| is_among(SHELLS, it)))
    } else if is_among(SHELLS, program) {
        operands.next().is_none()
    } else {
        is_among(LAUNCHERS, program) || is_among("node", program) && is_inline()
    }
}

fn start_of(file: &Path) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    let opened: File = crate::io::files::open(file).ok()?;
    opened.take(LARGEST + 1).read_to_end(&mut bytes).ok().map(|_| bytes)
}
