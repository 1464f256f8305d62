//! A buffer that one pass writes as storage and the next reads as texels.

use bytemuck::NoUninit;

use super::{Buffer, Commands, Gpu, Memory, TexelView, vk};
use crate::Result;

/// A buffer of texels, each of `WORDS` unsigned words.
///
/// Texels reach past `maxStorageBufferRange`. lavapipe also gathers them a vector at a time, where it reads a storage
/// buffer lane by lane.
pub struct Table<const WORDS: usize> {
    name: &'static str,
    /// For a storage block, a fill or a copy.
    pub buffer: Buffer,
    /// For a `usamplerBuffer`.
    pub texels: TexelView,
}

impl<const WORDS: usize> Table<WORDS> {
    const TEXEL_BYTES: u64 = 4 * WORDS as u64;
    const FORMAT: vk::Format = match WORDS {
        1 => vk::Format::R32_UINT,
        2 => vk::Format::R32G32_UINT,
        4 => vk::Format::R32G32B32A32_UINT,
        _ => panic!("no texel has this many words"),
    };

    /// A table with undefined contents.
    pub fn new(gpu: &Gpu, name: &'static str, length: u64) -> Result<Self> {
        let buffer = Buffer::new(gpu, name, length.max(1) * Self::TEXEL_BYTES, Memory::Device)?;
        Ok(Self { name, texels: TexelView::new(gpu, name, &buffer, Self::FORMAT, length)?, buffer })
    }

    /// A table that holds `data`.
    pub fn with_data<T: NoUninit>(gpu: &Gpu, name: &'static str, data: &[T]) -> Result<Self> {
        let table = Self::new(gpu, name, size_of_val(data) as u64 / Self::TEXEL_BYTES)?;
        table.buffer.write(0, data)?;
        Ok(table)
    }

    /// Makes room for `length` texels. If it has to grow, what it held is lost.
    pub fn fit(&mut self, commands: &Commands, length: u32) -> Result<()> {
        let length = u64::from(length);
        if length * Self::TEXEL_BYTES > self.buffer.size() {
            let larger = Self::new(commands.gpu(), self.name, length + length / 16)?;
            commands.keep_alive(std::mem::replace(self, larger));
        }
        Ok(())
    }

    /// Makes room for `length` texels, and fills them with zeros.
    pub fn clear(&mut self, commands: &Commands, length: u32) -> Result<()> {
        self.fit(commands, length)?;
        commands.fill_buffer(self.buffer.part(0, u64::from(length.max(1)) * Self::TEXEL_BYTES), 0);
        Ok(())
    }
}
