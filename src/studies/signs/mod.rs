//! What does culling the hidden side of a sign save?
