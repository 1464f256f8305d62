//! `vklab inspect`.

#[derive(clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_: &Args) -> crate::Result<()> {
    Err(crate::Error::input("this command is not built yet"))
}
