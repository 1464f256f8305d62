//! Signs whose text is rewritten as frames go by, so that a cache has to pay for staying right.

use std::sync::Arc;

use rand::SeedableRng;
use rand_pcg::Pcg32;

use super::generate;
use super::sign::Sign;

/// A scene's signs as they stand in some frame. They are rewritten in turn, and the text depends only on
/// the frame's number, whichever frames came before.
#[derive(Clone)]
pub struct EditedSigns {
    original: Arc<Vec<Sign>>,
    current: Arc<Vec<Sign>>,
    edits_per_frame: f64,
    seed: u64,
    /// How many edits `current` has had.
    applied: u64,
}

impl EditedSigns {
    /// Rewrites the `fraction` of `signs` in each frame.
    pub fn new(signs: Vec<Sign>, fraction: f64, seed: u64) -> Self {
        let (edits_per_frame, original) = (fraction * signs.len() as f64, Arc::new(signs));
        Self { current: original.clone(), original, edits_per_frame, seed, applied: 0 }
    }

    /// The signs as they stand now.
    pub fn signs(&self) -> &[Sign] {
        &self.current
    }

    /// Goes forwards or backwards to `frame`, and returns the indices of the signs that changed.
    pub fn seek(&mut self, frame: u64) -> Vec<usize> {
        let count = self.current.len() as u64;
        let wanted = (frame as f64 * self.edits_per_frame).round() as u64;
        let between = self.applied.min(wanted)..self.applied.max(wanted);
        let changed: Vec<usize> = between.take(count as usize).map(|edit| (edit % count) as usize).collect();
        for &index in &changed {
            let sign = &mut Arc::make_mut(&mut self.current)[index];
            sign.sides = match wanted.checked_sub(index as u64 + 1) {
                None => self.original[index].sides.clone(),
                Some(since) => {
                    let last_edit = since / count * count + index as u64;
                    let seed = self.seed.rotate_left(40) ^ !last_edit;
                    generate::sides(sign.kind, &mut Pcg32::seed_from_u64(seed))
                }
            };
        }
        self.applied = wanted;
        changed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_has_the_same_text_however_it_is_reached_and_every_change_is_reported() {
        let start = EditedSigns::new(generate::signs(40, 1), 0.0625, 1);
        let mut wandering = start.clone();
        for frame in [1, 2, 3, 50, 49, 7, 0, 16, 17, 1000] {
            let before = wandering.signs().to_vec();
            let changed = wandering.seek(frame);
            let mut direct = start.clone();
            direct.seek(frame);
            assert_eq!(wandering.signs(), direct.signs());
            assert!((0..40).all(|index| changed.contains(&index) || before[index] == direct.signs()[index]));
            assert_eq!(frame == 0, direct.signs() == start.signs());
        }
        assert_eq!(wandering.seek(1002).len(), 5);
    }
}
