use super::*;
use crate::common::{Files, Scratch, find_on_path, run, run_with, skip};

fn awkward_files() -> Files {
    let files: [(&str, Vec<u8>); _] = [
        ("plain.c", ACC.into()),
        ("crlf.c", ACC.replace('\n', "\r\n").into()),
        ("mark.c", format!("\u{feff}{ACC}").into()),
        ("latin1.c", [b"// Andr\xe9\n", ACC.as_bytes()].concat()),
        ("lone_return.c", format!("/* a\rb */\n{ACC}").into()),
        ("no_newline.c", ACC.trim_end().into()),
        ("two_hunks.c", format!("{ACC}{}{}", "\n".repeat(9), ACC.replace("f(d", "g(d")).into()),
        ("my code/two words.c", ACC.into()),
        ("caf\u{e9}.c", ACC.into()),
        #[cfg(unix)]
        ("quote\"tab\t.c", ACC.into()),
    ];
    files.into_iter().map(|(name, bytes)| (name.to_owned(), bytes)).collect()
}

#[test]
fn is_a_unified_diff_and_nothing_is_written() {
    let scratch = Scratch::with([("src/a.c", ACC), ("src/b.c", PLAIN)]);
    let expected = "--- a/src/a.c\n+++ b/src/a.c\n@@ -1,3 +1,3 @@\n void f(double *a, int n) {\n\
                    -#pragma acc update self(a[0:n])\n+#pragma omp target update from(a[0:n])\n }\n";
    for path in ["src".into(), "./src/a.c".into(), "src/../src".into(), scratch.path("src")] {
        assert_eq!(run(scratch.translation("--diff").arg(path)).exits(0).text(), expected);
    }
    assert_eq!(scratch.filter("--diff - --stdin-filename src/a.c", ACC).exits(0).text(), expected);
    assert_eq!(scratch.read("src/a.c"), ACC);
}

#[test]
fn applied_it_gives_the_bytes_of_a_translation_in_place() {
    let translated = Scratch::with(awkward_files());
    let diff = translated.translate("--diff .").exits(0).stdout;
    translated.translate(".").exits(0);
    assert!(translated.files().iter().all(|(name, bytes)| *bytes != awkward_files()[name]));
    for (program, argument) in [("git", "apply"), ("patch", "-p1")] {
        let Some(path) = find_on_path(program) else {
            skip(&format!("`{program} {argument}`"), "it is not on PATH");
            continue;
        };
        let patched = Scratch::with(awkward_files());
        run_with(patched.command(path).arg(argument), &diff, std::time::Duration::from_secs(60)).exits(0);
        assert_eq!(patched.files(), translated.files(), "{program}");
    }
}

#[test]
fn files_outside_the_working_folder_are_named_from_a_folder_above() {
    let scratch = Scratch::with([("src/a.c", ACC), ("build/log", "")]);
    let outcome = run(scratch.translation("--diff ../src").current_dir(scratch.path("build")));
    assert!(outcome.exits(0).says("apply the diff in").text().starts_with("--- a/src/a.c\n"));
}

#[test]
fn in_colour_it_holds_no_control_characters_of_the_file() {
    let scratch = Scratch::with([("a.c", format!("// \x1b[2J\n{ACC}"))]);
    let diff = scratch.translate("--diff --color always a.c").text();
    assert!(diff.contains("\x1b[31m-#pragma acc") && diff.contains("\x1b[32m+#pragma omp"), "{diff:?}");
    assert!(!diff.contains("\x1b[2J"));
}

#[test]
fn git_applies_it_to_the_right_file_in_a_subfolder_of_a_checkout() {
    for (folder, file) in [("model", "a.c"), ("model", "model/a.c"), ("x/y", "x/y/a.c"), ("a", "a.c"), ("a/b", "b/a.c")]
    {
        let decoys = ["a.c".to_owned(), format!("{folder}/a.c"), format!("{folder}/{folder}/a.c")];
        let (scratch, wanted) = (Scratch::with(decoys.iter().map(|name| (name, ACC))), format!("{folder}/{file}"));
        scratch.write(&wanted, ACC);
        scratch.git("init -q");
        let diff =
            run(scratch.translation(&format!("--diff {file}")).current_dir(scratch.path(folder))).exits(0).stdout;
        let mut git = scratch.command("git");
        run_with(git.arg("apply").current_dir(scratch.path(folder)), &diff, std::time::Duration::from_secs(60))
            .exits(0);
        let changed = scratch.files().into_iter().filter(|(_, bytes)| bytes != ACC.as_bytes()).map(|(name, _)| name);
        assert_eq!(Vec::from_iter(changed), [wanted]);
    }
}
