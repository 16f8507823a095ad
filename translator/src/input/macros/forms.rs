//! What a text with macros comes to in each build.

use std::cell::{Cell, RefCell};

use accomp_grammar::preprocess::{self, Define, Expander, Lexer, PreprocessingToken, Word};
use accomp_grammar::{Language, Model, words};

use super::condition::Condition;
use super::definitions::{Definition, Definitions};

/// The combinations of definitions that are tried for one text.
const MAX_CHOICES: usize = 128;
/// The work that one expansion may take, in bytes.
const BUDGET: usize = 1 << 18;

/// Results that differ from each other, each with the builds that give it.
pub type Forms<T> = Vec<(Condition, T)>;

/// Where macros are used, and what is known of the builds that see that place.
#[derive(Clone)]
pub struct Site<'d> {
    pub definitions: &'d Definitions,
    offset: usize,
    model: Option<Model>,
    pub known: Condition,
}

/// One definition for each of the macros that have several.
pub struct Choice<'s, 'd> {
    site: &'s Site<'d>,
    condition: Condition,
    /// The builds of each definition of the first macro that the condition leaves open.
    open: RefCell<Vec<Condition>>,
    taken: RefCell<Vec<&'d Definition>>,
    /// An `#if` at the use may not choose the same definition of that macro.
    is_stale: Cell<bool>,
}

impl<'d> Site<'d> {
    /// In the builds that have only `model`, if there is one.
    pub fn new(definitions: &'d Definitions, offset: usize, model: Option<Model>) -> Self {
        Self { definitions, offset, model, known: Condition::ALWAYS }
    }

    /// A place that no such build sees is read as if all did.
    pub fn knowing(mut self, condition: &Condition) -> Self {
        let known = self.known.and(&self.in_model(condition.clone()));
        if known.is_possible() {
            self.known = known;
        }
        self
    }

    fn in_model(&self, condition: Condition) -> Condition {
        self.model.map(|model| condition.with_model(model)).unwrap_or(condition)
    }

    /// None if there are too many, or if an `#if` at this place cannot tell them apart.
    pub fn forms<T: PartialEq>(&self, read: impl Fn(&Choice<'_, 'd>) -> T) -> Option<Forms<T>> {
        let (mut pending, mut found, mut is_stale) = (vec![Condition::ALWAYS], Forms::<T>::new(), false);
        for _ in 0..MAX_CHOICES {
            let Some(condition) = pending.pop() else { break };
            let choice = Choice {
                site: self,
                condition,
                open: RefCell::default(),
                taken: RefCell::default(),
                is_stale: Cell::new(false),
            };
            let form = read(&choice);
            is_stale |= choice.is_stale.get();
            match (choice.open.take(), found.iter_mut().find(|it| it.1 == form)) {
                (open, _) if !open.is_empty() => pending.extend(open.iter().map(|it| choice.condition.and(it))),
                (_, Some((same, _))) => *same = Condition::any([same.clone(), choice.condition]),
                (_, None) => found.push((choice.condition, form)),
            }
        }
        found.iter_mut().for_each(|(condition, _)| *condition = condition.given(&self.known));
        let is_undefined = |name: &str| self.definitions.history(name, self.offset).any(|it| it.definition.undefines);
        let can_be_repeated = |(condition, _): &(Condition, T)| !words(&condition.to_string()).any(is_undefined);
        (pending.is_empty() && (!is_stale || found.iter().all(can_be_repeated))).then_some(found)
    }

    /// The definitions that hold in some of `builds`, last first. None stands for the lack of one.
    fn meanings(&self, name: &str, builds: &Condition) -> Forms<Option<&'d Definition>> {
        let (mut meanings, mut left) = (Vec::new(), Condition::ALWAYS);
        for known in self.definitions.history(name, self.offset).rev() {
            let own = self.in_model(Condition::all(known.arms(self.offset).map(|arm| Condition::of_arm(&arm.tests))));
            meanings.push((own.and(&left), Some(known.definition).filter(|it| !it.undefines)));
            left = left.and(&own.negated());
        }
        meanings.insert(0, (left, None));
        let builds = self.known.and(builds);
        meanings.retain(|(condition, _)| builds.and(condition).is_possible());
        meanings
    }
}

impl<'d> Choice<'_, 'd> {
    pub fn definitions(&self) -> &'d Definitions {
        self.site.definitions
    }

    pub fn get(&self, name: &str) -> Option<&'d Define> {
        self.site.definitions.named(name).next()?;
        let meanings = self.site.meanings(name, &self.condition);
        let define = |it: &(Condition, Option<&'d Definition>)| it.1.map(|it| it.spelling());
        if meanings.iter().all(|it| define(it) == define(&meanings[0])) {
            let only = meanings.first()?.1?;
            self.taken.borrow_mut().push(only);
            return Some(&only.define);
        }
        let mut open = self.open.borrow_mut();
        if open.is_empty() {
            self.is_stale.set(self.site.definitions.has_stale_test(name, self.site.offset));
            open.extend(meanings.into_iter().map(|it| it.0));
        }
        None
    }

    /// The definitions that have been asked for.
    pub fn taken(&self) -> Vec<&'d Definition> {
        self.taken.borrow().clone()
    }

    /// Expands the call that starts with `name`, with just the macros that `admits` lets in. Gives the lexer back, past
    /// the call.
    pub fn call<'a>(
        &self,
        (name, rest): (PreprocessingToken<'a>, Lexer<'a>),
        language: Language,
        admits: &dyn Fn(&str) -> bool,
    ) -> Option<(Vec<Word<'a>>, Lexer<'a>)>
    where
        'd: 'a,
    {
        Expander::new(&Admitted { choice: self, admits }, language, &mut { BUDGET }).call(name, rest)
    }
}

struct Admitted<'c, 'd> {
    choice: &'c Choice<'c, 'd>,
    admits: &'c dyn Fn(&str) -> bool,
}

impl<'a, 'd: 'a> preprocess::Definitions<'a> for Admitted<'_, 'd> {
    fn get(&self, name: &str) -> Option<&'a Define> {
        (self.admits)(name).then(|| self.choice.get(name))?
    }

    /// The macros that make the string of a `_Pragma` are expanded with the rest.
    fn is_operator(&self, _: &str) -> bool {
        false
    }
}

/// The lines that give each build its text. The last text is for all other builds too, if `is_complete`.
pub fn under_conditions(forms: &Forms<String>, is_complete: bool, line_break: &str) -> String {
    let (mut lines, mut left) = (Vec::new(), Condition::ALWAYS);
    for (place, (condition, text)) in forms.iter().enumerate() {
        let test = if is_complete && place + 1 == forms.len() { Condition::ALWAYS } else { condition.given(&left) };
        lines.push(match (place, test == Condition::ALWAYS) {
            (0, true) => return text.clone(),
            (0, false) => format!("#if {test}"),
            (_, true) => "#else".to_owned(),
            (_, false) => format!("#elif {test}"),
        });
        lines.extend(Some(text.clone()).filter(|it| !it.trim().is_empty()));
        left = left.and(&test.negated());
    }
    lines.extend((!forms.is_empty()).then(|| "#endif".to_owned()));
    lines.join(line_break)
}
