//! OpenMP forbids a variable of an `equivalence` in `declare target`. A main program in the same file enters such an
//! array instead, and else each construct that uses it does.

use accomp_host::analysis::Effects;
use accomp_host::facts::{Facts, Shape, Variable};
use accomp_host::tree::symbols::{Dimension, ScopeKind, Type};
use accomp_host::tree::{Expr, ExprKind};
use accomp_mappings::{Code, Motion};
use foldhash::HashSet;

use super::clauses::Clauses;
use super::{Raised, Raiser};
use crate::base::diagnostic::Diagnostic;
use crate::infer::calls;
use crate::input::landmarks::Landmarks;
use crate::ir::{Item, Mapping, Node, Residence, Resident, ScopedData, is_equivalenced, main_program};

pub fn refusal(item: &Item, reason: &str) -> Diagnostic {
    let message =
        format!("OpenMP cannot declare `{}` for the device, since an `equivalence` names it{reason}", item.text());
    Diagnostic::new(Code::NoCounterpart, item.designator.text.span, message)
        .with_help("remove the `equivalence`, or put the variable on the device with `enter data`")
}

/// A variable's module and its key there.
type Global = (Option<String>, Option<String>);

fn global(facts: &Facts, variable: &Variable) -> Global {
    (facts.home_of(variable), facts.declared_key(variable))
}

/// The uses that a file makes of equivalenced variables, where no construct could enter them.
#[derive(Default)]
struct HiddenUses {
    in_routines: HashSet<Global>,
    /// The callee may take them to the device under its own name.
    in_host_calls: HashSet<Global>,
}

impl HiddenUses {
    fn read(&mut self, facts: &Facts) {
        let is_routine = |name: &str, at: usize| facts.callee(name, at).routine.is_some();
        for procedure in facts.program.procedures.iter().filter(|it| is_routine(&it.name.text, it.inside.start)) {
            let effects = Effects::of(facts, &procedure.body.statements);
            let used = effects.accesses.iter().map(|it| &it.variable).filter(|it| is_equivalenced(it));
            self.in_routines.extend(used.map(|it| global(facts, it)));
        }
        let landmarks = Landmarks::of(facts);
        for call in calls::all(facts).iter().filter(|it| !landmarks.is_device_code(it.span.start)) {
            let objects = call.arguments.iter().filter_map(|it| it.object.as_ref());
            let passed = objects.map(|it| facts.variable(&it.base.text, call.span.start)).filter(is_equivalenced);
            self.in_host_calls.extend(passed.map(|it| global(facts, &it)));
        }
    }

    fn any(facts: &Facts, variable: &Variable, kind: fn(&Self) -> &HashSet<Global>) -> bool {
        let ((index, home), wanted) = (facts.index(), global(facts, variable));
        let own = facts.summary(&[], || {
            let mut own = Self::default();
            own.read(facts);
            own
        });
        let mut others = index.files_that_mention(true, &variable.key, home).into_iter();
        kind(&own).contains(&wanted)
            || others.any(|(path, language)| kind(&facts.digest_of(path, language, Self::read)).contains(&wanted))
    }
}

impl<'a> Raiser<'_, 'a> {
    pub(super) fn without_equivalences(&self, mut residence: Residence<'a>, clauses: &Clauses) -> Raised<Node<'a>> {
        let facts = self.facts;
        let shared = Vec::from_iter(residence.variables.extract_if(.., |it| is_equivalenced(&it.item.variable)));
        let Some(first) = shared.first() else { return Ok(Node::Residence(residence)) };
        let Some(scope) = facts.scope_around(clauses.offset) else { return Err(refusal(&first.item, "")) };
        let ScopeKind::Module(module) = &scope.kind else { return Err(refusal(&first.item, "")) };
        let aliases = scope.symbols.keys().map(|key| facts.variable(key, clauses.offset));
        let aliases = Vec::from_iter(aliases.filter(is_equivalenced));
        let has = |kind| aliases.iter().any(|it| HiddenUses::any(facts, it, kind));
        if has(|it| &it.in_routines) {
            return Err(refusal(&first.item, ", and a `routine` may use it"));
        }
        if let Some(other) = shared.iter().find(|it| facts.shape(&it.item.variable) != Shape::Array) {
            return Err(refusal(&other.item, ", and only an array can be entered in its place"));
        }
        let Some(main) = main_program(facts) else {
            if has(|it| &it.in_host_calls) {
                return Err(refusal(
                    &first.item,
                    ", and the host passes it to a procedure before anything may enter it",
                ));
            }
            return match shared.iter().find(|it| !coincides(facts, &it.item.variable, clauses.offset)) {
                Some(other) => Err(refusal(&other.item, ", and another name there may have other bytes")),
                None => Ok(Node::Residence(residence)),
            };
        };
        let mut mappings = Vec::new();
        for Resident { item, is_linked } in shared {
            if scope.exports.hides(&item.variable.key) {
                return Err(refusal(&item, ", and the main program can enter only a public array"));
            }
            // A variable with static storage starts with its initial value on the device too.
            mappings.extend((!is_linked).then(|| Mapping::new(item, Motion::In)));
        }
        let (Residence { site, variables: statics, .. }, module) = (residence, Some(module.clone()));
        let module = module.filter(|_| !mappings.is_empty());
        Ok(Node::ScopedData(ScopedData {
            site,
            mappings,
            statics,
            body: &main.body,
            exits: Vec::new(),
            may_unwind: false,
            module,
        }))
    }
}

/// Whether all the names of an array have the same bytes, so that any of them may be the first to enter.
fn coincides(facts: &Facts, variable: &Variable, offset: usize) -> bool {
    let storage = |object: &Expr| {
        let symbol = facts.variable(object.base_name()?, offset).symbol.clone()?;
        let Type::Array { dimensions, .. } = &symbol.ty else { return None };
        let subscripts = if let ExprKind::Call { arguments, .. } = &object.kind { &arguments[..] } else { &[] };
        let mut size = 1_i64;
        for (at, dimension) in dimensions.iter().enumerate() {
            let Dimension::Explicit { first, last } = dimension else { return None };
            let first = first.as_ref().map_or(Some(1), |it| facts.constant(&it.value))?;
            subscripts.get(at).is_none_or(|it| facts.constant(it) == Some(first)).then_some(())?;
            size = size.checked_mul(facts.constant(&last.value)?.checked_sub(first)?.checked_add(1)?)?;
        }
        Some((size, facts.language.squeezed(&symbol.type_text)))
    };
    let all = Vec::from_iter(variable.symbol.iter().flat_map(|it| &it.attributes.equivalents).map(storage));
    all.iter().all(|it| it.is_some() && *it == all[0])
}
