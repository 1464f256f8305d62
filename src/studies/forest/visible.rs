//! Finds the trees in view on the GPU, merges the farthest into proxies, and sorts them all from the nearest.

use std::rc::Rc;

use glam::UVec2;

use super::Forest;
use super::budget::Budget;
use crate::gpu::{Access, Bind, Buffer, Commands, Defines, Memory, Pipeline, Slice, Table};
use crate::scene::Frame;
use crate::study::Setup;
use crate::{Error, Result, shader_struct};

/// Invocations in a workgroup.
pub const GROUP: u32 = 64;
/// The most trees and proxies in view: as many as one row of workgroups holds.
const MAX_INSTANCES: u64 = 65_535 * GROUP as u64;
const BUCKETS_A_BLOCK: u32 = 64;

/// The lists that `shaders/forest/work.glsl` numbers.
const INSTANCES: usize = 0;
/// The visible instances, nearest first.
pub const SORTED: usize = 1;
const LEAVES: usize = 2;
/// The chunks that tiles list their sprites in.
pub const CHUNKS: usize = 3;
const CELLS: usize = 4;
const LISTS: usize = CELLS + 16;

shader_struct! {
    struct List {
        groups: [u32; 3],
        count: u32,
    }
}

shader_struct! {
    struct Cull {
        level_size: UVec2,
        level_first: u32,
        level: u32,
        side: f32,
        merge_distance: f32,
        capacity: u32,
        queue_capacity: u32,
        nearest_squared: f32,
        middle_squared: f32,
        buckets: u32,
        range: [f32; 2],
        proxy_margin: f32,
    }
}

/// Makes the next compute pass see what the last one wrote, also as its indirect arguments.
pub fn then(commands: &Commands) {
    commands.barrier(Access::COMPUTE | Access::COPY_TO, Access::COMPUTE | Access::INDIRECT);
}

/// The packed forest on the device.
struct Packed {
    trees: Table<2>,
    cells: Table<2>,
    proxies: Table<2>,
}

/// The passes `cull` and `sort`, and their lists.
pub struct Visible {
    forest: Rc<Forest>,
    packed: Rc<Packed>,

    cull_cells: Pipeline,
    cull_leaves: Pipeline,
    cull_trees: Pipeline,
    sum_blocks: Pipeline,
    spread_starts: Pipeline,
    place: Pipeline,

    lists: Buffer,
    faults: Buffer,
    queues: Table<1>,
    leaves: Table<2>,
    unsorted: Table<4>,
    links: Table<4>,
    buckets: Table<2>,
    block_sums: Table<1>,
    starts: Table<1>,
    /// The result: an `Instance` in each texel.
    pub sorted: Table<4>,
}

impl Visible {
    /// Uploads the packed forest. With `occlusion`, cells are also tested against the `open_tiles` that are provided.
    pub fn new(forest: &Rc<Forest>, cull: bool, occlusion: bool, setup: &Setup<'_>) -> Result<Self> {
        let gpu = setup.gpu;
        let defines = Defines::new()
            .flag("CULL", cull)
            .flag("OCCLUSION", occlusion)
            .with("SPECIES", forest.species.len());
        let compute = |shader, flag, on| setup.compute(shader, &defines.clone().flag(flag, on));
        Ok(Self {
            forest: forest.clone(),
            packed: setup.shared(forest.id, |_| {
                Ok(Packed {
                    trees: Table::with_data(gpu, "trees", &forest.cells.trees)?,
                    cells: Table::with_data(gpu, "cells", &forest.cells.cells)?,
                    proxies: Table::with_data(gpu, "proxies", &forest.cells.proxies)?,
                })
            })?,
            cull_cells: compute("forest/cull_cells.comp", "LAST_LEVEL", false)?,
            cull_leaves: compute("forest/cull_cells.comp", "LAST_LEVEL", true)?,
            cull_trees: compute("forest/cull_trees.comp", "LAST_LEVEL", true)?,
            sum_blocks: compute("forest/sort_scan.comp", "SPREAD", false)?,
            spread_starts: compute("forest/sort_scan.comp", "SPREAD", true)?,
            place: compute("forest/sort_place.comp", "SPREAD", true)?,
            lists: Buffer::new(gpu, "lists", size_of::<[List; LISTS]>() as u64, Memory::Device)?,
            faults: Buffer::new(gpu, "faults", 4, Memory::Device)?,
            queues: Table::new(gpu, "queues", 0)?,
            leaves: Table::new(gpu, "leaves", 0)?,
            unsorted: Table::new(gpu, "unsorted", 0)?,
            links: Table::new(gpu, "links", 0)?,
            buckets: Table::new(gpu, "buckets", 0)?,
            block_sums: Table::new(gpu, "block sums", 0)?,
            starts: Table::new(gpu, "starts", 0)?,
            sorted: Table::new(gpu, "sorted", 0)?,
        })
    }

    /// Records the passes that fill [`Visible::sorted`], under these names. Later passes are given `Lists`, `Faults`
    /// and `sorted`.
    pub fn find(&mut self, frame: &Frame<'_>, budget: &Budget, passes: [&'static str; 2]) -> Result<()> {
        let detail = budget.detail;
        if budget.instances > MAX_INSTANCES {
            return Err(Error::unsupported(format!(
                "up to {} trees are in view, and the limit is {MAX_INSTANCES}",
                budget.instances
            ))
            .help("let distant trees merge, with `billboard = \"tiles\"` and `merge_pixels`"));
        }
        let capacity = budget.instances as u32;
        let middle =
            budget.merge_distances[0].min(detail.range[1]).max(1.1 * budget.nearest).min(budget.farthest);
        let cull = Cull {
            level_size: UVec2::ZERO,
            level_first: 0,
            level: 0,
            side: 0.0,
            merge_distance: 0.0,
            capacity,
            queue_capacity: budget.cells.max(budget.start_cells.len() as u64).max(1) as u32,
            nearest_squared: budget.nearest.powi(2),
            middle_squared: (middle.powi(2) - budget.nearest.powi(2)).max(1.0),
            buckets: (capacity / 3).clamp(1, 1 << 16).next_multiple_of(BUCKETS_A_BLOCK),
            range: detail.range,
            proxy_margin: if detail.proxies { 0.7 * detail.merge_pixels } else { -1.0 },
        };
        self.cull(&frame.pass(passes[0]), budget, cull)?;
        self.sort(&frame.pass(passes[1]), cull)?;
        frame.provide("sorted", &self.sorted.texels);
        frame.count_on_device("instances", self.length(SORTED));
        Ok(())
    }

    fn cull(&mut self, pass: &Commands, budget: &Budget, mut cull: Cull) -> Result<()> {
        let levels = &self.forest.cells.levels;
        let count = budget.start_cells.len() as u32;
        let mut lists = [List { groups: [0, 1, 1], count: 0 }; LISTS];
        lists[CELLS + budget.start_level] = List { groups: [(4 * count).div_ceil(GROUP), 1, 1], count };
        pass.write_buffer(&self.lists, &lists)?;
        pass.fill_buffer(&self.faults, 0);
        self.queues.fit(pass, 2 * cull.queue_capacity)?;
        let half = budget.start_level as u64 % 2 * u64::from(cull.queue_capacity);
        pass.write_buffer(self.queues.buffer.part(4 * half, 4 * u64::from(count)), &budget.start_cells)?;
        self.buckets.clear(pass, cull.buckets)?;
        self.leaves.fit(pass, cull.queue_capacity)?;
        for table in [&mut self.unsorted, &mut self.links, &mut self.sorted] {
            table.fit(pass, cull.capacity)?;
        }
        pass.provide("Lists", &self.lists);
        pass.provide("Faults", &self.faults);
        let resources: [(&str, &dyn Bind); _] = [
            ("trees", &self.packed.trees.texels),
            ("cells", &self.packed.cells.texels),
            ("proxies", &self.packed.proxies.texels),
            ("Queues", &self.queues.buffer),
            ("Leaves", &self.leaves.buffer),
            ("Unsorted", &self.unsorted.buffer),
            ("Links", &self.links.buffer),
            ("Buckets", &self.buckets.buffer),
        ];
        for (number, level) in levels[..budget.start_level].iter().enumerate().rev() {
            cull = Cull {
                level_size: level.size,
                level_first: level.first,
                level: number as u32,
                side: self.forest.cells.side(number),
                merge_distance: budget.merge_distances[number],
                ..cull
            };
            then(pass);
            pass.bind(if number == 0 { &self.cull_leaves } else { &self.cull_cells }, &resources)?;
            pass.push(&cull);
            pass.dispatch_indirect(self.dispatch(CELLS + number + 1));
        }
        then(pass);
        pass.bind(&self.cull_trees, &resources)?;
        pass.push(&cull);
        pass.dispatch_indirect(self.dispatch(LEAVES));
        Ok(())
    }

    fn sort(&mut self, pass: &Commands, cull: Cull) -> Result<()> {
        let blocks = cull.buckets / BUCKETS_A_BLOCK;
        self.block_sums.fit(pass, blocks)?;
        self.starts.fit(pass, cull.buckets)?;
        let resources: [(&str, &dyn Bind); _] = [
            ("bucket_texels", &self.buckets.texels),
            ("BlockSums", &self.block_sums.buffer),
            ("block_sums", &self.block_sums.texels),
            ("Starts", &self.starts.buffer),
            ("starts", &self.starts.texels),
            ("link_texels", &self.links.texels),
            ("unsorted_texels", &self.unsorted.texels),
            ("Sorted", &self.sorted.buffer),
        ];
        for scan in [&self.sum_blocks, &self.spread_starts] {
            then(pass);
            pass.bind(scan, &resources)?;
            pass.push(&cull);
            pass.dispatch_threads(blocks, GROUP);
        }
        then(pass);
        pass.bind(&self.place, &resources)?;
        pass.dispatch_indirect(self.dispatch(INSTANCES));
        Ok(())
    }

    /// The indirect dispatch that works through a list.
    pub fn dispatch(&self, list: usize) -> Slice {
        self.lists.part((list * size_of::<List>()) as u64, 12)
    }

    /// A list's length.
    pub fn length(&self, list: usize) -> Slice {
        self.lists.part((list * size_of::<List>()) as u64 + 12, 4)
    }

    /// Fails the frame if any of its passes so far could not list a tree. That is a fault, unless a list was made
    /// shorter than its budget in order to stay within a limit.
    pub fn check(&self, frame: &Frame<'_>, is_at_limit: bool) -> Result<()> {
        if is_at_limit {
            frame.unsupported_unless_zero(&self.faults, "the tiles' lists of trees overflowed their limit")
        } else {
            frame.fail_unless_zero(
                &self.faults,
                "a list of trees overflowed, so some are missing from the picture",
            )
        }
    }
}

#[test]
fn the_structs_match_their_glsl() {
    let defines = Defines::new().flag("CULL", true);
    crate::gpu::check_layout::<Cull>("forest/cull.glsl", &defines).unwrap();
    crate::gpu::check_layout::<List>("forest/work.glsl", &defines).unwrap();
}
