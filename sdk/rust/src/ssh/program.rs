//! Starts `ssh`, has it find Horon on the other computer, and waits until that answers.

use std::collections::BTreeMap;
use std::io;
use std::pin::pin;
use std::process::Stdio;
use std::time::Duration;

use tokio::io::BufReader;
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::time::{Instant, interval_at, sleep, timeout};

use super::Host;
use super::diagnosis::{ConnectError, diagnose, quoting};
use super::frame::{self, Frame};
use super::stderr::Stderr;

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
const EXIT_WAIT: Duration = Duration::from_secs(1);

/// Gives the streams of `horon-agent stdio --channels` over there, once it is ready.
pub async fn connect(
    host: &Host,
    env: &BTreeMap<String, String>,
) -> Result<(ChildStdin, BufReader<ChildStdout>), ConnectError> {
    let program = env.get("HORON_SSH").filter(|program| !program.is_empty()).map_or("ssh", String::as_str);
    let unstarted = |error: io::Error| ConnectError {
        message: format!("Cannot run {program}: {error}. Install OpenSSH's client, or name it in HORON_SSH."),
        is_permanent: true,
    };
    let mut ssh = command(program, host, env).spawn().map_err(unstarted)?;
    let (Some(input), Some(output), Some(errors)) = (ssh.stdin.take(), ssh.stdout.take(), ssh.stderr.take()) else {
        return Err(unstarted(io::ErrorKind::BrokenPipe.into()));
    };
    let mut ssh = Connecting(Some(ssh));
    let mut output = BufReader::new(output);
    let mut stderr = Stderr::new(errors);
    match await_greeting(host, &mut output, &mut stderr).await {
        Greeting::Heard => {
            ssh.0 = None;
            tokio::spawn(stderr.pass_on(host.notices));
            Ok((input, output))
        }
        Greeting::Ended => {
            drop(input);
            timeout(EXIT_WAIT, async { while stderr.read_line().await.is_some() {} }).await.ok();
            Err(diagnose(&host.name, ssh.exit_code().await, stderr.found, &stderr.text()))
        }
        Greeting::Late => {
            let name = &host.name;
            let advice =
                format!("{name} did not answer within a minute. See whether `ssh {name}` waits for something.");
            Err(ConnectError { message: quoting(advice, &stderr.text()), is_permanent: false })
        }
    }
}

enum Greeting {
    Heard,
    Ended,
    Late,
}

async fn await_greeting(host: &Host, output: &mut BufReader<ChildStdout>, stderr: &mut Stderr) -> Greeting {
    let mut greeting = pin!(async {
        while !matches!(frame::read(output).await?, Frame::HoronReady) {}
        Some(Greeting::Heard)
    });
    let mut limit = pin!(sleep(UNATTENDED_LIMIT));
    let mut waiting = interval_at(Instant::now() + QUIET_WAIT, QUIET_WAIT);
    loop {
        tokio::select! {
            heard = &mut greeting => return heard.unwrap_or(Greeting::Ended),
            Some(()) = stderr.read_line() => {}
            _ = waiting.tick() => stderr.show(host.notices),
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
        timeout(EXIT_WAIT, self.0.as_mut()?.wait()).await.ok()?.ok()?.code()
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
