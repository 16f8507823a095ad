//! Data on the device, and its movements.

use accomp_mappings::Motion;

use super::{Dispatch, Item, Node, Site, Step, has_member};

/// What happens to an item's device copy.
#[derive(Clone, Debug)]
pub struct Mapping {
    pub item: Item,
    pub motion: Motion,
    /// The copy is made even if the item is present before or stays present after.
    pub always: bool,
    /// The copy that `always` asks for takes an update of its own.
    pub updates_apart: bool,
    /// On leaving, every reference is dropped, not only one.
    pub is_final: bool,
    /// The ranges that have to be walked because the item is not one block of memory, outermost first.
    pub splits: Vec<Split>,
    pub extra: Option<Extra>,
    /// The tests and loops that lead to the item, whose subscripts may use the loops' indices.
    pub steps: Vec<Step>,
    pub form: Form,
    /// Its section has no elements where the argument is absent, so it needs no test.
    pub is_empty_if_absent: bool,
}

/// How `adapt` wants a mapping written, where a clause would not do what it means.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Form {
    pub route: Route,
    /// The item goes under a name of its own, which has no descriptor and keeps its storage.
    pub is_renamed: bool,
    /// The device's copy of the member's descriptor may still have the bounds of an earlier allocation.
    pub renews_bounds: bool,
    /// The item exists only if these hold. Each may be tested only if those before it do.
    pub tests: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Route {
    #[default]
    Clause,
    /// A data region of its own, around the construct.
    OwnRegion,
    /// An entry before the construct, and an exit after it.
    AroundRegion,
    /// The support file's routines, which move only the item's own bytes.
    Calls,
    /// Those routines, and a passing map that attaches the item to its pointer.
    AttachingCalls,
}

impl Route {
    pub fn is_by_calls(self) -> bool {
        matches!(self, Self::Calls | Self::AttachingCalls)
    }
}

/// What a mapping does that no map type says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extra {
    /// Storage that it allocates is set to zero.
    Zero,
    /// Nothing is mapped. The device copy of a pointer is pointed at its target's, and back on leaving.
    Attachment,
    /// The reference that it takes or drops is listed in the support file, apart from those of constructs.
    Counted,
    /// It copies in even if the item is present before.
    AlwaysIn,
    /// It copies out even if the item stays present after.
    AlwaysOut,
}

/// A range in a designator whose elements lie apart.
#[derive(Clone, Copy, Debug)]
pub struct Split {
    pub selector: usize,
    pub subscript: usize,
    pub gap: Gap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gap {
    /// Each element holds a pointer to the rest, as in `A[0:m][0:n]` on a `double **`.
    Pointer,
    /// The rest of the section leaves a part of each element out.
    Stride,
    /// It does so unless its bounds, known only at run time, are those of the array.
    PossibleStride,
}

impl Mapping {
    pub fn new(item: Item, motion: Motion) -> Self {
        Self {
            item,
            motion,
            always: false,
            updates_apart: false,
            is_final: false,
            splits: Vec::new(),
            extra: None,
            steps: Vec::new(),
            form: Form::default(),
            is_empty_if_absent: false,
        }
    }

    /// A copy to the device, which comes back if it may be written there.
    pub fn copy(item: Item, is_written: bool) -> Self {
        Self::new(item, if is_written { Motion::InOut } else { Motion::In })
    }

    /// Whether one item of one clause can say it.
    pub fn is_plain(&self) -> bool {
        self.splits.is_empty() && self.extra.is_none() && self.form == Form::default()
    }

    /// The copies that `always` asks for, as mappings of their own.
    pub fn refreshes(&self) -> impl Iterator<Item = Self> {
        let ways = [(Extra::AlwaysIn, self.motion.copies_in()), (Extra::AlwaysOut, self.motion.copies_out())];
        let refresh = |(way, _)| Self { motion: Motion::IfPresent, extra: Some(way), always: false, ..self.clone() };
        ways.into_iter().filter(|it| self.always && it.1).map(refresh)
    }

    pub fn needs_update(&self) -> bool {
        self.updates_apart && self.always && (self.motion.copies_in() || self.motion.copies_out())
    }

    /// Whether a construct's own clause can say it. What hangs on a structure enters before the construct, so then the
    /// structure has to as well.
    pub fn stays_on_construct(&self, all: &[Self]) -> bool {
        let is_parent = |it: &Self| it.form.route == Route::Calls && !has_member(&it.item.designator);
        let is_unrelated = |it: &Self| {
            it.extra != Some(Extra::Attachment) && (it.item.variable != self.item.variable || is_parent(it))
        };
        self.is_plain() && !self.needs_update() && all.iter().all(|other| other.is_plain() || is_unrelated(other))
    }

    /// Whether it may put its item on the device.
    pub fn allocates(&self) -> bool {
        !matches!(self.motion, Motion::Present | Motion::IfPresent)
    }
}

/// Data that is on the device while a block of host code runs.
#[derive(Debug)]
pub struct DataRegion<'a> {
    pub site: Site<'a>,
    pub dispatch: Dispatch,
    pub mappings: Vec<Mapping>,
    pub body: Vec<Node<'a>>,
}

/// Data that enters, leaves or is refreshed at one point.
#[derive(Debug)]
pub struct Transfer<'a> {
    pub site: Site<'a>,
    pub dispatch: Dispatch,
    pub mappings: Vec<Mapping>,
    /// An update of something that is not on the device is no error.
    pub skips_absent: bool,
}

/// Host code in which some names stand for their device copies.
#[derive(Debug)]
pub struct DeviceView<'a> {
    pub site: Site<'a>,
    pub dispatch: Dispatch,
    pub items: Vec<Item>,
    pub body: Vec<Node<'a>>,
}
