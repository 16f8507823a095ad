//! Whether, where and when an operation runs.

use accomp_grammar::{Span, Text};

use super::{Site, Value};

#[derive(Clone, Debug, Default)]
pub struct Dispatch {
    /// Unless this holds, data stays where it is and code runs on the host.
    pub condition: Option<Value>,
    /// The device's number, if it is not the current one.
    pub device: Option<Value>,
    /// The host goes on at once, and the operation runs after those that are on this queue.
    pub queue: Option<Queue>,
    /// What has to finish first.
    pub waits: Waits,
    /// What may end while the operation is still on its queue.
    pub outlives: Option<Outlives>,
    /// It may depend on a task of the host's own threads.
    pub follows_host_tasks: bool,
    /// The procedure that the host calls in place of the one that is named at its span.
    pub variant: Option<Text>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outlives {
    /// A data region that it needs.
    Data,
    /// The host's value of a scalar that it reads, which other queued work returns.
    Value,
    /// The call of the procedure that queues it.
    Procedure,
}

#[derive(Clone, Debug)]
pub struct Queue {
    /// `None` for the default queue.
    pub number: Option<String>,
    pub clause: Option<Span>,
}

#[derive(Clone, Debug)]
pub enum Waits {
    Queues(Vec<Queue>),
    All,
}

impl Default for Waits {
    fn default() -> Self {
        Self::Queues(Vec::new())
    }
}

/// An operation that does nothing but wait, on the host or on a queue.
#[derive(Debug)]
pub struct Wait<'a> {
    pub site: Site<'a>,
    pub dispatch: Dispatch,
}
