//! `vklab worker`, which `vklab run --against` starts.

use super::options::{DeviceArgs, ExperimentArgs};
use crate::console::Warnings;
use crate::study::Registry;
use crate::{Result, measure};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    experiment: ExperimentArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

pub(super) fn run(args: &Args, registry: &Registry) -> Result<()> {
    measure::greet()?;
    let (warnings, experiment) = (Warnings::collect(), args.experiment.open(registry)?);
    args.device.with_gpu(experiment.extensions(), |gpu| measure::serve(&experiment, gpu, &warnings))
}
