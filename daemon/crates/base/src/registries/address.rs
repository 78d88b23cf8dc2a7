//! Turns the value of a setting into the hosts or the proxy that it names.

use url::Url;

/// Anybody can publish on these, or send to them. One that holds a registry still asks for itself.
const SHARED_HOSTS: &[&str] = &[
    "github.com",
    "raw.githubusercontent.com",
    "gitlab.com",
    "bitbucket.org",
    "storage.googleapis.com",
    "s3.amazonaws.com",
];
/// No list of addresses is longer. This bounds what filling in variables can make of a small file.
const LONGEST: usize = 16 << 10;

/// Fills in `$NAME`, `${NAME}`, `${env.NAME}` and `${NAME:-default}`. What has no value stays as it is written.
pub fn expand<'a>(text: &str, value_of: impl Fn(&str) -> Option<&'a str>) -> String {
    if text.len() > LONGEST {
        return String::new();
    }
    let mut pieces = text.split('$');
    let mut expanded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let bare =
            || piece.split_at(piece.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(piece.len()));
        let (reference, rest) = piece.strip_prefix('{').and_then(|open| open.split_once('}')).unwrap_or_else(bare);
        let (name, default) = match reference.split_once('-') {
            Some((name, default)) => (name, Some(default)),
            None => (reference, None),
        };
        match value_of(name.trim_start_matches("env.").trim_end_matches([':', '?'])).or(default) {
            Some(value) if expanded.len() < LONGEST => expanded.extend([value, rest]),
            _ => expanded.extend(["$", piece]),
        }
    }
    expanded
}

/// The host and the port of each web address in a list. What stands before one, such as `sparse+` or `name=`, is
/// passed over.
pub fn hosts(list: &str) -> Vec<(String, u16)> {
    let mut found = Vec::new();
    for word in list.split_whitespace() {
        let lowered = word.to_ascii_lowercase();
        let is_start = |at: &usize| {
            let before = &word[..*at];
            (lowered[*at..].starts_with("http://") || lowered[*at..].starts_with("https://"))
                && (before.ends_with([',', '|']) || !before.contains("://"))
        };
        found.extend(
            lowered.match_indices("http").map(|(at, _)| at).filter(is_start).filter_map(|at| host(&word[at..])),
        );
    }
    found
}

/// The host of the address that a text starts with.
fn host(text: &str) -> Option<(String, u16)> {
    let (scheme, rest) = text.split_once("://")?;
    // The next address of a list is no part of this one.
    let rest = rest.split(",http").next()?.split("|http").next()?;
    let (authority, path) = rest.split_at(rest.find(['/', '?', '#', '\\']).unwrap_or(rest.len()));
    let place = authority.rsplit('@').next()?.split([',', '|']).next()?;
    let url = Url::parse(&format!("{scheme}://{place}")).ok()?;
    let name = url.host_str()?.trim_end_matches('.');
    let is_name = name.starts_with('[') || name.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c));
    let is_usable = is_name && !["", "0.0.0.0"].contains(&name) && !SHARED_HOSTS.contains(&name);
    (is_usable && !login_runs_on(authority, path)).then_some((name.to_owned(), url.port_or_known_default()?))
}

/// Whether a login has a `/` or a `#` in it, so that its start would be taken for the host. A path has an `@` only
/// before a scope or, at Azure, before a feed's view.
pub fn login_runs_on(authority: &str, path: &str) -> bool {
    let is_in_login = |(at, _): (usize, &str)| !path[..at].ends_with('/') && !path[..at].contains("/_packaging/");
    !authority.is_empty() && path.match_indices('@').any(is_in_login)
}

/// Tools take a proxy without a scheme for an HTTP one, and a few words for none.
pub fn proxy(text: &str) -> Option<Url> {
    let text = text.trim();
    if ["", "false", "true", "null", "none"].contains(&&*text.to_lowercase()) || text.contains("${") {
        return None;
    }
    let url = if text.contains("://") { Url::parse(text) } else { Url::parse(&format!("http://{text}")) }.ok()?;
    let is_proxy = ["http", "https", "socks5", "socks5h"].contains(&url.scheme());
    (is_proxy && url.host_str().is_some_and(|host| !host.contains('$'))).then_some(url)
}
