//! Small services of the desktop: choosing a folder and opening a link.

use tauri::{AppHandle, Manager, Url, WebviewWindow};
use tauri_plugin_dialog::DialogExt;

#[tauri::command]
pub async fn pick_folder(window: WebviewWindow, title: String) -> Option<String> {
    let (chosen, choice) = tokio::sync::oneshot::channel();
    let dialog = window.dialog().file().set_parent(&window).set_title(title);
    dialog.pick_folder(|folder| drop(chosen.send(folder)));
    Some(choice.await.ok()??.simplified().to_string())
}

#[tauri::command]
pub fn home_folder(app: AppHandle) -> tauri::Result<std::path::PathBuf> {
    app.path().home_dir()
}

#[tauri::command]
pub async fn open_link(url: String) -> Result<(), String> {
    crate::browser::open(&outside_link(&url)?).await.map_err(|error| {
        crate::report("could not open a link", Err::<(), _>(error));
        "No program could be started for the link. Choose a default browser in your system's settings.".into()
    })
}

/// Links come from a model, and other schemes open files or start programs.
fn outside_link(text: &str) -> Result<Url, String> {
    (Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https" | "mailto")))
        .ok_or_else(|| "Only http, https and mailto links are opened.".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_web_and_mail_links_are_opened() {
        for link in ["https://example.com/a?b=c", "HTTP://example.com", "mailto:someone@example.com"] {
            assert!(outside_link(link).is_ok(), "{link}");
        }
        for link in ["file:///bin/sh", " javascript:alert(1)", "vscode://file/a", "/etc/passwd", "--help", ""] {
            assert!(outside_link(link).is_err(), "{link}");
        }
    }
}
