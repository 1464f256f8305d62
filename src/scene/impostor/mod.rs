//! Impostor atlases: the one baker and the one sampler.
