//! From a file to a table whose inputs are chosen.

use nn_data::{Decimal, Inferred, ReadAs, ReadOptions, Reader, Roles, Schema, Source, Table};

use crate::choice::{YesNo, choice};
use crate::{Error, Result};

choice! {
    /// The mark before a number's fraction.
    DecimalMark {
        /// 1,234.5
        Point,
        /// 1.234,5
        Comma,
    }
}

/// Settles what the reader would otherwise work out from the file.
#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(next_help_heading = "Reading tables"))]
pub struct TableOptions {
    /// Whether a row names the columns; without one they are named 1, 2, …
    #[cfg_attr(feature = "clap", arg(long, value_name = "yes|no", hide_possible_values = true))]
    pub header: Option<YesNo>,
    /// Words and numbers that mean a missing cell, in place of NA, N/A, NaN, null, ? and #N/A
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "LIST", value_delimiter = ',', allow_hyphen_values = true)
    )]
    pub missing: Option<Vec<String>>,
    /// The character between cells, or "tab" or "space"
    #[cfg_attr(feature = "clap", arg(long, value_name = "CHAR"))]
    pub separator: Option<String>,
    /// The decimal mark
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "point|comma", hide_possible_values = true)
    )]
    pub decimal: Option<DecimalMark>,
    /// The encoding of text that is not UTF-8, such as windows-1252
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub encoding: Option<String>,
    /// A workbook's sheet, by name or by position from 1
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub sheet: Option<String>,
    /// The number of lines above the table
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub skip: Option<usize>,
    /// Take the cells that a short row lacks as missing
    #[cfg_attr(feature = "clap", arg(long))]
    pub pad_rows: bool,
}

impl TableOptions {
    /// The same settings as the reader takes them.
    pub fn to_read_options(&self) -> Result<ReadOptions> {
        let separator = |text: &str| match text {
            "tab" | "\\t" => Ok('\t'),
            "space" => Ok(' '),
            _ => text.parse().map_err(|_| {
                Error::Usage(format!(
                    "--separator takes one character, \"tab\" or \"space\", not {text:?}"
                ))
            }),
        };
        Ok(ReadOptions {
            header: self.header.map(|answer| answer == YesNo::Yes),
            skip: self.skip,
            separator: self.separator.as_deref().map(separator).transpose()?,
            decimal: self.decimal.map(|mark| match mark {
                DecimalMark::Point => Decimal::Point,
                DecimalMark::Comma => Decimal::Comma,
            }),
            missing: self.missing.clone(),
            encoding: self.encoding.clone(),
            sheet: self.sheet.clone(),
            pad_rows: self.pad_rows,
            ..ReadOptions::default()
        })
    }
}

/// Which columns are inputs. `COLS` lists names, ranges (`first:last`) and `*` patterns.
#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(next_help_heading = "Columns"))]
pub struct ColumnOptions {
    /// The inputs, as names, ranges (first:last) and * patterns [default: all other columns]
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLS"))]
    pub inputs: Option<String>,
    /// Columns that are not inputs
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLS"))]
    pub ignore: Option<String>,
    /// Columns that hold categories, though they look like numbers
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLS"))]
    pub categorical: Option<String>,
    /// Keep apart labels that differ only in letter case
    #[cfg_attr(feature = "clap", arg(long))]
    pub match_case: bool,
}

/// A table to learn from, and the columns of it that may be inputs.
#[derive(Debug, Clone)]
pub struct Dataset {
    /// The columns that the job needs.
    pub table: Table,
    pub(crate) roles: Roles,
    /// The words for a missing cell, which the model keeps.
    pub(crate) missing: Option<Vec<String>>,
}

impl Dataset {
    /// Reads the inputs, and the lists of columns in `reserved`, which have other roles. Those are
    /// inputs too only if `columns` names them. Nothing in any other column is an error.
    pub fn read(
        source: Source,
        table: &TableOptions,
        columns: &ColumnOptions,
        reserved: &[&str],
    ) -> Result<Self> {
        let options =
            ReadOptions { categorical: columns.categorical.clone(), ..table.to_read_options()? };
        let mut reader = Reader::open(source, &options)?;
        let uses = columns.uses(reader.names().len(), reserved, |list| reader.select(list))?;
        let wanted = (0..uses.len()).filter(|&at| uses[at] != Use::None);
        reader.want(wanted.map(|at| (at, ReadAs::Inferred)));
        let uses: Vec<Use> = uses.into_iter().filter(|&role| role != Use::None).collect();
        Ok(Self {
            table: reader.read_all()?,
            roles: columns.roles(&uses),
            missing: options.missing,
        })
    }

    /// Chooses among the columns of a table in memory, as [`read`](Self::read) does.
    pub fn new(mut table: Table, columns: &ColumnOptions, reserved: &[&str]) -> Result<Self> {
        let uses = columns.uses(table.columns().len(), reserved, |list| table.select(list))?;
        if let Some(list) = &columns.categorical {
            let (name, chosen) = (table.name().to_owned(), table.select(list)?);
            let mut all = table.into_columns();
            chosen.into_iter().for_each(|at| all[at].tag = nn_data::Tag::Categorical);
            table = Table::new(name, all)?;
        }
        Ok(Self { table, roles: columns.roles(&uses), missing: None })
    }

    /// The schema, with a note on everything that was left out or chosen for the user.
    pub(crate) fn infer_schema(&self, roles: Roles) -> Result<(Schema, Vec<String>)> {
        let Inferred { schema, left_out, remarks, .. } = Schema::infer(&self.table, &roles)?;
        const MOST_NAMED: usize = 5;
        let mut notes: Vec<String> =
            left_out.iter().take(MOST_NAMED).map(|column| format!("left out: {column}")).collect();
        if left_out.len() > MOST_NAMED {
            let others =
                crate::summary::listed(left_out[MOST_NAMED..].iter().map(|column| &column.name));
            notes.push(format!("also left out, as constant, empty or no measurement: {others}"));
        }
        notes.extend(self.table.remarks().iter().cloned().chain(remarks));
        Ok((schema, notes))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Use {
    None,
    Reserved,
    Input,
}

impl ColumnOptions {
    fn uses(
        &self,
        count: usize,
        reserved: &[&str],
        select: impl Fn(&str) -> nn_data::Result<Vec<usize>>,
    ) -> Result<Vec<Use>> {
        let mut uses = vec![if self.inputs.is_some() { Use::None } else { Use::Input }; count];
        for (list, role) in [(&self.inputs, Use::Input), (&self.ignore, Use::None)] {
            for at in list.as_deref().map(&select).transpose()?.unwrap_or_default() {
                uses[at] = role;
            }
        }
        for list in reserved {
            for at in select(list)? {
                if self.inputs.is_none() || uses[at] == Use::None {
                    uses[at] = Use::Reserved;
                }
            }
        }
        Ok(uses)
    }

    fn roles(&self, uses: &[Use]) -> Roles {
        let inputs: Vec<usize> = (0..uses.len()).filter(|&at| uses[at] == Use::Input).collect();
        let named = if self.inputs.is_some() { inputs.clone() } else { Vec::new() };
        Roles { inputs, named, match_case: self.match_case, ..Roles::default() }
    }
}
