//! Receives the browser at the end of an MCP server's sign-in. One port is open at most, and only while the page waits.

use std::sync::atomic::{AtomicU32, Ordering};

use oauth_redirect::Listener;
use tauri::{State, Url};
use tokio::sync::{Mutex, watch};

/// Each sign-in has a number, so that a page which gives up an earlier one does not end a later.
#[derive(Default)]
pub struct Waiting {
    count: AtomicU32,
    /// The sign-in that may have the port, or 0.
    current: watch::Sender<u32>,
    /// Held while the browser is awaited.
    listener: Mutex<Option<Listener>>,
}

impl Waiting {
    pub fn close(&self) {
        self.current.send_replace(0);
        // Whoever holds the lock hears of this, and drops the port.
        if let Ok(mut listener) = self.listener.try_lock() {
            *listener = None;
        }
    }
}

/// Gives the sign-in's number and the address to come back to.
#[tauri::command]
pub async fn listen_for_browser(waiting: State<'_, Waiting>, port: Option<u16>) -> Result<(u32, String), String> {
    let id = waiting.count.fetch_add(1, Ordering::Relaxed) + 1;
    waiting.current.send_replace(id);
    let mut listener = waiting.listener.lock().await;
    // The last one may have the very port that is wanted.
    *listener = None;
    let opened =
        Listener::preferring(port).await.map_err(|error| format!("Cannot listen for the browser: {error}."))?;
    Ok((id, listener.insert(opened).url().to_string()))
}

/// Opens `page`, and gives the address at which the browser comes back, or None if the sign-in is given up.
#[tauri::command]
pub async fn await_browser(waiting: State<'_, Waiting>, id: u32, page: String) -> Result<Option<String>, String> {
    let page = Url::parse(&page).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let page = page.ok_or("The sign-in's page is no web address.")?;
    let mut current = waiting.current.subscribe();
    let mut held = waiting.listener.lock().await;
    let Some(listener) = held.take_if(|_| *current.borrow() == id) else { return Ok(None) };
    // The page shows the address too, for the person to open by hand.
    crate::report("could not open the browser", crate::browser::open(&page).await);
    tokio::select! {
        arrived = listener.wait(&page) => arrived.map(|url| Some(url.into())).map_err(|error| error.to_string()),
        _ = current.wait_for(|current| *current != id) => Ok(None),
    }
}

#[tauri::command]
pub fn stop_listening_for_browser(waiting: State<'_, Waiting>, id: u32) {
    if *waiting.current.borrow() == id {
        waiting.close();
    }
}
