use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use pulp::{Arch, WithSimd};
use rand::RngExt;

use super::combine::Combine;
use super::dots::Dots;
use super::*;
use crate::Lines;
use crate::random::generator;
use crate::simd::Lane;

/// Every instruction set that this processor can run, not only the best.
fn instruction_sets() -> Vec<Arch> {
    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_mut))]
    let mut sets = vec![Arch::Scalar, Arch::new()];
    #[cfg(target_arch = "x86_64")]
    sets.extend(pulp::x86::V3::try_new().map(Arch::V3));
    sets
}

fn run(set: Arch, kernel: impl WithSimd<Output = ()>) {
    set.dispatch(kernel);
}

/// Small whole numbers, whose sums are exact in any order.
fn whole_lines<T: Real>(count: usize, width: usize, seed: u64) -> Lines<T> {
    let (mut lines, mut source) = (Lines::zeros(count, width), generator(seed));
    for index in 0..count {
        lines.line_mut(index).fill_with(|| T::of(f64::from(source.random_range(-9..=9))));
    }
    lines
}

fn check_kernels<T: Lane>(outputs: usize, inputs: usize, width: usize) {
    let (factors, left) = (whole_lines::<T>(inputs, outputs, 1), whole_lines(outputs, width, 2));
    let lines = whole_lines::<T>(inputs, width, 3);
    for set in instruction_sets() {
        let mut out = whole_lines(outputs, width, 4);
        let coefficients = Coefficients::of_lines(factors.all()).transposed();
        run(set, Combine { out: out.all_mut(), coefficients, lines: lines.all() });
        let mut sums = vec![1.0; outputs * inputs];
        run(set, Dots { sums: &mut sums, row_len: inputs, left: left.all(), right: lines.all() });
        for i in 0..outputs {
            for cell in 0..out.width() {
                let plain: T = (0..inputs).map(|j| factors.line(j)[i] * lines.line(j)[cell]).sum();
                assert_eq!(out.line(i)[cell], plain);
            }
            for j in 0..inputs {
                let plain: T = left.line(i).iter().zip(lines.line(j)).map(|(&a, &b)| a * b).sum();
                assert_eq!(sums[i * inputs + j], 1.0 + plain.widen());
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn kernels_match_plain_loops(outputs in 0..20usize, inputs in 0..20usize, width in 0..150usize) {
        check_kernels::<f32>(outputs, inputs, width);
        check_kernels::<f64>(outputs, inputs, width);
    }

    #[test]
    fn dot_matches_the_sum_of_squares_formula(n in 0..100u32) {
        let values: Vec<f64> = (1..=n).map(f64::from).collect();
        prop_assert_eq!(dot(&values, &values), f64::from(n * (n + 1) * (2 * n + 1) / 6));
    }
}

#[test]
fn transposing_exchanges_lines_and_cells_and_pads_with_zeros() {
    for (count, width) in [(1, 1), (16, 32), (37, 19)] {
        let (mut lines, mut out) = (Lines::<f32>::zeros(count, width), Lines::zeros(width, count));
        let value = |line, cell| if line < count { (100 * line + cell + 1) as f32 } else { 0.0 };
        for line in 0..count {
            (0..width).for_each(|cell| lines.line_mut(line)[cell] = value(line, cell));
        }
        (0..width).for_each(|line| out.line_mut(line).fill(f32::NAN));
        transpose(out.all_mut(), lines.all());
        for cell in 0..width {
            assert!(out.line(cell).iter().enumerate().all(|(line, &x)| x == value(line, cell)));
        }
    }
}

#[test]
fn row_sums_add_each_bias_at_any_length() {
    for (set, count) in
        instruction_sets().into_iter().flat_map(|set| (0..40).map(move |n| (set, n)))
    {
        let inputs: Vec<f32> = (1..=count).map(|input| input as f32).collect();
        let (units, mut sums) =
            ([vec![2.0; count], vec![7.0], vec![0.0; count], vec![-1.0]].concat(), [0.0; 2]);
        run(set, row_sums::RowSums { sums: &mut sums, units: &units, inputs: &inputs });
        assert_eq!(sums, [(count * (count + 1) + 7) as f32, -1.0]);
    }
}
