//! Each agent's files, laid out in a temporary home, and what they come to.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::*;

struct Home {
    _folder: tempfile::TempDir,
    user: PathBuf,
}

impl Home {
    /// In a file's text, `@HOME` stands for the home. The folder `app` is a repository.
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let user = base::policy::real_path(folder.path());
        for (name, text) in files.iter().chain(&[("app/.git/HEAD", "")]) {
            std::fs::create_dir_all(user.join(name).parent().unwrap()).unwrap();
            std::fs::write(user.join(name), text.replace("@HOME", user.to_str().unwrap())).unwrap();
        }
        Self { _folder: folder, user }
    }

    fn read(&self, agent: Agent, variables: &[(&str, &str)]) -> Setup {
        let variable = |name: &str| variables.iter().find(|(key, _)| *key == name).map(|(_, value)| value.to_string());
        let computer =
            Computer { user: &self.user, variable: &variable, managed_settings: &self.user.join("managed.json") };
        read(agent, &computer, &[self.user.join("app")])
    }

    /// A deny rule begins with `!`, and one for a project ends with `@`.
    fn rules(&self, agent: Agent) -> String {
        let show = |found: Found<ScopedRule>| {
            let ScopedRule { rule, deny, project, .. } = found.value;
            format!("{}{rule}{}", if deny { "!" } else { "" }, if project.is_some() { "@" } else { "" })
        };
        let all: Vec<String> = self.read(agent, &[]).rules.into_iter().map(show).collect();
        all.join("; ").replace(self.user.to_str().unwrap(), "@HOME")
    }
}

fn claude_rules(permissions: Value) -> String {
    Home::with(&[(".claude/settings.json", &json!({ "permissions": permissions }).to_string())]).rules(Agent::Claude)
}

fn opencode_rules(config: Value) -> String {
    Home::with(&[(".config/opencode/opencode.json", &config.to_string())]).rules(Agent::Opencode)
}

fn reason<'a>(setup: &'a Setup, name: &str) -> &'a str {
    let item = setup.remarks.iter().find(|item| item.name == name);
    &item.unwrap_or_else(|| panic!("{name} is not among {:#?}", setup.remarks)).detail
}

fn table(setup: &Setup, name: &str) -> Value {
    let server = setup.servers.iter().find(|server| server.label.name == name);
    server.unwrap_or_else(|| panic!("{name}: {:#?}", setup.remarks)).value.table.clone().into()
}

#[test]
fn claudes_allow_rules_are_never_wider_than_they_were() {
    for (written, copied) in [
        ("Bash(npm test:*)", "bash(npm test)"),
        ("Bash(git log *)", "bash(git log)"),
        ("Bash(ls*)", "bash(ls)"),
        ("Bash", "bash"),
        ("Bash(git push)", ""),
        ("Bash(git * main)", ""),
        ("Bash(cd a && make:*)", ""),
        ("PowerShell(git:*)", ""),
        ("Read(//srv/notes/**)", "read(/srv/notes)"),
        ("Read(/plans/**)", "read(@HOME/.claude/plans)"),
        ("Edit(docs/*.md)", "write(docs/*.md)"),
        ("Read(!a)", ""),
        ("Glob", ""),
        ("WebFetch(domain:docs.rs)", "fetch(docs.rs)"),
        ("WebFetch(https://a.test/b)", ""),
        ("mcp__my.db", "tool(mcp__my_db__*)"),
        ("mcp__db__query", "tool(mcp__db__query)"),
        ("mcp__db__query(table:a)", ""),
        ("*", ""),
    ] {
        assert_eq!(claude_rules(json!({ "allow": [written] })), copied, "{written}");
    }
}

#[test]
fn claudes_deny_rules_keep_their_meaning() {
    for (written, copied) in [
        ("Bash(curl:*)", "!bash(curl **)"),
        ("Bash(git push --force*)", "!bash(git push --force**)"),
        ("Bash(git * main)", "!bash(git * main **)"),
        ("Bash(curl * | sh)", "!bash(curl * | sh **)"),
        ("Bash(rm -rf /)", "!bash(rm -rf / **)"),
        ("Bash(db drop a, b)", "!bash(db drop a,*b **)"),
        ("Read(.env)", "!read(**/.env)"),
        ("Read(./secrets/**)", "!read(./secrets)"),
        ("Read(/srv/key)", "!read(@HOME/.claude/srv/key); !read(./srv/key); !read(/srv/key)"),
        ("Write(~/.zshrc)", "!write(~/.zshrc)"),
        ("Read(node_modules/**)", ""),
        ("WebFetch", "!fetch"),
        ("mcp__db", "!tool(mcp__db)"),
        ("Skill(deploy)", ""),
    ] {
        assert_eq!(claude_rules(json!({ "deny": [written] })), copied, "{written}");
    }
}

#[test]
fn an_allow_rule_stays_behind_with_the_rule_that_narrows_it() {
    for (allow, ask, is_copied) in [
        ("Bash(git:*)", "Bash(git push:*)", false),
        ("Bash(git push origin:*)", "Bash(git push *)", false),
        ("Bash(git:*)", "Bash(git push)", false),
        ("Bash(git commit:*)", "Bash(* --no-verify *)", false),
        ("Bash(git log:*)", "Bash(git push:*)", true),
        ("Bash(gitk:*)", "Bash(git:*)", true),
        ("Edit(src/**)", "Edit(*.lock)", false),
        ("Edit(src/**)", "Edit(./docs/**)", true),
        ("Edit(~/notes/**)", "Read(~/notes/diary)", false),
        ("Read(~/notes/**)", "Edit(~/notes/diary)", true),
        ("WebFetch", "WebFetch(domain:a.test)", false),
        ("WebFetch(domain:b.test)", "WebFetch(domain:*.a.test)", true),
        ("mcp__db", "mcp__db__drop", false),
        ("mcp__db__read", "mcp__db", false),
        ("mcp__db__read", "mcp__db__drop", true),
        ("mcp__db", "Bash(a", false),
    ] {
        let copied = claude_rules(json!({ "allow": [allow], "ask": [ask] }));
        assert_eq!(!copied.is_empty(), is_copied, "{allow} beside {ask}");
    }
    assert_eq!(
        claude_rules(json!({ "allow": ["Bash(git:*)"], "deny": ["Bash(git push:*)"] })),
        "!bash(git push**); bash(git)"
    );
    assert_eq!(claude_rules(json!({ "allow": ["Edit"], "deny": ["Edit(.git/**)"] })), "");
    assert_eq!(claude_rules(json!({ "allow": ["Bash"], "deny": "Bash(rm:*)" })), "");
}

#[test]
fn a_relative_rule_may_narrow_any_folder_but_not_any_file() {
    let permissions =
        json!({ "allow": ["Read(~/.zshrc)", "Read(~/app)", "Read(~/build/a)"], "ask": ["Read(./build)"] });
    let settings = json!({ "permissions": permissions }).to_string();
    let home = Home::with(&[(".claude/settings.json", &settings), (".zshrc", ""), ("build/a", "")]);
    assert_eq!(home.rules(Agent::Claude), "read(~/.zshrc)");
}

#[test]
fn a_guard_that_is_left_out_holds_back_the_allow_rules_beside_it() {
    let guard = json!([{ "matcher": "Bash", "hooks": [{ "type": "prompt", "prompt": "Is it safe?" }] }]);
    let settings = json!({ "permissions": { "allow": ["Bash", "WebSearch"] }, "hooks": { "PreToolUse": guard } });
    assert_eq!(
        Home::with(&[(".claude/settings.json", &settings.to_string())]).rules(Agent::Claude),
        "tool(brave_search)"
    );
    let guard = json!([{ "matcher": "mcp__db__.*", "hooks": [{ "type": "command", "command": "check" }] }]);
    let of_project = Home::with(&[
        (".claude.json", r#"{"projects": {"@HOME/app": {}}}"#),
        (".claude/settings.json", r#"{"permissions": {"allow": ["mcp__db", "mcp__docs"]}}"#),
        ("app/.claude/settings.json", &json!({ "hooks": { "PreToolUse": guard } }).to_string()),
    ]);
    assert_eq!(of_project.rules(Agent::Claude), "tool(mcp__docs__*)");
}

#[test]
fn what_a_project_takes_from_a_server_for_all_stays_taken() {
    let codex = |narrowing: &str| {
        let own = "[projects.'@HOME/app']\n[mcp_servers.db]\ncommand = 'x'\ndefault_tools_approval_mode = 'approve'";
        let of_project = format!("[mcp_servers.db]\n{narrowing}");
        Home::with(&[(".codex/config.toml", own), ("app/.codex/config.toml", &of_project)]).rules(Agent::Codex)
    };
    assert_eq!(codex("disabled_tools = ['drop']"), "!tool(mcp__db__drop)@; tool(mcp__db__*)");
    assert_eq!(codex("enabled = false"), "!tool(mcp__db__*)@; tool(mcp__db__*)");
    for narrowing in
        ["enabled_tools = ['read']", "tools.drop.approval_mode = 'prompt'", "default_tools_approval_mode = 'prompt'"]
    {
        assert_eq!(codex(narrowing), "", "{narrowing}");
    }
    let opencode = Home::with(&[
        (".config/opencode/opencode.json", r#"{"mcp": {"db": {"command": ["x"]}}}"#),
        ("app/opencode.json", r#"{"mcp": {"db": {"enabled": false}}, "permission": {"db_*": "allow"}}"#),
    ]);
    assert_eq!(opencode.rules(Agent::Opencode), "!tool(mcp__db__*)@");
}

#[test]
fn only_the_local_file_of_a_project_that_was_trusted_can_allow() {
    let rules = |trusted: bool| {
        let state = json!({ "projects": { "@HOME/app": { "hasTrustDialogAccepted": trusted, "allowedTools": ["Bash(own:*)"] } } });
        Home::with(&[
            (".claude.json", &state.to_string()),
            ("managed.json", r#"{"permissions": {"allow": ["Bash(firm:*)"], "deny": ["Bash(nc:*)"]}}"#),
            (".claude/settings.json", r#"{"permissions": {"allow": ["Bash(make:*)"]}}"#),
            (
                "app/.claude/settings.json",
                r#"{"permissions": {"allow": ["Bash(shared:*)"], "ask": ["Bash(make deploy)"]}}"#,
            ),
            ("app/.claude/settings.local.json", r#"{"permissions": {"allow": ["Bash(mine:*)"], "deny": ["Read(a)"]}}"#),
        ])
        .rules(Agent::Claude)
    };
    assert_eq!(rules(true), "!bash(nc **); bash(own)@; bash(mine)@");
    assert_eq!(rules(false), "!bash(nc **); bash(own)@");
}

#[test]
fn claudes_servers_are_copied_unless_they_could_not_run() {
    let state = json!({
        "mcpServers": {
            "plain": { "type": "stdio", "command": "npx", "args": ["-y", "@a/b", "."], "env": { "PORT": 80 } },
            "hosted": { "type": "http", "url": "https://a.test", "oauth": { "clientId": "id", "callbackPort": 81 } },
            "quoted": { "url": "https://a.test", "oauth": { "clientId": 7, "callbackPort": "81" } },
            "directed": { "url": "https://a.test", "oauth": { "authServerMetadataUrl": "https://b.test/m" } },
            "unquoted": { "command": "x", "args": ["--port", 80] },
            "old": { "type": "sse", "url": "https://a.test" },
            "odd": { "command": "x", "args": "hunter2-secret" },
        },
        "projects": { "@HOME/app": { "mcpServers": {
            "db": { "command": "uvx", "args": ["db"], "env": {} },
            "own": { "command": "php", "args": ["artisan"] },
        } } },
    });
    let home = Home::with(&[("moved/.claude.json", &state.to_string()), ("app/artisan", "")]);
    let setup = home.read(Agent::Claude, &[("CLAUDE_CONFIG_DIR", "~/moved")]);
    assert_eq!(
        table(&setup, "plain"),
        json!({ "command": "npx", "args": ["-y", "@a/b", "."], "env": { "PORT": "80" } })
    );
    assert_eq!(
        table(&setup, "hosted"),
        json!({ "url": "https://a.test", "oauth": { "client_id": "id", "callback_port": 81 } })
    );
    assert_eq!(table(&setup, "quoted")["oauth"], json!({ "client_id": "7", "callback_port": 81 }));
    assert_eq!(table(&setup, "unquoted")["args"], json!(["--port", "80"]));
    assert_eq!(table(&setup, "directed")["oauth"], json!({ "auth_server_metadata_url": "https://b.test/m" }));
    assert_eq!(setup.servers[5].value.project, Some(home.user.join("app")));
    assert!(reason(&setup, "old").contains("sse") && reason(&setup, "own").contains(".mcp.json"));
    assert_eq!(reason(&setup, "odd"), "What it has for args is not of the right form.");
}

#[test]
fn codexs_rules_allow_outside_the_sandbox_and_only_when_all_is_understood() {
    let rules = r#"
prefix_rule(pattern=["gh", "pr", ["view", "list"]], decision="allow")
prefix_rule(pattern=["git"])
prefix_rule(pattern=["git", "push"], decision="prompt", match=["git push"])
prefix_rule(pattern=["rm", "-rf"], decision="forbidden")
network_rule(host="a.test", protocol="https", decision="deny")
"#;
    let config = "default_permissions = 'p'\n[permissions.p.filesystem]\n'~/keys' = 'deny'\n':workspace_roots' = { '*.pem' = 'none', '.' = 'write' }\n[projects.'@HOME/app']";
    let files = [(".codex/rules/default.rules", rules), (".codex/config.toml", config)];
    let denied = "!read(./*.pem); !read(~/keys); !bash(rm -rf **); !host(a.test)";
    assert_eq!(Home::with(&files).rules(Agent::Codex), format!("{denied}; full(gh pr view); full(gh pr list)"));
    let computed = (".codex/rules/more.rules", "for name in NAMES:\n  prefix_rule([name], 'forbidden')");
    assert_eq!(Home::with(&[files[0], files[1], computed]).rules(Agent::Codex), denied);
    let of_project = ("app/.codex/rules/a.rules", "prefix_rule(['sh'])\nprefix_rule(['nc'], 'forbidden')");
    assert_eq!(
        Home::with(&[(".codex/config.toml", "[projects.'@HOME/app']"), of_project]).rules(Agent::Codex),
        "!bash(nc **)@"
    );
}

#[test]
fn codexs_servers_and_hooks_keep_their_variables_and_switches() {
    let config = r#"
[mcp_servers.a]
command = "x"
env_vars = ["TOKEN"]
tool_timeout_sec = 1.5
disabled_tools = ["drop"]
[mcp_servers.b]
url = "https://b.test"
env_http_headers = { X-Key = "KEY" }
oauth = { client_id = "id", client_secret = "hunter2-secret" }
[mcp_servers.few]
command = "x"
enabled_tools = ["read"]
[[hooks.Stop]]
hooks = [{ type = "command", command = "on" }, { type = "command", command = "off" }]
[hooks.state."@HOME/.codex/config.toml:stop:0:1"]
enabled = false
"#;
    let home = Home::with(&[(".codex/config.toml", config)]);
    let setup = home.read(Agent::Codex, &[]);
    assert_eq!(table(&setup, "a"), json!({ "command": "x", "env": { "TOKEN": "${TOKEN:-}" }, "timeout_seconds": 2 }));
    let hosted = json!({ "url": "https://b.test", "headers": { "X-Key": "${KEY}" }, "oauth": { "client_id": "id" } });
    assert_eq!(table(&setup, "b"), hosted);
    assert!(reason(&setup, "few").contains("enabled_tools"));
    assert_eq!(home.rules(Agent::Codex), "!tool(mcp__a__drop)");
    assert_eq!((setup.hooks.len(), reason(&setup, "Stop: off")), (1, "It is turned off."));
}

#[test]
fn opencodes_last_rule_decides() {
    for (permission, copied) in [
        (json!({ "bash": { "*": "ask", "git *": "allow", "git push *": "deny" } }), "!bash(git push **); bash(git)"),
        (json!({ "bash": { "git *": "allow", "*": "ask" } }), ""),
        (json!({ "bash": { "git *": "allow", "ls *": "allow", "git push*": "ask" } }), "bash(ls)"),
        (json!({ "bash": { "*": "deny", "git *": "allow" } }), "bash(git)"),
        (json!({ "bash": "deny", "edit": "allow" }), "!bash; write(.)"),
        (json!({ "read": { "*.env": "deny", "*.env.example": "allow" } }), "!read(**/*.env)"),
        (json!({ "edit": { "src/*.sql": "deny", "*/keys/*": "deny" } }), "!write(src/**/*.sql); !write(**/keys)"),
        (
            json!({ "external_directory": { "~/notes/**": "allow", "$HOME/tax/*": "deny" } }),
            "!read(~/tax); read(~/notes)",
        ),
        (json!({ "webfetch": "allow", "bash": { "ls *": "allow", "rm *": "never" } }), ""),
    ] {
        assert_eq!(opencode_rules(json!({ "permission": permission })), copied, "{permission}");
    }
    let second_version = json!({
        "mcp": { "servers": { "db": { "type": "local", "command": ["x"] } } },
        "permissions": [
            { "action": "shell", "resource": "npm test *", "effect": "allow" },
            { "action": "db_drop", "resource": "*", "effect": "deny" },
        ],
    });
    assert_eq!(opencode_rules(second_version), "!tool(mcp__db__drop); bash(npm test)");
    let narrowed =
        json!({ "permission": { "bash": "allow" }, "agent": { "build": { "permission": { "bash": "ask" } } } });
    assert_eq!(opencode_rules(narrowed), "");
}

#[test]
fn opencodes_files_lie_over_each_other() {
    let home = Home::with(&[
        (
            "xdg/opencode/opencode.json",
            r#"{"mcp": {"a": {"type": "local", "command": ["x", "y"]}, "b": {"url": "https://b.test"}}}"#,
        ),
        ("more.jsonc", r#"{"mcp": {"a": {"environment": {"K": "{env:KEY}"}}, /* off */ "b": {"enabled": false},}}"#),
        (
            "app/opencode.json",
            r#"{"mcp": {"c": {"command": ["z"]}}, "permission": {"bash": {"*": "allow", "nc *": "deny"}}}"#,
        ),
    ]);
    let setup = home.read(Agent::Opencode, &[("XDG_CONFIG_HOME", "~/xdg"), ("OPENCODE_CONFIG", "~/more.jsonc")]);
    assert_eq!(table(&setup, "a"), json!({ "command": "x", "args": ["y"], "env": { "K": "${KEY}" } }));
    assert_eq!((setup.servers.len(), reason(&setup, "b")), (1, "It is turned off."));
    assert_eq!(home.rules(Agent::Opencode), "!bash(nc **)@");
}

#[test]
fn an_agent_loses_each_tool_of_which_a_use_was_denied() {
    let agent = "---\ndescription: Reviews: carefully\nmodel: a/b\ntools:\n  edit: false\n  write: true\npermission:\n  bash:\n    \"*\": allow\n    \"git push\": deny\n---\nReview.";
    let config = r#"{"command": {"../out": {"template": "x"}, "key": {"template": "{file:~/token}"}}}"#;
    let files =
        [(".config/opencode/agent/review.md", agent), (".config/opencode/opencode.json", config), ("token", "x")];
    let setup = Home::with(&files).read(Agent::Opencode, &[]);
    let [Found { value: Document { path, content: Content::Text(text) }, .. }] = &setup.documents[..] else { panic!() };
    assert_eq!(path.to_str(), Some("agents/review.md"));
    assert_eq!(
        text,
        "---\ndescription: \"Reviews: carefully\"\ndisallowedTools: \"bash, job, edit, write\"\n---\n\nReview.\n"
    );
    assert!(reason(&setup, "../out").contains("name") && reason(&setup, "key").contains("neither Markdown"));
}

#[test]
fn a_hook_is_added_beside_the_comments_that_are_there() {
    let hook = Hook { event: "Stop".into(), matcher: String::new(), handler: json!({ "command": "say \"a\\b\"\n" }) };
    for before in
        ["", "// mine\n{\n  \"hooks\": {\n    \"Stop\": [\n      { \"hooks\": [] }, // kept\n    ],\n  },\n}\n"]
    {
        let after = hook.added_to(before).unwrap();
        assert_eq!(base::hooks::Hooks::parse(&after).unwrap().hooks[0].command, "say \"a\\b\"\n");
        assert_eq!(after.matches("//").count(), before.matches("//").count());
    }
}
