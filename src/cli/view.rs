//! `vklab view`.

use std::path::PathBuf;

use super::options::{DeviceArgs, ExperimentArgs, SightArgs, TracyArgs};
use crate::Result;
use crate::study::Registry;
use crate::viewer::{Request, view};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    experiment: ExperimentArgs,
    /// The variants to start with, side by side [default: the baseline, beside the reference]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    variant: Vec<String>,
    #[command(flatten)]
    sight: SightArgs,
    /// Where screenshots and saved experiments go
    #[arg(long, value_name = "DIR", default_value = "results/view")]
    out: PathBuf,
    #[command(flatten)]
    device: DeviceArgs,
    #[command(flatten)]
    tracy: TracyArgs,
}

pub(super) fn run(args: &Args, registry: &Registry) -> Result<()> {
    args.tracy.start();
    view(&Request {
        open: &|| args.experiment.open(registry),
        case: args.sight.case,
        variants: &args.variant,
        frame: args.sight.frame,
        debug_view: args.sight.debug.as_deref(),
        out: args.out.clone(),
        device: args.device.options(),
    })
}
