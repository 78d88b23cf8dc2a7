//! Runs git's hooks, each in its place. The person's own run as git would run them. One that lies in the working tree,
//! or hands over to the project's code, runs in the sandbox.

use std::path::{Path, PathBuf};

use base::policy::{Resolved, expand_home};
use harness_api::{ErrorCode, Failure, GitHook};

use super::{OwnGit, TIME_LIMIT, git_in, run_to_end, settings};
use crate::boundary::project_code::Site;
use crate::io::files;
use crate::io::process::programs::is_program;
use crate::workspace::git::command::Ran;

/// Git starts a hook through this alias, so that it has git's variables, and git's shell on Windows. As git does, it
/// sends all that a hook prints to standard error.
const LAUNCH: [&str; 3] = ["-c", r#"alias.horon-hook=!run() { exec "$@" >&2; }; run"#, "horon-hook"];

/// One program that git would run for an event.
pub struct Hook {
    name: &'static str,
    /// The program and its first arguments.
    words: Vec<String>,
    pub is_confined: bool,
}

impl From<&Hook> for GitHook {
    fn from(hook: &Hook) -> Self {
        Self { name: hook.name.to_owned(), sandboxed: hook.is_confined }
    }
}

impl OwnGit {
    /// Runs the hooks of this name, if there are any. It fails if one refuses.
    pub async fn hook(&self, name: &'static str, arguments: &[&str], input: &[u8]) -> Result<(), Failure> {
        for hook in self.hooks(name).await? {
            self.run_hook(&hook, arguments, input).await?;
        }
        Ok(())
    }

    /// What git would run for an event, in its order.
    pub async fn hooks(&self, name: &'static str) -> Result<Vec<Hook>, Failure> {
        let mut hooks = Vec::new();
        for (line, is_own) in self.settings.hook_lines(name) {
            let is_confined = !is_own || self.site().line_hands_over(&line);
            let words = ["sh".into(), "-c".into(), format!(r#"{line} "$@""#), name.into()].into();
            hooks.push(Hook { name, words, is_confined });
        }
        let file = self.hooks_folder().await?.join(name);
        if is_program(&file) && !self.is_idle_husky_stub(&file) {
            let is_confined = self.is_project_code(&file);
            hooks.push(Hook { name, words: vec![file.to_string_lossy().into_owned()], is_confined });
        }
        if hooks.iter().any(|hook| !hook.is_confined) && !self.may_leave_sandbox().await? {
            hooks.iter_mut().for_each(|hook| hook.is_confined = true);
        }
        Ok(hooks)
    }

    pub async fn run_hook(&self, hook: &Hook, arguments: &[&str], input: &[u8]) -> Result<(), Failure> {
        let words = LAUNCH.into_iter().chain(hook.words.iter().map(String::as_str)).chain(arguments.iter().copied());
        let words = Vec::from_iter(words);
        let safeguard = if hook.is_confined { self.safeguard().await? } else { None };
        let ran = match hook.is_confined {
            true => self.run_confined(&words, input).await,
            false => {
                // Any git that the hook starts would run the other hooks outside the sandbox too.
                let others = files::list(&self.hooks_folder().await?);
                let mut others = others.iter().filter(|file| file.extension().is_none() && is_program(file));
                let is_all_own = self.is_own_place(&self.hooks_folder().await?)
                    && self.settings.configured_hooks().next().is_none()
                    && !others.any(|file| self.is_project_code(file));
                let mut command = git_in(&self.repository.root, if is_all_own { &self.guarded } else { &self.env })?;
                command.args(words);
                run_to_end(command, input, TIME_LIMIT).await
            }
        };
        let refusal = ran.as_ref().ok().and_then(Option::as_ref).filter(|ran| ran.code != Some(0));
        let mended = match safeguard {
            Some(safeguard) => safeguard.end(refusal.map(|ran| &*ran.complaint)).await?.unwrap_or_default(),
            None => String::new(),
        };
        let name = hook.name;
        let place = if hook.is_confined { "in the sandbox, without network" } else { "outside the sandbox" };
        let message = match ran {
            Ok(Some(Ran { code: Some(0), .. })) => return Ok(()),
            Ok(Some(ran)) => format!("The {name} hook failed. It ran {place}.{mended}\n{}", ran.complaint),
            Ok(None) => {
                format!("The {name} hook was stopped after {} minutes. It ran {place}.", TIME_LIMIT.as_secs() / 60)
            }
            Err(cause) => format!("The {name} hook could not be run: {cause}."),
        };
        Err(Failure::new(ErrorCode::Hook, message.trim_end()))
    }

    /// A hook runs git, which must then be as safe outside the sandbox as the hook is.
    async fn may_leave_sandbox(&self) -> Result<bool, Failure> {
        Ok(!self.person.confines_all_hooks
            && self.settings.are_safe_for_hooks()
            && settings::objection_to_submodules(&self.repository.root, &self.env).await?.is_none())
    }

    async fn hooks_folder(&self) -> Result<PathBuf, Failure> {
        let root = &self.repository.root;
        Ok(match (self.settings.last("core.hookspath"), &self.settings.protected_folder) {
            (Some(folder), _) => root.join(expand_home(folder, self.env.user_home())),
            (None, Some(common)) => common.join("hooks"),
            (None, None) => {
                root.join(self.repository.git.text(&["rev-parse", "--git-common-dir"]).await?).join("hooks")
            }
        })
    }

    /// Husky has a stub for every hook, which does nothing unless the project has a script of that name.
    fn is_idle_husky_stub(&self, file: &Path) -> bool {
        let Some((stubs, name)) = file.parent().zip(file.file_name()) else { return false };
        let is_stub =
            || files::load(file, 64).ok().flatten().is_some_and(|it| it.ends_with(br#". "$(dirname "$0")/h""#));
        stubs.ends_with("_") && !stubs.with_file_name(name).exists() && is_stub()
    }

    fn is_project_code(&self, file: &Path) -> bool {
        !self.is_own_place(file) || self.site().script_hands_over(file)
    }

    /// Whether the model can change neither what is at a path nor a link on the way to it.
    fn is_own_place(&self, path: &Path) -> bool {
        let protected = self.settings.protected_folder.as_ref().map(|common| common.join("hooks"));
        let Resolved { links, end } = Resolved::of(path);
        let is_own = |step: &Path| {
            protected.as_ref().is_some_and(|hooks| step.starts_with(hooks))
                || !step.starts_with(&self.repository.root) && !self.site().is_writable(step)
        };
        links.iter().chain([&end]).all(|step| is_own(step))
    }

    fn site(&self) -> Site<'_> {
        Site { root: &self.repository.root, cwd: &self.repository.root, env: &self.person.env }
    }
}
