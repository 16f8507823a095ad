//! `use_device_ptr` and `use_device_addr`. They take only variables, so a member gets a local name.

mod descriptors;

use accomp_grammar::syntax::{ClauseKind, Leaf, Selector};
use accomp_grammar::{Span, words};
use accomp_host::tree::ExprKind;
use accomp_host::tree::symbols::Type;
use accomp_mappings::Code;
use accomp_mappings::profile::Feature;

use super::Lowerer;
use crate::base::diagnostic::Diagnostic;
use crate::ir::{DeviceView, Item};
use crate::lower::clauses::{add_item, condition};
use crate::syntax::changes::Anchor;
use crate::syntax::lines::{Line, brace, code, omp};

impl<'a> Lowerer<'_, 'a> {
    pub(super) fn device_view(&mut self, view: &DeviceView<'a>) {
        let mut clauses = condition(view.dispatch.condition.as_ref());
        let (mut start, mut after) = (Vec::new(), Vec::new());
        let storage = self.has(Feature::UseDeviceAddr).then_some(ClauseKind::UseDeviceAddr);
        for item in &view.items {
            if item.is_whole() {
                self.map_descriptor(&mut clauses, view, item, item.text());
                add_item(&mut clauses, self.address_clause(ClauseKind::UseDevicePtr, storage, item), &[], item);
            } else if let Some((alias, naming)) = self.alias(view, item) {
                let kind = storage.filter(|_| self.is_fortran()).unwrap_or(ClauseKind::UseDevicePtr);
                self.map_descriptor(&mut clauses, view, item, alias.text());
                add_item(&mut clauses, kind, &[], &alias);
                start.push(naming);
                after.extend(self.is_fortran().then(|| code(0, self.case.apply("end associate"))));
            } else {
                let message = format!("OpenMP cannot give the device address of the member `{}`", item.text());
                let error = Diagnostic::new(Code::NoCounterpart, item.designator.text.span, message);
                self.diagnostics
                    .push(error.with_help("point a local pointer at the member, and use that inside the construct"));
            }
        }
        if !self.is_fortran() && !start.is_empty() {
            brace(&mut start, &mut after);
        }
        let is_needed = !view.items.is_empty();
        start.extend(is_needed.then(|| omp(&[Leaf::TargetData], clauses).in_place()));
        self.changes.open(&view.site, start);
        self.nodes(&view.body);
        let end = self.end(&view.site, &[Leaf::TargetData], true).filter(|_| is_needed);
        self.changes.close(&view.site, end.into_iter().chain(after).collect());
    }

    /// Renames a member in the construct's code. Gives the new name, and the line that introduces it.
    fn alias(&mut self, view: &DeviceView<'a>, member: &Item) -> Option<(Item, Line)> {
        let offset = view.site.extent.start;
        let name = self.unused_name(&Vec::from_iter(words(member.text())).join("_"), view.site.extent);
        let naming = if self.is_fortran() {
            format!("{} ({name} => {})", self.case.apply("associate"), member.text())
        } else {
            let symbol = self.facts.last_symbol(&member.designator, offset)?;
            let (Type::Pointer(element) | Type::Array { element, .. }) = &symbol.ty else { return None };
            if matches!(**element, Type::Pointer(_) | Type::Array { .. }) {
                return None;
            }
            let qualifier = if symbol.attributes.constant_target { "const " } else { "" };
            format!("{qualifier}{} *{name} = {};", symbol.type_text, member.text())
        };
        for span in self.mentions(view, member).filter(|_| view.body.is_empty())? {
            self.changes.push(Anchor::Expression(span), vec![code(0, name.clone())]);
        }
        let mut alias = member.clone();
        alias.designator.text.text = name;
        Some((alias, code(0, naming)))
    }

    /// Where the construct's code names a member. `None` if it may also do so in another spelling.
    fn mentions(&self, view: &DeviceView<'a>, member: &Item) -> Option<Vec<Span>> {
        let key = |text: &str| self.facts.language.squeezed(text);
        let Some(Selector::Member { name: wanted, .. }) = member.designator.selectors.last() else { return None };
        let mut pending = Vec::new();
        for statement in view.site.statements {
            statement.walk(&mut |inner| pending.extend(inner.own_expressions()));
        }
        let mut spans = Vec::new();
        while let Some(expression) = pending.pop() {
            let names_it = matches!(&expression.kind, ExprKind::Member { name, .. } if key(name) == key(&wanted.text))
                && expression.base_name().is_some_and(|base| key(base) == member.variable.key);
            if !names_it {
                pending.extend(expression.operands());
            } else if key(expression.span.of(self.facts.source)) == key(member.text()) {
                spans.push(expression.span);
            } else if !view.items.iter().any(|other| key(expression.span.of(self.facts.source)) == key(other.text())) {
                return None;
            }
        }
        Some(spans)
    }

    /// `wanted`, or a longer name if the code in `span` has that word.
    pub(super) fn unused_name(&self, wanted: &str, span: Span) -> String {
        crate::lower::unused_name(self.facts, wanted, span)
    }
}
