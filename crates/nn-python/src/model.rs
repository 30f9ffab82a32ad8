//! A trained model of any kind.

use std::path::PathBuf;
use std::sync::Arc;

use nn_export::{ExportOptions, Format, export};
use nn_model::data::{Kind, Output};
use nn_model::nalgebra::DMatrix;
use nn_model::remote::UnitWeights;
use nn_model::{Array, Cell, Learner, Member};
use numpy::{
    Element, IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray2,
    PyUntypedArrayMethods,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::error::OrRaise;
use crate::options::choose;
use crate::table::{self, Answer, Block, to_array, to_matrix};
use crate::threads::{briefly, interruptibly};

type Matrix<'py> = Bound<'py, PyArray2<f64>>;

/// A model, which never changes.
#[pyclass(frozen, module = "nnbox._native")]
pub(crate) struct Model(Arc<nn_model::Model>);

impl From<nn_model::Model> for Model {
    fn from(model: nn_model::Model) -> Self {
        Self(Arc::new(model))
    }
}

impl Model {
    pub(crate) fn shared(&self) -> Arc<nn_model::Model> {
        self.0.clone()
    }

    fn answers_for<'py, T: Cell + Element>(
        &self,
        array: &Bound<'py, PyArray2<T>>,
        columns: &[usize],
        as_winners: bool,
        threads: usize,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        let (py, array) = (array.py(), array.try_readonly()?);
        let (rows, by_rows) = (array.shape()[0], array.is_c_contiguous());
        let Ok(cells) = array.as_slice() else { return Ok(None) };
        let array = Array { cells, rows, by_rows };
        // Releasing the interpreter and waking a thread would take longer than one row does.
        if as_winners && rows > 1 {
            let winners = briefly(py, threads, || self.0.array_winners(array, columns))?;
            if let Some(winners) = winners {
                return Ok(Some(winners.into_pyarray(py).into_any()));
            }
        }
        let outputs = || self.0.array_outputs(array, columns);
        let outputs = if rows == 1 { outputs() } else { briefly(py, threads, outputs)? };
        let shaped = |cells: Vec<f64>| {
            let shape = (rows, cells.len() / rows);
            let cells = numpy::ndarray::Array2::from_shape_vec(shape, cells);
            cells.expect("each row has as many outputs").into_pyarray(py).into_any()
        };
        Ok(outputs.map(shaped))
    }
}

#[pymethods]
impl Model {
    /// A model from the content of its file.
    #[new]
    fn new(content: &[u8]) -> PyResult<Self> {
        nn_model::Model::from_bytes(content).or_raise().map(Self::from)
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>,)> {
        Ok((self.0.to_bytes().or_raise()?,))
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        py.detach(|| nn_model::Model::load(path)).or_raise().map(Self::from)
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.save(path)).or_raise()
    }

    /// Each input's name, with its categories if it has any.
    fn inputs(&self) -> Vec<(&str, Option<&[String]>)> {
        let inputs = self.0.schema().inputs.iter();
        let pairs = inputs.map(|input| match &input.kind {
            Kind::Number => (input.name.as_str(), None),
            Kind::Categories(labels) => (input.name.as_str(), Some(labels.as_slice())),
        });
        pairs.collect()
    }

    /// The columns that had one value in training.
    fn constants(&self) -> Vec<&str> {
        self.0.schema().constants.iter().map(|constant| constant.name.as_str()).collect()
    }

    fn targets(&self) -> Vec<&str> {
        self.0.schema().targets.names()
    }

    fn classes(&self) -> Option<&[String]> {
        self.0.classes()
    }

    fn summary(&self) -> String {
        self.0.full_summary().to_string()
    }

    fn json(&self) -> String {
        self.0.to_json().to_string()
    }

    /// The words that the model's table had for a missing cell.
    fn missing_words(&self) -> &[String] {
        self.0.missing_words().unwrap_or_default()
    }

    /// The errors on the training rows, in the order of the epochs.
    fn errors(&self) -> Vec<f64> {
        self.0.record().course.errors.iter().map(|error| error.training).collect()
    }

    /// For each layer of the only network, a column for each unit: its weights, then its bias.
    fn layers<'py>(&self, py: Python<'py>) -> Option<Vec<Matrix<'py>>> {
        let [Member { learner: Learner::Network(mlp), .. }] = &self.0.ensemble().members[..] else {
            return None;
        };
        let matrices = mlp.network().layers().iter().map(|layer| {
            let weights = &mlp.network().weights()[layer.weights()];
            to_array(py, DMatrix::from_column_slice(layer.unit_len(), layer.units, weights))
        });
        Some(matrices.collect())
    }

    /// Rows × outputs for an array whose `columns` are the inputs, which are all numbers. `None`
    /// leaves the rows to `predict`. With `as_winners`, it may give just each row's class or unit.
    fn array_outputs<'py>(
        &self,
        array: &Bound<'py, PyAny>,
        columns: Vec<usize>,
        as_winners: bool,
        threads: usize,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        match array.cast::<PyArray2<f64>>() {
            Ok(array) => self.answers_for(array, &columns, as_winners, threads),
            Err(_) => {
                self.answers_for(array.cast::<PyArray2<f32>>()?, &columns, as_winners, threads)
            }
        }
    }

    /// The columns that `nnbox predict` writes.
    fn predict<'py>(
        &self,
        py: Python<'py>,
        blocks: Vec<Block>,
        level: Option<f64>,
        threads: usize,
    ) -> PyResult<Vec<Answer<'py>>> {
        let table = table::to_apply(blocks, threads)?;
        let intervals = level.map(|level| self.0.intervals(level)).transpose().or_raise()?;
        let answers = briefly(py, threads, || self.0.predict(&table, intervals.as_ref(), None))?;
        answers.or_raise()?.columns.into_iter().map(|column| table::answer(py, column)).collect()
    }

    /// The lower and the upper ends of the intervals around rows × targets of estimates.
    fn interval<'py>(
        &self,
        estimates: PyReadonlyArray2<'py, f64>,
        level: f64,
    ) -> PyResult<(Matrix<'py>, Matrix<'py>)> {
        let (py, intervals) = (estimates.py(), self.0.intervals(level).or_raise()?);
        let ends =
            to_matrix(&estimates).map_with_location(|_, target, y| intervals.around(target, y));
        Ok((to_array(py, ends.map(|(low, _)| low)), to_array(py, ends.map(|(_, high)| high))))
    }

    /// The JSON that `nnbox evaluate` prints.
    fn evaluate(&self, py: Python<'_>, blocks: Vec<Block>, threads: usize) -> PyResult<String> {
        let (table, model) = (table::to_apply(blocks, threads)?, self.shared());
        interruptibly(py, threads, None, move |_| Ok(model.evaluate(&table)?.json.to_string()))
    }

    /// The HTML of a report on these rows.
    fn report(&self, py: Python<'_>, blocks: Vec<Block>, threads: usize) -> PyResult<String> {
        let (table, model) = (table::to_apply(blocks, threads)?, self.shared());
        interruptibly(py, threads, None, move |_| nn_report::model_report(&model, &table))
    }

    /// The model in another format, and whether that is binary. It is also written to any `path`.
    fn export(
        &self,
        py: Python<'_>,
        path: Option<PathBuf>,
        format: Option<&str>,
        precision: Option<&str>,
        prefix: Option<String>,
    ) -> PyResult<(Vec<u8>, bool)> {
        let named = format.map(|name| choose("format", name)).transpose()?;
        let format = named.or_else(|| Format::of_path(path.as_ref()?)).ok_or_else(|| {
            PyValueError::new_err(
                "give format, or a path that ends in .c, .onnx, .xlsx, .txt or .json",
            )
        })?;
        let precision = precision.map(|name| choose("precision", name)).transpose()?;
        let content = briefly(py, 1, || {
            let content = export(&self.0, &ExportOptions { format, precision, prefix })?;
            path.map(|path| Output::create(path, &[])?.save(&content)).transpose()?;
            nn_model::Result::Ok(content)
        })?;
        Ok((content.or_raise()?, format.is_binary()))
    }

    /// For each column its source and its name, and a row of weights for each unit.
    fn unit_weights<'py>(&self, py: Python<'py>) -> PyResult<(Vec<(String, String)>, Matrix<'py>)> {
        let UnitWeights { columns, weights } = self.0.unit_weights().or_raise()?;
        Ok((columns, to_array(py, weights)))
    }

    /// The grid's rows and columns, and each unit's hits and mean distance from its neighbours.
    fn units<'py>(&self, py: Python<'py>) -> PyResult<Units<'py>> {
        let units = briefly(py, 1, || self.0.units(None))?.or_raise()?;
        let shape = (units.grid.rows(), units.grid.columns());
        Ok((shape, units.hits.into_pyarray(py), units.u_matrix.into_pyarray(py)))
    }
}

type Units<'py> = ((usize, usize), Bound<'py, PyArray1<u64>>, Bound<'py, PyArray1<f64>>);
