//! What Linux desktops and WebKitGTK need to be asked or told.

use std::sync::OnceLock;
use std::time::Duration;

use gtk::prelude::GtkSettingsExt;

static ADDED_VARIABLES: OnceLock<Vec<&str>> = OnceLock::new();

fn is_set(name: &str) -> bool {
    std::env::var_os(name).is_some_and(|value| !value.is_empty())
}

pub fn has_display() -> bool {
    is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}

/// Sets the variables that the web view's processes need. A value that the person has set stays. Call this before any
/// thread starts.
#[expect(unsafe_code, reason = "WebKitGTK takes these settings only from the environment")]
pub fn configure_web_view() {
    // By default the garbage collector leaves removed rows, and all that WebKit holds for them, to a rare full
    // collection. This makes every collection a full one.
    let mut settings = vec![("JSC_useGenerationalGC", "0")];
    if needs_plain_renderer() {
        settings.push(("WEBKIT_DISABLE_DMABUF_RENDERER", "1"));
    }
    settings.retain(|(name, _)| !is_set(name));
    ADDED_VARIABLES.get_or_init(|| settings.iter().map(|(name, _)| *name).collect());
    for (name, value) in settings {
        // SAFETY: no other thread exists yet that could read the environment.
        unsafe { std::env::set_var(name, value) };
    }
}

/// The variables that `configure_web_view` has set, which no other program should inherit.
pub fn added_variables() -> &'static [&'static str] {
    ADDED_VARIABLES.get().map_or(&[], Vec::as_slice)
}

/// WebKitGTK's DMA-BUF renderer can leave the window blank on NVIDIA's driver and on Wayland, and with no GPU it emulates
/// one at a third of the frame rate.
fn needs_plain_renderer() -> bool {
    let exists = |path| std::path::Path::new(path).exists();
    is_set("WAYLAND_DISPLAY") || exists("/sys/module/nvidia") || !exists("/dev/dri")
}

/// GTK stops a caret's blinking after a while, but WebKitGTK never does, and redraws an idle window for it twice a
/// second. With blinking turned off it wakes for every frame, so the blink is made slow. Call this on the main thread.
pub fn steady_caret() {
    const DAY_MS: i32 = 86_400_000;
    if let Some(settings) = gtk::Settings::default() {
        settings.set_gtk_cursor_blink(true);
        settings.set_gtk_cursor_blink_time(DAY_MS);
    }
}

/// Whether anything draws tray icons. Adding one succeeds even when nothing does, as on a stock GNOME.
pub fn has_tray_host() -> bool {
    const WATCHER: &str = "org.kde.StatusNotifierWatcher";
    let ask = || -> zbus::Result<bool> {
        let bus = zbus::blocking::connection::Builder::session()?.method_timeout(Duration::from_secs(2)).build()?;
        let properties = Some("org.freedesktop.DBus.Properties");
        let question = (WATCHER, "IsStatusNotifierHostRegistered");
        let answer = bus.call_method(Some(WATCHER), "/StatusNotifierWatcher", properties, "Get", &question)?;
        Ok(answer.body().deserialize::<zbus::zvariant::OwnedValue>()?.try_into()?)
    };
    ask().unwrap_or(false)
}
