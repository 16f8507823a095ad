//! Nothing that is written has more readers than the source.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use super::*;
use crate::common::{ACCOMP, Scratch, run, skip};

const ACCESS_LIST: &str = "system.posix_acl_access";

fn set_mode(scratch: &Scratch, name: &str, mode: u32) {
    fs::set_permissions(scratch.path(name), Permissions::from_mode(mode)).unwrap();
}

fn mode(scratch: &Scratch, name: &str) -> u32 {
    fs::metadata(scratch.path(name)).unwrap().mode() & 0o777
}

fn with_open_umask(scratch: &Scratch, args: &str) {
    run(scratch.command("sh").args(["-c", &format!("umask 022; exec \"$0\" {args}"), ACCOMP])).exits(0);
}

/// An access control list that lets in the owner and one other user.
fn list_with_a_guest() -> Vec<u8> {
    let entries = [(1_u16, 7_u16, u32::MAX), (2, 7, 1234), (4, 0, u32::MAX), (16, 7, u32::MAX), (32, 0, u32::MAX)];
    let bytes =
        entries.map(|(tag, rights, id)| [&tag.to_le_bytes()[..], &rights.to_le_bytes(), &id.to_le_bytes()].concat());
    [2_u32.to_le_bytes().to_vec(), bytes.concat()].concat()
}

#[test]
fn the_default_list_of_a_folder_does_not_reach_a_result() {
    let scratch = Scratch::with([("p/a.c", ACC), ("p/listed.c", ACC)]);
    set_mode(&scratch, "p/a.c", 0o640);
    if xattr::set(scratch.path("p"), "system.posix_acl_default", &list_with_a_guest()).is_err() {
        return skip("access control lists", "the file system has none");
    }
    xattr::set(scratch.path("p/listed.c"), ACCESS_LIST, &list_with_a_guest()).unwrap();
    scratch.translate("--out-dir p/out p").exits(0);
    scratch.translate("--exclude out p").exits(0);
    let lists = ["p/a.c", "p/out/a.c", "p/listed.c"].map(|name| xattr::get(scratch.path(name), ACCESS_LIST).unwrap());
    assert_eq!(lists, [None, None, Some(list_with_a_guest())]);
    assert_eq!(["p/a.c", "p/out/a.c", "p/out/listed.c"].map(|name| mode(&scratch, name)), [0o640, 0o640, 0o700]);
}

#[test]
fn a_report_and_a_copy_are_as_closed_as_the_sources_and_their_folders() {
    for (folder, file, expected) in
        [(0o755, 0o644, 0o644), (0o755, 0o640, 0o640), (0o755, 0o600, 0o600), (0o700, 0o644, 0o600)]
    {
        let scratch = Scratch::with([("src/a.c", ACC), ("src/b.c", ACC), ("old.html", "")]);
        [("src", folder), ("src/a.c", file), ("src/b.c", 0o644), ("old.html", 0o644)]
            .into_iter()
            .for_each(|it| set_mode(&scratch, it.0, it.1));
        with_open_umask(&scratch, "report --to omp --html new.html src");
        with_open_umask(&scratch, "report --to omp --html old.html src");
        with_open_umask(&scratch, "translate --to omp --out-dir out src");
        assert_eq!(["new.html", "old.html", "out/a.c"].map(|name| mode(&scratch, name)), [expected; 3]);
    }
}

#[test]
fn a_report_does_not_tell_where_the_project_lies() {
    let (scratch, elsewhere) = (Scratch::with([("src/a.c", ACC), ("src/b.c", MALFORMED)]), Scratch::new());
    let secret = scratch.root().file_name().unwrap().to_str().unwrap();
    for here in [&scratch, &elsewhere] {
        here.accomp(&format!("report --to omp --html r.html {}", scratch.path("src").display())).exits(1);
        let page = here.read("r.html");
        assert!(page.contains("src/b.c") && !page.contains(secret));
    }
}
