//! The operations of a map and of a counter-propagation network.

use nn_core::Moments;
use nn_core::kernels::dot;
use nn_core::nearest::gain_for;
use nn_model::data::Encoding;
use nn_model::nalgebra::{DMatrix, DVector};
use nn_model::self_organising::{CounterNetwork, Distance, Map};
use nn_model::{Member, Result};

use super::{Affine, Layer};

/// The search for the units nearest to a row. Distances skip its missing cells.
pub(crate) struct Search<'a> {
    pub(crate) map: &'a Map,
    pub(crate) encoding: &'a Encoding,
    pub(crate) scale: Affine,
    /// Whether the scaled row is then brought to length 1.
    pub(crate) unit_length: bool,
    /// The weights, unit after unit.
    pub(crate) weights: Vec<f64>,
    pub(crate) distance: Distance,
    pub(crate) blend: Option<Blend>,
}

/// The mean of the nearest units' answers, weighted by `(1 − distance / reach)²`.
pub(crate) struct Blend {
    /// The number of units that answer. The reach is the distance of the next one, or twice that of
    /// the last if there is none.
    pub(crate) neighbours: usize,
    /// From the row, with the winner's weights in its gaps, to its place. It may have no units.
    pub(crate) directions: Layer,
    /// For each output, from that place to every unit's answer.
    pub(crate) answers: Vec<Layer>,
    /// The answer for a row that cannot be mapped.
    pub(crate) fallback: Vec<f64>,
}

impl<'a> Search<'a> {
    pub(super) fn of_map(member: &'a Member, map: &'a Map) -> Self {
        let space = &map.parts().space;
        Self {
            map,
            encoding: &member.encoding,
            scale: Affine::of(&space.scaler),
            unit_length: space.normalizes(),
            weights: map.compared_weights().to_vec(),
            distance: space.distance,
            blend: None,
        }
    }

    pub(super) fn of_counter(member: &'a Member, counter: &'a CounterNetwork) -> Result<Self> {
        let (search, parts) = (Self::of_map(member, counter.map()), counter.to_parts());
        let (width, outputs) = (search.width(), parts.outputs.ncols());
        let (directions, slopes) = parts.slopes.map_or_else(
            || (DMatrix::zeros(0, width), DMatrix::zeros(parts.outputs.len(), 0)),
            |slopes| (slopes.directions, slopes.of_units),
        );
        // Places are measured from the centre, so that they are small whatever the scaling.
        let shifts = -&directions * DVector::from_vec(search.frame().offsets);
        let mut weights = directions.insert_column(width, 0.0);
        weights.set_column(width, &shifts);
        let directions = Layer::linear(width, weights.transpose().data.into());
        let places: Vec<_> = search.units().map(|unit| directions.sums(unit)).collect();
        // v + A·(place − the unit's place) is a weighted sum of the place.
        let answers = (0..outputs).map(|output| {
            let mut weights = Vec::new();
            for (unit, place) in places.iter().enumerate() {
                let slope: Vec<_> = slopes.row(unit * outputs + output).iter().copied().collect();
                weights.extend(&slope);
                weights.push(parts.outputs[(unit, output)] - dot(&slope, place));
            }
            Layer::linear(shifts.len(), weights)
        });
        let (answers, mut fallback) = (answers.collect(), vec![0.0; outputs]);
        counter.predict_row(&vec![f64::NAN; width], &mut fallback)?;
        let blend = Blend { neighbours: parts.neighbours, directions, answers, fallback };
        Ok(Self { blend: Some(blend), ..search })
    }

    pub(crate) fn width(&self) -> usize {
        self.encoding.width()
    }

    /// Each unit's weights.
    pub(crate) fn units(&self) -> std::slice::ChunksExact<'_, f64> {
        self.weights.chunks_exact(self.width())
    }

    /// The units' centre, and one power of two near their distance from it.
    fn frame(&self) -> Affine {
        let column = |at| Moments::of(&self.units().map(|unit| unit[at]).collect::<Vec<_>>());
        let columns: Vec<_> = (0..self.width()).map(column).collect();
        let size = columns.iter().map(|column| column.deviation).fold(0.0, f64::max);
        Affine {
            offsets: columns.iter().map(|column| column.mean).collect(),
            spreads: vec![gain_for(size).recip(); self.width()],
        }
    }

    /// Moves the units to where a float keeps their differences and the squares of those. A row
    /// must then pass through the scaling that this returns, whose one spread scales all distances.
    pub(crate) fn centre(&mut self) -> Affine {
        let (frame, width) = (self.frame(), self.width());
        for (at, weight) in self.weights.iter_mut().enumerate() {
            *weight = frame.scale(at % width, *weight);
        }
        if let Some(blend) = &mut self.blend {
            blend.directions.rescale(&Affine::identity(width), &frame);
            let size = frame.spreads[0];
            let places = Affine::identity(blend.directions.units().len());
            let sized = Affine { spreads: vec![size; places.offsets.len()], ..places.clone() };
            blend.directions.weights.iter_mut().for_each(|weight| *weight /= size);
            blend.answers.iter_mut().for_each(|answer| answer.rescale(&places, &sized));
        }
        frame
    }
}
