//! Spells the tests for the offload build with the macro that `--guard` names.

use accomp_grammar::Model;

use super::Meaning;
use crate::base::edit::Edit;
use crate::input::file::File;
use crate::input::guards::HOST_MACRO;

pub fn respell_edits(file: &File, edits: &mut [Edit]) {
    let Some(name) = file.index.offload_macro().filter(|_| file.from == Model::Acc) else { return };
    let Meaning { defined, undefined, .. } = Meaning::of_acc();
    let spellings = [
        (format!("if {defined}"), format!("ifdef {name}")),
        (format!("ifdef {HOST_MACRO}"), format!("ifndef {name}")),
        (format!("ifndef {HOST_MACRO}"), format!("ifdef {name}")),
    ];
    let terms = [
        (format!("({defined})"), format!("defined({name})")),
        (format!("({undefined})"), format!("!defined({name})")),
        (defined.clone(), format!("defined({name})")),
        (undefined.clone(), format!("!defined({name})")),
        (format!("!defined({HOST_MACRO})"), format!("defined({name})")),
        (format!("defined({HOST_MACRO})"), format!("!defined({name})")),
    ];
    for edit in edits.iter_mut().filter(|it| it.text.contains(HOST_MACRO)) {
        // Such an edit starts inside `#ifdef _OPENACC` or `#ifndef _OPENACC`, which can keep its form.
        if let Some(keyword) =
            edit.span.of(file.source).strip_suffix(Model::Acc.guard()).filter(|it| it.contains("def "))
            && [&defined, &undefined].iter().any(|it| edit.text.trim() == *it)
            && !keyword.contains(['\n', '#'])
        {
            edit.text = format!("{keyword}{name}");
            continue;
        }
        let respelt = edit.text.split_inclusive('\n').map(|line| {
            let whole = spellings.iter().find(|(old, _)| line.trim().trim_start_matches(['#', ' ']) == old);
            whole.into_iter().chain(&terms).fold(line.to_owned(), |line, (old, new)| line.replace(old, new))
        });
        edit.text = respelt.collect();
    }
}
