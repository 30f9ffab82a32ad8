//! Rows with equal inputs, and what they mean for splits.

use nn_data::first_equal_rows;

use super::Problem;

impl Problem<'_> {
    /// A row with the same inputs among the training rows would flatter the error, so such rows stay
    /// together. But where the inputs can only take a few settings, new rows will repeat them too.
    pub(super) fn find_repeats(&mut self) {
        let firsts = first_equal_rows(&self.inputs.columns());
        let count_repeats =
            |firsts: &[u32]| self.rows.iter().filter(|&&row| firsts[row as usize] != row).count();
        let settings = self.rows.len() - count_repeats(&firsts);
        if settings == self.rows.len() {
            return;
        }
        self.repeated = count_repeats(&self.with_all_columns(first_equal_rows));
        if self.has_few_settings(settings) {
            self.split_rule = ", with the same few input settings on both sides".into();
        } else {
            self.groups = Some(firsts);
            self.split_rule = ", keeping rows with equal inputs together".into();
        }
    }

    /// Whether the table holds many of the combinations of its inputs' values, and either each input
    /// has only a few, or each combination has many rows.
    fn has_few_settings(&self, settings: usize) -> bool {
        const FEW_LEVELS: usize = 5;
        const MANY_ROWS: usize = 10;
        let (mut combinations, mut all_have_few) = (1usize, true);
        for (input, column) in self.schema.inputs.iter().zip(self.inputs.columns()) {
            let levels = first_equal_rows(&[column])
                .into_iter()
                .zip(0..)
                .filter(|(first, row)| first == row)
                .count();
            combinations = combinations.saturating_mul(levels);
            all_have_few &= levels <= FEW_LEVELS || input.kind != nn_data::Kind::Number;
            if combinations > 4 * settings {
                return false;
            }
        }
        all_have_few || self.rows.len() >= MANY_ROWS * settings
    }
}
