//! The scanners and the grammar alone, which take many more inputs a second than a whole translation.

#![no_main]

use accomp_fuzz::Case;
use accomp_grammar::scan::scan;
use accomp_grammar::{Configuration, Defines, parse};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some(Case { input, .. }) = Case::read(data) else { return };
    let source = accomp_translator::decode(input.bytes);
    let scan = scan(&source, input.language);
    let goals: Vec<_> = scan.directive_spans().map(|(_, span)| Vec::from_iter(scan.arm_at(span.start))).collect();
    for configuration in Configuration::covering(&scan, &Defines::default(), &goals) {
        for raw in scan.directives(&source, &configuration) {
            let span = parse(&raw.text, raw.model, input.language).map_or_else(|error| error.span, |_| raw.span);
            assert!(source.get(span.range()).is_some(), "a span lies outside the source or splits a character");
        }
    }
});
