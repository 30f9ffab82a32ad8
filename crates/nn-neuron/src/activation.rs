//! Activation functions. Each formula stands once, for single numbers and for whole layers.

use nn_core::{LINE_ALIGNMENT, Lines, Real, vectorized};

/// The family of an [`Activation`]: its formula in the sum `s` and the parameter `a`.
///
/// The list is closed: model files store a curve by its position, and every export must spell it.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Curve {
    /// `a·s`
    Linear,
    /// 0 below 0, else 1.
    Step,
    /// −1 below 0, else 1.
    Sign,
    /// 0 for `|s| < a`, else the sign of `s`.
    DeadZone,
    /// `a·s` clamped to [0, 1].
    Saturating,
    /// `a·s` clamped to [−1, 1].
    SaturatingBipolar,
    /// `1 / (1 + exp(−a·s))`
    Logistic,
    /// `tanh(a·s)`
    Tanh,
    /// `b·s / (|s| + a) + c`, with `a > 0`.
    Rational {
        /// `b`
        gain: f64,
        /// `c`
        offset: f64,
    },
    /// `s²`
    Quadratic,
    /// `sin(a·s)`
    Sine,
    /// `max(s, 0)`
    Relu,
}

/// A stateless function from a neuron's sum to its output.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Activation {
    /// The formula.
    pub curve: Curve,
    /// The formula's `a`, which is 1 unless given.
    pub parameter: f64,
}

/// Expands `$body` once for each curve, with `$known` constant in it, so that the `match` in
/// [`Activation::point`] leaves the loop.
macro_rules! for_each_curve {
    ($activation:expr, $known:ident => $body:expr) => {
        for_each_curve!($activation, $known => $body;
            Linear Step Sign DeadZone Saturating SaturatingBipolar Logistic Tanh Quadratic Sine Relu)
    };
    ($activation:expr, $known:ident => $body:expr; $($curve:ident)*) => {
        match $activation.curve {
            $(Curve::$curve => {
                let $known = Activation { curve: Curve::$curve, ..$activation };
                $body
            })*
            Curve::Rational { gain, offset } => {
                let $known = Activation { curve: Curve::Rational { gain, offset }, ..$activation };
                $body
            }
        }
    };
}

impl Activation {
    /// `s`
    pub const LINEAR: Self = Self::new(Curve::Linear);
    /// 0 below 0, else 1.
    pub const STEP: Self = Self::new(Curve::Step);
    /// −1 below 0, else 1.
    pub const SIGN: Self = Self::new(Curve::Sign);
    /// `1 / (1 + exp(−s))`
    pub const LOGISTIC: Self = Self::new(Curve::Logistic);
    /// `tanh(s)`
    pub const TANH: Self = Self::new(Curve::Tanh);
    /// `s / (|s| + 1)`
    pub const RATIONAL: Self = Self::new(Curve::Rational { gain: 1.0, offset: 0.0 });
    /// `max(s, 0)`
    pub const RELU: Self = Self::new(Curve::Relu);

    /// The curve with `a = 1`.
    pub const fn new(curve: Curve) -> Self {
        Self { curve, parameter: 1.0 }
    }

    /// The same curve with another `a`.
    pub const fn with_parameter(self, parameter: f64) -> Self {
        Self { parameter, ..self }
    }

    /// Whether the formula has an `a`.
    pub fn has_parameter(self) -> bool {
        !matches!(self.curve, Curve::Step | Curve::Sign | Curve::Quadratic | Curve::Relu)
    }

    /// Whether a gradient trainer can use it.
    pub fn is_differentiable(self) -> bool {
        !matches!(self.curve, Curve::Step | Curve::Sign | Curve::DeadZone)
    }

    /// The bounds of the output, which may be infinite.
    pub fn range(self) -> (f64, f64) {
        match self.curve {
            Curve::Linear => (f64::NEG_INFINITY, f64::INFINITY),
            Curve::Quadratic | Curve::Relu => (0.0, f64::INFINITY),
            Curve::Step | Curve::Saturating | Curve::Logistic => (0.0, 1.0),
            Curve::Rational { gain, offset } => (offset - gain.abs(), offset + gain.abs()),
            Curve::Sign
            | Curve::DeadZone
            | Curve::SaturatingBipolar
            | Curve::Tanh
            | Curve::Sine => (-1.0, 1.0),
        }
    }

    /// `f(s)`
    #[inline(always)]
    pub fn value(self, sum: f64) -> f64 {
        self.point(sum).0
    }

    /// `f′(s)`, if the curve has a derivative.
    #[inline(always)]
    pub fn derivative(self, sum: f64) -> Option<f64> {
        self.is_differentiable().then(|| self.point(sum).1)
    }

    /// `(f(s), f′(s))`, with a slope of 0 for the curves that only jump.
    #[inline(always)]
    pub fn point<T: Real>(self, s: T) -> (T, T) {
        let (zero, one, a) = (T::zero(), T::one(), T::of(self.parameter));
        let sign = if s < zero { -one } else { one };
        let clamped = |low: T| {
            let line = a * s;
            let raised = if line < low { low } else { line };
            let inside = (line >= low) & (line <= one);
            (if raised > one { one } else { raised }, if inside { a } else { zero })
        };
        match self.curve {
            Curve::Linear => (a * s, a),
            Curve::Step => (if s < zero { zero } else { one }, zero),
            Curve::Sign => (sign, zero),
            Curve::DeadZone => (if s.abs() < a { zero } else { sign }, zero),
            Curve::Saturating => clamped(zero),
            Curve::SaturatingBipolar => clamped(-one),
            Curve::Logistic => {
                let f = (one + (-a * s).vector_exp()).recip();
                (f, a * f * (one - f))
            }
            Curve::Tanh => {
                let f = (a * s).vector_tanh();
                (f, a * f.mul_add(-f, one))
            }
            Curve::Rational { gain, offset } => {
                let (b, divisor) = (T::of(gain), s.abs() + a);
                (b * (s / divisor) + T::of(offset), b * a / (divisor * divisor))
            }
            Curve::Quadratic => (s * s, s + s),
            Curve::Sine => ((a * s).sin(), a * (a * s).cos()),
            Curve::Relu => (if s < zero { zero } else { s }, if s > zero { one } else { zero }),
        }
    }

    /// `∂f/∂a` at `s`, which is 0 for the curves that only jump or have no `a`.
    #[inline(always)]
    pub fn parameter_slope<T: Real>(self, s: T) -> T {
        let a = T::of(self.parameter);
        match self.curve {
            // These are `g(a·s)`, so the slope in `a` is `s·g′(a·s)`.
            Curve::Linear
            | Curve::Saturating
            | Curve::SaturatingBipolar
            | Curve::Logistic
            | Curve::Tanh
            | Curve::Sine => s * Self::new(self.curve).point(a * s).1,
            Curve::Rational { gain, .. } => -T::of(gain) * (s / (s.abs() + a)) / (s.abs() + a),
            Curve::Step | Curve::Sign | Curve::DeadZone | Curve::Quadratic | Curve::Relu => {
                T::zero()
            }
        }
    }

    /// Writes `∂f/∂a` at each of `sums` to `slopes`.
    pub fn parameter_slopes<T: Real>(self, sums: &[T], slopes: &mut [T]) {
        vectorized(
            #[inline(always)]
            || {
                for_each_curve!(self, known => for (&sum, slope) in sums.iter().zip(slopes) {
                    *slope = known.parameter_slope(sum);
                })
            },
        );
    }

    /// Whether a gradient trainer can learn `a`.
    pub fn has_learnable_parameter(self) -> bool {
        self.has_parameter() && self.is_differentiable()
    }

    /// The same curve after a trainer has added `step` to `a`.
    ///
    /// The rational curve's `a` must stay above 0, so one step at most halves it.
    pub fn with_parameter_step(self, step: f64) -> Self {
        let moved = self.parameter + step;
        self.with_parameter(match self.curve {
            Curve::Rational { .. } => moved.max(self.parameter / 2.0).max(f64::MIN_POSITIVE),
            _ => moved,
        })
    }

    /// Replaces each sum with its output.
    pub fn apply<T: Real>(self, sums: &mut [T]) {
        if self == Self::LINEAR {
            return;
        }
        vectorized(
            #[inline(always)]
            || {
                for_each_curve!(self, known => for sum in sums {
                    *sum = known.point(*sum).0;
                })
            },
        );
    }

    /// Replaces each sum with its output, and writes the derivative there to `slopes`.
    pub fn apply_with_slopes<T: Real>(self, sums: &mut [T], slopes: &mut [T]) {
        vectorized(
            #[inline(always)]
            || {
                for_each_curve!(self, known => for (sum, slope) in sums.iter_mut().zip(slopes) {
                    (*sum, *slope) = known.point(*sum);
                })
            },
        );
    }
}

/// Turns sums into probabilities `exp(sₖ) / Σ exp(sⱼ)`, with a line for each class and a sample
/// at each position along the lines.
pub fn softmax<T: Real>(sums: &mut Lines<T>) {
    vectorized(
        #[inline(always)]
        || {
            for start in (0..sums.width()).step_by(LINE_ALIGNMENT) {
                let strip = start..start + LINE_ALIGNMENT;
                // Subtracting the largest sum changes nothing, and keeps `exp` from overflowing.
                let mut largest = [T::neg_infinity(); LINE_ALIGNMENT];
                for class in 0..sums.count() {
                    for (largest, &sum) in largest.iter_mut().zip(&sums.line(class)[strip.clone()])
                    {
                        *largest = if sum > *largest { sum } else { *largest };
                    }
                }
                let mut totals = [T::zero(); LINE_ALIGNMENT];
                for class in 0..sums.count() {
                    let cells = &mut sums.line_mut(class)[strip.clone()];
                    for lane in 0..LINE_ALIGNMENT {
                        cells[lane] = (cells[lane] - largest[lane]).vector_exp();
                        totals[lane] += cells[lane];
                    }
                }
                for class in 0..sums.count() {
                    let cells = &mut sums.line_mut(class)[strip.clone()];
                    cells.iter_mut().zip(totals).for_each(|(cell, total)| *cell /= total);
                }
            }
        },
    );
}
