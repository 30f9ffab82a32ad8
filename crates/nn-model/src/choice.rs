//! Options that take one of a few names.

/// Declares an enum that parses from, and prints as, its variants' names in kebab case.
macro_rules! choice {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames)]
        #[strum(serialize_all = "kebab-case")]
        #[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
        pub enum $name { $($(#[$variant_doc])* $variant),* }
    };
}

pub(crate) use choice;

choice! {
    /// An answer to a question.
    YesNo {
        /// Yes
        Yes,
        /// No
        No,
    }
}

choice! {
    /// The order of the rows within an epoch.
    Order {
        /// Anew in each epoch
        Shuffled,
        /// As in the table
        Given,
        /// One row of each class in turn
        Interleaved,
    }
}

impl From<Order> for nn_core::RowOrder {
    fn from(order: Order) -> Self {
        match order {
            Order::Shuffled => Self::Shuffled,
            Order::Given => Self::Given,
            Order::Interleaved => Self::Interleaved,
        }
    }
}

choice! {
    /// How inputs are scaled.
    Scale {
        /// Each column to mean 0 and deviation 1
        Standard,
        /// Each column onto 0 to 1
        Range,
        /// Each row to length 1
        Unit,
        /// Not at all
        None,
    }
}

impl From<Scale> for nn_unsupervised::Scale {
    fn from(scale: Scale) -> Self {
        match scale {
            Scale::Standard => Self::Standard,
            Scale::Range => Self::Range,
            Scale::Unit => Self::Unit,
            Scale::None => Self::None,
        }
    }
}

/// The size of a grid of units. It parses from `ROWSxCOLUMNS`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct GridSize {
    /// The rows of units.
    pub rows: usize,
    /// The units in a row.
    pub columns: usize,
}

impl std::str::FromStr for GridSize {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let side = |side: &str| side.trim().parse().ok().filter(|&units| units > 0);
        let sides = text.split_once(['x', 'X', '×']).and_then(|(a, b)| side(a).zip(side(b)));
        sides
            .map(|(rows, columns)| Self { rows, columns })
            .ok_or("write ROWSxCOLUMNS, such as 10x15")
    }
}
