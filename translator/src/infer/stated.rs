//! What a source states about the code inside a region, before it is known where and how that code runs.

use accomp_host::tree::Stmt;

use super::{Inference, Inferred};
use crate::base::diagnostic::Diagnostic;
use crate::ir::{Atomic, Item, Loop, Site};

pub enum Stated<'a> {
    Loop(Box<StatedLoop<'a>>),
    Atomic(Atomic<'a>),
    /// Advice that is left out, with the note that says so.
    Hint(Site<'a>, Diagnostic),
}

pub struct StatedLoop<'a> {
    /// The loop as it would run in parallel. It has only the stated levels and copies, and no body.
    pub node: Loop<'a>,
    pub claim: Option<Claim>,
    /// How many nested loops the claim is about.
    pub depth: usize,
    /// The gangs are kept for a loop inside it.
    pub surrounds_gang_loop: bool,
    /// What its reductions name, where `node` may have the whole variable.
    pub reduced: Vec<Item>,
    pub inside: Vec<Stated<'a>>,
    /// What is to be said of it if it runs on the device.
    pub on_device: Remarks,
    /// What is to be said of it if it runs in parallel.
    pub in_parallel: Remarks,
}

/// What is claimed of a loop's iterations.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Claim {
    Independent,
    /// They run in parallel only if they are proved to be independent.
    Unproved,
    InOrder,
}

/// Diagnostics that are held back until it is known that they apply.
pub struct Remarks(pub Vec<Diagnostic>);

impl Remarks {
    /// Stops at the first fatal error, and returns it.
    pub fn report(&self, diagnostics: &mut Vec<Diagnostic>) -> Inferred<()> {
        diagnostics.extend(self.0.iter().take_while(|it| !it.is_fatal()).cloned());
        self.0.iter().find(|it| it.is_fatal()).cloned().map_or(Ok(()), Err)
    }
}

impl<'a> Stated<'a> {
    pub fn site(&self) -> Site<'a> {
        match self {
            Self::Loop(stated) => stated.node.site,
            Self::Atomic(Atomic { site, .. }) | Self::Hint(site, _) => *site,
        }
    }

    pub fn as_loop(&self) -> Option<&StatedLoop<'a>> {
        if let Self::Loop(stated) = self { Some(stated) } else { None }
    }
}

/// These and all inside them, in source order.
pub fn all<'s, 'a>(outermost: &'s [Stated<'a>]) -> Vec<&'s Stated<'a>> {
    let inside = |outer: &'s Stated<'a>| outer.as_loop().map(|it| all(&it.inside)).unwrap_or_default();
    outermost.iter().flat_map(|outer| std::iter::once(outer).chain(inside(outer))).collect()
}

impl<'i, 'a> Inference<'i, 'a> {
    pub(super) fn stated_on(&self, statement: &Stmt) -> Option<&'i Stated<'a>> {
        let before = self.stated.partition_point(|it| it.site().extent.start <= statement.span.start);
        let governing = self.stated[..before].iter().rfind(|it| !it.site().statements.is_empty());
        governing.copied().filter(|it| std::ptr::eq(&it.site().statements[0], statement))
    }

    pub(super) fn loop_on(&self, statement: &Stmt) -> Option<&'i StatedLoop<'a>> {
        self.stated_on(statement)?.as_loop()
    }
}
