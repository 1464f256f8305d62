//! The `vklab` command.

#[global_allocator]
static ALLOCATOR: vklab::ExitWhenFull = vklab::ExitWhenFull;

fn main() -> std::process::ExitCode {
    vklab::cli::main(&vklab::studies::shipped())
}
