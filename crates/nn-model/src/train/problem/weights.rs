//! The weight of each row's error.

use nn_data::{Table, TargetValues, position_of};

use super::Problem;
use crate::model::classes_of;
use crate::{Error, Result, TrainOptions};

impl Problem<'_> {
    pub(super) fn weigh_rows(&mut self, table: &Table, options: &TrainOptions) -> Result<()> {
        if let Some(name) = &options.weight {
            let column = table.find(name)?;
            let weights = table.numbers(column)?;
            if let Some(&row) =
                self.rows.iter().find(|&&row| !(0.0..).contains(&weights[row as usize]))
            {
                let message = format!(
                    "{}: a row's weight must be 0 or more",
                    table.place(row as usize, column)
                );
                return Err(Error::unsuitable(message, "give the row a weight; 0 leaves it out"));
            }
            self.weights = Some(weights.into_owned());
        }
        if let Some(list) = &options.class_weights {
            let (TargetValues::Classes(labels), Some(classes)) =
                (&self.truth, classes_of(&self.schema.targets))
            else {
                return Err(Error::Usage(
                    "--class-weights does not apply to a numeric target".into(),
                ));
            };
            let by_class =
                class_weights(list, classes, self.rows.iter().map(|&row| labels[row as usize]))?;
            let weights = self.weights.get_or_insert_with(|| vec![1.0; labels.len()]);
            self.rows
                .iter()
                .for_each(|&row| weights[row as usize] *= by_class[labels[row as usize] as usize]);
        }
        if let Some(weights) = &self.weights {
            self.rows.retain(|&row| weights[row as usize] > 0.0);
        }
        Ok(())
    }
}

/// `balanced`, or a list of `LABEL=WEIGHT` in which other classes keep the weight 1.
fn class_weights(
    list: &str,
    classes: &[String],
    labels: impl Iterator<Item = u32>,
) -> Result<Vec<f64>> {
    if list == "balanced" {
        let mut counts = vec![0.0; classes.len()];
        labels.for_each(|label| counts[label as usize] += 1.0);
        return Ok(counts.into_iter().map(f64::recip).collect());
    }
    let mut weights = vec![1.0; classes.len()];
    for item in list.split(',') {
        let parsed = item.rsplit_once('=').and_then(|(label, weight)| {
            let weight =
                weight.trim().parse().ok().filter(|weight| (0.0..f64::INFINITY).contains(weight));
            position_of(classes, label).zip(weight)
        });
        let (class, weight) = parsed.ok_or_else(|| {
            let classes = crate::summary::listed(classes);
            Error::Usage(format!("--class-weights takes \"balanced\" or LABEL=WEIGHT for labels among {classes}; not {item:?}"))
        })?;
        weights[class] = weight;
    }
    Ok(weights)
}
