//! clang-format and fprettify, on sources that keep both models.

use std::path::PathBuf;
use std::time::Duration;

use accomp_translator::Language;

use super::{after, keep, without_checksums};
use crate::common::{Scratch, find_on_path, project_path, run_with, skip};

const C_STYLES: [&[&str]; 4] = [
    &["--style=LLVM"],
    &["--style=GNU"],
    &["--style=Microsoft"],
    &["--style={BasedOnStyle: Google, IndentPPDirectives: AfterHash, ColumnLimit: 60}"],
];
const FORTRAN_STYLES: [&[&str]; 2] = [&["-S"], &["-S", "-i", "2", "-w", "4", "--case", "2", "2", "2", "2"]];

pub struct Formatter {
    path: PathBuf,
    options: &'static [&'static str],
}

impl Formatter {
    /// One for each style, or why there are none. No formatter reads fixed form.
    pub fn all(language: Language) -> Result<Vec<Self>, String> {
        let (name, styles) = match language {
            Language::C | Language::Cpp => ("clang-format", &C_STYLES[..]),
            Language::FreeFortran => ("fprettify", &FORTRAN_STYLES[..]),
            Language::FixedFortran => return Ok(Vec::new()),
        };
        // `.ci/run` installs them in the user's cache.
        let installed = std::env::home_dir().map(|home| home.join(".cache/accomp/python/bin").join(name));
        let path = installed.filter(|path| path.is_file()).or_else(|| find_on_path(name));
        let path = path.ok_or_else(|| format!("{name} was not found; put it on PATH"))?;
        Ok(styles.iter().map(|options| Self { path: path.clone(), options }).collect())
    }

    pub fn format(&self, text: &str) -> String {
        let scratch = Scratch::new();
        let mut command = scratch.command(&self.path);
        run_with(command.args(self.options).arg("-"), text.as_bytes(), Duration::from_secs(60)).exits(0).text()
    }
}

fn with_each_style(language: Language, check: impl Fn(&Formatter)) {
    match Formatter::all(language) {
        Ok(formatters) => formatters.iter().for_each(check),
        Err(reason) => skip(&format!("formatting {language:?}"), &reason),
    }
}

fn letters(text: &str) -> String {
    text.chars().filter(char::is_ascii_alphanumeric).collect()
}

#[test]
fn a_refresh_keeps_a_formatters_work_and_the_source_comes_back() {
    for (case, name, language) in [("keep-c", "a.c", Language::C), ("keep-fortran", "a.f90", Language::FreeFortran)] {
        let input = project_path("golden").join(case).join(name.replace("a.", "input."));
        let source =
            std::fs::read_to_string(input).unwrap().replace("#pragma omp target teams loop num_teams(8)\n", "");
        let kept = after("translate --to omp --keep", name, &source);
        with_each_style(language, |formatter| {
            for text in [formatter.format(&kept), formatter.format(&without_checksums(&kept))] {
                assert_eq!(after("translate --to omp --keep", name, &text), text);
                let back = letters(&after("translate --to acc", name, &text)).to_lowercase();
                assert_eq!(back, letters(&after("translate --to acc", name, &source)).to_lowercase());
            }
        });
    }
}

#[test]
fn a_saved_line_comes_back_whole_after_comments_have_flowed_into_each_other() {
    let remark = "// This remark is so long that the formatter has to let its last words flow on into the next.\n";
    let test = "#if defined(_OPENACC) && defined(THE_FIRST_OF_TWO_LONG_NAMES) && \\\n    defined(THE_SECOND_OF_THEM)\n";
    for source in [format!("{remark}{test}int a;\n#endif\n"), format!("{remark}#ifdef _OPENACC\nint a;\n#endif\n")] {
        with_each_style(Language::C, |formatter| {
            let once = keep(&formatter.format(&keep(&source)));
            let twice = formatter.format(&once);
            assert_eq!(keep(&twice), twice);
            let back = after("translate --to acc", "a.c", &twice);
            assert_eq!(formatter.format(&back), formatter.format(&source));
        });
    }
}

#[test]
fn an_edit_shows_through_the_formatting() {
    let source = "void f(double *the_first_long_name, double *the_second_long_name, int n) {\n\
                  #pragma acc enter data copyin(the_first_long_name[0:n]) \\\n  create(the_second_long_name[0:n])\n}\n";
    with_each_style(Language::C, |formatter| {
        let text = formatter.format(&keep(source));
        Scratch::with([("a.c", text.replace("alloc", "to"))]).translate("--keep .").exits(1).says("edited-line");
        let refreshed = keep(&text.replace("create", "copyin"));
        assert!(!refreshed.contains("alloc") && refreshed.matches("#pragma omp").count() == 1, "{refreshed}");
    });
}

#[test]
fn the_string_of_a_generated_operator_stays_whole() {
    let source = "#define GET _Pragma(\"acc enter data create(a_rather_long_name[0:9])\")\n\
                  void f(double *a_rather_long_name) {\n  GET\n}\n";
    let string = "\"omp target enter data map(alloc: a_rather_long_name[0:9])\"";
    let unshielded = keep(source).replace("/* clang-format off */", "").replace("/* clang-format on */", "");
    with_each_style(Language::C, |formatter| {
        assert!(formatter.format(&keep(source)).contains(string));
        assert!(formatter.format(&keep(&formatter.format(&unshielded))).contains(string));
    });
}

#[test]
fn a_line_that_is_indented_past_the_limit_is_wrapped_again() {
    let (a, b) = ("a".repeat(40), "b".repeat(40));
    let source = format!("real {a}(9), {b}(9)\n!$acc enter data copyin({a}, {b})\nend\n");
    let refresh = |text: &str| after("translate --to omp --keep", "a.f90", text);
    let refreshed = refresh(&refresh(&source).replace("!$", &format!("{:22}!$", "")));
    assert!(super::marks().replace_all(&refreshed, "").lines().all(|line| line.len() <= 132), "{refreshed}");
    assert_eq!(refresh(&refreshed), refreshed);
}
