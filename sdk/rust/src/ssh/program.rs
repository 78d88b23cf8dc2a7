//! Starts `ssh`, has it find Horon on the other computer, and says in plain words why that failed.

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::pin::pin;
use std::process::Stdio;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, BufReader, Split};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::time::{Instant, interval_at, sleep, timeout};

use super::Host;
use super::frame::{self, Frame};

/// The person's login shell reads this, so it has no character that csh or fish would take up within single quotes. The
/// login shell's own `PATH` comes last, as asking for it is slow.
const FIND_AND_SERVE: &str = concat!(
    "sh -c '",
    r#"serve() { for file in "$@"; do if [ -f "$file" ] && [ -x "$file" ]; then "#,
    r#"echo >&2; echo horon-found >&2; exec "$file" stdio --channels; fi; done; }; "#,
    r#"serve "$HORON_AGENT_BIN" "$(command -v horon-agent)" "$HOME/.local/bin/horon-agent" "#,
    r#""${CARGO_HOME:-$HOME/.cargo}/bin/horon-agent" /usr/local/bin/horon-agent /usr/bin/horon-agent "#,
    r#""$HOME/Applications/Horon.app/Contents/MacOS/horon-agent" /Applications/Horon.app/Contents/MacOS/horon-agent; "#,
    r#"case "$SHELL" in *csh) login=-l;; *) login=-il;; esac; "#,
    r#"PATH=$(echo "echo; echo; /usr/bin/env" | "$SHELL" $login 2>/dev/null | sed -n "s/^PATH=//p" | tail -n 1); "#,
    r#"serve "$(command -v horon-agent)"; exit 127'"#,
);
/// The command prints this between the noise of the shell's start-up files and Horon's own words.
const FOUND: &str = "horon-found";

const OPTIONS: [&str; 8] = [
    // These undo what a config may set for logging in by hand.
    "RemoteCommand=none",
    "ClearAllForwardings=yes",
    "PermitLocalCommand=no",
    // The model's commands would otherwise have this computer's keys and screen.
    "ForwardAgent=no",
    "ForwardX11=no",
    // Only its words tell a refused key from an outage.
    "LogLevel=INFO",
    // These notice a dead link in half a minute.
    "ServerAliveInterval=10",
    "ServerAliveCountMax=2",
];
const UNATTENDED_OPTIONS: [&str; 2] = ["BatchMode=yes", "ConnectTimeout=20"];
const UNATTENDED_LIMIT: Duration = Duration::from_secs(60);
/// After this long, what `ssh` has said may be why it waits, such as a key to touch or a page to visit.
const QUIET_WAIT: Duration = Duration::from_secs(3);
/// A proxy or a master that `ssh` has started can hold its error output open.
const LAST_WORDS_WAIT: Duration = Duration::from_secs(1);
const KEPT_LINES: usize = 20;

#[derive(Clone)]
pub struct Problem {
    pub message: String,
    /// Whether somebody must mend it, so that trying again soon is no use.
    pub lasts: bool,
}

/// Gives the streams of `horon-agent stdio --channels` over there, once it is ready.
pub async fn connect(
    host: &Host,
    env: &BTreeMap<String, String>,
) -> Result<(ChildStdin, BufReader<ChildStdout>), Problem> {
    let program = env.get("HORON_SSH").filter(|program| !program.is_empty()).map_or("ssh", String::as_str);
    let unstarted = |error: io::Error| Problem {
        message: format!("Cannot run {program}: {error}. Install OpenSSH's client, or name it in HORON_SSH."),
        lasts: true,
    };
    let mut ssh = command(program, host, env).spawn().map_err(unstarted)?;
    let (Some(input), Some(output), Some(errors)) = (ssh.stdin.take(), ssh.stdout.take(), ssh.stderr.take()) else {
        return Err(unstarted(io::ErrorKind::BrokenPipe.into()));
    };
    let mut ssh = Connecting(Some(ssh));
    let mut output = BufReader::new(output);
    let mut words =
        Words { lines: BufReader::new(errors).split(b'\n'), kept: VecDeque::new(), unshown: 0, found: false };
    match await_greeting(host, &mut output, &mut words).await {
        Greeting::Heard => {
            ssh.0 = None;
            tokio::spawn(words.pass_on(host.notices));
            Ok((input, output))
        }
        Greeting::Ended => {
            drop(input);
            timeout(LAST_WORDS_WAIT, async { while words.hear().await.is_some() {} }).await.ok();
            Err(diagnose(&host.name, ssh.exit_code().await, words.found, &words.text()))
        }
        Greeting::Late => {
            let name = &host.name;
            let advice =
                format!("{name} did not answer within a minute. See whether `ssh {name}` waits for something.");
            Err(Problem { message: quoting(advice, &words.text()), lasts: false })
        }
    }
}

enum Greeting {
    Heard,
    Ended,
    Late,
}

async fn await_greeting(host: &Host, output: &mut BufReader<ChildStdout>, words: &mut Words) -> Greeting {
    let mut greeting = pin!(async {
        while !matches!(frame::read(output).await?, Frame::HoronReady) {}
        Some(Greeting::Heard)
    });
    let mut limit = pin!(sleep(UNATTENDED_LIMIT));
    let mut waiting = interval_at(Instant::now() + QUIET_WAIT, QUIET_WAIT);
    loop {
        tokio::select! {
            heard = &mut greeting => return heard.unwrap_or(Greeting::Ended),
            Some(()) = words.hear() => {}
            _ = waiting.tick() => words.show(host.notices),
            () = &mut limit, if !host.prompts => return Greeting::Late,
        }
    }
}

fn command(program: &str, host: &Host, env: &BTreeMap<String, String>) -> Command {
    #[expect(clippy::disallowed_methods, reason = "the daemon's one way to start a process is not the SDK's")]
    let mut command = Command::new(program);
    command.env_clear().envs(env).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command.arg("-T").args(OPTIONS.iter().flat_map(|option| ["-o", option]));
    if !host.prompts {
        command.args(UNATTENDED_OPTIONS.iter().flat_map(|option| ["-o", option]));
        // The `ssh` for a ProxyJump gets none of these options, so it is left with no way to ask.
        command.env("SSH_ASKPASS_REQUIRE", "never");
    }
    command.args(["--", &host.name, FIND_AND_SERVE]);
    set_apart(&mut command, host);
    command
}

#[cfg(unix)]
#[expect(unsafe_code, reason = "the standard library can neither leave a terminal nor ignore a signal")]
fn set_apart(command: &mut Command, host: &Host) {
    let Host { prompts, outlives_interrupt, .. } = *host;
    // SAFETY: both calls are async-signal-safe, and touch no memory.
    unsafe {
        command.pre_exec(move || {
            if !prompts {
                libc::setsid();
            } else if outlives_interrupt {
                libc::signal(libc::SIGINT, libc::SIG_IGN);
            }
            Ok(())
        });
    }
}

#[cfg(windows)]
fn set_apart(command: &mut Command, host: &Host) {
    if !host.prompts {
        command.creation_flags(windows_sys::Win32::System::Threading::CREATE_NO_WINDOW);
    }
}

/// An `ssh` that is ended if it is given up before Horon has answered.
struct Connecting(Option<Child>);

impl Connecting {
    async fn exit_code(&mut self) -> Option<i32> {
        timeout(LAST_WORDS_WAIT, self.0.as_mut()?.wait()).await.ok()?.ok()?.code()
    }
}

impl Drop for Connecting {
    #[cfg(unix)]
    #[expect(unsafe_code, reason = "Tokio can only kill, and a killed prompt leaves the terminal without its echo")]
    fn drop(&mut self) {
        if let Some(id) = self.0.as_ref().and_then(|ssh| libc::pid_t::try_from(ssh.id()?).ok()) {
            // SAFETY: it touches no memory, and a child that still has its id has not been reaped.
            unsafe { libc::kill(id, libc::SIGTERM) };
        }
    }

    #[cfg(windows)]
    fn drop(&mut self) {
        // It fails if `ssh` has ended, which is as good.
        self.0.as_mut().map(Child::start_kill);
    }
}

/// The end of the error output, which is that of `ssh` and of the other computer.
struct Words {
    lines: Split<BufReader<ChildStderr>>,
    kept: VecDeque<String>,
    /// How many of the last lines the person has not seen.
    unshown: usize,
    found: bool,
}

impl Words {
    /// Takes in a line, or gives None at the end. Dropping the future loses nothing.
    async fn hear(&mut self) -> Option<()> {
        let line = self.lines.next_segment().await.ok()??;
        let line: String =
            String::from_utf8_lossy(&line).trim().chars().filter(|c| !c.is_control()).take(500).collect();
        if line == FOUND {
            self.found = true;
            self.kept.clear();
        } else if !line.is_empty() {
            self.kept.push_back(line);
            self.unshown += 1;
            self.kept.drain(..self.kept.len().saturating_sub(KEPT_LINES));
        }
        Some(())
    }

    /// Reads to the end, and shows what Horon itself says over there, such as that the login shell has failed.
    async fn pass_on(mut self, notices: fn(&str)) {
        loop {
            if self.found {
                self.show(notices);
            }
            if self.hear().await.is_none() {
                return;
            }
        }
    }

    fn show(&mut self, notices: fn(&str)) {
        let shown = self.kept.len().saturating_sub(std::mem::take(&mut self.unshown));
        self.kept.range(shown..).for_each(|line| notices(line));
    }

    fn text(&mut self) -> String {
        self.kept.make_contiguous().join("\n")
    }
}

/// `ssh` exits with 255 for all its own failures, and otherwise as the command did.
fn diagnose(name: &str, code: Option<i32>, found: bool, words: &str) -> Problem {
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
    let lasting = |message| Problem { message, lasts: true };
    let advice = match code {
        Some(127) if !found => {
            return lasting(format!(
                "Horon is not installed on {name}: horon-agent is neither on the PATH there nor in ~/.local/bin. Install \
                 it there, as with `npm run install:local -- --headless`."
            ));
        }
        Some(2) if says(&["'stdio'", "'--channels'"]) => {
            return lasting(format!("Horon on {name} is too old to be reached over SSH. Update it there."));
        }
        Some(255) if says(&["Host key verification failed"]) => {
            format!(
                "ssh does not trust the host key of {name}. Run `ssh {name}` in a terminal, and check the key there."
            )
        }
        Some(255)
            if says(&[
                "Permission denied (",
                "Permission denied, ",
                "authentication failures",
                "Authentication failed",
            ]) =>
        {
            format!(
                "{name} refused the sign-in. Check that `ssh {name}` works. Away from a terminal it must ask nothing, as \
                 with a key in ssh-agent."
            )
        }
        Some(255) if says(&["bad configuration option", "Bad owner or permissions", "Unable to negotiate"]) => {
            format!("ssh cannot connect to {name} as it is set up. Check your ssh config.")
        }
        Some(255) | None => {
            let advice = format!("Cannot reach {name}. Check the name, and that the computer is on.");
            return Problem { message: quoting(advice, words), lasts: false };
        }
        Some(code) if found => format!("Horon did not start on {name}: it ended with status {code}."),
        Some(code) => {
            format!("The shell on {name} ended with status {code} before it ran Horon. It must be able to run sh.")
        }
    };
    lasting(quoting(advice, words))
}

fn quoting(advice: String, words: &str) -> String {
    if words.is_empty() { advice } else { format!("{advice}\n{words}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_somebody_must_mend_lasts() {
        let lasts = |code, words| diagnose("box", code, false, words).lasts;
        assert!(lasts(Some(255), "me@box: Permission denied (publickey)."));
        assert!(lasts(Some(255), "Received disconnect from ::1 port 22:2: Too many authentication failures"));
        assert!(lasts(Some(255), "config: terminating, 1 bad configuration options"));
        assert!(!lasts(Some(255), "ssh: connect to host box port 22: Permission denied"));
        assert!(!lasts(Some(255), "ssh: Could not resolve hostname box: Temporary failure in name resolution"));
        assert!(!lasts(None, ""));
    }

    #[test]
    fn a_program_that_cannot_load_is_not_called_missing() {
        let message = diagnose("box", Some(127), true, "error while loading shared libraries").message;
        assert_eq!(
            message,
            "Horon did not start on box: it ended with status 127.\nerror while loading shared libraries"
        );
    }
}
