//! Fault location on a 110 kV line of 100 km that is fed from both ends.
//!
//! ```text
//!  Ea ── Za ──●── z·d ──┬── z·(L − d) ── Zb ── Eb
//!           relay       Rf
//!                       ⏚
//! ```
//!
//! The short circuit is three-phase, so one phase stands for all; the line's capacitance is left
//! out. With `A = Za + z·d` and `B = Zb + z·(L − d)`, the voltage at the fault is
//! `Vf = Rf·(Ea·B + Eb·A) / (A·B + Rf·(A + B))`. The relay sees `I = (Ea − Vf) / A` and
//! `V = Ea − Za·I`. Before the fault it saw `I = (Ea − Eb) / (A + B)`.
//!
//! The classic estimate of `d` is `Im(V / I) / Im(z)`. It takes the fault for a pure resistance,
//! but the far source's current flows through `Rf` too, out of phase with the relay's.

use num_complex::Complex64;
use rand::RngExt;

use super::{Generator, csv};

const LENGTH_KM: f64 = 100.0;
const LINE_OHM_PER_KM: Complex64 = Complex64::new(0.12, 0.40);
const NEAR_SOURCE_OHM: Complex64 = Complex64::new(1.0, 12.0);
const FAR_SOURCE_OHM: Complex64 = Complex64::new(2.0, 18.0);
/// 110 kV between phases is this much from phase to earth.
const PHASE_KV: f64 = 63.5;
/// The instruments' greatest error in a phasor: a share of its size, and radians of its angle.
const INSTRUMENT_ERROR: f64 = 0.001;

/// What the relay measures: the voltage, the current and its lag during the fault, and the
/// active and reactive power that flowed into the line just before it. Then the target.
const COLUMNS: &str = "voltage_kv,current_ka,lag_deg,load_mw,load_mvar,distance_km";

/// A hundred faults through each of 0, 3, … 15 Ω.
pub(super) fn training_table(source: &mut Generator) -> String {
    let rows = (0..600).map(|row| Record::draw(3.0 * f64::from(row / 100), source).cells());
    csv(COLUMNS, rows)
}

/// Forty faults through each of 1.5, 4.5, … 13.5 Ω.
///
/// Only this table has the resistance and the classic estimate, so no model can train on them.
pub(super) fn test_table(source: &mut Generator) -> String {
    let rows = (0..200).map(|row| {
        let ohm = 1.5 + 3.0 * f64::from(row / 40);
        let record = Record::draw(ohm, source);
        format!("{},{ohm},{:.2}", record.cells(), record.during.reactance_estimate_km())
    });
    csv(&format!("{COLUMNS},fault_ohm,reactance_estimate_km"), rows)
}

/// The phasors at the relay.
struct Reading {
    kv: Complex64,
    ka: Complex64,
}

impl Reading {
    fn of_current(ka: Complex64) -> Self {
        Self { kv: PHASE_KV - NEAR_SOURCE_OHM * ka, ka }
    }

    fn before_fault(far_kv: Complex64) -> Self {
        let loop_ohm = NEAR_SOURCE_OHM + LINE_OHM_PER_KM * LENGTH_KM + FAR_SOURCE_OHM;
        Self::of_current((PHASE_KV - far_kv) / loop_ohm)
    }

    fn during_fault(far_kv: Complex64, distance_km: f64, ohm: f64) -> Self {
        let near = NEAR_SOURCE_OHM + LINE_OHM_PER_KM * distance_km;
        let far = FAR_SOURCE_OHM + LINE_OHM_PER_KM * (LENGTH_KM - distance_km);
        let fault_kv = ohm * (PHASE_KV * far + far_kv * near) / (near * far + ohm * (near + far));
        Self::of_current((PHASE_KV - fault_kv) / near)
    }

    fn measured(self, source: &mut Generator) -> Self {
        let mut error = || source.random_range(-INSTRUMENT_ERROR..INSTRUMENT_ERROR);
        let mut gain = || Complex64::from_polar(1.0 + error(), error());
        Self { kv: self.kv * gain(), ka: self.ka * gain() }
    }

    fn ohm(&self) -> Complex64 {
        self.kv / self.ka
    }

    /// The power of all three phases.
    fn mva(&self) -> Complex64 {
        3.0 * self.kv * self.ka.conj()
    }

    fn reactance_estimate_km(&self) -> f64 {
        self.ohm().im / LINE_OHM_PER_KM.im
    }
}

/// One fault, as the relay records it.
struct Record {
    before: Reading,
    during: Reading,
    distance_km: f64,
}

impl Record {
    /// A fault at a random place, with the far source within 3% and 15° of the near one.
    fn draw(ohm: f64, source: &mut Generator) -> Self {
        let distance_km = f64::from(source.random_range(200..=9800)) / 100.0;
        let far_kv = Complex64::from_polar(
            PHASE_KV * source.random_range(0.97..1.03),
            source.random_range(-15.0..15.0_f64).to_radians(),
        );
        Self {
            before: Reading::before_fault(far_kv).measured(source),
            during: Reading::during_fault(far_kv, distance_km, ohm).measured(source),
            distance_km,
        }
    }

    /// The cells under [`COLUMNS`].
    fn cells(&self) -> String {
        let Self { before, during, distance_km } = self;
        let (kv, ka, lag) = (during.kv.norm(), during.ka.norm(), during.ohm().arg().to_degrees());
        let Complex64 { re: mw, im: mvar } = before.mva();
        format!("{kv:.3},{ka:.4},{lag:.2},{mw:.2},{mvar:.2},{distance_km:.2}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn far_source(degrees: f64) -> Complex64 {
        Complex64::from_polar(PHASE_KV, degrees.to_radians())
    }

    #[test]
    fn a_dead_short_shows_the_line_up_to_it_whatever_the_load() {
        for degrees in [-15.0, 0.0, 10.0] {
            let reading = Reading::during_fault(far_source(degrees), 40.0, 0.0);
            assert!((reading.ohm() - Complex64::new(4.8, 16.0)).norm() < 1e-12);
            assert!((reading.reactance_estimate_km() - 40.0).abs() < 1e-12);
        }
    }

    #[test]
    fn equal_sources_divide_the_current_inversely_to_their_impedances() {
        // At 50 km, A = 7 + 32i and B = 8 + 38i, and the relay sees z·d + Rf·(1 + A / B).
        let infeed = Complex64::new(1272.0, -10.0) / 1508.0;
        let expected = Complex64::new(6.0, 20.0) + 9.0 * (1.0 + infeed);
        assert!(
            (Reading::during_fault(far_source(0.0), 50.0, 9.0).ohm() - expected).norm() < 1e-12
        );
    }

    #[test]
    fn an_endless_resistance_is_no_fault() {
        let open = Reading::during_fault(far_source(-10.0), 70.0, 1e12);
        assert!((open.mva() - Reading::before_fault(far_source(-10.0)).mva()).norm() < 1e-6);
    }

    #[test]
    fn the_classic_estimate_falls_short_on_export_and_overshoots_on_import() {
        let estimate = |degrees| {
            Reading::during_fault(far_source(degrees), 80.0, 15.0).reactance_estimate_km()
        };
        assert!(Reading::before_fault(far_source(-15.0)).mva().re > 0.0);
        assert!(estimate(-15.0) < 75.0 && estimate(15.0) > 85.0);
    }
}
