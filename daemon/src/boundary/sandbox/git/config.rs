//! One of git's config files: its settings as git itself reads them, and its text without the credentials.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock};

use bstr::ByteSlice;
use parking_lot::Mutex;
use regex::{Regex, bytes};

use crate::io::environment::Environment;
use crate::io::process::{self, programs};

pub const LARGEST: u64 = 1 << 20;
const MOST_REMEMBERED: usize = 256;

/// The last part of a key whose value is a credential, as in `github.token`, `sendemail.smtpPass` or `http.extraHeader`.
static SECRET_NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(token|secret|pass(word|wd|phrase)?|api-?key|access-?key|extraheader|cookie)$|^(auth|key|pat)$")
        .expect("a fixed pattern")
});
/// A login in a URL, or a literal credential in a command line. `ssh://git@host` and `password=$TOKEN` are neither.
static SECRET_TEXT: LazyLock<bytes::Regex> = LazyLock::new(|| {
    let login = r"https?://[^/\s$]+@|://[^/\s:]*:[^/\s$]+@";
    // All beyond ASCII counts as a letter. Unicode's classes would take 50 kB for each thread that searches.
    let letter = r"\w\x80-\xff";
    bytes::Regex::new(&format!(
        r#"(?i-u){login}|(password=|token=|bearer |authorization: *[{letter}]+ )["']?[{letter}+/]"#
    ))
    .expect("a fixed pattern")
});

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    /// In lower case, as is `name`.
    pub section: String,
    pub subsection: Option<String>,
    pub name: String,
    /// None for a bare name, which means true.
    pub value: Option<String>,
}

pub enum Parsed {
    Settings(Vec<Setting>),
    Broken,
}

/// Remembers what git made of each file, so that an unchanged one costs a command no process.
#[derive(Default)]
pub struct Reader(Mutex<HashMap<PathBuf, Remembered>>);

struct Remembered {
    content: Vec<u8>,
    parsed: Arc<Parsed>,
}

impl Reader {
    /// None if there is no such file, or no git to read it.
    pub fn read(&self, file: &Path, env: &Environment) -> Option<Arc<Parsed>> {
        file.metadata().ok().filter(|found| found.is_file() && found.len() <= LARGEST)?;
        let content = std::fs::read(file).ok()?;
        if let Some(known) = self.0.lock().get(file).filter(|known| known.content == content) {
            return Some(known.parsed.clone());
        }
        let parsed = Arc::new(parse(file, env)?);
        let mut all = self.0.lock();
        if all.len() >= MOST_REMEMBERED {
            all.clear();
        }
        all.insert(file.to_owned(), Remembered { content, parsed: parsed.clone() });
        Some(parsed)
    }
}

pub fn program(env: &Environment) -> Option<PathBuf> {
    process::find("git", env.search_path()).or_else(|| process::find("git", programs::SYSTEM_PATH))
}

/// The start of a `git config` for this file alone. None if there is no git.
pub fn command(file: &Path, env: &Environment) -> Option<Command> {
    // Without a home, a fault in another of the person's files is not taken for one in this.
    let others =
        env.iter().filter(|(name, _)| !name.starts_with("GIT_") && !["HOME", "XDG_CONFIG_HOME"].contains(name));
    let bare = others.chain([("GIT_CONFIG_NOSYSTEM", "1")]).collect();
    let mut command = process::command(program(env)?, &bare).into_std();
    command.args(["config", "--no-includes", "--file"]).arg(file);
    Some(command)
}

pub fn parse(file: &Path, env: &Environment) -> Option<Parsed> {
    let ran = command(file, env)?.args(["--list", "-z"]).output().ok()?;
    // A git that was killed has said nothing about the file.
    if ran.status.code()? != 0 {
        return Some(Parsed::Broken);
    }
    let setting = |entry: &str| match entry.split_once('\n') {
        Some((key, value)) => Setting::new(key, Some(value)),
        None => Setting::new(entry, None),
    };
    Some(Parsed::Settings(ran.stdout.to_str_lossy().split('\0').filter_map(setting).collect()))
}

impl Parsed {
    /// Comments are left out too, as an old token often stays in one.
    pub fn without_credentials(&self) -> String {
        match self {
            Self::Settings(all) => all.iter().filter(|setting| !setting.is_credential()).map(Setting::text).collect(),
            // Git must fail on it in the sandbox as it does outside, and not go on as somebody else.
            Self::Broken => "[git cannot read the original of this file\n".into(),
        }
    }
}

impl Setting {
    pub fn new(key: &str, value: Option<&str>) -> Option<Self> {
        let (start, name) = key.rsplit_once('.')?;
        let (section, subsection) = start.split_once('.').map_or((start, None), |(one, other)| (one, Some(other)));
        Some(Self {
            section: section.to_lowercase(),
            subsection: subsection.map(Into::into),
            name: name.to_lowercase(),
            value: value.map(Into::into),
        })
    }

    fn is_credential(&self) -> bool {
        // The patterns of `git secrets` look like what they are there to find, and a switch holds nothing.
        if self.section == "secrets"
            || self.subsection.is_none() && matches!(self.value.as_deref(), None | Some("true" | "false"))
        {
            return false;
        }
        let is_named_so = self.section != "alias" && self.name != "askpass" && SECRET_NAME.is_match(&self.name);
        is_named_so || self.subsection.iter().chain(&self.value).any(|text| SECRET_TEXT.is_match(text.as_bytes()))
    }

    fn text(&self) -> String {
        let quoted =
            |text: &String| format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"));
        let subsection = self.subsection.as_ref().map(|name| format!(" {}", quoted(name))).unwrap_or_default();
        let value = self.value.as_ref().map(|value| format!(" = {}", quoted(value))).unwrap_or_default();
        format!("[{}{subsection}]\n\t{}{value}\n", self.section, self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_told_from_what_only_looks_like_one() {
        for (key, value, is_credential) in [
            ("github.token", "abc", true),
            ("sendemail.smtpPass", "abc", true),
            ("http.https://a.test/.extraHeader", "X-Key: abc", true),
            ("http.proxy", "socks5://me:abc@a.test", true),
            ("url.https://abc@a.test/.insteadOf", "https://a.test/", true),
            ("credential.helper", "!f() { echo password=abc; }; f", true),
            ("alias.pr", "!curl -H 'Authorization: token abc' a.test", true),
            ("credential.helper", "!f() { echo \"password=$TOKEN\"; }; f", false),
            ("url.ssh://git@a.test/.insteadOf", "https://a.test/", false),
            ("user.signingKey", "ABC123", false),
            ("hooks.scanSecret", "true", false),
            ("user.email", "me@a.test", false),
            ("alias.token", "grep TOKEN", false),
            ("secrets.patterns", "password=abc", false),
        ] {
            assert_eq!(Setting::new(key, Some(value)).unwrap().is_credential(), is_credential, "{key} = {value}");
        }
    }
}
