//! The error by epoch, for any learner.

use nn_model::Course;

use crate::chart::{Axis, HALF, Key, Pen, Plot, Point};
use crate::page::Figure;

/// The figure, unless there was at most one epoch. `whose` names the learner.
pub(crate) fn errors_by_epoch(course: &Course, error_name: &str, whose: &str) -> Option<Figure> {
    if course.errors.len() < 2 {
        return None;
    }
    let training: Vec<Point> =
        course.errors.iter().map(|at| [at.epoch as f64, at.training]).collect();
    let validation: Vec<Point> =
        course.errors.iter().filter_map(|at| Some([at.epoch as f64, at.validation?])).collect();
    let errors = || training.iter().chain(&validation).map(|point| point[1]);
    let x = Axis::around("epoch", training.iter().map(|point| point[0])).whole();
    let mut plot = Plot::new(HALF, x, Axis::around(error_name, errors()).or_logarithmic(errors()));
    let mut keys = vec![(Key::Line(Pen::series(0)), "training rows")];
    let mut caption = format!("The error of {whose} as it learned; lower is better.");
    plot.dotted_line(&training, 0);
    if !validation.is_empty() {
        plot.dotted_line(&validation, 1);
        keys.push((Key::Line(Pen::series(1)), "validation rows"));
        caption = format!(
            "The error of {whose} as it learned. Where only the training error still falls, it is learning noise."
        );
    }
    if (1..course.epochs).contains(&course.kept_epoch) {
        plot.vertical(course.kept_epoch as f64, Pen::GUIDE);
        keys.push((Key::Line(Pen::GUIDE), "the epoch that was kept"));
    }
    Some(Figure::new("error-by-epoch", "Error by epoch", caption, plot.drawing.with_legend(keys)))
}
