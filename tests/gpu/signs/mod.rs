//! Tests of `signs`.
