//! Translates a source anew, and relates the result to the lines that the file has.
//!
//! A tuned line is taken out with the generated ones, so that the rest is translated just as it was before the tuning.
//! Only the translation shows which of a person's lines stand for one of its own. So all that may are taken out at
//! first, and those that do not are put back for another round.

use std::collections::BTreeSet;

use accomp_grammar::{Model, Span};
use accomp_host::text::stretches::Stretches;
use accomp_mappings::{Code, Severity};
use foldhash::HashSet;

use super::role::Role;
use super::sheet::Sheet;
use super::sites::{self, Site};
use super::slots::{Governs, Places, Purpose, Slot, Written};
use super::stripped::Stripped;
use super::{Stages, pairing};
use crate::base::diagnostic::Diagnostic;
use crate::base::options::Options;
use crate::base::translation::Translation;
use crate::input::document::Document;

/// After this many rounds no line counts as tuned, which settles it.
const MAX_ROUNDS: usize = 4;

pub struct Refresh<'a> {
    pub stripped: Stripped,
    /// The stripped source with new generated lines. None if the whole file is refused.
    pub merged: Option<Document<'a>>,
    /// Its spans are those of the file.
    pub translation: Translation,
    pub old: Vec<Slot>,
    pub new: Vec<Slot>,
    /// For each old slot, the index of its new one. A person's line that has none is [`Self::stranded`].
    pub partners: Vec<Option<usize>>,
}

impl<'a> Refresh<'a> {
    /// `candidates` are the rows that may be tuned.
    pub fn new(stages: &Stages<'a>, sheet: &Sheet, written: &Written, to: Model, candidates: &BTreeSet<usize>) -> Self {
        let (mut tuned, mut taken_over) = (candidates.clone(), Stretches::default());
        let mut rounds = 0;
        loop {
            let stripped = Stripped::new(sheet, |row| sheet.rows[row].is_generated || tuned.contains(&row));
            let source = Document::new(stages.input, stripped.text.clone());
            let places = Places::new(&source);
            let mut refresh = Self::round(stages, written, to, stripped, &source, &places);
            let mut next: BTreeSet<usize> = refresh.tuned().map(|(old, _)| old.row).collect();
            next.extend(refresh.stranded(sheet));
            let has_devices = refresh.old.iter().any(|it| !it.is_generated && it.purpose.is_for_a_device());
            if rounds == 0 && (has_devices || !next.is_empty()) {
                let sites = sites::find(&source.file(to.other(), stages.index), &places);
                taken_over = refresh.review(sheet, &sites, &mut next);
            }
            rounds += 1;
            if next == tuned {
                // Whoever has written all of a construct has answered its warnings.
                let is_answered = |it: &Diagnostic| it.severity() == Severity::Warning && taken_over.overlap(it.span);
                refresh.translation.diagnostics.retain(|it| !is_answered(it));
                refresh.refuse_outdated_ends(sheet);
                return refresh;
            }
            tuned = if rounds < MAX_ROUNDS { next } else { BTreeSet::new() };
        }
    }

    fn round(
        stages: &Stages<'a>,
        written: &Written,
        to: Model,
        stripped: Stripped,
        source: &Document,
        places: &Places,
    ) -> Self {
        let (output, mut translation) =
            (stages.translate)(source, Options { from: to.other(), to, keeps_source: true, ..stages.options });
        let merged = output.map(|text| Document::new(stages.input, text));
        let new = merged.as_ref().map(|merged| {
            let sheet = Sheet::read(merged);
            let again = Stripped::new(&sheet, |row| sheet.rows[row].is_generated);
            (again.text == stripped.text).then(|| Written::read(&sheet, to, stages.index).slots(&again, places))
        });
        // Lines that could not be told from the source would be added again by each run.
        let merged = merged.filter(|_| matches!(new, Some(Some(_))));
        if matches!(new, Some(None)) {
            let error = Diagnostic::new(Code::CannotKeep, Span::at(0), "a generated line cannot be given its mark");
            let error = error.with_help("fence off the construct that it is for, or translate without `--keep`");
            translation = Translation { diagnostics: vec![error], ..Translation::default() };
        }
        stripped.trace(&mut translation);
        let (old, new) = (written.slots(&stripped, places), new.flatten().unwrap_or_default());
        Self { partners: pairing::partners(&old, &new), stripped, merged, translation, old, new }
    }

    /// A tuned end directive has to match its kernel's generated start, which may now have another name.
    fn refuse_outdated_ends(&mut self, sheet: &Sheet) {
        let kernel = |is_end| Purpose::Device { role: Role::Compute, is_end };
        let is_outdated = |(old, new): &(&Slot, &Slot)| {
            let start = || self.old.iter().rfind(|it| it.row < old.row && it.purpose == kernel(false));
            old.purpose == kernel(true) && old.leaves != new.leaves && start().is_some_and(|it| it.is_generated)
        };
        let Some(row) = self.tuned().find(is_outdated).map(|(old, _)| &sheet.rows[old.row]) else { return };
        let message = "this end directive has no mark, and no longer matches the start that is generated";
        let error = Diagnostic::new(Code::EditedLine, sheet.focus(row.line.span), message).with_help("delete the line");
        (self.merged, self.translation) = (None, Translation { diagnostics: vec![error], ..Translation::default() });
    }

    /// Each line of a person's that stands for a new one, with that.
    pub fn tuned(&self) -> impl Iterator<Item = (&Slot, &Slot)> {
        let pairs = self.old.iter().zip(&self.partners).filter(|(old, _)| !old.is_generated);
        pairs.filter_map(|(old, &partner)| Some((old, &self.new[partner?])))
    }

    /// The rows of a person's directives that have no partner only because their region is refused. If the generated
    /// lines beside them went, they would pass for whole constructs once the error is mended.
    pub fn stranded(&self, sheet: &Sheet) -> Vec<usize> {
        if !self.translation.diagnostics.iter().any(|it| it.severity() == Severity::Error) {
            return Vec::new();
        }
        let unpaired = self.old.iter().zip(&self.partners).map(|(old, partner)| (old, partner.is_none()));
        let (generated, own): (Vec<_>, Vec<_>) = unpaired.partition(|(old, _)| old.is_generated);
        let is_stranded = |slot: &Slot| {
            let next = generated.partition_point(|(old, _)| old.row < slot.row);
            let loses_neighbour = generated[next.saturating_sub(1)..].iter().take(2).any(|&(_, is_lost)| is_lost);
            loses_neighbour
                && match slot.purpose {
                    Purpose::Device { role, .. } => role != Role::Declaration,
                    Purpose::Inner { .. } => sheet.follows_a_source_directive(slot.row),
                    _ => false,
                }
        };
        own.into_iter().filter(|&(old, is_unpaired)| is_unpaired && is_stranded(old)).map(|(old, _)| old.row).collect()
    }

    /// Takes those out of `rows` that are a person's own version of a whole construct, which is left to `Twins`.
    /// Returns the places in the file of the constructs that have only tuned lines.
    fn review(&self, sheet: &Sheet, sites: &[Site], rows: &mut BTreeSet<usize>) -> Stretches {
        let taken: HashSet<usize> = self.partners.iter().flatten().copied().collect();
        let saved = Stretches::new(self.stripped.saved(sheet).map(|(_, image)| image));
        let unpaired = self.old.iter().zip(&self.partners).filter(|(_, partner)| partner.is_none());
        let elsewhere: HashSet<Purpose> = unpaired.map(|(old, _)| old.purpose).collect();
        // However a person has written the rest of a construct, it cannot do without these.
        let is_needed = |purpose| match purpose {
            Purpose::Inner { governs, .. } => governs == Governs::Update,
            Purpose::Device { role, is_end } => is_end && role != Role::Compute && !elsewhere.contains(&purpose),
            _ => false,
        };
        let (mut taken_over, mut in_kernels) = (Vec::new(), HashSet::default());
        for site in sites {
            let own: Vec<usize> = site.among(&self.old).collect();
            in_kernels.extend(own.iter().filter(|_| site.is_kernel).map(|&at| self.old[at].row));
            let has_marks = own.iter().any(|&at| self.old[at].is_generated);
            if own.is_empty() || has_marks || (site.is_kernel && saved.overlap(site.spans[0])) {
                continue;
            }
            let has_same_lines = site.among(&self.new).any(|at| taken.contains(&at))
                && site.among(&self.new).all(|at| taken.contains(&at) || is_needed(self.new[at].purpose))
                && own.iter().all(|&at| self.partners[at].is_some() || !site.encloses(&self.old[at]));
            if has_same_lines {
                taken_over.extend(site.spans.iter().map(|&span| self.stripped.origin(span)));
            } else {
                own.iter().for_each(|&at| _ = rows.remove(&self.old[at].row));
            }
        }
        // With no mark in the file, OpenMP outside of the kernels is the host's.
        let inner = self.old.iter().filter(|it| sheet.from.is_none() && matches!(it.purpose, Purpose::Inner { .. }));
        inner.filter(|it| !in_kernels.contains(&it.row)).for_each(|it| _ = rows.remove(&it.row));
        Stretches::new(taken_over)
    }
}
