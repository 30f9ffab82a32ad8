//! How a perceptron's output units answer a row, and how their answers are judged.

use nn_core::kernels::row_sums;
use nn_core::parallel::Shares;
use nn_core::{Real, vectorized};
use nn_neuron::Activation;

use crate::classes::Coding;
use crate::records::{Record, Records};

pub(super) struct Units {
    pub(super) activation: Activation,
    pub(super) coding: Option<Coding>,
    /// The spread of each unit's target, as a share of the first one's.
    pub(super) spreads: Vec<f64>,
    /// Sums below this count as zero.
    pub(super) noise: f64,
}

/// Weighted sums over some rows.
#[derive(Default)]
pub(super) struct Tally {
    /// In units of the first target.
    pub(super) squares: f64,
    pub(super) wrong_weight: f64,
    pub(super) wrong_rows: usize,
    pub(super) rows: usize,
}

impl Tally {
    fn merge(self, other: Self) -> Self {
        Self {
            squares: self.squares + other.squares,
            wrong_weight: self.wrong_weight + other.wrong_weight,
            wrong_rows: self.wrong_rows + other.wrong_rows,
            rows: self.rows + other.rows,
        }
    }
}

impl Units {
    pub(super) fn count(&self) -> usize {
        self.spreads.len()
    }

    /// Tallies a row on which the units have these `sums`, and calls `learn` with each unit's
    /// position, wanted output, output and slope.
    #[inline(always)]
    pub(super) fn meet<T: Real>(
        &self,
        sums: &[T],
        record: &Record<T>,
        tally: &mut Tally,
        mut learn: impl FnMut(usize, f64, (f64, f64)),
    ) {
        let (label, count) = (record.label(), self.count());
        let (mut squares, mut leader) = (0.0, (0, f64::NEG_INFINITY));
        for (unit, (sum, spread)) in sums.iter().zip(&self.spreads).enumerate() {
            let sum = if sum.widen().abs() < self.noise { 0.0 } else { sum.widen() };
            let wanted = match self.coding {
                Some(coding) => {
                    let evidence = coding.evidence(sum);
                    leader = if evidence > leader.1 { (unit, evidence) } else { leader };
                    if Coding::is_for(unit, count, label) { coding.yes } else { coding.no }
                }
                None if self.noise > 0.0 => record.targets[unit].widen().round(),
                None => record.targets[unit].widen(),
            };
            let point = self.activation.point(sum);
            squares += ((wanted - point.0) * spread).powi(2);
            learn(unit, wanted, point);
        }
        let is_wrong = match self.coding {
            Some(_) if count == 1 => usize::from(leader.1 >= 0.0) != label,
            Some(_) => leader.0 != label,
            None => squares > 0.0,
        };
        let weight = record.weight.widen();
        tally.squares += weight * squares;
        tally.wrong_weight += weight * f64::from(is_wrong);
        tally.wrong_rows += usize::from(is_wrong & (weight > 0.0));
        tally.rows += 1;
    }

    /// The tally of every `step`-th row under fixed weights.
    pub(super) fn measure<T: Real>(
        &self,
        weights: &[T],
        records: &Records<T>,
        step: usize,
    ) -> Tally {
        /// What judging a unit's answer costs, in multiply-adds.
        const UNIT_WORK: usize = 200;
        let of_share = |share| {
            let (mut tally, mut sums) = (Tally::default(), vec![T::zero(); self.count()]);
            vectorized(
                #[inline(always)]
                || {
                    for at in share {
                        let record = records.get(at * step);
                        row_sums(&mut sums, weights, &record.inputs[..record.inputs.len() - 1]);
                        self.meet(&sums, &record, &mut tally, |_, _, _| ());
                    }
                },
            );
            tally
        };
        let work = 4 * weights.len() + UNIT_WORK * self.count();
        Shares::new(records.len().div_ceil(step), work, 64).reduce(of_share, Tally::merge)
    }
}
