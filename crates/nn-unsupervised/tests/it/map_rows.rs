//! Maps of awkward tables, and what they say of new rows.

use nn_core::training::unobserved;
use nn_unsupervised::nalgebra::{self, dmatrix};
use nn_unsupervised::{Distance, Init, MapConfig, Mode, Precision, Scale};

use crate::tables::{Matrix, clouds, message, noise};

#[test]
fn a_row_of_zeros_is_left_out_where_a_direction_is_needed() {
    let mut rows = noise(30, 3, 0);
    rows.row_mut(4).fill(0.0);
    for config in [MapConfig::new().scale(Scale::Unit), MapConfig::new().distance(Distance::Cosine)]
    {
        for mode in [Mode::Batch, Mode::Online] {
            let fitted = config.clone().mode(mode).fit(&rows).unwrap();
            let (scores, places) = (fitted.summary.scores, fitted.model.predict(&rows).unwrap());
            assert_eq!((scores.rows, scores.unmapped, places[4]), (29, 1, None));
            assert_eq!(
                places.iter().flatten().filter(|place| place.distance.is_finite()).count(),
                29
            );
            assert!(scores.quantization_error.is_finite());
        }
    }
}

#[test]
fn both_of_two_sorted_distant_groups_get_units_in_a_short_training() {
    let rows =
        noise(1000, 2, 0).map_with_location(|row, _, x| x + if row < 500 { 0.0 } else { 100.0 });
    for mode in [Mode::Batch, Mode::Online] {
        for epochs in [1, 2] {
            let map =
                MapConfig::new().grid(5, 5).mode(mode).epochs(epochs).fit(&rows).unwrap().model;
            let weights = map.unscaled_weights();
            let near = |centre: f64| {
                weights.column(0).iter().filter(|w| (*w - centre).abs() < 10.0).count()
            };
            assert!(near(0.0) >= 3 && near(100.0) >= 3, "{mode:?}, {epochs} epochs: {weights}");
        }
    }
}

#[test]
fn the_unit_of_measure_and_the_origin_change_nothing() {
    let (rows, config) = (noise(400, 3, 0), MapConfig::new().grid(4, 4).scale(Scale::None));
    let plain = config.fit(&rows).unwrap().summary.scores.quantization_error;
    for (unit, origin) in [(1e-100, 0.0), (1e100, 0.0), (1.0, 1e9)] {
        let scores = config.fit(&(&rows * unit).add_scalar(origin)).unwrap().summary.scores;
        assert!((scores.quantization_error / unit / plain - 1.0).abs() < 0.01);
    }
}

#[test]
fn degenerate_tables_give_a_map_on_which_their_rows_are_usual() {
    let nan = f64::NAN;
    let tables = [
        dmatrix![14.62],
        dmatrix![1.0, 2.0; 1.0, 2.0; 1.0, 2.0],
        dmatrix![1.0, nan; 2.0, nan; nan, nan; 3.0, nan],
        dmatrix![1.0, nan; nan, 2.0; 3.0, nan],
        clouds(600, &dmatrix![0.1, 0.7; 0.3, 0.2; 0.9, 0.6], 0.0, 0),
    ];
    for rows in &tables {
        for init in [Init::Pca, Init::Sample] {
            for config in
                [MapConfig::new(), MapConfig::new().grid(9, 9), MapConfig::new().mode(Mode::Online)]
            {
                let map = config.init(init.clone()).fit(rows).unwrap().model;
                assert!(
                    map.predict(rows).unwrap().iter().flatten().all(|place| !place.unusual),
                    "{rows}"
                );
            }
        }
    }
}

#[test]
fn tables_with_nothing_to_map_are_refused() {
    let fit = |rows: Matrix| message(MapConfig::new().fit(&rows));
    assert_eq!(fit(Matrix::zeros(0, 3)), "the inputs have no rows or no columns");
    assert_eq!(fit(Matrix::zeros(3, 0)), "the inputs have no rows or no columns");
    assert_eq!(fit(dmatrix![1.0; f64::NEG_INFINITY]), "the inputs hold -inf in row 1, column 0");
    assert!(fit(dmatrix![f64::NAN]).starts_with("no row can be mapped"));
}

#[test]
fn about_one_new_row_in_a_hundred_is_unusual_whatever_the_shape() {
    for (rows, columns, side) in [(120, 2, 7), (120, 30, 20), (400, 8, 10), (3000, 3, 2)] {
        let mut unusual = 0;
        for seed in 0..8 {
            let map =
                MapConfig::new().grid(side, side).fit(&noise(rows, columns, seed)).unwrap().model;
            let places = map.predict(&noise(500, columns, 100 + seed)).unwrap();
            unusual += places.iter().flatten().filter(|place| place.unusual).count();
            assert!(map.predict_row(&vec![5.0; columns]).unwrap().unwrap().unusual);
        }
        assert!((8..=80).contains(&unusual), "{unusual} of 4000 at {rows} × {columns}");
    }
}

#[test]
fn a_row_has_the_same_place_alone_as_among_others() {
    let mut rows = noise(300, 5, 0);
    rows.iter_mut().step_by(97).for_each(|cell| *cell = f64::NAN);
    let map = MapConfig::new().fit(&rows).unwrap().model;
    for (row, place) in rows.row_iter().zip(map.predict(&rows).unwrap()) {
        assert_eq!(map.predict_row(row.into_owned().as_slice()).unwrap(), place);
    }
}

#[test]
fn units_take_the_commonest_label_and_labels_leave_the_weights_alone() {
    let rows = clouds(200, &dmatrix![0.0; 10.0], 0.1, 0);
    let label = |row: usize| match row % 10 {
        0 => None,
        1 => Some(3),
        _ => Some(3 + row % 2),
    };
    let (config, labels) = (MapConfig::new().grid(1, 3), (0..200).map(label).collect::<Vec<_>>());
    let map = config.fit_labelled(&rows, &labels, &mut unobserved).unwrap().model;
    let label_at = |x: f64| map.predict_row(&[x]).unwrap().unwrap().label;
    assert_eq!([label_at(0.0), label_at(10.0)], [Some(3), Some(4)]);
    assert_eq!(map.parts().weights, config.fit(&rows).unwrap().model.parts().weights);
    assert_eq!(
        message(config.fit_labelled(&rows, &[None], &mut unobserved)),
        "expected 200 labels, got 1"
    );
}

#[test]
fn tight_groups_far_apart_are_mapped_as_well_as_in_double_precision() {
    let (rows, config) = (clouds(1000, &dmatrix![0.0, 0.0; 1e5, 1e5], 1.0, 0), MapConfig::new());
    let (fitted, double) =
        (config.fit(&rows).unwrap(), config.precision(Precision::Double).fit(&rows).unwrap());
    assert_eq!(fitted.summary.scores.hits, fitted.model.evaluate(&rows).unwrap().hits);
    assert!(
        fitted.summary.scores.quantization_error < 1.15 * double.summary.scores.quantization_error
    );
}

#[test]
fn training_and_evaluating_agree_where_idle_units_crowd_around_lone_rows() {
    let rows = noise(150, 10, 0);
    let fitted = MapConfig::new().grid(40, 40).epochs(10).fit(&rows).unwrap();
    let error = fitted.summary.scores.topographic_error;
    assert_eq!(error, fitted.model.evaluate(&rows).unwrap().topographic_error);
    assert!(error < 0.1, "{error}");
}
