//! Decides, for one step of a turn, what may happen freely, what needs asking and what is refused.

mod commands;
mod connections;
mod denied;
mod typing;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use base::policy::{Paths, Rule, Rules, Ruling, Zone, expand_home, only_reads, real_path, resolve, runs_later, tidied};
use session_store::record::{Access, Mode};

pub use self::connections::Connection;
pub(super) use self::denied::DeniedPaths;
pub use self::typing::Terms;
use crate::boundary::sandbox::{HAS_NAMESPACES, Limits, Sandbox};
use crate::boundary::{Effect, Typing};
use crate::io::environment::Environment;

pub struct Boundary {
    /// Plan mode is judged as read-only is, so this is never that.
    mode: Mode,
    is_planning: bool,
    cwd: PathBuf,
    rules: Rules,
    /// It has all the deny rules' paths, where `limits` leaves out what commands must be able to use.
    denied: DeniedPaths,
    pub limits: Limits,
    pub sandbox: Arc<Sandbox>,
    /// The client's. It says where the person's tools and their settings are.
    env: Environment,
    /// Asked once, so that a command runs the way that it was judged.
    sandbox_problem: OnceLock<Option<String>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Allow,
    /// `rules` would spare the question from now on.
    Ask {
        reason: String,
        rules: Vec<String>,
    },
    Deny {
        reason: String,
    },
}

impl Boundary {
    pub(super) fn new(
        mode: Mode,
        cwd: &Path,
        rules: Rules,
        denied: DeniedPaths,
        limits: Limits,
        sandbox: Arc<Sandbox>,
        env: Environment,
    ) -> Self {
        let is_planning = mode == Mode::Plan;
        let mode = if is_planning { Mode::ReadOnly } else { mode };
        Self {
            mode,
            is_planning,
            cwd: cwd.to_owned(),
            rules,
            denied,
            limits,
            sandbox,
            env,
            sandbox_problem: OnceLock::new(),
        }
    }

    /// The verdict on each part of an effect. Refusals come first, so that nobody is asked in vain.
    pub fn judge_parts(&self, effect: &Effect) -> Vec<(Effect, Verdict)> {
        let parts = if let Effect::All(parts) = effect { parts } else { std::slice::from_ref(effect) };
        let mut judged: Vec<_> = parts.iter().map(|part| (part.clone(), self.judge(part))).collect();
        judged.sort_by_key(|(_, verdict)| !matches!(verdict, Verdict::Deny { .. }));
        judged
    }

    pub fn judge(&self, effect: &Effect) -> Verdict {
        match self.verdict(effect) {
            refusal @ Verdict::Deny { .. } => refusal,
            verdict => {
                let asked = || {
                    self.doubted(effect).or_else(|| self.copies_denied(effect).filter(|_| verdict == Verdict::Allow))
                };
                self.names_denied(effect).or_else(asked).unwrap_or(verdict)
            }
        }
    }

    fn verdict(&self, effect: &Effect) -> Verdict {
        match effect {
            Effect::None => Verdict::Allow,
            Effect::Read { path } => self.path(path, false),
            Effect::Write { diff, moved_secrets } => match self.path(&diff.path, true) {
                Verdict::Allow | Verdict::Ask { .. } if !moved_secrets.is_empty() => {
                    ask(format!("It would copy the secret {} into this file.", moved_secrets.join(", ")), Vec::new())
                }
                verdict => verdict,
            },
            Effect::Command { command, access, cwd, typing: None } => self.command(command, *access, cwd, None),
            Effect::Command { command, access, cwd, typing: Some(typing) } => {
                self.typed(self.command(command, *access, cwd, Some(typing)), typing, *access)
            }
            Effect::Fetch { url, private } => self.fetch(url, private.as_ref()),
            Effect::All(_) => {
                let mut verdicts = self.judge_parts(effect).into_iter().map(|(_, verdict)| verdict);
                verdicts.find(|verdict| *verdict != Verdict::Allow).unwrap_or(Verdict::Allow)
            }
            Effect::Tool { name, .. } => self.beyond(self.rules.tool(name), "This tool acts outside the sandbox."),
        }
    }

    /// The refusal, if a deny rule names this tool. That holds for Horon's own too, whatever their effect.
    pub fn ban(&self, tool: &str) -> Option<Verdict> {
        self.rules.ban(tool).map(denied)
    }

    /// Where a path really leads. Sandboxed commands have their own `/tmp`, and their own layer over tool folders.
    pub fn locate(&self, cwd: &Path, path: &Path) -> PathBuf {
        // A link that a deny rule covers is not followed, so that it is what gets judged.
        let named = tidied(&cwd.join(path));
        if self.denied.unreadable.covers(&named).is_some() {
            return named;
        }
        let real = resolve(cwd, path);
        let is_replaced = || HAS_NAMESPACES && self.real_access(Access::Sandbox) == Access::Sandbox;
        if real.starts_with(&self.limits.paths.project.root)
            || self.denied.unreadable.covers(&real).is_some()
            || !is_replaced()
        {
            return real;
        }
        if let Some(private) = self.limits.in_private_folder(&self.env, &real) {
            return private;
        }
        let Some(below) = real.strip_prefix("/tmp").ok().filter(|_| !real.exists()) else { return real };
        let private = self.limits.temporary.join(below);
        let in_a_real_folder = below.iter().next().is_some_and(|top| Path::new("/tmp").join(top).exists());
        if in_a_real_folder && !private.exists() { real } else { resolve(cwd, &private) }
    }

    /// Whether a file tool could use this real path without asking.
    pub fn allows(&self, path: &Path, writing: bool) -> bool {
        self.path(path, writing) == Verdict::Allow
    }

    pub fn mode(&self) -> Mode {
        self.mode
    }

    pub fn is_planning(&self) -> bool {
        self.is_planning
    }

    /// Whether the sandbox keeps a command with this real access from changing the project.
    pub fn confines_to_reading(&self, access: Access) -> bool {
        self.mode == Mode::ReadOnly && access != Access::Full
    }

    /// Whether a line runs unasked because it is seen only to read. The sandbox then holds it to that.
    pub fn takes_for_reading(&self, command: &str, access: Access) -> bool {
        self.mode == Mode::Ask && access == Access::Sandbox && only_reads(command)
    }

    /// Whether approving a host or a tool covers it for the rest of the session.
    pub fn asks_once(&self) -> bool {
        self.mode == Mode::Workspace
    }

    /// What a command that asks for `access` would really get.
    pub fn real_access(&self, access: Access) -> Access {
        if self.mode == Mode::Full || self.sandbox_problem().is_some() { Access::Full } else { access }
    }

    pub fn paths(&self) -> &Paths {
        &self.limits.paths
    }

    /// Tells the model of the mode.
    pub fn mode_note(&self) -> &'static str {
        match self.mode {
            Mode::ReadOnly | Mode::Plan => {
                "Mode: read-only. You cannot change the project. Commands run in a sandbox; the user is asked for each new host."
            }
            Mode::Ask => {
                "Mode: ask. The user approves each write, each new host, and each command but plain reads. Commands run in a \
                 sandbox; see bash's access."
            }
            Mode::Workspace => {
                "Mode: workspace. Commands run in a sandbox: only the project and a private /tmp keep changes. Installs, \
                 downloads and your own localhost servers work there; the user is asked for each new host."
            }
            Mode::Full => "Mode: full. There is no sandbox and nobody is asked, so take care.",
        }
    }

    /// Tells the person of the rules that do not do what they say.
    pub fn warnings(&self, opened: &base::config::Sandbox) -> Vec<String> {
        let allowing = self.rules.allow.iter().filter_map(Rule::unusable);
        let denying = self.rules.deny.iter().filter_map(Rule::unusable);
        let mut warnings: Vec<String> = allowing.map(|it| format!("An allow rule is left out: {it}.")).collect();
        warnings.extend(denying.map(|it| format!("Until a deny rule is mended, all of its kind asks: {it}.")));
        let paths = &self.limits.paths;
        let ruled = self.rules.allow.iter().filter_map(|rule| match rule {
            Rule::Read(path) | Rule::Write(path) => Some(path),
            _ => None,
        });
        for path in ruled.chain(&opened.read).chain(&opened.write) {
            if let Err(link) = paths.granted(&expand_home(path, paths.user.as_deref())) {
                warnings.push(format!(
                    "Allowing {path} opens nothing, as a command could have made the link {}. Allow the place that it \
                     leads to.",
                    link.display()
                ));
            }
        }
        warnings
    }

    fn sandbox_problem(&self) -> Option<&str> {
        self.sandbox_problem.get_or_init(|| self.sandbox.problem()).as_deref()
    }

    fn path(&self, path: &Path, writing: bool) -> Verdict {
        let Limits { paths, writable, temporary, .. } = &self.limits;
        let DeniedPaths { unreadable, unwritable } = &self.denied;
        // What may not be read may not be written.
        if let Some(rule) = unreadable.covers(path).or_else(|| unwritable.covers(path).filter(|_| writing)) {
            return denied(rule);
        }
        let ruling = self.rules.path(path, writing, paths);
        let is_within = |folder: &PathBuf| path.starts_with(folder);
        let is_granted = || writable.iter().any(is_within) || !writing && self.limits.all_readable().any(is_within);
        let zone = match paths.zone(path) {
            _ if path.starts_with(real_path(temporary)) => Zone::Project,
            Zone::Hidden if path.starts_with(&self.limits.caches) => Zone::Lent,
            Zone::Project | Zone::Outside if writing && self.mode != Mode::Full && self.runs_later(path) => {
                Zone::Protected
            }
            zone => zone,
        };
        let is_shown = || self.sandbox_problem().is_none() && self.sandbox.shows(&self.limits, &self.env, path);
        match (ruling, self.mode, zone) {
            (_, Mode::Full, _) => Verdict::Allow,
            _ if writing && self.is_planning => {
                Verdict::Deny { reason: "The session is read-only until the user approves a plan.".into() }
            }
            (_, Mode::ReadOnly, _) if writing => Verdict::Deny { reason: "The session is read-only.".into() },
            (_, _, Zone::Project | Zone::Protected | Zone::Lent) if !writing => Verdict::Allow,
            (_, _, Zone::Hidden | Zone::Lent) => ask("This place holds keys or Horon's own files.", Vec::new()),
            (_, _, Zone::Protected) => {
                ask("A change here can lift a rule, or make something run later outside the sandbox.", Vec::new())
            }
            (Ruling::Allowed, ..) | (_, Mode::Workspace, Zone::Project) => Verdict::Allow,
            (.., Zone::Outside) if is_granted() && (!writing || self.mode == Mode::Workspace) => Verdict::Allow,
            (.., Zone::Outside) if !writing && is_shown() => Verdict::Allow,
            (ruling, _, Zone::Project) => ask("In this mode every change needs approval.", wanted(ruling)),
            (ruling, _, Zone::Outside) => ask("It is outside the project.", wanted(ruling)),
        }
    }

    /// Whether a path is one of the project's hooks, or is to another writable folder what the protected zone is to it.
    fn runs_later(&self, path: &Path) -> bool {
        let Limits { paths, writable, .. } = &self.limits;
        let mut others = writable.iter().filter(|_| !path.starts_with(&paths.project.root));
        others.any(|folder| path.strip_prefix(folder).is_ok_and(runs_later))
            || paths.project.git.is_some()
                && self.sandbox.hooks(&self.limits, &self.env).iter().any(|it| path.starts_with(it))
    }

    /// `access` is the real one.
    fn command(&self, command: &str, access: Access, cwd: &Path, typing: Option<&Typing>) -> Verdict {
        let ruling = |access| match typing {
            Some(typing) => self.rules.input(command, typing.reader, access, &self.site()),
            None => self.ruling_in(cwd, command, access),
        };
        match (ruling(access), self.mode) {
            (Ruling::Denied(rule), _) => denied(&rule),
            (Ruling::Unclear, _) => ask("There is no telling whether a deny rule covers this command.", Vec::new()),
            (_, Mode::Full) => Verdict::Allow,
            _ if self.sandbox_problem().is_some() => match ruling(Access::Sandbox) {
                Ruling::Allowed if self.mode != Mode::ReadOnly => Verdict::Allow,
                ruling => {
                    let rules = if self.mode == Mode::ReadOnly { Vec::new() } else { wanted(ruling) };
                    ask(
                        format!("It would run without a sandbox: {}.", self.sandbox_problem().unwrap_or_default()),
                        rules,
                    )
                }
            },
            (_, Mode::ReadOnly) if access == Access::Full => {
                Verdict::Deny { reason: "The session is read-only, so commands stay in the sandbox.".into() }
            }
            (Ruling::Allowed, _) => Verdict::Allow,
            (ruling, mode) => match access {
                Access::Sandbox if mode != Mode::Ask => Verdict::Allow,
                Access::Sandbox if typing.is_some() => ask("In this mode each input needs approval.", Vec::new()),
                Access::Sandbox if self.takes_for_reading(command, access) => Verdict::Allow,
                Access::Sandbox => {
                    ask("In this mode a command needs approval unless it plainly only reads.", wanted(ruling))
                }
                Access::Network if typing.is_some() => ask("That has the whole network.", Vec::new()),
                Access::Full if typing.is_some() => {
                    ask("That runs outside the sandbox, with all your rights.", Vec::new())
                }
                Access::Network => {
                    ask("It asks for the whole network. The ledger cannot show what it sends.", wanted(ruling))
                }
                Access::Full => ask("It asks to run outside the sandbox, with all your rights.", wanted(ruling)),
            },
        }
    }

    /// A private place is allowed only by a rule that names it exactly: whoever owns a name can point it anywhere.
    fn fetch(&self, url: &url::Url, private: Option<&url::Host>) -> Verdict {
        let host = url.host_str().unwrap_or_default();
        let port = url.port_or_known_default();
        let ruling = self.rules.host(host, port);
        let Some(place) = private.map(ToString::to_string) else {
            return self.beyond(ruling, "It sends a request to this host.");
        };
        let exact = Rule::Fetch(place.trim_end_matches('.').into());
        let ruling = match (ruling, self.rules.host(&place, port)) {
            (denial @ Ruling::Denied(_), _) | (_, denial @ Ruling::Denied(_)) => denial,
            _ if self.rules.names_host(&place, port) => Ruling::Allowed,
            _ => Ruling::Open(Vec::from_iter((!place.contains('*')).then_some(exact))),
        };
        let what = if place == host { place } else { format!("{host} leads to {place}, which") };
        self.beyond(ruling, &format!("{what} is on this computer or a private network."))
    }

    /// For what neither the file policy nor the sandbox can hold in.
    fn beyond(&self, ruling: Ruling, reason: &str) -> Verdict {
        match (ruling, self.mode) {
            (Ruling::Denied(rule), _) => denied(&rule),
            (Ruling::Allowed, _) | (_, Mode::Full) => Verdict::Allow,
            (ruling, _) => ask(reason, wanted(ruling)),
        }
    }
}

fn wanted(ruling: Ruling) -> Vec<Rule> {
    if let Ruling::Open(rules) = ruling { rules } else { Vec::new() }
}

fn ask(reason: impl Into<String>, rules: Vec<Rule>) -> Verdict {
    Verdict::Ask { reason: reason.into(), rules: rules.into_iter().map(String::from).collect() }
}

fn denied(rule: &Rule) -> Verdict {
    Verdict::Deny { reason: format!("The rule {rule} denies it.") }
}
