//! Tests of the whole product. Most boot real nodes, and fail without Docker.

mod bisect;
mod downloads;
mod faults;
mod founding;
mod input;
mod judging;
mod kept;
mod layout;
mod library;
mod mirror;
mod page;
mod registry;
mod results;
mod seal;
mod sources;
mod support;
