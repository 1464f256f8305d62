//! Models, impostors and the commands that bake and inspect them.

mod commands;
mod faults;
mod models;
mod quality;
mod studio;
mod switches;
mod tiles;
