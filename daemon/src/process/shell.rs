//! The shell that runs command lines. It is bash wherever there is one, as that is what models write.

use std::path::PathBuf;

use tokio::process::Command;

use crate::environment::Environment;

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
        match super::find("bash", &format!("{}:/bin:/usr/bin", env.get("PATH").unwrap_or_default())) {
            Some(program) => Self { program, arguments: &["-c"], name: "bash" },
            None => Self { program: "/bin/sh".into(), arguments: &["-c"], name: "POSIX sh" },
        }
    }

    /// The `bash` on a Windows path is usually WSL's, which sees other files. Git's lies near `git`.
    #[cfg(windows)]
    pub fn find(env: &Environment) -> Self {
        let git = super::find("git", env.get("PATH").unwrap_or_default()).unwrap_or_default();
        match git.ancestors().skip(2).take(2).map(|folder| folder.join(r"bin\bash.exe")).find(|bash| bash.is_file()) {
            Some(program) => Self { program, arguments: &["-c"], name: "Git Bash" },
            None => Self {
                program: "powershell.exe".into(),
                arguments: &["-NoProfile", "-NonInteractive", "-Command"],
                name: "PowerShell (the bash tool runs it)",
            },
        }
    }

    pub fn command(&self, line: &str, env: &Environment) -> Command {
        let mut command = super::command(&self.program, env);
        command.args(self.arguments).arg(line);
        command
    }
}
