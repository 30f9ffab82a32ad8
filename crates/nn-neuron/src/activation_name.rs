//! Activations as text, `NAME[:PARAMETER]`, and the limits of their parameters.

use std::fmt;
use std::num::ParseFloatError;
use std::str::FromStr;

use crate::{Activation, Curve, Hysteresis, Transfer};

const NAMES: [(&str, Curve); 12] = [
    ("linear", Curve::Linear),
    ("step", Curve::Step),
    ("sign", Curve::Sign),
    ("dead-zone", Curve::DeadZone),
    ("saturating", Curve::Saturating),
    ("saturating-bipolar", Curve::SaturatingBipolar),
    ("logistic", Curve::Logistic),
    ("tanh", Curve::Tanh),
    ("rational", Activation::RATIONAL.curve),
    ("quadratic", Curve::Quadratic),
    ("sine", Curve::Sine),
    ("relu", Curve::Relu),
];

const NOT_NEGATIVE: &str = "one number that is not negative";

/// The unipolar and the bipolar [`Hysteresis`].
const HYSTERESIS_NAMES: [&str; 2] = ["hysteresis", "hysteresis-bipolar"];

/// An activation that does not exist.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ActivationError {
    /// No curve has this name.
    #[error("no activation is called {0:?}; choose from {names}, or for a single neuron {stateful}",
        names = NAMES.map(|n| n.0).join(", "), stateful = HYSTERESIS_NAMES.join(", "))]
    UnknownName(String),
    /// A layer was given an activation that remembers.
    #[error(
        "hysteresis keeps a state, so only a single neuron can use it; for the clamped line that some textbooks call so, choose saturating"
    )]
    Stateful,
    /// Softmax was asked for where a function of one sum is needed.
    #[error("softmax acts on a whole layer, not on one sum; a classifier ends in it by default")]
    Softmax,
    /// The parameters do not suit the curve.
    #[error("{name} takes {wanted}")]
    Parameters {
        /// The curve's name.
        name: &'static str,
        /// What it takes.
        wanted: &'static str,
    },
}

impl Activation {
    /// The curve's name, without parameters.
    pub fn name(self) -> &'static str {
        let family = std::mem::discriminant(&self.curve);
        let entry = NAMES.iter().find(|(_, curve)| std::mem::discriminant(curve) == family);
        entry.expect("every curve has a name").0
    }

    /// Checks that the parameters are finite and suit the curve.
    pub fn validate(self) -> Result<(), ActivationError> {
        let a = self.parameter;
        let suits = match self.curve {
            Curve::Rational { gain, offset } => a > 0.0 && gain.is_normal() && offset.is_finite(),
            Curve::DeadZone => a >= 0.0,
            _ => self.has_parameter() || a == 1.0,
        };
        if suits && a.is_finite() { Ok(()) } else { Err(self.bad_parameters()) }
    }

    fn bad_parameters(self) -> ActivationError {
        let wanted = match self.curve {
            Curve::Rational { .. } => "a above 0, or a:b:c with b other than 0",
            Curve::DeadZone => NOT_NEGATIVE,
            _ if self.has_parameter() => "one finite number",
            _ => "no parameter",
        };
        ActivationError::Parameters { name: self.name(), wanted }
    }
}

/// Splits `NAME[:NUMBER]...` into the name and its numbers.
fn split(text: &str) -> (&str, Result<Vec<f64>, ParseFloatError>) {
    let mut parts = text.split([':', ',']).map(str::trim);
    (parts.next().unwrap_or_default(), parts.map(str::parse).collect())
}

/// Whether the hysteresis called `name` is bipolar, if there is one.
fn hysteresis_polarity(name: &str) -> Option<bool> {
    HYSTERESIS_NAMES.iter().position(|known| known.eq_ignore_ascii_case(name)).map(|at| at == 1)
}

impl FromStr for Activation {
    type Err = ActivationError;

    fn from_str(text: &str) -> Result<Self, ActivationError> {
        let (name, numbers) = split(text);
        if hysteresis_polarity(name).is_some() {
            return Err(ActivationError::Stateful);
        }
        if name.eq_ignore_ascii_case("softmax") {
            return Err(ActivationError::Softmax);
        }
        let known = NAMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        let plain = Self::new(known.ok_or_else(|| ActivationError::UnknownName(name.into()))?.1);
        let activation = match (numbers.as_deref(), plain.curve) {
            (Ok(&[]), _) => plain,
            (Ok(&[parameter]), _) if plain.has_parameter() => plain.with_parameter(parameter),
            (Ok(&[parameter, gain, offset]), Curve::Rational { .. }) => {
                Self { curve: Curve::Rational { gain, offset }, parameter }
            }
            _ => return Err(plain.bad_parameters()),
        };
        activation.validate().map(|()| activation)
    }
}

impl fmt::Display for Activation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())?;
        match self.curve {
            Curve::Rational { gain, offset } if self.curve != Self::RATIONAL.curve => {
                write!(f, ":{}:{gain}:{offset}", self.parameter)
            }
            _ if self.parameter != 1.0 => write!(f, ":{}", self.parameter),
            _ => Ok(()),
        }
    }
}

impl Hysteresis {
    /// The name, without the parameter.
    pub fn name(self) -> &'static str {
        HYSTERESIS_NAMES[usize::from(self.bipolar)]
    }

    /// Checks that the parameter is finite and not negative.
    pub fn validate(self) -> Result<(), ActivationError> {
        if self.parameter.is_finite() && self.parameter >= 0.0 {
            Ok(())
        } else {
            Err(ActivationError::Parameters { name: self.name(), wanted: NOT_NEGATIVE })
        }
    }
}

impl FromStr for Transfer {
    type Err = ActivationError;

    fn from_str(text: &str) -> Result<Self, ActivationError> {
        let (name, numbers) = split(text);
        let Some(bipolar) = hysteresis_polarity(name) else {
            return text.parse().map(Self::Stateless);
        };
        let parameter = match numbers.as_deref() {
            Ok(&[]) => 1.0,
            Ok(&[parameter]) => parameter,
            _ => f64::NAN,
        };
        let hysteresis = Hysteresis { parameter, bipolar };
        hysteresis.validate().map(|()| hysteresis.into())
    }
}

impl fmt::Display for Transfer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Stateless(activation) => activation.fmt(f),
            Self::Hysteresis(relay) if relay.parameter == 1.0 => f.write_str(relay.name()),
            Self::Hysteresis(relay) => write!(f, "{}:{}", relay.name(), relay.parameter),
        }
    }
}
