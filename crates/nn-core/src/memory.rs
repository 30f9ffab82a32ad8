//! The C allocator's settings, for programs that do little else than train.
#![allow(unsafe_code)]

/// Asks glibc to keep freed blocks of moderate size for reuse. Elsewhere it does nothing.
///
/// Each epoch allocates and frees its partial sums. By default glibc hands those back to the system,
/// and touching them anew can take a third of the epoch. This affects the whole process, so it is for
/// a program's `main` to call, before it starts any thread.
pub fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: these settings only change when memory is asked of the system and given back.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 64 << 20);
    }
}
