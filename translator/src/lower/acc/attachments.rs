//! The support file's calls that keep a Fortran component attached under OpenMP, as the directives that they stand for.

use accomp_grammar::syntax::{ClauseKind, Leaf};
use accomp_host::facts::Facts;
use accomp_host::text::source::may_mention;
use accomp_host::tree::{ExprKind, Stmt, StmtKind};

use crate::syntax::beside::{one_line, own_text};
use crate::syntax::changes::{Anchor, Changes};
use crate::syntax::lines::{acc, bare, fixed};

pub fn may_be_in(bytes: &[u8]) -> bool {
    may_mention(bytes, "accomp_attach") || may_mention(bytes, "accomp_detach")
}

pub fn lower<'a>(facts: &Facts<'a>) -> Vec<Changes<'a>> {
    let mut all = Vec::new();
    for statement in facts.program.procedures.iter().flat_map(|it| &it.body.statements) {
        statement.walk(&mut |it| all.extend(directive(facts, it)));
    }
    all
}

fn directive<'a>(facts: &Facts<'a>, statement: &Stmt) -> Option<Changes<'a>> {
    let StmtKind::Expression(call) = &statement.kind else { return None };
    let ExprKind::Call { callee, arguments } = &call.kind else { return None };
    let ExprKind::Name(name) = &callee.kind else { return None };
    let (leaf, kind) = match name.to_ascii_lowercase().as_str() {
        "accomp_attach" => (Leaf::EnterData, ClauseKind::Attach),
        "accomp_detach" => (Leaf::ExitData, ClauseKind::Detach),
        _ => return None,
    };
    let mut clauses = vec![fixed(kind, &one_line(facts, arguments.get(1)?.span))];
    let is_final = arguments.iter().any(|it| matches!(it.kind, ExprKind::Keyword { .. }));
    clauses.extend(is_final.then(|| bare(ClauseKind::Finalize)));
    let mut changes = Changes::default();
    changes.push(Anchor::Statement(own_text(facts, statement, "call").ok()?), vec![acc(&[leaf], clauses).line()]);
    Some(changes)
}
