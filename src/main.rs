//! The `vklab` command.

fn main() -> std::process::ExitCode {
    vklab::cli::main(&vklab::studies::shipped())
}
