//! What the directives of a file, in either model, say about its variables and procedures.

use accomp_grammar::scan::Placement;
use accomp_grammar::syntax::{Clause, ClauseKind, Directive, Item, Leaf};
use accomp_grammar::{Language, Model, Span, Text, parse};
use foldhash::{HashMap, HashSet};

use super::Condition;
use super::scanned::Scanned;
use crate::parse::View;
use crate::text::stretches::Stretches;
use crate::tree::symbols::{Class, Scope, ScopeKind, Storage, scope_at, unqualified};
use crate::tree::{Procedure, ProcedureKind, Program};

/// All names are keys without qualifiers, so overloads share their marks.
#[derive(Debug, Default)]
pub struct Marks {
    /// A common block is `/name/`.
    pub residents: HashMap<String, Vec<Resident>>,
    /// The residents that `deviceptr` names.
    pub device_addresses: Vec<String>,
    /// What OpenACC's `declare` names inside procedures.
    pub locals: HashMap<String, Vec<Resident>>,
    /// The clauses of OpenACC's `routine`, or none under OpenMP's `declare target`.
    pub routines: HashMap<String, Vec<ClauseKind>>,
    /// The procedures that are marked at a declaration of their own, not by name from somewhere else.
    pub marked_in_place: HashSet<String>,
    /// The places of the names in the declarations that a directive without a list applies to.
    pub marked_at: HashSet<usize>,
    /// The procedures that a directive names.
    pub named: HashSet<String>,
    /// Where each procedure is first named by a `routine`.
    pub first_named: HashMap<String, usize>,
    pub with_parallel_loops: HashSet<String>,
    /// Those with an OpenMP loop that is shared among teams, which is what remains of `routine gang`.
    pub with_gang_loops: HashSet<String>,
    pub defined: HashSet<String>,
    /// What OpenMP's `threadprivate` names, with the place of the directive. A common block is `/name/`.
    pub threadprivate: Vec<(String, usize)>,
    pub declarations: Vec<Declaration>,
}

/// OpenMP's `declare mapper`, `declare reduction` or `declare variant`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Declaration {
    pub offset: usize,
    /// What follows the sentinel.
    pub text: String,
    /// For a variant, the key of the procedure that it stands at.
    pub procedure: Option<String>,
    /// Only the procedure around it sees it.
    pub is_local: bool,
}

/// A name in a `declare` or `declare target` directive.
#[derive(Clone, Debug)]
pub struct Resident {
    pub offset: usize,
    pub model: Model,
    /// `Enter` where OpenMP needs no clause.
    pub clause: ClauseKind,
    /// Known only for other Fortran files.
    pub condition: Option<Condition>,
}

impl Marks {
    pub fn new(view: View, program: &Program) -> Self {
        let language = view.language;
        let definitions = program.procedures.iter().filter(|it| it.kind == ProcedureKind::Function);
        let defined = definitions.map(|it| language.key(&it.name.text).into_owned()).collect();
        let marks = Self { defined, ..Self::default() };
        let (from, declared) = (view.model, declared(language, program));
        let mut reader = Reader { language, from, program, declared, ranges: Vec::new(), marks };
        let fenced = Stretches::new(view.fenced.iter().copied());
        for raw in view.scan.directives(view.source, view.configuration) {
            let names = threadprivate_names(raw.text.as_str()).map(|name| language.key(&name).into_owned());
            reader.marks.threadprivate.extend(names.map(|key| (key, raw.position().start)));
            if raw.model == Model::Omp && raw.placement != Placement::Definition {
                reader.note_declaration(raw.text.as_str(), raw.position());
            }
            // What is fenced off is not translated, so nothing may be made to follow it.
            if raw.placement != Placement::Definition
                && !(raw.model == view.model && fenced.around(raw.position().start).is_some())
                && reader.may_add(raw.text.as_str(), raw.position())
                && let Ok(directive) = parse(&raw.text, raw.model, language)
            {
                reader.read(&directive, raw.model, raw.position());
            }
        }
        // A caller is written once for all builds, so it leaves room for the loops of any.
        let all = if view.scan.conditionals.is_empty() || from == Model::Omp {
            Vec::new()
        } else {
            view.scan.directives_in_all_arms(view.source, &[], from)
        };
        for raw in
            all.iter().filter(|raw| raw.placement == Placement::Code && !view.configuration.is_active(raw.span.start))
        {
            if reader.may_add(raw.text.as_str(), raw.position())
                && parse(&raw.text, from, language).is_ok_and(|it| is_parallel_loop(&it, from, from))
            {
                reader.marks.with_parallel_loops.extend(reader.procedure_around(raw.span.start));
            }
        }
        // A pure procedure can hold no parallel loop in OpenMP.
        for symbol in program.scopes.iter().flat_map(|scope| scope.symbols.values().flatten()) {
            if matches!(&symbol.class, Class::Procedure(it) if language.is_fortran() && (it.is_pure || it.is_elemental))
            {
                reader.marks.with_parallel_loops.remove(language.key(&symbol.name.text).as_ref());
            }
        }
        reader.marks
    }

    /// Takes in what another configuration of the same file says.
    pub(super) fn add(&mut self, other: Self) {
        for (known, more) in [(&mut self.residents, other.residents), (&mut self.locals, other.locals)] {
            for (key, mut residents) in more {
                let known = known.entry(key).or_default();
                residents.retain(|new| known.iter().all(|old| old.offset != new.offset));
                known.extend(residents);
            }
        }
        self.device_addresses.extend(other.device_addresses);
        other.routines.into_iter().for_each(|(key, clauses)| self.add_routine(key, &clauses));
        self.with_parallel_loops.extend(other.with_parallel_loops);
        self.with_gang_loops.extend(other.with_gang_loops);
        self.defined.extend(other.defined);
        self.marked_at.extend(other.marked_at);
        self.named.extend(other.named);
        self.threadprivate.extend(other.threadprivate);
        let new = Vec::from_iter(other.declarations.into_iter().filter(|it| !self.declarations.contains(it)));
        self.declarations.extend(new);
    }

    pub(super) fn find_conditions(&mut self, file: &Scanned, scopes: &[Scope]) {
        for resident in self.residents.values_mut().flatten() {
            let module = scopes.get(scope_at(scopes, resident.offset)).filter(|_| file.view().language.is_fortran());
            resident.condition = module.and_then(|module| Condition::at(file, resident.offset, module.span.start));
        }
    }

    fn add_routine(&mut self, key: String, clauses: &[ClauseKind]) {
        let known = self.routines.entry(key).or_default();
        let new: Vec<_> = clauses.iter().copied().filter(|clause| !known.contains(clause)).collect();
        known.extend(new);
    }
}

/// The grammar leaves this directive to the host's compiler.
fn threadprivate_names(directive: &str) -> impl Iterator<Item = String> {
    let list = directive.split_once('(').filter(|(name, _)| name.trim().eq_ignore_ascii_case("threadprivate"));
    list.into_iter().flat_map(|(_, list)| list.split(',')).map(|name| name.replace([' ', '\t', ')'], ""))
}

struct Declared {
    name: Span,
    key: String,
    is_procedure: bool,
}

/// The C procedures and variables to which a directive without a list may apply, in source order.
fn declared(language: Language, program: &Program) -> Vec<Declared> {
    if language.is_fortran() {
        return Vec::new();
    }
    let symbols = program.scopes.iter().flat_map(|scope| scope.symbols.values().flatten()).filter_map(|symbol| {
        let is_procedure = matches!(symbol.class, Class::Procedure(_));
        let is_variable = matches!(symbol.class, Class::Variable) && !matches!(symbol.storage, Storage::Parameter(_));
        (is_procedure || is_variable).then_some((&symbol.name, is_procedure))
    });
    let definitions = program.procedures.iter().filter(|it| !it.name.text.is_empty()).map(|it| (&it.name, true));
    let mut declared: Vec<_> = (symbols.chain(definitions))
        .map(|(name, is_procedure)| Declared { name: name.span, key: unqualified(&name.text).to_owned(), is_procedure })
        .collect();
    declared.sort_by(|a, b| (a.name, &a.key).cmp(&(b.name, &b.key)));
    declared
}

struct Reader<'a> {
    language: Language,
    /// The model that is translated away.
    from: Model,
    program: &'a Program,
    declared: Vec<Declared>,
    /// The starts of the `declare target` ranges that are open.
    ranges: Vec<usize>,
    marks: Marks,
}

impl Reader<'_> {
    /// Whether a directive is worth parsing: most are neither a declaration nor a procedure's first parallel loop.
    fn may_add(&self, text: &str, span: Span) -> bool {
        let name = text.split('(').next().unwrap_or_default().replace([' ', '\t'], "").to_ascii_lowercase();
        let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
        has(&["routine", "declare"])
            || name.starts_with("distribute")
            || has(&["loop", "do", "parallel", "distribute", "for", "simd"])
                && self.procedure_around(span.start).is_some_and(|key| !self.marks.with_parallel_loops.contains(&key))
    }

    fn note_declaration(&mut self, text: &str, span: Span) {
        if !text.trim_start().get(..7).is_some_and(|it| it.eq_ignore_ascii_case("declare")) {
            return;
        }
        let name = text.split('(').next().unwrap_or_default().replace([' ', '\t', '_'], "").to_ascii_lowercase();
        let around = self.procedure_around(span.start);
        let (procedure, is_local) = match name.as_str() {
            "declaremapper" | "declarereduction" => (None, around.is_some()),
            "declarevariant" if self.language.is_fortran() => (around, false),
            "declarevariant" => (self.declared_after(span.end).first().map(|it| it.key.clone()), false),
            _ => return,
        };
        self.marks.declarations.push(Declaration { offset: span.start, text: text.to_owned(), procedure, is_local });
    }

    fn read(&mut self, directive: &Directive, model: Model, span: Span) {
        if directive.has(Leaf::Routine) {
            self.routine(directive, span);
        } else if directive.has(Leaf::Declare) {
            for clause in &directive.clauses {
                self.keys(clause).into_iter().for_each(|key| self.resident(key, span.start, model, clause.kind));
            }
        } else if directive.has(Leaf::DeclareTarget) || directive.has(Leaf::BeginDeclareTarget) {
            self.declare_target(directive, span);
        } else if is_parallel_loop(directive, model, self.from) {
            let procedure = self.procedure_around(span.start);
            if directive.leaves.first() == Some(&Leaf::Distribute) {
                self.marks.with_gang_loops.extend(procedure.clone());
            }
            self.marks.with_parallel_loops.extend(procedure);
        }
    }

    fn routine(&mut self, directive: &Directive, span: Span) {
        let keys = match &directive.argument {
            Some(argument) => self.keys(argument),
            None if self.language.is_fortran() => self.procedure_around(span.start).into_iter().collect(),
            None => self.declared_after(span.end).iter().take(1).map(|it| it.key.clone()).collect(),
        };
        match directive.argument {
            Some(_) => self.note_named(&keys, span),
            None if self.language.is_fortran() => self.marks.marked_at.extend(self.place_of_name_around(span.start)),
            None => self.marks.marked_at.extend(self.declared_after(span.end).first().map(|it| it.name.start)),
        }
        let clauses: Vec<_> = directive.clauses.iter().map(|clause| clause.kind).collect();
        for key in keys {
            if directive.argument.is_none() || self.procedure_around(span.start).as_ref() == Some(&key) {
                self.marks.marked_in_place.insert(key.clone());
            } else {
                self.marks.first_named.entry(key.clone()).or_insert(span.start);
            }
            self.marks.add_routine(key, &clauses);
        }
    }

    fn declare_target(&mut self, directive: &Directive, span: Span) {
        use ClauseKind::{Argument, Enter, Link, To};
        let clauses = directive.argument.iter().chain(&directive.clauses);
        let lists: Vec<_> = clauses.filter(|clause| matches!(clause.kind, Argument | Enter | Link | To)).collect();
        if directive.is_end {
            self.close_range(span.start);
        } else if lists.is_empty() && self.language.is_fortran() {
            self.marks.marked_at.extend(self.place_of_name_around(span.start));
            if let Some(key) = self.procedure_around(span.start) {
                self.marks.marked_in_place.insert(key.clone());
                self.marks.routines.entry(key).or_default();
            }
        } else if lists.is_empty() {
            self.ranges.push(span.end);
        }
        // A listed name may be a variable or a procedure. Whoever asks about it knows which.
        for list in lists {
            self.note_named(&self.keys(list), span);
            for key in self.keys(list) {
                self.marks.routines.entry(key.clone()).or_default();
                self.resident(key, span.start, Model::Omp, if list.kind == Argument { Enter } else { list.kind });
            }
        }
    }

    /// A Fortran procedure that names itself marks only that declaration, which may be an interface.
    fn note_named(&mut self, keys: &[String], span: Span) {
        for key in keys {
            if self.language.is_fortran() && self.procedure_around(span.start).as_ref() == Some(key) {
                self.marks.marked_at.extend(self.place_of_name_around(span.start));
            } else {
                self.marks.named.insert(key.clone());
            }
        }
    }

    fn close_range(&mut self, end: usize) {
        let Some(start) = self.ranges.pop().filter(|_| self.ranges.is_empty()) else { return };
        let inside = self.declared_after(start).iter().take_while(|it| it.name.start < end);
        for (key, name, is_procedure) in inside.map(|it| (it.key.clone(), it.name, it.is_procedure)).collect::<Vec<_>>()
        {
            if is_procedure {
                self.marks.marked_at.insert(name.start);
                self.marks.routines.entry(key).or_default();
            } else {
                self.resident(key, name.end, Model::Omp, ClauseKind::Enter);
            }
        }
    }

    fn resident(&mut self, key: String, offset: usize, model: Model, clause: ClauseKind) {
        let scope = self.program.scopes.get(scope_at(&self.program.scopes, offset));
        if scope.is_some_and(|scope| !matches!(scope.kind, ScopeKind::Procedure { .. } | ScopeKind::Block)) {
            self.marks.device_addresses.extend((clause == ClauseKind::Deviceptr).then(|| key.clone()));
            self.marks.residents.entry(key).or_default().push(Resident { offset, model, clause, condition: None });
        } else if model == Model::Acc {
            self.marks.locals.entry(key).or_default().push(Resident { offset, model, clause, condition: None });
        }
    }

    fn keys(&self, clause: &Clause) -> Vec<String> {
        let names = clause.items.iter().map(|item| match item {
            Item::Variable(designator) => &designator.base.text,
            Item::Expression { value, .. } => &value.text,
        });
        names.map(|name| self.language.key(unqualified(name)).replace(' ', "")).collect()
    }

    fn declared_after(&self, offset: usize) -> &[Declared] {
        &self.declared[self.declared.partition_point(|it| it.name.start < offset)..]
    }

    /// The key of the innermost procedure that has a name.
    fn procedure_around(&self, offset: usize) -> Option<String> {
        self.name_around(offset).map(|it| self.language.key(&it.text).into_owned())
    }

    fn place_of_name_around(&self, offset: usize) -> Option<usize> {
        self.name_around(offset).map(|it| it.span.start)
    }

    fn name_around(&self, offset: usize) -> Option<&Text> {
        let procedures = &self.program.procedures;
        let before = &procedures[..procedures.partition_point(|it| it.span.start <= offset)];
        let is_around = |it: &&Procedure| it.span.holds(offset) && !it.name.text.is_empty();
        before.iter().rev().find(is_around).map(|it| &it.name)
    }
}

fn is_parallel_loop(directive: &Directive, model: Model, from: Model) -> bool {
    match model {
        _ if directive.is_end => false,
        // These become vector loops in OpenACC.
        Model::Omp if from == Model::Omp && (directive.has(Leaf::Simd) || directive.has(Leaf::Loop)) => true,
        Model::Acc => directive.has(Leaf::Loop) && directive.clause(ClauseKind::Seq).is_none(),
        Model::Omp => [Leaf::Parallel, Leaf::Distribute, Leaf::For].into_iter().any(|leaf| directive.has(leaf)),
    }
}
