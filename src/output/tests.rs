use std::path::Path;

use accomp_mappings::Code;
use accomp_translator::{Diagnostic, Edit, Fix, Span};
use serde_json::{Value, json};

use super::locate::Locator;
use super::{Message, Report};

#[test]
fn any_span_has_a_place_in_any_order() {
    let mut locator = Locator::new("one\r\n\u{e9}\u{20ac} two\r\nend");
    for (start, end, line, column, excerpt) in [
        (11, 14, 2, 4, ["\u{e9}\u{20ac} ", "two", ""]),
        (1, 12, 1, 2, ["o", "ne", ""]),
        (6, 8, 2, 1, ["", "\u{e9}", "\u{20ac} two"]),
        (17, 2, 3, 2, ["e", "", "nd"]),
        (99, 100, 3, 4, ["end", "", ""]),
    ] {
        let found = locator.locate(Span::new(start, end));
        assert_eq!(
            (found.range.start.line, found.range.start.column, found.excerpt),
            (line, column, excerpt.map(String::from))
        );
    }
}

#[test]
fn a_fix_reaches_every_format_with_its_edits_in_order() {
    let text = "/*\u{e9}*/ one\r\ntwo\r\nthree";
    let edit = |start, end, text: &str| Edit { span: Span::new(start, end), text: text.to_owned() };
    let fix = Fix { title: "add `{x}`".to_owned(), edits: vec![edit(13, 19, ""), edit(10, 10, " {x}")] };
    let (message, help) = ("m".to_owned(), "h".to_owned());
    let diagnostic =
        Diagnostic { code: Code::MissingPrivate, span: Span::new(17, 22), message, help, fix: Some(fix), arm: None };
    let report = Report { messages: Message::locate(Path::new("a.c"), text, vec![diagnostic]), ..Report::default() };

    assert!(super::diagnostic(&report.messages[0]).contains("to fix it, add `{x}`"));

    let document: Value = serde_json::from_str(&super::json::json(&report).unwrap()).unwrap();
    let edits = json!([
        {"start": {"line": 1, "column": 10}, "end": {"line": 1, "column": 10}, "text": " {x}"},
        {"start": {"line": 2, "column": 2}, "end": {"line": 3, "column": 3}, "text": ""},
    ]);
    assert_eq!(document["diagnostics"][0]["fix"], json!({"title": "add `{x}`", "edits": edits}));

    let replacements = json!([
        {"deletedRegion": {"startLine": 1, "startColumn": 10, "endLine": 1, "endColumn": 10},
         "insertedContent": {"text": " {x}"}},
        {"deletedRegion": {"startLine": 2, "startColumn": 2, "endLine": 3, "endColumn": 3},
         "insertedContent": {"text": ""}},
    ]);
    let fixes = json!([{
        "description": {"text": "add `{{x}}`"},
        "artifactChanges": [{"artifactLocation": {"uri": "a.c"}, "replacements": replacements}],
    }]);
    assert_eq!(super::sarif::log(&report)["runs"][0]["results"][0]["fixes"], fixes);
}
