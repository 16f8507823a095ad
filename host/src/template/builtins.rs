//! The operators, functions and methods of Python that templates use.

use std::cmp::Ordering;

use super::value::Doubt::Unknown;
use super::value::Value::{Bool, List, Number, Pairs, Text};
use super::value::{MAX_LENGTH, Outcome, Value, is_open};

pub fn binary(left: &Value, operator: &str, right: &Value) -> Outcome {
    let times = |count: i64, length: usize| {
        Some(usize::try_from(count).unwrap_or(0))
            .filter(|it| it.saturating_mul(length.max(1)) < MAX_LENGTH)
            .ok_or(Unknown)
    };
    Ok(match (left, operator, right) {
        (_, "==" | "!=", _) => Bool(left.equals(right)? == (operator == "==")),
        (_, "<" | ">=", _) => Bool(order(left, right)?.is_lt() == (operator == "<")),
        (_, ">" | "<=", _) => Bool(order(left, right)?.is_gt() == (operator == ">")),
        (Text(part), "in" | "not in", Text(whole)) if !is_open(whole) && !is_open(part) => {
            Bool(whole.contains(part.as_str()) == (operator == "in"))
        }
        (_, "in" | "not in", _) => Bool(position(&right.items()?, left)?.is_some() == (operator == "in")),
        (Text(one), "+", Text(other)) if one.len() < MAX_LENGTH => Text(format!("{one}{other}")),
        (List(one, is_tuple), "+", List(other, _)) if one.len() < MAX_LENGTH => {
            List(one.iter().chain(other.iter()).cloned().collect(), *is_tuple)
        }
        (Number(_), "*", Text(_) | List(..)) => return binary(right, operator, left),
        (Text(text), "*", &Number(count)) => Text(text.repeat(times(count, text.len())?)),
        (List(items, is_tuple), "*", &Number(count)) => {
            List(std::iter::repeat_n(items.iter(), times(count, items.len())?).flatten().cloned().collect(), *is_tuple)
        }
        (Text(pattern), "%", _) => {
            let values = if let List(items, true) = right { items.to_vec() } else { vec![right.clone()] };
            let pattern = pattern.replace('{', "{{").replace('}', "}}").replace("%s", "{}").replace("%d", "{}");
            return if pattern.contains('%') { Err(Unknown) } else { method(&Text(pattern), "format", &values, &[]) };
        }
        _ => {
            let (one, other) = (left.number()?, right.number()?);
            let number = match operator {
                "+" => one.checked_add(other),
                "-" => one.checked_sub(other),
                "*" => one.checked_mul(other),
                "//" if other > 0 => one.checked_div_euclid(other),
                "%" if other > 0 => one.checked_rem_euclid(other),
                "**" => u32::try_from(other).ok().and_then(|power| one.checked_pow(power)),
                _ => None,
            };
            Number(number.ok_or(Unknown)?)
        }
    })
}

fn order(one: &Value, other: &Value) -> Outcome<Ordering> {
    match (one, other) {
        (Text(one), Text(other)) if !is_open(one) && !is_open(other) => Ok(one.cmp(other)),
        _ => Ok(one.number()?.cmp(&other.number()?)),
    }
}

fn position(items: &[Value], wanted: &Value) -> Outcome<Option<usize>> {
    Ok(items.iter().map(|it| it.equals(wanted)).collect::<Outcome<Vec<_>>>()?.into_iter().position(|it| it))
}

pub fn index(base: &Value, key: &Value) -> Outcome {
    let items = base.items()?;
    let found = match base {
        Pairs(pairs) => position(&items, key)?.map(|at| &pairs[at].1),
        _ => from_start(key.number()?, items.len()).and_then(|at| items.get(at)),
    };
    found.cloned().ok_or(Unknown)
}

fn from_start(place: i64, length: usize) -> Option<usize> {
    usize::try_from(place).ok().or_else(|| length.checked_sub(usize::try_from(place.unsigned_abs()).ok()?))
}

pub fn slice(base: &Value, bounds: &[Option<i64>]) -> Outcome {
    let items = base.items()?;
    let place = |bound: Option<i64>, default| bound.map_or(default, |it| from_start(it, items.len()).unwrap_or(0));
    let part = match *bounds {
        [None, None, Some(-1)] => items.iter().rev().cloned().collect(),
        [start, end] => items.iter().take(place(end, items.len())).skip(place(start, 0)).cloned().collect(),
        _ => return Err(Unknown),
    };
    match base {
        List(_, is_tuple) => Ok(List(part, *is_tuple)),
        _ => method(&Text(String::new()), "join", &[List(part, false)], &[]),
    }
}

pub fn function(name: &str, arguments: &[Value]) -> Outcome {
    let lists = || arguments.iter().map(Value::items).collect::<Outcome<Vec<_>>>();
    Ok(match (name, arguments) {
        _ if let Some(name) = name.strip_prefix("re.") => return super::patterns::function(name, arguments),
        ("len", [only]) => Value::count(only.items()?.len()),
        ("str", [only]) => Text(only.text()?),
        ("repr", [only]) => Text(only.literal().ok_or(Unknown)?),
        ("bool", [only]) => Bool(only.is_true()?),
        ("int", [Text(text)]) => Number(text.trim().parse().map_err(|_| Unknown)?),
        ("int", [only]) => Number(only.number()?),
        ("abs", [only]) => Number(only.number()?.saturating_abs()),
        ("list" | "tuple", [] | [_]) => List(lists()?.concat().into(), name == "tuple"),
        ("dict", [Pairs(pairs)]) => Pairs(pairs.clone()),
        ("dict", [list]) => {
            let pair = |it: &Value| Ok((index(it, &Number(0))?, index(it, &Number(1))?));
            Pairs(list.items()?.iter().map(pair).collect::<Outcome<_>>()?)
        }
        ("reversed", [only]) => Value::list(only.items()?.into_iter().rev()),
        ("range", [end]) => return function(name, &[Number(0), end.clone()]),
        ("range", [start, end]) => return function(name, &[start.clone(), end.clone(), Number(1)]),
        ("range", &[Number(start), Number(end), Number(step)])
            if step != 0 && start.abs_diff(end) < MAX_LENGTH as u64 =>
        {
            let numbers = std::iter::successors(Some(start), |it| it.checked_add(step));
            Value::list(numbers.take_while(|it| end.cmp(it) == step.cmp(&0)).map(Number))
        }
        ("enumerate", [only]) => return function(name, &[only.clone(), Number(0)]),
        ("enumerate", [list, Number(start)]) => {
            Value::list(list.items()?.into_iter().zip(*start..=i64::MAX).map(|(it, at)| Value::tuple([Number(at), it])))
        }
        ("zip", _) => {
            let lists = lists()?;
            let length = lists.iter().map(Vec::len).min().unwrap_or(0);
            Value::list((0..length).map(|at| Value::tuple(lists.iter().map(|it| it[at].clone()))))
        }
        ("itertools.product", _) => {
            let mut all = vec![Value::tuple([])];
            for list in lists()? {
                let pairs = all.iter().flat_map(|head| list.iter().map(move |it| (head, Value::tuple([it.clone()]))));
                all = pairs.take(MAX_LENGTH).map(|(head, last)| binary(head, "+", &last)).collect::<Outcome<_>>()?;
            }
            Value::list(all)
        }
        ("any" | "all", [only]) => {
            let truths = only.items()?.iter().map(Value::is_true).collect::<Outcome<Vec<_>>>()?;
            Bool(if name == "any" { truths.contains(&true) } else { !truths.contains(&false) })
        }
        ("sum", [only]) => return only.items()?.iter().try_fold(Number(0), |sum, it| binary(&sum, "+", it)),
        ("sorted", [only]) => {
            let mut items = only.items()?;
            items.iter().try_for_each(|it| order(it, &items[0]).map(drop))?;
            items.sort_by(|one, other| order(one, other).unwrap_or(Ordering::Equal));
            Value::list(items)
        }
        ("min" | "max", [_]) => {
            return index(&function("sorted", arguments)?, &Number(-i64::from(name == "max")));
        }
        ("min" | "max", [_, _, ..]) => return function(name, &[Value::list(arguments.to_vec())]),
        _ => return Err(Unknown),
    })
}

/// Whether a value has the type of this name.
pub fn is_instance(value: &Value, name: &str) -> Outcome<bool> {
    let own: &[&str] = match value {
        Bool(_) => &["bool", "int"],
        Number(_) => &["int"],
        Text(_) | Value::Rows(_) => &["str"],
        List(_, true) => &["tuple"],
        List(_, false) => &["list"],
        Pairs(_) => &["dict"],
        Value::None => &[],
        _ => return Err(Unknown),
    };
    Ok(own.contains(&name))
}

pub fn method(object: &Value, name: &str, arguments: &[Value], named: &[(String, Value)]) -> Outcome {
    let texts = |parts: &mut dyn Iterator<Item = &str>| Value::list(parts.map(|it| Text(it.to_owned())));
    Ok(match (object, name, arguments) {
        (Text(pattern), "format", _) => {
            let mut unnumbered = 0..;
            Text(formatted(pattern, &mut |field| {
                let place = if field.is_empty() { unnumbered.next() } else { field.parse().ok() };
                let by_name = || named.iter().find(|(name, _)| name == field).map(|(_, value)| value);
                place.map_or_else(by_name, |at: usize| arguments.get(at)).cloned().ok_or(Unknown)
            })?)
        }
        _ if !named.is_empty() => return Err(Unknown),
        (Text(glue), "join", [list]) => {
            let text = list.items()?.iter().map(Value::text).collect::<Outcome<Vec<_>>>()?.join(glue);
            Text(Some(text).filter(|it| it.len() < MAX_LENGTH).ok_or(Unknown)?)
        }
        (Text(text), "strip" | "lstrip" | "rstrip", [] | [Text(_)]) => {
            let set = arguments.first().map(Value::text).transpose()?;
            let goes = |it: char| set.as_ref().map_or(it.is_whitespace(), |set| set.contains(it));
            let text = if name == "rstrip" { text } else { text.trim_start_matches(goes) };
            Text(if name == "lstrip" { text } else { text.trim_end_matches(goes) }.to_owned())
        }
        (Text(text), "split", [Text(glue)]) if !glue.is_empty() => texts(&mut text.split(glue.as_str())),
        (Text(text), "splitlines", []) => texts(&mut text.lines()),
        (Text(text), ..) if is_open(text) => return Err(Unknown),
        (Text(text), "split", []) => texts(&mut text.split_whitespace()),
        (Text(text), "isspace", []) => Bool(!text.is_empty() && text.trim().is_empty()),
        (Text(text), "isdigit", []) => Bool(!text.is_empty() && text.bytes().all(|it| it.is_ascii_digit())),
        (Text(text), "upper", []) => Text(text.to_uppercase()),
        (Text(text), "lower", []) => Text(text.to_lowercase()),
        (Text(text), "replace", [Text(old), Text(new)]) if text.len().saturating_mul(new.len()) < MAX_LENGTH << 4 => {
            Text(text.replace(old.as_str(), new))
        }
        (Text(text), "startswith", [Text(part)]) => Bool(text.starts_with(part.as_str())),
        (Text(text), "endswith", [Text(part)]) => Bool(text.ends_with(part.as_str())),
        (Text(text), "count", [Text(part)]) => Value::count(text.matches(part.as_str()).count()),
        (Text(text), "find", [Text(part)]) => text.find(part.as_str()).map_or(Number(-1), Value::count),
        (List(items, _), "index", [wanted]) => Value::count(position(items, wanted)?.ok_or(Unknown)?),
        (Pairs(_), "keys", []) => Value::list(object.items()?),
        (Pairs(pairs), "values", []) => Value::list(pairs.iter().map(|(_, value)| value.clone())),
        (Pairs(pairs), "items", []) => {
            Value::list(pairs.iter().cloned().map(|(key, value)| Value::tuple([key, value])))
        }
        (Pairs(pairs), "get", [key, default @ ..]) => match position(&object.items()?, key)? {
            Some(at) => pairs[at].1.clone(),
            None => default.first().cloned().unwrap_or(Value::None),
        },
        _ => return Err(Unknown),
    })
}

/// A pattern with the value of each of its `{fields}`.
pub fn formatted(mut pattern: &str, field: &mut dyn FnMut(&str) -> Outcome) -> Outcome<String> {
    let mut text = String::new();
    while let Some(at) = pattern.find(['{', '}']).filter(|_| text.len() < MAX_LENGTH) {
        let (brace, rest) = pattern[at..].split_at(1);
        text += &pattern[..at];
        pattern = if let Some(rest) = rest.strip_prefix(brace) {
            text += brace;
            rest
        } else {
            let (name, rest) = rest.split_once('}').ok_or(Unknown)?;
            text += &field(name)?.text()?;
            rest
        };
    }
    Some(text + pattern).filter(|it| it.len() < MAX_LENGTH).ok_or(Unknown)
}
