//! What a lab shows: captured output, observations, and their text made fit to publish. No I/O.

mod capture;
mod observation;
mod scrub;
mod timeline;

pub(crate) use capture::Capture;
pub(crate) use observation::{Observation, Progress};
pub(crate) use scrub::{normalise, redact};
pub use timeline::StepRecord;
