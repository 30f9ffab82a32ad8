//! Times the library calls that the command line does not, for the comparisons in `peers/`.
//!
//! `timer JOB TABLE` prints the least seconds of several runs over the whole table.

#![expect(clippy::print_stdout, reason = "the time is this program's result")]

use std::hint::black_box;
use std::time::Instant;

use anyhow::{Result, bail};
use nn_data::{ReadOptions, Source, Table, read_table};
use nn_supervised::nalgebra::DMatrix;
use nn_supervised::{Mlp, MlpConfig, Samples};

const RUNS: usize = 7;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [job, path] = arguments.as_slice() else {
        bail!("usage: timer read|predict-bulk|predict-row TABLE")
    };
    let read = || read_table(Source::path(path), &ReadOptions::default());
    let seconds = match job.as_str() {
        "read" => least(|| Ok(read()?))?,
        "predict-bulk" => {
            let (rows, model) = rows_and_model(&read()?)?;
            let rows = rows.cast::<f32>();
            least(|| Ok(model.predict_f32(&rows)?))?
        }
        "predict-row" => {
            let (rows, model) = rows_and_model(&read()?)?;
            let mut predictor = model.predictor::<f32>();
            let (cells, mut output) = (rows.transpose(), [0.0]);
            least(|| {
                for row in cells.as_slice().chunks(rows.ncols()) {
                    predictor.predict_row(row, black_box(&mut output))?;
                }
                Ok(())
            })?
        }
        _ => bail!("no job is called {job}"),
    };
    println!("{seconds}");
    Ok(())
}

fn least<T>(mut work: impl FnMut() -> Result<T>) -> Result<f64> {
    (0..RUNS).try_fold(f64::INFINITY, |least, _| {
        let start = Instant::now();
        black_box(work()?);
        Ok(start.elapsed().as_secs_f64().min(least))
    })
}

/// The table's numbers, and a briefly trained network of 30 tanh units that takes them.
fn rows_and_model(table: &Table) -> Result<(DMatrix<f64>, Mlp)> {
    let mut rows = DMatrix::zeros(table.rows(), table.columns().len());
    for (index, mut column) in rows.column_iter_mut().enumerate() {
        column.copy_from_slice(&table.complete_numbers(index)?);
    }
    let inputs = rows.rows(0, rows.nrows().min(1_000)).into_owned();
    let targets = inputs.columns(0, 1).map(f64::sin);
    let fitted = MlpConfig::new([30]).epochs(3).fit(&Samples::regression(&inputs, &targets))?;
    Ok((rows, fitted.model))
}
