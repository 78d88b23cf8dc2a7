//! Carries the harness API between the page and a daemon, line by line and unread. This computer's has been told the
//! environment before the page's first line, so keys never pass through the web view. A host's uses its own.

use std::collections::HashMap;
use std::time::Duration;

use agent_sdk::api::rpc;
use agent_sdk::{Error, Line};
use parking_lot::Mutex;
use tauri::ipc::Channel;
use tauri::{AppHandle, Manager, State};
use tokio::sync::{Semaphore, mpsc};

use crate::{daemon, report};

/// Each message to the page costs a script's run and a redraw, so after one the next lines gather for this long. Each
/// line from the page cuts one such pause short, so that answers do not wait.
const GATHERING: Duration = Duration::from_millis(40);
const MOST_LINES: usize = 512;

/// Batches of lines, and then `None` for the connection's end.
type Lines = Channel<Option<Vec<String>>>;

/// The page's open connections, by their channels' ids. Dropping a sender closes its connection.
#[derive(Default)]
pub struct Connections(Mutex<HashMap<u32, mpsc::UnboundedSender<String>>>);

impl Connections {
    pub fn close_all(&self) {
        self.0.lock().clear();
    }
}

/// Opens a connection whose lines go to `channel`. With `launch` it starts the daemon if none answers. With `host` it
/// goes over SSH, and `fresh` says that the person has asked for this attempt.
#[tauri::command]
pub async fn connect(
    app: AppHandle,
    channel: Lines,
    launch: bool,
    host: Option<String>,
    fresh: Option<bool>,
) -> Result<u32, String> {
    let id = channel.id();
    let (sender, outgoing) = mpsc::unbounded_channel();
    // Noted before the wait, so that a page that goes meanwhile takes this connection with it.
    app.state::<Connections>().0.lock().insert(id, sender);
    let opened = async { daemon::launcher(&app, host.as_deref(), fresh == Some(true)).await?.open(launch).await };
    let line = match opened.await {
        Ok(line) => Some(line),
        Err(Error::Stopped) => None,
        Err(error) => {
            app.state::<Connections>().0.lock().remove(&id);
            return Err(error.to_string());
        }
    };
    tauri::async_runtime::spawn(async move {
        match line {
            Some(line) => carry(line, outgoing, &channel).await,
            // The page missed the stop while it was cut off. Told only of a failure, it would start the daemon again.
            None => report("could not reach the page", channel.send(Some(vec![rpc::stopping()]))),
        }
        if app.state::<Connections>().0.lock().remove(&id).is_some() {
            report("could not reach the page", channel.send(None));
        }
    });
    Ok(id)
}

/// Sends a line, or with none closes the connection. A line that cannot be sent shows as the connection's end.
#[tauri::command]
pub fn forward(connections: State<Connections>, connection: u32, line: Option<String>) {
    let mut open = connections.0.lock();
    match (line, open.get(&connection)) {
        (Some(line), Some(sender)) => sender.send(line).unwrap_or_default(),
        _ => drop(open.remove(&connection)),
    }
}

/// Returns when the page has closed the connection, or has been given all that the daemon said before it hung up.
async fn carry(Line { mut reader, mut writer, .. }: Line, mut outgoing: mpsc::UnboundedReceiver<String>, page: &Lines) {
    let (heard, mut incoming) = mpsc::channel(MOST_LINES);
    let asked = &Semaphore::new(0);
    let read = async move {
        while let Some(line) = reader.next().await
            && heard.send(line).await.is_ok()
        {}
    };
    let deliver = async move {
        let mut batch = Vec::new();
        while incoming.recv_many(&mut batch, MOST_LINES).await > 0
            && page.send(Some(std::mem::take(&mut batch))).is_ok()
        {
            if let Ok(Ok(question)) = tokio::time::timeout(GATHERING, asked.acquire()).await {
                question.forget();
            }
        }
    };
    let write = async move {
        let mut writable = true;
        while let Some(line) = outgoing.recv().await {
            asked.add_permits(1);
            writable = writable && writer.send(&line).await.is_ok();
        }
    };
    tokio::select! {
        _ = async { tokio::join!(read, deliver) } => {}
        () = write => {}
    }
}
