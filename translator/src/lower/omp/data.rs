//! `target data`, `target enter data`, `target exit data` and `target update`.

use accomp_grammar::syntax::Leaf;
use accomp_host::analysis::jumps_out;
use accomp_mappings::profile::Quirk;
use accomp_mappings::{Code, Motion};
use foldhash::HashMap;

use super::Lowerer;
use super::pieces::Walk;
use super::saved::Saved;
use crate::base::diagnostic::Diagnostic;
use crate::ir::{DataRegion, Extra, Form, Gap, Mapping, Route, Site, Transfer, Value, members, path};
use crate::lower::clauses::condition;
use crate::syntax::lines::{Line, NewDirective, elsewhere, omp};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Enter,
    Exit,
    Update,
}

/// The lines that map the items which a construct's own clauses cannot.
#[derive(Default)]
struct Apart {
    before: Vec<Line>,
    /// What goes before each jump out of the construct.
    on_jump: Vec<Line>,
    after: Vec<Line>,
}

impl<'a> Lowerer<'_, 'a> {
    pub(super) fn data_region(&mut self, region: &DataRegion<'a>) {
        let (site, guard) = (&region.site, region.dispatch.condition.as_ref());
        // No jump may leave `target data`, so such a region is entered and left by hand.
        let jumps = jumps_out(site.statements);
        let stays = |mapping: &&Mapping| jumps.is_empty() && mapping.stays_on_construct(&region.mappings);
        let (stated, apart): (Vec<&Mapping>, Vec<&Mapping>) = region.mappings.iter().partition(stays);
        let order = self.order(site, &region.dispatch);
        let Apart { mut before, on_jump, mut after } = self.apart(site, &apart, guard, !jumps.is_empty());
        before.splice(..0, order.before);
        self.enclose(site, &mut before, &mut after);

        let mut clauses = condition(guard);
        self.check_attachments(&region.mappings);
        self.in_safe_order(stated.iter().copied()).iter().for_each(|it| self.add_checked_map(&mut clauses, it));
        before.extend((!stated.is_empty()).then(|| omp(&[Leaf::TargetData], clauses).in_place()));
        self.changes.open(site, before);
        self.nodes(&region.body);
        for jump in jumps.into_iter().filter(|_| !on_jump.is_empty()) {
            self.before_jump(jump, true, on_jump.clone());
        }
        let end = self.end(site, &[Leaf::TargetData], true).filter(|_| !stated.is_empty());
        self.changes.close(site, end.into_iter().chain(after).collect());
    }

    /// The lines before and after a construct that map the items which its own clauses cannot.
    pub(super) fn around(
        &mut self,
        site: &Site<'a>,
        mappings: &[&Mapping],
        guard: Option<&Value>,
    ) -> (Vec<Line>, Vec<Line>) {
        let Apart { before, after, .. } = self.apart(site, mappings, guard, false);
        (before, after)
    }

    fn apart(&mut self, site: &Site<'a>, mappings: &[&Mapping], guard: Option<&Value>, has_jumps: bool) -> Apart {
        let has_region = |mapping: &Mapping| mapping.form.route == Route::OwnRegion && !has_jumps;
        let moved = Vec::from_iter(mappings.iter().copied().filter(|it| it.allocates() || has_region(it)).cloned());
        if moved.is_empty() {
            return Apart::default();
        }
        let Saved { entering, leaving, guard, scope } = self.saved(site, moved, guard);
        let guard = guard.as_ref();
        let (in_region, entering): (Vec<Mapping>, Vec<Mapping>) = entering.into_iter().partition(has_region);
        let leaving = Vec::from_iter(leaving.into_iter().filter(|it| !has_region(it)));
        let mut clauses = Vec::new();
        in_region.iter().for_each(|mapping| self.add_map(&mut clauses, mapping));
        clauses.extend(condition(guard));
        let region = (!in_region.is_empty()).then(|| omp(&[Leaf::TargetData], clauses));
        let (start, end): (Vec<Line>, Vec<Line>) =
            region.into_iter().map(|it| (it.clone().line(), it.end().line())).unzip();
        let entries = self.half(site, &entering, Direction::Enter, guard);
        let exits = self.half(site, &leaving, Direction::Exit, guard);
        Apart {
            before: [scope.0, entries, elsewhere(start)].concat(),
            on_jump: exits.clone(),
            after: [end, exits, scope.1].concat(),
        }
    }

    /// What the mappings of a region do as it is entered, or as it is left.
    pub(super) fn half(
        &mut self,
        site: &Site<'a>,
        mappings: &[Mapping],
        direction: Direction,
        guard: Option<&Value>,
    ) -> Vec<Line> {
        let half = |mapping: &Mapping| {
            let motion = match direction {
                Direction::Exit if mapping.motion.copies_out() => Motion::Out,
                Direction::Exit => Motion::Release,
                _ if mapping.motion.copies_in() => Motion::In,
                _ => Motion::Allocate,
            };
            let route = if mapping.form.route == Route::OwnRegion { Route::Clause } else { mapping.form.route };
            Mapping { motion, form: Form { route, ..mapping.form.clone() }, ..mapping.clone() }
        };
        let halves: Vec<Mapping> = mappings.iter().map(half).collect();
        let (plain, others): (Vec<&Mapping>, Vec<&Mapping>) = halves.iter().partition(|it| it.is_plain());
        let whole = self.transfers(&plain, direction, guard);
        self.in_order(site, whole, &others, direction, guard)
    }

    /// Rows and attachments hang on a structure, which enters before them and leaves after them.
    fn in_order(
        &mut self,
        site: &Site<'a>,
        whole: Vec<NewDirective>,
        others: &[&Mapping],
        direction: Direction,
        guard: Option<&Value>,
    ) -> Vec<Line> {
        let mut parts: Vec<Vec<Line>> = vec![whole.into_iter().map(Line::Directive).collect()];
        let depth = |mapping: &Mapping| members(&mapping.item.designator).count();
        let mut others = others.to_vec();
        if others.iter().any(|it| it.form.route.is_by_calls()) {
            others.sort_by_key(|it| (depth(it), it.extra == Some(Extra::Attachment)));
        }
        let shares_lines = |one: &&Mapping, next: &&Mapping| {
            one.form != Form::default()
                && (one.form.route, one.form.is_renamed) == (next.form.route, next.form.is_renamed)
                && one.form.tests == next.form.tests
                && depth(one) == depth(next)
        };
        for alike in others.chunk_by(shares_lines) {
            parts.push(match alike {
                [only] if only.form == Form::default() => self.walk(site, only, direction, guard),
                _ => self.routed(site, alike, direction, guard),
            });
        }
        if direction == Direction::Exit {
            parts.reverse();
        }
        parts.concat()
    }

    pub(super) fn transfer(&mut self, transfer: &Transfer<'a>, direction: Direction) {
        let condition = transfer.dispatch.condition.as_ref();
        let is_named = |it: &Mapping| {
            direction == Direction::Update
                && transfer.dispatch.queue.is_none()
                && self.section_to_name(&it.item.designator).is_some()
        };
        let (plain, in_pieces): (Vec<&Mapping>, Vec<&Mapping>) =
            transfer.mappings.iter().partition(|it| it.is_plain() && !is_named(it));
        let mut directives = self.transfers(&plain, direction, condition);
        match direction {
            Direction::Enter => self.check_attachments(&transfer.mappings),
            Direction::Update => self.check_presence(transfer, &mut directives),
            Direction::Exit => {}
        }
        // After a `finalize`'s copy, the exit itself is the source directive's counterpart.
        let leaf = direction.leaf();
        let order = self.order(&transfer.site, &transfer.dispatch);
        if let Some(counterpart) = directives.iter_mut().find(|directive| directive.leaves == [leaf]) {
            counterpart.inherits_layout = true;
            counterpart.clauses.extend(order.clauses);
        }
        let moves = self.in_order(&transfer.site, directives, &in_pieces, direction, condition);
        let lines = self.as_one_statement(&transfer.site, [order.before, moves, order.after].concat());
        self.changes.open(&transfer.site, lines);
    }

    /// The directives that move contiguous items. One directive may name an array only once.
    pub(super) fn transfers(
        &self,
        mappings: &[&Mapping],
        direction: Direction,
        guard: Option<&Value>,
    ) -> Vec<NewDirective> {
        // `from` copies only as the last reference goes, and `delete` never copies.
        let copied_first: Vec<Mapping> = mappings
            .iter()
            .filter(|mapping| (mapping.is_final && mapping.motion.copies_out()) || mapping.needs_update())
            .map(|mapping| Mapping::new(mapping.item.clone(), mapping.motion))
            .collect();
        let mut directives = match copied_first.as_slice() {
            [] => Vec::new(),
            copied => self.transfers(&copied.iter().collect::<Vec<_>>(), Direction::Update, guard),
        };
        let first = directives.len();
        let mut times_named: HashMap<String, usize> = HashMap::default();
        for mapping in mappings {
            let name =
                match mapping.item.is_in_element() && !self.is_fortran() && self.has_quirk(Quirk::MemberOfElement) {
                    true => mapping.item.variable.key.clone(),
                    false => path(self.facts.language, &mapping.item.designator),
                };
            let times = times_named.entry(name).or_default();
            if first + *times == directives.len() {
                directives.push(omp(&[direction.leaf()], Vec::new()));
            }
            let clauses = &mut directives[first + *times].clauses;
            let update = mapping.motion.omp_update().filter(|_| direction == Direction::Update);
            match update.and_then(|name| name.parse().ok()) {
                Some(kind) => self.add_data(clauses, kind, &[], &mapping.item),
                None if mapping.needs_update() => {
                    self.add_map(clauses, &Mapping { always: false, ..(*mapping).clone() })
                }
                None => self.add_map(clauses, mapping),
            }
            *times += 1;
        }
        for directive in &mut directives[first..] {
            directive.clauses.extend(condition(guard));
        }
        directives
    }

    pub(super) fn walk(
        &mut self,
        site: &Site<'a>,
        mapping: &Mapping,
        direction: Direction,
        guard: Option<&Value>,
    ) -> Vec<Line> {
        if let Some(call) = self.support_call(site, mapping, direction, guard) {
            return call;
        }
        if direction != Direction::Exit
            && !mapping.splits.is_empty()
            && mapping.splits.iter().all(|split| split.gap != Gap::PossibleStride)
        {
            let message =
                format!("`{}` is not one block of memory, so a loop moves it piece by piece", mapping.item.text());
            self.diagnostics.push(Diagnostic::new(Code::Piecewise, mapping.item.designator.text.span, message));
        }
        Walk { lowerer: self, offset: site.extent.start, mapping, direction, guard }.lines()
    }
}

impl Direction {
    fn leaf(self) -> Leaf {
        match self {
            Self::Enter => Leaf::TargetEnterData,
            Self::Exit => Leaf::TargetExitData,
            Self::Update => Leaf::TargetUpdate,
        }
    }
}
