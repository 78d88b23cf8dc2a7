//! System notifications about sessions that the person is not looking at, and failures that they would not see.

use tauri::AppHandle;
use tauri_plugin_notification::NotificationExt;

use crate::activity::News;
use crate::report;
use crate::window::{self, Destination};

const SESSION: &str = "session";
const HOST: &str = "host";

pub fn show_unless_watched(app: &AppHandle, host: Option<&str>, news: News) {
    if window::is_watching(app, host, &news.session) {
        return;
    }
    // Linux reads the body as markup, so the session's name, which a model wrote, goes in the title.
    let asks = |server: String| format!("The MCP server {} needs your answer", server.replace(['<', '>', '&'], "_"));
    let text = news.server.map_or_else(|| news.text.into(), asks);
    let body = host.map_or_else(|| text.clone(), |host| format!("{text} on {host}"));
    let notification = app.notification().builder().title(news.name).body(body);
    let notification = notification.extra(SESSION, news.session).extra(HOST, host);
    report("could not show a notification", notification.show());
}

/// The notification server is reached by a blocking call.
pub async fn show_failure(app: &AppHandle, title: &str, advice: String) {
    let notification = app.notification().builder().title(title).body(advice);
    let shown = tauri::async_runtime::spawn_blocking(|| report("could not show a notification", notification.show()));
    report("could not show a failure", shown.await);
}

pub fn open_on_click(app: &AppHandle) {
    let handle = app.clone();
    let listening = app.notification().on_action(move |action| {
        let extra = |name| action.notification()?.extra().get(name)?.as_str().map(String::from);
        match extra(SESSION) {
            Some(session) => window::navigate(&handle, Destination::Session { session, host: extra(HOST) }),
            None => window::open(&handle),
        }
    });
    report("could not listen for clicks on notifications", listening);
}
