//! Scales from values to places, and their ticks.

/// The least and the greatest of the finite values, or zeros if there are none.
pub(crate) fn extent(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    let finite = values.into_iter().filter(|value| value.is_finite()).map(|value| [value; 2]);
    finite.reduce(|[low, high], [value, _]| [low.min(value), high.max(value)]).unwrap_or([0.0; 2])
}

#[derive(Clone)]
enum Scale {
    Linear,
    /// Linear, with ticks only at whole numbers.
    Whole,
    Logarithmic,
    /// Name number `i` stands at `i`.
    Names(Vec<String>),
}

/// A titled range of values. `ends[0]` is at the left, or at the bottom.
#[derive(Clone)]
pub(crate) struct Axis {
    pub(super) title: String,
    pub(crate) ends: [f64; 2],
    scale: Scale,
    most_ticks: usize,
}

impl Axis {
    /// From the least of `values` to the greatest.
    pub(crate) fn exact(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        /// Beyond this, a length or a margin could overflow.
        const LIMIT: f64 = f64::MAX / 8.0;
        let [low, high] = extent(values).map(|end| end.clamp(-LIMIT, LIMIT));
        let size = low.abs().max(high.abs());
        let ends = match high - low {
            length if length > 1e-12 * size && length > 1e-300 => [low, high],
            _ if size < 1e-290 => [-1.0, 1.0],
            _ => [low - 0.1 * size, high + 0.1 * size],
        };
        Self { title: title.to_owned(), ends, scale: Scale::Linear, most_ticks: usize::MAX }
    }

    /// The same with a margin, so that no mark touches the frame.
    pub(crate) fn around(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let axis = Self::exact(title, values);
        let margin = 0.04 * (axis.ends[1] - axis.ends[0]);
        Self { ends: [axis.ends[0] - margin, axis.ends[1] + margin], ..axis }
    }

    /// From zero to a little beyond `values`, as bars need.
    pub(crate) fn from_zero(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let [low, high] = extent(values);
        let high = if low == 0.0 && high == 0.0 { 1.0 } else { high };
        Self::exact(title, [0.0, 1.05 * low, 1.05 * high])
    }

    /// Turns logarithmic if `values` are positive, and span more than a factor of 20.
    pub(crate) fn or_logarithmic(self, values: impl IntoIterator<Item = f64>) -> Self {
        let [low, high] = extent(values);
        if !(low > 1e-300 && high < 1e300 && high > 20.0 * low) {
            return self;
        }
        let has_margin = self.ends != [low, high];
        let margin = if has_margin { (0.04 * (high.ln() - low.ln())).exp().min(1e3) } else { 1.0 };
        Self {
            title: format!("{} (log scale)", self.title),
            ends: [low / margin, high * margin],
            scale: Scale::Logarithmic,
            ..self
        }
    }

    /// Keeps ticks to whole numbers.
    pub(crate) fn whole(self) -> Self {
        Self { scale: Scale::Whole, ..self }
    }

    /// A band for each name.
    pub(crate) fn names<S: AsRef<str>>(title: &str, names: impl IntoIterator<Item = S>) -> Self {
        let names: Vec<String> = names.into_iter().map(|name| name.as_ref().to_owned()).collect();
        let ends = [-0.5, names.len().max(1) as f64 - 0.5];
        Self { title: title.to_owned(), ends, scale: Scale::Names(names), most_ticks: usize::MAX }
    }

    /// Limits the number of ticks.
    pub(crate) fn sparse(self, most_ticks: usize) -> Self {
        Self { most_ticks, ..self }
    }

    /// Swaps the ends, so that a list reads from the top.
    pub(crate) fn reversed(self) -> Self {
        Self { ends: [self.ends[1], self.ends[0]], ..self }
    }

    pub(super) fn has_names(&self) -> bool {
        matches!(self.scale, Scale::Names(_))
    }

    /// How far along `value` lies, from 0 to 1.
    pub(super) fn part(&self, value: f64) -> f64 {
        let warp = |value: f64| match self.scale {
            Scale::Logarithmic => value.max(f64::MIN_POSITIVE).ln(),
            _ => value,
        };
        let [start, end] = self.ends.map(warp);
        ((warp(value) - start) / (end - start)).clamp(0.0, 1.0)
    }

    /// About `most` round values or fewer, each with its text.
    pub(super) fn ticks(&self, most: usize) -> Vec<(f64, String)> {
        let ([low, high], most) = (extent(self.ends), most.min(self.most_ticks).max(2));
        match &self.scale {
            Scale::Linear => round_ticks(low, high, (high - low) / most as f64),
            Scale::Whole => round_ticks(low, high, ((high - low) / most as f64).max(1.0)),
            Scale::Names(names) => {
                let all = names.iter().enumerate().map(|(at, name)| (at as f64, name.clone()));
                all.step_by(names.len().div_ceil(most).max(1)).collect()
            }
            Scale::Logarithmic => {
                let [first, last] = [low, high].map(|end| end.log10().floor() as i32);
                let decades = high.log10() - low.log10();
                let digits: &[f64] = match most as f64 / decades {
                    2.5.. => &[1.0, 2.0, 5.0],
                    1.5.. => &[1.0, 3.0],
                    _ => &[1.0],
                };
                let stride = (decades / most as f64).ceil() as i32;
                let powers = (first..=last).filter(|power| power % stride == 0);
                let tick = |digit: f64, power: i32| {
                    let value = digit * 10f64.powi(power);
                    (value, tick_text(value, power, value))
                };
                let all =
                    powers.flat_map(|power| digits.iter().map(move |&digit| tick(digit, power)));
                all.filter(|(value, _)| (low..=high).contains(value)).collect()
            }
        }
    }
}

/// The multiples of 1, 2 or 5 times a power of ten, at steps of about `step`.
fn round_ticks(low: f64, high: f64, step: f64) -> Vec<(f64, String)> {
    let power = step.log10().floor() as i32;
    let (digit, power) = match step / 10f64.powi(power) {
        ..1.2 => (1.0, power),
        ..2.6 => (2.0, power),
        ..6.0 => (5.0, power),
        _ => (1.0, power + 1),
    };
    let step = digit * 10f64.powi(power);
    let multiples = (low / step - 1e-9).ceil() as i64..=(high / step + 1e-9).floor() as i64;
    let size = low.abs().max(high.abs());
    multiples.map(|times| times as f64 * step).map(|at| (at, tick_text(at, power, size))).collect()
}

/// `value` down to the digit of `10^power`, with an exponent if `size` is very large or small.
fn tick_text(value: f64, power: i32, size: f64) -> String {
    let text = if value == 0.0 {
        "0".to_owned()
    } else if (1e-3..1e7).contains(&size) {
        format!("{value:.*}", (-power).max(0) as usize)
    } else {
        let digits = (value.abs().log10() + 1e-9).floor() as i32 - power;
        format!("{value:.*e}", digits.max(0) as usize)
    };
    text.replace('-', "−")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(axis: &Axis, most: usize) -> Vec<String> {
        axis.ticks(most).into_iter().map(|(_, text)| text).collect()
    }

    #[test]
    fn ticks_are_round_and_tell_close_values_apart() {
        assert_eq!(texts(&Axis::exact("", [-0.25, 0.6]), 4), ["−0.2", "0", "0.2", "0.4", "0.6"]);
        assert_eq!(
            texts(&Axis::exact("", [1000.01, 1000.03]), 2),
            ["1000.01", "1000.02", "1000.03"]
        );
        assert_eq!(texts(&Axis::exact("", [1e-9, 3e-9]), 2), ["1e−9", "2e−9", "3e−9"]);
        assert_eq!(texts(&Axis::exact("", [1.0, 2.0]).whole(), 9), ["1", "2"]);
        let wide = [0.05, 200.0];
        assert_eq!(
            texts(&Axis::exact("", wide).or_logarithmic(wide), 4),
            ["0.1", "1", "10", "100"]
        );
    }

    #[test]
    fn any_values_give_an_axis_with_a_few_ticks() {
        let cases: [&[f64]; 6] =
            [&[], &[0.0], &[7.0, 7.0], &[f64::NAN, 1.0], &[f64::MIN, f64::MAX], &[0.0, 5e-324]];
        for values in cases {
            let axis = Axis::around("", values.iter().copied());
            assert!((2..=9).contains(&axis.ticks(5).len()), "{values:?}");
            assert!((0.0..=1.0).contains(&axis.part(1.0)), "{values:?}");
        }
    }
}
