//! The lines of a template that steer it: settings, includes, arms, loops and definitions.

use std::sync::Arc;

use accomp_grammar::words;

use super::{Kind, MAX_DEPTH, MAX_STEPS, Machine, SPECIMEN};
use crate::template::evaluate::Truth;
use crate::template::python;
use crate::template::syntax::{Block, Control};
use crate::template::value::{Binding, Doubt, Outcome, Value, negated};

impl Machine<'_> {
    pub(super) fn control(&mut self, Control { span, word, rest }: &Control) {
        match &**word {
            "set" => self.set(rest),
            "del" => words(rest).for_each(|name| drop(self.scope.innermost().remove(name))),
            // Calls may come in any order in other builds.
            "global" => {
                for name in words(rest) {
                    let unknown = Binding { value: Value::Unknown, setting: Some(name.to_owned()) };
                    Arc::make_mut(&mut self.scope.globals).insert(name.to_owned(), unknown);
                }
            }
            "include" if self.depth <= MAX_DEPTH => {
                if let Some(template) = (self.request.include)(&self.template.path, rest.trim_matches(['\'', '"'])) {
                    self.templates
                        .extend(self.templates.iter().all(|it| it.path != template.path).then(|| template.clone()));
                    self.depth += 1;
                    let rows = self.in_new_frame(&template, &template.nodes);
                    self.depth -= 1;
                    return self.enclose(*span, &rows, *span);
                }
            }
            _ => {}
        }
        self.add(Kind::Control, *span, "");
    }

    pub(super) fn set(&mut self, text: &str) {
        let (targets, value) = text.split_once('=').unwrap_or((text, "None"));
        let Some(targets) = python::parse(targets) else { return };
        let unread = || Binding { value: Value::Unknown, setting: Some(value.trim().to_owned()) };
        let binding = python::parse(value).map_or_else(unread, |it| self.binding(&it));
        let names = Vec::from_iter(words(&targets.source));
        let is_first = self.guards.is_empty() && names.iter().all(|name| self.scope.get(name).is_none());
        let is_setting =
            self.scope.locals.is_none() && (is_first || binding.setting.is_some() && self.guards.is_empty());
        let setting = if is_setting { Some(targets.source.clone()) } else { binding.setting };
        // What was assumed of the old value says nothing of the new one.
        self.scope.assumed.iter_mut().filter(|it| words(it).any(|word| names.contains(&word))).for_each(String::clear);
        self.bind(&targets, Binding { setting, ..binding });
    }

    pub(super) fn test(&mut self, head: &Control) -> Truth {
        match python::parse(&head.rest) {
            _ if head.word == "else" => Truth::Known(true),
            Some(test) => self.truth(&test),
            None => Truth::Open(format!("bool({})", self.scope.spelt_out(&head.rest))),
        }
    }

    pub(super) fn block(&mut self, block: &Arc<Block>) {
        let (head, body) = &block.parts[0];
        match &*head.word {
            "if" => return self.arms(block, 0),
            "for" => return self.repeat(block),
            "def" => {
                if self.is_forced(block.span()) && !self.specimens.iter().any(|(it, _)| Arc::ptr_eq(it, block)) {
                    self.specimens.push((block.clone(), self.scope.clone()));
                }
                let value = Value::Macro(self.template.clone(), block.clone(), self.scope.locals.clone());
                let name = words(&head.rest).next().unwrap_or_default().to_owned();
                self.scope.innermost().insert(name, Binding { value, setting: None });
            }
            _ => drop(self.apart(|this| this.nodes(body))),
        }
        self.add(Kind::Control, block.end, "");
    }

    /// The arms of a `#:if` from one on. Each that builds differ in gets an `#:if` of its own, around the later ones.
    fn arms(&mut self, block: &Block, place: usize) {
        let Some((head, body)) = block.parts.get(place) else { return };
        let end = (place == 0).then_some(block.end);
        let is_forced = head.word != "else" && self.is_forced(head.span.to(block.end));
        let test = match self.test(head) {
            Truth::Open(test) => test,
            Truth::Known(_) if is_forced => format!("bool({})", self.scope.spelt_out(&head.rest)),
            Truth::Known(holds) => {
                if holds {
                    self.add(Kind::Control, head.span, "");
                    self.nodes(body);
                } else {
                    self.arms(block, place + 1);
                }
                self.add(Kind::Control, end, "");
                return;
            }
        };
        let (before, start) = (self.scope.clone(), self.rows.len());
        self.scope.assumed.push(test.clone());
        self.add(Kind::Test, head.span, format!("#:if {test}"));
        self.nodes(body);
        let mut taken = std::mem::replace(&mut self.scope, before);
        if place + 1 < block.parts.len() {
            self.scope.assumed.push(negated(&test));
            self.add(Kind::Test, None, "#:else");
            self.depth += 1;
            self.steps += if self.depth > 8 * MAX_DEPTH { MAX_STEPS } else { 0 };
            let _ = self.step().map(|()| self.arms(block, place + 1));
            self.depth -= 1;
            self.scope.assumed.pop();
        }
        join(self.scope.innermost(), taken.innermost(), &test);
        self.add(Kind::Test, end, "#:endif");
        if self.rows[start..].iter().all(|row| row.kind != Kind::Text || row.text.trim().is_empty()) {
            self.rows.truncate(start);
            self.add(Kind::Control, end, "");
        }
    }

    /// A loop's names, and the longest list that a build may give it.
    pub(super) fn turns(&mut self, head: &str) -> Option<(python::Expr, Outcome<Vec<Value>>)> {
        fn longest(value: &Value) -> Outcome<Vec<Value>> {
            let Value::Either(_, values) = value else { return value.clone().plain()?.items() };
            let [mut one, mut other] = [longest(&values[0])?, longest(&values[1])?];
            other.retain(|item| !one.iter().any(|it| it.equals(item).unwrap_or(false)));
            one.append(&mut other);
            Ok(one)
        }
        let word = python::tokens(head).into_iter().find(|it| head.get(it.clone()) == Some("in"))?;
        let list =
            python::parse(&head[word.end..]).ok_or(Doubt::Unknown).and_then(|it| longest(&self.binding(&it).value));
        Some((python::parse(&head[..word.start])?, list))
    }

    /// A list that is not known gives one turn, in which the loop's names stand for themselves.
    fn repeat(&mut self, block: &Block) {
        let (head, body) = &block.parts[0];
        let Some((targets, items)) = self.turns(&head.rest) else { return self.unknown(block.span()) };
        let items = items.ok().filter(|it| !it.is_empty() || !self.is_forced(block.span()));
        let names = Vec::from_iter(words(&targets.source));
        let firsts = items.iter().flatten().filter_map(|it| it.items().ok()?.first()?.literal());
        let is_first_enough = std::collections::BTreeSet::from_iter(firsts).len() == items.as_ref().map_or(0, Vec::len);
        let start = self.rows.len();
        self.add(Kind::Open(self.frame), head.span, "");
        for value in items.unwrap_or_else(|| vec![Value::Unknown]) {
            let is_known = !matches!(value, Value::Unknown);
            self.bind(&targets, Binding { value, setting: None });
            let mut tests = Vec::new();
            for &name in &names {
                let Some(binding) = self.scope.innermost().get_mut(name) else { continue };
                binding.setting = (!is_known).then(|| name.to_owned());
                tests.extend(binding.value.literal().map(|value| format!("{name} == {value}")));
            }
            tests.truncate(if is_first_enough { 1 } else { tests.len() });
            self.guards.push(tests.join(" and "));
            self.add(Kind::Control, head.span, "");
            self.nodes(body);
            self.guards.pop();
        }
        let only_computes = self.rows[start..].iter().all(|row| row.kind != Kind::Text);
        self.rows.truncate(if only_computes { start } else { self.rows.len() });
        self.add(if only_computes { Kind::Control } else { Kind::Close }, block.end, "");
    }

    /// The body of a macro that nothing calls, as a procedure whose names stand for themselves.
    pub(super) fn specimen(&mut self, block: &Block) {
        let (head, body) = &block.parts[0];
        let parameters = head.rest.split_once('(').and_then(|(_, rest)| python::arguments(rest.strip_suffix(')')?));
        for name in parameters.iter().flatten().filter_map(|it| words(&it.source).next()) {
            let unknown = Binding { value: Value::Unknown, setting: Some(name.to_owned()) };
            Arc::make_mut(self.scope.locals.get_or_insert_default()).insert(name.to_owned(), unknown);
        }
        let text = block.span().of(&self.template.text).to_ascii_lowercase();
        let is_whole =
            ["end subroutine", "end function", "end module", "end program"].iter().any(|it| text.contains(it));
        let ends = [format!("subroutine {SPECIMEN}{}", head.span.start), "end subroutine".to_owned()];
        let [first, last] = ends.map(|it| if is_whole { String::new() } else { it });
        self.add(Kind::Text, None, first);
        self.add(Kind::Control, head.span, "");
        self.nodes(body);
        self.add(Kind::Control, None, "");
        self.add(Kind::Text, None, last);
    }
}

/// Gives the names after a `#:if` the values of its first arm too. One that only that arm sets has a default there.
fn join(names: &mut foldhash::HashMap<String, Binding>, taken: &foldhash::HashMap<String, Binding>, test: &str) {
    for (name, binding) in taken {
        let is_same = |other: &Value| match (&binding.value, other) {
            (Value::Macro(_, one, _), Value::Macro(_, other, _)) => Arc::ptr_eq(one, other),
            (Value::Either(_, one), Value::Either(_, other)) => Arc::ptr_eq(one, other),
            (Value::Rows(one), Value::Rows(other)) => Arc::ptr_eq(one, other),
            (Value::List(one, _), Value::List(other, _)) if Arc::ptr_eq(one, other) => true,
            (Value::Lambda(one, _), Value::Lambda(other, _)) => Arc::ptr_eq(one, other),
            (Value::Text(one), Value::Text(other)) => one == other,
            (Value::Unknown, Value::Unknown) => true,
            (one, other) => one.literal().is_some_and(|it| Some(it) == other.literal()),
        };
        match names.get_mut(name) {
            None => drop(names.insert(name.clone(), binding.clone())),
            Some(other) if is_same(&other.value) => {}
            Some(other) => {
                other.value = Value::Either(test.to_owned(), [binding.value.clone(), other.value.clone()].into());
                other.setting = Some(name.clone());
            }
        }
    }
}
