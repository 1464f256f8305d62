//! `vklab view`.

use std::path::PathBuf;

use super::options::{DeviceArgs, ExperimentArgs, TracyArgs};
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
    /// The frame to start on
    #[arg(long, value_name = "N", default_value_t = 0)]
    frame: u32,
    /// The case of the sweep to start on
    #[arg(long, value_name = "N", default_value_t = 0)]
    case: usize,
    /// A debug view to start with, such as overdraw or normals
    #[arg(long, value_name = "VIEW")]
    debug: Option<String>,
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
        case: args.case,
        variants: &args.variant,
        frame: args.frame,
        debug_view: args.debug.as_deref(),
        out: args.out.clone(),
        device: args.device.options(),
    })
}
