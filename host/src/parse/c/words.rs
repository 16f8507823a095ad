//! The tokens of the code, respelt where the grammars would reject or misread them.

use std::borrow::Cow;
use std::ops::Range;

use accomp_grammar::preprocess::{Kind, Lexer};
use accomp_grammar::{Language, LogicalText, Span};
use foldhash::HashSet;

/// The name that the shadow has in place of what could not be read.
pub const OPAQUE: &str = "__accomp_opaque";
/// `double _Complex` is one name in the shadow, with this ending.
pub const COMPLEX: &str = "__Complex";

const TYPE_KEYWORDS: &[&str] =
    &["void", "char", "short", "int", "long", "float", "double", "signed", "unsigned", "bool", "_Bool", "auto"];
#[rustfmt::skip]
const SPECIFIERS: &[&str] = &[
    "const", "constexpr", "volatile", "restrict", "static", "extern", "inline", "register", "mutable", "thread_local",
    "virtual", "explicit", "friend", "typedef", "struct", "class", "union", "enum", "typename", "template",
];
const STATEMENT_KEYWORDS: &[&str] =
    &["if", "else", "for", "while", "do", "switch", "case", "default", "break", "continue", "goto", "return", "try"];
#[rustfmt::skip]
const OTHER_KEYWORDS: &[&str] = &[
    "sizeof", "alignof", "decltype", "typeof", "new", "delete", "throw", "catch", "operator", "namespace", "using",
    "noexcept", "true", "false", "nullptr", "and", "or", "not", "xor", "bitand", "bitor", "static_cast",
];
/// These say nothing that matters here, and the grammars accept them in few places.
#[rustfmt::skip]
const ATTRIBUTES: &[&str] = &[
    "__device__", "__host__", "__global__", "__shared__", "__constant__", "__managed__", "__forceinline__",
    "__noinline__", "__extension__", "_Noreturn",
];
const ATTRIBUTES_WITH_ARGUMENTS: &[&str] = &[
    "__attribute__",
    "__attribute",
    "__declspec",
    "__launch_bounds__",
    "__align__",
    "alignas",
    "_Alignas",
    "__pragma",
];

#[derive(Clone, Debug)]
pub struct Word<'a> {
    /// Empty once the word is erased.
    pub text: Cow<'a, str>,
    pub kind: Kind,
    pub span: Span,
    pub after_blank: bool,
    pub starts_line: bool,
    /// The indentation of the word's line.
    pub indent: usize,
    /// For a bracket, the index of the one that matches it.
    pub partner: Option<usize>,
}

impl Word<'_> {
    pub fn is(&self, text: &str) -> bool {
        self.text == text
    }

    pub fn is_any(&self, texts: &[&str]) -> bool {
        texts.contains(&&*self.text)
    }

    pub fn is_type_keyword(&self) -> bool {
        self.is_any(TYPE_KEYWORDS)
    }

    pub fn is_specifier(&self) -> bool {
        self.is_any(SPECIFIERS)
    }

    pub fn is_statement_keyword(&self) -> bool {
        self.is_any(STATEMENT_KEYWORDS)
    }

    pub fn is_identifier(&self) -> bool {
        self.kind == Kind::Name
            && !(self.is_type_keyword() || self.is_specifier() || self.is_statement_keyword())
            && !self.is_any(OTHER_KEYWORDS)
    }

    pub fn looks_like_macro(&self) -> bool {
        self.kind == Kind::Name && is_macro_name(&self.text)
    }

    pub fn erase(&mut self) {
        (self.text, self.kind) = ("".into(), Kind::Erased);
    }
}

pub fn is_macro_name(name: &str) -> bool {
    name.len() > 1 && (name.starts_with("__") || !name.bytes().any(|byte| byte.is_ascii_lowercase()))
}

/// The text of the word at `index`, or nothing past the end.
pub fn text_at<'a>(words: &'a [Word], index: usize) -> &'a str {
    words.get(index).map_or("", |word| &word.text)
}

/// The index after the word at `index`, and after all that it encloses if it opens a bracket.
pub fn skip(words: &[Word], index: usize) -> usize {
    words.get(index).and_then(|word| word.partner).unwrap_or(index).max(index) + 1
}

/// The index after a name and its arguments, if it has any.
pub fn skip_call(words: &[Word], name: usize) -> usize {
    if text_at(words, name + 1) == "(" { skip(words, name + 1) } else { name + 1 }
}

/// The indices in `range` that no bracket in it encloses. Closing brackets are left out.
pub fn outermost<'a>(words: &'a [Word], range: Range<usize>) -> impl Iterator<Item = usize> + 'a {
    std::iter::successors(Some(range.start), |&index| Some(skip(words, index))).take_while(move |&it| it < range.end)
}

pub fn erase(words: &mut [Word], range: Range<usize>) {
    words.get_mut(range).into_iter().flatten().for_each(Word::erase);
}

/// The words of the code. Their braces are balanced.
pub fn read(code: &LogicalText) -> Vec<Word<'_>> {
    let mut words = tokens(code);
    pair_brackets(&mut words);
    let mut index = 0;
    while index < words.len() {
        let end = needless_end(&words, index);
        erase(&mut words, index..end);
        respell_qualifier(&mut words, index);
        respell_new_of_pointers(&mut words, index);
        index = end.max(index + 1);
    }
    compact(&mut words);
    tell_declarations_from_conversions(&mut words);
    tell_operands_from_casts(&mut words);
    tell_comparisons_from_templates(&mut words);
    words
}

/// Drops the words that are erased.
pub fn compact(words: &mut Vec<Word>) {
    words.retain(|word| word.kind != Kind::Erased);
    pair_brackets(words);
}

/// The text that the grammar is given.
pub fn shadow(words: &[Word]) -> LogicalText {
    let mut shadow = LogicalText::default();
    let mut after_erased = false;
    for word in words {
        if !word.text.is_empty() && (word.after_blank || after_erased) {
            shadow.insert(" ", Span::at(word.span.start));
        }
        shadow.insert(&word.text, word.span);
        after_erased = word.text.is_empty();
    }
    shadow
}

fn tokens(code: &LogicalText) -> Vec<Word<'_>> {
    let mut words: Vec<Word> = Vec::new();
    let (mut line_start, mut indent) = (Some(0), 0);
    for token in Lexer::new(code.as_str(), Language::Cpp) {
        if token.kind == Kind::LineBreak {
            line_start = Some(token.span().end);
        } else if !token.is_blank() {
            indent = line_start.map_or(indent, |start| token.start - start);
            let touches = !code.as_str()[..token.start].ends_with(|it: char| it.is_ascii_whitespace());
            words.push(Word {
                text: token.spelling(),
                kind: token.kind,
                span: code.origin(token.span().range()),
                after_blank: !touches,
                starts_line: line_start.take().is_some(),
                indent,
                partner: None,
            });
        }
    }
    words
}

/// Sets each bracket's partner. A stray `}` is erased and a missing one is added, so that the rest keeps its structure.
fn pair_brackets(words: &mut Vec<Word>) {
    let mut open: Vec<usize> = Vec::new();
    let mut open_braces = 0;
    let mut index = 0;
    while index < words.len() {
        words[index].partner = None;
        let partner = match &*words[index].text {
            opener @ ("(" | "[" | "{") => {
                open_braces += usize::from(opener == "{");
                open.push(index);
                None
            }
            ")" => open.pop_if(|it| words[*it].is("(")),
            "]" => open.pop_if(|it| words[*it].is("[")),
            "}" if open_braces == 0 => {
                words[index].erase();
                None
            }
            "}" => {
                open_braces -= 1;
                std::iter::from_fn(|| open.pop()).find(|&it| words[it].is("{"))
            }
            _ => None,
        };
        if let Some(partner) = partner {
            (words[partner].partner, words[index].partner) = (Some(index), Some(partner));
        }
        if index + 1 == words.len() && open_braces > 0 {
            let span = Span::at(words[index].span.end);
            words.push(Word { text: "}".into(), kind: Kind::Punctuation, span, ..words[index].clone() });
        }
        index += 1;
    }
}

/// The end of what starts at `index` and can be left out: an attribute, CUDA's `<<<...>>>`, an explicit
/// instantiation, or a macro that is a part of a string. `index` if it is none of them.
fn needless_end(words: &[Word], index: usize) -> usize {
    const LONGEST: usize = 64;
    let (word, next) = (&words[index], text_at(words, index + 1));
    let names_class = || {
        let is_head = words.get(index + 1).is_some_and(|name| name.is_identifier() && !name.is("final"))
            && matches!(text_at(words, index + 2), "{" | ":");
        is_head && index > 0 && words[index - 1].is_any(&["struct", "class"])
    };
    match &*word.text {
        "[" if next == "[" && skip(words, index) == skip(words, index + 1) + 1 => skip(words, index),
        "<<" if next == "<" => outermost(words, index..words.len())
            .take(LONGEST)
            .find(|&it| words[it].is(">>") && text_at(words, it + 1) == ">" && text_at(words, it + 2) == "(")
            .map_or(index, |close| close + 2),
        "template" if matches!(next, "class" | "struct") => {
            outermost(words, index..words.len()).take(LONGEST).find(|&it| words[it].is(";")).unwrap_or(index)
        }
        _ if word.kind != Kind::Name => index,
        _ if continues_string(words, index) => skip_call(words, index),
        _ if word.is_any(ATTRIBUTES_WITH_ARGUMENTS) => skip_call(words, index),
        _ if word.is_any(ATTRIBUTES) || (word.looks_like_macro() && names_class()) => index + 1,
        _ => index,
    }
}

fn continues_string(words: &[Word], index: usize) -> bool {
    let follows_string =
        matches!(&words[..index], [.., before, string] if string.text.starts_with('"') && !before.is("extern"));
    (follows_string || text_at(words, index + 1).starts_with('"')) && words[index].is_identifier()
}

/// The grammar of C++ takes `int (*rows)[8];` for a conversion with a subscript, unless a qualifier comes first.
fn tell_declarations_from_conversions(words: &mut [Word]) {
    for index in 1..words.len() {
        let [before, ty, open, star, ..] = &words[index - 1..] else { break };
        let bounds = open
            .partner
            .map(|close| close + 1)
            .filter(|&next| star.is("*") && open.is("(") && text_at(words, next) == "[");
        let after_bounds = bounds.and_then(|next| words[next].partner).map(|close| text_at(words, close + 1));
        let is_type = ty.is_type_keyword() || (ty.is_identifier() && after_bounds == Some(";"));
        if before.is_any(&[";", "{", "}"]) && bounds.is_some() && is_type {
            words[index].text = format!("volatile {}", ty.text).into();
        }
    }
}

/// Gives one spelling to `restrict` and `thread_local`, and makes one name of a complex type.
fn respell_qualifier(words: &mut [Word], index: usize) {
    let Ok([first, second]) = words.get_disjoint_mut([index, index + 1]) else { return };
    let is_complex = |word: &Word| word.is_any(&["_Complex", "__complex__", "complex"]);
    let is_real = |word: &Word| word.is_any(&["float", "double"]);
    let is_restrict_macro = first.is("*") && second.looks_like_macro() && second.text.contains("RESTRICT");
    if is_restrict_macro || second.is_any(&["__restrict", "__restrict__"]) {
        second.text = "restrict".into();
    } else if first.is("_Thread_local") {
        first.text = "thread_local".into();
    } else if is_complex(first) && second.is("long") {
        std::mem::swap(&mut first.text, &mut second.text);
    } else if (is_real(first) && is_complex(second)) || (is_complex(first) && is_real(second)) {
        let real = if is_real(first) { &first.text } else { &second.text };
        first.text = format!("{real}{COMPLEX}").into();
        first.span = first.span.to(second.span);
        second.erase();
    }
}

/// The grammar lacks `new T*[n]`, so the type becomes an unknown one.
fn respell_new_of_pointers(words: &mut [Word], index: usize) {
    const LONGEST_TYPE: usize = 32;
    if !words[index].is("new") || words.get(index + 1).is_none_or(|next| next.kind != Kind::Name) {
        return;
    }
    let end = (index + 1..words.len()).take(LONGEST_TYPE).find(|&it| words[it].is_any(&["[", "(", ")", "{", ";"]));
    if let Some(end) = end.filter(|&end| words[end - 1].is("*")) {
        words[index + 1].text = OPAQUE.into();
        erase(words, index + 2..end);
    }
}

/// `(n) - 1` and `(n) * m` read as casts too. The word becomes `const n` if the file uses it as a type, or else `(n)`.
fn tell_operands_from_casts(words: &mut [Word]) {
    let types = type_names(words);
    for index in 1..words.len() {
        let Some([before, open, name, close, next]) = words.get_mut(index - 1..index + 4) else { return };
        let is_ambiguous = open.is("(")
            && close.is(")")
            && next.is_any(&["+", "-", "*", "&", "("])
            && (before.kind != Kind::Name || before.is("return"));
        if is_ambiguous && name.is_identifier() {
            let is_type = name.text.ends_with("_t") || types.contains(&*name.text);
            name.text = if is_type { format!("const {}", name.text) } else { format!("({})", name.text) }.into();
        }
    }
}

/// `i < n && j > (m)` reads as a call of a template too, but not with `i` in parentheses.
fn tell_comparisons_from_templates(words: &mut [Word]) {
    const LONGEST_CONDITION: usize = 32;
    for index in 1..words.len() {
        if text_at(words, index + 1) != "<"
            || !words[index].is_identifier()
            || words[index - 1].is_any(&[".", "->", "::"])
        {
            continue;
        }
        let rest = outermost(words, index + 2..words.len()).take(LONGEST_CONDITION);
        let mut marks = rest.filter(|&it| words[it].is_any(&["&&", "||", ">", ">>", ";", ")", "{", ","]));
        let joins = marks.next().is_some_and(|it| words[it].is_any(&["&&", "||"]) && text_at(words, it + 1) != ">");
        let close = marks.find(|&it| !words[it].is_any(&["&&", "||"])).filter(|&it| words[it].is(">"));
        drop(marks);
        if joins && close.is_some_and(|it| matches!(text_at(words, it + 1), "(" | "-" | "+" | "*")) {
            words[index].text = format!("({})", words[index].text).into();
        }
    }
}

/// The names that stand where only a type can.
fn type_names(words: &[Word]) -> HashSet<String> {
    let mut names = HashSet::default();
    let mut in_typedef = false;
    for window in words.windows(3) {
        let [before, word, next] = window else { continue };
        in_typedef = before.is("typedef") || (in_typedef && !before.is(";"));
        let is_declared = before.is_any(&["using", "typename", "class"]) || (in_typedef && next.is(";"));
        let declares = next.is_identifier() && !next.starts_line && !before.is_any(&["struct", "union", "enum"]);
        if (is_declared || declares) && word.is_identifier() {
            names.insert(word.text.to_string());
        }
    }
    names
}
