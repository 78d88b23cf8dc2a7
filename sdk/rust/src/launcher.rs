//! Finds the daemon of a home or of another computer, starts it if none answers, and stops or reloads it.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use harness_api::control::{Answer, Command, READY, Status};
use harness_api::{Hello, Locations, PROTOCOL_VERSION};
use tokio::io::{AsyncBufReadExt, BufReader};

use crate::isolation::IsolatedHome;
use crate::{Client, Error, Host, Line, Ran};

const READY_LIMIT: Duration = Duration::from_secs(60);
/// Connections in a row that may break, as they do when a reload or a stop gets in between.
pub(crate) const ATTEMPTS: u32 = 6;
/// A file in the home that changes with each deliberate stop, for clients that were cut off when it happened.
const LAST_STOP: &str = "cache/last-stop";

#[derive(Clone)]
pub struct Launcher {
    env: BTreeMap<String, String>,
    locations: Locations,
    binary: Option<PathBuf>,
    name: String,
    host: Option<Host>,
    isolated: Option<Arc<IsolatedHome>>,
}

impl Launcher {
    /// `env` says where the home is, and is what this client's prompts run with.
    pub fn new(env: BTreeMap<String, String>) -> Result<Self, Error> {
        let locations = Locations::find(|name| env.get(name).cloned());
        let locations = locations.map_err(|error| Error::Unavailable(error.to_string()))?;
        let binary = env.get("HORON_AGENT_BIN").and_then(|path| std::path::absolute(path).ok());
        let name = concat!("agent-sdk ", env!("CARGO_PKG_VERSION")).into();
        Ok(Self { env, locations, binary, name, host: None, isolated: None })
    }

    /// With this process's environment, less the variables that are not Unicode.
    pub fn from_env() -> Result<Self, Error> {
        let variables = std::env::vars_os();
        Self::new(
            variables.filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?))).collect(),
        )
    }

    /// The `horon-agent` to start. By default it is `HORON_AGENT_BIN`, else the one on the path.
    pub fn binary(self, path: impl Into<PathBuf>) -> Self {
        Self { binary: Some(path.into()), ..self }
    }

    /// What the daemon's log calls this client.
    pub fn client_name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Uses the daemon of another computer. Prompts then run with that computer's environment: this one's is only for
    /// `ssh`, and neither it nor the binary's name is sent.
    pub fn host(self, host: Host) -> Self {
        Self { host: Some(host), ..self }
    }

    /// Uses a new, empty home with a daemon of its own. Dropping the last thing made from this launcher stops that daemon,
    /// waits for it, and removes the home.
    pub fn isolated(mut self) -> Result<Self, Error> {
        let folder = tempfile::Builder::new().prefix("horon-").tempdir();
        let folder = folder.map_err(|error| Error::Unavailable(format!("Could not make a home: {error}.")))?;
        self.env.insert("HORON_AGENT_HOME".into(), folder.path().to_string_lossy().into_owned());
        self.env.retain(|name, _| !matches!(name.as_str(), "HORON_AGENT_API_SOCKET" | "HORON_AGENT_SOCKET"));
        let Self { env, locations, .. } = Self::new(self.env)?;
        let home = IsolatedHome { locations: locations.clone(), _folder: folder };
        Ok(Self { env, locations, isolated: Some(Arc::new(home)), ..self })
    }

    /// They are always this computer's.
    pub fn locations(&self) -> &Locations {
        &self.locations
    }

    /// Connects, starting the daemon if need be.
    pub async fn connect(self) -> Result<Client, Error> {
        let line = self.open(true).await?;
        Ok(Client::new(self, line))
    }

    /// One bare connection. Without `start`, a missing daemon is [`Error::Unavailable`].
    pub async fn open(&self, start: bool) -> Result<Line, Error> {
        let hello = Hello { protocol: PROTOCOL_VERSION, client: self.name.clone(), env: None, binary: None };
        if let Some(host) = self.other_computer()? {
            return host.open(&self.env, hello, start).await;
        }
        let binary = self.binary.as_ref().map(|path| path.to_string_lossy().into_owned());
        let hello = Hello { env: Some(self.env.clone()), binary, ..hello };
        let mut last = Error::Disconnected;
        for _ in 0..ATTEMPTS {
            match self.reach(|found| &found.api_socket).await {
                Ok(mut line) => match line.call(&hello).await {
                    Ok(welcome) => return Ok(Line { welcome, ..line }),
                    Err(error) if error.is_transient() || error == Error::Stopped => last = error,
                    Err(error) => return Err(error),
                },
                Err(error) => {
                    let socket = self.locations.api_socket.display();
                    last = Error::Unavailable(format!("No daemon answers at {socket}: {error}."));
                    if !start || error.kind() == io::ErrorKind::PermissionDenied {
                        break;
                    }
                    self.start().await?;
                }
            }
        }
        Err(last)
    }

    /// None if no daemon is running.
    pub async fn status(&self) -> Result<Option<Status>, Error> {
        if self.host.is_some() {
            let ran = self.run_program(vec!["status".into(), "--json".into()]).await?;
            return Ok(ran.success.then(|| serde_json::from_str(&ran.stdout)).transpose()?);
        }
        Ok(match self.control(&Command::Status).await? {
            Some((Answer::Status(status), _)) => Some(status),
            _ => None,
        })
    }

    /// Returns once the daemon has gone, and says whether there was one.
    pub async fn stop(&self) -> Result<bool, Error> {
        if self.host.is_some() {
            return self.control_there("stop").await;
        }
        let Some((_, mut line)) = self.control(&Command::Stop).await? else { return Ok(false) };
        let mark = self.locations.home.join(LAST_STOP);
        // Without the mark, such a client takes the stop for a crash. That is no reason to fail.
        mark.parent().map(std::fs::create_dir);
        std::fs::write(mark, fastrand::u64(..).to_string()).ok();
        while line.reader.next().await.is_some() {}
        Ok(true)
    }

    /// Has the daemon hand its work to `binary`, or on a host to the one installed there. Says whether there was one.
    pub async fn reload(&self, binary: &Path) -> Result<bool, Error> {
        if self.host.is_some() {
            return self.control_there("reload").await;
        }
        Ok(self.control(&Command::Reload { binary: binary.to_owned() }).await?.is_some())
    }

    /// Runs `horon-agent` on the daemon's computer, with the environment that prompts get there.
    #[doc(hidden)]
    pub async fn run_program(&self, args: Vec<String>) -> Result<Ran, Error> {
        if let Some(host) = self.other_computer()? {
            return host.run(&self.env, args).await;
        }
        let ran = self.command().args(args).output().await.map_err(|error| self.unstarted(error.to_string()))?;
        let [stdout, stderr] = [ran.stdout, ran.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ok(Ran { success: ran.status.success(), stdout, stderr })
    }

    pub(crate) fn other_computer(&self) -> Result<Option<&Host>, Error> {
        if self.host.is_some() && self.isolated.is_some() {
            return Err(Error::Unavailable("An isolated home is on this computer, so it cannot have a host.".into()));
        }
        Ok(self.host.as_ref())
    }

    /// Empty if no stop is known.
    pub(crate) fn last_stop(&self) -> String {
        std::fs::read_to_string(self.locations.home.join(LAST_STOP)).unwrap_or_default()
    }

    async fn control_there(&self, command: &str) -> Result<bool, Error> {
        let was_running = self.status().await?.is_some();
        let ran = self.run_program(vec![command.into()]).await?;
        if ran.success { Ok(was_running) } else { Err(Error::Unavailable(ran.stderr.trim().into())) }
    }

    async fn control(&self, command: &Command) -> Result<Option<(Answer, Line)>, Error> {
        let Ok(mut line) = self.reach(|found| &found.daemon_socket).await else { return Ok(None) };
        line.writer.send(&serde_json::to_string(command)?).await?;
        match serde_json::from_str(&line.reader.next().await.ok_or(Error::Disconnected)?)? {
            Answer::Failed { message } => Err(Error::Unavailable(message)),
            answer => Ok(Some((answer, line))),
        }
    }

    async fn reach(&self, socket: fn(&Locations) -> &PathBuf) -> io::Result<Line> {
        let error = match Line::connect(socket(&self.locations)).await {
            Ok(line) => return Ok(line),
            Err(error) => error,
        };
        match self.locations.announced().filter(|announced| *announced != self.locations) {
            Some(announced) => Line::connect(socket(&announced)).await.map_err(|_| error),
            None => Err(error),
        }
    }

    fn program(&self) -> &Path {
        self.binary.as_deref().unwrap_or(Path::new("horon-agent"))
    }

    fn command(&self) -> tokio::process::Command {
        #[expect(clippy::disallowed_methods, reason = "the daemon's one way to start a process is not the SDK's")]
        let mut command = tokio::process::Command::new(self.program());
        command.env_clear().envs(&self.env).stdin(Stdio::null());
        command
    }

    fn unstarted(&self, cause: String) -> Error {
        Error::Unavailable(format!("Could not start {}: {cause}", self.program().display()))
    }

    /// Returns once a daemon answers: this one, or one that a racing client started. It outlives this process.
    async fn start(&self) -> Result<(), Error> {
        let failed = |cause| self.unstarted(cause);
        let mut command = self.command();
        command.args(["serve", "--on-demand"]).stdout(Stdio::piped()).stderr(Stdio::null());
        #[cfg(windows)]
        let daemon = crate::windows::spawn_apart(&mut command);
        #[cfg(unix)]
        let daemon = command.spawn();
        let mut daemon = daemon.map_err(|error| failed(error.to_string()))?;
        let output = daemon.stdout.take().ok_or_else(|| failed("it has no output.".into()))?;
        tokio::spawn(async move { daemon.wait().await });
        match tokio::time::timeout(READY_LIMIT, BufReader::new(output).lines().next_line()).await {
            Ok(Ok(Some(line))) if line == READY => Ok(()),
            Ok(Ok(Some(line))) => Err(failed(line)),
            Ok(_) => Err(failed("it ended without a word.".into())),
            Err(_) => Err(failed("it was not ready within a minute.".into())),
        }
    }
}
