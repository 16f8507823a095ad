//! What ties a program to one vendor, or to the source model's own library, in a way that has no translation.

use std::ops::Range;

use accomp_grammar::scan::SentinelKind;
use accomp_grammar::{Model, Span};
use accomp_host::facts::{Facts, Shape};
use accomp_mappings::Code;
use accomp_mappings::runtime::Side;
use foldhash::HashSet;

use super::imports::used_module;
use super::names::Word;
use super::tokens::Tokens;
use crate::base::diagnostic::Diagnostic;
use crate::input::builds;
use crate::input::file::File;

/// The modules of CUDA's libraries start with these.
const CUDA_LIBRARIES: [&str; 7] = ["cublas", "cufft", "curand", "cusolver", "cusparse", "cutensor", "cudadevice"];
const CUDA_ATTRIBUTES: [&str; 5] = ["device", "managed", "pinned", "constant", "unified"];

/// Words in the names that vendors are known to add to OpenACC's library. They tell even where a header hides its import.
const VENDORS_WORDS: [&str; 6] = ["_dump", "_memory", "bytesalloc", "freelists", "error_routine", "cray_"];

/// What the names of a model's library start with, also those that a vendor adds.
fn prefixes(model: Model) -> &'static [&'static str] {
    match model {
        Model::Acc => &["acc_", "cray_acc_"],
        Model::Omp => &["omp_target_", "omp_get_interop", "ompx_", "llvm_omp_target_", "__tgt_"],
    }
}

fn error(span: Span, message: &str, help: &str) -> Diagnostic {
    Diagnostic::new(Code::VendorInterop, span, message).with_help(help)
}

/// Whether a Fortran file that spells no sentinel may still be CUDA Fortran.
pub fn may_be_cuda_fortran(bytes: &[u8]) -> bool {
    let text = bytes.to_ascii_lowercase();
    let places = |word: &'static str| Vec::from_iter(memchr::memmem::find_iter(&text, word));
    let is_attribute = |at: usize| text[..at].trim_ascii_end().ends_with(b",");
    ["cuf", "cudafor", "attributes", "<<<"].into_iter().chain(CUDA_LIBRARIES).any(|word| !places(word).is_empty())
        || CUDA_ATTRIBUTES.into_iter().flat_map(places).any(is_attribute)
}

pub fn errors(file: &File) -> Vec<Diagnostic> {
    let has_cuda = file.from == Model::Acc && file.language.is_fortran() && may_be_cuda_fortran(file.source.as_bytes());
    let text = file.source.to_ascii_lowercase();
    let has_names =
        prefixes(file.from).iter().any(|it| text.contains(it)) || file.from == Model::Omp && text.contains("omp_");
    if !has_cuda && !has_names {
        return Vec::new();
    }
    let tokens = Tokens::of_file(file);
    let cuda = if has_cuda { cuda_fortran(file, &tokens) } else { Vec::new() };
    [cuda, own_routines(file, &tokens), bindings(file, &tokens)].concat()
}

/// An error for each `!$cuf` kernel, and for the first of each other kind of CUDA Fortran in a file.
fn cuda_fortran(file: &File, tokens: &Tokens) -> Vec<Diagnostic> {
    let lines = |kind| file.scan.sentinel_lines.iter().filter(move |line| line.kind == kind).map(|line| line.sentinel);
    let kernels = lines(SentinelKind::CudaKernel).map(|span| {
        error(span, "this is a CUDA Fortran kernel", "write `!$acc parallel loop` in its place, and translate again")
    });
    let conditional = lines(SentinelKind::CudaCode).next().map(|span| {
        let help = "port these lines by hand: `taskwait` waits for the device, and `map` replaces `device` arrays";
        error(span, "only a CUDA Fortran compiler reads the `!@cuf` lines of this file", help)
    });
    let modules = || tokens.statements().filter_map(|statement| used_module(tokens, statement));
    let module = modules().find(|&index| tokens.is(index, "cudafor")).map(|index| {
        let help = "replace its routines with the device routines of `omp_lib`, or bind to CUDA's C interface";
        error(tokens.span(index..index + 1), "this file uses CUDA Fortran's runtime library", help)
    });
    let is_library = |&index: &usize| {
        let key = tokens.text(index).to_ascii_lowercase();
        CUDA_LIBRARIES.iter().any(|it| key.starts_with(it)) && !file.index.defines_module(&key)
    };
    let library = modules().find(is_library).map(|index| {
        let message = format!("the module `{}` comes only with NVIDIA's compiler", tokens.text(index));
        error(tokens.span(index..index + 1), &message, "bind to the library's C interface, or use a portable one")
    });
    let is_global =
        |&index: &usize| ["attributes", "(", "global"].iter().zip(index..).all(|(word, at)| tokens.is(at, word));
    let is_launch = |&index: &usize| (index..index + 3).all(|at| tokens.text(at) == "<");
    let procedure = (0..tokens.list.len()).find(|it| is_global(it) || is_launch(it)).map(|index| {
        let help = "rewrite each as a loop under `target teams distribute parallel do`";
        let (length, verb) = if is_global(&index) { (4, "defines") } else { (3, "launches") };
        error(tokens.span(index..index + length), &format!("this file {verb} CUDA Fortran kernels"), help)
    });
    let attribute = tokens.statements().find_map(|statement| cuda_attribute(tokens, statement)).map(|index| {
        let message = format!("this file has CUDA Fortran's attribute `{}`", tokens.text(index));
        error(
            tokens.span(index..index + 1),
            &message,
            "declare plain variables, and put them on the device with directives",
        )
    });
    kernels.chain(conditional).chain(module).chain(library).chain(procedure).chain(attribute).collect()
}

fn cuda_attribute(tokens: &Tokens, statement: Range<usize>) -> Option<usize> {
    let is_attribute = |&index: &usize| CUDA_ATTRIBUTES.iter().any(|it| tokens.is(index, it));
    if tokens.is(statement.start, "attributes") && tokens.text(statement.start + 1) == "(" {
        return Some(statement.start + 2).filter(is_attribute);
    }
    let end = statement.clone().rfind(|&at| tokens.text(at) == ":" && tokens.before(at) == ":")?;
    let items = tokens.items(statement.start..end - 1).into_iter().skip(1);
    items.filter(|item| item.len() == 1).map(|item| item.start).find(is_attribute)
}

/// The first use of each name that looks like one of the library's, and that neither the standard nor the program has.
fn own_routines(file: &File, tokens: &Tokens) -> Vec<Diagnostic> {
    let mut seen = HashSet::default();
    let is_candidate = |&index: &usize| {
        let key = file.language.key(tokens.text(index));
        let is_used =
            tokens.text(index + 1) == "(" || tokens.is(index.wrapping_sub(1), "call") || key.starts_with("acc_device_");
        prefixes(file.from).iter().any(|it| key.starts_with(it))
            && is_used
            && !matches!(tokens.before(index), "%" | "." | "->" | "::")
            && Word::find(&key, file.language).is_none()
            && !file.is_borrowed(tokens.span(index..index + 1))
            && seen.insert(key)
    };
    let mut candidates = Vec::from_iter((0..tokens.list.len()).filter(is_candidate).map(|index| tokens.list[index]));
    let mentions = |text: &str, words: &[&str]| words.iter().any(|word| text.to_ascii_lowercase().contains(word));
    if file.from == Model::Acc && !mentions(file.source, &["openacc", "accel", "@acc", "accomp_support"]) {
        candidates.retain(|it| mentions(it.text, &VENDORS_WORDS));
    }
    if candidates.is_empty() {
        return Vec::new();
    }
    let builds = builds::seeing(file, candidates.iter().map(|it| it.span.start), &[]).unwrap_or_default();
    let facts: Vec<Facts> = builds.iter().map(|build| build.facts(file)).collect();
    candidates.retain(|it| {
        let mut seeing = builds.iter().zip(&facts).filter(|(build, _)| build.configuration.is_active(it.span.start));
        let is_macro = file.scan.changes_of_macro(it.text, usize::MAX).next().is_some();
        !is_macro && !seeing.any(|(_, facts)| is_own(facts, it.text, it.span.start))
    });
    let help =
        "take it out or put a standard routine in its place; if it is the program's own, pass its folder with `-I`";
    let message = |name| format!("`{name}` is neither standard {} nor declared in the project", file.from.name());
    candidates.iter().map(|it| error(it.span, &message(it.text), help)).collect()
}

/// Whether the program gives a name its meaning. Fortran's implicit typing gives any name a symbol.
fn is_own(facts: &Facts, name: &str, offset: usize) -> bool {
    let variable = facts.variable(name, offset);
    let is_array = variable.is_data() && facts.shape(&variable) != Shape::Scalar;
    let is_procedure = !facts.overloads(name, offset).is_empty();
    let is_declared = match facts.language.is_fortran() && !name.to_ascii_lowercase().starts_with("acc_device_") {
        true => is_array || is_procedure && variable.declared_at.is_none(),
        false => variable.symbol.is_some(),
    };
    is_declared || facts.is_macro(name, offset) || facts.is_type(name, offset) || facts.callee(name, offset).is_defined
}

/// The routines that a program links to under a name of its own, as with `bind(c, name="acc_malloc")`.
fn bindings(file: &File, tokens: &Tokens) -> Vec<Diagnostic> {
    let from = if file.from == Model::Acc { Side::Acc } else { Side::Omp };
    let in_statement = |statement: Range<usize>| {
        let is_label = |index: usize| match tokens.before(index) {
            "=" => file.language.is_fortran() && tokens.is(index - 2, "name"),
            _ => statement.clone().any(|at| matches!(tokens.text(at), "asm" | "__asm" | "__asm__" | "dlsym")),
        };
        statement.clone().skip(2).find_map(|index| {
            let name = tokens.text(index).strip_prefix(['"', '\''])?.trim_end_matches(['"', '\'']);
            Word::find(name, file.language).filter(|it| it.name.group.model == Some(from) && is_label(index))?;
            let message = format!("this links to `{name}` of {}'s own library under another name", file.from.name());
            let help = format!("call `{name}` by its own name, as the library declares it, and translate again");
            statement
                .clone()
                .all(|at| !tokens.is(at, name))
                .then(|| error(tokens.span(index..index + 1), &message, &help))
        })
    };
    tokens.statements().filter_map(in_statement).collect()
}
