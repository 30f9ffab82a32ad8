//! Tables from NumPy arrays, and arrays from results.

use nn_model::data::{Column, Labels, Table, Tag, Values};
use nn_model::nalgebra::DMatrix;
use numpy::ndarray::{Array2, ArrayView2, Axis, ShapeBuilder};
use numpy::{Element, IntoPyArray, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::error::OrRaise;
use crate::threads::briefly;

/// What messages call a table.
const NAME: &str = "the data";

/// One or more columns, as `nnbox._cells` makes them.
#[derive(FromPyObject)]
pub(crate) enum Block<'py> {
    Doubles { names: Vec<String>, cells: PyReadonlyArray2<'py, f64>, categorical: bool },
    Singles { names: Vec<String>, cells: PyReadonlyArray2<'py, f32>, categorical: bool },
    Text { name: String, codes: PyReadonlyArray1<'py, i32>, labels: Vec<String>, categorical: bool },
}

impl Block<'_> {
    fn into_columns(self, threads: usize) -> PyResult<Vec<Column>> {
        let (mut columns, categorical) = match self {
            Self::Doubles { names, cells, categorical } => {
                (numbers(names, &cells, threads)?, categorical)
            }
            Self::Singles { names, cells, categorical } => {
                (numbers(names, &cells, threads)?, categorical)
            }
            Self::Text { name, codes, labels, categorical } => {
                let code = |&code: &i32| u32::try_from(code).unwrap_or(Labels::MISSING);
                let labels = Labels::new(codes.as_array().iter().map(code).collect(), labels);
                (vec![Column::labels(name, labels.or_raise()?)], categorical)
            }
        };
        if categorical {
            columns.iter_mut().for_each(|column| column.tag = Tag::Categorical);
        }
        Ok(columns)
    }
}

fn numbers<T: Element + Copy + Into<f64>>(
    names: Vec<String>,
    array: &PyReadonlyArray2<T>,
    threads: usize,
) -> PyResult<Vec<Column>> {
    /// Cells from which waking the threads pays.
    const PARALLEL_CELLS: usize = 1 << 17;
    /// Columns that share the cache lines of an array that is stored row after row.
    const GROUP: usize = 16;
    let cells = array.as_array();
    let columns = match cells.len() < PARALLEL_CELLS {
        true => widened_columns(cells),
        false => briefly(array.py(), threads, || {
            let group = cells.ncols().div_ceil(rayon::current_num_threads()).min(GROUP);
            let groups: Vec<_> = cells.axis_chunks_iter(Axis(1), group).collect();
            groups.into_par_iter().flat_map_iter(widened_columns).collect()
        })?,
    };
    Ok(names.into_iter().zip(columns).map(|(name, column)| Column::numbers(name, column)).collect())
}

fn widened_columns<T: Copy + Into<f64>>(cells: ArrayView2<T>) -> Vec<Vec<f64>> {
    /// Rows that stay in the cache while each column takes its cells from them.
    const BAND: usize = 128;
    let mut columns: Vec<_> =
        (0..cells.ncols()).map(|_| Vec::with_capacity(cells.nrows())).collect();
    for band in cells.axis_chunks_iter(Axis(0), BAND) {
        for (column, cells) in columns.iter_mut().zip(band.columns()) {
            column.extend((0..cells.len()).map(|row| cells[row].into()));
        }
    }
    columns
}

/// The table for a model, whose schema says what each column holds.
pub(crate) fn to_apply(blocks: Vec<Block>, threads: usize) -> PyResult<Table> {
    let columns = blocks.into_iter().map(|block| block.into_columns(threads));
    let columns = columns.collect::<PyResult<Vec<_>>>()?;
    Table::new(NAME, columns.into_iter().flatten().collect()).or_raise()
}

/// The table to learn from, in which text that spells numbers has become numbers.
pub(crate) fn to_learn(blocks: Vec<Block>, threads: usize) -> PyResult<Table> {
    nn_model::remote::with_numbers_parsed(to_apply(blocks, threads)?).or_raise()
}

/// A column's name, its numbers or its codes, and the labels of those codes.
pub(crate) type Answer<'py> = (String, Bound<'py, PyAny>, Option<Vec<String>>);

pub(crate) fn answer(py: Python<'_>, column: Column) -> PyResult<Answer<'_>> {
    Ok(match column.values {
        Values::Numbers(cells) => {
            (column.name, cells.into_pyarray(py).into_bound_py_any(py)?, None)
        }
        Values::Labels(labels) => {
            let code = |&code: &u32| i32::try_from(code).unwrap_or(-1);
            let codes: Vec<i32> = labels.codes().iter().map(code).collect();
            (
                column.name,
                codes.into_pyarray(py).into_bound_py_any(py)?,
                Some(labels.names().to_vec()),
            )
        }
    })
}

pub(crate) fn to_matrix(cells: &PyReadonlyArray2<f64>) -> DMatrix<f64> {
    let cells = cells.as_array();
    DMatrix::from_iterator(cells.nrows(), cells.ncols(), cells.t().iter().copied())
}

pub(crate) fn to_array(py: Python<'_>, matrix: DMatrix<f64>) -> Bound<'_, PyArray2<f64>> {
    let cells = Array2::from_shape_vec(matrix.shape().f(), matrix.data.into());
    cells.expect("a matrix fills its shape").into_pyarray(py)
}
