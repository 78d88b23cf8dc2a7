//! What the items of the tray's menu and of macOS's menu bar do, and that menu bar.

use tauri::menu::{Menu, MenuBuilder, MenuItem, SubmenuBuilder};
use tauri::{AppHandle, Manager, Wry};
use tauri_plugin_dialog::{DialogExt, MessageDialogButtons, MessageDialogKind};

use crate::daemon::Daemon;
use crate::window::{self, Destination};

pub const OPEN: &str = "open";
pub const NEW: &str = "new";
pub const QUIT: &str = "quit";
pub const STOP: &str = "stop";
/// A session's host follows this, which is empty for this computer, and then a space and its id.
pub const SESSION: &str = "session:";
const SETTINGS: &str = "settings";
const MOST_LISTED: usize = 12;

pub fn perform(app: &AppHandle, item: &str) {
    match item {
        OPEN => window::open(app),
        NEW => window::navigate(app, Destination::New),
        SETTINGS => window::navigate(app, Destination::Settings),
        QUIT => app.exit(0),
        STOP => drop(tauri::async_runtime::spawn(stop_and_quit(app.clone()))),
        _ => {
            if let Some((host, session)) = item.strip_prefix(SESSION).and_then(|rest| rest.split_once(' ')) {
                let host = Some(host.to_owned()).filter(|host| !host.is_empty());
                window::navigate(app, Destination::Session { session: session.into(), host });
            }
        }
    }
}

/// Turns can be continued after a stop. What runs in the person's own terminals, such as an editor, cannot.
async fn stop_and_quit(app: AppHandle) {
    let terminals = app.state::<Daemon>().terminals_at_work().await;
    if !terminals.is_empty() && !confirm_stop(&app, &terminals).await {
        return;
    }
    match app.state::<Daemon>().stop().await {
        Ok(()) => app.exit(0),
        Err(cause) => {
            app.dialog().message(cause).title("The daemon did not stop").kind(MessageDialogKind::Error).show(drop)
        }
    }
}

async fn confirm_stop(app: &AppHandle, terminals: &[String]) -> bool {
    let mut lines: Vec<String> =
        terminals.iter().take(MOST_LISTED).map(|it| it.replace(char::is_control, " ")).collect();
    if terminals.len() > MOST_LISTED {
        lines.push(format!("and {} more", terminals.len() - MOST_LISTED));
    }
    let message =
        format!("This ends all turns, jobs and terminals. Your terminals are running:\n\n{}", lines.join("\n"));
    let (answer, answered) = tokio::sync::oneshot::channel();
    (app.dialog().message(message).title("Stop the daemon?").kind(MessageDialogKind::Warning))
        .buttons(MessageDialogButtons::OkCancelCustom("Stop and quit".into(), "Cancel".into()))
        .show(move |confirmed| answer.send(confirmed).unwrap_or_default());
    answered.await.unwrap_or(false)
}

/// Without an Edit menu, macOS gives a web view no copy and paste.
pub fn menu_bar(app: &AppHandle) -> tauri::Result<Menu<Wry>> {
    let item = |id, text, keys| MenuItem::with_id(app, id, text, true, Some(keys));
    let submenu = |text| SubmenuBuilder::new(app, text);
    let horon = submenu("Horon").about(None).separator().item(&item(SETTINGS, "Settings…", "CmdOrCtrl+,")?).separator();
    let horon = horon.services().separator().hide().hide_others().show_all().separator();
    MenuBuilder::new(app)
        .item(&horon.text(STOP, "Quit and Stop the Daemon").quit().build()?)
        .item(&submenu("File").item(&item(NEW, "New Session", "CmdOrCtrl+N")?).separator().close_window().build()?)
        .item(&submenu("Edit").undo().redo().separator().cut().copy().paste().select_all().build()?)
        .item(&submenu("Window").minimize().maximize().fullscreen().build()?)
        .build()
}
