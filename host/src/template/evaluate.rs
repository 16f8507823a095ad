//! The values of a template's expressions.

use std::sync::Arc;

use super::builtins;
use super::expand::Machine;
use super::python::{self, Expr, Form, Generator};
use super::value::Doubt::{Depends, Unknown};
use super::value::{Binding, Names, Outcome, Value, negated};

#[derive(Default)]
pub struct Arguments {
    pub positional: Vec<Binding>,
    pub named: Vec<(String, Binding)>,
}

pub enum Truth {
    Known(bool),
    /// Builds differ in this test.
    Open(String),
}

impl Machine<'_> {
    pub(super) fn value(&mut self, expr: &Expr) -> Outcome {
        self.step()?;
        Ok(match &expr.form {
            Form::Name(name) => return self.variable(name),
            Form::Number(number) => Value::Number(*number),
            Form::Text(text) => Value::Text(text.clone()),
            Form::Pattern(pattern) => {
                Value::Text(builtins::formatted(pattern, &mut |it| self.value(&python::parse(it).ok_or(Unknown)?))?)
            }
            Form::List { items, is_tuple } => {
                Value::List(items.iter().map(|it| self.plain(it)).collect::<Outcome<_>>()?, *is_tuple)
            }
            Form::Pairs(pairs) => {
                let pairs = pairs.iter().map(|(key, value)| Ok((self.plain(key)?, self.plain(value)?)));
                Value::Pairs(pairs.collect::<Outcome<_>>()?)
            }
            Form::Not(operand) => Value::Bool(!self.value(operand)?.is_true()?),
            Form::Binary(left, operator @ ("and" | "or"), right) => match self.value(left)? {
                left if left.is_true()? == (*operator == "or") => left,
                _ => self.value(right)?,
            },
            Form::Binary(left, operator, right) => builtins::binary(&self.plain(left)?, operator, &self.plain(right)?)?,
            Form::Choice(parts) => match self.truth(&parts[0]) {
                Truth::Known(holds) => self.value(&parts[if holds { 1 } else { 2 }])?,
                Truth::Open(test) => return Err(Depends(test)),
            },
            Form::Index(base, key) => builtins::index(&self.plain(base)?, &self.plain(key)?)?,
            Form::Slice(base, bounds) => {
                let bounds = bounds.iter().map(|it| it.as_ref().map(|it| self.value(it)?.number()).transpose());
                let bounds = bounds.collect::<Outcome<Vec<_>>>()?;
                builtins::slice(&self.plain(base)?, &bounds)?
            }
            Form::Comprehension(element, generators) => {
                let (outer, mut items) = (self.scope.locals.clone(), Vec::new());
                self.scope.locals.get_or_insert_default();
                let outcome = self.generate(element, generators, &mut items);
                self.scope.locals = outer;
                outcome.map(|()| Value::list(items))?
            }
            Form::Lambda(parameters, body) => {
                Value::Lambda(Arc::new((parameters.clone(), (**body).clone())), self.scope.locals.clone())
            }
            Form::Call(callee, arguments) => return self.call(callee, arguments),
            Form::Fraction | Form::Spread(_) | Form::Keyword(..) | Form::Attribute(..) => return Err(Unknown),
        })
    }

    fn plain(&mut self, expr: &Expr) -> Outcome {
        self.value(expr)?.plain()
    }

    pub(super) fn variable(&mut self, name: &str) -> Outcome {
        let Some(Binding { value, setting }) = self.scope.get(name) else {
            return match name {
                "True" | "False" => Ok(Value::Bool(name == "True")),
                "None" => Ok(Value::None),
                _ => Err(Unknown),
            };
        };
        let mut value = value;
        while let Value::Either(test, values) = value {
            value = &values[usize::from(!self.scope.decides(test).ok_or_else(|| Depends(test.clone()))?)];
        }
        // A table is seldom a switch, and tests of its entries often exclude each other.
        self.reads_setting |=
            setting.is_some() && matches!(value, Value::None | Value::Bool(_) | Value::Number(_) | Value::Text(_));
        if matches!(value, Value::Unknown) { Err(Unknown) } else { Ok(value.clone()) }
    }

    /// What a name is given. It keeps both values where a test decides between two.
    pub(super) fn binding(&mut self, expr: &Expr) -> Binding {
        let outer = std::mem::take(&mut self.reads_setting);
        let value = match self.value(expr) {
            Ok(value) => value,
            Err(Depends(test)) if self.may_fork() => {
                let values =
                    [test.clone(), negated(&test)].map(|it| self.assuming(it, |this| this.binding(expr).value));
                Value::Either(test, values.into())
            }
            Err(_) => Value::Unknown,
        };
        let is_open = self.reads_setting || matches!(value, Value::Unknown | Value::Either(..));
        self.reads_setting = outer;
        Binding { value, setting: is_open.then(|| self.scope.spelt_out(&expr.source)) }
    }

    /// Gives the names in `targets` a value, or its parts.
    pub(super) fn bind(&mut self, targets: &Expr, binding: Binding) {
        match &targets.form {
            Form::Name(name) => drop(self.scope.innermost().insert(name.clone(), binding)),
            Form::List { items, .. } => {
                let parts = binding.value.items().unwrap_or_default();
                for (place, target) in items.iter().enumerate() {
                    let value = parts.get(place).cloned().unwrap_or(Value::Unknown);
                    self.bind(
                        target,
                        Binding { value, setting: binding.setting.as_ref().map(|it| format!("({it})[{place}]")) },
                    );
                }
            }
            _ => {}
        }
    }

    fn generate(&mut self, element: &Expr, generators: &[Generator], items: &mut Vec<Value>) -> Outcome<()> {
        let Some((Generator { targets, list, tests }, inner)) = generators.split_first() else {
            return self.plain(element).map(|it| items.push(it));
        };
        for value in self.plain(list)?.items()? {
            self.bind(targets, Binding { value, setting: None });
            if tests.iter().try_fold(true, |all, it| Ok(all && self.value(it)?.is_true()?))? {
                self.generate(element, inner, items)?;
            }
        }
        Ok(())
    }

    pub(super) fn truth(&mut self, expr: &Expr) -> Truth {
        let test = match &expr.form {
            Form::Not(operand) => match self.truth(operand) {
                Truth::Known(holds) => return Truth::Known(!holds),
                Truth::Open(test) => negated(&test),
            },
            Form::Binary(left, operator @ ("and" | "or"), right) => match self.truth(left) {
                Truth::Known(holds) if holds == (*operator == "or") => return Truth::Known(holds),
                Truth::Known(_) => return self.truth(right),
                Truth::Open(left) => match self.truth(right) {
                    Truth::Known(holds) if holds == (*operator == "or") => return Truth::Known(holds),
                    Truth::Known(_) => left,
                    Truth::Open(right) => {
                        let enclosed = |it: String| if it.contains(" or ") { format!("({it})") } else { it };
                        format!("{} {operator} {}", enclosed(left), enclosed(right))
                    }
                },
            },
            _ => {
                let outer = std::mem::take(&mut self.reads_setting);
                let holds = self.value(expr).and_then(|it| it.is_true());
                match (holds, std::mem::replace(&mut self.reads_setting, outer)) {
                    (Ok(holds), is_setting) if !is_setting || self.request.trusts_settings => {
                        return Truth::Known(holds);
                    }
                    _ => operand(self.scope.spelt_out(&expr.source)),
                }
            }
        };
        self.scope.decides(&test).map_or(Truth::Open(test), Truth::Known)
    }

    pub(super) fn arguments(&mut self, list: &[Expr]) -> Outcome<Arguments> {
        let (mut all, known) = (Arguments::default(), |value| Binding { value, setting: None });
        for argument in list {
            match &argument.form {
                Form::Keyword(name, value) => all.named.push((name.clone(), self.binding(value))),
                Form::Spread(inner) => match self.value(inner)? {
                    Value::Pairs(pairs) => {
                        pairs
                            .iter()
                            .try_for_each(|(key, it)| key.text().map(|key| all.named.push((key, known(it.clone())))))?;
                    }
                    items => all.positional.extend(items.items()?.into_iter().map(known)),
                },
                _ => all.positional.push(self.binding(argument)),
            }
        }
        Ok(all)
    }

    fn call(&mut self, callee: &Expr, list: &[Expr]) -> Outcome {
        let name = callee.source.as_str();
        let method = match &callee.form {
            Form::Attribute(object, method) if !name.starts_with("itertools.") && !name.starts_with("re.") => {
                Some((object, method))
            }
            Form::Name(_) | Form::Attribute(..) if self.scope.get(name).is_none() => None,
            _ => {
                let (callee, arguments) = (self.value(callee)?, self.arguments(list)?);
                return self.apply(&callee, arguments);
            }
        };
        if let ("isinstance", [value, types]) = (name, list) {
            let value = self.value(value)?;
            let mut answers = accomp_grammar::words(&types.source).map(|it| builtins::is_instance(&value, it));
            return answers.try_fold(false, |any, it| Ok(any || it?)).map(Value::Bool);
        }
        let (mut values, mut named) = (Vec::new(), Vec::new());
        for argument in list {
            match &argument.form {
                Form::Keyword(name, value) => named.push((name.clone(), self.plain(value)?)),
                Form::Spread(items) => values.extend(self.value(items)?.items()?),
                _ => values.push(self.plain(argument)?),
            }
        }
        match (method, name, &values[..]) {
            (Some((object, method)), ..)
                if matches!(&**method, "append" | "extend" | "update" | "pop" | "insert" | "remove") =>
            {
                let more = if method == "append" {
                    Some(Value::list(values))
                } else {
                    values.pop().filter(|_| method == "extend")
                };
                let grown = self.value(object).and_then(|it| builtins::binary(&it, "+", &more.ok_or(Unknown)?));
                let setting = grown.is_err().then(|| object.source.clone());
                self.bind(object, Binding { value: grown.unwrap_or(Value::Unknown), setting });
                if method == "pop" { Err(Unknown) } else { Ok(Value::None) }
            }
            (Some((object, method)), ..) => builtins::method(&self.plain(object)?, method, &values, &named),
            (_, "defined", [Value::Text(name)]) => self.scope.get(name).map(|_| Value::Bool(true)).ok_or(Unknown),
            (_, "getvar", [Value::Text(name), ..]) if self.scope.get(name).is_some() => self.variable(name),
            (_, "getvar", [_, default]) => {
                self.reads_setting = true;
                Ok(default.clone())
            }
            (_, "setvar", [Value::Text(name), value]) => {
                self.scope.innermost().insert(name.clone(), Binding { value: value.clone(), setting: None });
                Ok(Value::None)
            }
            (_, "dict", []) => Ok(Value::Pairs(named.into_iter().map(|(key, it)| (Value::Text(key), it)).collect())),
            _ if named.is_empty() => builtins::function(name, &values),
            _ => Err(Unknown),
        }
    }

    pub(super) fn apply(&mut self, callee: &Value, arguments: Arguments) -> Outcome {
        match callee {
            Value::Macro(template, block, around) => {
                let list = block.parts[0].0.rest.split_once('(').and_then(|(_, rest)| rest.strip_suffix(')'));
                let parameters = python::arguments(list.unwrap_or_default()).ok_or(Unknown)?;
                let locals = self.parameters(&parameters, arguments, around)?;
                self.called(locals, |this| Ok(Value::Rows(this.body_of(template, block).into())))
            }
            Value::Lambda(parts, around) => {
                let locals = self.parameters(&parts.0, arguments, around)?;
                self.called(locals, |this| this.value(&parts.1))
            }
            _ => Err(Unknown),
        }
    }

    fn parameters(&mut self, parameters: &[Expr], arguments: Arguments, around: &Option<Names>) -> Outcome<Names> {
        let (mut locals, mut named) = (around.as_deref().cloned().unwrap_or_default(), arguments.named);
        let mut positional = arguments.positional.into_iter();
        for parameter in parameters {
            let (name, default) = match &parameter.form {
                Form::Name(name) => (name, None),
                Form::Keyword(name, default) => (name, Some(default)),
                Form::Spread(name) => {
                    let value = match parameter.source.starts_with("**") {
                        true => Value::Pairs(named.drain(..).map(|(key, it)| (Value::Text(key), it.value)).collect()),
                        false => Value::tuple(positional.by_ref().map(|it| it.value)),
                    };
                    locals.insert(name.source.clone(), Binding { value, setting: None });
                    continue;
                }
                _ => return Err(Unknown),
            };
            let given =
                named.extract_if(.., |(key, _)| key == name).next().map(|(_, it)| it).or_else(|| positional.next());
            locals.insert(name.clone(), given.or_else(|| default.map(|it| self.binding(it))).ok_or(Unknown)?);
        }
        Ok(locals.into())
    }
}

/// A test in a form that the reader of `#if` lines takes apart, or else takes as a whole.
fn operand(test: String) -> String {
    let is_simple = |it: &Expr| matches!(&it.form, Form::Name(name) if !matches!(&**name, "True" | "False" | "None"));
    match python::parse(&test) {
        Some(expr) if is_simple(&expr) => test,
        Some(Expr { form: Form::Binary(left, "==" | "!=" | "<" | ">" | "<=" | ">=", right), .. })
            if is_simple(&left) && matches!(right.form, Form::Number(_)) && !test.contains(" is ") =>
        {
            test
        }
        _ => format!("bool({test})"),
    }
}
