//! A case's untimed frames: pictures, their errors against the reference, and counts.

use std::path::Path;

use glam::vec2;
use image::RgbImage;
use image::buffer::ConvertBuffer;
use indexmap::IndexMap;
use indicatif::ProgressBar;

use super::flip::{Flip, heat_map};
use super::image_error::{changed_pixels, covered_area, excess_change};
use super::run::while_drawing;
use super::{Reference, ReferenceRenderer};
use crate::experiment::Case;
use crate::player::{Player, Scene};
use crate::results::{Text, Values, ViewRow};
use crate::scene::{Moment, PathKind, View};
use crate::{Error, ErrorKind, Result, files, profile, warn};

/// The frames whose pictures are compared.
fn view_frames(case: &Case) -> Vec<u32> {
    let timed = case.measure.rounds * case.measure.frames;
    let (available, usual) = match (case.camera.view_count(), case.camera.path) {
        (Some(views), _) => (views, views),
        (None, PathKind::Fixed) => (timed, 1),
        (None, _) => (timed, 2),
    };
    let views = case.measure.views.unwrap_or(usual).min(available);
    (0..views).map(|view| (u64::from(view) * u64::from(available) / u64::from(views)) as u32).collect()
}

/// A sum, and what it is to be divided by.
#[derive(Clone, Copy, Default)]
struct Share {
    sum: f64,
    of: f64,
}

impl Share {
    fn value(self) -> Option<f64> {
        (self.of > 0.0).then(|| self.sum / self.of)
    }
}

/// What one variant's pictures have shown so far.
#[derive(Default)]
struct Findings {
    errors: IndexMap<&'static str, Share>,
    worst: IndexMap<&'static str, f64>,
    counts: IndexMap<&'static str, f64>,
}

impl Findings {
    /// Adds a view's part of a mean, and returns that view's own figure.
    fn add(&mut self, column: &'static str, sum: f64, of: f64) -> Option<f64> {
        let total = self.errors.entry(column).or_default();
        *total = Share { sum: total.sum + sum, of: total.of + of };
        Share { sum, of }.value()
    }

    fn raise(&mut self, column: &'static str, value: f64) -> f64 {
        self.worst.entry(column).and_modify(|worst| *worst = worst.max(value)).or_insert(value);
        value
    }

    fn count(&mut self, player: &mut Player, frame: u32) -> Result<()> {
        let counts = player.pose(frame.into(), |view| view)?.measured.counts;
        counts.into_iter().for_each(|(name, count)| *self.counts.entry(name).or_default() += count);
        Ok(())
    }
}

/// Takes and compares the pictures of one case.
pub(super) struct Pictures<'a> {
    pub scene: &'a Scene,
    pub baseline: &'a str,
    pub reference: Option<ReferenceRenderer>,
    /// Where they are saved.
    pub folder: &'a Path,
    pub bar: &'a ProgressBar,
}

impl Pictures<'_> {
    /// Returns each variant's columns of the summary, and the rows of `views.csv`. The baseline comes first.
    pub fn take(mut self, players: &mut [Player]) -> Result<(IndexMap<String, Values>, Vec<ViewRow>)> {
        let _zone = profile::zone("pictures");
        let frames = view_frames(&self.scene.case);
        let mut findings: Vec<Findings> = players.iter().map(|_| Findings::default()).collect();
        let mut rows = Vec::new();
        for (view, &frame) in frames.iter().enumerate() {
            self.bar.set_message(format!("picture {} of {}", view + 1, frames.len()));
            files::create_folder(self.folder)?;
            let reference = self.render_reference(frame.into())?;
            let pictures =
                self.compare_view(view, frame, reference.as_ref(), players, &mut findings, &mut rows)?;
            if let (0, Some(reference)) = (view, reference) {
                self.measure_pop(frame, reference.picture, pictures, players, &mut findings)?;
            }
        }
        if frames.is_empty() {
            for (player, findings) in players.iter_mut().zip(&mut findings) {
                while_drawing(player, |player| findings.count(player, 0))?;
            }
        }

        let columns = players.iter().zip(findings).map(|(player, findings)| {
            let errors =
                findings.errors.into_iter().filter_map(|(column, share)| Some((column, share.value()?)));
            let counts =
                findings.counts.into_iter().map(|(column, sum)| (column, sum / frames.len().max(1) as f64));
            let all = errors.chain(findings.worst).chain(player.costs()).chain(counts);
            (player.variant.name.clone(), all.map(|(column, value)| (column.to_owned(), value)).collect())
        });
        Ok((columns.collect(), rows))
    }

    fn render_reference(&mut self, moment: Moment) -> Result<Option<Reference>> {
        match self.reference.as_mut().map(|renderer| renderer.render(moment)).transpose() {
            Err(error) if error.kind() == ErrorKind::Unsupported => {
                warn(format!("`reference` is unsupported: {}", error.message()));
                self.reference = None;
                Ok(None)
            }
            other => other.map_err(|error| error.context("drawing the reference")),
        }
    }

    fn compare_view(
        &self,
        view: usize,
        frame: u32,
        reference: Option<&Reference>,
        players: &mut [Player],
        findings: &mut [Findings],
        rows: &mut Vec<ViewRow>,
    ) -> Result<Vec<RgbImage>> {
        let case = &self.scene.case;
        let save = |picture: &RgbImage, name: &str, extension: &str| {
            let path = self.folder.join(format!("{}-{view}.{extension}", files::safe_name(name)));
            picture.save(&path).map_err(|cause| Error::file(&path, cause))
        };
        reference.map(|reference| save(&reference.picture, "reference", "png")).transpose()?;
        let flip = reference.map(|reference| (reference, Flip::new(&reference.picture)));
        let has_baseline = players.first().is_some_and(|first| first.variant.name == self.baseline);
        let [azimuth, elevation] =
            self.scene.camera(frame).angles().to_array().map(|angle| (angle * 100.0).round() / 100.0 + 0.0);

        let mut pictures: Vec<RgbImage> = Vec::new();
        for (player, findings) in players.iter_mut().zip(findings) {
            let with_alpha = while_drawing(player, |player| {
                findings.count(player, frame).and_then(|()| player.read_colour())
            })?;
            let (picture, name): (RgbImage, _) = (with_alpha.convert(), player.variant.name.clone());
            let changed =
                has_baseline.then(|| changed_pixels(pictures.first().unwrap_or(&picture), &picture));
            let mut row = ViewRow {
                case: case.index,
                variant: Text(name.clone()),
                view,
                frame,
                azimuth,
                elevation,
                flip: None,
                changed_pixels: changed.map(|changed| findings.raise("changed_pixels", changed)),
                flip_far: None,
                coverage: None,
            };
            save(&picture, &name, "png")?;

            if let Some((reference, flip)) = &flip {
                let errors = flip.errors(&picture);
                save(&heat_map(&errors, picture.width(), picture.height()), &name, "flip.png")?;
                row.flip =
                    findings.add("flip", errors.iter().copied().map(f64::from).sum(), errors.len() as f64);
                let far = || errors.iter().zip(reference.far.iter()).filter(|(_, is_far)| **is_far != 0);
                row.flip_far = findings.add(
                    "flip_far",
                    far().map(|(error, _)| f64::from(*error)).sum(),
                    far().count() as f64,
                );
                let area = match case.measure.coverage {
                    0 => None,
                    1 => Some(covered_area(&with_alpha)),
                    shifts => Some(while_drawing(player, |player| shifted_area(player, frame, shifts))?),
                };
                row.coverage = area.and_then(|area| findings.add("coverage", area, reference.covered_area));
            }
            rows.push(row);
            pictures.push(picture);
        }
        Ok(pictures)
    }

    /// Creeps on from `frame`, whose pictures are given, with the scene standing still.
    fn measure_pop(
        &mut self,
        frame: u32,
        mut reference_before: RgbImage,
        mut before: Vec<RgbImage>,
        players: &mut [Player],
        findings: &mut [Findings],
    ) -> Result<()> {
        let case = &self.scene.case;
        let steps = if case.camera.path == PathKind::Fixed { 0 } else { case.measure.pop_frames };
        for step in 1..=steps {
            self.bar.set_message(format!("pop {step} of {steps}"));
            let moment = Moment { frame, creep: step as f32 * case.measure.pop_step };
            let Some(reference) = self.render_reference(moment)? else { break };
            for ((player, findings), before) in players.iter_mut().zip(&mut *findings).zip(&mut before) {
                let picture: RgbImage = while_drawing(player, |player| player.picture(moment))?.convert();
                findings
                    .raise("pop", excess_change([before, &picture], [&reference_before, &reference.picture]));
                *before = picture;
            }
            reference_before = reference.picture;
        }
        Ok(())
    }
}

/// The subject's area, averaged over a grid of shifts within a pixel.
fn shifted_area(player: &mut Player, frame: u32, shifts: u32) -> Result<f64> {
    let mut area = 0.0;
    for shift in 0..shifts * shifts {
        let origin = (vec2((shift % shifts) as f32, (shift / shifts) as f32) + 0.5) / shifts as f32 - 0.5;
        player.pose(frame.into(), |view| View { origin, ..view })?;
        area += covered_area(&player.read_colour()?);
    }
    Ok(area / f64::from(shifts * shifts))
}
