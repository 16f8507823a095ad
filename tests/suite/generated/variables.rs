//! The variables of a case: where each lives, how it is stored and how callees get at it.

use super::dice::Dice;
use super::model::{Dialect, Expr, Name};
use crate::programs::compilers::Frontend;

/// These always have a value, which ends up in the checksum.
pub const SCALARS: [Name; 3] = ["s1", "s2", "s3"];
pub const TEMPORARIES: [Name; 4] = ["t1", "t2", "t3", "t4"];
/// For `private` clauses.
pub const WORK_ARRAYS: [Variable; 2] = [Variable::work("w1"), Variable::work("w2")];
/// What a reduction of another type than `int` reduces into.
pub const TOTAL: Name = "r";
/// What holds the members.
pub const OBJECT: Name = "o";

pub struct Variables {
    /// With those of rank 0 that the models treat as they do arrays: members, and Fortran's allocatables and pointers.
    pub arrays: Vec<Variable>,
    pub scalars: Vec<Variable>,
    /// The first of `TEMPORARIES`, which alone may have attributes.
    pub temporary: Variable,
    pub object: Object,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Variable {
    pub name: Name,
    pub rank: usize,
    pub home: Home,
    pub storage: Storage,
    pub passing: Passing,
    /// Its lower bounds in Fortran.
    pub origin: i32,
    /// Only `1..=n` is used, and data clauses name only that much of the slowest dimension.
    pub is_sectioned: bool,
    pub is_target: bool,
    pub is_in_namelist: bool,
    /// Set if code has to ask before it uses the array, which is otherwise null, unallocated or absent.
    pub exists: Option<bool>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Home {
    /// Each procedure has one of its own.
    Own,
    /// The main program has it, and passes it on.
    Passed,
    Global,
    /// A global that is always on the device.
    Declared,
    Member,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    Automatic,
    Static,
    /// A `restrict` pointer, or an allocatable.
    Allocated,
    Pointer,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Passing {
    /// A pointer, or an array of explicit shape.
    Plain,
    /// C's array syntax, or an array of assumed shape.
    Shaped,
    /// A C++ reference, or an allocatable or pointer dummy.
    Reference,
}

#[derive(Clone, Copy)]
pub struct Object {
    pub shape: Shape,
    pub access: ObjectAccess,
    /// It is on the device from the start to the end. Otherwise only its members ever go there.
    pub is_held: bool,
}

/// The way from the object to its members.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// `o.a`
    Flat,
    /// `o.inner.a`
    Nested,
    /// `o[1].a`
    Element,
    /// `o.inner->a`
    Linked,
}

/// How callees get at the object.
#[derive(Clone, Copy, PartialEq)]
pub enum ObjectAccess {
    Pointer,
    Reference,
    Global,
    /// They are its member functions.
    This,
}

impl Variable {
    const fn scalar(name: Name) -> Self {
        Self {
            name,
            rank: 0,
            home: Home::Own,
            storage: Storage::Automatic,
            passing: Passing::Plain,
            origin: 0,
            is_sectioned: false,
            is_target: false,
            is_in_namelist: false,
            exists: None,
        }
    }

    const fn work(name: Name) -> Self {
        Self { rank: 1, is_sectioned: true, ..Self::scalar(name) }
    }

    pub fn whole(self) -> Expr {
        Expr::Part(self, vec![])
    }

    pub fn is_dynamic(self) -> bool {
        matches!(self.storage, Storage::Allocated | Storage::Pointer)
    }

    pub fn is_global(self) -> bool {
        matches!(self.home, Home::Global | Home::Declared)
    }

    fn local(dice: &Dice, dialect: Dialect, name: Name) -> Self {
        let attribute = dice.pick([0, 0, 0, 0, 1, 2, 3]);
        Self {
            storage: if attribute == 1 { Storage::Static } else { Storage::Automatic },
            is_target: attribute == 2 && dialect.is_fortran(),
            // OpenMP does not let a variable of a namelist be private.
            is_in_namelist: attribute == 3 && dialect.is_fortran() && !dialect.is_omp(),
            ..Self::scalar(name)
        }
    }

    fn random_scalar(dice: &Dice, dialect: Dialect, name: Name) -> Self {
        let local = Self::local(dice, dialect, name);
        match dice.pick([Home::Own, Home::Own, Home::Own, Home::Passed, Home::Passed, Home::Global, Home::Declared]) {
            Home::Own => local,
            Home::Passed if dialect.frontend == Frontend::C => local,
            home => Self { home, is_target: local.is_target, ..Self::scalar(name) },
        }
    }

    fn random_array(dice: &Dice, dialect: Dialect, name: Name, rank: usize, has_members: bool) -> Self {
        use Storage::{Allocated, Automatic, Pointer, Static};
        let home = dice.pick([Home::Passed, Home::Passed, Home::Passed, Home::Passed, Home::Global, Home::Declared]);
        let home = if dice.chance(65) && has_members { Home::Member } else { home };
        let storage = match (home, dice.pick([Automatic, Static, Allocated, Allocated, Pointer])) {
            // Only OpenACC follows the allocations of a declared array.
            (Home::Declared, Allocated) if dialect.is_fortran() && !dialect.is_omp() => Allocated,
            (Home::Declared, _) | (Home::Global, Automatic) => Static,
            (Home::Member, Static) => Automatic,
            (_, storage) => storage,
        };
        let array = Self {
            rank,
            home,
            storage,
            origin: dice.pick([0, 0, 1, -2]),
            is_sectioned: dice.chance(20),
            is_target: dice.chance(35) && dialect.is_fortran() && storage != Pointer && home != Home::Member,
            ..Self::scalar(name)
        };
        array.passed_as(dice.pick([Passing::Plain, Passing::Shaped, Passing::Reference]), dialect)
    }

    fn passed_as(self, passing: Passing, dialect: Dialect) -> Self {
        let has_references = dialect.frontend == Frontend::Cpp || (dialect.is_fortran() && self.is_dynamic());
        Self {
            passing: if passing == Passing::Reference && !has_references { Passing::Plain } else { passing },
            ..self
        }
    }

    fn doubtful_array(dice: &Dice, dialect: Dialect) -> Self {
        let array = Self {
            rank: dice.pick([1, 1, 2]),
            home: dice.pick([Home::Passed, Home::Passed, Home::Global]),
            storage: if dialect.is_fortran() { Storage::Allocated } else { Storage::Pointer },
            exists: Some(!dice.chance(65)),
            ..Self::scalar("z")
        };
        array.passed_as(dice.pick([Passing::Plain, Passing::Shaped, Passing::Reference]), dialect)
    }

    fn boxed_scalar(dice: &Dice, dialect: Dialect, has_members: bool) -> Option<Self> {
        let (storage, home) =
            (dice.pick([Storage::Allocated, Storage::Pointer]), dice.pick([Home::Passed, Home::Global]));
        match has_members {
            true => Some(Self { home: Home::Member, ..Self::scalar("e") }),
            false => {
                dialect.is_fortran().then_some(Self { home, storage, passing: Passing::Reference, ..Self::scalar("e") })
            }
        }
    }
}

impl Object {
    fn random(dice: &Dice, dialect: Dialect) -> Self {
        use ObjectAccess::{Global, Pointer, Reference, This};
        let is_held = !dice.chance(20);
        let shape = match dice.pick([Shape::Flat, Shape::Flat, Shape::Nested, Shape::Element, Shape::Linked]) {
            Shape::Element | Shape::Linked if !is_held => Shape::Flat,
            shape => shape,
        };
        let access = match dice.pick([Pointer, Global, Reference, This, This]) {
            This if dialect.frontend == Frontend::Cpp && shape == Shape::Flat && is_held => This,
            Reference | This if dialect.frontend == Frontend::Cpp && shape != Shape::Element => Reference,
            Global => Global,
            _ => Pointer,
        };
        Self { shape, access, is_held }
    }
}

impl Variables {
    pub fn random(dice: &Dice, dialect: Dialect) -> Self {
        let (has_members, object) = (dice.chance(30), dice.part(|| Object::random(dice, dialect)));
        let ranks = [("a", 1), ("b", dice.pick([1, 2])), ("c", dice.pick([2, 2, 3]))];
        let array = |(name, rank)| dice.part(|| Variable::random_array(dice, dialect, name, rank, has_members));
        let mut arrays = ranks.map(array).to_vec();
        if dice.chance(12) {
            // These two can be swapped.
            arrays[1] = Variable { home: Home::Passed, storage: Storage::Pointer, is_target: false, ..arrays[1] };
            arrays[0] = Variable { name: "a", ..arrays[1] };
        }
        arrays.extend(dice.maybe(20, || Variable::doubtful_array(dice, dialect)));
        arrays.extend(dice.maybe(30, || Variable::boxed_scalar(dice, dialect, has_members)).flatten());
        if !object.is_held && dialect.is_omp() && !dialect.is_fortran() {
            // OpenMP does not say that a pointer member reaches its data where the structure is not mapped.
            arrays.iter_mut().filter(|it| it.home == Home::Member).for_each(|it| it.storage = Storage::Automatic);
        }
        let scalars = SCALARS.map(|name| dice.part(|| Variable::random_scalar(dice, dialect, name)));
        let temporary = dice.part(|| Variable::local(dice, dialect, TEMPORARIES[0]));
        Self { arrays, scalars: scalars.into_iter().chain([Variable::scalar(TOTAL)]).collect(), temporary, object }
    }

    /// Those whose values matter outside a loop.
    pub fn all(&self) -> impl Iterator<Item = Variable> {
        self.arrays.iter().chain(&self.scalars).copied()
    }

    pub fn get(&self, name: Name) -> Option<Variable> {
        self.all().find(|variable| variable.name == name)
    }

    pub fn array(&self, name: Name) -> Option<Variable> {
        self.arrays.iter().copied().find(|array| array.name == name)
    }

    /// A member of an object that is not on the device.
    pub fn is_loose(&self, variable: Variable) -> bool {
        variable.home == Home::Member && !self.object.is_held
    }
}
