//! A reduction that OpenACC lacks. Each gang declares a copy and stores it in an array, and the host combines those.

use accomp_grammar::syntax::{ClauseKind, Leaf};
use accomp_grammar::{Language, word_spans};
use accomp_host::tree::symbols::Type;
use accomp_mappings::Motion;

use super::Lowerer;
use super::data::mapped;
use crate::ir::{Combiner, Compute, Gangs, Item, Mapping};
use crate::syntax::lines::{Line, NewClause, acc, bare, block, clause, code, fixed};

/// What stands around a region's directive, and around its statements.
#[derive(Default)]
pub struct Partials {
    pub before: Vec<Line>,
    pub clauses: Vec<NewClause>,
    pub first: Vec<Line>,
    pub last: Vec<Line>,
    pub after: Vec<Line>,
}

const COUNT: &str = "accomp_count";
const PART: &str = "accomp_part";

/// The generated variables for one reduced variable.
struct Names {
    start: String,
    parts: String,
    /// What the host combines the parts into.
    total: String,
}

impl Names {
    fn of(combiner: &Combiner) -> Self {
        let name = |role: &str| format!("accomp_{role}_{}", combiner.variable.key);
        let total = if combiner.motion.is_some() { name("total") } else { combiner.variable.name.clone() };
        Self { start: name("start"), parts: name("parts"), total }
    }
}

impl<'a> Lowerer<'_, 'a> {
    /// `dispatch` has the clauses that say whether and when the region runs.
    pub(super) fn partials(&self, compute: &Compute<'a>, dispatch: &[NewClause]) -> Partials {
        let (Gangs::Many(Some(gangs)), false) = (&compute.gangs, compute.combiners.is_empty()) else {
            return Partials::default();
        };
        let all: Vec<(&Combiner, Names)> = compute.combiners.iter().map(|it| (it, Names::of(it))).collect();
        let names = |pick: fn(&Names) -> &String| Vec::from_iter(all.iter().map(|(_, it)| pick(it).clone()));
        let clauses = vec![
            clause(ClauseKind::Copyin, &[], names(|it| &it.start)),
            clause(ClauseKind::Copyout, &[], names(|it| &it.parts)),
            fixed(ClauseKind::Copy, COUNT),
            fixed(ClauseKind::Private, PART),
        ];
        let mut lines = Partials { clauses, ..Partials::default() };
        let (keyword, atomic) =
            (|words: &str| self.case.apply(words), acc(&[Leaf::Atomic], vec![bare(ClauseKind::Capture)]));
        let (part, close) = if self.is_fortran() {
            let (start, end) = block(self.case);
            lines.first.push(start.clone());
            lines.first.extend(all.iter().map(|(it, _)| code(0, format!("{} :: {}", it.ty, it.variable.name))));
            lines.before.extend([start, code(0, format!("{} :: {COUNT}, {PART}", keyword("integer")))]);
            for (combiner, Names { start, parts, total }) in &all {
                let total = combiner.motion.map(|_| format!(", {total}")).unwrap_or_default();
                lines.before.push(code(0, format!("{} :: {start}, {parts}({}){total}", combiner.ty, gangs.text)));
            }
            lines.before.push(code(0, format!("{COUNT} = 0")));
            let ticket = [format!("{COUNT} = {COUNT} + 1"), format!("{PART} = {COUNT}")].map(|it| code(0, it));
            lines.last = [vec![atomic.clone().line()], ticket.to_vec(), vec![atomic.end().line()]].concat();
            lines.after.push(code(0, format!("{} {PART} = 1, {COUNT}", keyword("do"))));
            (format!("({PART})"), [code(0, keyword("end do")), end])
        } else {
            lines.before.extend([code(0, "{"), code(0, format!("int {COUNT} = 0, {PART};"))]);
            for (combiner, Names { parts, total, .. }) in &all {
                let total = combiner.motion.map(|_| format!(", {total}")).unwrap_or_default();
                lines.before.push(code(0, format!("{} {parts}[{}]{total};", combiner.ty, gangs.text)));
            }
            lines.first.push(code(0, "{"));
            lines.last = vec![atomic.line(), code(0, format!("{PART} = {COUNT}++;"))];
            lines.after.push(code(0, format!("for ({PART} = 0; {PART} < {COUNT}; {PART}++) {{")));
            (format!("[{PART}]"), [code(0, "}"), code(0, "}")])
        };

        let mut returns = Vec::new();
        for (combiner, names @ Names { start, parts, total }) in &all {
            let (name, own) = (&combiner.variable.name, format!("{parts}{part}"));
            if let Some(motion) = combiner.motion {
                let mapping = |motion| Mapping::new(Item::implied(&combiner.variable), motion);
                let clauses =
                    |motion, kind| [mapped([&mapping(motion)]), vec![fixed(kind, total)], dispatch.to_vec()].concat();
                lines
                    .before
                    .extend(self.on_device(clauses(Motion::In, ClauseKind::Copyout), format!("{total} = {name}")));
                returns.extend(self.on_device(clauses(motion, ClauseKind::Copyin), format!("{name} = {total}")));
            }
            lines.before.extend(self.initialisation(combiner, names));
            match self.is_fortran() {
                true => lines.first.push(self.statement(0, &format!("{name} = {start}"))),
                false => lines.first.push(self.statement(0, &format!("{} {name} = {start}", combiner.ty))),
            }
            lines.last.push(self.statement(0, &format!("{own} = {name}")));
            lines.after.push(self.statement(1, &renamed(&combiner.statement, [("omp_out", total), ("omp_in", &own)])));
        }
        let [end_loop, end_block] = close;
        lines.last.push(end_block.clone());
        lines.after.extend([vec![end_loop], returns, vec![end_block]].concat());
        lines
    }

    fn on_device(&self, clauses: Vec<NewClause>, assignment: String) -> Vec<Line> {
        let serial = acc(&[Leaf::Serial], clauses);
        let end = self.is_fortran().then(|| serial.end().line());
        crate::syntax::lines::elsewhere(
            [serial.line(), self.statement(0, &assignment)].into_iter().chain(end).collect(),
        )
    }

    /// Gives the start its value. In C that also declares it.
    fn initialisation(&self, combiner: &Combiner, Names { start, total, .. }: &Names) -> Vec<Line> {
        let stated = combiner.initializer.as_ref().map(|it| renamed(it, [("omp_priv", start), ("omp_orig", total)]));
        let zero = match (self.facts.language, combiner.variable.symbol.as_ref().map(|it| &it.ty)) {
            (Language::Cpp, _) => Some(format!("{start}{{}}")),
            (Language::C, _) => Some(format!("{start} = {{0}}")),
            (_, Some(Type::Named(_))) => None,
            (_, Some(Type::Logical)) => Some(format!("{start} = {}", self.case.apply(".false."))),
            _ => Some(format!("{start} = 0")),
        };
        if self.is_fortran() {
            return Vec::from_iter(stated.or(zero).map(|it| self.statement(0, &it)));
        }
        let (value, call) = match stated {
            Some(stated) if stated.starts_with(start) => (Some(stated), None),
            call => (zero, call),
        };
        let declaration = value.map(|value| format!("{} {value}", combiner.ty));
        declaration.iter().chain(&call).map(|it| self.statement(0, it)).collect()
    }

    /// In Fortran's `declare reduction`, a subroutine is named without `call`.
    fn statement(&self, depth: usize, text: &str) -> Line {
        let is_assignment = text
            .split('=')
            .next()
            .is_some_and(|left| left.len() < text.len() && left.matches('(').count() == left.matches(')').count());
        match self.is_fortran() {
            true if is_assignment => code(depth, text),
            true => code(depth, format!("{} {text}", self.case.apply("call"))),
            false => code(depth, format!("{text};")),
        }
    }
}

fn renamed(text: &str, names: [(&str, &String); 2]) -> String {
    let (mut result, mut end) = (String::new(), 0);
    for word in word_spans(text) {
        if let Some((_, new)) = names.iter().find(|(old, _)| word.of(text).eq_ignore_ascii_case(old)) {
            result.extend([&text[end..word.start], new.as_str()]);
            end = word.end;
        }
    }
    result + &text[end..]
}
