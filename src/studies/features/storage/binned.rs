//! The tuned storage: each node goes straight to a page of GPU-visible memory that belongs to its rank.
//!
//! There is a bin for each order value, slot and grouping material, so most nodes are in order as soon as
//! they are written, and only the list of pages is sorted. Nodes that sort by distance wait in ordinary
//! memory, and go to their bins at the end.

use bytemuck::Pod;

use super::{Instance, Leash, Material, Rank, Shape, Storage, radix};
use crate::studies::features::assets::{Assets, Blend, MAX_MATERIALS, MeshRange};
use crate::studies::features::order::{Slot, Sorting};
use crate::{Error, Result};

/// The most distinct order values in one dispatch.
pub const MAX_ORDERS: usize = 1024;
/// The most elements in a page. One workgroup expands a page.
pub const PAGE_ELEMENTS: usize = 256;
/// A bin's pages start small and double, because many bins never fill a large one.
const FIRST_PAGE_ELEMENTS: usize = 16;
/// A bin for each slot, and for each material of the two slots that group by it.
const BINS_PER_ORDER: usize = Slot::COUNT + 2 * MAX_MATERIALS;
/// How many order values are found without a search.
const RECENT_ORDERS: usize = 8;

/// Gives out memory for pages.
pub trait PageSource<'m> {
    /// `size` bytes, and the address at which the GPU will find them.
    fn page(&mut self, size: usize) -> Result<(&'m mut [u8], u64)>;
}

/// What a page is an array of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Element {
    #[default]
    Instance,
    Leash,
    Particle,
    Face,
}

/// A run of elements that draw one after another.
#[derive(Clone, Copy, Debug)]
pub struct Page {
    /// The [`Rank::key`] of its bin.
    pub key: u128,
    /// Orders the pages of one bin.
    sequence: u32,
    /// Where the elements are.
    pub address: u64,
    /// What they are.
    pub element: Element,
    /// How many there are.
    pub count: u32,
    /// How many quads they make.
    pub quads: u32,
    /// The state that draws them all: `Cutout` stands in for `Solid` where the two are mixed.
    pub blend: Blend,
}

/// The page that a bin is filling.
struct Bin<'m> {
    free: &'m mut [u8],
    page: Page,
}

/// A node that waits to be sorted by distance.
struct Waiting {
    instance: Instance,
    order: i32,
    slot: Slot,
    blend: Blend,
}

/// The memory that a [`Binner`] reuses from one dispatch to the next.
#[derive(Default)]
pub struct Bins {
    /// Always empty: only its capacity is kept.
    spare_bins: Vec<Bin<'static>>,
    /// Each order value and its first bin, sorted.
    orders: Vec<(i32, usize)>,
    pages: Vec<Page>,
    waiting: Vec<Waiting>,
    /// For each waiting node, its distance's key above its index.
    distances: Vec<u64>,
    spare_distances: Vec<u64>,
}

/// The storage of one dispatch.
pub struct Binner<'a, 'm, P> {
    kept: &'a mut Bins,
    meshes: &'a [MeshRange],
    source: P,
    bins: Vec<Bin<'m>>,
    /// A cache of `orders`, indexed by the value's low bits.
    recent: [(i32, usize); RECENT_ORDERS],
    /// Submitting cannot fail, so the first failure waits here for [`Binner::finish`].
    failure: Option<Error>,
}

impl<'a, 'm, P: PageSource<'m>> Binner<'a, 'm, P> {
    /// An empty storage, whose pages come from `source`.
    pub fn new(kept: &'a mut Bins, assets: &'a Assets, source: P) -> Self {
        kept.orders.clear();
        kept.pages.clear();
        kept.waiting.clear();
        kept.distances.clear();
        // Each entry starts with an order value that would never be looked up there.
        let recent = std::array::from_fn(|entry| (entry as i32 + 1, 0));
        let bins = recycled(std::mem::take(&mut kept.spare_bins));
        Self { kept, meshes: &assets.library.meshes, source, bins, recent, failure: None }
    }

    /// Sorts, and returns the pages in drawing order.
    pub fn finish(mut self) -> Result<&'a [Page]> {
        let (waiting, mut distances) =
            (std::mem::take(&mut self.kept.waiting), std::mem::take(&mut self.kept.distances));
        radix::sort(&mut distances, &mut self.kept.spare_distances);
        for &key in &distances {
            let Waiting { instance, order, slot, blend } = &waiting[key as u32 as usize];
            self.write_instance(Rank { order: *order, slot: *slot, within: 0 }, *blend, instance);
        }
        (self.kept.waiting, self.kept.distances) = (waiting, distances);

        self.kept.pages.extend(self.bins.iter().map(|bin| bin.page).filter(|page| page.count > 0));
        self.kept.pages.sort_unstable_by_key(|page| (page.key, page.sequence));
        self.kept.spare_bins = recycled(self.bins);
        self.failure.map_or(Ok(&self.kept.pages), Err)
    }

    #[inline(always)]
    fn write_instance(&mut self, rank: Rank, blend: Blend, instance: &Instance) {
        let quads = self.meshes[usize::from(instance.look.mesh)].quad_count;
        self.write(rank, blend, Element::Instance, instance, quads);
    }

    #[inline(always)]
    fn write<T: Pod>(&mut self, rank: Rank, blend: Blend, element: Element, item: &T, quads: u32) {
        let index = self.first_bin(rank.order)
            + match rank.slot.sorting() {
                Sorting::Material => Slot::COUNT + rank.slot as usize * MAX_MATERIALS + rank.within as usize,
                _ => rank.slot as usize,
            };
        if self.bins[index].free.len() < size_of::<T>() {
            self.turn_page(index, rank, element, size_of::<T>());
        }
        let Bin { free, page } = &mut self.bins[index];
        if let Some(memory) = free.split_off_mut(..size_of::<T>()) {
            memory.copy_from_slice(bytemuck::bytes_of(item));
            page.count += 1;
            page.quads += quads;
            page.blend = page.blend.max(blend);
        }
    }

    #[inline(always)]
    fn first_bin(&mut self, order: i32) -> usize {
        let entry = order.cast_unsigned() as usize % RECENT_ORDERS;
        if self.recent[entry].0 != order {
            self.recent[entry] = (order, self.find_or_add(order));
        }
        self.recent[entry].1
    }

    #[cold]
    fn find_or_add(&mut self, order: i32) -> usize {
        let orders = &mut self.kept.orders;
        match orders.binary_search_by_key(&order, |entry| entry.0) {
            Ok(found) => orders[found].1,
            Err(_) if orders.len() == MAX_ORDERS => {
                let refusal =
                    || Error::input(format!("a dispatch has more than {MAX_ORDERS} distinct order values"));
                self.failure.get_or_insert_with(refusal);
                0
            }
            Err(place) => {
                let first = self.bins.len();
                orders.insert(place, (order, first));
                let page = Page::new(0, 0, 0, Element::Instance);
                self.bins.resize_with(first + BINS_PER_ORDER, || Bin { free: &mut [], page });
                first
            }
        }
    }

    /// Files a bin's full page, and starts its next.
    #[cold]
    fn turn_page(&mut self, index: usize, rank: Rank, element: Element, element_size: usize) {
        if self.failure.is_some() {
            return;
        }
        let full = self.bins[index].page;
        self.kept.pages.extend((full.count > 0).then_some(full));
        let capacity = (2 * full.count as usize).clamp(FIRST_PAGE_ELEMENTS, PAGE_ELEMENTS);
        match self.source.page(capacity * element_size) {
            Ok((free, address)) => {
                self.bins[index] =
                    Bin { free, page: Page::new(rank.key(), full.sequence + 1, address, element) };
            }
            Err(failure) => self.failure = Some(failure),
        }
    }
}

impl<'m, P: PageSource<'m>> Storage for Binner<'_, 'm, P> {
    #[inline(always)]
    fn push(&mut self, rank: Rank, Material { blend, .. }: Material, shape: Shape) {
        match shape {
            Shape::Mesh(&instance) if rank.slot.sorting() == Sorting::FarToNear => {
                self.kept.distances.push(u64::from(rank.within) << 32 | self.kept.waiting.len() as u64);
                self.kept.waiting.push(Waiting { instance, order: rank.order, slot: rank.slot, blend });
            }
            Shape::Mesh(instance) => self.write_instance(rank, blend, instance),
            Shape::Leash(leash) => self.write(rank, blend, Element::Leash, leash, Leash::SEGMENTS),
            Shape::Particles(all) => {
                all.iter().for_each(|one| self.write(rank, blend, Element::Particle, one, 1))
            }
            Shape::Faces(all) => all.iter().for_each(|one| self.write(rank, blend, Element::Face, one, 1)),
        }
    }
}

impl Page {
    fn new(key: u128, sequence: u32, address: u64, element: Element) -> Self {
        Self { key, sequence, address, element, count: 0, quads: 0, blend: Blend::Solid }
    }
}

/// Empties `bins` and changes their lifetime. The standard library collects in place, so the memory is kept.
fn recycled<'new>(bins: Vec<Bin>) -> Vec<Bin<'new>> {
    bins.into_iter().map_while(|_| None).collect()
}
