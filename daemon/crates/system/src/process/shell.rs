//! The shell that runs command lines. It is bash wherever there is one, as that is what models write.

use std::path::PathBuf;

use tokio::process::Command;

use crate::environment::Environment;

const FROM_VARIABLE: &[&str] = &["-c", r#"eval "$HORON_COMMAND""#];

pub struct Shell {
    pub program: PathBuf,
    /// What comes before the command line.
    pub arguments: &'static [&'static str],
    /// For the model.
    pub name: &'static str,
}

impl Shell {
    #[cfg(unix)]
    pub fn find(env: &Environment) -> Self {
        match super::find("bash", &format!("{}:/bin:/usr/bin", env.search_path())) {
            Some(program) => Self { program, arguments: &["-c"], name: "bash" },
            None => Self { program: "/bin/sh".into(), arguments: &["-c"], name: "POSIX sh" },
        }
    }

    /// The `bash` on a Windows path is usually WSL's, which sees other files. Git's lies near `git`.
    #[cfg(windows)]
    pub fn find(env: &Environment) -> Self {
        let find = |program| super::find(program, env.search_path());
        let git = find("git").unwrap_or_default();
        let mut near = git.ancestors().skip(2).take(2).map(|folder| folder.join(r"bin\bash.exe"));
        if let Some(program) = near.find(|bash| bash.is_file()) {
            return Self { program, arguments: FROM_VARIABLE, name: "Git Bash" };
        }
        // Its output is in a legacy code page unless it is told otherwise.
        const UTF_8: &str = "try { [Console]::OutputEncoding = [Text.UTF8Encoding]::new() } catch {};";
        let arguments = &["-NoProfile", "-NonInteractive", "-Command", UTF_8];
        if let Some(program) = find("pwsh") {
            return Self { program, arguments, name: "PowerShell 7 (the bash tool runs it)" };
        }
        let system = PathBuf::from(env.get("SystemRoot").unwrap_or(r"C:\Windows"));
        let program = system.join(r"System32\WindowsPowerShell\v1.0\powershell.exe");
        Self { program, arguments, name: "Windows PowerShell 5, without && (the bash tool runs it)" }
    }

    /// For a line that the person wrote, which takes no program from where the model can write.
    pub fn command(&self, line: &str, env: &Environment) -> Command {
        self.with_line(super::command(&self.program, env), line)
    }

    /// For a line of the model's, which needs the project's own tools.
    pub fn unguarded(&self, line: &str, env: &Environment) -> Command {
        self.with_line(super::unguarded(&self.program, env), line)
    }

    fn with_line(&self, mut command: Command, line: &str) -> Command {
        command.args(self.arguments);
        // Git's bash splits its own command line, and would halve the backslashes in an argument.
        if self.arguments == FROM_VARIABLE {
            command.env("HORON_COMMAND", line)
        } else {
            command.arg(line)
        };
        command
    }
}
