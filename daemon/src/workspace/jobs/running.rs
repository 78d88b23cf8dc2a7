//! One command from its start until all of it has gone. One thread sees to the processes, and another reads their output.

use std::io::{self, PipeReader, Read};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use futures_util::future::OptionFuture;
use parking_lot::Mutex;
use regex::Regex;
use tokio::process::Command;
use tokio::sync::{oneshot, watch};
use tokio_util::sync::CancellationToken;

use super::capture::{Capture, Unread};
use super::cleaner::{Cleaned, Cleaner, Returns};
use super::console::{Console, changed};
use super::live::{LiveOutput, Show};
use super::ports::Ports;
use crate::boundary::sandbox::{Confinement, EarlyExit, Report};
use crate::io::process::{Group, Watchdog};
use crate::io::secrets::{Masked, Stream};
use crate::io::terminal::Feed;
use crate::io::threads::on_own_thread;
use crate::workspace::git::Filter;

/// How long the last output may take once the processes have been killed. One that left the group can hold it open.
const LAST_OUTPUT: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Running,
    /// The shell has exited, and what it started may still be printing.
    Exited,
    /// Its processes have ended, and what they leave is being settled.
    Ended,
    Gone,
}

pub struct Running {
    /// Masked.
    pub command: String,
    pub started: u64,
    pub stop: CancellationToken,
    pub ports: Ports,
    /// It is set when what its shell has left running becomes a job.
    pub outlives_shell: AtomicBool,
    was_stopped: AtomicBool,
    has_timed_out: AtomicBool,
    /// It is None outside the sandbox.
    pub report: Option<Arc<Report>>,
    state: watch::Sender<State>,
    capture: Mutex<Capture>,
    /// It is there while a process has the job's terminal open. Its display is locked before the capture.
    console: Mutex<Option<Arc<Console>>>,
    /// The terminal as the person sees it, once they have looked. It stays when the job has ended.
    watched: Mutex<Option<Arc<Feed>>>,
    /// What was on the screen when the model last read it.
    told: Mutex<String>,
    writes: AtomicU64,
    /// It is there until the call that started the command ends.
    live: Mutex<Option<LiveOutput>>,
}

/// A moment in a job's output.
pub struct Mark {
    offset: u64,
    screen: String,
}

impl Mark {
    pub fn last_line(&self) -> &str {
        self.screen.lines().next_back().unwrap_or_default()
    }
}

#[derive(Clone, Copy)]
struct State {
    stage: Stage,
    exit_code: Option<i32>,
}

/// The end of some output, in which to look for what a call waits for.
pub struct Recent {
    pub text: String,
    /// Whether that came before `text`.
    pub has_passed_sought: bool,
}

enum Source {
    Pipe(PipeReader, Filter, Stream),
    Terminal(Arc<Console>),
}

pub struct Launch {
    pub watchdog: Watchdog,
    pub command: Command,
    pub confinement: Option<Confinement>,
    pub early_exit: Option<EarlyExit>,
    /// The command's input and output are this terminal already.
    pub console: Option<Console>,
    /// It is stopped after so long.
    pub time_limit: Option<Duration>,
}

/// What becomes of the output, in this order.
pub struct OutputRoute {
    pub filter: Filter,
    pub masking: Stream,
    /// What does not fit `cap` is kept in this folder.
    pub spool: PathBuf,
    pub cap: usize,
    pub show: Show,
}

impl Running {
    /// `line` is the masked command line.
    pub async fn start(line: String, launch: Launch, route: OutputRoute) -> io::Result<Arc<Self>> {
        let Launch { watchdog, mut command, confinement, early_exit, console, time_limit } = launch;
        let OutputRoute { filter, masking, spool, cap, show } = route;
        let console = console.map(Arc::new);
        let source = match &console {
            Some(console) => Source::Terminal(console.clone()),
            None => {
                let (output, input) = io::pipe()?;
                command.stdout(input.try_clone()?).stderr(input);
                Source::Pipe(output, filter, masking)
            }
        };
        let running = Arc::new(Self {
            command: line,
            started: session_store::now(),
            stop: CancellationToken::new(),
            ports: Ports::default(),
            outlives_shell: AtomicBool::new(false),
            was_stopped: AtomicBool::new(false),
            has_timed_out: AtomicBool::new(false),
            report: confinement.as_ref().map(|confinement| confinement.report.clone()),
            state: watch::Sender::new(State { stage: Stage::Running, exit_code: None }),
            capture: Mutex::new(Capture::new(spool, cap)),
            console: Mutex::new(console),
            watched: Mutex::default(),
            told: Mutex::default(),
            writes: AtomicU64::new(0),
            live: Mutex::new(Some(LiveOutput::new(show))),
        });
        let drained = CancellationToken::new();
        let at_the_end = drained.clone().drop_guard();
        let reader = running.clone();
        std::thread::Builder::new().name("output".into()).spawn(move || {
            let _at_the_end = at_the_end;
            reader.read(source);
        })?;
        let (report, started) = oneshot::channel();
        let supervisor = running.clone();
        // A sandbox ends with the thread that started it, and a job outlives its call's.
        tokio::spawn(on_own_thread(async move {
            match Group::start_on(watchdog, command) {
                Ok(group) => {
                    supervisor.ports.begin(group.id(), confinement.as_ref().and_then(Confinement::loopback).cloned());
                    confinement.iter().for_each(|confinement| confinement.started_as(group.id()));
                    report.send(Ok(())).ok();
                    supervisor.supervise(group, drained, confinement, early_exit).await;
                }
                Err(error) => drop(report.send(Err(error))),
            }
        }));
        let stop_if_dropped = running.stop.clone().drop_guard();
        started.await.map_err(io::Error::other)??;
        stop_if_dropped.disarm();
        if let Some(limit) = time_limit {
            tokio::spawn(running.clone().stop_after(limit));
        }
        Ok(running)
    }

    pub fn stage(&self) -> Stage {
        self.state.borrow().stage
    }

    /// None while it runs, and if it was ended.
    pub fn exit_code(&self) -> Option<i32> {
        self.state.borrow().exit_code
    }

    /// The code with which it has ended as a job. Nobody knows that of what a shell has left running.
    pub fn final_code(&self) -> Option<i32> {
        let is_known =
            self.stage() == Stage::Gone && !self.outlives_shell.load(Ordering::Relaxed) && !self.was_stopped();
        self.exit_code().filter(|_| is_known)
    }

    pub fn was_stopped(&self) -> bool {
        self.was_stopped.load(Ordering::Relaxed)
    }

    pub fn has_timed_out(&self) -> bool {
        self.has_timed_out.load(Ordering::Relaxed)
    }

    pub fn console(&self) -> Option<Arc<Console>> {
        self.console.lock().clone()
    }

    /// It grows whenever the command prints.
    pub fn writes(&self) -> u64 {
        self.writes.load(Ordering::Relaxed)
    }

    pub async fn reached(&self, stage: Stage) {
        // This holds the sender, so the wait cannot fail.
        self.state.subscribe().wait_for(|now| now.stage >= stage).await.ok();
    }

    /// What it has printed since this was last asked: of a terminal, all from the first line that has changed. No more is
    /// shown live. See [`Capture::take_new`] for `shorten`.
    pub fn take_output(&self, cap: usize, shorten: impl FnOnce(&mut Unread<'_>) -> Option<String>) -> Masked {
        self.live.lock().take();
        self.with_screen(|capture, screen| {
            let mut new = capture.take_new(cap.saturating_sub(screen.text.len()).max(cap / 4), shorten);
            new.text += &screen.text;
            new.secrets.extend(screen.secrets);
            let told = std::mem::replace(&mut *self.told.lock(), screen.text);
            Masked { text: changed(&new.text, &told).to_owned(), ..new }
        })
    }

    /// Has [`Self::unread`] tell of this pattern, however much is printed after it.
    pub fn seek(&self, pattern: Option<Regex>) {
        self.capture.lock().seek(pattern);
    }

    /// The end of what [`Self::take_output`] would give.
    pub fn unread(&self) -> Recent {
        self.with_screen(|capture, screen| {
            let text = format!("{}{}", capture.unread(), screen.text);
            let text = changed(&text, &self.told.lock()).to_owned();
            Recent { text, has_passed_sought: capture.has_passed_sought() }
        })
    }

    /// What is sought counts only from now on.
    pub fn mark(&self) -> Mark {
        self.with_screen(|capture, screen| Mark { offset: capture.seek_after(screen.text.len()), screen: screen.text })
    }

    /// As [`Self::unread`], of what has been printed since the mark.
    pub fn since(&self, mark: &Mark) -> Recent {
        self.with_screen(|capture, screen| {
            let text = format!("{}{}", capture.since(mark.offset), screen.text);
            let new = text.strip_prefix(&mark.screen).unwrap_or_else(|| changed(&text, &mark.screen));
            Recent { text: new.to_owned(), has_passed_sought: capture.has_passed_sought() }
        })
    }

    pub fn describe(&self, id: u32) -> harness_api::Job {
        // This comes first, so that a job that is said to have ended has all its output.
        let running = self.stage() != Stage::Gone;
        let (output, (omitted_bytes, file)) =
            self.with_screen(|capture, screen| (capture.latest_as_drawn() + &screen.text, capture.omitted()));
        harness_api::Job {
            id,
            command: self.command.clone(),
            started: self.started,
            running,
            exit_code: self.final_code().filter(|_| !running),
            output,
            omitted_bytes,
            output_file: file.map(|file| file.to_string_lossy().into()),
            terminal: self.console().map(|_| terminal_id(id)),
            ports: self.ports.list(),
        }
    }

    /// Its terminal for the person to follow, if it has one or they were following it when it ended.
    pub fn watch(&self) -> Option<Arc<Feed>> {
        let mut watched = self.watched.lock();
        if let Some(console) = self.console() {
            let mut display = console.display.lock();
            *watched = Some(display.feed(self.capture.lock().latest()));
        }
        watched.clone()
    }

    pub fn has_screen(&self) -> bool {
        self.console().is_some() || self.watched.lock().is_some()
    }

    pub fn forget_screen(&self) {
        self.watched.lock().take();
    }

    /// Gives the output and what follows it on the terminal, both of the same moment.
    fn with_screen<T>(&self, look: impl FnOnce(&mut Capture, Masked) -> T) -> T {
        let console = self.console();
        let display = console.as_ref().map(|console| console.display.lock());
        let screen = display.as_ref().map(|display| display.view()).unwrap_or_default();
        look(&mut self.capture.lock(), screen)
    }

    async fn stop_after(self: Arc<Self>, limit: Duration) {
        if tokio::time::timeout(limit, self.reached(Stage::Ended)).await.is_err() {
            self.has_timed_out.store(true, Ordering::Relaxed);
            self.stop.cancel();
        }
    }

    async fn supervise(
        self: Arc<Self>,
        mut group: Group,
        drained: CancellationToken,
        mut confinement: Option<Confinement>,
        early_exit: Option<EarlyExit>,
    ) {
        let ended_by_itself = self.stop.run_until_cancelled(async {
            if let Some(code) = OptionFuture::from(early_exit.map(EarlyExit::code)).await.flatten() {
                confinement.iter_mut().for_each(Confinement::shell_ended);
                self.state.send_replace(State { stage: Stage::Exited, exit_code: Some(code) });
            }
            let code = group.wait().await.ok().and_then(|status| status.code());
            self.state.send_replace(State { stage: Stage::Exited, exit_code: code });
            drained.cancelled().await;
        });
        if ended_by_itself.await.is_none() {
            self.was_stopped.store(true, Ordering::Relaxed);
            group.end(drained.cancelled()).await;
            tokio::time::timeout(LAST_OUTPUT, drained.cancelled()).await.ok();
        }
        self.state.send_modify(|state| state.stage = Stage::Ended);
        self.ports.end().await;
        OptionFuture::from(confinement.as_mut().map(Confinement::end)).await;
        group.release();
        self.state.send_modify(|state| state.stage = Stage::Gone);
    }

    fn read(&self, source: Source) {
        let keep = |masked: Masked, returns: &Returns| {
            self.writes.fetch_add(1, Ordering::Relaxed);
            self.capture.lock().push(&masked, returns);
            if let Some(live) = &mut *self.live.lock() {
                live.push(&returns.put_back(&masked.text));
            }
        };
        match source {
            Source::Pipe(output, filter, masking) => read_pipe(output, filter, masking, keep),
            Source::Terminal(console) => {
                console.read(|masked| keep(masked, &Returns::default()));
                self.console.lock().take();
                self.watched.lock().iter().for_each(|feed| feed.end());
            }
        }
    }
}

pub(super) fn terminal_id(job: u32) -> String {
    format!("job-{job}")
}

fn read_pipe(mut output: PipeReader, mut filter: Filter, mut masking: Stream, keep: impl Fn(Masked, &Returns)) {
    let mut buffer = vec![0; 64 << 10];
    let mut cleaner = Cleaner::default();
    loop {
        match output.read(&mut buffer) {
            Err(error) if error.kind() == std::io::ErrorKind::Interrupted => {}
            Ok(0) | Err(_) => break,
            Ok(length) => {
                let Cleaned { text, returns } = cleaner.push(&buffer[..length]);
                keep(masking.push(&filter.push(text)), &returns);
            }
        }
    }
    keep(masking.push(&filter.finish()), &Returns::default());
    keep(masking.finish(), &Returns::default());
}
