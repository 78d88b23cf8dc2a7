//! Has freed memory go back to the system. The allocators of macOS and Windows see to that themselves. That of glibc
//! keeps it, and the more so the larger the blocks that it has seen.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code)]
mod glibc {
    /// A block of this size gets a mapping of its own, which ends when the block is freed.
    const LARGE: i32 = 1 << 20;

    pub fn keep_little() {
        // SAFETY: It takes no pointer, and sets a number under the allocator's own lock.
        unsafe { libc::mallopt(libc::M_MMAP_THRESHOLD, LARGE) };
    }

    pub fn give_back() {
        // SAFETY: It takes no pointer, and releases only pages that hold nothing.
        unsafe { libc::malloc_trim(0) };
    }
}

/// Call it once, at the start.
pub fn keep_little() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    glibc::keep_little();
}

/// Call it after many small blocks were freed.
pub fn give_back() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    glibc::give_back();
}
