//! Records what the directives of both models hold, and for how long.

use accomp_grammar::scan::Placement;
use accomp_grammar::syntax::{Clause, ClauseKind, Leaf, Selector};
use accomp_grammar::{Model, Span};
use accomp_host::tree::symbols::Type;
use accomp_host::tree::{Jump, Stmt, StmtKind};
use foldhash::HashMap;

use super::How;
use super::objects::{Object, of_designator};
use super::record::{Event, Reader, Transfer};
use super::statements::since;
use crate::input::regions::{Construct, Located, Place, nest};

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
        for object in self.named(clause, offset) {
            // OpenMP has `alloc` for both `present` and `create`.
            let moves_nothing =
                matches!(clause.kind, Present | Create | NoCreate | UseDevice | UseDevicePtr | UseDeviceAddr)
                    || clause.has_modifier("alloc");
            if is_update || moves_nothing {
                self.note(object.clone(), Event::Expected);
            }
            if has(&[Leaf::EnterData, Leaf::TargetEnterData]) {
                self.transfers.push(Transfer { object, offset, is_exit: false });
            } else if has(&[Leaf::ExitData, Leaf::TargetExitData]) {
                self.transfers.extend(syntax.clause(If).is_none().then_some(Transfer {
                    object,
                    offset,
                    is_exit: true,
                }));
            } else if !is_update {
                self.note(object, Event::Held { how, offset, since: offset, extent: Some(extent) });
            }
        }
    }

    fn named(&self, clause: &Clause, offset: usize) -> Vec<Object> {
        let (facts, mut named) = (self.facts, Vec::new());
        for designator in clause.variables() {
            let is_part = designator.selectors.iter().any(|it| matches!(it, Selector::Subscripts(_)));
            let objects = of_designator(facts, designator, offset);
            let is_this =
                designator.base.text.trim_matches(['(', '*', ')']) == "this" && !crate::ir::has_member(designator);
            match facts.variable("this", offset).symbol.as_ref().filter(|_| is_this) {
                Some(this) => {
                    let members = facts.members(&this.ty, offset).unwrap_or_default();
                    for member in members.iter().filter(|it| !matches!(it.ty, Type::Pointer(_))) {
                        named.extend(objects.iter().map(|it| it.clone().with_member(&member.name.text)));
                    }
                }
                None => named.extend(objects.into_iter().map(|it| Object { is_part: it.is_part || is_part, ..it })),
            }
        }
        named
    }

    /// An entry ends at the exit that matches it in the same list of statements. A data region may be translated to
    /// such a pair, and then still holds as much.
    fn pair_transfers(&mut self) {
        let (facts, mut transfers) = (self.facts, std::mem::take(&mut self.transfers));
        transfers.sort_by_key(|it| it.offset);
        let (mut open, mut ends) = (HashMap::<_, Vec<(usize, Place)>>::default(), vec![None; transfers.len()]);
        for (number, Transfer { object, offset, is_exit }) in transfers.iter().enumerate() {
            let Some(place) = Place::of(facts, Span::at(*offset)) else { continue };
            let entries = open.entry((&object.root, &object.members, place.body.span)).or_default();
            if !is_exit {
                entries.push((number, place));
            } else if let Some((entry, start)) = entries.pop()
                && !start.until(place).is_none_or(may_be_left)
            {
                ends[entry] = Some(*offset + 1);
            }
        }
        for (Transfer { object, offset, .. }, end) in transfers.into_iter().zip(ends).filter(|(it, _)| !it.is_exit) {
            let extent = end.map(|end| Span::new(offset + 1, end));
            self.note(object, Event::Held { how: How::Entry, offset, since: since(facts, offset), extent });
        }
    }
}

fn may_be_left(statements: &[Stmt]) -> bool {
    let mut has_jump = false;
    let mut look = |it: &Stmt| has_jump |= matches!(it.kind, StmtKind::Jump(Jump::Return(_) | Jump::Goto { .. }));
    statements.iter().for_each(|statement| statement.walk(&mut look));
    has_jump
}
