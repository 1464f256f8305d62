//! Built-in trees, generated from a seed.
