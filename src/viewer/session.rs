//! The viewer's state, and one frame of it: take the studio's news, show the interface, act, and order again.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, TryRecvError};
use std::time::{Duration, Instant};

use egui::{Align2, Color32, Context, Frame, Rect, RichText, Sense, Ui};
use image::RgbImage;
use image::buffer::ConvertBuffer;

use super::controls::{Action, Controls, Layout};
use super::panel::Panel;
use super::pictures::{self, Pictures};
use super::plan::{Edit, Plan};
use super::studio::{News, Order};
use super::watch::Watch;
use super::{Request, graph, keys, saving};
use crate::{Error, Result, console};

/// While nothing changes, a frame is drawn this often, for the graph.
const IDLE_PERIOD: Duration = Duration::from_millis(250);
/// After a change, this many frames follow at once, for techniques that carry state.
const FRAMES_TO_SETTLE: u32 = 2;
const NOTICE_TIME: Duration = Duration::from_secs(4);
const ERROR_FILL: Color32 = Color32::from_rgb(110, 20, 20);

pub struct Session<'a> {
    request: &'a Request<'a>,
    plan: Plan,
    controls: Controls,
    pictures: Pictures,
    studio: Studio,
    watch: Option<Watch>,
    /// Why the file cannot be read, why the last action failed, and what the studio cannot draw.
    file_error: Option<Error>,
    action_error: Option<Error>,
    studio_errors: Vec<Error>,
    /// Those that are on screen, which have been printed too.
    shown_errors: Vec<Error>,
    notice: Option<(String, Instant)>,
    last_frame: Instant,
    pub wants_screenshot: bool,
    pub is_over: bool,
}

/// The window's end of the conversation. At most one order is out at a time.
struct Studio {
    orders: Sender<Order>,
    news: Receiver<News>,
    last_order: Option<Order>,
    repeats: u32,
    idle_since: Option<Instant>,
    busy: Option<(String, Instant)>,
}

impl<'a> Session<'a> {
    pub fn new(
        request: &'a Request<'a>,
        plan: Plan,
        controls: Controls,
        ui: &Context,
        orders: Sender<Order>,
        news: Receiver<News>,
    ) -> Self {
        let now = Instant::now();
        let mut session = Self {
            request,
            plan,
            controls,
            pictures: Pictures::default(),
            studio: Studio { orders, news, last_order: None, repeats: 0, idle_since: Some(now), busy: None },
            watch: None,
            file_error: None,
            action_error: None,
            studio_errors: Vec::new(),
            shown_errors: Vec::new(),
            notice: None,
            last_frame: now,
            wants_screenshot: false,
            is_over: false,
        };
        session.watch_sources(ui);
        session.order(ui);
        session
    }

    pub fn title(&self) -> String {
        let names: Vec<_> = self.pictures.takes.iter().map(|take| take.variant.as_str()).collect();
        format!("{} [{}] - vklab", self.plan.experiment.title, names.join(", "))
    }

    pub fn show(&mut self, ui: &mut Ui, device: &str) {
        self.take_news();
        if self.watch.as_ref().is_some_and(|watch| watch.take_change(ui)) {
            self.reload(ui);
        }
        let elapsed = std::mem::replace(&mut self.last_frame, Instant::now()).elapsed();
        if self.controls.is_playing && self.studio.busy.is_none() {
            self.controls.frame += elapsed.as_secs_f64().min(1.0) * self.controls.frames_a_second;
        }

        let mut actions = keys::actions(ui);
        if self.controls.shows_interface {
            Panel { plan: &self.plan, controls: &mut self.controls, device, actions: &mut actions }.show(ui);
            graph::show_strip(ui, self.pictures.histories.get(&self.controls.current));
        }
        let area = ui.available_rect_before_wrap();
        let picture = ui.interact(area, ui.id().with("picture"), Sense::DRAG);
        self.controls.free =
            self.controls.pilot().and_then(|pilot| pilot.steer(&picture)).or(self.controls.free);
        self.pictures.show(ui, area, self.controls.layout, self.controls.shows_interface);
        keys::show_help(ui, &mut self.controls.shows_help);

        for action in actions {
            self.action_error = self.act(action, ui).err();
            ui.ctx().request_repaint();
        }
        if self.controls.fits_window {
            self.fit_window(area, ui.pixels_per_point());
        }
        self.show_errors(ui, area);
        self.show_status(ui, area);
    }

    fn take_news(&mut self) {
        loop {
            match self.studio.news.try_recv() {
                Ok(News::Busy(doing)) => {
                    let since = self.studio.busy.take().map_or_else(Instant::now, |(_, since)| since);
                    self.studio.busy = Some((doing, since));
                }
                Ok(News::Delivered(delivery)) => {
                    (self.studio.idle_since, self.studio.busy) = (Some(Instant::now()), None);
                    (self.controls.on_path, self.studio_errors) = (delivery.on_path, delivery.errors);
                    self.pictures.replace(delivery.takes);
                }
                Ok(News::Stopped) | Err(TryRecvError::Disconnected) => return self.is_over = true,
                Err(TryRecvError::Empty) => return,
            }
        }
    }

    /// Asks for the next frame, if the studio is free. Called after the window's own drawing, to not disturb the times.
    pub fn order(&mut self, ui: &Context) {
        let studio = &mut self.studio;
        let Some(idle_since) = studio.idle_since else { return };
        let order = Order { experiment: self.plan.experiment.clone(), shot: self.controls.shot(&self.plan) };
        let is_same =
            |last: &Order| Arc::ptr_eq(&last.experiment, &order.experiment) && last.shot == order.shot;
        let repeats = if studio.last_order.as_ref().is_some_and(is_same) { studio.repeats + 1 } else { 0 };
        let wait = IDLE_PERIOD.saturating_sub(idle_since.elapsed());
        if repeats > FRAMES_TO_SETTLE && !self.controls.is_playing && !wait.is_zero() {
            return ui.request_repaint_after(wait);
        }
        let _ = studio.orders.send(order.clone()); // A studio that has stopped says so in its news.
        (studio.last_order, studio.repeats, studio.idle_since) = (Some(order), repeats, None);
    }

    fn act(&mut self, action: Action, ui: &Context) -> Result<()> {
        self.controls.apply(&action, &self.plan);
        let out = &self.request.out;
        match action {
            Action::Edit(edit) => self.adopt(self.plan.edited(edit)?, ui),
            Action::Revert(table, key) => self.adopt(self.plan.reverted(&table, &key)?, ui),
            Action::FitWindow if !self.controls.fits_window => {
                self.adopt(self.plan.reverted("measure", "size")?, ui)
            }
            Action::StepCase(by) => {
                let case = self.plan.case_number.saturating_add_signed(by);
                self.adopt(self.plan.moved_to(self.plan.file.clone(), case)?, ui);
            }
            Action::SaveExperiment => {
                self.announce(&[saving::save_experiment(out, &self.plan, self.controls.free)?])
            }
            Action::SavePictures => {
                let takes = self.pictures.takes.iter();
                let saved =
                    takes.map(|take| saving::save_picture(out, &take.variant, &take.picture.convert()));
                self.announce(&saved.collect::<Result<Vec<_>>>()?);
            }
            Action::SaveWindow => self.wants_screenshot = true,
            Action::Quit => self.is_over = true,
            _ => {}
        }
        Ok(())
    }

    pub fn save_screenshot(&mut self, window: &RgbImage) {
        let saved = saving::save_picture(&self.request.out, &self.plan.experiment.source.name, window);
        self.action_error = saved.map(|path| self.announce(&[path])).err();
    }

    fn announce(&mut self, saved: &[PathBuf]) {
        let paths: Vec<_> = saved.iter().map(|path| path.display().to_string()).collect();
        paths.iter().for_each(console::print);
        self.notice = Some((format!("Saved {}", paths.join(", ")), Instant::now()));
    }

    fn fit_window(&mut self, area: Rect, pixels_per_point: f32) {
        let count = if self.controls.layout == Layout::SideBySide {
            self.controls.shown(&self.plan).len()
        } else {
            1
        };
        let size = pictures::size_in_pixels(
            pictures::cells(area, count, glam::UVec2::ONE)[0].size(),
            pixels_per_point,
        );
        if size != self.plan.case.measure.size()
            && let Ok(plan) =
                self.plan.edited(Edit::new("measure", "size", Some(size.to_array().to_vec().into())))
        {
            self.plan = plan;
        }
    }

    /// While the file is broken the last good plan stays, but as a new one, so that edited shaders still reload.
    fn reload(&mut self, ui: &Context) {
        self.plan.experiment = Arc::new((*self.plan.experiment).clone());
        let plan = (self.request.open)().and_then(|file| self.plan.moved_to(file, self.plan.case_number));
        (self.file_error, self.action_error) = (plan.map(|plan| self.adopt(plan, ui)).err(), None);
    }

    fn adopt(&mut self, plan: Plan, ui: &Context) {
        let old = std::mem::replace(&mut self.plan, plan);
        self.controls.adapt_to(&self.plan);
        if old.case.camera != self.plan.case.camera {
            self.controls.free = None;
        }
        if old.sources() != self.plan.sources() {
            self.watch_sources(ui);
        }
    }

    fn watch_sources(&mut self, ui: &Context) {
        let watch = Watch::new(&self.plan.sources(), ui.clone());
        self.watch =
            watch.map_err(|error| console::warn(error.context("saved files will not be reloaded"))).ok();
    }

    fn show_errors(&mut self, ui: &Context, area: Rect) {
        let errors: Vec<_> =
            self.file_error.iter().chain(&self.action_error).chain(&self.studio_errors).cloned().collect();
        errors
            .iter()
            .filter(|error| !self.shown_errors.contains(error))
            .for_each(|error| console::say(format!("error: {error}")));
        if !errors.is_empty() {
            // A compiler's log can be longer than the window, and the place comes after it.
            let text: Vec<_> = errors.iter().map(|error| abridged(&error.to_string())).collect();
            let text = RichText::new(text.join("\n\n")).monospace().color(Color32::WHITE);
            overlay(ui, "errors", area, Align2::LEFT_BOTTOM, ERROR_FILL, |ui| drop(ui.label(text)));
        }
        self.shown_errors = errors;
    }

    fn show_status(&mut self, ui: &Context, area: Rect) {
        self.notice.take_if(|(_, since)| since.elapsed() > NOTICE_TIME);
        let (place, text) = match (&self.studio.busy, &self.notice) {
            (Some((doing, since)), _) => {
                ui.request_repaint_after(IDLE_PERIOD);
                (Align2::CENTER_CENTER, format!("{doing}… {:.1} s", since.elapsed().as_secs_f32()))
            }
            (None, Some((notice, _))) if self.controls.shows_interface => {
                (Align2::RIGHT_BOTTOM, notice.clone())
            }
            _ => return,
        };
        let text = egui::Label::new(RichText::new(text).size(15.0).color(Color32::WHITE)).extend();
        overlay(ui, "status", area, place, Color32::from_black_alpha(200), |ui| drop(ui.add(text)));
    }
}

fn overlay(ui: &Context, id: &str, area: Rect, place: Align2, fill: Color32, contents: impl FnOnce(&mut Ui)) {
    let inside = area.shrink(8.0);
    let floating = egui::Area::new(id.to_owned().into()).pivot(place).fixed_pos(place.pos_in_rect(&inside));
    floating.interactable(false).fade_in(false).show(ui, |ui| {
        ui.set_max_width(inside.width().max(100.0));
        Frame::new().fill(fill).corner_radius(4).inner_margin(10).show(ui, contents);
    });
}

/// The first and the last lines of a long text.
fn abridged(text: &str) -> String {
    const KEPT: usize = 6;
    let mut lines: Vec<_> = text.lines().collect();
    if lines.len() > 2 * KEPT + 1 {
        lines.splice(KEPT..lines.len() - KEPT, ["…"]);
    }
    lines.join("\n")
}
