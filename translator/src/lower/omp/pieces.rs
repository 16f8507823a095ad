//! Host loops over the contiguous pieces of a section that is not one block of memory.

use accomp_grammar::syntax::{Designator, Selector, Subscript};
use accomp_grammar::{Text, words};
use accomp_mappings::Motion;
use accomp_mappings::profile::Quirk;

use super::Lowerer;
use super::data::Direction;
use crate::ir::{Extra, Gap, Item, Mapping, Split, Value, spell};
use crate::lower::ranges::loop_over;
use crate::syntax::lines::{Line, NewDirective, block, code, indented};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Piece {
    Data,
    /// A table of pointers to further pieces.
    Table,
}

pub(super) struct Walk<'w, 'a> {
    pub lowerer: &'w Lowerer<'w, 'a>,
    /// Where the loops stand, for choosing index names that hide nothing.
    pub offset: usize,
    pub mapping: &'w Mapping,
    pub direction: Direction,
    pub guard: Option<&'w Value>,
}

impl Walk<'_, '_> {
    pub fn lines(&self) -> Vec<Line> {
        let (designator, splits) = (&self.mapping.item.designator, &self.mapping.splits);
        let indices = self.fresh_indices(designator, splits.len());
        let nest = self.nest(designator, splits, &indices);
        if !self.lowerer.is_fortran() || splits.is_empty() {
            return nest;
        }
        let keyword = |words: &str| self.lowerer.case.apply(words);
        let declaration = code(1, format!("{} :: {}", keyword("integer"), indices.join(", ")));
        let (start, end) = block(self.lowerer.case);
        let by_pieces = [vec![start, declaration], indented(1, nest), vec![end]].concat();
        if splits.iter().any(|split| split.gap != Gap::PossibleStride) {
            return by_pieces;
        }
        let whole = &designator.text.text;
        let test = format!("{} ({}({whole})) {}", keyword("if"), keyword("is_contiguous"), keyword("then"));
        let at_once = indented(1, self.piece(Piece::Data, whole.clone()));
        let [test, otherwise, end] = [test, keyword("else"), keyword("end if")].map(|text| vec![code(0, text)]);
        [test, at_once, otherwise, indented(1, by_pieces), end].concat()
    }

    fn nest(&self, designator: &Designator, splits: &[Split], indices: &[String]) -> Vec<Line> {
        let up_to = |selector: usize| spell(self.lowerer.facts.language, designator, selector);
        let ([split, inner_splits @ ..], [index, inner_indices @ ..]) = (splits, indices) else {
            if let Some(section) = self.lowerer.section_to_name(designator).filter(|_| self.is_updated_by_directive()) {
                let name = self.lowerer.case.apply("accomp_part");
                return self.lowerer.associated(&[format!("{name} => {section}")], self.piece(Piece::Data, name));
            }
            let widened = self.lowerer.without_inner_index(designator);
            return self.piece(Piece::Data, widened.unwrap_or_else(|| up_to(usize::MAX)));
        };
        let mut one = designator.clone();
        let Some(Selector::Subscripts(subscripts)) = one.selectors.get_mut(split.selector) else { return Vec::new() };
        let Some(subscript) = subscripts.get_mut(split.subscript) else { return Vec::new() };
        let range = std::mem::replace(subscript, Subscript::Index(Text { text: index.clone(), ..Text::default() }));
        let (header, footer) = loop_over(
            self.lowerer.facts.language,
            self.lowerer.case,
            index,
            &range,
            &up_to(split.selector),
            split.subscript + 1,
        );
        let inner = indented(1, self.nest(&one, inner_splits, inner_indices));
        let rows = [vec![code(0, header)], inner, vec![code(0, footer)]].concat();
        // A table of pointers enters before what it points to, and leaves after it.
        let table = || self.piece(Piece::Table, up_to(split.selector + 1));
        match self.direction {
            Direction::Enter if split.gap == Gap::Pointer => [table(), rows].concat(),
            Direction::Exit if split.gap == Gap::Pointer => [rows, table()].concat(),
            _ => rows,
        }
    }

    fn is_updated_by_directive(&self) -> bool {
        self.direction == Direction::Update && !self.mapping.form.route.is_by_calls()
    }

    /// The directives for one piece, given its text.
    fn piece(&self, piece: Piece, text: String) -> Vec<Line> {
        let Self { mapping, direction, guard, .. } = *self;
        let mut item = Item { clause: None, ..mapping.item.clone() };
        item.designator.text.text = text;
        // The text is all that is left of the designator.
        item.designator.selectors.retain(|it| !matches!(it, Selector::Subscripts(all) if all.len() > 1));
        let is_row = mapping.splits.iter().any(|it| it.gap == Gap::Pointer);
        let motion = match (piece, direction) {
            (Piece::Data, Direction::Enter) if is_row && self.lowerer.has_quirk(Quirk::AllocatedRowNotAttached) => {
                Motion::In
            }
            (Piece::Data, _) => mapping.motion,
            (Piece::Table, Direction::Exit) => Motion::Release,
            (Piece::Table, _) => Motion::In,
        };
        let one_way = if direction == Direction::Enter { Extra::AlwaysIn } else { Extra::AlwaysOut };
        let always = (mapping.always || mapping.extra == Some(one_way)) && piece == Piece::Data;
        let moved = Mapping { item, motion, always, splits: Vec::new(), extra: None, ..mapping.clone() };
        if moved.form.route.is_by_calls() {
            return self.lowerer.calls(&moved, direction);
        }
        self.lowerer.transfers(&[&moved], direction, guard).into_iter().map(NewDirective::line).collect()
    }

    fn fresh_indices(&self, designator: &Designator, count: usize) -> Vec<String> {
        let used = self.lowerer.facts.language.key(&designator.text.text);
        let is_used = |name: &str| words(&used).any(|word| word == name);
        let is_free = |name: &String| !is_used(name) && !self.lowerer.facts.is_macro(name, self.offset);
        let stem = if self.lowerer.is_fortran() { "piece" } else { "row" };
        let names =
            (1..).map(|number| if number == 1 && count == 1 { stem.to_owned() } else { format!("{stem}{number}") });
        names.filter(is_free).take(count).map(|name| self.lowerer.case.apply(&name)).collect()
    }
}
