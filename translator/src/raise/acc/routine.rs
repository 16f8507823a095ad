//! `routine`: which declarations have to be marked for the device.

use accomp_grammar::scan::Placement;
use accomp_grammar::syntax::{Clause, ClauseKind, Leaf};
use accomp_grammar::{Language, Span, Text};
use accomp_host::facts::prototypes::{Declaration, Declarations, is_one_function};
use accomp_host::tree::symbols::{Class, ScopeKind, Storage, Symbol, unqualified};
use accomp_host::tree::{Procedure, ProcedureKind};
use accomp_mappings::Code;

use super::{Raised, Raiser};
use crate::base::diagnostic::Diagnostic;
use crate::input::landmarks::Landmarks;
use crate::input::regions::Construct;
use crate::ir::{DeviceProcedure, Levels, Node, Residence, Site, Variant};

impl<'a> Raiser<'_, 'a> {
    pub(super) fn routine(&mut self, construct: &Construct<'a>) -> Raised<Node<'a>> {
        let clauses = self.clauses(construct);
        if let Some(nohost) = clauses.get(ClauseKind::Nohost) {
            self.report(Code::DroppedHint, nohost.span, "`nohost` is left out, so the host has the procedure too");
        }
        let position = construct.directive.position();
        let names: Vec<&Text> =
            clauses.all(ClauseKind::Argument).flat_map(Clause::variables).map(|it| &it.text).collect();
        let is_fortran = self.facts.language.is_fortran();
        let mut procedures = match names.as_slice() {
            // A macro that opened a range would leave it open wherever it is used.
            _ if construct.directive.raw.placement == Placement::Definition => Vec::new(),
            [] if is_fortran => self.fortran_unnamed(position),
            [] => self.c_unnamed(construct),
            names if is_fortran => names.iter().flat_map(|name| self.fortran_named(name, position)).collect(),
            names => names.iter().flat_map(|name| self.c_named(name, position)).collect(),
        };
        if let Some(bind) = clauses.get(ClauseKind::Bind) {
            self.bind(bind, &mut procedures, position)?;
        }
        let has = |kind| clauses.has(kind);
        let levels =
            Levels { gang: has(ClauseKind::Gang), worker: has(ClauseKind::Worker), vector: has(ClauseKind::Vector) };
        procedures.iter_mut().for_each(|procedure| procedure.levels = levels);
        Ok(Node::Residence(Residence { site: Site::of(construct), procedures, variables: Vec::new() }))
    }

    /// The procedure around the directive, or else the one right after it, or else all of its module.
    fn fortran_unnamed(&self, position: Span) -> Vec<DeviceProcedure> {
        let mark = |procedure: &Procedure| at_declaration(&procedure.name, procedure.span);
        if let Some(around) = self.facts.procedure_at(position.start) {
            return (around.kind != ProcedureKind::Program).then(|| mark(around)).into_iter().collect();
        }
        let Some(scope) = self.facts.scope_around(position.start) else { return Vec::new() };
        let procedures = &self.facts.program.procedures;
        let later = &procedures[procedures.partition_point(|it| it.span.start < position.start)..];
        let is_adjacent = |next: &&Procedure| {
            let between = Span::new(position.end, next.span.start).of(self.facts.source);
            between.lines().all(|line| line.trim().is_empty() || line.trim_start().starts_with(['!', '#']))
        };
        let count =
            if later.first().filter(is_adjacent).is_some() || scope.kind == ScopeKind::File { 1 } else { later.len() };
        let inside = later.iter().take(count).take_while(|it| scope.span.contains(it.span));
        let is_unmarked =
            |it: &&Procedure| self.facts.is_first_to_mark(&self.facts.language.key(&it.name.text), position.start);
        inside.filter(|it| it.kind == ProcedureKind::Function).filter(is_unmarked).map(mark).collect()
    }

    fn fortran_named(&self, name: &Text, position: Span) -> Vec<DeviceProcedure> {
        let (facts, offset) = (self.facts, position.start);
        let key = facts.language.key(&name.text);
        let is_called = |it: &Text, key: &str| facts.language.key(&it.text) == key;
        if let Some(around) = facts.procedure_at(offset).filter(|it| is_called(&it.name, &key)) {
            return vec![DeviceProcedure { declaration: Some(around.span), ..by_name(name) }];
        }
        let scope = facts.scope_around(offset);
        let own = scope.and_then(|scope| scope.symbols.get(key.as_ref())).map_or(&[][..], Vec::as_slice);
        let specifics = facts.overloads(&name.text, offset);
        let is_generic = specifics.iter().any(|it| !is_called(&it.name, &key)) || specifics.len() > 1;
        let is_defined_here =
            |it: &Symbol| facts.procedure_at(it.name.span.start).is_some_and(|it| it.kind == ProcedureKind::Function);
        // Compilers take a name only in the scope that declares it as a procedure with a type or an interface.
        let can_be_named = !is_generic
            && own.first().is_some_and(|symbol| match &symbol.class {
                Class::Procedure(it) => {
                    let is_module = scope.is_some_and(|scope| matches!(scope.kind, ScopeKind::Module(_)));
                    let is_seen = symbol.declaration.end <= offset || (is_module && is_defined_here(symbol));
                    is_seen && (it.parameters.is_some() || !symbol.type_text.is_empty())
                }
                _ => false,
            });
        let mut marked: Vec<DeviceProcedure> = can_be_named.then(|| by_name(name)).into_iter().collect();
        let keys: Vec<String> = match is_generic {
            true => specifics.iter().map(|it| facts.language.key(&it.name.text).into_owned()).collect(),
            false => vec![key.into_owned()],
        };
        let declarations = Declarations::of(facts);
        for key in keys {
            for found in declarations.named(&key).filter(|it| it.is_definition) {
                let is_named_here = can_be_named && own.iter().any(|symbol| symbol.name.span == found.name.span);
                if !is_named_here && facts.is_first_to_mark(&key, offset) {
                    marked.push(at_declaration(&found.name, found.span));
                }
            }
        }
        marked
    }

    fn c_unnamed(&mut self, construct: &Construct<'a>) -> Vec<DeviceProcedure> {
        let position = construct.directive.position();
        let declarations = Declarations::of(self.facts);
        let next = declarations.after(position.start).filter(|next| {
            let between = self.facts.source.get(position.end..next.span.start).unwrap_or_default();
            let code = between.lines().filter_map(|line| line.split("//").next()).filter(|it| !it.contains(['*', '#']));
            code.into_iter().all(|line| !line.contains([';', '{', '}']))
        });
        match next {
            // A lambda is compiled for the device wherever device code uses it.
            Some(next) if next.name.text.is_empty() => Vec::new(),
            Some(next) => vec![at_declaration(&next.name, next.span)],
            None => {
                let message = "no function is seen after this directive, so nothing can be marked for the device";
                let error = Diagnostic::new(Code::DeviceProcedure, construct.directive.focus(), message);
                self.diagnostics
                    .push(error.with_help("write the declaration out, or name the function: `routine(name)`"));
                Vec::new()
            }
        }
    }

    fn c_named(&self, name: &Text, position: Span) -> Vec<DeviceProcedure> {
        let (facts, offset) = (self.facts, position.start);
        let overloads = facts.overloads(&name.text, offset);
        if overloads.is_empty() && facts.variable(&name.text, offset).is_data() {
            return Vec::new();
        }
        let declarations = Declarations::of(facts);
        let own: Vec<&Declaration> = declarations.named(unqualified(&name.text)).collect();
        let is_template = own.iter().any(|it| it.span.of(facts.source).starts_with("template"));
        let is_member = overloads.iter().any(|it| it.storage == Storage::Member);
        let is_declared = !overloads.is_empty() && own.first().is_none_or(|first| first.span.start < offset);
        // OpenMP takes a name only if it means one function. A header may hold a template.
        let is_one = facts.language == Language::C
            || (!own.is_empty() && !is_template && !is_member && is_one_function(&overloads));
        if is_declared && is_one {
            return vec![by_name(name)];
        }
        let landmarks = Landmarks::of(facts);
        let is_marked = |it: &Declaration| {
            landmarks.within(Span::new(0, it.span.start)).last().is_some_and(|last| {
                let next = declarations.after(last.position().start);
                last.syntax.has(Leaf::Routine)
                    && last.syntax.argument.is_none()
                    && next.is_some_and(|next| next.span == it.span)
            })
        };
        own.into_iter().filter(|it| !is_marked(it)).map(|it| at_declaration(&it.name, it.span)).collect()
    }

    /// Makes the first declaration of the procedure the one to mark, as OpenMP states a variant there.
    fn bind(&mut self, clause: &Clause, procedures: &mut Vec<DeviceProcedure>, position: Span) -> Raised<()> {
        let facts = self.facts;
        let name = clause.value().map_or("", |value| value.text.trim_matches(['"', '\'']));
        let refusal = |reason: &str| {
            Diagnostic::new(Code::NotSupported, clause.span, format!("`bind` cannot be translated {reason}"))
                .with_help(format!("call `{name}` itself in device code"))
        };
        if !procedures.is_empty() && procedures.iter().all(|it| it.name.text.eq_ignore_ascii_case(name)) {
            return Ok(());
        }
        let variant = |heading| Some(Variant { name: name.to_owned(), clause: clause.span, heading });
        if facts.language.is_fortran() {
            let [only] = procedures.as_mut_slice() else { return Err(refusal("except on one procedure")) };
            only.variant = variant(None);
            return Ok(());
        }
        let declarations = Declarations::of(facts);
        let base = match procedures.as_slice() {
            [DeviceProcedure { declaration: Some(span), .. }] => declarations.after(span.start),
            [only] => declarations.named(unqualified(&only.name.text)).next(),
            _ => None,
        };
        let is_plain = |it: &&Declaration| {
            let scope = facts.scope_around(it.span.start.saturating_sub(1)).map(|scope| &scope.kind);
            !matches!(scope, Some(ScopeKind::Class(_)))
                && !it.span.of(facts.source).starts_with("template")
                && !it.name.span.of(facts.source).contains("::")
        };
        let base =
            base.filter(is_plain).ok_or_else(|| refusal("except on a plain function that this file declares"))?;
        let first = declarations.named(unqualified(name)).next();
        let is_in_header = first.is_none() && !facts.overloads(name, position.start).is_empty();
        let heading = match first {
            _ if is_in_header => None,
            Some(first) if first.span.start < base.span.start => None,
            Some(first) if is_plain(&first) => Some(first.heading),
            _ => return Err(refusal(&format!("without a declaration of the function `{name}`"))),
        };
        *procedures = vec![DeviceProcedure { variant: variant(heading), ..at_declaration(&base.name, base.span) }];
        Ok(())
    }
}

fn by_name(name: &Text) -> DeviceProcedure {
    DeviceProcedure {
        name: name.clone(),
        is_named: true,
        has_no_place: false,
        declaration: None,
        levels: Levels::default(),
        variant: None,
    }
}

fn at_declaration(name: &Text, declaration: Span) -> DeviceProcedure {
    DeviceProcedure { is_named: false, declaration: Some(declaration), ..by_name(name) }
}
