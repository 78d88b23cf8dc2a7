//! Makes the copies of settings files that commands see, with their registries and without their logins. Comments go
//! too, as that is where old tokens stay.

use super::maven::Element;
use super::{address, formats};

/// A setting with one of these in its name holds a login, or works only with one.
const LOGIN_WORDS: &[&str] =
    &["auth", "pass", "pwd", "token", "secret", "key", "credential", "login", "username", "otp", "header"];
const KEPT_FOR_MAVEN: &[&str] = &[
    "localRepository",
    "interactiveMode",
    "offline",
    "pluginGroups",
    "mirrors",
    "repositories",
    "pluginRepositories",
    "profiles",
    "activeProfiles",
];

/// An `.npmrc` without its logins. A proxy that needs one is left out whole.
pub fn npmrc_without_logins(text: &str) -> String {
    let mut kept = String::new();
    for line in text.trim_start_matches('\u{feff}').split(['\n', '\r']).map(str::trim) {
        let is_switch = !line.is_empty() && line.chars().all(|c| c.is_ascii_lowercase() || c == '-');
        let Some((name, value)) = formats::assignment(line).or(is_switch.then_some((line, "true"))) else { continue };
        let bare = formats::unquoted(name);
        let is_scope = bare.starts_with('@') && bare.ends_with(":registry");
        let is_login = bare.starts_with("//") || ["cert", "certfile"].contains(&bare) || names_login(bare);
        if is_login && !is_scope || bare.contains("proxy") && value.contains('@') {
            continue;
        }
        if let Some(value) = addresses_without_logins(value) {
            kept.extend([name, "=", &value, "\n"]);
        }
    }
    kept
}

/// Maven's `settings.xml` without its servers and proxies, and without the properties that are named like logins.
/// Nothing is kept of a file that is not well formed.
pub fn maven_settings_without_logins(text: &str) -> String {
    let Some(mut root) = Element::parse(text) else { return "<settings/>\n".into() };
    root.children.retain(|child| KEPT_FOR_MAVEN.contains(&child.name));
    let mut kept = String::new();
    write(&root, text.get(root.tag.clone()).filter(|tag| tag.starts_with("<settings")), 0, &mut kept);
    kept
}

/// Only the root keeps its own `tag`, whose attributes tell the format's version.
fn write(element: &Element<'_>, tag: Option<&str>, depth: usize, kept: &mut String) {
    let Element { name, children, .. } = element;
    let Some(text) = addresses_without_logins(&element.text) else { return };
    let indent = "  ".repeat(depth);
    kept.extend([&indent, tag.unwrap_or(&format!("<{name}>"))]);
    if children.is_empty() {
        kept.push_str(&text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"));
    } else {
        kept.push('\n');
        for child in children.iter().filter(|child| *name != "properties" || !names_login(child.name)) {
            write(child, None, depth + 1, kept);
        }
        kept.push_str(&indent);
    }
    kept.extend(["</", name, ">\n"]);
}

/// Whether a setting of this name holds a login, or works only with one.
pub fn names_login(name: &str) -> bool {
    let name = name.to_lowercase().replace("authori", "auth").replace("author", "");
    LOGIN_WORDS.iter().any(|word| name.contains(word))
}

/// The value without the login and the query of each address in it. None if there is no telling where a login ends.
pub fn addresses_without_logins(value: &str) -> Option<String> {
    let mut pieces = value.split("://");
    let mut kept = pieces.next()?.to_owned();
    for piece in pieces {
        let (authority, path) = piece.split_at(piece.find(['/', '?', '#']).unwrap_or(piece.len()));
        if address::login_runs_on(authority, path) {
            return None;
        }
        let rest = format!("{}{path}", authority.rsplit('@').next()?);
        let (place, query) = rest.split_once('?').unwrap_or((&rest, ""));
        let place = place.split(';').next()?;
        let cut = if query.is_empty() { &rest[place.len()..] } else { query };
        kept.extend(["://", place, cut.strip_prefix(cut.trim_end_matches(['"', '\''])).unwrap_or_default()]);
    }
    Some(kept)
}
