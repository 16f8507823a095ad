//! A Fortran array's `associate` name in `private`. No model defines a copy of such a name: gfortran rejects it, and
//! programs for nvfortran count on writing through it.

use accomp_host::facts::{Facts, Shape};
use accomp_host::tree::symbols::Class;
use accomp_host::tree::{Expr, ExprKind, each_expression};
use accomp_mappings::Code;

use crate::base::diagnostic::{Diagnostic, quoted};
use crate::ir::{self, Attribute, Elementwise, Loop, Node, Sharing};

/// Drops each such name of which every iteration has its own elements anyway.
pub fn drop_private_names(facts: &Facts, nodes: &mut [Node], diagnostics: &mut Vec<Diagnostic>) {
    for node in nodes {
        let body = match node {
            Node::Data(region) => &mut region.body,
            Node::Compute(compute) | Node::Elementwise(Elementwise { compute, .. }) => &mut compute.body,
            Node::Loop(inner) => {
                let all = std::mem::take(&mut inner.sharing);
                let (idle, kept): (Vec<_>, Vec<_>) = all.into_iter().partition(|it| is_idle(facts, it, inner));
                inner.sharing = kept;
                if !idle.is_empty() {
                    let names = quoted(idle.iter().map(|it| it.item.text()));
                    let message =
                        format!("`private` gives no copy of an `associate` name, so the loop writes through {names}");
                    let help = "remove the name from `private`, or declare an array of its own";
                    diagnostics.push(Diagnostic::new(Code::SourceDefect, inner.site.focus(), message).with_help(help));
                }
                &mut inner.body
            }
            _ => continue,
        };
        drop_private_names(facts, body, diagnostics);
    }
}

fn is_idle(facts: &Facts, Attribute { item, sharing, .. }: &Attribute, node: &Loop) -> bool {
    let variable = &item.variable;
    if *sharing != Sharing::Private
        || item.clause.is_none()
        || facts.shape(variable) != Shape::Array
        || !variable.symbol.as_ref().is_some_and(|it| matches!(it.class, Class::Alias(_)))
    {
        return false;
    }
    let is = |it: &Expr, key: &str| matches!(&it.kind, ExprKind::Name(name) if name.eq_ignore_ascii_case(key));
    let (mut mentions, mut elements) = (0, Vec::new());
    each_expression(node.site.statements, &mut |expression, _| {
        mentions += usize::from(is(expression, &variable.key));
        if let ExprKind::Call { callee, arguments } = &expression.kind
            && is(callee, &variable.key)
        {
            let place = |index: &str| arguments.iter().position(|it| is(it, index));
            elements.push(ir::indices(facts, &node.nest).iter().map(|it| place(&it.key)).collect::<Option<Vec<_>>>());
        }
    });
    mentions > 0 && mentions == elements.len() && elements.iter().all(|it| it.is_some() && *it == elements[0])
}
