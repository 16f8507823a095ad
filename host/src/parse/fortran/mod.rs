//! Reads Fortran into the common tree.
//!
//! `shadow` undoes the source form and yields one statement at a time. A statement's leading keywords say what it
//! is, and tree-sitter reads the operands that `shortcut` cannot. The grammar never sees two statements together, so one
//! that it cannot read leaves the others, and the nesting that `nest` and `unit` follow, as they are.

mod action;
mod bindings;
mod construct;
mod declaration;
mod deferred;
mod expression;
mod heading;
mod nest;
mod piece;
mod scope;
mod shadow;
mod shortcut;
mod specification;
#[cfg(test)]
mod tests;
mod unit;

use std::rc::Rc;

use accomp_grammar::scan::{Form, Placement, PreprocessorKind, RawDirective};
use accomp_grammar::{LogicalText, Span};

use super::{Detail, View, syntax_tree};
use crate::tree::Program;
use crate::tree::symbols::Import;
use expression::Reader;
use nest::Line;
use shadow::Shadow;
use unit::{Mark, Units};

pub fn parse(view: View, code: &LogicalText, detail: Detail) -> Option<Program> {
    let shadow = Rc::new(Shadow::new(code, Form::of(view.language, view.scan)));
    let reader = Reader::new(syntax_tree::deadline(code.as_str().len()));
    let mut units = read(view, &shadow, &reader, detail, None)?;
    // Only its `end` tells a main program without a heading from the loose statements of an include file.
    if let Some(start) = units.unnamed_program() {
        units = read(view, &shadow, &reader, detail, Some(start))?;
    }
    Some(units.finish())
}

fn read<'a>(
    view: View,
    shadow: &'a Rc<Shadow>,
    reader: &'a Reader,
    detail: Detail,
    program_start: Option<usize>,
) -> Option<Units<'a>> {
    let mut units = Units::new(shadow, reader, detail, view.source.len(), program_start);
    let mut marks = marks(view).into_iter().peekable();
    for statement in shadow.statements() {
        let mut line = Line::new(statement);
        while let Some((span, mark)) = marks.next_if(|(span, _)| span.start < statement.span().end) {
            match mark {
                Mark::Include(import) if span.start > statement.span().start => {
                    line.is_complete = false;
                    units.import(import);
                }
                mark => units.mark(span, mark),
            }
        }
        units.statement(&line);
        if reader.is_late() {
            return None;
        }
    }
    marks.for_each(|(span, mark)| units.mark(span, mark));
    Some(units)
}

/// What is blanked in the code but bears on its reading, in source order.
fn marks(view: View) -> Vec<(Span, Mark)> {
    let active = view.scan.preprocessor.iter().filter(|line| view.configuration.is_active(line.span.start));
    let includes = active.filter_map(|line| match &line.kind {
        PreprocessorKind::Include { name, .. } => {
            Some((line.span, Mark::Include(Import::Include { name: name.clone() })))
        }
        _ => None,
    });
    let directives = view.scan.directives(view.source, view.configuration);
    let regions = directives.iter().filter(|it| opens_region(it)).map(|it| (it.position(), Mark::Region));
    let mut marks: Vec<_> = includes.chain(regions).collect();
    marks.sort_by_key(|(span, _)| span.start);
    marks
}

fn opens_region(directive: &RawDirective) -> bool {
    const WORDS: &[&str] = &["parallel", "kernels", "serial", "data", "host_data", "loop", "target"];
    let text = directive.text.as_str().trim_start();
    let starts_with = |word: &&str| text.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    directive.placement != Placement::Definition && WORDS.iter().any(starts_with)
}
