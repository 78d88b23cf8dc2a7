//! Reads git's settings, and finds those that would have it run what the model can write: a program in a project, or any
//! program that a file in a project names.

use std::path::{Path, PathBuf};

use base::policy::{Project, expand_home, real_path, tidied};
use bstr::ByteSlice;
use harness_api::Failure;

use super::{TIME_LIMIT, finish, git_in};
use crate::boundary::project_code::{Site, has_python_without_script};
use crate::io::environment::Environment;
use crate::io::process::writable;
use crate::workspace::git::command::{Git, failed, fields};

/// How many submodules are looked at before the rest count as unsafe.
const MOST_SUBMODULES: usize = 200;
/// Variables that name a program, and whether a shell reads them.
const PROGRAM_VARIABLES: &[(&str, Form)] = &[
    ("GIT_SSH_COMMAND", Form::Line),
    ("GIT_SSH", Form::Path),
    ("GIT_ASKPASS", Form::Path),
    ("SSH_ASKPASS", Form::Path),
    ("GIT_PROXY_COMMAND", Form::Path),
];
/// The settings that choose a signer, each with what git takes without it. The first two are one setting.
const SIGNERS: &[(&[&str], &str)] = &[
    (&["gpg.program", "gpg.openpgp.program"], "gpg"),
    (&["gpg.x509.program"], "gpgsm"),
    (&["gpg.ssh.program"], "ssh-keygen"),
    (&["gpg.ssh.defaultkeycommand"], "false"),
];

/// What git needs a program for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Filters,
    Signing,
    Remotes,
    /// Git does without it.
    Other,
}

#[derive(Clone, Copy)]
enum Form {
    Line,
    Path,
}

struct Setting {
    /// None if it comes from the environment.
    file: Option<PathBuf>,
    /// Its section and its name are in lower case.
    key: String,
    value: String,
}

/// A setting or a variable that must not take effect.
struct Objection {
    need: Need,
    key: String,
    message: String,
}

pub struct Settings {
    all: Vec<Setting>,
    objections: Vec<Objection>,
    /// The files that git includes from where the model can write, whether or not they exist.
    pub writable_includes: Vec<PathBuf>,
    /// The repository's shared folder, if the sandbox has kept its config and hooks from the model since it was made.
    pub protected_folder: Option<PathBuf>,
}

impl Settings {
    pub async fn read(root: &Path, env: &Environment) -> Result<Self, Failure> {
        let arguments = ["config", "--list", "--show-origin", "-z"];
        let listing = finish(git_in(root, env)?, &arguments, b"", TIME_LIMIT).await?.succeeded(&arguments)?;
        let all = parse(&listing, root)?;
        let site = Site { root, cwd: root, env };
        // A command can make a whole repository inside a project, with any config.
        let is_made_inside = |common: &Path| match common.parent().filter(|_| common.ends_with(".git")) {
            Some(main) => main.parent().is_some_and(|above| writable::around(above).is_some()),
            None => writable::around(common).is_some(),
        };
        let folders = Project::find(root).git.filter(|git| !is_made_inside(&git.common));
        let protected: Vec<PathBuf> =
            folders.iter().flat_map(|git| [git.common.join("config"), git.own.join("config.worktree")]).collect();
        let is_writable = |file: &Path| !protected.contains(&real_path(file)) && site.is_writable(file);

        let is_in_project = |setting: &Setting| setting.file.as_deref().is_some_and(is_writable);
        let is_repeated =
            |it: &Setting| all.iter().any(|own| own.key == it.key && own.value == it.value && !is_in_project(own));
        let mut objections = Vec::new();
        for setting in &all {
            let Some((need, line)) = setting.program() else { continue };
            let key = setting.key.clone();
            if let Some(file) = setting.file.as_ref().filter(|_| is_in_project(setting) && !is_repeated(setting)) {
                let message = format!(
                    "Horon does not run the program in git's setting {key}, as the agent's commands can write {}, which \
                     names it. Move the setting to your own git config, or use git in a terminal.",
                    file.display()
                );
                objections.push(Objection { need, key, message });
            } else if site.setting_hands_over(&line) {
                objections.push(Objection { need, message: in_project(&format!("git's setting {key}")), key });
            }
        }
        for (name, form) in PROGRAM_VARIABLES {
            if env.get(name).is_some_and(|value| site.setting_hands_over(&form.line(value))) {
                objections.push(Objection { need: Need::Remotes, key: (*name).into(), message: in_project(name) });
            }
        }
        if env.get("GNUPGHOME").is_some_and(|home| site.is_writable(&root.join(home))) {
            objections.push(Objection {
                need: Need::Signing,
                key: "GNUPGHOME".into(),
                message: in_project("GNUPGHOME"),
            });
        }
        let includes = all.iter().filter_map(|setting| setting.included(env));
        let writable_includes = includes.filter(|file| is_writable(file)).collect();
        Ok(Self { all, objections, writable_includes, protected_folder: folders.map(|git| git.common) })
    }

    /// The value that counts. `key` has its section and its name in lower case.
    pub fn last(&self, key: &str) -> Option<&str> {
        self.all.iter().rfind(|setting| setting.key == key).map(|setting| setting.value.as_str())
    }

    pub fn has_filters(&self) -> bool {
        self.all.iter().any(|setting| setting.key.starts_with("filter."))
    }

    /// The name of each filter that is switched off, and why.
    pub fn blocked_filters(&self) -> Vec<(&str, &str)> {
        let keys = self.objections.iter().filter_map(|it| Some((it.key.strip_prefix("filter.")?, it.message.as_str())));
        keys.filter_map(|(key, message)| Some((key.rsplit_once('.')?.0, message))).collect()
    }

    /// Why git cannot do this here, with the next step.
    pub fn objection(&self, need: Need) -> Option<String> {
        let found = self.objections.iter().find(|objection| objection.need == need);
        // Some settings for remotes cannot be overridden, as their first value counts.
        let included = self.writable_includes.first().filter(|_| need == Need::Remotes).map(|file| {
            format!(
                "Git's config includes {}, where the agent's commands could name a program or another address. Move \
                 those settings to your own git config, or use git in a terminal.",
                file.display()
            )
        });
        found.map(|objection| objection.message.clone()).or(included)
    }

    /// Whether any git that a hook starts is as safe as this one.
    pub fn are_safe_for_hooks(&self) -> bool {
        self.objection(Need::Remotes).is_none()
    }

    /// The environment without the variables that must not take effect.
    pub fn variables(&self, env: &Environment) -> Environment {
        let dropped: Vec<String> = self.objections.iter().map(|objection| objection.key.clone()).collect();
        // Git runs its programs in the project, where Python would look for modules first.
        let mut lines = self.all.iter().filter_map(Setting::program);
        let safe_path = lines.any(|(_, line)| has_python_without_script(&line)).then_some(("PYTHONSAFEPATH", "1"));
        env.without(&dropped).iter().chain(safe_path).collect()
    }

    /// The settings that switch off those that must not take effect.
    pub fn overrides(&self) -> Vec<(String, String)> {
        let mut overrides = Vec::new();
        if !self.writable_includes.is_empty() {
            for (keys, usual) in SIGNERS {
                let chosen = self.all.iter().rfind(|setting| keys.contains(&setting.key.as_str()));
                overrides.push((keys[0].to_owned(), chosen.map_or(*usual, |it| &it.value).to_owned()));
            }
        }
        for Objection { key, .. } in &self.objections {
            let Some((stem, name)) = key.rsplit_once('.') else { continue };
            let replaced: &[(&str, &str)] = match (key.split('.').next(), name) {
                // A required filter without a command fails, so that no file is stored unfiltered.
                (Some("filter"), _) => &[("clean", ""), ("smudge", ""), ("process", ""), ("required", "true")],
                (Some("alias"), _) => &[(name, "!false")],
                (_, "helper" | "askpass") => &[(name, "")],
                (_, "textconv") => &[(name, "cat")],
                _ => &[(name, "false")],
            };
            overrides.extend(replaced.iter().map(|(name, value)| (format!("{stem}.{name}"), (*value).to_owned())));
        }
        overrides
    }

    /// The names of the hooks that `hook.NAME.command` defines.
    pub fn configured_hooks(&self) -> impl Iterator<Item = &str> {
        self.all.iter().filter_map(|it| it.key.strip_prefix("hook.")?.strip_suffix(".command"))
    }

    /// The settings with which git runs no hook.
    pub fn without_hooks(&self) -> Vec<(String, String)> {
        let disabled = self.configured_hooks().map(|name| (format!("hook.{name}.enabled"), "false".to_owned()));
        disabled.chain([("core.hooksPath".to_owned(), "/dev/null".to_owned())]).collect()
    }

    /// The lines that `hook.NAME.command` gives for an event, each with whether it is the person's own.
    pub fn hook_lines(&self, event: &str) -> Vec<(String, bool)> {
        let for_event = self.all.iter().filter(|setting| setting.value == event);
        let stems = for_event.filter_map(|it| it.key.strip_suffix(".event").filter(|stem| stem.starts_with("hook.")));
        let is_off = |value: &str| ["false", "no", "off", "0", ""].iter().any(|no| value.eq_ignore_ascii_case(no));
        let enabled = stems.filter(|stem| !self.last(&format!("{stem}.enabled")).is_some_and(is_off));
        let line = |key: String| Some((self.last(&key)?.to_owned(), self.objections.iter().all(|it| it.key != key)));
        enabled.filter_map(|stem| line(format!("{stem}.command"))).collect()
    }
}

impl Setting {
    /// What it names a program for, and that program as a line of shell.
    fn program(&self) -> Option<(Need, String)> {
        let section = self.key.split('.').next()?;
        let name = self.key.rsplit('.').next()?;
        let value = self.value.as_str();
        let (need, line) = match (section, name) {
            _ if value.is_empty() => return None,
            ("filter", "clean" | "smudge" | "process") | ("lfs", "clean" | "smudge") => (Need::Filters, value.into()),
            ("gpg", "program") => (Need::Signing, Form::Path.line(value)),
            ("gpg", "defaultkeycommand") => (Need::Signing, value.into()),
            ("core", "askpass") | ("lfs", "path") => (Need::Remotes, Form::Path.line(value)),
            ("core", "sshcommand" | "gitproxy") | ("remote", "receivepack" | "uploadpack") => {
                (Need::Remotes, value.into())
            }
            ("remote", "vcs") => (Need::Remotes, Form::Path.line(&format!("git-remote-{value}"))),
            ("lfs", "args") => (Need::Remotes, format!("true {value}")),
            ("credential", "helper") => match value.strip_prefix('!') {
                Some(line) => (Need::Remotes, line.into()),
                None if Path::new(value).is_absolute() => (Need::Remotes, value.into()),
                None => (Need::Remotes, format!("git-credential-{value}")),
            },
            ("alias", _) => (Need::Other, value.strip_prefix('!')?.into()),
            ("merge", "driver")
            | ("diff", "textconv" | "command" | "external")
            | ("hook" | "trailer", "command" | "cmd") => (Need::Other, value.into()),
            _ => return None,
        };
        Some((need, line))
    }

    /// The file that it includes, whatever its condition.
    fn included(&self, env: &Environment) -> Option<PathBuf> {
        let is_include =
            self.key == "include.path" || self.key.starts_with("includeif.") && self.key.ends_with(".path");
        let folder = self.file.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
        is_include.then(|| tidied(&folder.join(expand_home(&self.value, env.user_home()))))
    }
}

impl Form {
    fn line(self, value: &str) -> String {
        match self {
            Self::Line => value.to_owned(),
            Self::Path => base::text::shell_quoted(value),
        }
    }
}

fn in_project(what: &str) -> String {
    format!(
        "Horon does not use {what}, as it leads to code that the agent's commands can write. Point it outside your \
         projects, or use git in a terminal."
    )
}

fn parse(listing: &[u8], root: &Path) -> Result<Vec<Setting>, Failure> {
    let fields: Vec<&[u8]> = fields(listing).collect();
    let setting = |[origin, entry]: &[&[u8]; 2]| {
        let (key, value) = entry.split_once_str("\n").unwrap_or((entry, b"true"));
        let unreadable = |_| failed(format!("Horon cannot read the git setting {:?}. Rename it.", key.as_bstr()));
        Ok(Setting {
            file: origin.strip_prefix(b"file:").map(|file| root.join(file.to_path_lossy())),
            key: key.to_str().map_err(unreadable)?.to_owned(),
            value: value.to_str_lossy().into_owned(),
        })
    };
    fields.as_chunks().0.iter().map(setting).collect()
}

/// Why git must not look inside the submodules of the working tree at `root`, if it must not. A command can make one,
/// with any config. To see whether it has changes, git would run its filters and its hooks.
pub async fn objection_to_submodules(root: &Path, env: &Environment) -> Result<Option<String>, Failure> {
    let mut folders = vec![root.to_owned()];
    let mut seen = 0;
    while let Some(folder) = folders.pop() {
        let git = Git::at(&folder, env).await?;
        seen += 1;
        if folder != root {
            let arguments = ["config", "--list", "--show-origin", "--local", "--includes", "-z"];
            let own = parse(&git.bytes(&arguments, b"").await?, &folder)?;
            let is_unsafe = |it: &&Setting| {
                let is_filter = it.program().is_some_and(|(need, _)| need == Need::Filters);
                is_filter
                    || it.key.starts_with("diff.")
                    || it.key == "extensions.worktreeconfig"
                    || it.included(env).is_some()
            };
            if let Some(Setting { key, .. }) = own.iter().find(is_unsafe) {
                let place = folder.display();
                return Ok(Some(format!(
                    "The submodule at {place} sets {key}, which could run the agent's code. Use git in a terminal."
                )));
            }
        }
        if seen > MOST_SUBMODULES {
            return Ok(Some(format!("There are more than {MOST_SUBMODULES} submodules. Use git in a terminal.")));
        }
        let entries = git.bytes(&["ls-files", "--stage", "-z"], b"").await?;
        let paths = fields(&entries).filter_map(|entry| Some(entry.strip_prefix(b"160000 ")?.split_once_str("\t")?.1));
        folders.extend(paths.map(|path| folder.join(path.to_path_lossy())).filter(|it| it.join(".git").exists()));
    }
    Ok(None)
}
