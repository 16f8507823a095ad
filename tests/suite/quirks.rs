//! Each row of `mappings/quirks.toml` is a switch that changes the translation of its reproducer, and `docs/quirks.md`
//! is generated from the rows. With `ACCOMP_ACCEPT=1`, the page's table is written anew.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use accomp_mappings::profile::{Profile, Quirk};
use accomp_translator::Language;
use rayon::prelude::*;
use serde::Deserialize;
use strum::VariantNames;

use crate::common::{Outcome, Scratch, assert_none, files_under, is_set, project_path, skip};
use crate::programs::compilers::{Family, Frontend};
use crate::programs::devices::Device;

const REPRODUCERS: &str = "tests/programs/quirks";

#[derive(Deserialize)]
struct Table {
    quirk: Vec<Row>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    name: Quirk,
    compilers: String,
    fault: String,
    workaround: String,
    cost: String,
    reproducer: String,
    profile: Option<String>,
    args: Option<String>,
}

fn rows() -> Vec<Row> {
    toml::from_str::<Table>(&fs::read_to_string(project_path("mappings/quirks.toml")).unwrap()).unwrap().quirk
}

impl Row {
    /// Translates the reproducer, and the header of its name.
    fn translate(&self, is_on: bool) -> (Scratch, Outcome) {
        let stem = Path::new(&self.reproducer).file_stem();
        let files = files_under(&project_path(REPRODUCERS));
        let scratch = Scratch::with(files.iter().filter(|(name, _)| Path::new(name).file_stem() == stem));
        let (base, key) = (self.profile.as_deref().unwrap_or("portable"), if is_on { "with" } else { "without" });
        scratch.write("accomp.toml", format!("[profile]\nextends = '{base}'\n{key}-quirks = ['{}']\n", self.name));
        let outcome = scratch.accomp(&format!("translate {} .", self.args.as_deref().unwrap_or("--to omp")));
        (scratch, outcome)
    }

    fn frontend(&self) -> Frontend {
        Frontend::of(Language::from_suffix(self.reproducer.rsplit('.').next().unwrap()).unwrap())
    }

    fn is_for(&self, family: Family) -> bool {
        (self.args.as_deref() == Some("--to acc")) == (family == Family::GnuAcc)
    }
}

/// The built-in profiles that have a quirk for some language.
fn profiles_with(quirk: Quirk) -> Vec<&'static str> {
    let has_it = |name: &&str| {
        let profile = Profile::built_in(name).unwrap();
        [false, true].into_iter().any(|is_fortran| profile.compiler(is_fortran).capabilities.has_quirk(quirk))
    };
    ["portable", "nvhpc", "intel", "cray", "amd", "gcc", "llvm"].into_iter().filter(has_it).collect()
}

#[test]
fn each_has_one_row_and_is_in_the_portable_profile() {
    let rows = rows();
    assert_eq!(Vec::from_iter(rows.iter().map(|row| row.name.to_string())), Quirk::VARIANTS);
    for row in rows {
        assert!(profiles_with(row.name).contains(&"portable"), "{}", row.name);
    }
}

#[test]
fn each_changes_its_reproducer_and_its_messages_name_the_switch() {
    rows().par_iter().for_each(|row| {
        let [(on, with), (off, without)] = [true, false].map(|is_on| row.translate(is_on));
        assert!(without.succeeded(), "{}: {}", row.name, without.failure());
        assert_ne!(on.read(&row.reproducer), off.read(&row.reproducer), "{} changes nothing", row.name);
        let is_announced = ["refused", "with a note", "One team"].iter().any(|it| row.workaround.contains(it));
        let switch = format!("without-quirks = [\"{}\"]", row.name);
        if is_announced || row.name == Quirk::SectionReductionOnSimd {
            with.says(&switch);
        }
        without.never_says(&switch);
    });
}

fn run_reproducers(family: Family) {
    for frontend in Frontend::ALL {
        let mut rows = rows();
        // flang takes neither the profile `gcc` nor the variant.
        let needs_gcc = |row: &Row| row.profile.is_some() || row.name == Quirk::NoDeclareVariant;
        rows.retain(|it| it.frontend() == frontend && it.is_for(family) && !(family == Family::Llvm && needs_gcc(it)));
        // No translation of these runs on the device, which is why they are refused.
        rows.retain(|it| family != Family::GnuAcc || !it.workaround.contains("refused"));
        if rows.is_empty() {
            continue;
        }
        let device = match Device::set_up(family, frontend) {
            Ok(device) if !device.is_dated() => device,
            Ok(_) => return skip("the reproducers of quirks", "the compiler is old"),
            Err(reason) => return skip("the reproducers of quirks", &reason),
        };
        let failures = rows.par_iter().with_max_len(1).filter_map(|row| {
            // With its quirk, `bind` is refused and there is nothing to run.
            let (folder, outcome) = row.translate(row.name != Quirk::NoDeclareVariant);
            outcome.exits(0);
            device.run(&folder).err().map(|failure| format!("{}: {failure}", row.name))
        });
        assert_none(&failures.collect::<Vec<_>>());
    }
}

#[test]
fn reproducers_run_on_llvm() {
    run_reproducers(Family::Llvm);
}

#[test]
fn reproducers_run_on_gnu() {
    run_reproducers(Family::Gnu);
}

#[test]
fn reproducers_run_on_gnu_acc() {
    run_reproducers(Family::GnuAcc);
}

#[test]
fn a_misspelt_name_is_an_error_with_a_suggestion() {
    let scratch = Scratch::with([("a.c", "int x;\n"), ("site.toml", "\nwithout-quirks = ['late-require']\n")]);
    let outcome = scratch.translate("--profile site.toml a.c").exits(2);
    outcome.says("site.toml:2").says("unknown quirk `late-require`; did you mean `late-requires`?");
}

#[test]
fn a_variant_with_the_longest_name_fits_fixed_form() {
    let name = "g".repeat(63);
    let variant = format!("      subroutine\n     &{name}\n      end subroutine\n");
    let user = format!("      subroutine f\n!$acc routine seq bind(\n!$acc&{name})\n      end subroutine\n");
    let module = format!("      module m\n      contains\n{variant}{user}      end module\n");
    let scratch = Scratch::with([("a.f", module.as_str())]);
    scratch.translate("--profile intel a.f").exits(0);
    let output = scratch.read("a.f");
    assert!(output.contains("declare variant") && output.lines().all(|line| line.len() <= 72), "{output}");
}

#[test]
fn a_variant_that_callers_would_not_see_is_refused() {
    let external = "subroutine f(x)\n!$acc routine seq bind(g)\nreal :: x\nend subroutine\n";
    let scratch = Scratch::with([("a.f90", external)]);
    scratch.translate("--profile intel a.f90").exits(1).says("except in a module's procedure");
    assert_eq!(scratch.read("a.f90"), external);
}

#[test]
fn the_page_is_current() {
    let path = project_path("docs/quirks.md");
    let old = fs::read_to_string(&path).unwrap();
    let head = "| Quirk | Compilers | Fault | What is written | Cost | Profiles |\n|---|---|---|---|---|---|\n";
    let (before, rest) = old.split_once(head).unwrap();
    let mut page = format!("{before}{head}");
    for Row { name, compilers, fault, workaround, cost, reproducer, .. } in rows() {
        let (link, profiles) = (format!("[`{name}`](../{REPRODUCERS}/{reproducer})"), profiles_with(name).join(", "));
        writeln!(page, "| {link} | {compilers} | {fault} | {workaround} | {cost} | {profiles} |").unwrap();
    }
    page.extend(rest.split_inclusive('\n').skip_while(|line| line.starts_with('|')));
    if is_set("ACCOMP_ACCEPT") {
        fs::write(&path, &page).unwrap();
    }
    assert!(fs::read_to_string(&path).unwrap() == page, "docs/quirks.md is out of date; ACCOMP_ACCEPT=1 writes it");
}
