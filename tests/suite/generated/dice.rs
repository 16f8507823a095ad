//! Random choices that follow from a seed, and that can be taken back one by one to make a case smaller.
//!
//! Each part of a case has its own stream of choices, so that a change in one part leaves the others much as they were.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use fastrand::Rng;

/// A place in a stream.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Choice {
    /// How many parts enclose it.
    depth: u32,
    key: u64,
}

pub struct Dice {
    next: Cell<Choice>,
    /// The choices that fall the plainest way.
    revoked: BTreeSet<Choice>,
    /// The choices that fell another way.
    made: RefCell<BTreeSet<Choice>>,
}

impl Dice {
    pub fn new(seed: u64, revoked: BTreeSet<Choice>) -> Self {
        Self { next: Cell::new(Choice { depth: 0, key: Rng::with_seed(seed).u64(..) }), revoked, made: <_>::default() }
    }

    pub fn into_choices(self) -> BTreeSet<Choice> {
        self.made.into_inner()
    }

    fn draw(&self) -> (Choice, Rng) {
        let choice = self.next.get();
        let mut random = Rng::with_seed(choice.key);
        self.next.set(Choice { key: random.u64(..), ..choice });
        (choice, random)
    }

    fn stands(&self, choice: Choice) -> bool {
        !self.revoked.contains(&choice) && {
            self.made.borrow_mut().insert(choice);
            true
        }
    }

    pub fn roll(&self, range: RangeInclusive<i32>) -> i32 {
        self.draw().1.i32(range)
    }

    pub fn any<T>(&self, items: impl IntoIterator<Item = T>) -> Option<T> {
        let (mut items, mut random) = (Vec::from_iter(items), self.draw().1);
        (!items.is_empty()).then(|| items.swap_remove(random.u32(..items.len() as u32) as usize))
    }

    /// False once it is revoked.
    pub fn chance(&self, percent: i32) -> bool {
        let (choice, mut random) = self.draw();
        random.i32(1..=100) <= percent && self.stands(choice)
    }

    /// The first item once it is revoked.
    pub fn pick<T, const COUNT: usize>(&self, items: [T; COUNT]) -> T {
        let (choice, mut random) = self.draw();
        let index = random.u32(..COUNT as u32) as usize;
        items.into_iter().nth(if index > 0 && self.stands(choice) { index } else { 0 }).unwrap()
    }

    /// Keeps each item with the same chance.
    pub fn some<T>(&self, percent: i32, items: impl IntoIterator<Item = T>) -> Vec<T> {
        items.into_iter().filter(|_| self.chance(percent)).collect()
    }

    /// The start of a new stream.
    pub fn fork(&self) -> Choice {
        let (choice, mut random) = self.draw();
        Choice { depth: choice.depth + 1, key: random.u64(..) }
    }

    pub fn within<T>(&self, stream: Choice, make: impl FnOnce() -> T) -> T {
        let outer = self.next.replace(stream);
        let made = make();
        self.next.set(outer);
        made
    }

    pub fn part<T>(&self, make: impl FnOnce() -> T) -> T {
        self.within(self.fork(), make)
    }

    /// A part that is made with some chance.
    pub fn maybe<T>(&self, percent: i32, make: impl FnOnce() -> T) -> Option<T> {
        let (is_made, stream) = (self.chance(percent), self.fork());
        is_made.then(|| self.within(stream, make))
    }
}
