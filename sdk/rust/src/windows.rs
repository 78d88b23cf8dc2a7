//! Starts a daemon on Windows so that it holds on to nothing of its starter's. On Unix it lets go by itself.

use std::io;
use std::os::windows::io::AsRawHandle;

use tokio::process::{Child, Command};
use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::Threading::{CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW};

pub(crate) fn spawn_apart(command: &mut Command) -> io::Result<Child> {
    keep_standard_handles();
    let flags = CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP;
    // The starter may be in a job that ends with it, as under SSH. Not every job lets a process leave.
    match command.creation_flags(flags | CREATE_BREAKAWAY_FROM_JOB).spawn() {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => command.creation_flags(flags).spawn(),
        spawned => spawned,
    }
}

/// A child gets every handle that is marked for it, beside those that it is given. With ours, whoever reads this
/// process's output would wait for the daemon's end. `Stdio::inherit` passes copies, so it still works.
#[expect(unsafe_code, reason = "the standard library cannot unmark a handle")]
fn keep_standard_handles() {
    for handle in [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()] {
        // SAFETY: it touches no memory. It fails only for a handle that this process lacks.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
}
