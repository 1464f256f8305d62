//! Tests of `forest`.
