//! The host's memory: whether a run will fit, and a plain message if it turns out not to.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;

use sysinfo::{MemoryRefreshKind, RefreshKind};

/// Whether `bytes` more can be had, within the machine, its control group and any limit on the address space.
pub(crate) fn has_room_for(bytes: u64) -> bool {
    let wanted = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let available = sysinfo::System::new_with_specifics(wanted).map_or(u64::MAX, |system| {
        let in_group = system.cgroup_limits().map(|limits| limits.total_memory.saturating_sub(limits.rss));
        system.available_memory().min(in_group.unwrap_or(u64::MAX))
    });
    let layout = usize::try_from(bytes.max(1)).ok().and_then(|bytes| Layout::array::<u8>(bytes).ok());
    // SAFETY: the layout is not empty, and the block is freed untouched, so it never takes a page.
    let can_reserve = |layout| unsafe {
        let block = std::hint::black_box(System.alloc(layout));
        (!block.is_null()).then(|| System.dealloc(block, layout)).is_some()
    };
    bytes <= available && layout.is_some_and(can_reserve)
}

/// The system's allocator, but for exiting with status 2 and a message where Rust would abort.
pub struct ExitWhenFull;

fn or_exit(block: *mut u8) -> *mut u8 {
    if block.is_null() {
        let _ =
            std::io::stderr().write_all(b"error: not enough memory\n  help: lower the count or the size\n");
        std::process::exit(2);
    }
    block
}

// SAFETY: every call goes on to the system's allocator, under the same contract.
unsafe impl GlobalAlloc for ExitWhenFull {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        or_exit(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        or_exit(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        or_exit(unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}

/// Keeps what a frame pays for `malloc` from depending on the process's past.
///
/// glibc gives freed memory back to the system past thresholds that grow with the largest block freed so far. While they
/// are low, a driver that allocates in every frame faults its pages in again and again. These are where they end up.
pub(crate) fn steady_allocator() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: these settings may be changed at any time.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 64 << 20);
    }
}
