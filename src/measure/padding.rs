//! Moving a copy's memory about, so that no place favours one variant throughout (Curtsinger and Berger, 2013).

use rand::RngExt;
use rand_pcg::Pcg64;

use crate::Result;
use crate::gpu::{Buffer, Gpu, Memory};

const MAX_BUFFER_BYTES: u64 = 1 << 20;
const HOST_BLOCKS: usize = 32;

/// Allocations of random sizes, which shift whatever is allocated after them.
pub(super) struct Padding {
    _buffers: [Buffer; 2],
    _host: Vec<Vec<u8>>,
}

impl Padding {
    pub fn new(gpu: &Gpu, random: &mut Pcg64) -> Result<Self> {
        let mut buffer =
            |memory| Buffer::new(gpu, "padding", random.random_range(1..MAX_BUFFER_BYTES), memory);
        let _buffers = [buffer(Memory::Device)?, buffer(Memory::Upload)?];
        // An allocator keeps each size class apart, so the sizes are spread over all the small ones.
        let block = |_| Vec::with_capacity(f64::exp2(random.random_range(4.0..16.0)) as usize);
        Ok(Self { _buffers, _host: (0..HOST_BLOCKS).map(block).collect() })
    }
}
