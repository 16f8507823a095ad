//! Writes Fortran's array statements out as loops.
//!
//! `value` finds the shape of an expression, what it reads, and the holes in its text that subscripts fill. `overlap`
//! decides whether the elements can be stored in any order, and `statement` arranges the kernels accordingly.

mod bounds;
mod calls;
mod code;
mod concurrent;
mod designator;
mod forall;
mod frame;
mod intrinsics;
mod linear;
mod names;
mod overlap;
mod phrase;
mod reduction;
mod statement;
#[cfg(test)]
mod tests;
mod value;

use crate::analysis::Operator;
use crate::host::tree::{Control, Stmt, StmtKind};
use crate::host::{Facts, Variable};
use code::Code;
pub use concurrent::concurrent;
pub use names::Names;
pub use phrase::Phrase;

/// The loops that do what one array statement does.
#[derive(Debug)]
pub struct Expansion {
    /// Integers to declare, with the end of the statement that their declaration follows.
    pub indices: Option<(usize, Vec<Phrase>)>,
    /// What a `block` around the kernels declares.
    pub locals: Vec<Local>,
    pub kernels: Vec<Kernel>,
}

#[derive(Debug)]
pub struct Local {
    pub name: Phrase,
    pub ty: Phrase,
    pub role: Role,
}

#[derive(Debug)]
pub enum Role {
    Index,
    /// An array that only the device uses.
    Scratch {
        bounds: Vec<Phrase>,
    },
    /// The result of a reduction.
    Accumulator {
        initial: Phrase,
    },
    /// The values of a named constant, as a variable.
    Copy {
        bounds: Phrase,
        constant: Phrase,
    },
}

/// One launch: a perfect nest of parallel loops, or statements for one thread.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// What follows each `do`, outermost first.
    pub loops: Vec<Phrase>,
    pub reduction: Option<(Operator, Phrase)>,
    /// Each line with its depth of indentation.
    pub body: Vec<(usize, Phrase)>,
}

impl Expansion {
    /// Whether it is one loop nest, with nothing before or after it.
    pub fn is_one_kernel(&self) -> bool {
        self.kernels.len() == 1 && self.locals.is_empty()
    }
}

/// `None` if the statement works on no array as a whole. Fails with the reason if it has to run as it is.
///
/// The host's copies of the `stale` variables may differ from the device's.
pub fn expand(facts: &Facts, statement: &Stmt, stale: &[Variable]) -> Option<Result<Expansion, String>> {
    let may_work_on_arrays = match &statement.kind {
        StmtKind::Expression(_) | StmtKind::Where(_) => true,
        StmtKind::Loop(found) => matches!(&found.control, Control::Concurrent(header) if header.is_forall),
        _ => false,
    };
    if !facts.language.is_fortran() || !may_work_on_arrays {
        return None;
    }
    let mut expander = Expander {
        facts,
        offset: statement.span.start,
        code: Code::of(facts, statement.span),
        names: Names::new(facts, statement.span.start),
        stale,
        forall_indices: Vec::new(),
        is_verbatim: false,
        indices: Vec::new(),
        locals: Vec::new(),
        kernels: Vec::new(),
    };
    if expander.is_scalar_work(statement) {
        return None;
    }
    Some(expander.statement(statement).map(|()| expander.finish()))
}

/// The reason why a statement has to run as it is.
type Expanded<T> = Result<T, String>;

struct Expander<'e, 'a> {
    facts: &'e Facts<'a>,
    offset: usize,
    code: Code<'a>,
    names: Names<'e, 'a>,
    stale: &'e [Variable],
    /// The keys of the indices of the `forall`s around the expression at hand.
    forall_indices: Vec<String>,
    /// The expression at hand keeps its text, so it gets no temporaries.
    is_verbatim: bool,
    /// The generated index of each dimension.
    indices: Vec<Phrase>,
    locals: Vec<Local>,
    kernels: Vec<Kernel>,
}

impl Expander<'_, '_> {
    fn finish(self) -> Expansion {
        let Self { names, indices, mut locals, kernels, .. } = self;
        if let Some(place) = names.declaration_place() {
            return Expansion { indices: (!indices.is_empty()).then_some((place, indices)), locals, kernels };
        }
        let local = |name| Local { name, ty: Phrase::word("integer"), role: Role::Index };
        locals.extend(indices.into_iter().map(local));
        Expansion { indices: None, locals, kernels }
    }

    fn declare(&mut self, stem: &str, ty: Phrase, role: impl FnOnce(&Phrase) -> Role) -> Phrase {
        let name = self.names.fresh(stem);
        self.locals.push(Local { name: name.clone(), ty, role: role(&name) });
        name
    }
}
