//! The search for a step length that meets Wolfe's conditions (Nocedal and Wright, chapter 3).

const MAX_TRIALS: usize = 25;
/// The share of the fall that the first slope promises, which a step must deliver.
const LEAST_FALL: f64 = 1e-4;
const GROWTH: f64 = 4.0;

/// The error at some length along a line, and its derivative there.
#[derive(Debug, Clone, Copy)]
pub(super) struct Point {
    pub(super) length: f64,
    pub(super) value: f64,
    pub(super) slope: f64,
}

/// Finds a point that is lower than `start`, and at most `flatness` times as steep if it can.
///
/// `probe` gives the value and the slope at a length. Its last call is for the point returned.
pub(super) fn search(
    start: Point,
    first_length: f64,
    flatness: f64,
    mut probe: impl FnMut(f64) -> (f64, f64),
) -> Option<Point> {
    if start.slope.is_nan() || start.slope >= 0.0 {
        return None;
    }
    // The minimum lies between the best point so far and `far`, once there is one.
    let (mut best, mut far, mut length) = (start, None::<Point>, first_length);
    for _ in 0..MAX_TRIALS {
        let (value, slope) = probe(length);
        let point = Point { length, value, slope };
        if value < best.value && value <= start.value + LEAST_FALL * length * start.slope {
            if slope.abs() <= -flatness * start.slope {
                return Some(point);
            }
            if slope * (length - best.length) > 0.0 {
                far = Some(best);
            }
            best = point;
        } else {
            far = Some(point);
        }
        length = far.map_or(GROWTH * length, |far| between(best, far));
    }
    (best.length > 0.0).then(|| {
        probe(best.length);
        best
    })
}

/// The minimum of the parabola through both points with the slope at `best`, kept off the ends.
fn between(best: Point, far: Point) -> f64 {
    let span = far.length - best.length;
    let share = -best.slope * span / (2.0 * (far.value - best.value - best.slope * span));
    best.length + span * if share > 0.1 { share.min(0.9) } else { 0.1 }
}
