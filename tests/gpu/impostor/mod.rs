//! Tests of `impostor`.
