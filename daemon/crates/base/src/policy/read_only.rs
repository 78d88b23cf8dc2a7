//! Knows the command lines that can be seen to change no file.

use super::command::{self, Line, is_listed};

/// Programs that have no option for writing a file or running another.
const READERS: &str = "ls cat head tail wc grep egrep fgrep pwd echo true false which type stat du df cmp diff cut tr nl \
    tac rev basename dirname realpath readlink cd sleep jq sha256sum sha1sum md5sum uname whoami id comm paste column \
    fold od hexdump strings nproc";
const GIT_READERS: &str = "status log diff show blame grep ls-files ls-tree rev-parse rev-list cat-file shortlog describe \
    merge-base show-ref for-each-ref check-ignore";
/// With these options alone, `git branch`, `git tag` and `git remote` list what there is.
const GIT_LISTING: &str =
    "-a -r -v -vv -av -avv -l --all --remotes --verbose --list --show-current --merged --no-merged";

pub fn only_reads(text: &str) -> bool {
    command::parse(text).is_some_and(|line| line.only_reads())
}

impl Line {
    /// Whether each command is a known reader, with no redirect, substitution or option that writes or runs something.
    pub fn only_reads(&self) -> bool {
        self.plain && self.variables.is_empty() && self.commands.iter().all(|simple| reads(simple))
    }
}

fn reads(simple: &[Option<String>]) -> bool {
    let Some((Some(program), rest)) = simple.split_first() else { return false };
    if is_listed(READERS, program) {
        return true;
    }
    // A pattern could match a file that is named like an option.
    let Some(rest) = rest.iter().map(Option::as_deref).collect::<Option<Vec<&str>>>() else { return false };
    match (program.as_str(), &rest[..]) {
        ("rg", _) => lacks(&rest, "", &["--pre", "--hostname-bin"]),
        ("find", _) => lacks(&rest, "", &["-delete", "-exec", "-ok", "-fprint", "-fls"]),
        ("git", _) => git_reads(&rest),
        ("sort", _) => lacks(&rest, "oT", &["--o", "--co", "--t"]),
        ("tree", _) => lacks(&rest, "oR", &[]),
        ("file", _) => lacks(&rest, "C", &["--co"]),
        // The shell works out the subscript of the variable that `-v` names, and runs what stands in it.
        ("test", _) => lacks(&rest, "vR", &[]),
        // Its second file is the one that it writes.
        ("uniq", _) => rest.iter().skip_while(|word| is_listed("-c -d -u -i", word)).count() <= 1,
        ("sed", ["-n", script, files @ ..]) => prints_lines(script) && !files.iter().any(|it| it.starts_with('-')),
        ("command", ["-v", ..]) => true,
        _ => false,
    }
}

fn git_reads(mut words: &[&str]) -> bool {
    while let ["--no-pager" | "-P" | "--no-optional-locks", rest @ ..] | ["-C", _, rest @ ..] = words {
        words = rest;
    }
    match words {
        ["branch" | "tag" | "remote", options @ ..] => options.iter().all(|option| is_listed(GIT_LISTING, option)),
        ["stash" | "worktree", "list"] => true,
        [verb, rest @ ..] => is_listed(GIT_READERS, verb) && lacks(rest, "O", &["--ou", "--op", "--ext-"]),
        [] => false,
    }
}

/// Whether no word has one of these short options, alone or among others, or begins like one of the long ones.
fn lacks(words: &[&str], letters: &str, starts: &[&str]) -> bool {
    let is_short = |word: &str| word.starts_with('-') && !word.starts_with("--");
    !words.iter().any(|word| {
        starts.iter().any(|start| word.starts_with(start)) || is_short(word) && word.contains(|c| letters.contains(c))
    })
}

/// Whether a script of `sed` only prints lines by their numbers, as `1,20p;40p` does.
pub fn prints_lines(script: &str) -> bool {
    let is_range = |range: &str| range.chars().all(|c| c.is_ascii_digit() || ",$+".contains(c));
    script.split(';').all(|part| part.trim().strip_suffix('p').is_some_and(is_range))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lines_that_models_look_around_with_only_read() {
        for line in [
            "ls -la src/*",
            "pwd && cat a b | wc -l",
            "git log --oneline | head -5",
            "git --no-pager -C sub diff --stat HEAD~1",
            "git status --short; git branch -a; git remote -v; git stash list",
            "git grep -n 'a b'",
            "cd a && sed -n '1,20p;40,$p' b 2>&1",
            "find . -name '*.rs' -not -path './target/*' 2>/dev/null | sort | uniq -c",
            "rg -n --glob '*.ts' todo || true",
            "tree -L 2; file a; test -f a && command -v node",
        ] {
            assert!(only_reads(line), "{line}");
        }
    }

    #[test]
    fn a_line_that_may_write_or_run_something_does_not() {
        for line in [
            "cat a > b",
            "cat a >> b",
            "cat a >/d ev/null",
            "cat a | tee b",
            "ls $(rm a)",
            "cat <(rm a)",
            "sed -n 1p -i a",
            "sed -n 'w b' a",
            "sed -n '1p;e make;p' a",
            "find . -delete",
            "find . 2>/dev/null -delete",
            "find . -exec rm {} +",
            "rg --pre=make a",
            "rg a *",
            "./ls",
            "sort -uo a a",
            "sort --compress-program=make a",
            "uniq a b",
            "uniq - b",
            "tree -o a",
            "file -C",
            "test -v 'a[$(make)]'",
            "command make",
            "git diff --output=a",
            "git diff --ext-diff",
            "git grep -nOmake a",
            "git -c core.pager=make log",
            "git branch new",
            "git branch -D old",
            "git stash",
            "git checkout .",
            "X=1 ls",
            "export X=1; ls",
            "ls; make",
            "ls '",
        ] {
            assert!(!only_reads(line), "{line}");
        }
    }
}
