//! The lines that stand beside a source, each with its place in that source.

use std::collections::{BTreeMap, BTreeSet};

use accomp_grammar::syntax::{Association, ClauseKind, Leaf};
use accomp_grammar::{Model, Span};
use accomp_host::index::Index;
use accomp_host::text::comments::{comments, without};

use super::lines::Kind;
use super::role::{Role, names};
use super::sheet::{Row, Sheet, Side};
use super::stripped::Stripped;
use super::wording::Wording;
use crate::input::document::Document;
use crate::input::regions::Located;

/// A line that is generated, or that a person may have taken over.
pub struct Slot {
    /// Its index in the sheet.
    pub row: usize,
    pub is_generated: bool,
    /// Where it stands in the stripped source.
    pub gap: usize,
    pub place: usize,
    pub wording: Wording,
    pub purpose: Purpose,
    /// Empty for a line that is no directive.
    pub leaves: Vec<Leaf>,
    pub names: BTreeSet<String>,
    /// The clauses that list no variables, such as `if` and `num_teams`.
    pub options: BTreeSet<ClauseKind>,
}

/// What stays the same about a line when a person tunes it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Purpose {
    Device {
        role: Role,
        is_end: bool,
    },
    /// One that opens a range of declarations, and so has an end of its own.
    Range,
    /// A directive that the host's threads could be meant by too.
    Inner {
        governs: Governs,
        is_end: bool,
    },
    /// The rest of a directive that an `#if` cuts in two.
    Continuation,
    Conditional,
    Code,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Governs {
    Statements,
    Update,
    Nothing,
}

/// Comments and blank lines do not part two places.
pub struct Places {
    /// Of the lines that have more than these.
    starts: Vec<usize>,
    end: usize,
}

impl Places {
    pub fn new(source: &Document) -> Self {
        let code = without(&source.text, comments(&source.text, source.language(), &source.scan));
        let lines = accomp_grammar::scan::physical_lines(&code).filter(|line| !line.of(&code).trim().is_empty());
        Self { starts: lines.map(|line| line.start).collect(), end: code.len() }
    }

    /// The place of lines that stand at or after an offset, and before the next line of the source.
    pub fn at(&self, offset: usize) -> usize {
        self.starts.get(self.starts.partition_point(|&start| start < offset)).copied().unwrap_or(self.end)
    }
}

/// The target model's directives in a sheet.
pub struct Written<'s> {
    sheet: &'s Sheet<'s>,
    to: Model,
    directives: BTreeMap<usize, Located>,
}

impl<'s> Written<'s> {
    pub fn read(sheet: &'s Sheet<'s>, to: Model, index: &Index) -> Self {
        let directives = sheet.document.file(to, index).directives(to);
        Self { sheet, to, directives: directives.into_iter().map(|it| (it.raw.span.start, it)).collect() }
    }

    /// Whether a person's row is one that only the target model reads, as a generated one is.
    pub fn may_be_tuned(&self, row: &Row) -> bool {
        match (&row.line.kind, row.side) {
            _ if row.is_generated => false,
            (_, Side::Source | Side::HostThreads) | (Kind::Remark | Kind::Saved(_), _) => false,
            // The translation depends on a `threadprivate`, and never writes one.
            (&Kind::Directive(model), _) => {
                model == self.to
                    && self.directive(row.line.span).is_none_or(|it| !it.name().starts_with("threadprivate"))
            }
            (Kind::OnlyOpenmp, Side::Both) => self.to == Model::Omp,
            (_, side) => side == Side::Target,
        }
    }

    pub fn purpose(&self, row: &Row) -> Purpose {
        let Some(directive) = self.directive(row.line.span) else {
            return match row.line.kind {
                Kind::Directive(_) => Purpose::Continuation,
                Kind::Conditional => Purpose::Conditional,
                _ => Purpose::Code,
            };
        };
        let (syntax, is_fortran) = (&directive.syntax, self.sheet.document.language().is_fortran());
        let is_end = syntax.is_end;
        let is_bare = syntax.has(Leaf::DeclareTarget) && syntax.argument.is_none() && syntax.clauses.is_empty();
        match (Role::of_construct(directive), syntax.association()) {
            _ if !is_end && !is_fortran && (is_bare || syntax.has(Leaf::BeginDeclareTarget)) => Purpose::Range,
            (Some(role), _) => Purpose::Device { role, is_end },
            (None, Association::Block | Association::Loop) => Purpose::Inner { governs: Governs::Statements, is_end },
            (None, Association::Atomic) => Purpose::Inner { governs: Governs::Update, is_end },
            (None, Association::Standalone) => Purpose::Inner { governs: Governs::Nothing, is_end },
        }
    }

    /// The rows that are taken out of `stripped`, in order.
    pub fn slots(&self, stripped: &Stripped, places: &Places) -> Vec<Slot> {
        let rows = self.sheet.rows.iter().zip(&stripped.images).enumerate();
        let slots = rows.filter(|(_, (_, image))| image.is_empty()).map(|(index, (row, image))| {
            let syntax = self.directive(row.line.span).map(|it| &it.syntax);
            let options = syntax.iter().flat_map(|it| &it.clauses).filter(|it| it.variables().next().is_none());
            Slot {
                row: index,
                leaves: syntax.map(|it| it.leaves.to_vec()).unwrap_or_default(),
                is_generated: row.is_generated,
                gap: image.start,
                place: places.at(image.start),
                wording: self.sheet.wording(row),
                purpose: self.purpose(row),
                names: syntax.map(names).unwrap_or_default(),
                options: options.map(|clause| clause.kind).collect(),
            }
        });
        slots.collect()
    }

    fn directive(&self, row: Span) -> Option<&Located> {
        self.directives.range(row.range()).next().map(|(_, directive)| directive)
    }
}

impl Purpose {
    pub fn is_for_a_device(self) -> bool {
        matches!(self, Self::Device { .. } | Self::Range)
    }
}
