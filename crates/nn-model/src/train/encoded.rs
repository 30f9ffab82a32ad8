//! Rows as a learner takes them.

use std::borrow::Cow;
use std::ops::Range;

use nn_core::kernels::prefetch;
use nn_core::nalgebra::DMatrix;
use nn_core::{Columns, Targets};
use nn_data::{Encoding, Inputs, Step, TargetValues};
use nn_supervised::Samples;

use super::problem::Part;

/// From this many encoded cells on, making them anew for each pass is quicker than keeping them.
const ON_DEMAND_CELLS: usize = 1 << 19;
/// The same for rows that must be gathered from all over the table.
const GATHERED_ON_DEMAND_CELLS: usize = 1 << 23;

pub(crate) struct Encoded<'a> {
    pub(crate) inputs: EncodedInputs<'a>,
    /// No columns, for classes.
    pub(crate) numbers: DMatrix<f64>,
    labels: Vec<usize>,
    pub(crate) classes: Option<usize>,
    pub(crate) weights: Option<Vec<f64>>,
}

#[derive(Debug)]
pub(crate) enum EncodedInputs<'a> {
    Held(DMatrix<f64>),
    OnDemand {
        encoding: Encoding,
        inputs: &'a Inputs<'a>,
        columns: Vec<&'a [f64]>,
        selection: Option<&'a [u32]>,
    },
}

impl<'a> Part<'a> {
    pub(crate) fn encode(&self, encoding: &Encoding, log_target: bool) -> Encoded<'a> {
        let (problem, selection) = (self.problem, self.selection());
        let (numbers, labels) = match &problem.truth {
            TargetValues::Numbers(_) if log_target => {
                (self.wanted().map(|y| y.max(f64::MIN_POSITIVE).ln()), Vec::new())
            }
            TargetValues::Numbers(_) => (self.wanted(), Vec::new()),
            TargetValues::Classes(classes) => (
                DMatrix::zeros(0, 0),
                self.rows.iter().map(|&row| classes[row as usize] as usize).collect(),
            ),
        };
        let least = if selection.is_some() { GATHERED_ON_DEMAND_CELLS } else { ON_DEMAND_CELLS };
        let inputs = match self.rows.len() * encoding.width() < least {
            true => EncodedInputs::Held(encoding.apply(&problem.inputs, selection)),
            false => EncodedInputs::on_demand(encoding, &problem.inputs, selection),
        };
        let classes = problem.classifies().then(|| problem.outputs());
        Encoded { inputs, numbers, labels, classes, weights: self.row_weights() }
    }
}

impl Encoded<'_> {
    pub(crate) fn targets(&self) -> Targets<'_> {
        match self.classes {
            Some(count) => Targets::Classes { labels: &self.labels, count },
            None => Targets::Numbers(&self.numbers),
        }
    }

    pub(crate) fn samples(&self) -> Samples<'_> {
        let samples = Samples::new(&self.inputs, self.targets());
        self.weights.as_deref().map_or(samples, |weights| samples.weighted(weights))
    }

    /// The same rows, free of their table.
    pub(crate) fn into_held(self) -> Encoded<'static> {
        let Self { inputs, numbers, labels, classes, weights } = self;
        let inputs = EncodedInputs::Held(inputs.into_matrix());
        Encoded { inputs, numbers, labels, classes, weights }
    }
}

impl<'a> EncodedInputs<'a> {
    /// The `selection` of rows, or all, to be encoded piece by piece.
    pub(crate) fn on_demand(
        encoding: &Encoding,
        inputs: &'a Inputs<'a>,
        selection: Option<&'a [u32]>,
    ) -> Self {
        Self::OnDemand { encoding: encoding.clone(), inputs, columns: inputs.columns(), selection }
    }

    pub(crate) fn matrix(&self) -> Cow<'_, DMatrix<f64>> {
        match self {
            Self::Held(matrix) => Cow::Borrowed(matrix),
            Self::OnDemand { encoding, inputs, selection, .. } => {
                Cow::Owned(encoding.apply(inputs, *selection))
            }
        }
    }

    pub(crate) fn into_matrix(self) -> DMatrix<f64> {
        if let Self::Held(matrix) = self { matrix } else { self.matrix().into_owned() }
    }
}

impl Columns for EncodedInputs<'_> {
    fn shape(&self) -> (usize, usize) {
        match self {
            Self::Held(matrix) => matrix.shape(),
            Self::OnDemand { encoding, inputs, selection, .. } => {
                (selection.map_or(inputs.rows(), <[u32]>::len), encoding.width())
            }
        }
    }

    fn cells<'a>(&'a self, column: usize, rows: Range<usize>, room: &'a mut Vec<f64>) -> &'a [f64] {
        let (features, columns, selection) = match self {
            Self::Held(matrix) => return matrix.cells(column, rows, room),
            Self::OnDemand { encoding, columns, selection, .. } => {
                (encoding.features(), columns, selection)
            }
        };
        let feature = features[column];
        // A block takes a short stretch of each column in turn, which the processor does not foresee.
        if let Some(later) = features.get(column + 3).filter(|_| selection.is_none()) {
            prefetch(&columns[later.input][rows.start..rows.end.min(rows.start + 128)]);
        }
        if selection.is_none() && matches!(feature.step, Step::Number { fill } if fill.is_nan()) {
            return &columns[feature.input][rows];
        }
        room.resize(2 * rows.len(), 0.0);
        let (cells, gathered) = room.split_at_mut(rows.len());
        let values = selected(columns[feature.input], *selection, rows, gathered);
        feature.step.apply_all(values, cells);
        cells
    }
}

/// A stretch of the values that `selection` picks from a column. `room` must be as long.
pub(crate) fn selected<'a>(
    values: &'a [f64],
    selection: Option<&[u32]>,
    stretch: Range<usize>,
    room: &'a mut [f64],
) -> &'a [f64] {
    let Some(selection) = selection else { return &values[stretch] };
    room.iter_mut().zip(&selection[stretch]).for_each(|(cell, &row)| *cell = values[row as usize]);
    room
}

#[cfg(test)]
mod tests {
    use nn_data::{Column, EncodingOptions, Labels, Roles, Schema, Table};

    use super::*;

    #[test]
    fn cells_made_on_demand_are_those_of_the_whole_matrix() {
        let number = |row: usize| if row % 7 == 2 { f64::NAN } else { (row as f64).sin() };
        let site = Labels::from_cells((0..60).map(|row| ["a", "b", "", "c"][row % 4]));
        let columns =
            vec![Column::numbers("x", (0..60).map(number).collect()), Column::labels("site", site)];
        let table = Table::new("gappy", columns).unwrap();
        let roles = Roles { inputs: vec![0, 1], ..Roles::default() };
        let schema = Schema::infer(&table, &roles).unwrap().schema;
        let (inputs, some) = (schema.bind(&table).unwrap(), Vec::from_iter((0..60).step_by(2)));
        for (selection, ramps) in [(None, 0), (Some(&some[..]), 4)] {
            let options = EncodingOptions { ramps, ..EncodingOptions::default() };
            let encoding = Encoding::fit(&schema, &inputs, selection, options);
            let (whole, columns) = (encoding.apply(&inputs, selection), inputs.columns());
            let made = EncodedInputs::OnDemand { encoding, inputs: &inputs, columns, selection };
            assert_eq!(made.shape(), whole.shape());
            for (at, wanted) in whole.column_iter().enumerate() {
                assert_eq!(made.cells(at, 3..20, &mut Vec::new()), &wanted.as_slice()[3..20]);
            }
        }
    }
}
