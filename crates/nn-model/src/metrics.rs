//! Scores of predictions against the truth.

use nn_core::Moments;
use nn_core::kernels::find_leaders;
use nn_core::nalgebra::DMatrix;
use nn_data::{TargetValues, Targets};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::summary::{Summary, figure, percent, whole};

/// The scores of some predictions.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Metrics {
    /// The rows that were scored.
    pub rows: usize,
    /// The scores that suit the task.
    pub scores: Scores,
}

/// The scores of one kind of task.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Scores {
    /// Those of each numeric target.
    Numbers(Vec<NumberScores>),
    /// Those of a classifier.
    Classes(ClassScores),
}

/// The scores of a numeric target, in its own units.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NumberScores {
    /// The root of the mean squared error.
    pub rmse: f64,
    /// The mean absolute error.
    pub mae: f64,
    /// The share of the target's variance that is explained, if it varies.
    pub r2: Option<f64>,
}

/// The scores of a classifier.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ClassScores {
    /// The share of rows whose likeliest class is right.
    pub accuracy: f64,
    /// The mean of that share over the classes that occur.
    pub balanced_accuracy: f64,
    /// The mean of `−ln p` for the true class, with `p` at least 1e-15.
    pub log_loss: f64,
    /// The area under the ROC curve, averaged over each class against the rest.
    pub auc: Option<f64>,
    /// The rows of each true class that were given each class.
    pub confusion: Vec<Vec<usize>>,
}

/// The least probability that the log loss counts.
pub(crate) const LEAST_PROBABILITY: f64 = 1e-15;

/// The position of the largest value in each row; the first, in a tie.
pub(crate) fn likeliest_classes(probabilities: &DMatrix<f64>) -> Vec<u32> {
    let mut classes = vec![0; probabilities.nrows()];
    let columns = probabilities.as_slice().chunks(probabilities.nrows().max(1));
    find_leaders(&mut classes, columns);
    classes
}

/// What choices between models go by: the RMSE over all targets, or the log loss.
pub(crate) fn loss(
    truth: &TargetValues,
    rows: &[u32],
    outputs: &DMatrix<f64>,
    weights: Option<&[f64]>,
) -> f64 {
    let moments = |of_row: &dyn Fn(usize, usize) -> f64| {
        let values: Vec<f64> =
            rows.iter().enumerate().map(|(at, &row)| of_row(at, row as usize)).collect();
        weights.map_or_else(|| Moments::of(&values), |weights| Moments::weighted(&values, weights))
    };
    match truth {
        TargetValues::Numbers(targets) => {
            let gaps = (0..targets.ncols())
                .map(|target| moments(&|at, row| outputs[(at, target)] - targets[(row, target)]));
            gaps.fold(0.0, |sum: f64, gaps| sum.hypot(gaps.mean).hypot(gaps.deviation))
                / (targets.ncols() as f64).sqrt()
        }
        TargetValues::Classes(classes) => {
            moments(&|at, row| -outputs[(at, classes[row] as usize)].max(LEAST_PROBABILITY).ln())
                .mean
        }
    }
}

/// The name and the value of [`Metrics::headline`], without the cost of the other scores.
pub(crate) fn headline(
    truth: &TargetValues,
    rows: &[u32],
    outputs: &DMatrix<f64>,
) -> (&'static str, f64) {
    let TargetValues::Classes(classes) = truth else {
        return ("rmse", loss(truth, rows, outputs, None));
    };
    let chosen = likeliest_classes(outputs).into_iter().zip(rows);
    let right = chosen.filter(|&(class, &row)| class == classes[row as usize]);
    ("accuracy", right.count() as f64 / rows.len() as f64)
}

impl Metrics {
    /// Scores `outputs`, which have a row for each of `rows`. Those must have their targets.
    pub(crate) fn new(truth: &TargetValues, rows: &[u32], outputs: &DMatrix<f64>) -> Self {
        let scores = match truth {
            TargetValues::Numbers(targets) => {
                let of_target = |target| {
                    let actual: Vec<f64> =
                        rows.iter().map(|&row| targets[(row as usize, target)]).collect();
                    NumberScores::new(&actual, outputs.column(target).as_slice())
                };
                Scores::Numbers((0..targets.ncols()).map(of_target).collect())
            }
            TargetValues::Classes(classes) => {
                let actual: Vec<usize> =
                    rows.iter().map(|&row| classes[row as usize] as usize).collect();
                Scores::Classes(ClassScores::new(&actual, outputs))
            }
        };
        Self { rows: rows.len(), scores }
    }

    /// The one score to quote: the RMSE over all targets, or the accuracy.
    pub fn headline(&self) -> f64 {
        match &self.scores {
            Scores::Numbers(targets) => {
                targets.iter().map(|target| target.rmse).fold(0.0, f64::hypot)
                    / (targets.len() as f64).sqrt()
            }
            Scores::Classes(scores) => scores.accuracy,
        }
    }

    /// The name of the [`headline`](Self::headline) score: `rmse` or `accuracy`.
    pub fn headline_name(&self) -> &'static str {
        if matches!(self.scores, Scores::Numbers(_)) { "rmse" } else { "accuracy" }
    }

    /// A headline score of this task in words, such as `RMSE 4.2` or `accuracy 97.1%`.
    pub fn quote(&self, headline: f64) -> String {
        match self.scores {
            Scores::Numbers(_) => format!("RMSE {}", figure(headline)),
            Scores::Classes(_) => format!("accuracy {}", percent(headline)),
        }
    }

    /// The main scores in one line.
    pub(crate) fn in_words(&self, targets: &Targets) -> String {
        let headline = self.quote(self.headline());
        match (&self.scores, targets) {
            (Scores::Numbers(scores), Targets::Numbers(quantities)) if scores.len() == 1 => {
                let unit =
                    quantities[0].unit.as_ref().map_or(String::new(), |unit| format!(" {unit}"));
                let r2 = scores[0].r2.map_or(String::new(), |r2| format!(", R² {r2:.4}"));
                format!("{headline}{unit}, MAE {}{r2}", figure(scores[0].mae))
            }
            (Scores::Numbers(_), _) => format!("{headline} over all targets"),
            (Scores::Classes(scores), _) => {
                let auc = scores.auc.map_or(String::new(), |auc| format!(", AUC {auc:.4}"));
                let (balanced, log_loss) =
                    (percent(scores.balanced_accuracy), figure(scores.log_loss));
                format!("{headline}, balanced {balanced}, log loss {log_loss}{auc}")
            }
        }
    }

    /// Adds the scores of several targets, or the confusion of a few classes.
    pub(crate) fn add_tables(&self, targets: &Targets, summary: &mut Summary) {
        const MOST_CLASSES: usize = 30;
        match (&self.scores, targets) {
            (Scores::Numbers(scores), _) if scores.len() > 1 => {
                let row = |(name, scores): (&str, &NumberScores)| {
                    let r2 = scores.r2.map_or(String::new(), |r2| format!("{r2:.4}"));
                    vec![name.to_owned(), figure(scores.rmse), figure(scores.mae), r2]
                };
                let rows = targets.names().into_iter().zip(scores).map(row);
                summary.table("By target", &["", "RMSE", "MAE", "R²"], rows);
            }
            (Scores::Classes(scores), Targets::Classes { classes, .. })
                if classes.len() <= MOST_CLASSES =>
            {
                let header: Vec<&str> =
                    [""].into_iter().chain(classes.iter().map(String::as_str)).collect();
                let row = |(class, counts): (&String, &Vec<usize>)| {
                    [class.clone()]
                        .into_iter()
                        .chain(counts.iter().map(|&count| whole(count)))
                        .collect()
                };
                let title =
                    "Confusion (a row for each true class, a column for each predicted one)";
                summary.table(title, &header, classes.iter().zip(&scores.confusion).map(row));
            }
            _ => {}
        }
    }

    /// The scores as a JSON object.
    pub(crate) fn to_json(&self, targets: &Targets) -> Value {
        match &self.scores {
            Scores::Numbers(scores) => {
                let by_target = |score: fn(&NumberScores) -> Option<f64>| -> Value {
                    targets.names().into_iter().zip(scores.iter().map(score)).collect()
                };
                let mean = |score: fn(&NumberScores) -> Option<f64>| {
                    Some(scores.iter().map(score).sum::<Option<f64>>()? / scores.len() as f64)
                };
                json!({
                    "rows": self.rows,
                    "rmse": self.headline(),
                    "mae": mean(|scores| Some(scores.mae)),
                    "r2": mean(|scores| scores.r2),
                    "rmse_by_target": by_target(|scores| Some(scores.rmse)),
                    "mae_by_target": by_target(|scores| Some(scores.mae)),
                    "r2_by_target": by_target(|scores| scores.r2),
                })
            }
            Scores::Classes(scores) => json!({
                "rows": self.rows,
                "accuracy": scores.accuracy,
                "balanced_accuracy": scores.balanced_accuracy,
                "log_loss": scores.log_loss,
                "auc": scores.auc,
                "classes": crate::model::classes_of(targets),
                "confusion": scores.confusion,
            }),
        }
    }
}

impl NumberScores {
    fn new(actual: &[f64], predicted: &[f64]) -> Self {
        let gaps: Vec<f64> = actual.iter().zip(predicted).map(|(a, p)| (a - p).abs()).collect();
        // By way of moments, so that no square overflows whatever the target's unit.
        let (gaps, actual) = (Moments::of(&gaps), Moments::of(actual));
        let rmse = gaps.mean.hypot(gaps.deviation);
        let r2 = (!actual.is_constant()).then(|| 1.0 - (rmse / actual.deviation).powi(2));
        Self { rmse, mae: gaps.mean, r2 }
    }
}

impl ClassScores {
    fn new(actual: &[usize], probabilities: &DMatrix<f64>) -> Self {
        let (rows, classes) = (actual.len() as f64, probabilities.ncols());
        let (mut confusion, mut surprise) = (vec![vec![0; classes]; classes], 0.0);
        for (row, (&class, chosen)) in
            actual.iter().zip(likeliest_classes(probabilities)).enumerate()
        {
            confusion[class][chosen as usize] += 1;
            surprise -= probabilities[(row, class)].max(LEAST_PROBABILITY).ln();
        }
        let mean = |values: Vec<f64>| (!values.is_empty()).then(|| Moments::of(&values).mean);
        let recall = |(class, counts): (usize, &Vec<usize>)| {
            let total: usize = counts.iter().sum();
            (total > 0).then(|| counts[class] as f64 / total as f64)
        };
        // A thread is worth waking for some ten thousand scores.
        let least_classes = (10_000 / actual.len().max(1)).max(1);
        let area = |class| area_under_roc(actual, class, probabilities.column(class).as_slice());
        Self {
            accuracy: (0..classes).map(|class| confusion[class][class]).sum::<usize>() as f64
                / rows,
            balanced_accuracy: mean(confusion.iter().enumerate().filter_map(recall).collect())
                .unwrap_or(0.0),
            log_loss: surprise / rows,
            auc: mean(
                (0..classes).into_par_iter().with_min_len(least_classes).filter_map(area).collect(),
            ),
            confusion,
        }
    }
}

/// The chance that a row of `class` outscores a row of another, counting a tie as half.
fn area_under_roc(actual: &[usize], class: usize, scores: &[f64]) -> Option<f64> {
    let scored = || scores.iter().zip(actual);
    let mut own: Vec<f64> =
        scored().filter(|&(_, &of)| of == class).map(|(&score, _)| score).collect();
    own.sort_unstable_by(f64::total_cmp);
    let pairs = own.len() as f64 * (actual.len() - own.len()) as f64;
    let doubled_wins = |(&score, _): (&f64, _)| {
        let below = own.partition_point(|&p| p < score);
        let ties = match own.get(below) == Some(&score) {
            true => own[below..].partition_point(|&p| p <= score),
            false => 0,
        };
        2 * (own.len() - below) - ties
    };
    let wins: usize = scored().filter(|&(_, &of)| of != class).map(doubled_wins).sum();
    (pairs > 0.0).then(|| wins as f64 / 2.0 / pairs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn regression_scores_match_a_hand_calculation() {
        let scores = NumberScores::new(&[1.0, 2.0, 3.0, 6.0], &[1.0, 3.0, 3.0, 3.0]);
        assert!((scores.rmse - 2.5f64.sqrt()).abs() < 1e-14 && (scores.mae - 1.0).abs() < 1e-14);
        assert!((scores.r2.unwrap() - (1.0 - 10.0 / 14.0)).abs() < 1e-14);
        assert_eq!(NumberScores::new(&[2.0, 2.0], &[1.0, 2.0]).r2, None);
    }

    #[test]
    fn class_scores_match_a_hand_calculation() {
        let second = [0.2, 0.4, 0.6, 0.6, 0.9];
        let probabilities =
            DMatrix::from_fn(5, 2, |row, class| [1.0 - second[row], second[row]][class]);
        let scores = ClassScores::new(&[0, 0, 0, 1, 1], &probabilities);
        assert_eq!((scores.accuracy, &scores.confusion[..]), (0.8, &[vec![2, 1], vec![0, 2]][..]));
        assert!((scores.balanced_accuracy - 5.0 / 6.0).abs() < 1e-14);
        assert!((scores.auc.unwrap() - 5.5 / 6.0).abs() < 1e-14);
        assert!((scores.log_loss + (0.8f64 * 0.6 * 0.4 * 0.6 * 0.9).ln() / 5.0).abs() < 1e-14);
    }
}
