//! A server of the config as a form shows it, and the edits that a changed form stands for. Secrets stay in the daemon:
//! the form gets a mask in their place, and a value that comes back as it went out keeps its secret.

use std::collections::BTreeMap;

use base::config::{Edit, McpServer};
use harness_api::{Failure, McpDefinition};
use serde_json::{Value, json};
use system::secret_name::is_credential_name;
use url::Url;

use crate::io::failure::invalid;

const MASK: &str = "••••••";

pub fn shown(server: &McpServer) -> McpDefinition {
    let pairs = |pairs: &BTreeMap<String, String>| {
        pairs.iter().map(|(name, value)| (name.clone(), masked(name, value))).collect()
    };
    McpDefinition {
        command: server.command.clone(),
        args: (0..server.args.len()).map(|index| masked_argument(&server.args, index)).collect(),
        env: pairs(&server.env),
        url: server.url.as_deref().map(masked_url),
        headers: pairs(&server.headers),
        bearer_token_env: server.bearer_token_env.clone(),
    }
}

/// Only what differs from `old` is touched, so that the rest of its table stays as it is written.
pub fn edits(name: &str, old: &McpServer, typed: McpDefinition) -> Result<Vec<Edit>, Failure> {
    let new = unmasked(typed, old)?;
    let mut edits = Vec::new();
    let mut set = |key: &[&str], before: Value, value: Value| {
        if before != value {
            edits.push(Edit { key: ["mcp", name].iter().chain(key).map(|&part| part.into()).collect(), value });
        }
    };
    let list = |items: &[String]| if items.is_empty() { Value::Null } else { json!(items) };
    set(&["command"], json!(old.command), json!(new.command));
    set(&["args"], list(&old.args), list(&new.args));
    set(&["url"], json!(old.url), json!(new.url));
    set(&["bearer_token_env"], json!(old.bearer_token_env), json!(new.bearer_token_env));
    for (key, before, after) in [("env", &old.env, &new.env), ("headers", &old.headers, &new.headers)] {
        if before.is_empty() || after.is_empty() {
            let table = |pairs: &BTreeMap<String, String>| if pairs.is_empty() { Value::Null } else { json!(pairs) };
            set(&[key], table(before), table(after));
            continue;
        }
        for entry in before.keys().chain(after.keys()) {
            set(&[key, entry], json!(before.get(entry)), json!(after.get(entry)));
        }
    }
    Ok(edits)
}

fn unmasked(mut typed: McpDefinition, old: &McpServer) -> Result<McpDefinition, Failure> {
    let given = shown(old);
    let restore = |value: &mut String, original: Option<&String>| {
        if value.contains(MASK) {
            let lost = || invalid(format!("{value:.200} has {MASK} in place of a secret. Type the secret again."));
            *value = original.ok_or_else(lost)?.clone();
        }
        Ok::<(), Failure>(())
    };
    for (pairs, given, old) in
        [(&mut typed.env, &given.env, &old.env), (&mut typed.headers, &given.headers, &old.headers)]
    {
        for (name, value) in pairs {
            let original = old.get(name).filter(|_| given.get(name) == Some(value));
            restore(value, original)?;
        }
    }
    let is_same_url = typed.url == given.url;
    typed.url.iter_mut().try_for_each(|url| restore(url, old.url.as_ref().filter(|_| is_same_url)))?;
    let written = typed.args.clone();
    let mut unused: Vec<usize> = (0..old.args.len()).collect();
    for (index, argument) in typed.args.iter_mut().enumerate().filter(|(_, it)| it.contains(MASK)) {
        // A bare mask is known by the option before it.
        let is_its = |at: &usize| {
            given.args[*at] == *argument && (*argument != MASK || given.args[..*at].last() == written[..index].last())
        };
        let found = unused.iter().position(is_its).map(|place| unused.remove(place));
        restore(argument, found.map(|at| &old.args[at]))?;
    }
    Ok(typed)
}

fn masked(name: &str, value: &str) -> String {
    let is_plain = value.is_empty() || value.contains("${") || value.starts_with(['/', '~']) && !value.contains('+');
    if is_credential_name(name) && !is_plain { MASK.into() } else { masked_url(value) }
}

/// Secrets come as `--token VALUE`, `--token=VALUE`, `TOKEN=VALUE` and `Authorization: VALUE`.
fn masked_argument(args: &[String], index: usize) -> String {
    let argument = &args[index];
    let option = args[..index].last().filter(|before| before.starts_with('-') && !before.contains('='));
    if let Some(option) = option.filter(|option| is_credential_name(option) && !argument.starts_with('-')) {
        return masked(option, argument);
    }
    match argument.find(['=', ':']).filter(|at| !argument[*at..].starts_with("://")) {
        Some(at) => format!("{}{}", &argument[..=at], masked(&argument[..at], &argument[at + 1..])),
        None => masked_url(argument),
    }
}

/// Text that is no URL stays as it is.
fn masked_url(text: &str) -> String {
    let Some(url) = Url::parse(text).ok().filter(Url::has_host) else { return text.into() };
    let (start, query) = text.split_once('?').map_or((text, None), |(start, query)| (start, Some(query)));
    let password = url.password().and_then(|_| {
        let (login, place) = start.rsplit_once('@')?;
        let (user, password) = login.rsplit_once(':')?;
        (!password.contains("${")).then(|| format!("{user}:{MASK}@{place}"))
    });
    let parameter = |pair: &str| match pair.split_once('=') {
        Some((name, value)) if is_credential_name(name) && !value.contains("${") => format!("{name}={MASK}"),
        _ => pair.to_owned(),
    };
    let query = query.map(|query| query.split('&').map(parameter).collect::<Vec<_>>().join("&"));
    let start = password.unwrap_or_else(|| start.into());
    query.map_or_else(|| start.clone(), |query| format!("{start}?{query}"))
}
