//! The two floating-point types, with elementary functions that vectorise.

use std::fmt::Debug;
use std::iter::Sum;

use num_traits::{Float, NumAssign};

use crate::kernels::Compiled;

/// A choice between `f32` and `f64` that is made at run time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Precision {
    /// `f32`: twice as many numbers in a vector, and about 7 digits.
    Single,
    /// `f64`: about 16 digits.
    Double,
}

/// `f32` or `f64`.
///
/// The `vector_*` functions have no branches or calls, so a loop over them inside
/// [`vectorized`](crate::vectorized) compiles to vector instructions. They are good to a few
/// units in the last place, and pass NaN through.
pub trait Real:
    Float + NumAssign + Sum + Default + Debug + Send + Sync + Compiled + 'static
{
    /// The nearest value to `value`.
    fn of(value: f64) -> Self;
    /// The same value as an `f64`.
    fn widen(self) -> f64;
    /// `eˣ`, with results too small for a normal number rounded to zero.
    fn vector_exp(self) -> Self;
    /// The hyperbolic tangent.
    fn vector_tanh(self) -> Self;
}

/// `1/n!` for `n` from 2 to 13: the series of `(eʳ − 1 − r)/r²`.
const SERIES: [f64; 12] = {
    let mut terms = [0.5; 12];
    let mut index = 1;
    while index < terms.len() {
        terms[index] = terms[index - 1] / (index + 2) as f64;
        index += 1;
    }
    terms
};

/// `ln 2` in two parts. The first has so few bits that its product with an exponent is exact.
const LN_2_HIGH: f64 = 355.0 / 512.0;
const LN_2_LOW: f64 = -2.121_944_400_546_905_8e-4;

macro_rules! real {
    ($float:ident, terms: $terms:literal, exp_range: $low:literal..$high:literal) => {
        const _: () = {
            /// Returns `(2ⁿ, eʳ − 1)` where `x = n·ln 2 + r` and `|r| ≤ ln 2 / 2`.
            #[inline(always)]
            fn split_exp(x: $float) -> ($float, $float) {
                const FRACTION_BITS: u32 = $float::MANTISSA_DIGITS - 1;
                // Adding this rounds to a whole number, and leaves its biased exponent in the low bits.
                const ROUNDER: $float =
                    1.5 * (1u64 << FRACTION_BITS) as $float + ($float::MAX_EXP - 1) as $float;
                let shifted = x.mul_add(std::$float::consts::LOG2_E, ROUNDER);
                let n = shifted - ROUNDER;
                let r = n.mul_add(-LN_2_LOW as $float, n.mul_add(-LN_2_HIGH as $float, x));
                let mut series = SERIES[$terms - 1] as $float;
                for &term in SERIES[..$terms - 1].iter().rev() {
                    series = series.mul_add(r, term as $float);
                }
                ($float::from_bits(shifted.to_bits() << FRACTION_BITS), series.mul_add(r * r, r))
            }

            impl Real for $float {
                #[inline(always)]
                fn of(value: f64) -> Self {
                    value as $float
                }

                #[inline(always)]
                fn widen(self) -> f64 {
                    f64::from(self)
                }

                #[inline(always)]
                fn vector_exp(self) -> Self {
                    let (power, rest) = split_exp(self);
                    let value = if self < $low { 0.0 } else { power.mul_add(rest, power) };
                    if self > $high { $float::INFINITY } else { value }
                }

                #[inline(always)]
                fn vector_tanh(self) -> Self {
                    // tanh x = (e²ˣ − 1)/(e²ˣ + 1), which rounds to 1 from x = 20 on.
                    let twice = 2.0 * self.abs();
                    let (power, rest) = split_exp(if twice > 40.0 { 40.0 } else { twice });
                    let grown = power.mul_add(rest, power - 1.0);
                    (grown / (grown + 2.0)).copysign(self)
                }
            }
        };
    };
}

real!(f32, terms: 6, exp_range: -87.0..88.3);
real!(f64, terms: 12, exp_range: -708.0..709.4);

#[cfg(test)]
mod tests {
    use super::*;

    fn worst_relative_gap<T: Real>(ours: fn(T) -> T, exact: fn(f64) -> f64, reach: f64) -> f64 {
        let gaps = (-20_000..=20_000).filter(|&step| step != 0).map(|step| {
            let x = T::of(reach * (f64::from(step) / 20_000.0).powi(3));
            (ours(x).widen() / exact(x.widen()) - 1.0).abs()
        });
        gaps.fold(0.0, f64::max)
    }

    #[test]
    fn exp_and_tanh_match_the_standard_library() {
        assert!(worst_relative_gap(f64::vector_exp, f64::exp, 700.0) < 1e-15);
        assert!(worst_relative_gap(f64::vector_tanh, f64::tanh, 30.0) < 1e-15);
        assert!(worst_relative_gap(f32::vector_exp, f64::exp, 80.0) < 3e-7);
        assert!(worst_relative_gap(f32::vector_tanh, f64::tanh, 30.0) < 4e-7);
    }

    #[test]
    fn extremes_saturate_and_nan_passes_through() {
        assert_eq!([-1e308, 1e308].map(f64::vector_exp), [0.0, f64::INFINITY]);
        assert_eq!([-1e308, 0.0, f64::INFINITY].map(f64::vector_tanh), [-1.0, 0.0, 1.0]);
        assert!(f64::NAN.vector_exp().is_nan() && f32::NAN.vector_tanh().is_nan());
    }
}
