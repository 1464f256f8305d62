//! Timestamps round passes.

use std::cell::RefCell;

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

pub(super) struct Timers {
    pool: Owned<vk::QueryPool>,
    names: RefCell<Vec<&'static str>>,
}

impl Timers {
    pub fn new(gpu: &Gpu, name: &str) -> Result<Self> {
        let pool = query_pool(
            gpu,
            name,
            vk::QueryPoolCreateInfo::default()
                .query_type(vk::QueryType::TIMESTAMP)
                .query_count(2 * MAX_SCOPES as u32),
        )?;
        Ok(Self { pool, names: RefCell::default() })
    }

    pub fn reset(&mut self) {
        let used = self.names.get_mut().drain(..).count() as u32;
        if used > 0 {
            // SAFETY: the commands that wrote these queries have finished, or were never submitted.
            unsafe { self.pool.gpu.raw().reset_query_pool(self.pool.raw(), 0, 2 * used) };
        }
    }

    /// Writes a scope's first timestamp, and returns what [`Timers::close`] needs.
    pub fn open(&self, commands: vk::CommandBuffer, name: &'static str) -> Option<u32> {
        let mut names = self.names.borrow_mut();
        let scope = (names.len() < MAX_SCOPES).then_some(names.len() as u32)?;
        names.push(name);
        self.write(commands, 2 * scope);
        Some(scope)
    }

    pub fn close(&self, commands: vk::CommandBuffer, scope: u32) {
        self.write(commands, 2 * scope + 1);
    }

    // Both ends wait for all earlier commands. A looser stage would charge a pass for its neighbour's work.
    fn write(&self, commands: vk::CommandBuffer, query: u32) {
        let device = self.pool.gpu.raw();
        // SAFETY: the command buffer is recording, and the query was reset.
        unsafe {
            device.cmd_write_timestamp2(
                commands,
                vk::PipelineStageFlags2::ALL_COMMANDS,
                self.pool.raw(),
                query,
            )
        };
    }

    /// The scopes of the finished submission, in the order that they were opened.
    pub fn read(&self) -> Result<Vec<PassTime>> {
        let (gpu, names) = (&self.pool.gpu, self.names.borrow());
        let ticks = read_queries::<u64>(&self.pool, 2 * names.len())?;
        let (bits, period) = (gpu.0.adapter.timestamp_bits, gpu.limits().timestamp_period);
        let pairs = names.iter().zip(ticks.as_chunks().0);
        Ok(pairs
            .map(|(name, &ticks)| PassTime { name, ms: elapsed_ms(ticks, bits, period), ticks })
            .collect())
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
