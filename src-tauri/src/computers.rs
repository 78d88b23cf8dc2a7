//! The other computers that the window reaches over SSH. The page and the tray share one SSH connection to each, and
//! the list is kept in a file, so that the tray can follow them when the app starts without a window.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::time::Duration;

use agent_sdk::{Error, Host, Launcher};
use parking_lot::Mutex;
use ssh2_config::{ParseRule, SshConfig};
use tauri::async_runtime::JoinHandle;
use tauri::{AppHandle, Manager};

use crate::daemon::Daemon;
use crate::{monitor, report};

#[derive(Default)]
pub struct Computers {
    hosts: Mutex<HashMap<String, Host>>,
    followed: Mutex<BTreeMap<String, JoinHandle<()>>>,
}

/// With `fresh`, the person has asked, so a failure that is remembered is tried again.
pub async fn launcher(app: &AppHandle, name: &str, fresh: bool) -> Result<Launcher, Error> {
    // The page shows an outage and tries again by itself, so nothing waits here.
    let new = Host::new(name)?.patience(Duration::ZERO);
    let host = app.state::<Computers>().hosts.lock().entry(name.into()).or_insert(new).clone();
    if fresh {
        host.retry_now().await;
    }
    Ok(app.state::<Daemon>().launcher().await?.host(host))
}

/// Names all the computers whose sessions the tray and the notifications are to show.
#[tauri::command]
pub async fn follow_computers(app: AppHandle, hosts: BTreeSet<String>) -> Result<(), String> {
    // The page may have tried a host that it did not keep.
    app.state::<Computers>().hosts.lock().retain(|name, _| hosts.contains(name));
    let is_same = app.state::<Computers>().followed.lock().keys().eq(hosts.iter());
    if is_same {
        return Ok(());
    }
    follow(&app, &hosts);
    let save = || {
        let file = list_file(&app)?;
        file.parent().map(std::fs::create_dir_all).transpose()?;
        std::fs::write(file, serde_json::to_vec(&hosts)?)
    };
    save().map_err(|error| format!("Could not save the list of computers: {error}."))
}

pub fn follow_saved(app: &AppHandle) {
    let read = || io::Result::Ok(serde_json::from_slice::<BTreeSet<String>>(&std::fs::read(list_file(app)?)?)?);
    match read() {
        Ok(hosts) => follow(app, &hosts),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {}
        failed => report("could not read the list of computers", failed),
    }
}

fn follow(app: &AppHandle, hosts: &BTreeSet<String>) {
    let computers = app.state::<Computers>();
    let mut followed = computers.followed.lock();
    for (name, following) in followed.extract_if(.., |name, _| !hosts.contains(name)) {
        following.abort();
        tauri::async_runtime::spawn(monitor::show_none(app.clone(), Some(name)));
    }
    for name in hosts {
        let start = || tauri::async_runtime::spawn(monitor::follow(app.clone(), Some(name.clone())));
        followed.entry(name.clone()).or_insert_with(start);
    }
}

fn list_file(app: &AppHandle) -> io::Result<PathBuf> {
    Ok(app.path().app_config_dir().map_err(io::Error::other)?.join("computers.json"))
}

/// The hosts that the person's ssh config names. They are only suggestions, so a config that cannot be read gives none.
#[tauri::command]
pub async fn ssh_hosts() -> Vec<String> {
    std::env::home_dir().and_then(|home| configured_hosts(&home)).unwrap_or_default()
}

fn configured_hosts(home: &Path) -> Option<Vec<String>> {
    let mut file = BufReader::new(std::fs::File::open(home.join(".ssh/config")).ok()?);
    let rules = ParseRule::ALLOW_UNKNOWN_FIELDS | ParseRule::ALLOW_UNSUPPORTED_FIELDS;
    let config = SshConfig::default().home_dir(home).parse(&mut file, rules).ok()?;
    let patterns = config.get_hosts().iter().flat_map(|host| &host.pattern);
    let concrete = patterns.filter(|clause| !clause.negated && Host::new(&clause.pattern).is_ok());
    let mut names: Vec<String> = concrete.map(|clause| clause.pattern.clone()).collect();
    names.sort();
    names.dedup();
    Some(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_suggestions_are_the_concrete_hosts_of_the_config_and_its_includes() {
        let home = tempfile::tempdir().unwrap();
        let write = |name, text| std::fs::write(home.path().join(".ssh").join(name), text).unwrap();
        assert_eq!(configured_hosts(home.path()), None);
        std::fs::create_dir(home.path().join(".ssh")).unwrap();
        write("work", "Host build box\n  ProxyJump gate\n  UseKeychain yes\n");
        write("config", "Include work\nHost box *.lan !old pi?\n  User me\nMatch host x\n  Port 2\nHost=nas\nHost *\n");
        assert_eq!(configured_hosts(home.path()).unwrap(), ["box", "build", "nas"]);
    }
}
