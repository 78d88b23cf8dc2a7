//! Shortens the log of a test run, which is known by its summary or by its lines. Of a run that passed, the start and
//! the end are enough. One that failed loses only its runs of passing tests, so a failure in the middle stays.

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use base::policy::{named_words, only_reads};
use base::text::elide;
use harness_api::AttemptCheckResult;
use regex::Regex;

/// A shorter log is left as it is. With its notes, no passing run takes more than 4,000 bytes.
pub const LONGEST_WHOLE: usize = 3500;
const HEAD: usize = 700;
const TAIL: usize = 2300;
/// Fewer passing lines in a row are not worth a note.
const SHORTEST_FOLD: usize = 4;
/// What is kept around a failure in a log that is too long even without its passing lines.
const LINES_BEFORE: usize = 10;
const LINES_AFTER: usize = 30;
/// A summary stands among so many last lines.
const SUMMARY_LINES: usize = 12;
/// From so many lines on, the exit code of a plain test command is enough to tell a passing run.
const LONG_RUN: usize = 1000;

/// A program, script or target whose name has one of these parts runs tests.
const TEST_WORDS: &str = "test tests check spec specs e2e pytest unittest vitest jest mocha ava rspec phpunit ctest \
    nextest tox nox prove bats runtests gotestsum verify";
/// These print the files that they are given.
const PRINTERS: &str = "cat head tail sed awk grep egrep rg diff jq nl sort cut less bat ls find tree";
/// Their arguments name no test to run.
const BYSTANDERS: &str = "echo printf cd test [ mkdir rm cp mv touch tee seq git curl wget";
/// With these a runner lists or explains, and the list is the point.
const LISTING: &str = "--help -h --list --list-tests --listTests --collect-only --co --fixtures -list --dry-run";
/// With these a runner shows what the tests print, which is then the point.
const UNCAPTURED: &str = "--nocapture --no-capture --show-output --capture=no --capture=tee-sys";
/// These only prepare for the command that follows them.
const PREPARING: &str = "cd export set unset source .";

static PASSING: LazyLock<Regex> = LazyLock::new(|| {
    let start = r"(?i:ok|pass|passed)\b|[✓✔√]|--- PASS|=== (RUN|PAUSE|CONT)|\[ *(OK|RUN|PASS|PASSED) *\]|# Subtest:";
    let end = r"[ .:](?i:ok|pass|passed)( +[\[(][^\])]*[\])]| +[0-9.]+ ?(ms|s|sec))?$|[✓✔]$| PASSED\b";
    regex(&format!(r"^\s*({start})|{end}|^(\S+ )?\.{{4,}}( +\[ *[0-9]+%\])?$"))
});
/// What Node's TAP adds to each test.
static TIMING: LazyLock<Regex> = LazyLock::new(|| regex(r"^ +(---|\.\.\.|duration_ms: \S+|type: '\w+')\s*$"));
static FAILING: LazyLock<Regex> = LazyLock::new(|| {
    let counted = r"\b[1-9][0-9]* (tests? )?(failed|failing|failures?)\b|^(# |ℹ )(?i:fail):? +[1-9]";
    regex(&format!(r"^\s*(not ok\b|--- FAIL|FAIL\b|[✗✕✖×] )|\bFAILED\b|\.\.\. ?(FAIL|ERROR)\b|{counted}"))
});
static SUMMARY: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?i)\b[0-9]+ (tests? |checks? )?(passed|passing)\b|^Ran [0-9]+ tests|\btests passed\b|\b0 failures\b")
});
/// The last words of runners that count in another way, or not at all.
static VERDICT: LazyLock<Regex> = LazyLock::new(|| {
    let counted = r"(?i)^(# |ℹ )pass:? +[1-9]|^ *[0-9]+ pass\s*$|\bpassed: +[1-9]|\bfailures: 0\b|^OK \([0-9]+ tests";
    regex(&format!(r"{counted}|\ball (\w+ )?(tests|checks) (pass|succe|ok)|^ok\s+\S+\s+([0-9.]+s|\(cached\))"))
});
/// What goes wrong before or beside the tests. Passing runs log such lines too, so the exit code is trusted over them.
static ERROR: LazyLock<Regex> = LazyLock::new(|| {
    let start = r"ERROR\b|E {3}|(?i:error|fatal|panic)(\[\w+\])?:|Traceback |[\w.]*(Error|Exception)\b|npm (ERR|error)";
    let within =
        r"\b[1-9][0-9]* errors?\b|\bErrors: +[1-9]|[:-] (fatal )?error\b|: \*\*\* |panicked at|Segmentation fault";
    regex(&format!(r"^\s*({start})|{within}"))
});
/// A printer that gets its file by a redirect.
static REDIRECTED: LazyLock<Regex> = LazyLock::new(|| {
    let printer = format!(r"\b({})\b", PRINTERS.replace(' ', "|"));
    regex(&format!(r#"{printer}([^|;&\n<'"]|'[^']*'|"[^"]*")*<[^<]|(^|[;&\n])\s*<\s*\S+\s+{printer}|\$\(<"#))
});

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a fixed pattern")
}

/// How the tests went, or None if the line ran none. A word such as "test" in it is not enough, as in `npm install vitest`.
pub fn test_result(line: &str, exit_code: Option<i32>, output: &str) -> Option<AttemptCheckResult> {
    let purpose = Purpose::of(line).filter(|purpose| purpose.tests)?;
    let has = |pattern: &Regex| output.lines().any(|line| !passes(line) && pattern.is_match(line));
    let has_failure = has(&FAILING);
    let has_summary = output.lines().any(|line| SUMMARY.is_match(line) || VERDICT.is_match(line));
    let is_run = has_failure || has_summary || named_words(line).iter().any(|words| is_test_command(words));
    is_run.then(|| match exit_code {
        None => AttemptCheckResult::Unclear,
        Some(0) if !purpose.hides_code => AttemptCheckResult::Passed,
        Some(_) if has_failure || !purpose.hides_code => AttemptCheckResult::Failed,
        Some(0) if has_summary && !has(&ERROR) => AttemptCheckResult::Passed,
        Some(_) => AttemptCheckResult::Unclear,
    })
}

/// What a command line is for, as far as its words say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Purpose {
    tests: bool,
    /// Whether it can be nothing but a run of tests, as `npm test` is.
    only_tests: bool,
    prints: bool,
    /// Whether a pipe or a later command may hide the runner's exit code.
    hides_code: bool,
}

impl Purpose {
    /// None if its output is plainly the point.
    pub fn of(line: &str) -> Option<Self> {
        let mut commands = named_words(line);
        // The last are the targets of redirects.
        commands.pop();
        let tests = commands.iter().any(|words| runs_tests(words));
        let prints =
            commands.iter().any(|words| prints_files(words)) || line.contains('<') && REDIRECTED.is_match(line);
        let shows = commands.iter().any(|words| shows_test_output(words));
        let lists = commands.iter().flatten().any(|word| is_among(LISTING, word));
        (!only_reads(line) && !lists && (tests || !prints)).then_some(Self {
            tests,
            only_tests: commands.last().is_some_and(|words| is_test_command(words)),
            prints: prints || shows,
            hides_code: hides_code(line),
        })
    }

    /// None if the text is no test log, or nothing can go. `rest` says where the whole is.
    pub fn shorten(self, text: &str, succeeded: bool, room: usize, rest: impl FnOnce() -> String) -> Option<String> {
        let mut lines: Vec<(&str, bool)> = Vec::new();
        for line in text.split_inclusive('\n') {
            let follows_pass = lines.last().is_some_and(|(_, passes)| *passes);
            lines.push((line, passes(line) || follows_pass && TIMING.is_match(line)));
        }
        let passing = lines.iter().filter(|(_, passes)| *passes).count();
        let sums_up = |line: &str| SUMMARY.is_match(line) || VERDICT.is_match(line);
        let has_summary = lines.iter().rev().take(SUMMARY_LINES).any(|(line, _)| sums_up(line));
        let is_long_pass = self.only_tests && succeeded && !self.hides_code && lines.len() >= LONG_RUN;
        let is_log = is_long_pass
            || has_summary
            || passing * 2 >= lines.len().saturating_sub(SUMMARY_LINES).max(lines.len() / 2 + 1);
        // Of other output nothing goes that there is room for.
        if !is_log && (!self.tests || text.len() <= room) {
            return None;
        }
        let has = |pattern: &Regex| lines.iter().any(|(line, passes)| !passes && pattern.is_match(line));
        let is_clean = || !self.hides_code || !has(&ERROR) && (has_summary || is_routine(&lines, passing));
        if is_log && succeeded && !self.prints && !has(&FAILING) && is_clean() {
            return Some(elide((text, HEAD), (text, TAIL), |head, tail| {
                format!(
                    "{} lines left out: {}",
                    lines.len().saturating_sub(head.lines().count() + tail.lines().count()),
                    rest()
                )
            }));
        }
        let fold = |run: &[(&str, bool)]| match run {
            // The last may name the test whose output follows.
            [(_, true), .., (last, _)] if run.len() >= SHORTEST_FOLD => {
                format!("[{} passing lines]\n{last}", run.len() - 1)
            }
            _ => run.iter().map(|(line, _)| *line).collect(),
        };
        let folded: String = lines.chunk_by(|one, next| one.1 == next.1).map(fold).collect();
        // A run that passed may log failures that it provoked.
        let room = if is_log && succeeded && !self.prints && !self.hides_code { room.min(LONGEST_WHOLE) } else { room };
        let kept = if folded.len() > room { around_failures(&folded, room).unwrap_or(folded) } else { folded };
        (kept.len() + HEAD < text.len()).then(|| format!("{}\n[For every line, {}]\n", kept.trim_end(), rest()))
    }
}

/// Whether all lines between the start and the end either pass, or come with most tests and differ only in numbers.
fn is_routine(lines: &[(&str, bool)], passing: usize) -> bool {
    let middle = lines.get(SHORTEST_FOLD..lines.len().saturating_sub(SUMMARY_LINES)).unwrap_or_default();
    let mut counts: HashMap<String, usize> = HashMap::new();
    for (line, _) in middle.iter().filter(|(_, passes)| !passes) {
        *counts.entry(shape(line)).or_default() += 1;
    }
    counts.values().all(|count| count * 2 > passing)
}

fn shape(line: &str) -> String {
    line.replace(|digit: char| digit.is_ascii_digit(), "")
}

/// The lines that are like no other, if they are few. A script may word a failure in any way.
fn odd_lines(lines: &[&str]) -> Vec<usize> {
    let mut places: HashMap<String, Option<usize>> = HashMap::new();
    for (at, line) in lines.iter().enumerate() {
        places.entry(shape(line)).and_modify(|place| *place = None).or_insert(Some(at));
    }
    let mut odd: Vec<usize> = places.into_values().flatten().collect();
    odd.sort_unstable();
    if odd.len() <= SUMMARY_LINES { odd } else { Vec::new() }
}

/// The start, the end, and as many of the failures between them as there is room for. None if no line names one.
fn around_failures(text: &str, room: usize) -> Option<String> {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let fitting = |pattern: &Regex| -> Vec<usize> {
        (0..lines.len()).filter(|at| pattern.is_match(lines[*at]) && !passes(lines[*at])).collect()
    };
    let failures = [fitting(&FAILING), fitting(&ERROR), odd_lines(&lines)].concat();
    failures.first()?;
    let mut kept = vec![false; lines.len()];
    let mut keep = |places: &mut dyn Iterator<Item = usize>, mut budget: usize| {
        for at in places {
            let cost = if kept[at] { 0 } else { lines[at].len() };
            let Some(left) = budget.checked_sub(cost) else { break };
            budget = left;
            kept[at] = true;
        }
    };
    keep(&mut (0..lines.len()), HEAD.min(room / 8));
    keep(&mut (0..lines.len()).rev(), room / 4);
    let around = |at: &usize| at.saturating_sub(LINES_BEFORE)..(at + LINES_AFTER).min(lines.len());
    keep(&mut failures.iter().flat_map(around), room / 2);
    let marked: Vec<(&str, bool)> = lines.into_iter().zip(kept).collect();
    let show = |run: &[(&str, bool)]| match run {
        [(_, false), ..] => format!("[{} lines left out]\n", run.len()),
        _ => run.iter().map(|(line, _)| *line).collect(),
    };
    Some(marked.chunk_by(|one, next| one.1 == next.1).map(show).collect())
}

/// A summary such as `1 failed, 20 passed` is no passing line.
fn passes(line: &str) -> bool {
    let line = line.trim_end();
    PASSING.is_match(line) && !SUMMARY.is_match(line) && (!FAILING.is_match(line) || is_marked_passing(line))
}

/// The name of a test that passed may speak of failure.
fn is_marked_passing(line: &str) -> bool {
    line.trim_start().starts_with(['✓', '✔'])
        || line.starts_with("ok ")
        || line.ends_with("... ok")
        || line.contains(" PASSED")
}

fn hides_code(line: &str) -> bool {
    let prepares = |part: &&str| part.split_whitespace().next().is_none_or(|first| is_among(PREPARING, first));
    let parts = line.trim_end().split([';', '\n']).flat_map(|part| part.split_inclusive("&&"));
    let rest: Vec<&str> = parts.skip_while(prepares).collect();
    line.contains('|') || rest.iter().rev().skip(1).any(|part| !part.ends_with("&&"))
}

/// To `make` and `npm`, `-s` means the opposite.
fn shows_test_output(words: &[String]) -> bool {
    let is_s = |word: &String| word.strip_prefix('-').is_some_and(|flags| flags.trim_matches(['v', 'x', 'q']) == "s");
    let mut for_runner = words.iter().skip_while(|word| !is_among("pytest py.test --", name(word)));
    for_runner.any(is_s) || words.iter().any(|word| is_among(UNCAPTURED, word))
}

fn is_test_command(words: &[String]) -> bool {
    let is_telling = |word: &&str| !word.starts_with('-') && !is_among("run sh bash node python python3", word);
    let mut names = words.iter().map(|word| name(word)).filter(is_telling);
    match (names.next().unwrap_or_default(), names.next().unwrap_or_default()) {
        ("make", "check") => true,
        (program, "test") => is_among("npm pnpm yarn bun cargo go make just", program),
        (script, _) => script.split_once('.').is_some_and(|(stem, _)| is_among("test tests run_tests run-tests", stem)),
    }
}

fn runs_tests(words: &[String]) -> bool {
    let names_tests = |word: &String| {
        let mut parts = name(word).split(|c: char| !c.is_ascii_alphanumeric());
        !word.starts_with("--") && !word.contains(' ') && parts.any(|part| is_among(TEST_WORDS, part))
            || word == "--test"
    };
    let runs = |first: &String| ![PRINTERS, BYSTANDERS].iter().any(|list| is_among(list, first));
    // Later words are a program's data, as in `python report.py --from test.csv`.
    let is_data =
        |word: &&String| [".json", ".txt", ".csv", ".log", ".md", ".xml"].iter().any(|end| word.ends_with(end));
    words.first().is_some_and(runs) && words.iter().take(5).filter(|word| !is_data(word)).any(names_tests)
}

/// A printer with no file only filters what comes through its pipe.
fn prints_files(words: &[String]) -> bool {
    let Some((program, arguments)) = words.split_first() else { return false };
    let mut operands = arguments.iter().filter(|word| !word.starts_with(['-', '+']));
    match name(program) {
        "git" => operands.any(|word| is_among("diff show log blame grep", word)),
        "xargs" => operands.any(|word| is_among(PRINTERS, name(word))),
        "sed" | "awk" | "grep" | "egrep" | "rg" | "jq" => operands.nth(1).is_some(),
        program => is_among(PRINTERS, program) && operands.any(|word| word.parse::<u64>().is_err()),
    }
}

fn name(word: &str) -> &str {
    Path::new(word).file_name().and_then(|name| name.to_str()).unwrap_or(word)
}

fn is_among(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}
