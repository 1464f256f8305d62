//! `vklab view`: a window on an experiment. It knows no study by name.
//!
//! Two threads each open the device. The `studio` draws the variants exactly as `render` does, and hands over their
//! pictures. The `window` shows those with the interface, so it stays alive through a slow frame or a long bake.

mod controls;
mod graph;
mod keys;
mod painter;
mod panel;
mod pictures;
mod pilot;
mod plan;
mod saving;
mod session;
mod settings;
mod studio;
mod watch;
mod window;

use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;

use winit::event_loop::EventLoop;

use crate::experiment::Experiment;
use crate::gpu::GpuOptions;
use crate::measure::preflight;
use crate::{Error, Result};

/// What to look at.
pub(crate) struct Request<'a> {
    /// Reads the experiment afresh.
    pub open: &'a dyn Fn() -> Result<Experiment>,
    pub case: usize,
    /// The variants to start with, side by side.
    pub variants: &'a [String],
    pub frame: u32,
    pub debug_view: Option<&'a str>,
    /// Where screenshots and saved experiments go.
    pub out: PathBuf,
    pub device: GpuOptions,
}

/// Opens the window, and returns when the user has closed it.
pub(crate) fn view(request: &Request<'_>) -> Result<()> {
    let plan = plan::Plan::new((request.open)()?, request.case)?;
    let controls = controls::Controls::new(&plan, request)?;
    preflight(&plan.experiment, &[0], &controls.shown(&plan))?;
    let events = EventLoop::with_user_event().build().map_err(|cause| {
        // winit starts its message with a place in its own source.
        let cause = cause.to_string();
        Error::input(format!("cannot open a window: {}", cause.rsplit(": ").next().unwrap_or_default()))
            .help("with no display, `vklab render EXPERIMENT --out FILE.png` draws a frame into a file")
    })?;

    let ui = egui::Context::default();
    let ((orders, inbox), (outbox, news)) = (mpsc::channel(), mpsc::channel());
    let GpuOptions { device, validate, .. } = request.device.clone();
    let extensions = plan.experiment.extensions();
    thread::scope(|scope| {
        let waker = ui.clone();
        let studio = scope.spawn(move || {
            let tell = |news| {
                let _ = outbox.send(news); // The window may have closed.
                waker.request_repaint();
            };
            let outcome = studio::work(
                &GpuOptions { device, validate, extensions, surface_extensions: &[] },
                &inbox,
                &tell,
            );
            tell(studio::News::Stopped);
            outcome
        });
        let session = session::Session::new(request, plan, controls, &ui, orders, news);
        let shown = window::run(events, &ui, session, &request.device);
        studio.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(shown)
    })
}
