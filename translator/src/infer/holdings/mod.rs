//! What is on the device at a place: what the regions around it hold, and what the rest of the program may.
//!
//! `record` reads each file into the holds, links and calls of its procedures, and `search` follows an object through
//! those records. Both models are read alike, so a file tells the same before and after its translation.

mod directives;
mod files;
mod objects;
mod originals;
mod record;
mod search;
mod sections;
mod stack;
mod statements;

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use accomp_grammar::syntax::Designator;
use accomp_grammar::{Model, Span};
use accomp_host::facts::Facts;
use foldhash::HashMap;

use crate::ir::{Item, has_member};
use files::Sought;
use objects::Object;
pub use originals::{may_differ, stale_originals};
pub use sections::Section;
pub use stack::Holdings;

/// What the whole program says of some data at one place.
#[derive(Debug, Default)]
pub struct Presence {
    /// Each way in which it may be on the device there.
    pub holds: Vec<Hold>,
    /// Why there may be others.
    pub doubt: Option<Doubt>,
    /// Some chain of calls, all of which are known, gets there with nothing that holds it.
    pub is_absent_on_some_path: bool,
    /// Each chain of calls has something that holds it. An entry counts wherever it stands, unless it is seen to end.
    pub is_on_every_path: bool,
    /// Somewhere the program counts on finding it on the device, as `present` and `update` do.
    pub is_expected: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hold {
    /// That of its directive, unless it is a routine's or lasts for the whole run.
    pub model: Option<Model>,
    pub how: How,
    pub relation: Relation,
    /// It names a section, and so perhaps not all of the data. The data behind a C pointer is always one.
    pub is_section: bool,
    /// What its clause names, unless that is known to be a whole array or to cover what a call passes.
    pub section: Option<Arc<Section>>,
    /// Its clause names the very variable, and not another name for the data.
    pub is_direct: bool,
    /// Its directive has an `if` clause.
    pub is_conditional: bool,
    /// Where it stands, if that is in the procedure of the place.
    pub here: Option<usize>,
    /// The code that it covers, if it stands there and copies the data in.
    pub copied_for: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum How {
    /// A data or compute construct, or a procedure's `declare`, that is still open.
    Region,
    /// `enter data`, or a routine such as `acc_copyin`.
    Entry,
    /// A `declare` or `declare target` for the whole run.
    Declared,
    /// It is no host data: the pointer holds an address on the device.
    DeviceAddress,
}

/// What is held, as seen from what was asked about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Same,
    /// A structure that it is a member of. That does not hold what a pointer in it points to.
    Parent,
    Member,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    /// More of the program bears on it than is searched.
    TooFar,
    /// A C pointer is set by a function whose body is not in the project.
    Origin,
    /// It is a library's, or its procedure is called through a pointer.
    Callers,
}

impl Presence {
    /// Whether a hold was found for the data itself.
    pub fn is_found(&self) -> bool {
        self.holds.iter().any(|hold| hold.relation == Relation::Same)
    }

    /// Whether one was found for a structure around it.
    pub fn has_parent(&self) -> bool {
        self.holds.iter().any(|hold| hold.relation == Relation::Parent)
    }

    /// Nothing holds it, a part of it or its parent, and all that could is known.
    pub fn is_surely_absent(&self) -> bool {
        self.holds.is_empty() && self.doubt.is_none()
    }

    /// The sections that may be all that is held of it.
    pub fn sections(&self) -> impl Iterator<Item = &Section> {
        self.holds.iter().filter(|hold| hold.relation == Relation::Same).filter_map(|hold| hold.section.as_deref())
    }

    pub fn may_be(&self, how: How) -> bool {
        self.holds.iter().any(|hold| hold.how == how)
    }
}

/// Some objects, and the place at which they are asked about.
type Question = (Vec<Object>, usize);

#[derive(Default)]
struct Answers(RefCell<HashMap<Question, Rc<Presence>>>);

/// What may hold a designator's data just before the directive or statement at `offset`. Subscripts are ignored, and a
/// C pointer stands for what it points to. It may read other files, so ask only when the answer matters.
pub fn presence(facts: &Facts, designator: &Designator, offset: usize) -> Rc<Presence> {
    let question = (objects::of_designator(facts, designator, offset), offset);
    let answers = facts.summary(&[], Answers::default);
    let known = answers.0.borrow().get(&question).cloned();
    known.unwrap_or_else(|| {
        let symbol = facts.last_symbol(designator, offset).filter(|_| facts.language.is_fortran());
        let mut found =
            search::search(facts, &question.0, symbol.map_or(Sought::Anything, |it| Sought::of(&it)), offset);
        if facts.resident(&facts.variable(&designator.base.text, offset)).is_some() {
            let relation = if has_member(designator) { Relation::Parent } else { Relation::Same };
            let (is_section, section, is_conditional, here, copied_for) = Default::default();
            found.holds.push(Hold {
                model: None,
                how: How::Declared,
                relation,
                is_section,
                section,
                is_direct: true,
                is_conditional,
                here,
                copied_for,
            });
            found.is_on_every_path |= relation == Relation::Same;
            found.is_absent_on_some_path &= relation != Relation::Same;
        }
        let found = Rc::new(found);
        answers.0.borrow_mut().insert(question, found.clone());
        found
    })
}

/// Whether some object of the class of `this` may be on the device.
pub fn may_hold_own_object(facts: &Facts, offset: usize) -> bool {
    let this = Item::implied(&facts.variable("this", offset));
    objects::any_of_its_class(facts, &this.designator, offset)
        .is_some_and(|object| search::search(facts, &[object], Sought::Anything, offset).is_found())
}
