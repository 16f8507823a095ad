//! Makes one text of the forms that a change takes in different builds.

use std::collections::{BTreeMap, BTreeSet};

use accomp_grammar::scan::{ArmId, Conditional, Placement, PreprocessorKind};
use accomp_grammar::syntax::{ClauseKind, Leaf};
use accomp_grammar::{Model, Span, words};
use accomp_mappings::Code;

use super::{Failure, Region};
use crate::base::diagnostic::Diagnostic;
use crate::input::builds::{self, Build};
use crate::input::file::File;
use crate::input::guards::tests;
use crate::merge::guards;
use crate::syntax::changes::{Anchor, Change};
use crate::syntax::lines::{Line, NewClause};

/// What one build wants at one place.
struct Form<'r, 'a> {
    build: &'a Build,
    region: Option<&'r Region<'a>>,
    lines: Vec<Line>,
}

/// One change for each place, in source order.
pub fn across_builds<'a>(file: &File, builds: &'a [Build], regions: &[&Region<'a>]) -> (Vec<Change<'a>>, Vec<Failure>) {
    let mut places: BTreeMap<_, (Anchor, Vec<Form>)> = BTreeMap::new();
    for region in regions {
        for Change { anchor, lines } in &region.changes.list {
            // An `#if` inside a continued directive gives it other lines in each build.
            let own_lines: Vec<Span> = match anchor {
                Anchor::Directive(directive) => directive.raw.lines.iter().map(|line| line.span).collect(),
                _ => Vec::new(),
            };
            let (_, forms) = places.entry((anchor.order(), own_lines)).or_insert((*anchor, Vec::new()));
            match forms.last_mut().filter(|form| std::ptr::eq(form.build, region.build)) {
                Some(form) if matches!(anchor, Anchor::Statement(_)) => form.lines = interleaved(&form.lines, lines),
                Some(form) => form.lines.extend(lines.iter().cloned()),
                None => forms.push(Form { build: region.build, region: Some(region), lines: lines.clone() }),
            }
        }
    }
    let (mut changes, mut failures) = (Vec::new(), Vec::new());
    for (anchor, mut forms) in places.into_values() {
        let offset = anchor.offset();
        if let Some(lines) = unchanged(file, anchor) {
            let is_silent = |build: &&Build| {
                let has_region = |it: &&Region| std::ptr::eq(it.build, *build) && it.extent.contains(anchor.span());
                build.configuration.is_active(offset)
                    && (!build.is_dead || regions.iter().any(has_region))
                    && forms.iter().all(|form| !std::ptr::eq(form.build, *build))
            };
            let silent: Vec<&Build> = builds.iter().filter(is_silent).collect();
            forms.extend(silent.into_iter().map(|build| Form { build, region: None, lines: lines.clone() }));
        }
        match identical(&forms)
            .or_else(|| marked_in_some(&forms))
            .or_else(|| united(file, &forms, offset))
            .or_else(|| under_conditional(file, regions, &forms, offset))
        {
            Some(lines) => changes.push(Change { anchor, lines }),
            None => {
                let span = if let Anchor::Directive(directive) = anchor {
                    directive.focus()
                } else {
                    Span::new(offset, offset + 1)
                };
                let error = Diagnostic::new(
                    Code::ArmsDisagree,
                    span,
                    "this needs a different translation in the arms of several `#if`s",
                );
                failures.push(Failure { place: anchor.span(), error });
            }
        }
    }
    (changes, failures)
}

/// What a build that sees a place but changes nothing there needs, if there can be such a build.
fn unchanged(file: &File, anchor: Anchor) -> Option<Vec<Line>> {
    let is_at_twin = |span: Span| {
        [span.start, span.end.saturating_sub(1)].into_iter().all(|it| file.scan.is_in_directive(it))
            && file.scan.directive_spans().any(|it| it.0 != file.from && it.1.start == span.start)
    };
    match anchor {
        // A build that sees a twin without its source has no say in it.
        Anchor::Directive(directive) if directive.raw.model != file.from => None,
        Anchor::Before(span) | Anchor::After(span) if is_at_twin(span) => None,
        Anchor::Before(_) | Anchor::After(_) => Some(Vec::new()),
        Anchor::Directive(directive) if directive.raw.placement != Placement::Code => None,
        // Without the `target` that an `#if` puts around it, an OpenMP directive is the host's.
        Anchor::Directive(directive)
            if file.from == Model::Omp && builds::cutting(file.scan, directive.position()).is_empty() =>
        {
            Some(directive.position().of(file.source).lines().map(|line| Line::Preprocessor(line.to_owned())).collect())
        }
        Anchor::Directive(_) | Anchor::Statement(_) | Anchor::Expression(_) => None,
    }
}

/// Two replacements of one statement, which put different directives around the same code.
fn interleaved(first: &[Line], second: &[Line]) -> Vec<Line> {
    let mut lines = Vec::new();
    let mut second = second.iter().peekable();
    for line in first {
        if matches!(line, Line::Code { .. }) {
            lines.extend(std::iter::from_fn(|| second.next_if(|it| !matches!(it, Line::Code { .. }))).cloned());
            second.next_if_eq(&line);
        }
        lines.push(line.clone());
    }
    lines.extend(second.cloned());
    lines
}

fn identical(forms: &[Form]) -> Option<Vec<Line>> {
    let (first, others) = forms.split_first()?;
    others.iter().all(|form| form.lines == first.lines).then(|| first.lines.clone())
}

/// The marks that some builds need, where the others have twins for them. To mark a name twice does no harm.
fn marked_in_some(forms: &[Form]) -> Option<Vec<Line>> {
    let is_mark = |line: &Line| matches!(line, Line::Directive(it) if it.leaves.iter().all(|it| matches!(it, Leaf::DeclareTarget | Leaf::BeginDeclareTarget)));
    let lines = &forms.iter().find(|it| !it.lines.is_empty())?.lines;
    let has_twin = |form: &Form| form.lines.is_empty() && form.build.has_declare_target();
    (lines.iter().all(is_mark) && forms.iter().all(|it| it.lines == *lines || has_twin(it))).then(|| lines.clone())
}

/// One directive that has every form's added variables, if a build that does not use one is not harmed by it.
fn united(file: &File, forms: &[Form], offset: usize) -> Option<Vec<Line>> {
    let variables: Vec<_> = forms.iter().map(|form| form.region?.variables.get(&offset)).collect::<Option<_>>()?;
    let (mut lines, _) = split_off_added(&forms.first()?.lines);
    let mut added_by_form = Vec::new();
    for form in forms {
        let (stated, added) = split_off_added(&form.lines);
        added_by_form.push((stated == lines).then_some(added)?);
    }
    for (form, added) in added_by_form.iter().enumerate() {
        for entry @ (line, clause) in added {
            let key = file.language.key(&clause.items.first()?.text);
            let harms = |other: usize| {
                !added_by_form[other].contains(entry)
                    && (variables[other].contains_key(key.as_ref()) || variables[form].get(key.as_ref()) != Some(&true))
            };
            let Line::Directive(directive) = &mut lines[*line] else { return None };
            if (0..forms.len()).any(harms) {
                return None;
            }
            match directive.clauses.iter_mut().rfind(|it| it.kind == clause.kind && it.modifiers == clause.modifiers) {
                Some(same) if same.items.contains(&clause.items[0]) => {}
                Some(same) => same.items.extend(clause.items.iter().cloned()),
                None => directive.clauses.push(clause.clone()),
            }
        }
    }
    Some(lines)
}

/// The lines without the variables that no source clause names, and each of those as a clause, with its line.
pub fn split_off_added(lines: &[Line]) -> (Vec<Line>, Vec<(usize, NewClause)>) {
    use ClauseKind::*;
    let mut stated = lines.to_vec();
    let mut added = Vec::new();
    for (position, line) in stated.iter_mut().enumerate() {
        let Line::Directive(directive) = line else { continue };
        directive.clauses.retain_mut(|clause| {
            let is_sharing = matches!(clause.kind, Private | Firstprivate | Lastprivate | Reduction);
            let is_data = matches!(clause.kind, Map | Present | NoCreate | Copy | Copyin | Copyout | Create);
            if !(is_sharing || is_data || matches!(clause.kind, IsDevicePtr | HasDeviceAddr | Deviceptr)) {
                return true;
            }
            let items: Vec<_> = clause.items.extract_if(.., |item| item.origin.is_none()).collect();
            added.extend(
                items
                    .into_iter()
                    .map(|item| (position, NewClause { items: vec![item], origin: None, ..clause.clone() })),
            );
            !clause.items.is_empty()
        });
    }
    (stated, added)
}

/// Each form under a copy of the test that tells its builds from the others.
fn under_conditional(file: &File, regions: &[&Region], forms: &[Form], offset: usize) -> Option<Vec<Line>> {
    let extent = forms.iter().filter_map(|form| Some(form.region?.extent)).reduce(Span::to)?;
    // A procedure is on the device only in the builds that have the region which calls it.
    let is_for_host_too =
        file.from == Model::Omp && forms.iter().any(|form| form.region.is_none() && !form.lines.is_empty());
    let around_others = file.own_spans().filter(|_| is_for_host_too).flat_map(|it| file.scan.arms_around(it.start));
    let others = BTreeSet::from_iter(around_others.map(|arm| arm.conditional));
    // A variable may be of another kind in each arm that declares it.
    let used = regions.iter().filter(|it| it.extent.overlaps(extent)).flat_map(|it| it.variables.values().flatten());
    let chosen =
        BTreeSet::from_iter(used.filter(|(_, is_always_declared)| !**is_always_declared).map(|it| it.0.as_str()));
    let names_one =
        |it: &Conditional| words(it.span.of(file.source)).any(|it| chosen.contains(&*file.language.key(it)));
    let earlier = file
        .scan
        .conditionals
        .iter()
        .enumerate()
        .take_while(|(_, it)| !chosen.is_empty() && it.span.start < extent.start);
    let declaring = earlier.filter(|(_, it)| names_one(it)).map(|it| it.0);
    builds::cutting(file.scan, extent)
        .into_iter()
        .chain(others)
        .chain(declaring)
        .chain(around_twins(file, extent))
        .find_map(|conditional| {
            let mut groups: Vec<(&[Line], Vec<Option<ArmId>>)> = Vec::new();
            for form in forms {
                let arm = builds::arms(file.scan, conditional).find(|&arm| form.build.configuration.takes(arm));
                if groups.iter().any(|(lines, arms)| arms.contains(&arm) && *lines != form.lines) {
                    return None;
                }
                match groups.iter_mut().find(|(lines, _)| *lines == form.lines) {
                    Some((_, arms)) if arms.contains(&arm) => {}
                    Some((_, arms)) => arms.push(arm),
                    None => groups.push((&form.lines, vec![arm])),
                }
            }
            // The last group goes under `#else`: that of the builds which never reach the conditional, or an empty one.
            groups.sort_by_key(|(lines, arms)| (arms.contains(&None), lines.is_empty(), arms.iter().max().copied()));
            let ((otherwise, _), tested) = groups.split_last()?;
            let (mut text, is_fypp) = (Vec::new(), file.scan.conditionals[conditional].is_fypp(file.source));
            let (sign, or) = if is_fypp { ("#:", " or ") } else { ("#", " || ") };
            for (lines, arms) in tested {
                let conditions: Vec<String> =
                    arms.iter().map(|&arm| test_of(file, arm?, offset, is_fypp)).collect::<Option<_>>()?;
                text.push(Line::Preprocessor(format!(
                    "{sign}{}if {}",
                    if text.is_empty() { "" } else { "el" },
                    joined(conditions, or)
                )));
                text.extend(lines.iter().cloned());
            }
            text.extend((!otherwise.is_empty()).then(|| Line::Preprocessor(format!("{sign}else"))));
            text.extend(otherwise.iter().cloned());
            text.push(Line::Preprocessor(format!("{sign}endif")));
            let heirs = text.iter_mut().filter_map(Line::directive_mut).filter(|directive| directive.inherits_layout);
            heirs.skip(1).for_each(|directive| directive.inherits_layout = false);
            Some(text)
        })
}

/// The conditionals around the target model's directives just before and after a region, which may be its twins.
fn around_twins(file: &File, extent: Span) -> impl Iterator<Item = usize> {
    let others = || file.scan.directive_spans().filter(|it| it.0 != file.from).map(|it| it.1.start);
    let nearest = [others().filter(|&it| it < extent.start).max(), others().filter(|&it| it >= extent.end).min()];
    nearest.into_iter().flatten().flat_map(|it| file.scan.arms_around(it)).map(|arm| arm.conditional)
}

/// An expression that holds at `offset` just if `arm` is taken. `None` if a macro in it changes between the two.
pub fn condition(file: &File, arm: ArmId, offset: usize) -> Option<String> {
    test_of(file, arm, offset, false)
}

/// In the language of fypp, or of the C preprocessor. No test has both.
fn test_of(file: &File, arm: ArmId, offset: usize, is_fypp: bool) -> Option<String> {
    let (scan, [not, and]) = (file.scan, if is_fypp { ["not ", " and "] } else { ["!", " && "] });
    let mut terms = Vec::new();
    for ArmId { conditional, arm } in std::iter::successors(Some(arm), |arm| scan.conditionals[arm.conditional].parent)
    {
        let conditional = &scan.conditionals[conditional];
        if conditional.arms.get(arm).is_some_and(|arm| arm.body.holds(offset)) {
            break;
        }
        let between = Span::at(conditional.span.start).to(Span::at(offset));
        let is_tested = |name: &str| conditional.arms.iter().any(|arm| tests(arm, name));
        let later = &scan.preprocessor[scan.preprocessor.partition_point(|line| line.span.start < between.start)..];
        let changes_test = later.iter().take_while(|line| between.contains(line.span)).any(|line| match &line.kind {
            PreprocessorKind::Define(define) => is_tested(&define.name.text),
            PreprocessorKind::Undefine(name) => is_tested(&name.text),
            _ => false,
        });
        if changes_test || conditional.is_fypp(file.source) != is_fypp {
            return None;
        }
        for (position, earlier) in conditional.arms.iter().enumerate().take(arm + 1) {
            terms.extend(
                guards::translated_condition(file.from, &earlier.test)
                    .map(|test| if position == arm { test } else { format!("{not}({test})") }),
            );
        }
    }
    (!terms.is_empty()).then(|| joined(terms, and))
}

fn joined(terms: Vec<String>, operator: &str) -> String {
    match terms.as_slice() {
        [only] => only.clone(),
        several => several.iter().map(|term| format!("({term})")).collect::<Vec<_>>().join(operator),
    }
}
