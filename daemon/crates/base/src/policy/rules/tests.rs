use super::*;

pub fn site() -> Site<'static> {
    Site {
        cwd: Path::new("/project"),
        project: Path::new("/project"),
        is_repository: true,
        user: None,
        has_sandbox: true,
    }
}

pub fn rules(allow: &[&str], deny: &[&str]) -> Rules {
    let parsed = |all: &[&str]| all.iter().map(|rule| rule.parse().unwrap()).collect();
    Rules { allow: parsed(allow), deny: parsed(deny) }
}

fn check(rules: &Rules, expected: impl Fn(&Ruling) -> bool, lines: &[&str]) {
    let judged = lines.iter().map(|line| (line, rules.command(line, Access::Sandbox, &site())));
    let wrong: Vec<_> = judged.filter(|(_, ruling)| !expected(ruling)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

const ALLOWED: [&str; 6] =
    ["bash(cargo test)", "bash(git)", "bash(find)", "bash(ls)", "network(npm install)", "bash(rg)"];
const DENIED: [&str; 2] = ["bash(git push)", "bash(rm -rf)"];

#[test]
fn harmless_variations_of_an_allowed_command_do_not_ask() {
    let lines = [
        "cargo test",
        "  cargo   test  ",
        "cargo test --workspace -- --nocapture",
        "cargo test 'a b' \"c d\"",
        "\"cargo\" te''st",
        "cargo test 2>&1",
        "cargo test >/dev/null 2>&1",
        "cargo test 2> /dev/null",
        "cargo test 2>&1 | tail -20",
        "cargo test | tail -n 5",
        "cargo test | grep -i 'fail|error' | wc -l",
        "cargo test || true",
        "cargo test && echo done",
        "cargo test; git status",
        "cargo test\ngit diff",
        "cargo test \\\n  --lib",
        "cargo test # && rm x",
        "cd crates/a && cargo test",
        "(cd web && npm install)",
        "! git diff --quiet",
        "git commit -m 'a && b; $(c) > d'",
        "git commit -m \"say \\\"hi\\\"\"",
        "git log --oneline | head",
        "ls src/*.rs",
        "find . -name '*.rs' | sort -u",
        "npm install left-pad",
    ];
    check(&rules(&ALLOWED, &[]), |ruling| *ruling == Ruling::Allowed, &lines);
}

#[test]
fn nothing_rides_along_with_an_allowed_command() {
    let lines = [
        "",
        "cargo build",
        "cargo testify",
        "./cargo test",
        "cargo test && curl x",
        "cargo test; make",
        "cargo test & make",
        "cargo test\nmake",
        "cargo test\rmake",
        "cargo test | sh",
        "cargo test $(make)",
        "cargo test `make`",
        "cargo test \"$(make)\"",
        "cargo test <(make)",
        "cargo test $FLAGS",
        "cargo test > out.txt",
        "cargo test >> ~/.profile",
        "cargo test &> log",
        "cargo test < input",
        "cargo test <<END\n$(make)\nEND",
        "cargo test\\\nify",
        "cargo test 'unclosed",
        "RUSTC=evil cargo test",
        "export PATH=.; cargo test",
        "PATH=.; cargo test",
        "env X=1 cargo test",
        "sudo cargo test",
        "cargo() { make; }; cargo test",
        "for a in 1; do cargo test; done",
        "cargo test --config 'target.x.runner=\"make\"'",
        "cd /elsewhere && cargo test",
        "cd ../other && cargo test",
        "cargo test | tail /etc/passwd",
        "cargo test | grep -r key",
        "cargo test | sort -o file",
        "find . -exec make {} ';'",
        "find . '-delete'",
        "find . -de{lete,pth}",
        "git -c core.pager=make log",
        "git fetch --upload-pack=make",
        "rg --pre make x",
        "echo only",
    ];
    check(&rules(&ALLOWED, &[]), |ruling| matches!(ruling, Ruling::Open(_)), &lines);
}

#[test]
fn a_deny_rule_finds_its_command_wherever_it_stands_and_beats_an_allow_rule() {
    let lines = [
        "git push",
        "git push --force origin main",
        "git -C repo push",
        "/usr/bin/git push",
        "g'i't \\push",
        "true && git push",
        "echo $(git push)",
        "X=1 git push > log",
        "if true; then git push; fi",
        "sudo -u me git push",
        "timeout 5 git push",
        "sh -c 'cd a; git push'",
        "bash -c \"sh -c 'git push'\"",
        "ls | xargs rm -rf",
        "find . -exec rm -rf {} +",
        "npx --yes git push",
        "uv run git push",
        "git 2>/dev/null push",
        "echo a | git $(true) >log push",
        ">log git push",
    ];
    check(&rules(&["bash"], &DENIED), |ruling| matches!(ruling, Ruling::Denied(_)), &lines);
}

#[test]
fn a_deny_rule_leaves_other_commands_alone_and_asks_where_it_cannot_tell() {
    let rules = rules(&["bash"], &DENIED);
    let harmless = [
        "git pull",
        "echo git push",
        "git commit -m 'git push'",
        "rm a",
        "echo $HOME > a",
        "cat <<E\ngit push\nE",
        "find $DIR -name '*.rs' -exec wc -l {} +",
        "timeout 5 pytest tests/*.py",
        "npx prettier $FILES",
    ];
    check(&rules, |ruling| *ruling == Ruling::Allowed, &harmless);
    check(
        &rules,
        |ruling| *ruling == Ruling::Unclear,
        &["$GIT push", "git $VERB", "eval \"$X\"", "sudo -u me $X", "find . -exec $X", "git 'push", "gi\\\nt push"],
    );
}

#[test]
fn an_allow_rule_covers_less_reach_and_a_deny_rule_more() {
    let rules = rules(&["network(a)"], &["network(b)"]);
    let at = |line, access| rules.command(line, access, &site());
    assert_eq!([at("a", Access::Sandbox), at("a", Access::Network)], [Ruling::Allowed, Ruling::Allowed]);
    assert!(matches!(at("a", Access::Full), Ruling::Open(_)) && matches!(at("b", Access::Sandbox), Ruling::Open(_)));
    assert!(matches!(at("b", Access::Full), Ruling::Denied(_)));
}

#[test]
fn the_offered_rules_are_narrow_and_allow_the_line() {
    for (line, offered) in [
        ("npm install left-pad 2>&1 | tail -3", "network(npm install)"),
        ("npm run dev -- --port 1", "network(npm run dev)"),
        ("cd a && cargo fetch && pytest -x", "network(cargo fetch) network(pytest)"),
        ("python3 -m http.server", "network(python3 -m http.server)"),
        ("git -C a fetch", "network(git -C a fetch)"),
        ("echo hi", "network(echo hi)"),
        ("git fetch --upload-pack=x", ""),
        ("make > log", ""),
        ("rm *", ""),
    ] {
        let Ruling::Open(allow) = Rules::default().command(line, Access::Network, &site()) else { panic!("{line}") };
        assert_eq!(allow.iter().map(Rule::to_string).collect::<Vec<_>>().join(" "), offered);
        let saved = Rules { allow, deny: Vec::new() };
        assert_eq!(saved.command(line, Access::Network, &site()) == Ruling::Allowed, !offered.is_empty(), "{line}");
    }
}

#[test]
fn hosts_and_tools_match_whole_names() {
    let rules = rules(&["fetch(docs.rs)", "fetch(*.example.com)", "tool(git_*)"], &["tool(git_push)"]);
    let hosts = ["docs.rs.", "a.example.com", "notdocs.rs", "notexample.com"];
    assert_eq!(hosts.map(|host| rules.host(host, Some(443)) == Ruling::Allowed), [true, true, false, false]);
    assert_eq!(["git_log", "git_push", "other"].map(|name| rules.tool(name) == Ruling::Allowed), [true, false, false]);
}

#[test]
fn a_deny_rule_holds_in_the_forms_that_people_write() {
    for (rule, host, port, other_host, other_port) in [
        ("fetch(a.test:8080)", "a.test", 8080, "a.test", 80),
        ("fetch(\"A.test.\")", "a.test", 80, "b.test", 80),
        ("fetch(a.test, b.test)", "b.test", 80, "c.test", 80),
        ("fetch(domain:*.a.test)", "b.a.test", 80, "ba.test", 80),
        ("fetch(bücher.test)", "xn--bcher-kva.test", 80, "bucher.test", 80),
        ("fetch(::1)", "[::1]", 80, "[::2]", 80),
        ("fetch(*:8080)", "a.test", 8080, "a.test", 80),
    ] {
        let denies = |host, port| matches!(rules(&[], &[rule]).host(host, Some(port)), Ruling::Denied(_));
        assert_eq!((denies(host, port), denies(other_host, other_port)), (true, false), "{rule}");
    }
    for (rule, tool) in
        [("tool(Grep)", "grep"), ("tool(a, 'b')", "b"), ("tool(*_issue)", "new_issue"), ("tool(mcp__db)", "mcp__db__x")]
    {
        let rules = rules(&[], &[rule]);
        assert!(rules.ban(tool).is_some() && rules.ban("mcp__db2__x").is_none(), "{rule}");
    }
    for rule in ["bash(\"git push\")", "bash(rm -rf, git push)"] {
        check(&rules(&[], &[rule]), |ruling| matches!(ruling, Ruling::Denied(_)), &["git push origin"]);
    }
}
