//! Reads directives with regular expressions, so that these checks do not rest on the translator's own scanner.

use accomp_translator::Model;

/// The directives of a model: in lower case, each on one line, without the sentinel.
pub fn find(text: &str, model: &str) -> Vec<String> {
    let is_c = pattern!(r"#\s*pragma|_Pragma").is_match(text);
    let comments_and_raw_strings = pattern!(r#"(?s)//[^\n]*|/\*.*?\*/|R"\w*\(.*?\)\w*""#);
    let code = if is_c { comments_and_raw_strings.replace_all(text, " ").to_lowercase() } else { text.to_lowercase() };
    let continuations = pattern!(r"\\\r?\n|&[^\n]*\n\s*!\$(acc|omp)&?|\n[!c*]\$(acc|omp)[^\s0]");
    let directive =
        pattern!(r#"(?m)(?:^\s*#\s*pragma\s+|^\s*!\$|^[c*]\$|^[^/!\n]*_pragma\s*\(\s*")(acc|omp)[ \t]+(.*)"#);
    let joined = continuations.replace_all(&code, " ");
    directive.captures_iter(&joined).filter(|found| &found[1] == model).map(|found| found[2].to_owned()).collect()
}

/// The device directives of a model that are left in a text.
pub fn left_over(text: &str, model: Model) -> Vec<String> {
    let mut found = find(text, model.sentinel());
    found.retain(|directive| model == Model::Acc || directive.contains("target"));
    found
}

/// The parallel loops that a program asserts, or that its `parallel-loops: N` comment asks for.
pub fn loops_wanted(text: &str, model: Model) -> usize {
    if let Some(stated) = pattern!(r"parallel-loops:\s*([0-9]+)").captures(text) {
        return stated[1].parse().unwrap();
    }
    let start = pattern!(r"^(parallel\s+loop|target\s+teams\s+(distribute|loop))");
    let is_parallel = |directive: &&String| {
        start.is_match(directive) && !is_sequential(directive) && (model == Model::Acc) == directive.starts_with('p')
    };
    find(text, model.sentinel()).iter().filter(is_parallel).count()
}

fn is_sequential(directive: &str) -> bool {
    pattern!(r"\b(seq|auto)\b").is_match(directive)
}

/// The loops that a program shares out. One directly under a plain `target` has no threads to share it.
pub fn loops_shared(text: &str, model: Model) -> usize {
    if model == Model::Acc {
        let is_parallel = |it: &&String| pattern!(r"^(parallel\s+)?loop").is_match(it) && !is_sequential(it);
        return find(text, "acc").iter().filter(is_parallel).count();
    }
    let (mut count, mut has_one_thread) = (0, false);
    for directive in find(text, "omp") {
        if pattern!(r"^((target\s+)?(teams|parallel)\b|end\s*target|declare\s+target)").is_match(&directive) {
            has_one_thread = false;
        } else if directive.starts_with("target")
            && !pattern!(r"^target\s+(data|enter|exit|update)").is_match(&directive)
        {
            has_one_thread = true;
        }
        let is_loop = pattern!(r"^[a-z ]*\b(distribute|loop|for|do|workdistribute)\b").is_match(&directive);
        count += usize::from(is_loop && !directive.starts_with("end") && !has_one_thread);
    }
    count
}

#[test]
fn only_live_directives_and_shared_loops_count() {
    let c =
        "// #pragma acc data\n#pragma acc parallel \\\n loop\n#pragma acc parallel loop seq\n_Pragma(\"acc wait\")\n";
    assert_eq!((find(c, "acc").len(), loops_wanted(c, Model::Acc)), (3, 1));
    let fortran =
        "!$omp target\n!$omp loop\n!$omp end target\n!$OMP TARGET TEAMS &\n!$OMP LOOP\n!$omp end target teams loop\n";
    assert_eq!(loops_shared(fortran, Model::Omp), 1);
}
