//! Hebbian layers, against an eigendecomposition and against hand work.

use nn_core::training::unobserved;
use nn_unsupervised::HebbRule::{Oja, Plain, Sanger};
use nn_unsupervised::nalgebra::{self, dmatrix};
use nn_unsupervised::{Decay, HebbConfig, HebbLayer, Mode, RowOrder, Scale, Stop};

use crate::tables::{Matrix, Trace, assert_close, message, noise};

/// Rows far from the origin, whose spread falls by `ratio` from one direction to the next.
fn cloud(rows: usize, columns: usize, ratio: f64) -> Matrix {
    let spreads =
        noise(rows, columns, 0).map_with_location(|_, axis, x| 30.0 * x * ratio.powi(axis as i32));
    (spreads * noise(columns, columns, 1).qr().q()).add_scalar(500.0)
}

/// The leading eigenvalues of the covariance, and their eigenvectors as columns.
fn eigen(rows: &Matrix, count: usize) -> (Vec<f64>, Matrix) {
    let centred = rows - Matrix::from_rows(&vec![rows.row_mean(); rows.nrows()]);
    let svd = (centred.transpose() * &centred / rows.nrows() as f64).svd(true, false);
    (svd.singular_values.as_slice()[..count].to_vec(), svd.u.unwrap().columns(0, count).into())
}

fn centred() -> HebbConfig {
    HebbConfig::new().scale(Scale::None).centre(true)
}

#[test]
fn sangers_rule_reaches_the_principal_components_by_default() {
    for rows in [cloud(500, 6, 0.1), cloud(500, 6, 0.9), cloud(20, 60, 0.7)] {
        let (fitted, (variances, directions)) =
            (centred().components(4).fit(&rows).unwrap(), eigen(&rows, 4));
        assert!(
            ((fitted.model.weights() * directions).abs() - Matrix::identity(4, 4)).amax() < 1e-6
        );
        let ratios: Vec<f64> =
            fitted.summary.scores.variances.iter().zip(variances).map(|(a, b)| a / b).collect();
        assert_close(&ratios, &[1.0; 4], 1e-6);
        assert_eq!(fitted.summary.run.stop, Stop::SmallStep);
    }
}

#[test]
fn close_variances_of_a_wide_table_part_in_few_epochs() {
    let rows = noise(60, 400, 0);
    let fitted = centred().components(3).fit(&rows).unwrap();
    let (variances, directions) = eigen(&rows, 3);
    assert!(((fitted.model.weights() * directions).abs() - Matrix::identity(3, 3)).amax() < 1e-6);
    assert_close(&fitted.summary.scores.variances, &variances, 1e-9);
    assert!(fitted.summary.run.epochs() < 60, "{} epochs", fitted.summary.run.epochs());
}

#[test]
fn scores_split_the_squares_into_those_within_the_span_and_the_rest() {
    let scaler = nn_unsupervised::Scaler::identity(2);
    let layer = HebbLayer::from_parts(scaler, &dmatrix![2.0, 0.0; -1.0, 0.0]).unwrap();
    let scores = layer.evaluate(&dmatrix![1.0, 2.0; 7.0, 2.0]).unwrap();
    assert_close(&scores.variances, &[9.0, 9.0], 1e-12);
    let shares = [scores.explained_variance, scores.reconstruction_error];
    assert_close(&shares, &[25.0 / 29.0, 2.0], 1e-12);
}

#[test]
fn every_rule_finds_the_leading_components_in_both_modes() {
    let rows = cloud(400, 5, 0.6);
    for mode in [Mode::Batch, Mode::Online] {
        for (rule, count) in [(Plain, 1), (Oja, 1), (Sanger, 3)] {
            let weights = centred()
                .rule(rule)
                .components(count)
                .mode(mode)
                .fit(&rows)
                .unwrap()
                .model
                .weights();
            let overlaps = (weights * eigen(&rows, count).1).diagonal().abs();
            assert_close(overlaps.as_slice(), &vec![1.0; count], 0.005);
        }
        let weights =
            centred().rule(Oja).components(2).mode(mode).fit(&rows).unwrap().model.weights();
        assert_close(&[(weights * eigen(&rows, 2).1).determinant().abs()], &[1.0], 0.005);
    }
}

#[test]
fn one_update_of_each_rule_gives_the_numbers_worked_by_hand() {
    // For the row (2, 1), the two units' outputs are 2 and 1.5.
    for (rule, wanted) in [
        (Plain, [1.4, 0.2, 0.8, 0.65]),
        (Oja, [0.85, 0.05, 0.3875, 0.5375]),
        (Sanger, [1.0, 0.2, 0.3875, 0.5375]),
    ] {
        let config =
            HebbConfig::new().rule(rule).scale(Scale::None).init(dmatrix![1.0, 0.0; 0.5, 0.5]);
        let (config, mut trace) =
            (config.rate(Decay::constant(0.1)).order(RowOrder::Given), Trace::default());
        config.epochs(1).fit_observed(&dmatrix![2.0, 1.0], &mut trace).unwrap();
        assert_close(&trace.0[0].1, &wanted, 1e-15);
    }
}

#[test]
fn components_beyond_the_rank_are_orthonormal_and_empty() {
    let rows = (noise(50, 1, 0) * dmatrix![1.0, 2.0, 0.0]).add_scalar(7.0);
    let fitted = HebbConfig::new().components(3).fit(&rows).unwrap();
    let weights = fitted.model.weights();
    assert!((&weights * weights.transpose() - Matrix::identity(3, 3)).amax() < 1e-12);
    assert_close(&fitted.summary.scores.variances, &[2.0, 0.0, 0.0], 1e-12);
    assert_close(&[fitted.summary.scores.total_variance], &[2.0], 1e-12);
}

#[test]
fn a_layer_goes_on_learning_from_a_stream() {
    let rows = cloud(6000, 4, 0.5);
    let mut layer = centred().components(1).epochs(0).fit(&rows).unwrap().model;
    for start in (0..6000).step_by(100) {
        layer = centred()
            .resume(&layer, &rows.rows(start, 100).into_owned(), &mut unobserved)
            .unwrap()
            .model;
    }
    assert!((layer.weights() * eigen(&rows, 1).1)[0].abs() > 0.99);
}

#[test]
fn a_stored_layer_gives_the_weighted_sums_of_the_scaled_row() {
    let scaler = nn_unsupervised::Scaler::new(vec![10.0, 0.0], vec![2.0, 1.0]).unwrap();
    let layer = HebbLayer::from_parts(scaler.clone(), &dmatrix![1.0, 1.0; 0.0, -2.0]).unwrap();
    assert_eq!(layer.predict_row(&[14.0, 3.0]).unwrap(), [5.0, -6.0]);
    assert_eq!(layer.predict(&dmatrix![14.0, 3.0]).unwrap(), dmatrix![5.0, -6.0]);
    assert_eq!(
        message(layer.predict_row(&[1.0, f64::NAN])),
        "the inputs hold NaN in row 0, column 1"
    );
    assert!(HebbLayer::from_parts(scaler, &dmatrix![1.0]).is_err());
}

#[test]
fn divergence_and_too_many_components_are_errors() {
    let rows = cloud(100, 3, 0.5);
    let wild = centred().rate(Decay::constant(1.0)).fit(&rows);
    assert_eq!(message(wild), "training diverged in epoch 1; try a lower rate");
    let many = centred().components(4).fit(&rows);
    assert_eq!(message(many), "the limit is 3 components for these inputs, and this needs 4");
}

#[test]
fn a_column_that_dwarfs_the_others_does_not_blur_their_components() {
    // The first column is uncorrelated with the others, as its sign changes between equal rows.
    let small = cloud(200, 19, 0.9);
    let rows = Matrix::from_fn(400, 20, |row, column| match column {
        0 => [9e6, -9e6][row % 2],
        _ => small[(row / 2, column - 1)],
    });
    let found = centred().components(3).fit(&rows).unwrap().model.weights();
    let wanted = centred().components(2).fit(&small).unwrap().model.weights();
    assert!((found.view((1, 1), (2, 19)) - wanted).amax() < 1e-6);
}
