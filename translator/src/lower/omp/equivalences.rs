//! Enters the declared arrays that an `equivalence` keeps out of `declare target`, before each construct that uses them.
//!
//! Nothing drops these references, so only the first entry copies, and the array stays.

use std::collections::BTreeSet;

use accomp_grammar::syntax::{ClauseKind, Leaf};
use accomp_host::analysis::Effects;
use accomp_host::facts::Variable;
use accomp_mappings::Code;

use super::Lowerer;
use crate::base::diagnostic::Diagnostic;
use crate::ir::{Elementwise, Item, Node, Site, is_equivalenced, main_program};
use crate::syntax::changes::Anchor;
use crate::syntax::lines::{clause, omp};

impl<'a> Lowerer<'_, 'a> {
    pub(super) fn enter_equivalenced(&mut self, outermost: &Node<'a>) {
        let mut used = BTreeSet::new();
        let Some(site) = self.note_equivalenced(outermost, &mut used).filter(|_| !used.is_empty()) else { return };
        let map = clause(ClauseKind::Map, &["to"], used.into_iter().map(|it| it.name.clone()));
        self.changes.push(Anchor::Before(site.extent), vec![omp(&[Leaf::TargetEnterData], vec![map]).line()]);
    }

    fn note_equivalenced(&mut self, node: &Node<'a>, used: &mut BTreeSet<Variable>) -> Option<Site<'a>> {
        let facts = self.facts;
        let lacks_entry = |variable: &&Variable| {
            is_equivalenced(variable)
                && facts.resident(variable).is_some_and(|(_, clause)| clause != ClauseKind::Link)
                && !(variable.declared_at.is_some() && main_program(facts).is_some())
        };
        let (site, items, body): (_, Vec<&Item>, &[Node]) = match node {
            Node::Data(it) => (it.site, it.mappings.iter().map(|it| &it.item).collect(), &it.body),
            Node::DeviceView(it) => (it.site, it.items.iter().collect(), &it.body),
            Node::Enter(it) | Node::Exit(it) | Node::Update(it) => {
                for mapping in it.mappings.iter().filter(|it| it.is_final && lacks_entry(&&it.item.variable)) {
                    let message =
                        format!("`finalize` would take the declared `{}` off the device", mapping.item.text());
                    self.diagnostics.push(Diagnostic::new(Code::NoCounterpart, it.site.focus(), message));
                }
                (it.site, it.mappings.iter().map(|it| &it.item).collect(), &[])
            }
            Node::Compute(it) | Node::Elementwise(Elementwise { compute: it, .. }) => {
                let effects = Effects::of(facts, it.site.statements);
                used.extend(effects.accesses.iter().map(|it| &it.variable).filter(lacks_entry).cloned());
                (it.site, it.mappings.iter().map(|it| &it.item).collect(), &[])
            }
            _ => return None,
        };
        used.extend(items.into_iter().map(|it| &it.variable).filter(lacks_entry).cloned());
        for inner in body {
            self.note_equivalenced(inner, used);
        }
        Some(site)
    }
}
