//! OpenMP forbids a variable of an `equivalence` in `declare target`. The main program enters such an array instead.

use accomp_host::facts::{Shape, Variable};
use accomp_host::tree::ProcedureKind;
use accomp_host::tree::symbols::{Rare, ScopeKind};
use accomp_mappings::{Code, Motion};

use super::clauses::Clauses;
use super::{Raised, Raiser};
use crate::base::diagnostic::Diagnostic;
use crate::ir::{Item, Mapping, Node, Residence, Resident, ScopedData};

pub fn is_equivalenced(variable: &Variable) -> bool {
    variable.symbol.as_ref().is_some_and(|it| it.attributes.rare.contains(&Rare::Equivalenced))
}

pub fn refusal(item: &Item, reason: &str) -> Diagnostic {
    let message =
        format!("OpenMP cannot declare `{}` for the device, since an `equivalence` names it{reason}", item.text());
    Diagnostic::new(Code::NoCounterpart, item.designator.text.span, message)
        .with_help("remove the `equivalence`, or put the variable on the device with `enter data`")
}

impl<'a> Raiser<'_, 'a> {
    pub(super) fn without_equivalences(&self, mut residence: Residence<'a>, clauses: &Clauses) -> Raised<Node<'a>> {
        let (facts, (index, home)) = (self.facts, self.facts.index());
        let shared = Vec::from_iter(residence.variables.extract_if(.., |it| is_equivalenced(&it.item.variable)));
        let Some(first) = shared.first() else { return Ok(Node::Residence(residence)) };
        let main = facts.program.procedures.iter().find(|it| it.kind == ProcedureKind::Program);
        let (Some(main), Some(scope)) = (main, facts.scope_around(clauses.offset)) else {
            return Err(refusal(&first.item, ", and the main program, which could enter it, is in another file"));
        };
        let ScopeKind::Module(module) = &scope.kind else { return Err(refusal(&first.item, "")) };
        let is_read_by_routine = |key: &String| {
            let mut users = facts.program.procedures.iter().filter(|it| facts.usage_in(it, key).is_data);
            let with = |name: &str| index.files_that_mention(true, name, home);
            users.any(|it| facts.callee(&it.name.text, it.inside.start).routine.is_some())
                || with(key).iter().any(|file| with("routine").contains(file))
        };
        let mut aliases = scope.symbols.keys().filter(|key| is_equivalenced(&facts.variable(key, clauses.offset)));
        if aliases.any(is_read_by_routine) {
            return Err(refusal(&first.item, ", and a `routine` may use it"));
        }
        let mut mappings = Vec::new();
        for Resident { item, is_linked } in shared {
            if facts.shape(&item.variable) != Shape::Array || scope.exports.hides(&item.variable.key) {
                return Err(refusal(&item, ", and only a public array can be entered in its place"));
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
