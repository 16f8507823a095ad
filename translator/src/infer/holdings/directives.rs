//! Records what the directives of both models hold, and for how long.

use std::sync::Arc;

use accomp_grammar::scan::Placement;
use accomp_grammar::syntax::{Clause, ClauseKind, Designator, Leaf, Selector};
use accomp_grammar::{Model, Span};
use accomp_host::tree::symbols::{Symbol, Type};
use accomp_host::tree::{Jump, Stmt, StmtKind};
use foldhash::HashMap;

use super::objects::{Object, any_of_its_class, of_designator};
use super::record::{Event, Reader, Stay, Transfer};
use super::statements::since;
use super::{How, Section};
use crate::input::regions::{Construct, Located, Place, nest};
use crate::ir::has_member;

impl Reader<'_, '_> {
    pub fn directives(&mut self) {
        let in_code = self.facts.directives().into_iter().filter(|raw| raw.placement != Placement::Definition);
        let all: Vec<Located> = in_code.map(|raw| Located::parse(raw, self.facts.language)).collect();
        for model in [Model::Acc, Model::Omp] {
            let outermost = nest(self.facts, all.iter().filter(|it| it.raw.model == model));
            for construct in outermost.iter().flat_map(Construct::all) {
                construct.syntax().clauses.iter().for_each(|clause| self.clause(construct, clause));
            }
        }
        self.pair_transfers();
    }

    fn clause(&mut self, construct: &Construct, clause: &Clause) {
        use ClauseKind::*;
        let (syntax, position) = (construct.syntax(), construct.directive.position());
        let has = |leaves: &[Leaf]| leaves.iter().any(|&leaf| syntax.has(leaf));
        let extent = match self.facts.procedure_at(position.start) {
            Some(procedure) if has(&[Leaf::Declare]) => Span::new(position.end, procedure.span.end),
            None if has(&[Leaf::Declare]) => return,
            _ => Span::new(position.end, construct.extent.end.max(position.end)),
        };
        let is_update = has(&[Leaf::Update, Leaf::TargetUpdate]);
        let how = match clause.kind {
            Copy | Copyin | Copyout | Create | Present | NoCreate | Attach | Delete | DeviceResident | Map
                if clause.kind != Copyin || construct.directive.raw.model == Model::Acc =>
            {
                How::Region
            }
            Deviceptr | UseDevice | IsDevicePtr | HasDeviceAddr | UseDevicePtr | UseDeviceAddr => How::DeviceAddress,
            _ if is_update => How::Region,
            _ => return,
        };
        let offset = position.start;
        // OpenMP has `alloc` for both `present` and `create`.
        let finds = matches!(clause.kind, Present | NoCreate | UseDevice | UseDevicePtr | UseDeviceAddr);
        let moves_nothing = finds || clause.kind == Create || clause.has_modifier("alloc");
        let copies_in = matches!(clause.kind, Copy | Copyin | Map) && !moves_nothing && !clause.has_modifier("from");
        let is_exit = has(&[Leaf::ExitData, Leaf::TargetExitData]);
        for designator in clause.variables() {
            if how == How::Region && !finds && !is_exit && self.is_address_alone(designator, offset) {
                continue;
            }
            let section = (!is_update).then(|| Section::of(self.facts, designator, offset).map(Arc::new)).flatten();
            let is_conditional = syntax.clause(If).is_some();
            let model = Some(construct.directive.raw.model);
            let stay =
                Stay { model, how, offset, since: offset, extent: Some(extent), copies_in, is_conditional, section };
            for object in
                self.named(designator, offset).into_iter().chain(any_of_its_class(self.facts, designator, offset))
            {
                if is_update || moves_nothing {
                    self.note(object.clone(), Event::Expected);
                }
                if has(&[Leaf::EnterData, Leaf::TargetEnterData]) || is_exit && syntax.clause(If).is_none() {
                    self.transfers.push(Transfer { object, stay: stay.clone(), is_exit });
                } else if !is_update && !is_exit {
                    self.note(object, Event::Held(stay.clone()));
                }
            }
        }
    }

    /// Whether an item is a C pointer without a range, which says nothing of the data behind it.
    fn is_address_alone(&self, designator: &Designator, offset: usize) -> bool {
        let is_pointer = |it: Arc<Symbol>| matches!(it.ty, Type::Pointer(_)) && it.attributes.stated_length.is_none();
        !self.facts.language.is_fortran()
            && !designator.base.text.contains('*')
            && designator.text.text != "this"
            && !matches!(designator.selectors.last(), Some(Selector::Subscripts(_)))
            && self.facts.last_symbol(designator, offset).is_some_and(is_pointer)
    }

    fn named(&self, designator: &Designator, offset: usize) -> Vec<Object> {
        let (facts, objects) = (self.facts, of_designator(self.facts, designator, offset));
        let this = facts.variable(designator.base.text.trim_matches(['(', '*', ')']), offset);
        if this.is_this() && !has_member(designator) {
            let members = this.symbol.as_ref().and_then(|it| facts.members(&it.ty, offset)).unwrap_or_default();
            let inside = members.iter().filter(|it| !matches!(it.ty, Type::Pointer(_)));
            let objects = &objects;
            return inside
                .flat_map(|member| objects.iter().map(|it| it.clone().with_member(&member.name.text)))
                .collect();
        }
        let is_part = designator.selectors.iter().any(|it| matches!(it, Selector::Subscripts(_)));
        objects.into_iter().map(|it| Object { is_part: it.is_part || is_part, ..it }).collect()
    }

    /// An entry ends at the exit that matches it in the same list of statements. A data region may be translated to
    /// such a pair, and then still holds as much.
    fn pair_transfers(&mut self) {
        let (facts, mut transfers) = (self.facts, std::mem::take(&mut self.transfers));
        // In a half-done port, each model ends its own entries.
        let has = |model| transfers.iter().any(|it| it.stay.model == Some(model));
        let is_twinned = has(Model::Acc) && has(Model::Omp);
        transfers.sort_by_key(|it| it.stay.offset);
        let (mut open, mut ends) = (HashMap::<_, Vec<(usize, Place)>>::default(), vec![None; transfers.len()]);
        for (number, Transfer { object, stay: Stay { model, offset, .. }, is_exit }) in transfers.iter().enumerate() {
            let Some(place) = Place::of(facts, Span::at(*offset)) else { continue };
            let entries =
                open.entry((&object.root, &object.members, place.body.span, is_twinned.then_some(*model))).or_default();
            if !is_exit {
                entries.push((number, place));
            } else if let Some((entry, start)) = entries.pop()
                && !start.until(place).is_none_or(may_be_left)
            {
                ends[entry] = Some(*offset + 1);
            }
        }
        for (Transfer { object, stay, .. }, end) in transfers.into_iter().zip(ends).filter(|(it, _)| !it.is_exit) {
            let extent = end.map(|end| Span::new(stay.offset + 1, end));
            self.note(object, Event::Held(Stay { how: How::Entry, since: since(facts, stay.offset), extent, ..stay }));
        }
    }
}

fn may_be_left(statements: &[Stmt]) -> bool {
    let mut has_jump = false;
    let mut look = |it: &Stmt| has_jump |= matches!(it.kind, StmtKind::Jump(Jump::Return(_) | Jump::Goto { .. }));
    statements.iter().for_each(|statement| statement.walk(&mut look));
    has_jump
}
