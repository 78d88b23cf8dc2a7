//! The environment for sessions that no terminal prompts. A launcher, SSH and the relay lack the `PATH` and the keys that
//! a terminal has, so the login shell is asked for them. A slow, noisy or broken shell costs only its own additions.

use std::collections::BTreeMap;

pub type Environment = BTreeMap<String, String>;

/// This process's variables, without those that are not Unicode.
pub fn inherited() -> Environment {
    std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok())).collect()
}

#[cfg(not(unix))]
pub async fn with_login_shell(inherited: Environment) -> Environment {
    inherited
}

#[cfg(unix)]
pub async fn with_login_shell(inherited: Environment) -> Environment {
    match login::ask(&inherited, std::time::Duration::from_secs(5)).await {
        Ok(found) => login::merge(inherited, found),
        Err(error) => {
            eprintln!("horon: going on without the login shell's environment: {error}");
            inherited
        }
    }
}

#[cfg(unix)]
mod login {
    use std::io::{self, ErrorKind};
    use std::process::Stdio;
    use std::time::Duration;

    use process_wrap::tokio::{CommandWrap, ProcessSession};
    use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};

    use super::Environment;

    /// Frames the variables with entries of their own, apart from whatever the shell's start-up files print. Every
    /// common shell reads this line alike.
    const SCRIPT: &str = r"/usr/bin/printf '\000begin\000'; /usr/bin/env -0; /usr/bin/printf 'end\000'";
    const MOST_BYTES: u64 = 16 << 20;

    pub async fn ask(inherited: &Environment, limit: Duration) -> io::Result<Environment> {
        let shell = inherited.get("SHELL").filter(|shell| !shell.is_empty()).map_or("/bin/sh", String::as_str);
        let mut command = CommandWrap::with_new(shell, |command| {
            // The C shells refuse `-l` beside other flags, and know a login by the dash before their name.
            if shell.ends_with("csh") {
                command.arg0(if shell.ends_with("tcsh") { "-tcsh" } else { "-csh" }).arg("-i");
            } else {
                command.args(["-i", "-l"]);
            }
            command.args(["-c", SCRIPT]).env_clear().envs(inherited);
            command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        });
        // In a session of its own, an interactive shell cannot take over the terminal that started the app.
        let mut shell = command.wrap(ProcessSession).spawn()?;
        let output = shell.stdout().take().ok_or(ErrorKind::BrokenPipe)?;
        let found = tokio::time::timeout(limit, read(output)).await.unwrap_or_else(|_| Err(ErrorKind::TimedOut.into()));
        if found.is_err() {
            shell.start_kill().or_else(|error| shell.try_wait()?.map(drop).ok_or(error))?;
        }
        found
    }

    /// Stops at the frame's end, as something that the shell left running may hold the pipe open.
    async fn read(output: tokio::process::ChildStdout) -> io::Result<Environment> {
        let mut entries = BufReader::new(output.take(MOST_BYTES)).split(0);
        let mut found = None;
        while let Some(entry) = entries.next_segment().await? {
            match (str::from_utf8(&entry), &mut found) {
                (Ok("begin"), _) => found = Some(Environment::new()),
                (Ok("end"), Some(found)) => return Ok(std::mem::take(found)),
                (Ok(entry), Some(found)) => {
                    found.extend(entry.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned())));
                }
                _ => {}
            }
        }
        Err(io::Error::new(ErrorKind::UnexpectedEof, "the shell ended before it listed its variables"))
    }

    /// The shell's values win, except over Horon's own variables. No folder of either `PATH` is lost.
    pub fn merge(mut environment: Environment, login: Environment) -> Environment {
        for (name, mut value) in login {
            match (name.as_str(), environment.get(&name)) {
                ("_" | "OLDPWD" | "PWD" | "SHLVL", _) => continue,
                (name, Some(_)) if name.starts_with("HORON_") => continue,
                ("PATH", Some(inherited)) => {
                    let mut folders: Vec<_> = value.split(':').collect();
                    let missing: Vec<_> = inherited.split(':').filter(|folder| !folders.contains(folder)).collect();
                    folders.extend(missing);
                    value = folders.join(":");
                }
                _ => {}
            }
            environment.insert(name, value);
        }
        environment
    }

    #[cfg(test)]
    mod tests {
        use super::*;

        fn variables(pairs: &[(&str, &str)]) -> Environment {
            pairs.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect()
        }

        async fn ask_with_profile(profile: &str, limit: Duration) -> io::Result<Environment> {
            let home = tempfile::tempdir().unwrap();
            std::fs::write(home.path().join(".profile"), profile).unwrap();
            ask(&variables(&[("HOME", home.path().to_str().unwrap()), ("SHELL", "/bin/sh")]), limit).await
        }

        #[tokio::test]
        async fn a_noisy_profile_still_gives_its_variables() {
            let profile = "printf 'Welcome FAKE=1\\0end\\0'; echo oops >&2; export KEY='two\nlines=2'; read answer";
            let found = ask_with_profile(profile, Duration::from_secs(60)).await.unwrap();
            assert_eq!(found["KEY"], "two\nlines=2");
            assert!(!found.keys().any(|name| name.contains("FAKE")));
        }

        #[tokio::test]
        async fn a_profile_that_hangs_or_exits_is_given_up() {
            let hung = ask_with_profile("while :; do sleep 1; done", Duration::from_millis(200)).await;
            assert_eq!(hung.unwrap_err().kind(), ErrorKind::TimedOut);
            let exited = ask_with_profile("exit 1", Duration::from_secs(60)).await;
            assert_eq!(exited.unwrap_err().kind(), ErrorKind::UnexpectedEof);
        }

        #[test]
        fn the_shell_wins_but_for_horons_variables_and_no_folder_is_lost() {
            let inherited = variables(&[("PATH", "/venv:/bin"), ("HORON_HOME", "/demo"), ("LANG", "C")]);
            let login = variables(&[("PATH", "/brew:/bin"), ("HORON_HOME", "/real"), ("LANG", "tr"), ("SHLVL", "2")]);
            let expected = variables(&[("PATH", "/brew:/bin:/venv"), ("HORON_HOME", "/demo"), ("LANG", "tr")]);
            assert_eq!(merge(inherited, login), expected);
        }
    }
}
