//! Choosing a device. OpenMP has routines for it, and no directive.

use accomp_grammar::Text;

use super::Lowerer;
use crate::ir::{DeviceControl, Selection, Value};
use crate::syntax::lines::{CodeKind, Line};

impl<'a> Lowerer<'_, 'a> {
    pub(super) fn device_control(&mut self, node: &DeviceControl<'a>) {
        let keyword = |words: &str| self.case.apply(words);
        let selection = node.selects.as_ref().map(|selection| match selection {
            Selection::Host => ("acc_set_device_type", keyword("acc_device_host")),
            Selection::Device(None) => ("acc_set_device_type", keyword("acc_device_default")),
            Selection::Device(Some(number)) => self.choice_of(number),
            Selection::ShutDown(None) => ("acc_shutdown", keyword("acc_device_not_host")),
            Selection::ShutDown(Some(number)) => {
                ("acc_shutdown_device", format!("{}, {}", number.text, keyword("acc_device_not_host")))
            }
        });
        let queue = node.default_queue.as_ref().map(|queue| ("acc_set_default_async", queue.text.clone()));
        let call = |(routine, argument): (&str, String)| match self.is_fortran() {
            true => format!("{}({argument})", keyword(&format!("call {routine}"))),
            false => format!("{routine}({argument});"),
        };
        let calls: Vec<String> = selection.into_iter().chain(queue).map(call).collect();
        let lines = self.only_with_flag(self.host_statements(node, calls));
        self.changes.open(&node.site, lines);
    }

    /// The routine and its arguments. A negative number asks OpenACC for its default device.
    fn choice_of(&self, number: &Value) -> (&'static str, String) {
        let (text, span) = (&number.text, number.span.unwrap_or_default());
        let has_no_effect = !text.contains(['(', '=']) && !text.contains("++") && !text.contains("--");
        let argument = match self.facts.integer(&Text { text: text.clone(), span }) {
            _ if text.bytes().all(|it| it.is_ascii_digit()) => text.clone(),
            Some(..0) if text.starts_with('-') => "0".to_owned(),
            _ if self.is_fortran() && !self.facts.hides_intrinsic("max", span.start) => {
                format!("{}({text}, 0)", self.case.apply("max"))
            }
            _ if !self.is_fortran() && has_no_effect => format!("{0} < 0 ? 0 : {0}", number.operand()),
            _ => return ("acc_set_device_num", format!("{text}, {}", self.case.apply("acc_device_not_host"))),
        };
        ("omp_set_default_device", argument)
    }

    /// The statements under the node's condition.
    fn host_statements(&self, node: &DeviceControl, statements: Vec<String>) -> Vec<Line> {
        // A translation back turns on only the `!$` lines that choose something.
        let chooses = !matches!(node.selects, Some(Selection::ShutDown(_)));
        let is_conditional = self.is_fortran() && chooses && !self.options.keeps_source;
        let kind = if is_conditional { CodeKind::OnlyOpenmp } else { CodeKind::Other };
        let code = |depth, text| Line::Code { depth, kind, text };
        let keyword = |words: &str| self.case.apply(words);
        let test = node.condition.as_ref().map(|condition| format!("{} ({}) ", keyword("if"), condition.text));
        let (open, close) = match (test, &statements[..]) {
            (Some(test), [statement]) => return vec![code(0, test + statement)],
            // Each stands by itself, so that a translation back finds the test with the call.
            (Some(test), [_, ..]) if is_conditional => {
                return statements.iter().map(|statement| code(0, format!("{test}{statement}"))).collect();
            }
            (Some(test), [_, ..]) if self.is_fortran() => (test + &keyword("then"), keyword("end if")),
            (Some(test), [_, ..]) => (test + "{", "}".to_owned()),
            _ => return statements.into_iter().map(|statement| code(0, statement)).collect(),
        };
        let inner = statements.into_iter().map(|statement| code(1, statement));
        [code(0, open)].into_iter().chain(inner).chain([code(0, close)]).collect()
    }
}
