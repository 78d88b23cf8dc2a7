//! Has freed memory go back to the system. The allocators of macOS and Windows see to that themselves. That of glibc
//! keeps it, and the more so the larger the blocks that it has seen.

#![allow(unsafe_code, reason = "glibc's allocator can be tuned in no other way")]

/// Call it once, before the first thread starts.
///
/// Each block of a mebibyte or more gets a mapping of its own, which ends when the block is freed. Threads share one
/// heap for every two cores, where glibc would make up to eight for each core, and each would keep its own free space.
/// Small blocks merge with their neighbours as soon as they are freed, or the end of a heap would never be given back.
pub fn keep_little() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: They take no pointer. One reads a number, and the others set theirs under the allocator's own lock.
    unsafe {
        let cores = libc::c_int::try_from(libc::sysconf(libc::_SC_NPROCESSORS_ONLN)).unwrap_or(1);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
        libc::mallopt(libc::M_MXFAST, 0);
        libc::mallopt(libc::M_ARENA_MAX, (cores / 2).max(1));
    }
}

/// Call it after many small blocks were freed.
pub fn give_back() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: It takes no pointer, and releases only pages that hold nothing.
    let _ = unsafe { libc::malloc_trim(0) };
}
