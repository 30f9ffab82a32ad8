//! The stored form of each kind of learner.

use nn_core::nalgebra::DMatrix;
use nn_core::{Scaler, check};
use nn_supervised::{FitError, Mlp, Network};
use nn_unsupervised::{
    CounterNetwork, CounterParts, Distance, Grid, HebbLayer, Hopfield, Map, MapParts, Slopes,
    Space, Topology,
};
use serde::{Deserialize, Serialize};

use crate::{Learner, Result};

#[derive(Serialize, Deserialize)]
pub(super) enum StoredLearner {
    Network {
        input_scaler: StoredScaler,
        /// Each layer's units, and its activation as `NAME[:PARAMETER]`.
        layers: Vec<(usize, String)>,
        softmax: bool,
        weights: Vec<f64>,
        target_scaler: StoredScaler,
    },
    Counter {
        map: StoredMap,
        outputs: Matrix,
        classes: bool,
        neighbours: usize,
        /// The directions, and each unit's slopes along them.
        slopes: Option<(Matrix, Matrix)>,
    },
    Map {
        map: StoredMap,
        labels: Vec<String>,
    },
    Hebb {
        scaler: StoredScaler,
        weights: Matrix,
    },
    Hopfield {
        weights: Matrix,
        symbols: [f64; 2],
    },
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredScaler {
    offsets: Vec<f64>,
    spreads: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Matrix {
    rows: usize,
    columns: usize,
    /// Column after column.
    cells: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredMap {
    rows: usize,
    columns: usize,
    hexagonal: bool,
    toroidal: bool,
    scaler: StoredScaler,
    unit_rows: bool,
    #[serde(with = "DistanceLayout")]
    distance: Distance,
    weights: Matrix,
    hits: Vec<u64>,
    unusual_above: f64,
    clusters: Option<Vec<usize>>,
    labels: Option<Vec<usize>>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Distance")]
enum DistanceLayout {
    Euclidean,
    Manhattan,
    Cosine,
    Dot,
}

impl From<&Learner> for StoredLearner {
    fn from(learner: &Learner) -> Self {
        match learner {
            Learner::Network(mlp) => Self::Network {
                input_scaler: mlp.input_scaler().into(),
                layers: mlp
                    .network()
                    .layers()
                    .iter()
                    .map(|layer| (layer.units, layer.activation.to_string()))
                    .collect(),
                softmax: mlp.network().has_softmax(),
                weights: mlp.network().weights().to_vec(),
                target_scaler: mlp.target_scaler().into(),
            },
            Learner::Counter(counter) => {
                let CounterParts { map, outputs, classes, neighbours, slopes } = counter.to_parts();
                let slopes =
                    slopes.map(|slopes| ((&slopes.directions).into(), (&slopes.of_units).into()));
                Self::Counter {
                    map: (&map).into(),
                    outputs: (&outputs).into(),
                    classes,
                    neighbours,
                    slopes,
                }
            }
            Learner::Map { map, labels } => {
                Self::Map { map: map.parts().into(), labels: labels.clone() }
            }
            Learner::Hebb(layer) => {
                Self::Hebb { scaler: layer.scaler().into(), weights: (&layer.weights()).into() }
            }
            Learner::Hopfield(memory) => {
                Self::Hopfield { weights: memory.weights().into(), symbols: memory.symbols() }
            }
        }
    }
}

impl StoredLearner {
    pub(super) fn into_learner(self) -> Result<Learner> {
        Ok(match self {
            Self::Network { input_scaler, layers, softmax, weights, target_scaler } => {
                let layer = |(units, name): &(usize, String)| {
                    Ok((*units, name.parse().map_err(FitError::Activation)?))
                };
                let layers: Vec<_> = layers.iter().map(layer).collect::<Result<_>>()?;
                let network = Network::zeros(input_scaler.offsets.len(), &layers, softmax)?
                    .with_weights(weights)?;
                Learner::Network(Mlp::new(
                    network,
                    input_scaler.restore()?,
                    target_scaler.restore()?,
                )?)
            }
            Self::Counter { map, outputs, classes, neighbours, slopes } => {
                let slopes = slopes.map(|(directions, of_units)| {
                    Result::Ok(Slopes {
                        directions: directions.restore()?,
                        of_units: of_units.restore()?,
                    })
                });
                let (map, outputs, slopes) =
                    (map.restore()?, outputs.restore()?, slopes.transpose()?);
                Learner::Counter(CounterNetwork::from_parts(CounterParts {
                    map,
                    outputs,
                    classes,
                    neighbours,
                    slopes,
                })?)
            }
            Self::Map { map, labels } => {
                Learner::Map { map: Map::from_parts(map.restore()?)?, labels }
            }
            Self::Hebb { scaler, weights } => {
                Learner::Hebb(HebbLayer::from_parts(scaler.restore()?, &weights.restore()?)?)
            }
            Self::Hopfield { weights, symbols } => {
                Learner::Hopfield(Hopfield::from_parts(weights.restore()?, symbols)?)
            }
        })
    }
}

impl From<&Scaler> for StoredScaler {
    fn from(scaler: &Scaler) -> Self {
        Self { offsets: scaler.offsets().to_vec(), spreads: scaler.spreads().to_vec() }
    }
}

impl StoredScaler {
    fn restore(self) -> Result<Scaler> {
        Ok(Scaler::new(self.offsets, self.spreads)?)
    }
}

impl From<&DMatrix<f64>> for Matrix {
    fn from(matrix: &DMatrix<f64>) -> Self {
        Self { rows: matrix.nrows(), columns: matrix.ncols(), cells: matrix.as_slice().to_vec() }
    }
}

impl Matrix {
    fn restore(self) -> Result<DMatrix<f64>> {
        check::at_most(
            "rows or columns",
            nn_unsupervised::MAX_WEIGHTS,
            self.rows.max(self.columns),
        )?;
        check::count("cells", self.rows.saturating_mul(self.columns), self.cells.len())?;
        Ok(DMatrix::from_vec(self.rows, self.columns, self.cells))
    }
}

impl From<&MapParts> for StoredMap {
    fn from(map: &MapParts) -> Self {
        Self {
            rows: map.grid.rows(),
            columns: map.grid.columns(),
            hexagonal: map.grid.topology() == Topology::Hexagonal,
            toroidal: map.grid.is_toroidal(),
            scaler: (&map.space.scaler).into(),
            unit_rows: map.space.unit_rows,
            distance: map.space.distance,
            weights: (&map.weights).into(),
            hits: map.hits.clone(),
            unusual_above: map.unusual_above,
            clusters: map.clusters.clone(),
            labels: map.labels.clone(),
        }
    }
}

impl StoredMap {
    fn restore(self) -> Result<MapParts> {
        let topology = if self.hexagonal { Topology::Hexagonal } else { Topology::Rectangular };
        Ok(MapParts {
            grid: Grid::new(self.rows, self.columns, topology, self.toroidal)?,
            space: Space {
                scaler: self.scaler.restore()?,
                unit_rows: self.unit_rows,
                distance: self.distance,
            },
            weights: self.weights.restore()?,
            hits: self.hits,
            unusual_above: self.unusual_above,
            clusters: self.clusters,
            labels: self.labels,
        })
    }
}
