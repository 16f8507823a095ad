//! Changes to a directive within its own model, laid out by the printer.

use accomp_grammar::syntax::{Clause, ClauseKind, Leaf};
use accomp_grammar::{Language, Model, Span, word_spans, words};
use accomp_host::analysis::Effects;
use accomp_host::facts::Variable;
use accomp_host::tree::symbols::{Storage, Type};
use accomp_mappings::Motion;

use super::Checker;
use super::course::Course;
use super::mentions::is_own;
use crate::base::diagnostic::Fix;
use crate::base::edit::Edit;
use crate::input::builds::cutting;
use crate::input::regions::{Located, Place};
use crate::ir::{Item, Site};
use crate::syntax::lines::{NewClause, NewDirective, NewItem, add_clause, clause, restated};

impl Checker<'_, '_> {
    /// Gives a loop its own copies of a variable, if both models allow that of it.
    pub(super) fn sharing(
        &self,
        site: &Site,
        kind: ClauseKind,
        operator: Option<&str>,
        variable: &Variable,
    ) -> Option<Fix> {
        let facts = self.facts;
        let symbol = variable.symbol.as_ref()?;
        let is_plain = symbol.storage != Storage::Member
            && !symbol.attributes.reference
            && !symbol.attributes.pointer
            && facts.rare_attributes(variable).is_empty()
            && !facts.is_in_namelist(variable, site.extent.start)
            && !self.is_in_statement_function(variable, site.extent.start);
        // In C++, it may be a class's static member.
        let may_be_shared = facts.language == Language::Cpp && !is_own(variable) && !facts.is_global(variable);
        // A callee would go on using the original.
        let is_hidden = || is_own(variable) && !(facts.language.is_fortran() && self.has_inner_procedures(variable));
        let has_operator = match symbol.ty {
            Type::Pointer(_) => false,
            Type::Integer if facts.language == Language::Cpp => words(&symbol.type_text).all(is_integer_type),
            _ => true,
        };
        let is_allowed = is_plain
            && !may_be_shared
            && (kind != ClauseKind::Reduction || has_operator)
            && (Effects::of(facts, site.statements).calls.is_empty() || is_hidden());
        self.adding(site, kind, operator, &variable.name).filter(|_| is_allowed)
    }

    pub(super) fn has_inner_procedures(&self, variable: &Variable) -> bool {
        let home = variable.declared_at.and_then(|at| self.facts.procedure_at(at));
        home.is_none_or(|it| self.facts.procedures_inside(it).next().is_some())
    }

    fn is_in_statement_function(&self, variable: &Variable, offset: usize) -> bool {
        let facts = self.facts;
        let symbols = facts.program.scopes.iter().filter(|it| it.span.holds(offset)).flat_map(|it| it.symbols.values());
        let mut values = symbols.flatten().filter_map(|it| it.signature()?.value.as_ref());
        values.any(|it| words(it.span.of(facts.source)).any(|word| word.eq_ignore_ascii_case(&variable.key)))
    }

    /// The variable of `item` leaves the directive's `shared`. Any other clause that rules the new one out leaves no fix.
    pub(super) fn adding(&self, site: &Site, kind: ClauseKind, modifier: Option<&str>, item: &str) -> Option<Fix> {
        let language = self.facts.language;
        let key = language.key(words(item).next()?);
        let is_allowed_beside = |other: ClauseKind| match kind {
            _ if matches!(other, ClauseKind::Shared | ClauseKind::Depend) => true,
            ClauseKind::Reduction => matches!(other, ClauseKind::Map | ClauseKind::Copy | ClauseKind::Present),
            _ => false,
        };
        let mut naming = site
            .directive?
            .syntax
            .clauses
            .iter()
            .filter(|it| it.variables().any(|it| language.key(&it.base.text) == key));
        if !naming.all(|it| is_allowed_beside(it.kind)) || !self.is_in_sight(site, item) {
            return None;
        }
        let title =
            format!("add `{}({}{item})`", kind.spelling(), modifier.map(|it| format!("{it}: ")).unwrap_or_default());
        let added = clause(kind, modifier.as_slice(), [item.to_owned()]);
        self.fix(title, site, |new| {
            for shared in new.clauses.iter_mut().filter(|it| it.kind == ClauseKind::Shared && kind != ClauseKind::Map) {
                shared.items.retain(|it| language.key(&it.text) != key);
            }
            new.clauses.retain(|it| it.kind != ClauseKind::Shared || !it.items.is_empty());
            add_clause(&mut new.clauses, added.clone());
        })
    }

    /// Whether each name in some text means something at a directive, in every build that has the directive.
    fn is_in_sight(&self, site: &Site, text: &str) -> bool {
        let (facts, offset) = (self.facts, site.extent.start);
        let is_always_there =
            |at: usize| facts.scan().arm_at(at).is_none_or(|arm| facts.scan().arms_around(offset).any(|it| it == arm));
        let mut names = word_spans(text).filter(|it| !text[..it.start].ends_with(['.', '>', '%']));
        names.all(|name| {
            let (name, variable) = (name.of(text), facts.variable(name.of(text), offset));
            let is_declared = variable.symbol.is_some() && variable.declared_at.is_none_or(is_always_there);
            is_declared || name.starts_with(|it: char| it.is_ascii_digit()) || facts.is_macro(name, offset)
        })
    }

    /// Turns `a[n]` in a clause into `a[0:n]`.
    pub(super) fn making_range(&self, item: Span) -> Option<Fix> {
        let is_spelt = self
            .constructs
            .iter()
            .any(|it| it.directive.position().contains(item) && it.directive.position() == it.directive.raw.span);
        let (name, rest) = item.of(self.facts.source).split_once('[').filter(|_| is_spelt)?;
        let edit = Edit { span: Span::at(item.start + name.len() + 1), text: "0:".to_owned() };
        Some(Fix { title: format!("write `{name}[0:{rest}`"), edits: vec![edit] })
    }

    /// Puts a directive after `first` and as late as it can before `second`, but into no further loop or construct.
    pub(super) fn inserting(
        &self,
        course: &Course,
        title: String,
        new: NewDirective,
        (first, second): (Span, Span),
    ) -> Option<Fix> {
        let facts = self.facts;
        let is_directive = facts.scan().is_in_directive(second.start);
        let mut around =
            Place::statements_around(facts, if is_directive { second } else { Span::at(second.start + 1) });
        around.retain(|it| it.span.start >= first.end);
        let outermost_loop = around.iter().position(|it| it.as_loop().is_some());
        around.truncate(outermost_loop.map_or(usize::MAX, |it| it + 1));
        let places = around.iter().take_while(|it| it.label.is_none()).map(|it| it.span);
        let places = places.chain(Some(second).filter(|_| is_directive && outermost_loop.is_none()));
        let is_free = |span: &Span| {
            let Some(Place { body, next }) = Place::of(facts, *span).filter(|it| !it.body.single) else { return false };
            // Any other pragma or sentinel just before the place may belong to what stands there.
            let statement_end =
                next.checked_sub(1).and_then(|it| body.statements.get(it)).map_or(body.span.start, |it| it.span.end);
            let ended = course.split(span.start).0.last().filter(|it| it.extent().end <= span.start);
            let start = ended.map_or(0, |it| it.extent().end).max(statement_end).min(span.start);
            let gap = Span::new(start, span.start).of(facts.source);
            gap.contains('\n')
                && !gap.contains(['#', '$'])
                && !gap.contains("_Pragma")
                && course.around(span.start).all(|it| it.extent().contains(first))
        };
        let place = places.filter(is_free).last()?;
        Some(Fix { title, edits: vec![self.printer?.insert_before(place, &[new.line()])] })
    }

    pub(super) fn respelling(&self, site: &Site, item: &Item, text: &str) -> Option<Fix> {
        if !self.is_in_sight(site, text) {
            return None;
        }
        self.fix(format!("write `{text}`"), site, |new| {
            let items = new.clauses.iter_mut().flat_map(|clause| &mut clause.items);
            items
                .filter(|it| it.origin == Some(item.designator.text.span))
                .for_each(|it| text.clone_into(&mut it.text));
        })
    }

    /// A data region needs a clause, so its last item stays.
    pub(super) fn removing(&self, site: &Site, item: &Item) -> Option<Fix> {
        let syntax = &site.directive?.syntax;
        let is_last = syntax.clauses.iter().flat_map(Clause::variables).count() == 1;
        let is_needed = is_last && (syntax.has(Leaf::Data) || syntax.has(Leaf::TargetData));
        self.fix(format!("remove `{}`", item.text()), site, |new| drop(take(new, item))).filter(|_| !is_needed)
    }

    pub(super) fn moving(&self, site: &Site, item: &Item, motion: Motion) -> Option<Fix> {
        // The new clause would lack a modifier such as `always`.
        let old = site.directive?.syntax.clauses.iter().find(|it| Some(it.span) == item.clause)?;
        if old.modifiers.len() > usize::from(self.model == Model::Omp) {
            return None;
        }
        let (kind, modifiers, title) = match self.model {
            Model::Acc => {
                (motion.acc_clause().parse().ok()?, Vec::new(), format!("{}({})", motion.acc_clause(), item.text()))
            }
            Model::Omp => (
                ClauseKind::Map,
                vec![motion.omp_map_type().to_owned()],
                format!("map({}: {})", motion.omp_map_type(), item.text()),
            ),
        };
        self.fix(format!("write `{title}`"), site, |new| {
            let items = take(new, item);
            new.clauses.push(NewClause { kind, modifiers: modifiers.clone(), items, origin: item.clause });
        })
    }

    pub(super) fn renaming(&self, site: &Site, leaves: &[Leaf]) -> Option<Fix> {
        let name: Vec<&str> = leaves.iter().map(|leaf| leaf.spelling(self.facts.language)).collect();
        let rename = |new: &mut NewDirective| new.leaves = leaves.to_vec();
        let mut fix = self.fix(format!("write `{}`", name.join(" ")), site, rename)?;
        fix.edits.extend(site.end.map_or(Some(Vec::new()), |end| self.edits(end, rename))?);
        Some(fix)
    }

    /// None where an `#if` gives the construct other code, for which the change may be wrong.
    fn fix(&self, title: String, site: &Site, change: impl Fn(&mut NewDirective)) -> Option<Fix> {
        let (scan, directive) = (self.facts.scan(), site.directive?);
        let has_arms = |span: Span| !span.is_empty() && !cutting(scan, span).is_empty();
        let is_same_in_all_builds = !has_arms(directive.raw.span) && !has_arms(Site::implied(site.statements).extent);
        Some(Fix { title, edits: self.edits(directive, change).filter(|_| is_same_in_all_builds)? })
    }

    /// None for a directive from a macro, which other code may use too.
    fn edits(&self, directive: &Located, change: impl Fn(&mut NewDirective)) -> Option<Vec<Edit>> {
        let mut new = Some(restated(directive)).filter(|_| directive.position() == directive.raw.span)?;
        change(&mut new);
        self.printer?.replace(&directive.raw, &directive.syntax, &[new.in_place()], false).ok()
    }
}

/// Any other name may be an enumeration's, which has no reductions.
fn is_integer_type(word: &str) -> bool {
    let is_standard = |stem: &&str| word.starts_with(*stem) && word.ends_with("_t");
    ["std", "signed", "unsigned", "char", "short", "int", "long", "bool", "size_t", "ptrdiff_t"].contains(&word)
        || ["int", "uint"].iter().any(is_standard)
}

/// Takes an item out of its clause, and the clause too if it was the last.
fn take(directive: &mut NewDirective, item: &Item) -> Vec<NewItem> {
    let is_it = |it: &mut NewItem| it.origin == Some(item.designator.text.span);
    let taken = directive.clauses.iter_mut().flat_map(|clause| clause.items.extract_if(.., is_it)).collect();
    directive.clauses.retain(|clause| clause.origin != item.clause || !clause.items.is_empty());
    taken
}
