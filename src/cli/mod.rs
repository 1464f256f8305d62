//! The command line: arguments and printing, a file a command.

mod bake;
mod compare;
mod devices;
mod inspect;
mod list;
mod options;
mod render;
mod run;
mod table;
mod view;

use std::process::ExitCode;

use clap::Parser;

use crate::study::Registry;
use crate::{ErrorKind, console, profile};

/// Tells which way of drawing something is faster, by how much, how surely, and what it costs in the picture.
#[derive(Parser)]
#[command(
    name = "vklab",
    version,
    after_help = "Exit status: 0 done; 1 a check failed; 2 bad input or no usable device."
)]
enum Command {
    /// Measure an experiment, write a result folder and print a table
    Run(run::Args),
    /// Draw one frame of an experiment as a picture
    Render(render::Args),
    /// Open a window on an experiment
    View(view::Args),
    /// Show two result folders side by side
    Compare(compare::Args),
    /// Write a model's impostor atlases for use in an engine
    Bake(bake::Args),
    /// Print as JSON what was read from a model or a schematic
    Inspect(inspect::Args),
    /// List the experiments, or one's variants and settings
    List(list::Args),
    /// List the Vulkan devices and their abilities
    Devices,
}

/// Runs the command that the process was given, with these studies.
pub fn main(registry: &Registry) -> ExitCode {
    let outcome = match Command::parse() {
        Command::Run(args) => run::run(&args, registry),
        Command::Render(args) => render::run(&args, registry),
        Command::View(args) => view::run(&args, registry),
        Command::Compare(args) => compare::run(&args),
        Command::Bake(args) => bake::run(&args, registry),
        Command::Inspect(args) => inspect::run(&args),
        Command::List(args) => list::run(&args, registry),
        Command::Devices => devices::run(),
    };
    let status = outcome.map_or_else(
        |error| {
            console::say(format!("error: {error}"));
            if error.kind() == ErrorKind::Failed { 1 } else { 2 }
        },
        |()| 0,
    );
    if profile::is_on() { profile::flush_and_exit(status) } else { status.into() }
}
