//! Variables, with their components and subscripts.

use std::sync::Arc;

use accomp_grammar::{Span, words};
use accomp_host::tree::symbols::{Class, Symbol, Type};
use accomp_host::tree::{Expr, ExprKind};

use super::bounds::Declared;
use super::code::Code;
use super::frame::Axis;
use super::linear::Linear;
use super::overlap::{Place, Read, Step, Subscript};
use super::value::{Category, Filling, Hole, Value};
use super::{Expanded, Expander};
use crate::base::phrase::Phrase;
use crate::ir::expansion::Role;

/// One name of a designator, with its subscripts.
struct Part<'e> {
    name: &'e str,
    /// The designator up to and with the name.
    span: Span,
    subscripts: Option<&'e [Expr]>,
}

/// A designator as far as it has been read.
struct Reading {
    value: Value,
    steps: Vec<Step>,
    /// The host cannot tell which array the next name stands for.
    is_late: bool,
}

fn parts(expr: &Expr) -> Option<Vec<Part<'_>>> {
    match &expr.kind {
        ExprKind::Name(name) => Some(vec![Part { name, span: expr.span, subscripts: None }]),
        ExprKind::Member { base, name, .. } => {
            let mut parts = parts(base)?;
            parts.push(Part { name, span: expr.span, subscripts: None });
            Some(parts)
        }
        ExprKind::Call { callee, arguments } => {
            let mut parts = parts(callee)?;
            parts.last_mut()?.subscripts.replace(arguments).is_none().then_some(parts)
        }
        _ => None,
    }
}

impl Expander<'_, '_> {
    pub(super) fn designator(&mut self, expr: &Expr) -> Expanded<Value> {
        let parts = parts(expr).unwrap_or_default();
        let Some((base, members)) = parts.split_first() else {
            return Err(format!("`{}` is neither a variable nor a call", self.code.text(expr.span)));
        };
        let variable = self.facts.variable(base.name, base.span.start);
        if base.subscripts.is_none() && self.forall_indices.contains(&variable.key) {
            return Ok(Value { reads: vec![Read::ForallIndex], ..Value::scalar(Category::Integer) });
        }
        let mut symbol = variable.symbol.clone();
        let mut reading = Reading { value: Value::default(), steps: Vec::new(), is_late: false };
        let mut selector = None;
        let dimensions = match symbol.as_deref() {
            Some(Symbol { class: Class::Alias(selected), .. }) => {
                let selected = self.selector(selected)?;
                selector = selected.place.map(Box::new);
                Some(vec![Declared::default(); selected.axes.len()])
            }
            Some(constant @ Symbol { class: Class::Constant, ty: Type::Array { .. }, .. }) => {
                let dimensions = self.dimensions(constant, variable.declared_at.is_some());
                let declared = dimensions.as_deref().unwrap_or_default();
                reading.value.holes.extend(self.copy_of_constant(constant, base, declared)?);
                dimensions
            }
            symbol => symbol.and_then(|it| self.dimensions(it, variable.declared_at.is_some())),
        };
        self.part(&mut reading, base, symbol.as_ref(), dimensions)?;
        for member in members {
            symbol = symbol.and_then(|outer| self.member(&outer, member.name));
            let dimensions = symbol.as_ref().and_then(|it| self.dimensions(it, false));
            self.part(&mut reading, member, symbol.as_ref(), dimensions)?;
        }

        let Reading { mut value, steps, .. } = reading;
        value.category = symbol.as_ref().map_or(Category::Unknown, |it| Category::of(&it.ty));
        let whole = self.code.phrase(parts.last().map_or(expr.span, |last| last.span));
        value.kind_of = Some((whole, symbol.map(|it| it.type_text.to_ascii_lowercase()).unwrap_or_default()));
        let is_constant = variable.symbol.as_ref().is_some_and(|it| matches!(it.class, Class::Constant));
        value.place = (!is_constant).then_some(Place { variable, steps, category: value.category, selector });
        Ok(value)
    }

    /// What an `associate` name stands for. Its subscripts were evaluated earlier, so nothing is known of them.
    fn selector(&mut self, selected: &Expr) -> Expanded<Value> {
        let code = std::mem::replace(&mut self.code, Code::of(self.facts, selected.span));
        let indices = std::mem::take(&mut self.forall_indices);
        let value = self.as_written(selected);
        (self.code, self.forall_indices) = (code, indices);
        let mut value = value?;
        value.place.iter_mut().flat_map(|it| &mut it.steps).for_each(|step| step.subscripts.fill(Subscript::Unknown));
        Ok(value)
    }

    /// A component, or a part of a complex number.
    fn member(&self, outer: &Symbol, name: &str) -> Option<Arc<Symbol>> {
        if Category::of(&outer.ty) == Category::Complex && matches!(&*self.facts.language.key(name), "re" | "im") {
            let (class, attributes) = (Class::Variable, Default::default());
            return Some(Arc::new(Symbol {
                class,
                ty: Type::Real,
                type_text: String::new(),
                attributes,
                ..outer.clone()
            }));
        }
        self.facts.members_named(&outer.ty, name, self.offset).into_iter().next()
    }

    /// flang fails on a module's constant with a variable subscript, so the loops read a copy.
    fn copy_of_constant(&mut self, constant: &Symbol, part: &Part, declared: &[Declared]) -> Expanded<Option<Hole>> {
        if self.is_verbatim || part.subscripts.is_some_and(|all| all.iter().all(|it| self.facts.constant(it).is_some()))
        {
            return Ok(None);
        }
        self.check_is_spelt_out(part)?;
        let name = Phrase::source(part.name);
        let range = |(position, declared)| {
            let axis = self.whole_axis(part.span, position, declared, false)?;
            Ok(Phrase::fill("{}:{}", &[&axis.first.phrase(), &axis.last.phrase()]))
        };
        let bounds = Phrase::join(declared.iter().enumerate().map(range).collect::<Expanded<Vec<_>>>()?, ",");
        let ty = self.type_like(Category::of(&constant.ty), &name)?;
        let copy = self.declare("table", ty, |_| Role::Copy { bounds, constant: name });
        Ok(Some(Hole { span: part.span, filling: Filling::Text(copy) }))
    }

    /// The type of a temporary that holds the values of `example`.
    pub(super) fn type_like(&self, category: Category, example: &Phrase) -> Expanded<Phrase> {
        self.names.need(&["kind"])?;
        let keyword = category
            .keyword()
            .ok_or_else(|| format!("it needs a temporary, and the type of `{example}` is not known"))?;
        Ok(Phrase::fill(&format!("{keyword}(kind({{}}))"), &[example]))
    }

    fn check_is_spelt_out(&self, part: &Part) -> Expanded<()> {
        let text = self.code.phrase(part.span);
        let key = text.key();
        let is_inside = |it: &Expr| it.span.start >= part.span.end;
        let is_spelt = key.rsplit('%').next().is_some_and(|last| last.eq_ignore_ascii_case(part.name))
            && part
                .subscripts
                .is_none_or(|all| all.iter().all(is_inside) && all.is_sorted_by(|a, b| a.span.end <= b.span.start));
        is_spelt.then_some(()).ok_or_else(|| format!("the array `{}` comes from the macro in `{text}`", part.name))
    }

    fn part(
        &mut self,
        reading: &mut Reading,
        part: &Part,
        symbol: Option<&Arc<Symbol>>,
        dimensions: Option<Vec<Declared>>,
    ) -> Expanded<()> {
        let unknown = || format!("the declaration of `{}` was not found, so its rank is not known", part.name);
        let rank_before = reading.value.axes.len();
        let subscripts = match (part.subscripts, dimensions) {
            (None, None) => return Err(unknown()),
            (None, Some(dimensions)) => self.whole_array(reading, part, &dimensions)?,
            (Some(given), None) => self.subscripts(reading, part, given, &vec![Declared::default(); given.len()])?,
            (Some(given), Some(dimensions)) if given.len() == dimensions.len() => {
                self.subscripts(reading, part, given, &dimensions)?
            }
            (Some(_), Some(_)) => return Err(format!("`{}` is not used as an array of its rank", part.name)),
        };
        if reading.value.axes.len() > rank_before {
            self.check_is_spelt_out(part)?;
        }
        let key = self.facts.language.key(part.name).into_owned();
        reading.steps.push(Step { key, subscripts, may_be_pointer: symbol.is_none_or(|it| it.attributes.pointer) });
        Ok(())
    }

    fn whole_array(&self, reading: &mut Reading, part: &Part, dimensions: &[Declared]) -> Expanded<Vec<Subscript>> {
        let axis = |(position, declared)| self.whole_axis(part.span, position, declared, reading.is_late);
        let axes: Vec<Axis> = dimensions.iter().enumerate().map(axis).collect::<Expanded<_>>()?;
        let subscript = |(dimension, axis): (usize, &Axis)| Subscript::Range(Some(dimension), Box::new(axis.clone()));
        let subscripts = axes.iter().enumerate().map(subscript).collect();
        if !axes.is_empty() {
            reading.value.axes.clone_from(&axes);
            let filling = Filling::List { dimension: 0, axes };
            reading.value.holes.push(Hole { span: Span::at(part.span.end), filling });
        }
        Ok(subscripts)
    }

    fn subscripts(
        &mut self,
        reading: &mut Reading,
        part: &Part,
        given: &[Expr],
        dimensions: &[Declared],
    ) -> Expanded<Vec<Subscript>> {
        let is_late = reading.is_late;
        let mut subscripts = Vec::new();
        for (position, (expr, declared)) in given.iter().zip(dimensions).enumerate() {
            let dimension = reading.value.axes.len();
            let ExprKind::Range { first, last, stride } = &expr.kind else {
                subscripts.push(self.subscript(reading, expr)?);
                continue;
            };
            let whole = self.whole_axis(part.span, position, declared, is_late)?;
            let axis = self.triplet(&mut reading.value.reads, whole, [first, last, stride].map(Option::as_deref))?;
            subscripts.push(Subscript::Range(Some(dimension), Box::new(axis.clone())));
            reading.value.axes.push(axis.clone());
            reading
                .value
                .holes
                .push(Hole { span: expr.span, filling: Filling::Subscript { dimension, axis: Box::new(axis) } });
        }
        Ok(subscripts)
    }

    /// A scalar or a vector subscript.
    fn subscript(&mut self, reading: &mut Reading, expr: &Expr) -> Expanded<Subscript> {
        let mut value = self.operand(expr)?;
        reading.is_late |= self.is_late(&value);
        let dimension = reading.value.axes.len();
        let subscript = match value.axes.as_slice() {
            [] if value.reads.iter().any(Read::varies) => {
                self.varying_subscript(Linear::of(self.facts, &self.code, expr))
            }
            [] => Subscript::Fixed(Linear::of(self.facts, &self.code, expr)),
            [_] => Subscript::Vector(Some(dimension), self.code.phrase(expr.span).key()),
            _ => return Err(format!("the subscript `{}` has several dimensions", self.code.text(expr.span))),
        };
        for hole in &mut value.holes {
            if let Filling::Subscript { dimension: own, .. } | Filling::List { dimension: own, .. } = &mut hole.filling
            {
                *own = dimension;
            }
        }
        value.reads = value.reads.into_iter().map(Read::into_whole).collect();
        reading.value.axes.append(&mut value.axes);
        reading.value.use_parts_of(value);
        Ok(subscript)
    }

    /// A subscript that depends on the indices of a `forall`.
    fn varying_subscript(&self, sum: Linear) -> Subscript {
        let is_index = |word: &str| self.forall_indices.iter().any(|index| index == word);
        let varying: Vec<&str> = sum.keys().filter(|key| words(key).any(is_index)).collect();
        let index = match varying.as_slice() {
            [only] => self.forall_indices.iter().position(|index| index == only),
            _ => None,
        };
        index.map_or(Subscript::Unknown, |index| Subscript::Follows(index, sum))
    }
}
