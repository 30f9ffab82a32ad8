//! Benchmarks of the libraries, to compare one revision with another: `cargo xtask bench`.
//!
//! The workloads have the shapes of those in `peers/`.

mod workloads;

use std::hint::black_box;
use std::time::Duration;

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, SamplingMode};
use nn_data::{ReadOptions, Source, read_table};
use nn_decision::{Criterion::Minimax, Problem};
use nn_supervised::{
    Adam, Backprop, Lbfgs, LevenbergMarquardt, MlpConfig, Penalty, PerceptronConfig, Rprop,
    Samples, Trainer,
};
use nn_unsupervised::{Clusters, Init, MapConfig, Mode, Scale, Topology};

use workloads::{csv, manifold, regression, uniform};

type Group<'a> = BenchmarkGroup<'a, WallTime>;

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(2))
        .configure_from_args();
    let groups = [
        ("lm", levenberg_marquardt as fn(&mut Group)),
        ("first-order", first_order),
        ("predict", prediction),
        ("maps", maps),
        ("minimax", minimax),
        ("reading", reading),
    ];
    for (name, benchmarks) in groups {
        benchmarks(criterion.benchmark_group(name).sampling_mode(SamplingMode::Flat));
    }
    criterion.final_summary();
}

/// Twenty iterations.
fn levenberg_marquardt(group: &mut Group) {
    let trainer = LevenbergMarquardt::default().penalty(Penalty::None);
    for (name, rows, inputs, hidden, outputs) in [
        ("W1", 1_000, 4, vec![10], 1),
        ("W2", 20_000, 10, vec![30], 1),
        ("W3", 10_000, 12, vec![24], 6),
        ("W4", 20_000, 8, vec![24, 16], 1),
    ] {
        let (x, y) = regression(rows, inputs, outputs);
        let config = MlpConfig::new(hidden).trainer(trainer.clone()).epochs(20);
        group.bench_function(name, |timer| {
            timer.iter(|| config.fit(&Samples::regression(&x, &y)).unwrap())
        });
    }
}

/// Five epochs of 20,000 rows, on 64-128-64-10 or on a perceptron for ten classes.
fn first_order(group: &mut Group) {
    let (x, y) = regression(20_000, 64, 10);
    let trainers: [Trainer; 4] = [
        Adam::default().batch(128).into(),
        Backprop::default().into(),
        Lbfgs::default().into(),
        Rprop::default().into(),
    ];
    for trainer in trainers {
        let (name, config) = (trainer.name(), MlpConfig::new([128, 64]).epochs(5).trainer(trainer));
        group.bench_function(name, |timer| {
            timer.iter(|| config.fit(&Samples::regression(&x, &y)).unwrap())
        });
    }
    let labels: Vec<usize> = y.row_iter().map(|row| row.transpose().imax()).collect();
    let (config, samples) =
        (PerceptronConfig::default().epochs(5), Samples::classification(&x, &labels, 10));
    group.bench_function("perceptron", |timer| timer.iter(|| config.fit(&samples).unwrap()));
}

/// 20,000 rows, and then one, through 10-30-1.
fn prediction(group: &mut Group) {
    let (x, y) = regression(20_000, 10, 1);
    let model = MlpConfig::new([30]).epochs(1).fit(&Samples::regression(&x, &y)).unwrap().model;
    let single = x.clone().cast::<f32>();
    group.bench_function("bulk-f64", |timer| timer.iter(|| model.predict(&x).unwrap()));
    group.bench_function("bulk-f32", |timer| timer.iter(|| model.predict_f32(&single).unwrap()));
    let mut predictor = model.predictor::<f32>();
    let (row, mut output) = (x.row(0).transpose(), [0.0]);
    group.bench_function("row-f32", |timer| {
        timer.iter(|| {
            predictor.predict_row(black_box(row.as_slice()), black_box(&mut output)).unwrap()
        });
    });
}

/// Ten batch epochs or one online epoch, with the scores that end a fit.
fn maps(group: &mut Group) {
    for (name, rows, columns, side) in [
        ("S1", 1_797, 64, 20),
        ("S2", 200_000, 16, 20),
        ("S3", 20_000, 256, 30),
        ("S4", 100_000, 3, 50),
    ] {
        let data = manifold(rows, columns);
        let map = || {
            MapConfig::new()
                .grid(side, side)
                .scale(Scale::None)
                .init(Init::Sample)
                .clusters(Clusters::None)
        };
        for (kind, config) in [
            ("rect", map().epochs(10).topology(Topology::Rectangular)),
            ("hex", map().epochs(10).topology(Topology::Hexagonal)),
            ("online", map().epochs(1).mode(Mode::Online)),
        ] {
            group.bench_function(format!("{name}-{kind}"), |timer| {
                timer.iter(|| config.fit(&data).unwrap())
            });
        }
    }
}

fn minimax(group: &mut Group) {
    for (states, actions, outcomes) in [(200, 200, 1), (1_000, 1_000, 1), (50, 50, 1_000)] {
        // Exponential draws, divided by their sum, are uniform on the simplex.
        let mut likelihood = uniform(states, outcomes, 1).map(|draw| -(1.0 - draw).ln());
        likelihood.row_iter_mut().for_each(|mut row| row /= row.sum());
        let problem =
            Problem::new(uniform(states, actions, 0)).unwrap().with_experiment(likelihood).unwrap();
        group.bench_function(format!("{states}x{actions}x{outcomes}"), |timer| {
            timer.iter(|| problem.solve(Minimax).unwrap())
        });
    }
}

fn reading(group: &mut Group) {
    for (name, rows, columns) in [("tall", 200_000, 10), ("wide", 1_000, 2_000)] {
        let text = csv(&uniform(rows, columns, 0));
        group.bench_function(name, |timer| {
            let read = |source| read_table(source, &ReadOptions::default()).unwrap();
            timer.iter_batched(
                || Source::bytes(name, text.as_str()),
                read,
                criterion::BatchSize::PerIteration,
            );
        });
    }
}
