//! The text of a probe. `src/verify/c/trace.c` defines what it calls.

use accomp_grammar::Language;
use accomp_host::tree::symbols::Type;

use super::sites::Kernel;
use super::watch::{Object, Watch};

/// A probe declares these, since the program may have variables with their names.
pub const INTRINSICS: [&str; 7] =
    ["allocated", "associated", "is_contiguous", "loc", "present", "sizeof", "storage_size"];
/// The characters of a Fortran statement that fit on one line of either form.
const WIDTH: usize = 60;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Before,
    After,
    Return,
}

/// In C, the two make one statement with the kernel.
pub fn around_kernel(language: Language, number: usize, kernel: &Kernel) -> [String; 2] {
    let [before, after] = [Step::Before, Step::After].map(|step| probe(language, step, number, &kernel.watches));
    if language.is_fortran() { [before, after] } else { [format!("{{\n{}{before}", kernel.ranges), after + "}\n"] }
}

pub fn probe(language: Language, step: Step, number: usize, watches: &[Watch]) -> String {
    let due = watches.iter().enumerate().filter(|(_, it)| step != Step::After || it.watched.is_written);
    let looks = due.flat_map(|(position, watch)| look(position, watch));
    let (start, end) = (format!("accomp_trace_step({}, {number})", step as u8), "accomp_trace_done()");
    if !language.is_fortran() {
        return format!("{start};\n{}{end};\n", String::from_iter(looks));
    }
    let head = [
        // Right after a directive, a block would be all that it governs.
        "continue".to_owned(),
        "block".to_owned(),
        format!("intrinsic {}", INTRINSICS.join(", ")),
        "external accomp_trace_step, accomp_trace_see, accomp_trace_done".to_owned(),
        format!("call {start}"),
    ];
    let statements = head.into_iter().chain(looks).chain([format!("call {end}"), "end block".to_owned()]);
    statements.map(|statement| fortran_lines(&statement, language)).collect()
}

/// The statements that show one object to the library.
fn look(position: usize, watch: &Watch) -> Vec<String> {
    let is_written = u8::from(watch.watched.is_written);
    match &watch.object {
        Object::C { first_element: first, bytes, .. } => {
            let bytes = bytes.as_deref().unwrap_or("ACCOMP_TRACE_UNKNOWN");
            let arguments = format!("&{first}, {bytes}, sizeof({first}), __builtin_classify_type({first})");
            vec![format!("{}accomp_trace_see({position}, {is_written}, {arguments});\n", c_test(watch))]
        }
        Object::Fortran(object, element) => {
            // As `__builtin_classify_type` numbers them.
            let class = match element {
                Type::Real => 8,
                Type::Complex => 9,
                _ => 1,
            };
            let arguments = format!("loc({object}), sizeof({object}), storage_size({object}) / 8, {class}");
            let call = format!("call accomp_trace_see({position}, {is_written}, {arguments})");
            let ends = watch.tests.iter().map(|_| "end if".to_owned());
            watch.tests.iter().map(|test| format!("if ({test}) then")).chain([call]).chain(ends).collect()
        }
    }
}

pub fn range(watch: &Watch) -> Option<String> {
    let Object::C { base, first_element, bytes: Some(bytes) } = &watch.object else { return None };
    Some(format!("{}accomp_trace_range({base}, &{first_element}, {bytes});\n", c_test(watch)))
}

fn c_test(watch: &Watch) -> String {
    if watch.tests.is_empty() { String::new() } else { format!("if ({}) ", watch.tests.join(" && ")) }
}

/// With a mark on both sides, a line may end in the middle of a name.
fn fortran_lines(statement: &str, language: Language) -> String {
    let pieces = Vec::from_iter(Vec::from_iter(statement.chars()).chunks(WIDTH).map(String::from_iter));
    format!("      {}\n", pieces.join(if language == Language::FixedFortran { "\n     &" } else { "&\n     &" }))
}
