//! Has freed memory go back to the system. The allocators of macOS and Windows see to that themselves. That of glibc
//! keeps it, and the more so the larger the blocks that it has seen.

#![allow(unsafe_code, reason = "glibc's allocator can be tuned in no other way")]

/// Gives each block of a mebibyte or more a mapping of its own, which ends when the block is freed. Call it once, at
/// the start.
pub fn keep_little() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: It takes no pointer, and sets a number under the allocator's own lock.
    let _ = unsafe { libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20) };
}

/// Call it after many small blocks were freed.
pub fn give_back() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: It takes no pointer, and releases only pages that hold nothing.
    let _ = unsafe { libc::malloc_trim(0) };
}
