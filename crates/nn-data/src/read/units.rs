//! Recognising units of measurement.

const PREFIXED: &[&str] = &[
    "m", "g", "s", "A", "V", "W", "J", "N", "K", "Pa", "Hz", "bar", "mol", "l", "L", "Wh", "Ah",
    "Nm", "VA", "eV", "ohm", "Ohm", "rad", "cal",
];
const OTHERS: &[&str] = &[
    "C", "F", "degC", "degF", "deg", "h", "hr", "hours", "min", "minutes", "sec", "seconds", "d",
    "days", "years", "yr", "in", "ft", "mi", "lb", "lbs", "oz", "t", "psi", "atm", "rpm", "mph",
    "kph", "hp", "dB", "ppm", "ppb", "mmHg", "AU", "a.u.", "counts", "USD", "EUR", "percent",
    "celsius", "kelvin", "degrees", "volts", "amps", "metres", "meters", "grams",
];

/// Whether `text` is plainly a unit, such as `kg`, `°C`, `m3/h` or `%`.
pub(super) fn is_unit(text: &str) -> bool {
    let is_simple = |part: &str| {
        let base = part.trim_end_matches(['2', '3', '²', '³', '^']);
        let unprefixed = base.strip_prefix(['n', 'u', 'µ', 'μ', 'm', 'c', 'd', 'h', 'k', 'M', 'G']);
        let has_symbol = base.chars().count() <= 4
            && base.contains(['%', '‰', '°', '℃', 'Ω'])
            && !base.contains(|c: char| c.is_ascii_digit() || c == ' ');
        has_symbol
            || OTHERS.contains(&base)
            || PREFIXED.iter().any(|&unit| unit == base || Some(unit) == unprefixed)
    };
    text.len() <= 16
        && text.strip_prefix("1/").unwrap_or(text).split(['/', '·', '*']).all(is_simple)
}

/// What is inside the brackets of `[kg]` or `(kg)`.
pub(super) fn unbracketed(text: &str) -> Option<&str> {
    text.strip_prefix(['[', '('])?.strip_suffix([']', ')'])
}

/// Cuts a cell such as `12.5 kg` or `40%` into its number and its unit.
pub(super) fn split_unit(cell: &str) -> Option<(&str, &str)> {
    let is_numeric = |c: char| c.is_ascii_digit() || c.is_whitespace() || "+-−.,'".contains(c);
    let (number, unit) = cell.split_at(cell.find(|c| !is_numeric(c)).filter(|&at| at > 0)?);
    // `1A` and `2A` are more often classes than currents.
    let is_label =
        unit.len() == 1 && unit != "%" && number.bytes().all(|byte| byte.is_ascii_digit());
    (!is_label && is_unit(unit)).then(|| (number.trim_end(), unit))
}
