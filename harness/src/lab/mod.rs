//! A running lab: nodes, the switch and its services, and the steps and looks taken in it.

mod agent;
mod artifacts;
mod attach;
mod balancer;
mod cluster;
mod dns;
mod history;
mod judging;
mod machine;
mod metadata;
mod pki;
mod request_log;
mod running;
mod services;
mod soundness;
mod steps;
mod store;
mod supplies;
mod switch;

pub(crate) use request_log::RequestLog;
pub(crate) use running::Running;
pub(crate) use supplies::Supplies;
