//! Which atlas looks most like the model, for its bytes and its time?
