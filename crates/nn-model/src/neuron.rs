//! Single neurons: tables of activations, responses and spikes.
