//! What the program in a terminal's foreground is doing, as Linux's `/proc` tells. Elsewhere it finds nothing.
#![cfg_attr(windows, expect(dead_code, reason = "Windows has no terminals"))]

use std::path::{Path, PathBuf};

use crate::io::procfs::{self, process, read};

const MOST_PROCESSES: usize = 64;
#[cfg(target_os = "linux")]
const READ: libc::c_long = libc::SYS_read;
#[cfg(not(target_os = "linux"))]
const READ: i64 = -1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Activity {
    /// It sleeps or waits for several things at once, or the system does not tell.
    Unknown,
    Working,
    /// It waits for its terminal and nothing else.
    Reading,
}

/// Of a process and those below it.
pub fn activity(leader: i32) -> Activity {
    let threads = procfs::tree(process(leader)).take(MOST_PROCESSES).flat_map(|it| procfs::threads(&it));
    threads.map(|thread| of_thread(&thread)).max().unwrap_or(Activity::Unknown)
}

/// The names of a process's children that are still running.
pub fn children(parent: u32) -> Vec<String> {
    let name = |child: PathBuf| {
        let stat = read(&child.join("stat"));
        let (name, rest) = stat.split_once(" (")?.1.rsplit_once(") ")?;
        (!rest.starts_with('Z')).then(|| name.to_owned())
    };
    procfs::children(&process(parent)).into_iter().take(MOST_PROCESSES).filter_map(name).collect()
}

pub fn folder(leader: i32) -> Option<PathBuf> {
    process(leader).join("cwd").read_link().ok()
}

fn of_thread(thread: &Path) -> Activity {
    // The state follows the program's name, which may hold anything.
    if read(&thread.join("stat")).rsplit_once(") ").is_some_and(|(_, rest)| rest.starts_with(['R', 'D'])) {
        return Activity::Working;
    }
    let call = read(&thread.join("syscall"));
    let descriptor = call.strip_prefix(&format!("{READ} 0x")).and_then(|rest| rest.split(' ').next());
    let descriptor = descriptor.and_then(|digits| u32::from_str_radix(digits, 16).ok());
    let file = descriptor.and_then(|number| thread.join(format!("fd/{number}")).read_link().ok());
    let is_terminal = file.is_some_and(|file| file.starts_with("/dev/pts") || file == Path::new("/dev/tty"));
    if is_terminal { Activity::Reading } else { Activity::Unknown }
}
