//! The images of a window.
