//! Dates and times, read just far enough to recognise them and put them in order.

use jiff::civil::Date;

/// Which comes first in a date such as `01/02/2024`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DateOrder {
    /// The first of February.
    DayFirst,
    /// The second of January.
    MonthFirst,
}

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

pub(crate) fn is_date_or_time(text: &str) -> bool {
    [DateOrder::DayFirst, DateOrder::MonthFirst].iter().any(|&order| seconds(text, order).is_some())
}

/// Whether `value` is a date written as `20240131`.
pub(crate) fn is_compact_date(value: f64) -> bool {
    let digits = value as i32;
    (19_000_101.0..21_000_101.0).contains(&value)
        && f64::from(digits) == value
        && Date::new((digits / 10_000) as i16, (digits / 100 % 100) as i8, (digits % 100) as i8)
            .is_ok()
}

/// The seconds from the start of 1970 to a date, or from midnight to a bare time.
pub(crate) fn seconds(text: &str, order: DateOrder) -> Option<f64> {
    if text.len() > 48 {
        return None;
    }
    let Some(colon) = text.find(':') else { return midnight(text, order) };
    let date = text[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
    let time = time_of_day(&text[date.len()..])?;
    match date.trim_end_matches(['T', ' ', ',', '_']) {
        "" => Some(time),
        date => Some(midnight(date, order)? + time),
    }
}

/// The position in `names` of the one that `word` is, or abbreviates.
fn named(names: &[&str], word: &str) -> Option<usize> {
    let starts = |name: &&str| name.get(..word.len()).is_some_and(|s| s.eq_ignore_ascii_case(word));
    names.iter().position(starts).filter(|_| word.len() >= 3)
}

fn midnight(text: &str, order: DateOrder) -> Option<f64> {
    let parts = text.split(['-', '/', '.', ' ', ',']).filter(|part| !part.is_empty());
    let mut parts: Vec<_> = parts.skip_while(|part| named(&WEEKDAYS, part).is_some()).collect();
    let month = parts.iter().enumerate().find_map(|(at, part)| Some((at, named(&MONTHS, part)?)));
    let month = month.map(|(at, month)| {
        parts.remove(at);
        month as i8 + 1
    });
    let small = |part: &str| part.parse::<i8>().ok().filter(|_| part.len() <= 2);
    let (year, month, day) = match (month, parts.as_slice()) {
        (Some(month), [year]) => (year, month, 1),
        (Some(month), [year, day]) if year.len() == 4 => (year, month, small(day)?),
        (Some(month), [day, year]) => (year, month, small(day)?),
        (None, [year, month] | [month, year])
            if year.len() == 4 && month.len() == 2 && text.contains(['-', '/']) =>
        {
            (year, small(month)?, 1)
        }
        (None, [year, month, day]) if year.len() == 4 => (year, small(month)?, small(day)?),
        // Nobody who writes dots puts the month first.
        (None, [day, month, year]) if order == DateOrder::DayFirst || text.contains('.') => {
            (year, small(month)?, small(day)?)
        }
        (None, [month, day, year]) => (year, small(month)?, small(day)?),
        _ => return None,
    };
    let year = match (year.len(), year.parse::<i16>().ok()?) {
        (4, year @ 1600..2300) => year,
        (2, year @ 0..69) => 2000 + year,
        (2, year) => 1900 + year,
        _ => return None,
    };
    let date = Date::new(year, month, day).ok()?;
    Some(date.duration_since(Date::constant(1970, 1, 1)).as_secs_f64())
}

/// Reads `14:30`, `2:30:05.5 PM` or `14:30:05+01:00`. Hours may pass 24, as durations do.
fn time_of_day(text: &str) -> Option<f64> {
    let end = text.find(|c: char| !c.is_ascii_digit() && !":.,".contains(c)).unwrap_or(text.len());
    let (hours, rest) = text[..end].split_once(':')?;
    let (minutes, seconds) = rest.split_once(':').unwrap_or((rest, "00"));
    let sixtieths = |part: &str| {
        let has_two_digits = part.bytes().take_while(u8::is_ascii_digit).count() == 2;
        crate::names::numeric_value(part).filter(|&value| has_two_digits && value < 61.0)
    };
    let hours = f64::from(hours.parse::<u16>().ok()?);
    let hours = match text[end..].trim() {
        "" | "Z" | "UTC" | "GMT" => hours,
        "AM" | "am" => hours % 12.0,
        "PM" | "pm" => hours % 12.0 + 12.0,
        zone => hours - offset_hours(zone)?,
    };
    Some(3600.0 * hours + 60.0 * sixtieths(minutes)? + sixtieths(seconds)?)
}

/// Reads `+01`, `+0100` or `-05:30`.
fn offset_hours(zone: &str) -> Option<f64> {
    let digits = zone.strip_prefix(['+', '-'])?.replace(':', "");
    let value = f64::from(digits.parse::<u16>().ok()?);
    let hours = match digits.len() {
        2 => value,
        4 => (value / 100.0).floor() + value % 100.0 / 60.0,
        _ => return None,
    };
    Some(if zone.starts_with('-') { -hours } else { hours })
}
