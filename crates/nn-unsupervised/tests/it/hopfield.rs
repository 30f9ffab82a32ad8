//! The Hopfield memory.

use nn_unsupervised::nalgebra::{self, dmatrix};
use nn_unsupervised::{Hopfield, HopfieldConfig};

use crate::tables::{Matrix, Trace, message, noise};

fn patterns(lines: &[&str]) -> Matrix {
    Matrix::from_fn(lines.len(), lines[0].len(), |row, cell| match lines[row].as_bytes()[cell] {
        b'?' => f64::NAN,
        digit => f64::from(digit - b'0'),
    })
}

fn random_patterns(count: usize, cells: usize, seed: u64) -> Matrix {
    noise(count, cells, seed).map(f64::signum)
}

#[test]
fn flipped_and_missing_cells_come_back_in_zeros_and_ones() {
    let stored = patterns(&["111111000000", "111000111000"]);
    let fitted = HopfieldConfig::new().fit(&stored).unwrap();
    for damaged in [["111111000001", "111000111001"], ["???111??0000", "1?1?0?1?1?0?"]] {
        assert_eq!(fitted.model.predict(&patterns(&damaged)).unwrap(), stored);
    }
    assert!(!fitted.summary.is_overloaded());
    assert!(fitted.model.predict_row(&[f64::NAN; 12]).unwrap().iter().all(|cell| cell.is_nan()));
}

#[test]
fn each_pattern_adds_the_rate_where_cells_agree() {
    let (config, mut trace) = (HopfieldConfig::new().rate(0.5), Trace::default());
    let model = config.fit_observed(&patterns(&["110", "100"]), &mut trace).unwrap().model;
    assert_eq!(trace.0[0], (Some(0), vec![0.0, 0.5, -0.5, 0.5, 0.0, -0.5, -0.5, -0.5, 0.0]));
    assert_eq!(*model.weights(), dmatrix![0.0, 0.0, -1.0; 0.0, 0.0, 0.0; -1.0, 0.0, 0.0]);
    // The middle unit's sum is always 0, so it keeps its state.
    let tied = patterns(&["110", "100"]);
    assert_eq!(model.predict(&tied).unwrap(), tied);
}

#[test]
fn a_memory_within_its_capacity_repairs_a_seventh_of_the_cells() {
    let stored = random_patterns(8, 200, 0);
    let fitted = HopfieldConfig::new().fit(&stored).unwrap();
    let damaged =
        stored.map_with_location(|row, cell, x| if (row + cell) % 7 == 0 { -x } else { x });
    assert_eq!(fitted.model.predict(&damaged).unwrap(), stored);
    assert!(!fitted.summary.is_overloaded());
}

#[test]
fn too_many_or_too_similar_patterns_are_reported() {
    let many = HopfieldConfig::new().fit(&random_patterns(30, 50, 0)).unwrap().summary;
    assert!(many.is_overloaded() && (many.patterns, many.capacity) == (30, 7));
    let similar = ["1111111111000000000000", "0111111111000000000000", "1011111111000000000000"];
    let similar = HopfieldConfig::new().fit(&patterns(&similar)).unwrap().summary;
    assert!(similar.is_overloaded() && similar.unstable == [1, 2]);
}

#[test]
fn weights_and_unstable_patterns_are_those_of_the_matrix_products() {
    for (count, cells) in [(30, 130), (70, 65), (129, 7)] {
        let stored = random_patterns(count, cells, 0);
        let fitted = HopfieldConfig::new().fit(&stored).unwrap();
        let mut weights = stored.transpose() * &stored;
        weights.fill_diagonal(0.0);
        let support = (&stored * &weights).component_mul(&stored);
        let unstable: Vec<usize> = (0..count).filter(|&row| support.row(row).min() < 0.0).collect();
        assert_eq!((fitted.model.weights(), &fitted.summary.unstable), (&weights, &unstable));
        let twice = HopfieldConfig::new().init(weights.clone()).fit(&stored).unwrap();
        assert_eq!((twice.model.weights(), twice.summary.unstable), (&(weights * 2.0), unstable));
    }
}

#[test]
fn recall_never_raises_the_energy_and_ends_at_rest() {
    let memory = HopfieldConfig::new().rate(0.1).fit(&random_patterns(12, 41, 0)).unwrap().model;
    for probe in random_patterns(41, 50, 1).column_iter() {
        let restored = memory.predict_row(probe.as_slice()).unwrap();
        let energy = memory.energy(probe.as_slice()).unwrap();
        assert!((energy + probe.dot(&(memory.weights() * probe)) / 2.0).abs() < 1e-9);
        assert!(memory.energy(&restored).unwrap() <= energy);
        assert_eq!(memory.predict_row(&restored).unwrap(), restored);
    }
}

#[test]
fn a_third_symbol_and_unsound_weights_are_refused() {
    let slip = HopfieldConfig::new().fit(&patterns(&["1100", "0170"]));
    assert_eq!(message(slip), "row 1, column 2 holds 7, but patterns have just two symbols");
    for weights in
        [dmatrix![0.0, 1.0; -1.0, 0.0], dmatrix![1.0], dmatrix![0.0, 0.0], Matrix::zeros(0, 0)]
    {
        assert!(Hopfield::from_parts(weights, [0.0, 1.0]).is_err());
    }
}
