//! The one window. It is built when asked for and destroyed when closed, which frees the web view. It shows Horon's
//! own page and never goes anywhere else.

use agent_sdk::api::SessionId;
use parking_lot::Mutex;
use serde::Serialize;
use tauri::ipc::Channel;
use tauri::webview::{NewWindowResponse, PageLoadEvent};
use tauri::{AppHandle, DragDropEvent, Manager, State, Theme, Url, WebviewWindowBuilder, WindowEvent};
use tauri_plugin_window_state::{AppHandleExt, StateFlags};

use crate::drops::{self, DroppedFile};
use crate::forward::Connections;
use crate::report;

const LABEL: &str = "main";
const REMEMBERED: StateFlags = StateFlags::SIZE.union(StateFlags::POSITION).union(StateFlags::MAXIMIZED);

#[derive(Clone, Serialize)]
#[serde(tag = "to", rename_all = "snake_case")]
pub enum Destination {
    /// Without a host it is on this computer.
    Session {
        session: String,
        host: Option<String>,
    },
    New,
    Settings,
}

/// What the shell knows of the loaded page.
pub type Page = Mutex<PageState>;

#[derive(Default)]
pub struct PageState {
    watched: Option<SessionId>,
    watched_host: Option<String>,
    navigation: Option<Channel<Destination>>,
    drops: Option<Channel<Vec<DroppedFile>>>,
    /// Where to go once a page listens.
    wanted: Option<Destination>,
}

pub fn remembered_state() -> tauri::plugin::TauriPlugin<tauri::Wry> {
    tauri_plugin_window_state::Builder::new().with_state_flags(REMEMBERED).build()
}

/// Brings the window to the front, building it if there is none.
pub fn open(app: &AppHandle) {
    static OPENING: Mutex<()> = Mutex::new(());
    let app = app.clone();
    // On Windows, building a web view inside an event handler deadlocks.
    tauri::async_runtime::spawn_blocking(move || {
        let _alone = OPENING.lock();
        let opened = match app.get_webview_window(LABEL) {
            Some(window) => window.unminimize().and_then(|()| window.set_focus()),
            None => build(&app),
        };
        report("could not open the window", opened);
    });
}

pub fn navigate(app: &AppHandle, destination: Destination) {
    let page = app.state::<Page>();
    let listener = {
        let mut page = page.lock();
        page.wanted = page.navigation.is_none().then(|| destination.clone());
        page.navigation.clone()
    };
    if let Some(listener) = listener {
        report("could not reach the page", listener.send(destination));
    }
    open(app);
}

/// Whether the person is looking at this session.
pub fn is_watching(app: &AppHandle, host: Option<&str>, session: &SessionId) -> bool {
    let shown = {
        let page = app.state::<Page>().inner().lock();
        page.watched.as_ref() == Some(session) && page.watched_host.as_deref() == host
    };
    shown && app.get_webview_window(LABEL).is_some_and(|window| window.is_focused().unwrap_or(false))
}

#[tauri::command]
pub fn set_watched_session(page: State<Page>, session: Option<SessionId>, host: Option<String>) {
    let mut page = page.lock();
    page.watched = session;
    page.watched_host = host;
}

#[tauri::command]
pub fn listen_for_navigation(page: State<Page>, channel: Channel<Destination>) -> tauri::Result<()> {
    let wanted = {
        let mut page = page.lock();
        page.navigation = Some(channel.clone());
        page.wanted.take()
    };
    wanted.map_or(Ok(()), |destination| channel.send(destination))
}

#[tauri::command]
pub fn listen_for_drops(page: State<Page>, channel: Channel<Vec<DroppedFile>>) {
    page.lock().drops = Some(channel);
}

fn build(app: &AppHandle) -> tauri::Result<()> {
    let config = app.config().app.windows.first().ok_or(tauri::Error::WindowNotFound)?;
    let window = WebviewWindowBuilder::from_config(app, config)?
        .on_navigation(is_own_page)
        .on_new_window(|_, _| NewWindowResponse::Deny)
        .on_download(|_, _| false)
        .on_page_load(|window, load| {
            if load.event() == PageLoadEvent::Started {
                forget_page(window.app_handle());
            }
        })
        .build()?;
    // The page's own background, so that nothing flashes before its first paint.
    let background = if window.theme()? == Theme::Dark { (0x1a, 0x19, 0x17) } else { (0xfb, 0xfa, 0xf8) };
    window.set_background_color(Some(background.into()))?;
    let app = app.clone();
    window.on_window_event(move |event| match event {
        WindowEvent::DragDrop(DragDropEvent::Drop { paths, .. }) => {
            let Some(listener) = app.state::<Page>().lock().drops.clone() else { return };
            let paths = paths.clone();
            tauri::async_runtime::spawn_blocking(move || {
                report("could not reach the page", listener.send(paths.iter().map(|path| drops::read(path)).collect()));
            });
        }
        WindowEvent::Destroyed => {
            forget_page(&app);
            // The app may stay in the tray until the computer shuts down under it.
            report("could not save the window's size", app.save_window_state(REMEMBERED));
        }
        _ => {}
    });
    Ok(())
}

fn forget_page(app: &AppHandle) {
    app.state::<Connections>().close_all();
    app.state::<crate::sign_in::Waiting>().close();
    let page = app.state::<Page>();
    let mut page = page.lock();
    *page = PageState { wanted: page.wanted.take(), ..Default::default() };
}

fn is_own_page(url: &Url) -> bool {
    let origin = if cfg!(windows) { ("http", Some("tauri.localhost")) } else { ("tauri", Some("localhost")) };
    (url.scheme(), url.host_str()) == origin && url.port().is_none() && matches!(url.path(), "" | "/" | "/index.html")
}
