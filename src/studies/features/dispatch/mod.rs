//! The dispatcher: collects submissions, puts them in order, draws them in three passes, and forgets them.

mod order_view;
mod painter;
mod resident;
mod streamed;

use std::rc::Rc;

use glam::Vec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::order_view::ORDER_VIEW;
use self::order_view::OrderView;
use self::painter::Painter;
use self::resident::Resident;
use super::assets::Assets;
use super::collector::{Collector, Viewpoint};
use super::node::{Face, Light};
use super::order::Phase;
use super::storage::{Immediate, Ordered, SortedKeys, Storage};
use crate::Result;
use crate::gpu::{Gpu, Pass, Rendering, Shaders};
use crate::scene::Frame;
use crate::scene::text::GlyphAtlas;

/// Anything that has features to draw.
pub trait Submit {
    /// Submits them all, in any order.
    fn submit<S: Storage>(&self, collector: &mut Collector<S>);

    /// The time in seconds, which animates flames.
    fn time(&self) -> f32 {
        0.0
    }

    /// The light at a place, which moving blocks take.
    fn light_at(&self, _position: Vec3) -> Light {
        Light::DAY
    }
}

/// A closure will do for a few submissions.
impl<F: Fn(&mut Collector<dyn Storage + '_>)> Submit for F {
    fn submit<S: Storage>(&self, collector: &mut Collector<S>) {
        self(&mut collector.erased());
    }
}

/// Where submissions wait, which also decides who writes their vertices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StorageKind {
    /// A sorted map from order value to a list for each kind. The CPU writes the vertices.
    #[default]
    Tree,
    /// No ordering, and a draw for each node. The CPU writes the vertices.
    Unordered,
    /// One list, sorted by a packed key. The CPU writes the vertices.
    Keys,
    /// A bin for each rank, uploaded in pages of compact nodes. The GPU writes the vertices.
    Bins,
}

/// The switches.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Switches {
    /// Where submissions wait: `tree`, `unordered`, `keys`, or `bins`, which the GPU expands.
    pub storage: StorageKind,
    /// With `bins`, drop faces that look away, or that cover no pixel's centre, as they are expanded.
    pub cull_faces: bool,
}

impl Default for Switches {
    fn default() -> Self {
        Self { storage: StorageKind::Tree, cull_faces: true }
    }
}

/// The names of a dispatch's three timed passes, in order: opaque, translucent and particles.
pub type PassNames = [&'static str; 3];

/// Draws features. One dispatcher serves any number of dispatches in a frame.
pub struct Dispatcher {
    assets: Rc<Assets>,
    painter: Painter,
    backend: Backend,
    scratch: Vec<Face>,
    shows_order: bool,
}

enum Backend {
    Tree(Ordered),
    Unordered(Immediate),
    Keys(SortedKeys),
    Bins(Box<Resident>),
}

impl Dispatcher {
    /// Uploads `assets`, and the atlas of the typesetter that laid out their labels.
    pub fn new(
        gpu: &Gpu,
        shaders: &Shaders,
        switches: &Switches,
        assets: Rc<Assets>,
        glyphs: &GlyphAtlas,
    ) -> Result<Self> {
        let backend = match switches.storage {
            StorageKind::Tree => Backend::Tree(Ordered::default()),
            StorageKind::Unordered => Backend::Unordered(Immediate::default()),
            StorageKind::Keys => Backend::Keys(SortedKeys::default()),
            StorageKind::Bins => Backend::Bins(Box::new(Resident::new(gpu, shaders, switches, &assets)?)),
        };
        let painter = Painter::new(gpu, shaders, &assets, glyphs)?;
        Ok(Self {
            assets,
            painter,
            backend,
            scratch: Vec::new(),
            shows_order: shaders.defines.names().any(|name| name == "DEBUG_FEATURE_ORDER"),
        })
    }

    /// Draws all that `features` submits over what `frame` holds. Nothing carries over to the next dispatch.
    pub fn dispatch(&mut self, frame: &Frame<'_>, passes: PassNames, features: &impl Submit) -> Result<()> {
        let camera = frame.view.camera;
        let viewpoint = &Viewpoint {
            eye: camera.position,
            right: camera.right(),
            up: camera.up,
            time: features.time(),
            light_at: &|position| features.light_at(position),
        };
        let Self { assets, painter, backend, scratch, shows_order } = self;
        let context =
            &mut Context { frame, passes, viewpoint, assets, painter, scratch, shows_order: *shows_order };
        match backend {
            Backend::Tree(queue) => streamed::dispatch(queue, context, features),
            Backend::Unordered(queue) => streamed::dispatch(queue, context, features),
            Backend::Keys(queue) => streamed::dispatch(queue, context, features),
            Backend::Bins(resident) => resident.dispatch(context, features),
        }
    }
}

/// What both ways of drawing need in one dispatch.
struct Context<'a> {
    frame: &'a Frame<'a>,
    passes: PassNames,
    viewpoint: &'a Viewpoint<'a>,
    assets: &'a Assets,
    painter: &'a Painter,
    scratch: &'a mut Vec<Face>,
    shows_order: bool,
}

impl<'a> Context<'a> {
    fn collect(&mut self, storage: &mut impl Storage, features: &impl Submit) {
        let _zone = self.frame.zone("submit");
        if self.shows_order {
            features.submit(&mut Collector::new(
                &mut OrderView(storage),
                self.assets,
                self.viewpoint,
                self.scratch,
            ));
        } else {
            features.submit(&mut Collector::new(storage, self.assets, self.viewpoint, self.scratch));
        }
    }

    fn pass(&self, phase: Phase) -> Pass<'a> {
        self.frame.pass(self.passes[phase as usize])
    }

    /// Begins drawing into the frame, inside a pass.
    fn render(&self) -> Rendering<'a> {
        let (colour, depth) = self.frame.attachments();
        self.frame.commands().render(&[colour], Some(depth))
    }
}

#[test]
fn the_shared_structs_match_their_glsl() -> Result<()> {
    use super::assets::{MeshRange, Part, Quad};
    use super::node::{Instance, Leash, Particle, Vertex};
    use crate::gpu::{Defines, check_layout};

    let checks = [
        check_layout::<Instance>,
        check_layout::<Leash>,
        check_layout::<Particle>,
        check_layout::<Vertex>,
        check_layout::<Quad>,
        check_layout::<Part>,
        check_layout::<MeshRange>,
        check_layout::<resident::Job>,
    ];
    checks.iter().try_for_each(|check| check("features/nodes.glsl", &Defines::new()))
}
