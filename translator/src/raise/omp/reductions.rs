//! The reductions that `declare reduction` defines.

use accomp_grammar::syntax::{Clause, ClauseKind};
use accomp_grammar::{Language, words};
use accomp_host::facts::Shape;
use accomp_host::tree::symbols::{Symbol, Type};
use accomp_mappings::{Code, Motion, Operator};

use super::declared::{Declared, Reduction};
use super::{Raised, Raiser, clauses, offset};
use crate::base::diagnostic::Diagnostic;
use crate::infer::holdings::presence;
use crate::input::regions::Construct;
use crate::ir::{Combiner, Compute, Item};
use crate::raise::items::items;

impl<'a> Raiser<'_, 'a> {
    /// Those that one directive states.
    pub(super) fn combiners(&self, construct: &Construct<'a>) -> Raised<Vec<Combiner>> {
        let mut combiners = Vec::new();
        for clause in clauses::all(construct, ClauseKind::Reduction) {
            for item in items(self.facts, clause, offset(construct)) {
                combiners.extend(self.combiner(clause, &item, offset(construct))?);
            }
        }
        Ok(combiners)
    }

    /// Those of a region whose variables have been resolved.
    pub(super) fn add_combiners(&self, compute: &mut Compute<'a>, target: &Construct<'a>) -> Raised<()> {
        for construct in target.all() {
            for combiner in self.combiners(construct)? {
                let variable = &combiner.variable;
                let mapping = compute.mappings.iter().find(|it| it.item.variable == *variable);
                let motion = mapping.map_or(Motion::InOut, |it| it.motion);
                let is_hosts = motion == Motion::InOut
                    && presence(self.facts, &Item::implied(variable).designator, offset(target)).is_surely_absent();
                if compute.combiners.iter().all(|it| it.variable != *variable) {
                    compute.combiners.push(Combiner { motion: (!is_hosts).then_some(motion), ..combiner });
                }
            }
        }
        Ok(())
    }

    /// `None` for a built-in reduction.
    fn combiner(&self, clause: &Clause, item: &Item, at: usize) -> Raised<Option<Combiner>> {
        let (facts, variable) = (self.facts, &item.variable);
        let name = facts.language.key(clause.modifiers.last().map_or("", |it| &it.name.text));
        let operator = Operator::from_spelling(&name, facts.language.is_fortran());
        let symbol = facts.last_symbol(&item.designator, at);
        let may_be_class = |it: &Symbol| {
            matches!((element(&it.ty), facts.language), (Type::Named(_), _) | (Type::Unknown, Language::Cpp))
        };
        if operator.is_some() && !symbol.as_deref().is_some_and(may_be_class) {
            return Ok(None);
        }
        let refusal = |reason: &str| {
            let message = format!("the reduction `{name}` of `{}` cannot be written out: {reason}", item.text());
            Diagnostic::new(Code::NoCounterpart, clause.span, message)
                .with_help("reduce each part of the value with one of the built-in operators")
        };
        let symbol = symbol.ok_or_else(|| refusal("the variable's type is not known"))?;
        let declared = Declared::of(facts);
        let mut named: Vec<_> = declared.reductions.iter().filter(|it| it.name == name && it.scope.holds(at)).collect();
        let is_known = facts.members(&symbol.ty, at).is_some() || is_complex(&symbol) || operator.is_none();
        if named.len() > 1 && is_known {
            named.retain(|it| self.is_for_type(it, &symbol));
        }
        let is_memberwise = operator == Some(Operator::Add) && named.iter().all(|it| is_plain_sum(it));
        let (statement, initializer) = match (&named[..], operator) {
            // The type may be a number's, as that of a template's parameter.
            (_, Some(_)) if !is_known && (named.is_empty() || !item.is_whole()) => return Ok(None),
            (_, Some(_)) if is_memberwise && (is_complex(&symbol) || !is_known) => ("omp_out += omp_in", None),
            ([], Some(Operator::Multiply)) if is_complex(&symbol) => ("omp_out *= omp_in", Some("omp_priv = 1")),
            ([only], _) if is_known => (only.combiner.as_str(), only.initializer.as_deref()),
            ([], _) => return Err(refusal("its `declare reduction` was not found")),
            _ => return Err(refusal("it is not known which `declare reduction` is for its type")),
        };
        let has_allocatables =
            facts.members(&symbol.ty, at).unwrap_or_default().iter().any(|it| it.attributes.allocatable);
        if !item.is_whole() || matches!(facts.shape(variable), Shape::Array | Shape::Pointer) || has_allocatables {
            return Err(refusal("it is, or has, an array"));
        }
        if variable.name.contains("::") {
            return Err(refusal("its name has a qualifier"));
        }
        let ty = match symbol.type_text.as_str() {
            "" | "auto" if facts.language == Language::Cpp => format!("decltype({})", variable.name),
            "" => return Err(refusal("no declaration spells its type")),
            spelt => spelt.to_owned(),
        };
        Ok(Some(Combiner {
            variable: variable.clone(),
            ty,
            initializer: initializer.map(str::to_owned),
            statement: statement.to_owned(),
            is_memberwise: is_memberwise && (is_complex(&symbol) || !is_known),
            motion: None,
        }))
    }

    fn is_for_type(&self, reduction: &Reduction, symbol: &Symbol) -> bool {
        let names = |text: &str| {
            let own = words(text).map(|word| self.facts.language.key(word).into_owned());
            Vec::from_iter(own.filter(|word| !matches!(word.as_str(), "struct" | "class" | "type" | "std" | "kind")))
        };
        reduction.types.split(',').any(|ty| names(ty) == names(&symbol.type_text))
    }
}

fn element(ty: &Type) -> &Type {
    if let Type::Array { element: inner, .. } | Type::Pointer(inner) = ty { element(inner) } else { ty }
}

fn is_complex(symbol: &Symbol) -> bool {
    matches!(&symbol.ty, Type::Named(key) if words(key).next_back() == Some("complex"))
}

/// Whether it only says that `+` adds, from zero.
fn is_plain_sum(reduction: &Reduction) -> bool {
    let is_zero = |text: &str| {
        let value = text.rsplit(['=', '>']).next().unwrap_or_default().trim_start_matches("omp_priv");
        words(value).all(|word| word.trim_matches(['0', 'f']).is_empty())
    };
    let sums = ["omp_out+=omp_in", "omp_out=omp_out+omp_in", "omp_out=omp_in+omp_out"];
    sums.contains(&reduction.combiner.replace(char::is_whitespace, "").as_str())
        && reduction.initializer.as_deref().is_none_or(is_zero)
}
