//! Who listens on which TCP port, and who connects from one, as Linux's `/proc` tells. Elsewhere it finds nobody. It
//! connects to nothing.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use crate::io::files;
use crate::io::procfs::{self, process, read};

/// The state of a listening socket in the kernel's tables.
const LISTEN: &str = "0A";
const MOST_PROCESSES: usize = 2000;

struct Row {
    port: u16,
    listens: bool,
    /// What a process's list of open files calls it.
    name: PathBuf,
}

/// The ports that are listened on at the person's own side, where the daemon runs.
pub fn outside() -> BTreeSet<u16> {
    sockets(&process("self")).into_iter().filter(|row| row.listens).map(|row| row.port).collect()
}

/// The ports that a process or one below it listens on.
pub fn of_process(top: u32) -> BTreeSet<u16> {
    held(top, |row| row.listens)
}

/// Whether a process or one below it has the connection that comes from this port.
pub fn connects_from(top: u32, port: u16) -> bool {
    !held(top, |row| !row.listens && row.port == port).is_empty()
}

fn held(top: u32, is_meant: impl Fn(&Row) -> bool) -> BTreeSet<u16> {
    let meant: Vec<Row> = sockets(&process(top)).into_iter().filter(is_meant).collect();
    if meant.is_empty() {
        return BTreeSet::new();
    }
    let open_files = procfs::tree(process(top)).take(MOST_PROCESSES).flat_map(|it| files::list(&it.join("fd")));
    let names: HashSet<PathBuf> = open_files.filter_map(|file| file.read_link().ok()).collect();
    meant.into_iter().filter(|row| names.contains(&row.name)).map(|row| row.port).collect()
}

/// Each socket in a process's network.
fn sockets(process: &Path) -> Vec<Row> {
    let tables = read(&process.join("net/tcp")) + &read(&process.join("net/tcp6"));
    let socket = |row: &str| {
        let [_, address, _, state, _, _, _, _, _, inode, ..] = row.split_whitespace().collect::<Vec<_>>()[..] else {
            return None;
        };
        let port = u16::from_str_radix(address.rsplit_once(':')?.1, 16).ok()?;
        Some(Row { port, listens: state == LISTEN, name: format!("socket:[{inode}]").into() })
    };
    tables.lines().filter_map(socket).collect()
}
