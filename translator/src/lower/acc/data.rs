//! `data`, `host_data`, `enter data`, `exit data` and `update`.

use accomp_grammar::Language;
use accomp_grammar::syntax::{ClauseKind, Leaf};
use accomp_host::tree::symbols::{Storage, Symbol, Type};
use foldhash::HashMap;

use super::Lowerer;
use crate::ir::{DataRegion, DeviceView, Extra, Mapping, Node, Route, Step, Transfer, path};
use crate::lower::clauses::{add_item, condition};
use crate::syntax::changes::Anchor;
use crate::syntax::lines::{Line, NewClause, NewDirective, acc, bare, code, elsewhere, first_in_place};

pub fn add_mapping(clauses: &mut Vec<NewClause>, mapping: &Mapping) {
    if let Ok(kind) = mapping.motion.acc_clause().parse() {
        add_item(clauses, kind, &[], &mapping.item);
    }
}

pub fn add_update(clauses: &mut Vec<NewClause>, mapping: &Mapping) {
    if let Some(kind) = mapping.motion.acc_update().and_then(|name| name.parse().ok()) {
        add_item(clauses, kind, &[], &mapping.item);
    }
}

/// The mappings in the groups that one directive can take: structures first, then their members, and so on. No group
/// names an object twice, and one that has steps is alone in its group.
pub fn generations<'m>(language: Language, mappings: impl IntoIterator<Item = &'m Mapping>) -> Vec<Vec<&'m Mapping>> {
    // The members that C++ names without `this` lie in that object, or are attached to it.
    let path_of = |mapping @ Mapping { item, .. }: &Mapping| {
        let is_inside =
            |it: &Symbol| it.storage == Storage::Member && (mapping.allocates() || !matches!(it.ty, Type::Pointer(_)));
        let object = if item.variable.symbol.as_deref().is_some_and(is_inside) { "this." } else { "" };
        object.to_owned() + &path(language, &item.designator)
    };
    let mut named: Vec<(String, usize, &Mapping)> =
        mappings.into_iter().zip(0..).map(|(it, place)| (path_of(it), place, it)).collect();
    named.sort_by_key(|(path, _, it)| (path.matches('.').count(), it.item.designator.selectors.len()));
    let (mut next, mut ranked) = (HashMap::<&str, usize>::default(), Vec::new());
    for (path, place, mapping) in &named {
        let prefixes = path.match_indices('.').map(|(end, _)| &path[..end]).chain([path.as_str()]);
        let generation = prefixes.filter_map(|it| next.get(it)).copied().max().unwrap_or(0);
        next.insert(path, generation + 1);
        let shares_directive = mapping.form.route != Route::OwnRegion;
        ranked.push(((generation, shares_directive, (!mapping.steps.is_empty()).then_some(*place)), *place, *mapping));
    }
    ranked.sort_by_key(|&(group, place, _)| (group, place));
    ranked.chunk_by(|one, other| one.0 == other.0).map(|group| group.iter().map(|it| it.2).collect()).collect()
}

pub fn steps<'m>(group: &[&'m Mapping]) -> &'m [Step] {
    group.first().map_or(&[], |it| &it.steps)
}

/// The clauses of one directive, with the way to it.
pub type List<'m> = (&'m [Step], Vec<NewClause>);

pub fn mapped<'m>(mappings: impl IntoIterator<Item = &'m Mapping>) -> Vec<NewClause> {
    let mut clauses = Vec::new();
    mappings.into_iter().for_each(|mapping| add_mapping(&mut clauses, mapping));
    clauses
}

/// The clauses for the attachments, which GCC wants in directives of their own, and the mappings that move data.
fn set_attachments_apart(language: Language, mappings: &[Mapping], kind: ClauseKind) -> (Vec<List<'_>>, Vec<&Mapping>) {
    let attached = generations(language, mappings.iter().filter(|it| it.extra == Some(Extra::Attachment)));
    let list = |group: Vec<&Mapping>| {
        let mut clauses = Vec::new();
        group.into_iter().for_each(|mapping| add_item(&mut clauses, kind, &[], &mapping.item));
        (&[][..], clauses)
    };
    (attached.into_iter().map(list).collect(), mappings.iter().filter(|it| it.extra.is_none()).collect())
}

pub fn entries(language: Language, mappings: &[Mapping]) -> Vec<List<'_>> {
    let (attach, moved) = set_attachments_apart(language, mappings, ClauseKind::Attach);
    generations(language, moved).into_iter().map(|group| (steps(&group), mapped(group))).chain(attach).collect()
}

/// `finalize` is for a whole directive.
pub fn exits(language: Language, mappings: &[Mapping]) -> Vec<List<'_>> {
    let (mut lists, moved) = set_attachments_apart(language, mappings, ClauseKind::Detach);
    for group in generations(language, moved).into_iter().rev() {
        let steps = steps(&group);
        let (last, others): (Vec<&Mapping>, Vec<&Mapping>) = group.into_iter().partition(|it| it.is_final);
        let finalize = (!last.is_empty()).then(|| bare(ClauseKind::Finalize));
        lists.extend([(steps, mapped(others)), (steps, mapped(last).into_iter().chain(finalize).collect())]);
    }
    lists
}

impl<'a> Lowerer<'_, 'a> {
    pub(super) fn data_region(&mut self, region: &DataRegion<'a>) {
        let site = &region.site;
        let (mut renamed, others): (Vec<_>, Vec<_>) =
            region.mappings.iter().cloned().partition(|it| it.form.is_renamed);
        let (mut frame, own) = self.structured_frame(site, &region.dispatch, &others, false);
        let mut names = Vec::new();
        for Mapping { item, .. } in &mut renamed {
            let name = format!("accomp_held_{}", item.variable.key);
            names.push(format!("{name} => {}", item.text()));
            item.designator.text.text = name;
        }
        if !names.is_empty() {
            let start = acc(&[Leaf::Data], [mapped(&renamed), frame.clauses.clone()].concat());
            let associate = code(0, format!("{} ({})", self.case.apply("associate"), names.join(", ")));
            frame.after.splice(..0, [start.end().line(), code(0, self.case.apply("end associate"))]);
            frame.before.extend(elsewhere(vec![associate, start.line()]));
        }
        let is_needed = !own.is_empty();
        let start = is_needed.then(|| acc(&[Leaf::Data], [mapped(&own), frame.clauses].concat()).in_place());
        self.changes.open(site, frame.before.into_iter().chain(start).collect());
        let outside = self.held.len();
        self.held.extend(region.mappings.iter().map(|mapping| mapping.item.clone()));
        match region.body.as_slice() {
            [Node::DeviceView(view)] if view.site.is_combined_with(site) => self.view_inside_data(view),
            body => self.nodes(body),
        }
        self.held.truncate(outside);
        let end = if is_needed { self.end(site, &[Leaf::Data], true) } else { Vec::new() };
        self.changes.close(site, [end, frame.after].concat());
    }

    pub(super) fn device_view(&mut self, view: &DeviceView<'a>) {
        if let Some(variant) = &view.dispatch.variant {
            self.changes.push(Anchor::Expression(variant.span), vec![code(0, &variant.text)]);
        }
        if view.items.is_empty() {
            self.changes.remove(&view.site);
            return self.nodes(&view.body);
        }
        let frame = self.frame(&view.site, &view.dispatch, &[]);
        self.changes.open(&view.site, [frame.before, vec![self.host_data(view).in_place()]].concat());
        self.nodes(&view.body);
        self.changes.close(&view.site, [self.end(&view.site, &[Leaf::HostData], true), frame.after].concat());
    }

    /// A view whose directive also maps data, so that `data` has taken over its layout.
    fn view_inside_data(&mut self, view: &DeviceView<'a>) {
        self.changes.open(&view.site, vec![self.host_data(view).line()]);
        self.nodes(&view.body);
        let end = acc(&[Leaf::HostData], Vec::new()).end();
        self.changes.close(&view.site, Vec::from_iter(self.is_fortran().then_some(end.line())));
    }

    /// OpenMP leaves the address of absent data as it is.
    fn host_data(&self, view: &DeviceView<'a>) -> NewDirective {
        let mut clauses = Vec::new();
        view.items.iter().for_each(|item| add_item(&mut clauses, ClauseKind::UseDevice, &[], item));
        clauses.extend(condition(view.dispatch.condition.as_ref()));
        let is_held = view.items.iter().all(|item| self.held.iter().any(|held| held.variable == item.variable));
        clauses.extend((!is_held).then(|| bare(ClauseKind::IfPresent)));
        acc(&[Leaf::HostData], clauses)
    }

    pub(super) fn enter_data(&mut self, transfer: &Transfer<'a>) {
        self.transfer(transfer, Leaf::EnterData, entries(self.facts.language, &transfer.mappings));
    }

    pub(super) fn exit_data(&mut self, transfer: &Transfer<'a>) {
        self.transfer(transfer, Leaf::ExitData, exits(self.facts.language, &transfer.mappings));
    }

    pub(super) fn update(&mut self, transfer: &Transfer<'a>) {
        let lists = generations(self.facts.language, &transfer.mappings).into_iter().map(|generation| {
            let mut clauses = Vec::new();
            generation.iter().for_each(|mapping| add_update(&mut clauses, mapping));
            clauses.extend((transfer.skips_absent && !clauses.is_empty()).then(|| bare(ClauseKind::IfPresent)));
            (steps(&generation), clauses)
        });
        self.transfer(transfer, Leaf::Update, lists.collect());
    }

    /// One directive for each list of clauses that is not empty.
    pub(super) fn directives(&self, leaf: Leaf, lists: Vec<List>, dispatch: &[NewClause]) -> Vec<Line> {
        let needed = lists.into_iter().filter(|(_, clauses)| !clauses.is_empty());
        needed.flat_map(|(steps, clauses)| self.walk(steps, acc(&[leaf], [&clauses, dispatch].concat()))).collect()
    }

    fn transfer(&mut self, transfer: &Transfer<'a>, leaf: Leaf, lists: Vec<List>) {
        let frame = self.frame(&transfer.site, &transfer.dispatch, &transfer.mappings);
        // One source directive may be two nodes, and only the first takes over its layout.
        let is_first = self.changes.list.last().is_none_or(|last| last.anchor.span() != transfer.site.extent);
        let mut directives = self.directives(leaf, lists, &frame.clauses);
        if is_first && transfer.site.directive.is_some() {
            directives = first_in_place(directives);
        }
        for mapping in transfer.mappings.iter().filter(|it| it.extra == Some(Extra::Zero)) {
            let call = format!("{}({})", self.case.apply("call accomp_create_zero"), mapping.item.text());
            directives.extend(self.at_end_of(&mapping.steps, vec![code(0, call)]));
        }
        let lines = [frame.before, directives, frame.after].concat();
        match transfer.site.directive {
            Some(_) => self.changes.open(&transfer.site, lines),
            // An exit that the end of a construct implies.
            None => self.changes.close(&transfer.site, lines),
        }
    }
}
