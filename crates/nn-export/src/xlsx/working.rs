//! The sheet of intermediate values. Each is a labelled row, and knows its value for the example,
//! so that a viewer that does not calculate shows it too.

use nn_model::data::{Encoding, Step};
use rust_xlsxwriter::{
    Format, FormatAlign, Formula, FormulaResult, Worksheet, XlsxError, row_col_to_cell,
};

use crate::curve::{Dialect, Expression};
use crate::plan::{Affine, Layer};

pub(super) type Written<T = ()> = Result<T, XlsxError>;

/// Values side by side, from the second column on.
#[derive(Clone)]
pub(super) struct Row {
    row: u32,
    pub(super) values: Vec<f64>,
}

impl Row {
    pub(super) fn cell(&self, at: usize) -> String {
        row_col_to_cell(self.row, at as u16 + 1)
    }

    /// The first `count` cells.
    fn first(&self, count: usize) -> String {
        format!("{}:{}", self.cell(0), self.cell(count - 1))
    }

    pub(super) fn range(&self) -> String {
        self.first(self.values.len())
    }
}

/// A formula with its value. NaN stands for the empty text.
pub(super) fn calculated(text: &str, value: f64) -> Formula {
    Formula::new(text).set_result_typed(match value.is_finite() {
        true => FormulaResult::Number(value),
        false => FormulaResult::String(String::new()),
    })
}

pub(super) fn new_sheet(name: &str) -> Written<Worksheet> {
    let mut sheet = Worksheet::new();
    // Otherwise a formula whose value is the empty text would be stored with 0.
    sheet.set_name(name)?.set_formula_result_default("");
    Ok(sheet)
}

pub(super) struct Working {
    pub(super) sheet: Worksheet,
    next: u32,
}

impl Working {
    pub(super) fn new() -> Written<Self> {
        let mut sheet = new_sheet("Working")?;
        sheet
            .set_column_range_width(1, 255, 15)?
            .set_column_width(0, 32)?
            .set_freeze_panes(0, 1)?;
        Ok(Self { sheet, next: 0 })
    }

    pub(super) fn heading(&mut self, text: &str) -> Written {
        self.next += u32::from(self.next > 0);
        self.sheet.write_string_with_format(self.next, 0, text, &Format::new().set_bold())?;
        self.next += 1;
        Ok(())
    }

    fn start(&mut self, label: &str) -> Written<u32> {
        self.sheet.write_string(self.next, 0, label)?;
        self.next += 1;
        Ok(self.next - 1)
    }

    pub(super) fn names(&mut self, names: impl IntoIterator<Item = String>) -> Written {
        let row = self.start("name")?;
        self.sheet
            .write_row_with_format(row, 1, names, &Format::new().set_align(FormatAlign::Right))
            .map(drop)
    }

    /// Constants stand in cells, which keep more digits than a formula's text does.
    pub(super) fn constants(&mut self, label: &str, values: &[f64]) -> Written<Row> {
        let row = self.start(label)?;
        for (column, &value) in (1..).zip(values).filter(|(_, value)| !value.is_nan()) {
            self.sheet.write_number(row, column, value)?;
        }
        Ok(Row { row, values: values.to_vec() })
    }

    /// A row of `count` cells, each from its formula and value.
    pub(super) fn formulas(
        &mut self,
        label: &str,
        count: usize,
        cell: impl Fn(usize) -> (String, f64),
    ) -> Written<Row> {
        let (row, mut values) = (self.start(label)?, Vec::new());
        for (column, (text, value)) in (1..).zip((0..count).map(cell)) {
            self.sheet.write_formula(row, column, calculated(&text, value))?;
            values.push(value);
        }
        Ok(Row { row, values })
    }

    /// A row with a cell for each of `from`, given its position, address and value.
    pub(super) fn map(
        &mut self,
        label: &str,
        from: &Row,
        cell: impl Fn(usize, String, f64) -> (String, f64),
    ) -> Written<Row> {
        self.formulas(label, from.values.len(), |at| cell(at, from.cell(at), from.values[at]))
    }

    /// A cell that an encoding keeps missing is 0 here.
    pub(super) fn encode(&mut self, encoding: &Encoding, inputs: &Row) -> Written<Row> {
        let features = encoding.features();
        let fills: Vec<_> = features.iter().map(|feature| feature.step.apply(f64::NAN)).collect();
        let fills = self.constants("if missing", &fills)?;
        let ends = features.iter().map(|feature| match feature.step {
            Step::Ramp { low, high, .. } => (low, high),
            _ => (f64::NAN, f64::NAN),
        });
        let (lows, highs): (Vec<_>, Vec<_>) = ends.unzip();
        let ramps = match lows.iter().all(|low| low.is_nan()) {
            true => Vec::new(),
            false => vec![self.constants("ramp from", &lows)?, self.constants("ramp to", &highs)?],
        };
        self.map("encoded", &fills, |at, fill, _| {
            let (step, input) = (features[at].step, features[at].input);
            let x = inputs.cell(input);
            let known = match step {
                Step::Number { .. } => x.clone(),
                Step::WasMissing => "0".to_owned(),
                Step::Is { category, .. } => format!("IF({x}<0,{fill},IF({x}={category},1,0))"),
                Step::Ramp { .. } => {
                    let (low, high) = (ramps[0].cell(at), ramps[1].cell(at));
                    format!("MIN(MAX(({x}-{low})/({high}-{low}),0),1)")
                }
            };
            (format!("IF({x}=\"\",{fill},{known})"), step.apply(inputs.values[input]))
        })
    }

    fn affine(&mut self, scale: &Affine) -> Written<(Row, Row)> {
        Ok((self.constants("offset", &scale.offsets)?, self.constants("spread", &scale.spreads)?))
    }

    pub(super) fn scale(&mut self, scale: &Affine, from: &Row) -> Written<Row> {
        let (offsets, spreads) = self.affine(scale)?;
        self.map("scaled", from, |at, x, value| {
            (format!("({x}-{})/{}", offsets.cell(at), spreads.cell(at)), scale.scale(at, value))
        })
    }

    pub(super) fn unscale(&mut self, scale: &Affine, from: &Row) -> Written<Row> {
        let (offsets, spreads) = self.affine(scale)?;
        self.map("unscaled", from, |at, x, value| {
            (format!("{x}*{}+{}", spreads.cell(at), offsets.cell(at)), scale.unscale(at, value))
        })
    }

    /// `name` is that of its units, which are numbered from `first`.
    pub(super) fn layer(
        &mut self,
        name: &str,
        first: usize,
        layer: &Layer,
        from: &Row,
    ) -> Written<Row> {
        let mut units = Vec::new();
        for (number, unit) in (first..).zip(layer.weights.chunks_exact(layer.inputs + 1)) {
            units.push(self.constants(&format!("{name} {number}: weights, bias"), unit)?);
        }
        let sums = layer.sums(&from.values);
        let sums = self.formulas("sums", units.len(), |at| {
            let (weights, bias) = (units[at].first(layer.inputs), units[at].cell(layer.inputs));
            (format!("SUMPRODUCT({weights},{})+{bias}", from.range()), sums[at])
        })?;
        if layer.is_linear() {
            return Ok(sums);
        }
        let (activation, curve) = (layer.activation, Expression::of(layer.activation));
        self.map(&activation.to_string(), &sums, |_, sum, value| {
            (curve.spell(Dialect::Spreadsheet, &sum), activation.value(value))
        })
    }

    /// Divides each value by the sum of all.
    pub(super) fn share_out(&mut self, label: &str, from: &Row) -> Written<Row> {
        let total: f64 = from.values.iter().sum();
        self.map(label, from, |_, x, value| (format!("{x}/SUM({})", from.range()), value / total))
    }
}
