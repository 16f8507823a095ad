//! The clauses of a directive that apply, and those that many directives share.

use accomp_grammar::syntax::{Clause, ClauseKind, Directive, Item, Leaf};
use accomp_mappings::Code;
use accomp_mappings::profile::DeviceType;

use super::Raiser;
use crate::base::diagnostic::Diagnostic;
use crate::input::regions::Construct;
use crate::ir::Value;

pub struct Clauses<'a> {
    list: Vec<&'a Clause>,
    pub is_wait: bool,
    /// Where the directive takes effect, for looking names up.
    pub offset: usize,
}

impl<'a> Clauses<'a> {
    pub fn iter(&self) -> impl Iterator<Item = &'a Clause> {
        self.list.iter().copied()
    }

    pub fn all(&self, kind: ClauseKind) -> impl Iterator<Item = &'a Clause> {
        self.iter().filter(move |clause| clause.kind == kind)
    }

    pub fn get(&self, kind: ClauseKind) -> Option<&'a Clause> {
        self.all(kind).last()
    }

    pub fn has(&self, kind: ClauseKind) -> bool {
        self.get(kind).is_some()
    }

    pub fn value(&self, kind: ClauseKind) -> Option<Value> {
        self.get(kind).and_then(Value::of)
    }

    pub fn expects_present(&self) -> bool {
        self.value(ClauseKind::Default).is_some_and(|value| value.text.eq_ignore_ascii_case("present"))
    }
}

impl<'a> Raiser<'_, 'a> {
    /// The clauses that apply on the profile's type of device.
    fn applicable(&self, directive: &'a Directive) -> Vec<&'a Clause> {
        let device = self.options.device_type;
        let names = |group: &[Clause], wanted: &dyn Fn(&str) -> bool| {
            let mut types = group.iter().take_while(|it| it.kind == ClauseKind::DeviceType).flat_map(|it| &it.items);
            types.any(|it| matches!(it, Item::Expression { value, .. } if wanted(&value.text)))
        };
        let groups = || directive.clauses.chunk_by(|_, next| next.kind != ClauseKind::DeviceType);
        let own = groups().find(|group| names(group, &|name| device.is_named(name)));
        // The device is not known, so what runs in order on one kind of GPU does so on all.
        let is_gpu = |name: &str| [DeviceType::Nvidia, DeviceType::Radeon].iter().any(|it| it.is_named(name));
        let is_cautious = |group: &&[Clause]| names(group, &is_gpu) && group.iter().any(limits_parallelism);
        let own = own.or_else(|| groups().find(is_cautious).filter(|_| device == DeviceType::None));
        let specific = own.or_else(|| groups().find(|group| names(group, &|name| name == "*"))).unwrap_or_default();

        let orders = |kind| matches!(kind, ClauseKind::Seq | ClauseKind::Auto | ClauseKind::Independent);
        let shares = |kind| matches!(kind, ClauseKind::Gang | ClauseKind::Worker | ClauseKind::Vector);
        let is_overridden = |kind| {
            specific.iter().any(|it| {
                it.kind == kind || (orders(kind) && (orders(it.kind) || (kind == ClauseKind::Seq && shares(it.kind))))
            })
        };
        let general = directive.clauses.iter().take_while(|it| it.kind != ClauseKind::DeviceType);
        let general = general.filter(|clause| !is_overridden(clause.kind));
        directive.argument.iter().chain(general).chain(specific.iter().skip(1)).collect()
    }

    pub(super) fn clauses(&mut self, construct: &Construct<'a>) -> Clauses<'a> {
        let list = self.applicable(construct.syntax());
        for group in construct.syntax().clauses.chunk_by(|_, next| next.kind != ClauseKind::DeviceType) {
            if let [head, rest @ ..] = group
                && head.kind == ClauseKind::DeviceType
            {
                let is_named =
                    |wanted: DeviceType| expressions(head).any(|it| it.text == "*" || wanted.is_named(&it.text));
                if !rest.first().is_some_and(|first| list.iter().any(|it| std::ptr::eq(*it, first))) {
                    self.report(Code::DroppedHint, head.span, "the clauses for this device type are left out");
                } else if self.options.device_type == DeviceType::None
                    && construct.syntax().has(Leaf::Loop)
                    && !(is_named(DeviceType::Nvidia) && is_named(DeviceType::Radeon))
                {
                    let message = "these clauses apply on every device, since the profile names none";
                    let warning = Diagnostic::new(Code::LessParallel, head.span, message);
                    self.diagnostics.push(warning.with_help("choose the machine with `--profile`"));
                }
            }
        }
        Clauses { list, is_wait: construct.syntax().has(Leaf::Wait), offset: construct.directive.position().start }
    }

    /// When a compute construct runs on the device: `if` holds and `self` does not.
    pub(super) fn offload_condition(&self, clauses: &Clauses) -> Option<Value> {
        let wanted = clauses.value(ClauseKind::If);
        let Some(local) = clauses.get(ClauseKind::Self_) else { return wanted };
        let (never, not, and) =
            if self.facts.language.is_fortran() { (".false.", ".not. ", ".and.") } else { ("0", "!", "&&") };
        let remote = Value::of(local).map_or(never.to_owned(), |local| format!("{not}{}", local.operand()));
        Some(match wanted {
            Some(wanted) => wanted.rewritten(format!("{} {and} {remote}", wanted.operand())),
            None => Value { text: remote, span: None, clause: Some(local.span) },
        })
    }
}

fn limits_parallelism(clause: &Clause) -> bool {
    matches!(clause.kind, ClauseKind::Seq | ClauseKind::Auto)
        || (clause.kind == ClauseKind::NumGangs && expressions(clause).all(|count| count.text == "1"))
}

/// The expressions that a clause lists.
pub fn expressions(clause: &Clause) -> impl DoubleEndedIterator<Item = Value> {
    clause.items.iter().filter_map(|item| match item {
        Item::Expression { value, .. } => {
            Some(Value { text: value.text.clone(), span: Some(value.span), clause: Some(clause.span) })
        }
        Item::Variable(_) => None,
    })
}
