//! Runs `llama-server` on a socket that only this user can reach, from its first use until it has been idle for a while.

use std::collections::{HashMap, VecDeque};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use harness_api::{ErrorCode, Failure};
use interprocess::local_socket::tokio::Stream;
use interprocess::local_socket::traits::tokio::Stream as _;
use interprocess::local_socket::{GenericFilePath, ToFsName};
use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::sync::watch;

use crate::io::environment::Environment;
use crate::io::files::cleanup::{Cleanup, Kind};
use crate::io::idle::{Awake, Users};
use crate::io::process::{self, Group};
use crate::io::threads::on_own_thread;

const LOADING_LOOK: Duration = Duration::from_millis(100);
/// How many of its last lines explain a server that failed.
const LAST_LINES: usize = 4;
const CACHE_VARIABLE: &str = "LLAMA_ARG_CACHE_RAM";
/// The prompt cache's own limit of 8 GiB is more than a suggested model leaves free.
const CACHE_MIB: &str = "1024";

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Launch {
    pub program: PathBuf,
    pub file: PathBuf,
    pub window: u64,
}

#[derive(Clone)]
pub struct Servers {
    idle: Duration,
    running: Arc<Mutex<HashMap<Launch, Arc<Server>>>>,
}

#[derive(Default)]
struct Server {
    users: Users,
    /// Its socket once it answers, or why it never will.
    outcome: watch::Sender<Option<Result<PathBuf, String>>>,
}

pub struct Lease {
    pub socket: PathBuf,
    _using: Awake,
}

impl Servers {
    pub fn new(idle: Duration) -> Self {
        Self { idle, running: Arc::default() }
    }

    pub async fn lease(&self, launch: Launch, env: &Environment) -> Result<Lease, Failure> {
        let (mut outcome, using) = {
            let mut running = self.running.lock();
            let server = running.entry(launch.clone()).or_insert_with(|| {
                let server = Arc::<Server>::default();
                tokio::spawn(on_own_thread(self.clone().keep(launch, server.clone(), env.clone())));
                server
            });
            (server.outcome.subscribe(), server.users.add())
        };
        let outcome = outcome.wait_for(Option::is_some).await.ok().and_then(|outcome| outcome.clone());
        let socket = outcome.unwrap_or_else(|| Err("it has gone".into()));
        let failed =
            |cause| Failure::new(ErrorCode::Unreachable, format!("llama-server could not load the model: {cause}"));
        Ok(Lease { socket: socket.map_err(failed)?, _using: using })
    }

    async fn keep(self, launch: Launch, server: Arc<Server>, env: Environment) {
        let cause = self.run(&launch, &server, &env).await.unwrap_or_else(|error| error.to_string());
        tracing::info!("llama-server has ended");
        self.running.lock().retain(|_, other| !Arc::ptr_eq(other, &server));
        server.outcome.send_replace(Some(Err(cause)));
    }

    /// Gives its last words.
    async fn run(&self, launch: &Launch, server: &Server, env: &Environment) -> io::Result<String> {
        // The runtime folder's path may leave no room for a socket's name.
        let mut folder = tempfile::Builder::new();
        #[cfg(unix)]
        folder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = folder.prefix("horon-model-").tempdir_in("/tmp")?;
        let socket = folder.path().join("server.sock");
        let _cleanup = (Cleanup::register(&socket, Kind::File), Cleanup::register(folder.path(), Kind::Folder));
        let mut command = process::command(&launch.program, env);
        command.arg("--model").arg(&launch.file).arg("--host").arg(&socket).args([
            "--jinja",
            "--ctx-size",
            &launch.window.to_string(),
        ]);
        // By default several slots share the window, so that a worker's request can push out the conversation's.
        if env.get("LLAMA_ARG_N_PARALLEL").is_none() {
            command.args(["--parallel", "1"]);
        }
        // A build from before the prompt cache passes over this variable, where it would refuse `--cache-ram`.
        if env.get(CACHE_VARIABLE).is_none() {
            command.env(CACHE_VARIABLE, CACHE_MIB);
        }
        let (mut group, _, output, errors) = Group::start_piped(command)?;
        let mut said = std::pin::pin!(async { tokio::join!(last_lines(output), last_lines(errors)).1 });
        let used = async {
            while !is_healthy(&socket).await.unwrap_or(false) {
                tokio::time::sleep(LOADING_LOOK).await;
            }
            server.outcome.send_replace(Some(Ok(socket.clone())));
            std::future::pending().await
        };
        let cause = tokio::select! {
            cause = &mut said => cause,
            () = self.retire(launch, server) => {
                group.end(async { drop((&mut said).await) }).await;
                "it was idle".into()
            }
            never = used => never,
        };
        group.end(async {}).await;
        Ok(cause)
    }

    /// Returns once the server has been idle, and nobody can lease it any more.
    async fn retire(&self, launch: &Launch, server: &Server) {
        loop {
            server.users.none_for(self.idle).await;
            let mut running = self.running.lock();
            if server.users.count() == 0 {
                return drop(running.remove(launch));
            }
        }
    }
}

/// This asks a process of the daemon's own, many times a second, so it is not a request for the ledger.
async fn is_healthy(socket: &Path) -> io::Result<bool> {
    let mut stream = Stream::connect(socket.to_fs_name::<GenericFilePath>()?).await?;
    stream.write_all(b"GET /health HTTP/1.0\r\n\r\n").await?;
    let mut status = [0; 12];
    stream.read_exact(&mut status).await.map(|_| status.ends_with(b" 200"))
}

async fn last_lines(pipe: impl AsyncRead + Unpin) -> String {
    let mut lines = BufReader::new(pipe).split(b'\n');
    let mut last = VecDeque::new();
    while let Ok(Some(line)) = lines.next_segment().await {
        last.push_back(String::from_utf8_lossy(&line).into_owned());
        last.drain(..last.len().saturating_sub(LAST_LINES));
    }
    Vec::from(last).join("\n")
}
