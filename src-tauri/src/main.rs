//! Horon's desktop shell: the window, the tray and notifications. It carries the harness API between the daemon's
//! socket and the web view, and knows nothing of turns, tools or providers.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod activity;
mod assets;
mod browser;
mod clipboard;
mod computers;
mod daemon;
mod drops;
mod editor;
mod forward;
mod launch;
#[cfg(target_os = "linux")]
mod linux;
mod login;
mod menu;
mod monitor;
mod native;
mod notification;
mod programs;
mod router;
mod sign_in;
mod tray;
mod window;

use std::fmt::Display;
use std::process::ExitCode;

use agent_sdk::api::Locations;
use sha2::{Digest, Sha256};
use tauri::{AppHandle, RunEvent};

use crate::launch::Launch;
use login_shell::Environment;

fn main() -> ExitCode {
    let launch = match Launch::parse(std::env::args_os().map(|each| each.to_string_lossy().into_owned())) {
        Ok(Launch::Print(text)) => {
            println!("{text}");
            return ExitCode::SUCCESS;
        }
        Ok(launch) => launch,
        Err(message) => {
            eprintln!("horon-desktop: {message}");
            return ExitCode::from(2);
        }
    };
    // The programs that the app starts get this, and so nothing that is set for the web view below.
    let inherited = login_shell::inherited();
    #[cfg(target_os = "linux")]
    {
        if !linux::has_display() {
            eprintln!("horon-desktop: there is no display. In a terminal, use `horon-agent run`.");
            return ExitCode::FAILURE;
        }
        linux::configure_web_view();
    }
    match build(inherited, launch) {
        Ok(app) => app.run(on_event),
        Err(error) => {
            report("could not start", Err::<(), _>(error));
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}

fn build(inherited: Environment, launch: Launch) -> tauri::Result<tauri::App> {
    let mut context = assets::context();
    context.config_mut().identifier += &home_suffix(&inherited);
    tauri::Builder::default()
        .plugin(tauri_plugin_single_instance::init(|app, arguments, _| {
            report("could not follow a second launch", Launch::parse(arguments).map(|launch| show(app, launch)));
        }))
        .plugin(tauri_plugin_clipboard_manager::init())
        .plugin(tauri_plugin_dialog::init())
        .plugin(tauri_plugin_notification::init())
        .plugin(window::remembered_state())
        .manage(computers::Computers::default())
        .manage(daemon::Daemon::new(inherited))
        .manage(forward::Connections::default())
        .manage(sign_in::Waiting::default())
        .manage(tray::Listed::default())
        .manage(window::Page::default())
        .invoke_handler(tauri::generate_handler![
            clipboard::clipboard_image,
            clipboard::copy_text,
            computers::follow_computers,
            computers::ssh_hosts,
            editor::open_in_editor,
            forward::connect,
            forward::forward,
            login::set_start_at_login,
            login::starts_at_login,
            native::home_folder,
            native::open_link,
            native::pick_folder,
            sign_in::await_browser,
            sign_in::listen_for_browser,
            sign_in::stop_listening_for_browser,
            window::listen_for_drops,
            window::listen_for_navigation,
            window::set_watched_session,
        ])
        .on_menu_event(|app, event| menu::perform(app, event.id().as_ref()))
        .setup(move |app| {
            let app = app.handle();
            if cfg!(target_os = "macos") {
                app.set_menu(menu::menu_bar(app)?)?;
            }
            #[cfg(target_os = "linux")]
            linux::steady_caret();
            notification::open_on_click(app);
            report("could not add the tray icon", tray::add(app));
            // Only now, as the first listing of sessions needs a tray to go to.
            tauri::async_runtime::spawn(monitor::follow(app.clone(), None));
            computers::follow_saved(app);
            show(app, launch);
            Ok(())
        })
        .build(context)
}

fn show(app: &AppHandle, launch: Launch) {
    match launch {
        Launch::Tray => {
            tauri::async_runtime::spawn(router::start_if_configured(app.clone()));
            tray::open_window_unless_shown(app);
        }
        Launch::Session(session) => window::navigate(app, window::Destination::Session { session, host: None }),
        Launch::Window | Launch::Print(_) => window::open(app),
    }
}

/// Sets apart the app of another home, such as the demo's: it has its own single instance, drafts and window state.
fn home_suffix(environment: &Environment) -> String {
    let home = |ignored: &[&str]| {
        let found = Locations::find(|name| environment.get(name).filter(|_| !ignored.contains(&name)).cloned());
        found.ok().map(|locations| locations.home)
    };
    match home(&[]).filter(|chosen| Some(chosen) != home(&["HORON_AGENT_HOME", "HORON_HOME"]).as_ref()) {
        Some(home) => format!(".home{}", hex::encode(&Sha256::digest(home.to_string_lossy().as_bytes())[..8])),
        None => String::new(),
    }
}

fn on_event(app: &AppHandle, event: RunEvent) {
    match event {
        // The last window has closed. The app stays only where the person can see that it does.
        RunEvent::ExitRequested { code: None, api, .. } if tray::is_shown(app) => api.prevent_exit(),
        #[cfg(target_os = "macos")]
        RunEvent::Reopen { .. } => window::open(app),
        _ => {}
    }
}

/// Logs a failure that there is nobody to return to.
fn report<T>(what: &str, result: Result<T, impl Display>) {
    if let Err(error) = result {
        eprintln!("horon-desktop: {what}: {error}");
    }
}
