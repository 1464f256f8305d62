//! Shaped text and its glyph atlas.
