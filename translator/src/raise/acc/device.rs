//! `init`, `shutdown` and `set`.

use accomp_grammar::syntax::{ClauseKind, Item, Leaf};

use super::{Raised, Raiser};
use crate::base::diagnostic::Diagnostic;
use crate::infer::entries::{self, Outcome};
use crate::infer::timeline;
use crate::input::regions::Construct;
use crate::ir::{DeviceControl, Node, Selection, Site, Value};

impl<'a> Raiser<'_, 'a> {
    pub(super) fn device_control(&mut self, construct: &Construct<'a>) -> Raised<Node<'a>> {
        let (syntax, site) = (construct.syntax(), Site::of(construct));
        let value = |kind| syntax.clause(kind).and_then(Value::of);
        let types = syntax.clauses.iter().filter(|it| it.kind == ClauseKind::DeviceType).flat_map(|it| &it.items);
        let types: Vec<bool> = types.map(is_host).collect();
        let number = value(ClauseKind::DeviceNum);
        let is_for_host = !types.is_empty() && types.iter().all(|&is_host| is_host);
        let selects = if syntax.has(Leaf::Shutdown) {
            match entries::outcome(self.facts, construct.directive.position(), None) {
                _ if is_for_host => None,
                Outcome::Counted => Some(Selection::ShutDown(number)),
                Outcome::Risk(risk) => {
                    self.diagnostics.push(Diagnostic { span: site.focus(), ..risk });
                    None
                }
                Outcome::Plain | Outcome::NoEffect => None,
            }
        } else if is_for_host {
            Some(Selection::Host)
        } else {
            // OpenMP starts a device when it is first used, which leaves nothing of a plain `init`.
            (number.is_some() || (syntax.has(Leaf::Set) && !types.is_empty())).then_some(Selection::Device(number))
        };
        if selects.is_some() && !syntax.has(Leaf::Shutdown) {
            self.diagnostics.extend(timeline::check_choice(self.facts, site.focus()));
        }
        let (condition, default_queue) = (value(ClauseKind::If), value(ClauseKind::DefaultAsync));
        Ok(Node::DeviceControl(DeviceControl { site, condition, selects, default_queue }))
    }
}

fn is_host(device_type: &Item) -> bool {
    let name = match device_type {
        Item::Expression { value, .. } => &value.text,
        Item::Variable(designator) => &designator.text.text,
    };
    matches!(name.to_ascii_lowercase().trim_start_matches("acc_device_"), "host" | "multicore")
}
