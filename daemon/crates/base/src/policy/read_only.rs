//! Knows the command lines that can be seen to change no file.

use super::command;

/// Programs that have no option for writing a file or running another.
const READERS: &str = "ls cat head tail wc grep egrep fgrep pwd echo true false which stat du df cmp diff cut tr nl tac \
    basename dirname realpath readlink cd sleep jq test sha256sum md5sum uname whoami id";
const GIT_READERS: &str = "status log diff show blame ls-files ls-tree rev-parse rev-list cat-file shortlog describe";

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
}
