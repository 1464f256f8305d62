//! Submit and sort, in nanoseconds a node, beside bgfx: `cargo bench --features bgfx --bench submit`.
//!
//! Every contestant gets the same draws, each a transform, a material and a depth, and takes its turn in each
//! round. bgfx runs on one thread with its no-op renderer. That renderer never calls `Frame::sort`, so bgfx's
//! time is that of submitting alone, while ours includes sorting.

use std::hint::black_box;
use std::time::Instant;

use bgfx_rs::static_lib as bgfx;
use comfy_table::{Table, presets};
use glam::{Mat4, Vec2, Vec3};
use image::RgbaImage;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;
use statrs::statistics::{Data, Median};
use vklab::studies::features::*;
use vklab::{Error, Result};

const MATERIALS: usize = 8;
const WARM_UP: usize = 5;
const BGFX_MAX_DRAWS: usize = 65_535;
const VIEWPOINT: Viewpoint =
    Viewpoint { eye: Vec3::ZERO, right: Vec3::X, up: Vec3::Y, time: 0.0, light_at: &|_| Light::DAY };

struct Draw {
    pose: PoseStack,
    /// The first `MATERIALS` are opaque, and the rest translucent.
    material: usize,
}

fn draws(count: usize, translucent: f64) -> Vec<Draw> {
    let mut random = Pcg32::seed_from_u64(1);
    let draw = |_| Draw {
        pose: PoseStack::facing(
            Vec3::from(random.random::<[f32; 3]>()) * 200.0,
            Vec2::from_angle(random.random()),
        ),
        material: random.random_range(0..MATERIALS)
            + MATERIALS * usize::from(random.random_bool(translucent)),
    };
    (0..count).map(draw).collect()
}

struct Ours {
    assets: Assets,
    materials: Vec<Material>,
    mesh: Mesh,
}

impl Ours {
    fn new() -> Result<Self> {
        let (mut assets, texture) = (Assets::new()?, RgbaImage::new(64, 64));
        let add = |index| {
            if index < MATERIALS { assets.add_opaque(&texture) } else { assets.add_translucent(&texture) }
        };
        let materials = (0..2 * MATERIALS).map(add).collect::<Result<_>>()?;
        Ok(Self { mesh: assets.add_mesh(&Quad::cuboid(Vec3::ZERO, Vec3::ONE, [0; 3]))?, materials, assets })
    }

    fn submit(&self, storage: &mut impl Storage, draws: &[Draw]) {
        let mut scratch = Vec::new();
        let mut collector = Collector::new(storage, &self.assets, &VIEWPOINT, &mut scratch);
        for draw in draws {
            collector.model(&draw.pose, self.mesh, Angles::default(), self.materials[draw.material]);
        }
    }

    fn queue(&self, queue: &mut impl Queue, draws: &[Draw]) {
        self.submit(queue, draws);
        queue.sort();
        black_box(queue).clear();
    }

    /// Pages go to ordinary memory in place of a device's, as with the no-op renderer.
    fn bins(&self, bins: &mut Bins, memory: &mut Vec<u8>, draws: &[Draw]) {
        memory.clear();
        let mut upload = |page: &[u8]| {
            memory.extend_from_slice(page);
            Ok((memory.len() - page.len()) as u64)
        };
        let mut binner = Binner::new(bins, &self.assets, &mut upload);
        self.submit(&mut binner, draws);
        let pages = binner.finish().expect("there is one order value");
        assert_eq!(pages.iter().map(|page| page.count as usize).sum::<usize>(), draws.len());
        black_box(memory);
    }
}

/// Starts bgfx, with view 0 sorted by program and view 1 from far to near, and makes a program for each material.
fn start_bgfx() -> Result<Vec<bgfx::Program>> {
    // Asking for a frame before `init` keeps rendering on this thread, so that no frame waits for another.
    bgfx::render_frame(0);
    let mut init = bgfx::Init::new();
    init.type_r = bgfx::RendererType::Noop;
    if !bgfx::init(&init) {
        return Err(Error::failed("bgfx did not start"));
    }
    bgfx::set_view_mode(1, bgfx::ViewMode::DepthDescending);
    // The header of a shader of version 11: two hashes that link the stages, and no uniforms.
    let shader = |magic: &[u8; 4], link: u8| {
        bgfx::create_shader(&bgfx::Memory::copy(&[&magic[..], &[link; 8], &[0; 2]].concat()))
    };
    let program = |link| bgfx::create_program(&shader(b"VSH\x0b", link), &shader(b"FSH\x0b", link), false);
    Ok((0..2 * MATERIALS as u8).map(program).collect())
}

fn submit_to_bgfx(programs: &[bgfx::Program], draws: &[Draw]) {
    for draw in draws {
        let depth = draw.pose.position().distance_squared(VIEWPOINT.eye).to_bits();
        bgfx::set_transform(Mat4::from(*draw.pose.top()).as_ref(), 1);
        bgfx::set_vertex_count(36);
        let view = (draw.material / MATERIALS) as u16;
        bgfx::submit(view, &programs[draw.material], bgfx::SubmitArgs { depth, ..Default::default() });
    }
    bgfx::frame(false);
}

/// Each contestant's median nanoseconds a node.
fn race(nodes: usize, contestants: &mut [&mut dyn FnMut()]) -> Vec<f64> {
    let mut times = vec![Vec::new(); contestants.len()];
    for _ in 0..WARM_UP + (10_000_000 / nodes).clamp(15, 300) {
        for (run, times) in contestants.iter_mut().zip(&mut times) {
            let start = Instant::now();
            run();
            times.push(start.elapsed().as_secs_f64() * 1e9 / nodes as f64);
        }
    }
    times.into_iter().map(|mut times| Data::new(times.split_off(WARM_UP)).median()).collect()
}

fn main() -> Result<()> {
    let (ours, programs) = (Ours::new()?, start_bgfx()?);
    let mut table = Table::new();
    table.load_style(presets::ASCII_MARKDOWN);
    table.set_header(["nodes", "translucent", "ordered", "sorted_keys", "tuned", "bgfx", "tuned / bgfx"]);
    for nodes in [10_000, 65_000, 1_000_000] {
        for translucent in [0.0, 0.25, 1.0] {
            let draws = draws(nodes, translucent);
            let (mut tree, mut keys, mut bins) = (Ordered::default(), SortedKeys::default(), Bins::default());
            let mut memory = Vec::new();
            let mut contestants: [&mut dyn FnMut(); 4] = [
                &mut || ours.queue(&mut tree, &draws),
                &mut || ours.queue(&mut keys, &draws),
                &mut || ours.bins(&mut bins, &mut memory, &draws),
                &mut || submit_to_bgfx(&programs, &draws),
            ];
            let times = race(nodes, &mut contestants[..3 + usize::from(nodes <= BGFX_MAX_DRAWS)]);
            let mut row = vec![nodes.to_string(), format!("{}%", translucent * 100.0)];
            row.extend(times.iter().map(|time| format!("{time:.1}")));
            row.push(times.get(3).map_or("over its limit".into(), |bgfx| format!("{:.2}", times[2] / bgfx)));
            table.add_row(row);
        }
    }
    println!("Nanoseconds a node, to submit and sort\n\n{table}");
    drop(programs);
    bgfx::shutdown();
    Ok(())
}
