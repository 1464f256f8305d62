//! Two-sided sign text: what culling the side that faces away saves, and what it loses.

mod build;
pub mod edits;
pub mod facing;
pub mod generate;
pub mod sign;

pub use build::inspect;
