//! `declare target`, for procedures and for variables with static storage.

use std::sync::Arc;

use accomp_grammar::scan::{Placement, STANDARD_FIXED_WIDTH};
use accomp_grammar::syntax::{ClauseKind, Leaf};
use accomp_grammar::{Language, Span, Text, words};
use accomp_host::analysis::Effects;
use accomp_host::facts::prototypes::is_one_function;
use accomp_host::facts::{Facts, Variable};
use accomp_host::index::stem;
use accomp_host::tree::Procedure;
use accomp_host::tree::symbols::{ScopeKind, Storage, Symbol};
use accomp_mappings::Code;
use accomp_mappings::profile::{Feature, Quirk};

use super::Lowerer;
use crate::base::diagnostic::Diagnostic;
use crate::input::landmarks::Landmarks;
use crate::ir::{DeviceProcedure, Item, Residence, Resident, Site, Variant};
use crate::lower::clauses::add_item;
use crate::syntax::beside::{end_of_part, one_line};
use crate::syntax::changes::Anchor;
use crate::syntax::lines::{
    Line, NewClause, NewDirective, NewItem, bare, code, elsewhere, first_in_place, indented, omp,
};

impl<'a> Lowerer<'_, 'a> {
    pub(super) fn residence(&mut self, node: &Residence<'a>) {
        let mut here = match node.site.directive {
            Some(_) => self.residents(&node.site, &node.variables),
            None => {
                node.variables.iter().for_each(|it| self.declare_after(&it.item, it.is_linked));
                Vec::new()
            }
        };
        for procedure in &node.procedures {
            here.extend(match procedure.declaration {
                None => vec![named(&node.site, &procedure.name).in_place()],
                Some(definition) if self.is_fortran() => self.mark_fortran(&node.site, procedure, definition),
                Some(declaration) => self.mark_c(&node.site, procedure, declaration),
            });
        }
        self.changes.open(&node.site, first_in_place(here));
    }

    /// For a global that device procedures use and no directive names. The item has the span of its declaration.
    fn declare_after(&mut self, item: &Item, is_linked: bool) {
        let mut clauses = Vec::new();
        add_item(&mut clauses, if is_linked { ClauseKind::Link } else { ClauseKind::Argument }, &[], item);
        let line = omp(&[Leaf::DeclareTarget], clauses).line();
        self.changes.needs.after.entry(item.designator.text.span).or_default().push(line);
    }

    /// Gives the lines for the directive's own place. Fortran has them after the variables' declarations.
    pub(super) fn residents(&mut self, site: &Site<'a>, variables: &[Resident]) -> Vec<Line> {
        let lists = [(false, ClauseKind::Argument), (true, ClauseKind::Link)].map(|(is_linked, kind)| {
            let mut clauses = Vec::new();
            for resident in variables.iter().filter(|it| it.is_linked == is_linked) {
                // There is one pair of parentheses for all source clauses, and it has the place of none.
                let clause = resident.item.clause.filter(|_| is_linked);
                add_item(&mut clauses, kind, &[], &Item { clause, ..resident.item.clone() });
            }
            clauses
        });
        let lists = lists.into_iter().filter(|clauses| !clauses.is_empty());
        let lines = lists.map(|clauses| omp(&[Leaf::DeclareTarget], clauses).line()).collect();
        let own = variables.iter().map(|it| &it.item.variable).filter(|it| it.declared_at.is_some());
        match own.filter_map(|it| Some(it.symbol.as_ref()?.declaration)).max() {
            Some(last) if self.is_fortran() && last.start > site.extent.start => {
                self.changes.push(Anchor::After(last), lines);
                Vec::new()
            }
            _ => first_in_place(lines),
        }
    }

    /// The mark stands in the specification part, after `use` and `implicit`. Gives it if that is the directive's place.
    fn mark_fortran(&mut self, site: &Site<'a>, marked: &DeviceProcedure, definition: Span) -> Vec<Line> {
        let mark = if marked.is_named { named(site, &marked.name) } else { omp(&[Leaf::DeclareTarget], Vec::new()) };
        let Some(procedure) = self.facts.procedure_at(definition.start) else { return Vec::new() };
        let code_start = procedure.body.statements.first().map_or(procedure.body.span.end, |first| first.span.start);
        let inner = self.facts.procedures_inside(procedure).next().map_or(code_start, |it| it.span.start);
        let is_preamble = |line: &str| ["use ", "use,", "implicit ", "import "].iter().any(|it| line.starts_with(it));
        let last = end_of_part(self.facts, procedure.preamble_end, code_start.min(inner), site.extent, is_preamble);
        let variant = self.declare_variant(site, marked);
        let is_among_declarations = Span::new(last.end, code_start.max(last.end)).contains(site.extent)
            && !may_have_statements(self.facts, Span::new(last.end, site.extent.start));
        if is_among_declarations {
            return [vec![mark.in_place()], variant].concat();
        }
        let depth = usize::from(last.end <= procedure.body.span.start && last.start == procedure.span.start);
        let mark = indented(depth, elsewhere(vec![mark.line()]));
        self.changes.push(Anchor::After(last), [mark, variant].concat());
        Vec::new()
    }

    /// A function is named after its declaration, or stands in a range. Gives the lines for the directive's place.
    fn mark_c(&mut self, site: &Site<'a>, marked: &DeviceProcedure, declaration: Span) -> Vec<Line> {
        let (mut start, end) = match self.form(marked, declaration) {
            Form::Implied => return Vec::new(),
            Form::Named => (Vec::new(), named(site, &marked.name).line()),
            Form::Range => {
                let range = omp(&[Leaf::DeclareTarget], Vec::new());
                (vec![range.clone().line()], range.end().line())
            }
        };
        let heading = marked.variant.as_ref().and_then(|variant| variant.heading);
        start.extend(heading.map(|heading| code(0, one_line(self.facts, heading) + ";")));
        start.extend(self.declare_variant(site, marked));
        self.changes.push(Anchor::After(declaration), elsewhere(vec![end]));
        // Both ends of a range have to be under the same `#if`.
        let scan = self.facts.scan();
        let stands_before =
            site.directive.is_some_and(|it| it.raw.placement == Placement::Code && it.syntax.argument.is_none())
                && scan.arm_at(site.extent.start) == scan.arm_at(declaration.start);
        if stands_before {
            return start;
        }
        self.changes.push(Anchor::Before(declaration), start);
        Vec::new()
    }

    fn declare_variant(&mut self, site: &Site<'a>, marked: &DeviceProcedure) -> Vec<Line> {
        let Some(Variant { name, .. }) = &marked.variant else { return Vec::new() };
        self.require(Feature::DeclareVariant, site.focus(), "`bind`");
        let (head, selector) = (format!("omp declare variant({name})"), "match(device={kind(nohost)})");
        let lines = match self.facts.language {
            Language::C | Language::Cpp => vec![format!("#pragma {head} {selector}")],
            Language::FreeFortran => vec![format!("!${head} {selector}")],
            Language::FixedFortran if "!$".len() + head.len() > STANDARD_FIXED_WIDTH => {
                vec!["!$omp declare variant(".to_owned(), format!("!$omp& {name})"), format!("!$omp& {selector}")]
            }
            Language::FixedFortran => vec![format!("!${head}"), format!("!$omp& {selector}")],
        };
        lines.into_iter().map(Line::Preprocessor).collect()
    }

    fn form(&mut self, marked: &DeviceProcedure, declaration: Span) -> Form {
        let facts = self.facts;
        let text = declaration.of(facts.source);
        let definition = facts.procedure_at(marked.name.span.start).filter(|it| it.span == declaration);
        let outside = declaration.start.saturating_sub(1);
        let is_in_class = facts.scope_around(outside).is_some_and(|it| matches!(it.kind, ScopeKind::Class(_)));
        let is_in_block =
            facts.procedure_at(outside).is_some_and(|it| it.span.contains(declaration) && it.span != declaration);
        let captured =
            definition.filter(|_| self.has_quirk(Quirk::GlobalInRange)).map(|it| captured_globals(facts, it));
        let captured = captured.unwrap_or_default();
        let is_inline = is_in_class || text.starts_with("template");
        let overloads = facts.overloads(&marked.name.text, declaration.end);
        let is_free = !marked.name.span.of(facts.source).contains("::");
        match () {
            () if facts.language == Language::C || (is_in_block && !is_in_class) => Form::Named,
            // C++ may have overloads in headers that are not read, so a name is the second choice.
            () if !is_in_block && captured.is_empty() => Form::Range,
            () if is_in_block || is_inline => Form::Implied,
            () if is_free && is_one_function(&overloads) => Form::Named,
            () => match captured.iter().map(|it| own_constant(facts, it)).collect::<Option<Vec<_>>>() {
                Some(constants) => {
                    constants.iter().for_each(|it| self.declare_after(it, false));
                    Form::Range
                }
                // Only another file could miss the mark.
                None if facts
                    .index()
                    .0
                    .files_that_mention(false, stem(&marked.name.text), facts.index().1)
                    .is_empty() =>
                {
                    Form::Implied
                }
                None => {
                    let name = &marked.name.text;
                    let message = format!("`{name}` cannot be marked, since a loop or a lambda in it uses a global");
                    let error = Diagnostic::new(Code::DeviceProcedure, marked.name.span, message);
                    let help = "copy the global to a local variable before the loop, or name it in `declare`";
                    self.diagnostics.push(error.with_help(help).caused_by(Quirk::GlobalInRange));
                    Form::Implied
                }
            },
        }
    }
}

/// Whether some build has executable statements in a stretch that this one sees as declarations.
fn may_have_statements(facts: &Facts, stretch: Span) -> bool {
    const DECLARATIONS: &str = "character class common complex data dimension double equivalence external implicit include \
        integer intrinsic logical parameter procedure real save type use";
    let is_statement = |line: &str| {
        let first = words(line).next().filter(|it| line.trim_start().starts_with(it) && !line.contains("::"));
        first.is_some_and(|first| DECLARATIONS.split(' ').all(|it| !it.eq_ignore_ascii_case(first)))
    };
    let conditionals = facts.scan().conditionals.iter().filter(|it| stretch.contains(it.span));
    conditionals.flat_map(|it| it.span.of(facts.source).lines()).any(is_statement)
}

/// The globals without a mark that a function's parallel loops and lambdas use. In a range, clang lets them use none.
fn captured_globals(facts: &Facts, definition: &Procedure) -> Vec<Variable> {
    let loops = Landmarks::of(facts)
        .within(definition.span)
        .iter()
        .filter(|it| it.syntax.has(Leaf::Loop))
        .map(|it| it.position().start)
        .min();
    let is_global = |it: &Variable| it.symbol.as_ref().is_none_or(|it| it.storage == Storage::Static);
    let starts =
        loops.map(|start| (definition, start)).into_iter().chain(facts.procedures_inside(definition).map(|it| (it, 0)));
    let mut found = Vec::new();
    for (procedure, start) in starts {
        let effects = Effects::of(facts, &procedure.body.statements);
        found.extend(effects.accesses.iter().filter(|it| it.span.start > start).map(|it| it.variable.clone()));
    }
    found.retain(|it| is_global(it) && facts.resident(it).is_none_or(|(_, clause)| clause == ClauseKind::Link));
    found.sort();
    found.dedup();
    found
}

/// An item that can be declared beside a global, if that is a constant of this file.
fn own_constant(facts: &Facts, variable: &Variable) -> Option<Item> {
    let is_one = |it: &&Arc<Symbol>| it.attributes.constant && facts.is_own(it) && facts.is_global(variable);
    let symbol = variable.symbol.as_ref().filter(is_one)?;
    let mut item = Item::implied(variable);
    item.designator.text = Text { text: symbol.name.text.clone(), span: symbol.declaration };
    Some(item)
}

enum Form {
    Named,
    Range,
    /// OpenMP compiles for the device what device code in the same file calls.
    Implied,
}

fn named(site: &Site, name: &Text) -> NewDirective {
    let argument = site.directive.and_then(|it| it.syntax.argument.as_ref());
    let items = vec![NewItem { text: name.text.clone(), origin: argument.map(|_| name.span) }];
    let origin = argument.map(|it| it.span);
    omp(&[Leaf::DeclareTarget], vec![NewClause { items, origin, ..bare(ClauseKind::Argument) }])
}
