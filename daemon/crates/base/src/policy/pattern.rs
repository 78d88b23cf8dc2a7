//! What stands between a rule's brackets, read as paths, hosts or names. Whatever is accepted here can match something.

use url::Host;

const QUOTES: [(char, char); 4] = [('"', '"'), ('\'', '\''), ('\u{201c}', '\u{201d}'), ('\u{2018}', '\u{2019}')];
const HOME: [&str; 4] = ["$HOME", "${HOME}", "%USERPROFILE%", "$env:USERPROFILE"];

/// The text between quotes that enclose all of it.
fn unquoted(text: &str) -> Option<&str> {
    let inside = |(open, close): &(char, char)| {
        text.strip_prefix(*open)?.strip_suffix(*close).filter(|inside| !inside.contains(*close))
    };
    QUOTES.iter().find_map(inside)
}

/// Splits at the commas that are not in quotes or in a glob's braces.
fn items(list: &str) -> Vec<&str> {
    let mut items = Vec::new();
    let mut start = 0;
    let mut closing = None;
    for (at, c) in list.char_indices() {
        match closing {
            Some(close) if c == close => closing = None,
            Some(_) => {}
            None if c == '{' => closing = Some('}'),
            None if c == ',' => {
                items.push(list[start..at].trim());
                start = at + 1;
            }
            None if list[start..at].trim().is_empty() => {
                closing = QUOTES.iter().find(|(open, _)| *open == c).map(|(_, close)| *close);
            }
            None => {}
        }
    }
    items.push(list[start..].trim());
    items.retain(|item| !item.is_empty());
    items
}

/// The one path that an allow rule names. A comma in it is part of a name.
pub fn path(written: &str) -> Result<String, String> {
    let text = unquoted(written).unwrap_or(written);
    let text = if cfg!(windows) { text.replace('\\', "/") } else { text.replace("\\ ", " ") };
    let below_home = |name: &&str| text.strip_prefix(*name).filter(|rest| rest.is_empty() || rest.starts_with('/'));
    let text = HOME.iter().find_map(below_home).map(|rest| format!("~{rest}")).unwrap_or(text);
    // This is the form for a name that merely looks like one of these mistakes.
    let is_verbatim = written.starts_with("'./") || written.starts_with("'/");
    match flaw(&text).filter(|_| !is_verbatim) {
        Some(flaw) => Err(flaw.into()),
        None => Ok(text),
    }
}

/// All the paths that a deny rule may mean: the whole as one name, and each item if it is a list.
pub fn paths(written: &str) -> Result<Vec<String>, String> {
    let mut paths = items(written).into_iter().map(path).collect::<Result<Vec<_>, _>>()?;
    if paths.len() != 1 || written.ends_with(',') {
        paths.extend(path(written));
    }
    Ok(paths)
}

fn flaw(path: &str) -> Option<&'static str> {
    // Web frameworks have files such as `$id.tsx`, so only a name in capitals counts as a variable.
    let begins_variable = |rest: &str| {
        let name: String = rest.chars().take_while(|c| c.is_ascii_alphanumeric() || *c == '_').collect();
        rest.starts_with(['{', '(']) || name.starts_with(char::is_uppercase) && name == name.to_uppercase()
    };
    let depths = path.chars().scan(0, |depth, c| {
        *depth += i32::from(c == '(') - i32::from(c == ')');
        Some(*depth)
    });
    let is_quote = |c: char| QUOTES.iter().any(|(open, close)| c == *open || c == *close) || c == '`';
    Some(match path {
        _ if path.split('$').skip(1).any(begins_variable) || path.starts_with('%') && path[1..].contains('%') => {
            "has a variable, and only ~ and $HOME are filled in. Write the path out"
        }
        _ if path.starts_with('~') && path != "~" && !path.starts_with("~/") => {
            "has a ~ that does not stand for your home. Write the path out"
        }
        _ if depths.min().is_some_and(|depth| depth < 0) => "has a stray bracket. Write one rule for each path",
        _ if path.starts_with(is_quote) || path.ends_with(is_quote) || path.contains("/\"") => {
            "has stray quotes. Put them around the whole path, or leave them out"
        }
        _ if path.starts_with('!') => "begins with !, and a rule has no exceptions",
        _ if path.contains("://") => "must name a path, not an address",
        _ if path.contains('\\') => "has a backslash. Separate folders with /",
        _ if path.contains(char::is_control) => "has a control character, perhaps from a backslash in double quotes",
        _ => return None,
    })
}

/// A host in the form that URLs have it.
#[derive(Debug, PartialEq, Eq)]
pub struct HostPattern {
    /// Empty for every host.
    pub name: String,
    pub subdomains: bool,
    pub port: Option<u16>,
}

impl HostPattern {
    pub fn covers(&self, host: &str, port: Option<u16>) -> bool {
        let has_name = match host.trim_end_matches('.').strip_suffix(&self.name) {
            Some(_) if self.name.is_empty() => true,
            Some(start) if self.subdomains => start.ends_with('.'),
            Some(start) => start.is_empty(),
            None => false,
        };
        has_name && self.port.is_none_or(|wanted| Some(wanted) == port)
    }
}

pub fn hosts(written: &str) -> Result<Vec<HostPattern>, String> {
    let items = if written.is_empty() { vec!["*"] } else { items(unquoted(written).unwrap_or(written)) };
    let hosts: Option<Vec<_>> = items.into_iter().map(host).collect();
    let wrong = || "must name a host, such as fetch(docs.rs), fetch(*.example.com) or fetch(localhost:3000)".into();
    hosts.filter(|hosts| !hosts.is_empty()).ok_or_else(wrong)
}

fn host(written: &str) -> Option<HostPattern> {
    let text = unquoted(written).unwrap_or(written);
    // Other agents write `domain:` before the host.
    let text = text.strip_prefix("domain:").unwrap_or(text).trim();
    let text = if text.parse::<std::net::Ipv6Addr>().is_ok() { &format!("[{text}]") } else { text };
    let (name, port) = match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
        Some((name, "*")) => (name, None),
        Some((name, port)) => (name, Some(port.parse().ok()?)),
        None => (text, None),
    };
    if name == "*" {
        return Some(HostPattern { name: String::new(), subdomains: false, port });
    }
    let domain = name.strip_prefix("*.");
    let host = Host::parse(domain.unwrap_or(name).trim_end_matches('.')).ok()?;
    let is_label = |label: &str| !label.is_empty() && label.chars().all(is_name_character);
    let is_sound = match &host {
        Host::Domain(name) => name.split('.').all(is_label),
        _ => domain.is_none(),
    };
    is_sound.then(|| HostPattern { name: host.to_string(), subdomains: domain.is_some(), port })
}

/// Tools' names, which may have stars.
pub fn tools(written: &str) -> Result<Vec<&str>, String> {
    let items = if written.is_empty() { vec!["*"] } else { items(unquoted(written).unwrap_or(written)) };
    let names: Vec<&str> = items.into_iter().map(|item| unquoted(item).unwrap_or(item)).collect();
    let is_name = |name: &&str| !name.is_empty() && name.chars().all(|c| is_name_character(c) || c == '*');
    if names.is_empty() || !names.iter().all(is_name) {
        return Err("must name a tool as the model sees it, such as tool(mcp__github__create_issue)".into());
    }
    Ok(names)
}

pub fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

/// Whether the text fits a pattern in which a star stands for anything.
pub fn fits(pattern: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = text.strip_prefix(first).and_then(|text| text.strip_suffix(last));
    between.is_some_and(|text| middle.split('*').try_fold(text, |text, part| Some(text.split_once(part)?.1)).is_some())
}
