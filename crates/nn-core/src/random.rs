//! Seeded random numbers that stay the same from release to release.

use rand::{RngExt, SeedableRng};

/// The one generator of the workspace. It is named, because `StdRng` may change.
pub type Generator = rand::rngs::ChaCha8Rng;

/// The generator for `seed`.
pub fn generator(seed: u64) -> Generator {
    Generator::seed_from_u64(seed)
}

/// A seed for part number `part` of a job, such as a fold or a member of an ensemble.
///
/// Unlike `seed + part`, it does not make neighbouring seeds share their parts.
pub fn derive_seed(seed: u64, part: u64) -> u64 {
    let mut source = generator(seed);
    source.set_stream(part.wrapping_add(1));
    source.random()
}

/// A draw from the standard normal distribution, by the Box–Muller transform.
pub fn normal(source: &mut Generator) -> f64 {
    let radius = (-2.0 * (1.0 - source.random::<f64>()).ln()).sqrt();
    radius * (std::f64::consts::TAU * source.random::<f64>()).cos()
}
