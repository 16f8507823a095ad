//! Whether two references may reach the same storage, by each language's rules and whatever their subscripts.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::discriminant;
use std::rc::Rc;
use std::sync::Arc;

use accomp_grammar::Span;

use crate::analysis::effects::{Collector, Mode, Reference, Step};
use crate::facts::{Facts, Variable};
use crate::tree::symbols::{Rare, Storage, Symbol, Type};
use crate::tree::{Expr, ExprKind, Stmt};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Overlap {
    None,
    /// They start from one object and take the same steps, as far as both go, so their subscripts decide.
    Aligned,
    Unknown,
}

pub struct Aliasing<'a> {
    facts: &'a Facts<'a>,
    procedure: Span,
    pointers: Rc<Pointers>,
}

impl<'a> Aliasing<'a> {
    pub fn at(facts: &'a Facts<'a>, offset: usize) -> Self {
        let procedure = facts.procedures_around(offset).last().filter(|_| !facts.language.is_fortran());
        let statements = procedure.map(|it| it.body.statements.as_slice()).unwrap_or_default();
        let pointers = facts.summary(statements, || Pointers::of(facts, statements));
        Self { facts, procedure: procedure.map(|it| it.span).unwrap_or_default(), pointers }
    }

    pub fn overlap(&self, a: &Reference, b: &Reference) -> Overlap {
        let (x, y) = (&a.access.variable, &b.access.variable);
        let is_one_variable =
            x == y || x.symbol.as_ref().zip(y.symbol.as_ref()).is_some_and(|(x, y)| Arc::ptr_eq(x, y));
        if is_one_variable && let Some(overlap) = self.along(&a.steps, &b.steps) {
            return overlap;
        }
        let are_types_apart = a.basic_type.zip(b.basic_type).is_some_and(|(a, b)| a != b);
        let may_alias = match (a.is_indirect(), b.is_indirect()) {
            (false, false) if self.facts.language.is_fortran() => self.fortran_names_alias(x, y),
            _ if are_types_apart => false,
            (true, true) if self.facts.language.is_fortran() => true,
            (true, false) if self.facts.language.is_fortran() => may_be_target(b),
            (false, true) if self.facts.language.is_fortran() => may_be_target(a),
            (true, true) => !self.are_pointers_apart(a, b) && !self.are_pointers_apart(b, a),
            (true, false) => self.may_point_at(a, y),
            (false, true) => self.may_point_at(b, x),
            (false, false) => {
                let may_alias = x.is_reference() && self.is_reachable(y) || y.is_reference() && self.is_reachable(x);
                if may_alias && self.is_container(x) && self.is_container(y) {
                    return self.along(&a.steps, &b.steps).unwrap_or(Overlap::Unknown);
                }
                may_alias
            }
        };
        if may_alias { Overlap::Unknown } else { Overlap::None }
    }

    /// Two isolated references never [`overlap`](Self::overlap) unless their variables have one key.
    pub fn is_isolated(&self, reference: &Reference) -> bool {
        let (variable, language) = (&reference.access.variable, self.facts.language);
        // One that is renamed may be known by two keys.
        let symbol = variable.symbol.as_ref().filter(|it| language.key(&it.name.text) == variable.key);
        symbol.is_some_and(|symbol| match reference.is_indirect() {
            is_indirect if language.is_fortran() => !is_indirect && !symbol.attributes.target,
            true => last_pointer(reference).is_some_and(|it| it.attributes.restrict && it.name.text == variable.key),
            false => !symbol.attributes.reference,
        })
    }

    /// How two paths from one object overlap. `None` if they part ways before the last pointer.
    fn along(&self, a: &[Step], b: &[Step]) -> Option<Overlap> {
        let shared = a.iter().zip(b).take_while(|(a, b)| are_alike(a, b)).count();
        let (a, b) = (&a[shared..], &b[shared..]);
        if a.iter().chain(b).any(|step| matches!(step, Step::Follow(_))) {
            return None;
        }
        Some(match (a.first(), b.first()) {
            (Some(Step::Member(_)), Some(Step::Member(_))) if !self.facts.has_unions() => Overlap::None,
            (Some(Step::Bounds), Some(Step::Subscripts(_))) | (Some(Step::Subscripts(_)), Some(Step::Bounds)) => {
                Overlap::None
            }
            _ => Overlap::Aligned,
        })
    }

    fn fortran_names_alias(&self, x: &Variable, y: &Variable) -> bool {
        match (&x.symbol, &y.symbol) {
            (Some(a), Some(b)) => [a, b].iter().all(|it| it.attributes.rare.contains(&Rare::Equivalenced)),
            (Some(known), None) | (None, Some(known)) => known.attributes.target,
            (None, None) => true,
        }
    }

    fn are_pointers_apart(&self, a: &Reference, b: &Reference) -> bool {
        let Some((pointer, other)) = last_pointer(a).zip(last_pointer(b).or(b.access.variable.symbol.as_ref())) else {
            return false;
        };
        let is_restrict = pointer.attributes.restrict && pointer.name.text != other.name.text;
        let is_copied = self.pointers.escaped.contains(&a.access.variable);
        let is_other_restrict = last_pointer(b).is_some_and(|it| it.attributes.restrict);
        is_restrict && (is_other_restrict || !is_copied || self.is_incoming(b))
            || self.is_fresh(a) && a.access.variable != b.access.variable && (self.is_fresh(b) || self.is_incoming(b))
    }

    fn may_point_at(&self, pointer: &Reference, variable: &Variable) -> bool {
        let is_restrict = last_pointer(pointer).is_some_and(|it| it.attributes.restrict);
        let is_younger = self.is_automatic(variable) && self.is_incoming(pointer);
        let is_elsewhere = is_younger || self.is_fresh(pointer) && !variable.is_reference();
        self.is_reachable(variable) && (!is_restrict || self.is_bound_here(variable)) && !is_elsewhere
    }

    /// Whether anything but its name may lead to the variable.
    fn is_reachable(&self, variable: &Variable) -> bool {
        !self.is_automatic(variable) || self.pointers.addressed.contains(variable)
    }

    fn is_automatic(&self, variable: &Variable) -> bool {
        let is_automatic =
            |it: &Arc<Symbol>| matches!(it.storage, Storage::Local | Storage::Parameter(_)) && !it.attributes.reference;
        variable.is_this()
            || variable.is_declared_in(self.procedure) && variable.symbol.as_ref().is_some_and(is_automatic)
    }

    fn is_bound_here(&self, variable: &Variable) -> bool {
        variable.symbol.as_ref().is_some_and(|it| it.attributes.reference && it.storage == Storage::Local)
    }

    fn is_container(&self, variable: &Variable) -> bool {
        variable.symbol.as_ref().is_some_and(|it| self.facts.owns_its_elements(&it.ty))
    }

    /// It goes through a parameter that still points where the caller made it.
    fn is_incoming(&self, reference: &Reference) -> bool {
        self.plain_pointer(reference)
            .is_some_and(|(storage, changes)| matches!(storage, Storage::Parameter(_)) && changes.all == 0)
    }

    /// It goes through a local pointer that is only ever set to new storage.
    fn is_fresh(&self, reference: &Reference) -> bool {
        self.plain_pointer(reference).is_some_and(|(storage, changes)| {
            storage == Storage::Local && changes.all > 0 && changes.all == changes.fresh
        })
    }

    fn plain_pointer(&self, reference: &Reference) -> Option<(Storage, Changes)> {
        let variable = &reference.access.variable;
        let symbol = variable.symbol.as_ref().filter(|it| matches!(it.ty, Type::Pointer(_)))?;
        let follows = reference.steps.iter().filter(|step| matches!(step, Step::Follow(_))).count();
        let changes = self.pointers.changes.get(variable).copied().unwrap_or_default();
        (follows == 1 && self.is_automatic(variable)).then_some((symbol.storage, changes))
    }
}

pub fn are_alike(a: &Step, b: &Step) -> bool {
    match (a, b) {
        (Step::Subscripts(a), Step::Subscripts(b)) => a.len() == b.len(),
        (Step::Member(a), Step::Member(b)) => a == b,
        (Step::Follow(_), Step::Follow(_)) => true,
        _ => false,
    }
}

fn last_pointer<'r>(reference: &'r Reference) -> Option<&'r Arc<Symbol>> {
    reference
        .steps
        .iter()
        .rev()
        .find_map(|step| if let Step::Follow(symbol) = step { Some(symbol) } else { None })?
        .as_ref()
}

fn may_be_target(reference: &Reference) -> bool {
    !matches!(reference.steps.last(), Some(Step::Bounds))
        && reference.access.variable.symbol.as_ref().is_none_or(|it| it.attributes.target)
}

/// What a C procedure does with pointers and addresses.
#[derive(Default)]
struct Pointers {
    /// Variables whose own address is used.
    addressed: BTreeSet<Variable>,
    /// Variables from which a pointer's value may be copied.
    escaped: BTreeSet<Variable>,
    changes: BTreeMap<Variable, Changes>,
}

#[derive(Clone, Copy, Default)]
struct Changes {
    all: usize,
    fresh: usize,
}

impl Pointers {
    fn of(facts: &Facts, statements: &[Stmt]) -> Self {
        let mut pointers = Self::default();
        let pointer_type = Some(discriminant(&Type::Pointer(Box::new(Type::Unknown))));
        for reference in Collector::over(facts, statements).references {
            let variable = &reference.access.variable;
            let is_handed_on = reference.takes_address || matches!(reference.steps.last(), Some(Step::Anywhere));
            if !reference.is_indirect() && (is_handed_on || reference.access.mode == Mode::MayWrite) {
                pointers.addressed.insert(variable.clone());
            }
            if is_handed_on
                || reference.access.mode != Mode::Write
                    && !reference.is_followed
                    && reference.basic_type == pointer_type
            {
                pointers.escaped.insert(variable.clone());
            }
            if reference.access.mode != Mode::Read && !reference.is_indirect() {
                pointers.changes.entry(variable.clone()).or_default().all += 1;
            }
        }
        let mut count =
            |statement: &Stmt| statement.own_expressions().into_iter().for_each(|it| pointers.count_fresh(facts, it));
        statements.iter().for_each(|statement| statement.walk(&mut count));
        pointers
    }

    fn count_fresh(&mut self, facts: &Facts, expr: &Expr) {
        if let ExprKind::Assign { target, operator: None, value } = &expr.kind
            && let ExprKind::Name(name) = &target.kind
            && is_new_storage(facts, value)
        {
            self.changes.entry(facts.variable(name, target.span.start)).or_default().fresh += 1;
        }
        expr.operands().into_iter().for_each(|operand| self.count_fresh(facts, operand));
    }
}

/// A null pointer counts, as it leads to nothing old.
fn is_new_storage(facts: &Facts, value: &Expr) -> bool {
    let text = value.span.of(facts.source);
    match &value.kind {
        ExprKind::Call { callee, .. } => matches!(&callee.kind, ExprKind::Name(name)
            if matches!(name.trim_start_matches("std::"), "malloc" | "calloc" | "aligned_alloc" | "acc_malloc" | "omp_target_alloc")),
        // Placement `new` has its parentheses first.
        _ if let Some(rest) = text.strip_prefix("new ") => !rest.trim_start().starts_with('('),
        ExprKind::Parentheses(inner) => is_new_storage(facts, inner),
        ExprKind::Other(parts) if let [operand] = parts.as_slice() => is_new_storage(facts, operand),
        _ => matches!(text, "0" | "NULL" | "nullptr"),
    }
}
