//! Register-tiled products on [`Lines`](crate::Lines).
//!
//! A network's products are small and many. A general matrix library would spend as long packing
//! their operands as multiplying them; these kernels read the lines where they lie.

mod combine;
mod dots;
mod gaps;
mod leaders;
mod least;
mod prefetch;
mod row_sums;
mod transpose;

use pulp::Arch;

pub use self::leaders::find_leaders;
pub use self::prefetch::prefetch;
pub use self::transpose::{transpose, transpose_from_rows};
use crate::{LinesMut, LinesRef, Real};

/// A small matrix inside a slice: entry `(i, j)` is `values[i·row_step + j·column_step]`.
#[derive(Debug, Clone, Copy)]
pub struct Coefficients<'a, T> {
    values: &'a [T],
    row_step: usize,
    column_step: usize,
}

impl<'a, T> Coefficients<'a, T> {
    /// A matrix stored row after row, with `row_len` values from one row to the next.
    #[inline(always)]
    pub fn by_rows(values: &'a [T], row_len: usize) -> Self {
        Self { values, row_step: row_len, column_step: 1 }
    }

    /// The matrix whose rows are `lines`.
    #[inline(always)]
    pub fn of_lines(lines: LinesRef<'a, T>) -> Self {
        Self::by_rows(lines.cells, lines.shape.stride)
    }

    /// The same values with rows and columns exchanged.
    #[inline(always)]
    pub fn transposed(self) -> Self {
        Self { values: self.values, row_step: self.column_step, column_step: self.row_step }
    }
}

/// Sets `out[i] = Σⱼ coefficients(i, j) · lines[j]`, where each term is a whole line.
///
/// # Panics
/// If the widths differ, or `coefficients` is too short for `out.count() × lines.count()`.
#[inline(always)]
pub fn combine<T: Real>(out: LinesMut<T>, coefficients: Coefficients<T>, lines: LinesRef<T>) {
    T::combine(out, coefficients, lines);
}

/// Adds the dot product of `left[i]` and `right[j]` to `sums[i·row_len + j]`.
///
/// Each product is summed in `T`, and added in `f64`.
///
/// # Panics
/// If the widths differ, or `sums` is too short.
#[inline(always)]
pub fn add_dots<T: Real>(sums: &mut [f64], row_len: usize, left: LinesRef<T>, right: LinesRef<T>) {
    T::add_dots(sums, row_len, left, right);
}

/// Sets each of `sums` to `w·inputs + b`, where `units` holds each one's `w` and then its `b`.
///
/// # Panics
/// If `units` is too short.
#[inline(always)]
pub fn row_sums<T: Real>(sums: &mut [T], units: &[T], inputs: &[T]) {
    T::row_sums(sums, units, inputs);
}

/// The sum of `term(a[i], b[i])`, in an order that vectorises. Call it inside
/// [`vectorized`](crate::vectorized).
#[inline(always)]
pub fn sum_pairs<T: Real>(a: &[T], b: &[T], term: impl Fn(T, T) -> T) -> T {
    const LANES: usize = crate::LINE_ALIGNMENT;
    let ((a_chunks, a_rest), (b_chunks, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = [T::zero(); LANES];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        for lane in 0..LANES {
            sums[lane] += term(a[lane], b[lane]);
        }
    }
    let mut total = fold_lanes(&sums);
    for (&a, &b) in a_rest.iter().zip(b_rest) {
        total += term(a, b);
    }
    total
}

/// Not inlined, because the compiler would then shape the loop above after this tail.
#[inline(never)]
fn fold_lanes<T: Real>(sums: &[T; crate::LINE_ALIGNMENT]) -> T {
    let quarter: [T; 4] =
        std::array::from_fn(|i| (sums[i] + sums[i + 8]) + (sums[i + 4] + sums[i + 12]));
    (quarter[0] + quarter[2]) + (quarter[1] + quarter[3])
}

/// The dot product of two slices of one length.
pub fn dot<T: Real>(a: &[T], b: &[T]) -> T {
    crate::vectorized(
        #[inline(always)]
        || sum_pairs(a, b, |a, b| a * b),
    )
}

pub(crate) use sealed::Compiled;

mod sealed {
    use super::*;

    /// The kernels, compiled once in this crate for each float type.
    pub trait Compiled: Sized {
        #[doc(hidden)]
        fn combine(out: LinesMut<Self>, coefficients: Coefficients<Self>, lines: LinesRef<Self>);
        #[doc(hidden)]
        fn add_dots(sums: &mut [f64], row_len: usize, left: LinesRef<Self>, right: LinesRef<Self>);
        #[doc(hidden)]
        fn squared_gaps(row: &[Self], points: &[Self], chosen: &[u32], sums: &mut Vec<Self>);
        #[doc(hidden)]
        fn least(line: &[Self]) -> usize;
        #[doc(hidden)]
        fn row_sums(sums: &mut [Self], units: &[Self], inputs: &[Self]);
        #[doc(hidden)]
        fn least_affine(cells: &[Self], rows: &[u32], lines: LinesRef<Self>, found: &mut [u32]);
    }

    macro_rules! compiled {
        ($($float:ty),*) => {$(
            impl Compiled for $float {
                fn combine(out: LinesMut<Self>, coefficients: Coefficients<Self>, lines: LinesRef<Self>) {
                    Arch::new().dispatch(combine::Combine { out, coefficients, lines });
                }

                fn add_dots(sums: &mut [f64], row_len: usize, left: LinesRef<Self>, right: LinesRef<Self>) {
                    Arch::new().dispatch(dots::Dots { sums, row_len, left, right });
                }

                fn squared_gaps(row: &[Self], points: &[Self], chosen: &[u32], sums: &mut Vec<Self>) {
                    Arch::new().dispatch(gaps::SquaredGaps { row, points, chosen, sums });
                }

                fn row_sums(sums: &mut [Self], units: &[Self], inputs: &[Self]) {
                    Arch::new().dispatch(row_sums::RowSums { sums, units, inputs });
                }

                fn least(line: &[Self]) -> usize {
                    Arch::new().dispatch(least::Least(line))
                }

                fn least_affine(cells: &[Self], rows: &[u32], lines: LinesRef<Self>, found: &mut [u32]) {
                    Arch::new().dispatch(least::LeastAffine { cells, rows, lines, found });
                }
            }
        )*};
    }

    compiled!(f32, f64);
}

#[cfg(test)]
mod tests;
