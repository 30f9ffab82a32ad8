//! Clusters of shapes that defeat k-means, drawn anew for each seed.

use std::f64::consts::TAU;

use nn_unsupervised::nalgebra::{self, dmatrix};
use nn_unsupervised::{Clusters, MapConfig};

use crate::tables::{Matrix, clouds, noise};

/// Checks that the clusters are those of rows that take turns among `count` groups.
fn assert_recovered(count: usize, draw: impl Fn(u64) -> Matrix) {
    for seed in 0..10 {
        let rows = draw(seed);
        for clusters in [Clusters::Count(count), Clusters::Auto] {
            let map = MapConfig::new().clusters(clusters).fit(&rows).unwrap().model;
            let mut shared = Matrix::zeros(count, map.cluster_count().unwrap());
            for (row, place) in map.predict(&rows).unwrap().into_iter().enumerate() {
                shared[(row % count, place.unwrap().cluster.unwrap())] += 1.0;
            }
            let agreeing: f64 = shared.column_iter().map(|cluster| cluster.max()).sum();
            assert!(shared.is_square() && agreeing >= 0.99 * shared.sum(), "seed {seed}: {shared}");
        }
    }
}

#[test]
fn seven_small_clouds_are_found() {
    let centres =
        Matrix::from_fn(7, 3, |at, axis| if at / 2 == axis { [3.0, -3.0][at % 2] } else { 0.0 });
    assert_recovered(7, |seed| clouds(210, &centres, 0.3, seed));
}

#[test]
fn two_linked_rings_are_told_apart() {
    let place = |row: usize, axis: usize, x: f64| {
        let (sin, cos) = (TAU * row as f64 / 1000.0).sin_cos();
        0.06 * x + [[cos, sin, 0.0], [1.0 + cos, 0.0, sin]][row % 2][axis]
    };
    assert_recovered(2, |seed| noise(1000, 3, seed).map_with_location(place));
}

#[test]
fn a_dense_core_is_told_from_the_sparse_shell_around_it() {
    assert_recovered(2, |seed| {
        let mut rows = noise(800, 3, seed);
        rows.row_iter_mut().step_by(2).for_each(|mut row| row *= 15.0 / row.norm());
        rows
    });
}

#[test]
fn a_stray_row_takes_no_cluster_of_its_own() {
    assert_recovered(2, |seed| {
        let mut rows = clouds(400, &dmatrix![0.0, 0.0; 8.0, 8.0], 1.0, seed);
        rows[(0, 1)] = -25.0;
        rows
    });
}

fn count_in(rows: &Matrix) -> Option<usize> {
    MapConfig::new().fit(rows).unwrap().model.cluster_count()
}

#[test]
fn one_cloud_is_one_cluster() {
    for seed in 0..5 {
        assert_eq!(count_in(&noise(800, 4, seed)), Some(1));
        assert_eq!(count_in(&noise(200, 13, seed)), Some(1));
    }
}

#[test]
fn a_thin_cloud_is_seldom_cut_though_any_cut_through_it_is_a_neck() {
    let thin = |seed| noise(600, 1, seed) * dmatrix![1.0, 2.0, 3.0] + noise(600, 3, !seed) * 0.1;
    let cut = (0..20).filter(|&seed| count_in(&thin(seed)) != Some(1)).count();
    assert!(cut <= 2, "{cut} of 20");
}

#[test]
fn clouds_that_touch_in_many_dimensions_are_told_apart() {
    let centres = Matrix::from_fn(3, 12, |at, axis| f64::from(axis % 3 == at) * 1.5);
    for seed in 0..5 {
        let count = count_in(&clouds(180, &centres, 1.0, seed));
        assert!(matches!(count, Some(2 | 3)), "seed {seed}");
    }
}

#[test]
fn evenly_spread_rows_are_seldom_cut() {
    // The angle of two independent normal draws is uniform.
    let square = |seed| noise(500, 2, seed).zip_map(&noise(500, 2, seed + 100), f64::atan2);
    let cut = (0..30).filter(|&seed| count_in(&square(seed)) != Some(1)).count();
    assert!(cut <= 6, "{cut} of 30");
}
