//! Triangle models: what they hold, how glTF files become them, and how they are drawn.
