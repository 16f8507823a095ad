//! Writes out the uses of macros whose directives no definition spells whole, such as `GPU(parallel loop)`.

use std::collections::BTreeMap;

use accomp_grammar::preprocess::{Lexer, c_comments};
use accomp_grammar::scan::{Placement, RawDirective};
use accomp_grammar::syntax::Association;
use accomp_grammar::{LogicalText, Model, Span};
use accomp_host::text::stretches::Stretches;

use super::calls::{self, Meaning, name_in};
use super::condition::Condition;
use super::counterpart::Counterpart;
use super::definitions::Definitions;
use super::forms::{Forms, Site, under_conditions};
use super::words;
use crate::base::edit::Edit;
use crate::input::file::File;
use crate::input::pragmas::Pragmas;
use crate::input::respelling::Role;

pub struct Uses<'u> {
    file: &'u File<'u>,
    definitions: &'u Definitions,
    counterpart: Option<&'u Counterpart>,
    spans: Vec<Span>,
    /// The directives that the scan finds, by the start of their position.
    scanned: BTreeMap<usize, Vec<RawDirective>>,
}

impl<'u> Uses<'u> {
    pub fn of(file: &'u File<'u>, definitions: &'u Definitions, counterpart: Option<&'u Counterpart>) -> Self {
        let (spans, mut scanned) = (calls::find(file, definitions), BTreeMap::<_, Vec<_>>::new());
        for model in
            [file.from, file.from.other()].into_iter().filter(|_| !spans.is_empty() && !file.language.is_fortran())
        {
            for raw in file.scan.directives_in_all_arms(file.source, file.index.defines(), model) {
                scanned.entry(raw.position().start).or_default().push(raw);
            }
        }
        Self { file, definitions, counterpart, spans, scanned }
    }

    /// Those in `wanted` are written out even if their definitions could be translated.
    pub fn written_out(&self, wanted: &Stretches) -> Vec<(Edit, Role)> {
        self.spans.iter().filter_map(|&span| self.write_out(span, wanted.overlap(span))).collect()
    }

    /// The uses that may give a directive of the source model, and in which the scan finds none.
    pub fn unseen(&self) -> impl Iterator<Item = Span> {
        let from = self.file.from;
        self.spans.iter().copied().filter(move |&span| {
            self.scanned_in(span).all(|raw| raw.model != from)
                && self
                    .meanings(&self.site(span, Some(from)), span)
                    .is_none_or(|forms| forms.iter().any(|it| it.1.directives.iter().any(|it| is_for_device(it, from))))
        })
    }

    fn scanned_in(&self, span: Span) -> impl Iterator<Item = &RawDirective> {
        self.scanned.range(span.range()).flat_map(|it| it.1)
    }

    fn site(&self, span: Span, model: Option<Model>) -> Site<'u> {
        Site::new(self.definitions, span.start, model).knowing(&Condition::around(self.file.scan, span.start))
    }

    fn meanings(&self, site: &Site, span: Span) -> Option<Forms<Meaning>> {
        site.forms(|choice| calls::meaning(choice, span.of(self.file.source), self.file.language))
    }

    fn write_out(&self, span: Span, is_wanted: bool) -> Option<(Edit, Role)> {
        let (file, models) = (self.file, [self.file.from, self.file.from.other()]);
        let [own, other] = models.map(|model| self.meanings(&self.site(span, Some(model)), span));
        let forms = [own?, other?];
        let builds_with = |forms: &Forms<Meaning>, model: Model| {
            let giving = forms.iter().filter(|it| it.1.directives.iter().any(|it| it.0 == model));
            Condition::any(giving.map(|it| it.0.clone()))
        };
        let builds = [0, 1].map(|side| builds_with(&forms[side], models[side]));
        let is_scanned = |side: usize| {
            builds[side] == Condition::NEVER || self.scanned_in(span).any(|raw| raw.model == models[side])
        };
        // A translation between the parentheses of `PRAGMA(...)` has to be compiled with the target's flag alone.
        let can_stay = |raw: &RawDirective| match raw.placement {
            Placement::Code => raw.model != file.from || builds[0].implies(&builds_with(&forms[1], file.from)),
            _ => !words::has_macros(&self.site(span, Some(raw.model)), raw, file.language),
        };
        // Twins are compared as plain directives, and the translated build may not take the arm of a definition.
        let name = name_in(span.of(file.source), file.language);
        let may_have_twin = self.definitions.has_rival(name, models[1])
            || forms[1].iter().flat_map(|it| &it.1.directives).any(|it| is_for_device(it, models[1]));
        let is_whole = |raw: &RawDirective| raw.flaw.is_none() && can_stay(raw);
        // The printer would put the translation in place of such a use, and lose what it gives the other builds.
        let hides_other = builds[1] != Condition::NEVER && file.scan.call_is_one_directive(span);
        let is_plain = !may_have_twin && !hides_other && (0..2).all(is_scanned) && self.scanned_in(span).all(is_whole);
        if builds.iter().all(|it| *it == Condition::NEVER) || is_plain && !is_wanted {
            return None;
        }
        if self.meanings(&self.site(span, None), span)?.iter().any(|it| it.1.has_code) {
            return Some((self.with_code(span)?, Role::Code));
        }

        let is_choice = builds[1] != Condition::NEVER && builds_with(&forms[1], file.from) == Condition::NEVER;
        let mut role = if is_choice { Role::Choice } else { Role::Directive };
        let mut sites = models.map(|model| self.site(span, Some(model)));
        // Once the counterpart is on in the builds of both, what either wrapper gives needs no `#if`.
        if let Some(counterpart) = self.counterpart.filter(|it| it.source.is_possible()) {
            let is_own = builds[0] != Condition::NEVER && sites[0].known.and(&builds[0]).implies(&counterpart.source);
            let is_other = self.definitions.reached_from(name).contains(&counterpart.name.as_str());
            for (side, (applies, on)) in
                [(is_own, &counterpart.source), (is_other, &counterpart.target)].into_iter().enumerate()
            {
                if applies {
                    (sites[side], role) = (sites[side].clone().knowing(on), Role::Wrapped);
                }
            }
        }
        let directives = |side: usize| {
            let of_model = |(condition, meaning): (Condition, Meaning)| {
                let own = meaning.directives.into_iter().filter(|it| it.0 == models[side]).map(|it| it.1);
                Some((condition, Vec::from_iter(own))).filter(|it| !it.1.is_empty())
            };
            Some((models[side], self.meanings(&sites[side], span)?.into_iter().filter_map(of_model).collect()))
        };
        Some((self.without_code(span, [directives(0)?, directives(1)?]), role))
    }

    /// A call with the `;` that follows it, unless that may be the body of something.
    fn with_empty_statement(&self, call: Span) -> Span {
        let source = self.file.source;
        let before = || Lexer::within(source, Span::new(0, call.start)).filter(|it| !it.is_blank()).last();
        let ends_use = |end: usize| self.spans.binary_search_by_key(&end, |it| it.end).is_ok();
        let is_spare = || before().is_some_and(|it| matches!(it.text, ";" | "{" | "}") || ends_use(it.span().end));
        Span::new(call.start, call.end + usize::from(source[call.end..].starts_with(';') && is_spare()))
    }

    fn with_code(&self, span: Span) -> Option<Edit> {
        let (file, text) = (self.file, span.of(self.file.source));
        let mut forms = self.site(span, None).forms(|choice| calls::expanded(choice, text, file.language))?;
        forms.retain(|it| it.1 != text);
        forms.first()?;
        let place = Pragmas::at(file.source, span);
        if file.language.is_fortran() {
            return Some(Edit { span, text: under_conditions(&forms, true, place.line_end) });
        }
        let indented = |text: &str| Vec::from_iter(text.lines().map(|it| format!("{}{it}", place.indentation)));
        forms.iter_mut().for_each(|it| it.1 = indented(&it.1).join(place.line_end));
        Some(match &forms[..] {
            [(_, only)] => Edit { span, text: only.trim_start().to_owned() },
            _ => place.on_own_lines(&under_conditions(&forms, true, place.line_end)),
        })
    }

    fn without_code(&self, span: Span, models: [(Model, Forms<Vec<String>>); 2]) -> Edit {
        let (file, call) = (self.file, span.of(self.file.source));
        let is_conditional = models.iter().flat_map(|it| &it.1).any(|it| it.0 != Condition::ALWAYS);
        let ends_statement = |(model, forms): &(Model, Forms<Vec<String>>)| {
            forms.iter().flat_map(|it| &it.1).all(|text| governs_nothing(*model, text, file))
        };
        let place = match !file.language.is_fortran() && models.iter().all(ends_statement) {
            true => Pragmas::at(file.source, self.with_empty_statement(span)),
            false => Pragmas::at(file.source, span),
        };
        if !file.language.is_fortran() && !place.stand_alone && !is_conditional {
            let all = models.into_iter().flat_map(|(model, forms)| forms.into_iter().map(move |it| (model, it.1)));
            let operators = all.map(|(model, texts)| place.spell(model, texts.into_iter()));
            return Edit { span: place.span, text: Vec::from_iter(operators).join(" ") };
        }
        let line = |model: Model, text: &String| match file.language.is_fortran() {
            true => text.clone(),
            false => format!("{}#pragma {} {}", place.indentation, model.sentinel(), with_line_breaks(text, call)),
        };
        let blocks = models.iter().filter(|it| !it.1.is_empty()).map(|(model, forms)| {
            let lines = |texts: &[String]| Vec::from_iter(texts.iter().map(|it| line(*model, it))).join(place.line_end);
            under_conditions(&forms.iter().map(|it| (it.0.clone(), lines(&it.1))).collect(), false, place.line_end)
        });
        let remarks = c_comments(file.source, span).filter(|_| !file.language.is_fortran());
        let remarks = remarks.map(|it| [place.indentation, it.of(file.source).trim_end()].concat());
        let text = Vec::from_iter(remarks.chain(blocks)).join(place.line_end);
        if file.language.is_fortran() { Edit { span, text } } else { place.on_own_lines(&text) }
    }
}

fn is_for_device((own, text): &(Model, String), model: Model) -> bool {
    *own == model && (model == Model::Acc || text.to_ascii_lowercase().contains("target"))
}

fn governs_nothing(model: Model, words: &str, file: &File) -> bool {
    let parsed = accomp_grammar::parse(&LogicalText::unspelt(words), model, file.language);
    parsed.is_ok_and(|it| it.association() == Association::Standalone)
}

/// A directive's words, in the layout of the call's argument if they end with that.
fn with_line_breaks(words: &str, call: &str) -> String {
    let argument = call.split_once('(').and_then(|it| it.1.strip_suffix(')')).unwrap_or_default().trim();
    let has_remarks = c_comments(argument, Span::new(0, argument.len())).next().is_some() || argument.contains('\\');
    match words.strip_suffix(&Vec::from_iter(argument.split_whitespace()).join(" ")).filter(|_| !has_remarks) {
        Some(opening) => {
            let line_break = if argument.contains('\r') { " \\\r\n" } else { " \\\n" };
            opening.to_owned() + &Vec::from_iter(argument.lines().map(str::trim_end)).join(line_break)
        }
        None => words.to_owned(),
    }
}
