//! Prints statements in C, C++ or Fortran.

use std::collections::BTreeMap;

use super::model::{Alias, Case, Clause, Directive, Expr, Header, Name, Operator, Stmt};
use super::openmp;

pub struct Printer<'c> {
    pub case: &'c Case,
    /// It sets the case's global names apart from those of others in a batch.
    pub number: usize,
    pub is_fortran: bool,
    pub is_in_callee: bool,
    pub aliases: BTreeMap<Name, Alias>,
    pub text: String,
    depth: usize,
}

impl<'c> Printer<'c> {
    pub fn new(case: &'c Case, number: usize) -> Self {
        let is_fortran = case.dialect.is_fortran();
        Self { case, number, is_fortran, is_in_callee: false, aliases: BTreeMap::new(), text: String::new(), depth: 0 }
    }

    pub fn line(&mut self, line: impl AsRef<str>) {
        let (mut rest, indent) = (line.as_ref().replace('@', &self.number.to_string()), "  ".repeat(self.depth));
        while self.is_fortran && indent.len() + rest.len() > 120 && !rest.starts_with('!') {
            let tail = rest.split_off(rest[..110 - indent.len()].rfind(' ').unwrap());
            self.text += &format!("{indent}{rest} &\n");
            rest = tail;
        }
        self.text += &format!("{indent}{rest}\n");
    }

    pub fn either<T>(&self, c: T, fortran: T) -> T {
        if self.is_fortran { fortran } else { c }
    }

    pub fn indented<T>(&mut self, write: impl FnOnce(&mut Self) -> T) {
        self.depth += 1;
        write(self);
        self.depth -= 1;
    }

    pub fn call(&mut self, call: String) {
        self.line(self.either(format!("{call};"), format!("call {call}")));
    }

    pub fn body(&mut self, statements: &[Stmt]) {
        self.indented(|printer| statements.iter().for_each(|statement| printer.statement(statement)));
    }

    pub fn statement(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Assign(..) | Stmt::Update(..) => self.line(self.assignment(statement).unwrap()),
            Stmt::If(condition, then, otherwise) => {
                let words = self.either([" {", "} else {", "}"], [" then", "else", "end if"]);
                self.choice(format!("if ({})", self.expr(condition)), words, then, otherwise);
            }
            Stmt::Where(mask, then, otherwise) => {
                self.choice(format!("where ({})", self.expr(mask)), ["", "elsewhere", "end where"], then, otherwise);
            }
            Stmt::Loop(header, body) if self.is_fortran => self.enclose(self.do_line(header), body, "end do"),
            Stmt::Loop(header, body) if self.needs_no_braces(body) => {
                self.line(self.for_line(header));
                self.body(body);
            }
            Stmt::Loop(header, body) => self.enclose(self.for_line(header) + " {", body, "}"),
            Stmt::Marked(directive, inner) => {
                self.directive(directive);
                self.statement(inner);
                if directive.name != "loop" && !directive.name.starts_with("atomic") && !self.case.style.is_terse {
                    self.end(directive);
                }
            }
            Stmt::Region(directive, body) => {
                self.directive(directive);
                if self.is_fortran || self.needs_no_braces(body) {
                    self.body(body);
                } else {
                    self.enclose("{".to_owned(), body, "}");
                }
                self.end(directive);
            }
            Stmt::Standalone(directive) => self.directive(directive),
            Stmt::Contribute(value) => self.line(self.case.total.contribution.replace('$', &self.expr(value))),
            Stmt::Aliased(variable, alias, body) => self.aliased(*variable, *alias, body),
            Stmt::Call(number, uses) => self.call(self.invocation(*number, uses)),
            Stmt::Observe(value) => self.call(format!("observe({})", self.expr(value))),
            Stmt::Pause => self.line(self.either("// pause", "! pause")),
        }
    }

    fn needs_no_braces(&self, body: &[Stmt]) -> bool {
        self.case.style.is_terse && matches!(body, [only] if !matches!(only, Stmt::Standalone(_)))
    }

    fn enclose(&mut self, open: String, body: &[Stmt], close: &str) {
        self.line(open);
        self.body(body);
        self.line(close);
    }

    fn choice(&mut self, head: String, [open, middle, close]: [&str; 3], then: &[Stmt], otherwise: &[Stmt]) {
        if let ([only], [], true) = (then, otherwise, self.case.style.is_terse)
            && let Some(assignment) = self.assignment(only)
        {
            return self.line(format!("{head} {assignment}"));
        }
        self.line(head + open);
        self.body(then);
        if !otherwise.is_empty() {
            self.line(middle);
            self.body(otherwise);
        }
        self.line(close);
    }

    fn assignment(&self, statement: &Stmt) -> Option<String> {
        let (target, sign, value) = match statement {
            Stmt::Assign(target, value) => (target, "", value.clone()),
            Stmt::Update(target, operator, value) if self.is_fortran || self.is_function(*operator) => {
                (target, "", target.clone().with(*operator, value.clone()))
            }
            Stmt::Update(target, operator, value) => (target, self.spelling(*operator), value.clone()),
            _ => return None,
        };
        Some(format!("{} {sign}= {}{}", self.expr(target), self.expr(&value), self.either(";", "")))
    }

    fn do_line(&self, Header { index, first, last, stride }: &Header) -> String {
        let stride = if *stride == 1 { String::new() } else { format!(", {stride}") };
        format!("do {index} = {}, {}{stride}", self.expr(first), self.expr(last))
    }

    fn for_line(&self, Header { index, first, last, stride }: &Header) -> String {
        let declaration = if self.case.style.declares_indices_in_loops { "int " } else { "" };
        let (test, bound) = match last {
            _ if *stride < 0 => (">=", last.clone()),
            Expr::Binary(_, Operator::Subtract, _) => ("<", last.clone().plus(1)),
            _ => ("<=", last.clone()),
        };
        let step = match stride {
            1 => "++".to_owned(),
            -1 => "--".to_owned(),
            ..=0 => format!(" -= {}", -stride),
            _ => format!(" += {stride}"),
        };
        format!(
            "for ({declaration}{index} = {}; {index} {test} {}; {index}{step})",
            self.expr(first),
            self.expr(&bound)
        )
    }

    pub fn sentinel(&self) -> String {
        format!("{}{}", self.either("#pragma ", "!$"), self.case.dialect.model.sentinel())
    }

    fn directive(&mut self, directive: &Directive) {
        let mut line = format!("{} {}", self.sentinel(), directive.name);
        for clause in &directive.clauses {
            let clause = self.clause(clause);
            if line.len() + clause.len() > 90 {
                self.line(line + self.either(" \\", " &"));
                line = self.either("   ".to_owned(), self.sentinel() + "&");
            }
            line = line + " " + &clause;
        }
        self.line(line);
    }

    fn end(&mut self, directive: &Directive) {
        if self.is_fortran {
            self.line(format!("{} end {}", self.sentinel(), directive.name));
        }
    }

    fn clause(&self, clause: &Clause) -> String {
        match clause {
            Clause::Text(text) => text.clone(),
            Clause::List(kind, items) => {
                let head =
                    self.case.dialect.by_model(None, openmp::head(kind)).map_or(format!("{kind}("), str::to_owned);
                format!("{head}{})", items.iter().map(|item| self.expr(item)).collect::<Vec<_>>().join(", "))
            }
            Clause::Reduction(operator, scalar) => {
                format!("reduction({}:{})", self.spelling(*operator), self.expr(&Expr::Scalar(scalar)))
            }
            Clause::Total => format!("reduction({})", self.case.total.clause[self.case.dialect.by_model(0, 1)]),
        }
    }

    fn spelling(&self, operator: Operator) -> &'static str {
        match operator {
            Operator::Add => "+",
            Operator::Subtract => "-",
            Operator::Multiply => "*",
            Operator::Remainder => self.either("%", "mod"),
            Operator::Max => "max",
            Operator::Min => "min",
            Operator::Or => self.either("|", "ior"),
            Operator::Xor => self.either("^", "ieor"),
            Operator::Greater => ">",
        }
    }

    fn is_function(&self, operator: Operator) -> bool {
        self.spelling(operator).starts_with(char::is_alphabetic)
    }

    pub fn expr(&self, expr: &Expr) -> String {
        match expr {
            Expr::Number(value) => value.to_string(),
            Expr::Scalar(name) => self.case.variables.get(name).map_or((*name).to_owned(), |it| self.name(it)),
            Expr::Part(array, subscripts) if self.is_fortran && !subscripts.is_empty() => {
                let shifted = subscripts.iter().rev().map(|subscript| self.expr(&subscript.clone().plus(array.origin)));
                format!("{}({})", self.name(*array), shifted.collect::<Vec<_>>().join(", "))
            }
            Expr::Part(array, subscripts) => {
                subscripts.iter().fold(self.name(*array), |text, it| format!("{text}[{}]", self.expr(it)))
            }
            Expr::All if self.is_fortran => ":".to_owned(),
            Expr::All => format!("0:{}", self.case.n + 2),
            Expr::Range(first, last, stride) => self.range(first, last, *stride),
            Expr::Binary(left, operator, right) if self.is_function(*operator) => {
                let name = self.spelling(*operator);
                format!(
                    "{}({}, {})",
                    self.either(name.to_uppercase(), name.to_owned()),
                    self.expr(left),
                    self.expr(right)
                )
            }
            Expr::Binary(left, operator, right) => {
                format!(
                    "{} {} {}",
                    self.operand(left, *operator),
                    self.spelling(*operator),
                    self.operand(right, *operator)
                )
            }
            Expr::Intrinsic(name, argument) => format!("{name}({})", self.expr(argument)),
            Expr::Helper(argument) => self.case.helper.call.replace('$', &self.expr(argument)),
            Expr::Exists(array) => self.existence(*array),
            Expr::IfExists(array) => format!("{0}[0:({0} ? n + 2 : 0)]", self.name(*array)),
            Expr::Object => self.object(),
            Expr::Link => self.object() + self.either(".inner[0:1]", "%inner"),
        }
    }

    fn range(&self, first: &Expr, last: &Expr, stride: i32) -> String {
        match first {
            Expr::Number(first) if !self.is_fortran => format!("{first}:{}", self.expr(&last.clone().plus(1 - first))),
            _ if stride == 1 => format!("{}:{}", self.expr(first), self.expr(last)),
            _ => format!("{}:{}:{stride}", self.expr(first), self.expr(last)),
        }
    }

    /// Only sums ever stand under an operator that binds more tightly.
    fn operand(&self, operand: &Expr, outer: Operator) -> String {
        let is_sum = matches!(operand, Expr::Binary(_, Operator::Add | Operator::Subtract, _));
        let binds_tightly = matches!(outer, Operator::Multiply | Operator::Remainder);
        if is_sum && binds_tightly { format!("({})", self.expr(operand)) } else { self.expr(operand) }
    }
}
