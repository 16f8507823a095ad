//! Follows an object through assignments and calls, up to the callers and down into helpers, to all that may hold it.
//!
//! What goes down into a procedure comes back only to the same call, so a helper does not mix its callers' data.

use std::collections::VecDeque;
use std::rc::Rc;

use accomp_grammar::Span;
use accomp_host::facts::Facts;
use foldhash::{HashMap, HashSet};

use super::files::{File, Files, OWN, Sought};
use super::objects::{ANY_MEMBER, Object, Root};
use super::record::{Event, Record, Slot, Stay};
use super::{Doubt, Hold, How, Presence, Relation};

/// Of one search. They keep the time for a file linear in its size, and end a walk along a linked list.
const MAX_STEPS: usize = 4000;
const MAX_FILES: usize = 32;
const MAX_MEMBERS: usize = 6;

/// In a larger project, following each argument into each callee would parse most of the files.
const MAX_FILES_READ_FREELY: usize = 100;

/// A place in a file.
type Point = (File, usize);

/// An object that may be the data in question.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Lead {
    file: File,
    /// `is_part` if it is only a part of that data.
    object: Object,
    is_member: bool,
    /// The place in question, or the call that leads there.
    stop: Point,
    /// It was reached through a global, so any procedure may know it by this name.
    is_shared: bool,
}

/// The calls that were gone down into, innermost first.
struct Descent {
    call: (File, usize),
    outer: Option<Rc<Descent>>,
}

/// What was found at a stop.
#[derive(Default)]
struct Stop {
    is_held: bool,
    is_in_doubt: bool,
    /// It has no data of its own: it is null, or is what the callers pass.
    is_empty: bool,
    callers: Vec<Point>,
}

struct Search<'f, 'a> {
    files: Files<'f, 'a>,
    procedure: Option<Span>,
    start: Point,
    asked: &'f [Object],
    pending: VecDeque<(Lead, Option<Rc<Descent>>)>,
    seen: HashSet<(Lead, Option<(File, usize)>)>,
    stops: HashMap<Point, Stop>,
    /// Every call that may be under way at the place in question. The inner None is for calls that are not all known.
    calls_above: Option<Option<Vec<Point>>>,
    found: Presence,
}

pub fn search(facts: &Facts, objects: &[Object], sought: Sought, offset: usize) -> Presence {
    if facts.index().0.number_of_files() <= MAX_FILES_READ_FREELY {
        let found = search_for(facts, objects, Sought::Anything, offset);
        // A size or a bound is passed to most procedures, and hardly any of them can leave it on the device.
        let needs_narrowing = sought == Sought::Scalar && found.doubt == Some(Doubt::TooFar) && found.holds.is_empty();
        if !needs_narrowing {
            return found;
        }
    }
    search_for(facts, objects, sought, offset)
}

fn search_for(facts: &Facts, objects: &[Object], sought: Sought, offset: usize) -> Presence {
    let (files, start) = (Files::new(facts, sought), (OWN, offset));
    let procedure = facts.procedure_at(offset).map(|it| it.span);
    let (pending, seen, stops, calls_above, found) = Default::default();
    let mut search = Search { files, procedure, start, asked: objects, pending, seen, stops, calls_above, found };
    for object in objects {
        let object = Object { is_part: false, ..object.clone() };
        search.add(Lead { file: OWN, object, is_member: false, stop: start, is_shared: false }, None);
    }
    let (mut steps, mut visited) = (0, HashSet::default());
    while let Some((lead, descent)) = search.pending.pop_front() {
        visited.insert(lead.file);
        if steps > MAX_STEPS || visited.len() > MAX_FILES {
            search.doubt(lead.stop, Doubt::TooFar);
            continue;
        }
        steps += search.follow(&lead, descent.as_ref());
    }
    search.found.is_absent_on_some_path = search.has_path_to(|stop| !stop.is_in_doubt && !stop.is_empty);
    search.found.is_on_every_path = search.found.is_found() && !search.has_path_to(|it| it.is_in_doubt || !it.is_empty);
    search.found
}

impl Search<'_, '_> {
    fn add(&mut self, lead: Lead, descent: Option<Rc<Descent>>) {
        if lead.object.members.len() > MAX_MEMBERS {
            return;
        }
        let Root::Shared(key, _) = &lead.object.root else {
            if self.seen.insert((lead.clone(), descent.as_ref().map(|it| it.call))) {
                self.pending.push_back((lead, descent));
            }
            return;
        };
        let in_file = |file| Lead { file, is_shared: true, ..lead.clone() };
        if !self.seen.insert((in_file(OWN), None)) {
            return;
        }
        if !self.files.has_main_program() {
            self.doubt(lead.stop, Doubt::Callers);
        }
        let mut all = vec![OWN, lead.file];
        match self.files.that_share(key) {
            Some(files) => all.extend(files),
            None => self.doubt(lead.stop, Doubt::TooFar),
        }
        let mut listed = HashSet::default();
        self.pending.extend(all.into_iter().filter(|&file| listed.insert(file)).map(|file| (in_file(file), None)));
    }

    fn doubt(&mut self, stop: Point, doubt: Doubt) {
        self.found.doubt = self.found.doubt.max(Some(doubt));
        self.stops.entry(stop).or_default().is_in_doubt = true;
    }

    /// Gives the number of steps that it took.
    fn follow(&mut self, lead: &Lead, descent: Option<&Rc<Descent>>) -> usize {
        if lead.object.root == Root::Unseen {
            self.doubt(lead.stop, Doubt::Callers);
        }
        let record = self.files.record(lead.file);
        let events = record.events.get(&lead.object.root).map_or(&[][..], Vec::as_slice);
        // A variable of the procedure around the stop starts anew in each call of it.
        let owner = if let Root::Local(at, _) = lead.object.root { record.procedure_at(at) } else { None };
        let is_at_stop = lead.file == lead.stop.0 && descent.is_none() && !lead.is_shared;
        let is_own = is_at_stop && owner.map(|it| it.span) == record.procedure_at(lead.stop.1).map(|it| it.span);
        let is_fresh =
            is_own && !events.iter().any(|(_, event)| matches!(event, Event::Received { .. } | Event::Linked(_)));
        let is_ever_set = events.iter().any(|(object, event)| {
            matches!(event, Event::Linked(_) | Event::Passed { is_set: true, .. })
                && relation(&lead.object.members, &object.members).is_some()
        });
        for (object, event) in events {
            let Some(relation) = relation(&lead.object.members, &object.members) else { continue };
            let is_member = lead.is_member || relation == Relation::Member;
            let rest = lead.object.members.get(object.members.len()..).unwrap_or_default();
            let is_part = lead.object.is_part || object.is_part;
            let renamed = |file: File, other: &Object| {
                let object = rest.iter().fold(Object { is_part, ..other.clone() }, |it, key| it.with_member(key));
                Lead { file, object, is_member, ..lead.clone() }
            };
            match event {
                &Event::Held(Stay { model, how, offset, since, extent, copies_in, is_conditional, ref section }) => {
                    let is_in_force = match extent {
                        Some(extent) => {
                            lead.file == lead.stop.0 && extent.holds(lead.stop.1)
                                || !is_own && (lead.is_shared || is_at_stop) && self.may_be_under_way(lead.file, extent)
                        }
                        None => !is_fresh || since < lead.stop.1,
                    };
                    if is_in_force {
                        let relation = if is_member { Relation::Member } else { relation };
                        let is_here = lead.file == OWN && self.procedure.is_some_and(|it| it.holds(offset));
                        let here = (is_here && how != How::Declared).then_some(offset);
                        let is_direct =
                            self.asked.iter().any(|it| it.root == object.root) && (lead.file == OWN || lead.is_shared);
                        let section = section.clone().filter(|_| !lead.object.is_part);
                        let copied_for = extent.filter(|_| is_here && copies_in);
                        self.hold(
                            lead.stop,
                            Hold {
                                model,
                                how,
                                relation,
                                is_section: is_part,
                                section,
                                is_direct,
                                is_conditional,
                                here,
                                copied_for,
                            },
                        );
                    }
                }
                Event::Expected => self.found.is_expected |= !is_member && relation == Relation::Same,
                Event::Emptied => self.stops.entry(lead.stop).or_default().is_empty |= is_at_stop && !is_ever_set,
                Event::Linked(other) => self.add(renamed(lead.file, other), descent.cloned()),
                Event::Passed { call, .. } if is_fresh && record.calls[*call].since > lead.stop.1 => {}
                Event::Passed { call, slot, is_set } => {
                    let keys = record.calls[*call].keys.iter();
                    let callees: Vec<_> = keys.flat_map(|key| self.files.callees(lead.file, key).to_vec()).collect();
                    let may_be_set = !is_member && (*is_set || !rest.is_empty() && !self.files.is_fortran());
                    if callees.is_empty() && may_be_set && !record.calls[*call].is_standard {
                        self.doubt(lead.stop, Doubt::Origin);
                    }
                    for (file, position) in callees {
                        if let Some(root) = self.files.record(file).procedures[position].receiver(slot) {
                            let inner = Descent { call: (lead.file, *call), outer: descent.cloned() };
                            self.add(renamed(file, &Object::whole(root)), Some(Rc::new(inner)));
                        }
                    }
                }
                Event::Received { procedure, slot } => {
                    self.go_up(lead, descent, (&record, *procedure, slot), &renamed);
                }
            }
        }
        events.len() + 1
    }

    fn hold(&mut self, stop: Point, hold: Hold) {
        self.stops.entry(stop).or_default().is_held |= hold.relation == Relation::Same;
        if !self.found.holds.contains(&hold) {
            self.found.holds.push(hold);
        }
    }

    /// From a parameter or a result to what the calls give for it.
    fn go_up(
        &mut self,
        lead: &Lead,
        descent: Option<&Rc<Descent>>,
        (record, procedure, slot): (&Record, usize, &Slot),
        renamed: &dyn Fn(File, &Object) -> Lead,
    ) {
        let procedure = &record.procedures[procedure];
        let calls = match descent {
            Some(descent) => vec![descent.call],
            // The caller gets the result only after the place in question.
            None if *slot == Slot::Result && !lead.is_shared => return,
            None => {
                let callers = self.files.callers(lead.file, procedure);
                self.stops.entry(lead.stop).or_default().is_empty |= !lead.is_shared;
                callers.doubt.into_iter().for_each(|doubt| self.doubt(lead.stop, doubt));
                callers.calls.clone()
            }
        };
        let keyword = if let Slot::Position(number) = slot { procedure.parameters.get(*number) } else { None };
        let is_it = |it: &Slot| it == slot || matches!(it, Slot::Keyword(key) if Some(key) == keyword.map(|it| &it.0));
        for (file, position) in calls {
            let caller = self.files.record(file);
            let call = &caller.calls[position];
            for (_, argument) in call.arguments.iter().filter(|(slot, _)| is_it(slot)) {
                let mut next = renamed(file, argument);
                if descent.is_none() && !lead.is_shared {
                    next.stop = (file, call.offset);
                    self.stops.entry(lead.stop).or_default().callers.push(next.stop);
                }
                self.add(next, descent.and_then(|it| it.outer.clone()));
            }
        }
    }

    /// Whether a stretch of code may be running while the place in question is reached.
    fn may_be_under_way(&mut self, file: File, extent: Span) -> bool {
        let (files, start) = (&self.files, self.start);
        match self.calls_above.get_or_insert_with(|| calls_above(files, start)) {
            Some(calls) => calls.iter().any(|&(it, offset)| it == file && extent.holds(offset)),
            None => {
                let record = files.record(file);
                record.calls.iter().any(|call| extent.holds(call.offset))
            }
        }
    }

    /// Whether some chain of calls gets to a stop of some kind before anything holds the data.
    fn has_path_to(&self, is_one: fn(&Stop) -> bool) -> bool {
        let (mut pending, mut seen, plain) = (vec![self.start], HashSet::default(), Stop::default());
        while let Some(point) = pending.pop() {
            let stop = self.stops.get(&point).unwrap_or(&plain);
            if !stop.is_held {
                if is_one(stop) {
                    return true;
                }
                pending.extend(stop.callers.iter().filter(|&&it| seen.insert(it)));
            }
        }
        false
    }
}

/// A place, and all the calls that may lead to it. None if there may be others.
fn calls_above(files: &Files, start: Point) -> Option<Vec<Point>> {
    let (mut points, mut seen, mut next) = (vec![start], HashSet::default(), 0);
    while let Some(&(file, offset)) = points.get(next) {
        let record = files.record(file);
        let procedure = record.procedure_at(offset)?;
        if seen.insert((file, procedure.span.start)) {
            let callers = Some(files.callers(file, procedure));
            let callers = callers.filter(|it| it.doubt.is_none() && seen.len() <= MAX_FILES)?;
            points.extend(callers.calls.iter().map(|&(file, call)| (file, files.record(file).calls[call].offset)));
        }
        next += 1;
    }
    Some(points)
}

/// What the second list of members is to the first, if they share storage.
fn relation(asked: &[String], other: &[String]) -> Option<Relation> {
    let are_alike = |(one, other): (&String, &String)| one == other || one == ANY_MEMBER || other == ANY_MEMBER;
    asked.iter().zip(other).all(are_alike).then_some(match other.len().cmp(&asked.len()) {
        std::cmp::Ordering::Less => Relation::Parent,
        std::cmp::Ordering::Equal => Relation::Same,
        std::cmp::Ordering::Greater => Relation::Member,
    })
}
