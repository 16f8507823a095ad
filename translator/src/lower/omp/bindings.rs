//! flang cannot compile a call through a polymorphic object in a procedure that also has a kernel. It makes such a call
//! directly if the binding is `non_overridable`, so one that nothing overrides gets that attribute. It also compiles
//! the call of a deferred binding if it takes the binding's interface for a procedure of the device.

use std::rc::Rc;
use std::sync::Arc;

use accomp_grammar::syntax::{ClauseKind, Leaf};
use accomp_grammar::{Span, word_spans, words};
use accomp_host::facts::Facts;
use accomp_host::text::source::may_mention;
use accomp_host::tree::symbols::{Binding, Class, ScopeKind, Symbol, Type, TypeDefinition};
use accomp_host::tree::{Expr, ExprKind, Procedure, Stmt, each_expression};
use accomp_mappings::Code;
use accomp_mappings::profile::Quirk;
use foldhash::{HashMap, HashSet};

use super::{Lowerer, outlining};
use crate::base::diagnostic::Diagnostic;
use crate::input::landmarks::Landmarks;
use crate::input::regions::{Located, Place};
use crate::ir::Site;
use crate::lower::Context;
use crate::syntax::changes::Changes;
use crate::syntax::lines::{block, code, fixed, indented, omp};

/// A file with a kernel spells one of these.
const KERNEL_WORDS: [&str; 4] = ["parallel", "kernels", "serial", "target"];

/// The name of a specific binding, and its place in the file that declares it.
type Identity = (String, Span);

fn identity(binding: &Symbol) -> Identity {
    (binding.name.text.to_ascii_lowercase(), binding.name.span)
}

fn binding_of(symbol: &Symbol) -> Option<&Binding> {
    symbol.signature()?.binding.as_ref()
}

/// Whether a file may bind a procedure to a type.
pub fn may_be_in(bytes: &[u8]) -> bool {
    let binds = |line: &[u8]| line.trim_ascii_start().get(..9).is_some_and(|it| it.eq_ignore_ascii_case(b"procedure"));
    ["class", "include"].iter().any(|it| may_mention(bytes, it)) && bytes.split(|&it| it == b'\n').any(binds)
}

/// The calls through polymorphic objects in one procedure, each with a binding that it may take.
struct Dispatches(Vec<(Span, Arc<Symbol>)>);

impl Dispatches {
    fn of(facts: &Facts, procedure: &Procedure) -> Rc<Self> {
        facts.summary(&procedure.body.statements, || {
            let mut found = Vec::new();
            each_expression(&procedure.body.statements, &mut |expression, _| {
                let ExprKind::Member { base, name, .. } = &expression.kind else { return };
                let Some(ty) = polymorphic_type(facts, base) else { return };
                let named = |name: &str| facts.members_named(&ty, name, expression.span.start);
                let specifics = named(name).into_iter().enumerate().flat_map(|(at, it)| match binding_of(&it) {
                    Some(Binding::Generic(keys)) => keys.iter().filter_map(|it| named(it).into_iter().next()).collect(),
                    Some(Binding::Specific { .. }) if at == 0 => vec![it.clone()],
                    _ => Vec::new(),
                });
                found.extend(specifics.map(|it| (expression.span, it)));
            });
            Self(found)
        })
    }
}

/// The declared type of a polymorphic object, as an `associate` or a `select type` around it has it.
fn polymorphic_type(facts: &Facts, object: &Expr) -> Option<Type> {
    let at = object.span.start;
    let guard_in = |statement: &&Stmt| {
        let text =
            Span::new(statement.span.start, statement.body_at(at)?.span.start).of(facts.source).to_ascii_lowercase();
        let squeezed = |line: &str| line.split('!').next().unwrap_or(line).replace([' ', '\t'], "");
        let heading = squeezed(text.lines().next()?);
        let selected = words(heading.split_once("selecttype(")?.1).next()?;
        let guard = text
            .lines()
            .rev()
            .map(squeezed)
            .find(|it| ["classis(", "typeis(", "classdefault"].iter().any(|word| it.starts_with(word)));
        guard.filter(|_| object.span.of(facts.source).eq_ignore_ascii_case(selected))
    };
    match Place::statements_around(facts, Span::new(at + 1, object.span.end.max(at + 1)))
        .iter()
        .rev()
        .find_map(guard_in)
    {
        Some(guard) if guard.starts_with("typeis") => None,
        Some(guard) if guard.starts_with("classis(") => facts.type_named(words(&guard).nth(1)?, at),
        _ => {
            let symbol = symbol_of(facts, object)?;
            match &symbol.class {
                Class::Alias(selector) if selector.span.end <= at => polymorphic_type(facts, selector),
                _ => is_polymorphic(&symbol).then(|| symbol.ty.clone()),
            }
        }
    }
}

fn symbol_of(facts: &Facts, designator: &Expr) -> Option<Arc<Symbol>> {
    let at = designator.span.start;
    match &designator.kind {
        ExprKind::Name(name) => facts.variable(name, at).symbol.clone(),
        ExprKind::Call { callee, .. } => symbol_of(facts, callee),
        ExprKind::Member { base, name, .. } => {
            facts.members_named(&symbol_of(facts, base)?.ty, name, at).into_iter().next()
        }
        _ => None,
    }
}

fn is_polymorphic(symbol: &Symbol) -> bool {
    words(&symbol.type_text).next().is_some_and(|it| it.eq_ignore_ascii_case("class"))
}

/// What one file does with the bindings of any file.
#[derive(Default)]
struct Uses {
    beside_kernels: HashSet<Identity>,
    has_kernels: bool,
    overridden: HashSet<Identity>,
    /// For each deferred one, the keys of its interface and of the module that has that.
    interfaces: HashMap<Identity, (String, String)>,
}

impl Uses {
    fn read(&mut self, facts: &Facts) {
        let landmarks = Landmarks::of(facts);
        let starts_kernel = |it: &Located| {
            [Leaf::Parallel, Leaf::Serial, Leaf::Kernels, Leaf::Target].iter().any(|&leaf| it.syntax.has(leaf))
                && landmarks.is_device_code(it.position().start)
        };
        let (index, home) = facts.index();
        let called = index.needed_places(home, facts.source, facts.language);
        let is_compiled_for_device = |it: &&Procedure| {
            landmarks.within(it.inside).iter().any(|it| starts_kernel(it) || it.syntax.has(Leaf::Routine))
                || called.iter().any(|&at| facts.procedure_at(at).is_some_and(|own| own.span == it.span))
        };
        for procedure in facts.program.procedures.iter().filter(is_compiled_for_device) {
            self.has_kernels = true;
            self.beside_kernels.extend(Dispatches::of(facts, procedure).0.iter().map(|(_, it)| identity(it)));
        }
        for (members, bases) in records(facts) {
            for own in members.iter().filter(|it| matches!(binding_of(it), Some(Binding::Specific { .. }))) {
                let of_base = |base: &String| {
                    facts.members_named(&Type::Named(base.clone()), &own.name.text, own.name.span.start)
                };
                let inherited = bases.iter().flat_map(of_base);
                self.overridden.extend(inherited.map(|it| identity(&it)));
                self.interfaces.extend(interface_of(facts, own).map(|it| (identity(own), it)));
            }
        }
    }

    /// Whether this file has the use, or another that spells the `name` and one of some `words`.
    fn any(facts: &Facts, name: &str, words: &[&str], mut has: impl FnMut(&Self) -> bool) -> bool {
        let (index, home) = facts.index();
        let own = facts.summary(&[], || {
            let mut own = Self::default();
            own.read(facts);
            own
        });
        let with = |word: &str| index.files_that_mention(true, &word.to_ascii_lowercase(), home);
        let candidates = HashSet::from_iter(words.iter().flat_map(|it| with(it)).map(|(path, _)| path));
        let mut others = with(name).into_iter().filter(|(path, _)| candidates.contains(path));
        has(&own) || others.any(|(path, language)| has(&facts.digest_of(path, language, Self::read)))
    }
}

/// None unless the binding is deferred, and its module has the interface.
fn interface_of(facts: &Facts, binding: &Symbol) -> Option<(String, String)> {
    let (_, rest) = binding.declaration.of(facts.source).split_once('(')?;
    let key = words(rest).next()?.to_ascii_lowercase();
    facts.program.scopes.iter().find_map(|scope| match &scope.kind {
        ScopeKind::Module(module) if scope.span.contains(binding.declaration) && scope.symbols.contains_key(&key) => {
            Some((key.clone(), module.clone()))
        }
        _ => None,
    })
}

fn records<'a>(facts: &Facts<'a>) -> impl Iterator<Item = (&'a [Arc<Symbol>], &'a [String])> {
    facts.program.scopes.iter().flat_map(|it| it.types.values()).filter_map(|it| match it {
        TypeDefinition::Record { members, bases } => Some((&members[..], &bases[..])),
        TypeDefinition::Alias(_) => None,
    })
}

/// Whether the binding is neither deferred nor overridden.
fn can_be_sealed(facts: &Facts, binding: &Symbol) -> bool {
    matches!(binding_of(binding), Some(Binding::Specific { keys, .. }) if !keys.is_empty())
        && !Uses::any(facts, &binding.name.text, &["extends"], |it| it.overridden.contains(&identity(binding)))
}

/// The caller of a function works out the bounds of its result, and so calls the bindings in them itself.
fn may_size_result_beside_kernel(facts: &Facts, name: &str) -> bool {
    let call = format!("%{}(", name.to_ascii_lowercase());
    facts.program.procedures.iter().any(|it| {
        let declarations = Span::new(it.span.start, it.specification_end).of(facts.source).lines();
        let mut code =
            declarations.map(|line| line.split('!').next().unwrap_or(line).replace(' ', "").to_ascii_lowercase());
        code.any(|line| line.contains(&call)) && Uses::any(facts, &it.name.text, &KERNEL_WORDS, |it| it.has_kernels)
    })
}

/// The changes to the bindings that this file declares.
pub fn seals<'a>(Context { facts, case, options }: Context<'_, 'a>) -> Vec<Changes<'a>> {
    let mut all = Vec::new();
    let is_needed = options.capabilities.has_quirk(Quirk::DispatchBesideKernel) && !options.keeps_source;
    for (members, _) in records(facts).filter(|_| is_needed) {
        let is_wanted = |binding: &&Arc<Symbol>| {
            let (key, _) = identity(binding);
            let lists_it =
                |it: &&Arc<Symbol>| matches!(binding_of(it), Some(Binding::Generic(keys)) if keys.contains(&key));
            let mut names = members.iter().filter(lists_it).chain([*binding]).map(|it| &it.name.text);
            names.any(|name| {
                Uses::any(facts, name, &KERNEL_WORDS, |it| it.beside_kernels.contains(&identity(binding)))
                    || may_size_result_beside_kernel(facts, name)
            })
        };
        for binding in
            members.iter().filter(|it| matches!(binding_of(it), Some(Binding::Specific { .. }))).filter(is_wanted)
        {
            let (statement, text) = (binding.declaration, binding.declaration.of(facts.source));
            let Some(word) = word_spans(text).next().filter(|it| it.of(text).eq_ignore_ascii_case("procedure")) else {
                continue;
            };
            let mut siblings = members.iter().filter(|it| it.declaration == statement);
            if words(text).any(|it| it.eq_ignore_ascii_case("non_overridable"))
                || !siblings.all(|it| can_be_sealed(facts, it))
            {
                continue;
            }
            let attribute = case.apply(if text.contains("::") { ", non_overridable" } else { ", non_overridable ::" });
            let mut changes = Changes { cause: Some(statement), ..Changes::default() };
            let place = Span::new(statement.start + word.start, statement.start + word.end);
            changes.needs.words.insert(place, format!("{}{attribute}", word.of(text)));
            all.push(changes);
        }
    }
    all
}

impl Lowerer<'_, '_> {
    /// Marks the interfaces of the deferred bindings that are called beside a kernel, and moves other dynamic calls
    /// away. Warns of the first one that has to stay.
    pub(super) fn check_dispatches(&mut self, kernel: &Site) {
        let facts = self.facts;
        let Some(procedure) = facts.procedure_at(kernel.extent.start) else { return };
        if !self.is_fortran() || !self.has_quirk(Quirk::DispatchBesideKernel) {
            return;
        }
        // A source that keeps both models keeps its bindings.
        let (is_kept, mut moved) = (self.options.keeps_source, Vec::new());
        let (dispatches, mut marked, mut failing) = (Dispatches::of(facts, procedure), HashSet::default(), None);
        for call @ (span, binding) in dispatches.0.iter().filter(|it| is_kept || !can_be_sealed(facts, &it.1)) {
            let mut interface = None;
            Uses::any(facts, &binding.name.text, &["deferred"], |it| {
                interface = it.interfaces.get(&identity(binding)).cloned();
                interface.is_some()
            });
            // Nothing may come between a loop and its directive.
            let around = Place::statements_around(facts, Span::new(span.start + 1, span.end));
            match interface.filter(|_| !is_kept).zip(around.into_iter().find(|it| it.as_loop().is_none())) {
                Some((interface, statement)) if marked.insert(interface.clone()) => {
                    self.mark_interface(statement, &interface)
                }
                Some(_) => {}
                None => match outlining::movable(facts, procedure, *span).filter(|_| !is_kept) {
                    Some(statement) => moved.push(statement),
                    None => failing = failing.or(Some(call)),
                },
            }
        }
        moved.sort_by_key(|it| it.span);
        moved.dedup_by_key(|it| it.span);
        self.outline(procedure, &moved);
        if let Some((span, binding)) = failing {
            let message = format!(
                "flang cannot compile this call of `{}`, which a type may override, in a procedure that has a kernel",
                binding.name.text
            );
            let help = "move such calls, or the kernels, into a procedure of their own";
            let warning = Diagnostic::new(Code::CompilerFault, *span, message).with_help(help);
            self.diagnostics.push(warning.caused_by(Quirk::DispatchBesideKernel));
        }
    }

    /// An interface may be private, so it goes by flang's own name for it. Nothing calls the procedure.
    fn mark_interface(&mut self, statement: &Stmt, (key, module): &(String, String)) {
        let (case, label) = (self.case, format!("'_QM{module}P{key}'"));
        let name = case.apply(&format!("accomp_{}", key.get(..50).unwrap_or(key)));
        let (start, end) = block(case);
        let heading = format!("{} {name}() {}{label})", case.apply("subroutine"), case.apply("bind(c, name="));
        let inside = vec![
            code(0, case.apply("interface")),
            code(1, heading),
            code(1, case.apply("end subroutine")),
            code(0, case.apply("end interface")),
            omp(&[Leaf::DeclareTarget], vec![fixed(ClauseKind::Argument, &name)]).line(),
        ];
        let lines = [vec![start], indented(1, inside), vec![end]].concat();
        let known = self.changes.needs.before.entry(statement.span).or_default();
        if !self.facts.source.contains(&label) && !known.windows(lines.len()).any(|it| it == lines) {
            known.extend(lines);
        }
    }
}
