//! The condition for taking each arm, as a boolean formula over what is known of macros.

use std::ops::Range;

use foldhash::HashMap;

use super::Defines;
use super::expression::{self, ConditionToken, Step};
use super::facts::{Claim, Fact, Facts, Subject};
use super::macros::Macros;
use crate::scan::{ArmId, Scan, Test};

pub type NodeId = usize;

/// The operands of a node come before it.
#[derive(Clone, Copy, Debug)]
pub enum Node<'a> {
    Constant(bool),
    Atom(Subject<'a>, Claim),
    Not(NodeId),
    And(NodeId, NodeId),
    Or(NodeId, NodeId),
}

#[derive(Clone)]
struct Compiled {
    nodes: Range<NodeId>,
    /// For each arm and then for the missing `#else`: its test holds, and none before it does.
    conditions: Vec<NodeId>,
}

/// The formulas of a file's conditionals, each made when it is first needed.
pub struct Formulas<'a> {
    pub scan: &'a Scan,
    defines: &'a Defines,
    command_line: Macros<'a>,
    /// The opaque expressions, by their text without blanks.
    spellings: HashMap<String, &'a str>,
    compiled: HashMap<usize, Compiled>,
    pub nodes: Vec<Node<'a>>,
    /// The value of each node with the macros of the command line.
    pub preferred: Vec<bool>,
}

/// What a subexpression is known to be.
#[derive(Clone, Copy)]
enum Term<'a> {
    Number(i64),
    Macro(Subject<'a>),
    Truth(NodeId),
    Opaque(&'a str),
}

impl<'a> Formulas<'a> {
    pub fn new(scan: &'a Scan, defines: &'a Defines) -> Self {
        Self {
            scan,
            defines,
            command_line: Macros::new(defines),
            spellings: HashMap::default(),
            compiled: HashMap::default(),
            nodes: Vec::new(),
            preferred: Vec::new(),
        }
    }

    /// The guard macro as the compiler defines it.
    pub fn guard(&self) -> Option<Subject<'a>> {
        self.defines.guard.map(|name| Subject::Macro { name, version: 0 })
    }

    /// What the settled macros are at the start of the file.
    pub fn settled_facts(&self) -> Facts<'a> {
        let mut facts = Facts::default();
        for name in &self.defines.settled {
            let given = self.defines.preferred.iter().rfind(|(it, _)| it == name);
            let fact = given.map_or(Fact::UNDEFINED, |(_, value)| Fact::defined_as(expression::number(value.trim())));
            facts.set(Subject::Macro { name, version: 0 }, fact);
        }
        facts
    }

    pub fn has_settled_macros(&self) -> bool {
        !self.defines.settled.is_empty()
    }

    /// What it takes for a conditional that is reached to choose this arm. `None` if there is no such arm.
    pub fn condition(&mut self, arm: ArmId) -> Option<NodeId> {
        self.compile(arm.conditional).conditions.get(arm.arm).copied()
    }

    /// The arm that a conditional chooses, after the macros that it tests are brought in line with the facts.
    pub fn evaluate(&mut self, conditional: usize, facts: &Facts, macros: &mut Macros<'a>) -> usize {
        let Compiled { nodes, conditions } = self.compile(conditional).clone();
        for node in &self.nodes[nodes.clone()] {
            if let Node::Atom(subject @ Subject::Macro { name, .. }, _) = *node {
                macros.conform(name, facts.about(subject));
            }
        }
        let mut values = Vec::with_capacity(nodes.len());
        for &node in &self.nodes[nodes.clone()] {
            let fixed = match node {
                Node::Atom(subject @ Subject::Opaque(_), _) => facts.about(subject).defined,
                _ => None,
            };
            values.push(fixed.unwrap_or_else(|| value_of(node, macros, |operand| values[operand - nodes.start])));
        }
        conditions.iter().position(|condition| values[condition - nodes.start]).unwrap_or_default()
    }

    fn compile(&mut self, index: usize) -> &Compiled {
        if !self.compiled.contains_key(&index) {
            let (start, mut conditions) = (self.nodes.len(), Vec::new());
            if let Some(conditional) = self.scan.conditionals.get(index) {
                let mut none_before = self.add(Node::Constant(true));
                for arm in &conditional.arms {
                    // No arm has been entered when an `#elif` is read, so it sees the macros that the `#if` saw.
                    let test = self.test(&arm.test, conditional.span.start);
                    conditions.push(self.add(Node::And(none_before, test)));
                    let failed = self.add(Node::Not(test));
                    none_before = self.add(Node::And(none_before, failed));
                }
                conditions.push(none_before);
            }
            self.compiled.insert(index, Compiled { nodes: start..self.nodes.len(), conditions });
        }
        &self.compiled[&index]
    }

    fn test(&mut self, test: &'a Test, offset: usize) -> NodeId {
        match test {
            Test::Expression(text) => {
                let term = self.term(text.as_str(), offset).unwrap_or(Term::Opaque(text.as_str()));
                self.truth(term)
            }
            Test::Defined(name) => self.defined(&name.text, offset),
            Test::Undefined(name) => {
                let defined = self.defined(&name.text, offset);
                self.add(Node::Not(defined))
            }
            Test::Else => self.add(Node::Constant(true)),
        }
    }

    fn term(&mut self, text: &'a str, offset: usize) -> Option<Term<'a>> {
        let mut stack = Vec::new();
        for (step, bytes) in expression::postfix(expression::lex(text)?)? {
            let term = match step {
                Step::Operand(ConditionToken::Number(number)) => Some(Term::Number(number)),
                Step::Operand(ConditionToken::Name(name)) => Some(Term::Macro(self.subject(name, offset))),
                Step::Operand(ConditionToken::Defined(name)) => Some(Term::Truth(self.defined(name, offset))),
                Step::Operand(_) => None,
                Step::Unary(operator) => self.unary(operator, stack.pop()?),
                Step::Binary(operator) => {
                    let (right, left) = (stack.pop()?, stack.pop()?);
                    self.binary(left, operator, right)
                }
                Step::Choice => {
                    stack.truncate(stack.len().checked_sub(3)?);
                    None
                }
            };
            stack.push(term.unwrap_or(Term::Opaque(text.get(bytes)?)));
        }
        stack.pop()
    }

    fn unary(&mut self, operator: ConditionToken, operand: Term<'a>) -> Option<Term<'a>> {
        match (operator, operand) {
            (_, Term::Number(number)) => Some(Term::Number(expression::unary(operator, number))),
            (ConditionToken::Not, _) => {
                let truth = self.truth(operand);
                Some(Term::Truth(self.add(Node::Not(truth))))
            }
            _ => None,
        }
    }

    fn binary(&mut self, left: Term<'a>, operator: ConditionToken, right: Term<'a>) -> Option<Term<'a>> {
        let node = match (left, operator, right) {
            (Term::Number(left), _, Term::Number(right)) => {
                return Some(Term::Number(expression::binary(left, operator, right)));
            }
            (_, ConditionToken::And, _) | (Term::Truth(_), ConditionToken::BitAnd, Term::Truth(_)) => {
                Node::And(self.truth(left), self.truth(right))
            }
            (_, ConditionToken::Or, _) | (Term::Truth(_), ConditionToken::BitOr, Term::Truth(_)) => {
                Node::Or(self.truth(left), self.truth(right))
            }
            (Term::Macro(subject), _, Term::Number(number)) => self.comparison(subject, operator, number)?,
            (Term::Number(number), _, Term::Macro(subject)) => self.comparison(subject, mirrored(operator), number)?,
            _ => return None,
        };
        Some(Term::Truth(self.add(node)))
    }

    /// Every comparison with a number is put in terms of lower bounds, so that all tests of a macro agree.
    fn comparison(&mut self, subject: Subject<'a>, operator: ConditionToken, number: i64) -> Option<Node<'a>> {
        let at_least = Node::Atom(subject, Claim::AtLeast(number));
        let greater = Node::Atom(subject, Claim::AtLeast(number.checked_add(1)?));
        Some(match operator {
            ConditionToken::AtLeast => at_least,
            ConditionToken::Greater => greater,
            ConditionToken::Less => Node::Not(self.add(at_least)),
            ConditionToken::AtMost => Node::Not(self.add(greater)),
            ConditionToken::Equal | ConditionToken::Unequal => {
                let less = Node::Not(self.add(at_least));
                let unequal = Node::Or(self.add(greater), self.add(less));
                if operator == ConditionToken::Equal { Node::Not(self.add(unequal)) } else { unequal }
            }
            _ => return None,
        })
    }

    fn truth(&mut self, term: Term<'a>) -> NodeId {
        let node = match term {
            Term::Truth(node) => return node,
            Term::Number(number) => Node::Constant(number != 0),
            Term::Macro(subject) => {
                self.comparison(subject, ConditionToken::Unequal, 0).unwrap_or(Node::Constant(false))
            }
            Term::Opaque(text) => {
                let spelling = self.spellings.entry(text.split_whitespace().collect()).or_insert(text);
                Node::Atom(Subject::Opaque(spelling), Claim::Defined)
            }
        };
        self.add(node)
    }

    fn defined(&mut self, name: &'a str, offset: usize) -> NodeId {
        self.add(Node::Atom(self.subject(name, offset), Claim::Defined))
    }

    fn subject(&self, name: &'a str, offset: usize) -> Subject<'a> {
        let version = self.scan.changes_of_macro(name, offset).len();
        Subject::Macro { name, version }
    }

    fn add(&mut self, node: Node<'a>) -> NodeId {
        self.preferred.push(value_of(node, &self.command_line, |operand| self.preferred[operand]));
        self.nodes.push(node);
        self.nodes.len() - 1
    }
}

fn value_of(node: Node, macros: &Macros, operand: impl Fn(NodeId) -> bool) -> bool {
    match node {
        Node::Constant(value) => value,
        Node::Atom(Subject::Macro { name, .. }, Claim::Defined) => macros.is_defined(name),
        Node::Atom(Subject::Macro { name, .. }, Claim::AtLeast(bound)) => macros.value(name) >= bound,
        Node::Atom(Subject::Opaque(text), _) => macros.value(text) != 0,
        Node::Not(inner) => !operand(inner),
        Node::And(left, right) => operand(left) && operand(right),
        Node::Or(left, right) => operand(left) || operand(right),
    }
}

/// The comparison with its sides swapped.
fn mirrored(operator: ConditionToken) -> ConditionToken {
    match operator {
        ConditionToken::Less => ConditionToken::Greater,
        ConditionToken::Greater => ConditionToken::Less,
        ConditionToken::AtMost => ConditionToken::AtLeast,
        ConditionToken::AtLeast => ConditionToken::AtMost,
        other => other,
    }
}
