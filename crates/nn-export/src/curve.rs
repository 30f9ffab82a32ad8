//! Each activation as a small expression, which every format spells in its own way.

use nn_neuron::{Activation, Curve};

use crate::text;

/// An expression in a unit's sum.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Expression {
    Sum,
    Number(f64),
    /// Two operands, with one of `+`, `*` and `/` between them.
    Infix(char, Box<[Self; 2]>),
    Negative(Box<Self>),
    Call(Function, Vec<Self>),
    /// The third if the first is below the second, and else the fourth.
    IfBelow(Box<[Self; 4]>),
}

#[derive(Debug, Clone, Copy, PartialEq, strum::Display)]
pub(crate) enum Function {
    Abs,
    Exp,
    Max,
    Min,
    Sin,
    Tanh,
}

/// A language with infix arithmetic.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Dialect {
    /// With the suffix of its functions and constants: `f` for float.
    C(&'static str),
    Spreadsheet,
    Plain,
}

impl Expression {
    pub(crate) fn of(Activation { curve, parameter: a }: Activation) -> Self {
        use Expression::{Call, Number, Sum};
        let infix = |left, sign, right| Self::Infix(sign, Box::new([left, right]));
        let times = |gain, value| if gain == 1.0 { value } else { infix(Number(gain), '*', value) };
        let below = |value, limit, then, other| {
            Self::IfBelow(Box::new([value, Number(limit), Number(then), other]))
        };
        let at_least = |low, value| Call(Function::Max, vec![value, Number(low)]);
        let clamped = |low| Call(Function::Min, vec![at_least(low, times(a, Sum)), Number(1.0)]);
        let (size, sign) = (Call(Function::Abs, vec![Sum]), below(Sum, 0.0, -1.0, Number(1.0)));
        match curve {
            Curve::Linear => times(a, Sum),
            Curve::Step => below(Sum, 0.0, 0.0, Number(1.0)),
            Curve::Sign => sign,
            Curve::DeadZone => below(size, a, 0.0, sign),
            Curve::Saturating => clamped(0.0),
            Curve::SaturatingBipolar => clamped(-1.0),
            Curve::Logistic => {
                let power = Call(Function::Exp, vec![Self::Negative(Box::new(times(a, Sum)))]);
                infix(Number(1.0), '/', infix(Number(1.0), '+', power))
            }
            Curve::Tanh => Call(Function::Tanh, vec![times(a, Sum)]),
            Curve::Rational { gain, offset } => {
                let ratio = times(gain, infix(Sum, '/', infix(size, '+', Number(a))));
                if offset == 0.0 { ratio } else { infix(ratio, '+', Number(offset)) }
            }
            Curve::Quadratic => infix(Sum, '*', Sum),
            Curve::Sine => Call(Function::Sin, vec![times(a, Sum)]),
            Curve::Relu => at_least(0.0, Sum),
        }
    }

    /// Whether the sum stands once, as a function's argument or alone, so that a long sum can be
    /// written in its place.
    pub(crate) fn takes_any_sum(&self) -> bool {
        match self {
            Self::Sum => true,
            Self::Call(_, arguments) => arguments[0].takes_any_sum(),
            _ => false,
        }
    }

    pub(crate) fn spell(&self, dialect: Dialect, sum: &str) -> String {
        let whole = |part: &Self| part.spell(dialect, sum);
        let operand = |part: &Self| match part {
            Self::Infix(..) | Self::IfBelow(_) | Self::Number(..0.0) => {
                format!("({})", whole(part))
            }
            _ => whole(part),
        };
        match (self, dialect) {
            (Self::Sum, _) => sum.to_owned(),
            (Self::Number(value), Dialect::C(suffix)) => format!("{value:?}{suffix}"),
            (Self::Number(value), _) => text::number(*value).replace('e', "E"),
            (Self::Negative(value), _) => format!("-{}", operand(value)),
            (Self::Infix(sign, parts), _) => {
                let gap = if dialect == Dialect::Spreadsheet { "" } else { " " };
                format!("{}{gap}{sign}{gap}{}", operand(&parts[0]), operand(&parts[1]))
            }
            (Self::Call(function, arguments), _) => {
                dialect.call(*function, &arguments.iter().map(whole).collect::<Vec<_>>())
            }
            (Self::IfBelow(parts), _) => {
                let [value, limit, then, other] = parts.each_ref().map(whole);
                match dialect {
                    Dialect::C(_) => format!("{value} < {limit} ? {then} : {other}"),
                    Dialect::Spreadsheet => format!("IF({value}<{limit},{then},{other})"),
                    Dialect::Plain => format!("{then} if {value} < {limit} else {other}"),
                }
            }
        }
    }
}

impl Dialect {
    fn call(self, function: Function, arguments: &[String]) -> String {
        let (name, list) = (function.to_string().to_lowercase(), arguments.join(", "));
        match (self, function) {
            (Self::C(suffix), Function::Abs | Function::Max | Function::Min) => {
                format!("f{name}{suffix}({list})")
            }
            (Self::C(suffix), _) => format!("{name}{suffix}({list})"),
            // A spreadsheet has no infinity, so an overflow would be an error.
            (Self::Spreadsheet, Function::Exp) => format!("EXP(MIN({list},700))"),
            (Self::Spreadsheet, _) => format!("{}({})", name.to_uppercase(), arguments.join(",")),
            (Self::Plain, _) => format!("{name}({list})"),
        }
    }
}
