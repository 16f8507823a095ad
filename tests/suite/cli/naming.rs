//! Seeded trees of several folders: each way of naming their files gives the same bytes.

use fastrand::Rng;
use rayon::prelude::*;

use crate::common::{ACCOMP, Files, Scratch, assert_none, run, run_with};

const SEEDS: u64 = 8;
const FOLDERS: [&str; 5] = ["base", "lib", "lib/deep", "src", "src/io"];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Root {
    Settings,
    Checkout,
    WorkingFolder,
}

struct Tree {
    files: Files,
    root: Root,
    options: &'static str,
}

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

fn maybe_guarded(rng: &mut Rng, lines: &str) -> String {
    match pick(rng, &["", "", "#ifdef _OPENACC", "#ifdef USE_GPU", "#if !defined(NO_GPU) && RANK > 1"]) {
        "" => lines.to_owned(),
        test => format!("{test}\n{lines}#endif\n"),
    }
}

fn module(rng: &mut Rng, n: usize) -> String {
    let level = pick(rng, &["seq", "vector", "worker", "gang"]);
    let (clause, kind) = (pick(rng, &["create", "device_resident"]), pick(rng, &["allocatable", "pointer"]));
    let scratch = maybe_guarded(rng, &format!("  real :: t{n}\n"));
    let declare = maybe_guarded(rng, &format!("  !$acc declare {clause}(u{n})\n"));
    format!(
        "module m{n}\n  implicit none\n  integer, parameter :: k{n} = 9\n  real, {kind} :: u{n}(:)\n{scratch}{declare}\
         contains\n  subroutine row{n}(a)\n    !$acc routine {level}\n    real :: a(9)\n    integer :: i\n\
         \x20   !$acc loop {level}\n    do i = 1, 9\n      a(i) = i\n    end do\n  end subroutine\nend module\n"
    )
}

fn fortran_user(rng: &mut Rng, name: &str, n: usize) -> String {
    let parts = [
        format!("  allocate(u{n}(9))\n"),
        format!("  if (i > 0) deallocate(u{n})\n"),
        format!("  !$acc enter data copyin(a, k{n})\n"),
        format!("  !$acc parallel loop present(u{n})\n  do i = 1, 9\n    t{n} = i\n    u{n}(i) = t{n}\n  end do\n"),
        format!("  !$acc parallel loop copy(a)\n  do i = 1, 9\n    call row{n}(a(:, i))\n  end do\n"),
        format!("  !$acc parallel copy(a)\n  call row{n}(a(:, 1))\n  !$acc end parallel\n"),
        "  include 'step.part'\n".to_owned(),
        "  call acc_copyin(a)\n".to_owned(),
        format!("  include 'new{n}.inc'\n"),
    ];
    let body: String = parts.into_iter().filter(|_| rng.u8(..3) == 0).collect();
    format!(
        "subroutine {name}(a, i)\n  use m{n}\n  use openacc\n  implicit none\n  real :: a(9, 9)\n  integer :: i\n{body}end subroutine\n"
    )
}

fn c_files(rng: &mut Rng, n: usize) -> [(String, String); 3] {
    let (level, scratch) = (pick(rng, &["seq", "vector"]), maybe_guarded(rng, &format!("extern double t{n};\n")));
    let (include, row) = (format!("#include \"h{n}.h\"\n"), format!("void row{n}(double *a)"));
    let body = pick(rng, &["t# = i; a[i] = t#;", "row#(a + 9 * i);"]).replace('#', &n.to_string());
    let each = "for (int i = 0; i < 9; i++)";
    [
        (format!("h{n}.h"), format!("{scratch}#pragma acc routine {level}\n{row};\n")),
        (format!("row{n}.c"), format!("{include}{row} {{\n#pragma acc loop {level}\n  {each} a[i] = i;\n}}\n")),
        (
            format!("user{n}.c"),
            format!(
                "{include}void f{n}(double *a) {{\n#pragma acc parallel loop copy(a[0:81])\n  {each} {{ {body} }}\n}}\n"
            ),
        ),
    ]
}

fn tree(rng: &mut Rng) -> Tree {
    let mut files = vec![("step.part".to_owned(), "  !$acc update self(a)\n".to_owned())];
    files.push((
        "main.f90".to_owned(),
        "program main\n  real :: a(9, 9)\n  include 'step.part'\nend program\n".to_owned(),
    ));
    for n in 0..2 {
        files.push((format!("new{n}.inc"), format!("  allocate(u{n}(9))\n")));
        files.push((format!("m{n}.F90"), module(rng, n)));
        files.extend(
            ["a", "b"]
                .map(|name| format!("{name}{n}"))
                .map(|name| (format!("{name}.{}", pick(rng, &["f90", "F90"])), fortran_user(rng, &name, n))),
        );
    }
    files.extend(c_files(rng, 0));
    let files =
        files.into_iter().map(|(name, text)| (format!("{}/{name}", pick(rng, &FOLDERS)), text.into())).collect();
    let root = [Root::Settings, Root::Checkout, Root::WorkingFolder][rng.usize(..3)];
    Tree { files, root, options: pick(rng, &["--to omp", "--to omp --profile nvhpc", "--to omp --keep"]) }
}

impl Tree {
    fn scratch(&self) -> Scratch {
        let scratch = Scratch::with(&self.files);
        match self.root {
            Root::Settings => scratch.write("accomp.toml", ""),
            Root::Checkout => scratch.git("init -q"),
            Root::WorkingFolder => {}
        }
        scratch
    }

    /// The files after one run for each list of paths, which are spelt in random ways from random folders.
    fn after(&self, runs: &[Vec<String>], rng: &mut Rng) -> Files {
        let scratch = self.scratch();
        for paths in runs {
            let is_below = self.root != Root::WorkingFolder && scratch.path("src").exists() && rng.bool();
            let (here, up) = if is_below { (scratch.path("src"), "..") } else { (scratch.path(""), ".") };
            let spelt =
                paths.iter().map(|path| if rng.bool() { scratch.path(path) } else { format!("{up}/{path}").into() });
            let outcome = run(scratch
                .command(ACCOMP)
                .current_dir(here)
                .arg("translate")
                .args(self.options.split(' '))
                .args(spelt));
            assert!(matches!(outcome.status, Some(0 | 1)), "{}", outcome.stderr);
        }
        scratch.files().into_iter().filter(|(name, _)| name != "accomp.toml").collect()
    }

    fn through_standard_input(&self) -> Files {
        let scratch = self.scratch();
        let filtered = self.files.iter().map(|(name, bytes)| {
            let mut command = scratch.command(ACCOMP);
            command.args(["translate", "-", "--stdin-filename", name]).args(self.options.split(' '));
            (name.clone(), run_with(&mut command, bytes, std::time::Duration::from_secs(60)).stdout)
        });
        filtered.collect()
    }

    /// The result of a run on the whole tree, and how the other ways differ from it.
    fn compare(&self, rng: &mut Rng) -> (Files, Vec<String>) {
        let whole = self.after(&[vec![".".to_owned()]], rng);
        let mut files: Vec<String> = self.files.keys().cloned().collect();
        rng.shuffle(&mut files);
        let folders: Vec<String> = files.iter().map(|file| file.rsplit_once('/').unwrap().0.to_owned()).collect();
        let one_by_one = |paths: &[String]| Vec::from_iter(paths.iter().map(|path| vec![path.clone()]));
        let ways = [
            ("all files", self.after(std::slice::from_ref(&files), rng)),
            ("all folders", self.after(std::slice::from_ref(&folders), rng)),
            ("file by file", self.after(&one_by_one(&files), rng)),
            ("folder by folder", self.after(&one_by_one(&folders), rng)),
            ("standard input", self.through_standard_input()),
        ];
        let differences = ways.iter().flat_map(|(way, found)| {
            // A filter writes no support file, and a module is emptied only if its users went before it.
            let is_spared =
                |name: &str| name.contains("accomp_") && (*way == "standard input" || self.options == "--to acc");
            let differing =
                whole.iter().filter(move |(name, bytes)| found.get(*name) != Some(bytes) && !is_spared(name));
            differing.map(move |(name, bytes)| {
                let [expected, found] =
                    [bytes, found.get(name).unwrap_or(&Vec::new())].map(|it| String::from_utf8_lossy(it).into_owned());
                format!(
                    "`{}`, {:?}, {way}: {name}\n{}",
                    self.options,
                    self.root,
                    similar::TextDiff::from_lines(&expected, &found).unified_diff()
                )
            })
        });
        let differences = differences.collect();
        (whole, differences)
    }
}

#[test]
fn each_way_of_naming_a_tree_gives_the_same_bytes() {
    let failures = (0..SEEDS).into_par_iter().flat_map(|seed| {
        let rng = &mut Rng::with_seed(seed);
        let forth = tree(rng);
        let (translated, mut differences) = forth.compare(rng);
        assert!(forth.files.iter().filter(|(name, bytes)| translated[*name] != **bytes).count() >= 5, "seed {seed}");
        if seed % 2 == 0 {
            differences.extend(Tree { files: translated, options: "--to acc", ..forth }.compare(rng).1);
        }
        Vec::from_iter(differences.into_iter().map(|difference| format!("seed {seed}: {difference}")))
    });
    assert_none(&failures.collect::<Vec<_>>());
}
