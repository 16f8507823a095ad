//! Shows a developer the IR of a file between the stages.

use accomp_host::index::Index;

use crate::base::diagnostic::Diagnostic;
use crate::base::options::Options;
use crate::base::translation::Input;
use crate::commands::translate::stage::adapt;
use crate::input::builds;
use crate::input::document::{self, Document};
use crate::input::regions::Construct;
use crate::ir::dump::dump;
use crate::ledger::{self, Closing, Entry, Subject};
use crate::raise::Evidence;

/// Each unit of each build as it is raised, and again if adapting changes it, with the codes of what is reported.
pub fn dump_ir(input: Input, options: Options, index: &Index) -> String {
    let codes = |all: &[Diagnostic]| String::from_iter(all.iter().map(|it| format!("reports {:?}\n", it.code)));
    let document = match document::decode(input) {
        Ok((text, _)) => Document::new(input, text),
        Err(refusal) => return codes(&refusal.diagnostics),
    };
    let file = document.file(options.from, index);
    let mut text = String::new();
    for (number, build) in (1..).zip(&builds::read(&file, false).map_err(|it| text = codes(&[it])).unwrap_or_default())
    {
        let facts = &build.facts(&file);
        let constructs = build.constructs(facts, file.from);
        let evidence = Evidence::of(facts, file.from, &constructs);
        for unit in evidence.units(facts, &constructs) {
            let (mut reported, mut added) = (Construct::faults(&unit.parts), Vec::new());
            let mut nodes = if reported.is_empty() {
                evidence.raise(facts, options.for_source(), &unit, &mut reported)
            } else {
                Vec::new()
            };
            let entries = ledger::settle(facts, options.to, &unit.parts, &mut nodes, &mut reported);
            let raised = dump(file.source, &nodes);
            text += &format!("-- raised in build {number}\n{raised}{}", codes(&reported));
            text.extend(entries.iter().filter_map(|it| remark(file.source, it)));
            adapt(facts, options, &mut nodes, &mut added);
            let adapted = dump(file.source, &nodes);
            if adapted != raised || !added.is_empty() {
                text += &format!("-- adapted\n{adapted}{}", codes(&added));
            }
            text.push('\n');
        }
    }
    text
}

/// Most entries are plainly translated, and a refusal has its code.
fn remark(source: &str, entry: &Entry) -> Option<String> {
    let Closing::Conservative(form) = entry.closing else { return None };
    let subject = match &entry.subject {
        Subject::Text(span) => span.of(source),
        Subject::Variable(variable) => &variable.name,
    };
    Some(format!("settles {subject}: {form}\n"))
}
