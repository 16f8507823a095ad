use std::path::PathBuf;

use serde_json::{Value, json};

use super::*;
use crate::common::{Outcome, Scratch, run};

/// The one run of the log, with the parts checked that the schema requires and that refer to each other.
fn sarif_run(outcome: &Outcome) -> Value {
    let log = outcome.json();
    assert_eq!((&log["version"], log["runs"].as_array().unwrap().len()), (&json!("2.1.0"), 1));
    let run = log["runs"][0].clone();
    let driver = &run["tool"]["driver"];
    assert_eq!((&driver["name"], &run["columnKind"]), (&json!("accomp"), &json!("unicodeCodePoints")));
    for result in run["results"].as_array().unwrap() {
        let rule = &driver["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
        assert_eq!(rule["id"], result["ruleId"]);
        assert!(["error", "warning", "note"].contains(&result["level"].as_str().unwrap()));
        for text in [&result["message"], &rule["shortDescription"], &rule["fullDescription"], &rule["help"]] {
            assert_ne!(text["text"].as_str().unwrap(), "");
        }
        assert!(place(result)["region"].as_object().unwrap().values().all(|number| number.as_u64() > Some(0)));
    }
    run
}

fn place(result: &Value) -> &Value {
    &result["locations"][0]["physicalLocation"]
}

#[test]
fn a_result_has_its_rule_and_its_place() {
    let scratch = Scratch::with([("a b/\u{e9}#1.c", MALFORMED), ("b.c", ACC)]);
    let run = sarif_run(&scratch.translate("--output-format sarif .").exits(1));
    let expected = json!({
        "artifactLocation": {"uri": "a%20b/%C3%A9%231.c"},
        "region": {"startLine": 2, "startColumn": 20, "endLine": 2, "endColumn": 26},
    });
    assert_eq!((&run["results"][0]["ruleId"], place(&run["results"][0])), (&json!("unknown-clause"), &expected));
    assert_eq!(run["invocations"][0]["executionSuccessful"], true);
    let note = &run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"];
    assert!(note.as_str().unwrap().contains("-fopenmp"));
}

#[test]
fn a_file_that_cannot_be_read_fails_the_invocation() {
    let scratch = Scratch::with([("a.c", MALFORMED)]);
    let run = sarif_run(&run(scratch.translation("--output-format sarif a.c").arg(scratch.path("missing.c"))).exits(2));
    assert_eq!(run["invocations"][0]["executionSuccessful"], false);
    assert_eq!(run["tool"]["driver"]["rules"].as_array().unwrap().len(), 2);
    let uri = place(&run["results"][0])["artifactLocation"]["uri"].as_str().unwrap();
    assert!(uri.starts_with("file:///") && uri.ends_with("/missing.c"), "{uri}");
}

#[cfg(unix)]
#[test]
fn a_uri_has_no_dot_segments_and_names_the_file_that_was_read() {
    let scratch = Scratch::with([("src/a.c", MALFORMED), ("src/deep/b.c", PLAIN), ("build/c.c", PLAIN)]);
    std::os::unix::fs::symlink("src/deep", scratch.path("link")).unwrap();
    let absolute = format!("file://{}", scratch.path("src/a.c").canonicalize().unwrap().display());
    for (folder, path, expected) in [
        ("", PathBuf::from("./link/..//a.c"), "src/a.c"),
        ("", scratch.path("link/../a.c"), &absolute),
        ("build", PathBuf::from("../src/a.c"), &absolute),
    ] {
        let outcome = run(scratch.translation("--output-format sarif").arg(path).current_dir(scratch.path(folder)));
        assert_eq!(place(&sarif_run(&outcome)["results"][0])["artifactLocation"]["uri"], expected);
    }
}

#[test]
fn a_clean_run_of_any_command_has_an_empty_list_of_results() {
    let scratch = Scratch::with([("a.c", PLAIN)]);
    for command in ["translate --to omp", "report --to omp", "fmt", "check"] {
        let run = sarif_run(&scratch.accomp(&format!("{command} --output-format sarif .")).exits(0));
        assert_eq!(run["results"], json!([]));
    }
}

#[test]
fn a_defect_comes_with_its_fix() {
    let source = "double f(double *a, int n) {
  double sum = 0;
#pragma omp target teams distribute parallel for map(to: a[0:n]) map(tofrom: sum)
  for (int i = 0; i < n; i++) sum += a[i];
  return sum;
}
";
    let run = sarif_run(&Scratch::with([("a.c", source)]).accomp("check --output-format sarif a.c").exits(1));
    let edit = &run["results"][0]["fixes"][0]["artifactChanges"][0]["replacements"][0];
    assert_eq!(edit["deletedRegion"]["startLine"], 3);
    assert!(edit["insertedContent"]["text"].as_str().unwrap().contains("reduction("));
}
