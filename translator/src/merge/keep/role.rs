//! What a device directive is for, in either model.

use std::collections::BTreeSet;

use accomp_grammar::Model;
use accomp_grammar::syntax::{ClauseKind, Directive, Leaf};

use crate::input::regions::Located;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Compute,
    Data,
    DeviceView,
    Enter,
    Exit,
    Update,
    Wait,
    Declaration,
}

impl Role {
    /// None for an end directive.
    pub fn of(located: &Located) -> Option<Self> {
        Self::of_construct(located).filter(|_| !located.syntax.is_end)
    }

    /// That of the construct which a directive opens or ends.
    pub fn of_construct(located: &Located) -> Option<Self> {
        Self::of_parts(located.raw.model, &located.syntax.leaves, located.syntax.clauses.iter().map(|it| it.kind))
    }

    pub fn of_parts(model: Model, leaves: &[Leaf], mut clauses: impl Iterator<Item = ClauseKind>) -> Option<Self> {
        let gives_addresses = clauses.any(|it| matches!(it, ClauseKind::UseDevicePtr | ClauseKind::UseDeviceAddr));
        Some(match leaves.first()? {
            Leaf::Parallel if model == Model::Omp => return None,
            Leaf::Parallel | Leaf::Serial | Leaf::Kernels | Leaf::Target => Self::Compute,
            Leaf::HostData => Self::DeviceView,
            Leaf::TargetData if gives_addresses => Self::DeviceView,
            Leaf::Data | Leaf::TargetData => Self::Data,
            Leaf::EnterData | Leaf::TargetEnterData => Self::Enter,
            Leaf::ExitData | Leaf::TargetExitData => Self::Exit,
            Leaf::Update | Leaf::TargetUpdate => Self::Update,
            Leaf::Wait | Leaf::Taskwait => Self::Wait,
            Leaf::Routine | Leaf::Declare | Leaf::DeclareTarget | Leaf::BeginDeclareTarget => Self::Declaration,
            _ => return None,
        })
    }
}

/// The variables and procedures that a directive lists, in lower case.
pub fn names(directive: &Directive) -> BTreeSet<String> {
    let variables = directive.argument.iter().chain(&directive.clauses).flat_map(|clause| clause.variables());
    variables.map(|it| it.base.text.to_ascii_lowercase()).collect()
}

/// Two transfers side by side may well be of different data.
pub fn share_a_name(one: &BTreeSet<String>, other: &BTreeSet<String>) -> bool {
    one.is_empty() || other.is_empty() || !one.is_disjoint(other)
}
