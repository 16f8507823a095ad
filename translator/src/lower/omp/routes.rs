//! Fortran items that take calls, a name of their own or a test on the host, and not only a clause.

use accomp_grammar::syntax::{ClauseKind, Leaf};
use accomp_mappings::Motion;
use accomp_mappings::profile::Quirk;

use super::Lowerer;
use super::data::Direction;
use crate::infer::layout;
use crate::ir::{self, Extra, Form, Item, Mapping, Route, Site, Value};
use crate::syntax::lines::{Line, clause, code, fixed, indented, omp};

impl<'a> Lowerer<'_, 'a> {
    /// The lines for mappings of one form.
    pub(super) fn routed(
        &mut self,
        site: &Site<'a>,
        mappings: &[&Mapping],
        direction: Direction,
        guard: Option<&Value>,
    ) -> Vec<Line> {
        let Some(Mapping { form, .. }) = mappings.first() else { return Vec::new() };
        let lines = match form.route {
            Route::AttachingCalls if direction == Direction::Enter => self.attaching(site, mappings),
            Route::AttachingCalls | Route::Calls if mappings.iter().all(|it| it.splits.is_empty()) => {
                let detach = |it| self.attachment_count(it, direction).filter(|_| form.route == Route::AttachingCalls);
                mappings.iter().flat_map(|it| detach(it).into_iter().chain(self.calls(it, direction))).collect()
            }
            _ => {
                let route = if form.route.is_by_calls() { Route::Calls } else { Route::Clause };
                let bare = |it: &&Mapping| Mapping { form: Form { route, ..Form::default() }, ..Mapping::clone(it) };
                let mut bare = Vec::from_iter(mappings.iter().map(bare));
                let renamed = bare.iter_mut().filter(|_| form.is_renamed);
                let names = Vec::from_iter(renamed.map(|it| self.rename(site, it, "")));
                let (plain, others): (Vec<&Mapping>, Vec<&Mapping>) = bare.iter().partition(|it| it.is_plain());
                let mut lines =
                    Vec::from_iter(self.transfers(&plain, direction, None).into_iter().map(Line::Directive));
                lines.extend(others.into_iter().flat_map(|it| self.walk(site, it, direction, None)));
                self.associated(&names, lines)
            }
        };
        let in_case = |test: &String| match test.split_once('(') {
            Some((inquiry, rest)) => format!("{}({rest}", self.case.apply(inquiry)),
            None => test.clone(),
        };
        let tests = guard.map(|it| it.text.clone()).into_iter().chain(form.tests.iter().map(in_case));
        tests.rev().fold(lines, |lines, test| self.only_if(&test, lines))
    }

    /// Mapping a member attaches it. The calls take a reference that outlasts the map, and holds nothing of the parent.
    fn attaching(&mut self, site: &Site<'a>, mappings: &[&Mapping]) -> Vec<Line> {
        let (mut before, mut clauses, mut inside) = (Vec::new(), Vec::new(), Vec::new());
        for &mapping in mappings {
            if mapping.form.renews_bounds {
                before.extend(self.renewed_bounds(site, &mapping.item));
            }
            if let Some(kernel) = self.attaching_kernel(site, &mapping.item) {
                before.extend([self.calls(mapping, Direction::Enter), kernel].concat());
                before.extend(self.attachment_count(mapping, Direction::Enter));
                continue;
            }
            let item = Item { clause: None, ..mapping.item.clone() };
            let always = mapping.always || mapping.extra == Some(Extra::AlwaysIn);
            self.add_map(&mut clauses, &Mapping { always, ..Mapping::new(item, mapping.motion) });
            let reference = Mapping { extra: mapping.extra, ..Mapping::new(mapping.item.clone(), Motion::Allocate) };
            let place = if mapping.extra == Some(Extra::Zero) { &mut before } else { &mut inside };
            place.extend(self.calls(&reference, Direction::Enter));
            inside.extend(self.attachment_count(mapping, Direction::Enter));
        }
        if clauses.is_empty() {
            return before;
        }
        let region = omp(&[Leaf::TargetData], clauses);
        [before, vec![region.clone().line()], inside, vec![region.end().line()]].concat()
    }

    /// flang's data directives attach nothing that they reach through a declared variable or a shifted member.
    pub(super) fn attaching_kernel(&self, site: &Site<'a>, member: &Item) -> Option<Vec<Line>> {
        let is_hidden = self.facts.resident(&member.variable).is_some()
            || layout::has_shifted_member(self.facts, member, site.extent.start);
        let (names, text) = self
            .through_parent(site, member, true)
            .filter(|_| is_hidden && self.has_quirk(Quirk::MemberHoldsParent))?;
        let kernel = omp(&[Leaf::Target], vec![clause(ClauseKind::Map, &["alloc"], [text])]);
        Some(self.associated(&names, vec![kernel.clone().line(), kernel.end().line()]))
    }

    /// A member as that of an `associate` name for its parent, and the association. A plain variable needs none unless
    /// `is_always_named`.
    fn through_parent(&self, site: &Site<'a>, member: &Item, is_always_named: bool) -> Option<(Vec<String>, String)> {
        let (language, designator) = (self.facts.language, &member.designator);
        let last = designator.member_depth().checked_sub(1)?;
        let (parent, text) = (ir::spell(language, designator, last), ir::spell(language, designator, usize::MAX));
        let symbol = member.variable.symbol.as_ref();
        if last == 0 && !is_always_named && symbol.is_none_or(|it| !it.is_dynamic()) {
            return Some((Vec::new(), text));
        }
        let name = self.unused_name(&self.case.apply("parent"), site.extent);
        Some((vec![format!("{name} => {parent}")], text.replacen(&parent, &name, 1)))
    }

    /// While a member's data is not on the device, an update of it copies only its descriptor. It cannot go through
    /// the descriptors on the way to the parent.
    fn renewed_bounds(&self, site: &Site<'a>, member: &Item) -> Vec<Line> {
        let Some((names, text)) = self.through_parent(site, member, false) else { return Vec::new() };
        let test = format!("{}({})", self.case.apply(".not. acc_is_present"), member.text());
        let update = omp(&[Leaf::TargetUpdate], vec![fixed(ClauseKind::To, &text), fixed(ClauseKind::If, &test)]);
        self.associated(&names, vec![update.line()])
    }

    /// The calls that move one contiguous item.
    pub(super) fn calls(&self, mapping: &Mapping, direction: Direction) -> Vec<Line> {
        if mapping.extra == Some(Extra::Counted) {
            return vec![code(0, self.counted_call(mapping, direction))];
        }
        let is_always = |one_way: Extra| mapping.always || mapping.extra == Some(one_way);
        let routines: &[&str] = match (direction, mapping.motion) {
            (Direction::Update, Motion::In) => &["acc_update_device"],
            (Direction::Update, _) => &["acc_update_self"],
            (Direction::Enter, Motion::In) if is_always(Extra::AlwaysIn) => &["acc_create", "acc_update_device"],
            (Direction::Enter, Motion::In) => &["acc_copyin"],
            (Direction::Enter, _) if mapping.extra == Some(Extra::Zero) => &["accomp_create_zero"],
            (Direction::Enter, _) => &["acc_create"],
            (Direction::Exit, Motion::Out) if mapping.is_final => &["acc_copyout_finalize"],
            (Direction::Exit, Motion::Out) if is_always(Extra::AlwaysOut) => &["acc_update_self", "acc_delete"],
            (Direction::Exit, Motion::Out) => &["acc_copyout"],
            (Direction::Exit, _) if mapping.is_final => &["acc_delete_finalize"],
            (Direction::Exit, _) => &["acc_delete"],
        };
        let call =
            |routine| code(0, format!("{}({})", self.case.apply(&format!("call {routine}")), mapping.item.text()));
        routines.iter().map(call).collect()
    }

    /// `lines` in an `associate` construct, if there are any associations.
    pub(super) fn associated(&self, names: &[String], lines: Vec<Line>) -> Vec<Line> {
        match self.associate(names) {
            Some((start, end)) => [vec![start], indented(1, lines), vec![end]].concat(),
            None => lines,
        }
    }

    pub(super) fn only_if(&self, test: &str, lines: Vec<Line>) -> Vec<Line> {
        let start = format!("{} ({test})", self.case.apply("if"));
        match lines.as_slice() {
            [Line::Code { text, .. }] if text.starts_with(&self.case.apply("call ")) => {
                vec![code(0, format!("{start} {text}"))]
            }
            _ => {
                let start = code(0, format!("{start} {}", self.case.apply("then")));
                [vec![start], indented(1, lines), vec![code(0, self.case.apply("end if"))]].concat()
            }
        }
    }
}
