//! The surface of a part turned at 1,200 rpm, from the vibration between the tool and the part.
//!
//! Vibration at `f` Hz leaves `f / 20` waves around the part, each as high as the vibration. So
//! the spectrum divides into three ranges. With `E` the mean square displacement in a range, in
//! µm², and taking it for one sine wave:
//!
//! | Waves around the part | Measure, in µm |
//! |---|---|
//! | 2 to 16 | `out_of_roundness`, peak to valley: `2·√(2E)` |
//! | 16 to 128 | `waviness`, peak to valley: `2·√(2E)` |
//! | 128 to 1,024 | `roughness` Ra: `2·√(2E) / π`, added in squares to that of the feed marks |
//!
//! The inputs are the energies of nine octave bands, in decibels above 1 µm², as a sensor with an
//! error of up to 0.3 dB reads them.

use std::f64::consts::PI;
use std::ops::Range;

use rand::RngExt;

use super::{Generator, csv};

const BANDS: usize = 9;
/// The lower edge of the first band: two waves in each of 20 turns a second.
const LOWEST_HZ: u32 = 40;
/// The energy of the machine's own noise in each band, in µm².
const BACKGROUND: f64 = 0.002;
const SENSOR_ERROR_DB: f64 = 0.3;
/// Ra of a still tool, `feed² / (18·√3·radius)`, at 0.1 mm a turn and a nose radius of 0.8 mm.
const FEED_MARKS_UM: f64 = 0.401;

/// A source of vibration, whose frequency and amplitude differ from one part to the next.
struct Source {
    hz: Range<f64>,
    amplitude_um: Range<f64>,
}

const SOURCES: [Source; 3] = [
    // The jaws of the chuck and the spindle's bearings.
    Source { hz: 90.0..130.0, amplitude_um: 1.0..6.0 },
    // Chatter of the part as it bends.
    Source { hz: 750.0..1100.0, amplitude_um: 0.3..2.5 },
    // The tool holder's resonance, which grows with wear.
    Source { hz: 6000.0..8500.0, amplitude_um: 0.2..1.8 },
];

/// Six hundred parts.
pub(super) fn table(source: &mut Generator) -> String {
    let bands =
        (0..BANDS).map(|band| format!("db_{}_{}_hz,", LOWEST_HZ << band, LOWEST_HZ << (band + 1)));
    let header = bands.collect::<String>() + "roughness,out_of_roundness,waviness";
    csv(&header, (0..600).map(|_| part(source)))
}

fn part(source: &mut Generator) -> String {
    let mut energies = [BACKGROUND; BANDS];
    for Source { hz, amplitude_um } in SOURCES {
        add_peak(&mut energies, source.random_range(hz), source.random_range(amplitude_um));
    }
    let levels = energies.map(|energy| {
        let error = source.random_range(-SENSOR_ERROR_DB..SENSOR_ERROR_DB);
        format!("{:.2},", 10.0 * energy.log10() + error)
    });
    let [roughness, out_of_roundness, waviness] = finish(&energies);
    format!("{}{roughness:.3},{out_of_roundness:.3},{waviness:.3}", levels.concat())
}

/// Spreads the energy `amplitude² / 2` over the bands, as a bell of σ = 0.7 octaves around `hz`.
fn add_peak(energies: &mut [f64; BANDS], hz: f64, amplitude_um: f64) {
    let octave = (hz / f64::from(LOWEST_HZ)).log2();
    let bell: [f64; BANDS] =
        std::array::from_fn(|band| (-0.5 * ((band as f64 + 0.5 - octave) / 0.7).powi(2)).exp());
    let scale = amplitude_um.powi(2) / 2.0 / bell.iter().sum::<f64>();
    for (energy, height) in energies.iter_mut().zip(bell) {
        *energy += scale * height;
    }
}

/// Roughness, out-of-roundness and waviness.
fn finish(energies: &[f64; BANDS]) -> [f64; 3] {
    let height = |bands: Range<usize>| 2.0 * (2.0 * energies[bands].iter().sum::<f64>()).sqrt();
    [FEED_MARKS_UM.hypot(height(6..9) / PI), height(0..3), height(3..6)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_still_tool_leaves_only_its_feed_marks() {
        let feed_marks = 1e3 * 0.1 * 0.1 / (18.0 * 3.0_f64.sqrt() * 0.8);
        let [roughness, out_of_roundness, waviness] = finish(&[0.0; BANDS]);
        assert!((roughness - feed_marks).abs() < 1e-3);
        assert_eq!([out_of_roundness, waviness], [0.0, 0.0]);
    }

    #[test]
    fn one_vibration_marks_its_own_range_with_twice_its_amplitude() {
        // The mean of |5·sin| is 10 / π.
        let roughness = FEED_MARKS_UM.hypot(10.0 / PI);
        for (hz, measure, expected) in [(113.0, 1, 10.0), (905.0, 2, 10.0), (7240.0, 0, roughness)]
        {
            let mut energies = [0.0; BANDS];
            add_peak(&mut energies, hz, 5.0);
            assert!((energies.iter().sum::<f64>() - 12.5).abs() < 1e-12);
            // The bell's tails carry 2% of the energy out of the range.
            assert!((finish(&energies)[measure] / expected - 1.0).abs() < 0.015, "{hz} Hz");
        }
    }
}
