//! Tracy. Until [`start`] is called there is no socket and no thread, and a zone costs one atomic load.

use std::collections::HashMap;
use std::panic::Location;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use tracy_client::{Client, GpuContext, GpuContextType, PlotName, Span, sys};

/// The version of Tracy that the pinned client speaks to.
pub const TRACY_VERSION: &str = "0.14.0";

/// Starts serving the profile on loopback. Nothing is recorded while no profiler is connected.
pub fn start() {
    Client::start();
}

/// Whether the profile is being served.
pub fn is_on() -> bool {
    Client::is_running()
}

/// Blocks until a profiler has connected.
pub fn wait_for_profiler() {
    while connected().is_none() {
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Lets a connected profiler fetch all that is still queued, and ends the process.
pub(crate) fn flush_and_exit(status: u8) -> ! {
    if connected().is_some() {
        // SAFETY: the client is running, callers have joined their threads, and nothing follows but the exit.
        unsafe { sys::___tracy_shutdown_profiler() };
    }
    std::process::exit(status.into())
}

fn connected() -> Option<Client> {
    Client::running().filter(|_| Client::is_connected())
}

/// Opens a CPU zone, which closes when the result is dropped.
#[track_caller]
#[must_use]
pub fn zone(name: &str) -> Option<Span> {
    let caller = Location::caller();
    Some(connected()?.span_alloc(Some(name), "", caller.file(), caller.line(), 0))
}

/// The same, with a text that is only made if a profiler is listening.
#[track_caller]
#[must_use]
pub fn zone_with_text(name: &str, text: impl FnOnce() -> String) -> Option<Span> {
    zone(name).inspect(|span| span.emit_text(&clipped(text())))
}

/// Puts a message on the time line.
pub fn message(text: impl FnOnce() -> String) {
    if let Some(client) = connected() {
        client.message(&clipped(text()), 0);
    }
}

/// Tracy takes strings of under 64 KiB.
fn clipped(mut text: String) -> String {
    text.truncate(text.floor_char_boundary(1000));
    text
}

/// Marks the end of a frame, and plots its values.
pub(crate) fn end_frame(values: impl Iterator<Item = (&'static str, f64)>) {
    // Tracy knows a plot by the address of its name.
    static NAMES: LazyLock<Mutex<HashMap<&str, PlotName>>> = LazyLock::new(Mutex::default);
    let Some(client) = connected() else { return };
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    for (name, value) in values {
        client.plot(*names.entry(name).or_insert_with(|| PlotName::new_leak(name.into())), value);
    }
    client.frame_mark();
}

/// An allocation in Tracy's `GPU memory` pool, until it is dropped.
pub(crate) struct GpuAllocation(usize);

static GPU_POOL: &std::ffi::CStr = c"GPU memory";

impl GpuAllocation {
    pub fn new(bytes: u64) -> Option<Self> {
        // Device memory has no address, so allocations are laid end to end in an imaginary one.
        static NEXT: AtomicUsize = AtomicUsize::new(1 << 12);
        connected()?;
        let address = NEXT.fetch_add(bytes as usize, Ordering::Relaxed);
        // SAFETY: the client is running, the name is static, and the address is only a label.
        unsafe {
            sys::___tracy_emit_memory_alloc_named(
                std::ptr::without_provenance(address),
                bytes as usize,
                GPU_POOL.as_ptr(),
            )
        };
        Some(Self(address))
    }
}

impl Drop for GpuAllocation {
    fn drop(&mut self) {
        // SAFETY: as above. A profiler that connected after the allocation ignores this.
        unsafe {
            sys::___tracy_emit_memory_free_named(std::ptr::without_provenance(self.0), GPU_POOL.as_ptr())
        };
    }
}

/// A device's row of the time line.
#[derive(Default)]
pub(crate) struct GpuTimeline {
    /// With when its clock was last set against the CPU's.
    context: Option<(GpuContext, Instant)>,
    next_query: u16,
}

impl GpuTimeline {
    /// Adds the passes of a finished submission, as names and ticks. `now` reads the device's clock.
    ///
    /// Each zone is sent whole, after the fact. Half a zone, left by a profiler that connects or leaves in the middle
    /// of a frame, would crash the profiler.
    pub fn add(
        &mut self,
        device: &str,
        period: f32,
        now: impl Fn() -> u64,
        passes: impl Iterator<Item = (&'static str, [u64; 2])>,
    ) {
        let Some(client) = connected() else { return };
        if self.context.is_none() {
            let context = client.new_gpu_context(Some(device), GpuContextType::Vulkan, now() as i64, period);
            self.context = context.ok().map(|context| (context, Instant::now()));
        }
        let Some((context, aligned)) = &mut self.context else { return };
        if aligned.elapsed() > Duration::from_millis(250) {
            context.sync_gpu_time(now() as i64);
            *aligned = Instant::now();
        }
        for (name, [start, end]) in passes {
            let query = self.next_query;
            self.next_query = query.wrapping_add(2);
            context.begin_span_alloc(name, "", "", 0, query);
            context.end_span(query + 1);
            context.upload_gpu_timestamp(query, start as i64);
            context.upload_gpu_timestamp(query + 1, end as i64);
        }
    }
}

#[test]
fn the_printed_version_is_that_of_the_only_client() {
    let lock: toml::Table = include_str!("../Cargo.lock").parse().unwrap();
    let packages = lock["package"].as_array().unwrap().iter();
    let clients = packages.filter(|package| package["name"].as_str() == Some("tracy-client-sys"));
    let versions: Vec<_> = clients.filter_map(|package| package["version"].as_str()).collect();
    assert_eq!((&versions[..], TRACY_VERSION), (&["0.29.0"][..], "0.14.0"));
}
