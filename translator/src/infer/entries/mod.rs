//! OpenACC counts the references of `enter data` apart from those of constructs, and OpenMP has one count.
//!
//! That shows only where an exit meets data that a construct holds, and at a shutdown. A program that has such a place
//! counts its entries in the support file, in all its files.

mod exits;
mod transfers;

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use accomp_grammar::syntax::Designator;
use accomp_grammar::{Language, Span, words};
use accomp_host::facts::{Facts, Shape};
use accomp_host::text::language::is_header_path;
use accomp_host::tree::ProcedureKind;
use accomp_host::tree::symbols::Storage;
use accomp_mappings::Code;
use foldhash::HashSet;

use super::holdings::{Doubt, How, presence};
use super::{calls, timeline};
use crate::base::diagnostic::Diagnostic;
use crate::ir::path;
pub use transfers::has_counted_form;
use transfers::{Action, Transfer};

/// Where more files enter or remove data, no one place is worth rewriting them all.
const MAX_COUNTED_FILES: usize = 12;

/// Where more files spell `enter`, enough of them mean the directive.
const MAX_FILES_WITH_THE_WORD: usize = 4 * MAX_COUNTED_FILES;

/// The routines whose names show that a file may have transfers.
const ROUTINES: &str = "acc_copyin acc_create acc_copyout acc_delete acc_copyout_finalize acc_delete_finalize \
    acc_copyin_async acc_create_async acc_copyout_async acc_delete_async acc_copyout_finalize_async \
    acc_delete_finalize_async acc_pcopyin acc_pcreate acc_present_or_copyin acc_present_or_create acc_map_data \
    acc_shutdown acc_shutdown_device accomp_counted_copyin accomp_counted_create accomp_counted_copyout \
    accomp_counted_delete accomp_counted_copyout_finalize accomp_counted_delete_finalize";

/// What an exit or a shutdown becomes.
pub enum Outcome {
    /// OpenMP's one count gives the same result.
    Plain,
    /// Nothing has entered the data, so there is nothing to drop.
    NoEffect,
    Counted,
    /// It is right only if all entries are counted, and they cannot be.
    Risk(Diagnostic),
}

/// What the transfers of one file ask of the program.
#[derive(Default)]
struct Share {
    /// The paths of what it enters. One that is not known is empty.
    entered: HashSet<String>,
    has_doubtful_exit: bool,
    shuts_down_early: bool,
    /// An earlier run has translated it to counted entries.
    is_counted: bool,
    /// The first thing that cannot be counted.
    obstacle: Option<String>,
    /// The names of the procedures that lead to its transfers.
    ways_in: HashSet<String>,
}

impl Share {
    fn read(&mut self, facts: &Facts) {
        for transfer in transfers::all(facts).iter() {
            let name = transfer.object.as_ref().map(|it| path(facts.language, it)).unwrap_or_default();
            match transfer.action {
                Action::Enter => drop(self.entered.insert(name)),
                Action::ShutDown => self.shuts_down_early |= timeline::is_device_used_after(facts, transfer.start),
                _ if exits::is_of_freed_data(facts, transfer) => continue,
                _ => self.has_doubtful_exit |= exits::may_rob_a_region(facts, transfer) && !is_idle(facts, transfer),
            }
            if !transfer.is_countable && self.obstacle.is_none() {
                let text = transfer.object.as_ref().map_or(transfer.position.of(facts.source), |it| &it.text.text);
                self.obstacle = Some(text.to_owned());
            }
            self.ways_in.extend(name_of_procedure(facts, transfer.start));
        }
        self.is_counted |= facts.source.to_ascii_lowercase().contains("accomp_counted_");
        let (all, mut known) = (calls::all(facts), 0);
        while known < self.ways_in.len() {
            known = self.ways_in.len();
            let callers = Vec::from_iter(all.iter().filter(|it| self.ways_in.contains(&it.key)));
            self.ways_in.extend(callers.into_iter().filter_map(|it| name_of_procedure(facts, it.span.start)));
        }
    }
}

/// Empty for code that is reached without a name.
fn name_of_procedure(facts: &Facts, offset: usize) -> Option<String> {
    let procedure = facts.procedures_around(offset).find(|it| it.kind != ProcedureKind::Lambda)?;
    let name = words(&procedure.name.text).next().filter(|it| *it != "operator");
    Some(facts.language.key(name.unwrap_or_default()).into_owned())
}

/// The other files of a family that may have transfers. None if they are too many.
fn peers<'a>(facts: &Facts<'a>, is_fortran: bool) -> Option<BTreeMap<&'a Path, Language>> {
    let (index, home) = facts.index();
    let with = |name: &str| index.files_that_mention(is_fortran, name, home);
    let with_all = |names: &[&str]| {
        let common =
            |all: BTreeMap<_, _>, next: Vec<_>| next.into_iter().filter(|(it, _)| all.contains_key(it)).collect();
        let mut lists = names.iter().map(|name| with(name));
        let first = BTreeMap::from_iter(lists.next().unwrap_or_default());
        lists.fold(first, common)
    };
    let mut peers = BTreeMap::from_iter(with("enter"));
    if peers.len() <= MAX_FILES_WITH_THE_WORD {
        peers = with_all(&["enter", "data"]);
    }
    if peers.len() <= MAX_COUNTED_FILES {
        let sentinel = if is_fortran { "$acc" } else { "acc" };
        peers.extend(["delete", "copyout"].into_iter().flat_map(|clause| with_all(&[sentinel, "exit", clause])));
        peers.extend(with_all(&[sentinel, "shutdown"]).into_iter().chain(ROUTINES.split_whitespace().flat_map(with)));
    }
    Some(peers).filter(|it| it.len() <= MAX_COUNTED_FILES)
}

/// Whether the program counts its entries.
enum Counts {
    Unneeded,
    Kept,
    /// With the reason.
    Impossible(String),
    TooManyFiles,
}

fn counts(facts: &Facts) -> Rc<Counts> {
    facts.summary(&[], || {
        let ((index, home), is_fortran) = (facts.index(), facts.language.is_fortran());
        let Some(others) = peers(facts, is_fortran) else {
            return Counts::TooManyFiles;
        };
        // A header may have much that no program uses.
        let is_named = |name: &String| {
            name.is_empty()
                || (!is_header_path(home) && words(facts.source).any(|it| it == name))
                || index.files_that_mention(is_fortran, name, home).iter().any(|(path, _)| !is_header_path(path))
        };
        let mut own = Share::default();
        own.read(facts);
        let other_builds =
            (!others.is_empty() && !facts.scan().conditionals.is_empty()).then_some((home, facts.language));
        let others = others
            .into_iter()
            .chain(other_builds)
            .map(|(it, language)| (it, facts.digest_of(it, language, Share::read)));
        let shares: Vec<Arc<Share>> = (others.chain([(home, Arc::new(own))]))
            .filter(|(path, share)| is_fortran || !is_header_path(path) || share.ways_in.iter().any(is_named))
            .map(|(_, share)| share)
            .collect();
        let any = |test: fn(&Share) -> bool| shares.iter().any(|it| test(it));
        let is_mixed = || {
            may_mix_languages(facts)
                && peers(facts, !is_fortran).is_none_or(|it| it.keys().any(|path| !is_header_path(path)))
        };
        let has_entries = || any(|it| !it.entered.is_empty()) || is_mixed();
        match shares.iter().find_map(|it| it.obstacle.as_ref()) {
            _ if any(|it| it.is_counted) => Counts::Kept,
            _ if !(any(|it| it.has_doubtful_exit) || (any(|it| it.shuts_down_early) && has_entries())) => {
                Counts::Unneeded
            }
            Some(text) => Counts::Impossible(format!("the entries of `{text}` cannot be counted")),
            None if is_mixed() => Counts::Impossible("C and Fortran cannot count their entries together".to_owned()),
            None => Counts::Kept,
        }
    })
}

/// Whether C and Fortran may be parts of one program. They are not if each has a main program.
pub fn may_mix_languages(facts: &Facts) -> bool {
    [true, false].into_iter().any(|is_fortran| facts.index().0.main_programs(is_fortran).next().is_none())
}

/// Whether nothing in the program enters the data of an exit.
fn is_idle(facts: &Facts, exit: &Transfer) -> bool {
    #[derive(Default)]
    struct Entered(HashSet<String>);
    fn read(entered: &mut Entered, facts: &Facts) {
        let all = transfers::all(facts);
        let objects = all.iter().filter(|it| it.action == Action::Enter).filter_map(|it| it.object.as_ref());
        entered.0.extend(objects.map(|it| path(facts.language, it)));
    }

    let Some(object) = &exit.object else { return false };
    let (found, variable) = (presence(facts, object, exit.start), facts.variable(&object.base.text, exit.start));
    let Some(symbol) = &variable.symbol else { return false };
    let (name, mut own) = (path(facts.language, object), Entered::default());
    read(&mut own, facts);
    if found.may_be(How::Entry)
        || own.0.contains(&name)
        || own.0.iter().any(|_| facts.shape(&variable) == Shape::Pointer)
    {
        return false;
    }
    match found.doubt {
        None => true,
        // The search gave up on a global name, so each file that spells it is asked.
        Some(Doubt::TooFar | Doubt::Callers) if symbol.storage == Storage::Static && !symbol.attributes.pointer => {
            let ((index, home), is_fortran) = (facts.index(), facts.language.is_fortran());
            let entering =
                ["enter", "acc_copyin", "acc_create"].map(|it| index.files_that_mention(is_fortran, it, home));
            let mut files = index.files_that_mention(is_fortran, &variable.key, home);
            files.retain(|file| entering.iter().any(|it| it.contains(file)));
            files.into_iter().all(|(path, language)| !facts.digest_of(path, language, read).0.contains(&name))
        }
        Some(_) => false,
    }
}

/// Whether the entries and exits of this file go through the support file.
pub fn are_counted(facts: &Facts) -> bool {
    let all = transfers::all(facts);
    !all.is_empty() && all.iter().all(|it| it.is_countable) && matches!(*counts(facts), Counts::Kept)
}

/// That of the directive or the routine's name at `position`. `item` picks among those of a directive.
pub fn outcome(facts: &Facts, position: Span, item: Option<&Designator>) -> Outcome {
    let all = transfers::all(facts);
    let later = all[all.partition_point(|it| it.position.start < position.start)..].iter();
    let mut here = later.take_while(|it| it.position.start == position.start);
    let is_it = |it: &&Transfer| item.is_none_or(|item| it.object.as_ref().is_some_and(|it| it.base == item.base));
    let Some(transfer) = here.find(is_it) else { return Outcome::Plain };
    if item.is_some() && exits::is_of_freed_data(facts, transfer) {
        return Outcome::NoEffect;
    } else if are_counted(facts) {
        return Outcome::Counted;
    }
    let counts = counts(facts);
    let reason = match &*counts {
        Counts::TooManyFiles => Some("too many files enter data to count the entries of them all".to_owned()),
        Counts::Impossible(reason) => Some(reason.clone()),
        Counts::Unneeded | Counts::Kept => None,
    };
    match (transfer.action, &transfer.object, reason) {
        (Action::ShutDown, _, Some(reason)) if timeline::is_device_used_after(facts, transfer.start) => {
            let message = format!("the device is used after this, and OpenMP would leave its data present; {reason}");
            let help = "take the data off the device with `exit data`, and remove the shutdown";
            Outcome::Risk(Diagnostic::new(Code::RuntimeAssumption, position, message).with_help(help))
        }
        (_, Some(object), reason) if exits::may_rob_a_region(facts, transfer) => {
            if is_idle(facts, transfer) {
                return Outcome::NoEffect;
            }
            let reason = reason.map(|it| format!("; {it}")).unwrap_or_default();
            let message =
                format!("this may take `{}` off the device while a region holds it{reason}", object.text.text);
            Outcome::Risk(Diagnostic::new(Code::ReferenceCount, object.text.span, message))
        }
        _ => Outcome::Plain,
    }
}
