//! Which TCP ports are listened on, as Linux's `/proc` tells. Elsewhere it finds none. It connects to nothing.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use crate::io::files;

/// The state of a listening socket in the kernel's tables.
const LISTEN: &str = "0A";
const MOST_PROCESSES: usize = 2000;

/// The ports on the person's own side, where the daemon runs.
pub fn outside() -> BTreeSet<u16> {
    sockets(Path::new("/proc/self")).into_iter().map(|(port, _)| port).collect()
}

/// The ports of a process and of all below it.
pub fn of_process(top: u32) -> BTreeSet<u16> {
    let folder = |process: &str| Path::new("/proc").join(process);
    let listening = sockets(&folder(&top.to_string()));
    let mut open = if listening.is_empty() { Vec::new() } else { vec![folder(&top.to_string())] };
    let mut held: HashSet<PathBuf> = HashSet::new();
    for _ in 0..MOST_PROCESSES {
        let Some(process) = open.pop() else { break };
        held.extend(files::list(&process.join("fd")).iter().filter_map(|file| file.read_link().ok()));
        for thread in files::list(&process.join("task")) {
            open.extend(read(&thread.join("children")).split_whitespace().map(folder));
        }
    }
    listening.into_iter().filter(|(_, name)| held.contains(name)).map(|(port, _)| port).collect()
}

/// Each listening socket in a process's network, with the name that a process's list of open files has for it.
fn sockets(process: &Path) -> Vec<(u16, PathBuf)> {
    let tables = read(&process.join("net/tcp")) + &read(&process.join("net/tcp6"));
    let socket = |row: &str| {
        let [_, address, _, LISTEN, _, _, _, _, _, inode, ..] = row.split_whitespace().collect::<Vec<_>>()[..] else {
            return None;
        };
        Some((u16::from_str_radix(address.rsplit_once(':')?.1, 16).ok()?, format!("socket:[{inode}]").into()))
    };
    tables.lines().filter_map(socket).collect()
}

/// A process can end at any moment, and then has nothing.
fn read(file: &Path) -> String {
    std::fs::read_to_string(file).unwrap_or_default()
}
