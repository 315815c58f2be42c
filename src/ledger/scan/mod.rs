//! One scan for any set of jobs, which a saved state lets cost what is new and not what is there.

mod agents;
mod analysis;
mod file;
mod following;
mod job;
mod run;
mod settling;
mod state;

pub(crate) use analysis::{Analyses, Analysis, AnyAnalysis, Fused};
pub(crate) use following::{Following, News};
pub(crate) use job::{Collecting, Job, Scope};
pub(crate) use run::{Kept, scan};
#[cfg(feature = "internals")]
pub(crate) use state::{State, resume};
