//! How fast can a forest of billboards be drawn?
