//! Timestamps round passes.

use std::cell::{Cell, RefCell};

use ash::vk;

use super::{Gpu, Owned};
use crate::Result;

/// Scopes past this many in one submission are labelled, and not timed.
const MAX_SCOPES: usize = 256;

/// How long a pass took on the device.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PassTime {
    /// The name that the pass was opened with.
    pub name: &'static str,
    /// From its first timestamp to its second.
    pub ms: f64,
    /// Those timestamps, as the device wrote them.
    pub ticks: [u64; 2],
}

/// A timestamp makes the device drain, so scopes with no work between them share one: N passes take N + 1.
pub(super) struct Timers {
    pool: Owned<vk::QueryPool>,
    /// Each scope's name, and its first and last query.
    scopes: RefCell<Vec<(&'static str, [u32; 2])>>,
    written: Cell<u32>,
    /// Whether work has been recorded since the last timestamp.
    pub is_stale: Cell<bool>,
}

impl Timers {
    pub fn new(gpu: &Gpu, name: &str) -> Result<Self> {
        let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP);
        let pool = query_pool(gpu, name, info.query_count(2 * MAX_SCOPES as u32))?;
        Ok(Self { pool, scopes: RefCell::default(), written: Cell::new(0), is_stale: Cell::new(true) })
    }

    pub fn reset(&mut self) {
        self.scopes.get_mut().clear();
        self.is_stale.set(true);
        if let used @ 1.. = self.written.take() {
            // SAFETY: the commands that wrote these queries have finished, or were never submitted.
            unsafe { self.pool.gpu.raw().reset_query_pool(self.pool.raw(), 0, used) };
        }
    }

    /// Starts a scope, and returns what [`Timers::close`] needs.
    pub fn open(&self, commands: vk::CommandBuffer, name: &'static str) -> Option<usize> {
        let mut scopes = self.scopes.borrow_mut();
        let scope = (scopes.len() < MAX_SCOPES).then_some(scopes.len())?;
        scopes.push((name, [self.now(commands); 2]));
        Some(scope)
    }

    pub fn close(&self, commands: vk::CommandBuffer, scope: usize) {
        self.scopes.borrow_mut()[scope].1[1] = self.now(commands);
    }

    /// The query that holds the time when all work recorded so far has finished.
    fn now(&self, commands: vk::CommandBuffer) -> u32 {
        if self.is_stale.replace(false) {
            // A looser stage would charge a pass for its neighbour's work.
            let (stage, query) =
                (vk::PipelineStageFlags2::ALL_COMMANDS, self.written.replace(self.written.get() + 1));
            // SAFETY: the command buffer is recording, and the query was reset.
            unsafe { self.pool.gpu.raw().cmd_write_timestamp2(commands, stage, self.pool.raw(), query) };
        }
        self.written.get() - 1
    }

    /// The scopes of the finished submission, in the order that they were opened.
    pub fn read(&self) -> Result<Vec<PassTime>> {
        let (gpu, all) = (&self.pool.gpu, read_queries::<u64>(&self.pool, self.written.get() as usize)?);
        let (bits, period) = (gpu.0.adapter.timestamp_bits, gpu.limits().timestamp_period);
        let time = |&(name, queries): &(&'static str, [u32; 2])| {
            let ticks = queries.map(|query| all[query as usize]);
            PassTime { name, ms: elapsed_ms(ticks, bits, period), ticks }
        };
        Ok(self.scopes.borrow().iter().map(time).collect())
    }
}

/// A pool whose queries are ready for their first use.
pub(super) fn query_pool(
    gpu: &Gpu,
    name: &str,
    info: vk::QueryPoolCreateInfo<'_>,
) -> Result<Owned<vk::QueryPool>> {
    // SAFETY: the pool is new.
    unsafe {
        let pool = gpu.own(name, gpu.raw().create_query_pool(&info, None)?, ash::Device::destroy_query_pool);
        gpu.raw().reset_query_pool(pool.raw(), 0, info.query_count);
        Ok(pool)
    }
}

/// The results of the first `count` queries, each of which is one `T` of 64-bit values.
pub(super) fn read_queries<T: bytemuck::Pod>(pool: &Owned<vk::QueryPool>, count: usize) -> Result<Vec<T>> {
    let mut results = vec![T::zeroed(); count];
    if count > 0 {
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        // SAFETY: callers read only queries that a finished submission wrote.
        unsafe { pool.gpu.raw().get_query_pool_results(pool.raw(), 0, &mut results, flags) }?;
    }
    Ok(results)
}

fn elapsed_ms([start, end]: [u64; 2], valid_bits: u32, nanoseconds_a_tick: f32) -> f64 {
    let ticks = end.wrapping_sub(start) & (u64::MAX >> (64 - valid_bits));
    ticks as f64 * f64::from(nanoseconds_a_tick) / 1e6
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_counter_that_wraps_still_gives_the_elapsed_time() {
        assert_eq!(elapsed_ms([(1 << 36) - 400_000, 600_000], 36, 2.0), 2.0);
        assert_eq!(elapsed_ms([u64::MAX - 999_999, 2_000_000], 64, 1.0), 3.0);
    }
}
