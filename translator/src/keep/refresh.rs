//! Translates a source anew, and relates the result to the lines that the file has.
//!
//! A tuned line is taken out with the generated ones, so that the rest is translated just as it was before the tuning.
//! Only the translation shows which of a person's lines stand for one of its own. So all that may are taken out at
//! first, and those that do not are put back for another round.

use std::collections::{BTreeSet, HashSet};

use accomp_grammar::{Model, Span};
use accomp_mappings::{Code, Severity};

use super::lines::Kind;
use super::sheet::Sheet;
use super::slots::{Places, Purpose, Slot, Written};
use super::stripped::Stripped;
use super::{Stages, pairing, sites};
use crate::document::Document;
use crate::stretches::Stretches;
use crate::{Diagnostic, Options, Translation};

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
    /// For each old slot, the index of its new one. A tuned line always has one.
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
            if rounds == 0
                && refresh.old.iter().any(|it| !it.is_generated && it.purpose.is_for_a_device()) | !next.is_empty()
            {
                let sites = sites::find(&source.file(to.other(), stages.index), &places);
                (next, taken_over) = refresh.review(sheet, &sites);
            }
            rounds += 1;
            if next == tuned && refresh.tuned().count() == tuned.len() {
                // Whoever has written all of a construct has answered its warnings.
                let is_answered = |it: &Diagnostic| it.severity() == Severity::Warning && taken_over.overlap(it.span);
                refresh.translation.diagnostics.retain(|it| !is_answered(it));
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
            (stages.translate)(source, Options { to, keeps_source: true, ..stages.options });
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

    /// Each line of a person's that stands for a new one, with that.
    pub fn tuned(&self) -> impl Iterator<Item = (&Slot, &Slot)> {
        let pairs = self.old.iter().zip(&self.partners).filter(|(old, _)| !old.is_generated);
        pairs.filter_map(|(old, &partner)| Some((old, &self.new[partner?])))
    }

    /// Judges the first round construct by construct. Returns the rows to take out in the next, and the places in the
    /// file of the constructs that have only tuned lines.
    fn review(&self, sheet: &Sheet, sites: &[sites::Site]) -> (BTreeSet<usize>, Stretches) {
        // With no mark in the file, OpenMP outside of the kernels is the host's.
        let is_sure = |slot: &Slot| sheet.from.is_some() || !matches!(slot.purpose, Purpose::Inner { .. });
        let mut rows: BTreeSet<usize> = self.tuned().filter(|(old, _)| is_sure(old)).map(|(old, _)| old.row).collect();
        let (mut by_hand, mut taken_over) = (Vec::new(), Vec::new());
        let taken: HashSet<usize> = self.partners.iter().flatten().copied().collect();
        let saved =
            sheet.rows.iter().zip(&self.stripped.images).filter(|(row, _)| matches!(row.line.kind, Kind::Saved(_)));
        let saved = Stretches::new(saved.map(|(_, &image)| image));
        let has_error = self.translation.diagnostics.iter().any(|it| it.severity() == Severity::Error);
        for site in sites {
            let (generated, own): (Vec<usize>, Vec<usize>) =
                site.among(&self.old).partition(|&at| self.old[at].is_generated);
            let is_paired = |at: &&usize| self.partners[**at].is_some();
            let row = |&at: &usize| self.old[at].row;
            if !generated.is_empty() || (site.is_kernel && saved.overlap(site.spans[0])) {
                // The region may be refused only for want of a kernel that a person wrote, which now comes back.
                rows.extend(own.iter().filter(|_| has_error).map(row));
            } else if site.among(&self.new).all(|at| taken.contains(&at))
                && own.iter().all(|at| is_paired(&at) || !site.encloses(&self.old[*at]))
            {
                rows.extend(own.iter().filter(is_paired).map(row));
                taken_over.extend(site.spans.iter().filter(|_| !own.is_empty()).map(|&it| self.stripped.origin(it)));
            } else {
                // Lines that differ in their very make-up are a person's own version of the whole construct.
                by_hand.extend(own.iter().map(row));
            }
        }
        by_hand.iter().for_each(|row| _ = rows.remove(row));
        (rows, Stretches::new(taken_over))
    }
}
