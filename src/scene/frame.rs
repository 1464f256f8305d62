//! One frame in the making: where it is drawn, from where, and with which commands.

use std::cell::Cell;
use std::ops::Deref;

use glam::{UVec2, Vec4};

use super::View;
use crate::Result;
use crate::gpu::{
    Access, Attachment, COLOUR_FORMAT, Commands, DEPTH_FORMAT, Gpu, Image, ImageDesc, Load, Pass, Rendering,
    Slice,
};

/// What a frame starts as: sRGB (135, 170, 215), in linear light, and covered by nothing.
pub const BACKGROUND: Vec4 = Vec4::new(0.242_281_12, 0.401_977_78, 0.679_542_5, 0.0);

/// The colour and depth that a frame is drawn into.
///
/// Alpha is how much of a pixel the study's subject covers, so sky and ground leave it 0.
pub struct Target {
    /// It rests in [`Access::COLOUR`].
    pub colour: Image,
    /// It rests in [`Access::DEPTH`].
    pub depth: Image,
    /// What the colour starts each frame as.
    pub background: Vec4,
}

impl Target {
    /// A target with undefined contents.
    pub fn new(gpu: &Gpu, name: &str, size: UVec2) -> Result<Self> {
        Ok(Self {
            colour: Image::new(gpu, &format!("{name} colour"), ImageDesc::attachment(size, COLOUR_FORMAT))?,
            depth: Image::new(gpu, &format!("{name} depth"), ImageDesc::attachment(size, DEPTH_FORMAT))?,
            background: BACKGROUND,
        })
    }

    /// Its width and height.
    pub fn size(&self) -> UVec2 {
        self.colour.desc().size
    }
}

/// A frame that is being recorded. It records like [`Commands`], and gives shaders `common/frame.glsl`.
pub struct Frame<'a> {
    /// What the scene depends on. Numbers jump, and repeat, between rounds and pictures.
    pub number: u32,
    /// The camera and its projection.
    pub view: View,
    /// Where the frame is drawn.
    pub target: &'a Target,
    commands: &'a Commands,
    uniforms: Slice,
    is_cleared: Cell<bool>,
}

impl<'a> Frame<'a> {
    /// Starts a frame, and throws away what `target` held. A technique does this only for a picture in a picture.
    pub fn new(commands: &'a Commands, target: &'a Target, view: View, number: u32) -> Result<Self> {
        let uniforms = commands.upload(&[view.uniforms(number)])?;
        commands.provide("frame", &uniforms);
        commands.image_barrier(&target.colour, Access::DISCARD, Access::COLOUR);
        commands.image_barrier(&target.depth, Access::DISCARD, Access::DEPTH);
        Ok(Self { number, view, target, commands, uniforms, is_cleared: Cell::new(false) })
    }

    /// A frame that goes on drawing over this one, from another view.
    pub fn with_view(&self, view: View) -> Result<Self> {
        self.clear();
        let uniforms = self.commands.upload(&[view.uniforms(self.number)])?;
        Ok(Self { view, uniforms, is_cleared: Cell::new(true), ..*self })
    }

    /// Opens a timed pass, for compute, for copies, or for rendering into other images.
    #[track_caller]
    pub fn pass(&self, name: &'static str) -> Pass<'a> {
        self.commands.provide("frame", &self.uniforms);
        self.commands.pass(name)
    }

    /// Opens a timed pass that draws into the target, after all that was drawn there. The first clears it.
    #[track_caller]
    pub fn render(&self, name: &'static str) -> Rendering<'a> {
        let pass = self.pass(name);
        let (colour, depth) = self.attachments();
        pass.into_rendering(&[colour], Some(depth))
    }

    /// The target's colour and depth, for a rendering scope that must begin next.
    pub fn attachments(&self) -> (Attachment, Attachment) {
        let (colour, depth) = if self.is_cleared.replace(true) {
            self.commands.barrier(Access::COLOUR | Access::DEPTH, Access::COLOUR | Access::DEPTH);
            (Load::Keep, Load::Keep)
        } else {
            (Load::Clear(self.target.background), Load::Clear(Vec4::ZERO))
        };
        (Attachment::new(&self.target.colour, colour), Attachment::new(&self.target.depth, depth))
    }

    /// Whether anything has begun to draw into the target.
    pub(crate) fn has_used_target(&self) -> bool {
        self.is_cleared.get()
    }

    /// Clears the target, unless something has been drawn into it.
    pub fn clear(&self) {
        if !self.is_cleared.get() {
            let (colour, depth) = self.attachments();
            drop(self.commands.render(&[colour], Some(depth)));
        }
    }

    /// The commands, for as long as the frame lasts.
    pub fn commands(&self) -> &'a Commands {
        self.commands
    }
}

impl Deref for Frame<'_> {
    type Target = Commands;

    fn deref(&self) -> &Commands {
        self.commands
    }
}
