//! Decides which of another agent's rules are copied. No copy allows more than the original did: where a rule that asks
//! or denies cannot come along, the allow rules that it narrows stay behind too.

use std::path::{Path, PathBuf};

use base::policy::{Access, Project, Rule, is_generated, is_name_character};
use harness_api::ImportKind;

use super::found::{Label, ScopedRule, Setup};
use super::hooks::LostGuard;
use super::reach::Reach;

pub const NO_SUCH_TOOL: &str = "Horon has no rule for this tool.";
const NO_ASKING: &str =
    "Horon has no rule that asks. Its mode decides, so deny this or use the mode ask if it matters.";
const EXACT_LINE: &str = "It allows one exact line, and Horon's rule would allow more arguments too. In the default \
    mode, a command in the sandbox needs no rule.";
const GENERATED: &str =
    "Builds or git use these files, and a deny rule of Horon's own would close them to every command.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Allow,
    Ask,
    Deny,
}

/// Which of two rules wins.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Precedence {
    Strictest,
    Last,
}

/// The file that a rule is in, and how far that is trusted.
#[derive(Clone, Debug, Default)]
pub struct Source {
    pub file: PathBuf,
    /// The real path of the folder that it is for. None for all.
    pub folder: Option<PathBuf>,
    /// Why its allow rules do not count as the person's.
    pub distrust: Option<&'static str>,
    pub is_local_file: bool,
    /// Horon reads its deny rules where they lie.
    pub denies_in_place: bool,
}

/// A rule as the other agent has it.
pub struct Written {
    pub text: String,
    pub source: Source,
    pub effect: Effect,
    pub reach: Reach,
    /// Horon's rules that say the same, or why there are none.
    pub rules: Result<Vec<Rule>, String>,
}

impl Source {
    pub fn personal(file: &Path) -> Self {
        Self { file: file.into(), ..Self::default() }
    }

    /// A file that came with a project.
    pub fn of_project(file: PathBuf, folder: &Path) -> Self {
        let distrust = "The file may have come with the project. Put the rule in .horon/config.toml, and trust that.";
        Self { file, folder: Some(folder.into()), distrust: Some(distrust), ..Self::default() }
    }

    /// Whether it holds anywhere in this folder, which is None for all.
    fn holds_in(&self, folder: Option<&Path>) -> bool {
        let both = self.folder.as_deref().zip(folder);
        both.is_none_or(|(one, other)| one.starts_with(other) || other.starts_with(one))
    }
}

impl Written {
    /// Stands for what could not be read, and may have denied anything.
    pub fn unreadable(text: impl Into<String>, source: &Source, reason: String) -> Self {
        let source = Source { denies_in_place: false, ..source.clone() };
        Self { text: text.into(), source, effect: Effect::Deny, reach: Reach::Unknown, rules: Err(reason) }
    }

    pub fn unreadable_file(source: &Source, reason: String) -> Self {
        Self::unreadable(Label::of_file(ImportKind::Setting, &source.file).name, source, reason)
    }

    /// A switch for one of an MCP server's tools, or with a star for all.
    pub fn of_tool(server: &str, tool: &str, effect: Effect, source: &Source) -> Self {
        let name = tool_name(server, tool);
        let rules = rule(&format!("tool({name})")).map(|rule| vec![rule]);
        Self { text: format!("{server} {tool}"), source: source.clone(), effect, reach: Reach::Tool(name), rules }
    }

    fn label(&self) -> Label {
        let effect = match self.effect {
            Effect::Deny if self.reach == Reach::Unknown && self.rules.is_err() => {
                return Label::new(ImportKind::Setting, &self.text, &self.source.file);
            }
            Effect::Allow => "allow",
            Effect::Ask => "ask",
            Effect::Deny => "deny",
        };
        Label::new(ImportKind::Rule, format!("{effect} {}", self.text), &self.source.file)
    }
}

/// The rule that a text stands for, if it reads back from a config as the same.
pub fn rule(text: &str) -> Result<Rule, String> {
    let rule: Rule = text.parse().map_err(|cause| format!("Horon cannot use it: {cause}."))?;
    storable(rule)
}

pub fn storable(rule: Rule) -> Result<Rule, String> {
    let reads_back = rule.to_string().parse().as_ref() == Ok(&rule);
    if reads_back { Ok(rule) } else { Err("Horon cannot write it as a rule.".into()) }
}

/// For a pattern over a command's text, in which a star stands for anything and ` *` also for nothing.
pub fn command(pattern: &str, effect: Effect) -> Result<Rule, String> {
    let start = pattern.trim_end_matches('*');
    // Horon would take a comma and a space for a list of patterns.
    let denial = |pattern: String| rule(&format!("bash({})", pattern.replace(", ", ",*")));
    match effect {
        _ if start.is_empty() => rule("bash"),
        Effect::Allow if !pattern.contains('*') => Err(EXACT_LINE.into()),
        Effect::Allow => {
            let prefix = rule(&format!("bash({start} *)")).ok().and_then(|rule| rule.for_allowing().ok());
            prefix.ok_or("Horon's allow rules name the first words of one command, with no pattern.".into())
        }
        // A deny rule of plain words would put a question before each line that has a variable.
        _ if start == pattern => denial(format!("{pattern} **")),
        _ => denial(format!("{start}**")),
    }
}

/// The name that an MCP server's tool has in Horon. Stars stay.
pub fn tool_name(server: &str, tool: &str) -> String {
    format!("mcp__{server}__{tool}").replace(|c: char| !is_name_character(c) && c != '*', "_")
}

/// Sorts the rules, which are in the order in which the agent reads them, into those to copy and the rest.
pub fn settle(setup: &mut Setup, all: &[Written], precedence: Precedence, user: &Path) {
    let has_exceptions = |at: usize| {
        let limit = &all[at];
        let lifts = |later: &Written| {
            later.effect != Effect::Deny
                && later.source.folder == limit.source.folder
                && later.reach.meets(&limit.reach, user)
        };
        precedence == Precedence::Last && all[at + 1..].iter().any(lifts)
    };
    let mut lost = Vec::new();
    for (at, limit) in all.iter().enumerate().filter(|(_, it)| it.effect != Effect::Allow) {
        if limit.effect == Effect::Deny && limit.source.denies_in_place {
            match &limit.rules {
                Err(reason) if reason == NO_SUCH_TOOL || limit.reach == Reach::Unknown => {
                    setup.leave_out(&limit.label(), reason);
                }
                _ => setup.read_in_place(&limit.label()),
            }
            continue;
        }
        match denials(limit, has_exceptions(at)) {
            Ok(rules) if has_exceptions(at) => {
                keep(setup, limit, limit.label().noting("In Horon no later rule makes an exception to it."), rules);
            }
            Ok(rules) => keep(setup, limit, limit.label(), rules),
            Err(reason) => {
                setup.leave_out(&limit.label(), reason);
                lost.push((at, limit));
            }
        }
    }
    for (at, allow) in all.iter().enumerate().filter(|(_, it)| it.effect == Effect::Allow) {
        let narrowing = lost.iter().filter(|(position, _)| precedence == Precedence::Strictest || *position > at);
        match grants(allow, narrowing.map(|(_, limit)| *limit), &setup.lost_guards, user) {
            Ok(rules) => keep(setup, allow, allow.label(), rules),
            Err(reason) => setup.leave_out(&allow.label(), reason),
        }
    }
}

fn denials(limit: &Written, has_exceptions: bool) -> Result<&[Rule], String> {
    if limit.effect == Effect::Ask {
        return Err(NO_ASKING.into());
    }
    let rules = limit.rules.as_deref().map_err(Clone::clone)?;
    let closes_generated =
        |rule: &Rule| matches!(rule, Rule::Read(path) | Rule::Write(path) if is_generated(path, |_| true));
    if rules.iter().any(closes_generated) {
        return Err(GENERATED.into());
    }
    if has_exceptions && limit.reach.is_whole_kind() {
        return Err(
            "Later rules make exceptions to it, which a deny rule in Horon cannot have. The mode ask comes nearest."
                .into(),
        );
    }
    Ok(rules)
}

fn grants<'a>(
    allow: &'a Written,
    lost: impl Iterator<Item = &'a Written>,
    guards: &[LostGuard],
    user: &Path,
) -> Result<&'a [Rule], String> {
    if let Some(reason) = allow.source.distrust {
        return Err(reason.into());
    }
    let rules = allow.rules.as_deref().map_err(Clone::clone)?;
    if allow.source.folder.as_ref().is_some_and(|folder| Project::find(folder).root != *folder) {
        return Err("It is for one folder of a repository, and Horon's rules hold for all of it.".into());
    }
    let is_met = |reach: &Reach| rules.iter().any(|rule| Reach::of(rule).meets(reach, user));
    let limit = lost.filter(|it| allow.source.holds_in(it.source.folder.as_deref())).find(|it| is_met(&it.reach));
    let is_beside = |guard: &&LostGuard| allow.source.holds_in(guard.folder.as_deref());
    let guard = guards.iter().filter(is_beside).find(|guard| guard.reaches.iter().any(is_met));
    match (limit.map(Written::label), guard) {
        (Some(Label { kind: ImportKind::Rule, name, from, .. }), _) => {
            Err(format!("It would allow more than it did, as \"{name}\" in {} cannot come with it.", from.display()))
        }
        (Some(Label { from, .. }), _) => Err(format!("What cannot be read in {} may narrow it.", from.display())),
        (None, Some(guard)) => {
            Err(format!("A PreToolUse hook in {} may narrow it, and cannot come with it.", guard.label.from.display()))
        }
        (None, None) => Ok(rules),
    }
}

fn keep(setup: &mut Setup, written: &Written, label: Label, rules: &[Rule]) {
    let deny = written.effect == Effect::Deny;
    let project = written.source.folder.as_deref().map(|folder| Project::find(folder).main);
    for rule in rules {
        let label = match rule {
            Rule::Command(Access::Full, _) if !deny => label.clone().noting("It allows this outside the sandbox."),
            _ => label.clone(),
        };
        let is_from_local_file = written.source.is_local_file;
        setup.rules.push(label.with(ScopedRule {
            rule: rule.clone(),
            deny,
            project: project.clone(),
            is_from_local_file,
        }));
    }
}
