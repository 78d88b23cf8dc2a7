//! The tray icon, whose menu lists the sessions at work. Where no tray shows it, the app is never left without a window.

use std::collections::BTreeMap;
use std::time::Duration;

use parking_lot::Mutex;
use tauri::image::Image;
use tauri::menu::{Menu, MenuBuilder, MenuItem};
use tauri::tray::{MouseButton, MouseButtonState, TrayIconBuilder, TrayIconEvent};
use tauri::{AppHandle, Manager, Wry, include_image};

use crate::activity::{Active, ActiveSessions};
use crate::{menu, window};

const ID: &str = "horon";
const MACOS: bool = cfg!(target_os = "macos");
/// At login the app may start before the panel does, so it looks for one several times.
const MOST_LOOKS: u32 = 10;
const LOOK_INTERVAL: Duration = Duration::from_millis(500);

/// Each computer's sessions, by its host. This computer has none, and so comes first.
pub type Listed = Mutex<BTreeMap<Option<String>, ActiveSessions>>;

pub fn add(app: &AppHandle) -> tauri::Result<()> {
    let on_click = |tray: &tauri::tray::TrayIcon, event| {
        if !MACOS
            && let TrayIconEvent::Click { button: MouseButton::Left, button_state: MouseButtonState::Up, .. } = event
        {
            window::open(tray.app_handle());
        }
    };
    let mut tray = TrayIconBuilder::with_id(ID).icon_templated(icon(false)).tooltip("Horon");
    if cfg!(target_os = "linux") {
        tray = tray.title("Horon");
    }
    tray.menu(&listing(app, &[])?).show_menu_on_left_click(MACOS).on_tray_icon_event(on_click).build(app).map(drop)
}

pub fn show(app: &AppHandle, host: Option<String>, active: ActiveSessions) -> tauri::Result<()> {
    let Some(tray) = app.tray_by_id(ID) else { return Ok(()) };
    let mut listed = app.state::<Listed>().inner().lock();
    listed.insert(host, active);
    let sessions: Vec<_> = (listed.iter())
        .flat_map(|(host, active)| active.sessions().iter().map(|session| (host.as_deref(), session)))
        .collect();
    let waiting = sessions.iter().filter(|(_, session)| session.waiting).count();
    tray.set_menu(Some(listing(app, &sessions)?))?;
    if MACOS {
        tray.set_title(Some(if waiting > 0 { waiting.to_string() } else { String::new() }))
    } else {
        tray.set_icon(Some(icon(waiting > 0)))
    }
}

/// Whether the person can see the icon.
pub fn is_shown(app: &AppHandle) -> bool {
    #[cfg(target_os = "linux")]
    if !crate::linux::has_tray_host() {
        return false;
    }
    app.tray_by_id(ID).is_some()
}

pub fn open_window_unless_shown(app: &AppHandle) {
    let app = app.clone();
    std::thread::spawn(move || {
        for _ in 0..MOST_LOOKS {
            if is_shown(&app) {
                return;
            }
            std::thread::sleep(LOOK_INTERVAL);
        }
        window::open(&app);
    });
}

fn icon(waiting: bool) -> Image<'static> {
    match (MACOS, waiting) {
        (true, _) => include_image!("icons/tray-template.png"),
        (false, true) => include_image!("icons/tray-waiting.png"),
        (false, false) => include_image!("icons/64x64.png"),
    }
}

fn listing(app: &AppHandle, sessions: &[(Option<&str>, &Active)]) -> tauri::Result<Menu<Wry>> {
    let heading = |text| MenuItem::new(app, text, false, None::<&str>);
    let mut listing = MenuBuilder::new(app);
    if sessions.is_empty() {
        listing = listing.item(&heading("No session is running")?).separator();
    }
    for (title, waiting) in [("Needs you", true), ("Running", false)] {
        let mut group = sessions.iter().filter(|(_, session)| session.waiting == waiting).peekable();
        if group.peek().is_some() {
            listing = listing.item(&heading(title)?);
            for (host, session) in group {
                let id = format!("{}{} {}", menu::SESSION, host.unwrap_or_default(), session.id);
                let name = host.map_or_else(|| session.name.clone(), |host| format!("{} ({host})", session.name));
                // A single ampersand would mark a shortcut.
                listing = listing.text(id, name.replace('&', "&&"));
            }
            listing = listing.separator();
        }
    }
    (listing.text(menu::OPEN, "Open Horon").text(menu::NEW, "New session").separator())
        .text(menu::QUIT, "Quit")
        .text(menu::STOP, "Quit and stop the daemon")
        .build()
}
