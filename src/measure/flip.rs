//! The FLIP image error.
