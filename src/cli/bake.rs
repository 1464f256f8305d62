//! `vklab bake`.

#[derive(clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_: &Args, _: &crate::study::Registry) -> crate::Result<()> {
    Err(crate::Error::input("this command is not built yet"))
}
