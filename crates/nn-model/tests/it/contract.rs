//! One set of checks for every learner, in its own crate and as a model of a table.

use nn_model::data::{Column, Table, Values};
use nn_model::nalgebra::DMatrix;
use nn_model::self_organising::{
    CounterConfig, HebbConfig, HopfieldConfig, MapConfig, Mode, Targets,
};
use nn_model::supervised::{
    Adam, Backprop, Lbfgs, LevenbergMarquardt, MlpConfig, PerceptronConfig, Rprop, Samples, Trainer,
};
use nn_model::unsupervised::{HebbJob, HopfieldJob, MapJob};
use nn_model::{Model, ModelKind, TrainJob, TrainOptions, TrainerName};

type Matrix = DMatrix<f64>;
/// A trained model, as the function from rows to their answers. `None` is a refusal.
type Predict = Box<dyn Fn(&Matrix) -> Option<Matrix> + Send + Sync>;

const ROWS: usize = 37;

/// Patterns of ±1, which every learner can take.
fn rows() -> Matrix {
    Matrix::from_fn(
        ROWS,
        5,
        |row, column| if ((row * 7 + 3) >> column) & 1 == 1 { 1.0 } else { -1.0 },
    )
}

fn targets(rows: usize) -> Matrix {
    Matrix::from_fn(rows, 1, |row, _| (row % 5) as f64)
}

fn with_cell(value: f64) -> Matrix {
    let mut changed = rows();
    changed[(3, 2)] = value;
    changed
}

/// Which of fitting and predicting take NaN as a missing cell.
#[derive(PartialEq, Clone, Copy)]
enum Gaps {
    Never,
    InPrediction,
    Always,
}

fn check_learner(
    gaps: Gaps,
    fit: impl Fn(&Matrix) -> Option<Predict>,
    as_model: impl Fn(Table) -> Model,
) {
    for bad in [Matrix::zeros(0, 5), Matrix::zeros(ROWS, 0), with_cell(f64::INFINITY)] {
        assert!(fit(&bad).is_none(), "it fits {bad}");
    }
    assert_eq!(fit(&with_cell(f64::NAN)).is_some(), gaps == Gaps::Always);

    let predict = fit(&rows()).unwrap();
    assert!(
        predict(&Matrix::zeros(2, 4)).is_none() && predict(&with_cell(f64::NEG_INFINITY)).is_none()
    );
    assert_eq!(predict(&with_cell(f64::NAN)).is_some(), gaps != Gaps::Never);
    let answers = predict(&rows()).unwrap();
    assert!(answers.nrows() == ROWS && answers.iter().all(|answer| answer.is_finite()));
    assert_eq!(fit(&rows()).unwrap()(&rows()).unwrap(), answers, "one seed gave two models");
    for row in 0..ROWS {
        let alone = predict(&rows().rows(row, 1).into_owned()).unwrap();
        assert!(
            (alone - answers.rows(row, 1)).amax() < 1e-12,
            "row {row} depends on its neighbours"
        );
    }

    let all = rows();
    let mut columns: Vec<_> = all
        .column_iter()
        .zip('a'..)
        .map(|(cells, name)| Column::numbers(name, cells.as_slice().to_vec()))
        .collect();
    let inputs = Table::new("inputs", columns.clone()).unwrap();
    columns.push(Column::numbers("y", targets(ROWS).data.into()));
    let model = as_model(Table::new("table", columns).unwrap());
    let loaded = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
    let values = |model: &Model| -> Vec<Values> {
        model
            .predict(&inputs, None, None)
            .unwrap()
            .columns
            .into_iter()
            .map(|column| column.values)
            .collect()
    };
    assert_eq!((values(&loaded), loaded.record()), (values(&model), model.record()));
    assert_eq!(loaded.to_bytes().unwrap(), model.to_bytes().unwrap());
}

fn trained(options: TrainOptions) -> impl Fn(Table) -> Model {
    move |table| {
        let options =
            TrainOptions { target: Some("y".into()), epochs: Some(10), ..options.clone() };
        TrainJob::new(table, options, None).unwrap().train(&(), None).unwrap()
    }
}

fn without_target(table: Table) -> Table {
    Table::new("table", table.columns()[..5].to_vec()).unwrap()
}

#[test]
fn a_network_keeps_the_learner_contract_under_every_trainer() {
    let trainers: [Trainer; 5] = [
        LevenbergMarquardt::default().into(),
        Backprop::default().into(),
        Rprop::default().into(),
        Lbfgs::default().into(),
        Adam::default().dropout(0.1).into(),
    ];
    for trainer in trainers {
        let options = TrainOptions {
            hidden: Some(vec![3]),
            trainer: Some(trainer.name().parse().unwrap()),
            ..Default::default()
        };
        let config = MlpConfig::new([3]).trainer(trainer).epochs(10).seed(1);
        assert!(config.fit(&Samples::regression(&rows(), &targets(ROWS - 1))).is_err());
        let fit = |x: &Matrix| -> Option<Predict> {
            let model = config.fit(&Samples::regression(x, &targets(x.nrows()))).ok()?.model;
            Some(Box::new(move |x| model.predict(x).ok()))
        };
        check_learner(Gaps::Never, fit, trained(options));
    }
}

#[test]
fn the_perceptron_keeps_the_learner_contract() {
    let fit = |x: &Matrix| -> Option<Predict> {
        let labels: Vec<usize> = (0..x.nrows()).map(|row| row % 3).collect();
        let model = PerceptronConfig::default()
            .seed(1)
            .fit(&Samples::classification(x, &labels, 3))
            .ok()?
            .model;
        Some(Box::new(move |x| model.predict(x).ok()))
    };
    let task = Some(nn_model::Task::Classify);
    check_learner(
        Gaps::Never,
        fit,
        trained(TrainOptions {
            trainer: Some(TrainerName::Perceptron),
            task,
            ..Default::default()
        }),
    );
}

#[test]
fn counter_propagation_keeps_the_learner_contract() {
    let fit = |x: &Matrix| -> Option<Predict> {
        let model = CounterConfig::new().fit(x, Targets::Numbers(&targets(x.nrows()))).ok()?.model;
        Some(Box::new(move |x| Some(model.predict(x).ok()?.outputs)))
    };
    check_learner(
        Gaps::Always,
        fit,
        trained(TrainOptions { model: Some(ModelKind::Cpn), ..Default::default() }),
    );
}

#[test]
fn a_kohonen_map_keeps_the_learner_contract() {
    for mode in [Mode::Batch, Mode::Online] {
        let fit = |x: &Matrix| -> Option<Predict> {
            let model = MapConfig::new().grid(4, 3).mode(mode).seed(1).fit(x).ok()?.model;
            Some(Box::new(move |x| {
                let distances =
                    model.predict(x).ok()?.into_iter().map(|place| place.unwrap().distance);
                Some(Matrix::from_iterator(x.nrows(), 1, distances))
            }))
        };
        let as_model = |table| {
            MapJob::new(without_target(table), Default::default())
                .unwrap()
                .fit(&(), None)
                .unwrap()
                .model
        };
        check_learner(Gaps::Always, fit, as_model);
    }
}

#[test]
fn a_hebbian_layer_keeps_the_learner_contract() {
    let fit = |x: &Matrix| -> Option<Predict> {
        let model = HebbConfig::new().seed(1).fit(x).ok()?.model;
        Some(Box::new(move |x| model.predict(x).ok()))
    };
    check_learner(Gaps::Never, fit, |table| {
        HebbJob::new(without_target(table), Default::default()).unwrap().fit(&(), None).unwrap()
    });
}

#[test]
fn a_hopfield_memory_keeps_the_learner_contract() {
    let fit = |x: &Matrix| -> Option<Predict> {
        let model = HopfieldConfig::new().fit(x).ok()?.model;
        Some(Box::new(move |x| model.predict(x).ok()))
    };
    check_learner(Gaps::InPrediction, fit, |table| {
        HopfieldJob::new(without_target(table), Default::default()).unwrap().fit(&(), None).unwrap()
    });
}
