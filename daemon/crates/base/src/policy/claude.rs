//! The deny rules of a `.claude/settings.json`, in Horon's terms. They can only forbid, so they need no trust.

use std::path::Path;

use serde::Deserialize;

use super::pattern::is_name_character;
use super::{Access, Denial, Rule};

/// From the folder that they belong to.
pub const FILES: [&str; 2] = [".claude/settings.json", ".claude/settings.local.json"];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    pub deny: Vec<Rule>,
    /// The paths of those rules.
    pub denials: Vec<Denial>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object of settings")]
struct File {
    permissions: Option<Permissions>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with a `deny` list")]
struct Permissions {
    deny: Option<Vec<String>>,
}

impl Settings {
    /// A path with one leading slash starts at `folder`, and a relative one both there and at `cwd`.
    pub fn parse(text: &str, folder: &Path, cwd: &Path) -> Result<Self, String> {
        let mut settings = Self::default();
        let file: Option<File> = crate::json::parse(text).map_err(|error| explain(error, text))?;
        for written in file.and_then(|file| file.permissions?.deny).unwrap_or_default() {
            settings.add(written.trim(), folder, cwd).map_err(|cause| format!("the deny rule {written:?} {cause}"))?;
        }
        Ok(settings)
    }

    /// Adds one deny rule, unless it is for a tool that Horon does not have.
    pub fn add(&mut self, written: &str, folder: &Path, cwd: &Path) -> Result<(), String> {
        let (tool, inside) = split(written)?;
        let named = |name: &str| Rule::Tool(name.into());
        let rule = match (tool.to_lowercase().as_str(), inside) {
            ("", _) => return Ok(()),
            ("grep" | "glob" | "write", "") => named(&tool.to_lowercase()),
            ("notebookedit" | "notebookread" | "multiedit" | "powershell", "") => return Ok(()),
            ("read" | "grep" | "glob" | "notebookread", _) => return self.add_path(Rule::Read, inside, folder, cwd),
            ("edit" | "write" | "multiedit" | "notebookedit", _) => {
                return self.add_path(Rule::Write, inside, folder, cwd);
            }
            ("bash" | "powershell", _) => command(inside),
            ("webfetch", _) => fetch(inside),
            ("websearch", _) => named("brave_search"),
            ("agent" | "task", "" | "*") => named("spawn_worker"),
            // A rule for some of a tool's arguments denies all of the tool.
            (name, _) if name.starts_with("mcp__") || name.contains('*') => {
                named(&tool.replace(|c: char| !is_name_character(c) && c != '*', "_"))
            }
            // Horon has no such tool.
            _ => return Ok(()),
        };
        self.deny.push(rule);
        Ok(())
    }

    fn add_path(&mut self, kind: fn(String) -> Rule, written: &str, folder: &Path, cwd: &Path) -> Result<(), String> {
        if let Some(exception) = written.strip_prefix('!') {
            let is_same_kind =
                |rule: &Rule| matches!(rule, Rule::Read(_)) == matches!(kind(String::new()), Rule::Read(_));
            let is_relative =
                |rule: &Rule| matches!(rule, Rule::Read(it) | Rule::Write(it) if !it.starts_with(['/', '~']));
            let earlier = self.denials.iter_mut().filter(|it| is_same_kind(&it.rule) && is_relative(&it.rule));
            earlier.for_each(|denial| denial.exceptions.push(path(exception)));
            return Ok(());
        }
        // What a rule of Horon's own would mend, such as quotes or `$HOME`, is mended here too.
        let mut paths = vec![path(written)];
        match super::pattern::paths(written) {
            Ok(mended) => paths.extend(mended.iter().filter(|it| *it != written).map(|it| path(it))),
            Err(cause) if written.starts_with(['$', '%']) => return Err(cause),
            Err(_) => {}
        }
        let rule = kind(written.into());
        let mut anchors = vec![folder, cwd];
        anchors.dedup();
        for (path, anchor) in paths.iter().flat_map(|path| anchors.iter().map(move |anchor| (path, anchor))) {
            let path = path.clone();
            let anchor = anchor.to_path_buf();
            self.denials.push(Denial { rule: rule.clone(), path, anchor, exceptions: Vec::new() });
        }
        self.deny.push(rule);
        Ok(())
    }
}

/// A rule's tool, and what stands in its brackets.
pub fn split(written: &str) -> Result<(&str, &str), String> {
    let (tool, inside) = written.strip_suffix(')').and_then(|open| open.split_once('(')).unwrap_or((written, ""));
    let tool = tool.trim();
    if tool.contains(['(', ')']) || tool.contains(char::is_whitespace) {
        return Err("must be a tool's name, alone or with a pattern in brackets, such as Read(./.env)".into());
    }
    Ok((tool, inside.trim()))
}

/// There, `//` begins an absolute path and `/` one in the project, and a single name matches at any depth.
pub fn path(written: &str) -> String {
    let name = written.trim_end_matches("/**").trim_end_matches('/');
    match written.strip_prefix("//") {
        Some(rest) if cfg!(windows) && rest.get(1..2) == Some("/") => format!("{}:{}", &rest[..1], &rest[1..]),
        Some(rest) => format!("/{rest}"),
        None if written.starts_with('/') => format!(".{written}"),
        None if name.contains('/') || written.starts_with("./") || matches!(name, "" | "." | ".." | "~") => {
            written.into()
        }
        None => format!("**/{name}"),
    }
}

fn command(written: &str) -> Rule {
    let start = written.strip_suffix(":*").or(written.strip_suffix(" *"));
    // In `npm run deploy:*` and `curl https://host/:*` the last word goes on, so words alone would miss what is meant.
    let pattern = match start {
        Some(start) if written.ends_with(":*") && start.contains(' ') => format!("{start}*"),
        Some(start) => format!("{start} *"),
        None => written.into(),
    };
    match super::command::plain_words(start.unwrap_or(written)) {
        _ if written == "*" => Rule::Command(Access::Sandbox, Vec::new()),
        Some(_) if !pattern.ends_with('*') => Rule::Wildcard(format!("{pattern} *")),
        _ => Rule::Wildcard(pattern),
    }
}

fn fetch(written: &str) -> Rule {
    // An address denies all of its host.
    let text = written.strip_prefix("domain:").unwrap_or(written);
    let host = text.split_once("://").map_or(text, |(_, rest)| rest).split('/').next().unwrap_or_default();
    let text = format!("fetch({host})");
    Rule::stored(&text).unwrap_or(Rule::Fetch(String::new()))
}

fn explain(error: String, text: &str) -> String {
    let number = error.rsplit_once("line ").and_then(|(_, rest)| rest.split(' ').next()?.parse::<usize>().ok());
    let line = number.and_then(|number| text.lines().nth(number.saturating_sub(1))).unwrap_or_default();
    if line.contains(['\u{201c}', '\u{201d}']) {
        format!("{error} (this line has curly quotes: use straight ones)")
    } else {
        error
    }
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use super::*;
    use crate::policy::rules::tests::site;
    use crate::policy::{Denied, Rules, Ruling};

    fn parse(deny: &[&str]) -> Settings {
        let text = serde_json::json!({ "model": "x", "permissions": { "allow": ["Bash"], "deny": deny } });
        Settings::parse(&text.to_string(), Path::new("/no-project"), Path::new("/no-project")).unwrap()
    }

    #[test]
    fn paths_mean_what_they_mean_there() {
        for (rules, covered, open) in [
            (&["Read(./secrets/**)"][..], "secrets/a/b", "secrets.rs"),
            (&["Read(secrets/**)"], "deep/secrets/a", "/elsewhere/secrets/a"),
            (&["Read(.env)"], "deep/.env", ".env.example"),
            (&["Read(./.env.*)"], ".env.local", ".envrc"),
            (&["Edit(/src/**/*.ts)"], "src/a/b.ts", "/src/a/b.ts"),
            (&["Read(//no-etc/key)"], "/no-etc/key", "no-etc/key"),
            (&["Read(//**/.env)"], "/elsewhere/.env", "env"),
            (&["Read(~/Documents/*.pdf)"], "/no-home/Documents/a.pdf", "Documents/a.pdf"),
            (&["Read($HOME/notes)"], "/no-home/notes/a", "notes"),
            (&["Write(./Finance (2024)/**)"], "Finance (2024)/a", "Finance"),
            (&["Read(*.env)", "Read(!sample.env)"], "a/prod.env", "a/sample.env"),
            (&["Read(secrets/**)", "Read(!secrets/public/**)"], "secrets/public/a", "public"),
        ] {
            let denied = Denied::new(&parse(rules).denials, Some(Path::new("/no-home"))).unwrap();
            let covers = |path: &str| denied.covers(&Path::new("/no-project").join(path)).is_some();
            assert_eq!((covers(covered), covers(open)), (true, false), "{rules:?}");
        }
    }

    #[test]
    fn commands_mean_what_they_mean_there() {
        for (rule, denied, open) in [
            ("Bash(curl:*)", "true && curl -s a", "curlie a"),
            ("Bash(git push *)", "git -C a push", "git pull"),
            ("Bash(git push --force:*)", "git push origin --force", "git push"),
            ("Bash(npm run deploy:*)", "npm run deploy:prod", "npm run test"),
            ("Bash(git * main)", "cd a; git checkout main", "git checkout topic"),
            ("Bash(* --no-verify *)", "sh -c 'git commit --no-verify'", "git commit"),
            ("Bash(cat .env*)", "sudo /bin/cat '.env.local'", "cat a"),
            ("Bash(rm -rf /*)", "rm -rf /*", "rm -rf a"),
            ("Bash(curl * | sh)", "cd a && curl a|sh", "curl a | shasum"),
        ] {
            let rules = Rules { allow: Vec::new(), deny: parse(&[rule]).deny };
            let denies = |line| matches!(rules.command(line, Access::Sandbox, &site()), Ruling::Denied(_));
            assert_eq!((denies(denied), denies(open)), (true, false), "{rule}");
        }
    }

    #[test]
    fn a_line_that_is_not_fully_known_asks_only_if_it_has_a_rules_words() {
        let deny = parse(&["Bash(curl:*)", "Bash(rm -rf *)", "Bash(git push --force*)", "Bash(npm publish)"]).deny;
        let rules = Rules { allow: Vec::new(), deny };
        for (line, asks) in [
            ("git commit -m \"$(cat message)\"", false),
            ("rm *.pyc; npm run \"$script\"", false),
            ("$PYTHON curly.py; eval \"$(direnv export bash)\"", false),
            ("get=curl; $get a", true),
            ("how=--force; git push $how", true),
            ("true; npm publish )", true),
        ] {
            assert_eq!(matches!(rules.command(line, Access::Sandbox, &site()), Ruling::Unclear), asks, "{line}");
        }
    }

    #[test]
    fn hosts_and_tools_are_renamed_and_unknown_tools_left_out() {
        let rules = ["WebFetch(domain:a.test)", "WebFetch", "WebSearch", "mcp__my.db", "Task", "Skill(x)", "Grep"];
        let shown: Vec<String> = parse(&rules).deny.iter().map(Rule::to_string).collect();
        let expected = "fetch(a.test) fetch tool(brave_search) tool(mcp__my_db) tool(spawn_worker) tool(grep)";
        assert_eq!(shown.join(" "), expected);
    }
}
