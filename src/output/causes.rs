//! One warning for one cause.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use accomp_mappings::Severity;

use super::Message;

/// A message, and the others that one change would settle too.
pub struct Finding<'m> {
    pub message: &'m Message,
    pub others: Vec<&'m Message>,
}

/// In the order of their first messages.
pub fn findings(messages: &[Message]) -> Vec<Finding<'_>> {
    let (mut findings, mut positions) = (Vec::<Finding>::new(), HashMap::new());
    for message in messages {
        if message.code.entry().shared_cause && message.fix.is_none() && message.severity == Severity::Warning {
            match positions.entry((message.code, &message.text)) {
                Entry::Occupied(first) => {
                    let position: usize = *first.get();
                    findings[position].others.push(message);
                    continue;
                }
                Entry::Vacant(place) => drop(place.insert(findings.len())),
            }
        }
        findings.push(Finding { message, others: Vec::new() });
    }
    findings
}
