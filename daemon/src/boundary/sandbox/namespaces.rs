//! The Linux namespaces that outlast one command: a session's network, and a project's layers. They belong to one user
//! namespace that bubblewrap has made, as some systems let no other program make one. Nothing but an open file holds
//! each of them, so none survives the daemon. A command enters them before bubblewrap starts and confines it.

#![expect(unsafe_code, reason = "a process with threads cannot change its namespaces, so a child does before it execs")]

use std::ffi::{CStr, CString};
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;

use rustix::fs::CWD;
use rustix::mount::{MountFlags, MountPropagationFlags, MoveMountFlags, OpenTreeFlags};
use rustix::thread::{UnshareFlags, move_into_link_name_space, unshare_unsafe};
use tokio::process::Command;

use crate::io::environment::Environment;
use crate::io::process;

/// The paths are those in a layer's folder. Without `volatile`, unmounting would sync the whole disk.
const OVERLAY: &CStr = c"lowerdir=lower,upperdir=upper,workdir=work,userxattr,volatile";

#[derive(Clone)]
pub struct Namespace(Arc<OwnedFd>);

#[derive(Clone)]
pub struct Namespaces {
    /// It is None where root runs bubblewrap without a user namespace.
    user: Option<Namespace>,
    mounts_links: bool,
}

/// What a command enters.
#[derive(Default)]
pub struct Entry {
    pub mounts: Option<Namespace>,
    pub network: Option<Namespace>,
    /// Symbolic links, each with the place where the command is to see it. It cannot remove them.
    pub links: Vec<(PathBuf, PathBuf)>,
}

impl Namespace {
    /// `kind` is a name in `/proc/PID/ns`.
    pub fn of(process: u32, kind: &str) -> io::Result<Self> {
        Ok(Self(Arc::new(File::open(format!("/proc/{process}/ns/{kind}"))?.into())))
    }

    fn join(this: &Option<Self>) -> io::Result<()> {
        this.as_ref().map_or(Ok(()), |namespace| Ok(move_into_link_name_space(namespace.0.as_fd(), None)?))
    }
}

impl Namespaces {
    /// Takes over the user namespace of a sandbox's process, and tries whether it can be used.
    pub fn adopt(sandboxed: u32) -> io::Result<Self> {
        let identity = |process: &str| Path::new("/proc").join(process).join("ns/user").metadata().map(|it| it.ino());
        let is_new = identity(&sandboxed.to_string())? != identity("self")?;
        let user = is_new.then(|| Namespace::of(sandboxed, "user")).transpose()?;
        let works = |mounts_links: bool| {
            let namespaces = Self { user: user.clone(), mounts_links };
            let mut command = shell(":");
            let attempt = move || {
                unshare(UnshareFlags::NEWNS)?;
                if mounts_links { detach_link(c"/proc/self").map(drop) } else { Ok(()) }
            };
            // SAFETY: the closure only makes system calls.
            unsafe { namespaces.inside(&mut command, attempt) };
            command.into_std().status().map(|_| namespaces)
        };
        // Linux can mount a link as this needs it from 5.12 on.
        works(true).or_else(|_| works(false))
    }

    pub fn mounts_links(&self) -> bool {
        self.mounts_links
    }

    pub fn enter(&self, command: &mut Command, Entry { mounts, network, links }: Entry) -> io::Result<()> {
        let links =
            links.iter().map(|(link, place)| Ok((text(link)?, text(place)?))).collect::<io::Result<Vec<_>>>()?;
        let enter = move || {
            Namespace::join(&network)?;
            Namespace::join(&mounts)?;
            if !links.is_empty() {
                unshare_mounts()?;
            }
            for (link, place) in &links {
                rustix::mount::move_mount(
                    detach_link(link)?,
                    c"",
                    CWD,
                    &**place,
                    MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH,
                )?;
            }
            Ok(())
        };
        // SAFETY: the closure only makes system calls.
        unsafe { self.inside(command, enter) };
        Ok(())
    }

    /// Starts the command in a network of its own, which has a loopback and nothing else.
    pub fn in_new_network(&self, command: &mut Command) {
        // SAFETY: both only make system calls.
        unsafe { self.inside(command, || unshare(UnshareFlags::NEWNET).and_then(|()| raise_loopback())) };
    }

    /// In each of the `new` folders, lays `upper` over `lower` and shows both at `merged`. Those that are `mounted`
    /// already forget what they have seen of their lower side. Gives the namespace, and for each new one whether it worked.
    pub fn overlay(
        &self,
        earlier: Option<Namespace>,
        mounted: &[PathBuf],
        new: &[PathBuf],
    ) -> io::Result<(Namespace, Vec<bool>)> {
        let texts = |folders: &[PathBuf]| folders.iter().map(|folder| text(folder)).collect::<io::Result<Vec<_>>>();
        let mounted = texts(mounted)?;
        let folders = texts(new)?;
        let mount = move || {
            if earlier.is_some() { Namespace::join(&earlier) } else { unshare_mounts() }?;
            let flags = MountFlags::NOSUID | MountFlags::NODEV;
            for folder in &mounted {
                // If this fails, the layer only stays as it was.
                rustix::process::chdir(&**folder)
                    .and_then(|()| rustix::mount::mount_remount(c"merged", flags, c""))
                    .ok();
            }
            for folder in &folders {
                let entered = rustix::process::chdir(&**folder);
                let done =
                    entered.and_then(|()| rustix::mount::mount(c"overlay", c"merged", c"overlay", flags, OVERLAY));
                rustix::io::write(rustix::stdio::stdout(), &[done.is_ok().into()])?;
            }
            Ok(())
        };
        let mut command = shell("read line");
        // SAFETY: the closure only makes system calls.
        unsafe { self.inside(&mut command, mount) };
        let mut holder = command.into_std().stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let namespace = Namespace::of(holder.id(), "mnt");
        let mut worked = vec![0; new.len()];
        let told = holder.stdout.take().map_or(Ok(()), |mut output| output.read_exact(&mut worked));
        holder.wait()?;
        told.and(namespace).map(|namespace| (namespace, worked.into_iter().map(|byte| byte == 1).collect()))
    }

    /// Has the command's process enter the user namespace and do `work`, before it runs its program.
    ///
    /// # Safety
    /// `work` runs between fork and exec, so it must neither allocate nor lock.
    unsafe fn inside(&self, command: &mut Command, work: impl Fn() -> io::Result<()> + Send + Sync + 'static) {
        let user = self.user.clone();
        // SAFETY: joining is one system call, and the caller answers for the rest.
        unsafe { command.pre_exec(move || Namespace::join(&user).and_then(|()| work())) };
    }
}

fn shell(line: &str) -> Command {
    let mut command = process::command("/bin/sh", &Environment::default());
    command.args(["-c", line]);
    command
}

fn text(path: &Path) -> io::Result<CString> {
    Ok(CString::new(path.as_os_str().as_bytes())?)
}

fn unshare(flags: UnshareFlags) -> io::Result<()> {
    // SAFETY: only unsharing the table of open files can break a program, and no caller does that.
    Ok(unsafe { unshare_unsafe(flags) }?)
}

/// What is mounted afterwards does not spread to the namespace that this one is a copy of.
fn unshare_mounts() -> io::Result<()> {
    unshare(UnshareFlags::NEWNS)?;
    Ok(rustix::mount::mount_change(c"/", MountPropagationFlags::DOWNSTREAM | MountPropagationFlags::REC)?)
}

/// Makes a mount of a link itself. It has all the flags that bubblewrap would add, which could not add them to a link.
fn detach_link(link: &CStr) -> io::Result<OwnedFd> {
    const READ_ONLY_NO_SUID_NO_DEVICES: u64 = 1 | 2 | 4;
    let flags = OpenTreeFlags::OPEN_TREE_CLONE | OpenTreeFlags::OPEN_TREE_CLOEXEC | OpenTreeFlags::AT_SYMLINK_NOFOLLOW;
    let mount = rustix::mount::open_tree(CWD, link, flags)?;
    let attributes = [READ_ONLY_NO_SUID_NO_DEVICES, 0, 0, 0];
    let file = mount.as_raw_fd();
    let size = size_of_val(&attributes);
    // SAFETY: the four numbers are the kernel's `struct mount_attr`, which it only reads.
    let done =
        unsafe { libc::syscall(libc::SYS_mount_setattr, file, c"".as_ptr(), libc::AT_EMPTY_PATH, &attributes, size) };
    if done == 0 { Ok(mount) } else { Err(io::Error::last_os_error()) }
}

/// The loopback gets a second address, as some tools take a computer with only 127.0.0.1 for one that is offline.
fn raise_loopback() -> io::Result<()> {
    let socket = rustix::net::socket(rustix::net::AddressFamily::INET, rustix::net::SocketType::DGRAM, None)?;
    let set = |name: &[u8], call, fill: fn(&mut libc::ifreq)| {
        // SAFETY: an `ifreq` holds only numbers and a pointer that is not used, and the call reads no more than it.
        let done = unsafe {
            let mut request: libc::ifreq = std::mem::zeroed();
            request.ifr_name.iter_mut().zip(name).for_each(|(to, byte)| *to = *byte as _);
            fill(&mut request);
            libc::ioctl(socket.as_raw_fd(), call, &request)
        };
        if done == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
    };
    set(b"lo", libc::SIOCSIFFLAGS as _, |request| request.ifr_ifru.ifru_flags = libc::IFF_UP as _)?;
    set(b"lo:1", libc::SIOCSIFADDR as _, |request| {
        let port_and_address = [0, 0, 127, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0];
        request.ifr_ifru.ifru_addr = libc::sockaddr { sa_family: libc::AF_INET as _, sa_data: port_and_address };
    })
}
