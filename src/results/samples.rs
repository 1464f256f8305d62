//! From one variant's frames to the samples that its statistics rest on.

use std::collections::BTreeMap;

use statrs::statistics::Statistics;

use super::FrameRow;
use crate::experiment::Time;
use crate::statistics::Estimate;

/// The mean of each time in each copy, in the order of the copies.
pub(crate) struct Samples {
    /// For each of [`Time::ALL`]. A time is missing unless every copy has it.
    times: [Option<Vec<f64>>; 3],
    /// How many frames each copy timed.
    pub frames: BTreeMap<u32, usize>,
}

/// The sample that a row belongs to. Where a file names no copy, each round is one.
pub(crate) fn sample_of(copy: Option<u32>, round: u32) -> u32 {
    copy.unwrap_or(round)
}

impl Samples {
    pub fn new<'a>(frames: impl IntoIterator<Item = &'a FrameRow>) -> Self {
        let mut copies: BTreeMap<u32, Vec<&FrameRow>> = BTreeMap::new();
        for frame in frames {
            copies.entry(sample_of(frame.copy, frame.round)).or_default().push(frame);
        }
        let means = |time| {
            let mean = |frames: &Vec<&FrameRow>| {
                let times = frames.iter().filter_map(|frame| match time {
                    Time::Frame => Some(frame.frame_ms.0),
                    Time::Gpu => frame.gpu_ms.map(|ms| ms.0),
                    Time::Cpu => Some(frame.cpu_ms.0),
                });
                Some(times.mean()).filter(|mean| *mean > 0.0)
            };
            copies.values().map(mean).collect::<Option<Vec<_>>>().filter(|means| !means.is_empty())
        };
        Self {
            times: Time::ALL.map(means),
            frames: copies.iter().map(|(copy, frames)| (*copy, frames.len())).collect(),
        }
    }

    /// Those of one variant among `frames`.
    pub fn of_variant(frames: &[FrameRow], variant: &str) -> Self {
        Self::new(frames.iter().filter(|frame| frame.variant.0 == variant))
    }

    pub fn of(&self, time: Time) -> Option<&[f64]> {
        self.times[time as usize].as_deref()
    }

    /// The logarithm of this time over `other`'s, copy by copy.
    pub fn over(&self, other: &Self, time: Time) -> Option<Estimate> {
        Some(Estimate::of_log_ratio(self.of(time)?, other.of(time)?))
    }

    /// `wanted`, or the frame's time if one of the two lacks that.
    pub fn common_time(&self, other: &Self, wanted: Time) -> Time {
        if self.of(wanted).and(other.of(wanted)).is_some() { wanted } else { Time::Frame }
    }
}
