//! The entries of the statements and the calls of device code.

use accomp_grammar::Text;
use accomp_host::analysis::Effects;
use accomp_host::tree::symbols::Class;
use accomp_host::tree::{Stmt, StmtKind};
use accomp_mappings::Code;

use super::{Closing, Ledger};
use crate::base::diagnostic::Diagnostic;

impl Ledger<'_, '_> {
    /// Those that were read have their effects in the entries of their variables.
    pub(super) fn statements(&mut self, statements: &[Stmt]) {
        if Effects::of(self.facts, statements).opaque.is_empty() {
            return;
        }
        for outer in statements {
            outer.walk(&mut |statement| {
                if let StmtKind::Opaque(names) = &statement.kind {
                    self.enter(statement.span, self.unread(statement, names));
                }
            });
        }
    }

    /// A name that is no variable may be a macro, which can assign variables that the statement does not name.
    fn unread(&self, statement: &Stmt, names: &[Text]) -> Closing {
        let is_data = |name: &&Text| {
            let variable = self.facts.variable(&name.text, name.span.start);
            variable
                .symbol
                .as_ref()
                .is_some_and(|it| !it.declaration.is_empty() && !matches!(it.class, Class::Procedure(_)))
        };
        let message = match names.iter().find(|name| !is_data(name)) {
            Some(name) => format!("this statement could not be read, and `{}` in it may stand for any code", name.text),
            None if names.is_empty() => {
                "this code was not found, so the variables that it uses are not known".to_owned()
            }
            None => return Closing::Conservative("it is taken to read and to write all that it names"),
        };
        Closing::Refused(Diagnostic::new(Code::UnreadCode, statement.span, message))
    }
}
