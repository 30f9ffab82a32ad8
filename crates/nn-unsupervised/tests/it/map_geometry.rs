//! Grids, distances and scores, on maps small enough to work out by hand.

use nn_unsupervised::Topology::{Hexagonal, Rectangular};
use nn_unsupervised::nalgebra::{self, dmatrix};
use nn_unsupervised::{Distance, Grid, Map, MapConfig, MapParts};

use crate::tables::{Matrix, assert_close, map_with, message};

fn line_of(units: usize) -> MapConfig {
    MapConfig::new().grid(1, units)
}

#[test]
fn a_hexagonal_unit_has_six_neighbours_at_distance_one_in_odd_and_even_rows() {
    let grid = Grid::new(5, 5, Hexagonal, false).unwrap();
    for (unit, neighbours) in [(12, [6, 7, 11, 13, 16, 17]), (7, [2, 3, 6, 8, 12, 13])] {
        assert_eq!(grid.neighbours(unit), neighbours);
        let [x, y] = grid.position(unit);
        for other in neighbours {
            let [other_x, other_y] = grid.position(other);
            assert_close(
                &[grid.distance(unit, other), (x - other_x).hypot(y - other_y)],
                &[1.0; 2],
                1e-12,
            );
        }
    }
}

#[test]
fn a_torus_has_no_edge() {
    let (squares, hexagons) =
        (Grid::new(4, 5, Rectangular, true), Grid::new(4, 5, Hexagonal, true));
    assert_eq!(squares.unwrap().neighbours(0), [1, 4, 5, 15]);
    assert_eq!(hexagons.unwrap().neighbours(0), [1, 4, 5, 9, 15, 19]);
    let refusal = Grid::new(5, 5, Hexagonal, true).unwrap_err();
    assert_eq!(refusal.to_string(), "the rows of a hexagonal torus must be even, got 5");
}

#[test]
fn weights_at_their_grid_positions_have_no_topographic_error() {
    for (rows, columns, topology) in
        [(2, 5, Hexagonal), (5, 2, Hexagonal), (2, 5, Rectangular), (5, 2, Rectangular)]
    {
        let grid = Grid::new(rows, columns, topology, false).unwrap();
        let weights = Matrix::from_fn(10, 2, |unit, axis| grid.position(unit)[axis]);
        let map = map_with(MapConfig::new().grid(rows, columns).topology(topology), &weights);
        assert_eq!(map.evaluate(&weights.add_scalar(0.1)).unwrap().topographic_error, 0.0);
    }
}

#[test]
fn a_folded_map_has_topographic_error() {
    let map = map_with(line_of(3), &dmatrix![0.0; 10.0; 1.0]);
    let scores = map.evaluate(&dmatrix![0.2; 0.8; 0.9; 9.0]).unwrap();
    assert_eq!((scores.topographic_error, scores.win_shares()), (0.75, vec![0.25, 0.25, 0.5]));
}

#[test]
fn the_quantisation_error_is_the_distance_and_not_its_square() {
    for (distance, error) in [(Distance::Euclidean, 5.0), (Distance::Manhattan, 7.0)] {
        let map = map_with(line_of(1).distance(distance), &dmatrix![0.0, 0.0]);
        assert_eq!(map.evaluate(&dmatrix![3.0, 4.0]).unwrap().quantization_error, error);
        assert_eq!(map.predict_row(&[3.0, 4.0]).unwrap().unwrap().distance, error);
    }
}

#[test]
fn the_u_matrix_is_the_same_at_the_ends_as_in_the_middle() {
    assert_eq!(map_with(line_of(5), &dmatrix![0.0; 1.0; 2.0; 3.0; 4.0]).u_matrix(), [1.0; 5]);
}

#[test]
fn an_angular_distance_ignores_the_length_of_a_unit() {
    let (weights, rows) = (dmatrix![10.0, 0.0; 1.0, 1.0], dmatrix![1.0, 0.0; 0.0, 2.0]);
    let half_root = 0.5f64.sqrt();
    for (distance, at_45_degrees) in
        [(Distance::Cosine, 1.0 - half_root), (Distance::Dot, (2.0 - 2.0 * half_root).sqrt())]
    {
        let fitted = map_with(line_of(2).distance(distance), &weights);
        let stored =
            Map::from_parts(MapParts { weights: weights.clone(), ..fitted.parts().clone() });
        for map in [fitted, stored.unwrap()] {
            let places: Vec<_> = map.predict(&rows).unwrap().into_iter().flatten().collect();
            assert_eq!([places[0].unit, places[1].unit], [0, 1]);
            assert_close(&[places[0].distance, places[1].distance], &[0.0, at_45_degrees], 1e-12);
            assert_eq!(map.evaluate(&dmatrix![1.0, 0.0]).unwrap().hits, [1, 0]);
        }
    }
}

#[test]
fn missing_cells_are_skipped_and_an_empty_row_is_unmapped() {
    let map = map_with(line_of(2), &dmatrix![0.0, 0.0; 10.0, 10.0]);
    let rows = dmatrix![9.0, f64::NAN; f64::NAN, f64::NAN];
    let places = map.predict(&rows).unwrap();
    assert_eq!((places[0].unwrap().unit, places[0].unwrap().distance, places[1]), (1, 1.0, None));
    let scores = map.evaluate(&rows).unwrap();
    assert_eq!((scores.hits, scores.unmapped, scores.quantization_error), (vec![0, 1], 1, 1.0));
}

#[test]
fn the_lowest_unit_wins_a_tie() {
    let map = map_with(line_of(3), &dmatrix![7.0; 3.0; 1.0]);
    assert_eq!(map.predict_row(&[2.0]).unwrap().unwrap().unit, 1);
    assert_eq!(map.evaluate(&dmatrix![2.0; 5.0]).unwrap().hits, [1, 1, 0]);
}

#[test]
fn damaged_parts_are_refused() {
    let sound = map_with(line_of(2), &dmatrix![0.0, 0.0; 1.0, 1.0]).parts().clone();
    let damages: [fn(&mut MapParts); 7] = [
        |parts| parts.weights[0] = f64::NAN,
        |parts| parts.weights = Matrix::zeros(3, 2),
        |parts| parts.weights = Matrix::zeros(2, 0),
        |parts| parts.hits.clear(),
        |parts| parts.unusual_above = f64::NAN,
        |parts| parts.clusters = Some(vec![0, usize::MAX]),
        |parts| parts.labels = Some(vec![0]),
    ];
    for damage in damages {
        let mut parts = sound.clone();
        damage(&mut parts);
        assert!(Map::from_parts(parts).is_err());
    }
    let map = Map::from_parts(sound).unwrap();
    assert_eq!(message(map.predict_row(&[1.0])), "expected 2 inputs, got 1");
    assert_eq!(
        message(map.predict(&dmatrix![1.0, f64::INFINITY])),
        "the inputs hold inf in row 0, column 1"
    );
    assert!(map.predict_row(&[f64::MAX, f64::MIN]).unwrap().unwrap().unusual);
}
