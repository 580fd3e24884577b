//! What a step did, as results keep it.

use serde::{Deserialize, Serialize};

/// One line of a cell's timeline.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StepRecord {
    /// The command, or what the step did.
    pub title: String,
    /// Where it ran.
    pub node: String,
    /// Seconds from the lab's start.
    pub started: f64,
    /// How long it took, or had taken when the cell ended.
    pub seconds: f64,
    /// `ok`, `still running`, or what went wrong.
    pub outcome: String,
    /// The file in the cell's folder that holds its output.
    pub log: String,
}
