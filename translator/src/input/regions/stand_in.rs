//! The code that a directive in a macro definition is taken to govern.

use accomp_grammar::syntax::{Association, ClauseKind, Directive, Leaf};
use accomp_grammar::{Span, Text};
use accomp_host::tree::{Body, Control, Counter, Expr, ExprKind, Loop, Stmt, StmtKind};

/// Deep enough for any `collapse` or `tile` that real code has.
const DEPTH: usize = 16;

pub struct StandIn {
    /// A perfect nest of loops that do nothing, so that nothing is added to the directive and nothing is taken from it.
    nest: Vec<Stmt>,
    /// A loop of which nothing can be proved.
    unproved: Vec<Stmt>,
}

impl Default for StandIn {
    fn default() -> Self {
        let bound = Expr { span: Span::default(), kind: ExprKind::Literal };
        let counter = Counter {
            index: Text::default(),
            first: bound.clone(),
            limit: bound,
            inclusive: false,
            step: None,
            test: None,
        };
        let general = Control::General { start: Vec::new(), condition: None, step: Vec::new(), tests_first: true };
        Self {
            nest: (0..DEPTH).fold(Vec::new(), |inner, _| looped(Control::Counted(counter.clone()), inner)),
            unproved: looped(general, Vec::new()),
        }
    }
}

impl StandIn {
    pub fn under(&self, directive: &Directive) -> &[Stmt] {
        let has = |kind| directive.clause(kind).is_some();
        match directive.association() {
            Association::Standalone => &[],
            _ if has(ClauseKind::Auto) || directive.has(Leaf::Kernels) && !has(ClauseKind::Independent) => {
                &self.unproved
            }
            _ => &self.nest,
        }
    }
}

fn looped(control: Control, statements: Vec<Stmt>) -> Vec<Stmt> {
    let span = Span::default();
    let nest =
        Loop { control, header: span, body: Body { statements, span, single: true }, name: None, shares_end: false };
    vec![Stmt { span, label: None, kind: StmtKind::Loop(Box::new(nest)) }]
}
