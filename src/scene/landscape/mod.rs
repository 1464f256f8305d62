//! Rolling ground under a sky.
