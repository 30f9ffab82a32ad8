//! The sheet that a person uses: inputs on the left, and results on the right.

use std::collections::HashSet;

use nn_model::Learner;
use rust_xlsxwriter::{
    ConditionalFormatFormula, DataValidation, DataValidationErrorStyle, Format, FormatAlign,
    FormatBorder, Formula, FormulaResult, Worksheet,
};

use super::working::{Row, Working, Written, calculated, new_sheet};
use crate::plan::Plan;

/// The row of the headers, counted from 0.
const HEADER: u32 = 3;
/// The column of the results' names.
const RESULTS: u16 = 6;
const COLUMNS: [(&str, u16); 8] = [
    ("Input", 24),
    ("Value", 16),
    ("Covered from", 14),
    ("to", 14),
    ("Note", 14),
    ("", 3),
    ("Result", 30),
    ("Value", 16),
];

pub(super) struct Front<'a> {
    plan: &'a Plan<'a>,
    sheet: Worksheet,
    /// Lists one below the other: each label, and its position from 1.
    labels: Worksheet,
    label_rows: u32,
    result_rows: u32,
}

fn titled(name: &str, unit: Option<&str>) -> String {
    unit.map_or(name.to_owned(), |unit| format!("{name} ({unit})"))
}

fn text_formula(text: &str, value: &str) -> Formula {
    Formula::new(text).set_result_typed(FormulaResult::String(value.to_owned()))
}

impl<'a> Front<'a> {
    pub(super) fn new(plan: &'a Plan<'a>) -> Written<Self> {
        let (mut sheet, mut labels) = (new_sheet("Predict")?, new_sheet("Labels")?);
        labels.set_column_width(0, 30)?;
        sheet.set_screen_gridlines(false).set_freeze_panes(HEADER + 1, 0)?;
        sheet.set_landscape().set_print_fit_to_pages(1, 0);
        sheet.write_string_with_format(
            0,
            0,
            plan.title(),
            &Format::new().set_bold().set_font_size(13),
        )?;
        sheet.write_string(
            1,
            0,
            "Type the inputs into the yellow cells. Leave a cell empty if its value is missing.",
        )?;
        for (column, (header, width)) in (0..).zip(COLUMNS) {
            let is_number = matches!(header, "Value" | "Covered from" | "to");
            let align = if is_number { FormatAlign::Right } else { FormatAlign::Left };
            let style =
                Format::new().set_bold().set_border_bottom(FormatBorder::Thin).set_align(align);
            let style = style.set_indent(u8::from(header == "Note"));
            sheet.set_column_width(column, width)?;
            if !header.is_empty() {
                sheet.write_string_with_format(HEADER, column, header, &style)?;
            }
        }
        Ok(Self { plan, sheet, labels, label_rows: 0, result_rows: 0 })
    }

    /// Adds a list. Returns the ranges of its labels and of their positions.
    fn list<S: AsRef<str>>(&mut self, title: &str, labels: &[S]) -> Written<[String; 2]> {
        let first = self.label_rows + 1;
        self.labels.write_string_with_format(first - 1, 0, title, &Format::new().set_bold())?;
        for (row, label) in (first..).zip(labels) {
            self.labels.write_string(row, 0, label.as_ref())?.write_number(
                row,
                1,
                row - first + 1,
            )?;
        }
        let last = first + labels.len() as u32;
        self.label_rows = last + 1;
        Ok(['A', 'B'].map(|column| format!("Labels!${column}${}:${column}${last}", first + 1)))
    }

    /// Writes the cells to type in. Returns the working's row that reads them: a number, a
    /// category's position or −1 for an unknown one, or the empty text for a missing cell.
    pub(super) fn inputs(&mut self, working: &mut Working) -> Written<Row> {
        let plan = self.plan;
        let readings =
            (0..plan.example.len()).map(|at| self.input(at)).collect::<Written<Vec<_>>>()?;
        working.heading("Inputs")?;
        working.names(plan.inputs().map(|(input, _)| input.name.clone()))?;
        let read = working
            .formulas("value", readings.len(), |at| (readings[at].clone(), plan.example[at]))?;
        let warning = Format::new().set_font_color(0xB3261E).set_indent(1);
        for (row, at) in (HEADER + 1..).zip(0..readings.len()) {
            let (x, line) = (format!("Working!{}", read.cell(at)), row + 1);
            let is_outside = match plan.categories(at) {
                [] => format!("OR({x}<C{line},{x}>D{line})"),
                _ => format!("{x}<0"),
            };
            let note = format!(
                r#"IF(ISERROR({x}),"not a number",IF({x}="","missing",IF({is_outside},"out of range","")))"#
            );
            self.sheet.write_formula_with_format(row, 4, text_formula(&note, ""), &warning)?;
        }
        Ok(read)
    }

    /// Writes one input's row. Returns the formula that reads it.
    fn input(&mut self, at: usize) -> Written<String> {
        let (plan, row) = (self.plan, HEADER + 1 + at as u32);
        let (input, bounds) = (&plan.model.schema().inputs[at], plan.bounds()[at]);
        let (cell, labels) = (format!("Predict!B{}", row + 1), plan.categories(at));
        let style = Format::new().set_background_color(0xFFF8D6).set_align(FormatAlign::Right);
        let style = style.set_border(FormatBorder::Thin).set_border_color(0xBBBBBB);
        self.sheet.write_string_with_format(
            row,
            0,
            titled(&input.name, input.unit.as_deref()),
            &Format::new().set_text_wrap(),
        )?;
        let (reading, rule) = if labels.is_empty() {
            self.sheet.write_number_with_format(row, 1, plan.example[at], &style)?;
            for (column, end) in [(2, bounds.low), (3, bounds.high)] {
                self.sheet.write_number_with_format(
                    row,
                    column,
                    end,
                    &bound_style(end, bounds.high - bounds.low),
                )?;
            }
            let rule =
                DataValidation::new().allow_custom(Formula::new(format!("ISNUMBER(B{})", row + 1)));
            (format!("IF(ISNUMBER({cell}),{cell},NA())"), rule.set_error_message("Type a number.")?)
        } else {
            // In a cell of text, a label such as 01 or =1+1 stays as it is picked.
            let example = &labels[plan.example[at] as usize];
            self.sheet.write_string_with_format(row, 1, example, &style.set_num_format("@"))?;
            let [list, positions] = self.list(&input.name, labels)?;
            // Not MATCH, which takes * and ? for patterns, and ignores case even where it matters.
            let folded: HashSet<_> = labels.iter().map(|label| fold(label)).collect();
            let is_same = match folded.len() == labels.len() {
                true => format!("EXACT(LOWER(TRIM({list})),LOWER(TRIM({cell})))"),
                false => format!("EXACT({list},{cell})"),
            };
            let rule = DataValidation::new().allow_list_formula(Formula::new(&list));
            let rule = rule.set_error_style(DataValidationErrorStyle::Warning);
            let rule = rule.set_error_message("Training never saw this category.")?;
            (format!("SUMPRODUCT({is_same}*{positions})-1"), rule)
        };
        self.sheet.add_data_validation(row, 1, row, 1, &rule)?;
        Ok(format!(r#"IF(TRIM({cell})="","",{reading})"#))
    }

    fn result(&mut self, name: &str, formula: Formula) -> Written<u32> {
        self.result_rows += 1;
        let (row, style) =
            (HEADER + self.result_rows, Format::new().set_bold().set_align(FormatAlign::Right));
        self.sheet.write_string_with_format(row, RESULTS, name, &Format::new().set_text_wrap())?;
        self.sheet.write_formula_with_format(row, RESULTS + 1, formula, &style)?;
        Ok(row)
    }

    /// A result that is the entry of `labels` at `position`, counted from 1.
    fn chosen(&mut self, name: &str, labels: &[&str], position: &str, example: f64) -> Written {
        let [list, _] = self.list(name, labels)?;
        let label = if example.is_nan() { "" } else { labels[example as usize] };
        self.result(name, text_formula(&format!("INDEX({list},{position})"), label)).map(drop)
    }

    /// Writes the results under the names that `predict` gives them. Returns this sheet, and that
    /// of the labels if it has any.
    pub(super) fn finish(mut self, outputs: &Row) -> Written<(Worksheet, Option<Worksheet>)> {
        let (plan, values) = (self.plan, &outputs.values);
        if let Some(column) = plan.class_column() {
            let all = format!("Working!{}", outputs.range());
            let best = (0..values.len())
                .fold(0, |best, at| if values[at] > values[best] { at } else { best });
            let classes: Vec<_> = plan.outputs.iter().map(String::as_str).collect();
            self.chosen(
                &format!("{column}_predicted"),
                &classes,
                &format!("MATCH(MAX({all}),{all},0)"),
                best as f64,
            )?;
        }
        for (at, name) in plan.outputs.iter().enumerate() {
            let name = match plan.class_column() {
                Some(column) => format!("{column}_probability_{name}"),
                None if plan.model.is_supervised() => {
                    titled(&format!("{name}_predicted"), plan.output_unit(at))
                }
                None => name.clone(),
            };
            self.result(&name, calculated(&format!("Working!{}", outputs.cell(at)), values[at]))?;
        }
        let position = format!("Working!{}+1", outputs.cell(0));
        if let Learner::Map { map, .. } = plan.model.learner()
            && let Some(clusters) = &map.parts().clusters
        {
            let clusters: Vec<_> = clusters.iter().map(usize::to_string).collect();
            self.chosen(
                "cluster",
                &clusters.iter().map(String::as_str).collect::<Vec<_>>(),
                &position,
                values[0],
            )?;
        }
        if let Some(labels) = plan.unit_labels() {
            self.chosen("label", &labels, &position, values[0])?;
        }
        let notes = format!("E{}:E{}", HEADER + 2, HEADER as usize + 1 + plan.example.len());
        for (name, note) in [("out_of_range", "out of range"), ("filled", "missing")] {
            let row = self
                .result(name, calculated(&format!(r#"MIN(COUNTIF({notes},"{note}"),1)"#), 0.0))?;
            let raised =
                ConditionalFormatFormula::new().set_rule(format!("=$H${}=1", row + 1).as_str());
            let raised = raised
                .set_format(Format::new().set_font_color(0xB3261E).set_background_color(0xFCE4E1));
            self.sheet.add_conditional_format(row, RESULTS, row, RESULTS + 1, &raised)?;
        }
        Ok((self.sheet, (self.label_rows > 0).then_some(self.labels)))
    }
}

/// A label as `LOWER(TRIM(…))` leaves it.
fn fold(label: &str) -> String {
    label.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

/// Shows the end of a range to about a thousandth of its `width`.
fn bound_style(end: f64, width: f64) -> Format {
    let (decimals, style) = (2.0 - width.log10().floor(), Format::new().set_font_color(0x666666));
    match decimals {
        _ if decimals > 8.0 || end.abs() >= 1e11 => style,
        1.0.. => style.set_num_format(format!("0.{}", "0".repeat(decimals as usize))),
        _ => style.set_num_format("0"),
    }
}
