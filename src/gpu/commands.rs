//! A command buffer from `begin` to its fence, with passes, barriers and dispatches.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::ffi::CStr;
use std::ops::Deref;
use std::slice::from_ref;
use std::time::{Duration, Instant};

use ash::vk;

use super::counters::Counters;
use super::timers::Timers;
use super::upload::Arena;
use super::{Access, Descriptor, Feature, Gpu, ImageView, Owned, PassTime, Slice, Validation};
use crate::{Result, profile};

/// What a submission measures about itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Instruments {
    /// Nothing on the device.
    None,
    /// Timestamps round each pass.
    Timers,
    /// Those, pipeline statistics, and the counts that only the device knows. This disturbs the times.
    Counters,
}

/// What a finished submission measured.
#[derive(Clone, Debug)]
pub struct Finished {
    /// When its fence was seen to have signalled.
    pub at: Instant,
    /// From its first timestamp to its last, if it had any.
    pub gpu_ms: Option<f64>,
    /// Its passes, in order.
    pub passes: Vec<PassTime>,
    /// The milliseconds in each CPU zone.
    pub zones: Vec<(&'static str, f64)>,
    /// Its counters. They are whole only with [`Instruments::Counters`].
    pub counts: Vec<(&'static str, f64)>,
}

/// A command buffer with its fence, timers, counters and upload memory.
///
/// A submission starts after all earlier ones and sees what they wrote, so barriers are needed only within it.
pub struct Commands {
    raw: vk::CommandBuffer,
    pool: Owned<vk::CommandPool>,
    fence: Owned<vk::Fence>,
    timers: Timers,
    whole_scope: Option<usize>,
    is_pending: bool,
    kept: RefCell<Vec<Box<dyn Any>>>,
    pub(super) instruments: Instruments,
    pub(super) counters: Counters,
    pub(super) arena: RefCell<Arena>,
    pub(super) provided: RefCell<Vec<(&'static str, Descriptor)>>,
    pub(super) bound: Cell<(vk::Pipeline, vk::PipelineLayout)>,
    pub(super) is_rendering: Cell<bool>,
    pub(super) has_counted_draw: Cell<bool>,
}

impl Commands {
    /// A command buffer that is ready for [`Commands::begin`].
    pub fn new(gpu: &Gpu, name: &str) -> Result<Self> {
        let device = gpu.raw();
        let pool = vk::CommandPoolCreateInfo::default().queue_family_index(gpu.raw_queue().1);
        // SAFETY: each object is new. The pool frees the command buffer.
        let (pool, fence, raw) = unsafe {
            let pool =
                gpu.own(name, device.create_command_pool(&pool, None)?, ash::Device::destroy_command_pool);
            let fence =
                gpu.own(name, device.create_fence(&Default::default(), None)?, ash::Device::destroy_fence);
            let buffer =
                vk::CommandBufferAllocateInfo::default().command_pool(pool.raw()).command_buffer_count(1);
            (pool, fence, device.allocate_command_buffers(&buffer)?[0])
        };
        gpu.set_name(raw, name);
        Ok(Self {
            raw,
            pool,
            fence,
            timers: Timers::new(gpu)?,
            whole_scope: None,
            is_pending: false,
            kept: RefCell::default(),
            instruments: Instruments::None,
            counters: Counters::default(),
            arena: RefCell::default(),
            provided: RefCell::default(),
            bound: Cell::default(),
            is_rendering: Cell::new(false),
            has_counted_draw: Cell::new(false),
        })
    }

    /// Starts recording afresh, after waiting for the last submission if nobody has.
    pub fn begin(&mut self, instruments: Instruments) -> Result<()> {
        self.wait_for_fence()?;
        let once = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: the device has finished with the command buffer.
        unsafe {
            self.device().reset_command_pool(self.pool.raw(), vk::CommandPoolResetFlags::empty())?;
            self.device().begin_command_buffer(self.raw, &once)?;
        }
        self.instruments = instruments;
        self.timers.reset();
        self.counters.reset();
        self.arena.get_mut().reset();
        self.kept.get_mut().clear();
        self.provided.get_mut().clear();
        self.bound.take();
        self.has_counted_draw.set(false);

        self.barrier(Access::ANY, Access::ANY);
        self.whole_scope = self.open_timer("frame");
        if self.is_counting() {
            self.counters.begin_statistics(&self.pool.gpu, self.raw)?;
        }
        Ok(())
    }

    /// Ends recording and submits. A window passes its semaphores; everything else passes none.
    pub fn submit(&mut self, waits: &[vk::Semaphore], signals: &[vk::Semaphore]) -> Result<()> {
        let _zone = profile::zone("submit");
        self.counters.end_statistics(self.raw);
        self.close_timer(self.whole_scope);
        self.timers.copy_out(self.raw);
        self.barrier(Access::ANY, Access::HOST);

        let at_all_stages = |semaphores: &[vk::Semaphore]| -> Vec<_> {
            let info = vk::SemaphoreSubmitInfo::default().stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS);
            semaphores.iter().map(|&semaphore| info.semaphore(semaphore)).collect()
        };
        let (mut waits, signals) = (at_all_stages(waits), at_all_stages(signals));
        waits.extend(self.gpu().0.gate.wait());
        let buffers = [vk::CommandBufferSubmitInfo::default().command_buffer(self.raw)];
        let submit = vk::SubmitInfo2::default()
            .command_buffer_infos(&buffers)
            .wait_semaphore_infos(&waits)
            .signal_semaphore_infos(&signals);
        // SAFETY: the command buffer is recording.
        unsafe { self.device().end_command_buffer(self.raw) }?;
        // Invalid commands may crash the driver, and take the message that explains them along.
        self.check_validation()?;
        // SAFETY: the fence is not in use, and a `Gpu` cannot be shared between threads.
        unsafe {
            self.device().reset_fences(&[self.fence.raw()])?;
            self.device().queue_submit2(self.gpu().0.queue, &[submit], self.fence.raw())?;
        }
        self.is_pending = true;
        Ok(())
    }

    /// Waits for the submission, and returns what it measured.
    ///
    /// # Panics
    /// If nothing has been submitted since the last wait.
    pub fn wait(&mut self) -> Result<Finished> {
        assert!(self.is_pending, "nothing was submitted");
        self.wait_for_fence()?;
        let at = Instant::now();
        self.check_validation()?;
        let mut passes = self.timers.read();
        // A driver that could not take a timestamp gives 0 for it.
        let is_timed = |pass: &PassTime| !pass.ticks.contains(&0);
        let gpu_ms = self.whole_scope.map(|_| passes.remove(0)).filter(is_timed).map(|whole| whole.ms);
        passes.retain(is_timed);
        self.gpu().profile_passes(&passes);
        Ok(Finished { at, gpu_ms, passes, zones: self.counters.zones.take(), counts: self.counters.read()? })
    }

    fn wait_for_fence(&mut self) -> Result<()> {
        if self.is_pending {
            let _zone = profile::zone("wait");
            self.gpu().0.gate.open(self.device())?;
            let patience = Duration::from_secs(if self.gpu().is_software() { 1800 } else { 60 });
            // SAFETY: the fence was submitted.
            unsafe { self.device().wait_for_fences(&[self.fence.raw()], true, patience.as_nanos() as u64) }?;
            self.is_pending = false;
        }
        Ok(())
    }

    fn check_validation(&self) -> Result<()> {
        self.gpu().validation().map_or(Ok(()), Validation::check)
    }

    fn open_timer(&self, name: &'static str) -> Option<usize> {
        let is_timed = self.instruments != Instruments::None && self.gpu().has(Feature::Timestamps);
        is_timed.then(|| self.timers.open(self.raw, name)).flatten()
    }

    fn close_timer(&self, scope: Option<usize>) {
        if let Some(scope) = scope {
            self.timers.close(self.raw, scope);
        }
    }

    /// Opens a pass, which lasts until the result is dropped: a debug label, a pair of timestamps, a row of
    /// `passes.csv` and a Tracy zone. Passes do not nest, and none opens while rendering.
    #[track_caller]
    pub fn pass(&self, name: &'static str) -> Pass<'_> {
        assert!(!self.is_rendering.get(), "the pass `{name}` was opened while rendering");
        if let Some(debug_utils) = &self.gpu().0.debug_utils {
            let mut text = [0; 64];
            text[..63].iter_mut().zip(name.bytes()).for_each(|(to, from)| *to = from);
            let label = vk::DebugUtilsLabelEXT::default()
                .label_name(CStr::from_bytes_until_nul(&text).unwrap_or_default());
            // SAFETY: the command buffer is recording.
            unsafe { debug_utils.cmd_begin_debug_utils_label(self.raw, &label) };
        }
        Pass { commands: self, scope: self.open_timer(name), _zone: profile::zone(name) }
    }

    /// Makes `after` wait for `before` and see what it wrote, in every buffer and image.
    pub fn barrier(&self, before: Access, after: Access) {
        let barrier = vk::MemoryBarrier2::default()
            .src_stage_mask(before.stages)
            .src_access_mask(before.mask)
            .dst_stage_mask(after.stages)
            .dst_access_mask(after.mask);
        self.depend(&vk::DependencyInfo::default().memory_barriers(from_ref(&barrier)));
    }

    /// The same for one image, which also changes its layout.
    pub fn image_barrier(&self, view: impl Into<ImageView>, before: Access, after: Access) {
        let view = view.into();
        let barrier = vk::ImageMemoryBarrier2::default()
            .image(view.image)
            .subresource_range(view.range)
            .src_stage_mask(before.stages)
            .src_access_mask(before.mask)
            .old_layout(before.layout)
            .dst_stage_mask(after.stages)
            .dst_access_mask(after.mask)
            .new_layout(after.layout);
        self.depend(&vk::DependencyInfo::default().image_memory_barriers(from_ref(&barrier)));
    }

    /// Keeps a dispatch out of the time of the pass before it.
    fn before_dispatch(&self) {
        if self.timers.awaits_barrier.get() {
            self.depend(&vk::DependencyInfo::default());
        }
    }

    fn depend(&self, dependency: &vk::DependencyInfo<'_>) {
        self.timers.awaits_barrier.set(false);
        // SAFETY: the command buffer is recording.
        unsafe { self.device().cmd_pipeline_barrier2(self.raw, dependency) };
    }

    /// Runs this many workgroups. A device may allow no more than 65,535 in a dimension.
    pub fn dispatch(&self, [x, y, z]: [u32; 3]) {
        self.before_dispatch();
        // SAFETY: the command buffer is recording.
        unsafe { self.device().cmd_dispatch(self.raw(), x, y, z) };
    }

    /// Runs at least `threads` invocations of a one-dimensional shader, folded into rows so that any number fits.
    /// The shader finds its place with `thread_index()`, and must ignore the excess.
    pub fn dispatch_threads(&self, threads: u32, workgroup_size: u32) {
        let groups = threads.div_ceil(workgroup_size);
        let rows = groups.div_ceil(u16::MAX.into()).max(1);
        self.dispatch([groups.div_ceil(rows), rows, 1]);
    }

    /// Runs the workgroups that a `VkDispatchIndirectCommand` gives.
    pub fn dispatch_indirect(&self, arguments: impl Into<Slice>) {
        let arguments = arguments.into();
        self.before_dispatch();
        // SAFETY: the command buffer is recording.
        unsafe { self.device().cmd_dispatch_indirect(self.raw(), arguments.raw, arguments.offset) };
    }

    /// Keeps `object` until these commands, and so all earlier ones, have finished. For a buffer that was replaced.
    pub fn keep_alive(&self, object: impl Any) {
        self.kept.borrow_mut().push(Box::new(object));
    }

    /// The device.
    pub fn gpu(&self) -> &Gpu {
        &self.pool.gpu
    }

    pub(super) fn device(&self) -> &ash::Device {
        self.gpu().raw()
    }

    /// The ash handle. Asking for it tells the timers that there is work between two passes.
    pub fn raw(&self) -> vk::CommandBuffer {
        self.timers.is_stale.set(true);
        self.raw
    }
}

impl Drop for Commands {
    fn drop(&mut self) {
        // If this fails the device is lost, and its objects may be destroyed.
        let _ = self.wait_for_fence();
    }
}

/// An open pass. It records like the [`Commands`] that it came from.
#[must_use]
pub struct Pass<'a> {
    commands: &'a Commands,
    scope: Option<usize>,
    _zone: Option<tracy_client::Span>,
}

impl Deref for Pass<'_> {
    type Target = Commands;

    fn deref(&self) -> &Commands {
        self.commands
    }
}

impl<'a> Pass<'a> {
    pub(super) fn commands(&self) -> &'a Commands {
        self.commands
    }
}

impl Drop for Pass<'_> {
    fn drop(&mut self) {
        // Even a pass of barriers alone ends with a timestamp of its own.
        self.timers.is_stale.set(true);
        self.close_timer(self.scope);
        if let Some(debug_utils) = &self.gpu().0.debug_utils {
            // SAFETY: `Commands::pass` began this label.
            unsafe { debug_utils.cmd_end_debug_utils_label(self.commands.raw) };
        }
    }
}
