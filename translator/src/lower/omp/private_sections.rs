//! Private copies that no OpenMP clause can make: of the data behind a C pointer, and of an array that is too large
//! for a stack. The code declares its own under the same name.

use accomp_grammar::syntax::{Selector, Subscript};
use accomp_grammar::{Span, Text, words};
use accomp_host::analysis::jumps_out;
use accomp_host::tree::symbols::{Symbol, Type};
use accomp_host::tree::{Stmt, StmtKind};
use accomp_mappings::Code;

use super::Lowerer;
use crate::base::diagnostic::Diagnostic;
use crate::infer::large_copies::fits_a_stack;
use crate::ir::{Attribute, Item, Sharing, operand, subscripts};
use crate::syntax::changes::{Anchor, Change};
use crate::syntax::lines::{Line, block, code, indented};

const C_TYPE_WORDS: [&str; 12] =
    ["char", "short", "int", "long", "signed", "unsigned", "float", "double", "bool", "_Bool", "size_t", "_Complex"];

impl<'a> Lowerer<'_, 'a> {
    /// Starts `body`, the one C statement after `opening`, with `first` and the private sections among `sharing`.
    /// Gives what ends it, which has to follow the changes inside.
    pub(super) fn declare_sections(
        &mut self,
        sharing: &[Attribute],
        mut first: Vec<Line>,
        opening: Span,
        body: &[Stmt],
    ) -> Option<Change<'a>> {
        let (statement, mut last) = (body.first()?, Vec::new());
        for section in sharing.iter().filter(|attribute| attribute.is_private_section()) {
            first.extend(self.own_copy(section, statement.span, &mut last));
        }
        first.first()?;
        let (mut first, mut last) = (indented(1, first), indented(1, last));
        // `continue` must not skip the last lines.
        let is_left_early = !last.is_empty() && !jumps_out(body).is_empty();
        if let StmtKind::Block(block) = &statement.kind
            && !is_left_early
        {
            self.changes.push(Anchor::After(Span::new(statement.span.start, block.span.start)), first);
            return Some(Change { anchor: Anchor::Before(Span::new(block.span.end, statement.span.end)), lines: last });
        }
        if is_left_early {
            first.push(code(1, "do"));
            last.insert(0, code(1, "while (0);"));
        }
        self.changes.push(Anchor::After(opening), [vec![code(0, "{")], first].concat());
        Some(Change { anchor: Anchor::After(statement.span), lines: [last, vec![code(0, "}")]].concat() })
    }

    /// The lines that point the section's name at storage of its own. `last` gains those that give it back.
    fn own_copy(&mut self, Attribute { item, sharing }: &Attribute, scope: Span, last: &mut Vec<Line>) -> Vec<Line> {
        let element = item.variable.symbol.as_ref().and_then(|symbol| match &symbol.ty {
            Type::Pointer(element) | Type::Array { element, .. } => Some((symbol, &**element)),
            _ => None,
        });
        let selectors = &item.designator.selectors;
        let is_one_block = |(_, element): &(_, &Type)| match element {
            Type::Array { .. } => *sharing == Sharing::Private,
            _ => selectors.len() == 1,
        };
        let (Some((symbol, element)), Some([Subscript::Range { first, second: Some(length), .. }])) =
            (element.filter(is_one_block), selectors.first().map(subscripts))
        else {
            let message =
                format!("a private copy of `{}` cannot be declared, since its type or size is not plain", item.text());
            self.diagnostics.push(Diagnostic::new(Code::NoCounterpart, item.designator.text.span, message));
            return Vec::new();
        };
        let name = &item.variable.name;
        let is_flat = !matches!(element, Type::Pointer(_) | Type::Array { .. });
        let ty = c_type(Some(&**symbol).filter(|_| is_flat), &format!("*{name}"));
        let own = self.unused_name(&format!("{name}_own"), scope);
        let storage = if fits_a_stack(self.facts, length, element) {
            format!("{ty} {own}[{}];", length.text)
        } else {
            self.warn_of_allocation(item);
            let prefix = if self.includes_stdlib(scope.start) { "" } else { "__builtin_" };
            last.push(code(0, format!("{prefix}free({own});")));
            format!("{ty} *{own} = ({ty} *){prefix}malloc({} * sizeof *{own});", operand(&length.text))
        };
        let shift = first.as_ref().filter(|first| first.text != "0").map(|first| operand(&first.text));
        let shifted = |sign: &str| shift.as_ref().map(|shift| format!(" {sign} {shift}")).unwrap_or_default();
        let index = self.unused_name("element", item.designator.text.span);
        let fill = format!(
            "for (long {index} = 0; {index} < {}; {index}++) {own}[{index}] = {name}[{index}{}];",
            operand(&length.text),
            shifted("+")
        );
        let renaming = format!("{ty} *{name} = {own}{};", shifted("-"));
        let lines = [Some(storage), (*sharing == Sharing::Firstprivate).then_some(fill), Some(renaming)];
        lines.into_iter().flatten().map(|line| code(0, line)).collect()
    }

    /// Whether every build has declared `malloc` by `offset`.
    fn includes_stdlib(&self, offset: usize) -> bool {
        let scan = self.facts.scan();
        scan.preprocessor.iter().take_while(|line| line.span.start < offset).any(|line| {
            words(line.span.of(self.facts.source)).take(3).eq(["include", "stdlib", "h"])
                && scan.arm_at(line.span.start).is_none()
        })
    }

    /// Puts the body of a Fortran loop in a `block` that allocates the private sections among `sharing`.
    pub(super) fn allocate_sections(&mut self, sharing: &[Attribute], statement: &Stmt) -> Option<Change<'a>> {
        let found = statement.as_loop()?;
        let (mut declarations, mut allocations) = (Vec::new(), Vec::new());
        for Attribute { item, .. } in sharing.iter().filter(|attribute| attribute.is_private_section()) {
            let (Some(symbol), [Selector::Subscripts(ranges)]) =
                (&item.variable.symbol, &item.designator.selectors[..])
            else {
                continue;
            };
            self.warn_of_allocation(item);
            let (attribute, shape) = (self.case.apply("allocatable"), vec![":"; ranges.len()].join(","));
            declarations.push(code(2, format!("{}, {attribute} :: {}({shape})", symbol.type_text, item.variable.name)));
            allocations.push(code(2, format!("{}({})", self.case.apply("allocate"), item.text())));
        }
        declarations.first()?;
        let (start, end) = block(self.case);
        self.changes.push(Anchor::After(found.header), [indented(1, vec![start]), declarations, allocations].concat());
        let anchor = Anchor::Before(Span::new(found.body.span.end, statement.span.end));
        Some(Change { anchor, lines: indented(1, vec![end]) })
    }

    fn warn_of_allocation(&mut self, item: &Item) {
        let Text { text, span } = &item.designator.text;
        let message = format!("`{text}` may not fit a stack, so each copy is allocated on the device, which is slow");
        self.diagnostics.push(Diagnostic::new(Code::StackArray, *span, message));
    }
}

/// The type of a C expression, which is the number or the element that `symbol` declares. A type's name may stand for
/// a pointer or an array, or mean nothing here.
pub fn c_type(symbol: Option<&Symbol>, expression: &str) -> String {
    let is_built_in = |text: &&String| !text.is_empty() && words(text).all(|word| C_TYPE_WORDS.contains(&word));
    symbol.map(|it| &it.type_text).filter(is_built_in).cloned().unwrap_or_else(|| format!("__typeof__({expression})"))
}
