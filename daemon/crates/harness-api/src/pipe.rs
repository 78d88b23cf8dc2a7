//! Whose a named pipe is. Windows has one namespace of pipes for all users, so anybody may take a name first.
#![expect(unsafe_code, reason = "only the Windows API knows an object's owner")]

use std::io;
use std::os::windows::io::{AsHandle, AsRawHandle, FromRawHandle, OwnedHandle};
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::LocalFree;
use windows_sys::Win32::Security::Authorization::{GetSecurityInfo, SE_KERNEL_OBJECT};
use windows_sys::Win32::Security::{
    EqualSid, GetTokenInformation, OWNER_SECURITY_INFORMATION, PSID, TOKEN_QUERY, TokenOwner, TokenUser,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

use crate::Locations;

impl Locations {
    /// Refuses a pipe that somebody else made. A client must ask this before it writes, or it might hand its
    /// environment to another user.
    pub fn check_owner(pipe: &impl AsHandle) -> io::Result<()> {
        let mut owner = null_mut();
        let mut descriptor = null_mut();
        let pipe = pipe.as_handle().as_raw_handle();
        let wanted = OWNER_SECURITY_INFORMATION;
        let no = null_mut();
        // SAFETY: the handle is open, and each pointer is null or leads to a local.
        let code =
            unsafe { GetSecurityInfo(pipe, SE_KERNEL_OBJECT, wanted, &mut owner, null_mut(), no, no, &mut descriptor) };
        if code != 0 {
            return Err(io::Error::from_raw_os_error(code.cast_signed()));
        }
        // SAFETY: `owner` points into `descriptor`, which is this function's to free and is not used again.
        let is_own = unsafe {
            let is_own = if owner.is_null() { Ok(false) } else { is_own(owner) };
            LocalFree(descriptor);
            is_own
        };
        let cause = "the pipe belongs to another user, or to a daemon that was started as administrator";
        is_own?.then_some(()).ok_or_else(|| io::Error::new(io::ErrorKind::PermissionDenied, cause))
    }
}

/// Whether it is this process's user, or the owner of what it makes: for an elevated one, the administrators.
///
/// # Safety
/// `sid` must be valid.
unsafe fn is_own(sid: PSID) -> io::Result<bool> {
    let mut token = null_mut();
    // SAFETY: the process's own handle is always valid, and on success `token` is open and nobody else's.
    let token = unsafe {
        if OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &mut token) == 0 {
            return Err(io::Error::last_os_error());
        }
        OwnedHandle::from_raw_handle(token)
    };
    for class in [TokenUser, TokenOwner] {
        // Either answer begins with a pointer to a SID that follows it, and a SID has at most 68 bytes.
        let (mut answer, mut length): ([PSID; 32], _) = ([null_mut(); 32], 0);
        let room = size_of_val(&answer) as u32;
        // SAFETY: `answer` has `room` bytes, and stays in place while the SID in it is read.
        unsafe {
            if GetTokenInformation(token.as_raw_handle(), class, answer.as_mut_ptr().cast(), room, &mut length) == 0 {
                return Err(io::Error::last_os_error());
            }
            if EqualSid(answer[0], sid) != 0 {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
