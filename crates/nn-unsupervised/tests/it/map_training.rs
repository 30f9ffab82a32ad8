//! The batch and online rules, against their formulas.

use std::ops::ControlFlow;

use nn_core::training::unobserved;
use nn_unsupervised::nalgebra::{self, Rotation3, dmatrix};
use nn_unsupervised::{
    Decay, Distance, Grid, Init, MapConfig, Mode, Neighbourhood, Precision, Progress, RowOrder,
    Scale, Stop, Topology,
};

use crate::tables::{Matrix, Trace, assert_close, clouds, message, noise, on_threads};

fn from_weights(rows: usize, columns: usize, weights: Matrix) -> MapConfig {
    MapConfig::new().grid(rows, columns).scale(Scale::None).init(Init::Weights(weights))
}

/// One epoch of the batch map, as its formula stands.
fn batch_epoch(rows: &Matrix, weights: &Matrix, grid: Grid, radius: f64) -> Matrix {
    let squares = |row: usize, unit: usize| -> f64 {
        (rows.row(row) - weights.row(unit))
            .iter()
            .filter(|gap| !gap.is_nan())
            .map(|gap| gap * gap)
            .sum()
    };
    let winner =
        |row| (0..grid.units()).min_by(|&a, &b| squares(row, a).total_cmp(&squares(row, b)));
    let winners: Vec<usize> = (0..rows.nrows()).filter_map(winner).collect();
    let shares = Matrix::from_fn(grid.units(), rows.nrows(), |unit, row| {
        (-grid.distance(unit, winners[row]).powi(2) / (2.0 * radius * radius)).exp()
    });
    let totals = &shares * rows.map(|cell| if cell.is_nan() { 0.0 } else { cell });
    totals.component_div(&(shares * rows.map(|cell| f64::from(!cell.is_nan()))))
}

#[test]
fn batch_epochs_follow_the_formula_with_a_geometric_radius() {
    for (topology, toroidal) in [(Topology::Hexagonal, true), (Topology::Rectangular, false)] {
        let (mut rows, start) = (noise(3000, 3, 1), noise(72, 3, 2));
        rows.iter_mut().step_by(41).for_each(|cell| *cell = f64::NAN);
        let grid = Grid::new(8, 9, topology, toroidal).unwrap();
        let wanted = [2.0, 1.0, 0.5]
            .iter()
            .fold(start.clone(), |w, &radius| batch_epoch(&rows, &w, grid, radius));
        let config = from_weights(8, 9, start).topology(topology).toroidal(toroidal);
        let config = config.epochs(3).radius(Decay::new(2.0, 0.5)).precision(Precision::Double);
        let fitted = config.fit(&rows).unwrap();
        assert!((fitted.model.unscaled_weights() - wanted).amax() < 1e-12);
        assert_eq!(fitted.summary.run.epochs(), 3);
    }
}

#[test]
fn an_epoch_reports_the_distance_before_the_units_move() {
    for mode in [Mode::Batch, Mode::Online] {
        let config = from_weights(1, 1, dmatrix![1.0, 1.0]).mode(mode).epochs(1);
        assert_eq!(config.fit(&dmatrix![4.0, 5.0]).unwrap().summary.run.history[0].training, 5.0);
    }
}

#[test]
fn a_trace_of_plain_competition_gives_the_numbers_worked_by_hand() {
    let config = from_weights(1, 2, dmatrix![0.2, 0.6; 0.8, 0.4]).radius(Decay::constant(0.0));
    let config = config.rate(Decay::constant(0.6)).order(RowOrder::Given).epochs(1);
    let mut trace = Trace::default();
    config.fit_observed(&dmatrix![1.0, 0.0; 0.0, f64::NAN; 1.0, 1.0], &mut trace).unwrap();
    let wanted = [[0.2, 0.6, 0.92, 0.16], [0.08, 0.6, 0.92, 0.16], [0.08, 0.6, 0.968, 0.664]];
    assert_eq!(trace.0.len(), 3);
    for (row, (update, wanted)) in trace.0.iter().zip(wanted).enumerate() {
        assert_eq!(update.0, Some(row));
        assert_close(&update.1, &wanted, 1e-15);
    }
}

#[test]
fn each_neighbourhood_moves_units_by_its_own_share() {
    let gaussian = |d: f64| (-d * d / 2.0).exp();
    for (kind, shares) in [
        (Neighbourhood::Gaussian, [1.0, gaussian(1.0), gaussian(2.0), gaussian(3.0)]),
        (Neighbourhood::Bubble, [1.0, 1.0, 0.0, 0.0]),
        (Neighbourhood::MexicanHat, [1.0, 0.75 * gaussian(1.0), 0.0, -1.25 * gaussian(3.0)]),
    ] {
        let config = from_weights(1, 4, dmatrix![1.0; 9.0; 3.0; 4.0]).neighbourhood(kind);
        let config = config.radius(Decay::constant(1.0)).rate(Decay::constant(0.5)).epochs(1);
        let weights = config.fit(&dmatrix![0.0]).unwrap().model.unscaled_weights();
        let wanted =
            [0, 1, 2, 3].map(|unit| [1.0, 9.0, 3.0, 4.0][unit] * (1.0 - 0.5 * shares[unit]));
        assert_close(weights.as_slice(), &wanted, 1e-6);
    }
}

#[test]
fn interleaving_takes_one_row_of_each_label_in_turn() {
    let (config, mut trace) =
        (MapConfig::new().order(RowOrder::Interleaved).epochs(1), Trace::default());
    config
        .fit_labelled(&noise(4, 2, 0), &[7, 7, usize::MAX, usize::MAX].map(Some), &mut trace)
        .unwrap();
    assert!(trace.0.iter().map(|update| update.0).eq([0, 2, 1, 3].map(Some)));
}

#[test]
fn competing_units_settle_on_the_centres_and_training_stops() {
    let centres = dmatrix![0.0, 0.0; 5.0, 0.0; 10.0, 0.0];
    for mode in [Mode::Batch, Mode::Online] {
        let config = from_weights(1, 3, dmatrix![1.0, 1.0; 4.0, 1.0; 8.0, 1.0]).mode(mode);
        let config = config.neighbourhood(Neighbourhood::WinnerOnly).until_stable(true);
        let fitted = config.fit(&clouds(300, &centres, 0.1, 0)).unwrap();
        assert!((fitted.model.unscaled_weights() - &centres).amax() < 0.15);
        assert_eq!((fitted.summary.run.stop, fitted.summary.run.epochs()), (Stop::Stable, 2));
    }
}

#[test]
fn stable_winners_stop_training_only_after_the_radius_has_shrunk() {
    let config = MapConfig::new().grid(1, 2).until_stable(true).epochs(20);
    let run = config.fit(&dmatrix![0.0; 1.0]).unwrap().summary.run;
    assert_eq!((run.stop, run.epochs()), (Stop::Stable, 11));
}

#[test]
fn a_conscience_evens_out_the_wins() {
    let spread_of = |config: MapConfig, rows: &Matrix| {
        let shares = config.fit(rows).unwrap().summary.scores.win_shares();
        shares.iter().map(|share| (share * shares.len() as f64 - 1.0).abs()).fold(0.0, f64::max)
    };
    for seed in 0..3 {
        // Most rows lie in one corner.
        let rows = noise(1000, 2, seed).map(|x| (0.6 * x).exp());
        let config =
            MapConfig::new().grid(2, 5).mode(Mode::Online).neighbourhood(Neighbourhood::WinnerOnly);
        let (without, with) = (
            spread_of(config.clone(), &rows),
            spread_of(config.conscience(MapConfig::USUAL_CONSCIENCE), &rows),
        );
        assert!(
            with < 0.5 && with < without / 2.0,
            "{with} with a conscience, and {without} without"
        );
    }
}

#[test]
fn a_conscience_brings_in_units_that_start_far_away() {
    let config = MapConfig::new().grid(2, 5).scale(Scale::None).init(Init::Random);
    let config =
        config.neighbourhood(Neighbourhood::WinnerOnly).conscience(MapConfig::USUAL_CONSCIENCE);
    let shares =
        config.fit(&noise(1000, 2, 0).add_scalar(20.0)).unwrap().summary.scores.win_shares();
    assert_close(&shares, &[0.1; 10], 0.04);
}

#[test]
fn every_kind_of_map_covers_its_rows_about_as_well_as_the_default() {
    let (rows, base) = (noise(600, 3, 0), MapConfig::new().grid(6, 6));
    let error = |config: MapConfig| {
        config.fit(&rows).unwrap().model.evaluate(&rows).unwrap().quantization_error
    };
    let usual = error(base.clone());
    for config in [
        base.clone().mode(Mode::Online),
        base.clone().toroidal(true),
        base.clone().init(Init::Sample),
        base.clone().init(Init::Random),
        base.clone().neighbourhood(Neighbourhood::Bubble),
        base.clone().neighbourhood(Neighbourhood::MexicanHat),
    ] {
        let found = error(config.clone());
        assert!(found < 1.1 * usual, "{found} against {usual} for {config:?}");
    }
}

#[test]
fn the_classic_form_keeps_its_units_at_length_one() {
    for mode in [Mode::Batch, Mode::Online] {
        let config =
            MapConfig::new().grid(3, 3).distance(Distance::Dot).init(Init::Random).mode(mode);
        let weights =
            config.fit(&noise(200, 5, 0).add_scalar(3.0)).unwrap().model.unscaled_weights();
        assert!(weights.row_iter().all(|unit| (unit.norm() - 1.0).abs() < 1e-6));
    }
}

#[test]
fn the_pca_start_spans_the_wide_directions_through_the_mean() {
    let axes = *Rotation3::from_euler_angles(0.4, 0.9, -0.7).matrix();
    for extra_columns in [0, 60] {
        let cloud =
            noise(2000, 3, 0) * dmatrix![10.0, 0.0, 0.0; 0.0, 3.0, 0.0; 0.0, 0.0, 0.1] * axes;
        let rows = cloud.resize(2000, 3 + extra_columns, 0.0).add_scalar(50.0);
        let start =
            MapConfig::new().grid(4, 6).scale(Scale::None).epochs(0).fit(&rows).unwrap().model;
        let weights = start.unscaled_weights();
        assert!((weights.row_mean() - rows.row_mean()).amax() < 1e-4);
        let along = (weights.columns(0, 3) * axes.transpose()).row_variance().map(f64::sqrt);
        assert_close(along.as_slice(), &[10.0, 3.0, 0.0], 0.3);
        assert!(along[2] < 0.02);
    }
}

#[test]
fn one_seed_gives_one_map_on_any_number_of_threads() {
    for columns in [6, 100] {
        let rows = noise(9000, 4, 0) * noise(4, columns, 1);
        let config = MapConfig::new().grid(9, 9).epochs(3).init(Init::Sample).seed(7);
        let fit_on =
            |threads| on_threads(threads, || config.fit(&rows).unwrap().model.parts().clone());
        let alone = fit_on(1);
        assert!(fit_on(2) == alone && fit_on(8) == alone);
        assert!(*config.seed(8).fit(&rows).unwrap().model.parts() != alone);
    }
}

#[test]
fn an_observer_can_stop_training() {
    let fitted =
        MapConfig::new().fit_observed(&noise(50, 2, 0), &mut |_: &Progress| ControlFlow::Break(()));
    let run = fitted.unwrap().summary.run;
    assert_eq!((run.stop, run.epochs()), (Stop::Cancelled, 1));
}

#[test]
fn a_map_goes_on_learning_without_forgetting() {
    let (old, new) = (noise(1000, 2, 0), noise(1000, 2, 1) * 0.3 + Matrix::repeat(1000, 2, 4.0));
    let map = MapConfig::new().fit(&old).unwrap().model;
    for mode in [Mode::Batch, Mode::Online] {
        let later = MapConfig::new().mode(mode).resume(&map, &new, &mut unobserved).unwrap().model;
        let ratio = |rows| {
            later.evaluate(rows).unwrap().quantization_error
                / map.evaluate(rows).unwrap().quantization_error
        };
        assert!(ratio(&new) < 0.3 && ratio(&old) < 1.15, "{} and {}", ratio(&new), ratio(&old));
        assert_eq!(later.parts().hits.iter().sum::<u64>(), 2000);
    }
}

#[test]
fn settings_that_cannot_work_are_refused_by_name() {
    let (rows, new) = (noise(20, 2, 0), MapConfig::new);
    for (config, wanted) in [
        (new().grid(0, 3), "grid rows must be at least 1, got 0"),
        (new().grid(1000, 1000), "the limit is 250000 units, and this needs 1000000"),
        (
            new().radius(Decay::new(2.0, f64::NAN)),
            "the radius must be positive and finite, got NaN",
        ),
        (new().rate(Decay::constant(3.0)), "the rate must be at most 1, got 3"),
        (
            new().mode(Mode::Batch).neighbourhood(Neighbourhood::MexicanHat),
            "the Mexican hat does not apply to batch training",
        ),
        (
            new().grid(2, 2).init(Init::Weights(noise(3, 2, 0))),
            "expected 4 rows of starting weights, got 3",
        ),
    ] {
        assert_eq!(message(config.fit(&rows)), wanted);
    }
}
