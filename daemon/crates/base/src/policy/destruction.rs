//! What a command line plainly says about the files that it destroys. Nothing is known here of what a script does.

use std::path::Path;

use super::command::{NESTING, program};
use super::script::{self, Part, Word};

/// Programs that run the words after their own options.
const WRAPPERS: &[&str] = &["sudo", "doas", "env", "command", "exec", "nohup", "nice", "time", "timeout", "npx"];
/// The programs that are looked for behind those.
const DESTROYERS: &str =
    "rm rimraf unlink truncate shred tee dd mv cp install ln sed perl sort rsync find xargs git sh bash";

/// The long options that are known to take a value. It may follow as the next word, or after `=`.
const VALUED_OPTIONS: [&str; 3] = ["--output", "--target-directory", "--exclude"];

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

/// The places that the line removes or overwrites, as far as its words say.
pub fn destroyed_by(text: &str) -> Vec<Target> {
    let mut reading = Reading { folder: Some(String::new()), ..Reading::default() };
    reading.line(text, NESTING);
    reading.targets
}

#[derive(Default)]
struct Reading {
    /// Where the line has changed to. None if there is no telling.
    folder: Option<String>,
    /// Where `cd -` and `popd` lead, and where each open subshell began.
    left: Vec<Option<String>>,
    outer: Vec<Option<String>>,
    /// What the latest `find` or `ls` printed.
    listed: Vec<Target>,
    targets: Vec<Target>,
}

/// A command's words after its name. Those that are known only when it runs are left out.
struct Arguments<'a>(Vec<&'a Word>);

impl<'a> Arguments<'a> {
    fn has(&self, short: &[char], long: &str) -> bool {
        let is_short = |text: &str| text.starts_with('-') && !text.starts_with("--") && text.contains(short);
        self.0.iter().any(|word| word.text.split('=').next() == Some(long) || is_short(&word.text))
    }

    fn operands(&self) -> Vec<&'a Word> {
        self.operands_given(&[])
    }

    /// `valued` are the program's short options that take the next word as their value.
    fn operands_given(&self, valued: &[&str]) -> Vec<&'a Word> {
        let mut operands = Vec::new();
        let mut words = self.0.iter().copied();
        while let Some(word) = words.next() {
            match word.text.as_str() {
                "--" => operands.extend(words.by_ref()),
                option if VALUED_OPTIONS.contains(&option) || valued.contains(&option) => drop(words.next()),
                option if option.starts_with('-') => {}
                _ => operands.push(word),
            }
        }
        operands
    }

    fn value_of(&self, names: &[&str]) -> Option<&'a Word> {
        self.0.windows(2).find(|pair| names.contains(&&*pair[0].text)).map(|pair| pair[1])
    }
}

impl Reading {
    fn line(&mut self, text: &str, nesting: u32) {
        for part in script::parts(text) {
            match part {
                Part::Command(words) => self.command(&words, nesting),
                Part::Overwrite(files) => self.add(&files.iter().collect::<Vec<_>>(), &Reaches::Content),
                Part::Enter => self.outer.push(self.folder.clone()),
                Part::Leave => self.folder = self.outer.pop().flatten(),
            }
        }
    }

    /// Reads a line that runs in a shell of its own.
    fn inner_line(&mut self, text: &str, nesting: u32) {
        let folder = self.folder.clone();
        nesting.checked_sub(1).into_iter().for_each(|nesting| self.line(text, nesting));
        self.folder = folder;
    }

    fn command(&mut self, words: &[Option<Word>], nesting: u32) {
        let Some((Some(first), rest)) = words.split_first() else { return };
        let known: Vec<Word> = rest.iter().flatten().flat_map(apart_from_value).collect();
        let arguments = Arguments(known.iter().collect());
        let operands = arguments.operands();
        match program(&first.text) {
            name if WRAPPERS.contains(&name) => {
                let is_known = |word: &Word| DESTROYERS.split(' ').any(|name| name == program(&word.text));
                let start = rest.iter().position(|word| word.as_ref().is_some_and(is_known));
                start.into_iter().for_each(|start| self.command(&rest[start..], nesting));
            }
            "sh" | "bash" | "zsh" | "dash" if arguments.has(&['c'], "-c") => {
                operands.first().into_iter().for_each(|script| self.inner_line(&script.text, nesting));
            }
            "eval" => self.inner_line(&joined(&arguments.0), nesting),
            "popd" => self.folder = self.left.pop().flatten(),
            "cd" if arguments.has(&[], "-") => self.folder = self.left.pop().flatten(),
            "cd" | "pushd" => {
                let to = operands.first().and_then(|to| self.located(&to.text));
                self.left.push(std::mem::replace(&mut self.folder, to));
            }
            "rm" if arguments.has(&['r', 'R'], "--recursive") => self.add(&operands, &Reaches::All),
            "rimraf" => self.add(&operands, &Reaches::All),
            "rm" | "unlink" => self.add(&operands, &Reaches::File),
            "tee" if arguments.has(&['a'], "--append") => {}
            "truncate" | "shred" | "tee" => self.add(&operands, &Reaches::Content),
            "sed" | "perl" if arguments.has(&['i'], "--in-place") => self.add(&operands, &Reaches::Content),
            "sort" => self.add(arguments.value_of(&["-o", "--output"]).as_slice(), &Reaches::Content),
            "dd" => {
                let output = operands.iter().find_map(|word| word.text.strip_prefix("of="));
                output.into_iter().for_each(|path| self.push(path, false, Reaches::Content));
            }
            "ln" if !arguments.has(&['f'], "--force") => {}
            name @ ("mv" | "cp" | "install" | "ln") if rest.last().is_some_and(Option::is_some) => {
                self.transfer(name, &arguments)
            }
            "rsync" if arguments.0.iter().any(|word| word.text.starts_with("--delete")) => {
                self.add(operands.last().copied().as_slice(), &Reaches::All);
            }
            "ls" => self.list(|reading| reading.add(&operands, &Reaches::All)),
            "find" => self.find(&arguments),
            "xargs" if operands.iter().any(|word| removes(word)) => self.targets.append(&mut self.listed),
            "git" => self.git(&arguments, nesting),
            _ => {}
        }
    }

    /// Keeps the places that `add` adds as a listing, which destroys nothing yet.
    fn list(&mut self, add: impl FnOnce(&mut Self)) {
        let before = self.targets.len();
        add(self);
        self.listed = self.targets.split_off(before);
    }

    fn transfer(&mut self, name: &str, arguments: &Arguments) {
        let mut sources = arguments.operands_given(&["-t"]);
        let folder = arguments.value_of(&["-t", "--target-directory"]);
        let Some(to) = folder.or_else(|| sources.pop()).filter(|_| !arguments.has(&['n'], "--no-clobber")) else {
            return;
        };
        let reaches = if name == "cp" { Reaches::Content } else { Reaches::File };
        let merges = name == "cp" && arguments.has(&['r', 'R', 'a'], "--recursive");
        for source in &sources {
            let Some(file) = Path::new(&source.text).file_name() else { continue };
            let path = format!("{}/{}", to.text.trim_end_matches('/'), file.display());
            self.push(&path, source.is_pattern, if merges { Reaches::All } else { reaches.clone() });
        }
        self.add(&[to], &reaches);
        // What goes to a temporary folder is as good as gone.
        if name == "mv" && ["/tmp", "/var/tmp"].iter().any(|temporary| Path::new(&to.text).starts_with(temporary)) {
            self.add(&sources, &Reaches::All);
        }
    }

    fn find(&mut self, arguments: &Arguments) {
        let is_negated = arguments.has(&[], "!") || arguments.has(&[], "-not");
        let names = arguments.0.windows(2).filter(|pair| !is_negated && ["-name", "-iname"].contains(&&*pair[0].text));
        let mut found: Vec<Reaches> = names.map(|pair| Reaches::Named(pair[1].text.clone())).collect();
        if found.is_empty() && !arguments.has(&[], "-empty") {
            found.push(Reaches::All);
        }
        let starts: Vec<&Word> =
            arguments.0.iter().take_while(|word| !word.text.starts_with(['-', '(', '!'])).copied().collect();
        self.list(|reading| found.into_iter().for_each(|reaches| reading.add_or_here(&starts, reaches)));
        if arguments.has(&[], "-delete") || arguments.value_of(&["-exec", "-execdir"]).is_some_and(removes) {
            self.targets.append(&mut self.listed);
        }
    }

    fn git(&mut self, all: &Arguments, nesting: u32) {
        let folder = self.folder.clone();
        let mut words = &all.0[..];
        while let [option, value, rest @ ..] = words
            && option.text.starts_with('-')
        {
            if option.text == "-C" {
                self.folder = self.located(&value.text);
            }
            words = if ["-C", "-c"].contains(&&*option.text) { rest } else { &words[1..] };
        }
        let arguments = Arguments(words.iter().skip(1).copied().collect());
        let operands = arguments.operands();
        match words.first().map_or("", |verb| &verb.text) {
            "clean" if !arguments.has(&['n'], "--dry-run") => {
                let paths = arguments.operands_given(&["-e"]);
                let reaches =
                    if arguments.has(&['x', 'X'], "-x") { Reaches::UntrackedAndIgnored } else { Reaches::Untracked };
                self.add_or_here(&paths, reaches);
            }
            // Undo would drop the stash, and with it the only copy.
            "stash" if arguments.has(&['a'], "--all") => self.push("/", false, Reaches::UntrackedAndIgnored),
            "stash" if arguments.has(&['u'], "--include-untracked") => self.push("/", false, Reaches::Untracked),
            "reset" if arguments.has(&[], "--hard") => self.push("/", false, Reaches::Modified),
            "checkout" | "switch" if arguments.has(&['f'], "--force") => self.push("/", false, Reaches::Modified),
            "restore" if arguments.has(&['S'], "--staged") && !arguments.has(&['W'], "--worktree") => {}
            "checkout" | "restore" => self.add(&operands, &Reaches::Modified),
            "worktree" if arguments.has(&[], "remove") && arguments.has(&['f'], "--force") => {
                self.add(operands.get(1..).unwrap_or_default(), &Reaches::All);
            }
            "submodule" if arguments.has(&[], "foreach") => {
                let is_own = |word: &&&Word| word.text == "foreach" || word.text.starts_with('-');
                let start = arguments.0.iter().take_while(is_own).count();
                self.inner_line(&joined(&arguments.0[start..]), nesting);
            }
            _ => {}
        }
        self.folder = folder;
    }

    fn add_or_here(&mut self, words: &[&Word], reaches: Reaches) {
        if words.is_empty() { self.push(".", false, reaches) } else { self.add(words, &reaches) }
    }

    fn add(&mut self, words: &[&Word], reaches: &Reaches) {
        for word in words {
            self.push(&word.text, word.is_pattern, reaches.clone());
            // With a slash at its end, a link stands for the folder that it leads to.
            if word.text.ends_with('/') && *reaches == Reaches::All {
                self.push(&format!("{}*", word.text), true, Reaches::All);
            }
        }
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

/// Makes two words of `--output=file`.
fn apart_from_value(word: &Word) -> Vec<Word> {
    match word.text.split_once('=').filter(|(option, _)| VALUED_OPTIONS.contains(option)) {
        Some((option, value)) => [option, value].map(|text| Word { text: text.into(), is_pattern: false }).into(),
        None => vec![word.clone()],
    }
}

fn removes(word: &Word) -> bool {
    ["rm", "unlink", "shred"].contains(&program(&word.text))
}

fn joined(words: &[&Word]) -> String {
    words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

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
            ("(cd a; ls); cd b; cd -; pushd c; popd; rm d", &["d File"]),
            ("d=x; for f in a/* b; do rm \"$d/$f\"; done", &["x/a/* File", "x/b File"]),
            ("find a -name '*.b' | xargs -0 rm; find c | xargs wc", &["a Named(\"*.b\")"]),
            ("timeout -s KILL 5 git --no-pager clean -f; eval 'rm a{1..3}'", &[". Untracked", "a* File"]),
            (
                "mv a /tmp; sed -i s/b/c/ d; sed p e",
                &["/tmp/a File", "/tmp File", "a All", "s/b/c/ Content", "d Content"],
            ),
            ("sed --in-place=.bak p a; sort --output=b c", &["p Content", "a Content", "b Content"]),
            ("cp --target-directory=a b c", &["a/b Content", "a/c Content", "a Content"]),
            ("git clean -f --exclude=keep --exclude=too -e a -e b", &[". Untracked"]),
            ("rsync -a --delete a b --exclude=c --exclude d", &["b All"]),
            ("mv -t a b", &["a/b File", "a File"]),
            ("git clean -n; git restore --staged a; cd $X; rm b; echo rm -rf c", &[]),
        ] {
            assert_eq!(found(line), expected, "{line}");
        }
    }
}
