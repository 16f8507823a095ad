//! The parts of a preprocessor that need no whole file.

mod expand;
mod lexer;

use crate::{LogicalText, Span, Text};
pub use expand::{Definitions, Expander, Word, spell};
pub use lexer::{Kind, Lexer, PreprocessingToken, c_comments, c_continuations, c_rest_of_line, would_join};
pub(crate) use lexer::{is_word_byte, trimmed};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Define {
    pub name: Text,
    /// `None` for an object-like macro. A variadic parameter is `...`.
    pub parameters: Option<Vec<String>>,
    pub body: LogicalText,
}

impl Define {
    /// A macro that no file defines. `name` may have parameters, as in `-D'F(x)=x'`.
    pub fn given(name: &str, value: &str) -> Self {
        let (name, list) = name.split_once('(').map_or((name, None), |(name, rest)| (name, Some(rest)));
        let name = Text { text: name.to_owned(), span: Span::default() };
        Self { name, parameters: list.map(Self::parameters_in), body: LogicalText::unspelt(value) }
    }

    pub(crate) fn parameters_in(list: &str) -> Vec<String> {
        list.split([',', ')']).map(str::trim).filter(|name| !name.is_empty()).map(String::from).collect()
    }

    /// The position of the parameter that a word of the body names.
    pub fn parameter(&self, word: &str) -> Option<usize> {
        self.parameters.as_ref()?.iter().position(|parameter| match parameter.strip_suffix("...") {
            Some("") => word == "__VA_ARGS__",
            name => word == name.unwrap_or(parameter).trim_end(),
        })
    }
}
