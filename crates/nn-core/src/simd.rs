//! Run-time choice of vector instructions.

use pulp::{Arch, Simd};

/// Runs `work` compiled for the best vector instructions that this processor has.
///
/// Only code that is inlined benefits, so mark the closure `#[inline(always)]`, and every
/// function that its loops call.
#[inline(always)]
pub fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    Arch::new().dispatch(work)
}

/// The vector operations of one float type, so that a kernel is written once for both.
pub(crate) trait Lane: crate::Real + bytemuck::Pod {
    type Vector<S: Simd>: bytemuck::Pod;
    fn splat<S: Simd>(simd: S, value: Self) -> Self::Vector<S>;
    /// The first lanes from `values`, and zeros after them.
    fn load<S: Simd>(simd: S, values: &[Self]) -> Self::Vector<S>;
    /// `a·b + c`
    fn fused<S: Simd>(
        simd: S,
        a: Self::Vector<S>,
        b: Self::Vector<S>,
        c: Self::Vector<S>,
    ) -> Self::Vector<S>;
    fn total<S: Simd>(simd: S, vector: Self::Vector<S>) -> Self;
    fn lowest<S: Simd>(simd: S, vector: Self::Vector<S>) -> Self;
    fn lesser<S: Simd>(simd: S, a: Self::Vector<S>, b: Self::Vector<S>) -> Self::Vector<S>;
    /// `if a < b { then } else { otherwise }` in each lane.
    fn if_less<S: Simd>(
        simd: S,
        a_and_b: [Self::Vector<S>; 2],
        then: Self::Vector<S>,
        otherwise: Self::Vector<S>,
    ) -> Self::Vector<S>;

    #[inline(always)]
    fn lanes<S: Simd>() -> usize {
        size_of::<Self::Vector<S>>() / size_of::<Self>()
    }
}

macro_rules! lane {
    ($float:ty, $vector:ident, $splat:ident, $load:ident, $fused:ident, $total:ident;
     $lowest:ident, $lesser:ident, $less:ident, $select:ident) => {
        impl Lane for $float {
            type Vector<S: Simd> = S::$vector;

            #[inline(always)]
            fn splat<S: Simd>(simd: S, value: Self) -> S::$vector {
                simd.$splat(value)
            }

            #[inline(always)]
            fn load<S: Simd>(simd: S, values: &[Self]) -> S::$vector {
                simd.$load(values)
            }

            #[inline(always)]
            fn fused<S: Simd>(simd: S, a: S::$vector, b: S::$vector, c: S::$vector) -> S::$vector {
                simd.$fused(a, b, c)
            }

            #[inline(always)]
            fn total<S: Simd>(simd: S, vector: S::$vector) -> Self {
                simd.$total(vector)
            }

            #[inline(always)]
            fn lowest<S: Simd>(simd: S, vector: S::$vector) -> Self {
                simd.$lowest(vector)
            }

            #[inline(always)]
            fn lesser<S: Simd>(simd: S, a: S::$vector, b: S::$vector) -> S::$vector {
                simd.$lesser(a, b)
            }

            #[inline(always)]
            fn if_less<S: Simd>(
                simd: S,
                [a, b]: [S::$vector; 2],
                then: S::$vector,
                otherwise: S::$vector,
            ) -> S::$vector {
                simd.$select(simd.$less(a, b), then, otherwise)
            }
        }
    };
}

lane!(f32, f32s, splat_f32s, partial_load_f32s, mul_add_e_f32s, reduce_sum_f32s;
    reduce_min_f32s, min_f32s, less_than_f32s, select_f32s);
lane!(f64, f64s, splat_f64s, partial_load_f64s, mul_add_e_f64s, reduce_sum_f64s;
    reduce_min_f64s, min_f64s, less_than_f64s, select_f64s);
