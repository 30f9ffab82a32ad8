//! How each column writes its numbers and its missing cells.

use super::header::Heading;
use super::sample::{Row, Sample};
use super::units::split_unit;
use crate::names::{key, trim};
use crate::number::{self, Decimal};
use crate::{Error, Place};

/// What stands for a missing cell.
pub(super) struct Missing {
    /// The user's words, if they replace the default ones.
    words: Option<Vec<String>>,
    /// Those of them that are numbers, so that `-9999` also matches `-9999.0`.
    numbers: Vec<f64>,
}

impl Missing {
    pub(super) fn new(words: Option<&[String]>) -> Self {
        let numbers = words.iter().flat_map(|words| *words);
        let numbers = numbers.filter_map(|word| number::parse_either(trim(word))).collect();
        Self { words: words.map(|words| words.iter().map(|word| key(word)).collect()), numbers }
    }

    pub(super) fn is_default(&self) -> bool {
        self.words.is_none()
    }

    /// Whether the user listed `cell`.
    pub(super) fn is_listed(&self, cell: &str) -> bool {
        self.words.as_ref().is_some_and(|words| words.contains(&key(cell)))
    }

    pub(super) fn is_word(&self, cell: &str) -> bool {
        cell.is_empty()
            || self.is_listed(cell)
            || (self.is_default() && number::is_default_missing(cell))
    }

    /// Puts NaN in place of each value that stands for a missing cell.
    pub(super) fn screen(&self, values: &mut [f64]) {
        for listed in &self.numbers {
            values.iter_mut().filter(|value| *value == listed).for_each(|value| *value = f64::NAN);
        }
    }
}

/// How a column writes its numbers.
pub(super) struct Format {
    decimal: Decimal,
    /// Whether the mark is known. Until then, only a number that shows its mark can have one.
    is_settled: bool,
    /// The unit that may follow each number.
    pub(super) unit: Option<String>,
    /// Whether every number has a percent sign, which makes it hundredths.
    pub(super) is_hundredths: bool,
    /// Whether the first rows mostly hold numbers.
    pub(super) is_numeric: bool,
}

impl Format {
    /// The mark with which a plain number means just what it says, if there is one.
    pub(super) fn plain_mark(&self, separator: u8) -> Option<Decimal> {
        let is_safe = self.is_settled || separator != b';';
        (is_safe && !self.is_hundredths).then_some(self.decimal)
    }

    /// The value of `cell`, which is NaN if it is missing.
    pub(super) fn read(&self, cell: &str, missing: &Missing) -> Option<f64> {
        match self.value(cell) {
            Some(value) => Some(if missing.numbers.contains(&value) { f64::NAN } else { value }),
            None => missing.is_word(cell).then_some(f64::NAN),
        }
    }

    fn value(&self, cell: &str) -> Option<f64> {
        if !self.is_settled && cell.contains(['.', ',']) {
            let number = split_unit(cell).map_or(cell, |(number, _)| number);
            return match Evidence::of(number)? {
                Evidence::For(decimal) => self.value_by(cell, decimal),
                _ => None,
            };
        }
        self.value_by(cell, self.decimal)
    }

    fn value_by(&self, cell: &str, decimal: Decimal) -> Option<f64> {
        match self.unit.as_ref().and_then(|unit| cell.strip_suffix(unit)).map(trim) {
            Some(number) if self.is_hundredths => number::parse_shifted(number, decimal, -2),
            Some(number) => number::parse(number, decimal),
            None => {
                number::parse(cell, decimal).filter(|&value| !self.is_hundredths || value == 0.0)
            }
        }
    }

    /// Why [`Self::read`] gave nothing for `cell`.
    pub(super) fn refusal(&self, place: Place, cell: &str) -> Error {
        let (number, unit) =
            split_unit(cell).map_or((cell, None), |(number, unit)| (number, Some(unit)));
        let is_other_unit = unit != self.unit.as_deref() && (unit.is_some() || self.is_hundredths);
        if is_other_unit && number::parse_either(number).is_some() {
            return Error::MixedUnits { place, cell: cell.to_owned() };
        }
        number::refusal(place, if is_other_unit { cell } else { number })
    }
}

/// What one number shows of the decimal mark.
enum Evidence {
    Nothing,
    For(Decimal),
    /// It is like `1.234` or `1,234`, with this mark.
    Unclear(Decimal),
}

impl Evidence {
    /// That of digits with at most a minus sign and one mark between them, told without parsing.
    fn of_simple(cell: &str) -> Option<Self> {
        let unsigned = cell.strip_prefix('-').unwrap_or(cell).as_bytes();
        let digits = |bytes: &[u8]| bytes.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let whole = Some(digits(unsigned)).filter(|whole| (1..20).contains(whole))?;
        let (decimal, fraction) = match &unsigned[whole..] {
            [] => return Some(Self::Nothing),
            [b'.', fraction @ ..] => (Decimal::Point, fraction),
            [b',', fraction @ ..] => (Decimal::Comma, fraction),
            _ => return None,
        };
        let may_be_grouped = whole <= 3 && unsigned[0] != b'0' && fraction.len() == 3;
        let evidence = if may_be_grouped { Self::Unclear(decimal) } else { Self::For(decimal) };
        (digits(fraction) == fraction.len()).then_some(evidence)
    }

    fn of(cell: &str) -> Option<Self> {
        if let Some(evidence) = Self::of_simple(cell) {
            return Some(evidence);
        }
        if cell.contains(['e', 'E'])
            && cell.contains('.')
            && number::plain(cell, Decimal::Point).is_some()
        {
            return Some(Self::For(Decimal::Point));
        }
        Some(match (number::parse(cell, Decimal::Point), number::parse(cell, Decimal::Comma)) {
            (None, None) => return None,
            (Some(_), None) => Self::For(Decimal::Point),
            (None, Some(_)) => Self::For(Decimal::Comma),
            (one, other) if one == other => Self::Nothing,
            _ => Self::Unclear(if cell.contains(',') { Decimal::Comma } else { Decimal::Point }),
        })
    }
}

/// What the first cells of a column hold. The arrays are indexed by [`Decimal`].
#[derive(Default)]
struct Tally {
    numbers: usize,
    words: usize,
    clear: [usize; 2],
    unclear: [usize; 2],
    unit: Option<String>,
}

impl Tally {
    fn add(&mut self, cell: &str, missing: &Missing) {
        if missing.is_word(cell) {
            return;
        }
        let mut evidence = Evidence::of(cell);
        if evidence.is_none()
            && let Some((number, unit)) = split_unit(cell)
        {
            evidence = Evidence::of(number);
            if evidence.is_some() && self.unit.is_none() {
                self.unit = Some(unit.to_owned());
            }
        }
        match evidence {
            None if !number::is_failed_number(cell) => return self.words += 1,
            Some(Evidence::For(decimal)) => self.clear[decimal as usize] += 1,
            Some(Evidence::Unclear(decimal)) => self.unclear[decimal as usize] += 1,
            _ => {}
        }
        self.numbers += 1;
    }

    fn is_numeric(&self) -> bool {
        self.numbers > 0 && self.numbers >= self.words
    }

    /// The column's own mark, unless a few odd cells would decide how many others are read.
    fn decimal(&self) -> Option<Decimal> {
        majority(self.clear)
            .filter(|&mark| self.clear[mark as usize] >= self.unclear[1 - mark as usize])
    }

    /// The mark that goes with the separator, where the numbers themselves leave it open.
    fn customary(&self, separator: u8) -> Option<Decimal> {
        match (separator, self.unclear) {
            (b',', _) => Some(Decimal::Point),
            (b';', [0, (1..)]) => Some(Decimal::Comma),
            (b';', _) | (_, [_, (1..)]) => None,
            _ => Some(Decimal::Point).filter(|_| self.unclear[0] > 0),
        }
    }
}

fn majority([points, commas]: [usize; 2]) -> Option<Decimal> {
    (points != commas).then_some(if points > commas { Decimal::Point } else { Decimal::Comma })
}

/// The votes of all columns of numbers for each mark.
fn votes(tallies: &[Tally]) -> [usize; 2] {
    let numeric = tallies.iter().filter(|tally| tally.is_numeric());
    numeric.fold([0, 0], |sum, tally| [sum[0] + tally.clear[0], sum[1] + tally.clear[1]])
}

/// The format of each column, from the rows of `data` and, if need be, those after the sample.
pub(super) fn formats(
    sample: &Sample<'_>,
    data: &[Row<'_>],
    headings: &[Heading],
    missing: &Missing,
    decimal: Option<Decimal>,
) -> Vec<Format> {
    let mut tallies: Vec<_> = headings.iter().map(|_| Tally::default()).collect();
    let add = |tallies: &mut [Tally], cells: &[std::borrow::Cow<'_, str>]| {
        for (tally, heading) in tallies.iter_mut().zip(headings) {
            tally.add(cells.get(heading.position).map_or("", |cell| cell), missing);
        }
    };
    for row in data {
        add(&mut tallies, &row.cells);
    }
    let mut rest = sample.rest.clone();
    let separator = rest.separator;
    let marks: &[char] = if separator == b',' { &['"'] } else { &[',', '.'] };
    if decimal.is_none() && votes(&tallies) == [0, 0] && rest.text[rest.at..].contains(marks) {
        while rest.peek().is_some()
            && votes(&tallies) == [0, 0]
            && let Ok(cells) = rest.row(sample.width)
        {
            add(&mut tallies, &cells);
        }
    }

    let of_file = majority(votes(&tallies));
    let format = |(tally, heading): (Tally, &Heading)| {
        let decimal = decimal.or(tally.decimal()).or(of_file).or(tally.customary(separator));
        let title = format!("{} {}", heading.name, heading.unit.as_deref().unwrap_or_default())
            .to_lowercase();
        let is_in_percent = ["%", "pct", "percent"].iter().any(|word| title.contains(word));
        Format {
            decimal: decimal.unwrap_or(Decimal::Point),
            is_settled: decimal.is_some(),
            is_hundredths: tally.unit.as_deref() == Some("%") && !is_in_percent,
            is_numeric: tally.is_numeric(),
            unit: tally.unit.or_else(|| is_in_percent.then(|| "%".to_owned())),
        }
    };
    tallies.into_iter().zip(headings).map(format).collect()
}
