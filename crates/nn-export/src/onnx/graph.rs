//! An ONNX graph as it is built, a node at a time.

use super::proto::{self, Attribute, Node, Tensor};
use crate::Precision;
use crate::curve::Expression;

/// A tensor of the graph, by its place in the list of names.
#[derive(Clone, Copy)]
pub(super) struct Value(usize);

pub(super) struct Builder {
    pub(super) graph: proto::Graph,
    pub(super) precision: Precision,
    /// Whether a constant was too large for the precision.
    pub(super) overflowed: bool,
    names: Vec<String>,
}

impl Builder {
    pub(super) fn new(precision: Precision) -> Self {
        let graph = proto::Graph { name: "nnbox".into(), ..Default::default() };
        Self { graph, precision, overflowed: false, names: Vec::new() }
    }

    fn element_type(&self) -> i32 {
        if self.precision == Precision::Float { proto::FLOAT } else { proto::DOUBLE }
    }

    fn named(&mut self, name: String) -> Value {
        self.names.push(name);
        Value(self.names.len() - 1)
    }

    pub(super) fn input(&mut self, name: &str, columns: usize) -> Value {
        self.graph.input.push(proto::ValueInfo::table(name, self.element_type(), columns));
        self.named(name.to_owned())
    }

    pub(super) fn output(&mut self, name: &str, columns: usize, value: Value) {
        self.graph.output.push(proto::ValueInfo::table(name, self.element_type(), columns));
        self.add_node(name.to_owned(), "Identity", &[value], &[]);
    }

    fn tensor(&mut self, shape: &[usize], data_type: i32, raw_data: Vec<u8>) -> Value {
        let name = format!("constant_{}", self.names.len());
        let dims = shape.iter().map(|&length| length as i64).collect();
        self.graph.initializer.push(Tensor { dims, data_type, name: name.clone(), raw_data });
        self.named(name)
    }

    pub(super) fn constant(&mut self, shape: &[usize], values: &[f64]) -> Value {
        let bytes = match self.precision {
            Precision::Double => values.iter().flat_map(|value| value.to_le_bytes()).collect(),
            Precision::Float => {
                self.overflowed |= values.iter().any(|&value| crate::narrow(value).is_err());
                values.iter().flat_map(|&value| (value as f32).to_le_bytes()).collect()
            }
        };
        self.tensor(shape, self.element_type(), bytes)
    }

    pub(super) fn scalar(&mut self, value: f64) -> Value {
        self.constant(&[], &[value])
    }

    pub(super) fn vector(&mut self, values: &[f64]) -> Value {
        self.constant(&[values.len()], values)
    }

    fn indices(&mut self, indices: &[usize]) -> Value {
        let bytes = indices.iter().flat_map(|&index| (index as i64).to_le_bytes()).collect();
        self.tensor(&[indices.len()], proto::INT64, bytes)
    }

    fn add_node(
        &mut self,
        name: String,
        op: &str,
        inputs: &[Value],
        with: &[(&str, i64)],
    ) -> Value {
        self.graph.node.push(Node {
            input: inputs.iter().map(|value| self.names[value.0].clone()).collect(),
            output: name.clone(),
            op_type: op.to_owned(),
            attribute: with.iter().map(|&(name, value)| Attribute::integer(name, value)).collect(),
        });
        self.named(name)
    }

    pub(super) fn node_with(&mut self, op: &str, inputs: &[Value], with: &[(&str, i64)]) -> Value {
        self.add_node(format!("{}_{}", op.to_lowercase(), self.names.len()), op, inputs, with)
    }

    pub(super) fn node(&mut self, op: &str, inputs: &[Value]) -> Value {
        self.node_with(op, inputs, &[])
    }

    /// `op` between each column of `value` and its own constant, or one constant for all.
    pub(super) fn by(&mut self, op: &str, value: Value, constants: &[f64]) -> Value {
        let constants = self.vector(constants);
        self.node(op, &[value, constants])
    }

    /// The chosen columns, in that order.
    pub(super) fn columns(&mut self, value: Value, chosen: &[usize]) -> Value {
        let chosen = self.indices(chosen);
        self.node_with("Gather", &[value, chosen], &[("axis", 1)])
    }

    /// Truth values as 1 and 0.
    pub(super) fn as_numbers(&mut self, truths: Value) -> Value {
        self.node_with("Cast", &[truths], &[("to", self.element_type().into())])
    }

    pub(super) fn row_sums(&mut self, value: Value) -> Value {
        let axes = self.indices(&[1]);
        self.node("ReduceSum", &[value, axes])
    }

    pub(super) fn expression(&mut self, expression: &Expression, sum: Value) -> Value {
        let mut all = |parts: &[Expression]| -> Vec<Value> {
            parts.iter().map(|part| self.expression(part, sum)).collect()
        };
        let (op, inputs) = match expression {
            Expression::Sum => return sum,
            Expression::Number(value) => return self.scalar(*value),
            Expression::Negative(value) => ("Neg".into(), all(std::slice::from_ref(value))),
            Expression::Infix('+', parts) => ("Add".into(), all(&parts[..])),
            Expression::Infix('*', parts) => ("Mul".into(), all(&parts[..])),
            Expression::Infix(_, parts) => ("Div".into(), all(&parts[..])),
            Expression::Call(function, arguments) => (function.to_string(), all(arguments)),
            Expression::IfBelow(parts) => {
                let parts = all(&parts[..]);
                ("Where".into(), vec![self.node("Less", &parts[..2]), parts[2], parts[3]])
            }
        };
        self.node(&op, &inputs)
    }
}
