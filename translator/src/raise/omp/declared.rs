//! What `declare mapper`, `declare reduction` and `declare variant` have declared, in any file that is in sight.

use std::rc::Rc;

use accomp_grammar::syntax::{Clause, ClauseKind, Directive};
use accomp_grammar::{LogicalText, Model, Span, is_in_word, parse, words};
use accomp_host::facts::Facts;
use accomp_host::tree::symbols::{Type, unqualified};

use crate::input::clause_text::{argument, groups, split_at_colon};

#[derive(Default)]
pub struct Declared {
    pub mappers: Vec<Mapper>,
    pub reductions: Vec<Reduction>,
    pub variants: Vec<Variant>,
}

pub struct Mapper {
    /// None for a type's default mapper.
    pub name: Option<String>,
    pub ty: Type,
    pub variable: String,
    pub scope: Span,
    pub clauses: Vec<Clause>,
}

pub struct Reduction {
    /// The key of its operator or name.
    pub name: String,
    /// The list of its types.
    pub types: String,
    pub combiner: String,
    pub initializer: Option<String>,
    pub scope: Span,
}

pub struct Variant {
    /// The key of the procedure that it stands in for.
    pub base: String,
    pub name: String,
    /// The name and the argument of each clause.
    pub clauses: Vec<(String, String)>,
}

impl Declared {
    /// It opens every module that the file leads to, so it is made only when it is needed.
    pub fn of(facts: &Facts) -> Rc<Self> {
        facts.summary(&[], || {
            let mut declared = Self::default();
            for (declaration, scope) in facts.declarations() {
                let text = declaration.text.as_str();
                let Some((word, inside)) = groups(text).into_iter().next() else { continue };
                if word.ends_with("mapper") {
                    let directive = parse(&LogicalText::unspelt(text), Model::Omp, facts.language).ok();
                    declared.mappers.extend(directive.and_then(|it| Mapper::read(facts, it, scope)));
                } else if word.ends_with("reduction") {
                    let initializer = argument(text, "initializer");
                    declared.reductions.extend(Reduction::read(facts, &text[inside], initializer, scope));
                } else {
                    declared.variants.extend(Variant::read(facts, text, declaration.procedure.as_deref()));
                }
            }
            declared
        })
    }
}

impl Mapper {
    /// Reads `declare mapper(struct grid g)` or `declare mapper(name: type(grid) :: g)`.
    fn read(facts: &Facts, directive: Directive, scope: Span) -> Option<Self> {
        let argument = directive.argument?;
        let key = |word: &str| facts.language.key(word).into_owned();
        let declaration = &argument.value()?.text;
        let ty = declaration.trim_end_matches(is_in_word).split('<').next()?;
        Some(Self {
            name: argument.modifiers.first().map(|it| key(&it.name.text)).filter(|name| name != "default"),
            variable: key(words(declaration).next_back()?),
            ty: Type::Named(key(words(ty).next_back()?)),
            scope,
            clauses: directive.clauses.into_iter().filter(|it| it.kind == ClauseKind::Map).collect(),
        })
    }
}

impl Reduction {
    fn read(facts: &Facts, specifier: &str, initializer: Option<&str>, scope: Span) -> Option<Self> {
        let (name, rest) = split_at_colon(specifier)?;
        let (types, combiner) = split_at_colon(rest)?;
        Some(Self {
            name: facts.language.key(name.trim()).into_owned(),
            types: types.to_owned(),
            combiner: combiner.trim().to_owned(),
            initializer: initializer.map(str::to_owned),
            scope,
        })
    }
}

impl Variant {
    fn read(facts: &Facts, text: &str, procedure: Option<&str>) -> Option<Self> {
        let mut clauses = groups(text).into_iter().map(|(name, inside)| (name, text[inside].trim().to_owned()));
        let (_, names) = clauses.next()?;
        let (base, name) = split_at_colon(&names).or(procedure.map(|base| (base, names.as_str())))?;
        let base = facts.language.key(unqualified(base)).into_owned();
        Some(Self { base, name: name.trim().to_owned(), clauses: clauses.collect() })
    }
}
