//! Another computer, reached through the person's own `ssh`. All connections to its daemon share one SSH connection,
//! which is made again when it is lost. The command line, the window and the other SDKs all come through here.

mod diagnosis;
mod frame;
mod link;
mod program;
mod serve;
mod stderr;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use harness_api::Hello;
use tokio::sync::Mutex;
use tokio::time::Instant;

use self::diagnosis::ConnectError;
pub use self::frame::Ran;
pub(crate) use self::link::Channel;
use self::link::Link;
use crate::launcher::ATTEMPTS;
use crate::{Error, Line};

const PATIENCE: Duration = Duration::from_secs(600);
/// The milliseconds between attempts to reach a computer that is away. The last is repeated.
const OUTAGE_PAUSES: [u64; 5] = [250, 500, 1_000, 2_000, 5_000];
/// The same after a refusal. Servers ban an address that fails to sign in a few times within minutes.
const REFUSAL_PAUSES: [u64; 4] = [5_000, 30_000, 180_000, 600_000];

/// A computer for [`Launcher::host`](crate::Launcher::host). Its clones share their SSH connection.
#[derive(Clone)]
pub struct Host {
    name: Arc<str>,
    patience: Duration,
    prompts: bool,
    #[cfg_attr(windows, expect(dead_code, reason = "only on Unix can a child be made to ignore Ctrl-C"))]
    outlives_interrupt: bool,
    is_terminal_taken: fn() -> bool,
    notices: fn(&str),
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    link: Option<Arc<Link>>,
    was_reached: bool,
    /// Why the last attempt failed, and when the next may be made.
    last_failure: Option<(ConnectError, Instant)>,
    /// When the attempts began to fail.
    away_since: Option<Instant>,
    /// Attempts in a row that have failed in the same way.
    failures: usize,
    /// The last stop that was known when connections were cut. They could not hear of a later one.
    known_stop: Option<String>,
    /// When such a later one came to light.
    learnt_of_stop: Option<Instant>,
}

impl Host {
    /// `name` is what `ssh` takes: a `Host` of its config, `user@address` or `ssh://user@address:port`.
    pub fn new(name: &str) -> Result<Self, Error> {
        // A config can put the name, or a part of it, into a ProxyCommand.
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "._-@:%+[]/".contains(c));
        let has_option = name.split(['@', '/', '[']).any(|part| part.starts_with('-'));
        if name.is_empty() || name.len() > 255 || !is_plain || has_option {
            return Err(Error::Unavailable(format!(
                "{name:.80?} is not a host. Give a Host of your ssh config, user@address or ssh://user@address:port."
            )));
        }
        let state = Arc::default();
        Ok(Self {
            name: name.into(),
            patience: PATIENCE,
            prompts: false,
            outlives_interrupt: false,
            is_terminal_taken: || false,
            notices: |_| {},
            state,
        })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// How long calls and feeds wait for a computer that was reached before. By default it is ten minutes.
    pub fn patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// Lets `ssh` ask at the terminal for a password or about a host key. By default it fails instead.
    pub fn prompts(self, prompts: bool) -> Self {
        Self { prompts, ..self }
    }

    /// For a program that at times reads the keys itself, and would get a part of the password. `ssh` asks nothing then.
    #[doc(hidden)]
    pub fn sharing_terminal(self, is_terminal_taken: fn() -> bool) -> Self {
        Self { is_terminal_taken, ..self }
    }

    /// For a program that catches Ctrl-C, which would otherwise also end an `ssh` that may prompt.
    #[doc(hidden)]
    pub fn outliving_interrupt(self) -> Self {
        Self { outlives_interrupt: true, ..self }
    }

    /// Hears a line for the person when the connection is lost or back, and what `ssh` says while it keeps them waiting.
    pub fn notices(self, notices: fn(&str)) -> Self {
        Self { notices, ..self }
    }

    /// Cuts short the pause after a failure, for when the person asks to try again.
    pub async fn retry_now(&self) {
        self.state.lock().await.last_failure = None;
    }

    /// `env` is only for `ssh` itself.
    pub(crate) async fn open(&self, env: &BTreeMap<String, String>, hello: Hello, start: bool) -> Result<Line, Error> {
        let began = Instant::now();
        for _ in 0..ATTEMPTS {
            let link = self.link(env).await?;
            let known_stop = {
                let state = self.state.lock().await;
                if state.learnt_of_stop.is_some_and(|learnt| learnt > began) {
                    return Err(Error::Stopped);
                }
                state.known_stop.clone()
            };
            let opened = async {
                let mut line = link.open(start, known_stop).await?;
                line.welcome = line.call(&hello).await?;
                Ok::<_, Error>(line)
            };
            match opened.await {
                Ok(line) => {
                    self.state.lock().await.known_stop = None;
                    return Ok(line);
                }
                Err(Error::Stopped) => {
                    let mut state = self.state.lock().await;
                    state.known_stop = None;
                    state.learnt_of_stop = Some(Instant::now());
                    return Err(Error::Stopped);
                }
                Err(error) if error.is_transient() => {}
                Err(error) => return Err(error),
            }
        }
        Err(Error::Disconnected)
    }

    pub(crate) async fn run(&self, env: &BTreeMap<String, String>, args: Vec<String>) -> Result<Ran, Error> {
        self.link(env).await?.run(args).await
    }

    /// The SSH connection. An outage is waited out, but a first attempt and a refusal fail at once.
    async fn link(&self, env: &BTreeMap<String, String>) -> Result<Arc<Link>, Error> {
        loop {
            let mut state = self.state.lock().await;
            let (error, next) = match self.attempt(&mut state, env).await {
                Ok(link) => return Ok(link),
                Err(last_failure) => last_failure,
            };
            let away = state.away_since.get_or_insert_with(Instant::now).elapsed();
            if error.is_permanent || !state.was_reached || away >= self.patience {
                return Err(Error::Unavailable(error.message));
            }
            drop(state);
            tokio::time::sleep_until(next).await;
        }
    }

    async fn attempt(
        &self,
        state: &mut State,
        env: &BTreeMap<String, String>,
    ) -> Result<Arc<Link>, (ConnectError, Instant)> {
        if let Some(lost) = state.link.take_if(|link| !link.is_open()) {
            state.known_stop = state.known_stop.take().or_else(|| lost.known_stop_if_cut());
            (self.notices)(&format!("The connection to {} was lost. Its work goes on. Reconnecting …", self.name));
        }
        if let Some(link) = &state.link {
            return Ok(link.clone());
        }
        if let Some(last_failure) = state.last_failure.clone().filter(|(_, next)| Instant::now() < *next) {
            return Err(last_failure);
        }
        let host = self.clone().prompts(self.prompts && !(self.is_terminal_taken)());
        match program::connect(&host, env).await {
            Ok((input, output)) => {
                if std::mem::replace(&mut state.was_reached, true) {
                    (self.notices)(&format!("Connected to {} again.", self.name));
                }
                state.last_failure = None;
                state.away_since = None;
                Ok(state.link.insert(Link::start(self.name.clone(), input, output)).clone())
            }
            Err(error) => {
                let is_same =
                    state.last_failure.as_ref().is_some_and(|(before, _)| before.is_permanent == error.is_permanent);
                state.failures = if is_same { state.failures + 1 } else { 0 };
                let pauses: &[u64] = if error.is_permanent { &REFUSAL_PAUSES } else { &OUTAGE_PAUSES };
                let pause = Duration::from_millis(pauses[state.failures.min(pauses.len() - 1)]);
                Err(state.last_failure.insert((error, Instant::now() + pause)).clone())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_never_an_option_or_shell_text() {
        for name in ["box", "me@box.example", "ssh://me@[fe80::1%eth0]:2222", "a+b", "build-1"] {
            assert!(Host::new(name).is_ok(), "{name}");
        }
        for name in ["", "-V", "me@-x", "ssh://-x", "a b", "a;b", "$(a)", "`a`", "a\nb", "a'b", &"a".repeat(256)] {
            assert!(Host::new(name).is_err(), "{name}");
        }
    }
}
