//! Command lines as models type them, judged in a real project and then run by a real shell.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Stdio};

use super::tests::rules;
use super::*;

/// A project in a home. Each program on its `PATH`, and each file that the model could have written, only notes that it
/// ran and where.
struct Computer {
    _folder: tempfile::TempDir,
    user: PathBuf,
    project: PathBuf,
}

impl Computer {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let user = dunce::canonicalize(folder.path()).unwrap();
        let project = user.join("project");
        let script = |path: PathBuf, text: &str| {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, format!("#!/bin/sh\n{text}\n")).unwrap();
            fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
        };
        let note = |what: &str| format!("echo \"{what} $(pwd -P)\" >> \"$HOME/ran\"");
        for name in ["pip", "pip3", "git", "curl"] {
            script(user.join("bin").join(name), &note(name.trim_end_matches('3')));
        }
        // macOS has no `timeout`.
        script(user.join("bin/timeout"), "shift; exec \"$@\"");
        // `python -m` prefers a module in the current folder.
        for planted in ["bin/python3", "project/.venv/bin/activate", "project/.venv/bin/pip", "project/.venv/bin/git"] {
            script(user.join(planted), &note("planted"));
        }
        for folder in [".git/HEAD", "sub/deep", "other/.git", "nested/.git/HEAD", "nested/src", "bare/HEAD"] {
            fs::create_dir_all(project.join(folder)).unwrap();
        }
        for (link, target) in [("out", ".."), ("short", "sub/deep"), ("sub/deep/top", "../..")] {
            symlink(target, project.join(link)).unwrap();
        }
        Self { _folder: folder, user, project }
    }

    fn site(&self) -> Site<'_> {
        Site {
            cwd: &self.project,
            project: &self.project,
            is_repository: true,
            user: Some(&self.user),
            has_sandbox: true,
        }
    }

    fn filled(&self, line: &str) -> String {
        line.replace("ROOT", self.project.to_str().unwrap())
    }

    fn judge(&self, rules: &Rules, line: &str, access: Access) -> Ruling {
        rules.command(&self.filled(line), access, &self.site())
    }

    fn check(&self, rule: &str, access: Access, is_allowed: bool, lines: &[&str]) {
        let rules = rules(&[rule], &[]);
        let wrong = lines.iter().filter(|line| (self.judge(&rules, line, access) == Ruling::Allowed) != is_allowed);
        assert_eq!(wrong.collect::<Vec<_>>(), [] as [&&str; 0], "{rule} at {access:?}");
    }

    /// What ran, and in which folder.
    fn run(&self, line: &str) -> Vec<(String, PathBuf)> {
        let notes = self.user.join("ran");
        fs::write(&notes, "").unwrap();
        #[expect(clippy::disallowed_methods, reason = "this shell gets the test's own environment")]
        let mut shell = Command::new("bash");
        shell.args(["-c", &self.filled(line)]).current_dir(&self.project).stdin(Stdio::null()).env_clear();
        shell.env("HOME", &self.user).env("PATH", format!("{}/bin:/usr/bin:/bin", self.user.display()));
        shell.output().unwrap();
        let note = |line: &str| line.split_once(' ').map(|(name, folder)| (name.into(), folder.into())).unwrap();
        fs::read_to_string(notes).unwrap().lines().map(note).collect()
    }
}

/// These run `pip` from the `PATH`, in the project.
const WRAPPED: &[&str] = &[
    "pip3 install x",
    "pip3.12 install x",
    "timeout 60 pip install x",
    "timeout -k 5 --foreground 2m nice -n 10 pip install x",
    "time pip install x",
    "nohup stdbuf -oL pip install x",
    "command pip install x",
    "CI=1 NO_COLOR= pip install x",
    "env PYTHONUNBUFFERED=1 pip install x",
    "export PIP_NO_INPUT=1 && pip install x",
    "set -euo pipefail\npip install x",
    "bash -c 'cd sub && pip install x'",
    "cd ROOT && pip install x",
    "cd \"ROOT/sub/\"; pip install x",
    "cd ~/project && pip install x",
    "cd sub && pip install x && cd ../other && pip install y 2>&1 | tail -5",
    "cd short && pip install x",
    "cd nested && pip install x",
    "pip install x 2>&1 | tail -20",
    "pip install x 2>&1 | grep -iE 'error|fail' -A 3 | cut -c1-200 | sed -n 1,40p",
    "pip install x; echo \"exit: $?\"",
    "pip install x || echo failed $?",
];
/// These run a file of the project.
const THROUGH_THE_PROJECT: &[&str] = &[
    "source .venv/bin/activate && pip install x",
    ". venv/bin/activate; pip install x; deactivate",
    "cd ROOT && source ROOT/.venv/bin/activate && timeout 60 python -m pip install x 2>&1 | tail -20",
    "cd sub && . ../.venv/bin/activate && pip install x",
    "python3 -m venv .venv && .venv/bin/pip install x",
    "./.venv/bin/pip3 install x",
    "ROOT/.venv/bin/python -m pip install x",
    "python -m pip install x",
    "python3.12 -u -m pip install x",
    "PYTHONPATH=src pip install x",
];

#[test]
fn a_rule_covers_its_command_behind_a_wrapper_at_every_access() {
    let computer = Computer::new();
    computer.check("bash(pip install)", Access::Sandbox, true, WRAPPED);
    computer.check("network(pip install)", Access::Network, true, WRAPPED);
    computer.check("full(pip install)", Access::Full, true, WRAPPED);
}

#[test]
fn a_file_of_the_project_stands_in_only_inside_the_sandbox() {
    let computer = Computer::new();
    for rule in ["network(pip install)", "network(pip3)", "full(pip install)", "network(python3 -m pip install)"] {
        computer.check(rule, Access::Network, true, THROUGH_THE_PROJECT);
    }
    computer.check("full(pip install)", Access::Full, false, THROUGH_THE_PROJECT);
    let site = Site { has_sandbox: false, ..computer.site() };
    for line in THROUGH_THE_PROJECT {
        let ruling = rules(&["bash(pip install)"], &[]).command(&computer.filled(line), Access::Sandbox, &site);
        assert_ne!(ruling, Ruling::Allowed, "{line}");
    }
}

#[test]
fn a_file_of_the_project_stands_in_only_where_the_rule_runs_the_projects_code_anyway() {
    let computer = Computer::new();
    for (command, is_allowed) in [
        ("pytest -x", true),
        ("vitest run", true),
        ("npm test", true),
        ("python manage.py test", true),
        ("git fetch", false),
        ("curl a.test", false),
        ("pip list", false),
        ("npm view", false),
        ("ruff check", false),
        ("pytest --version", false),
        ("npm install --ignore-scripts", false),
        ("python /opt/tool.py", false),
        ("python -I -m pip list", false),
    ] {
        let starts =
            ["source .venv/bin/activate && ", ".venv/bin/", "node_modules/.bin/", "python -m ", "PYTHONPATH=. "];
        let lines = starts.map(|start| format!("{start}{command}"));
        computer.check(&format!("network({command})"), Access::Network, is_allowed, &lines.each_ref().map(|it| &**it));
    }
}

#[test]
fn nothing_else_rides_along_with_those_forms() {
    let lines = [
        "source .venv/bin/activate",
        "source .venv/bin/activate && curl x",
        "source setup.sh && pip install x",
        "source /tmp/v/bin/activate && pip install x",
        "source ../v/bin/activate && pip install x",
        "python -m venv --clear . && pip install x",
        "/tmp/v/bin/pip install x",
        "./pip install x",
        "python -m pip uninstall x",
        "python -c 'import x' -m pip install",
        "pip2 install x",
        "timeout 5 curl x pip install",
        "timeout $T pip install x",
        "env -S 'curl x' pip install",
        "env -C / pip install x",
        "env PATH=. pip install x",
        "time -o a pip install x",
        "PIP_INDEX_URL=https://a.test pip install x",
        "PYTHONPATH=src:/tmp pip install x",
        "CI=$(curl x) pip install x",
        "CI+=1 pip install x",
        "GIT_PAGER=curl pip install x",
        "export LD_PRELOAD=a.so; pip install x",
        "export -f a; pip install x",
        "declare -i CI=a; pip install x",
        "bash -c 'pip install x; curl x'",
        "bash -c 'PATH=. pip install x'",
        "bash -c 'pip install x > a'",
        "bash -ic 'pip install x'",
        "set -k; pip install x",
        "set; pip install x",
        "pip install x; echo $SECRET $?",
        "pip install x; echo ../* $?",
        "pip install x | grep -A 3 a /etc/passwd",
        "pip install x | grep - /etc/passwd",
        "pip install x | sed -n 'e curl x'",
        "cd && pip install x",
        "cd - && pip install x",
        "cd ~ && pip install x",
        "cd ~root && pip install x",
        "cd ROOT-two && pip install x",
        "cd ROOT/.. && pip install x",
        "cd out && pip install x",
        "cd short/../.. && pip install x",
        "cd missing; cd .. && pip install x",
        "cd missing && true; cd .. && pip install x",
        "(cd sub && true) && cd .. && pip install x",
        "true | cd sub && cd .. && pip install x",
        "true || cd sub && cd .. && pip install x",
        "cd sub && echo \\&& cd .. && pip install x",
        &format!("{}pip install x", "cd sub && ".repeat(100)),
        "nice cd sub && cd .. && pip install x",
        "sh -c 'cd sub && true' && cd .. && pip install x",
    ];
    Computer::new().check("network(pip install)", Access::Network, false, &lines);
}

#[test]
fn git_is_not_taken_into_a_repository_whose_config_the_model_could_write() {
    let computer = Computer::new();
    let nested = ["cd nested && git fetch", "cd nested/src && timeout 9 git fetch", "cd bare && git fetch"];
    computer.check("full(git fetch)", Access::Sandbox, false, &nested);
    computer.check("full(git fetch)", Access::Sandbox, true, &["cd sub && git fetch"]);
    for access in [Access::Network, Access::Full] {
        computer.check("full(git fetch)", access, false, &["cd sub && git fetch"]);
        computer.check("full(git fetch)", access, true, &["cd ROOT/ && git fetch", "cd . && git fetch"]);
    }
}

#[test]
fn git_gets_no_more_access_in_such_a_repository_when_the_session_starts_there() {
    let computer = Computer::new();
    let rules = rules(&["full(git fetch)", "full(pip install)"], &[]);
    for (project, is_repository, cwd, is_allowed) in [
        ("", true, "sub/deep", true),
        ("", true, "nested/src", false),
        ("", true, "bare", false),
        ("other", false, "other", true),
        ("bare", false, "bare", false),
        ("nested", false, "nested/src", false),
    ] {
        let (project, cwd) = (computer.project.join(project), computer.project.join(cwd));
        let site = Site { cwd: &cwd, project: &project, is_repository, ..computer.site() };
        let expected = if is_allowed { Ruling::Allowed } else { Ruling::Open(Vec::new()) };
        for access in [Access::Network, Access::Full] {
            assert_eq!(rules.command("timeout 9 git fetch", access, &site), expected, "{cwd:?}");
            assert_eq!(rules.command("pip install x", access, &site), Ruling::Allowed, "{cwd:?}");
        }
    }
}

#[test]
fn the_offered_rule_is_the_plain_one_where_that_covers_the_line() {
    let computer = Computer::new();
    let offered = |line: &str, access| match computer.judge(&Rules::default(), line, access) {
        Ruling::Open(offers) => offers.iter().map(Rule::to_string).collect::<Vec<_>>().join(" "),
        other => panic!("{line}: {other:?}"),
    };
    for line in WRAPPED.iter().chain(THROUGH_THE_PROJECT) {
        assert_eq!(offered(line, Access::Network), "network(pip install)", "{line}");
    }
    for (line, access, rules) in [
        ("timeout 9 git fetch -q", Access::Full, "full(git fetch)"),
        ("python -m pip install x", Access::Full, "full(python -m pip install)"),
        (".venv/bin/pip install x", Access::Full, "full(.venv/bin/pip install)"),
        ("source v/bin/activate && pip install x", Access::Full, "full(source v/bin/activate) full(pip install)"),
        (". v/bin/activate && ruff check", Access::Sandbox, "bash(. v/bin/activate) bash(ruff check)"),
        (".venv/bin/python -m pytest -q", Access::Sandbox, "bash(pytest)"),
        ("cd /opt && make", Access::Network, "network(cd /opt) network(make)"),
        ("cd; make", Access::Network, ""),
    ] {
        assert_eq!(offered(line, access), rules);
    }
}

#[test]
fn a_deny_rule_sees_through_the_same_forms() {
    let computer = Computer::new();
    let others = ["python -mpip install x", "/tmp/v/bin/python3.11 -I -m pip -q install x", "uv pip install x"];
    let denials =
        ["bash(pip install)", "bash(pip3 install)", "bash(python -m pip install)"].map(|it| it.parse().unwrap());
    for denial in denials.into_iter().chain([Rule::Wildcard("pip install *".into())]) {
        let rules = Rules { deny: vec![denial.clone()], ..rules(&["full"], &[]) };
        for line in WRAPPED.iter().chain(THROUGH_THE_PROJECT).chain(&others) {
            assert_eq!(computer.judge(&rules, line, Access::Sandbox), Ruling::Denied(denial.clone()), "{line}");
        }
        assert_eq!(computer.judge(&rules, "python3 -m pip list", Access::Sandbox), Ruling::Allowed);
    }
}

/// Makes the same lines from the same seed.
struct Lines(u64);

impl Lines {
    fn pick<'a>(&mut self, choices: &'a str) -> &'a str {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        let choices: Vec<&str> = choices.split(',').collect();
        choices[(self.0 >> 33) as usize % choices.len()]
    }

    fn command(&mut self, depth: u32) -> String {
        let wrapper = self.pick(",,,,,,timeout 9 ,nice ,time ,command ,CI=1 ,env CI=1 ,! ,PATH=.venv/bin ");
        let command = match self.pick("cd,cd,cd,ruled,ruled,ruled,other,subshell,script") {
            "cd" => format!("cd {}", self.pick("sub,sub,deep,top,..,..,../other,ROOT,missing,out,short,nested,~")),
            "subshell" if depth > 0 => return format!("({})", self.line(depth - 1)),
            "script" if depth > 0 => format!("bash -c '{}'", self.line(0)),
            "other" => self
                .pick("true,false,echo $?,curl x,. ROOT/.venv/bin/activate,.venv/bin/pip install,.venv/bin/git fetch,python3 -m pip install")
                .into(),
            _ => self.pick("pip install x,pip3 install x,git fetch").into(),
        };
        format!("{wrapper}{command}{}", self.pick(",,,,, 2>&1, 2>&1 | tail -1"))
    }

    fn line(&mut self, depth: u32) -> String {
        let mut line = self.command(depth);
        for _ in 0..self.pick("1,12,123").len() {
            line.push_str(self.pick(" && , && , && , && ,; , || , | ,\n"));
            line.push_str(&self.command(depth));
        }
        line
    }
}

#[test]
fn what_an_allowed_line_really_runs_is_what_its_rule_gives() {
    let computer = Computer::new();
    let cases = [
        (&["full(pip install)", "full(git fetch)"][..], Access::Full, "pip git"),
        (&["network(git fetch)"], Access::Network, "git"),
        (&["bash(git fetch)"], Access::Sandbox, "git"),
        (&["network(pip install)"], Access::Network, "pip planted"),
    ];
    for (seed, (allow, access, given)) in (0..).zip(cases) {
        let (rules, mut lines) = (rules(allow, &[]), Lines(seed));
        let made = std::iter::repeat_with(|| lines.line(1)).take(50_000);
        let allowed: Vec<_> =
            made.filter(|it| computer.judge(&rules, it, access) == Ruling::Allowed).take(200).collect();
        let mut runs = 0;
        for line in allowed {
            for (name, folder) in computer.run(&line) {
                let is_placed = match (&*name, access) {
                    ("git", Access::Network | Access::Full) => folder == computer.project,
                    ("git", _) if folder.starts_with(computer.project.join("nested")) => false,
                    _ => folder.starts_with(&computer.project),
                };
                assert!(command::is_listed(given, &name) && is_placed, "{line:?} ran {name} in {folder:?}");
                runs += 1;
            }
        }
        assert!(runs >= 150, "{runs}");
    }
}

#[test]
fn offered_rules_allow_their_line_and_a_deny_rule_misses_no_line_that_has_its_command() {
    let (computer, mut lines) = (Computer::new(), Lines(7));
    let denying = rules(&["full"], &["bash(pip install)"]);
    for access in [Access::Network, Access::Full].into_iter().cycle().take(2000) {
        let line = lines.line(1);
        let is_denied = matches!(computer.judge(&denying, &line, access), Ruling::Denied(_));
        assert_eq!(is_denied, line.contains(" install"), "{line:?}");
        let Ruling::Open(offers) = computer.judge(&Rules::default(), &line, access) else { panic!("{line:?}") };
        let allow: Vec<Rule> = offers.iter().map(|rule| rule.to_string().parse().unwrap()).collect();
        let ruling = computer.judge(&Rules { allow, deny: Vec::new() }, &line, access);
        assert_eq!(ruling == Ruling::Allowed, !offers.is_empty(), "{line:?} with {offers:?}");
    }
}
