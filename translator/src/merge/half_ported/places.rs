//! Where a directive stands among the statements of one build, whichever arm of an `#if` it is in.

use accomp_grammar::scan::ArmId;
use accomp_grammar::{Configuration, Span};
use accomp_host::text::comments::{comments, without};

use crate::input::file::File;

/// Directives with no code between them have the same one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    /// How many characters of code come before it.
    pub code: usize,
    /// Braces are counted apart, since a construct may have its twin just inside them.
    pub braces: usize,
}

/// The characters of a file's statements in all arms, each with its offset.
pub struct Code(Vec<(usize, u8)>);

impl Code {
    pub fn of(file: &File) -> Self {
        let scan = file.scan;
        let lines = scan.directive_spans().map(|(_, span)| span).chain(scan.preprocessor.iter().map(|line| line.span));
        let text = without(file.source, lines.chain(comments(file.source, file.language, scan)));
        // A macro that gives a directive may be called with a semicolon.
        let solid = text.bytes().enumerate().filter(|(_, byte)| !byte.is_ascii_whitespace() && *byte != b';');
        let fold =
            |(at, byte): (usize, u8)| (at, if file.language.is_fortran() { byte.to_ascii_lowercase() } else { byte });
        Self(solid.map(fold).collect())
    }

    fn within(&self, span: Span) -> &[(usize, u8)] {
        let index = |offset| self.0.partition_point(|&(at, _)| at < offset);
        &self.0[index(span.start)..index(span.end.max(span.start))]
    }

    pub fn is_in(&self, span: Span) -> bool {
        !self.within(span).is_empty()
    }

    pub fn is_same(&self, one: Span, other: Span) -> bool {
        self.within(one).iter().map(|it| it.1).eq(self.within(other).iter().map(|it| it.1))
    }
}

pub struct Places<'p> {
    file: &'p File<'p>,
    all: &'p Code,
    configuration: &'p Configuration,
    code: Vec<usize>,
    braces: Vec<usize>,
}

fn is_brace(&&(_, byte): &&(usize, u8)) -> bool {
    matches!(byte, b'{' | b'}')
}

impl<'p> Places<'p> {
    pub fn new(file: &'p File<'p>, all: &'p Code, configuration: &'p Configuration) -> Self {
        let seen = || all.0.iter().filter(|(at, _)| configuration.is_active(*at));
        let (braces, code) = (seen().filter(is_brace), seen().filter(|it| !is_brace(it)));
        Self { file, all, configuration, code: code.map(|it| it.0).collect(), braces: braces.map(|it| it.0).collect() }
    }

    /// In an arm that repeats the code of the build's own, it is the place that corresponds there.
    pub fn at(&self, offset: usize) -> Place {
        let count = |offsets: &[usize], end: usize| offsets.partition_point(|&at| at < end);
        let Some(arm) = self.skipped_arm(offset) else {
            return Place { code: count(&self.code, offset), braces: count(&self.braces, offset) };
        };
        let conditional = &self.file.scan.conditionals[arm.conditional];
        let (start, before) = (conditional.span.start, Span::new(conditional.arms[arm.arm].body.start, offset));
        let braces = self.all.within(before).iter().filter(is_brace).count();
        Place {
            code: count(&self.code, start) + self.all.within(before).len() - braces,
            braces: count(&self.braces, start) + braces,
        }
    }

    /// The offset of the first character of code from an offset on.
    pub fn next_code(&self, offset: usize) -> Option<usize> {
        self.code.get(self.at(offset).code).copied()
    }

    /// Whether the build has the same code at an offset, in the same arm or in another.
    pub fn has(&self, offset: usize) -> bool {
        self.skipped_arm(offset).is_none_or(|arm| {
            let arms = &self.file.scan.conditionals[arm.conditional].arms;
            let own = arms.iter().find(|it| self.configuration.is_active(it.body.start));
            self.all.is_same(arms[arm.arm].body, own.map_or(Span::default(), |it| it.body))
        })
    }

    /// The outermost one around an offset that the build does not take.
    pub fn skipped_arm(&self, offset: usize) -> Option<ArmId> {
        self.file.scan.arms_around(offset).filter(|&arm| !self.configuration.takes(arm)).last()
    }
}
