//! What does ordering submitted features buy?
