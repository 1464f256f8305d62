//! The thread that loads, prepares and draws. When a change does not work, what last worked goes on drawing.

use std::rc::Rc;
use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use glam::UVec2;
use image::RgbaImage;
use indexmap::IndexMap;

use super::pilot::Pilot;
use crate::experiment::{Case, Experiment, Variant};
use crate::gpu::{Gpu, GpuOptions, Instruments, Shaders};
use crate::measure::preflight;
use crate::player::{Drawn, Lab, Player, Scene};
use crate::scene::{Camera, View};
use crate::{Error, Result};

/// This many variants stay prepared, so that switching back to one is instant.
const MAX_SEATS: usize = 8;
/// Counting disturbs a frame's times, so only the odd frame counts.
const COUNT_EVERY: Duration = Duration::from_millis(500);

/// A request for one frame of each shown variant.
#[derive(Clone)]
pub struct Order {
    /// It has one case. A new `Arc` means that it, or a shader on disk, may have changed.
    pub experiment: Arc<Experiment>,
    pub shot: Shot,
}

/// What to draw of an experiment, and from where.
#[derive(Clone, PartialEq)]
pub struct Shot {
    pub variants: Vec<String>,
    pub debug_view: Option<&'static str>,
    pub frame: u32,
    /// In place of the path's.
    pub camera: Option<Camera>,
    pub frozen: Option<Camera>,
}

pub enum News {
    /// Slow work has begun.
    Busy(String),
    Delivered(Delivery),
    Stopped,
}

/// The answer to an order.
#[derive(Default)]
pub struct Delivery {
    /// One for each variant that could be drawn.
    pub takes: Vec<Take>,
    /// The path's camera in this frame.
    pub on_path: Option<Pilot>,
    pub errors: Vec<Error>,
}

/// One frame of one variant.
pub struct Take {
    pub variant: String,
    pub picture: RgbaImage,
    pub view: View,
    pub drawn: Drawn,
    /// The frame was there to count, so its times mean nothing.
    pub is_counted: bool,
    /// Set on the first frame after preparing: what that cost.
    pub costs: Option<Vec<(&'static str, f64)>>,
}

/// Answers orders until the window hangs up. Fails if a check did at any time, though the window only showed that.
pub fn work(options: &GpuOptions, orders: &Receiver<Order>, tell: &dyn Fn(News)) -> Result<()> {
    Gpu::scoped(options, |gpu| {
        let mut studio =
            Studio { lab: Lab::new(gpu), tell, seen: None, set: None, error: None, seats: IndexMap::new() };
        let mut failure = None;
        for order in orders {
            let delivery = studio.deliver(&order);
            failure = failure
                .or_else(|| delivery.errors.iter().find(|error| error.kind().is_failed_check()).cloned());
            tell(News::Delivered(delivery));
        }
        failure.map_or(Ok(()), Err)
    })
}

struct Studio<'a> {
    lab: Lab,
    tell: &'a dyn Fn(News),
    seen: Option<Arc<Experiment>>,
    /// The last scene that loaded, and why a later one did not.
    set: Option<Set>,
    error: Option<Error>,
    /// By variant, the one that was shown longest ago first.
    seats: IndexMap<String, Seat>,
}

#[derive(Clone)]
struct Set {
    scene: Scene,
    /// The shaders that loading read. It is one `Rc` for as long as the scene is not loaded again.
    shaders: Rc<Shaders>,
}

#[derive(Default)]
struct Seat {
    /// The last preparation that drew, and why a later one did not.
    actor: Option<Actor>,
    error: Option<Error>,
    /// What was last tried, so that a failure is not tried again in every frame.
    tried: Option<(Rc<Case>, Option<&'static str>)>,
}

struct Actor {
    player: Player,
    set_shaders: Rc<Shaders>,
    debug_view: Option<&'static str>,
    last_count: Option<Instant>,
    has_just_counted: bool,
}

impl Studio<'_> {
    fn deliver(&mut self, Order { experiment, shot }: &Order) -> Delivery {
        if !self.seen.as_ref().is_some_and(|seen| Arc::ptr_eq(seen, experiment)) {
            self.error = self.update_set(experiment, shot).err().map(|error| experiment.blame(error, None));
            self.seen = Some(experiment.clone());
        }
        let mut delivery = Delivery { errors: self.error.iter().cloned().collect(), ..Delivery::default() };
        let Some(set) = &self.set else { return delivery };
        let on_path = set.scene.camera(shot.frame);
        delivery.on_path = Some(Pilot::new(on_path, &set.scene.stage()));

        // An actor that a change has left behind follows the new camera too.
        let shot = Shot { camera: shot.camera.or(Some(on_path)), ..shot.clone() };
        for variant in shot.variants.iter().filter_map(|name| set.scene.case.variant(name).ok()) {
            let name = &variant.name;
            let mut seat = self.seats.shift_remove(name).unwrap_or_default();
            match seat.take(set, variant, &shot, self.tell).transpose() {
                Ok(take) => delivery.takes.extend(take),
                Err(error) => delivery.errors.push(error.context(format!("variant `{name}`"))),
            }
            let error = seat.error.clone().map(|error| experiment.blame(error, Some(name)));
            delivery.errors.extend(error.filter(|error| !delivery.errors.contains(error)));
            self.seats.insert(name.clone(), seat);
        }
        let is_of_this_scene = |actor: &Actor| Rc::ptr_eq(&actor.set_shaders, &set.shaders);
        self.seats.retain(|name, seat| {
            shot.variants.contains(name) || seat.actor.as_ref().is_some_and(is_of_this_scene)
        });
        self.seats.drain(..self.seats.len().saturating_sub(MAX_SEATS));
        self.lab.forget_unused();
        delivery
    }

    fn update_set(&mut self, experiment: &Experiment, shot: &Shot) -> Result<()> {
        let case = experiment.case(0)?;
        case.camera.check()?;
        if let Some(Set { scene, shaders }) = &mut self.set {
            let is_same_scene = scene.case.study.name == case.study.name && scene.case.scene == case.scene;
            if is_same_scene && shaders.agrees_with(&case.shaders) {
                scene.case = Rc::new(case);
                return Ok(());
            }
        }
        // The first experiment was checked before the window opened.
        if self.seen.is_some() {
            preflight(experiment, &[0], &shot.variants)?;
        }
        (self.tell)(News::Busy("Loading the scene".into()));
        let scene = self.lab.load(&case)?;
        self.set = Some(Set { shaders: Rc::new(scene.case.shaders.clone()), scene });
        Ok(())
    }
}

impl Seat {
    /// A frame of the newest preparation that works. Whether a frame works may depend on the camera.
    fn take(
        &mut self,
        set: &Set,
        variant: &Variant,
        shot: &Shot,
        tell: &dyn Fn(News),
    ) -> Option<Result<Take>> {
        let (case, debug_view) = (&set.scene.case, shot.debug_view);
        if !self.tried.as_ref().is_some_and(|(tried, view)| Rc::ptr_eq(tried, case) && *view == debug_view) {
            (self.tried, self.error) = (Some((case.clone(), debug_view)), None);
            if !self.actor.as_ref().is_some_and(|actor| actor.fits(set, variant, debug_view)) {
                tell(News::Busy(format!("Preparing {}", variant.name)));
                match Actor::new(set, variant, debug_view).map(|mut actor| (actor.take(shot), actor)) {
                    Err(error) => self.error = Some(error),
                    // Some faults of a shader show only when it is bound.
                    Ok((Err(error), _)) if self.actor.is_some() => self.error = Some(error),
                    Ok((take, actor)) => {
                        self.actor = Some(actor);
                        return Some(take);
                    }
                }
            }
        }
        Some(self.actor.as_mut()?.take(shot))
    }
}

impl Actor {
    fn new(set: &Set, variant: &Variant, debug_view: Option<&'static str>) -> Result<Self> {
        let case = &set.scene.case;
        (case.study.check)(&case.scene, &variant.switches)?;
        let player = set.scene.player_for(variant, case.measure.size(), debug_view)?;
        Ok(Self {
            player,
            set_shaders: set.shaders.clone(),
            debug_view,
            last_count: None,
            has_just_counted: false,
        })
    }

    fn size(&self) -> UVec2 {
        self.player.target.size()
    }

    fn fits(&self, set: &Set, variant: &Variant, debug_view: Option<&str>) -> bool {
        Rc::ptr_eq(&self.set_shaders, &set.shaders)
            && (self.debug_view, self.size()) == (debug_view, set.scene.case.measure.size())
            && self.player.variant.switches == variant.switches
            && self.player.shaders.agrees_with(&variant.shaders)
    }

    fn take(&mut self, shot: &Shot) -> Result<Take> {
        let camera = shot.camera.unwrap_or_else(|| self.player.view(shot.frame).camera);
        let view = View { cull_camera: shot.frozen.unwrap_or(camera), ..View::new(camera, self.size()) };
        let costs = self.last_count.is_none().then(|| self.player.costs());
        let is_counted =
            !self.has_just_counted && self.last_count.is_none_or(|at| at.elapsed() >= COUNT_EVERY);
        let drawn = self.player.draw(
            shot.frame,
            view,
            if is_counted { Instruments::Counters } else { Instruments::Timers },
        )?;
        self.has_just_counted = is_counted;
        if is_counted {
            self.last_count = Some(Instant::now());
        }
        Ok(Take {
            variant: self.player.variant.name.clone(),
            picture: self.player.read_colour()?,
            view,
            drawn,
            is_counted,
            costs,
        })
    }
}
