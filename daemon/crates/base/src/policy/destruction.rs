//! What a command line plainly says about the files that it changes. Nothing is known here of what a script does.

use std::path::Path;

use super::command::{self, Word};

/// How deep `sh -c` inside `sh -c` is followed.
const NESTING: u32 = 4;
/// Programs that run the words after their own options.
const WRAPPERS: &[&str] = &["sudo", "doas", "env", "command", "exec", "nohup", "nice", "time", "timeout", "npx"];
/// Programs that have no option for writing a file or running another.
const READERS: &str = "ls cat head tail wc grep egrep fgrep pwd echo true false which stat du df cmp diff cut tr nl tac \
    basename dirname realpath readlink cd sleep jq test sha256sum md5sum uname whoami id";
const GIT_READERS: &str = "status log diff show blame ls-files ls-tree rev-parse rev-list cat-file shortlog describe";

/// A place that a command destroys.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    /// It is absolute, begins with `~`, or is relative to the folder where the line starts.
    pub path: String,
    /// Whether the shell expands it.
    pub is_pattern: bool,
    pub reaches: Reaches,
}

/// What goes at that place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reaches {
    /// A file's content, through any link.
    Content,
    /// A file or a link, and no folder.
    File,
    /// Everything.
    All,
    /// The files whose names fit a pattern.
    Named(String),
    Untracked,
    UntrackedAndIgnored,
    /// The changes to tracked files.
    Modified,
}

impl Reaches {
    pub fn is_by_git(&self) -> bool {
        matches!(self, Self::Untracked | Self::UntrackedAndIgnored | Self::Modified)
    }
}

/// Whether the line can be seen to change no file.
pub fn only_reads(text: &str) -> bool {
    let is_listed = |list: &str, word: &str| list.split_whitespace().any(|listed| listed == word);
    let reads = |simple: &command::Simple| {
        let Some((Some(program), rest)) = simple.split_first() else { return false };
        if is_listed(READERS, program) {
            return true;
        }
        let Some(rest) = rest.iter().map(Option::as_deref).collect::<Option<Vec<&str>>>() else { return false };
        let lacks = |starts: &[&str]| !rest.iter().any(|word| starts.iter().any(|start| word.starts_with(start)));
        match (program.as_str(), &rest[..]) {
            ("rg", _) => lacks(&["--pre", "--hostname-bin"]),
            ("find", _) => lacks(&["-delete", "-exec", "-ok", "-fprint", "-fls"]),
            ("git", [verb, ..]) => is_listed(GIT_READERS, verb) && lacks(&["--ou"]),
            ("sort", _) => !rest.iter().any(|word| word.starts_with('-') && word.contains('o')),
            ("sed", ["-n", script, files @ ..]) => {
                let lines = script.strip_suffix('p').unwrap_or("?");
                lines.chars().all(|c| c.is_ascii_digit() || ",$".contains(c))
                    && !files.iter().any(|it| it.starts_with('-'))
            }
            _ => false,
        }
    };
    command::parse(text).is_some_and(|line| line.plain && line.commands.iter().all(reads))
}

/// The places that the line removes or overwrites, as far as its words say.
pub fn destroyed_by(text: &str) -> Vec<Target> {
    let mut reading = Reading { folder: Some(String::new()), targets: Vec::new() };
    reading.line(text, NESTING);
    reading.targets
}

struct Reading {
    /// Where the line has changed to. None if there is no telling.
    folder: Option<String>,
    targets: Vec<Target>,
}

/// A command's words after its name. Those that are known only when it runs are left out.
struct Arguments<'a>(Vec<&'a Word>);

impl<'a> Arguments<'a> {
    fn has(&self, short: &[char], long: &str) -> bool {
        let is_short = |text: &str| text.starts_with('-') && !text.starts_with("--") && text.contains(short);
        self.0.iter().any(|word| word.text == long || is_short(&word.text))
    }

    fn operands(&self) -> Vec<&'a Word> {
        let end = self.0.iter().position(|word| word.text == "--").unwrap_or(self.0.len());
        let before = self.0[..end].iter().filter(|word| !word.text.starts_with('-'));
        before.chain(self.0.iter().skip(end + 1)).copied().collect()
    }

    fn value_of(&self, names: &[&str]) -> Option<&'a Word> {
        self.0.windows(2).find(|pair| names.contains(&&*pair[0].text)).map(|pair| pair[1])
    }
}

impl Reading {
    fn line(&mut self, text: &str, nesting: u32) {
        for words in command::with_patterns(text) {
            self.command(&words, nesting);
        }
    }

    fn command(&mut self, words: &[Option<Word>], nesting: u32) {
        let Some((Some(first), rest)) = words.split_first() else { return };
        let arguments = Arguments(rest.iter().flatten().collect());
        let operands = arguments.operands();
        match first.text.rsplit('/').next().unwrap_or_default() {
            name if WRAPPERS.contains(&name) => {
                let is_setting =
                    |text: &str| text.starts_with(|c: char| c == '-' || c.is_ascii_digit()) || text.contains('=');
                let start =
                    rest.iter().take_while(|word| word.as_ref().is_some_and(|word| is_setting(&word.text))).count();
                self.command(&rest[start..], nesting);
            }
            "sh" | "bash" | "zsh" | "dash" if nesting > 0 && arguments.has(&['c'], "-c") => {
                let folder = self.folder.clone();
                operands.first().into_iter().for_each(|script| self.line(&script.text, nesting - 1));
                self.folder = folder;
            }
            "cd" | "pushd" => self.folder = operands.first().and_then(|to| self.located(&to.text)),
            "rm" if arguments.has(&['r', 'R'], "--recursive") => self.add(&operands, &Reaches::All),
            "rimraf" => self.add(&operands, &Reaches::All),
            "rm" | "unlink" => self.add(&operands, &Reaches::File),
            "tee" if arguments.has(&['a'], "--append") => {}
            command::OVERWRITE | "truncate" | "shred" | "tee" => self.add(&operands, &Reaches::Content),
            "dd" => {
                let output = operands.iter().find_map(|word| word.text.strip_prefix("of="));
                output.into_iter().for_each(|path| self.push(path, false, Reaches::Content));
            }
            name @ ("mv" | "cp")
                if rest.last().is_some_and(Option::is_some) && !arguments.has(&['n'], "--no-clobber") =>
            {
                let Some((to, sources)) = operands.split_last() else { return };
                let reaches = if name == "mv" { Reaches::File } else { Reaches::Content };
                let names =
                    sources.iter().filter(|source| !source.is_pattern).filter_map(|it| Path::new(&it.text).file_name());
                names.for_each(|name| self.push(&format!("{}/{}", to.text, name.display()), false, reaches.clone()));
                self.add(&[to], &reaches);
            }
            "rsync" if arguments.0.iter().any(|word| word.text.starts_with("--delete")) => {
                self.add(operands.last().map(std::slice::from_ref).unwrap_or_default(), &Reaches::All);
            }
            "find" => self.find(&arguments),
            "git" => self.git(&arguments),
            _ => {}
        }
    }

    fn find(&mut self, arguments: &Arguments) {
        let removes = arguments.value_of(&["-exec", "-execdir"]).is_some_and(|program| program.text == "rm");
        if !removes && !arguments.has(&[], "-delete") {
            return;
        }
        let named = arguments
            .value_of(&["-name", "-iname"])
            .filter(|_| !arguments.has(&[], "!") && !arguments.has(&[], "-not"));
        let reaches = named.map_or(Reaches::All, |name| Reaches::Named(name.text.clone()));
        let starts: Vec<&Word> =
            arguments.0.iter().take_while(|word| !word.text.starts_with(['-', '(', '!'])).copied().collect();
        if !arguments.has(&[], "-empty") {
            self.add_or_here(&starts, reaches);
        }
    }

    fn git(&mut self, all: &Arguments) {
        let (folder, mut words) = (self.folder.clone(), &all.0[..]);
        while let [option, value, rest @ ..] = words
            && ["-C", "-c"].contains(&&*option.text)
        {
            if option.text == "-C" {
                self.folder = self.located(&value.text);
            }
            words = rest;
        }
        let arguments = Arguments(words.iter().skip(1).copied().collect());
        let operands = arguments.operands();
        match words.first().map_or("", |verb| &verb.text) {
            "clean" if !arguments.has(&['n'], "--dry-run") => {
                let excluded = arguments.value_of(&["-e", "--exclude"]);
                let paths: Vec<&Word> = operands.into_iter().filter(|word| Some(*word) != excluded).collect();
                let reaches =
                    if arguments.has(&['x', 'X'], "-x") { Reaches::UntrackedAndIgnored } else { Reaches::Untracked };
                self.add_or_here(&paths, reaches);
            }
            "reset" if arguments.has(&[], "--hard") => self.push("/", false, Reaches::Modified),
            "checkout" | "switch" if arguments.has(&['f'], "--force") => self.push("/", false, Reaches::Modified),
            "restore" if arguments.has(&['S'], "--staged") && !arguments.has(&['W'], "--worktree") => {}
            "checkout" | "restore" => self.add(&operands, &Reaches::Modified),
            _ => {}
        }
        self.folder = folder;
    }

    fn add_or_here(&mut self, words: &[&Word], reaches: Reaches) {
        if words.is_empty() { self.push(".", false, reaches) } else { self.add(words, &reaches) }
    }

    fn add(&mut self, words: &[&Word], reaches: &Reaches) {
        words.iter().for_each(|word| self.push(&word.text, word.is_pattern, reaches.clone()));
    }

    fn push(&mut self, path: &str, is_pattern: bool, reaches: Reaches) {
        let path = self.located(path).filter(|path| !path.is_empty() && !path.starts_with("/dev/"));
        self.targets.extend(path.map(|path| Target { path, is_pattern, reaches }));
    }

    fn located(&self, path: &str) -> Option<String> {
        match self.folder.as_deref() {
            _ if path.is_empty() || path.starts_with(['/', '~']) => Some(path.into()),
            Some("") => Some(path.into()),
            folder => Some(format!("{}/{path}", folder?)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_only_reads_if_each_of_its_commands_can_be_seen_to() {
        for line in ["ls -la src/*", "git log --oneline | head -5", "cd a && sed -n 1,20p b 2>&1", "find . -name x"] {
            assert!(only_reads(line), "{line}");
        }
        let writers =
            ["cat a > b", "ls $(rm a)", "sed -n 1p -i a", "sed -n 'w b' a", "find . -delete", "./ls", "sort -uo a a"];
        for line in writers.into_iter().chain(["git diff --output=a", "git checkout .", "X=1 ls", "ls; make", "ls '"]) {
            assert!(!only_reads(line), "{line}");
        }
    }

    #[test]
    fn the_places_that_a_line_destroys_are_read_from_its_words() {
        let found =
            |line| destroyed_by(line).iter().map(|it| format!("{} {:?}", it.path, it.reaches)).collect::<Vec<_>>();
        for (line, expected) in [
            ("cd a && sudo /bin/rm -rf -- 'b c' d/*.x $E", &["a/b c All", "a/d/*.x All"][..]),
            ("make 2>/dev/null >out >>log <in", &["out Content"]),
            ("bash -lc 'cd x; rm y'; rm z", &["x/y File", "z File"]),
            ("git -C sub clean -fdx -e keep", &["sub/. UntrackedAndIgnored"]),
            ("find data -name '*.csv' -delete", &["data Named(\"*.csv\")"]),
            ("mv a/b c", &["c/b File", "c File"]),
            ("rm -r {a,b}/c \"$PWD/d\"", &["{a,b}/c All", "./d All"]),
            ("git clean -n; git restore --staged a; cd $X; rm b; echo rm -rf c", &[]),
        ] {
            assert_eq!(found(line), expected, "{line}");
        }
    }
}
