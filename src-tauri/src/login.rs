//! Starting in the tray at login. Tauri's plugin for this writes the program's path unquoted, which fails as soon as
//! the path holds a space.

use std::error::Error;

use auto_launch::{AutoLaunch, AutoLaunchBuilder, WindowsEnableMode};
use tauri::{AppHandle, Manager};

use crate::launch;

#[tauri::command(async)]
pub fn starts_at_login(app: AppHandle) -> Result<bool, String> {
    let enabled = entry(&app).and_then(|entry| Ok(entry.is_enabled()?));
    enabled.map_err(|error| format!("Could not read the login items: {error}"))
}

#[tauri::command(async)]
pub fn set_start_at_login(app: AppHandle, enabled: bool) -> Result<(), String> {
    let changed = entry(&app).and_then(|entry| Ok(if enabled { entry.enable() } else { entry.disable() }?));
    changed.map_err(|error| format!("Could not change the login items: {error}"))
}

fn entry(app: &AppHandle) -> Result<AutoLaunch, Box<dyn Error>> {
    // As it was at the start, since an update may have replaced the file.
    let program = tauri::process::current_binary(&app.env())?;
    let mut entry = AutoLaunchBuilder::new();
    entry.set_app_name(&app.package_info().name).set_app_path(&quoted(&program.to_string_lossy()));
    Ok(entry.set_args(&[launch::TRAY]).set_windows_enable_mode(WindowsEnableMode::CurrentUser).build()?)
}

fn quoted(path: &str) -> String {
    if cfg!(target_os = "macos") {
        path.into()
    } else if cfg!(windows) {
        format!("\"{}\"", path.trim_start_matches(r"\\?\"))
    } else {
        // A desktop entry is unescaped twice: as a string, and then as a command line.
        let escaped = ['\\', '"', '`', '$'].iter().fold(path.to_owned(), |it, c| it.replace(*c, &format!("\\{c}")));
        format!("\"{}\"", escaped.replace('\\', r"\\").replace('%', "%%"))
    }
}
