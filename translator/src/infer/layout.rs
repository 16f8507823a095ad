//! Whether a section is one block of memory.

use accomp_grammar::Text;
use accomp_grammar::syntax::{Designator, Selector, Subscript};
use accomp_host::facts::Facts;
use accomp_host::tree::symbols::{Bound, Dimension, Type};

use crate::ir::{Gap, Item, Split, subscripts};

/// The ranges of `item` whose elements lie apart. `None` if that depends on a declaration that was not found.
pub fn splits(facts: &Facts, item: &Item, offset: usize) -> Option<Vec<Split>> {
    let layout = Layout { facts, designator: &item.designator, offset };
    if facts.language.is_fortran() { Some(layout.column_major()) } else { layout.row_major() }
}

/// Whether an item is an array with all its elements, with or without subscripts.
pub fn is_whole_array(facts: &Facts, item: &Item, offset: usize) -> bool {
    let (layout, selectors) = (Layout { facts, designator: &item.designator, offset }, &item.designator.selectors);
    let named = item.designator.member_depth();
    let is_full = |position: usize| match type_after(facts, &item.designator, position, offset) {
        Some(Type::Array { dimensions, .. }) => {
            let mut all = selectors.get(position).map_or(&[][..], subscripts).iter().zip(&dimensions);
            all.all(|(subscript, dimension)| layout.gap_in(subscript, Some(dimension)).is_none())
        }
        _ => false,
    };
    (named..selectors.len().max(named + 1)).all(is_full)
}

/// Whether a Fortran designator goes through a member of a fixed shape whose lower bounds are not all one.
pub fn has_shifted_member(facts: &Facts, item: &Item, offset: usize) -> bool {
    let is_shifted = |dimension: &Dimension| matches!(dimension, Dimension::Explicit { first: Some(first), .. } if first.text.trim() != "1");
    let selectors = item.designator.selectors.iter().enumerate();
    selectors.filter(|(_, it)| matches!(it, Selector::Member { .. })).any(|(position, _)| {
        matches!(type_after(facts, &item.designator, position + 1, offset),
            Some(Type::Array { dimensions, .. }) if dimensions.iter().any(is_shifted))
    })
}

/// Whether the item is a member that lies in the structure's own bytes.
pub fn is_embedded(facts: &Facts, item: &Item, offset: usize) -> bool {
    let designator = &item.designator;
    let is_followed = |count: usize| {
        let prefix = Designator { selectors: designator.selectors[..count].to_vec(), ..designator.clone() };
        let is_section = count < designator.selectors.len();
        facts.last_symbol(&prefix, offset).is_none_or(|it| it.is_dynamic())
            || is_section && matches!(type_after(facts, designator, count, offset), None | Some(Type::Pointer(_)))
    };
    matches!(designator.selectors.first(), Some(Selector::Member { .. }))
        && !(1..=designator.selectors.len()).any(is_followed)
}

/// The type of what the first `count` selectors of a designator name.
pub fn type_after(facts: &Facts, designator: &Designator, count: usize, offset: usize) -> Option<Type> {
    let selectors = designator.selectors.get(..count)?;
    let named = selectors.iter().rposition(|it| matches!(it, Selector::Member { .. })).map_or(0, |last| last + 1);
    let prefix = Designator { selectors: selectors[..named].to_vec(), ..designator.clone() };
    let declared = facts.last_symbol(&prefix, offset)?.ty.clone();
    selectors[named..].iter().try_fold(declared, |ty, _| match ty {
        Type::Pointer(element) | Type::Array { element, .. } => Some(*element),
        _ => None,
    })
}

/// Those of a Fortran array, as a declaration spells them, if all are known.
pub fn constant_bounds(facts: &Facts, ty: &Type) -> Option<String> {
    let Type::Array { dimensions, .. } = ty else { return None };
    let range = |dimension: &Dimension| {
        let Dimension::Explicit { first, last } = dimension else { return None };
        let first = first.as_ref().map_or(Some(1), |it| facts.constant(&it.value))?;
        Some(format!("{first}:{}", facts.constant(&last.value)?))
    };
    Some(dimensions.iter().map(range).collect::<Option<Vec<_>>>()?.join(", "))
}

/// The section of an assumed-size array's first elements. `None` for any other array.
pub fn start_of_assumed_size(dimensions: &[Dimension]) -> Option<Vec<(&str, &str)>> {
    let Some(Dimension::AssumedSize { first }) = dimensions.last() else { return None };
    let first = first.as_ref().map_or("1", |bound| &bound.text);
    Some([vec![("", ""); dimensions.len() - 1], vec![(first, first)]].concat())
}

struct Layout<'l, 'a> {
    facts: &'l Facts<'a>,
    designator: &'l Designator,
    offset: usize,
}

impl Layout<'_, '_> {
    fn row_major(&self) -> Option<Vec<Split>> {
        let selectors = &self.designator.selectors;
        let is_range = |at: &usize| matches!(subscripts(&selectors[*at]), [Subscript::Range { .. }]);
        let mut splits: Vec<Split> = Vec::new();
        for selector in (0..selectors.len()).filter(is_range).rev() {
            let next_split = splits.last().map(|split| split.selector);
            let rest = selector + 1..next_split.map_or(selectors.len(), |next| next + 1);
            let gaps = rest.map(|at| self.gap_before(at)).collect::<Option<Vec<_>>>()?;
            let inherited = splits.last().map(|split| if split.gap == Gap::Pointer { split.gap } else { Gap::Stride });
            let gap =
                if gaps.contains(&Some(Gap::Pointer)) { Some(Gap::Pointer) } else { gaps.into_iter().flatten().next() };
            splits.extend(gap.or(inherited).map(|gap| Split { selector, subscript: 0, gap }));
        }
        splits.reverse();
        Some(splits)
    }

    /// What a C selector does to the elements of a range before it. The outer `None` is an unknown type.
    fn gap_before(&self, selector: usize) -> Option<Option<Gap>> {
        let subscript = match &self.designator.selectors[selector] {
            Selector::Member { arrow, .. } => return Some(Some(if *arrow { Gap::Pointer } else { Gap::Stride })),
            Selector::Subscripts(subscripts) => subscripts.first()?,
        };
        match type_after(self.facts, self.designator, selector, self.offset)? {
            Type::Pointer(_) => Some(Some(Gap::Pointer)),
            Type::Array { dimensions, .. } => Some(self.gap_in(subscript, dimensions.first())),
            _ => None,
        }
    }

    fn column_major(&self) -> Vec<Split> {
        let selectors = &self.designator.selectors;
        let has_range =
            |selector: &Selector| subscripts(selector).iter().any(|it| matches!(it, Subscript::Range { .. }));
        let Some(selector) = selectors.iter().position(has_range) else { return Vec::new() };
        let dimensions = match type_after(self.facts, self.designator, selector, self.offset) {
            Some(Type::Array { dimensions, .. }) => dimensions,
            _ => Vec::new(),
        };
        let mut gap =
            selectors[selector..].iter().any(|it| matches!(it, Selector::Member { .. })).then_some(Gap::Stride);
        let mut splits = Vec::new();
        for (position, subscript) in subscripts(&selectors[selector]).iter().enumerate() {
            if let Subscript::Range { first, second, stride } = subscript {
                if stride.as_ref().is_some_and(|stride| self.facts.integer(stride) != Some(1)) {
                    gap = Some(Gap::Stride);
                }
                let is_one_element = first.as_ref().zip(second.as_ref()).is_some_and(|(a, b)| a.text == b.text);
                splits.extend(gap.filter(|_| !is_one_element).map(|gap| Split { selector, subscript: position, gap }));
            }
            if gap != Some(Gap::Stride) {
                gap = self.gap_in(subscript, dimensions.get(position)).or(gap);
            }
        }
        splits.reverse();
        splits
    }

    /// Whether a subscript leaves a part of its dimension out.
    fn gap_in(&self, subscript: &Subscript, dimension: Option<&Dimension>) -> Option<Gap> {
        let Subscript::Range { first, second, .. } = subscript else { return Some(Gap::Stride) };
        let (declared_first, declared_last) = match dimension {
            Some(Dimension::Explicit { first, last }) => (Some(first), Some(last)),
            _ => (None, None),
        };
        let starts_at_first = first.as_ref().is_none_or(|first| match declared_first {
            Some(Some(bound)) => self.equals(first, bound),
            Some(None) => self.facts.integer(first) == Some(self.facts.language.is_fortran().into()),
            None => false,
        });
        let ends_at_last =
            second.as_ref().is_none_or(|second| declared_last.is_some_and(|last| self.equals(second, last)));
        // gfortran rejects a section that it can see is strided, even where no run reaches it.
        let is_short = |stated: &Option<Text>, is_whole: bool, declared: Option<&Bound>| {
            let is_known = |it: &Bound| self.facts.constant(&it.value).is_some();
            !is_whole
                && stated.as_ref().is_some_and(|it| self.facts.integer(it).is_some())
                && declared.is_none_or(is_known)
        };
        let is_certain = declared_first.is_some_and(|it| is_short(first, starts_at_first, it.as_ref()))
            || declared_last.is_some_and(|it| is_short(second, ends_at_last, Some(it)));
        (!(starts_at_first && ends_at_last)).then_some(if is_certain { Gap::Stride } else { Gap::PossibleStride })
    }

    fn equals(&self, stated: &Text, declared: &Bound) -> bool {
        let squeezed = |text: &str| self.facts.language.squeezed(text);
        let declared = Text { text: declared.text.clone(), span: stated.span };
        squeezed(&stated.text) == squeezed(&declared.text)
            || self.facts.integer(stated).is_some_and(|value| self.facts.integer(&declared) == Some(value))
    }
}
