//! A construct of the source, of its translation or of the hand-written port, in one form that can be compared.

use std::collections::BTreeSet;

use accomp_grammar::Span;
use accomp_grammar::syntax::Leaf;

use super::places::{Place, Places};
use crate::input::regions::{Construct, Located};
use crate::merge::keep::role::Role;
use crate::merge::rewrite::Region;
use crate::syntax::changes::Anchor;
use crate::syntax::lines::{Line, NewDirective, restated};

/// A line of a translation: the positions of its region, of its change there, and of itself in that.
pub type LineId = (usize, usize, usize);

#[derive(Clone)]
pub struct Entry<'a> {
    pub directive: NewDirective,
    pub place: Place,
    /// The directive that it is, or whose place it takes.
    pub located: Option<&'a Located>,
    pub line: Option<LineId>,
}

#[derive(Clone)]
pub struct Piece<'a> {
    /// None for a loop or an atomic operation outside of any kernel.
    pub role: Option<Role>,
    /// In source order, with the ends. A data region does not have those of the constructs inside it.
    pub entries: Vec<Entry<'a>>,
    pub from: Place,
    pub to: Place,
    pub extent: Span,
}

impl<'a> Entry<'a> {
    fn written(places: &Places, located: &'a Located) -> Self {
        Self {
            directive: restated(located),
            place: places.at(located.position().start),
            located: Some(located),
            line: None,
        }
    }

    pub fn has(&self, leaf: Leaf) -> bool {
        self.directive.leaves.contains(&leaf)
    }

    pub fn role(&self) -> Option<Role> {
        Role::of_parts(self.directive.model, &self.directive.leaves, self.directive.clauses.iter().map(|it| it.kind))
    }
}

impl<'a> Piece<'a> {
    pub fn written(places: &Places, construct: &Construct<'a>) -> Self {
        let role = Role::of_construct(construct.directive);
        let mut own = match governs_code(role) {
            true => Vec::from_iter(construct.directives()),
            false => [Some(construct.directive), construct.end].into_iter().flatten().collect(),
        };
        own.sort_by_key(|it| it.position());
        let extent = construct.extent;
        let last = places.at(extent.end.saturating_sub(1));
        let to = if construct.end.is_some() || construct.statements.is_empty() { last } else { places.at(extent.end) };
        let entries = own.into_iter().map(|it| Entry::written(places, it)).collect();
        Self { role, entries, from: places.at(extent.start), to, extent }
    }

    pub fn governs_code(&self) -> bool {
        governs_code(self.role)
    }

    pub fn openings(&self) -> impl Iterator<Item = &Entry<'a>> {
        self.entries.iter().filter(|it| !it.directive.is_end)
    }

    pub fn directives(&self) -> impl Iterator<Item = &'a Located> {
        self.entries.iter().filter_map(|it| it.located)
    }

    pub fn focus(&self) -> Span {
        self.directives().next().map_or(self.extent, Located::focus)
    }

    pub fn shares_code_with(&self, other: &Self) -> bool {
        self.from.code < other.to.code && other.from.code < self.to.code
    }
}

fn governs_code(role: Option<Role>) -> bool {
    matches!(role, None | Some(Role::Compute))
}

/// The constructs outside of any kernel, and the kernels, in source order. `is_own` tells those without a role that count.
pub fn outer<'c, 'a>(constructs: &'c [Construct<'a>], is_own: &impl Fn(&Construct) -> bool) -> Vec<&'c Construct<'a>> {
    let with_inner = |construct: &'c Construct<'a>| {
        let role = Role::of_construct(construct.directive);
        let counts = role.is_some() || is_own(construct);
        let inner = if counts && governs_code(role) { Vec::new() } else { outer(&construct.children, is_own) };
        counts.then_some(construct).into_iter().chain(inner)
    };
    constructs.iter().flat_map(with_inner).collect()
}

/// A construct of the source, and what its region wants written for it.
pub struct Unit<'c, 'a> {
    pub construct: &'c Construct<'a>,
    pub source: Piece<'a>,
    pub region: usize,
    pub changes: Vec<usize>,
    pub form: Form,
    /// The items of the data regions that its translation puts around its kernels.
    pub held: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Directives,
    /// The translation has statements too.
    Code,
    /// There is no translation.
    Refused,
}

impl<'c, 'a> Unit<'c, 'a> {
    /// `constructs` are the outer ones of a region.
    pub fn all(places: &Places, constructs: &[&'c Construct<'a>], index: usize, region: &Region<'a>) -> Vec<Self> {
        let unit = |&construct: &&'c Construct<'a>| Self {
            construct,
            source: Piece::written(places, construct),
            region: index,
            changes: Vec::new(),
            form: Form::Refused,
            held: Vec::new(),
        };
        let mut units = Vec::from_iter(constructs.iter().map(unit));
        let mut with_code = BTreeSet::new();
        for (number, change) in region.changes.list.iter().enumerate() {
            let span = change.anchor.span();
            let earlier = units.partition_point(|it| it.source.extent.start <= span.start);
            let owns = |it: &Self| match change.anchor {
                Anchor::Directive(own) => it.source.directives().any(|it| std::ptr::eq(it, own)),
                _ => it.source.extent.contains(span),
            };
            let Some(owner) = units[..earlier].iter().rposition(owns) else { continue };
            let is_beside = match change.anchor {
                Anchor::Directive(_) => true,
                Anchor::Before(_) | Anchor::After(_) => {
                    units[owner].source.governs_code() || span == units[owner].source.extent
                }
                Anchor::Statement(_) | Anchor::Expression(_) => false,
            };
            if !is_beside || !change.lines.iter().all(|it| matches!(it, Line::Directive(_))) {
                with_code.insert(owner);
            }
            let regions =
                change.lines.iter().filter(|it| matches!(it, Line::Directive(it) if it.leaves == [Leaf::TargetData]));
            units[owner].held.extend(regions.flat_map(Line::texts).map(str::to_owned));
            units[owner].changes.push(number);
        }
        for (number, unit) in units.iter_mut().enumerate().filter(|(_, it)| !it.changes.is_empty()) {
            unit.form = if with_code.contains(&number) { Form::Code } else { Form::Directives };
        }
        units
    }

    /// What twins are compared with. The kernels of one construct, and the data region around them, each count alone.
    pub fn pieces(&self, places: &Places, region: &Region<'a>) -> Vec<Piece<'a>> {
        if self.form != Form::Directives {
            return vec![self.source.clone()];
        }
        let mut entries = Vec::new();
        for &number in &self.changes {
            let change = &region.changes.list[number];
            let located = if let Anchor::Directive(located) = change.anchor { Some(located) } else { None };
            let place = places.at(offset_of(change.anchor));
            for (position, line) in change.lines.iter().enumerate() {
                let (Line::Directive(directive), line) = (line, Some((self.region, number, position))) else {
                    continue;
                };
                entries.push(Entry { directive: directive.clone(), place, located, line });
            }
        }
        entries.sort_by_key(|it| it.place);
        if self.source.role != Some(Role::Compute) {
            return vec![Piece { entries, ..self.source.clone() }];
        }
        let mut kernels: Vec<Piece> = Vec::new();
        for entry in entries.into_iter().filter(|it| governs_code(it.role()) && !it.has(Leaf::Task)) {
            match kernels.last_mut() {
                Some(last) if entry.role().is_none() || entry.directive.is_end => last.entries.push(entry),
                last => {
                    last.into_iter().for_each(|it| it.to = entry.place);
                    kernels.push(Piece { from: entry.place, entries: vec![entry], ..self.source.clone() });
                }
            }
        }
        if kernels.is_empty() { vec![Piece { entries: Vec::new(), ..self.source.clone() }] } else { kernels }
    }
}

/// Where the lines of a change will stand.
pub fn offset_of(anchor: Anchor) -> usize {
    if let Anchor::After(span) = anchor { span.end } else { anchor.span().start }
}
