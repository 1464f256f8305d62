//! Tests of `viewer`.
