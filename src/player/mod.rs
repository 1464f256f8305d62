//! Drawing a variant's frames. `run`, `render`, `view` and the tests all draw through [`Player`].

mod turn;

use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Instant;

use glam::{UVec2, Vec4};
use image::RgbaImage;

use crate::experiment::{Case, Variant};
use crate::gpu::{Access, Commands, Finished, Gpu, Instruments, Shaders};
use crate::scene::model::texels::encode_srgb;
use crate::scene::{BACKGROUND, Camera, CameraPath, Frame, Moment, OverdrawLegend, Stage, Target, View};
use crate::study::{Bill, Cache, Loaded, SwitchUse, Technique};
use crate::{Result, profile};

/// A device, and the one-time work that scenes on it share.
#[derive(Clone)]
pub struct Lab {
    /// The device.
    pub gpu: Gpu,
    cache: Rc<Cache>,
}

impl Lab {
    /// A lab on `gpu`.
    pub fn new(gpu: &Gpu) -> Self {
        Self { gpu: gpu.clone(), cache: Rc::default() }
    }

    /// Loads a case's scene.
    pub fn load(&self, case: &Case) -> Result<Scene> {
        let _zone = profile::zone("load");

        let (loaded, bill) =
            self.cache.bill(&self.gpu, &case.shaders, case.measure.size(), None, |setup| {
                (case.study.load)(&case.scene, setup)
            })?;
        Ok(Scene { case: Rc::new(case.clone()), loaded, bill, lab: self.clone() })
    }

    /// Frees the shared work that no living scene or player uses.
    pub fn forget_unused(&self) {
        self.cache.forget_unused();
    }

    /// Forgets the shared work that holds device memory, so that it is made again, somewhere else.
    pub(crate) fn forget_device_memory(&self) {
        self.cache.forget_device_memory();
    }
}

/// A case's loaded scene.
#[derive(Clone)]
pub struct Scene {
    /// The case.
    pub case: Rc<Case>,
    loaded: Rc<dyn Loaded>,
    bill: Bill,
    lab: Lab,
}

impl Scene {
    /// Where the scene is.
    pub fn stage(&self) -> Stage {
        self.loaded.stage()
    }

    /// The case's camera at a moment.
    pub fn camera(&self, moment: impl Into<Moment>) -> Camera {
        self.camera_on(&self.case.camera, moment.into())
    }

    /// The camera of any other path at a moment.
    pub(crate) fn camera_on(&self, path: &CameraPath, moment: Moment) -> Camera {
        self.loaded.camera(path, moment)
    }

    pub(crate) fn holds_device_memory(&self) -> bool {
        self.bill.holds_device_memory()
    }

    /// What the study says of a variant's switches.
    pub fn switch_use(&self, variant: &Variant) -> Result<SwitchUse> {
        (self.case.study.switch_use)(&variant.switches, &self.lab.gpu)
    }

    /// Prepares a variant, at the case's size.
    pub fn player(&self, variant: &Variant) -> Result<Player> {
        self.player_for(variant, self.case.measure.size(), None)
    }

    /// Prepares a variant for a target of any size, perhaps with a debug view.
    pub fn player_for(&self, variant: &Variant, size: UVec2, debug_view: Option<&str>) -> Result<Player> {
        let _zone = profile::zone("prepare");
        let Lab { gpu, cache } = &self.lab;
        let show_overdraw = debug_view == Some("overdraw");
        let mut shaders = Shaders { show_overdraw, ..variant.shaders.clone() };
        if let Some(name) = debug_view {
            shaders.defines = shaders.defines.flag(&format!("DEBUG_{}", name.to_uppercase()), true);
        }
        let background = if show_overdraw { Vec4::ZERO } else { BACKGROUND };
        let target = Target { background, ..Target::new(gpu, &variant.name, size)? };
        let (technique, bill) = cache.bill(gpu, &shaders, size, debug_view, |setup| {
            self.loaded.clone().prepare(&variant.switches, setup)
        })?;
        Ok(Player {
            running: VecDeque::new(),
            idle: (0..self.case.measure.in_flight)
                .map(|_| Commands::new(gpu, &variant.name))
                .collect::<Result<_>>()?,
            variant: variant.clone(),
            technique,
            legend: show_overdraw.then(|| OverdrawLegend::new(gpu)).transpose()?,
            has_used_target: false,
            target,
            shaders,
            bill,
            scene: self.clone(),
        })
    }
}

/// A frame that has been drawn.
#[derive(Clone, Debug)]
pub struct Drawn {
    /// Its number.
    pub number: u32,
    /// From the start of its CPU work to its fence, or with several frames in flight from the fence before.
    pub frame_ms: f64,
    /// Update, upload, recording and submission.
    pub cpu_ms: f64,
    /// What its commands measured.
    pub measured: Finished,
}

impl Drawn {
    /// A counter, if the frame has it.
    pub fn count(&self, name: &str) -> Option<f64> {
        self.measured.counts.iter().find(|(known, _)| *known == name).map(|(_, count)| *count)
    }
}

struct Running {
    commands: Commands,
    number: u32,
    started: Instant,
    cpu_ms: f64,
}

/// A prepared variant, with a target to draw into.
pub struct Player {
    // Commands wait for the device as they drop, so they come before all that it may be using.
    running: VecDeque<Running>,
    idle: VecDeque<Commands>,
    /// The variant.
    pub variant: Variant,
    /// What the last frame was drawn into.
    pub target: Target,
    /// Its shaders, which know the sources that they have read.
    pub shaders: Shaders,
    technique: Box<dyn Technique>,
    legend: Option<OverdrawLegend>,
    has_used_target: bool,
    bill: Bill,
    scene: Scene,
}

fn ms_between(start: Instant, end: Instant) -> f64 {
    (end - start).as_secs_f64() * 1e3
}

impl Player {
    /// The whole picture of the case's camera at a moment.
    pub fn view(&self, moment: impl Into<Moment>) -> View {
        View::new(self.scene.camera(moment), self.target.size())
    }

    /// Draws one frame, and waits for it.
    pub fn draw(&mut self, number: u32, view: View, instruments: Instruments) -> Result<Drawn> {
        self.submit(number, view, instruments)?;
        self.finish_oldest()
    }

    fn submit(&mut self, number: u32, view: View, instruments: Instruments) -> Result<()> {
        let case = &self.scene.case;
        let _zone = profile::zone_with_text(&self.variant.name, || {
            format!("case {}, frame {number}\n{}", case.index, case.label())
        });
        let Player { idle, technique, legend, has_used_target, target, .. } = self;
        let (started, commands) = (Instant::now(), idle.front_mut().expect("a frame is free"));
        self.scene.lab.gpu.charging(&self.bill.account, || {
            let zone = profile::zone("update");
            commands.begin(instruments)?;
            let frame = Frame::new(commands, target, view, number)?;
            drop(zone);
            let zone = profile::zone("record");
            technique.draw(&frame)?;
            *has_used_target |= frame.has_used_target();
            legend.iter().try_for_each(|legend| legend.draw(&frame))?;
            frame.clear();
            drop(zone);
            commands.submit(&[], &[])
        })?;
        let cpu_ms = ms_between(started, Instant::now());
        self.running.extend(idle.pop_front().map(|commands| Running { commands, number, started, cpu_ms }));
        Ok(())
    }

    fn finish_oldest(&mut self) -> Result<Drawn> {
        let Running { mut commands, number, started, cpu_ms } =
            self.running.pop_front().expect("a frame is running");
        let measured = commands.wait();
        self.idle.push_back(commands);
        let measured = measured?;
        let frame_ms = ms_between(started, measured.at);
        let times = [("frame_ms", frame_ms), ("cpu_ms", cpu_ms)]
            .into_iter()
            .chain(measured.gpu_ms.map(|ms| ("gpu_ms", ms)));
        profile::end_frame(times.chain(measured.counts.iter().copied()));
        Ok(Drawn { number, frame_ms, cpu_ms, measured })
    }

    /// Draws a moment after the same lead-in as a turn has, with all its counts. `crop` may turn each view into a
    /// tile, or shift it.
    pub fn pose(&mut self, moment: Moment, crop: impl Fn(View) -> View) -> Result<Drawn> {
        let lead_in = if self.technique.is_stateless() { 0 } else { self.scene.case.measure.lead_in };
        for frame in numbers_before(moment.frame, lead_in) {
            self.draw(frame, crop(self.view(Moment { frame, ..moment })), Instruments::Timers)?;
        }
        let drawn = self.draw(moment.frame, crop(self.view(moment)), Instruments::Counters)?;
        self.technique.verify(moment.frame)?;
        Ok(drawn)
    }

    /// The picture of a moment. Its alpha is the subject's coverage.
    pub fn picture(&mut self, moment: impl Into<Moment>) -> Result<RgbaImage> {
        self.pose(moment.into(), |view| view)?;
        self.read_colour()
    }

    /// Whether any frame so far has drawn into the target. Those of a study that only computes do not.
    pub(crate) fn has_used_target(&self) -> bool {
        self.has_used_target
    }

    /// The colour of the last frame. Its alpha is the subject's coverage.
    pub fn read_colour(&self) -> Result<RgbaImage> {
        let (size, mut texels) = (self.target.size(), self.target.colour.read::<[u8; 4]>(0, Access::COLOUR)?);
        if !self.technique.alpha_is_coverage() {
            let background = encode_srgb(self.target.background);
            for texel in &mut texels {
                texel[3] = if texel[..3] == background[..3] { 0 } else { 255 };
            }
        }
        Ok(RgbaImage::from_raw(size.x, size.y, texels.into_flattened()).expect("the target has this size"))
    }

    /// The depth of the last frame, row by row.
    pub fn read_depth(&self) -> Result<Vec<f32>> {
        self.target.depth.read(0, Access::DEPTH)
    }

    /// `gpu_bytes`, `prepare_ms` and what the study reported, for the scene and this variant together.
    pub fn costs(&self) -> Vec<(&'static str, f64)> {
        Bill::total(&[&self.scene.bill, &self.bill])
    }
}

/// The numbers of the `count` frames that lead up to `frame`. Before frame 0 the path is mirrored, so that the camera
/// and the scene are moving there too.
fn numbers_before(frame: u32, count: u32) -> impl Iterator<Item = u32> + Clone {
    (1..=count).rev().map(move |back| frame.abs_diff(back))
}
